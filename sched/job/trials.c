#include "sched/job/trials.h"

#include <string.h>

#include "sched/job/claims.h"
#include "sched/job/stages.h"
#include "sim/program/typed_words.h"
#include "sim/support/random.h"

bool trials_of_kernel(Arena *arena, Trials *trials, Diags *diags)
{
    trials->given =
        match_buffers(arena, kernel_layout(trials->result->kernel), trials->job->inputs, diags);
    return trials->given != NULL;
}

/* Whether a program that does the kernel's work must have this buffer too. */
static bool is_interface(const Buffer *buffer)
{
    return buffer->role != ROLE_TEMP && !buffer->hidden && !buffer->constant;
}

/* Where the program keeps a buffer of the kernel, or NULL. */
static const Buffer *counterpart(const Program *program, const Buffer *wanted)
{
    return has_named_buffers(&program->layout) ? layout_find(&program->layout, wanted->name)
                                               : wanted;
}

static bool check_counterpart(const Program *program, const Buffer *wanted, const char *kernel,
                              Diags *diags)
{
    const Buffer *found = counterpart(program, wanted);
    bool resident = wanted->role == ROLE_RESIDENT;
    if (!is_interface(wanted) ||
        (found && found->size == wanted->size && (found->role == ROLE_RESIDENT) == resident))
        return true;
    diag_invalid(diags, slot_location(program, NULL),
                 "%s has a buffer '%s' of %s in %s, and this program has %s", kernel, wanted->name,
                 counted(diags->arena, wanted->size, "word"), resident ? "scratch" : "memory",
                 found ? "a different one" : "none");
    return diag_remedy(diags, "declare the kernel's buffers, with the same names and sizes");
}

bool trials_against(Arena *arena, Trials *trials, const Source *kernel, BufferDataList inputs,
                    Diags *diags)
{
    const Program *program = trials->result->program;
    trials->against = job_load_kernel(arena, trials->job, kernel, program->machine, diags);
    if (!trials->against)
        return false;
    const Layout *layout = kernel_layout(trials->against);
    bool matched = true;
    for (uint32_t i = 0; i < layout->buffers.count; i++)
        matched &= check_counterpart(program, &layout->buffers.items[i], kernel->name, diags);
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
    Buffer found = *wanted;
    found.address = counterpart(program, wanted)->address;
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
    uint32_t room = has_named_buffers(&program->layout) ? 0 : layout->memory_words;
    State *state =
        state_copy(arena, trials->result->before, MAX(room, program->layout.memory_words));
    for (uint32_t i = 0; i < layout->buffers.count; i++) {
        const Buffer *buffer = &layout->buffers.items[i];
        if (is_interface(buffer))
            memcpy(state_buffer(state, counterpart(program, buffer)), state_buffer(right, buffer),
                   buffer->size * sizeof(uint32_t));
    }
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

static bool try_randomized(Arena *arena, const Trials *trials, uint64_t seed, RunStats *stats,
                           Diags *diags)
{
    const Result *result = trials->result;
    const Control *control = trials->job->schedule.control;
    State *before = state_copy(arena, result->before, 0);
    Random random = {mix64(seed)};
    for (uint32_t i = 0; i < trials->randomized.count; i++) {
        MemoryRange range = trials->randomized.items[i];
        for (uint32_t address = range.first; address <= range.last; address++)
            before->memory[address] = random_word(&random);
    }
    State *after = state_copy(arena, before, result->program->layout.memory_words);
    if (!claims_hold(arena, result, before, control, diags) ||
        !simulate(arena, result->program, after, NULL, control, stats, diags))
        return false;
    return !result->original ||
           (simulate(arena, result->original, before, NULL, control, &(RunStats){0}, diags) &&
            same_as_original(result, after, before, diags));
}

bool trials_try_seed(Arena *arena, const Trials *trials, uint64_t seed, uint64_t *cycles,
                     Diags *diags)
{
    RunStats stats = {0};
    bool ok = trials->result->kernel ? try_kernel(arena, trials, seed, &stats, diags)
              : trials->against      ? try_against(arena, trials, seed, &stats, diags)
                                     : try_randomized(arena, trials, seed, &stats, diags);
    *cycles = stats.cycles;
    return ok;
}
