/* Turns instructions into steps, adding the copies that placement could not avoid. */
#include "sched/compile/draft.h"

#include <string.h>

#include "sched/compile/place.h"

/* Dependences between rounds are found pair by pair. */
enum { MOST_PIPELINED_PAIRS = 1 << 19, MOST_PIPELINED_INSTS = 50000 };

/* One of several copies that must act as if all read before any writes. */
typedef struct {
    Place to;
    Operand from;
    uint32_t words, inst;
    uint32_t staging; /* a home that holds the source meanwhile, or NONE */
} Transfer;

typedef ARRAY(Transfer) Transfers;

/* While it builds, steps name the placement's homes. */
typedef struct {
    Arena *arena, *tmp;
    const Code *code;
    const Address **addresses;
    const bool *pipelined;
    Placement placement;
    Draft *draft;
    uint32_t loop; /* the current one, or NONE */
    Op missing;
} Drafter;

bool can_pipeline(const Code *code, uint32_t loop)
{
    uint64_t accesses = 0, stores = 0;
    uint32_t id = loop + 1;
    for (; code->insts.items[id].kind != INST_REPEAT; id++) {
        if (code->insts.items[id].kind == INST_LOOP)
            return false;
        accesses += inst_has(&code->insts.items[id], OPF_MEMORY);
        stores += inst_has(&code->insts.items[id], OPF_STORES);
    }
    return accesses * stores <= MOST_PIPELINED_PAIRS && id - loop <= MOST_PIPELINED_INSTS;
}

static Block *current(const Drafter *d)
{
    return &LAST(&d->draft->blocks);
}

static void start_block(Drafter *d, bool pipelined)
{
    PUSH(d->arena, &d->draft->blocks, (Block){.machine = d->code->machine, .pipelined = pipelined});
    PUSH(d->arena, &d->draft->loop_of, d->loop);
}

static bool is_own_phi(const Drafter *d, Operand operand)
{
    return d->loop != NONE && !is_constant(operand) &&
           d->code->insts.items[operand.id].kind == INST_PHI &&
           operand.id > d->draft->loops.items[d->loop].inst;
}

static bool reads_previous(const Drafter *d, Operand operand)
{
    return current(d)->pipelined && is_own_phi(d, operand);
}

static void note_missing(Drafter *d, Op op)
{
    d->missing = d->missing == OP_COUNT ? op : d->missing;
}

static void add_copy(Drafter *d, Place to, Operand from, uint32_t words, uint32_t inst)
{
    Block *block = current(d);
    if (is_constant(from)) {
        note_missing(d, block_add_constant(d->arena, block, to, from.id, words, inst));
        return;
    }
    uint32_t first = block->steps.count;
    Place place = operand_place(&d->placement, from);
    if (!same_place(to, place) || reads_previous(d, from))
        note_missing(d, block_add_copy(d->arena, block, to, place, words, inst));
    for (uint32_t i = first; reads_previous(d, from) && i < block->steps.count; i++)
        memset(block->steps.items[i].age, 1, MAX_SOURCES);
}

static Place new_home(Drafter *d, uint32_t words, uint32_t inst)
{
    PUSH(d->tmp, &d->placement.homes, local_home(words, inst));
    return (Place){d->placement.homes.count - 1, 0};
}

/* `at_risk` says that another of the transfers may overwrite this one's source. */
static void plan_transfer(Drafter *d, Transfers *transfers, Transfer t, bool at_risk)
{
    t.staging = NONE;
    if (at_risk && !same_place(t.to, operand_place(&d->placement, t.from))) {
        t.staging = new_home(d, t.words, t.inst).home;
        add_copy(d, (Place){t.staging, 0}, t.from, t.words, t.inst);
    }
    PUSH(d->tmp, transfers, t);
}

static void add_transfers(Drafter *d, Transfers transfers)
{
    for (uint32_t i = 0; i < transfers.count; i++) {
        Transfer t = transfers.items[i];
        if (t.staging == NONE)
            add_copy(d, t.to, t.from, t.words, t.inst);
        else
            note_missing(d, block_add_copy(d->arena, current(d), t.to, (Place){t.staging, 0},
                                           t.words, t.inst));
    }
}

