/* What the package does in C, because Python would take longer over it than a simulation does.
 * vliwkit/_library.py calls these with the GIL held, and raises any exception that they set. */
#pragma once

#include <stdint.h>
#include <vliw.h>

#include "tools/python/stable_abi.h"

#pragma GCC visibility push(default)

/* `value` as JSON, in bytes. Tuples are arrays, keys are strings, and floats that are not finite
 * are "inf", "-inf" and "nan". An object of any other type than None, bool, int, float, str, list,
 * tuple or dict is replaced with simplify(object). */
PyObject *glue_json(PyObject *value, PyObject *simplify, PyObject *none);

/* vliw_execute() without the GIL. Now and then it runs signal handlers and calls tick(), and it
 * stops if either raises. */
int glue_execute(vliw_job *job, const vliw_result *program, vliw_result **result, PyObject *tick);

enum { GLUE_NOT_WORDS = -1 };

/* The same on the memory in `list`, which only the caller may hold, and which is left with the
 * final memory. Returns GLUE_NOT_WORDS unless all items are plain ints from 0 to 2**32 - 1. */
int glue_simulate(vliw_job *job, const vliw_result *program, PyObject *list, uint64_t *cycles,
                  PyObject *tick);

#pragma GCC visibility pop
