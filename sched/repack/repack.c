/* Post-pass rescheduling. The analyses of sched/raw cut the program into basic blocks and find
 * their data flow, liveness and addresses. Each block is then arranged anew, and written out if
 * that is shorter. Last, the jumps get their targets, and the result is verified. */
#include "sched/repack/repack.h"

#include <assert.h>

#include "sched/compile/emit.h"
#include "sched/raw/dependences.h"
#include "sched/repack/arrange.h"
#include "sched/verify/equivalence.h"
#include "sim/program/slot_text.h"

/* For each unit of effort, the basic blocks share about the search that one large graph gets. */
enum { SHARED_STEPS = 1500000 };
enum { MOST_QUICK_SLOTS = 4000 };

typedef struct {
    Arena *arena, *tmp;
    const Program *old;
    const RepackOptions *options;
    RawCfg raw;
    const Flow *flows;
    RawLiveness live;
    const Address ***addresses;
    double weight; /* the sum of weight_of() over the blocks */
    Program *program;
    Match *matches;
    bool *moved_into; /* by scratch word: renaming has put some value there */
    Repacked *report;
} Repacker;

static uint32_t add_origin(Repacker *r, const Slot *slot, Purpose purpose)
{
    Origin origin = {.inst = NONE, .request = NONE};
    if (slot->origin != NONE)
        origin = r->old->origins.items[slot->origin];
    origin.purpose = purpose;
    PUSH(r->arena, &r->program->origins, origin);
    return r->program->origins.count - 1;
}

/* The author's bundles, less the dead work and those that are free. */
static void emit_as_written(Repacker *r, const Flow *flow, const FlowLiveness *life)
{
    for (uint32_t b = flow->bb->first, v = 0; b < flow->bb->end; b++) {
        const Bundle *bundle = &r->old->bundles.items[b];
        if (!bundle_cycles(bundle) && !bundle->missing)
            continue;
        program_add_bundle(r->arena, r->program);
        LAST(&r->program->bundles).cost = bundle->cost;
        LAST(&r->program->bundles).missing = bundle->missing;
        EACH_SLOT (slot, r->old, b) {
            Slot kept = *slot;
            kept.pinned = r->old->machine->ops[kept.op].engine_count > 1;
            if (life->needed[v++])
                program_add_slot(r->arena, r->program, kept);
        }
    }
}

/* The cycles that the block takes as it is written. */
static uint32_t written_length(const Flow *flow)
{
    return MAX(flow_span(flow), flow->length + flow->bb->wait);
}

/* Likewise without its dead work, which shortens only a block that ends the run. */
static uint32_t pruned_length(const Flow *flow, const FlowLiveness *life, const Machine *machine)
{
    if (flow->bb->continues)
        return written_length(flow);
    uint32_t length = 0;
    for (uint32_t v = 0; v < flow->count; v++) {
        Op op = flow->slots[v].op;
        if (op_is(op, OPF_JUMPS))
            return written_length(flow);
        if (life->needed[v])
            length = MAX(length, flow->cycle[v] + machine->ops[op].latency);
    }
    return length;
}

/* The arrangement's length, or NONE if it is no improvement. A last jump that is not taken does not
 * wait for delay slots past the end, and that way must not get longer either. */
static uint32_t improved_length(const Flow *flow, const Arrangement *a)
{
    bool improves = a && a->length < written_length(flow) &&
                    (!flow->bb->wait || graph_length(a->graph, a->cycle) <= flow_span(flow));
    return improves ? a->length : NONE;
}

