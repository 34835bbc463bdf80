#include "sched/compile/assemble.h"

#include "sched/compile/addresses.h"
#include "sched/compile/layout.h"
#include "sched/compile/target_fill.h"
#include "sched/schedule/leads.h"

/* A jump whose target is the start of a block, or CFG_EXIT. */
typedef struct {
    uint32_t slot, block;
} Patch;

typedef struct {
    Arena *tmp;
    const MachineFunction *function;
    const ScheduledBlock *fitted;
    BundleEmitter emitter;
    ScratchAddresses addresses;
    ARRAY(Patch) patches;
} ProgramBuilder;

static uint32_t *vreg_addresses(const ProgramBuilder *a, uint32_t b)
{
    const MachineBlock *block = a->fitted[b].block;
    uint32_t *addresses = NEW_ARRAY(a->tmp, uint32_t, block->vregs.count);
    for (uint32_t h = 0; h < block->vregs.count; h++) {
        uint32_t global = block->vregs.items[h].global;
        if (global != NONE)
            addresses[h] = a->addresses.of_global[global];
        else if (!block->pipelined)
            addresses[h] = a->addresses.of_local[b][h];
    }
    return addresses;
}

static bool write_pipelined(ProgramBuilder *a, uint32_t b, uint32_t first_origin)
{
    const MachineBlock *block = a->fitted[b].block;
    ModuloExpansion pinned = *a->fitted[b].expansion;
    pinned.block = block_on_engines(a->tmp, block, a->fitted[b].graph, a->fitted[b].choice);
    PipelinedLoop loop = {&pinned, vreg_addresses(a, b), a->addresses.of_local[b], first_origin,
                          a->function->code->insts.items[a->function->starts.items[b]].literal};
    return emit_pipelined(&a->emitter, loop) == OP_NONE;
}

/* Where a branch that is not taken cannot fall through, it takes a second jump. */
static void write_exit(ProgramBuilder *a, uint32_t b, ScheduledRegion *region)
{
    Terminator terminator = a->function->cfg.items[b];
    Program *program = a->emitter.program;
    if (terminator.kind != TERMINATOR_BRANCH || a->function->falls_to[b] == terminator.otherwise)
        return;
    uint32_t inst = LAST(&a->function->blocks.items[b].minsts).inst;
    emit_jump_shadow(&a->emitter);
    PUSH(a->tmp, &a->patches, (Patch){emit_jump(&a->emitter, inst), terminator.otherwise});
    region->skip_origin = LAST(&program->slots).origin;
}

static void write_plain(ProgramBuilder *a, uint32_t b, uint32_t first_origin)
{
    const ScheduledBlock *f = &a->fitted[b];
    bool last = b + 1 == a->function->blocks.count;
    uint32_t length = last ? 0 : MAX(drained_length(f->block, f->cycle), 1);
    for (uint32_t i = 0; last && i < f->block->minsts.count; i++)
        length = MAX(length, f->cycle[i] + 1);
    const MachineBlock *pinned = block_on_engines(a->tmp, f->block, f->graph, f->choice);
    uint32_t jump =
        emit_block(&a->emitter, pinned, f->cycle, length, vreg_addresses(a, b), first_origin);
    if (jump != NONE)
        PUSH(a->tmp, &a->patches, (Patch){jump, a->function->cfg.items[b].taken});
}

/* Returns the origin of its first instruction. */
static uint32_t add_origins(ProgramBuilder *a, uint32_t b, ScheduledRegion *region)
{
    const ScheduledBlock *f = &a->fitted[b];
    Program *program = a->emitter.program;
    uint32_t first_origin = emit_origins(&a->emitter, f->block);
    if (f->expansion)
        region->iteration_origin = program->origins.count - 1;
    for (uint32_t v = 0; v < f->graph->nodes.count; v++) {
        const Origin *origin = &program->origins.items[first_origin + v];
        Node *node = &f->graph->nodes.items[v];
        node->origin = first_origin + v;
        node->name = origin->name;
        node->line = origin->line;
    }
    return first_origin;
}

/* The entries into a loop of one block are counted by its prologue, or else by the block before. */
static bool needs_bundle(const ProgramBuilder *a, uint32_t b)
{
    return a->fitted[b].block->minsts.count ||
           (block_counts_entries(a->function, b) &&
            !(a->fitted[b + 1].expansion && a->fitted[b + 1].expansion->stages > 1));
}

