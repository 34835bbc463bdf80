/* Makes the moves of rewrite/moves.h in machine instructions. A raw program only has its vector
 * operations split, and its constants made on other engines:
 *
 *     vadd v, a, b    =>    add v+0, a+0, b+0;  add v+1, a+1, b+1;  …
 *     const r, 7      =>    add_imm r, zero, 7
 */
#include "sched/repack/spread.h"

#include <assert.h>
#include <string.h>

#include "sched/rewrite/plan.h"

typedef struct {
    Arena *arena;
    MachineBlock *block;
    Op copy;       /* that block_add_copy() takes for a word, or OP_NONE */
    uint32_t zero; /* a virtual register that holds 0, or NONE */
} MoveBuilder;

/* Whether one lane's result would overwrite what a later lane reads. */
static bool lanes_interfere(const MachineInst *minst, uint32_t lanes)
{
    bool interfere = false;
    for (unsigned k = 0; k < MAX_SOURCES; k++)
        interfere |= minst->vreg[k] == minst->vreg[DEST] &&
                     minst->slot.dest - minst->slot.source[k] - 1 < lanes - 1;
    return interfere && minst->slot.op != OP_SPLAT;
}

static Op copying_op(Arena *tmp, const Machine *machine)
{
    MachineBlock spare = {.machine = machine};
    block_add_copy(tmp, &spare, (Subreg){0}, (Subreg){0}, 1, NONE);
    return spare.minsts.count ? spare.minsts.items[0].slot.op : OP_NONE;
}

/* Nothing is known of the sources, so which moves apply depends on the operation alone. */
static bool find_recipe(const MoveBuilder *b, const Slot *slot, MoveKind move, MoveRecipe *recipe)
{
    const Machine *machine = b->block->machine;
    MoveSubject subject = {machine,
                           slot->op,
                           b->copy,
                           slot->literal,
                           .x = {value_operand(0), value_operand(1), value_operand(2)},
                           .has_parts = true};
    MoveKind for_constants =
        machine->immediates ? MOVE_CONSTANT_BY_PARTS : MOVE_CONSTANT_BY_ADD_IMM;
    return (move == MOVE_SPLIT || move == for_constants) && move_recipe(move, &subject, recipe);
}

static const Price *price_moves(Arena *tmp, const MoveBuilder *b, const MachinePools *pools,
                                const Slot *slot)
{
    const Machine *machine = b->block->machine;
    Price *prices = NEW_ARRAY(tmp, Price, MOVE_COUNT);
    Work work = {slot->op, 1};
    for (uint32_t move = 0; move < MOVE_COUNT; move++) {
        MoveRecipe recipe;
        if (!find_recipe(b, slot, move, &recipe))
            continue;
        Price price = move_price(pools, work, &recipe, machine->lanes, false);
        price.latency = 0; /* so that the plan groups operations by their slots alone */
        prices[move] = price_relieves(&price) ? price : (Price){0};
    }
    return prices;
}

/* A constant as an operand: an immediate, which has no virtual register, or else the shared 0. */
static Subreg constant_source(MoveBuilder *b, uint32_t word, uint32_t inst)
{
    if (b->block->machine->immediates)
        return (Subreg){NONE, word};
    assert(word == 0);
    if (b->zero == NONE) {
        b->zero = block_add_vreg(b->arena, b->block, local_vreg(1, NONE));
        block_add_constant(b->arena, b->block, (Subreg){b->zero, 0}, 0, 1, inst);
    }
    return (Subreg){b->zero, 0};
}

