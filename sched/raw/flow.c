#include "sched/raw/flow.h"

#include <assert.h>

#include "sim/support/heap.h"

typedef struct {
    Arena *arena, *tmp;
    Flow *flow;
    uint32_t *word_at; /* by address: one more than the index into the flow's words, or 0 */
    KeyHeap flying;    /* operations by when they land, and then by their order */
} FlowTracer;

const uint32_t *flow_source(const Flow *flow, uint32_t op, unsigned k)
{
    const uint32_t *values = flow->reads + flow->first_read[op];
    while (k--)
        values += flow_source_words(flow, op, k);
    return values;
}

uint32_t flow_span(const Flow *flow)
{
    uint32_t span = flow->length;
    for (uint32_t v = 0; v < flow->count; v++)
        span = MAX(span, flow_landing(flow, v));
    return span;
}

static void time_operations(Arena *arena, Flow *flow)
{
    const Program *program = flow->program;
    for (uint32_t b = flow->bb->first; b < flow->bb->end; b++) {
        flow->slots = flow->slots ? flow->slots : bundle_slots(program, b);
        flow->count += program->bundles.items[b].slot_count;
    }
    flow->cycle = NEW_ARRAY(arena, uint32_t, flow->count);
    for (uint32_t b = flow->bb->first, v = 0; b < flow->bb->end; b++) {
        for (uint32_t i = 0; i < program->bundles.items[b].slot_count; i++)
            flow->cycle[v++] = flow->length;
        flow->length += bundle_cycles(&program->bundles.items[b]);
    }
}

static void add_words(FlowTracer *t, uint32_t address, uint32_t count)
{
    for (uint32_t at = address; at < address + count; at++) {
        if (t->word_at[at])
            continue;
        PUSH(t->arena, &t->flow->words, (FlowWord){.address = at});
        t->word_at[at] = t->flow->words.count;
    }
}

static void number_values(FlowTracer *t)
{
    Flow *flow = t->flow;
    flow->first_value = NEW_ARRAY(t->arena, uint32_t, flow->count + 1);
    flow->first_read = NEW_ARRAY(t->arena, uint32_t, flow->count + 1);
    for (uint32_t v = 0, reads = 0; v < flow->count; v++) {
        const Slot *slot = &flow->slots[v];
        for (unsigned k = 0; k < op_info[slot->op].source_count; k++) {
            add_words(t, slot->source[k], flow_source_words(flow, v, k));
            reads += flow_source_words(flow, v, k);
        }
        uint32_t written = op_result_words(slot->op, flow->program->machine->lanes);
        add_words(t, slot->dest, written);
        flow->first_value[v + 1] = flow->results += written;
        flow->first_read[v + 1] = reads;
    }
    flow->reads = NEW_ARRAY(t->arena, uint32_t, flow->first_read[flow->count]);
    flow->maker = words_filled(t->arena, flow_values(flow), NONE);
    flow->replaced = words_filled(t->arena, flow_values(flow), NONE);
    flow->word = NEW_ARRAY(t->arena, uint32_t, flow_values(flow));
    for (uint32_t w = 0; w < flow->words.count; w++) {
        flow->words.items[w].last = flow->results + w;
        flow->word[flow->results + w] = w;
    }
}

static void land_until(FlowTracer *t, uint32_t cycle)
{
    Flow *flow = t->flow;
    while (t->flying.count && t->flying.items[0] >> 32 <= cycle) {
        uint32_t v = (uint32_t)key_heap_pop(&t->flying), at = flow->slots[v].dest;
        for (uint32_t value = flow->first_value[v]; value < flow->first_value[v + 1]; value++) {
            flow->maker[value] = v;
            flow->word[value] = t->word_at[at++] - 1;
            FlowWord *word = &flow->words.items[flow->word[value]];
            flow->replaced[word->last] = value;
            word->last = value;
        }
    }
}

static void trace(FlowTracer *t)
{
    Flow *flow = t->flow;
    time_operations(t->arena, flow);
    number_values(t);
    uint32_t *read = flow->reads;
    for (uint32_t v = 0; v < flow->count; v++) {
        const Slot *slot = &flow->slots[v];
        land_until(t, flow->cycle[v]);
        for (unsigned k = 0; k < op_info[slot->op].source_count; k++)
            for (uint32_t i = 0, words = flow_source_words(flow, v, k); i < words; i++)
                *read++ = flow->words.items[t->word_at[slot->source[k] + i] - 1].last;
        key_heap_push(t->tmp, &t->flying, (uint64_t)flow_landing(flow, v) << 32 | v);
    }
    land_until(t, NONE);
    assert(read == flow->reads + flow->first_read[flow->count] && t->flying.count == 0);
    for (uint32_t w = 0; w < flow->words.count; w++)
        t->word_at[flow->words.items[w].address] = 0;
}

void flow_trace(Arena *arena, Flow *flow, uint32_t *word_at)
{
    FlowTracer t = {arena, arena_child(arena), flow, .word_at = word_at};
    trace(&t);
    arena_free(t.tmp);
}

Flow *flows_of(Arena *arena, const RawCfg *raw)
{
    Flow *flows = NEW_ARRAY(arena, Flow, raw->cfg.count);
    Arena *tmp = arena_child(arena);
    uint32_t *word_at = NEW_ARRAY(tmp, uint32_t, raw->program->machine->scratch);
    bool by_bytes = program_uses(raw->program, OPF_BYTES);
    for (uint32_t p = 0; p < raw->cfg.count; p++) {
        flows[p] = (Flow){.program = raw->program, .bb = &raw->blocks[p], .by_bytes = by_bytes};
        flow_trace(arena, &flows[p], word_at);
    }
    arena_free(tmp);
    return flows;
}
