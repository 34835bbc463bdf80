/* Every loop transformation leaves random nests with the results that direct evaluation gives. */
#include <stdio.h>
#include <stdlib.h>

#include "sched/ir/interpret.h"
#include "sched/ir/lower.h"
#include "sched/job/trials.h"
#include "sched/nest/loop_plan.h"
#include "sched/nest/transform.h"
#include "sim/support/random.h"
#include "tests/support/independence.h"
#include "tests/support/ir_checks.h"
#include "tests/support/jobs.h"
#include "tests/support/machines.h"
#include "tests/support/mixed_nests.h"
#include "tests/support/random_machines.h"
#include "tests/support/random_nests.h"

enum { USUAL_SEEDS = 120, LONGEST_CHAIN = 3, LARGEST_FACTOR = 9, LARGEST_CODE = 1500 };
enum { USUAL_MIXED = 100, USUAL_PROGRAMS = 14, OTHER_INPUTS = 20 };

static const char *const machines[] = {"toy", "dsp", "{extends: toy, lanes: 2}",
                                       "{extends: toy, lanes: 1}",
                                       "{extends: toy, lanes: 3, address_offsets: false}"};

typedef struct {
    Fixture f;
    uint64_t seed;
    Random random;
    RandomNest nest;
    RewriteSet disabled;
    const State *inputs[LONGEST_LOOP + 1]; /* by length; NULL where the source faults */
    State *results[LONGEST_LOOP + 1];
    uint32_t *applied; /* by rewrite */
} NestTrial;

static const Code *cleaned(NestTrial *t, const Code *code)
{
    Pipeline pipeline = {.code = code, .tuning.enabled = EXACT_REWRITES & ~t->disabled};
    nest_clean(t->f.arena, &pipeline);
    return pipeline.code;
}

static bool has_results(const NestTrial *t, const State *state, uint32_t length)
{
    const Layout *layout = kernel_layout(t->nest.kernel);
    for (const Buffer *b = layout->buffers.items; b != END_OF(&layout->buffers); b++)
        if (b->role != ROLE_TEMP &&
            memcmp(state_buffer(state, b), state_buffer(t->results[length], b),
                   b->size * sizeof(uint32_t)) != 0)
            return false;
    return true;
}

static bool agrees(NestTrial *t, const Code *code, uint32_t length)
{
    Arena *tmp = arena_child(t->f.arena);
    State *state = state_copy(tmp, t->inputs[length], code->layout.memory_words);
    /* Watching is slow, and long loops show the most. */
    bool ends = length == LONGEST_LOOP || length == t->seed % LONGEST_LOOP
                    ? runs_as_independent(tmp, code, state)
                    : code_interpret(tmp, code, state, NULL, NULL, diags_new(tmp));
    bool same = ends && has_results(t, state, length);
    arena_free(tmp);
    return same;
}

static void report(NestTrial *t, const Code *before, const Code *after, const char *step,
                   uint32_t length)
{
    (void)fprintf(stderr, "%s\n%s\n%s\n", t->nest.text, code_text(&t->f, before),
                  code_text(&t->f, after));
    fail_msg("seed %llu: %s is wrong for the length %u", (unsigned long long)t->seed, step, length);
}

/* Every length is tried, so each factor meets 0, 1 and one either side of itself. */
static void check(NestTrial *t, const Code *before, const Code *after, const char *step)
{
    for (uint32_t length = 0; length <= LONGEST_LOOP; length++)
        if (t->inputs[length] && !agrees(t, after, length))
            report(t, before, after, step, length);
}

/* Only a program runs ahead, so only this shows whether `harmless` is true. */
static void check_compiled(NestTrial *t, const Code *before, const Code *lowered)
{
    ScheduleOptions options = {.scheduler = SCHEDULER_LIST, .effort = 1};
    const Compiled *compiled = compile_code(t->f.arena, lowered, &options, t->f.diags);
    assert_ok(&t->f, compiled);
    for (uint32_t length = 0; length <= LONGEST_LOOP; length++) {
        if (!t->inputs[length])
            continue;
        const ProgramRun *run = program_run(t->f.arena, compiled->program, t->inputs[length], NULL);
        if (!run->after || !has_results(t, run->after, length))
            report(t, before, lowered, "the program", length);
    }
}

