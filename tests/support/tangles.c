#include "tests/support/tangles.h"

#include <string.h>

enum { ENGINES = 4 };

/* Each engine can start `width[engine]` operations in every cycle, whatever their holds. */
static const Machine *narrow_machine(Fixture *f, Random *random, uint32_t width[ENGINES])
{
    static const char *const names[ENGINES] = {"alu", "valu", "memory", "flow"};
    Machine *machine = COPY_ARRAY(f->arena, random_full_machine(f, random), 1);
    uint32_t longest_hold = random_below(random, 4) ? 1 : 3;
    machine->memory = (MemoryTiming){0};
    machine->scratch += random_below(random, 2) * 500;
    machine->engine_count = ENGINES;
    for (uint32_t e = 0; e < ENGINES; e++) {
        width[e] = 1 + random_below(random, e ? 3 : 16);
        machine->engines[e] = (Engine){names[e], (width[e] + 1) * longest_hold};
    }
    for (Op op = 0; op < OP_COUNT; op++) {
        machine->ops[op].engine = op_is(op, OPF_MEMORY) || op == OP_CONST ? 2
                                  : op_is(op, OPF_JUMPS | OPF_EFFECT)     ? 3
                                                                          : op_is_vector(op);
        machine->ops[op].hold = (uint16_t)(random_below(random, 8) ? 1 : longest_hold);
    }
    return machine;
}

static void append_thinned(Fixture *f, Program *to, const Program *from,
                           const uint32_t width[ENGINES], bool jumps)
{
    uint32_t start = to->bundles.count;
    for (uint32_t b = 0; b < from->bundles.count; b++) {
        uint32_t used[ENGINES] = {0};
        program_add_bundle(f->arena, to);
        LAST(&to->bundles).cost = from->bundles.items[b].cost;
        EACH_SLOT (original, from, b) {
            Slot slot = *original;
            if (slot.op == OP_JUMP_INDIRECT)
                slot = (Slot){slot.source[0] % 4 ? OP_JUMP : OP_HALT, .literal = slot.source[0],
                              .origin = NONE};
            slot.literal += op_is(slot.op, OPF_JUMPS) ? start : 0;
            uint32_t engine = to->machine->ops[slot.op].engine;
            if (op_is(slot.op, OPF_JUMPS) ? jumps : used[engine]++ < width[engine])
                program_add_slot(f->arena, to, slot);
        }
    }
}

Program *random_tangle(Fixture *f, Random *random, bool jumps)
{
    uint32_t width[ENGINES];
    Program *program = NEW(f->arena, Program);
    program->machine = narrow_machine(f, random, width);
    for (uint32_t i = 0; i < 3; i++) {
        const Program *part = random_raw_program(f, program->machine, random);
        program->layout = part->layout;
        append_thinned(f, program, part, width, jumps && i == 1);
    }
    return program;
}

State *try_run(Fixture *f, const Program *program, const State *before, RunStats *stats)
{
    State *state = state_copy(f->arena, before, 0);
    Control control = {.limits[LIMIT_CYCLES] = 5000};
    return simulate(f->arena, program, state, NULL, &control, stats, diags_new(f->arena)) ? state
                                                                                          : NULL;
}

static bool same_words(const uint32_t *a, const uint32_t *b, uint32_t count)
{
    return count == 0 || memcmp(a, b, count * sizeof *a) == 0;
}

bool same_outcome(const State *a, const State *b, uint32_t kept_words)
{
    return same_words(a->memory, b->memory, a->memory_words) &&
           same_words(a->scratch, b->scratch, kept_words) && a->log.count == b->log.count &&
           same_words(a->log.items, b->log.items, a->log.count);
}
