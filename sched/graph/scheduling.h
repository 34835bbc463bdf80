/* What every scheduler is asked, and what it answers. */
#pragma once

#include "sched/graph/graph.h"

typedef enum { SCHEDULER_SEARCH, SCHEDULER_SERIAL, SCHEDULER_LIST, SCHEDULER_EXACT } Scheduler;

enum { DEFAULT_EFFORT = 10, MOST_EFFORT = 1000000 };

typedef struct Decisions Decisions; /* see heuristic/decisions.h */

typedef struct {
    Scheduler scheduler;
    uint32_t effort;     /* search does work in proportion to it */
    uint64_t most_steps; /* for each unit of effort, where many graphs share the work; or 0 */
    uint64_t seed;
    uint32_t budget;      /* the most words that may be live at once, or 0 for any number */
    uint32_t lower_bound; /* already proven for this graph: no search goes on past it */
    const uint32_t *hint; /* a cycle for each node, as one more order to start from; or NULL */
    const Control *control;
    uint64_t *steps;  /* the heuristics add the steps that they take; or NULL */
    bool no_pipeline; /* an iteration of a loop finishes before the next one starts */
    /* If set, each schedule comes with the decisions that `list` took on the way. They live here,
     * so that they outlast the trials and caches through which a schedule passes. */
    Arena *decision_arena;
} ScheduleOptions;

static inline void count_steps(const ScheduleOptions *options, uint64_t steps)
{
    if (options->steps)
        *options->steps += steps;
}

typedef struct {
    uint32_t *cycle;
    uint8_t *choice; /* for each node, the alternative of its class that it takes */
    uint32_t length;
    uint32_t lower_bound;       /* proven for the graph with unlimited scratch */
    bool scratch_limited;       /* a shorter schedule was found, but it broke the budget */
    const Decisions *decisions; /* if the options asked for them */
} Schedule;
