/* The calls of the C API that do a job's work. Each is an invocation in an arena of its own, which
 * lives on as the result or dies with the call. */
#include <langinfo.h>
#include <locale.h>
#include <string.h>

#include "sched/api/handles.h"
#include "sched/invoke/request.h"

static const char ONLY_PROGRAMS[] = "only a raw program can be prepared and executed";

typedef struct ApiWork {
    int (*carry_out)(Invocation *call, const struct ApiWork *work); /* gives the exit status */
    const char *const *words;
    size_t word_count;
    vliw_result *earlier; /* the result to view or to execute; or NULL */
    bool analyses, shares_earlier;
    bool wants_result;

    vliw_job *job;
    Arena *arena;
    vliw_result *made;
    int status;
} ApiWork;

static Source copy_source(Arena *arena, const Source *source)
{
    return (Source){.name = arena_strdup(arena, source->name),
                    .text = arena_strndup(arena, source->text, source->size),
                    .size = source->size};
}

/* A result points into what it was made from, and must outlive the job, so it gets copies. */
static void copy_description(Invocation *call, const vliw_job *job)
{
    Arena *arena = call->arena;
    const Presets *presets = &job->presets;
    Source *input = NEW(arena, Source);
    if (presets->input) {
        *input = copy_source(arena, presets->input);
    } else if (job->graph.size) {
        const char *text = arena_printf(arena, "digraph { %s}\n", text_string(&job->graph));
        *input = (Source){.name = "graph.dot", .text = text, .size = strlen(text)};
    }
    call->presets.input = input;
    call->presets.input_name =
        presets->input ? arena_strdup(arena, presets->input_name) : input->name;
    for (uint32_t i = 0; i < presets->flags.count; i++) {
        GivenFlag given = presets->flags.items[i];
        PUSH(arena, &call->presets.flags,
             (GivenFlag){given.flag, arena_strdup(arena, given.value)});
    }
    Source *files = NEW_ARRAY(arena, Source, job->files.count + 1);
    for (uint32_t i = 0; i + 1 < job->files.count; i++)
        files[i] = copy_source(arena, &job->files.items[i]);
    call->control.files = files;
}

static void copy_inputs(Invocation *call, const vliw_job *job)
{
    for (uint32_t i = 0; i < job->presets.inputs.count; i++) {
        BufferData data = job->presets.inputs.items[i];
        data.buffer = arena_strdup(call->arena, data.buffer);
        data.words.items = COPY_ARRAY(call->arena, data.words.items, data.words.count);
        PUSH(call->arena, &call->presets.inputs, data);
    }
}

static vliw_result *new_result(const Invocation *call, const ApiWork *work)
{
    vliw_result *handle = NEW(call->arena, vliw_result);
    handle->arena = call->arena;
    handle->holders = 1;
    handle->run = call->finished;
    handle->analysed = work->analyses;
    handle->control.files = call->control.files;
    memcpy(handle->control.limits, call->control.limits, sizeof handle->control.limits);
    if (handle->run.result->kind == INPUT_PROGRAM)
        handle->code = code_cache_new(call->arena, handle->run.result->program);
    describe_buffers(handle);
    if (work->analyses)
        describe_result(handle);
    return handle;
}

static void work_in_arena(void *context)
{
    ApiWork *work = context;
    Invocation *call = job_invocation(work->arena, work->job);
    if (work->earlier)
        call->control = work->earlier->control;
    else
        copy_description(call, work->job);
    copy_inputs(call, work->job);
    monitor_begin(call->monitor, &call->control);
    int status = work->carry_out(call, work);
    if (status == VLIW_OK && work->wants_result && call->finished.result)
        work->made = new_result(call, work);
    work->status = status;
}

static void work_on_job(vliw_job *job, void *context)
{
    ApiWork *work = context;
    work->job = job;
    work->arena = arena_new();
    if (work->arena)
        arena_guard(work->arena, work_in_arena, work);
}

/* Reports write numbers with a decimal point, whatever locale the program has chosen. Returns the
 * locale that it made for this thread, or 0. */
static locale_t use_decimal_point(void)
{
    locale_t plain = strcmp(nl_langinfo(RADIXCHAR), ".") ? newlocale(LC_ALL_MASK, "C", (locale_t)0)
                                                         : (locale_t)0;
    if (plain)
        uselocale(plain);
    return plain;
}

static int do_work(vliw_job *job, ApiWork work, vliw_result **result)
{
    if (result)
        *result = NULL;
    if (!job)
        return VLIW_UNREADABLE;
    work.wants_result = result != NULL;
    work.status = VLIW_NO_MEMORY;
    locale_t before = uselocale((locale_t)0), plain = use_decimal_point();
    int status = job_call(job, work_on_job, &work) == VLIW_NO_MEMORY ? VLIW_NO_MEMORY : work.status;
    if (plain) {
        uselocale(before);
        freelocale(plain);
    }
    if (status != VLIW_OK || !work.made || !result) {
        arena_free(work.arena);
        return status;
    }
    if (work.shares_earlier) {
        work.made->shared = work.earlier;
        work.earlier->holders++;
    }
    *result = work.made;
    return status;
}

