/* The terms of a whole run's bounds, and their wording. run_bounds.c does the arithmetic. */
#pragma once

#include "sched/job/job.h"

/* A pool's work, after the shortest wait for any of it and before the shortest remainder. */
typedef struct {
    const Pool *pool;
    uint64_t ops, slot_cycles;
    int64_t wait;
    int64_t rest; /* negative where a unit is still held when the last result lands */
} PoolLoad;

/* What takes so many cycles however many slots there are. */
typedef struct {
    const ScheduledRegion *region; /* NULL if nothing ran */
    uint64_t turns;                /* round its recurrence; 0 for its critical path */
    uint64_t cycles;
} RunChain;

/* The chain behind the result's `critical_path`. Of a loop graph, it is one turn of the recurrence.
 */
RunChain run_critical_path(const Result *result);

const char *pool_load_reason(Arena *arena, const Machine *machine, PoolLoad load);
const char *run_chain_reason(Arena *arena, const Result *result, RunChain chain);
const char *recurrence_reason(Arena *arena, const LoopBounds *loop);

/* The one step that explains the tight bound of a run. */
const char *run_working(Arena *arena, Bound tight);
