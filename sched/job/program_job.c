/* A raw program's road: read, fill its buffers, re-pack if asked, simulate, check, bound. */
#include <string.h>

#include "sched/job/claims.h"
#include "sched/job/compare_slots.h"
#include "sched/job/memory_advice.h"
#include "sched/job/stages.h"
#include "sched/raw/blocks.h"
#include "sched/raw/survey.h"
#include "sched/repack/repack.h"
#include "sched/verify/reject.h"
#include "sim/machine/memory_timing.h"
#include "sim/program/buffer_range.h"
#include "sim/program/check.h"
#include "sim/program/format.h"
#include "sim/program/typed_words.h"

/* Beyond this, a plain run settles for the quick bounds. */
enum { MOST_SLOTS_FOR_FULL_BOUNDS = 2000 };

/* The word after the last that the data fills, or 0 if its brackets cannot be read. */
static uint64_t data_end(Arena *arena, const BufferData *data)
{
    const char *open = strchr(data->buffer, '[');
    uint64_t first = 0, last = UINT64_MAX;
    if (open &&
        !parse_index_range(arena_strndup(arena, open + 1, strcspn(open + 1, "]")), &first, &last))
        return 0;
    return last == UINT64_MAX ? MIN(first, UINT32_MAX) + data->words.count : last + 1;
}

/* `memory` is as long as its file. Without one, it grows to hold the ranges that are given. */
static bool size_memory(Arena *arena, const Job *job, Program *program, Diags *diags)
{
    const BufferData *image = NULL;
    uint64_t words = program->layout.memory_words;
    for (uint32_t i = 0; i < job->inputs.count && !image; i++) {
        const BufferData *data = &job->inputs.items[i];
        const Buffer *buffer = layout_find(&program->layout, buffer_base_name(arena, data->buffer));
        if (!buffer || !buffer->whole || buffer->role == ROLE_RESIDENT)
            continue;
        image = strchr(data->buffer, '[') ? NULL : data;
        words = image ? image->words.count : MAX(words, data_end(arena, data));
    }
    if (words == program->layout.memory_words)
        return true;
    if (words > MIN(control_limit(job->schedule.control, LIMIT_MEMORY_WORDS), UINT32_MAX))
        return control_refuse(job->schedule.control, LIMIT_MEMORY_WORDS, NOWHERE, diags);
    program_resize_memory(program, (uint32_t)words);
    return true;
}

/* The whole buffers come last in the layout, and are filled first, so that a named one wins. */
static State *prepare_state(Arena *arena, const Job *job, const Program *program, Diags *diags)
{
    const Layout *layout = &program->layout;
    const BufferPiece *const *given = match_inputs(arena, layout, job->inputs, diags);
    if (!given || !match_buffers(arena, layout, job->expected, diags))
        return NULL;
    State *state = program_start(arena, program);
    for (uint32_t i = layout->buffers.count; i-- > 0;)
        buffer_fill(state, &layout->buffers.items[i], given[i]);
    return state;
}

static const Program *load_program(Arena *arena, const Job *job, Diags *diags)
{
    Program *program =
        program_read(arena, job->input, job->machine, job->settings, job->schedule.control, diags);
    if (!program || !size_memory(arena, job, program, diags) ||
        (job->names && !program_read_names(arena, program, job->names, diags)))
        return NULL;
    return program;
}

static bool skips_run(const Job *job, const Program *program)
{
    return job->run_optional && !job->values && !job->trust_addresses &&
           job->rewrites.watched.count == 0 && program->layout.memory_words == 0 &&
           program_uses(program, OPF_MEMORY);
}

/* Returns the final state, or NULL. */
static State *run_from_start(Arena *arena, const Job *job, const Result *result, RunStats *stats,
                             Diags *diags)
{
    State *state = state_copy(arena, result->before, result->program->layout.memory_words);
    return simulate_cached(arena, result->program, job->code, state, job->schedule.control, stats,
                           diags)
               ? state
               : NULL;
}

/* The original runs first: that shows where the time goes, and what the re-pack must give. */
static bool repack(Arena *arena, const Job *job, Result *result, const State **want, Diags *diags)
{
    if (!can_repack(arena, result->program, diags))
        return false;
    RunStats stats;
    bool may_fail = job->prepare_only && !job->trust_addresses;
    if (!skips_run(job, result->program)) {
        *want = run_from_start(arena, job, result, &stats, may_fail ? diags_new(arena) : diags);
        if (!*want && !may_fail)
            return false;
    }
    return repack_result(arena, job, *want ? &stats : NULL, result, diags);
}

/* `want` is what the original left, if this is a re-pack. */
static bool run_program(Arena *arena, const Job *job, Result *result, const State *want,
                        Diags *diags)
{
    RunStats stats;
    result->after = run_from_start(arena, job, result, &stats, diags);
    if (want && result->after && !same_as_original(result, result->after, want, diags))
        return verify_reject(diags, NOWHERE, "the re-pack does not match its original");
    if (!result->after ||
        !check_expected(arena, &result->program->layout, job->expected, result->after, diags))
        return false;
    result->scheduled = true;
    result->checked = want || job->expected.count > 0 || result->compared_values;
    result->cycles = stats.cycles;
    result->stall_cycles = stats.stall_cycles;
    result->executions = stats.executions;
    return true;
}

/* The cycles of a program without jumps or stalls. */
static uint64_t straight_cycles(const Program *program)
{
    uint64_t now = 0, end = 0;
    for (uint32_t b = 0; b < program->bundles.count; b++) {
        EACH_SLOT (slot, program, b)
            end = MAX(end, now + program->machine->ops[slot->op].latency);
        now += bundle_cycles(&program->bundles.items[b]);
    }
    return MAX(now, end);
}

