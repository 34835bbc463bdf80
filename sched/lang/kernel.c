/* Each request runs the declarations afresh, and then one block, in an evaluator of its own. */
#include "sched/lang/kernel.h"

#include <string.h>

#include "sched/lang/idioms.h"
#include "sched/lang/specialize.h"
#include "sched/lang/vm.h"
#include "sim/program/typed_words.h"

typedef struct {
    Kernel common;
    const Script *script;
    const Machine *machine;
    const Control *control;
    Layout with_tables;
    ContentsList contents; /* by buffer of `with_tables` */
} ScriptKernel;

/* An evaluator that is ready for a block, or NULL. */
static Vm *start(Arena *tmp, const ScriptKernel *kernel, Diags *diags)
{
    Vm *vm = vm_new(tmp, kernel->script, kernel->machine, kernel->control, diags);
    if (!vm_run(vm, BLOCK_DECLARATIONS))
        return NULL;
    vm->layout = kernel->with_tables;
    vm->contents = kernel->contents;
    return vm;
}

static bool has_block(const ScriptKernel *kernel, ScriptBlock block)
{
    return kernel->script->functions.items[block].line != 0;
}

static bool read_overrides(Arena *arena, Strings texts, Overrides *overrides, Diags *diags)
{
    for (uint32_t i = 0; i < texts.count; i++) {
        const char *text = texts.items[i], *equals = strchr(text, '=');
        if (!equals || equals == text) {
            diag_unreadable(diags, NOWHERE, "-p takes NAME=VALUE, not '%s'", text);
            return diag_remedy(diags, "for example: -p n=100");
        }
        PUSH(arena, overrides,
             (Override){arena_strndup(arena, text, (size_t)(equals - text)), equals + 1});
    }
    return true;
}

static bool check_overrides(Arena *tmp, const Script *script, Overrides overrides, Diags *diags)
{
    Strings names = {0};
    for (uint32_t i = 0; i < script->globals.count; i++)
        if (script->globals.items[i].kind == GLOBAL_PARAM)
            PUSH(tmp, &names, script->globals.items[i].name);
    for (uint32_t i = 0; i < overrides.count; i++) {
        const char *name = overrides.items[i].name;
        if (name_index(name, names.items, names.count) == NONE) {
            diag_unreadable(diags, (Location){.source = script->source},
                            "this kernel has no parameter '%s'", name);
            diag_remedy(diags, "declare it with: param %s = 1;", name);
            return diag_suggest(diags, name, names.items, names.count);
        }
    }
    return true;
}

static void keep_buffers(Arena *arena, ScriptKernel *kernel, Vm *vm)
{
    kernel->common.layout = vm->layout;
    tables_declare(vm);
    kernel->with_tables = vm->layout;
    Buffer *buffers = COPY_ARRAY(arena, vm->layout.buffers.items, vm->layout.buffers.count);
    kernel->common.layout.buffers.items = kernel->with_tables.buffers.items = buffers;
    kernel->common.layout.buffers.capacity = kernel->common.layout.buffers.count;
    kernel->with_tables.buffers.capacity = kernel->with_tables.buffers.count;
    for (uint32_t i = 0; i < vm->contents.count; i++) {
        Contents contents = vm->contents.items[i];
        contents.words.items = COPY_ARRAY(arena, contents.words.items, contents.words.count);
        contents.words.capacity = contents.words.count;
        PUSH(arena, &kernel->contents, contents);
    }
}

/* Runs the declarations for the first time. */
static bool declare(Arena *arena, Arena *tmp, ScriptKernel *kernel, Diags *diags)
{
    Vm *vm = vm_new(tmp, kernel->script, kernel->machine, kernel->control, diags);
    if (!vm_run(vm, BLOCK_DECLARATIONS))
        return false;
    keep_buffers(arena, kernel, vm);
    for (uint32_t i = 0; i < kernel->script->globals.count; i++) {
        const Global *global = &kernel->script->globals.items[i];
        Value value = vm->globals[i];
        if (global->kind == GLOBAL_PARAM)
            PUSH(arena, &kernel->common.params,
                 (Param){global->name, value.word, word_type_of(value.type)});
    }
    return true;
}

