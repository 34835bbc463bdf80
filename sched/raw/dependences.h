/* The dependences within a raw program's basic block. */
#pragma once

#include "sched/graph/graph.h"
#include "sched/ir/address.h"
#include "sched/raw/flow.h"

typedef ARRAY(Edge) Edges;

typedef struct {
    Edges kept;    /* between accesses that may meet, and around pauses and writes to the log */
    Edges certain; /* from a store to a load that is sure to read it */
} MemoryEdges;

/* A key for when the operation meets memory or the log, or else issues. Within a cycle, loads come
 * first, then the stores that land and the writes to the log, and then a pause. */
uint64_t flow_moment(const Flow *flow, uint32_t op);

/* `needed` marks the operations that count, or is NULL for all. */
MemoryEdges memory_edges(Arena *arena, const Flow *flow, const Address *const *addresses,
                         const bool *needed);

/* A node for every operation, and edges between the needed ones. `replaced` is the flow's, or what
 * renaming leaves of it. A reuse edge has latency 0 exactly if it is an anti-dependence.
 * The graph is not finished: slots that swap words in one bundle form a cycle. */
Graph *flow_graph(Arena *arena, const Flow *flow, const uint32_t *replaced, const bool *needed,
                  Edges memory);

/* The work alone, seen through copies, with its true dependences and the `certain` memory edges.
 * `nodes` describes each operation. With `loop`, the block is the body of one. */
Graph *flow_essential_graph(Arena *arena, const Flow *flow, const Node *nodes, Edges certain,
                            bool loop);
