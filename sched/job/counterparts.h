/* Where a raw program keeps the buffers of the kernel or program that it is tested against: by
 * name, or if it names none, at the same addresses. */
#pragma once

#include "sim/program/program.h"

/* Whether a program that does the same work must have this buffer too. */
bool is_interface(const Buffer *buffer);

/* `wanted`, at the address that it has in the program. Its counterpart must have been checked. */
Buffer counterpart(const Program *program, const Buffer *wanted);

/* Whether the program has a counterpart of `wanted`, or of all the interface of `layout`. `owner`
 * is the file that those are from. */
bool check_counterpart(const Program *program, const Buffer *wanted, const char *owner,
                       Diags *diags);
bool check_counterparts(const Program *program, const Layout *layout, const char *owner,
                        Diags *diags);

/* The program's first state `own`, with the interface of `layout` as it is in `input`. */
State *counterpart_state(Arena *arena, const Program *program, const State *own,
                         const Layout *layout, const State *input);
