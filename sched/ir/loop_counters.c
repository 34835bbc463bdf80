#include "sched/ir/loop_counters.h"

#include "sched/ir/nesting.h"

/* The PHI that only counts down for the REPEAT `repeat`, or NONE. */
static uint32_t tested_counter(const Code *code, Nesting nesting, const uint32_t *uses,
                               uint32_t repeat)
{
    const Inst *insts = code->insts.items;
    Operand test = insts[repeat].operands[0];
    if (test.kind != OPERAND_VALUE || insts[test.id].kind != INST_PHI ||
        nesting.parent[test.id] != nesting.parent[repeat] || uses[test.id] != 2)
        return NONE;
    Operand next = insts[test.id].operands[1];
    if (next.kind != OPERAND_VALUE || uses[next.id] != 1 || !inst_is(&insts[next.id], OP_SUB))
        return NONE;
    const Operand *sources = insts[next.id].operands;
    bool counts = same_operand(sources[0], test) && is_word(sources[1], 1);
    return counts ? test.id : NONE;
}

/* By LOOP: the PHI to change, or NONE. NULL if there is none at all. */
static const uint32_t *find_counters(Arena *tmp, const Code *code, Nesting nesting, bool pipelining)
{
    const uint32_t *uses = count_uses(tmp, code);
    uint32_t *counter = words_filled(tmp, code->insts.count, NONE), last_opener = 0;
    bool found = false;
    for (uint32_t id = 0; id < code->insts.count; id++) {
        InstKind kind = code->insts.items[id].kind;
        uint32_t loop = nesting.parent[id];
        if (kind == INST_IF || kind == INST_LOOP) {
            last_opener = id;
        } else if (kind == INST_REPEAT && (!pipelining || last_opener > loop)) {
            counter[loop] = tested_counter(code, nesting, uses, id);
            found |= counter[loop] != NONE;
        }
    }
    return found ? counter : NULL;
}

/* Copies a LOOP and its PHIs, and adds the decrement. Returns the last PHI. */
static uint32_t open_loop(Rebuild *rebuild, uint32_t loop, uint32_t phi)
{
    const Inst *insts = rebuild->from->insts.items;
    Inst like = insts[insts[phi].operands[1].id];
    like.mask = NONE;
    Operand first = rebuild_operand(rebuild, insts[phi].operands[0]), one = constant_operand(1);
    first = is_constant(first)
                ? constant_operand(first.id + 1)
                : code_op(rebuild->to, &like, OP_ADD, (Operand[MAX_SOURCES]){first, one});
    uint32_t id = loop;
    rebuild_copy(rebuild, loop);
    while (insts[id + 1].kind == INST_PHI)
        rebuild_copy(rebuild, ++id);
    rebuild->to->insts.items[rebuild->map[phi].id].operands[0] = first;
    rebuild->map[insts[phi].operands[1].id] =
        code_op(rebuild->to, &like, OP_SUB, (Operand[MAX_SOURCES]){rebuild->map[phi], one});
    return id;
}

static const Code *move_decrements(Arena *arena, Arena *tmp, const Code *code, Nesting nesting,
                                   const uint32_t *counter)
{
    const Inst *insts = code->insts.items;
    Rebuild rebuild = rebuild_begin(tmp, tmp, code);
    for (uint32_t id = 0; id < code->insts.count; id++) {
        uint32_t phi = nesting.parent[id] == NONE ? NONE : counter[nesting.parent[id]];
        uint32_t decrement = phi == NONE ? NONE : insts[phi].operands[1].id;
        if (counter[id] != NONE)
            id = open_loop(&rebuild, id, counter[id]);
        else if (insts[id].kind == INST_REPEAT && decrement != NONE)
            rebuild.map[id] = code_add(rebuild.to, insts[id], &rebuild.map[decrement], 1);
        else if (id != decrement)
            rebuild_copy(&rebuild, id);
    }
    return code_finish(arena, rebuild_end(&rebuild), "loop-counters");
}

const Code *code_count_down_early(Arena *arena, const Code *code, bool pipelining)
{
    Arena *tmp = arena_child(arena);
    Nesting nesting = code_nesting(tmp, code);
    const uint32_t *counter = find_counters(tmp, code, nesting, pipelining);
    if (counter)
        code = move_decrements(arena, tmp, code, nesting, counter);
    arena_free(tmp);
    return code;
}
