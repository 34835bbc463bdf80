/* The verifier accepts compiled programs, and every corruption of one is caught or harmless. */
#include <string.h>

#include "sched/driver/driver.h"
#include "sched/ir/lower.h"
#include "sched/lang/kernel.h"
#include "sched/verify/verify.h"
#include "sim/run/simulate.h"
#include "sim/support/random.h"
#include "tests/support/machines.h"

/* `n` is a trip count, which the runs set. */
#define BUFFERS "in n, x[40]; inout m[40]; out y[40]; resident r[3];\n"
#define SLOW "{extends: toy, timing: {load: {latency: 3}, mul: {latency: 2, hold: 2}}}"
#define DELAYED "{extends: toy, delay_slots: 3, timing: {mul: {latency: 2}}}"
#define SHARING                                                                               \
    "{extends: toy, delay_slots: 1, issue: 3, resources: {port: 1}, "                         \
    "operations: {mix: 'x * 3 + y'}, engines: {alu: {slots: 1, ops: [scalar, select, const, " \
    "branch]}, "                                                                              \
    "valu: {slots: 2, ops: [vector, scalar, splat, shuffle, vsum, mix]}}, "                   \
    "timing: {load: {latency: 2, uses: {port: [3]}}, mul: {uses: {port: [1]}}}}"

enum { MOST_ITERATIONS = 14, MUTATIONS = 250 };

typedef struct {
    const Kernel *kernel;
    const Code *code;
    const Program *program;
} Built;

static Built build(Fixture *f, const char *machine, const char *body)
{
    const char *text = arena_printf(f->arena, BUFFERS "kernel { %s }", body);
    Built b = {.kernel = kernel_load(f->arena, test_source(f, "test.vk", text),
                                     test_machine(f, machine), (Strings){0}, NULL, f->diags)};
    assert_ok(f, b.kernel);
    b.code = kernel_compile(f->arena, b.kernel, f->diags);
    assert_ok(f, b.code);
    b.code = code_lower(f->arena, b.code, f->diags);
    assert_ok(f, b.code);
    const Compiled *compiled =
        compile_code(f->arena, b.code, &(ScheduleOptions){.effort = 1}, f->diags);
    assert_ok(f, compiled);
    b.program = compiled->program;
    return b;
}

static Program *copy_of(Arena *arena, const Program *program)
{
    Program *copy = COPY_ARRAY(arena, program, 1);
    copy->slots.items = COPY_ARRAY(arena, program->slots.items, program->slots.count);
    copy->bundles.items = COPY_ARRAY(arena, program->bundles.items, program->bundles.count);
    return copy;
}

/* Moves a slot to the end of bundle `to`, or deletes it if there is no such bundle. */
static void move_slot(Arena *arena, Program *p, uint32_t index, uint32_t to, bool keep_too)
{
    Program old = *p;
    p->slots.items = NULL;
    p->bundles.items = NULL;
    p->slots.count = p->slots.capacity = p->bundles.count = p->bundles.capacity = 0;
    for (uint32_t b = 0; b < old.bundles.count; b++) {
        program_add_bundle(arena, p);
        Bundle bundle = old.bundles.items[b];
        for (uint32_t i = bundle.first_slot; i < bundle.first_slot + bundle.slot_count; i++)
            if (i != index || keep_too)
                program_add_slot(arena, p, old.slots.items[i]);
        if (b == to)
            program_add_slot(arena, p, old.slots.items[index]);
    }
}

static uint32_t bundle_of(const Program *p, uint32_t index)
{
    uint32_t b = 0;
    while (index >= p->bundles.items[b].first_slot + p->bundles.items[b].slot_count)
        b++;
    return b;
}

typedef enum {
    DEST,
    SOURCE,
    LITERAL,
    OPERATION,
    IMMEDIATE,
    ENGINE,
    MOVE,
    REPEAT,
    DELETE,
    KINDS
} Mutation;

static void mutate(Arena *arena, Program *p, Mutation kind, Random *random)
{
    uint32_t index = random_below(random, p->slots.count), step = 1 + random_below(random, 3);
    uint32_t change = random_below(random, 2) ? step : -step;
    Slot *slot = &p->slots.items[index];
    uint32_t k = random_below(random, MAX(op_info[slot->op].source_count, 1));
    if (kind == DEST)
        slot->dest += change;
    else if (kind == SOURCE)
        slot->source[k] += change;
    else if (kind == LITERAL)
        slot->literal += change;
    else if (kind == OPERATION)
        slot->op = (uint8_t)random_below(random, OP_COUNT);
    else if (kind == IMMEDIATE)
        slot->immediates ^= (uint8_t)(1U << k);
    else if (kind == ENGINE)
        slot->engine ^= 1;
    else
        move_slot(arena, p, index, kind == DELETE ? NONE : bundle_of(p, index) + change,
                  kind == REPEAT);
}

