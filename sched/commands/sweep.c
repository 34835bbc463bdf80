/* vliw sweep: a run for each point of a grid, and the best of them. */
#include <string.h>

#include "sched/commands/sweep_output.h"
#include "sched/invoke/request.h"
#include "sched/sweep/runner.h"
#include "sim/support/numbers.h"

static bool read_arguments(Invocation *call, Plan *plan, Sweep *sweep)
{
    for (uint32_t i = 0; i < call->arguments.count; i++) {
        const char *word = call->arguments.items[i];
        if (is_assignment(word)) {
            Axis axis;
            if (!axis_parse(call->arena, word, &call->control, &axis, call->diags))
                return false;
            PUSH(call->arena, &sweep->axes, axis);
            continue;
        }
        const Source *source = request_open(call, word);
        if (!source)
            return false;
        PUSH(call->arena, &plan->inputs, (PlannedInput){.source = source});
    }
    if (plan->inputs.count == 0 || sweep->axes.count == 0) {
        misuse(call, "a sweep needs an %s, as in 'vliw sweep eytzinger cached=0..7'",
               plan->inputs.count ? "axis" : "input");
        if (plan->inputs.count && (flag_given(call, "param") || flag_given(call, "set")))
            diag_remedy(call->diags, "-p and --set fix one value: write an axis without them");
        if (plan->inputs.count && flag_given(call, "define"))
            diag_remedy(call->diags, "-D fixes one value: an axis is define.NAME=VALUES");
        return false;
    }
    if (plan->inputs.count == 1)
        return flags_suit(call, plan->inputs.items[0].source);
    for (uint32_t i = 0; i < plan->inputs.count; i++)
        if (input_is_c(plan->inputs.items[i].source))
            return true;
    return refuse_c_flags(call, plan->inputs.items[0].source);
}

static bool read_shard(Invocation *call, RunOptions *options)
{
    const char *text = flag_value(call, "shard");
    uint64_t shard = 1, shards = 1;
    const char *slash = text ? strchr(text, '/') : NULL;
    if (text && (!slash || !parse_unsigned(text, (size_t)(slash - text), &shard) ||
                 !parse_unsigned(slash + 1, strlen(slash + 1), &shards) || shard < 1 ||
                 shard > shards || shards > UINT32_MAX))
        return misuse(call, "--shard takes I/N with I from 1 to N, as in 1/4, not '%s'", text);
    options->shard = (uint32_t)shard - 1;
    options->shards = (uint32_t)shards;
    return true;
}

static bool open_save_file(Invocation *call, Sweep *sweep, RunOptions *options)
{
    const char *path = flag_value(call, "save");
    if (!path)
        return true;
    if (call->output_path && strcmp(path, call->output_path) == 0)
        return misuse(call, "--save and -o need different files");
    options->save = save_open(sweep, path, &call->control, call->diags);
    uint32_t known = 0;
    for (uint32_t i = 0; i < sweep->count; i++)
        known += sweep->points[i].state != POINT_PENDING;
    if (options->save && known)
        diag_note(call->diags, NOWHERE, "took %s from %s", counted(call->arena, known, "point"),
                  path);
    return options->save != NULL;
}

/* If no point ran, the fault is likely in the input: run the first again for its full message. */
static bool anything_ran(Invocation *call, const Plan *plan, const Sweep *sweep)
{
    for (uint32_t i = 0; i < sweep->count; i++)
        if (sweep->points[i].state != POINT_FAILED)
            return true;
    for (uint32_t i = 0; i < plan->inputs.count; i++) {
        Job job = plan_job(call->arena, plan, sweep, 0, i);
        call->control.deadline = deadline_after(plan->seconds, job.schedule.scheduler);
        Diags *said = diags_new(call->arena);
        bool ran = job_run(call->arena, &job, said);
        if (!ran) /* before the error, which may end in lines to paste */
            diag_note(call->diags, NOWHERE, "every point failed; this is the first, %s",
                      sweep_settings(call->arena, sweep, 0));
        diags_append(call->diags, said);
        if (!ran)
            return false;
    }
    return true;
}

static bool sweep_points(Invocation *call)
{
    Plan plan = {0};
    Sweep sweep = {.arena = call->arena, .best_only = flag_given(call, "best")};
    RunOptions options = {.monitor = call->monitor};
    if (flag_given(call, "dump-after"))
        return misuse(call, "--dump-after does not apply to a sweep");
    if (!sweep_format_check(call) || !read_shard(call, &options) ||
        !flag_threads(call, &options.jobs) || !request_options(call, &plan.job) ||
        !flag_time_limit(call, &plan.seconds))
        return false;
    for (const Flag *flag = compile_flags.flags; flag->name; flag++)
        if (!flag->value && flag_given(call, flag->name))
            PUSH(call->arena, &plan.switches, flag->name);
    call->control.deadline = 0; /* each run has its own */
    if (!read_arguments(call, &plan, &sweep) || !plan_sweep(&plan, &sweep, call->diags) ||
        !open_save_file(call, &sweep, &options))
        return false;
    bool ok = sweep_run(&sweep, &plan, &options, call->diags);
    if ((options.save && !save_close(options.save, call->diags)) || !ok)
        return false;
    if (call->monitor->interrupts) {
        diag_note(call->diags, NOWHERE, "interrupted: only the points that finished are shown");
        diag_remedy(call->diags, options.save ? "the same command carries on from here"
                                              : "with --save FILE, a sweep can be resumed");
        call->status = VLIW_INTERRUPTED;
    }
    return anything_ran(call, &plan, &sweep) && sweep_report(call, &sweep);
}

static const Flag flags[] = {
    {"best", 0, NULL, "skip the points whose bound already loses", NULL},
    {"save", 0, "FILE", "save each point as it finishes, and resume from those saved", NULL},
    {"shard", 0, "I/N", "run only share I of N, counting from 1, for 'vliw merge'", NULL},
    {0},
};
static const FlagGroup sweep_flags = {"Sweep", flags};

const Command sweep_command = {
    .name = "sweep",
    .arguments = "INPUT... AXIS...",
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .summary = "Run every combination of some parameters and machine keys, and find the best",
    .description =
        "An AXIS is NAME=VALUES. NAME is a kernel's parameter, a machine key, or one of machine, "
        "scheduler, effort and seed. For C, define.N is the macro N, and size.x is --size for x. "
        "VALUES is a list such as 1,2,4 or a range such as 0..10 (ends "
        "included), 0..100:10 (in steps) or 1..64:x2 (doubling).\n\n"
        "With several inputs, a point's cycles are their sum. If the machine has costs, the report "
        "adds the Pareto front. --time-limit applies to each run.",
    .groups = {&sweep_flags, JOB_FLAGS, &sweep_format_flags, &output_flags},
    .examples = {{"sweep eytzinger cached=0..7", "model, bound and cycles at each value"},
                 {"sweep eytzinger cached=0..7 engines.load.slots=1,2,4 -o map.svg", "a heat map"},
                 {"sweep add pipeline lanes=2..16:x2 engines.load.slots=1..3",
                  "which machine suits two kernels"},
                 {"sweep matmul.c define.N=4..16:4 -O", "a macro of a C program"},
                 {"sweep eytzinger cached=0..7 --shard 1/4 --save part1.jsonl",
                  "a quarter of the work, safe from a kill"}},
    .has_formats = true,
    .run = sweep_points,
};
