/* Chooses the edges of a loop's body that reach the next iteration, where nothing says so. */
#pragma once

#include "sched/graph/graph.h"

/* What is known of an edge. */
typedef enum {
    HINT_NONE,
    HINT_FORWARD,  /* it is never chosen */
    HINT_BACKWARD, /* it is drawn or listed as a back edge would be */
} EdgeHint;

/* Gives edges of an unfinished graph a distance of 1, until only forward ones could form a cycle.
 * Returns their indices in order. There is a hint for each edge, and `is_phi` for each node. */
Words infer_distances(Arena *arena, Graph *graph, const uint8_t *hints, const bool *is_phi);
