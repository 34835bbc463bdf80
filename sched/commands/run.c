/* vliw run: compile, simulate, check, and report on one screen. */
#include <string.h>

#include "sched/commands/explain.h"
#include "sched/commands/measurements.h"
#include "sched/commands/repeat.h"
#include "sched/invoke/request.h"
#include "sched/views/buffers.h"
#include "sched/views/idle.h"
#include "sched/views/result_json.h"
#include "sched/views/summary.h"

/* A program that reads the figures of a baseline scheduler is timing or comparing it, and the
 * search that advice would try takes longer than the run itself. */
static bool tries_advice(const Invocation *call, const Job *job)
{
    const char *when = flag_given(call, "advice") ? flag_value(call, "advice") : "auto";
    if (strcmp(when, "auto") != 0)
        return strcmp(when, "always") == 0;
    Scheduler scheduler = job->schedule.scheduler;
    return !call->json || (scheduler != SCHEDULER_LIST && scheduler != SCHEDULER_SERIAL);
}

static bool run(Invocation *call)
{
    Job job;
    Repeats repeats = {0};
    if (!request_job(call, call->arguments.items[0], &job) || !measurements_check(call) ||
        !repeats_asked(call, &job, &repeats))
        return false;
    const Result *result = request_run(call, &job);
    if (!result || !repeat_result(call, &job, result, &repeats)) {
        if (diags_status(call->diags) == 1 && !call->monitor->abandoned)
            measurements_record(call, NULL);
        return false;
    }
    Facts facts = facts_of(call->arena, result);
    if (tries_advice(call, &job))
        explain_run(call, &job, &facts);
    else
        facts_explain(call->arena, &facts);
    if (result->kind == INPUT_PROGRAM || flag_given(call, "idle"))
        facts.idle = idle_slots(call->arena, &facts);
    if (call->json) {
        JsonWriter *json = report_json_begin(call, 2);
        json_result(call->arena, json, &facts);
        json_repeats(json, &repeats);
        json_buffers(call->arena, json, result, flag_list(call, "print"));
        json_end(json);
    } else {
        write_summary(&call->out, call->style, &facts);
        write_repeats(&call->out, call->style, &repeats);
        write_buffers(&call->out, call->style, result, flag_list(call, "print"));
    }
    return measurements_record(call, &facts);
}

static const Flag flags[] = {
    {"idle", 0, NULL, "say why slots are idle (always on for a raw program)", NULL},
    {"advice", 0, "WHEN", "run the job again with changes, to see which help (default: auto)",
     "auto|always|never"},
    {0},
};
static const FlagGroup view_flags = {"View", flags};

const Command run_command = {
    .name = "run",
    .arguments = "INPUT",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "Compile, simulate and check; show cycles, bounds and what to attack next",
    .description = INPUT_HELP,
    .groups = {&view_flags, JOB_FLAGS, &output_data_flags, &repeat_flags, &measurement_flags,
               &output_flags},
    .examples = {{"run eytzinger", "a bundled kernel on the default machine"},
                 {"run eytzinger -p cached=4 -m dsp -O",
                  "another parameter and machine, rewritten"},
                 {"run mine.vk --in x=x.txt --print y", "your own kernel on your own data"},
                 {"run fir.c -p n=256 -m dsp -O",
                  "a function in C, with its scalar parameter fixed"},
                 {"run program.json --in memory=memory.json --repack",
                  "how much shorter a hand-written program can be"},
                 {"run mine.vk --log log.md --note 'unrolled twice' --max-cycles 900",
                  "keep a record, and fail on a regression"}},
    .run = run,
};
