/* The strongly connected components of a graph, by all of its edges. */
#pragma once

#include "sched/graph/graph.h"

/* They are in topological order. */
typedef struct {
    const Graph *graph;
    uint32_t count;
    uint32_t *of;    /* each node's component */
    uint32_t *nodes; /* component c has nodes[first[c] .. first[c + 1]) */
    uint32_t *first;
} Components;

Components find_components(Arena *arena, const Graph *graph);

static inline uint32_t component_size(const Components *components, uint32_t c)
{
    return components->first[c + 1] - components->first[c];
}
