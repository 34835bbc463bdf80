/* A DOT file's nodes, edges and attributes as text. Only dot_parse.c knows cgraph. */
#pragma once

#include "sched/graph/dot_tokens.h"

/* An attribute that is not given is "". */
typedef struct {
    const char *name;
    const char *label, *op, *engine, *latency, *hold, *style, *shape;
    DotToken token; /* where it is given attributes, or else first named */
} DotNode;

typedef struct {
    uint32_t from, to;
    const char *latency, *distance, *style;
} DotEdge;

typedef struct {
    const char *slots, *loop;
    ARRAY(DotNode) nodes; /* in order of first mention */
    ARRAY(DotEdge) edges;
} DotFile;

/* The file must hold exactly one directed graph. */
bool dot_parse(Arena *arena, const Source *source, const Control *control, DotFile *file,
               Diags *diags);
