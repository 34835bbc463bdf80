/* Scratch addresses for values whose lifetimes are known. */
#pragma once

#include "sched/graph/graph.h"

/* It has its words from cycle `from`, and another may have them from cycle `to`. */
typedef struct {
    uint32_t words; /* 0 if it needs none */
    uint32_t from, to;
} Lifetime;

/* Fills in the lifetime of each of the graph's values, for a schedule that starts at `start`. */
void graph_lifetimes(const Graph *graph, const uint32_t *cycle, uint32_t start,
                     Lifetime *lifetimes);

/* An address from `first` up to `limit` for each lifetime, or NULL. It cannot fail if the live
 * words always fit and are all of one size. */
uint32_t *allocate_scratch(Arena *arena, const Lifetime *lifetimes, uint32_t count, uint32_t first,
                           uint32_t limit);

/* The same, but around the `reserved` words, each of which is in that range and listed once. */
uint32_t *allocate_around(Arena *arena, const Lifetime *lifetimes, uint32_t count, uint32_t first,
                          Words reserved, uint32_t limit);