static void emit_arranged(Repacker *r, const Flow *flow, const Arrangement *a)
{
    assert(a->bundles <= a->length && a->length < written_length(flow));
    const MachineBlock *block = block_on_engines(r->tmp, &a->webs.block, a->graph, a->choice);
    uint32_t first_origin = r->program->origins.count;
    for (uint32_t i = 0; i < block->minsts.count; i++) {
        const MachineInst *minst = &block->minsts.items[i];
        const Slot *slot = &flow->slots[minst->inst];
        add_origin(r, slot, minst->purpose);
        if (minst->vreg[DEST] == NONE || block->vregs.items[minst->vreg[DEST]].global != NONE)
            continue;
        /* The name of a word goes with its value. */
        LAST(&r->program->origins).name = result_name(r->arena, r->old, slot);
        for (uint32_t k = 0; k < minst_words(block, minst, DEST); k++)
            r->moved_into[a->addresses[minst->vreg[DEST]] + minst->slot.dest + k] = true;
    }
    emit_block(&(BundleEmitter){.arena = r->arena, .program = r->program}, block, a->cycle,
               a->bundles, a->addresses, first_origin);
    while (flow->bb->wait && LAST(&r->program->bundles).slot_count == 0)
        r->program->bundles.count--;
    r->report->spread.split += a->spread.split;
    r->report->spread.constants += a->spread.constants;
    r->report->scratch_limited |= a->scratch_limited;
}

static uint64_t executions_of(const Repacker *r, const RawBlock *bb)
{
    return r->options->executions && bb->first < bb->end ? r->options->executions[bb->first]
                                                         : bb->reachable;
}

static double weight_of(const Repacker *r, const Flow *flow)
{
    return (double)flow->count * ((double)executions_of(r, flow->bb) + 1);
}

/* A basic block's share of the search goes by how much of the run is its own. */
static ScheduleOptions share_of(const Repacker *r, Arena *arena, uint32_t p)
{
    const Flow *flow = &r->flows[p];
    ScheduleOptions options = schedule_share(arena, &r->options->schedule, r->raw.code_blocks - p);
    options.most_steps = 1 + (uint64_t)(SHARED_STEPS * weight_of(r, flow) / MAX(r->weight, 1));
    return options;
}

/* Whether some accesses keep their order only because they may alias. */
static bool has_may_alias(Arena *tmp, const ArrangeTask *task)
{
    Edges edges = memory_edges(tmp, task->flow, task->addresses, task->life->needed).kept;
    for (uint32_t i = 0; i < edges.count; i++) {
        const Address *a = task->addresses[edges.items[i].from];
        const Address *b = task->addresses[edges.items[i].to];
        if (a && b && !address_comparable(a, b))
            return true;
    }
    return false;
}

static ArrangeTask task_for(const Repacker *r, Arena *tmp, uint32_t p)
{
    ArrangeTask task = {&r->flows[p],
                        &r->live.blocks[p],
                        r->addresses[p],
                        .kept_words = r->options->kept_words,
                        .balance = r->options->balance,
                        .schedule = share_of(r, tmp, p),
                        .finish_trials = r->options->schedule.scheduler == SCHEDULER_EXACT &&
                                         repack_is_quick(r->old)};
    for (uint32_t bit = 0; bit < r->live.shared.count; bit++)
        if (bitset_has(task.life->in, bit))
            PUSH(tmp, &task.live_in, r->live.shared.items[bit]);
    return task;
}

/* It leaves half of the basic block's time for the arrangement that trusts nothing. */
static const Arrangement *arrange_trusting(const Repacker *r, Arena *tmp, ArrangeTask task)
{
    task.addresses = trusted_addresses(tmp, task.flow, task.addresses, r->options->trusted);
    task.schedule = schedule_share(tmp, &task.schedule, 2);
    return arrange_basic_block(tmp, &task);
}

static void note_may_alias(Repacker *r, uint32_t p, uint32_t length)
{
    if (!r->report->may_alias_lengths)
        r->report->may_alias_lengths = NEW_ARRAY(r->arena, uint32_t, r->raw.cfg.count);
    r->report->may_alias_lengths[p] = length;
}

