/* Dependency graphs from DOT files. */
#pragma once

#include "sched/graph/graph.h"

/* A finished graph. Its machine is `machine`, unless the file's `slots` attribute stands in for
 * one. `settings` ("engines.NAME.slots=N") apply to that stand-in. `machine` may be NULL if the
 * user named none: then it is the default machine, with `settings` applied. */
Graph *dot_read(Arena *arena, const Source *source, const Machine *machine, Strings settings,
                const Control *control, Diags *diags);
