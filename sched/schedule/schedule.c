/* Chooses the scheduler. `search` starts from the list schedule, and `exact` from the search. */
#include "sched/schedule/schedule.h"

#include <string.h>

#include "sched/exact/exact.h"
#include "sched/graph/reservations.h"
#include "sched/heuristic/list.h"
#include "sched/heuristic/pressure.h"
#include "sched/heuristic/search.h"
#include "sched/schedule/leads.h"

/* Source order if that fits the budget, else a lower-pressure order that does, else NULL. */
static const uint32_t *fitting_order(Arena *arena, const Graph *graph, uint32_t budget)
{
    if (!budget || order_peak(arena, graph, graph->order) <= budget)
        return graph->order;
    const uint32_t *order = pressure_order(arena, graph);
    return order_peak(arena, graph, order) <= budget ? order : NULL;
}

static bool schedule_in_turn(Arena *tmp, const Graph *graph, uint32_t budget, Schedule *schedule)
{
    const uint32_t *order = fitting_order(tmp, graph, budget);
    if (order)
        schedule->length = serial_schedule(graph, order, schedule->cycle);
    return order != NULL;
}

/* Whether a hint is a schedule in its own right, and no longer than `longest`. A hint has no
 * choices, so each node takes the first alternative that fits, and `choice` says which. */
static bool hint_holds(Arena *arena, const Graph *graph, const uint32_t *hint, uint32_t longest,
                       uint32_t budget, uint8_t *choice)
{
    bool holds = true;
    for (uint32_t v = 0; v < graph->nodes.count && holds; v++) {
        holds = (uint64_t)hint[v] + graph->nodes.items[v].latency <= longest;
        EACH_SUCCESSOR (e, graph, v)
            holds &= e->distance > 0 || (uint64_t)hint[v] + e->latency <= hint[e->to];
    }
    if (!holds)
        return false;
    uint32_t length = graph_length(graph, hint);
    Arena *tmp = arena_child(arena);
    ReservationTable *table = reservations_for(tmp, graph, length + graph->classes.longest_span);
    for (uint32_t v = 0; v < graph->nodes.count && holds; v++) {
        holds = class_fits(table, node_class(graph, v), hint[v]);
        if (holds)
            choice[v] = reserve_class(table, node_class(graph, v), hint[v]);
    }
    arena_free(tmp);
    return holds && (!budget || schedule_peak(arena, graph, hint, length) <= budget);
}

/* One run of the list scheduler. With a budget of 0 it has no guard. */
static void attempt_list(Arena *tmp, const Graph *graph, const uint32_t *priority, uint32_t budget,
                         const uint32_t *reference, Decisions *log, Schedule *schedule)
{
    LoggedAttempt *logged = decisions_begin(log, budget ? METHOD_GUARDED : METHOD_LIST,
                                            graph->nodes.count, priority, graph->height);
    schedule->length = list_schedule(tmp, graph, priority, budget, reference, schedule->cycle,
                                     schedule->choice, logged);
    decisions_keep(log, logged);
}

/* The list schedule, guarded only if it must be. Its length is NONE if no order fits the budget.
 * Returns the length without the guard. */
static uint32_t schedule_by_height(Arena *arena, const Graph *graph, const ScheduleOptions *options,
                                   Schedule *schedule)
{
    Arena *tmp = arena_child(arena);
    Decisions *log = decisions_new(options);
    const uint32_t *priority = height_priority(tmp, graph);
    attempt_list(tmp, graph, priority, 0, NULL, log, schedule);
    uint32_t unguarded = schedule->length, budget = options->budget;
    if (budget && schedule_peak(tmp, graph, schedule->cycle, unguarded) > budget) {
        const uint32_t *reference = fitting_order(tmp, graph, budget);
        decisions_reject(log, OUTCOME_TOO_MANY_WORDS, budget);
        schedule->length = NONE;
        if (reference)
            attempt_list(tmp, graph, priority, budget, reference, log, schedule);
    }
    schedule->decisions = log;
    arena_free(tmp);
    return unguarded;
}

static bool schedule_in_parallel(Arena *tmp, const Graph *graph, const ScheduleOptions *options,
                                 Schedule *schedule)
{
    uint32_t shortest = schedule_by_height(tmp, graph, options, schedule);
    if (schedule->length == NONE)
        return false;
    if (options->scheduler != SCHEDULER_LIST) {
        const uint32_t *hint = options->hint;
        uint8_t *choice = NEW_ARRAY(tmp, uint8_t, graph->nodes.count);
        if (hint && hint_holds(tmp, graph, hint, schedule->length, options->budget, choice)) {
            memcpy(schedule->choice, choice, graph->nodes.count);
            memcpy(schedule->cycle, hint, graph->nodes.count * sizeof *hint);
            schedule->length = graph_length(graph, hint);
        }
        uint32_t met = search_improve(tmp, graph, options, schedule);
        shortest = MIN(shortest, met);
    }
    schedule->scratch_limited = shortest < schedule->length;
    return true;
}

/* The exact scheduler knows binding leads. Others are used only after it. */
static void refine_schedule(Arena *tmp, const Graph *graph, const ScheduleOptions *options,
                            Schedule *schedule)
{
    bool exact = options->scheduler == SCHEDULER_EXACT;
    if (graph->binding_leads && options->scheduler != SCHEDULER_SERIAL)
        use_leads(tmp, graph, options, schedule);
    if (exact)
        exact_improve(tmp, graph, options, schedule);
    if (!graph->binding_leads && (exact || options->scheduler == SCHEDULER_SEARCH))
        use_leads(tmp, graph, options, schedule);
}

Schedule *schedule_graph(Arena *arena, const Graph *graph, const ScheduleOptions *options)
{
    ScheduleOptions own = *options;
    if (graph->touches.count == 0)
        own.budget = 0;
    Schedule *schedule = NEW(arena, Schedule);
    schedule->cycle = NEW_ARRAY(arena, uint32_t, graph->nodes.count);
    schedule->choice = NEW_ARRAY(arena, uint8_t, graph->nodes.count);
    schedule->lower_bound = MAX(options->lower_bound, graph->critical_path);
    Arena *tmp = arena_child(arena);
    bool ok = own.scheduler == SCHEDULER_SERIAL ? schedule_in_turn(tmp, graph, own.budget, schedule)
                                                : schedule_in_parallel(tmp, graph, &own, schedule);
    if (ok)
        refine_schedule(tmp, graph, &own, schedule);
    arena_free(tmp);
    return ok ? schedule : NULL;
}

ScheduleOptions schedule_share(Arena *arena, const ScheduleOptions *options, uint32_t shares)
{
    ScheduleOptions shared = *options;
    if (options->scheduler == SCHEDULER_EXACT)
        shared.control = control_share(arena, options->control, shares);
    return shared;
}
