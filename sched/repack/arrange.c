/* Renaming frees the scheduler but needs scratch, and balancing lengthens chains. Which pays is
 * found in three stages:
 *
 * 1. A quick trial of each degree of renaming and balancing. Each starts from the best order
 *    so far, at first the author's.
 * 2. A search at the full effort for the winner.
 * 3. If that is short of scratch, quick tries with other seeds and slightly fewer words.
 *
 * A budget is the most words that the scheduler may keep live. Vectors need neighbouring words, so
 * a schedule within its budget may still not be allocated. */
#include "sched/repack/arrange.h"

#include <assert.h>
#include <math.h>

#include "sched/bounds/bounds.h"
#include "sched/compile/allocate.h"
#include "sched/compile/delay_slots.h"
#include "sched/compile/emit.h"
#include "sched/schedule/leads.h"
#include "sim/support/map.h"

/* A basic block of this size tries one more budget for each unit of effort, and a small one four.
 * One that has only a small share of a large program's search tries none. */
enum { NEARBY_NODES = 400, NEARBY_STEPS_PER_NODE = 400 };

/* A trace up to this size, if its side exits are late, is tried again: with no work sunk, and with
 * each degree of balancing. */
enum { MOST_RETRIED_OPS = 2000 };

typedef struct {
    Arena *arena;
    Arrangement result; /* its cycles are NULL until it has been scheduled */
    const Graph *graph;
    uint32_t bound;
    Words reserved;       /* the addresses beyond the kept words that are pinned or live on entry */
    uint32_t limit, room; /* the end of the words that it may use, and how many are free */
    uint32_t budget;      /* of live words, with which allocation last succeeded */
    double cost_to_beat;  /* its own result's, or else that of the best trial before it */
    bool late;            /* one of its schedules missed a side exit's deadline */
    uint32_t *timely_exits;
} ArrangementTrial;

static void reserve(ArrangementTrial *t, Map *seen, uint32_t address, uint32_t first)
{
    if (address >= first && address < t->limit && map_tally(seen, address) == 1)
        PUSH(t->arena, &t->reserved, address);
}

static void find_room(const ArrangeTask *task, ArrangementTrial *t)
{
    const Webs *webs = &t->result.webs;
    const VReg *vregs = webs->block.vregs.items;
    /* A huge scratch is of no more use than one with words for every virtual register. */
    uint64_t enough = task->kept_words + task->trace->reserved.count + 1;
    for (uint32_t h = 0; h < webs->block.vregs.count; h++)
        enough += (uint64_t)vregs[h].words * MAX_LANES;
    t->limit = (uint32_t)MIN(enough, webs->block.machine->scratch);
    Map seen = {.arena = t->arena};
    for (uint32_t i = 0; i < task->trace->reserved.count; i++)
        reserve(t, &seen, task->trace->reserved.items[i], task->kept_words);
    for (uint32_t h = 0; h < webs->block.vregs.count; h++)
        for (uint32_t i = 0; pinned_address(webs, h) != NONE && i < vregs[h].words; i++)
            reserve(t, &seen, pinned_address(webs, h) + i, task->kept_words);
    assert(task->kept_words + t->reserved.count <= t->limit);
    t->budget = t->room = t->limit - task->kept_words - t->reserved.count;
}

static const uint32_t *allocate_vregs(const ArrangeTask *task, const ArrangementTrial *t,
                                      const Arrangement *a)
{
    uint32_t count = t->graph->value_words.count;
    Arena *tmp = arena_child(t->arena);
    Lifetime *lifetimes = NEW_ARRAY(tmp, Lifetime, count);
    graph_lifetimes(a->graph, a->cycle, 0, lifetimes);
    keep_exit_values(&a->webs, a->cycle, lifetimes);
    uint32_t *addresses =
        allocate_around(t->arena, lifetimes, count, task->kept_words, t->reserved, t->limit);
    for (uint32_t h = 0; addresses && h < count; h++)
        if (pinned_address(&t->result.webs, h) != NONE)
            addresses[h] = pinned_address(&t->result.webs, h);
    arena_free(tmp);
    return addresses;
}

static void measure(const ArrangeTask *task, Arrangement *a)
{
    const MachineBlock *block = &a->webs.block;
    a->length = a->bundles = drained_length(block, a->cycle);
    if (task->trace->flow->bb->continues)
        return;
    a->bundles = 0;
    a->length = graph_length(a->graph, a->cycle);
    for (uint32_t i = 0; i < block->minsts.count; i++) {
        Op op = block->minsts.items[i].slot.op;
        bool delayed = op_is(op, OPF_JUMPS) && op != OP_HALT;
        a->bundles = MAX(a->bundles, a->cycle[i] + 1 + (delayed ? block->machine->delay_slots : 0));
        /* The graph ignores a jump's latency, but the length of a run does not. */
        a->length = MAX(a->length, a->cycle[i] + block->machine->ops[op].latency);
    }
    a->length = MAX(a->length, a->bundles);
}

