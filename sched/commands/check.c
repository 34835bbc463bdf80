/* vliw check: valid or invalid, with every reason, and a score against a kernel or a program. */
#include <string.h>

#include "sched/commands/checker.h"
#include "sched/invoke/request.h"
#include "sched/views/names.h"
#include "sim/support/source.h"

typedef struct {
    CheckPlan plan;
    Verdict verdict;
    const Result *compiled;
} CheckReport;

static void report_json(Invocation *call, const CheckReport *report)
{
    JsonWriter *json = report_json_begin(call, 2);
    json_verdict(json, &report->verdict, call->diags);
    json_par(json, &report->plan, report->compiled);
    json_end(json);
}

static uint32_t count_of(const Diags *diags, Severity severity)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < diags->list.count; i++)
        count += diags->list.items[i].severity == severity;
    return count;
}

static void write_compared(Invocation *call, const Baseline *baseline)
{
    Text text = {.arena = call->arena};
    for (uint32_t i = 0; i < baseline->compared.count; i++)
        text_printf(&text, "%s%s", i ? ", " : "", baseline->compared.items[i].name);
    write_wrapped(&call->out, call->style, 0,
                  arena_printf(call->arena, "On the given input it leaves %s%s as %s does.",
                               text_string(&text), baseline->compares_log ? " and the log" : "",
                               baseline->result->source->name));
}

static void write_details(Invocation *call, const CheckReport *report)
{
    const Verdict *v = &report->verdict;
    const Result *result = v->result;
    if (!result->program)
        return;
    if (result->after)
        write_score(call,
                    result->checked ? "It ran with the right result" : "It ran without a fault",
                    result->cycles, result->program);
    if (result->compared_values)
        text_printf(&call->out, "Its compare slots found %s as expected.\n",
                    counted(call->arena, result->compared_values, "word"));
    if (report->plan.baseline)
        write_compared(call, report->plan.baseline);
    write_repeats(&call->out, call->style, &v->repeats);
    if (report->plan.baseline && !v->repeats.runs)
        text_puts(&call->out,
                  "No other input was tested: --randomize A..B names the words to vary.\n");
    if (report->plan.against)
        write_score(call, "Score", v->cycles, result->program);
    else if (!result->after && !v->repeats.runs)
        text_printf(&call->out, "It has %s in %s. It was not run: --in or --against does that.\n",
                    counted(call->arena, result->program->slots.count, "instruction"),
                    counted(call->arena, result->program->bundles.count, "bundle"));
    write_par(call, &report->plan, report->compiled);
}

/* Every comparison of results words its error as "wrong result" or "wrong value". */
static bool found_wrong_result(const Diags *diags)
{
    for (const Diag *d = diags->list.items; d != END_OF(&diags->list); d++)
        if (d->severity == DIAG_INVALID && strncmp(d->message, "wrong ", strlen("wrong ")) == 0)
            return true;
    return false;
}

/* Whether a program that was given data to run on would have passed without them. */
static bool fails_only_when_run(Arena *arena, Job job)
{
    bool ran = job.inputs.count || job.expected.count || job.values;
    job.prepare_only = true;
    return ran && input_kind(job.input) == INPUT_PROGRAM && job_run(arena, &job, diags_new(arena));
}

/* What follows the name of an input that did not pass. */
static const char *failure_text(Invocation *call, const CheckReport *report)
{
    const Verdict *v = &report->verdict;
    const Source *against = report->plan.against;
    if (v->difference.name)
        return arena_printf(call->arena, "differs from %s in %s", against->name,
                            v->difference.name);
    if (found_wrong_result(call->diags))
        return "gives a wrong result";
    if (against)
        return v->result ? arena_printf(call->arena, "fails the test against %s", against->name)
                         : "is invalid";
    return v->result || fails_only_when_run(call->arena, report->plan.job) ? "fails when it is run"
                                                                           : "is invalid";
}

static void report_text(Invocation *call, const CheckReport *report)
{
    const Verdict *v = &report->verdict;
    const char *name = report->plan.job.input->name;
    uint32_t warnings = count_of(call->diags, DIAG_WARNING);
    if (v->passed)
        paint(&call->out, call->style, COLOR_GOOD, "%s is valid on %s%s", name,
              v->result->machine->name, changes_text(call->arena, v->result->machine->changes));
    else
        paint(&call->out, call->style, COLOR_BAD, "%s %s", name, failure_text(call, report));
    if (warnings)
        text_printf(&call->out, ", with %s", counted(call->arena, warnings, "warning"));
    text_puts(&call->out, ".\n");
    if (v->passed)
        write_details(call, report);
}

static bool read_job(Invocation *call, Job *job)
{
    if (!flag_given(call, "against"))
        return request_job(call, call->arguments.items[0], job);
    if (!request_options(call, job))
        return false;
    job->input = request_open(call, call->arguments.items[0]);
    return job->input != NULL;
}

static bool check(Invocation *call)
{
    if (call->arguments.count > 1 ||
        (call->output_path && has_extension(call->output_path, ".csv")))
        return check_many(call);
    CheckReport report = {0};
    if (!choose_text_or_json(call) || !read_job(call, &report.plan.job) ||
        !check_plan_against(call, &report.plan))
        return false;
    report.verdict = check_input(call, &report.plan, report.plan.job);
    if (diags_status(call->diags) > 1)
        return false;
    report.plan.job.imported = report.verdict.imported;
    if (report.verdict.passed)
        report.compiled = check_compiled(call, &report.plan, report.verdict.result->machine);
    (call->json ? report_json : report_text)(call, &report);
    return true;
}

static const Flag flags[] = {
    {"against", 0, "INPUT", "test a program against a kernel or another program, and score it",
     NULL},
    {"compare", 0, "NAME[A..B]", "against a program: compare only these buffers or ranges", NULL},
    {0},
};
static const FlagGroup check_flags = {"Check", flags};

const Command check_command = {
    .name = "check",
    .arguments = "INPUT...",
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .summary = "Say whether an input is valid for its machine, with every reason why not",
    .description = INPUT_HELP
    "\n\nA kernel is compiled, run and checked. A raw program is checked "
    "for slots, ranges and operations, and runs too if it is given data. "
    "The exit status is 1 if the input is invalid or wrong.\n\nSeveral inputs are all checked on "
    "the machine of -m, whichever they name, and get a table of scores. -o FILE.csv saves it.",
    .groups = {&check_flags, JOB_FLAGS, &repeat_flags, &output_flags},
    .examples = {{"check program.json", "every reason why the machine would refuse it"},
                 {"show puzzle-poly", "a puzzle's task"},
                 {"check mine.vasm --against puzzle-poly", "test and score your solution"},
                 {"check new.json --against old.json --in memory=m.json",
                  "the first word that differs, and who wrote it"},
                 {"check *.vasm -m tiny --against puzzle-poly -o scores.csv", "score a class"},
                 {"check mine.vk --repeat 1000", "a kernel on many inputs"}},
    .has_formats = true,
    .run = check,
};