/* Warns of idioms, and returns the script that is to run. */
static const Script *review(Arena *arena, Arena *tmp, const Script *script, Diags *diags)
{
    bool *signed_steps = NEW_ARRAY(tmp, bool, script->steps.count);
    const Script *ready = script->typed ? script_specialize(arena, script, signed_steps) : script;
    warn_of_idioms(tmp, script, signed_steps, diags);
    return ready;
}

/* The evaluator after the kernel block, or NULL. */
static Vm *build(Arena *tmp, const ScriptKernel *kernel, bool settles, bool tables, Diags *diags)
{
    Vm *vm = start(tmp, kernel, diags);
    if (!vm)
        return NULL;
    vm->layout = tables ? kernel->with_tables : kernel->common.layout;
    builder_begin(vm, settles);
    vm->layout.buffers = kernel->with_tables.buffers;
    return vm_run(vm, BLOCK_KERNEL) ? vm : NULL;
}

static Code *compile(Arena *arena, const Kernel *common, Diags *diags)
{
    const ScriptKernel *kernel = (const ScriptKernel *)common;
    Arena *tmp = arena_child(arena);
    Vm *vm = build(tmp, kernel, false, false, diags);
    if (vm && (vm->builder->must_settle || vm->builder->reads_tables))
        vm = build(tmp, kernel, vm->builder->must_settle, vm->builder->reads_tables, diags);
    Code *code = NULL;
    if (vm) {
        code = builder_end(vm);
        warn_of_unused(tmp, vm->builder, diags);
        code = code_finish(arena, code, "front-end");
    }
    arena_free(tmp);
    return code;
}

/* What a block on the host may draw on, besides the buffers. */
typedef struct {
    const BufferPiece *const *given;
    uint64_t seed;
    const Noise *noise;
} HostInputs;

static bool run_on_host(Arena *arena, const ScriptKernel *kernel, ScriptBlock block, State *state,
                        HostInputs inputs, Diags *diags)
{
    if (!has_block(kernel, block))
        return true;
    Arena *tmp = arena_child(arena);
    Vm *vm = start(tmp, kernel, diags);
    if (vm) {
        vm->state = state;
        vm->given = inputs.given;
        vm->random.state = inputs.seed;
        vm->noise = inputs.noise;
    }
    bool ok = vm && vm_run(vm, block);
    arena_free(tmp);
    return ok;
}

static State *prepare(Arena *arena, const Kernel *common, const BufferPiece *const *given,
                      uint64_t seed, Diags *diags)
{
    const ScriptKernel *kernel = (const ScriptKernel *)common;
    State *state = state_new(arena, common->layout.memory_words, kernel->machine->scratch);
    for (uint32_t i = 0; i < common->layout.buffers.count; i++) {
        const Buffer *buffer = &common->layout.buffers.items[i];
        if (buffer->role != ROLE_OUT && buffer->role != ROLE_TEMP)
            buffer_randomize(state, buffer, seed, i);
        buffer_fill(state, buffer, &(BufferPiece){.unpacked = kernel->contents.items[i].words});
        buffer_fill(state, buffer, given ? given[i] : NULL);
    }
    HostInputs inputs = {.given = given, .seed = mix64(seed)};
    return run_on_host(arena, kernel, BLOCK_SETUP, state, inputs, diags) ? state : NULL;
}

