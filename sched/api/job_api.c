/* Describing a job through the C API. Each call runs under a guard, so that lack of memory is a
 * status. */
#include <fenv.h>
#include <stdlib.h>
#include <string.h>

#include "sched/api/handles.h"
#include "sim/support/source.h"

typedef struct {
    vliw_job *job;
    void (*work)(vliw_job *job, void *context);
    void *context;
} GuardedCall;

/* The arguments of a call that describes the job. Both strings must be there. */
typedef struct ApiCall {
    void (*work)(vliw_job *job, const struct ApiCall *call, Diags *diags);
    const char *first, *second;
    const uint32_t *words;
    int64_t number;
    size_t count;
} ApiCall;

const char *vliw_version(void)
{
    return VLIW_VERSION;
}

static void make_call(void *context)
{
    const GuardedCall *call = context;
    vliw_job *job = call->job;
    job->latest = arena_child(job->arena);
    const Diags *said = job->transcript.said = diags_new(job->latest);
    call->work(job, call->context);
    for (uint32_t i = 0; i < said->list.count; i++) {
        const Diag *d = &said->list.items[i];
        int status = d->severity == DIAG_UNREADABLE ? VLIW_UNREADABLE : d->severity == DIAG_INVALID;
        PUSH(job->latest, &job->diagnostics,
             (vliw_diagnostic){status, d->file, d->line, d->column, d->message, d->remedy,
                               diag_text(job->latest, d), d->severity == DIAG_WARNING});
    }
}

bool call_guarded(Arena *arena, void (*work)(void *context), void *context)
{
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    bool finished = arena_guard(arena, work, context);
    fesetenv(&callers);
    return finished;
}

int job_call(vliw_job *job, void (*work)(vliw_job *job, void *context), void *context)
{
    if (!job)
        return VLIW_UNREADABLE;
    /* The arguments may be parts of the last call's outputs or messages. */
    Arena *previous = job->latest;
    job->latest = NULL;
    job->transcript = (Transcript){0};
    memset(&job->diagnostics, 0, sizeof job->diagnostics);
    bool finished = call_guarded(job->arena, make_call, &(GuardedCall){job, work, context});
    arena_free(previous);
    return finished ? diags_status(job->transcript.said) : VLIW_NO_MEMORY;
}

bool all_given(vliw_job *job, const void *first, const void *second)
{
    return (first && second) ||
           diag_unreadable(job->transcript.said, NOWHERE, "an argument is NULL");
}

static void check_and_describe(vliw_job *job, void *context)
{
    const ApiCall *call = context;
    if (all_given(job, call->first, call->second))
        call->work(job, call, job->transcript.said);
}

static int describe(vliw_job *job, ApiCall call)
{
    return job_call(job, check_and_describe, &call);
}

Invocation *job_invocation(Arena *arena, vliw_job *job)
{
    Invocation *call = NEW(arena, Invocation);
    *call = (Invocation){.arena = arena,
                         .diags = diags_new(arena),
                         .host = &job->host,
                         .monitor = &job->monitor,
                         .transcript = &job->transcript,
                         .usage = "vliw run",
                         .control.files = job->files.items,
                         .out.arena = arena,
                         .command = &bare_job};
    return call;
}

/* The limits and the files that the job has so far. */
static const Control *job_control(vliw_job *job)
{
    Invocation *call = job_invocation(job->latest, job);
    call->flags = job->presets.flags;
    flags_apply_limits(call);
    return &call->control;
}

vliw_job *vliw_job_new(void)
{
    vliw_job *job = malloc(sizeof *job);
    Arena *arena = job ? arena_new() : NULL;
    if (!arena) {
        free(job);
        return NULL;
    }
    *job = (vliw_job){.arena = arena, .graph.arena = arena, .monitor.host = &job->host};
    return job;
}

void vliw_job_free(vliw_job *job)
{
    if (job)
        arena_free(job->arena);
    free(job);
}

const vliw_diagnostic *vliw_get_diagnostic(const vliw_job *job, size_t index)
{
    return job && index < job->diagnostics.count ? &job->diagnostics.items[index] : NULL;
}

const vliw_output *vliw_get_output(const vliw_job *job, size_t index)
{
    return job && index < job->transcript.outputs.count ? &job->transcript.outputs.items[index]
                                                        : NULL;
}

static void load_machine(vliw_job *job, const ApiCall *call, Diags *diags)
{
    if (machine_load(job->latest, call->first, (Strings){0}, job_control(job), diags))
        preset_flag(job, flag_find(job->latest, &bare_job, "--machine"), call->first);
}

int vliw_load_machine(vliw_job *job, const char *name_or_path)
{
    return describe(job, (ApiCall){load_machine, name_or_path, "", .count = 0});
}

static void set_source(vliw_job *job, const char *name, const Source *source)
{
    job->graph.size = 0;
    job->presets.input_name = arena_strdup(job->arena, name);
    job->presets.input = source;
}