/* The code after `id`, in a random form, or NULL if it does not apply. */
static const Code *transformed(NestTrial *t, const LoopTree *tree, uint32_t index, RewriteId id)
{
    TransformRequest request = {.tree = tree,
                                .loop = &tree->loops.items[index],
                                .factor = 1 + random_below(&t->random, LARGEST_FACTOR),
                                .form = random_below(&t->random, MOST_FORMS)};
    if (id == REWRITE_VECTORIZE && !random_below(&t->random, 3))
        request.factor += tree->code->machine->lanes - 1;
    const Code *code = transform_of(id)(t->f.arena, &request, &(Obstacle){0});
    if (!code && request.form) {
        request.form = 0;
        code = transform_of(id)(t->f.arena, &request, &(Obstacle){0});
    }
    if (!code)
        return NULL;
    t->applied[id]++;
    check(t, tree->code, code,
          arena_printf(t->f.arena, "%s of loop %u by %u in form %u", rewrite_info[id].name, index,
                       request.factor, request.form));
    return code;
}

/* Tries every transformation on every loop, and returns one of the results. */
static const Code *try_all(NestTrial *t, const Code *code)
{
    const LoopTree *tree = loop_tree(t->f.arena, code);
    const Code *chosen = NULL;
    for (uint32_t i = 0, results = 0; tree && i < tree->loops.count; i++) {
        for (RewriteId id = 0; id < REWRITE_COUNT; id++) {
            const Code *next = transform_of(id) ? transformed(t, tree, i, id) : NULL;
            if (next && next->insts.count < LARGEST_CODE && !random_below(&t->random, ++results))
                chosen = next;
        }
    }
    return chosen;
}

/* Returns for how many lengths the source does not fault. */
static uint32_t prepare_inputs(NestTrial *t)
{
    uint32_t count = 0;
    for (uint32_t length = 0; length <= LONGEST_LOOP; length++) {
        State *input = random_nest_input(&t->f, &t->nest, length);
        t->results[length] = state_copy(t->f.arena, input, 0);
        if (!kernel_evaluate(t->f.arena, t->nest.kernel, t->results[length], diags_new(t->f.arena)))
            continue;
        t->inputs[length] = kernel_add_tables(t->f.arena, t->nest.kernel, t->nest.code, input);
        count++;
    }
    return count;
}

/* A step of a plan transforms all the copies of a loop, some of them in one batch. */
static void try_steps_on_twins(NestTrial *t)
{
    Pipeline labelled = {.code = t->nest.code, .tuning.enabled = EXACT_REWRITES};
    take_step(t->f.arena, &labelled, (PlanStep){0}, NULL);
    take_step(t->f.arena, &labelled, (PlanStep){.form = TWINS_ALIKE}, NULL);
    labelled.arena = NULL;
    for (RewriteId id = 0; id < REWRITE_COUNT; id++) {
        Pipeline p = labelled;
        PlanStep step = {1 + random_below(&t->random, 2), id, MAX(p.code->machine->lanes, 2), 0};
        if (transform_of(id) && take_step(t->f.arena, &p, step, NULL))
            check(t, labelled.code, p.code, rewrite_info[id].name);
    }
}

static void try_chain(NestTrial *t, bool compiles)
{
    const Code *code = cleaned(t, t->seed % 7 ? t->nest.code : t->nest.with_branches);
    check(t, t->nest.code, code, "cleaning");
    for (uint32_t link = 0; link < LONGEST_CHAIN; link++) {
        const Code *next = try_all(t, code);
        if (!next)
            break;
        code = cleaned(t, next);
        check(t, next, code, "cleaning");
    }
    Pipeline rest = {.code = code, .tuning = {.enabled = EXACT_REWRITES, .partials = 4}};
    rest.tuning.enabled &= ~t->disabled;
    rest.tuning.reuse = t->seed % 3 ? 50 : 0;
    pipeline_simplify(t->f.arena, &rest);
    assert_non_null(rest.code);
    check(t, code, rest.code, "the rest of the pipeline");
    if (compiles && rest.code->insts.count < LARGEST_CODE)
        check_compiled(t, code, rest.code);
}