/* Whether it gives the kernel's result for every trip count, on large inputs and on small ones. */
static bool runs_right(Arena *arena, Built b, const Program *program)
{
    static const Control control = {.limits[LIMIT_CYCLES] = 100000};
    const BufferPiece *given[5] = {0};
    Diags *diags = diags_new(arena);
    for (uint32_t run = 0; run < 2 * MOST_ITERATIONS; run++) {
        State *want = kernel_prepare(arena, b.kernel, given, run, diags);
        for (uint32_t i = 0; run % 2 && i < want->memory_words; i++)
            want->memory[i] %= 3;
        want->memory[0] = run / 2;
        State *got = state_copy(arena, want, program->layout.memory_words);
        RunStats stats;
        assert_true(kernel_evaluate(arena, b.kernel, want, diags));
        if (!simulate(arena, program, got, NULL, &control, &stats, diags))
            return false;
        for (uint32_t i = 0; i < program->layout.buffers.count; i++) {
            const Buffer *buffer = &program->layout.buffers.items[i];
            if (memcmp(state_buffer(want, buffer), state_buffer(got, buffer),
                       buffer->size * sizeof(uint32_t)) != 0)
                return false;
        }
    }
    return true;
}

static const struct {
    const char *machine, *body;
} kernels[] = {
    {SLOW, "y[0] = (x[0] + x[1]) * (x[2] + r[0]); r[1] = r[2] * x[3]; r[2] = 5;"},
    {"toy", "let v = x[vload(x, 0) & 7]; vstore(y, 0, vec([v[1], 3, v[0], n]) + v);"},
    {SLOW, "for i in 0..4 { m[x[i] & 3] += 1; } y[0] = m[1]; m[0] = 9;"},
    {"{extends: toy, scratch: 20}",
     "let l = []; for i in 0..8 { push(l, vload(x, 4 * i)); } let s = splat(1); "
     "for i in 0..8 { s = s * l[i]; } for i in 0..8 { vstore(y, 4 * i, l[i] ^ s); }"},
    {"takehome", "let v = vload(x, 0); if v & 1 { vstore(y, 0, v * 3 + 7); }"},
    {SLOW, "let s = 0; loop i in 0..n { let a = x[i]; y[i] = a * a * 3 + a; s += a; } r[0] = s;"},
    {SLOW, "loop i in 0..n { m[i + 3] = m[i] * 3; }"},
    {"dsp", "loop i in 0..31 { vstore(y, i, vload(x, i) * r[0]); }"},
    {SLOW, "let a = 0; let b = 0; let c = 0; loop i in 0..n { y[i] = a; a = b; b = c; c = x[i]; }"},
    {SLOW, "loop i in 0..n & 3 { let s = i; loop j in 0..n { s += x[i + j]; } y[i] = s; }"},
    {DELAYED, "loop i in 0..n { y[i] = x[i]; }"},
    {DELAYED, "loop i in 0..31 { y[i] = x[i]; }"},
    {DELAYED, "let i = 0; let s = 1; while i < n { i += 1; s *= 3; } r[0] = s; r[1] = i;"},
    {DELAYED, "loop i in 0..n & 3 { loop j in 0..n { m[j] = i; } y[i] = m[1]; }"},
    {SHARING, "loop i in 0..n { y[i] = x[i] * 5 + m[i]; } r[0] = y[1] * n;"},
};

static void corruptions_are_caught_or_harmless(void **state)
{
    Fixture *f = *state;
    Random random = {1};
    uint32_t caught[KINDS] = {0};
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        Built b = build(f, kernels[i].machine, kernels[i].body);
        assert_true(runs_right(f->arena, b, b.program));
        for (uint32_t n = 0; n < MUTATIONS; n++) {
            Arena *tmp = arena_child(f->arena);
            Diags *diags = diags_new(tmp);
            Program *mutant = copy_of(tmp, b.program);
            mutate(tmp, mutant, n % KINDS, &random);
            bool passes = verify_program(tmp, b.code, mutant, diags);
            const char *said = diags_text(tmp, diags);
            assert_int_equal(strstr(said, "the verifier rejected the schedule: ") != NULL, !passes);
            caught[n % KINDS] += !passes;
            if (passes && !runs_right(tmp, b, mutant))
                fail_msg("mutation %u of kernel %zu went unseen", n, i);
            arena_free(tmp);
        }
    }
    for (Mutation kind = 0; kind < KINDS; kind++)
        assert_true(caught[kind] > 0);
}

