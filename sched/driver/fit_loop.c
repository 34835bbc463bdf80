/* The II of a loop that is short of scratch. It rises in growing steps until a schedule
 * fits, and then comes down again with a slower search, which allocates each schedule that it
 * considers. */
#include "sched/bounds/loop_bounds.h"
#include "sched/compile/speculation.h"
#include "sched/driver/fit_block.h"
#include "sched/driver/frequency.h"
#include "sched/heuristic/decisions.h"
#include "sim/support/random.h"

enum { MOST_TRIES = 16, SMALL_RISES = 4, MOST_MISSES = 2 };
enum { LOWERING_MINSTS = 250 }; /* of the loop, over all tries, for each unit of effort */

typedef struct {
    Arena *arena;
    uint32_t room;
    double iterations;
    ScheduleOptions options;
    ScheduledBlock *fitted;     /* the best so far, if it has an expansion */
    LoopSchedule schedule;      /* of that */
    double cycles;              /* likewise */
    LoopSchedule last;          /* the figures of the latest try, without its cycles */
    uint32_t nearest;           /* the smallest area that count_area() has seen */
    const Decisions *decisions; /* of all tries */
} LoopFitter;

static bool is_small(const ModuloExpansion *r)
{
    uint64_t slots = (uint64_t)(r->stages + r->unroll) * r->stages * r->block->minsts.count;
    return slots <= MOST_LOOP_SLOTS || r->stages <= 2;
}

/* Far beyond the room, the exact figure does not matter. */
static uint32_t count_area(void *context, const LoopSchedule *schedule)
{
    LoopFitter *f = context;
    Arena *tmp = arena_child(f->arena);
    ModuloExpansion *r = expansion_plan(tmp, f->fitted->block, schedule);
    uint32_t words = is_small(r) && expansion_allocate(tmp, r, 2 * f->room) ? r->area_words : NONE;
    arena_free(tmp);
    f->nearest = MIN(f->nearest, words);
    return words;
}

/* The graph on a machine with only the slots that this II needs. Spare slots let work run ahead
 * and hold words; without them, the search is the same however many the real machine has. */
static const Graph *without_spare_slots(Arena *arena, const Graph *graph, uint32_t ii)
{
    uint64_t held[MAX_ENGINES] = {0}; /* if every node that may issue on the engine does */
    for (uint32_t v = 0; v < graph->nodes.count; v++) {
        const SchedClass *class = node_class(graph, v);
        for (uint32_t c = 0; c < class->count; c++)
            held[class_engine(class, c)] += class->alternatives[c].uses[0].cycles;
    }
    Machine *machine = COPY_ARRAY(arena, graph->machine, 1);
    for (uint32_t e = 0; e < machine->engine_count; e++)
        machine->engines[e].slots = (uint32_t)MIN(machine->engines[e].slots, held[e] / ii + 1);
    Graph *narrow = COPY_ARRAY(arena, graph, 1);
    narrow->machine = machine;
    return narrow;
}

/* Schedules the loop from `least_ii` up. Returns whether that fits and is the fastest so far. */
static bool try_ii(LoopFitter *f, uint32_t least_ii, const WordCounter *counter)
{
    ScheduledBlock *fitted = f->fitted;
    Arena *trial = arena_child(f->arena);
    const Graph *graph =
        counter ? without_spare_slots(trial, fitted->graph, least_ii) : fitted->graph;
    const LoopSchedule *schedule =
        schedule_loop_counted(trial, graph, least_ii, &f->options, counter);
    f->last = *schedule;
    f->last.cycle = NULL;
    ModuloExpansion *r = expansion_plan(trial, fitted->block, schedule);
    bool small = is_small(r);
    bool fits = small && expansion_allocate(trial, r, f->room);
    fitted->scratch_limited |= small && !fits;
    fitted->size_limited |= !small;
    if (!fits)
        decisions_reject(schedule->decisions,
                         small ? OUTCOME_TOO_MANY_WORDS : OUTCOME_TOO_MUCH_CODE, f->room);
    f->decisions = decisions_continued(f->decisions, schedule->decisions);
    double cycles = loop_cycles(graph_length(fitted->graph, schedule->cycle), r->ii, f->iterations);
    if (!fits || (fitted->expansion && cycles >= f->cycles)) {
        arena_free(trial);
        return false;
    }
    fitted->cycle = schedule->cycle;
    fitted->expansion = r;
    f->schedule = *schedule;
    f->cycles = cycles;
    return true;
}