/* Sets the cost. Returns false if a side exit is late. */
static bool price(const ArrangementTrial *t, const Trace *trace, Arrangement *a)
{
    a->cost = trace->weight * a->length;
    if (trace->exits.count == 0)
        return true;
    Arena *tmp = arena_child(t->arena);
    const ExitStub *stubs = plan_stubs(tmp, trace, &a->webs.block, a->cycle, a->tails);
    uint32_t e = 0;
    for (; e < trace->exits.count && stubs[e].time <= trace->exits.items[e].deadline; e++)
        a->cost += trace->exits.items[e].weight * stubs[e].time;
    arena_free(tmp);
    *t->timely_exits = MAX(*t->timely_exits, e);
    return e == trace->exits.count;
}

/* Keeps the result if it is cheaper. Returns false if it was, but scratch was too fragmented. */
static bool try_budget(ArrangementTrial *t, const ArrangeTask *task, ScheduleOptions options,
                       uint32_t budget)
{
    options.lower_bound = t->bound;
    options.budget = budget;
    const Schedule *schedule = schedule_graph(t->arena, t->graph, &options);
    if (!schedule)
        return true;
    Arrangement a = t->result;
    Schedule filled = *schedule;
    a.graph = fill_delay_slots(t->arena, &a.webs.block, t->graph, budget, &filled);
    a.cycle = filled.cycle;
    a.choice = filled.choice;
    a.decisions = schedule->decisions;
    a.scratch_limited = schedule->scratch_limited || budget < t->room;
    measure(task, &a);
    bool timely = price(t, task->trace, &a);
    t->late |= !timely;
    if (!timely || a.cost >= t->cost_to_beat ||
        (t->result.cycle && a.length > MAX(t->result.length, task->most_length)))
        return true;
    a.addresses = allocate_vregs(task, t, &a);
    if (a.addresses) {
        t->result = a;
        t->budget = budget;
        t->cost_to_beat = a.cost;
    }
    return a.addresses != NULL;
}

/* Lowers the budget by doubling steps until allocation succeeds. */
static void schedule_trial(ArrangementTrial *t, const ArrangeTask *task, ScheduleOptions options)
{
    uint32_t cut = MAX(t->graph->machine->lanes, t->room / 100);
    for (uint32_t budget = t->budget; !try_budget(t, task, options, budget) && cut < budget;
         cut *= 2)
        budget -= cut;
}

ScheduleOptions quick_options(const ArrangeTask *task, const uint32_t *hint)
{
    ScheduleOptions quick = task->schedule;
    quick.scheduler = quick.scheduler == SCHEDULER_EXACT ? SCHEDULER_SEARCH : quick.scheduler;
    quick.effort = MIN(quick.effort, 1);
    quick.hint = hint;
    return quick;
}

static void search_thoroughly(ArrangementTrial *t, const ArrangeTask *task)
{
    ScheduleOptions thorough = task->schedule;
    thorough.hint = t->result.cycle;
    if (t->result.length > t->bound &&
        (thorough.effort > 1 || thorough.scheduler == SCHEDULER_EXACT))
        schedule_trial(t, task, thorough);
}

static uint64_t nearby_tries(const ArrangementTrial *t, const ScheduleOptions *options)
{
    uint64_t nodes = t->graph->nodes.count;
    if (!t->result.scratch_limited || t->room == 0 || options->scheduler != SCHEDULER_SEARCH ||
        options->effort == 0 || options->most_steps < NEARBY_STEPS_PER_NODE * nodes)
        return 0;
    return (options->effort - 1ULL) * NEARBY_NODES / MAX(nodes, NEARBY_NODES / 4);
}

/* Where words are short, luck in the search and in placing them outweighs a few more words. So a
 * small basic block also tries the budgets just below its room, which a smaller machine would use.
 */
static void try_nearby_budgets(ArrangementTrial *t, const ArrangeTask *task)
{
    double cost = t->result.cost;
    uint64_t tries = nearby_tries(t, &task->schedule);
    uint32_t span = MIN(t->room, t->graph->machine->lanes + 1);
    for (uint32_t i = 0; i < tries && t->result.length > t->bound &&
                         !control_stopped(task->schedule.control, "re-packing");
         i++) {
        ScheduleOptions quick = quick_options(task, i % 2 ? NULL : t->result.cycle);
        quick.seed += i + 1;
        try_budget(t, task, quick, t->room - i / 2 % span);
    }
    if (t->result.cost < cost)
        search_thoroughly(t, task);
}

typedef struct {
    Arena *arena;
    const ArrangeTask *task;
    uint32_t *cycle; /* of each of the flow's operations, in the best order so far */
    ArrangementTrial best;
    uint32_t vregs; /* how many the latest trial had: more renaming with no more is the same */
    bool sinks;     /* work may move down past a side exit */
    bool balances;  /* balancing is still worth trying */
    uint32_t *timely_exits;
} ArrangementSearch;

