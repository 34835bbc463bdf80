/* A block that is short of scratch is scheduled within a budget of live words, then in an order of
 * lower register pressure, and then with spills. More spills than it needs may leave room to
 * overlap work, so several degrees of spilling get a quick schedule each, and the best gets the
 * full effort.
 */
#include "sched/driver/fit_block.h"

#include "sched/bounds/bounds.h"
#include "sched/compile/delay_slots.h"
#include "sched/heuristic/pressure.h"
#include "sim/support/map.h"
#include "sim/support/random.h"

enum { MOST_MINSTS_FOR_TRIALS = 100000 };

/* Spilling more than is needed leaves the scheduler room to overlap work. These are the 64ths of
 * the room to try leaving free. `list` takes the first. */
static const uint32_t slacks[] = {4, 0, 1, 12, 28};

/* A block of up to RUNG_MINSTS instructions per unit of effort also tries a ladder of rooms, with
 * so many rungs per doubling, between these slacks. */
enum { RUNG_MINSTS = 250, SPILL_RUNGS = 4, LEAST_RUNG_SLACK = 4, MOST_RUNG_SLACK = 48 };

uint32_t rung_below(uint32_t words, uint32_t per_doubling)
{
    uint32_t step = 1;
    while (2ULL * step * per_doubling < words)
        step *= 2;
    return words ? (words - 1) / step * step : 0;
}

static uint32_t fitted_length(const ScheduledBlock *fitted)
{
    return fitted->cycle ? graph_length(fitted->graph, fitted->cycle) : NONE;
}

static bool has_trials(const MachineBlock *block, FitOptions options)
{
    return is_searching(&options.schedule) && block->minsts.count <= MOST_MINSTS_FOR_TRIALS;
}

/* Whether the live words are too scattered for the vectors to get neighbouring ones. */
static bool is_fragmented(Arena *arena, const Graph *graph, const Schedule *schedule, uint32_t room)
{
    if (2ULL * schedule_peak(arena, graph, schedule->cycle, schedule->length) <= room)
        return false;
    Arena *tmp = arena_child(arena);
    Lifetime *lifetimes = NEW_ARRAY(tmp, Lifetime, graph->value_words.count);
    graph_lifetimes(graph, schedule->cycle, 0, lifetimes);
    bool fragmented = !allocate_scratch(tmp, lifetimes, graph->value_words.count, 0, room);
    arena_free(tmp);
    return fragmented;
}

/* Schedules the block, or improves the schedule that it has. The graph's own order must keep within
 * the room. While the result is fragmented but under `to_beat` cycles, more words are held back. */
static void schedule_within(Arena *arena, ScheduledBlock *fitted, uint32_t room, FitOptions options,
                            uint32_t to_beat)
{
    uint32_t lanes = fitted->block->machine->lanes;
    options.schedule.hint = fitted->cycle;
    for (uint32_t reserve = fitted->reserve; reserve < room && reserve <= 2 * lanes;
         reserve = MAX(2 * reserve, reserve ? lanes / 2 : 1)) {
        options.schedule.budget = room - reserve;
        options.schedule.lower_bound = MAX(options.schedule.lower_bound, fitted->proven);
        const Schedule *schedule =
            cached_schedule(arena, options.cache, fitted->graph, &options.schedule);
        if (!schedule)
            return;
        fitted->proven = schedule->lower_bound;
        fitted->scratch_limited |= schedule->scratch_limited || reserve > 0;
        bool fragmented = lanes > 1 && has_trials(fitted->block, options) &&
                          is_fragmented(arena, fitted->graph, schedule, room);
        if (!fitted->cycle ||
            (!fragmented && (fitted->fragmented || schedule->length <= fitted_length(fitted)))) {
            fitted->cycle = schedule->cycle;
            fitted->choice = schedule->choice;
            fitted->decisions = schedule->decisions;
            fitted->fragmented = fragmented;
            fitted->reserve = reserve;
        }
        if (!fragmented || schedule->length >= to_beat)
            return;
    }
}

/* Any schedule that can be allocated is better than one that cannot. */
static uint32_t usable_length(const ScheduledBlock *fitted)
{
    return fitted->fragmented ? NONE : fitted_length(fitted);
}

/* The room to spill down to, leaving so many 64ths of it free. */
static uint32_t spill_room(const MachineBlock *block, SpillOptions space, uint32_t sixty_fourths)
{
    uint32_t slack = (uint32_t)((uint64_t)space.room * sixty_fourths / 64);
    return MAX(space.room - slack, block_least_words(block, space.padded));
}

