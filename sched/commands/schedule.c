/* vliw schedule: the bundles cycle by cycle, as a grid, as JSON or as a program file. */
#include "sched/commands/steps_flag.h"
#include "sched/invoke/request.h"
#include "sched/views/buffers.h"
#include "sched/views/grid.h"
#include "sched/views/repacking.h"
#include "sched/views/result_json.h"
#include "sched/views/summary.h"
#include "sched/views/walkthrough_output.h"
#include "sched/views/why.h"
#include "sim/program/format.h"
#include "sim/support/source.h"

/* Decides whether -o names a program file. The report then goes to standard output. */
static bool choose_output(Invocation *call, const Job *job, const char **program_path)
{
    const char *path = call->output_path;
    if (!path || !(has_extension(path, ".vasm") || has_extension(path, ".json")))
        return choose_text_or_json(call);
    if (input_kind(job->input) != INPUT_GRAPH) {
        *program_path = path;
        call->output_path = NULL;
        return !flag_given(call, "cycles") || misuse(call, "--cycles cannot cut a program file");
    }
    if (has_extension(path, ".json")) {
        call->json = true;
        return true;
    }
    misuse(call, "a graph has no values, so there is no program to write to %s", path);
    return diag_remedy(call->diags, "--json gives the cycle of every node");
}

static bool save_program(Invocation *call, const Result *result, const char *path)
{
    Text text = {.arena = call->arena};
    return program_write(&text, path, result->program, result->before, call->diags) &&
           deliver_file(call, path, &text);
}

typedef struct {
    Window window;
    Answers answers;
    const char *program_path;
} Choices;

static void report_json(Invocation *call, const Facts *facts, const Choices *choices)
{
    JsonWriter *json = report_json_begin(call, 2);
    json_result(call->arena, json, facts);
    json_buffers(call->arena, json, facts->result, flag_list(call, "print"));
    if (choices->answers.list.count)
        json_answers(json, &choices->answers);
    if (flag_given(call, "steps"))
        json_walkthrough(
            json, walkthrough_of(call->arena, facts->result, choices->window, MOST_STORED_STEPS));
    json_schedule(call->arena, json, facts->result, choices->window);
    json_end(json);
}

static void report_text(Invocation *call, const Facts *facts, const Choices *choices)
{
    write_headline(&call->out, call->style, facts);
    if (facts->result->repacked)
        write_repacking(&call->out, call->style, facts->result);
    if (flag_given(call, "steps"))
        write_walkthrough(
            &call->out, call->style,
            walkthrough_of(call->arena, facts->result, choices->window, MOST_TEXT_STEPS));
    if (choices->program_path) {
        paint(&call->out, call->style, COLOR_PLAIN, "Wrote %s to %s.",
              counted(call->arena, facts->result->program->bundles.count, "bundle"),
              choices->program_path);
        text_puts(&call->out, "\n");
    } else if (choices->answers.list.count == 0 || flag_given(call, "cycles")) {
        write_grid(&call->out, call->style, facts, choices->window);
    }
    write_answers(&call->out, call->style, facts->result, &choices->answers);
    write_buffers(&call->out, call->style, facts->result, flag_list(call, "print"));
}

static bool schedule(Invocation *call)
{
    Job job;
    Choices choices = {.window = WHOLE_WINDOW};
    if (!flag_range(call, "cycles", &choices.window.first, &choices.window.last) ||
        !request_job(call, call->arguments.items[0], &job) || !request_steps(call, &job) ||
        !choose_output(call, &job, &choices.program_path))
        return false;
    job.run_optional = true;
    const Result *result = request_run(call, &job);
    if (!result)
        return false;
    Strings asked = flag_values(call, "why");
    for (uint32_t i = 0; i < asked.count; i++)
        if (!why_ask(call->arena, result, asked.items[i], choices.window, &choices.answers,
                     call->diags))
            return false;
    if (choices.program_path && !save_program(call, result, choices.program_path))
        return false;
    Facts facts = facts_of(call->arena, result);
    (call->json ? report_json : report_text)(call, &facts, &choices);
    return true;
}

static const Flag flags[] = {
    {"why", 0, "NAME", "say why an operation sits in its cycle; NAME#2 picks one of several", NULL},
    {"steps", 0, NULL, "show each decision of the list scheduler, which is then the default", NULL},
    {"cycles", 0, "A..B", "show only these rows: cycles without stalls, or with jumps bundles",
     NULL},
    {0},
};
static const FlagGroup view_flags = {"View", flags};

const Command schedule_command = {
    .name = "schedule",
    .arguments = "INPUT",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "Show the bundles cycle by cycle, or write them as a program",
    .description = INPUT_HELP "\n\nWith -o FILE.vasm it writes assembly, and with -o FILE.json the "
                              "takehome machine's format.",
    .groups = {&view_flags, JOB_FLAGS, &output_data_flags, &output_flags},
    .examples = {{"schedule expression", "the grid of cycles by slots"},
                 {"schedule expression --why y", "what an operation waited for"},
                 {"schedule expression --steps",
                  "the ready list and the table after each decision"},
                 {"schedule eytzinger --cycles 100..120", "a part of a long schedule"},
                 {"schedule graph.dot --scheduler exact --json", "a proven schedule, for a script"},
                 {"schedule eytzinger -o eytzinger.vasm", "assembly, to edit and run again"}},
    .has_formats = true,
    .run = schedule,
};