/* Ends a call that has no report. Only its diagnostics remain. */
static int conclude(Invocation *call)
{
    diags_append(call->transcript->said, call->diags);
    return call->monitor->abandoned ? VLIW_INTERRUPTED : diags_status(call->diags);
}

static int refuse_call(Invocation *call, const char *reason)
{
    diag_unreadable(call->diags, NOWHERE, "%s", reason);
    return conclude(call);
}

/* Unlike a command, this passes over options that do not suit the input, such as "optimize" for a
 * graph, so that one job can serve inputs of every kind. */
static int run_described(Invocation *call, const ApiWork *work)
{
    if (!call->presets.input_name)
        return refuse_call(call, "the job has no input");
    if (!work->analyses && input_kind(call->presets.input) != INPUT_PROGRAM)
        return refuse_call(call, ONLY_PROGRAMS);
    Job job;
    call->flags = call->presets.flags;
    if (flags_apply_limits(call) && request_options(call, &job)) {
        job.input = call->presets.input;
        job.prepare_only = !work->analyses;
        const Result *result = request_run(call, &job);
        call->finished = (FinishedRun){job, result};
    }
    return conclude(call);
}

int vliw_run(vliw_job *job, vliw_result **result)
{
    return result ? do_work(job, (ApiWork){run_described, .analyses = true}, result)
                  : VLIW_UNREADABLE;
}

int vliw_prepare(vliw_job *job, vliw_result **program)
{
    return program ? do_work(job, (ApiWork){run_described, .analyses = false}, program)
                   : VLIW_UNREADABLE;
}

static int execute(Invocation *call, const ApiWork *work)
{
    const Result *prepared = work->earlier ? work->earlier->run.result : NULL;
    if (!prepared || prepared->kind != INPUT_PROGRAM)
        return refuse_call(call, ONLY_PROGRAMS);
    Job job = job_default();
    job.input = prepared->source;
    job.code = work->earlier->code;
    job.inputs = call->presets.inputs;
    job.schedule.control = &call->control;
    monitor_enter(call->monitor, (vliw_activity){.phase = VLIW_PHASE_RUN});
    call->finished =
        (FinishedRun){job, job_execute(call->arena, &job, prepared->program, call->diags)};
    monitor_leave(call->monitor);
    return conclude(call);
}

int vliw_execute(vliw_job *job, const vliw_result *program, vliw_result **result)
{
    ApiWork work = {execute, .earlier = (vliw_result *)program, .shares_earlier = true};
    return result ? do_work(job, work, result) : VLIW_UNREADABLE;
}

static bool copy_words(Invocation *call, const ApiWork *work, Strings *words)
{
    for (size_t i = 0; i < work->word_count; i++) {
        if (!work->words || !work->words[i])
            return diag_unreadable(call->diags, NOWHERE, "an argument is NULL");
        PUSH(call->arena, words, arena_strdup(call->arena, work->words[i]));
    }
    return true;
}

static int run_command_line(Invocation *call, const ApiWork *work)
{
    Strings words = {0};
    return copy_words(call, work, &words) ? invoke(call, words) : conclude(call);
}

static bool run_first_argument(Invocation *call, bool analyses)
{
    Job job;
    if (!request_job(call, call->arguments.items[0], &job))
        return false;
    if (!analyses && input_kind(job.input) != INPUT_PROGRAM)
        return diag_unreadable(call->diags, NOWHERE, "%s", ONLY_PROGRAMS);
    job.prepare_only = !analyses;
    call->finished = (FinishedRun){job, request_run(call, &job)};
    return call->finished.result != NULL;
}

static int run_words(Invocation *call, const ApiWork *work)
{
    Strings words = {0};
    return deliver_ending(call, copy_words(call, work, &words) && read_command_line(call, words) &&
                                    run_first_argument(call, work->analyses));
}

int vliw_run_words(vliw_job *job, const char *const *words, size_t count, vliw_result **result)
{
    return result ? do_work(job, (ApiWork){run_words, words, count, .analyses = true}, result)
                  : VLIW_UNREADABLE;
}

int vliw_prepare_words(vliw_job *job, const char *const *words, size_t count, vliw_result **program)
{
    return program ? do_work(job, (ApiWork){run_words, words, count, .analyses = false}, program)
                   : VLIW_UNREADABLE;
}

int vliw_command(vliw_job *job, const char *const *words, size_t count, vliw_result **result)
{
    return do_work(job, (ApiWork){run_command_line, words, count, .analyses = true}, result);
}

static int view(Invocation *call, const ApiWork *work)
{
    if (!work->earlier || !work->earlier->analysed)
        return refuse_call(call, "only a result of vliw_run or vliw_command can be viewed");
    call->viewed = &work->earlier->run;
    call->presets = (Presets){call->viewed->job.input->name, .input = call->viewed->job.input};
    return run_command_line(call, work);
}

int vliw_view(vliw_job *job, const vliw_result *result, const char *const *words, size_t count)
{
    return do_work(job, (ApiWork){view, words, count, .earlier = (vliw_result *)result}, NULL);
}
