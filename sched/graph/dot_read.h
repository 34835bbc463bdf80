/* Dependency graphs from DOT files. */
#pragma once

#include "sched/graph/assumptions.h"
#include "sched/graph/graph.h"

typedef struct {
    /* NULL if the user named none: then it is the default machine, with `settings` applied. */
    const Machine *machine;
    const char *machine_name; /* or its path, as the user gave it; may be NULL */
    Strings settings;         /* they also apply to what the file's `slots` make of the machine */
    bool infer_distances;
    const Control *control;
    Assumptions *assumed; /* is filled in; may be NULL */
} DotOptions;

/* A finished graph. Its machine is that of `options`, unless the file's `slots` stand in for it. */
Graph *dot_read(Arena *arena, const Source *source, DotOptions options, Diags *diags);
