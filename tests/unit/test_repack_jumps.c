/* Re-packing across jumps: traces, merged branches and pipelined loops. */
#include "sched/job/stages.h"
#include "sched/raw/survey.h"
#include "sched/repack/repack.h"
#include "tests/support/branchy.h"

enum { SEEDS = 150, INPUTS = 12 };

static Repacked repacked(Fixture *f, const Program *program, RepackOptions options)
{
    Repacked result;
    assert_ok(f, repack_program(f->arena, program, &options, &result, f->diags));
    return result;
}

/* Of a run, for the work that is not dead. */
static uint64_t lower_bound(Fixture *f, const Program *program, const RunStats *run, uint32_t kept)
{
    Result result = {.machine = program->machine, .program = program};
    SurveyOptions options = {run->executions, kept, BOUNDS_FULL, .without_dead_ops = true};
    result.regions = program_survey(f->arena, program, options).regions;
    conclude_bounds(f->arena, &result);
    return result.lower_bound;
}

typedef struct {
    uint32_t pipelined, speculating, risky;
} Tally;

/* Returns the re-pack, or NULL if the program faults. */
static const Program *check_repack(Fixture *f, const Program *program, Random *random,
                                   RepackOptions options, Tally *tally)
{
    const State *given = random_branchy_state(f, program, random, random_below(random, 4) ? 24 : 2);
    RunStats run;
    if (!try_run(f, program, given, &run))
        return NULL;
    options.executions = random_below(random, 8) ? run.executions : NULL;
    if (options.executions && random_below(random, 6) == 0)
        options.trusted = addresses_seen(f->arena, program, given, NULL);
    Repacked result = repacked(f, program, options);
    uint64_t cycles =
        run.cycles - assert_same_run(f, program, result.program, given, options.kept_words, false);
    assert_true(options.balance || cycles >= lower_bound(f, program, &run, options.kept_words));
    for (uint32_t i = 0; i < INPUTS && !result.trusted; i++)
        assert_same_run(f, program, result.program, random_branchy_state(f, program, random, 1 + i),
                        options.kept_words, result.extra_cycles > 0);
    tally->pipelined += result.pipelined_loops > 0;
    tally->speculating += result.speculates;
    tally->risky += result.extra_cycles > 0;
    return result.program;
}

/* A re-pack without pipelining is a tightly packed program, and is re-packed in its turn. */
static void programs_with_jumps_keep_their_results(void **state)
{
    Tally tally = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Fixture own = {arena_child(((Fixture *)*state)->arena), ((Fixture *)*state)->diags},
                *f = &own;
        Random random = {seed};
        const char *text = random_branchy_text(f, &random);
        const Program *program = test_program(f, text);
        const uint32_t kept[] = {0, 0, 0, 0, 8, program->machine->scratch};
        RepackOptions options = {.kept_words = kept[random_below(&random, COUNT_OF(kept))],
                                 .balance = seed % 5 == 0};
        for (uint32_t pass = 0; program && pass < 2; pass++) {
            options.schedule.no_pipeline = pass == 0 && seed % 2;
            program = check_repack(f, program, &random, options, &tally);
        }
        arena_free(own.arena);
    }
    assert_true(tally.pipelined > SEEDS / 5 && tally.speculating > SEEDS / 2 && tally.risky > 0);
}

/* Whatever the checker lets through must run as the original does. */
static void corruptions_on_any_path_are_rejected(void **state)
{
    uint32_t rejected = 0, passed = 0;
    for (uint64_t seed = 0; seed < SEEDS / 3; seed++) {
        Fixture own = {arena_child(((Fixture *)*state)->arena), NULL}, *f = &own;
        own.diags = diags_new(own.arena);
        Random random = {seed};
        const Program *old = test_program(f, random_branchy_text(f, &random));
        RunStats run;
        if (!try_run(f, old, random_branchy_state(f, old, &random, 24), &run))
            continue;
        Repacked good;
        Equivalence claim;
        assert_ok(f, repack_unverified(f->arena, f->arena, old,
                                       &(RepackOptions){.executions = run.executions}, &good,
                                       &claim, f->diags));
        for (uint32_t i = 0; i < 30; i++) {
            claim.programs[NEW_SIDE] = corrupted(f, good.program, &random);
            bool accepted = verify_equivalence(f->arena, &claim, diags_new(f->arena));
            for (uint32_t k = 0; accepted && k < INPUTS; k++)
                assert_same_run(f, old, claim.programs[NEW_SIDE],
                                random_branchy_state(f, old, &random, 2 + 2 * k), 0,
                                good.extra_cycles > 0);
            ++*(accepted ? &passed : &rejected);
        }
        arena_free(own.arena);
    }
    assert_true(rejected > 2 * passed && passed > 0);
}

