/* The target for what the importer of C writes: a manifest on one line, and then the IR. */
#include "sched/c/import.h"

#include "tests/fuzz/fuzz.h"

/* The IR's alias classes are taken on trust, so a changed import is evaluated but not compiled. */
static void evaluate(Case *c, const Import *import)
{
    const Machine *machine = machine_load(c->arena, DEFAULT_MACHINE, (Strings){0}, NULL, c->diags);
    const Kernel *kernel = c_kernel_load(c->arena, import, machine, &c->control, c->diags);
    require_explained(c, kernel);
    if (!kernel)
        return;
    State *state = kernel_prepare(c->arena, kernel, NULL, c->size, c->diags);
    require_explained(c, kernel_evaluate(c->arena, kernel, state, c->diags));
}

void fuzz_import(Case *c)
{
    static const Source input = {.name = "fuzz.c", .text = "int f(void);\n", .size = 13};
    ImportRequest request = {.input = &input, .control = &c->control};
    ProcessResult run = {.end = PROCESS_EXITED, .out.arena = c->arena, .errors.arena = c->arena};
    text_append(&run.out, (const char *)c->bytes, c->size);
    const Import *import = c_import_read(c->arena, "vliw-import", &run, &request, c->diags);
    require_explained(c, import);
    if (import)
        evaluate(c, import);
}