/* It has no graph yet. */
static ScheduledBlock spill(Arena *arena, const MachineBlock *block, SpillOptions space,
                            uint32_t room)
{
    space.room = room;
    Spilled spilled = block_spill(arena, block, space);
    return (ScheduledBlock){.block = spilled.block,
                            .memory_end = spilled.memory_end,
                            .scratch_limited = true,
                            .missing = spilled.missing};
}

/* Its `proven` counts the spills too, so it serves only to end the search. */
static void add_graph(Arena *arena, ScheduledBlock *fitted)
{
    fitted->graph = block_graph(arena, fitted->block, NULL);
    fitted->proven = (uint32_t)graph_bounds(arena, fitted->graph, BOUNDS_QUICK, NULL).tight.cycles;
}

/* The order with the fewest live words need not be the one with the fewest spills. Gives the two
 * that add least, the better first. */
static void choose_orders(Arena *arena, const MachineBlock *block, const Graph *graph,
                          const uint32_t *low_pressure, SpillOptions space,
                          const MachineBlock *chosen[2])
{
    Arena *tmp = arena_child(arena);
    const uint32_t *orders[] = {low_pressure, graph->order, depth_first_order(tmp, graph, true),
                                depth_first_order(tmp, graph, false)};
    uint64_t minsts[COUNT_OF(orders)];
    space.room = spill_room(block, space, slacks[0]);
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        Arena *trial = arena_child(tmp);
        minsts[i] =
            block_spill(trial, block_reordered(trial, block, orders[i]), space).block->minsts.count;
        arena_free(trial);
    }
    const uint32_t *ranked = sorted_indices(tmp, minsts, COUNT_OF(orders));
    chosen[0] = block_reordered(arena, block, orders[ranked[0]]);
    chosen[1] = ranked[0] == 1 ? block_reordered(arena, block, orders[ranked[1]]) : block;
    arena_free(tmp);
}

/* Quick schedules of one block with different spills. */
typedef struct {
    Arena *arena, *best_arena;
    SpillOptions space;
    FitOptions options;
    Map tried; /* hashes of the spilled blocks */
    ScheduledBlock best;
    uint32_t to_beat;
} SpillTrials;

static uint64_t minsts_hash(const MachineBlock *block)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < block->minsts.count; i++) {
        const MachineInst *minst = &block->minsts.items[i];
        hash = mix64(hash + minst->inst) ^ hash_bytes(minst->vreg, sizeof minst->vreg);
    }
    return hash;
}

/* A block that was seen before, or whose bound cannot win, is not scheduled. Returns false if
 * more spills are of no use either. */
static bool try_spilling(SpillTrials *t, const MachineBlock *order, uint32_t room)
{
    if (t->to_beat <= t->options.schedule.lower_bound ||
        ((t->best.cycle || t->to_beat != NONE) &&
         control_stopped(t->options.schedule.control, "spilling")))
        return false;
    Arena *trial = arena_child(t->arena);
    budget_pay(t->options.budget, STEPS_TO_SPILL, order->minsts.count);
    ScheduledBlock f = spill(trial, order, t->space, room);
    if (f.missing != OP_NONE) {
        t->best.missing = t->best.cycle ? OP_NONE : f.missing;
    } else if (map_tally(&t->tried, minsts_hash(f.block)) == 1) {
        add_graph(trial, &f);
        if (f.proven < t->to_beat)
            schedule_within(trial, &f, t->space.room, t->options, t->to_beat);
    }
    bool better =
        usable_length(&f) < t->to_beat || (f.cycle && !t->best.cycle && t->to_beat == NONE);
    bool hope = f.missing == OP_NONE && f.proven < t->to_beat;
    arena_free(better ? t->best_arena : trial);
    if (better) {
        t->best_arena = trial;
        t->best = f;
        t->to_beat = usable_length(&f);
    }
    return hope;
}

static void try_rungs(SpillTrials *t, const MachineBlock *order)
{
    uint32_t room = spill_room(order, t->space, LEAST_RUNG_SLACK);
    uint32_t lowest = MAX(spill_room(order, t->space, MOST_RUNG_SLACK), 1);
    do
        room = rung_below(room, SPILL_RUNGS);
    while (room >= lowest && !is_near_bound(t->to_beat, t->options.schedule.lower_bound) &&
           try_spilling(t, order, room));
}

