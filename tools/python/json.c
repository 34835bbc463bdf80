/* Python's objects as JSON. For a list of bundles, json.dumps() takes several times as long. Every
 * function here returns false with an exception set. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/python/glue.h"

enum { DEEPEST = 64, FIRST_CAPACITY = 4096, LONGEST_INTEGER = 20, LONGEST_ESCAPE = 6 };

typedef struct {
    char *bytes;
    size_t size, capacity;
    unsigned depth;
    PyObject *simplify, *none;
} Writer;

static bool grow(Writer *w, size_t more)
{
    size_t capacity = 2 * (w->size + more) + FIRST_CAPACITY;
    char *bytes = realloc(w->bytes, capacity);
    if (!bytes) {
        PyErr_NoMemory();
        return false;
    }
    w->bytes = bytes;
    w->capacity = capacity;
    return true;
}

static inline bool reserve(Writer *w, size_t more)
{
    return w->capacity - w->size > more || grow(w, more);
}

static inline bool put(Writer *w, char c)
{
    if (!reserve(w, 1))
        return false;
    w->bytes[w->size++] = c;
    return true;
}

static bool append(Writer *w, const char *text, size_t size)
{
    if (!reserve(w, size))
        return false;
    memcpy(w->bytes + w->size, text, size);
    w->size += size;
    return true;
}

static bool write_string(Writer *w, PyObject *string)
{
    ssize_t size;
    const char *text = PyUnicode_AsUTF8AndSize(string, &size);
    if (!text || !reserve(w, LONGEST_ESCAPE * (size_t)size + 2))
        return false;
    char *out = w->bytes + w->size;
    *out++ = '"';
    for (const char *c = text; c < text + size; c++) {
        if ((unsigned char)*c < ' ')
            out += snprintf(out, LONGEST_ESCAPE + 1, "\\u%04x", (unsigned)*c);
        else if (*c == '"' || *c == '\\')
            out += snprintf(out, LONGEST_ESCAPE + 1, "\\%c", *c);
        else
            *out++ = *c;
    }
    *out++ = '"';
    w->size = (size_t)(out - w->bytes);
    return true;
}

/* What str() gives, as a string or else as it stands. */
static bool write_printed(Writer *w, PyObject *value, bool quoted)
{
    PyObject *string = PyObject_Str(value);
    ssize_t size;
    const char *text = string ? PyUnicode_AsUTF8AndSize(string, &size) : NULL;
    bool ok = text && (quoted ? write_string(w, string) : append(w, text, (size_t)size));
    Py_DecRef(string);
    return ok;
}

/* A number below 10,000, for which there is room. Returns its end. Its length takes no branch,
 * which the host would often mispredict. */
static inline char *put_digits(char *out, uint32_t n, bool padded)
{
    unsigned zeros = padded ? 0 : (unsigned)((n < 10) + (n < 100) + (n < 1000));
    uint32_t halves = n / 100 | n % 100 << 16;
    uint32_t tens = (halves * 103 >> 10) & 0x000f000f; /* both halves divided by 10 */
    uint32_t digits = ((tens | (halves - 10 * tens) << 8) + 0x30303030) >> 8 * zeros;
    for (unsigned i = 0; i < 4; i++)
        out[i] = (char)(digits >> 8 * i & 0xff);
    return out + 4 - zeros;
}

static inline bool write_integer(Writer *w, PyObject *integer)
{
    int overflow;
    long long value = PyLong_AsLongLongAndOverflow(integer, &overflow);
    if (value < 0 || value > UINT32_MAX) /* an overflow gives -1 */
        return write_printed(w, integer, false);
    if (!reserve(w, LONGEST_INTEGER))
        return false;
    uint32_t word = (uint32_t)value;
    char *out = w->bytes + w->size;
    if (word >= 100000000)
        out = put_digits(out, word / 100000000, false);
    if (word >= 10000)
        out = put_digits(out, word / 10000 % 10000, word >= 100000000);
    w->size = (size_t)(put_digits(out, word % 10000, word >= 10000) - w->bytes);
    return true;
}

static bool write_other(Writer *w, PyObject *value, const PyObject *type);

static inline bool write_value(Writer *w, PyObject *value)
{
    const PyObject *type = type_of(value);
    return type == &PyLong_Type      ? write_integer(w, value)
           : type == &PyUnicode_Type ? write_string(w, value)
                                     : write_other(w, value, type);
}

static inline bool write_array(Writer *w, PyObject *items, ssize_t count,
                               PyObject *(*item_at)(PyObject *, ssize_t))
{
    bool ok = put(w, '[');
    for (ssize_t i = 0; ok && i < count; i++) {
        PyObject *item = item_at(items, i);
        ok = item && (i == 0 || put(w, ',')) && write_value(w, item);
    }
    return ok && put(w, ']');
}

static bool write_key(Writer *w, PyObject *key)
{
    if (type_of(key) == &PyUnicode_Type)
        return write_string(w, key);
    PyObject *simple = PyObject_CallFunctionObjArgs(w->simplify, key, NULL);
    bool ok = simple && write_printed(w, simple, true);
    Py_DecRef(simple);
    return ok;
}

static bool write_object(Writer *w, PyObject *dict)
{
    bool ok = put(w, '{');
    PyObject *key, *value;
    for (ssize_t position = 0, i = 0; ok && PyDict_Next(dict, &position, &key, &value); i++) {
        Py_IncRef(value); /* simplifying the key lets other code run */
        ok = (i == 0 || put(w, ',')) && write_key(w, key) && put(w, ':') && write_value(w, value);
        Py_DecRef(value);
    }
    return ok && put(w, '}');
}

static bool write_simplified(Writer *w, PyObject *value)
{
    PyObject *simple = PyObject_CallFunctionObjArgs(w->simplify, value, NULL);
    bool ok = simple && write_value(w, simple);
    Py_DecRef(simple);
    return ok;
}

static bool write_by_type(Writer *w, PyObject *value, const PyObject *type)
{
    if (type == &PyTuple_Type)
        return write_array(w, value, PyTuple_Size(value), PyTuple_GetItem);
    if (type == &PyList_Type)
        return write_array(w, value, PyList_Size(value), PyList_GetItem);
    if (type == &PyDict_Type)
        return write_object(w, value);
    if (type == &PyFloat_Type)
        return write_printed(w, value, !isfinite(PyFloat_AsDouble(value)));
    if (type != &PyBool_Type && value != w->none)
        return write_simplified(w, value);
    const char *word = value == w->none ? "null" : PyObject_IsTrue(value) ? "true" : "false";
    return append(w, word, strlen(word));
}

/* It holds on to the value, since `simplify` lets other code run. */
static bool write_other(Writer *w, PyObject *value, const PyObject *type)
{
    if (w->depth == DEEPEST) {
        PyErr_SetString(PyExc_ValueError, "the data is nested too deeply, or contains itself");
        return false;
    }
    w->depth++;
    Py_IncRef(value);
    bool ok = write_by_type(w, value, type);
    Py_DecRef(value);
    w->depth--;
    return ok;
}

PyObject *glue_json(PyObject *value, PyObject *simplify, PyObject *none)
{
    Writer w = {.simplify = simplify, .none = none};
    PyObject *json =
        write_value(&w, value) ? PyBytes_FromStringAndSize(w.bytes, (ssize_t)w.size) : NULL;
    free(w.bytes);
    return json;
}
