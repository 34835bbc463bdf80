/* The part of a buffer that a user names, with ends included:
 *
 *     x    x[3]    x[8..15]    x[8..]    and with rows: a[1]    a[1..2]    a[1][2..4]
 */
#pragma once

#include "sim/program/program.h"

typedef struct {
    const Buffer *buffer;
    const char *name;      /* as it was written */
    uint32_t first, count; /* in elements */
    bool indexed;          /* the name has brackets */
    bool closed;           /* and those say where it ends */
} BufferRange;

/* "x" for "x[8..15]". */
const char *buffer_base_name(Arena *arena, const char *name);

/* `at` locates any error. A hidden buffer is not found. */
bool buffer_range_find(Arena *arena, const Layout *layout, const char *name, Location at,
                       BufferRange *range, Diags *diags);

/* For a name that is known to be right. */
BufferRange buffer_range_of(Arena *arena, const Layout *layout, const char *name);

/* Its elements, packed from the first word on. */
const uint32_t *buffer_range_words(Arena *arena, const State *state, BufferRange range);
