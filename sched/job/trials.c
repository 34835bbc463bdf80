#include "sched/job/trials.h"

#include "sched/job/claims.h"
#include "sched/job/counterparts.h"
#include "sched/job/stages.h"
#include "sim/program/typed_words.h"
#include "sim/support/random.h"

bool trials_of_kernel(Arena *arena, Trials *trials, Diags *diags)
{
    trials->given =
        match_buffers(arena, kernel_layout(trials->result->kernel), trials->job->inputs, diags);
    return trials->given != NULL;
}

bool trials_against(Arena *arena, Trials *trials, const Source *kernel, BufferDataList inputs,
                    Diags *diags)
{
    const Program *program = trials->result->program;
    trials->against = job_load_kernel(arena, trials->job, kernel, program->machine, diags);
    if (!trials->against)
        return false;
    const Layout *layout = kernel_layout(trials->against);
    bool matched = check_counterparts(program, layout, kernel->name, diags);
    trials->given = matched ? match_inputs(arena, layout, inputs, diags) : NULL;
    return trials->given != NULL;
}

static bool try_kernel(Arena *arena, const Trials *trials, uint64_t seed, RunStats *stats,
                       Diags *diags)
{
    const Result *result = trials->result;
    const State *before = kernel_prepare(arena, result->kernel, trials->given, seed, diags);
    if (!before)
        return false;
    Job job = *trials->job;
    job.expected = (BufferDataList){0}; /* which is for the first seed */
    before = kernel_add_tables(arena, result->kernel, result->compiled->code, before);
    Version version = {.compiled = result->compiled};
    const ProgramRun *run =
        run_and_check(arena, &job, result->kernel, version, before, NULL, diags);
    if (run)
        *stats = run->stats;
    return run != NULL;
}

/* The kernel says what the elements are. */
static bool check_counterpart_result(const Program *program, const Buffer *wanted, const State *got,
                                     const State *right, Diags *diags)
{
    Buffer found = counterpart(program, wanted);
    return check_buffer(&found, got, state_buffer(right, wanted), buffer_elements(wanted),
                        "the kernel", slot_location(program, NULL), diags);
}

static bool try_against(Arena *arena, const Trials *trials, uint64_t seed, RunStats *stats,
                        Diags *diags)
{
    const Program *program = trials->result->program;
    const Layout *layout = kernel_layout(trials->against);
    State *right = kernel_prepare(arena, trials->against, trials->given, seed, diags);
    if (!right)
        return false;
    State *state = counterpart_state(arena, program, trials->result->before, layout, right);
    const Control *control = trials->job->schedule.control;
    if (!claims_hold(arena, trials->result, state, control, diags) ||
        !simulate(arena, program, state, NULL, control, stats, diags) ||
        !kernel_evaluate(arena, trials->against, right, diags))
        return false;
    bool same = true;
    for (uint32_t i = 0; i < layout->buffers.count; i++) {
        const Buffer *buffer = &layout->buffers.items[i];
        if (is_interface(buffer) && buffer->role != ROLE_IN)
            same &= check_counterpart_result(program, buffer, state, right, diags);
    }
    return same;
}

static State *randomized(Arena *arena, const State *given, MemoryRanges ranges, uint64_t seed)
{
    State *state = state_copy(arena, given, 0);
    Random random = {mix64(seed)};
    for (uint32_t i = 0; i < ranges.count; i++)
        for (uint32_t address = ranges.items[i].first; address <= ranges.items[i].last; address++)
            state->memory[address] = random_word(&random);
    return state;
}

static bool try_randomized(Arena *arena, const Trials *trials, uint64_t seed, RunStats *stats,
                           Diags *diags)
{
    const Result *result = trials->result;
    const Control *control = trials->job->schedule.control;
    State *before = randomized(arena, result->before, trials->randomized, seed);
    State *after = state_copy(arena, before, result->program->layout.memory_words);
    if (!claims_hold(arena, result, before, control, diags) ||
        !simulate(arena, result->program, after, NULL, control, stats, diags))
        return false;
    return !result->original ||
           (simulate(arena, result->original, before, NULL, control, &(RunStats){0}, diags) &&
            same_as_original(result, after, before, diags));
}

/* Whether a buffer of the baseline is an input that neither --in nor --fixed speaks of. */
static bool is_open_input(Arena *arena, const Trials *trials, const Buffer *buffer)
{
    if (!is_interface(buffer) || buffer->whole || buffer->role == ROLE_OUT)
        return false;
    const Layout *layout = &trials->baseline->result->program->layout;
    for (uint32_t i = 0; i < trials->job->inputs.count; i++) {
        const Buffer *given =
            layout_find(layout, buffer_base_name(arena, trials->job->inputs.items[i].buffer));
        if (given == buffer ||
            (given->whole && (given->role == ROLE_RESIDENT) == (buffer->role == ROLE_RESIDENT)))
            return false;
    }
    const Claims *claims = trials->result->claims;
    uint32_t address = counterpart(trials->result->program, buffer).address;
    for (uint32_t i = 0; claims && buffer->role != ROLE_RESIDENT && i < claims->fixed.count; i++)
        if (claims->fixed.items[i].first < address + buffer->size &&
            claims->fixed.items[i].last >= address)
            return false;
    return true;
}

bool trials_have_data(Arena *arena, const Trials *trials)
{
    Buffers buffers = trials->baseline->result->program->layout.buffers;
    for (uint32_t i = 0; i < buffers.count; i++)
        if (is_open_input(arena, trials, &buffers.items[i]))
            return true;
    return trials->randomized.count > 0;
}

static TrialOutcome try_baseline(Arena *arena, const Trials *trials, uint64_t seed, RunStats *stats,
                                 Difference *difference, Diags *diags)
{
    const Baseline *baseline = trials->baseline;
    const Control *control = trials->job->schedule.control;
    State *input = randomized(arena, baseline->result->before, trials->randomized, seed);
    Buffers buffers = baseline->result->program->layout.buffers;
    for (uint32_t i = 0; trials->randomized.count == 0 && i < buffers.count; i++)
        if (is_open_input(arena, trials, &buffers.items[i]))
            buffer_randomize(input, &buffers.items[i], seed, i);
    const State *want = baseline_run(arena, baseline, input, control, diags_new(arena));
    if (!want)
        return TRIAL_SKIPPED;
    return baseline_test(arena, baseline, trials->result, input, want, control, stats, difference,
                         diags)
               ? TRIAL_PASSED
               : TRIAL_FAILED;
}

Difference trials_difference(Arena *arena, const Trials *trials, uint64_t seed)
{
    Difference difference = {0};
    try_baseline(arena, trials, seed, &(RunStats){0}, &difference, diags_new(arena));
    return difference;
}

TrialOutcome trials_try_seed(Arena *arena, const Trials *trials, uint64_t seed, uint64_t *cycles,
                             Diags *diags)
{
    RunStats stats = {0};
    TrialOutcome outcome = TRIAL_FAILED;
    if (trials->baseline)
        outcome = try_baseline(arena, trials, seed, &stats, &(Difference){0}, diags);
    else if (trials->result->kernel ? try_kernel(arena, trials, seed, &stats, diags)
             : trials->against      ? try_against(arena, trials, seed, &stats, diags)
                                    : try_randomized(arena, trials, seed, &stats, diags))
        outcome = TRIAL_PASSED;
    *cycles = stats.cycles;
    return outcome;
}
