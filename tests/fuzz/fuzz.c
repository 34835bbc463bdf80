/* libFuzzer's entry points. --target=NAME, which libFuzzer passes over, picks what is fuzzed. */
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim/support/json_tree.h"
#include "sim/support/source.h"

static const struct {
    const char *flag;
    void (*run)(Case *c);
} targets[] = {
    {"--target=compile", fuzz_compile},
    {"--target=kernel", fuzz_kernel},
    {"--target=program", fuzz_program},
    {"--target=graph", fuzz_graph},
    {"--target=settings", fuzz_settings},
    {"--target=traces", fuzz_traces},
    {"--target=ir", fuzz_ir},
    {"--target=data", fuzz_data},
    {"--target=import", fuzz_import},
    {"--target=debugger", fuzz_debugger},
};

static const Control small_limits = {.limits = {[LIMIT_FILE_BYTES] = 1 << 20,
                                                [LIMIT_OPERATIONS] = 400,
                                                [LIMIT_STEPS] = 20000,
                                                [LIMIT_MEMORY_WORDS] = 1 << 14,
                                                [LIMIT_BUNDLES] = 5000,
                                                [LIMIT_CYCLES] = 20000,
                                                [LIMIT_SWEEP_POINTS] = 200}};

static void (*chosen)(Case *c);

void require(const Case *c, bool ok, const char *promise)
{
    if (ok)
        return;
    fprintf(stderr, "%sbroken promise: %s\n", diags_text(c->arena, c->diags), promise);
    abort();
}

void require_explained(Case *c, bool succeeded)
{
    require(c, succeeded == (diags_status(c->diags) == 0), "failure and errors go together");
    require(c, !strchr(diags_text(c->arena, c->diags), '\033'), "messages hold no escapes");
    diags_truncate(c->diags, 0);
}

void require_json(Case *c, const Text *text)
{
    Source source = {.name = "report.json", .text = text_string(text), .size = text->size};
    require(c, json_parse(c->arena, &source, c->diags), "a JSON report is valid");
}

const Source *case_source(Case *c, const char *name)
{
    const Source *source = source_decode(c->arena, name, (const char *)c->bytes, c->size, c->diags);
    require_explained(c, source);
    return source;
}

static bool keep_going(void *calls_left, const char *stage)
{
    (void)stage;
    return --*(int *)calls_left > 0;
}

/* NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter) */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    for (int i = 1; i < *argc; i++)
        for (size_t t = 0; t < COUNT_OF(targets); t++)
            if (strcmp((*argv)[i], targets[t].flag) == 0)
                chosen = targets[t].run;
    if (chosen)
        return 0;
    for (size_t t = 0; t < COUNT_OF(targets); t++)
        fprintf(stderr, "%s %s\n", t ? "  or" : "give", targets[t].flag);
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    Arena *arena = arena_new();
    Case c = {arena, diags_new(arena), bytes, size, small_limits, INT32_MAX};
    c.control.progress = keep_going;
    c.control.context = &c.calls_left;
    chosen(&c);
    arena_free(arena);
    return 0;
}
/* NOLINTEND(readability-identifier-naming,readability-non-const-parameter) */
