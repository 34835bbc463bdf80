/* A raw program's road: read, fill its buffers, simulate, check, bound. */
#include <string.h>

#include "sched/job/stages.h"
#include "sim/program/check.h"
#include "sim/program/format.h"

/* `memory` is as long as its file. */
static bool size_memory(const Job *job, Program *program, Diags *diags)
{
    for (uint32_t i = 0; i < job->inputs.count; i++) {
        const BufferData *data = &job->inputs.items[i];
        const Buffer *buffer = layout_find(&program->layout, data->buffer);
        if (!buffer || !buffer->whole || buffer->role == ROLE_RESIDENT)
            continue;
        if (data->words.count > control_limit(job->schedule.control, LIMIT_MEMORY_WORDS))
            return control_refuse(job->schedule.control, LIMIT_MEMORY_WORDS, NOWHERE, diags);
        program_resize_memory(program, data->words.count);
    }
    return true;
}

/* The whole buffers come last in the layout, and are filled first, so that a named one wins. */
static State *prepare_state(Arena *arena, const Job *job, const Program *program, Diags *diags)
{
    const Layout *layout = &program->layout;
    const Words *const *given = match_buffers(arena, layout, job->inputs, diags);
    if (!given || !match_buffers(arena, layout, job->expected, diags))
        return NULL;
    State *state = program_start(arena, program);
    for (uint32_t i = layout->buffers.count; i-- > 0;)
        if (given[i] && given[i]->count)
            memcpy(state_buffer(state, &layout->buffers.items[i]), given[i]->items,
                   given[i]->count * sizeof(uint32_t));
    return state;
}

static Result *load_program(Arena *arena, const Job *job, Diags *diags)
{
    Program *program =
        program_read(arena, job->input, job->machine, job->settings, job->schedule.control, diags);
    if (!program || !size_memory(job, program, diags) ||
        (job->names && !program_read_names(arena, program, job->names, diags)))
        return NULL;
    Result *result = result_new(arena, job, INPUT_PROGRAM, program->machine);
    result->program = program;
    result->before = prepare_state(arena, job, program, diags);
    return result->before ? result : NULL;
}

static bool run_program(Arena *arena, const Job *job, Result *result, Diags *diags)
{
    const Program *program = result->program;
    State *after = state_copy(arena, result->before, program->layout.memory_words);
    RunStats stats;
    if (!simulate(arena, program, after, job->observer, job->schedule.control, &stats, diags) ||
        !check_expected(arena, &program->layout, job->expected, after, diags))
        return false;
    result->after = after;
    result->scheduled = true;
    result->checked = job->expected.count > 0;
    result->cycles = stats.cycles;
    result->stall_cycles = stats.stall_cycles;
    result->executions = stats.executions;
    tally_run(result);
    return true;
}

static uint32_t scratch_touched(Arena *arena, const Program *program)
{
    uint32_t lanes = program->machine->lanes, count = 0;
    bool *touched = NEW_ARRAY(arena, bool, program->machine->scratch);
    for (uint32_t i = 0; i < program->slots.count; i++) {
        const Slot *slot = &program->slots.items[i];
        memset(touched + slot->dest, true, op_result_words(slot->op, lanes));
        for (unsigned k = 0; k < op_info[slot->op].source_count; k++)
            if (!slot_is_constant(slot, k))
                memset(touched + slot->source[k], true, op_source_words(slot->op, k, lanes));
    }
    for (uint32_t word = 0; word < program->machine->scratch; word++)
        count += touched[word];
    return count;
}

static void bound_by_engines(Arena *arena, Result *result)
{
    const EngineUse *use = &result->engines[result->bottleneck];
    const Engine *engine = &result->machine->engines[result->bottleneck];
    Bound bound = {use->min_cycles,
                   arena_printf(arena, "%s %s operations on %s",
                                with_commas(arena, use->ops - use->overhead_ops), engine->name,
                                counted(arena, engine->slots, "slot"))};
    result->bounds = (Bounds){.critical_path = {MIN(bound.cycles, 1), "one operation"},
                              .resource = bound,
                              .tight = bound,
                              .engine = result->bottleneck};
    PUSH(arena, &result->bounds.working, bound.reason);
    result->lower_bound = bound.cycles;
    result->optimal = result->cycles == result->lower_bound;
}

Result *job_run_program(Arena *arena, const Job *job, Diags *diags)
{
    Result *result = load_program(arena, job, diags);
    if (!result || job->prepare_only)
        return result;
    program_warn(arena, result->program, WARN_IN_FLIGHT, diags);
    if (!run_program(arena, job, result, diags))
        return NULL;
    result->scratch_peak = scratch_touched(arena, result->program);
    bound_by_engines(arena, result);
    return result;
}