static const State *add_tables(Arena *arena, const Kernel *common, const Code *compiled,
                               const State *state)
{
    const ScriptKernel *kernel = (const ScriptKernel *)common;
    const Layout *layout = &kernel->with_tables;
    uint32_t first = kernel->common.layout.buffers.count;
    if (first == layout->buffers.count ||
        !layout_find(&compiled->layout, layout->buffers.items[first].name))
        return state;
    State *larger = state_copy(arena, state, layout->memory_words);
    for (uint32_t i = first; i < layout->buffers.count; i++)
        buffer_fill(larger, &layout->buffers.items[i],
                    &(BufferPiece){.unpacked = kernel->contents.items[i].words});
    return larger;
}

static bool evaluate(Arena *arena, const Kernel *common, State *state, const Noise *noise,
                     Diags *diags)
{
    HostInputs inputs = {.seed = noise ? mix64(noise->seed) : 0, .noise = noise};
    return run_on_host(arena, (const ScriptKernel *)common, BLOCK_KERNEL, state, inputs, diags);
}

static bool run_reference(Arena *arena, const Kernel *common, State *state, Diags *diags)
{
    const ScriptKernel *kernel = (const ScriptKernel *)common;
    return run_on_host(arena, kernel, BLOCK_REFERENCE, state, (HostInputs){0}, diags);
}

static bool read_model(const Vm *vm, Model *model, Diags *diags)
{
    const Script *script = vm->script;
    Model found = {.present = script->engines.count > 0};
    for (uint32_t i = 0; i < script->engines.count; i++) {
        const Value *count = vm_register(vm, i);
        if (count->kind != VALUE_WORD || count->type == IS_FLOAT) {
            Location at = {script->source, script->functions.items[BLOCK_MODEL].line, 1};
            diag_invalid(diags, at, "the model's count for '%s' is not %s",
                         script->engines.items[i],
                         count->kind == VALUE_WORD ? "an integer" : "a word");
            return diag_remedy(diags, "assign it a number of operations");
        }
        uint32_t engine = machine_find_engine(vm->machine, script->engines.items[i]);
        if (engine == NONE || vm->machine->engines[engine].slots == 0)
            return true;
        found.predicted[engine] = true;
        found.ops[engine] = count->word;
        found.cycles = MAX(found.cycles, ceil_div(count->word, vm->machine->engines[engine].slots));
    }
    *model = found;
    return true;
}

static bool run_model(Arena *arena, const Kernel *common, Model *model, Diags *diags)
{
    const ScriptKernel *kernel = (const ScriptKernel *)common;
    if (!has_block(kernel, BLOCK_MODEL))
        return true;
    Arena *tmp = arena_child(arena);
    Vm *vm = start(tmp, kernel, diags);
    bool ok = vm && vm_run(vm, BLOCK_MODEL) && read_model(vm, model, diags);
    arena_free(tmp);
    return ok;
}

static const FrontEnd script_front_end = {compile,    prepare,       evaluate,
                                          add_tables, run_reference, run_model};

static bool has_independent_loop(const Script *script)
{
    for (uint32_t i = 0; i < script->sites.count; i++)
        if (script->sites.items[i].independent)
            return true;
    return false;
}

const Kernel *kernel_load(Arena *arena, const Source *source, const Machine *machine,
                          Strings params, const Control *control, Diags *diags)
{
    Arena *tmp = arena_child(arena);
    ScriptKernel *kernel = NEW(arena, ScriptKernel);
    *kernel = (ScriptKernel){.common = {.front_end = &script_front_end, .source = source},
                             .machine = machine,
                             .control = control};
    Overrides overrides = {0};
    const Script *script = NULL;
    if (read_overrides(tmp, params, &overrides, diags))
        script = script_parse(arena, source, machine, overrides, control, diags);
    if (script && check_overrides(tmp, script, overrides, diags))
        kernel->script = review(arena, tmp, script, diags);
    bool ok = kernel->script && declare(arena, tmp, kernel, diags);
    arena_free(tmp);
    if (!ok)
        return NULL;
    kernel->common.has_reference = has_block(kernel, BLOCK_REFERENCE);
    kernel->common.asserts_independence = has_independent_loop(kernel->script);
    return &kernel->common;
}
