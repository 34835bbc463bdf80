/* A pipelined loop must fill and drain, so a run of very few rounds may take longer than the
 * author's. Where one would, the first rounds are peeled off and re-packed on their own, so that
 * they save what the pipeline may lose. If they cannot, it is pipelined only if the given run gains
 * well by that. */
#include "sched/repack/pipeline.h"

#include <math.h>

#include "sched/compile/emit.h"
#include "sched/driver/fit_block.h"
#include "sched/repack/loop_body.h"

enum { MOST_BODY_OPS = 5000, MOST_ACCESSES = 700, MOST_PEELED = 4, MOST_FITS = 3 };
enum { GUESSED_ROUNDS = 100 };          /* of a loop that did not run */
static const double WORTH_A_RISK = 0.9; /* of the cost to beat */

typedef struct {
    Arena *arena, *tmp;
    const PipelineTask *task;
    const Trace *trace;
    ScheduleOptions schedule;
    bool ran;
    double rounds, entries; /* in all. Without a run, only their ratio means something */
    LoopBody body;
    Spread spread;
    ScheduledBlock fitted;
    const uint32_t *area;
} Pipeliner;

/* The words that the loop's own registers must avoid, beyond the kept ones. */
static Words reserved_words(const Pipeliner *p, uint32_t limit)
{
    Words all = {0}, reserved = {0};
    for (uint32_t i = 0; i < p->trace->reserved.count; i++)
        PUSH(p->tmp, &all, p->trace->reserved.items[i]);
    for (uint32_t h = 0; h < p->body.homes.count; h++) {
        VReg vreg = p->body.block.vregs.items[h];
        for (uint32_t k = 0; vreg.global != NONE && k < vreg.words; k++)
            PUSH(p->tmp, &all, p->body.homes.items[h] + k);
    }
    Map seen = {.arena = p->tmp};
    for (uint32_t i = 0; i < all.count; i++)
        if (all.items[i] >= p->task->body.kept_words && all.items[i] < limit &&
            map_tally(&seen, all.items[i]) == 1)
            PUSH(p->tmp, &reserved, all.items[i]);
    return reserved;
}

/* The area is cut wherever no vector reaches across, and the pieces go into the free words. */
static const uint32_t *place_area(const Pipeliner *p, Words reserved, uint32_t limit)
{
    const ModuloExpansion *r = p->fitted.expansion;
    bool *joined = NEW_ARRAY(p->tmp, bool, r->area_words); /* to the word before */
    for (uint32_t h = 0; h < r->block->vregs.count; h++)
        for (uint32_t v = 0; v < r->versions[h]; v++)
            for (uint32_t k = 1; r->offsets[h][v] != NONE && k < r->lifetimes[h].words; k++)
                joined[r->offsets[h][v] + k] = true;
    ARRAY(Lifetime) pieces = {0};
    for (uint32_t word = 0; word < r->area_words; word++) {
        if (word == 0 || !joined[word])
            PUSH(p->tmp, &pieces, (Lifetime){0, 0, 1});
        LAST(&pieces).words++;
    }
    const uint32_t *starts = allocate_around(p->tmp, pieces.items, pieces.count,
                                             p->task->body.kept_words, reserved, limit);
    uint32_t *area = NEW_ARRAY(p->tmp, uint32_t, r->area_words);
    for (uint32_t word = 0, piece = 0; starts && word < r->area_words; word++)
        area[word] = joined[word] ? area[word - 1] + 1 : starts[piece++];
    return starts ? area : NULL;
}

static bool fit(Pipeliner *p)
{
    const MachineBlock *block = &p->body.block;
    uint32_t kept = p->task->body.kept_words;
    uint32_t limit = (uint32_t)MIN(block->machine->scratch, (uint64_t)kept + UINT16_MAX);
    Words reserved = reserved_words(p, limit);
    uint32_t room = limit - kept - reserved.count;
    Graph *graph = block_graph(p->tmp, block, NULL);
    p->area = NULL;
    for (uint32_t tries = 0; tries < MOST_FITS && !p->area; tries++) {
        if (!fit_loop(p->tmp, block, graph, room, p->rounds / p->entries,
                      fit_options_new(p->tmp, &p->schedule, block->minsts.count), &p->fitted))
            return false;
        p->area = place_area(p, reserved, limit);
        room = p->fitted.expansion->area_words / 4 * 3;
    }
    return p->area != NULL;
}