static void raise_ii(LoopFitter *f)
{
    for (uint32_t tries = 1; tries < MOST_TRIES && f->last.stages > 1; tries++)
        if (try_ii(f, f->last.ii + 1 + f->last.ii / (tries <= SMALL_RISES ? 16 : 3), NULL))
            return;
}

/* One II may fit although a larger one does not, so only wide misses in a row stop it. */
static void lower_ii(LoopFitter *f, uint32_t first_ii)
{
    WordCounter counter = {count_area, f};
    uint32_t ii = f->fitted->expansion->ii;
    uint64_t affordable =
        (uint64_t)LOWERING_MINSTS * f->options.effort / f->fitted->block->minsts.count;
    for (uint32_t tries = 0, misses = 0;
         tries < MIN(affordable, MOST_TRIES) && misses < MOST_MISSES; tries++) {
        if (ii <= first_ii || control_stopped(f->options.control, "pipelining"))
            return;
        ii = MAX(ii - 1 - ii / 32, first_ii);
        f->nearest = NONE;
        try_ii(f, ii, &counter);
        misses = f->nearest > f->room + f->room / 4 ? misses + 1 : 0;
    }
}

static LoopFit search_ii(LoopFitter *f)
{
    ScheduledBlock *fitted = f->fitted;
    bool fits = try_ii(f, 1, NULL);
    uint32_t first_ii = f->last.ii, proven = f->last.lower_ii;
    if (f->options.scheduler == SCHEDULER_EXACT)
        f->options.scheduler = SCHEDULER_SEARCH;
    if (!fits)
        raise_ii(f);
    if (!fits && fitted->expansion && fitted->scratch_limited && is_searching(&f->options))
        lower_ii(f, first_ii);
    f->schedule.lower_ii = proven;
    f->schedule.decisions = f->decisions;
    return (LoopFit){f->schedule, fitted->scratch_limited, fitted->size_limited};
}

/* What the expansion depends on, beyond the graph. */
static uint64_t expansion_hash(const MachineBlock *block)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < block->minsts.count; i++) {
        const MachineInst *minst = &block->minsts.items[i];
        hash = mix64(hash + hash_bytes(minst->age, sizeof minst->age)) ^
               hash_bytes(minst->vreg, sizeof minst->vreg);
    }
    for (uint32_t h = 0; h < block->vregs.count; h++) {
        const VReg *vreg = &block->vregs.items[h];
        hash = mix64(hash + vreg->older) ^
               (4ULL * vreg->words + 2ULL * vreg->outlives + (vreg->global == NONE));
    }
    return hash;
}

static bool fit_body(Arena *arena, const MachineBlock *block, Graph *graph, uint32_t room,
                     double iterations, FitOptions options, ScheduledBlock *fitted)
{
    *fitted = (ScheduledBlock){.block = block, .graph = graph, .missing = OP_NONE};
    options.schedule.budget = room;
    options.schedule.most_steps = 0;
    uint64_t key =
        loop_fit_key(graph, &options.schedule, mix64(expansion_hash(block)) + (uint64_t)iterations);
    LoopFit fit;
    if (!cache_find_loop(arena, options.cache, key, graph->nodes.count, &fit)) {
        fit = search_ii(&(LoopFitter){.arena = arena,
                                      .room = room,
                                      .iterations = iterations,
                                      .options = options.schedule,
                                      .fitted = fitted});
        cache_add_loop(options.cache, key, graph->nodes.count, fit);
    }
    fitted->cycle = fit.schedule.cycle;
    fitted->choice = fit.schedule.choice;
    fitted->decisions = fit.schedule.decisions;
    fitted->proven = fit.schedule.lower_ii;
    fitted->scratch_limited = fit.scratch_limited;
    fitted->size_limited = fit.size_limited;
    if (!fitted->cycle || fitted->expansion)
        return fitted->cycle != NULL;
    fitted->expansion = expansion_plan(arena, block, &fit.schedule);
    return expansion_allocate(arena, fitted->expansion, room);
}

