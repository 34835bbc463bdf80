/* Results of the C API, and replaying their runs. */
#include "sched/api/handles.h"
#include "sched/job/stages.h"
#include "sched/views/names.h"
#include "sim/program/buffer_range.h"
#include "sim/program/typed_words.h"
#include "sim/support/source.h"

static void describe_region(vliw_result *handle, uint32_t index)
{
    const ScheduledRegion *region = &handle->run.result->regions.items[index];
    const Source *source = handle->run.result->source;
    FileLine at = source_file_line(source, region->line);
    if (region->ii)
        PUSH(handle->arena, &handle->loops,
             (vliw_loop){index, at.line, region->ii, region->lower_ii, region->loop.resource_ii,
                         region->loop.recurrence_ii, region->stages, at.file});
    for (uint32_t v = 0; region->cycle && v < region->graph->nodes.count; v++) {
        const Node *node = &region->graph->nodes.items[v];
        at = source_file_line(source, node->line);
        PUSH(handle->arena, &handle->operations,
             (vliw_operation){node->name, node_op_name(region->graph, v), region_engine(region, v),
                              at.line, index, region->cycle[v], at.file});
    }
}

static void describe_pool(vliw_result *handle, uint32_t index)
{
    const Result *result = handle->run.result;
    const Pool *pool = &result->pools.items[index];
    const PoolTally *use = result_pool_use(result, index);
    vliw_pool_kind kind = index < result->machine->engine_count ? VLIW_POOL_ENGINE
                          : pool->resource != NONE              ? VLIW_POOL_RESOURCE
                                                                : VLIW_POOL_UNION;
    PUSH(handle->arena, &handle->pools,
         (vliw_pool){pool->name, kind, pool->units, use->ops, use->overhead_ops, use->min_cycles,
                     pool_use_share(use, pool->units, result->cycles)});
}

static void describe_buffer(vliw_result *handle, const Buffer *buffer)
{
    static const vliw_type types[] = {
        [TYPE_UINT] = VLIW_UINT,     [TYPE_INT] = VLIW_INT,      [TYPE_FLOAT] = VLIW_FLOAT,
        [TYPE_BOOL] = VLIW_BOOL,     [TYPE_UINT8] = VLIW_UINT8,  [TYPE_INT8] = VLIW_INT8,
        [TYPE_UINT16] = VLIW_UINT16, [TYPE_INT16] = VLIW_INT16,  [TYPE_UINT64] = VLIW_UINT64,
        [TYPE_INT64] = VLIW_INT64,   [TYPE_DOUBLE] = VLIW_DOUBLE};
    const State *after = handle->run.result->after;
    bool narrow = element_bytes(buffer->type) < sizeof(uint32_t);
    PUSH(handle->arena, &handle->buffers,
         (vliw_buffer_info){buffer->name, types[buffer->type], buffer_elements(buffer),
                            buffer->columns});
    PUSH(handle->arena, &handle->unpacked,
         narrow && after ? buffer_unpack(handle->arena, after, buffer) : (Words){0});
}

void describe_buffers(vliw_result *handle)
{
    const Program *program = handle->run.result->program;
    for (uint32_t b = 0; program && b < program->layout.buffers.count; b++)
        if (!program->layout.buffers.items[b].hidden)
            describe_buffer(handle, &program->layout.buffers.items[b]);
}

void describe_result(vliw_result *handle)
{
    const Result *result = handle->run.result;
    for (uint32_t e = 0; e < result->machine->engine_count; e++) {
        const Engine *engine = &result->machine->engines[e];
        const PoolTally *use = &result->engines[e];
        PUSH(handle->arena, &handle->engines,
             (vliw_engine){engine->name, engine->slots, use->ops, use->overhead_ops,
                           use->min_cycles, pool_use_share(use, engine->slots, result->cycles)});
    }
    for (uint32_t p = 0; p < result->pools.count; p++)
        describe_pool(handle, p);
    for (uint32_t p = 0; p < result->regions.count; p++)
        describe_region(handle, p);
}