/* On a tie the author's bundles win, and those that rely on trust lose. */
static void repack_basic_block(Repacker *r, uint32_t p)
{
    const Flow *flow = &r->flows[p];
    if (bb_is_rigid(flow->bb)) {
        r->report->rigid_bundles += flow->length * !flow->bb->missing;
        emit_as_written(r, flow, &r->live.blocks[p]);
        return;
    }
    Arena *tmp = arena_child(r->tmp);
    ArrangeTask task = task_for(r, tmp, p);
    uint64_t executions = executions_of(r, flow->bb);
    bool may_alias = executions && has_may_alias(tmp, &task);
    const Arrangement *trusting =
        may_alias && r->options->trusted ? arrange_trusting(r, tmp, task) : NULL;
    const Arrangement *best = arrange_basic_block(tmp, &task);
    uint32_t length =
        MIN(pruned_length(flow, task.life, r->old->machine), improved_length(flow, best));
    if (improved_length(flow, trusting) < length) {
        best = trusting;
        length = trusting->length;
        r->report->trusted = r->matches[p].trusted = true;
    }
    if (improved_length(flow, best) == length)
        emit_arranged(r, flow, best);
    else
        emit_as_written(r, flow, task.life);
    r->report->saved += executions * (written_length(flow) - length);
    if (may_alias && !(best && best->cut_short))
        note_may_alias(r, p, length);
    arena_free(tmp);
}

static void repack_basic_blocks(Repacker *r)
{
    uint32_t count = r->raw.code_blocks;
    r->matches = NEW_ARRAY(r->tmp, Match, count);
    r->moved_into = NEW_ARRAY(r->tmp, bool, r->old->machine->scratch);
    for (uint32_t p = 0; p < count; p++) {
        const RawBlock *bb = &r->raw.blocks[p];
        r->matches[p] = (Match){{bb->first, r->program->bundles.count},
                                .agreed = bb->reachable ? r->live.blocks[p].in : NULL,
                                .overlapped = bb->overlapped};
        if (bb->reachable)
            repack_basic_block(r, p);
        for (uint32_t v = 0; v < r->flows[p].count; v++)
            r->report->dead_ops += !bb->reachable || !r->live.blocks[p].needed[v];
    }
}

/* The first bundle of a block in the new program. */
static uint32_t new_start(const Repacker *r, uint32_t block)
{
    return block < r->raw.code_blocks ? r->matches[block].first[NEW_SIDE]
                                      : r->program->bundles.count;
}

/* Likewise for an old bundle that starts a block, or for the end. */
static uint32_t new_place(const Repacker *r, uint32_t bundle)
{
    return new_start(r, bundle < r->old->bundles.count ? r->raw.block_of[bundle] : CFG_EXIT);
}

/* Until every block has its place, jumps keep their old targets. */
static void resolve_jumps(Repacker *r)
{
    for (uint32_t i = 0; i < r->program->slots.count; i++) {
        Slot *slot = &r->program->slots.items[i];
        if (op_is(slot->op, OPF_JUMPS) && op_is(slot->op, OPF_LITERAL))
            slot->literal = new_place(r, slot->literal);
    }
}

/* A label inside a block has no place any more. */
static void keep_labels(Repacker *r)
{
    for (uint32_t i = 0; i < r->old->labels.count; i++) {
        Remark label = r->old->labels.items[i];
        uint32_t p =
            label.bundle < r->old->bundles.count ? r->raw.block_of[label.bundle] : CFG_EXIT;
        if (p == CFG_EXIT || r->raw.blocks[p].first == label.bundle)
            PUSH(r->arena, &r->program->labels, (Remark){new_start(r, p), label.text});
    }
}

/* A name would mislead once other values have moved into its words. */
static void keep_true_names(Repacker *r)
{
    for (uint32_t i = 0; i < r->old->names.count; i++) {
        WordName name = r->old->names.items[i];
        bool stale = false;
        for (uint32_t k = 0; k < name.size; k++)
            stale |= r->moved_into[name.address + k];
        if (!stale)
            PUSH(r->arena, &r->program->names, name);
    }
}