/* Returns false if the trial would repeat another, or cannot win. */
static bool prepare_trial(ArrangementSearch *c, ArrangementTrial *t, Renaming renaming,
                          uint32_t balancing)
{
    const ArrangeTask *task = c->task;
    Arrangement *a = &t->result;
    if (!find_webs(t->arena, task->trace, renaming, &a->webs))
        return false;
    bool repeats = renaming >= RENAME_ALL && a->webs.block.vregs.count == c->vregs;
    c->vregs = a->webs.block.vregs.count;
    if (balancing && !repeats)
        a->spread = spread_work(t->arena, &a->webs.block, balancing);
    if (repeats || (balancing && a->spread.split + a->spread.constants == 0))
        return false;
    order_side_exits(t->arena, &a->webs, c->sinks);
    a->tails = exit_tails(t->arena, task->trace, &a->webs);
    if (!a->tails)
        return false;
    t->graph = block_graph(t->arena, &a->webs.block, NULL);
    const Graph *relaxed = graph_without_leads(t->arena, t->graph);
    t->bound = (uint32_t)graph_bounds(t->arena, relaxed, BOUNDS_QUICK, NULL).tight.cycles;
    find_room(task, t);
    return t->bound <= task->most_length &&
           t->bound * task->trace->weight < MIN(c->best.result.cost, task->cost_to_beat) &&
           (t->room || t->graph->touches.count == 0);
}

static void run_trial(ArrangementSearch *c, Renaming renaming, uint32_t balancing)
{
    if (renaming == RENAME_AND_COPY && !c->task->trace->flow->bb->continues)
        return;
    ArrangementTrial trial = {.arena = arena_child(c->arena),
                              .cost_to_beat = c->best.result.cost,
                              .timely_exits = c->timely_exits};
    const MachineBlock *block = &trial.result.webs.block;
    if (prepare_trial(c, &trial, renaming, balancing)) {
        uint32_t *hint = NEW_ARRAY(trial.arena, uint32_t, block->minsts.count);
        for (uint32_t i = 0; i < block->minsts.count; i++)
            hint[i] = c->cycle[block->minsts.items[i].inst];
        schedule_trial(&trial, c->task, quick_options(c->task, hint));
    }
    if (balancing && trial.late && c->task->trace->flow->count > MOST_RETRIED_OPS)
        c->balances = false;
    if (!trial.result.cycle) {
        arena_free(trial.arena);
        return;
    }
    for (uint32_t i = block->minsts.count; i--;)
        c->cycle[block->minsts.items[i].inst] = trial.result.cycle[i];
    arena_free(c->best.arena);
    c->best = trial;
}

static void run_trials(ArrangementSearch *c)
{
    static const uint32_t balancings[] = {0, 100, 60};
    c->balances = c->task->balance;
    for (uint32_t i = 0; i < COUNT_OF(balancings); i++)
        for (Renaming renaming = 0; renaming < RENAMING_COUNT && (i == 0 || c->balances);
             renaming++)
            if (!c->best.arena || !control_stopped(c->task->schedule.control, "re-packing"))
                run_trial(c, renaming, balancings[i]);
}

static bool leaves_often(const Trace *trace)
{
    double leaving = 0;
    for (uint32_t e = 0; e < trace->exits.count; e++)
        leaving += trace->exits.items[e].weight;
    return leaving > trace->weight / 16;
}

/* Stage 1. It is the same at any effort above 0, and for `exact`. */
static ArrangementTrial best_trial(Arena *arena, ArrangeTask task, uint32_t *timely_exits)
{
    Control patient = task.schedule.control ? *task.schedule.control : (Control){0};
    patient.deadline = 0;
    if (task.finish_trials)
        task.schedule.control = &patient;
    const Trace *trace = task.trace;
    ArrangementSearch c = {arena,
                           &task,
                           COPY_ARRAY(arena, trace->flow->cycle, trace->flow->count),
                           .best.result.cost = INFINITY,
                           .sinks = true,
                           .timely_exits = timely_exits};
    run_trials(&c);
    c.sinks = false;
    if (trace->exits.count &&
        (c.best.arena ? leaves_often(trace) : trace->flow->count <= MOST_RETRIED_OPS))
        run_trials(&c);
    return c.best;
}

const Arrangement *arrange_trace(Arena *arena, const ArrangeTask *task, uint32_t *timely_exits)
{
    ArrangementTrial best = best_trial(arena, *task, timely_exits);
    if (!best.arena || best.result.length > task->most_length ||
        best.result.cost >= task->cost_to_beat)
        return NULL;
    search_thoroughly(&best, task);
    try_nearby_budgets(&best, task);
    return COPY_ARRAY(arena, &best.result, 1);
}
