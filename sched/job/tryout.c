#include "sched/job/tryout.h"

#include <string.h>

#include "sched/job/stages.h"
#include "sim/support/source.h"

enum { MOST_EVALUATION_STEPS = 30000000 };

/* The solver counts no steps, but it polls its control after about so many. */
enum { STEPS_PER_SOLVER_POLL = 2000 };

static bool on_poll(void *context, const char *stage)
{
    Tryout *t = context;
    (void)stage;
    budget_pay(t->budget, STEPS_PER_SOLVER_POLL, t->solving);
    return budget_allows(t->budget, "trying advice");
}

/* The source with other words in place of the 'loop' that the change points to. */
static const Source *with_keyword(Arena *arena, const Source *source, const WhatIf *change,
                                  const char *words)
{
    size_t length;
    size_t at =
        (size_t)(source_line(source, change->line, &length) - source->text) + change->column - 1;
    Source *changed = COPY_ARRAY(arena, source, 1);
    changed->text = arena_printf(arena, "%.*s%s%s", (int)at, source->text, words,
                                 source->text + at + strlen("loop"));
    changed->size = strlen(changed->text);
    return changed;
}

static void set_units(Arena *arena, Machine *machine, uint32_t resource, uint32_t units)
{
    if (resource < machine->engine_count) {
        machine->engines[resource].slots = units;
        return;
    }
    machine->shared.items = COPY_ARRAY(arena, machine->shared.items, machine->shared.count);
    machine->shared.items[resource - machine->engine_count].units = units;
    if (resource == issue_resource(machine))
        machine->issue = units;
}

static void apply(Arena *arena, const WhatIf *change, Job *job, Machine *machine)
{
    if (change->hasty)
        job->schedule.effort = 0;
    switch (change->kind) {
    case WHAT_IF_SCRATCH:
        machine->scratch = change->value;
        break;
    case WHAT_IF_SCHEDULER:
        job->schedule.scheduler = (Scheduler)change->value;
        break;
    case WHAT_IF_EFFORT:
        job->schedule.effort = change->value;
        break;
    case WHAT_IF_OPTIMIZE:
        job->optimize = true;
        break;
    case WHAT_IF_REPACK:
        job->repack = true;
        job->schedule.effort = MIN(job->schedule.effort, change->value);
        break;
    case WHAT_IF_UNROLL:
        job->input = with_keyword(arena, job->input, change, "for ");
        break;
    case WHAT_IF_INDEPENDENT:
        job->input = with_keyword(arena, job->input, change, "independent loop");
        break;
    case WHAT_IF_UNITS:
        set_units(arena, machine, change->resource, change->value);
        break;
    case WHAT_IF_NO_DELAY:
        machine->delay_slots = 0;
        break;
    case WHAT_IF_PIPELINE:
        job->schedule.no_pipeline = false;
        break;
    }
}

/* The job's own limits and no deadline: the poll asks the job's control about that. */
static Control bounded_control(Tryout *t, _Atomic bool *cut_short)
{
    Control control = {.progress = on_poll, .context = t, .cut_short = cut_short};
    control.files = t->job->schedule.control ? t->job->schedule.control->files : NULL;
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        control.limits[limit] = control_limit(t->job->schedule.control, limit);
    control.limits[LIMIT_STEPS] = MIN(control.limits[LIMIT_STEPS], MOST_EVALUATION_STEPS);
    return control;
}

static const Result *run_again(Arena *arena, const Job *job, const Result *result,
                               const Machine *machine)
{
    Diags *diags = diags_new(arena);
    switch (result->kind) {
    case INPUT_GRAPH: {
        Graph *graph = COPY_ARRAY(arena, result->regions.items[0].graph, 1);
        graph->machine = machine;
        return job_run_graph_on(arena, job, graph, diags);
    }
    case INPUT_PROGRAM:
        return job_run_program_on(arena, job, result->repacked ? result->original : result->program,
                                  machine, diags);
    default:
        return job_run_kernel_on(arena, job, machine, diags);
    }
}

bool try_change(Tryout *t, WhatIf change, uint64_t steps)
{
    if (t->ended || steps + t->run_steps > budget_left(t->budget) ||
        !budget_allows(t->budget, "trying advice"))
        return false;
    Arena *tmp = arena_child(t->arena);
    _Atomic bool cut_short = false;
    Control control = bounded_control(t, &cut_short);
    Job job = *t->job;
    Machine *machine = COPY_ARRAY(tmp, t->result->machine, 1);
    apply(tmp, &change, &job, machine);
    job.no_advice = true;
    job.schedule.decision_arena = NULL;
    job.imported = kernel_import(t->result->kernel);
    job.schedule.control = &control;
    job.schedule.steps = t->budget.spent;
    t->solving = job.schedule.scheduler == SCHEDULER_EXACT;
    budget_pay(t->budget, STEPS_TO_REPEAT / 2, t->size);
    budget_pay(t->budget, t->run_steps, 1);
    const Result *changed = run_again(tmp, &job, t->result, machine);
    t->ended = !changed && change.kind != WHAT_IF_INDEPENDENT;
    bool finished = changed && !cut_short;
    if (finished) {
        change.cycles = changed->cycles;
        change.lower_bound = changed->lower_bound;
        PUSH(t->arena, &t->tried, change);
    }
    bool short_of_scratch = changed && (cut_short || changed->scratch_limited || changed->spills);
    arena_free(tmp);
    return short_of_scratch;
}
