/* Runs each file ir/PASS/NAME.vir through that pass. The result must behave like the input, and
 * meet the expectations in the file's comments, as with LLVM's FileCheck. docs/ir.md lists them. */
#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sched/ir/if_convert.h"
#include "sched/ir/invert_branches.h"
#include "sched/ir/loop_counters.h"
#include "sched/ir/lower.h"
#include "sched/ir/sink.h"
#include "sched/nest/canonical.h"
#include "sched/nest/transform.h"
#include "sim/support/source.h"
#include "tests/support/ir_checks.h"
#include "tests/support/machines.h"

/* The rest of each line that has `marker`. */
static Strings directives(Fixture *f, const char *text, const char *marker)
{
    Strings found = {0};
    while ((text = strstr(text, marker))) {
        text += strlen(marker);
        PUSH(f->arena, &found, arena_strndup(f->arena, text, strcspn(text, "\n")));
    }
    return found;
}

/* The one rewrite, wherever the pipeline of -O has it, and the lowering that is part of that. */
static const Code *rewritten(Fixture *f, const Code *code, const char *name)
{
    Pipeline pipeline = {.code = code,
                         .tuning = {.partials = 4, .reach = 60, .tables = ALL_TABLES, .reuse = 50}};
    assert_ok(f, rewrites_named(test_words(f, name), &pipeline.tuning.enabled, f->diags));
    pipeline_unpack(f->arena, &pipeline);
    pipeline_simplify(f->arena, &pipeline);
    pipeline_balance(f->arena, &pipeline);
    return pipeline.code;
}

static uint32_t number_directive(Fixture *f, const Code *code, const char *marker, uint32_t usual)
{
    Strings found = directives(f, code->source->text, marker);
    return found.count ? (uint32_t)strtoul(found.items[0], NULL, 10) : usual;
}

/* A loop transformation and the cleaning after it. One that is refused leaves the code as it is. */
static const Code *transformed(Fixture *f, const Code *code, Transform *transform)
{
    const LoopTree *tree = loop_tree(f->arena, code);
    TransformRequest request = {.tree = tree,
                                .loop =
                                    &tree->loops.items[number_directive(f, code, "// loop: ", 0)],
                                .factor = number_directive(f, code, "// factor: ", 2),
                                .form = number_directive(f, code, "// form: ", 0)};
    Obstacle obstacle = {0};
    Pipeline pipeline = {.code = transform(f->arena, &request, &obstacle),
                         .tuning.enabled = EXACT_REWRITES};
    Strings refusals = directives(f, code->source->text, "// refused: ");
    assert_string_equal(obstacle.reason ? obstacle.reason : "",
                        refusals.count ? refusals.items[0] : "");
    if (!pipeline.code)
        return code;
    nest_clean(f->arena, &pipeline);
    return pipeline.code;
}

static const Code *after_pass(Fixture *f, const Code *code, const char *pass)
{
    for (RewriteId id = 0; id < REWRITE_COUNT; id++)
        if (transform_of(id) && strcmp(pass, rewrite_info[id].name) == 0)
            return transformed(f, code, transform_of(id));
    if (strcmp(pass, "tidy") == 0)
        return code_tidy(f->arena, code);
    if (strcmp(pass, "invert-branches") == 0)
        return code_invert_branches(f->arena, code);
    if (strcmp(pass, "loop-counters") == 0)
        return code_count_down_early(f->arena, code, true);
    if (strcmp(pass, "sink-steps") == 0)
        return code_sink_steps(f->arena, code, true);
    if (strcmp(pass, "canonical") == 0)
        return canonicalize_loops(f->arena, code);
    if (strcmp(pass, "if-convert") == 0)
        return code_if_convert(f->arena, code, NULL);
    return strcmp(pass, "lower") == 0 ? code_lower(f->arena, code, f->diags)
                                      : rewritten(f, code, pass);
}