static void try_plain_nest(NestTrial *t)
{
    const Machine *machine = test_machine(&t->f, machines[t->seed % COUNT_OF(machines)]);
    t->nest = random_nest(&t->f, machine, t->seed);
    assert_int_equal(prepare_inputs(t), LONGEST_LOOP + 1);
    try_chain(t, false);
}

static void try_mixed_nest(NestTrial *t)
{
    bool widest = t->seed % 25 == 0;
    const Machine *machine = test_machine(&t->f, widest ? "{extends: dsp, lanes: 64, scratch: 4096}"
                                                        : random_machine_yaml(t->f.arena, t->seed));
    t->nest = nest_of_text(&t->f, machine, mixed_nest_text(t->f.arena, t->seed, !widest));
    /* A transformation may gain by the clean-ups, but must be right without them. */
    for (RewriteId id = 0; t->seed % 4 == 3 && id < REWRITE_COUNT; id++)
        t->disabled |= random_below(&t->random, 2) ? REWRITE_SET(id) : 0;
    if (!prepare_inputs(t))
        return;
    try_chain(t, true);
    try_steps_on_twins(t);
}

static void for_each_seed(Fixture *f, uint64_t usual, void (*try_nest)(NestTrial *),
                          uint32_t *applied)
{
    uint64_t seed = 0, end = 0;
    for (test_seeds(usual, &seed, &end); seed < end; seed++) {
        NestTrial t = {{arena_child(f->arena), f->diags}, seed, {mix64(seed)}, .applied = applied};
        try_nest(&t);
        arena_free(t.f.arena);
    }
}

static void transformations_keep_results(void **state)
{
    uint32_t applied[REWRITE_COUNT] = {0};
    uint64_t first = 0, end = 0;
    for_each_seed(*state, USUAL_SEEDS, try_plain_nest, applied);
    test_seeds(USUAL_SEEDS, &first, &end);
    for (RewriteId id = 0; end - first >= USUAL_SEEDS && id < REWRITE_COUNT; id++)
        if (transform_of(id) && !applied[id])
            fail_msg("'%s' applies to no random nest", rewrite_info[id].name);
}

static void they_suit_the_whole_language_and_any_machine(void **state)
{
    uint32_t applied[REWRITE_COUNT] = {0};
    for_each_seed(*state, USUAL_MIXED, try_mixed_nest, applied);
}

static void check_planned_program(Fixture *f, uint64_t seed)
{
    static const char *const targets[][2] = {{"dsp", ""},
                                             {"toy", "scratch=48"},
                                             {"c62x", ""},
                                             {"takehome", ""},
                                             {"vex", ""},
                                             {"banked", ""},
                                             {"dsp", "delay_slots=2 lanes=4"}};
    const char *const *target = targets[seed % COUNT_OF(targets)];
    const char *text = random_nest_text(f->arena, seed);
    Job job = test_job(f, text, target[0], target[1]);
    job.optimize = true;
    job.schedule.effort = 0;
    job.data_seed = seed;
    Trials trials = {.job = &job, .result = job_run(f->arena, &job, f->diags)};
    bool right = trials.result && trials.result->lower_bound <= trials.result->cycles &&
                 trials_of_kernel(f->arena, &trials, f->diags);
    for (uint64_t other = 0, cycles = 0; right && other < OTHER_INPUTS; other++)
        right = trials_try_seed(f->arena, &trials, other, &cycles, f->diags) == TRIAL_PASSED;
    if (!right)
        (void)fprintf(stderr, "seed %llu on %s %s\n%s\n", (unsigned long long)seed, target[0],
                      target[1], text);
    assert_ok(f, right);
    diags_truncate(f->diags, 0);
}

/* The plan is chosen on one input, with its lengths, and the program is then given others. */
static void planned_programs_suit_every_input(void **state)
{
    Fixture *f = *state;
    uint64_t seed = 0, end = 0;
    for (test_seeds(USUAL_PROGRAMS, &seed, &end); seed < end; seed++) {
        Fixture one = {arena_child(f->arena), f->diags};
        check_planned_program(&one, seed);
        arena_free(one.arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(transformations_keep_results),
                                       TEST(they_suit_the_whole_language_and_any_machine),
                                       TEST(planned_programs_suit_every_input)};
    return RUN_TESTS(tests);
}