static bool write_block(ProgramBuilder *a, uint32_t b, ScheduledRegion *region,
                        uint32_t first_origin)
{
    const ScheduledBlock *f = &a->fitted[b];
    Program *program = a->emitter.program;
    region->first_bundle = program->bundles.count;
    if (!needs_bundle(a, b))
        return true;
    if (b > 0)
        emit_jump_shadow(&a->emitter);
    if (!f->expansion)
        write_plain(a, b, first_origin);
    else if (!write_pipelined(a, b, first_origin))
        return false;
    /* A loop's interval does not include the jump that leaves it. */
    region->ii = region->essential->loop ? program->bundles.count - region->first_bundle : 0;
    write_exit(a, b, region);
    region->bundle_count = program->bundles.count - region->first_bundle;
    return true;
}

static void describe_region(const ProgramBuilder *a, uint32_t b, ScheduledRegion *region,
                            uint32_t *peak)
{
    const ScheduledBlock *f = &a->fitted[b];
    uint32_t own_words = 0;
    uint32_t ii = f->expansion ? f->expansion->ii : 0;
    Graph *graph = COPY_ARRAY(a->emitter.arena, f->graph, 1);
    graph->source = a->emitter.program->source;
    region->graph = graph_as_scheduled(a->emitter.arena, graph, f->cycle, ii);
    region->cycle = f->cycle;
    region->choice = f->choice;
    region->decisions = f->decisions;
    region->length = graph_length(f->graph, f->cycle);
    if (f->expansion) {
        region->ii = ii;
        region->stages = f->expansion->stages;
        region->unroll = f->expansion->unroll;
        region->size_limited = f->size_limited;
        own_words = f->expansion->area_words;
    } else {
        const uint32_t *live = live_words(a->tmp, f->graph, f->cycle, region->length);
        for (uint32_t t = 0; t < region->length; t++)
            own_words = MAX(own_words, live[t]);
        region->stages = region->unroll = region->essential->loop;
    }
    *peak = MAX(*peak, region->pinned_words + own_words);
}

static Assembly write_program(ProgramBuilder *a, Compiled *compiled)
{
    Program *program = a->emitter.program;
    ScheduledRegion *regions = compiled->regions.items;
    uint32_t *first_origin = NEW_ARRAY(a->tmp, uint32_t, a->function->blocks.count);
    for (uint32_t b = 0; b < a->function->blocks.count; b++)
        first_origin[b] = add_origins(a, b, &regions[b]);
    for (uint32_t i = 0; i < a->function->order.count; i++) {
        uint32_t b = a->function->order.items[i];
        if (!write_block(a, b, &regions[b], first_origin[b]))
            return UNMOVABLE;
        program->layout.memory_words = MAX(program->layout.memory_words, a->fitted[b].memory_end);
    }
    for (uint32_t i = 0; i < a->patches.count; i++) {
        Patch patch = a->patches.items[i];
        program->slots.items[patch.slot].literal =
            patch.block == CFG_EXIT ? program->bundles.count : regions[patch.block].first_bundle;
    }
    const uint32_t *pinned = function_pinned_words(a->tmp, a->function);
    for (uint32_t b = 0; b < a->function->blocks.count; b++) {
        if (b > 0 && regions[b].bundle_count == 0)
            regions[b].first_bundle = regions[b - 1].first_bundle + regions[b - 1].bundle_count;
        regions[b].pinned_words = pinned[b];
        describe_region(a, b, &regions[b], &compiled->scratch_peak);
        compiled->scratch_limited |= a->fitted[b].scratch_limited;
    }
    fill_from_targets(&a->emitter, compiled->regions);
    return ASSEMBLED;
}

Assembly assemble(Arena *arena, const MachineFunction *function, const ScheduledBlock *fitted,
                  Compiled *compiled)
{
    const Code *code = function->code;
    compiled->program = NEW(arena, Program);
    *compiled->program = (Program){.machine = code->machine,
                                   .source = code->source,
                                   .layout = layout_of_variables(code->layout)};
    Arena *tmp = arena_child(arena);
    ProgramBuilder a = {.tmp = tmp,
                        .function = function,
                        .fitted = fitted,
                        .emitter = {arena, code, .program = compiled->program}};
    Assembly outcome = assign_addresses(tmp, function, fitted, &a.addresses)
                           ? write_program(&a, compiled)
                           : FRAGMENTED;
    arena_free(tmp);
    return outcome;
}
