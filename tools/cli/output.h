/* Writing results. A regular file appears whole or not at all, and keeps its permissions and the
 * links that lead to it. Devices and pipes are written in place. */
#pragma once

#include "sim/support/diag.h"

typedef struct Output Output;

/* Refuses, before any long work, a path that plainly cannot be written. NULL is fine. */
bool output_possible(Arena *arena, const char *path, Diags *diags);

/* A NULL path or "-" is standard output. */
Output *output_open(Arena *arena, const char *path, Diags *diags);

/* Fails without a message if the reader of a pipe has gone: see output_unread(). */
bool output_write(Output *output, const char *bytes, size_t size, Diags *diags);
bool output_commit(Output *output, Diags *diags);

/* Both take NULL. Abandoning after a commit does nothing. */
void output_abandon(Output *output);
bool output_unread(const Output *output);

/* Opens, writes and commits. */
bool output_save(Arena *arena, const char *path, const char *bytes, size_t size, Diags *diags);

/* Opens `path` for adding to its end, and creates it if need be. Each write lands at once. */
Output *output_append(Arena *arena, const char *path, Diags *diags);
