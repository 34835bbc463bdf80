/* The timing rules, faults, and the agreement of the plain and fast simulators. */
#include <string.h>

#include "sim/program/check.h"
#include "sim/run/fast.h"
#include "tests/support/machines.h"
#include "tests/support/programs.h"

typedef struct {
    bool ok;
    State *state;
    RunStats stats;
    const char *messages;
} Outcome;

static Outcome run(Fixture *f, const Program *program, const State *start, const Observer *observer,
                   const Control *control)
{
    Outcome o = {.state = state_copy(f->arena, start, 0)};
    Diags *diags = diags_new(f->arena);
    o.ok = simulate(f->arena, program, o.state, observer, control, &o.stats, diags);
    o.messages = diags_text(f->arena, diags);
    return o;
}

static Outcome run_text(Fixture *f, const char *text)
{
    const Program *program = test_program(f, text);
    Control control = {.limits[LIMIT_CYCLES] = 100000};
    return run(f, program, program_start(f->arena, program), NULL, &control);
}

static void a_result_is_readable_after_its_latency(void **state)
{
    Fixture *f = *state;
    for (uint32_t latency = 1; latency <= 5; latency++) {
        Text text = {.arena = f->arena};
        text_printf(&text, ".memory 1\n.set timing.mul.latency=%u\n.set timing.store.latency=%u\n",
                    latency, latency);
        text_puts(&text, "$0 = mul 6, 7 | store [0], 9 | ");
        for (uint32_t cycle = 0; cycle <= latency; cycle++)
            text_printf(&text, "$%u = add $0, 0 | $%u = load [0]\nfree\n", 10 + cycle, 20 + cycle);
        text_puts(&text, "nop\n$1 = mul 2, 3");
        Outcome o = run_text(f, text_string(&text));
        for (uint32_t cycle = 0; cycle <= latency; cycle++) {
            assert_int_equal(o.state->scratch[10 + cycle], cycle == latency ? 42 : 0);
            assert_int_equal(o.state->scratch[20 + cycle], cycle == latency ? 9 : 0);
        }
        assert_int_equal(o.state->scratch[1], 6);
        assert_int_equal(o.stats.cycles, latency + 2 + latency);
    }
}

static void writes_land_in_order_and_survive_jumps(void **state)
{
    Outcome o = run_text(*state, ".machine dsp\n"
                                 "$0 = mul 1, 1 | $1 = mul 1, 1 | $2 = mul 1, 1 | $2 = mul 1, 2\n"
                                 "$0 = const 5 | jump on\n"
                                 "missing\n"
                                 "on: $1 = const 5 | $3 = mul 3, 3 | halt\n"
                                 "$3 = const 0");
    assert_memory_equal(o.state->scratch, ((uint32_t[]){1, 5, 2, 9}), 4 * sizeof(uint32_t));
    assert_int_equal(o.stats.cycles, 5);
    assert_int_equal(o.stats.executions[4], 0);
}

static void each_jump_takes_effect_after_its_delay(void **state)
{
    static const struct {
        const char *text;
        uint32_t count, cycles, empty_cycles;
    } cases[] = {
        {"jump end\n$0 = add $0, 1\nfree\n$0 = add $0, 1\n$0 = add $0, 1\nend:", 2, 3, 0},
        {"jump 0 | $0 = const 7\nhalt\n$0 = const 9", 7, 2, 0},
        /* Past the end, each of the 99 jumps that are taken waits two cycles. */
        {"$1 = const 99\ntop: $0 = add $0, 1 | $1 = sub $1, 1 | cond_jump $1, top", 100, 299, 198},
        /* A loop of one bundle: three jumps are always on their way. */
        {"jump top | $1 = const 98\njump top\n"
         "top: $0 = add $0, 1 | $1 = smax $2, 0 | $2 = sub $2, 1 | cond_jump $1, top\n"
         ".data $2 = 98\n.set engines.alu.ops=[scalar, signed, const, branch]",
         102, 104, 0},
    };
    Fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Outcome o = run_text(f, arena_printf(f->arena, ".set delay_slots=2\n%s", cases[i].text));
        assert_true(o.ok);
        assert_int_equal(o.state->scratch[0], cases[i].count);
        assert_int_equal(o.stats.cycles, cases[i].cycles);
        assert_int_equal(o.stats.empty_cycles, cases[i].empty_cycles);
    }
}

