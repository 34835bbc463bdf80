/* vliw check on many files: each on the same machine, whatever it says itself, and a table of their
 * scores. No file can stop the others. */
#include <inttypes.h>
#include <string.h>

#include "sched/commands/checker.h"
#include "sched/invoke/request.h"
#include "sched/job/stages.h"
#include "sched/views/escape.h"
#include "sched/views/names.h"
#include "sched/views/table.h"
#include "sim/program/format.h"
#include "sim/support/source.h"

/* Unless --limit says otherwise. An endless loop then costs about a second. */
enum { BATCH_CYCLE_LIMIT = 20000000 };

typedef enum { GRADE_RIGHT, GRADE_VALID, GRADE_FAILED, GRADE_UNREADABLE } Grade;

static const char *const grade_names[] = {"right", "valid", "failed", "unreadable"};

/* What outlasts the check of one file. */
typedef struct {
    const char *file;
    Grade grade;
    bool has_cycles, has_size;
    uint64_t cycles, instructions, bundles;
    const char *problem; /* the first error, or "" */
    const char *json;    /* its object in the JSON report */
} Score;

typedef struct {
    Invocation *call;
    CheckPlan plan;
    double seconds; /* for each file */
    const Machine *machine;
    const Result *compiled;
    ARRAY(Score) scores;
    uint32_t passed;
} Batch;

/* One file's check, in an arena of its own. */
typedef struct {
    const Batch *batch;
    const char *file;
    Invocation call;
    Verdict verdict;
} FileCheck;

static void check_file(void *context)
{
    FileCheck *f = context;
    Invocation *call = &f->call;
    Job job = f->batch->plan.job;
    call->control.deadline = deadline_after(f->batch->seconds, job.schedule.scheduler);
    job.schedule.control = &call->control;
    job.input = request_open(call, f->file);
    if (job.input && (f->batch->plan.against || flags_suit(call, job.input)))
        f->verdict = check_input(call, &f->batch->plan, job);
}

static const char *first_problem(Arena *arena, const Diags *diags, const char *file)
{
    for (uint32_t i = 0; i < diags->list.count; i++) {
        const Diag *diag = &diags->list.items[i];
        if (diag->severity < DIAG_INVALID)
            continue;
        bool own_line = diag->line && diag->file && strcmp(diag->file, file) == 0;
        return own_line ? arena_printf(arena, "line %u: %s", diag->line, diag->message)
                        : arena_strdup(arena, diag->message);
    }
    return "";
}

static Score score_of(Arena *arena, const FileCheck *f)
{
    const Verdict *v = &f->verdict;
    bool right = v->passed && v->checked && v->result->program; /* a graph has no results */
    Grade failure = diags_status(f->call.diags) > 1 ? GRADE_UNREADABLE : GRADE_FAILED;
    Score score = {f->file,
                   !v->passed ? failure
                   : right    ? GRADE_RIGHT
                              : GRADE_VALID,
                   .has_cycles = v->passed && v->has_cycles,
                   .has_size = v->passed && v->result->program,
                   .cycles = v->cycles,
                   .problem = first_problem(arena, f->call.diags, f->file)};
    if (score.has_size) {
        score.instructions = v->result->program->slots.count;
        score.bundles = v->result->program->bundles.count;
    }
    Text text = {.arena = arena};
    JsonWriter *json = json_writer(&text, 0);
    json_object(json, NULL);
    json_string(json, "file", f->file);
    json_string(json, "verdict", grade_names[score.grade]);
    json_verdict(json, v, f->call.diags);
    json_end(json);
    score.json = arena_strndup(arena, text.bytes, text.size - 1);
    return score;
}

static void add_score(Batch *batch, const char *file)
{
    Invocation *call = batch->call;
    FileCheck f = {batch, file, *call, .verdict.passed = false};
    f.call.arena = arena_child(call->arena);
    f.call.diags = diags_new(f.call.arena);
    if (!arena_guard(f.call.arena, check_file, &f)) {
        arena_free(f.call.arena);
        f.call.arena = arena_child(call->arena);
        f.call.diags = diags_new(f.call.arena);
        diag_invalid(f.call.diags, NOWHERE, "out of memory");
    }
    PUSH(call->arena, &batch->scores, score_of(call->arena, &f));
    batch->passed += f.verdict.passed;
    arena_free(f.call.arena);
}

/* What is known of an input before any file is opened: its name, and its text if the host gave it.
 */
static const Source *unopened(Invocation *call, uint32_t index)
{
    Source named = {.name = call->arguments.items[index], .text = ""};
    const Source *given = control_file(&call->control, named.name);
    return given ? given : COPY_ARRAY(call->arena, &named, 1);
}

static bool is_program(const Source *input)
{
    return input_kind(input) == INPUT_PROGRAM;
}

static bool all_inputs(Invocation *call, bool (*test)(const Source *input))
{
    for (uint32_t i = 0; i < call->arguments.count; i++)
        if (!test(unopened(call, i)))
            return false;
    return true;
}

/* Flags that suit no raw program would otherwise be held against each. */
static bool flags_suit_programs(Batch *batch)
{
    Job first = batch->plan.job;
    first.input = unopened(batch->call, 0);
    bool speak_of_kernel = batch->plan.against && !batch->plan.baseline;
    return repeats_asked(batch->call, &first, &(Repeats){0}) &&
           (speak_of_kernel || flags_suit(batch->call, first.input));
}

