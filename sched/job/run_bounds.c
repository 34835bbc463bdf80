/* Bounds for a whole run, from the regions on the path that it took. Different regions, and
 * different entries into a loop, might overlap in a better program, so their bounds are never added
 * up. Nor do delay slots count: a better program might fill them all with work. */
#include "sched/job/run_reasons.h"

#include <assert.h>

#include "sched/job/stages.h"

/* What ran: the distinct classes of the essential graphs, one graph after another. */
static NodeClasses executed_classes(Arena *arena, const Result *result)
{
    NodeClasses all = {0};
    for (uint32_t p = 0; p < result->regions.count; p++) {
        const ScheduledRegion *region = &result->regions.items[p];
        for (uint32_t c = 0; region->executions && c < region->essential->classes.distinct.count;
             c++)
            PUSH(arena, &all.distinct, region->essential->classes.distinct.items[c]);
    }
    return all;
}

/* The region's classes are those of the map from `first_class` on. */
static void add_loads(PoolLoad *loads, const PoolMap *map, const ScheduledRegion *region,
                      uint32_t first_class)
{
    const Graph *graph = region->essential;
    for (uint32_t v = 0; v < graph->nodes.count; v++) {
        uint32_t previous = NONE;
        EACH_POOL_USE (u, map, first_class + graph->classes.of[v]) {
            PoolLoad *load = &loads[u->pool];
            load->ops += u->pool == previous ? 0 : region->executions;
            load->slot_cycles += region->executions * u->cycles;
            load->wait = MIN(load->wait, (int64_t)graph->head[v] + u->offset);
            load->rest = MIN(load->rest, (int64_t)graph->height[v] - u->offset - u->cycles);
            previous = u->pool;
        }
    }
}

typedef ARRAY(PoolLoad) PoolLoads;

/* The engines come first, in the machine's order. */
static PoolLoads pool_loads(Arena *arena, const Result *result, const Machine *machine)
{
    NodeClasses classes = executed_classes(arena, result);
    PoolMap map = map_pools(arena, machine, &classes);
    PoolLoads loads = {0};
    for (uint32_t p = 0; p < map.pools.count; p++)
        PUSH(arena, &loads, (PoolLoad){&map.pools.items[p], .wait = INT64_MAX, .rest = INT64_MAX});
    assert(loads.items);
    for (uint32_t p = 0, first_class = 0; p < result->regions.count; p++) {
        const ScheduledRegion *region = &result->regions.items[p];
        if (region->executions == 0)
            continue;
        add_loads(loads.items, &map, region, first_class);
        first_class += region->essential->classes.distinct.count;
    }
    return loads;
}

static PoolLoad without_ends(PoolLoad load)
{
    load.wait = 0;
    load.rest = MIN(load.rest, 0);
    return load;
}

static Bound load_bound(Arena *arena, const Machine *machine, PoolLoad load)
{
    int64_t cycles =
        load.ops ? load.wait + (int64_t)ceil_div(load.slot_cycles, load.pool->units) + load.rest
                 : 0;
    return (Bound){(uint64_t)MAX(cycles, 0), pool_load_reason(arena, machine, load)};
}

/* Some entry into the loop ran at least the average number of iterations. */
static RunChain recurrence_chain(const ScheduledRegion *region)
{
    if (region->entries == 0 || region->loop.recurrence_distance == 0)
        return (RunChain){0};
    uint64_t iterations = ceil_div(region->executions, region->entries);
    uint64_t turns = (iterations - 1) / region->loop.recurrence_distance;
    return (RunChain){region, turns, turns * region->loop.recurrence_latency};
}

static RunChain longer_chain(RunChain first, RunChain second)
{
    return second.cycles > first.cycles ? second : first;
}

static RunChain longest_run_chain(const Result *result)
{
    RunChain chain = {0};
    for (uint32_t p = 0; p < result->regions.count; p++) {
        const ScheduledRegion *region = &result->regions.items[p];
        if (region->executions == 0)
            continue;
        chain = longer_chain(chain, (RunChain){region, 0, region->bounds.critical_path.cycles});
        chain = longer_chain(chain, recurrence_chain(region));
    }
    return chain;
}

static Bounds whole_run_bounds(Arena *arena, const Result *result, const Machine *machine)
{
    RunChain chain = longest_run_chain(result);
    Bounds bounds = {.critical_path = {chain.cycles, run_chain_reason(arena, result, chain)},
                     .engine = NONE};
    bounds.tight = bounds.critical_path;
    Arena *tmp = arena_child(arena);
    PoolLoads loads = pool_loads(tmp, result, machine);
    for (uint32_t p = 0; p < loads.count; p++) {
        PoolLoad load = loads.items[p];
        Bound plain = load_bound(arena, machine, without_ends(load));
        Bound with_ends = load_bound(arena, machine, load);
        if (p == 0 || plain.cycles > bounds.resource.cycles)
            bounds.resource = plain;
        if (with_ends.cycles > bounds.tight.cycles) {
            bounds.tight = with_ends;
            bounds.pool = pool_copy(arena, load.pool);
            bounds.engine = pool_engine(machine, load.pool);
        }
    }
    arena_free(tmp);
    PUSH(arena, &bounds.working, run_working(arena, bounds.tight));
    return bounds;
}