static Step work_step(const Drafter *d, Op op, uint32_t id)
{
    const Inst *inst = &d->code->insts.items[id];
    Step step = step_new(op, PURPOSE_WORK, id);
    step.slot.literal = inst->kind == INST_OP ? inst->literal : 0;
    step.address = d->addresses[id];
    if (op_info[op].result)
        step_set_place(&step, DEST, d->placement.places[id]);
    for (unsigned k = 0; k < inst->operand_count; k++) {
        if (is_constant(inst->operands[k]))
            step_set_constant(&step, k, inst->operands[k].id);
        else
            step_set_place(&step, k, operand_place(&d->placement, inst->operands[k]));
        step.age[k] = reads_previous(d, inst->operands[k]);
    }
    return step;
}

static void enter_loop(Drafter *d, uint32_t id)
{
    const Inst *insts = d->code->insts.items;
    for (uint32_t phi = id + 1; insts[phi].kind == INST_PHI; phi++)
        add_copy(d, d->placement.places[phi], insts[phi].operands[0], value_words(d->code, phi),
                 phi);
    Loop loop = {.first_block = d->draft->blocks.count,
                 .inst = id,
                 .parent = d->loop,
                 .depth = d->loop == NONE ? 1 : d->draft->loops.items[d->loop].depth + 1,
                 .guarded = !is_constant(insts[id].operands[0]) || insts[id].operands[0].id == 0};
    if (loop.guarded)
        PUSH(d->arena, &current(d)->steps, work_step(d, OP_COND_JUMP, id));
    d->loop = d->draft->loops.count;
    PUSH(d->arena, &d->draft->loops, loop);
    start_block(d, d->pipelined[id]);
}

/* The jump comes last, so a condition that the next round's values overwrite is saved first. */
static void leave_loop(Drafter *d, uint32_t id)
{
    const Inst *insts = d->code->insts.items;
    Loop *loop = &d->draft->loops.items[d->loop];
    bool plain = !current(d)->pipelined;
    Step jump = work_step(d, OP_COND_JUMP, id);
    if (plain && is_own_phi(d, insts[id].operands[0])) {
        Place saved = new_home(d, 1, insts[id].operands[0].id);
        add_copy(d, saved, insts[id].operands[0], 1, insts[id].operands[0].id);
        step_set_place(&jump, 0, saved);
    }
    Transfers transfers = {0};
    for (uint32_t phi = loop->inst + 1; insts[phi].kind == INST_PHI; phi++) {
        Transfer t = {d->placement.places[phi], insts[phi].operands[1], value_words(d->code, phi),
                      phi, NONE};
        plan_transfer(d, &transfers, t, plain && is_own_phi(d, t.from));
    }
    add_transfers(d, transfers);
    PUSH(d->arena, &current(d)->steps, jump);
    loop->last_block = d->draft->blocks.count - 1;
    d->loop = loop->parent;
    start_block(d, false);
}

static void add_outputs(Drafter *d)
{
    const Code *code = d->code;
    Transfers transfers = {0};
    for (uint32_t id = 0; id < code->insts.count; id++) {
        const Inst *inst = &code->insts.items[id];
        if (inst->kind != INST_OUTPUT)
            continue;
        Transfer t = {{RESIDENT_HOME, inst->literal}, inst->operands[0], 1, id, NONE};
        /* Whole vectors are moved as such. */
        bool whole = t.from.kind == OPERAND_LANE && id + code->machine->lanes <= code->insts.count;
        for (uint32_t k = 0; whole && k < code->machine->lanes; k++)
            whole =
                inst[k].kind == INST_OUTPUT && inst[k].literal == inst->literal + k &&
                same_operand(inst[k].operands[0], (Operand){t.from.id, OPERAND_LANE, (uint8_t)k});
        t.words = whole ? code->machine->lanes : 1;
        id += t.words - 1;
        plan_transfer(d, &transfers, t,
                      !is_constant(t.from) &&
                          operand_place(&d->placement, t.from).home == RESIDENT_HOME);
    }
    add_transfers(d, transfers);
}

