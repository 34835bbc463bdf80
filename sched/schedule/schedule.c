/* Chooses the scheduler. `search` starts from the list schedule, and `exact` from the search. */
#include "sched/schedule/schedule.h"

#include "sched/schedule/exact.h"
#include "sched/schedule/list.h"
#include "sched/schedule/pressure.h"
#include "sched/schedule/search.h"

/* Source order if that fits the budget, else a more frugal order that does, else NULL. */
static const uint32_t *fitting_order(Arena *arena, const Graph *graph, uint32_t budget)
{
    if (!budget || order_peak(arena, graph, graph->order) <= budget)
        return graph->order;
    const uint32_t *order = frugal_order(arena, graph);
    return order_peak(arena, graph, order) <= budget ? order : NULL;
}

static bool schedule_in_turn(Arena *tmp, const Graph *graph, uint32_t budget, Schedule *schedule)
{
    const uint32_t *order = fitting_order(tmp, graph, budget);
    if (order)
        schedule->length = serial_schedule(graph, order, schedule->cycle);
    return order != NULL;
}

static bool schedule_in_parallel(Arena *tmp, const Graph *graph, const ScheduleOptions *options,
                                 Schedule *schedule)
{
    uint32_t budget = options->budget;
    const uint32_t *priority = height_priority(tmp, graph);
    uint32_t shortest = list_schedule(tmp, graph, priority, 0, NULL, schedule->cycle);
    schedule->length = shortest;
    if (budget && schedule_peak(tmp, graph, schedule->cycle, shortest) > budget) {
        const uint32_t *reference = fitting_order(tmp, graph, budget);
        if (!reference)
            return false;
        schedule->length = list_schedule(tmp, graph, priority, budget, reference, schedule->cycle);
    }
    if (options->scheduler != SCHEDULER_LIST) {
        uint32_t met = search_improve(tmp, graph, options, schedule);
        shortest = MIN(shortest, met);
    }
    schedule->scratch_limited = shortest < schedule->length;
    return true;
}

Schedule *schedule_graph(Arena *arena, const Graph *graph, const ScheduleOptions *options)
{
    ScheduleOptions own = *options;
    if (graph->touches.count == 0)
        own.budget = 0;
    Schedule *schedule = NEW(arena, Schedule);
    schedule->cycle = NEW_ARRAY(arena, uint32_t, graph->nodes.count);
    schedule->lower_bound = MAX(options->lower_bound, graph->critical_path);
    Arena *tmp = arena_child(arena);
    bool ok = own.scheduler == SCHEDULER_SERIAL ? schedule_in_turn(tmp, graph, own.budget, schedule)
                                                : schedule_in_parallel(tmp, graph, &own, schedule);
    if (ok && own.scheduler == SCHEDULER_EXACT)
        exact_improve(tmp, graph, &own, schedule);
    arena_free(tmp);
    return ok ? schedule : NULL;
}

ScheduleOptions schedule_share(Arena *arena, const ScheduleOptions *options, uint32_t shares)
{
    ScheduleOptions shared = *options;
    if (options->scheduler == SCHEDULER_EXACT && options->control &&
        options->control->deadline > 0) {
        Control *control = COPY_ARRAY(arena, options->control, 1);
        double now = seconds_now();
        control->deadline = MIN(control->deadline, now + (control->deadline - now) / shares);
        shared.control = control;
    }
    return shared;
}
