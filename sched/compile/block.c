#include "sched/compile/block.h"

Home local_home(uint32_t words, uint32_t inst)
{
    return (Home){.words = words, .shared = NONE, .inst = inst, .memory = NONE, .older = NONE};
}

uint32_t block_add_home(Arena *arena, Block *block, Home home)
{
    PUSH(arena, &block->homes, home);
    return block->homes.count - 1;
}

Step step_new(Op op, Purpose purpose, uint32_t inst)
{
    return (Step){.slot = {.op = (uint8_t)op, .origin = NONE},
                  .home = {NONE, NONE, NONE, NONE},
                  .inst = inst,
                  .purpose = (uint8_t)purpose};
}

void step_set_place(Step *step, unsigned k, Place place)
{
    step->home[k] = place.home;
    *(k == DEST ? &step->slot.dest : &step->slot.source[k]) = place.offset;
}

void step_set_constant(Step *step, unsigned k, uint32_t word)
{
    step->slot.source[k] = word;
    step->slot.immediates |= (uint8_t)(1U << k);
}

Slot step_slot(const Step *step, const uint32_t *addresses)
{
    Slot slot = step->slot;
    for (unsigned k = 0; k < STEP_OPERANDS; k++)
        if (step->home[k] != NONE)
            *(k == DEST ? &slot.dest : &slot.source[k]) += addresses[step->home[k]];
    return slot;
}

/* No machine has a move. These copy when every source is the value itself, or else when the
 * second is the constant 0. */
static const Op copies_itself[] = {OP_OR, OP_AND, OP_MIN, OP_MAX, OP_SELECT, OP_ADD_IMM};
static const Op copies_with_zero[] = {OP_ADD, OP_XOR, OP_SUB, OP_SHL};

static Op quickest(const Machine *machine, const Op *ops, size_t count, bool vector, Op best)
{
    for (size_t i = 0; i < count; i++) {
        Op op = vector ? op_vector_form(ops[i]) : ops[i];
        if (!machine_has(machine, op) || op_is_vector(op) != vector)
            continue;
        OpTiming timing = machine->ops[op];
        if (best == OP_COUNT ||
            timing.latency + timing.hold < machine->ops[best].latency + machine->ops[best].hold)
            best = op;
    }
    return best;
}

/* A step that copies `from`, which is a constant if it has no home. */
static bool add_identity(Arena *arena, Block *block, Step step, Place to, Place from, bool vector)
{
    const Machine *machine = block->machine;
    Op plain = quickest(machine, copies_itself, COUNT_OF(copies_itself), vector, OP_COUNT);
    Op op = machine->immediates
                ? quickest(machine, copies_with_zero, COUNT_OF(copies_with_zero), vector, plain)
                : plain;
    if (op == OP_COUNT)
        return false;
    step.slot.op = (uint8_t)op;
    step_set_place(&step, DEST, to);
    for (unsigned k = 0; k < op_info[op].source_count; k++) {
        if (k == 1 && op != plain)
            step_set_constant(&step, k, 0);
        else if (from.home == NONE)
            step_set_constant(&step, k, from.offset);
        else
            step_set_place(&step, k, from);
    }
    PUSH(arena, &block->steps, step);
    return true;
}

Op block_add_copy(Arena *arena, Block *block, Place to, Place from, uint32_t words, uint32_t inst)
{
    Step step = step_new(OP_OR, PURPOSE_COPY, inst);
    if (words > 1 && add_identity(arena, block, step, to, from, true))
        return OP_COUNT;
    for (uint32_t k = 0; k < words; k++, to.offset++, from.offset++)
        if (!add_identity(arena, block, step, to, from, false))
            return OP_OR;
    return OP_COUNT;
}

Op block_add_constant(Arena *arena, Block *block, Place to, uint32_t word, uint32_t words,
                      uint32_t inst)
{
    const Machine *machine = block->machine;
    Step step = step_new(OP_CONST, PURPOSE_REMAKE, inst);
    Place immediate = {NONE, word};
    if (words > 1 && machine->immediates && add_identity(arena, block, step, to, immediate, true))
        return OP_COUNT;
    /* A rewritten word would give a pipelined block two writers. */
    bool by_splat = words > 1 && machine_has(machine, OP_SPLAT) && !block->pipelined;
    step.slot.literal = word;
    for (uint32_t k = 0; k < (by_splat ? 1 : words); k++) {
        Place lane = {to.home, to.offset + k};
        step_set_place(&step, DEST, lane);
        if (machine_has(machine, OP_CONST))
            PUSH(arena, &block->steps, step);
        else if (!machine->immediates ||
                 !add_identity(arena, block, step_new(OP_OR, PURPOSE_REMAKE, inst), lane, immediate,
                               false))
            return OP_CONST;
    }
    if (by_splat) {
        step = step_new(OP_SPLAT, PURPOSE_REMAKE, inst);
        step_set_place(&step, DEST, to);
        step_set_place(&step, 0, to);
        PUSH(arena, &block->steps, step);
    }
    return OP_COUNT;
}

Block *block_reordered(Arena *arena, const Block *block, const uint32_t *order)
{
    Block *copy = COPY_ARRAY(arena, block, 1);
    copy->steps.items = NEW_ARRAY(arena, Step, block->steps.count);
    copy->steps.capacity = block->steps.count;
    for (uint32_t i = 0; i < block->steps.count; i++)
        copy->steps.items[i] = block->steps.items[order[i]];
    return copy;
}
