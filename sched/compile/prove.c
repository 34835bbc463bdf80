#include "sched/compile/prove.h"

void region_bound(Arena *arena, ScheduledRegion *region, BoundsDepth depth, const Control *control)
{
    region->bounds = graph_bounds(arena, region->essential, depth, control);
    region->lower_bound = (uint32_t)region->bounds.tight.cycles;
    if (region->essential->loop) {
        region->loop = loop_bounds(arena, region->essential);
        region->lower_ii = MAX(region->loop.resource_ii, region->loop.recurrence_ii);
    }
}

/* Some entry into the region's loop ran at least so many iterations. */
static uint64_t average_iterations(const ScheduledRegion *region)
{
    return region->entries ? ceil_div(region->executions, region->entries) : 1;
}

/* Even accesses that are sure to meet after eight iterations do not in a loop that has only four.
 */
static bool needs_witness(const ScheduledRegion *region, const Edge *edge)
{
    return edge->kind == EDGE_MEMORY &&
           (edge->uncertain || edge->distance >= average_iterations(region));
}

static void list_conflicts(Arena *arena, const ScheduledRegion *region, Conflicts *conflicts)
{
    for (uint32_t i = 0; i < region->essential->edges.count; i++) {
        const Edge *edge = &region->essential->edges.items[i];
        if (needs_witness(region, edge))
            PUSH(arena, conflicts,
                 (Conflict){.from = region->insts[edge->from],
                            .to = region->insts[edge->to],
                            .distance = edge->distance,
                            .iterations = MAX(average_iterations(region), edge->distance + 1ULL)});
    }
}

/* `next` walks the conflicts in the order in which they were listed. */
static void drop_unwitnessed(Arena *arena, ScheduledRegion *region, const Conflict **next,
                             const Control *control)
{
    const Graph *graph = region->essential;
    Arena *tmp = arena_child(arena);
    bool *dropped = NEW_ARRAY(tmp, bool, graph->edges.count), any = false;
    for (uint32_t i = 0; i < graph->edges.count; i++)
        any |= dropped[i] = needs_witness(region, &graph->edges.items[i]) && !(*next)++->witnessed;
    if (any) {
        region->essential = graph_without_edges(arena, graph, dropped);
        region_bound(arena, region, BOUNDS_FULL, control);
    }
    arena_free(tmp);
}

static void keep_witnessed_orderings(Arena *arena, const Code *lowered, ScheduledRegions regions,
                                     const InputSpace *inputs, const Control *control)
{
    Arena *tmp = arena_child(arena);
    Conflicts conflicts = {0};
    uint64_t executed = 0;
    for (uint32_t p = 0; p < regions.count; p++) {
        list_conflicts(tmp, &regions.items[p], &conflicts);
        executed += regions.items[p].executions * regions.items[p].essential->nodes.count;
    }
    if (conflicts.count)
        find_witnesses(tmp, lowered, conflicts, inputs, executed, control);
    const Conflict *next = conflicts.items;
    for (uint32_t p = 0; next && p < regions.count; p++)
        drop_unwitnessed(arena, &regions.items[p], &next, control);
    arena_free(tmp);
}

/* Whether the solver could raise its bound. It has seen the graphs that were scheduled. */
static bool is_open(const ScheduledRegion *region)
{
    return region->graph != region->essential &&
           (region->ii ? region->ii > region->lower_ii : region->length > region->lower_bound);
}

/* Returns whether its share of the time ended it. */
static bool solve_region(Arena *arena, ScheduledRegion *region, const ScheduleOptions *given,
                         uint32_t shares)
{
    Arena *tmp = arena_child(arena);
    ScheduleOptions options = schedule_share(tmp, given, shares);
    options.budget = 0;
    options.hint = NULL;
    options.lower_bound = region->lower_bound;
    if (region->ii && options.no_pipeline)
        region->lower_bound =
            schedule_graph(tmp, one_iteration(tmp, region->essential), &options)->lower_bound;
    else if (region->ii)
        region->lower_ii =
            MAX(region->lower_ii, schedule_loop(tmp, region->essential, 1, &options)->lower_ii);
    else
        region->lower_bound = schedule_graph(tmp, region->essential, &options)->lower_bound;
    bool late = options.control && options.control->deadline > 0 &&
                seconds_now() >= options.control->deadline;
    arena_free(tmp);
    return late;
}

/* The open regions share the time, the smallest first, so what one leaves goes to the next. Those
 * that ran out try again with what the last left, for as long as fewer of them remain. */
static void solve_regions(Arena *arena, ScheduledRegions regions, const ScheduleOptions *options)
{
    Arena *tmp = arena_child(arena);
    uint64_t *sizes = NEW_ARRAY(tmp, uint64_t, regions.count);
    for (uint32_t p = 0; p < regions.count; p++)
        sizes[p] = regions.items[p].essential->nodes.count;
    uint32_t *open = sorted_indices(tmp, sizes, regions.count), count = 0;
    for (uint32_t i = 0; i < regions.count; i++)
        if (is_open(&regions.items[open[i]]))
            open[count++] = open[i];
    while (count > 0) {
        uint32_t unfinished = 0;
        for (uint32_t i = 0; i < count; i++)
            if (solve_region(tmp, &regions.items[open[i]], options, count - i) &&
                is_open(&regions.items[open[i]]))
                open[unfinished++] = open[i];
        bool again = 0 < unfinished && unfinished < count;
        count = again && !control_stopped(options->control, "proving") ? unfinished : 0;
    }
    arena_free(tmp);
}

void prove_regions(Arena *arena, const Code *lowered, ScheduledRegions regions,
                   const InputSpace *inputs, const ScheduleOptions *options)
{
    keep_witnessed_orderings(arena, lowered, regions, inputs, options->control);
    if (options->scheduler == SCHEDULER_EXACT)
        solve_regions(arena, regions, options);
}
