/* vliw-import: turns C or LLVM IR into a manifest and our textual IR, on standard output. The
 * library starts it; docs/c.md describes what it writes. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sched/ir/text_form.h"
#include "sim/support/source.h"
#include "tools/import/llvm/clang.h"
#include "tools/import/llvm/debug_info.h"
#include "tools/import/llvm/entry.h"
#include "tools/import/llvm/optimize.h"
#include "tools/import/manifest.h"
#include "tools/import/translate/translate.h"

#define USAGE                                                                 \
    "vliw-import [--entry NAME] [-D MACRO] [-I FOLDER] [--param NAME=VALUE] " \
    "[--runtime NAME=VALUE] [--size NAME=ELEMENTS] [--double-as-float] "      \
    "[--signature] (PATH | --stdin NAME)"

typedef struct {
    Importer importer;
    const char *program;
    char **arguments; /* up to a NULL */
    Text out;
} Session;

static bool add_assignment(Importer *importer, Assignments *list, const char *text)
{
    const char *equals = strchr(text, '=');
    if (!equals)
        return diag_unreadable(importer->diags, NOWHERE, "'%s' is not NAME=VALUE", text);
    const char *name = arena_strndup(importer->arena, text, (size_t)(equals - text));
    PUSH(importer->arena, list, (Assignment){name, equals + 1});
    return true;
}

static bool read_standard_input(Importer *importer, const char *name)
{
    const Source *text = source_read(importer->arena, "-", NULL, importer->diags);
    if (!text)
        return false;
    Source *named = COPY_ARRAY(importer->arena, text, 1);
    importer->flags.path = named->name = name;
    importer->flags.text = named;
    return true;
}

static bool refuse_usage(Importer *importer)
{
    return diag_unreadable(importer->diags, NOWHERE, "usage: " USAGE);
}

static bool read_flag_with_value(Importer *importer, const char *flag, const char *value)
{
    ImportFlags *flags = &importer->flags;
    if (strcmp(flag, "--param") == 0)
        return add_assignment(importer, &flags->constants, value);
    if (strcmp(flag, "--runtime") == 0)
        return add_assignment(importer, &flags->run_time_values, value);
    if (strcmp(flag, "--size") == 0)
        return add_assignment(importer, &flags->sizes, value);
    if (strcmp(flag, "--stdin") == 0)
        return read_standard_input(importer, value);
    if (strcmp(flag, "--entry") == 0) {
        flags->entry = value;
    } else if (strcmp(flag, "-D") == 0 || strcmp(flag, "-I") == 0) {
        /* Clang would read more flags from a file that an argument names after an @. */
        const char *prefix = flag[1] == 'I' && (*value == '-' || !*value) ? "./" : "";
        PUSH(importer->arena, &flags->compiler_flags,
             arena_printf(importer->arena, "%s%s%s", flag, prefix, *value ? value : " "));
    } else {
        return refuse_usage(importer);
    }
    return true;
}

static bool read_flags(Importer *importer, char **arguments)
{
    ImportFlags *flags = &importer->flags;
    for (; *arguments; arguments++) {
        if (strcmp(*arguments, "--double-as-float") == 0)
            flags->double_as_float = true;
        else if (strcmp(*arguments, "--signature") == 0)
            flags->signature_only = true;
        else if (**arguments != '-')
            flags->path = *arguments;
        else if (!arguments[1])
            return refuse_usage(importer);
        else if (read_flag_with_value(importer, arguments[0], arguments[1]))
            arguments++;
        else
            return false;
    }
    return (flags->path && *flags->path) || refuse_usage(importer);
}

/* It lies beside this program, whether that is installed or not. */
static bool find_libc(Importer *importer, const char *program)
{
    char path[PATH_MAX];
    if (!program || !realpath(program, path))
        return diag_unreadable(importer->diags, NOWHERE, "start vliw-import by its path");
    importer->flags.libc =
        arena_printf(importer->arena, "%.*s/libc", (int)(strrchr(path, '/') - path), path);
    return true;
}

/* The stages. `code` stays NULL if only the signature is wanted. */
static bool import(Importer *importer, const Code **code)
{
    if (!load_module(importer))
        return false;
    list_sources(importer);
    LLVMValueRef entry = simplify_functions(importer) ? choose_entry(importer) : NULL;
    if (!entry)
        return false;
    if (importer->flags.signature_only) {
        list_parameters(importer, entry);
        return true;
    }
    if (!add_start(importer, entry) || !optimize_module(importer))
        return false;
    *code = translate_module(importer);
    return *code != NULL;
}

static void run(void *context)
{
    Session *session = context;
    Importer *importer = &session->importer;
    importer->diags = diags_new(importer->arena);
    const Code *code = NULL;
    bool succeeded = read_flags(importer, session->arguments) &&
                     find_libc(importer, session->program) && import(importer, &code);
    write_manifest(&session->out, importer, succeeded);
    if (code)
        code_write(&session->out, code);
}

int main(int argc, char **argv)
{
    Arena *arena = arena_new();
    LLVMContextRef context = LLVMContextCreate();
    Session session = {.importer = {.arena = arena,
                                    .compiler_output = {.arena = arena},
                                    .context = context,
                                    .builder = LLVMCreateBuilderInContext(context)},
                       .program = argv[0],
                       .arguments = argv + (argc > 0),
                       .out = {.arena = arena}};
    int status = 2;
    if (!arena || !arena_guard(arena, run, &session))
        fputs("vliw-import: out of memory\n", stderr);
    else if (fputs(text_string(&session.out), stdout) >= 0 && fflush(stdout) == 0)
        status = diags_status(session.importer.diags);
    LLVMDisposeBuilder(session.importer.builder);
    LLVMContextDispose(context);
    arena_free(arena);
    return status;
}
