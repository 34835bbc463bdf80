/* vliw bounds: the lower bounds alone, each with its reason. */
#include "sched/invoke/request.h"
#include "sched/views/buffers.h"
#include "sched/views/result_json.h"
#include "sched/views/summary.h"

static bool bounds(Invocation *call)
{
    Job job;
    if (!request_job(call, call->arguments.items[0], &job))
        return false;
    /* Only the exact scheduler can add to the bounds, and buffers need a run. */
    Strings printed = flag_list(call, "print");
    job.bounds_only = job.schedule.scheduler != SCHEDULER_EXACT && !printed.count &&
                      !job.expected.count && !flag_given(call, "dump");
    job.run_optional = true;
    const Result *result = request_run(call, &job);
    if (!result)
        return false;
    Facts facts = facts_of(call->arena, result);
    if (call->json) {
        JsonWriter *json = report_json_begin(call, 2);
        json_result(call->arena, json, &facts);
        json_strings(json, "working", result->bounds.working);
        json_buffers(call->arena, json, result, printed);
        json_end(json);
    } else {
        write_bounds_report(&call->out, call->style, &facts);
        write_buffers(&call->out, call->style, result, printed);
    }
    return true;
}

const Command bounds_command = {
    .name = "bounds",
    .arguments = "INPUT",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "Show the fewest cycles that any schedule could take, and why",
    .description = INPUT_HELP,
    .groups = {JOB_FLAGS, &output_data_flags, &output_flags},
    .examples = {{"bounds expression", "three bounds, and the working of the strongest"},
                 {"bounds eytzinger --set engines.load.slots=2", "what a second load slot allows"},
                 {"bounds graph.dot --scheduler exact", "also what a search for a proof can add"}},
    .run = bounds,
};
