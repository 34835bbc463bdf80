/* Modulo scheduling: iterations of a loop body start II cycles apart and overlap. */
#pragma once

#include "sched/bounds/loop_bounds.h"
#include "sched/schedule/schedule.h"

typedef struct {
    uint32_t *cycle; /* within one iteration; the earliest is 0 */
    uint8_t *choice; /* for each node, the alternative of its class that it takes */
    uint32_t ii, stages;
    uint32_t lower_ii;          /* proven: no modulo schedule has a smaller II */
    const Decisions *decisions; /* if the options asked for them */
} LoopSchedule;

/* The smallest II that it finds from `least_ii` up, with value lifetimes kept short. It always
 * succeeds. The options' budget only guides the choice among schedules with that II, and their
 * lower bound, hint and `no_pipeline` do not apply. */
LoopSchedule *schedule_loop(Arena *arena, const Graph *graph, uint32_t least_ii,
                            const ScheduleOptions *options);

/* The least II from `ii` up with which a straight schedule starts over only once it has issued. */
uint32_t ii_without_overlap(const Graph *graph, const uint32_t *cycle, uint32_t ii);

/* A loop's body as straight code: without the edges that lead to later iterations. */
const Graph *one_iteration(Arena *arena, const Graph *loop);

/* The caller's own count of the words that a schedule needs. */
typedef struct {
    uint32_t (*count)(void *context, const LoopSchedule *schedule);
    void *context;
} WordCounter;

/* Likewise, but of the schedules with that II it prefers any that keeps within the budget by this
 * count, and otherwise the nearest. It logs no decisions. */
LoopSchedule *schedule_loop_counted(Arena *arena, const Graph *graph, uint32_t least_ii,
                                    const ScheduleOptions *options, const WordCounter *counter);
