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

/* Copies a list's items to `words`. Returns 0 unless all are plain ints from 0 to 2**32 - 1. */
int glue_read_words(PyObject *list, uint32_t *words);

/* Makes a list that holds the words `before` hold those `after`. */
void glue_update_words(PyObject *list, const uint32_t *before, const uint32_t *after);

/* vliw_execute() without the GIL. Now and then it runs signal handlers and calls tick(), and it
 * stops if either raises. */
int glue_execute(vliw_job *job, const vliw_result *program, vliw_result **result, PyObject *tick);

#pragma GCC visibility pop