/* A fault in the flags is nobody's score, so it ends the command before any file is read. */
static bool plan_batch(Batch *batch)
{
    Invocation *call = batch->call;
    Job *job = &batch->plan.job;
    if (!request_options(call, job) || !flag_time_limit(call, &batch->seconds))
        return false;
    if (call->control.limits[LIMIT_CYCLES] == 0)
        call->control.limits[LIMIT_CYCLES] = BATCH_CYCLE_LIMIT;
    if (!job->machine) {
        job->machine = all_inputs(call, program_is_json) ? "takehome" : DEFAULT_MACHINE;
        diag_note(call->diags, NOWHERE, "every file is checked on %s, whichever machine it names",
                  job->machine);
        diag_remedy(call->diags, "-m chooses another");
    }
    batch->machine =
        machine_load(call->arena, job->machine, job->settings, &call->control, call->diags);
    if (!batch->machine || !check_plan_against(call, &batch->plan) ||
        !flag_number(call, "repeat", 1, MOST_RUNS, &(uint64_t){0}) ||
        (all_inputs(call, is_program) && !flags_suit_programs(batch)))
        return false;
    if (!batch->plan.against || batch->plan.baseline)
        return true;
    const Kernel *kernel =
        job_load_kernel(call->arena, job, batch->plan.against, batch->machine, call->diags);
    if (!kernel || !match_inputs(call->arena, kernel_layout(kernel), job->inputs, call->diags))
        return false;
    job->imported = kernel_import(kernel);
    batch->compiled = check_compiled(call, &batch->plan, batch->machine);
    return true;
}

static const char *machine_title(const Batch *batch)
{
    Arena *arena = batch->call->arena;
    return arena_printf(arena, "%s%s", batch->machine->name,
                        changes_text(arena, batch->machine->changes));
}

static void write_csv_number(Text *out, bool known, uint64_t number)
{
    if (known)
        text_printf(out, "%" PRIu64, number);
    text_puts(out, ",");
}

static void write_csv(Text *out, const Batch *batch)
{
    text_puts(out, "file,verdict,cycles,instructions,bundles,machine,problem\n");
    for (uint32_t i = 0; i < batch->scores.count; i++) {
        const Score *score = &batch->scores.items[i];
        text_printf(out, "%s,%s,", escape_csv(out->arena, score->file), grade_names[score->grade]);
        write_csv_number(out, score->has_cycles, score->cycles);
        write_csv_number(out, score->has_size, score->instructions);
        write_csv_number(out, score->has_size, score->bundles);
        text_printf(out, "%s,%s\n", escape_csv(out->arena, machine_title(batch)),
                    escape_csv(out->arena, score->problem));
    }
}

static void report_json(const Batch *batch)
{
    JsonWriter *json = report_json_begin(batch->call, 2);
    json_string(json, "machine", batch->machine->name);
    json_strings(json, "machine_changes", batch->machine->changes);
    json_uint(json, "passed", batch->passed);
    json_uint(json, "failed", batch->scores.count - batch->passed);
    json_par(json, &batch->plan, batch->compiled);
    json_array(json, "files");
    for (uint32_t i = 0; i < batch->scores.count; i++)
        json_raw(json, NULL, batch->scores.items[i].json);
    json_end(json);
    json_end(json);
}

static void report_text(const Batch *batch)
{
    Invocation *call = batch->call;
    Table *table = table_new(call->arena);
    table_columns(table, "file|verdict|>cycles|>instructions|problem");
    for (uint32_t i = 0; i < batch->scores.count; i++) {
        const Score *score = &batch->scores.items[i];
        table_row(table);
        table_cell(table, "%s", score->file);
        table_cell(table, "%s", grade_names[score->grade]);
        table_color(table, score->grade <= GRADE_VALID ? COLOR_GOOD : COLOR_BAD);
        table_cell(table, "%s", score->has_cycles ? with_commas(call->arena, score->cycles) : "");
        table_cell(table, "%s",
                   score->has_size ? with_commas(call->arena, score->instructions) : "");
        table_cell(table, "%s", score->problem);
    }
    table_write(&call->out, table, call->style, 0);
    write_wrapped(&call->out, call->style, 0,
                  arena_printf(call->arena, "%u of %s passed on %s.", batch->passed,
                               counted(call->arena, batch->scores.count, "file"),
                               machine_title(batch)));
    write_par(call, &batch->plan, batch->compiled);
}

bool check_many(Invocation *call)
{
    Batch batch = {.call = call};
    const char *csv_path = call->output_path;
    if (csv_path && has_extension(csv_path, ".csv"))
        call->output_path = NULL; /* the report then goes to standard output */
    else
        csv_path = NULL;
    if (!choose_text_or_json(call) || !plan_batch(&batch))
        return false;
    for (uint32_t i = 0; i < call->arguments.count && !call->monitor->abandoned; i++)
        add_score(&batch, call->arguments.items[i]);
    Text csv = {.arena = call->arena};
    write_csv(&csv, &batch);
    if (call->monitor->abandoned || (csv_path && !deliver_file(call, csv_path, &csv)))
        return false;
    call->status = MAX(call->status, batch.passed < batch.scores.count);
    (call->json ? report_json : report_text)(&batch);
    return true;
}
