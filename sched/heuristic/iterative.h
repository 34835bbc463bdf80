/* Attempts at a modulo schedule with a given II. */
#pragma once

#include "sched/bounds/recurrence.h"
#include "sched/heuristic/decisions.h"
#include "sim/support/random.h"

typedef struct {
    uint32_t ii;
    const uint32_t *priority; /* nodes, the most urgent first; the others are left out */
    uint32_t count;
    const uint32_t *floor;    /* each node's earliest cycle, or NULL */
    const Components *within; /* if set, edges between components are ignored */
    Random *random;           /* if set, it varies which node gives way */
    uint32_t patience;        /* placements per node before it gives up */
    LoggedAttempt *logged;    /* gets the decisions; or NULL */
} Attempt;

/* Returns whether it filled `cycle` and `choice`. Takes the steps that it spent from `work`. */
bool iterative_schedule(Arena *arena, const Graph *graph, const Attempt *attempt, uint32_t *cycle,
                        uint8_t *choice, int64_t *work);

/* Whether a node can be what stands in the way of an II. Any other finds a slot in some row, and
 * can wait for that row: it lies on no recurrence, and its hold needs no run of free rows. That
 * counts on ResMII leaving it a slot, so unless the graph is single-engine, every node is core. */
bool is_core_node(const Components *components, uint32_t node);

/* Completes a schedule of the core nodes that respects their slots and the edges within their
 * components. They keep their rows and choices. Returns false only if a cycle would not fit in 31
 * bits. */
bool complete_core(Arena *arena, const Components *components, uint32_t ii, uint32_t *cycle,
                   uint8_t *choice);