static uint32_t find_slot(const Program *program, Op op)
{
    uint32_t index = 0;
    while (program->slots.items[index].op != op)
        index++;
    return index;
}

static void assert_rejected(Fixture *f, Built b, const Program *program, const char *message)
{
    assert_false(verify_program(f->arena, b.code, program, f->diags));
    assert_reported(f, message);
}

static void messages_say_what_was_expected_and_found(void **state)
{
    Fixture *f = *state;
    Built b = build(f, SLOW, "let a = x[0]; let p = a * 3; y[0] = p;");
    uint32_t mul = find_slot(b.program, OP_MUL);
    Program *p = copy_of(f->arena, b.program);
    move_slot(f->arena, p, mul, 2, false);
    assert_rejected(f, b, p, "in bundle 2, mul should find load 'a' (%0, line 2) in word");
    assert_rejected(f, b, p, "but finds nothing yet");
    p = copy_of(f->arena, b.program);
    p->slots.items[mul].source[1] = 4;
    assert_rejected(f, b, p,
                    "should find the constant 3 in its immediate, but finds the constant 4");
    p = copy_of(f->arena, b.program);
    move_slot(f->arena, p, find_slot(p, OP_STORE), NONE, false);
    assert_rejected(f, b, p, "never runs");
}

static void jumps_past_the_last_iteration_must_be_gated(void **state)
{
    Fixture *f = *state;
    Built b = build(f, DELAYED, "loop i in 0..n { y[i] = x[i]; }");
    Program *p = copy_of(f->arena, b.program);
    for (Slot *slot = p->slots.items; slot < p->slots.items + p->slots.count; slot++)
        if (slot->op == OP_MIN && slot_is_overhead(p, slot))
            slot->source[0] = slot->source[1];
    assert_rejected(f, b, p, "cond_jump may be taken after its loop has ended");
}

/* The scheduler has no say here: only the order of two accesses is wrong. */
static void a_load_may_not_pass_a_store_that_it_can_meet(void **state)
{
    Fixture *f = *state;
    Built b = build(f, "toy", "m[r[0]] = 1; r[1] = m[r[2]];");
    Program *p = copy_of(f->arena, b.program);
    move_slot(f->arena, p, find_slot(p, OP_STORE), bundle_of(p, find_slot(p, OP_LOAD)), false);
    assert_rejected(f, b, p, "but finds no store");
}

static void deep_nests_and_long_loops_stay_quick(void **state)
{
    Fixture *f = *state;
    Text body = {.arena = f->arena};
    text_repeat(&body, "loop i in 0..n { ", 40);
    text_puts(&body, "loop j in 0..2000000000 { r[0] += x[0]; }");
    text_repeat(&body, " }", 40);
    Built b = build(f, "dsp", text_string(&body));
    assert_ok(f, verify_program(f->arena, b.code, b.program, f->diags));
}

static void schedules_keep_edges_slots_and_holds(void **state)
{
    Fixture *f = *state;
    const Machine *machine = test_machine(f, "{extends: toy, timing: {load: {hold: 3}}}");
    Graph *graph = graph_new(f->arena, machine);
    for (int i = 0; i < 2; i++)
        PUSH(f->arena, &graph->nodes, graph_node(machine, OP_LOAD));
    PUSH(f->arena, &graph->edges, (Edge){0, 1, 1, EDGE_VALUE, .distance = 0});
    PUSH(f->arena, &graph->edges, (Edge){1, 0, 2, EDGE_VALUE, .distance = 1});
    assert_true(graph_finish(f->arena, graph));
    static const struct {
        uint32_t cycle[2], ii;
        const char *fault;
    } cases[] = {{{0, 3}, 0, NULL},
                 {{0, 3}, 6, NULL},
                 {{5, 8}, 6, NULL},
                 {{3, 0}, 0, "node 1 should wait for node 0 until cycle 4, but issues in cycle 0"},
                 {{0, 2}, 0, "'load' has 1 slot, but cycle 2 needs more"},
                 {{0, 4}, 6, "cycle 0 needs more"},
                 {{0, 9}, 6, "node 0 should wait for node 1"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(verify_schedule(f->arena, graph, cases[i].cycle, cases[i].ii, f->diags),
                         !cases[i].fault);
        if (cases[i].fault)
            assert_reported(f, cases[i].fault);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(corruptions_are_caught_or_harmless),
                                       TEST(messages_say_what_was_expected_and_found),
                                       TEST(jumps_past_the_last_iteration_must_be_gated),
                                       TEST(a_load_may_not_pass_a_store_that_it_can_meet),
                                       TEST(deep_nests_and_long_loops_stay_quick),
                                       TEST(schedules_keep_edges_slots_and_holds)};
    return RUN_TESTS(tests);
}
