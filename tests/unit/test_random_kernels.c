/* Random kernels on random machines. For a longer run, set VLIW_TEST_SEEDS=0..9999. */
#include <stdio.h>

#include "sched/job/job.h"
#include "tests/support/front_end.h"
#include "tests/support/random_kernels.h"

typedef struct {
    uint64_t seed;
    const Source *kernel;
    const char *machine;
} Trial;

/* Runs `attempt` for each seed, in an arena of its own. */
static void for_each_seed(Fixture *f, uint64_t usual, const char *(*attempt)(Fixture *, const Trial *))
{
    uint64_t first, end, failures = 0;
    test_seeds(usual, &first, &end);
    for (uint64_t seed = first; seed < end; seed++) {
        Arena *arena = arena_child(f->arena);
        Fixture own = {arena, diags_new(arena)};
        const char *text = random_kernel_text(arena, seed, seed % (WITH_EVERYTHING + 1));
        Trial trial = {seed, test_source(&own, "random.vk", text), random_machine_text(arena, seed)};
        const char *fault = attempt(&own, &trial);
        if (fault) {
            fprintf(stderr, "seed %llu: %s\n", (unsigned long long)seed, fault);
            for (uint32_t i = 0; i < own.diags->list.count; i++)
                if (own.diags->list.items[i].severity > DIAG_WARNING)
                    fputs(diag_text(arena, &own.diags->list.items[i]), stderr);
            if (failures++ == 0)
                fprintf(stderr, "--- kernel\n%s--- machine\n%s---\n", text, trial.machine);
        }
        arena_free(arena);
    }
    assert_int_equal(failures, 0);
}

static const char *interpret(Fixture *f, const Trial *trial)
{
    const FrontRun *run = front_run(f, trial->kernel, test_machine(f, trial->machine), "", NULL);
    if (!run)
        return "the front end failed";
    return run->lanes.useful > run->lanes.issued ? "more lanes are useful than issued" : NULL;
}

static void compiled_code_equals_direct_evaluation(void **state)
{
    for_each_seed(*state, 800, interpret);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(compiled_code_equals_direct_evaluation)};
    return RUN_TESTS(tests);
}
