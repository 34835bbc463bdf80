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

/* Returns the new program's cycles, or 0 if the old one faults. */
static uint64_t assert_same_run(Fixture *f, const Program *old, const Program *new,
                                const State *before, uint32_t kept, bool may_be_slower)
{
    RunStats was, is;
    const State *want = try_run(f, old, before, &was);
    if (!want)
        return 0;
    const State *got = try_run(f, new, before, &is);
    assert_non_null(got);
    assert_true(same_outcome(got, want, kept));
    assert_true(is.cycles <= was.cycles || may_be_slower);
    return is.cycles;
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
    uint64_t cycles = assert_same_run(f, program, result.program, given, options.kept_words, false);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(programs_with_jumps_keep_their_results),
    };
    return RUN_TESTS(tests);
}
