/* Where a job starts: finding its input and telling which kind it is. */
#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "sched/c/source.h"
#include "sched/job/stages.h"
#include "sim/program/format.h"
#include "sim/support/source.h"

static const struct {
    const char *extension;
    InputKind kind;
} extensions[] = {{".vk", INPUT_KERNEL}, {".vasm", INPUT_PROGRAM}, {".json", INPUT_PROGRAM},
                  {".dot", INPUT_GRAPH}, {".gv", INPUT_GRAPH},     {".c", INPUT_KERNEL}};

Job job_default(void)
{
    return (Job){.schedule = {.effort = DEFAULT_EFFORT, .seed = 1}, .data_seed = 1};
}

static void refuse_machine(const char *name, Diags *diags)
{
    diag_unreadable(diags, NOWHERE, "'%s' is a machine, and not something that runs on one", name);
    diag_remedy(diags, "name a kernel, a graph or a program, and add -m %s", name);
}

static void refuse_name(Arena *arena, const char *name, Strings bundled, Diags *diags)
{
    diag_unreadable(diags, NOWHERE, "there is no file or bundled kernel called '%s'", name);
    diag_remedy(diags, "'vliw list' shows what is bundled");
    diag_suggest(diags, name, bundled.items, bundled.count);
    for (size_t i = COUNT_OF(extensions); i-- > 0;) {
        const char *path = arena_printf(arena, "%s%s", name, extensions[i].extension);
        struct stat status;
        if (stat(path, &status) == 0 || bundled_find(path, ""))
            diag_remedy(diags, "did you mean '%s'?", path);
    }
}

const Source *job_open(Arena *arena, const char *name_or_path, const Control *control, Diags *diags)
{
    /* A bundled name wins, so that a stray file cannot change what it means; "./name" is a file. */
    Strings names = {0};
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        if (strcmp(extensions[i].extension, ".c") == 0)
            continue; /* examples in C go by their whole names */
        const Source *bundled = bundled_find(name_or_path, extensions[i].extension);
        if (bundled)
            return bundled;
        Strings stems = bundled_stems(arena, extensions[i].extension);
        for (uint32_t k = 0; k < stems.count; k++)
            PUSH(arena, &names, stems.items[k]);
    }
    struct stat status;
    bool is_file = strpbrk(name_or_path, "./") || strcmp(name_or_path, "-") == 0 ||
                   control_file(control, name_or_path) || stat(name_or_path, &status) == 0;
    if (has_extension(name_or_path, ".yaml") || has_extension(name_or_path, ".yml") ||
        (!is_file && bundled_find(name_or_path, ".yaml")))
        refuse_machine(name_or_path, diags);
    else if (is_file && is_c_path(name_or_path))
        return c_open(arena, name_or_path, control, diags);
    else if (is_file)
        return source_read(arena, name_or_path, control, diags);
    else
        refuse_name(arena, name_or_path, names, diags);
    return NULL;
}

static const char *skip_comments(const char *text)
{
    for (;;) {
        text += strspn(text, " \t\n\f");
        if (text[0] == '#' || text[0] == ';' || strncmp(text, "//", 2) == 0)
            text += strcspn(text, "\n");
        else if (strncmp(text, "/*", 2) == 0 && strstr(text + 2, "*/"))
            text = strstr(text + 2, "*/") + 2;
        else
            return text;
    }
}

static bool starts_with_word(const char *text, const char *word)
{
    return strncasecmp(text, word, strlen(word)) == 0 && !isalnum((uint8_t)text[strlen(word)]);
}

InputKind input_kind(const Source *input)
{
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (has_extension(input->name, extensions[i].extension))
            return extensions[i].kind;
    const char *start = skip_comments(input->text);
    if (starts_with_word(start, "digraph") || starts_with_word(start, "graph") ||
        starts_with_word(start, "strict"))
        return INPUT_GRAPH;
    return start[0] && strchr("[.$", start[0]) ? INPUT_PROGRAM : INPUT_KERNEL;
}

bool input_is_c(const Source *input)
{
    return input_kind(input) == INPUT_KERNEL && !has_extension(input->name, ".vk") &&
           looks_like_c(input);
}

Result *result_new(Arena *arena, const Job *job, InputKind kind, const Machine *machine)
{
    Result *result = NEW(arena, Result);
    *result = (Result){.kind = kind,
                       .source = job->input,
                       .machine = machine,
                       .scheduler = job->schedule.scheduler,
                       .no_pipeline =
                           job->schedule.no_pipeline && (kind != INPUT_PROGRAM || job->repack)};
    return result;
}

static Result *dispatch(Arena *arena, const Job *job, Diags *diags)
{
    switch (input_kind(job->input)) {
    case INPUT_GRAPH:
        return job_run_graph(arena, job, diags);
    case INPUT_PROGRAM:
        return job_run_program(arena, job, diags);
    case INPUT_KERNEL:
        break;
    }
    return job_run_kernel(arena, job, diags);
}

static Result *run_by_kind(Arena *arena, const Job *job, Diags *diags)
{
    Job counted = *job;
    counted.schedule.steps = NEW(arena, uint64_t);
    Result *result = dispatch(arena, &counted, diags);
    if (result)
        result->steps = *counted.schedule.steps;
    return result;
}

bool result_has_lines(const Result *result)
{
    return result->kind != INPUT_PROGRAM || !program_is_json(result->source);
}

bool result_forbids_overlap(const Result *result)
{
    for (uint32_t p = 0; result->no_pipeline && p < result->regions.count; p++)
        if (result->regions.items[p].ii)
            return true;
    return false;
}

/* A re-pack leaves a raw loop as it is if results are in flight across its jump, so that loop may
 * be shorter than one iteration alone. */
uint32_t result_region_bound(const Result *result, const ScheduledRegion *region)
{
    if (!region->ii)
        return region->lower_bound;
    bool apart = result->no_pipeline && region->ii >= region->lower_bound;
    return MAX(region->lower_ii, apart ? region->lower_bound : 0);
}

const char *loop_place(Arena *arena, const Result *result, const ScheduledRegion *region)
{
    return result_has_lines(result) ? source_line_name(arena, result->source, region->line)
                                    : arena_printf(arena, "bundle %u", region->first_bundle);
}

Result *job_run(Arena *arena, const Job *job, Diags *diags)
{
    if (!job->schedule.control)
        return run_by_kind(arena, job, diags);
    /* Stages stop at their own shares of the time, so the clock cannot tell afterwards. */
    Control *control = COPY_ARRAY(arena, job->schedule.control, 1);
    control->cut_short = NEW(arena, _Atomic bool);
    Job watched = *job;
    watched.schedule.control = control;
    Result *result = run_by_kind(arena, &watched, diags);
    if (result) {
        result->cut_short = *control->cut_short;
        result->timed_out =
            result->cut_short && control->deadline > 0 && seconds_now() >= control->deadline;
    }
    /* A kernel keeps the control for its limits, and outlives the caller's callback. */
    control->progress = NULL;
    control->cancelled = NULL;
    control->deadline = 0;
    return result;
}