void vliw_result_free(vliw_result *result)
{
    while (result && --result->holders == 0) {
        vliw_result *shared = result->shared;
        if (result->code)
            code_cache_clear(result->code);
        arena_free(result->arena);
        result = shared;
    }
}

static const Bound *bound_of(const Result *r, vliw_figure figure)
{
    return figure == VLIW_CRITICAL_PATH    ? &r->bounds.critical_path
           : figure == VLIW_RESOURCE_BOUND ? &r->bounds.resource
           : figure == VLIW_TIGHT_BOUND    ? &r->bounds.tight
                                           : NULL;
}

static uint32_t busiest_engine(const Result *result)
{
    uint32_t busiest = 0;
    for (uint32_t e = 1; e < result->machine->engine_count; e++)
        if (result->engines[e].min_cycles > result->engines[busiest].min_cycles)
            busiest = e;
    return busiest;
}

uint64_t vliw_get_figure(const vliw_result *result, vliw_figure figure)
{
    if (!result)
        return 0;
    const Result *r = result->run.result;
    switch (figure) {
    case VLIW_CYCLES:
        return r->cycles;
    case VLIW_LOWER_BOUND:
        return r->lower_bound;
    case VLIW_OPTIMAL:
        return r->optimal;
    case VLIW_CHECKED:
        return r->checked;
    case VLIW_BOTTLENECK:
        return busiest_engine(r);
    case VLIW_BOTTLENECK_POOL:
        return r->bottleneck;
    case VLIW_BUNDLES:
        return r->program ? r->program->bundles.count : 0;
    case VLIW_SCRATCH_PEAK:
        return r->scratch_peak;
    case VLIW_MEMORY_WORDS:
        return r->program ? r->program->layout.memory_words : 0;
    case VLIW_STALL_CYCLES:
        return r->stall_cycles;
    case VLIW_CRITICAL_PATH:
    case VLIW_RESOURCE_BOUND:
    case VLIW_TIGHT_BOUND:
        return bound_of(r, figure)->cycles;
    }
    return 0;
}

const char *vliw_get_reason(const vliw_result *result, vliw_figure bound)
{
    const Bound *found = result ? bound_of(result->run.result, bound) : NULL;
    return found ? found->reason : NULL;
}

const vliw_engine *vliw_get_engine(const vliw_result *result, size_t index)
{
    return result && index < result->engines.count ? &result->engines.items[index] : NULL;
}

const vliw_pool *vliw_get_pool(const vliw_result *result, size_t index)
{
    return result && index < result->pools.count ? &result->pools.items[index] : NULL;
}

const vliw_buffer_info *vliw_get_buffer_info(const vliw_result *result, size_t index)
{
    return result && result->analysed && index < result->buffers.count
               ? &result->buffers.items[index]
               : NULL;
}

const vliw_loop *vliw_get_loop(const vliw_result *result, size_t index)
{
    return result && index < result->loops.count ? &result->loops.items[index] : NULL;
}

const vliw_operation *vliw_get_operation(const vliw_result *result, size_t index)
{
    return result && index < result->operations.count ? &result->operations.items[index] : NULL;
}

const char *vliw_get_buffer_name(const vliw_result *result, size_t index)
{
    return result && index < result->buffers.count ? result->buffers.items[index].name : NULL;
}

static void evaluate_directly(void *context)
{
    vliw_result *handle = context;
    const Result *result = handle->run.result;
    State *state = state_copy(handle->arena, result->before, 0);
    if (kernel_evaluate(handle->arena, result->kernel, state, diags_new(handle->arena)))
        handle->direct = state;
}

/* -O may keep a temp out of memory, so its words come from direct evaluation of the kernel. */
static const State *state_with(vliw_result *handle, const Buffer *buffer)
{
    const Result *result = handle->run.result;
    if (!result->optimized || buffer->role != ROLE_TEMP)
        return result->after;
    if (!handle->direct)
        call_guarded(handle->arena, evaluate_directly, handle);
    return handle->direct;
}