static bool add_pipeline(const Pipeliner *p, Fragment *f)
{
    const ScheduledBlock *fitted = &p->fitted;
    MachineBlock block = *block_on_engines(p->tmp, fitted->block, fitted->graph, fitted->choice);
    uint32_t first_origin = fragment_add_origins(f, p->trace->flow, &block);
    block.minsts.items = COPY_ARRAY(p->tmp, block.minsts.items, block.minsts.count);
    LAST(&block.minsts).inst = NONE; /* for the emitter, that is an instruction of the IR */
    ModuloExpansion expansion = *fitted->expansion;
    expansion.block = &block;
    for (uint32_t word = 0; word < expansion.area_words; word++)
        PUSH(f->arena, &f->moved_into, p->area[word]);
    f->spread = p->spread;
    f->scratch_limited |= fitted->scratch_limited;
    f->pipelined = true;
    log_schedule(f->arena, &f->logged,
                 (ScheduledRegion){fitted->graph, fitted->cycle, fitted->choice, fitted->decisions,
                                   .first_bundle = f->code.bundles.count, .ii = expansion.ii,
                                   .stages = expansion.stages},
                 first_origin);
    return emit_pipelined(&(BundleEmitter){.arena = f->arena, .program = &f->code},
                          (PipelinedLoop){&expansion, p->body.homes.items, p->area, first_origin,
                                          NONE}) == OP_NONE;
}

/* Each peeled round jumps on to the next, or else goes to the end. */
static Fragment *write_loop(const Pipeliner *p, const Arrangement *round, uint32_t peeled)
{
    const Program *old = p->task->analysis->program;
    Fragment *f = fragment_new(p->arena, old);
    Slot *slots = NULL;
    Words exits = {0};
    for (uint32_t i = 0; i < peeled; i++) {
        uint32_t jump = f->code.slots.count;
        fragment_add_trace(f, p->trace, round, NONE);
        PUSH(p->tmp, &exits, fragment_add_jump(f, (Slot){.op = OP_JUMP}));
        for (slots = f->code.slots.items; !op_is(slots[jump].op, OPF_JUMPS);)
            jump++;
        slots[jump].literal = f->code.bundles.count;
    }
    if (!add_pipeline(p, f)) {
        arena_free(f->arena);
        return NULL;
    }
    for (uint32_t i = 0; i < exits.count; i++)
        f->code.slots.items[exits.items[i]].literal = f->code.bundles.count;
    if (p->task->falls_to != NONE)
        fragment_add_jump(f, jump_to(old, p->task->falls_to));
    return f;
}

/* From entry to exit, by following the jumps. */
static uint32_t cycles_for(const Program *code, uint32_t rounds)
{
    uint32_t ring = code->machine->delay_slots + 1, due[MAX_DELAY_SLOTS + 1] = {0}, cycle = 0;
    for (uint32_t at = 0, tests = 0; at < code->bundles.count; cycle++) {
        const Slot *jump = bundle_jump(code, at++);
        if (jump && jump->op != OP_HALT && (!jump_is_conditional(jump) || ++tests < rounds))
            due[(cycle + ring - 1) % ring] = 1 + jump->literal;
        at = due[cycle % ring] ? due[cycle % ring] - 1 : at;
        due[cycle % ring] = 0;
    }
    return cycle;
}

/* Sets its cost and its extra cycles. Returns the most cycles beyond an II for each round. */
static double measure(const Pipeliner *p, Fragment *f, uint32_t peeled)
{
    const ModuloExpansion *r = p->fitted.expansion;
    uint32_t wait = p->task->analysis->raw.blocks[LAST(&p->task->route).block].wait;
    uint32_t last = peeled + r->stages + r->unroll;
    double average = p->rounds / p->entries, most_overhead = 0;
    for (uint32_t n = 1; n <= last; n++) {
        uint64_t cycles = cycles_for(&f->code, n);
        uint64_t before = (uint64_t)n * (p->trace->deadline + wait) - wait;
        f->extra_cycles = MAX(f->extra_cycles, (uint32_t)(cycles - MIN(cycles, before)));
        double overhead = (double)cycles - (double)n * r->ii;
        most_overhead = MAX(most_overhead, overhead);
        if (n <= average)
            f->cost = p->trace->weight * (r->ii + overhead / average);
    }
    if (r->ii > p->trace->deadline + wait)
        f->cost = INFINITY;
    return most_overhead;
}