/* The same machine, buffers and origins, and no code. */
static Program *empty_program(Arena *arena, const Program *old)
{
    Program *program = NEW(arena, Program);
    *program = (Program){
        .machine = old->machine, .source = old->source, .layout = old->layout, .data = old->data};
    for (Op op = 0; op < OP_COUNT; op++)
        program->relies_on_latency[op] = old->relies_on_latency[op];
    for (uint32_t i = 0; i < old->origins.count; i++)
        PUSH(arena, &program->origins, old->origins.items[i]);
    return program;
}

bool repack_is_quick(const Program *program)
{
    return program->slots.count <= MOST_QUICK_SLOTS;
}

bool can_repack(Arena *arena, const Program *program, Diags *diags)
{
    for (uint32_t b = 0; b < program->bundles.count; b++) {
        const Slot *jump = bundle_jump(program, b);
        if (!jump || jump->op != OP_JUMP_INDIRECT)
            continue;
        diag_invalid(diags, slot_location(program, jump),
                     "%s: jump_indirect cannot be re-packed, since its targets are data",
                     slot_place(arena, program, b, jump));
        return diag_remedy(diags, "use a cond_jump for each target, or leave out --repack");
    }
    return true;
}

/* Returns false if the program is too large to tell what is live. */
static bool analyze(Repacker *r)
{
    assert(!r->raw.indirect);
    r->flows = flows_of(r->tmp, &r->raw);
    r->live = raw_liveness(r->tmp, &r->raw, r->flows, r->options->kept_words,
                           r->options->schedule.control);
    if (!r->live.exact)
        return false;
    r->addresses = flow_addresses(r->tmp, &r->raw, r->flows, r->options->claims);
    for (uint32_t p = 0; p < r->raw.cfg.count; p++)
        r->weight += weight_of(r, &r->flows[p]);
    return true;
}

static bool repack(Repacker *r, Diags *diags)
{
    const RepackOptions *options = r->options;
    r->raw = cfg_by_flight(r->tmp, r->old);
    if (r->raw.indirect) { /* its overlapping jumps make too many paths to follow */
        r->report->program = r->old;
        r->report->rigid_bundles = r->old->bundles.count;
        return true;
    }
    if (!analyze(r))
        return control_refuse(options->schedule.control, LIMIT_STEPS, slot_location(r->old, NULL),
                              diags);
    r->report->program = r->program = empty_program(r->arena, r->old);
    repack_basic_blocks(r);
    resolve_jumps(r);
    keep_labels(r);
    keep_true_names(r);
    Equivalence claim = {{r->old, r->program}, r->matches,          r->raw.code_blocks,
                         r->live.shared,       options->kept_words, .promised = options->claims};
    return verify_equivalence(r->tmp, &claim, diags);
}

bool repack_program(Arena *arena, const Program *program, const RepackOptions *options,
                    Repacked *repacked, Diags *diags)
{
    *repacked = (Repacked){0};
    Repacker r = {arena, arena_child(arena), program, options, .report = repacked};
    bool ok = can_repack(r.tmp, program, diags) && repack(&r, diags);
    arena_free(r.tmp);
    return ok;
}

uint64_t repack_trust_gain(Arena *arena, const Program *program, const RepackOptions *options,
                           const Repacked *proven)
{
    Repacker r = {.tmp = arena_child(arena), .old = program, .options = options};
    r.raw = cfg_by_flight(r.tmp, program);
    uint64_t gain = 0;
    uint32_t count = analyze(&r) ? r.raw.code_blocks : 0;
    for (uint32_t p = 0; p < count; p++) {
        uint32_t length = proven->may_alias_lengths[p];
        if (length == 0)
            continue;
        Arena *tmp = arena_child(r.tmp);
        const Arrangement *trusting = arrange_trusting(&r, tmp, task_for(&r, tmp, p));
        if (improved_length(&r.flows[p], trusting) < length)
            gain += executions_of(&r, r.flows[p].bb) * (length - trusting->length);
        arena_free(tmp);
    }
    arena_free(r.tmp);
    return gain;
}
