/* The "schedule late" half of global code motion (Click, 1995). A constant moves down to the last
 * place that dominates its uses, if a branch can skip that place.
 *
 *     k = const 9                    IF c
 *     IF c                             ...
 *       ...                  =>        k = const 9
 *       store [p], k                   store [p], k
 *
 * What a block needs at once stops just before the branch, so that the block need not wait.
 *
 * The step of a variable moves down likewise, past the last reader of the old value. Then the two
 * can share a word, and its PHI or MERGE needs no copy. */
#include "sched/ir/sink.h"

#include "sched/ir/nesting.h"
#include "sched/ir/validate.h"

/* So many instructions at the start of a block count as needed at once. */
enum { LEADING_INSTS = 8 };

typedef struct {
    const Code *code;
    Nesting nesting;
    uint32_t *first_use, *last_use; /* by value; NONE and 0 until one is seen */
    const bool *steps;              /* by instruction: those to sink; NULL for the constants */
    uint32_t *breaks_before;        /* by instruction */
} Sinker;

static bool is_sinkable(const Inst *inst)
{
    /* Computed words are written straight into a vector's lanes only within its block. */
    for (uint32_t k = 0; inst->kind == INST_BUILD_VECTOR && k < inst->operand_count; k++)
        if (!is_constant(inst->operands[k]))
            return false;
    return inst_is_liftable(inst);
}

static void note_use(Sinker *s, Operand value, uint32_t at)
{
    if (is_constant(value))
        return;
    s->first_use[value.id] = MIN(s->first_use[value.id], at);
    s->last_use[value.id] = MAX(s->last_use[value.id], at);
}

/* The last instruction that dominates the value's uses and lies in no further loop. */
static uint32_t latest_place(const Sinker *s, uint32_t value)
{
    const Inst *insts = s->code->insts.items;
    const uint32_t *parent = s->nesting.parent;
    uint32_t place = s->first_use[value];
    for (uint32_t opener = parent[place]; opener != parent[value]; opener = parent[opener]) {
        uint32_t side_end = s->nesting.target[opener];
        if (place > side_end)
            side_end = s->nesting.target[side_end];
        if (insts[opener].kind == INST_LOOP || s->last_use[value] > side_end)
            place = opener;
    }
    while (insts[place - 1].kind == INST_YIELD || insts[place - 1].kind == INST_OUTPUT)
        place--;
    return place;
}

/* The IF that ends the block before, if `place` comes early in its own. Otherwise `place`. */
static uint32_t ahead_of_branch(const Sinker *s, uint32_t place)
{
    const Inst *insts = s->code->insts.items;
    for (uint32_t id = place; id-- && place - id <= LEADING_INSTS;) {
        if (!is_control(&insts[id]) || insts[id].kind == INST_BLOCK)
            continue;
        uint32_t opener = opens_construct(&insts[id]) ? id : s->nesting.parent[id];
        return insts[opener].kind == INST_IF ? opener : place;
    }
    return place;
}

static bool can_be_skipped(const Sinker *s, uint32_t value, uint32_t place)
{
    const uint32_t *parent = s->nesting.parent;
    for (uint32_t opener = parent[place]; opener != parent[value]; opener = parent[opener])
        if (s->code->insts.items[opener].kind == INST_IF)
            return true;
    return s->breaks_before[place] > s->breaks_before[value];
}

/* The instruction that `id` should come just before, or `id` itself if it stays. */
static uint32_t choose_place(const Sinker *s, uint32_t id)
{
    if (!(s->steps ? s->steps[id] : is_sinkable(&s->code->insts.items[id])) ||
        s->first_use[id] <= id || s->first_use[id] == NONE)
        return id;
    if (s->steps)
        return latest_place(s, id);
    uint32_t place = ahead_of_branch(s, latest_place(s, id));
    return place > id && can_be_skipped(s, id, place) ? place : id;
}

/* Sort keys: instruction i stays at 2i + 1, or moves to 2j, just before instruction j. Users are
 * placed before their operands are. */
static uint64_t *sunk_positions(Arena *tmp, Sinker *s)
{
    uint64_t *position = NEW_ARRAY(tmp, uint64_t, s->code->insts.count);
    for (uint32_t id = s->code->insts.count; id--;) {
        const Inst *inst = &s->code->insts.items[id];
        uint32_t place = choose_place(s, id);
        position[id] = 2ULL * place + (place == id);
        for (uint32_t k = 0; inst->kind != INST_PHI && k < inst->operand_count; k++)
            note_use(s, inst->operands[k], place);
    }
    return position;
}

/* A PHI reads at the ends of its loop. A mask's condition stays where it is. */
static void note_indirect_uses(Sinker *s)
{
    const Code *code = s->code;
    for (uint32_t id = 0; id < code->insts.count; id++) {
        const Inst *inst = &code->insts.items[id];
        if (inst->kind != INST_PHI)
            continue;
        note_use(s, inst->operands[0], s->nesting.parent[id]);
        note_use(s, inst->operands[1], s->nesting.target[s->nesting.parent[id]]);
    }
    for (uint32_t i = 0; i < code->masks.count; i++)
        note_use(s, code->masks.items[i].condition, 0);
}