/* Its lines without indentation and source positions. */
static Strings bare_lines(Fixture *f, const Code *code)
{
    Code bare = *code;
    bare.insts.items = COPY_ARRAY(f->arena, code->insts.items, code->insts.count);
    for (uint32_t id = 0; id < bare.insts.count; id++)
        bare.insts.items[id].line = bare.insts.items[id].column = 0;
    Strings lines = directives(f, code_text(f, &bare), "\n");
    for (uint32_t i = 0; i < lines.count; i++)
        lines.items[i] += strspn(lines.items[i], " ");
    return lines;
}

/* The first line from `from` on that matches, or the count of lines. Only "*" is special. */
static uint32_t find_line(Fixture *f, Strings lines, uint32_t from, const char *pattern)
{
    Text escaped = {.arena = f->arena};
    for (const char *c = pattern; *c; c++)
        text_printf(&escaped, strchr("[?\\", *c) ? "\\%c" : "%c", *c);
    while (from < lines.count && fnmatch(text_string(&escaped), lines.items[from], 0) != 0)
        from++;
    return from;
}

/* The first expectation that the code does not meet, or NULL. */
static const char *unmet_expectation(Fixture *f, const Source *source, const Code *code)
{
    Strings lines = bare_lines(f, code), expected = directives(f, source->text, "// expect: ");
    for (uint32_t i = 0, next = 0; i < expected.count; i++) {
        next = find_line(f, lines, next, expected.items[i]) + 1;
        if (next > lines.count)
            return arena_printf(f->arena, "expect: %s", expected.items[i]);
    }
    Strings absent = directives(f, source->text, "// absent: ");
    for (uint32_t i = 0; i < absent.count; i++)
        if (find_line(f, lines, 0, absent.items[i]) < lines.count)
            return arena_printf(f->arena, "absent: %s", absent.items[i]);
    return NULL;
}

/* Returns whether it passes. `*telling` is set if the input alone would not have. */
static bool run_file(Fixture *f, const char *path, const char *pass, bool *telling)
{
    const Source *source = source_read(f->arena, path, NULL, f->diags);
    assert_ok(f, source);
    Strings machines = directives(f, source->text, "// machine: ");
    const Machine *machine = test_machine(f, machines.count ? machines.items[0] : DEFAULT_MACHINE);
    const Code *code = code_read(f->arena, source, machine, f->diags);
    assert_ok(f, code);
    const Code *changed = after_pass(f, code, pass);
    assert_same_behaviour(f, code, changed);
    *telling |= unmet_expectation(f, source, code) != NULL;
    const char *unmet = unmet_expectation(f, source, changed);
    if (unmet)
        (void)fprintf(stderr, "%s does not meet '%s' with\n%s\n", path, unmet,
                      code_text(f, changed));
    return !unmet;
}

static void every_pass_meets_its_files(void **state)
{
    Fixture *f = *state;
    Strings passes =
        test_words(f, "tidy canonical invert-branches if-convert loop-counters sink-steps lower");
    for (RewriteId id = 0; id < REWRITE_COUNT; id++)
        PUSH(f->arena, &passes, rewrite_info[id].name);
    glob_t files;
    assert_int_equal(glob("ir/*/*.vir", 0, NULL, &files), 0);
    size_t passed = 0, all = files.gl_pathc;
    for (uint32_t p = 0; p < passes.count; p++) {
        const char *folder = arena_printf(f->arena, "ir/%s/", passes.items[p]);
        bool telling = false;
        for (size_t i = 0; i < all; i++)
            if (strncmp(files.gl_pathv[i], folder, strlen(folder)) == 0)
                passed += run_file(f, files.gl_pathv[i], passes.items[p], &telling);
        if (!telling)
            fail_msg("tests/%s needs a file that expects a change", folder);
    }
    globfree(&files);
    assert_int_equal(passed, all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(every_pass_meets_its_files)};
    return RUN_TESTS(tests);
}
