#include "sched/invoke/request.h"

#include <math.h>
#include <string.h>

#include "sched/driver/dump_stages.h"
#include "sched/job/stages.h"
#include "sched/views/names.h"
#include "sim/program/buffer_range.h"
#include "sim/program/typed_words.h"
#include "sim/support/numbers.h"
#include "sim/support/source.h"

/* A buffer's type is not yet known, so this reads the file as integers, or else as floats, and
 * gives the warnings. Errors wait for match_buffers(). */
static void preview_data(Invocation *call, BufferData *data)
{
    Arena *tmp = arena_child(call->arena);
    Diags *found = diags_new(tmp);
    bool ok = numbers_read(call->arena, data->source, &data->words, found);
    if (!ok) {
        data->words = (Words){0};
        diags_truncate(found, 0);
        ok = numbers_read_as(tmp, data->source, word_type_format(TYPE_DOUBLE), &(Words){0}, found);
    }
    if (ok)
        diags_append(call->diags, found);
    arena_free(tmp);
}

static bool read_data(Invocation *call, const char *flag, BufferDataList *list)
{
    Strings values = flag_values(call, flag);
    for (uint32_t i = 0; i < values.count; i++) {
        BufferData data = {0};
        if (!flag_pair(call, flag, values.items[i], &data.buffer, &data.file))
            return false;
        data.source = source_read(call->arena, data.file, &call->control, call->diags);
        if (!data.source)
            return false;
        preview_data(call, &data);
        PUSH(call->arena, list, data);
    }
    return true;
}

static bool check_pairs(Invocation *call, const char *flag)
{
    Strings values = flag_values(call, flag);
    const char *name, *value;
    for (uint32_t i = 0; i < values.count; i++)
        if (!flag_pair(call, flag, values.items[i], &name, &value))
            return false;
    return true;
}

bool flag_time_limit(Invocation *call, double *seconds)
{
    const char *text = flag_value(call, "time-limit");
    *seconds = text ? INFINITY : DEFAULT_TIME_LIMIT;
    return !text || strcmp(text, "none") == 0 || flag_real(call, "time-limit", 0, seconds);
}

static bool read_schedule_options(Invocation *call, ScheduleOptions *options)
{
    if (flag_given(call, "scheduler"))
        scheduler_find(flag_value(call, "scheduler"), &options->scheduler);
    options->no_pipeline = flag_given(call, "no-pipeline");
    uint64_t effort = options->effort;
    double seconds;
    unsigned jobs;
    if (!flag_number(call, "effort", 0, MOST_EFFORT, &effort) || !flag_threads(call, &jobs) ||
        !flag_number(call, "seed", 0, INT64_MAX, &options->seed) ||
        !flag_time_limit(call, &seconds))
        return false;
    options->effort = (uint32_t)effort;
    options->control = &call->control;
    call->control.deadline = deadline_after(seconds, options->scheduler);
    return true;
}

static Strings watched_buffers(Invocation *call)
{
    const Strings lists[] = {flag_list(call, "print"), flag_values(call, "dump"),
                             flag_values(call, "expect"), flag_list(call, "compare")};
    Strings names = {0};
    for (const Strings *list = lists; list < lists + COUNT_OF(lists); list++)
        for (uint32_t i = 0; i < list->count; i++)
            PUSH(call->arena, &names,
                 arena_strndup(call->arena, list->items[i], strcspn(list->items[i], "[=")));
    return names;
}

static bool read_file_flag(Invocation *call, const char *flag, const Source **source)
{
    const char *path = flag_value(call, flag);
    *source = path ? source_read(call->arena, path, &call->control, call->diags) : NULL;
    return !path || *source;
}

static bool read_c_options(Invocation *call, COptions *c)
{
    *c = (COptions){.entry = flag_value(call, "entry"),
                    .defines = flag_values(call, "define"),
                    .includes = flag_values(call, "include"),
                    .sizes = flag_values(call, "size"),
                    .double_as_float = flag_given(call, "double-as-float")};
    for (uint32_t i = 0; i < c->defines.count; i++) {
        const char *define = c->defines.items[i];
        if (is_digit(*define) || !is_name_character(*define))
            return misuse(call, "-D takes NAME or NAME=VALUE, not '%s'", define);
    }
    return check_pairs(call, "size");
}

