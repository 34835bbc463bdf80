/* An import on a machine, as a Kernel. */
#include <string.h>

#include "sched/c/evaluate.h"
#include "sched/ir/text_form.h"
#include "sched/nest/canonical.h"
#include "sim/program/typed_words.h"

typedef struct {
    Kernel common;
    const Code *code;
    const Control *control;
} ImportedKernel;

static Code *compile(Arena *arena, const Kernel *common, Diags *diags)
{
    (void)diags;
    return canonicalize_loops(arena, ((const ImportedKernel *)common)->code);
}

/* A parameter's random numbers go by its name, since the order of the variables may change. */
static uint32_t sequence_of(const char *name)
{
    uint64_t hash = 0;
    for (; *name; name++)
        hash = mix64(hash + (uint8_t)*name);
    return (uint32_t)hash;
}

static State *prepare(Arena *arena, const Kernel *common, const BufferPiece *const *given,
                      uint64_t seed, Diags *diags)
{
    (void)diags;
    const Import *import = common->import;
    const Code *code = ((const ImportedKernel *)common)->code;
    State *state = state_new(arena, code->layout.memory_words, code->machine->scratch);
    for (uint32_t i = 0; i < import->buffers.count; i++) {
        const Buffer *buffer = &import->buffers.items[i];
        const ImportedVariable *variable = &import->variables.items[i];
        if (variable->is_parameter)
            buffer_randomize(state, buffer, seed, sequence_of(variable->name));
        if (variable->initial.count)
            memcpy(state_buffer(state, buffer), variable->initial.items,
                   variable->initial.count * sizeof(uint32_t));
        buffer_fill(state, buffer, given ? given[i] : NULL);
    }
    return state;
}

static bool evaluate(Arena *arena, const Kernel *common, State *state, const Noise *noise,
                     Diags *diags)
{
    const ImportedKernel *kernel = (const ImportedKernel *)common;
    return c_evaluate(arena, common->import, kernel->code, state, noise, kernel->control, diags);
}

static const FrontEnd c_front_end = {.compile = compile, .prepare = prepare, .evaluate = evaluate};

/* What evaluation takes on trust. */
static bool agrees_with_manifest(const Code *code, const Import *import)
{
    for (uint32_t i = 0; i < import->buffers.count; i++) {
        const Buffer *variable = &import->buffers.items[i];
        if ((uint64_t)variable->address + variable->size > code->layout.memory_words)
            return false;
    }
    for (uint32_t id = 0; id < code->insts.count; id++) {
        const Inst *inst = &code->insts.items[id];
        if (inst->vector || inst_has(inst, OPF_VECTOR) || inst->object > import->buffers.count)
            return false;
    }
    return true;
}

const Kernel *c_kernel_load(Arena *arena, const Import *import, const Machine *machine,
                            const Control *control, Diags *diags)
{
    Location at = {.source = import->source};
    Code *code = code_read(arena, &import->ir, machine, diags);
    if (!code || !agrees_with_manifest(code, import)) {
        diag_invalid(diags, at, "the importer wrote code that is not valid");
        diag_remedy(diags, "this is a fault in vliwkit itself; please report it");
        return NULL;
    }
    Limit passed = code->layout.memory_words > control_limit(control, LIMIT_MEMORY_WORDS)
                       ? LIMIT_MEMORY_WORDS
                   : code->insts.count > control_limit(control, LIMIT_OPERATIONS) ? LIMIT_OPERATIONS
                                                                                  : LIMIT_COUNT;
    if (passed != LIMIT_COUNT) {
        control_refuse(control, passed, at, diags);
        return NULL;
    }
    code->source = import->source;
    code->layout.variables = &import->buffers;
    ImportedKernel *kernel = NEW(arena, ImportedKernel);
    *kernel = (ImportedKernel){.common = {.front_end = &c_front_end,
                                          .source = import->source,
                                          .layout = layout_of_variables(code->layout),
                                          .params = import->params,
                                          .import = import},
                               .code = code,
                               .control = control};
    return &kernel->common;
}