/* The recipe's steps for one lane of `old`, or for all of it if it makes a word. */
static void add_steps(MoveBuilder *b, const MachineInst *old, const MoveRecipe *recipe,
                      uint32_t lane)
{
    Subreg values[MAX_SOURCES + MOST_MOVE_STEPS], dest = {old->vreg[DEST], old->slot.dest + lane};
    for (unsigned k = 0; k < MAX_SOURCES; k++) {
        bool has_lanes = old->vreg[k] != NONE && old->slot.op != OP_SPLAT;
        values[k] = (Subreg){old->vreg[k], old->slot.source[k] + (has_lanes ? lane : 0)};
    }
    if (old->slot.op == OP_SPLAT) {
        block_add_copy(b->arena, b->block, dest, values[0], 1, old->inst);
        LAST(&b->block->minsts).purpose = old->purpose;
        memset(LAST(&b->block->minsts).age, old->age[0], MAX_SOURCES);
        return;
    }
    for (uint32_t i = 0; i < recipe->count; i++) {
        const MoveStep *step = &recipe->steps[i];
        MachineInst minst = minst_new(step->op, old->purpose, old->inst);
        minst.slot.literal = step->literal;
        minst.slot.origin = old->slot.origin;
        for (unsigned k = 0; k < op_info[step->op].source_count; k++) {
            Operand x = step->x[k];
            Subreg source = is_constant(x) ? constant_source(b, x.id, old->inst) : values[x.id];
            if (source.vreg == NONE)
                minst_set_constant(&minst, k, source.offset);
            else
                minst_set_subreg(&minst, k, source);
            minst.age[k] = !is_constant(x) && x.id < MAX_SOURCES ? old->age[x.id] : 0;
        }
        Subreg *result = &values[MAX_SOURCES + i];
        *result = dest;
        if (i + 1 < recipe->count)
            *result = (Subreg){block_add_vreg(b->arena, b->block, local_vreg(1, NONE)), 0};
        minst_set_subreg(&minst, DEST, *result);
        PUSH(b->arena, &b->block->minsts, minst);
    }
}

static uint8_t *choose_moves(Arena *tmp, const MoveBuilder *b, uint32_t percent)
{
    static const Price no_moves[MOVE_COUNT];
    const MachineBlock *block = b->block;
    const Price *prices[OP_COUNT] = {0};
    const MachinePools *pools = machine_pools(tmp, block->machine);
    BalancePlan plan = plan_new(tmp, pools);
    for (uint32_t i = 0; i < block->minsts.count; i++) {
        const MachineInst *minst = &block->minsts.items[i];
        Op op = minst->slot.op;
        if (!prices[op])
            prices[op] = price_moves(tmp, b, pools, &minst->slot);
        bool stays = lanes_interfere(minst, minst_words(block, minst, DEST)) ||
                     (op == OP_SPLAT && minst->vreg[0] == NONE);
        plan_add(&plan, (Work){op, 1}, stays ? no_moves : prices[op]);
    }
    plan_moves(&plan, 99);
    for (uint32_t c = 0; c < plan.classes.count; c++) {
        uint32_t *planned = plan.classes.items[c].planned;
        for (uint32_t move = 0; move < MOVE_COUNT; move++) {
            uint32_t dropped = (uint32_t)((uint64_t)planned[move] * (100 - percent) / 100);
            planned[move] -= dropped;
            planned[STAY] += dropped;
        }
    }
    uint8_t *moves = NEW_ARRAY(tmp, uint8_t, block->minsts.count);
    plan_spread_evenly(&plan, moves);
    return moves;
}

Spread spread_work(Arena *arena, MachineBlock *block, uint32_t percent)
{
    Spread spread = {0};
    if (block->minsts.count == 0)
        return spread;
    Arena *tmp = arena_child(arena);
    MoveBuilder b = {arena, block, copying_op(tmp, block->machine), NONE};
    const uint8_t *moves = choose_moves(tmp, &b, percent);
    uint32_t count = block->minsts.count;
    const MachineInst *minsts = COPY_ARRAY(tmp, block->minsts.items, count);
    block->minsts.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        MoveRecipe recipe;
        if (moves[i] == STAY || !find_recipe(&b, &minsts[i].slot, moves[i], &recipe)) {
            PUSH(arena, &block->minsts, minsts[i]);
            continue;
        }
        for (uint32_t lane = 0; lane < (recipe.by_lane ? block->machine->lanes : 1); lane++)
            add_steps(&b, &minsts[i], &recipe, lane);
        ++*(recipe.by_lane ? &spread.split : &spread.constants);
    }
    arena_free(tmp);
    return spread;
}
