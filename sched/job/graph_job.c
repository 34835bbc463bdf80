/* A graph file's road: bound, schedule, verify. It has no values and needs no scratch. */
#include "sched/graph/dot_read.h"
#include "sched/job/stages.h"
#include "sched/verify/verify_schedule.h"

static bool refuse_needless_options(const Job *job, Diags *diags)
{
    const char *flag = job->params.count     ? "-p"
                       : job->inputs.count   ? "--in"
                       : job->expected.count ? "--expect"
                       : job->optimize       ? "-O"
                       : job->repack         ? "--repack"
                                             : NULL;
    if (!flag)
        return true;
    return diag_unreadable(diags, (Location){job->input, 0, 0},
                           "%s does not apply to a graph file, which has no parameters or values",
                           flag);
}

static void schedule_block(Arena *arena, const Graph *graph, ScheduleOptions options,
                           Result *result, ScheduledRegion *region)
{
    options.lower_bound = region->lower_bound;
    const Schedule *schedule = schedule_graph(arena, graph, &options);
    region->decisions = schedule->decisions;
    region->cycle = schedule->cycle;
    region->choice = schedule->choice;
    region->lower_bound = MAX(region->lower_bound, schedule->lower_bound);
    result->cycles = region->length = schedule->length;
}

/* An iteration has finished before the next one starts. */
static void schedule_apart(Arena *arena, const ScheduleOptions *options, Result *result,
                           ScheduledRegion *region)
{
    schedule_block(arena, one_iteration(arena, region->graph), *options, result, region);
    region->stages = region->unroll = 1;
    result->cycles = region->ii =
        ii_without_overlap(region->graph, region->cycle, MAX(region->length, 1));
}

static void schedule_body(Arena *arena, const ScheduleOptions *options, Result *result,
                          ScheduledRegion *region)
{
    const LoopSchedule *schedule = schedule_loop(arena, region->graph, 1, options);
    region->decisions = schedule->decisions;
    region->cycle = schedule->cycle;
    region->choice = schedule->choice;
    region->length = graph_length(region->graph, region->cycle);
    region->stages = schedule->stages;
    region->unroll = 1;
    region->lower_ii = MAX(region->lower_ii, schedule->lower_ii);
    result->cycles = region->ii = schedule->ii;
}

Result *job_run_graph_on(Arena *arena, const Job *job, const Graph *graph, Diags *diags)
{
    Result *result = result_new(arena, job, INPUT_GRAPH, graph->machine);
    ScheduledRegion region = {.graph = graph,
                              .essential = graph,
                              .depth = graph->loop,
                              .executions = 1,
                              .entries = graph->loop,
                              .bounds =
                                  graph_bounds(arena, graph, BOUNDS_FULL, job->schedule.control),
                              .iteration_origin = NONE,
                              .skip_origin = NONE};
    region.lower_bound = (uint32_t)region.bounds.tight.cycles;
    if (graph->loop) {
        region.loop = loop_bounds(arena, graph);
        region.lower_ii = MAX(region.loop.resource_ii, region.loop.recurrence_ii);
    }
    result->scheduled =
        !job->bounds_only || job->schedule.scheduler == SCHEDULER_EXACT || graph->loop;
    if (graph->loop && job->schedule.no_pipeline)
        schedule_apart(arena, &job->schedule, result, &region);
    else if (graph->loop)
        schedule_body(arena, &job->schedule, result, &region);
    else if (result->scheduled)
        schedule_block(arena, graph, job->schedule, result, &region);
    if (result->scheduled &&
        !verify_graph_schedule(arena, graph, region.cycle, region.choice, region.ii, diags))
        return NULL;
    result->checked = result->scheduled;
    PUSH(arena, &result->regions, region);
    tally_graph(arena, result, graph);
    conclude_bounds(arena, result);
    return result;
}

Result *job_run_graph(Arena *arena, const Job *job, Diags *diags)
{
    const Control *control = job->schedule.control;
    const Machine *machine =
        job->machine ? machine_load(arena, job->machine, job->settings, control, diags) : NULL;
    if ((job->machine && !machine) || !refuse_needless_options(job, diags))
        return NULL;
    Assumptions assumed = {0};
    DotOptions options = {machine, job->machine, job->settings, job->infer_distances,
                          control, &assumed};
    const Graph *graph = dot_read(arena, job->input, options, diags);
    Result *result = graph ? job_run_graph_on(arena, job, graph, diags) : NULL;
    if (result)
        result->assumed = assumed;
    return result;
}