static void add_inst(Drafter *d, uint32_t id)
{
    const Inst *inst = &d->code->insts.items[id];
    Place place = d->placement.places[id];
    if (inst->kind == INST_OP)
        PUSH(d->arena, &current(d)->steps, work_step(d, inst->op, id));
    else if (inst->kind == INST_LOOP)
        enter_loop(d, id);
    else if (inst->kind == INST_REPEAT)
        leave_loop(d, id);
    for (uint32_t k = 0; inst->kind == INST_JOIN && k < inst->operand_count; k++, place.offset++)
        add_copy(d, place, inst->operands[k], 1, id);
}

/* Where each of the placement's homes is used. */
static SharedHome *find_spans(const Drafter *d)
{
    const Draft *draft = d->draft;
    SharedHome *spans = NEW_ARRAY(d->tmp, SharedHome, d->placement.homes.count);
    for (uint32_t b = 0; b < draft->blocks.count; b++) {
        const Block *block = &draft->blocks.items[b];
        uint32_t innermost = draft->loop_of.items[b];
        uint32_t depth = innermost == NONE ? 0 : draft->loops.items[innermost].depth;
        for (size_t i = 0; i < (size_t)block->steps.count * STEP_OPERANDS; i++) {
            uint32_t home = block->steps.items[i / STEP_OPERANDS].home[i % STEP_OPERANDS];
            if (home == NONE)
                continue;
            SharedHome *span = &spans[home];
            span->first_block = span->heat ? span->first_block : b;
            span->last_block = MAX(span->last_block, b);
            span->heat += 1ULL << 4 * MIN(depth, 8);
            /* What a loop gets from outside must last through all its rounds. */
            for (uint32_t l = innermost;
                 l != NONE && draft->loops.items[l].first_block > span->first_block;
                 l = draft->loops.items[l].parent)
                span->last_block = MAX(span->last_block, draft->loops.items[l].last_block);
        }
    }
    spans[RESIDENT_HOME] = (SharedHome){.last_block = draft->blocks.count - 1};
    return spans;
}

/* Gives each block its own list of homes. */
static void localize(Drafter *d)
{
    Draft *draft = d->draft;
    Home *homes = d->placement.homes.items;
    SharedHome *spans = find_spans(d);
    for (uint32_t h = 0; h < d->placement.homes.count; h++) {
        if (h == RESIDENT_HOME || spans[h].first_block != spans[h].last_block) {
            spans[h].words = homes[h].words;
            homes[h].shared = draft->shared.count;
            PUSH(d->arena, &draft->shared, spans[h]);
        }
    }
    uint32_t *listed_in = words_filled(d->tmp, d->placement.homes.count, NONE);
    uint32_t *local = NEW_ARRAY(d->tmp, uint32_t, d->placement.homes.count);
    for (uint32_t b = 0; b < draft->blocks.count; b++) {
        Block *block = &draft->blocks.items[b];
        for (size_t i = 0; i < (size_t)block->steps.count * STEP_OPERANDS; i++) {
            uint32_t *home = &block->steps.items[i / STEP_OPERANDS].home[i % STEP_OPERANDS];
            if (*home == NONE)
                continue;
            if (listed_in[*home] != b)
                local[*home] = block_add_home(d->arena, block, homes[*home]);
            listed_in[*home] = b;
            *home = local[*home];
        }
    }
}

Draft *draft_build(Arena *arena, const Code *code, const Address **addresses, const bool *pipelined,
                   bool into_lanes, Diags *diags)
{
    Arena *tmp = arena_child(arena);
    Drafter d = {arena,
                 tmp,
                 code,
                 addresses,
                 pipelined,
                 place_values(tmp, code, pipelined, into_lanes),
                 NEW(arena, Draft),
                 NONE,
                 OP_COUNT};
    d.draft->code = code;
    d.draft->memory_words = code->layout.memory_words;
    start_block(&d, false);
    uint32_t id = 0;
    while (id < code->insts.count && d.missing == OP_COUNT)
        add_inst(&d, id++);
    add_outputs(&d);
    if (d.missing == OP_COUNT) {
        localize(&d);
        draft_drop_delays(tmp, d.draft);
    } else {
        machine_refuse(code->machine, d.missing, inst_location(code, &code->insts.items[id - 1]),
                       diags);
        diag_remedy(diags, "a value must be moved to other words here; give an engine '%s'",
                    op_info[d.missing].name);
    }
    arena_free(tmp);
    return d.missing == OP_COUNT ? d.draft : NULL;
}
