/* The check on re-packed programs, against results that were made wrong. */
#include "sched/repack/repack.h"
#include "sched/verify/equivalence.h"
#include "tests/support/tangles.h"

static Words all_words(Fixture *f, const Machine *machine)
{
    Words words = {0};
    for (uint32_t address = 0; address < machine->scratch; address++)
        PUSH(f->arena, &words, address);
    return words;
}

static const uint64_t *all_agreed(Fixture *f, const Machine *machine)
{
    uint64_t *bits = NEW_ARRAY(f->arena, uint64_t, machine->scratch / 64 + 1);
    for (uint32_t i = 0; i <= machine->scratch / 64; i++)
        bits[i] = UINT64_MAX;
    return bits;
}

static bool verify(Fixture *f, const Program *old, const Program *new, const Match *matches,
                   uint32_t count)
{
    Equivalence claim = {{old, new}, matches, count, all_words(f, old->machine), .kept_words = 0};
    return verify_equivalence(f->arena, &claim, f->diags);
}

static bool verify_straight(Fixture *f, const Program *old, const Program *new)
{
    return verify(f, old, new, &(Match){{0, 0}, .agreed = all_agreed(f, old->machine)}, 1);
}

static void corruptions_that_a_run_shows_are_rejected(void **state)
{
    Fixture *f = *state;
    uint32_t rejected = 0;
    for (uint64_t seed = 0; seed < 60; seed++) {
        Random random = {seed};
        const Program *old = random_tangle(f, &random, false);
        const State *before = random_raw_state(f, old, &random);
        const State *want = try_run(f, old, before, &(RunStats){0});
        Repacked good;
        assert_ok(f, repack_program(f->arena, old, &(RepackOptions){0}, &good, f->diags));
        for (int i = 0; want && good.program->slots.count && i < 15; i++) {
            const Program *bad = corrupted(f, good.program, &random);
            if (verify_straight(f, old, bad)) {
                const State *got = try_run(f, bad, before, &(RunStats){0});
                assert_true(got && same_outcome(got, want, 0));
            } else {
                assert_reported(f, "the verifier rejected");
                rejected++;
            }
        }
    }
    assert_true(rejected > 200);
}

#define FLOW ".set engines.alu.ops=[scalar,branch,pause,trace_write]\n"

