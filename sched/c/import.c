#include "sched/c/import.h"

#include <string.h>

#include "sched/c/helper.h"
#include "sched/c/manifest.h"
#include "sched/c/source.h"
#include "sim/support/source.h"

/* A time limit asks for the best result by then, and there is none without the import. So that is
 * stopped only when it has also taken this long. */
enum { LEAST_SECONDS = 30 };

static void add_each(Arena *arena, Strings *arguments, const char *flag, Strings values)
{
    for (uint32_t i = 0; i < values.count; i++) {
        PUSH(arena, arguments, flag);
        PUSH(arena, arguments, values.items[i]);
    }
}

static Strings importer_flags(Arena *arena, const char *importer, const ImportRequest *request)
{
    Strings arguments = {0};
    PUSH(arena, &arguments, importer);
    if (request->c.entry) {
        PUSH(arena, &arguments, "--entry");
        PUSH(arena, &arguments, request->c.entry);
    }
    add_each(arena, &arguments, "-D", request->c.defines);
    add_each(arena, &arguments, "-I", request->c.includes);
    add_each(arena, &arguments, "--param", request->params);
    add_each(arena, &arguments, "--runtime", request->runtimes);
    add_each(arena, &arguments, "--size", request->c.sizes);
    if (request->c.double_as_float)
        PUSH(arena, &arguments, "--double-as-float");
    if (request->signature_only)
        PUSH(arena, &arguments, "--signature");
    return arguments;
}

static ProcessResult run_importer(Arena *arena, const char *importer, const ImportRequest *request)
{
    const Source *input = request->input;
    const Control *control = request->control;
    ProcessRequest process = {.control = control, .own_group = true};
    Strings arguments = importer_flags(arena, importer, request);
    if (c_is_on_disk(arena, input, control)) {
        PUSH(arena, &arguments,
             arena_printf(arena, "%s%s", *input->name == '-' ? "./" : "", input->name));
    } else {
        bool unmarked = looks_like_llvm(input) && !has_extension(input->name, ".ll");
        PUSH(arena, &arguments, "--stdin");
        PUSH(arena, &arguments, arena_printf(arena, "%s%s", input->name, unmarked ? ".ll" : ""));
        process.input = input->text;
        process.input_size = input->size;
    }
    PUSH(arena, &arguments, NULL);
    process.arguments = arguments.items;
    if (control && control->deadline > 0)
        process.deadline = MAX(control->deadline, seconds_now() + LEAST_SECONDS);
    return process_run(arena, &process);
}

static bool blame_importer(Diags *diags)
{
    return diag_remedy(diags, "this is a fault in vliwkit itself; please report it");
}

/* For an importer that gave no manifest. */
static void refuse_run(const char *importer, const ProcessResult *run, const ImportRequest *request,
                       Diags *diags)
{
    Location at = {.source = request->input};
    switch (run->end) {
    case PROCESS_CANCELLED:
        control_abandon(at, diags);
        return;
    case PROCESS_TOO_LONG:
        control_refuse(request->control, LIMIT_FILE_BYTES, at, diags);
        return;
    case PROCESS_TIMED_OUT:
        diag_invalid(diags, at, "the time limit passed while this was being imported");
        diag_remedy(diags, "raise --time-limit");
        return;
    case PROCESS_FAILED:
        diag_unreadable(diags, at, "cannot run %s: %s", importer, strerror(run->code));
        return;
    case PROCESS_SIGNALED:
        diag_invalid(diags, at, "the importer %s was ended by signal %d", importer, run->code);
        blame_importer(diags);
        return;
    case PROCESS_EXITED:
        diag_unreadable(diags, at, "the importer %s ended with status %d and no result", importer,
                        run->code);
        diag_remedy(diags, "see that Debian's packages clang, llvm-dev and libclang-dev are "
                           "installed, in the version that vliwkit was built with");
        return;
    }
}

static void report_stray_output(const Text *errors, Diags *diags)
{
    const char *text = text_string(errors);
    if (!*text)
        return;
    diag_note(diags, NOWHERE, "%.*s", (int)strcspn(text, "\n"), text);
    LAST(&diags->list).verbatim = arena_strdup(diags->arena, text);
}

/* The first line of the output, as JSON; or NULL. */
static const Json *parse_manifest(Arena *tmp, const Text *out)
{
    const char *text = text_string(out);
    Diags *ignored = diags_new(tmp);
    const Source *line = source_decode(tmp, "manifest", text, strcspn(text, "\n"), ignored);
    const Json *manifest = line ? json_parse(tmp, line, ignored) : NULL;
    return json_get_string(manifest, "version") ? manifest : NULL;
}

static bool check_version(const Json *manifest, const char *importer, Location at, Diags *diags)
{
    const char *version = json_get_string(manifest, "version");
    if (strcmp(version, VLIW_VERSION) == 0)
        return true;
    diag_unreadable(diags, at, "the importer %s has version %s, but this is vliwkit %s", importer,
                    version, VLIW_VERSION);
    return diag_remedy(diags, "install the two together, and unset VLIW_IMPORTER if it is set");
}

static const Import *read_output(Arena *arena, const Json *manifest, const Text *out,
                                 const ImportRequest *request)
{
    const char *text = text_string(out), *ir = text + strcspn(text, "\n");
    Import *import = NEW(arena, Import);
    *import = (Import){
        .options = request->c,
        .ir = {.name = "<imported IR>", .text = arena_strdup(arena, ir), .size = strlen(ir)}};
    return manifest_read(arena, manifest, request, import) ? import : NULL;
}

const Import *c_import_read(Arena *arena, const char *importer, const ProcessResult *run,
                            const ImportRequest *request, Diags *diags)
{
    Location at = {.source = request->input};
    Arena *tmp = run->out.arena;
    if (run->end == PROCESS_EXITED || run->end == PROCESS_SIGNALED)
        report_stray_output(&run->errors, diags);
    const Json *manifest = run->end == PROCESS_EXITED ? parse_manifest(tmp, &run->out) : NULL;
    if (!manifest) {
        refuse_run(importer, run, request, diags);
        return NULL;
    }
    if (!check_version(manifest, importer, at, diags))
        return NULL;
    Diags *said = diags_new(tmp);
    manifest_report(tmp, manifest, request->input, run->code == 2 ? DIAG_UNREADABLE : DIAG_INVALID,
                    said);
    diags_append(diags, said);
    if (diags_status(said))
        return NULL;
    const Import *import = run->code <= 0 ? read_output(arena, manifest, &run->out, request) : NULL;
    if (!import) {
        diag_invalid(diags, at, "the importer %s gave neither a usable result nor a reason",
                     importer);
        blame_importer(diags);
    }
    return import;
}

const Import *c_import(Arena *arena, const ImportRequest *request, Diags *diags)
{
    Arena *tmp = arena_child(arena);
    const char *importer = find_importer(tmp, (Location){.source = request->input}, diags);
    const Import *import = NULL;
    if (importer) {
        ProcessResult run = run_importer(tmp, importer, request);
        import = c_import_read(arena, importer, &run, request, diags);
    }
    arena_free(tmp);
    return import;
}