/* Where counting one engine's slots sets ResMII, it is worded as for any other run. */
static const char *resource_ii_reason(Arena *arena, const Result *result, const LoopBounds *loop)
{
    PoolLoad load = {0};
    if (loop->engine != NONE)
        load = without_ends(pool_loads(arena, result, result->machine).items[loop->engine]);
    bool counting = load.pool && ceil_div(load.slot_cycles, load.pool->units) == loop->resource_ii;
    return counting || !loop->pool ? pool_load_reason(arena, result->machine, load)
                                   : loop->resource_reason;
}

/* For a loop graph, whose bounds are on the II. */
static Bounds interval_bounds(Arena *arena, const Result *result, const LoopBounds *loop)
{
    bool by_pool = loop->resource_ii >= loop->recurrence_ii;
    Bounds bounds = {.critical_path = {loop->recurrence_ii, recurrence_reason(arena, loop)},
                     .resource = {loop->resource_ii, resource_ii_reason(arena, result, loop)},
                     .tight = {MAX(loop->resource_ii, loop->recurrence_ii), loop->reason},
                     .engine = by_pool ? loop->engine : NONE,
                     .pool = by_pool ? loop->pool : NULL};
    PUSH(arena, &bounds.working, loop->reason);
    return bounds;
}

static const ScheduledRegion *only_region(const Result *result)
{
    return result->regions.count == 1 && result->regions.items[0].executions == 1
               ? result->regions.items
               : NULL;
}

RunChain run_critical_path(const Result *result)
{
    const ScheduledRegion *only = only_region(result);
    if (!only || !only->essential->loop)
        return longest_run_chain(result);
    return only->loop.recurrence_distance ? (RunChain){only, 1, only->loop.recurrence_latency}
                                          : (RunChain){0};
}

void conclude_bounds(Arena *arena, Result *result)
{
    const ScheduledRegion *only = only_region(result);
    if (only && only->essential->loop) {
        result->bounds = interval_bounds(arena, result, &only->loop);
        result->lower_bound = only->lower_ii;
    } else {
        result->bounds = only ? only->bounds : whole_run_bounds(arena, result, result->machine);
        for (uint32_t p = 0; p < result->regions.count; p++) {
            const ScheduledRegion *region = &result->regions.items[p];
            if (region->executions && region->bounds.tight.cycles > result->bounds.tight.cycles) {
                result->bounds.tight = region->bounds.tight;
                result->bounds.engine = region->bounds.engine;
                result->bounds.pool = region->bounds.pool;
                result->bounds.working = region->bounds.working;
            }
            result->lower_bound =
                MAX(result->lower_bound, region->executions ? region->lower_bound : 0);
        }
        result->lower_bound = MAX(result->lower_bound, result->bounds.tight.cycles);
    }
    result->optimal = result->scheduled && result->cycles == result->lower_bound;
    result->scratch_limited &= !result->optimal;
}

static const Machine *with_extra_unit(Arena *arena, const Machine *machine, uint32_t resource)
{
    if (resource == NONE)
        return machine;
    Machine *wider = COPY_ARRAY(arena, machine, 1);
    if (resource < machine->engine_count) {
        wider->engines[resource].slots++;
        return wider;
    }
    wider->shared.items = COPY_ARRAY(arena, machine->shared.items, machine->shared.count);
    wider->shared.items[resource - machine->engine_count].units++;
    wider->issue += resource == issue_resource(machine);
    return wider;
}

uint64_t result_bound_with_extra_slot(Arena *arena, const Result *result, uint32_t resource)
{
    Arena *tmp = arena_child(arena);
    const Machine *wider = with_extra_unit(tmp, result->machine, resource);
    const ScheduledRegion *only = only_region(result);
    uint64_t bound = 0;
    if (only) {
        Graph graph = *only->essential;
        graph.machine = wider;
        LoopBounds loop = graph.loop ? loop_bounds(tmp, &graph) : (LoopBounds){0};
        bound = graph.loop ? MAX(loop.resource_ii, loop.recurrence_ii)
                           : graph_bounds(tmp, &graph, BOUNDS_QUICK, NULL).tight.cycles;
    } else {
        bound = whole_run_bounds(tmp, result, wider).tight.cycles;
    }
    arena_free(tmp);
    return bound;
}
