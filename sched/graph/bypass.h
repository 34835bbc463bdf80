/* Takes nodes that only pass values on, such as phis, out of a graph. */
#pragma once

#include "sched/graph/graph.h"

/* A finished copy without the nodes whose entry in `dropped` is set. A path through such nodes
 * becomes an edge with the latency of its first edge and the distance of them all. The result is
 * NULL if that takes more than `most_steps`, which also bounds the edges that it adds. */
Graph *graph_bypassing(Arena *arena, const Graph *graph, const bool *dropped, uint64_t most_steps);
