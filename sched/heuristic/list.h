/* List scheduling: cycle by cycle, the most urgent ready nodes take the free slots. */
#pragma once

#include "sched/heuristic/decisions.h"

/* The nodes by falling height, ties in source order. */
uint32_t *height_priority(Arena *arena, const Graph *graph);

/* Fills `cycle` and `choice`, and returns the length. `priority` lists the nodes, the most urgent
 * first. Unless the budget is 0, a node waits until the rest could still finish in `reference`,
 * which must fit. `logged` gets the decisions, unless it is NULL. */
uint32_t list_schedule(Arena *arena, const Graph *graph, const uint32_t *priority, uint32_t budget,
                       const uint32_t *reference, uint32_t *cycle, uint8_t *choice,
                       LoggedAttempt *logged);

/* The same for one node at a time in `order`: each starts when the one before it has finished, and
 * takes its first alternative. */
uint32_t serial_schedule(const Graph *graph, const uint32_t *order, uint32_t *cycle);
