/* The target for the debugger's commands. The input's length picks the program that they run on. */
#include "sched/debug/debugger.h"

#include <string.h>

#include "tests/fuzz/fuzz.h"

enum { MOST_COMMANDS = 40 };

static const struct {
    const char *name, *machine, *text;
} subjects[] = {
    {"loop.vasm", "dsp",
     ".in x[8]\n.out y[2]\n.word i, sum, item\n.data [x] = 1, 2, 3, 4, 5, 6, 7, 8\n"
     "i = const 8\nnext: item = load [i - 1] | i = sub i, 1\nnop\nnop\n"
     "sum = add sum, item | cond_jump i, next\nstore [y], sum\n"},
    {"fault.vasm", "takehome",
     ".memory 16\n.word i, one\none = const 1\nnext: i = add i, one | pause\n"
     "store [i], i | trace_write i\njump next\n"},
    {"typed.vk", "c62x",
     "in float x[2][4]; out float y[8]; resident int r[2];\n"
     "kernel { loop i in 0..8 { let item = x[i / 4][i % 4]; y[i] = item; r[0] = i; } }"},
    {"vector.vk", "banked",
     "in x[16]; out y[16];\n"
     "kernel { loop i in 0..16 step LANES { let sum = vload(x, i) + 1; vstore(y, i, sum); } }"},
};

/* Compiling would take most of each case's time, so the programs last for the whole process. */
static const Result *prepared(Case *c, size_t index)
{
    static Arena *lasting;
    static const Result *results[COUNT_OF(subjects)];
    if (results[index])
        return results[index];
    lasting = lasting ? lasting : arena_new();
    Source *source = NEW(lasting, Source);
    *source = (Source){.name = subjects[index].name,
                       .text = subjects[index].text,
                       .size = strlen(subjects[index].text)};
    Job job = job_default();
    job.input = source;
    job.machine = subjects[index].machine;
    job.prepare_only = true;
    results[index] = job_run(lasting, &job, c->diags);
    require(c, results[index], "the debugger's programs are valid");
    return results[index];
}

void fuzz_debugger(Case *c)
{
    const Result *result = prepared(c, c->size % COUNT_OF(subjects));
    Debugger *debugger =
        debugger_new(c->arena, result->program, result->before, &c->control, PLAIN_STYLE);
    const char *at = arena_strndup(c->arena, (const char *)c->bytes, c->size);
    for (unsigned count = 0; *at && count < MOST_COMMANDS && !debugger->quit; count++) {
        size_t length = strcspn(at, "\n");
        Text out = {.arena = c->arena};
        bool ok = debugger_command(debugger, arena_strndup(c->arena, at, length), &out, c->diags);
        require_explained(c, ok);
        require(c, !strchr(text_string(&out), '\033'), "answers hold no escapes");
        at += length + (at[length] == '\n');
    }
}