static void each_kind_of_difference_is_named(void **state)
{
    Fixture *f = *state;
    const char *const cases[][3] = {
        {"store [$0], $2\n$3 = load [$1]\n", "$3 = load [$1]\nstore [$0], $2\n", "a load"},
        {"store [$0], $2\nstore [$1], $3\n", "store [$1], $3\nstore [$0], $2\n", "another order"},
        {"store [$0 + 500], $2\nstore [$1], $3\n", "store [$1], $3\nstore [$0 + 500], $2\n",
         "another order"},
        {"store [$0 + 500], $2\n$3 = load [$1]\n", "$3 = load [$1]\nstore [$0 + 500], $2\n",
         "a load"},
        {"store [$0 + 500], $2\nstore [7], $3\n", "store [7], $3\nstore [$0 + 500], $2\n",
         "another order"},
        {"$0 = load [0]\nstore [$0 + 500], $2\n$3 = load [7]\n",
         "$0 = load [0]\n$3 = load [7]\nstore [$0 + 500], $2\n", "a load"},
        {"$1 = and $1, 3\n$0 = add $0, $1\nstore [$1 + 500], $2\nstore [$0], $3\n",
         "$1 = and $1, 3\n$0 = add $0, $1\nstore [$0], $3\nstore [$1 + 500], $2\n",
         "another order"},
        {"store [$0], $2\n", "store [$0], $3\n", "the stores differ"},
        {"store [$0], $2\n", "nop\nstore [$0], $2\n", "take longer"},
        {"$0 = div $1, $2\n", "$0 = div $1, $3\n", "a division"},
        {FLOW "store [$0], $2\npause\n", FLOW "pause\nstore [$0], $2\n", "at a pause"},
        {FLOW "trace_write $0\ntrace_write $1\n", FLOW "trace_write $1\ntrace_write $0\n", "log"},
        {"a:\ncond_jump $0, a\n", "a:\ncond_jump $1, a\n", "its condition"},
        {"a:\ncond_jump $0, a\n", "cond_jump $0, a\na:\n", "leads elsewhere"},
        {"a:\n$1 = add $1, 1\ncond_jump $0, a\n", "a:\ncond_jump $0, a\n", "scratch word 1"},
        {".machine dsp\na:\nnop\n$1 = load [0] | cond_jump $0, a\n",
         ".machine dsp\na:\n$1 = load [0] | cond_jump $0, a\n", "in flight"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Program *old = test_program(f, cases[i][0]);
        assert_ok(f, verify_straight(f, old, old));
        assert_false(verify_straight(f, old, test_program(f, cases[i][1])));
        assert_reported(f, cases[i][2]);
    }
}

static void a_false_claim_that_a_word_is_dead_is_rejected(void **state)
{
    Fixture *f = *state;
    const Program *old = test_program(f, "$1 = add $1, 1 | jump a\na:\nstore [0], $1\n");
    const Program *new = test_program(f, "jump a\na:\nstore [0], $1\n");
    const uint64_t *none = NEW_ARRAY(f->arena, uint64_t, old->machine->scratch / 64 + 1);
    const uint64_t *all = all_agreed(f, old->machine);
    assert_false(
        verify(f, old, new, (Match[]){{{0, 0}, .agreed = all}, {{1, 1}, .agreed = none}}, 2));
    assert_reported(f, "the stores differ");
    assert_false(
        verify(f, old, new, (Match[]){{{0, 0}, .agreed = all}, {{1, 1}, .agreed = NULL}}, 2));
    assert_reported(f, "not checked");
}

static void a_bundle_that_was_not_checked_is_rejected(void **state)
{
    Fixture *f = *state;
    const Program *old = test_program(f, "halt\nstore [0], $1\n");
    const Match matches[] = {{{0, 0}, .agreed = all_agreed(f, old->machine)},
                             {{1, 1}, .agreed = NULL}};
    assert_ok(f, verify(f, old, test_program(f, "halt\n"), matches, 2));
    assert_false(verify(f, old, old, matches, 2));
    assert_reported(f, "bundle 1 of the re-pack was not checked");

    const Program *missing = test_program(f, "missing\n");
    Program *hiding = COPY_ARRAY(f->arena, test_program(f, "store [0], $1\n"), 1);
    hiding->bundles.items[0].missing = true;
    assert_ok(f, verify_straight(f, missing, missing));
    assert_false(verify_straight(f, missing, hiding));
    assert_reported(f, "bundle 0 of the re-pack was not checked");
}

static void matches_must_make_up_both_programs(void **state)
{
    Fixture *f = *state;
    const Program *program = test_program(f, "nop\nnop\nnop\n");
    const uint64_t *all = all_agreed(f, program->machine);
    const uint32_t firsts[][3][SIDES] = {
        {{0, 0}, {1, 1}, {2, 2}}, /* the only right one */
        {{0, 1}, {1, 1}, {2, 2}}, {{1, 0}, {1, 1}, {2, 2}}, {{0, 0}, {1, 2}, {2, 1}},
        {{0, 0}, {2, 1}, {1, 2}}, {{0, 0}, {1, 1}, {1, 2}}, {{0, 0}, {1, 1}, {2, 4}},
        {{0, 0}, {1, 1}, {4, 2}},
    };
    for (size_t i = 0; i < COUNT_OF(firsts); i++) {
        Match matches[3];
        for (size_t m = 0; m < COUNT_OF(matches); m++)
            matches[m] = (Match){{firsts[i][m][OLD_SIDE], firsts[i][m][NEW_SIDE]}, .agreed = all};
        assert_int_equal(verify(f, program, program, matches, 3), i == 0);
        if (i)
            assert_reported(f, "do not make up");
    }
    assert_false(verify(f, program, program, NULL, 0));
    assert_reported(f, "do not make up");
}

#define WIDE                                                    \
    ".set engines.valu.ops=[vector,vfloat,shuffle,vsum]\n.set " \
    "engines.load.ops=[load,store,bytes]\n"
#define DELAYED ".set delay_slots=2\n"

static void new_operations_and_delay_slots_are_followed(void **state)
{
    Fixture *f = *state;
    const char *const cases[][3] = {
        {WIDE "store8 [$0], $2\n$3 = load8 [$0 + 1]\nnop\n",
         WIDE "$3 = load8 [$0 + 1]\nstore8 [$0], $2\n", NULL},
        {WIDE "store16 [$0], $2\n$3 = load8 [$0 + 1]\n",
         WIDE "$3 = load8 [$0 + 1]\nstore16 [$0], $2\n", "a load"},
        {WIDE "store8 [7], $2\n$3 = load [1]\n", WIDE "$3 = load [1]\nstore8 [7], $2\n", "a load"},
        {WIDE "store8 [8], $2\n$3 = load [1]\n", WIDE "$3 = load [1]\nstore8 [8], $2\n", NULL},
        {WIDE "store8 [3], $2\nstore [0], $3\n", WIDE "store [0], $3\nstore8 [3], $2\n",
         "another order"},
        {WIDE "$1 = shl $0, 2\nstore8 [$1 + 4], $2\n$3 = load [$0]\n",
         WIDE "$1 = shl $0, 2\n$3 = load [$0]\nstore8 [$1 + 4], $2\n", NULL},
        {WIDE "$3 = load8 [$0]\n", WIDE "$3 = sload8 [$0]\n", "a load"},
        {WIDE "store8 [$0], $1\n", WIDE "store16 [$0], $1\n", "the stores differ"},
        {WIDE "$3 = add $3, 1\n$8 = vsum $0\nstore [0], $8\n",
         WIDE "$3 = add $3, 1 | $8 = vsum $0\nstore [0], $8\n", "the stores differ"},
        {WIDE "$3 = add $3, 1\n$8 = shuffle $0, $4\nstore [0], $8\n",
         WIDE "$3 = add $3, 1 | $8 = shuffle $0, $4\nstore [0], $8\n", "the stores differ"},
        {WIDE "$8 = shuffle $0, 6\nstore [0], $8\n", WIDE "store [0], $2\n", NULL},
        {"$1 = fadd $0, 0\nstore [0], $1\n", "store [0], $0\n", "the stores differ"},
        {"$3 = fmul $0, $1\n$3 = fadd $3, $2\nstore [0], $3\n",
         "$3 = fmadd $0, $1, $2\nstore [0], $3\n", "the stores differ"},
        {DELAYED "a:\nstore [0], $1\ncond_jump $0, a\nnop\nnop\n",
         DELAYED "a:\ncond_jump $0, a\nstore [0], $1\nnop\n", NULL},
        {DELAYED "a:\nstore [0], $1\ncond_jump $0, a\nnop\nnop\n",
         DELAYED "a:\ncond_jump $0, a\nnop\nnop\nstore [0], $1\n", "from start to end"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Program *old = test_program(f, cases[i][0]);
        assert_ok(f, verify_straight(f, old, old));
        assert_int_equal(verify_straight(f, old, test_program(f, cases[i][1])), !cases[i][2]);
        if (cases[i][2])
            assert_reported(f, cases[i][2]);
    }
    const Program *cut = test_program(f, DELAYED "jump a\nnop\na:\nnop\n");
    const uint64_t *all = all_agreed(f, cut->machine);
    assert_false(
        verify(f, cut, cut, (Match[]){{{0, 0}, .agreed = all}, {{2, 2}, .agreed = all}}, 2));
    assert_reported(f, "a jump is in flight");
}

/* No slot of a result escapes the check, in whichever block it lies. */
static void a_stray_store_is_found_in_every_bundle(void **state)
{
    Fixture *f = *state;
    const char *const lines[] = {"$0 = add $0, 1",
                                 "cond_jump $0, 4",
                                 "$1 = add $1, 1",
                                 "jump 5",
                                 "$1 = add $1, 2",
                                 "cond_jump $1, 0",
                                 "halt"};
    const uint32_t leaders[] = {0, 2, 4, 5, 6};
    const Program *old = NULL;
    for (size_t stray = COUNT_OF(lines) + 1; stray--;) {
        Text text = {.arena = f->arena};
        for (size_t i = 0; i < COUNT_OF(lines); i++)
            text_printf(&text, "%s%s\n", lines[i], i == stray ? " | store [0], $1" : "");
        const Program *new = test_program(f, text_string(&text));
        old = old ? old : new;
        Match matches[COUNT_OF(leaders)];
        for (size_t m = 0; m < COUNT_OF(leaders); m++)
            matches[m] = (Match){{leaders[m], leaders[m]}, .agreed = all_agreed(f, old->machine)};
        assert_int_equal(verify(f, old, new, matches, COUNT_OF(matches)), new == old);
        if (new != old)
            assert_reported(f, "the stores differ");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(corruptions_that_a_run_shows_are_rejected),
        TEST(each_kind_of_difference_is_named),
        TEST(a_false_claim_that_a_word_is_dead_is_rejected),
        TEST(a_bundle_that_was_not_checked_is_rejected),
        TEST(matches_must_make_up_both_programs),
        TEST(new_operations_and_delay_slots_are_followed),
        TEST(a_stray_store_is_found_in_every_bundle),
    };
    return RUN_TESTS(tests);
}