static double fitted_cycles(const ScheduledBlock *fitted, double iterations)
{
    return loop_cycles(graph_length(fitted->graph, fitted->cycle), fitted->expansion->ii,
                       iterations);
}

/* From entry to exit. Work that ran ahead drains too, and results may have to be copied home. */
static double entry_cycles(const ModuloExpansion *r, double iterations)
{
    return (iterations + r->ahead) * r->ii - expansion_first_cycle(r) +
           expansion_epilogue_length(r) + (r->unroll > 1);
}

static uint32_t ii_bound(Arena *arena, const Graph *graph)
{
    Arena *tmp = arena_child(arena);
    LoopBounds bounds = loop_bounds(tmp, graph);
    arena_free(tmp);
    return MAX(bounds.resource_ii, bounds.recurrence_ii);
}

/* Without delay slots, the exit test runs ahead only where that makes the loop faster. */
static bool fit_undelayed(Arena *arena, const MachineBlock *block, Graph *graph, uint32_t room,
                          double iterations, FitOptions options, ScheduledBlock *fitted)
{
    MachineBlock *eager = COPY_ARRAY(arena, block, 1);
    eager->runs_ahead = true;
    Graph *eager_graph = block_graph(arena, eager, NULL);
    uint32_t waiting_ii = ii_bound(arena, graph);
    ScheduledBlock ahead;
    if (ii_bound(arena, eager_graph) >= waiting_ii ||
        !fit_body(arena, eager, eager_graph, room, iterations, options, &ahead))
        return fit_body(arena, block, graph, room, iterations, options, fitted);
    double cycles = entry_cycles(ahead.expansion, iterations);
    if (cycles < loop_cycles(graph->critical_path, waiting_ii, iterations) ||
        !fit_body(arena, block, graph, room, iterations, options, fitted) ||
        cycles < entry_cycles(fitted->expansion, iterations))
        *fitted = ahead;
    return true;
}

/* With one jump in flight, the II exceeds the delay. If that is what limits it, a gate may pay. */
static bool fit_delayed(Arena *arena, const MachineBlock *block, Graph *graph, uint32_t room,
                        double iterations, FitOptions options, ScheduledBlock *fitted)
{
    if (!fit_body(arena, block, graph, room, iterations, options, fitted))
        return false;
    uint32_t delay = block->machine->delay_slots;
    if (fitted->expansion->ii > 1 + delay)
        return true;
    const MachineBlock *body = block_with_gate(arena, block);
    ScheduledBlock gated;
    if (!body)
        return true;
    bool fits =
        fit_body(arena, body, block_graph(arena, body, NULL), room, iterations, options, &gated);
    if (fits && gated.expansion->ii <= delay &&
        fitted_cycles(&gated, iterations) < fitted_cycles(fitted, iterations))
        *fitted = gated;
    else
        fitted->scratch_limited |= gated.scratch_limited;
    return true;
}

bool fit_loop(Arena *arena, const MachineBlock *block, Graph *graph, uint32_t room,
              double iterations, FitOptions options, ScheduledBlock *fitted)
{
    if (block_has_evicted_vreg(block))
        return false;
    if (options.schedule.scheduler == SCHEDULER_SERIAL)
        return fit_body(arena, block, graph, room, iterations, options, fitted);
    return block->machine->delay_slots
               ? fit_delayed(arena, block, graph, room, iterations, options, fitted)
               : fit_undelayed(arena, block, graph, room, iterations, options, fitted);
}