bool request_check_values(Invocation *call)
{
    ScheduleOptions unused = {0};
    return flags_apply_limits(call) && check_pairs(call, "set") && check_pairs(call, "param") &&
           check_pairs(call, "in") && check_pairs(call, "expect") &&
           read_c_options(call, &(COptions){0}) && read_schedule_options(call, &unused);
}

bool request_options(Invocation *call, Job *job)
{
    if (call->viewed)
        return misuse(call, "'%s' makes runs of its own, so it cannot view a finished one",
                      call->usage);
    *job = job_default();
    for (uint32_t i = 0; i < call->presets.inputs.count; i++)
        PUSH(call->arena, &job->inputs, call->presets.inputs.items[i]);
    job->machine = flag_value(call, "machine");
    job->settings = flag_values(call, "set");
    job->params = flag_values(call, "param");
    job->optimize = flag_given(call, "optimize") || flag_given(call, "fast-math");
    job->infer_distances = flag_given(call, "infer-distances");
    job->repack = flag_given(call, "repack");
    job->keep_scratch = flag_given(call, "keep-scratch");
    job->trust_addresses = flag_given(call, "trust-addresses");
    if (!job->repack && (job->keep_scratch || job->trust_addresses))
        return misuse(call, "--%s applies only with --repack",
                      job->keep_scratch ? "keep-scratch" : "trust-addresses");
    job->fixed = flag_list(call, "fixed");
    job->regions = flag_list(call, "region");
    job->rewrites = (RewriteOptions){.disabled = flag_list(call, "disable"),
                                     .watched = watched_buffers(call),
                                     .fast_math = flag_given(call, "fast-math")};
    if (!job->optimize && job->rewrites.disabled.count)
        return misuse(call, "--disable applies only with -O");
    if (!dump_stages_check(flag_list(call, "dump-after"), job->optimize, call->diags))
        return false;
    return check_pairs(call, "set") && check_pairs(call, "param") && check_pairs(call, "dump") &&
           read_c_options(call, &job->c) && read_schedule_options(call, &job->schedule) &&
           flag_number(call, "seed", 0, INT64_MAX, &job->data_seed) &&
           read_file_flag(call, "names", &job->names) &&
           read_file_flag(call, "values", &job->values) && read_data(call, "in", &job->inputs) &&
           read_data(call, "expect", &job->expected);
}

bool refuse_c_flags(Invocation *call, const Source *input)
{
    for (const Flag *flag = c_flags.flags; flag->name; flag++)
        if (flag_given(call, flag->name))
            return misuse(call, "%s applies only to C, and %s is not C",
                          flag->letter ? arena_printf(call->arena, "-%c", flag->letter)
                                       : arena_printf(call->arena, "--%s", flag->name),
                          input->name);
    return true;
}

bool flags_suit(Invocation *call, const Source *input)
{
    enum { KERNEL = 1 << INPUT_KERNEL, GRAPH = 1 << INPUT_GRAPH, PROGRAM = 1 << INPUT_PROGRAM };
    static const struct {
        const char *flag;
        unsigned kinds;
    } needs[] = {
        {"param", KERNEL},          {"repack", PROGRAM},          {"optimize", KERNEL | PROGRAM},
        {"in", KERNEL | PROGRAM},   {"expect", KERNEL | PROGRAM}, {"print", KERNEL | PROGRAM},
        {"dump", KERNEL | PROGRAM}, {"names", PROGRAM},           {"dump-after", KERNEL | PROGRAM},
        {"fast-math", KERNEL},      {"fixed", PROGRAM},           {"region", PROGRAM},
        {"infer-distances", GRAPH}, {"values", PROGRAM},
    };
    InputKind kind = input_kind(input);
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (flag_given(call, needs[i].flag) && !(needs[i].kinds >> kind & 1))
            return misuse(call, "--%s does not apply to %s, which is a %s", needs[i].flag,
                          input->name, input_kind_name(kind));
    if (!input_is_c(input) && !refuse_c_flags(call, input))
        return false;
    if (kind == INPUT_PROGRAM && flag_given(call, "dump-after"))
        diag_warning(call->diags, NOWHERE, "a raw program is not compiled, so it has no stages");
    const char *idle = flag_given(call, "optimize")      ? "-O"
                       : flag_given(call, "scheduler")   ? "--scheduler"
                       : flag_given(call, "effort")      ? "--effort"
                       : flag_given(call, "no-pipeline") ? "--no-pipeline"
                                                         : NULL;
    if (kind == INPUT_PROGRAM && !flag_given(call, "repack") && idle) {
        diag_warning(call->diags, NOWHERE, "a raw program runs as written, whatever %s says", idle);
        diag_remedy(call->diags, "add --repack to schedule it again");
    }
    return true;
}

