/* The part of CPython's stable ABI that this folder uses. The interpreter that loads the module
 * supplies it. Declaring it here lets one build serve every version of Python, and needs no
 * python3-dev. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

typedef struct PyObject {
    ssize_t references;
    const struct PyObject *type;
} PyObject;

typedef struct PyThreadState PyThreadState;

/* Types are objects too. Only their addresses are used. */
extern PyObject PyBool_Type, PyDict_Type, PyFloat_Type, PyList_Type, PyLong_Type, PyTuple_Type,
    PyType_Type, PyUnicode_Type;
extern PyObject *PyExc_ValueError;

void Py_IncRef(PyObject *object);
void Py_DecRef(PyObject *object);
PyObject *PyObject_Type(PyObject *object);
PyObject *PyObject_Str(PyObject *object);
PyObject *PyObject_CallFunctionObjArgs(PyObject *callable, ...);
int PyObject_IsTrue(PyObject *object);

long long PyLong_AsLongLongAndOverflow(PyObject *object, int *overflow);
PyObject *PyLong_FromUnsignedLong(unsigned long value);
double PyFloat_AsDouble(PyObject *object);
const char *PyUnicode_AsUTF8AndSize(PyObject *object, ssize_t *size);
PyObject *PyBytes_FromStringAndSize(const char *bytes, ssize_t size);

/* Items are borrowed. PyList_SetItem() takes over its item. */
ssize_t PyList_Size(PyObject *list);
PyObject *PyList_GetItem(PyObject *list, ssize_t index);
int PyList_SetItem(PyObject *list, ssize_t index, PyObject *item);
int PyList_Append(PyObject *list, PyObject *item);
ssize_t PyTuple_Size(PyObject *tuple);
PyObject *PyTuple_GetItem(PyObject *tuple, ssize_t index);
int PyDict_Next(PyObject *dict, ssize_t *position, PyObject **key, PyObject **value);

void PyErr_SetString(PyObject *type, const char *message);
PyObject *PyErr_Occurred(void);
PyObject *PyErr_NoMemory(void);
int PyErr_CheckSignals(void);
PyThreadState *PyEval_SaveThread(void);
void PyEval_RestoreThread(PyThreadState *state);

/* Borrowed from the object. A build without the GIL keeps it elsewhere than the stable ABI says. */
static inline const PyObject *type_of(PyObject *object)
{
    if (PyLong_Type.type == &PyType_Type)
        return object->type;
    PyObject *type = PyObject_Type(object);
    Py_DecRef(type);
    return type;
}
