/* Branchy code through the whole driver: its profile, the cost model, layout and overlap. */
#include <string.h>

#include "sched/driver/branch_model.h"
#include "sched/driver/driver.h"
#include "sched/ir/interpret.h"
#include "sched/ir/lower.h"
#include "sched/ir/profile.h"
#include "sim/support/random.h"
#include "tests/support/ir_checks.h"
#include "tests/support/machines.h"
#include "tests/support/random_code.h"

#define CORE(slots, rest)                                                                \
    "{lanes: 1, scratch: 32, " rest "engines: {core: {slots: " #slots ", ops: [scalar, " \
    "signed, select, const, load, store, branch]}}}"

static const Code *code_on(Fixture *f, const char *machine, const char *text)
{
    const Code *code = try_code(f, test_machine(f, machine), text);
    assert_ok(f, code);
    return code;
}

/* Word k of memory is k. */
static State *counting_input(Fixture *f, const Code *code)
{
    State *state = state_new(f->arena, code->layout.memory_words, code->machine->scratch);
    for (uint32_t k = 0; k < code->layout.memory_words; k++)
        state->memory[k] = k;
    return state;
}

static void assert_runs_alike(Fixture *f, const Code *code, const Program *program,
                              const State *input)
{
    State *want = state_copy(f->arena, input, code->layout.memory_words);
    if (!code_interpret(f->arena, code, want, NULL, NULL, diags_new(f->arena)))
        return;
    const ProgramRun *run = program_run(f->arena, program, input, NULL);
    assert_non_null(run->after);
    assert_memory_equal(run->after->memory, want->memory,
                        code->layout.buffers.items[0].size * sizeof(uint32_t));
}

/* How often `op` issues in a run, with the branches as they are. */
static uint64_t issues(Fixture *f, const char *text, Op op)
{
    const Code *code = code_on(f, CORE(1, ""), text);
    const State *input = counting_input(f, code);
    const Code *lowered = code_lower(f->arena, code_with_profile(f->arena, code, input), f->diags);
    const Compiled *compiled =
        compile_code(f->arena, lowered, &(ScheduleOptions){.scheduler = SCHEDULER_LIST}, f->diags);
    assert_ok(f, compiled);
    const Program *program = compiled->program;
    assert_runs_alike(f, code, program, input);
    const ProgramRun *run = program_run(f->arena, program, input, NULL);
    uint64_t count = 0;
    for (uint32_t b = 0; b < program->bundles.count; b++)
        EACH_SLOT (slot, program, b)
            count += slot->op == op ? run->stats.executions[b] : 0;
    return count;
}

static const char *in_loop(Fixture *f, uint32_t rounds, const char *body)
{
    return arena_printf(f->arena,
                        "buffer inout x[64]\nloop 1\n%%i = phi 0, %%next\n%s\n"
                        "%%next = add %%i, 1\n%%again = lt %%next, %u\nrepeat %%again\n",
                        body, rounds);
}

static void only_the_rare_side_jumps(void **state)
{
    static const char *const tests[] = {"lt %i, 4", "le 4, %i"};
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        const char *body =
            arena_printf(((Fixture *)*state)->arena,
                         "%%c = %s\nif %%c\nstore x[%%i], 7\nelse\nstore x[%%i], 9\nend", tests[i]);
        assert_in_range(issues(*state, in_loop(*state, 64, body), OP_JUMP), 4, 5);
    }
}

static void a_constant_condition_is_not_tested(void **state)
{
    const char *text = "buffer inout x[4]\n%a = load x[1]\nblock\nblock\nif %a\nbreak\nelse\nend\n"
                       "store x[2], 7\nif 1\nbreak 1\nelse\nend\nend\nstore x[3], 9\nend\n";
    assert_int_equal(issues(*state, text, OP_COND_JUMP), 1);
    assert_int_equal(issues(*state, text, OP_JUMP), 0);
}

static void a_loop_with_its_exit_in_the_middle_has_one_jump_a_round(void **state)
{
    const char *text = "buffer inout x[64]\nblock\nloop 1\n%i = phi 0, %next\n%a = load x[%i]\n"
                       "%more = lt %a, 50\nif %more\nelse\nbreak\nend\nstore x[%i], 0\n"
                       "%next = add %i, 1\nrepeat 1\nend\n";
    assert_int_equal(issues(*state, text, OP_COND_JUMP), 51);
    assert_in_range(issues(*state, text, OP_JUMP), 0, 2);
}