static void count_without_run(Arena *arena, Result *result, Diags *diags)
{
    const Program *program = result->program, *original = result->original;
    bool jumps = program_uses(original ? original : program, OPF_JUMPS);
    result->executions = unavoidable_bundles(arena, program);
    result->scheduled = !jumps && !memory_can_stall(result->machine);
    result->cycles = result->scheduled ? straight_cycles(program) : 0;
    if (result->scheduled && original)
        result->repacking.cycles_before = straight_cycles(original);
    diag_note(diags, slot_location(program, NULL), "there is no memory image, so nothing ran%s",
              jumps ? ": the figures count, once, the bundles that no run can avoid" : "");
    diag_remedy(diags, "give one with --in memory=FILE");
}

/* What the exact scheduler can prove about the true dependences alone. */
static void prove_regions(Arena *arena, const Job *job, ScheduledRegions regions)
{
    for (uint32_t p = 0; p < regions.count; p++) {
        ScheduledRegion *region = &regions.items[p];
        if (!region->executions || region->ii || region->length <= region->lower_bound)
            continue;
        Arena *tmp = arena_child(arena);
        ScheduleOptions options = schedule_share(tmp, &job->schedule, regions.count - p);
        options.lower_bound = region->lower_bound;
        region->lower_bound = schedule_graph(tmp, region->essential, &options)->lower_bound;
        arena_free(tmp);
    }
}

/* Work that a re-pack runs on the chance that it is wanted would raise a bound that another re-pack
 * can beat. So the bounds are those of the original's work, unless -O has changed that for less. */
static void bound_original_work(Arena *arena, const Job *job, Result *result)
{
    Result original = *result;
    original.program = result->original;
    original.lower_bound = 0;
    original.executions = result->repacking.executions_before;
    SurveyOptions options = {original.executions,   kept_words(result), BOUNDS_FULL,
                             job->schedule.control, result->claims,     .without_dead_ops = true};
    original.regions = program_survey(arena, original.program, options).regions;
    conclude_bounds(arena, &original);
    if (result->optimization.changes.count && result->lower_bound < original.lower_bound)
        return;
    result->bounds = original.bounds;
    result->lower_bound = original.lower_bound;
    result->optimal = original.optimal;
}

static void bound_program(Arena *arena, const Job *job, Result *result)
{
    bool thorough = job->bounds_only || job->repack ||
                    result->program->slots.count <= MOST_SLOTS_FOR_FULL_BOUNDS;
    Survey survey = program_survey(
        arena, result->program,
        (SurveyOptions){result->executions, kept_words(result),
                        thorough ? BOUNDS_FULL : BOUNDS_QUICK, job->schedule.control,
                        .claims = result_claims(arena, result, job->schedule.control)});
    result->regions = survey.regions;
    result->scratch_peak = survey.scratch_peak;
    result->dead_ops = survey.dead_ops;
    if (job->repack && job->schedule.scheduler == SCHEDULER_EXACT &&
        !result->repacking.executions_before)
        prove_regions(arena, job, result->regions);
    tally_run(arena, result);
    bool scratch_limited = result->scratch_limited;
    conclude_bounds(arena, result);
    if (result->repacking.executions_before)
        bound_original_work(arena, job, result);
    result->scratch_limited = scratch_limited && !result->optimal;
}

static Result *run_loaded(Arena *arena, const Job *job, const Program *program, Diags *diags)
{
    Result *result = result_new(arena, job, INPUT_PROGRAM, program->machine);
    result->program = program;
    result->before = prepare_state(arena, job, program, diags);
    if (!result->before || !read_claims(arena, job, result, diags))
        return NULL;
    if (!job->prepare_only)
        program_warn(arena, program, WARN_IN_FLIGHT, diags);
    if (job->values && !check_compare_slots(arena, program, result->before, job->values,
                                            job->schedule.control, &result->compared_values, diags))
        return NULL;
    const State *want = NULL;
    if (job->repack && !repack(arena, job, result, &want, diags))
        return NULL;
    if (job->prepare_only)
        return result;
    if (!want && skips_run(job, result->original ? result->original : result->program))
        count_without_run(arena, result, diags);
    else if (!run_program(arena, job, result, want, diags))
        return NULL;
    bound_program(arena, job, result);
    if (want && !job->no_advice)
        result->memory_advice = memory_advice(arena, job, result);
    return result;
}

Result *job_run_program(Arena *arena, const Job *job, Diags *diags)
{
    const Program *program = load_program(arena, job, diags);
    return program ? run_loaded(arena, job, program, diags) : NULL;
}

Result *job_execute(Arena *arena, const Job *job, const Program *loaded, Diags *diags)
{
    Program *program = COPY_ARRAY(arena, loaded, 1);
    program->layout.buffers.items =
        COPY_ARRAY(arena, loaded->layout.buffers.items, loaded->layout.buffers.count);
    if (!size_memory(arena, job, program, diags))
        return NULL;
    Result *result = result_new(arena, job, INPUT_PROGRAM, program->machine);
    result->program = program;
    result->before = prepare_state(arena, job, program, diags);
    return result->before && run_program(arena, job, result, NULL, diags) ? result : NULL;
}

Result *job_run_program_on(Arena *arena, const Job *job, const Program *program,
                           const Machine *machine, Diags *diags)
{
    Program *moved = COPY_ARRAY(arena, program, 1);
    moved->machine = machine;
    Job trial = *job;
    trial.values = NULL; /* they have been checked */
    return run_loaded(arena, &trial, moved, diags);
}