/* `new` stands for all of `old`, with every word agreed. */
static bool verify_crossing(Fixture *f, const char *old, const char *new, Match match)
{
    const Program *program = test_program(f, old);
    Words shared = {0};
    for (uint32_t address = 0; address < 64; address++)
        PUSH(f->arena, &shared, address);
    match.agreed = &(uint64_t){UINT64_MAX};
    match.crosses = true;
    Equivalence claim = {{program, test_program(f, new)}, &match, 1, .shared = shared};
    return verify_equivalence(f->arena, &claim, f->diags);
}

#define EXIT "cond_jump $0, end\n"
#define ROUND "$1 = load [$0] | $0 = sub $0, 1\n"

static void each_fault_along_a_path_is_named(void **state)
{
    Fixture *f = *state;
    const char *const hoisting =
        "nop\n" EXIT "$1 = load [$2]\n$3 = add $4, 1\nstore [$3], $1\nend:";
    const char *const sinking = "store [0], $1\nnop\n" EXIT "store [1], $1\nend:";
    const char *const triangle = "cond_jump $0, on\n$1 = add $1, 1\non:\nnop\nstore [0], $1\n";
    const char *const loop = "top:\n" ROUND "store [$0 + 99], $1\nnop\ncond_jump $0, top\n";
    MergedBranch branch = {0, 2};
    const Match plain = {0}, merged = {.merged = {&branch, 1, 1}}, pipelined = {.pipelined = true};
    const struct {
        const char *old, *new;
        Match match;
        const char *fault;
    } cases[] = {
        {hoisting, "$3 = add $4, 1 | " EXIT "$1 = load [$2]\nstore [$3], $1\nend:", plain, NULL},
        {hoisting, "$3 = add $4, 1 | $1 = load [$2] | " EXIT "store [$3], $1\nend:", plain,
         "a load"},
        {hoisting, "$3 = add $4, 1\n$1 = load [$2]\nstore [$3], $1\n", plain, "its condition"},
        {sinking, "cond_jump $0, stub\nstore [0], $1\nstore [1], $1 | halt\nstub: store [0], $1\n",
         plain, NULL},
        {sinking, EXIT "store [0], $1\nstore [1], $1\nend:", plain, "the stores differ"},
        {sinking, "store [0], $1\nnop\nnop\n" EXIT "store [1], $1\nend:", plain, "take longer"},
        {triangle, "$2 = add $1, 1\n$1 = select $0, $1, $2\nstore [0], $1\n", merged, NULL},
        {triangle, "$2 = add $1, 1\n$1 = select $0, $2, $1\nstore [0], $1\n", merged,
         "the stores differ"},
        {"cond_jump $0, on\n$1 = div 1, $1\non:\nnop\n", "nop\n", merged, "does more than"},
        {loop, ROUND "cond_jump $0, 3\nstore [$0 + 99], $1 | halt\nstore [$0 + 99], $1 | jump 0\n",
         pipelined, NULL},
        {loop, ROUND "cond_jump $0, 3\nhalt\nstore [$0 + 99], $1 | jump 0\n", pipelined,
         "the stores differ"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bool accepted = verify_crossing(f, cases[i].old, cases[i].new, cases[i].match);
        if (cases[i].fault) {
            assert_false(accepted);
            assert_reported(f, cases[i].fault);
        } else {
            assert_ok(f, accepted);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(programs_with_jumps_keep_their_results),
        TEST(corruptions_on_any_path_are_rejected),
        TEST(each_fault_along_a_path_is_named),
    };
    return RUN_TESTS(tests);
}