typedef struct {
    vliw_result *handle;
    const char *name;
    BufferRange range;
    bool found;
} RangeQuery;

static void find_range(void *context)
{
    RangeQuery *query = context;
    Arena *tmp = arena_child(query->handle->arena);
    query->found = buffer_range_find(tmp, &query->handle->run.result->program->layout, query->name,
                                     NOWHERE, &query->range, diags_new(tmp));
    arena_free(tmp);
}

/* The buffer's elements as callers get them, or NULL. */
static const uint32_t *unpacked_words(vliw_result *handle, const Buffer *buffer)
{
    for (uint32_t i = 0; i < handle->buffers.count; i++)
        if (handle->buffers.items[i].name == buffer->name && handle->unpacked.items[i].count)
            return handle->unpacked.items[i].items;
    const State *state = state_with(handle, buffer);
    return state ? state_buffer(state, buffer) : NULL;
}

const uint32_t *vliw_get_buffer(const vliw_result *result, const char *name, size_t *count)
{
    RangeQuery query = {(vliw_result *)result, name, .found = false};
    if (result && result->run.result->after && name)
        call_guarded(result->arena, find_range, &query);
    const uint32_t *words = query.found ? unpacked_words(query.handle, query.range.buffer) : NULL;
    size_t each = words && unpacked_type(query.range.buffer->type) == TYPE_UINT64 ? 2 : 1;
    if (count)
        *count = words ? each * query.range.count : 0;
    return words ? words + each * query.range.first : NULL;
}

typedef struct {
    Arena *arena;
    const vliw_result *handle;
    vliw_observer observer;
    void *context;
    bool going, succeeded;
} ApiReplay;

static void on_slot(void *context, const SlotEvent *event)
{
    ApiReplay *replay = context;
    const Program *program = replay->handle->run.result->program;
    const Slot *slot = &program->slots.items[event->slot];
    Origin origin = slot->origin == NONE ? (Origin){0} : program->origins.items[slot->origin];
    uint32_t written = op_is(slot->op, OPF_STORES)
                           ? event->address_count
                           : op_result_words(slot->op, program->machine->lanes);
    FileLine at = source_file_line(replay->handle->run.result->source, origin.line);
    vliw_event shown = {.cycle = event->cycle,
                        .op = op_name(program->machine, slot->op),
                        .name = origin.name,
                        .engine = slot_engine(program, slot),
                        .line = at.line,
                        .values = event->result,
                        .value_count = written,
                        .addresses = event->addresses,
                        .address_count = event->address_count,
                        .file = at.file};
    replay->going &= replay->observer(replay->context, &shown) != 0;
}

static bool on_bundle(void *context, uint64_t cycle, uint32_t bundle)
{
    (void)cycle;
    (void)bundle;
    return ((const ApiReplay *)context)->going;
}

static void replay_run(void *context)
{
    ApiReplay *replay = context;
    const Result *result = replay->handle->run.result;
    State *state = state_copy(replay->arena, result->before, result->program->layout.memory_words);
    Observer observer = {.context = replay, .slot = on_slot, .bundle = on_bundle};
    RunStats stats;
    replay->succeeded = simulate(replay->arena, result->program, state, &observer,
                                 &replay->handle->control, &stats, diags_new(replay->arena));
}

int vliw_simulate(const vliw_result *result, vliw_observer observer, void *context)
{
    if (!result || !observer || !result->run.result->after)
        return VLIW_UNREADABLE;
    ApiReplay replay = {arena_new(), result, observer, context, true, false};
    bool finished = replay.arena && call_guarded(replay.arena, replay_run, &replay);
    arena_free(replay.arena);
    return !finished ? VLIW_NO_MEMORY : replay.succeeded ? VLIW_OK : VLIW_INVALID;
}