/* Both orders with each slack, then on the rungs that smaller machines try too. */
static ScheduledBlock best_trial(Arena *arena, const MachineBlock *const orders[2],
                                 SpillOptions space, FitOptions options, uint32_t to_beat)
{
    bool on_rungs = orders[0]->minsts.count <= (uint64_t)RUNG_MINSTS * options.schedule.effort;
    options.schedule.scheduler = SCHEDULER_SEARCH;
    options.schedule.effort = MIN(options.schedule.effort, 1);
    options.schedule.most_steps = MIN(options.schedule.most_steps, options.spill_steps);
    SpillTrials t = {.arena = arena,
                     .space = space,
                     .options = options,
                     .tried.arena = arena,
                     .best.missing = OP_NONE,
                     .to_beat = to_beat};
    for (uint32_t i = 0; i < 2 * COUNT_OF(slacks); i++)
        try_spilling(&t, orders[i % 2], spill_room(orders[0], space, slacks[i / 2]));
    for (uint32_t i = 0; on_rungs && i < 2; i++)
        try_rungs(&t, orders[i]);
    return t.best;
}

/* It has no schedule if the machine cannot spill, or if no trial comes in under `to_beat`. */
static ScheduledBlock fit_with_spills(Arena *arena, const MachineBlock *block, const Graph *graph,
                                      SpillOptions space, FitOptions options, uint32_t to_beat)
{
    ScheduledBlock fitted = {.missing = OP_NONE};
    if (space.room < block_least_words(block, space.padded))
        return fitted;
    const MachineBlock *orders[2];
    choose_orders(arena, block, graph, pressure_order(arena, graph), space, orders);
    if (has_trials(block, options) && !options.spills_once) {
        fitted = best_trial(arena, orders, space, options, to_beat);
    } else {
        uint32_t slack = options.schedule.scheduler == SCHEDULER_SERIAL ? 0 : slacks[0];
        fitted = spill(arena, orders[0], space, spill_room(orders[0], space, slack));
        if (fitted.missing == OP_NONE)
            add_graph(arena, &fitted);
    }
    if (fitted.graph)
        schedule_within(arena, &fitted, space.room, options, usable_length(&fitted));
    return fitted;
}

/* It has no schedule if no order keeps within the room. */
static ScheduledBlock fit_without_spills(Arena *arena, const MachineBlock *block, Graph *graph,
                                         SpillOptions space, FitOptions options)
{
    ScheduledBlock fitted = {
        .block = block, .graph = graph, .memory_end = space.memory_from, .missing = OP_NONE};
    if (space.padded || block_has_evicted_vreg(block))
        return fitted;
    if (order_peak(arena, graph, graph->order) > space.room) {
        const uint32_t *order = pressure_order(arena, graph);
        if (order_peak(arena, graph, order) > space.room)
            return fitted;
        fitted.block = block_reordered(arena, block, order);
        fitted.graph = block_graph(arena, fitted.block, NULL);
    }
    schedule_within(arena, &fitted, space.room, options, NONE);
    return fitted;
}

static void place_jump(Arena *arena, ScheduledBlock *fitted, uint32_t room)
{
    Schedule schedule = {.cycle = fitted->cycle, .choice = fitted->choice};
    fitted->graph =
        fill_delay_slots(arena, fitted->block, fitted->graph, room - fitted->reserve, &schedule);
    fitted->cycle = schedule.cycle;
    fitted->choice = schedule.choice;
}

/* A block that only just fits leaves no words to overlap work with, so spills may make it faster.
 */
bool fit_block(Arena *arena, const MachineBlock *block, Graph *graph, SpillOptions space,
               FitOptions options, ScheduledBlock *fitted)
{
    /* The solver may take all the time there is, so in a tight room it gets only the winner. */
    bool solve_last = options.schedule.scheduler == SCHEDULER_EXACT &&
                      2ULL * order_peak(arena, graph, graph->order) > space.room;
    options.schedule.scheduler = solve_last ? SCHEDULER_SEARCH : options.schedule.scheduler;
    *fitted = fit_without_spills(arena, block, graph, space, options);
    uint32_t length = usable_length(fitted);
    if (!fitted->cycle) {
        *fitted = fit_with_spills(arena, block, graph, space, options, NONE);
    } else if ((fitted->scratch_limited || fitted->fragmented) && has_trials(block, options) &&
               !options.spills_once && !is_near_bound(length, fitted->proven)) {
        /* The full effort may yet win what a quick trial just loses. */
        uint32_t to_beat = (uint32_t)MIN((uint64_t)length + length / 16, NONE);
        ScheduledBlock spilled = fit_with_spills(arena, block, graph, space, options, to_beat);
        if (usable_length(&spilled) < length)
            *fitted = spilled;
    }
    options.schedule.scheduler = SCHEDULER_EXACT;
    if (solve_last && fitted->cycle)
        schedule_within(arena, fitted, space.room, options, usable_length(fitted));
    if (fitted->cycle)
        place_jump(arena, fitted, space.room);
    return fitted->cycle != NULL;
}