bool is_preset_input(const Invocation *call, const char *name)
{
    return call->presets.input_name && strcmp(name, call->presets.input_name) == 0;
}

const Source *request_open(Invocation *call, const char *name)
{
    return is_preset_input(call, name) ? call->presets.input
                                       : job_open(call->arena, name, &call->control, call->diags);
}

bool request_job(Invocation *call, const char *input, Job *job)
{
    if (call->viewed) { /* which buffers were watched has shaped the run, too */
        *job = call->viewed->job;
        job->schedule.control = &call->control;
        return refuse_job_flags(call, "a finished run") &&
               refuse_flags(call, "print|dump", "a finished run");
    }
    if (!request_options(call, job))
        return false;
    job->input = request_open(call, input);
    return job->input && flags_suit(call, job->input);
}

static bool find_shown(Invocation *call, const Result *result, const char *name, BufferRange *range)
{
    if (!result->program || !result->after) {
        misuse(call, "nothing ran, so there is no buffer '%s' to show", name);
        return false;
    }
    return buffer_range_find(call->arena, &result->program->layout, name,
                             (Location){result->source, 0, 0}, range, call->diags);
}

/* A JSON array, or for any other extension a number a line. --in reads both. */
static bool dump_buffer(Invocation *call, const State *state, BufferRange range, const char *path)
{
    Text text = {.arena = call->arena};
    WordType type = range.buffer->type;
    const uint32_t *words = buffer_range_words(call->arena, state, range);
    if (has_extension(path, ".json"))
        json_typed_words(json_writer(&text, 0), NULL, type, words, range.count);
    else
        for (uint32_t i = 0; i < range.count; i++)
            text_printf(&text, "%s\n", typed_word_text(type, element_get(type, words, i)).text);
    return deliver_file(call, path, &text);
}

static bool deliver_buffers(Invocation *call, const Result *result)
{
    Strings printed = flag_list(call, "print"), dumps = flag_values(call, "dump");
    BufferRange range = {0};
    for (uint32_t i = 0; i < printed.count; i++)
        if (!find_shown(call, result, printed.items[i], &range))
            return false;
    for (uint32_t i = 0; i < dumps.count; i++) {
        const char *name, *path;
        flag_pair(call, "dump", dumps.items[i], &name, &path);
        if (!find_shown(call, result, name, &range) ||
            !dump_buffer(call, result->after, range, path))
            return false;
    }
    return true;
}

/* A re-pack has a program to hand back, even if nothing could run. */
static bool is_whole_run(const Job *job, const Result *result)
{
    return !job->bounds_only && !job->prepare_only &&
           (result->scheduled || result->repacked || !result->program);
}

const Result *request_run(Invocation *call, const Job *job)
{
    if (call->viewed)
        return call->viewed->result;
    monitor_enter(call->monitor,
                  (vliw_activity){.phase = VLIW_PHASE_RUN, .input_bytes = job->input->size});
    Job dumping = *job;
    dumping.dump = dump_new(call->arena, flag_list(call, "dump-after"));
    const Result *result = job_run(call->arena, &dumping, call->diags);
    monitor_leave(call->monitor);
    if (dumping.dump && dumping.dump->text.size && !call->monitor->abandoned)
        deliver_text(call, text_string(&dumping.dump->text));
    if (!result || call->monitor->abandoned)
        return NULL;
    if (call->monitor->interrupts && result->cut_short)
        diag_note(call->diags, NOWHERE, "interrupted: this is the best result so far");
    if (is_whole_run(job, result))
        call->finished = (FinishedRun){*job, result};
    return deliver_buffers(call, result) ? result : NULL;
}

const Result *request_prepare(Invocation *call, Job *job)
{
    if (input_kind(job->input) == INPUT_GRAPH) {
        misuse(call, "%s is a graph: it has no values, so it cannot run", job->input->name);
        diag_remedy(call->diags, "'vliw schedule' shows its cycles");
        return NULL;
    }
    if (job->expected.count || job->values) {
        misuse(call, "stepping through a run does not check it, so --%s does not apply",
               job->values ? "values" : "expect");
        return NULL;
    }
    job->prepare_only = true;
    return request_run(call, job);
}
