#include "tests/support/tangles.h"

#include <string.h>

enum { ENGINES = 4, PORTS = 2 };

/* What a bundle may hold, whatever the bundles around it do. */
typedef struct {
    uint32_t width[ENGINES]; /* operations at home on each engine */
    uint32_t port_users;
} Allowance;

static uint8_t home_engine(Op op)
{
    return op_is(op, OPF_MEMORY) || op == OP_CONST ? 2
           : op_is(op, OPF_JUMPS | OPF_EFFECT)     ? 3
                                                   : op_is_vector(op);
}

static void add_engine_choice(Fixture *f, OpTiming *timing, uint8_t home, uint8_t other)
{
    uint8_t engines[] = {MIN(home, other), MAX(home, other)};
    timing->engines = COPY_ARRAY(f->arena, engines, 2);
    timing->engine_count = (uint8_t)(1 + (home != other));
    timing->engine = engines[0];
}

/* A user of the port takes it at one of two times, so twice their number fit. */
static void add_uses(Fixture *f, Machine *machine, Op op, Random *random)
{
    ARRAY(ResourceUse) uses = {0};
    if (!op_is(op, OPF_JUMPS) && random_below(random, 5) == 0)
        PUSH(f->arena, &uses, (ResourceUse){ENGINES, (uint16_t)(2 * random_below(random, 2)), 1});
    if (machine->issue)
        PUSH(f->arena, &uses, (ResourceUse){ENGINES + 1, 0, 1});
    machine->ops[op].uses = uses.items;
    machine->ops[op].use_count = uses.count;
}

static void share_resources(Fixture *f, Machine *machine, Random *random)
{
    machine->issue = random_below(random, 2) ? 2 + random_below(random, 4) : 0;
    PUSH(f->arena, &machine->shared, (SharedResource){"port", PORTS});
    if (machine->issue)
        PUSH(f->arena, &machine->shared, (SharedResource){"issue", machine->issue});
    for (Op op = 0; op < OP_COUNT; op++) {
        if (!machine_has(machine, op))
            continue;
        add_uses(f, machine, op, random);
        if (random_below(random, 2))
            add_engine_choice(f, &machine->ops[op], home_engine(op),
                              (uint8_t)random_below(random, ENGINES));
    }
}

static const Machine *narrow_machine(Fixture *f, Random *random, Allowance *allowance)
{
    static const char *const names[ENGINES] = {"alu", "valu", "memory", "flow"};
    Machine *machine = COPY_ARRAY(f->arena, random_full_machine(f, random), 1);
    uint32_t longest_hold = random_below(random, 4) ? 1 : 3;
    machine->memory = (MemoryTiming){0};
    machine->scratch += random_below(random, 2) * 500;
    machine->delay_slots = random_below(random, 2) ? 0 : 1 + random_below(random, 3);
    machine->engine_count = ENGINES;
    machine->issue = 0;
    memset(&machine->shared, 0, sizeof machine->shared);
    allowance->port_users = PORTS / 2;
    for (uint32_t e = 0; e < ENGINES; e++) {
        allowance->width[e] = 1 + random_below(random, e ? 3 : 16);
        machine->engines[e] = (Engine){names[e], (allowance->width[e] + 1) * longest_hold};
    }
    for (Op op = 0; op < OP_COUNT; op++) {
        OpTiming *timing = &machine->ops[op];
        if (!machine_has(machine, op))
            continue;
        *timing = (OpTiming){.latency = timing->latency,
                             .hold = (uint16_t)(random_below(random, 8) ? 1 : longest_hold)};
        add_engine_choice(f, timing, home_engine(op), home_engine(op));
    }
    if (random_below(random, 2))
        share_resources(f, machine, random);
    return machine;
}

/* Takes the operation's share of what is `left`, if there is one. `issued` counts a jump's too. */
static bool take_room(const Machine *machine, Op op, Allowance *left, uint32_t *issued)
{
    const OpTiming *timing = &machine->ops[op];
    bool port = timing->use_count && timing->uses[0].resource == ENGINES;
    if (left->width[home_engine(op)] == 0 || (port && left->port_users == 0) ||
        *issued == machine->issue)
        return false;
    left->width[home_engine(op)]--;
    left->port_users -= port;
    ++*issued;
    return true;
}

static void append_thinned(Fixture *f, Program *to, const Program *from, Allowance allowance,
                           bool jumps)
{
    uint32_t start = to->bundles.count;
    for (uint32_t b = 0; b < from->bundles.count; b++) {
        Allowance left = allowance;
        uint32_t issued = 1;
        program_add_bundle(f->arena, to);
        LAST(&to->bundles).cost = from->bundles.items[b].cost;
        EACH_SLOT (original, from, b) {
            Slot slot = *original;
            if (slot.op == OP_JUMP_INDIRECT)
                slot = (Slot){slot.source[0] % 4 ? OP_JUMP : OP_HALT, .literal = slot.source[0],
                              .origin = NONE};
            slot.literal += op_is(slot.op, OPF_JUMPS) ? start : 0;
            slot.engine = home_engine(slot.op);
            slot.pinned = to->machine->ops[slot.op].engine_count > 1;
            if (op_is(slot.op, OPF_JUMPS) ? jumps : take_room(to->machine, slot.op, &left, &issued))
                program_add_slot(f->arena, to, slot);
        }
    }
}

Program *random_tangle(Fixture *f, Random *random, bool jumps)
{
    Allowance allowance;
    Program *program = NEW(f->arena, Program);
    program->machine = narrow_machine(f, random, &allowance);
    for (uint32_t i = 0; i < 3; i++) {
        const Program *part = random_raw_program(f, program->machine, random);
        program->layout = part->layout;
        append_thinned(f, program, part, allowance, jumps && i == 1);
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

uint64_t assert_same_run(Fixture *f, const Program *old, const Program *new, const State *before,
                         uint32_t kept_words, bool may_be_slower)
{
    RunStats was, is;
    const State *want = try_run(f, old, before, &was);
    if (!want)
        return 0;
    const State *got = try_run(f, new, before, &is);
    assert_non_null(got);
    assert_true(same_outcome(got, want, kept_words));
    assert_true(is.cycles <= was.cycles || may_be_slower);
    return was.cycles - MIN(is.cycles, was.cycles);
}

const Program *corrupted(Fixture *f, const Program *good, Random *random)
{
    Program *bad = COPY_ARRAY(f->arena, good, 1);
    Slot *slots = bad->slots.items = COPY_ARRAY(f->arena, good->slots.items, good->slots.count);
    uint32_t i = random_below(random, good->slots.count);
    uint32_t j = (i + 1 + random_below(random, 6)) % good->slots.count;
    switch (random_below(random, 4)) {
    case 0:
        slots[i] = good->slots.items[j];
        slots[j] = good->slots.items[i];
        break;
    case 1:
        *(op_is(slots[i].op, OPF_JUMPS) ? &slots[i].literal : &slots[i].dest) ^= 1;
        break;
    case 2:
        slots[i].source[random_below(random, 2)] ^= 1;
        break;
    default:
        slots[i] = slots[j];
    }
    return bad;
}