static void a_stall_freezes_everything(void **state)
{
    Outcome o = run_text(*state, ".machine dsp\n.set memory.banks=2\n.memory 8\n"
                                 "$0 = mul 6, 7 | $8 = vload [0]\n"
                                 "$1 = add $0, 0\nnop\n$2 = add $0, 0");
    assert_int_equal(o.stats.stall_cycles, 3);
    assert_int_equal(o.stats.cycles, 7);
    assert_int_equal(o.state->scratch[1], 0);
    assert_int_equal(o.state->scratch[2], 42);
}

static void faults_say_where_and_why(void **state)
{
    static const char *const cases[][2] = {
        {".word n\nn = const 999\ntop: $9 = div 7, n | n = sub n, 1 | jump top",
         "p.vasm:3:6: division by zero in cycle 1000, bundle 1, slot 0 ($9 = div 7, n), with n = "
         "0"},
        {".memory 5\n$4 = vload [$0 + 2]", "address 5 is outside memory in cycle 0"},
        {".memory 5\n$4 = vload [-1]", "address 4294967295 is outside"},
        {".machine vex\n.memory 2\n$0 = load16 [3]", "byte address 3 is misaligned"},
        {".machine vex\n.memory 2\nstore8 [8], 1", "byte address 8 is outside memory"},
        {"nop\nmissing", "in cycle 1 the program reached bundle 1"},
        {"nop\ntop: nop\nfree\njump top", "p.vasm:4:1: more than 100,000 cycles: this loop"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Outcome o = run_text(*state, cases[i][0]);
        assert_false(o.ok);
        if (!strstr(o.messages, cases[i][1]))
            fail_msg("expected \"%s\" in:\n%s", cases[i][1], o.messages);
    }
}

static bool declares_read(const Slot *slot, uint32_t word, uint32_t lanes)
{
    for (unsigned k = 0; k < op_info[slot->op].source_count; k++)
        if (word - slot->source[k] < op_source_words(slot->op, k, lanes))
            return true;
    return false;
}

/* Whether two runs differ in anything but the one word in which they started differently. */
static bool differ_beyond(const Outcome *a, const Outcome *b, uint32_t word)
{
    bool differ =
        a->ok != b->ok || a->stats.cycles != b->stats.cycles ||
        memcmp(a->state->memory, b->state->memory, a->state->memory_words * sizeof word) != 0;
    for (uint32_t i = 0; i < a->state->scratch_words; i++)
        differ |= i != word && a->state->scratch[i] != b->state->scratch[i];
    return differ || (a->state->log.count && a->state->log.items[0] != b->state->log.items[0]);
}

static void operations_touch_only_what_they_declare(void **state)
{
    Fixture *f = *state;
    enum { LANES = 3, WORDS = 20 };
    Random random = {0};
    Machine machine = *random_full_machine(f, &random);
    machine.lanes = LANES;
    machine.scratch = WORDS;
    for (Op op = 0; op < OP_COUNT; op++) {
        if (!op_name(&machine, op)) /* a row for an operation of its own that it does not define */
            continue;
        Program program = {.machine = &machine};
        Slot slot = {(uint8_t)op, .dest = 1, {5, 10, 15}, 2, NONE};
        program_add_bundle(f->arena, &program);
        program_add_slot(f->arena, &program, slot);
        program_add_bundle(f->arena, &program);
        State *start = state_new(f->arena, 64, WORDS);
        for (uint32_t i = 0; i < 64; i++)
            start->memory[i] = start->scratch[i % WORDS] = 2 + random_below(&random, 28);
        if (op_is(op, OPF_BYTES)) /* an aligned address */
            start->scratch[slot.source[0]] = 8 - slot.literal;
        Outcome base = run(f, &program, start, NULL, NULL);
        assert_true(base.ok);
        for (uint32_t word = 0; word < WORDS; word++) {
            if (word - slot.dest >= op_result_words(op, LANES))
                assert_int_equal(base.state->scratch[word], start->scratch[word]);
            State *changed = state_copy(f->arena, start, 0);
            changed->scratch[word] = word % 2 ? 0 : 31;
            if (declares_read(&slot, word, LANES))
                continue;
            Outcome other = run(f, &program, changed, NULL, NULL);
            assert_false(differ_beyond(&base, &other, word));
        }
    }
}

static void assert_agree(const Program *program, const Outcome *a, const Outcome *b)
{
    assert_string_equal(a->messages, b->messages);
    assert_int_equal(a->ok, b->ok);
    if (!a->ok)
        return;
    assert_false(differ_beyond(a, b, NONE));
    assert_int_equal(a->stats.empty_cycles, b->stats.empty_cycles);
    assert_int_equal(a->state->log.count, b->state->log.count);
    assert_memory_equal(a->state->log.items, b->state->log.items,
                        a->state->log.count * sizeof(uint32_t));
    assert_memory_equal(a->stats.executions, b->stats.executions,
                        program->bundles.count * sizeof(uint64_t));
}

/* With NULL options it steps, and hops to a second stepper and back all the time. */
static Outcome run_directly(Fixture *f, const Program *program, const State *start,
                            const FastOptions *options, const Control *control)
{
    Outcome o = {true, state_copy(f->arena, start, 0), {0}, NULL};
    Diags *diags = diags_new(f->arena);
    Stepper *stepper = stepper_new(f->arena, program, o.state, control);
    Stepper *spare = stepper_new(f->arena, program, state_copy(f->arena, start, 0), control);
    if (options)
        o.ok = run_fast(stepper, *options, diags);
    while (o.ok && !stepper_done(stepper)) {
        o.ok = stepper_step(stepper, NULL, diags);
        stepper_assign(spare, stepper);
        stepper_assign(stepper, spare);
    }
    o.stats = (RunStats){stepper_total_cycles(stepper), stepper->stall_cycles, stepper->executions,
                         stepper->empty_cycles};
    o.messages = diags_text(f->arena, diags);
    return o;
}

static void mirror_write(void *context, uint64_t cycle, const Write *write, uint32_t old_value)
{
    State *mirror = context;
    uint32_t *word = &(write->memory ? mirror->memory : mirror->scratch)[write->address];
    assert_int_equal(*word, old_value);
    *word = write->value;
    (void)cycle;
}

static void all_simulators_agree(void **state)
{
    Fixture *shared = *state;
    Random random = {2};
    unsigned finished = 0, rounds = 1500;
    for (unsigned round = 0; round < rounds; round++) {
        Fixture *f = &(Fixture){arena_child(shared->arena), shared->diags};
        const Program *program = random_raw_program(f, random_full_machine(f, &random), &random);
        assert_ok(f, program_check(f->arena, program, f->diags));
        const State *start = random_raw_state(f, program, &random);
        Control control = {.limits[LIMIT_CYCLES] =
                               round % 8 ? 5000 : 1 + random_below(&random, 200)};

        State *mirror = state_copy(f->arena, start, 0);
        Outcome observed =
            run(f, program, start, &(Observer){mirror, .write = mirror_write}, &control);
        assert_memory_equal(mirror->scratch, observed.state->scratch,
                            mirror->scratch_words * sizeof(uint32_t));
        Outcome others[] = {
            run(f, program, start, NULL, &control),
            run_directly(f, program, start, NULL, &control),
            run_directly(f, program, start, &(FastOptions){0, UINT64_MAX, false, NULL}, &control),
            run_directly(f, program, start, &(FastOptions){round % 2, round % 4, false, NULL},
                         &control),
            run_directly(f, program, start, &(FastOptions){round % 3, 0, true, NULL}, &control),
        };
        for (size_t i = 0; i < COUNT_OF(others); i++)
            assert_agree(program, &observed, &others[i]);
        finished += observed.ok;
        arena_free(f->arena);
    }
    assert_in_range(finished, rounds / 2, rounds - rounds / 20);
}

/* Each run has other data, so it takes other paths through the blocks, and some runs fault. */
static void decoded_code_serves_later_runs(void **state)
{
    Fixture *shared = *state;
    Random random = {3};
    for (unsigned round = 0; round < 300; round++) {
        Fixture *f = &(Fixture){arena_child(shared->arena), shared->diags};
        const Program *program = random_raw_program(f, random_full_machine(f, &random), &random);
        assert_ok(f, program_check(f->arena, program, f->diags));
        FastOptions options = {4, round % 8, false, code_cache_new(f->arena, program)};
        for (unsigned input = 0; input < 5; input++) {
            const State *start = random_raw_state(f, program, &random);
            Control control = {.limits[LIMIT_CYCLES] = input == 2 ? 10 : 2000};
            Outcome stepped = run(f, program, start, &(Observer){0}, &control);
            Outcome cached = run_directly(f, program, start, &options, &control);
            assert_agree(program, &stepped, &cached);
        }
        code_cache_clear(options.cache);
        arena_free(f->arena);
    }
}

static void holds_cross_indirect_jumps(void **state)
{
    Fixture *f = *state;
    /* A division starts in every second cycle and holds its slot for 8. */
    for (uint32_t slots = 4; slots <= 5; slots++) {
        const Program *program =
            test_program(f, arena_printf(f->arena,
                                         ".machine dsp\n.set engines.alu.slots=%u\n.word q, t\n"
                                         "t = const top\ntop: q = div 12, 3\njump_indirect t",
                                         slots));
        Control control = {.limits[LIMIT_CYCLES] = 1000};
        assert_false(simulate(f->arena, program, program_start(f->arena, program), NULL, &control,
                              &(RunStats){0}, f->diags));
        assert_reported(f, slots == 4 ? "engine 'alu' has no free slot" : "still running");
    }
}

/* Long enough for checkpoints and native code, with results in flight across both. */
static void long_runs_agree(void **state)
{
    Fixture *f = *state;
    const Program *program = test_program(
        f, ".machine dsp\n.memory 8\n.word n, stop, a, b\n.vector v, w\nn = const 200000\n"
           "top: a = mul a, 3 | b = add a, n | v = vload [0] | w = vadd v, w | n = sub n, 1\n"
           "a = xor a, b | v = splat b | vstore [0], w | b = sub n, stop\n"
           "b = div 1, b | cond_jump n, top\n.set timing.div.hold=1");
    State *start = program_start(f->arena, program);
    for (int faulting = 0; faulting < 2; faulting++) {
        start->scratch[1] = faulting ? 5 : UINT32_MAX;
        Outcome plain = run(f, program, start, &(Observer){0}, NULL);
        Outcome fast = run(f, program, start, NULL, NULL);
        assert_int_equal(plain.ok, !faulting);
        assert_agree(program, &plain, &fast);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_result_is_readable_after_its_latency),
        TEST(writes_land_in_order_and_survive_jumps),
        TEST(each_jump_takes_effect_after_its_delay),
        TEST(a_stall_freezes_everything),
        TEST(faults_say_where_and_why),
        TEST(operations_touch_only_what_they_declare),
        TEST(all_simulators_agree),
        TEST(decoded_code_serves_later_runs),
        TEST(holds_cross_indirect_jumps),
        TEST(long_runs_agree),
    };
    return RUN_TESTS(tests);
}
