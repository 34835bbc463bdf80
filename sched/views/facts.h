/* What is worth saying about a Result, apart from how it is shown. Text, JSON and HTML all start
 * here. The strings are plain sentences that may hold users' names. */
#pragma once

#include "sched/job/hot_spots.h"
#include "sched/job/idle.h"
#include "sched/job/what_if.h"

/* The executed work that comes from one line of a kernel. */
typedef struct {
    uint32_t line;
    const char *text; /* without its indentation */
    uint64_t *ops;    /* by resource */
} LineWork;

typedef ARRAY(LineWork) LineWorks;

typedef struct {
    const Result *result;
    const char *title; /* "eytzinger on toy" */

    /* A loop graph is measured by its II, so then these three speak of that. */
    bool loop_graph;
    uint64_t cycles, lower_bound;
    bool optimal;

    const char *caveat;  /* what -O left undone, or what a graph is assumed to mean; or NULL */
    const char *verdict; /* "9 cycles: optimal." */
    const char *scope;   /* what the bound does and does not cover */
    const char *check;   /* how the result was checked, or that it was not */

    WhatIfs what_ifs; /* from what_ifs_try(), before facts_explain(); or none */

    /* From facts_explain(); otherwise empty. */
    LineWorks lines;           /* in source order; of a huge source, only the busiest */
    const RunProfile *profile; /* of C; otherwise NULL */
    Strings advice;            /* what to attack next, the most pressing first */
    uint64_t quick_bound;      /* what the next are to be compared with; at most the lower bound */
    uint64_t *with_extra_slot; /* by resource: the quick bound with one more unit; or NULL */

    const Idle *idle; /* by engine, from idle_slots(); or NULL */
} Facts;

/* These cost nothing. */
Facts facts_of(Arena *arena, const Result *result);

/* Adds the facts that take about as long as a bound does. */
void facts_explain(Arena *arena, Facts *facts);

/* The share of the cycles of its units that were taken, from 0 to 1. */
double pool_utilization(const Facts *facts, uint32_t pool);

/* The gap between cycles and bound, as a fraction of the bound. Infinite over a bound of 0. */
double facts_gap(const Facts *facts);

bool region_is_loop(const ScheduledRegion *region);

/* The best bound on a loop's II that is known. */
uint32_t loop_lower_ii(const ScheduledRegion *region);

/* "recurrence", or the name of the pool that sets the larger bound on II. */
const char *loop_limiter(const ScheduledRegion *region);

/* The name of the pool with the largest min_cycles, or NULL on a machine without engines. */
const char *bottleneck_name(const Result *result);