/* Whether the given run is sure to gain, however its rounds are spread over its entries. One round
 * of each entry may run in a copy of the loop's blocks elsewhere. */
static bool is_worth_a_risk(const Pipeliner *p, const Fragment *f, double most_overhead)
{
    double gain = (p->rounds - p->entries) * ((double)p->trace->deadline - p->fitted.expansion->ii);
    return p->ran && gain > p->entries * most_overhead &&
           f->cost < WORTH_A_RISK * p->task->cost_to_beat;
}

/* With as few peeled rounds as keep every run within the author's time; or NULL. */
static Fragment *peel(const Pipeliner *p)
{
    ArrangeTask task = p->task->body;
    uint32_t jump = op_drain_cycles(p->body.block.machine, OP_JUMP);
    task.most_length = p->trace->deadline - MIN(p->trace->deadline, jump);
    task.cost_to_beat = INFINITY;
    const Arrangement *round = arrange_trace(p->tmp, &task, &(uint32_t){0});
    for (uint32_t peeled = 1; round && peeled <= MOST_PEELED; peeled++) {
        Fragment *f = write_loop(p, round, peeled);
        measure(p, f, peeled);
        if (f->extra_cycles == 0)
            return f;
        arena_free(f->arena);
    }
    return NULL;
}

static Fragment *pipeline_body(Pipeliner *p, double cost_to_beat)
{
    Fragment *f = fit(p) ? write_loop(p, NULL, 0) : NULL;
    if (!f)
        return NULL;
    double most_overhead = measure(p, f, 0);
    if (f->extra_cycles && f->cost < cost_to_beat) {
        Fragment *peeled = peel(p);
        if (peeled || !is_worth_a_risk(p, f, most_overhead)) {
            arena_free(f->arena);
            f = peeled;
        }
    }
    if (!f || f->cost < cost_to_beat)
        return f;
    arena_free(f->arena);
    return NULL;
}

static bool is_small(const Trace *trace)
{
    uint32_t accesses = 0;
    for (uint32_t v = 0; v < trace->flow->count; v++)
        accesses += trace->addresses[v] != NULL;
    return trace->flow->count <= MOST_BODY_OPS && accesses <= MOST_ACCESSES;
}

static Fragment *try_pipelining(Arena *arena, const PipelineTask *task, ScheduleOptions schedule,
                                bool balance, double cost_to_beat)
{
    const RawAnalysis *analysis = task->analysis;
    uint64_t rounds = analysis->ran ? analysis->executions[task->route.items[0].block] : 0;
    Pipeliner p = {arena, arena_child(arena), task, task->body.trace, schedule, .ran = rounds > 0};
    p.rounds = p.ran ? (double)rounds : GUESSED_ROUNDS;
    p.entries = p.ran ? (double)MAX(loop_entries(analysis, task->route), 1) : 1;
    bool ok = loop_body(p.tmp, analysis, p.trace, LAST(&task->route).next, &p.body);
    /* Balancing would renumber the instructions that control dependences name. */
    if (ok && balance && p.body.block.controls.count == 0)
        p.spread = spread_work(p.tmp, &p.body.block, 100);
    Fragment *f = ok && (!balance || p.spread.split) ? pipeline_body(&p, cost_to_beat) : NULL;
    arena_free(p.tmp);
    return f;
}

/* A smaller II may take longer to fill, so the quick schedule is weighed at any effort. */
Fragment *pipeline_loop(Arena *arena, const PipelineTask *task)
{
    const ScheduleOptions schedules[] = {quick_options(&task->body, NULL), task->body.schedule};
    bool thorough = task->analysis->executions[task->route.items[0].block] &&
                    (schedules[1].effort > 1 || schedules[1].scheduler == SCHEDULER_EXACT);
    if (!is_small(task->body.trace) || jump_to(task->analysis->program, NONE).op != OP_JUMP)
        return NULL;
    Fragment *best = NULL;
    for (unsigned balance = 0; balance <= task->body.balance; balance++) {
        for (unsigned i = 0; i <= thorough; i++) {
            Fragment *f = try_pipelining(arena, task, schedules[i], balance,
                                         best ? best->cost : task->cost_to_beat);
            if (f && best)
                arena_free(best->arena);
            best = f ? f : best;
        }
    }
    return best;
}
