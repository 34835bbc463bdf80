/* Graphs for the schedulers' tests, and checks that share nothing with the schedulers. */
#pragma once

#include "sched/graph/graph.h"
#include "sim/support/random.h"
#include "tests/support/harness.h"

/* An empty graph on engines named a, b and c. */
Graph *graph_on_engines(Fixture *f, uint32_t a_slots, uint32_t b_slots, uint32_t c_slots);

uint32_t push_node(Fixture *f, Graph *graph, uint32_t engine, uint32_t latency, uint32_t hold);
void push_edge(Fixture *f, Graph *graph, uint32_t from, uint32_t to, uint32_t latency,
               uint32_t distance);

/* Mixed latencies and holds, zero latencies, duplicate edges, and nodes in no useful order.
 * `carried` edges have a distance. */
Graph *tangled_graph(Fixture *f, Random *random, uint32_t nodes, uint32_t carried);

/* Fails unless every edge and slot is respected. `ii` is 0 for straight code. */
void assert_schedule_holds(Fixture *f, const Graph *graph, const uint32_t *cycle, uint32_t ii);