static const Inst *nth_of_kind(const Code *code, InstKind kind, uint32_t n)
{
    const Inst *inst = code->insts.items;
    while (inst->kind != kind || n-- > 0)
        inst++;
    return inst;
}

/* The stores decide nothing, and so do not count against the profile's length. */
static void copies_at_one_position_have_their_own_profiles(void **state)
{
    Fixture *f = *state;
    Text body = {.arena = f->arena};
    for (uint32_t k = 0; k < 100; k++)
        text_puts(&body, "store x[0], %i\n");
    text_puts(&body, "%early = lt %i, 5000\nif %early {at=1:1}\nstore x[1], 1\nelse\nend\n"
                     "%late = lt %i, 15000\nif %late {at=1:1}\nstore x[1], 2\nelse\nend");
    const Code *code = code_on(f, CORE(1, ""), in_loop(f, 20000, text_string(&body)));
    code = code_with_profile(f->arena, code, counting_input(f, code));
    assert_true(noted_probability(nth_of_kind(code, INST_IF, 0)) == 0.25);
    assert_true(noted_probability(nth_of_kind(code, INST_IF, 1)) == 0.75);
    assert_true(nth_of_kind(code, INST_LOOP, 0)->rounds == 20000);
}

static bool is_converted(Fixture *f, const char *machine, const char *side)
{
    const char *body = arena_printf(
        f->arena, "%%a = load x[%%i]\n%%odd = and %%a, 1\nif %%odd\n%s\nelse\nend", side);
    const Code *code = code_on(f, machine, in_loop(f, 64, body));
    code = code_with_profile(f->arena, code, counting_input(f, code));
    const bool *converted = model_choose(f->arena, branch_model_new(f->arena, code, true), 1);
    return converted[nth_of_kind(code, INST_IF, 0) - code->insts.items];
}

static void the_model_converts_where_slots_are_idle(void **state)
{
    const char *side = "%b = mul %a, 3\n%c = add %b, 5\n%d = xor %c, %i\nstore x[%i], %d";
    assert_true(is_converted(*state, CORE(8, ""), side));
    assert_false(is_converted(*state, CORE(1, ""), side));
    assert_false(is_converted(*state, CORE(8, ""), "store x[%i], 3 {volatile}"));
}

/* Some conditions become constants. Where that makes the code fault, nothing is compared. */
static const Code *random_with_jumps(Fixture *f, const Machine *machine, uint64_t seed)
{
    Code *code = random_code(f->arena, machine, seed);
    Random random = {seed};
    for (Inst *inst = code->insts.items; inst != END_OF(&code->insts); inst++)
        if (inst->kind == INST_IF && random_below(&random, 5) == 0)
            inst->operands[0] = constant_operand(random_below(&random, 2));
    return code_tidy(f->arena, code);
}

static void code_that_is_tuned_to_one_input_is_right_for_others(void **state)
{
    static const char *const machines[] = {CORE(1, ""), CORE(4, ""), CORE(4, "delay_slots: 2, ")};
    Fixture *f = *state;
    uint32_t overlapped = 0;
    for (uint64_t seed = 0; seed < 90; seed++) {
        const Code *code =
            random_with_jumps(f, test_machine(f, machines[seed % COUNT_OF(machines)]), seed);
        DriverRequest request = {.code = code,
                                 .input = random_code_input(f->arena, code, seed),
                                 .rewrites = seed % 4 ? &(RewriteOptions){0} : NULL,
                                 .schedule = &(ScheduleOptions){.scheduler = SCHEDULER_LIST}};
        DriverResult result;
        assert_ok(f, driver_compile(f->arena, &request, &result, f->diags));
        for (uint64_t other = 0; other < 8; other++)
            assert_runs_alike(f, code, result.best.compiled->program,
                              random_code_input(f->arena, code, seed + 1000 * other));
        for (uint32_t i = 0; i < result.optimization.changes.count; i++)
            overlapped += strcmp(result.optimization.changes.items[i].rewrite, "overlap") == 0;
    }
    assert_true(overlapped >= 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(only_the_rare_side_jumps),
        TEST(a_constant_condition_is_not_tested),
        TEST(a_loop_with_its_exit_in_the_middle_has_one_jump_a_round),
        TEST(copies_at_one_position_have_their_own_profiles),
        TEST(the_model_converts_where_slots_are_idle),
        TEST(code_that_is_tuned_to_one_input_is_right_for_others)};
    return RUN_TESTS(tests);
}
