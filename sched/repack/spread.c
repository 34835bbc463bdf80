/* A move is priced by making it in a spare block, so that the price is always what it does. */
#include "sched/repack/spread.h"

#include "sched/rewrite/plan.h"

enum { MOVE_SPLIT, MOVE_BY_ADD_IMM, MOVE_BY_IMMEDIATES, MOVES };

typedef struct {
    Arena *arena;
    Block *block;
    uint32_t zero; /* a home that holds 0, or NONE */
} Builder;

/* Whether one lane's result would overwrite what a later lane reads. */
static bool lanes_interfere(const Step *step, uint32_t lanes)
{
    bool interfere = false;
    for (unsigned k = 0; k < MAX_SOURCES; k++)
        interfere |= step->home[k] == step->home[DEST] &&
                     step->slot.dest - step->slot.source[k] - 1 < lanes - 1;
    return interfere && step->slot.op != OP_SPLAT;
}

static void add_multiply_add(Builder *b, Step step)
{
    Place product = {block_add_home(b->arena, b->block, local_home(1, NONE)), 0};
    Step multiply = step, add = step;
    multiply.slot.op = OP_MUL;
    step_set_place(&multiply, DEST, product);
    add.slot.op = OP_ADD;
    step_set_place(&add, 0, product);
    step_set_place(&add, 1, (Place){step.home[2], step.slot.source[2]});
    add.slot.immediates = (uint8_t)(slot_is_constant(&step.slot, 2) << 1);
    multiply.slot.immediates &= 3;
    multiply.home[2] = add.home[2] = NONE;
    PUSH(b->arena, &b->block->steps, multiply);
    PUSH(b->arena, &b->block->steps, add);
}

static bool add_lane(Builder *b, Step step, uint32_t lane)
{
    const Machine *machine = b->block->machine;
    step.slot.dest += lane;
    if (step.slot.op == OP_SPLAT) {
        Place to = {step.home[DEST], step.slot.dest}, from = {step.home[0], step.slot.source[0]};
        if (from.home == NONE ||
            block_add_copy(b->arena, b->block, to, from, 1, step.inst) != OP_COUNT)
            return false;
        LAST(&b->block->steps).purpose = step.purpose;
        return true;
    }
    for (unsigned k = 0; k < MAX_SOURCES; k++)
        step.slot.source[k] += step.home[k] == NONE ? 0 : lane;
    step.slot.op = (uint8_t)op_scalar_form(step.slot.op);
    if (machine_has(machine, step.slot.op))
        PUSH(b->arena, &b->block->steps, step);
    else if (step.slot.op == OP_MADD && machine_has(machine, OP_MUL) &&
             machine_has(machine, OP_ADD))
        add_multiply_add(b, step);
    else
        return false;
    return true;
}

static bool add_split(Builder *b, Step step)
{
    bool possible = op_info[step.slot.op].result == 'v' && !op_is(step.slot.op, OPF_MEMORY);
    for (uint32_t lane = 0; possible && lane < b->block->machine->lanes; lane++)
        possible = add_lane(b, step, lane);
    return possible;
}

static bool add_moved(Builder *b, Step step, uint32_t move)
{
    const Machine *machine = b->block->machine;
    if (move == MOVE_SPLIT)
        return add_split(b, step);
    Op op = move == MOVE_BY_ADD_IMM ? OP_ADD_IMM : OP_ADD;
    if (step.slot.op != OP_CONST || !machine_has(machine, op) ||
        machine->immediates != (move == MOVE_BY_IMMEDIATES))
        return false;
    step.slot.op = (uint8_t)op;
    if (move == MOVE_BY_ADD_IMM) {
        step_set_place(&step, 0, (Place){b->zero, 0});
    } else {
        step_set_constant(&step, 0, step.slot.literal);
        step_set_constant(&step, 1, 0);
        step.slot.literal = 0;
    }
    PUSH(b->arena, &b->block->steps, step);
    return true;
}

static Price price_of(Arena *tmp, const Machine *machine, Op op, uint32_t move)
{
    Block spare = {.machine = machine};
    Step step = step_new(op, PURPOSE_WORK, NONE);
    step.home[0] = 0;
    if (!add_moved(&(Builder){tmp, &spare, 0}, step, move))
        return (Price){0};
    Price price = {.count = 1, .on = {{machine->ops[op].engine, -machine->ops[op].hold}}};
    for (uint32_t i = 0; i < spare.steps.count; i++) {
        OpTiming timing = machine->ops[spare.steps.items[i].slot.op];
        uint32_t at = 0;
        while (at < price.count && price.on[at].engine != timing.engine)
            at++;
        price.count = MAX(price.count, at + 1);
        price.on[at].engine = timing.engine;
        price.on[at].busy += timing.hold;
    }
    return price.on[0].busy < 0 ? price : (Price){0};
}

static uint8_t *choose_moves(Arena *tmp, const Block *block, uint32_t percent)
{
    static const Price no_moves[MOVE_COUNT];
    const Machine *machine = block->machine;
    Price *prices[OP_COUNT] = {0};
    Plan plan = plan_new(tmp, machine);
    for (uint32_t i = 0; i < block->steps.count; i++) {
        const Step *step = &block->steps.items[i];
        Op op = step->slot.op;
        if (!prices[op]) {
            prices[op] = NEW_ARRAY(tmp, Price, MOVE_COUNT);
            for (uint32_t move = 0; move < MOVES; move++)
                prices[op][move] = price_of(tmp, machine, op, move);
        }
        bool stays = lanes_interfere(step, step_words(block, step, DEST)) ||
                     (op == OP_SPLAT && step->home[0] == NONE);
        plan_add(&plan, machine->ops[op].engine, machine->ops[op].hold,
                 stays ? no_moves : prices[op]);
    }
    plan_moves(&plan, 99);
    for (uint32_t c = 0; c < plan.classes.count; c++) {
        uint32_t *planned = plan.classes.items[c].planned;
        for (uint32_t move = 0; move < MOVES; move++) {
            uint32_t dropped = (uint32_t)((uint64_t)planned[move] * (100 - percent) / 100);
            planned[move] -= dropped;
            planned[STAY] += dropped;
        }
    }
    uint8_t *moves = NEW_ARRAY(tmp, uint8_t, block->steps.count);
    plan_spread_evenly(&plan, moves);
    return moves;
}

Spread spread_work(Arena *arena, Block *block, uint32_t percent)
{
    Spread spread = {0};
    if (block->steps.count == 0)
        return spread;
    Arena *tmp = arena_child(arena);
    const uint8_t *moves = choose_moves(tmp, block, percent);
    uint32_t count = block->steps.count;
    const Step *steps = COPY_ARRAY(tmp, block->steps.items, count);
    Builder b = {arena, block, NONE};
    block->steps.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (moves[i] == MOVE_BY_ADD_IMM && b.zero == NONE) {
            b.zero = block_add_home(arena, block, local_home(1, NONE));
            block_add_constant(arena, block, (Place){b.zero, 0}, 0, 1, steps[i].inst);
        }
        if (moves[i] == STAY)
            PUSH(arena, &block->steps, steps[i]);
        else if (add_moved(&b, steps[i], moves[i]))
            ++*(moves[i] == MOVE_SPLIT ? &spread.split : &spread.constants);
    }
    arena_free(tmp);
    return spread;
}
