/* The target for what flags bring to a raw program. The input's first line names a part of a
 * buffer, and the rest is a file: numbers for that part, or the values for compare slots. */
#include <string.h>

#include "tests/fuzz/fuzz.h"

static const char typed_program[] = ".machine dsp\n"
                                    ".in float x[2][4]\n"
                                    ".in int8 bytes[6]\n"
                                    ".inout uint16 halves[3][3]\n"
                                    ".out int64 wide[2]\n"
                                    ".resident int r[2]\n"
                                    ".word at\n"
                                    "at = load [bytes]\nnop\nnop\nnop\n"
                                    "at = and at, 3\n"
                                    "store [wide + at], at\n"
                                    "at = load [halves]\nnop\nnop\nnop\n"
                                    "store [x], at\n";

static const char compared_program[] =
    "[{\"load\": [[\"const\", 0, 6]]},"
    " {\"alu\": [[\"*\", 1, 0, 0]], \"debug\": [[\"compare\", 0, [0, \"side\"]]]},"
    " {\"debug\": [[\"vcompare\", 0, [[0, \"side\"], \"area\", 1, 1, 1, 1, null, {\"a\": 2.5}]]]}]";

typedef enum { AS_INPUT, AS_EXPECTED, AS_FIXED, AS_REGION, USE_COUNT } Use;

static void run(Case *c, Job job, const char *name, const char *text)
{
    job.input = &(Source){.name = name, .text = text, .size = strlen(text)};
    require_explained(c, case_run(c, &job, NULL));
}

static void use_range(Case *c, Job job, const char *range, const Source *file, Use use)
{
    BufferData data = {.buffer = range, .file = file->name, .source = file};
    if (use == AS_INPUT || use == AS_EXPECTED)
        PUSH(c->arena, use == AS_INPUT ? &job.inputs : &job.expected, data);
    else
        PUSH(c->arena, use == AS_FIXED ? &job.fixed : &job.regions, range);
    job.repack = use == AS_FIXED || use == AS_REGION;
    run(c, job, "typed.vasm", typed_program);
}

void fuzz_data(Case *c)
{
    const Source *source = case_source(c, "fuzz");
    if (!source)
        return;
    size_t length = strcspn(source->text, "\n");
    Source file = {.name = "data", .text = source->text + length, .size = source->size - length};
    Job job = job_default();
    job.schedule.control = &c->control;
    job.schedule.scheduler = SCHEDULER_LIST;
    if (length) {
        use_range(c, job, arena_strndup(c->arena, source->text, length), &file,
                  (Use)(c->size % USE_COUNT));
    } else {
        job.values = &file;
        run(c, job, "compared.json", compared_program);
    }
}
