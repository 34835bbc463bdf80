#include "sched/compile/speculation.h"

enum { GATE_CONDITION = 1 }; /* the gate's other sources are its own previous value */

static bool is_harmless(const Machine *machine, const MachineInst *minst)
{
    Op op = minst->slot.op;
    return minst->harmless || (op_is_pure(op) && !op_may_fault(machine, op));
}

/* For each virtual register, the instructions that write some of it. */
static const Words *find_writers(Arena *arena, const MachineBlock *block)
{
    Words *writers = NEW_ARRAY(arena, Words, block->vregs.count);
    for (uint32_t i = 0; i < block->minsts.count; i++)
        if (block->minsts.items[i].vreg[DEST] != NONE)
            PUSH(arena, &writers[block->minsts.items[i].vreg[DEST]], i);
    return writers;
}

/* What is harmless in the backward slice of the jump. That includes the address of a load that must
 * wait. */
const bool *may_run_ahead(Arena *arena, const MachineBlock *block)
{
    bool *ahead = NEW_ARRAY(arena, bool, block->minsts.count);
    if (!block->runs_ahead)
        return ahead;
    Arena *tmp = arena_child(arena);
    const Words *writers = find_writers(tmp, block);
    bool *needed = NEW_ARRAY(tmp, bool, block->minsts.count);
    Words work = {0};
    PUSH(tmp, &work, block->minsts.count - 1);
    while (work.count) {
        const MachineInst *reader = &block->minsts.items[work.items[--work.count]];
        for (unsigned k = 0; k < MAX_SOURCES; k++) {
            for (uint32_t i = 0; reader->vreg[k] != NONE && i < writers[reader->vreg[k]].count;
                 i++) {
                uint32_t writer = writers[reader->vreg[k]].items[i];
                if (needed[writer])
                    continue;
                needed[writer] = true;
                ahead[writer] = is_harmless(block->machine, &block->minsts.items[writer]);
                PUSH(tmp, &work, writer);
            }
        }
    }
    arena_free(tmp);
    return ahead;
}

/* `min a, b` and `select a, b, a` are both 0 just if a or b is. */
static Op gate_op(const Machine *machine)
{
    if (!machine_has(machine, OP_SELECT))
        return machine_has(machine, OP_MIN) ? OP_MIN : OP_NONE;
    if (!machine_has(machine, OP_MIN))
        return OP_SELECT;
    return overhead_cost(machine, OP_SELECT) < overhead_cost(machine, OP_MIN) ? OP_SELECT : OP_MIN;
}

const MachineBlock *block_with_gate(Arena *arena, const MachineBlock *block)
{
    MachineInst jump = LAST(&block->minsts);
    Op op = gate_op(block->machine);
    if (op == OP_NONE || jump.vreg[0] == NONE)
        return NULL;
    MachineBlock *gated = NEW(arena, MachineBlock);
    *gated = (MachineBlock){.machine = block->machine,
                            .controls = block->controls,
                            .pipelined = true,
                            .runs_ahead = true,
                            .gated = true};
    for (uint32_t h = 0; h < block->vregs.count; h++)
        block_add_vreg(arena, gated, block->vregs.items[h]);
    for (uint32_t i = 0; i + 1 < block->minsts.count; i++)
        PUSH(arena, &gated->minsts, block->minsts.items[i]);
    Subreg open = {block_add_vreg(arena, gated, local_vreg(1, NONE)), 0};
    MachineInst gate = minst_new(op, PURPOSE_JUMP, jump.inst);
    minst_set_subreg(&gate, DEST, open);
    for (unsigned k = 0; k < op_info[op].source_count; k++) {
        minst_set_subreg(&gate, k,
                         k == GATE_CONDITION ? (Subreg){jump.vreg[0], jump.slot.source[0]} : open);
        gate.age[k] = k == GATE_CONDITION ? jump.age[0] : 1;
    }
    minst_set_subreg(&jump, 0, open);
    jump.age[0] = 0;
    PUSH(arena, &gated->minsts, gate);
    PUSH(arena, &gated->minsts, jump);
    return gated;
}

MachineInst first_gate(MachineInst gate)
{
    Subreg condition = {gate.vreg[GATE_CONDITION], gate.slot.source[GATE_CONDITION]};
    for (unsigned k = 0; k < op_info[gate.slot.op].source_count; k++) {
        minst_set_subreg(&gate, k, condition);
        gate.age[k] = gate.age[GATE_CONDITION];
    }
    return gate;
}