static void load_file(vliw_job *job, const ApiCall *call, Diags *diags)
{
    set_source(job, call->first, job_open(job->arena, call->first, job_control(job), diags));
}

int vliw_load(vliw_job *job, const char *name_or_path)
{
    return describe(job, (ApiCall){load_file, name_or_path, "", .count = 0});
}

static void load_text(vliw_job *job, const ApiCall *call, Diags *diags)
{
    set_source(job, call->first,
               source_decode(job->arena, call->first, call->second, strlen(call->second), diags));
}

int vliw_load_text(vliw_job *job, const char *name, const char *text)
{
    return describe(job, (ApiCall){load_text, name, text, .count = 0});
}

static void add_file(vliw_job *job, const ApiCall *call, Diags *diags)
{
    if (!strchr(call->first, '.') &&
        call->first[0] != '<') { /* a bare word is the name of something bundled */
        diag_unreadable(diags, NOWHERE, "the file's name '%s' needs an extension", call->first);
        return;
    }
    Source file = {.name = arena_strdup(job->arena, call->first),
                   .text = arena_strndup(job->arena, call->second, call->count),
                   .size = call->count};
    uint32_t i = 0;
    while (i + 1 < job->files.count && strcmp(job->files.items[i].name, file.name) != 0)
        i++;
    while (job->files.count < i + 2)
        PUSH(job->arena, &job->files, (Source){0});
    job->files.items[i] = file;
}

int vliw_add_file(vliw_job *job, const char *name, const void *bytes, size_t size)
{
    return describe(job, (ApiCall){add_file, name, size ? bytes : "", .count = size});
}

/* DOT has no way to quote every backslash. */
static bool add_statement(vliw_job *job, const ApiCall *call, const char *between, Diags *diags)
{
    if (strpbrk(call->first, "\\\"\n") || strpbrk(call->second, "\\\"\n"))
        return diag_unreadable(
            diags, NOWHERE, "a name in a graph cannot hold a quote, a backslash or a line break");
    job->presets.input = NULL;
    text_printf(&job->graph, "\"%s\" %s\"%s\"", call->first, between, call->second);
    return true;
}

static void add_node(vliw_job *job, const ApiCall *call, Diags *diags)
{
    if (add_statement(job, call, "[label=", diags))
        text_puts(&job->graph, "];\n");
}

int vliw_add_node(vliw_job *job, const char *name, const char *op)
{
    return describe(job, (ApiCall){add_node, name, op, .count = 0});
}

static void add_edge(vliw_job *job, const ApiCall *call, Diags *diags)
{
    if (!add_statement(job, call, "-> ", diags))
        return;
    if (call->number != -1)
        text_printf(&job->graph, " [latency=%d]", (int)call->number);
    if (call->count)
        text_printf(&job->graph, " [distance=%zu]; loop=true", call->count);
    text_puts(&job->graph, ";\n");
}

int vliw_add_edge(vliw_job *job, const char *from, const char *to, int latency, unsigned distance)
{
    return describe(job, (ApiCall){add_edge, from, to, .number = latency, .count = distance});
}

static void set_input(vliw_job *job, const ApiCall *call, Diags *diags)
{
    const Control *control = job_control(job);
    if (call->count > MIN(control_limit(control, LIMIT_MEMORY_WORDS), UINT32_MAX)) {
        control_refuse(control, LIMIT_MEMORY_WORDS, NOWHERE, diags);
        return;
    }
    BufferDataList *inputs = &job->presets.inputs;
    uint32_t i = 0;
    while (i < inputs->count && strcmp(inputs->items[i].buffer, call->first) != 0)
        i++;
    if (i == inputs->count)
        PUSH(job->arena, inputs, (BufferData){.buffer = arena_strdup(job->arena, call->first)});
    Words *words = &inputs->items[i].words;
    if (call->count > words->capacity) {
        words->items = arena_grow(job->arena, words->items, words->capacity, call->count,
                                  sizeof *words->items);
        words->capacity = (uint32_t)call->count;
    }
    words->count = (uint32_t)call->count;
    if (words->count)
        memcpy(words->items, call->words, words->count * sizeof *words->items);
}

int vliw_input(vliw_job *job, const char *buffer, const uint32_t *words, size_t count)
{
    return describe(
        job, (ApiCall){set_input, buffer, words || !count ? "" : NULL, words, .count = count});
}

void vliw_on_progress(vliw_job *job, vliw_progress progress, void *context)
{
    if (!job)
        return;
    job->monitor.on_search = progress;
    job->monitor.search_context = context;
}

int vliw_set_host(vliw_job *job, const vliw_host *host)
{
    /* Members that are added later will be read only as far as `size` reaches. */
    if (!job || (host && host->size < sizeof *host))
        return VLIW_UNREADABLE;
    job->host = host ? *host : (vliw_host){0};
    return VLIW_OK;
}

void vliw_interrupt(vliw_job *job)
{
    if (job)
        monitor_interrupt(&job->monitor);
}
