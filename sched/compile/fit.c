#include "sched/compile/fit.h"

#include "sched/schedule/pressure.h"

enum {
    MOST_STEPS_FOR_TRIALS = 100000,
    MOST_LOOP_SLOTS = 1 << 20, /* in a loop's prologue, steady state and epilogues */
};

static bool has_evicted_home(const Block *block)
{
    for (uint32_t h = 0; h < block->homes.count; h++)
        if (block->homes.items[h].evicted)
            return true;
    return false;
}

/* The graph's own order keeps within the room, so this succeeds. */
static void schedule_within(Arena *arena, Fitted *fitted, uint32_t room, ScheduleOptions options)
{
    options.budget = room;
    const Schedule *schedule = schedule_graph(arena, fitted->graph, &options);
    fitted->cycle = schedule->cycle;
    fitted->proven = schedule->lower_bound;
    fitted->scratch_limited |= schedule->scratch_limited;
}

static Fitted spill_and_schedule(Arena *arena, const Block *block, SpillOptions space,
                                 uint32_t slack, ScheduleOptions options)
{
    uint32_t room = space.room;
    space.room = MAX(room - slack, block_least_words(block, space.padded));
    Spilled spilled = block_spill(arena, block, space);
    Fitted fitted = {.block = spilled.block,
                     .memory_end = spilled.memory_end,
                     .scratch_limited = true,
                     .missing = spilled.missing};
    if (fitted.missing == OP_COUNT) {
        fitted.graph = block_graph(arena, fitted.block, NULL);
        schedule_within(arena, &fitted, room, options);
    }
    return fitted;
}

/* The order with the fewest live words need not be the one with the fewest spills. Gives the two
 * that add least, the better first. */
static void choose_orders(Arena *arena, const Block *block, const Graph *graph,
                          const uint32_t *frugal, SpillOptions space, const Block *chosen[2])
{
    Arena *tmp = arena_child(arena);
    const uint32_t *orders[] = {frugal, graph->order, depth_first_order(tmp, graph, true),
                                depth_first_order(tmp, graph, false)};
    uint64_t steps[COUNT_OF(orders)];
    space.room = MAX(space.room - space.room / 16, block_least_words(block, space.padded));
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        Arena *trial = arena_child(tmp);
        steps[i] =
            block_spill(trial, block_reordered(trial, block, orders[i]), space).block->steps.count;
        arena_free(trial);
    }
    const uint32_t *ranked = sorted_indices(tmp, steps, COUNT_OF(orders));
    chosen[0] = block_reordered(arena, block, orders[ranked[0]]);
    chosen[1] = ranked[0] == 1 ? block_reordered(arena, block, orders[ranked[1]]) : block;
    arena_free(tmp);
}

/* Spilling more than is needed leaves the scheduler room to overlap work. How much pays, and in
 * which order, is found by quick trials. */
static Fitted best_spilled(Arena *arena, const Block *const orders[2], SpillOptions space,
                           ScheduleOptions options)
{
    static const uint32_t sixty_fourths[] = {4, 0, 1, 12, 28};
    bool searching = options.scheduler == SCHEDULER_SEARCH || options.scheduler == SCHEDULER_EXACT;
    if (!searching || orders[0]->steps.count > MOST_STEPS_FOR_TRIALS)
        return spill_and_schedule(arena, orders[0], space,
                                  options.scheduler == SCHEDULER_SERIAL ? 0 : space.room / 16,
                                  options);
    ScheduleOptions quick = options;
    quick.scheduler = SCHEDULER_SEARCH;
    quick.effort = MIN(options.effort, 1);
    /* What `list` would do is among the trials, and is the first. */
    Fitted best = {0};
    Arena *kept = NULL;
    for (unsigned i = 0; i < 2 * COUNT_OF(sixty_fourths); i++) {
        Arena *trial = arena_child(arena);
        uint32_t slack = (uint32_t)((uint64_t)space.room * sixty_fourths[i / 2] / 64);
        Fitted f = spill_and_schedule(trial, orders[i % 2], space, slack, quick);
        if (f.missing != OP_COUNT)
            return f;
        bool better =
            !kept || graph_length(f.graph, f.cycle) < graph_length(best.graph, best.cycle);
        arena_free(better ? kept : trial);
        kept = better ? trial : kept;
        best = better ? f : best;
        if (control_stopped(options.control, "spilling"))
            break;
    }
    Fitted thorough = best;
    options.hint = best.cycle;
    schedule_within(arena, &thorough, space.room, options);
    return graph_length(best.graph, thorough.cycle) <= graph_length(best.graph, best.cycle)
               ? thorough
               : best;
}

bool fit_block(Arena *arena, const Block *block, Graph *graph, SpillOptions space,
               ScheduleOptions options, Fitted *fitted)
{
    *fitted = (Fitted){
        .block = block, .graph = graph, .memory_end = space.memory_from, .missing = OP_COUNT};
    bool must_spill = space.padded || has_evicted_home(block);
    if (must_spill || order_peak(arena, graph, graph->order) > space.room) {
        const uint32_t *order = frugal_order(arena, graph);
        if (must_spill || order_peak(arena, graph, order) > space.room) {
            if (space.room < block_least_words(block, space.padded))
                return false;
            const Block *orders[2];
            choose_orders(arena, block, graph, order, space, orders);
            *fitted = best_spilled(arena, orders, space, options);
            return fitted->missing == OP_COUNT;
        }
        fitted->block = block_reordered(arena, block, order);
        fitted->graph = block_graph(arena, fitted->block, NULL);
    }
    schedule_within(arena, fitted, space.room, options);
    return true;
}

bool fit_loop(Arena *arena, const Block *block, Graph *graph, uint32_t room,
              ScheduleOptions options, Fitted *fitted)
{
    if (has_evicted_home(block))
        return false;
    *fitted = (Fitted){.block = block, .graph = graph, .missing = OP_COUNT};
    options.budget = room;
    for (uint32_t least_ii = 1, tries = 0; tries < 16; tries++) {
        Arena *trial = arena_child(arena);
        const LoopSchedule *schedule = schedule_loop(trial, graph, least_ii, &options);
        Rotation *r = rotation_plan(trial, block, schedule);
        uint64_t slots = (uint64_t)(r->stages + r->unroll) * r->stages * block->steps.count;
        bool small = slots <= MOST_LOOP_SLOTS || r->stages <= 2;
        fitted->proven = tries ? fitted->proven : schedule->lower_ii;
        if (small && rotation_allocate(trial, r, room)) {
            fitted->cycle = schedule->cycle;
            fitted->rotation = r;
            return true;
        }
        fitted->scratch_limited |= small;
        bool overlapped = schedule->stages > 1;
        least_ii = schedule->ii + 1 + schedule->ii / (tries < 4 ? 16 : 3);
        arena_free(trial);
        if (!overlapped)
            break;
        if (options.scheduler == SCHEDULER_EXACT)
            options.scheduler = SCHEDULER_SEARCH;
    }
    return false;
}