static Code *sink(Arena *arena, const Code *code, const bool *steps)
{
    Arena *tmp = arena_child(arena);
    uint32_t count = code->insts.count;
    Sinker s = {.code = code,
                .nesting = code_nesting(tmp, code),
                .first_use = words_filled(tmp, count, NONE),
                .last_use = NEW_ARRAY(tmp, uint32_t, count),
                .steps = steps,
                .breaks_before = NEW_ARRAY(tmp, uint32_t, count)};
    for (uint32_t id = 1; id < count; id++)
        s.breaks_before[id] =
            s.breaks_before[id - 1] + (code->insts.items[id - 1].kind == INST_BREAK);
    note_indirect_uses(&s);
    const uint32_t *order = sorted_indices(tmp, sunk_positions(tmp, &s), count);
    Rebuild rebuild = rebuild_begin(arena, tmp, code);
    for (uint32_t i = 0; i < count; i++)
        rebuild_copy(&rebuild, order[i]);
    Code *sunk = rebuild_end(&rebuild);
    arena_free(tmp);
    code_assert_valid(sunk, RULES_PLAIN, "sink");
    return sunk;
}

Code *code_sink_constants(Arena *arena, const Code *code)
{
    return sink(arena, code, NULL);
}

/* An EXIT_PHI does not read its PHI's value. */
static const uint32_t *last_readers(Arena *arena, const Code *code)
{
    uint32_t *last = NEW_ARRAY(arena, uint32_t, code->insts.count);
    for (uint32_t id = 0; id < code->insts.count; id++) {
        const Inst *inst = &code->insts.items[id];
        for (uint32_t k = 0; inst->kind != INST_EXIT_PHI && k < inst->operand_count; k++)
            if (!is_constant(inst->operands[k]))
                last[inst->operands[k].id] = id;
    }
    return last;
}

static bool is_plain_arithmetic(const Machine *machine, const Inst *inst)
{
    return inst->kind == INST_OP && op_is_pure(inst->op) && !op_may_fault(machine, inst->op);
}

typedef struct {
    const Code *code;
    Nesting nesting;
    const uint32_t *uses, *last_reader;
    bool *steps;
    bool serial; /* the machine has one slot */
} StepFinder;

/* On a wide machine, a step moves only if it is as quick as a copy, and nothing else waits for it.
 */
static bool may_come_late(const StepFinder *f, uint32_t id)
{
    const Inst *inst = &f->code->insts.items[id];
    return is_plain_arithmetic(f->code->machine, inst) &&
           (f->serial || (f->uses[id] == 1 && f->code->machine->ops[inst->op].latency <= 1));
}

/* The step for a PHI, if the PHI is read after it; or NONE. */
static uint32_t early_next(const StepFinder *f, uint32_t phi)
{
    Operand next = f->code->insts.items[phi].operands[1];
    bool early = next.kind == OPERAND_VALUE && f->last_reader[phi] > next.id &&
                 f->nesting.parent[next.id] == f->nesting.parent[phi];
    return early && may_come_late(f, next.id) ? next.id : NONE;
}

/* Likewise for a YIELD, in the block from `first` on: a constant step from what is read after it.
 */
static uint32_t early_yield(const StepFinder *f, uint32_t yield, uint32_t first)
{
    const Inst *insts = f->code->insts.items;
    Operand value = insts[yield].operands[0];
    if (value.kind != OPERAND_VALUE || value.id < first || f->uses[value.id] > 1 ||
        !may_come_late(f, value.id) || !op_is_binary(insts[value.id].op))
        return NONE;
    const Operand *x = insts[value.id].operands;
    bool early = !is_constant(x[0]) && is_constant(seen_as_constant(f->code, x[1])) &&
                 f->last_reader[x[0].id] > value.id && insts[value.id + 1].kind != INST_YIELD;
    return early ? value.id : NONE;
}

/* With one slot, what is computed from a step moves along with it. */
static bool follows_step(const StepFinder *f, uint32_t id)
{
    const Inst *inst = &f->code->insts.items[id];
    for (uint32_t k = 0; f->serial && k < inst->operand_count; k++) {
        uint32_t source = inst->operands[k].id;
        if (!is_constant(inst->operands[k]) && f->steps[source] && may_come_late(f, id) &&
            f->nesting.parent[id] == f->nesting.parent[source])
            return true;
    }
    return false;
}

/* NULL if there are none. A pipelined loop needs no copies anyway. */
static const bool *find_early_steps(Arena *tmp, const Code *code, bool pipelining)
{
    StepFinder f = {code,
                    code_nesting(tmp, code),
                    count_uses(tmp, code),
                    last_readers(tmp, code),
                    NEW_ARRAY(tmp, bool, code->insts.count),
                    machine_has_one_slot(code->machine)};
    bool found = false, pipelined = false;
    for (uint32_t id = 0, first = 0; id < code->insts.count; id++) {
        const Inst *inst = &code->insts.items[id];
        first = is_control(inst) ? id : first;
        pipelined = inst->kind == INST_LOOP ? pipelining && loop_is_one_block(code, id) : pipelined;
        uint32_t step = inst->kind == INST_PHI && !pipelined ? early_next(&f, id)
                        : inst->kind == INST_YIELD           ? early_yield(&f, id, first)
                        : follows_step(&f, id)               ? id
                                                             : NONE;
        if (step != NONE)
            found = f.steps[step] = true;
    }
    return found ? f.steps : NULL;
}

const Code *code_sink_steps(Arena *arena, const Code *code, bool pipelining)
{
    Arena *tmp = arena_child(arena);
    const bool *steps = find_early_steps(tmp, code, pipelining);
    if (steps)
        code = sink(arena, code, steps);
    arena_free(tmp);
    return code;
}
