#include "sched/raw/dependences.h"

#include "sched/compile/memory_order.h"
#include "sched/graph/dependence.h"

uint64_t flow_moment(const Flow *flow, uint32_t op)
{
    Op kind = flow->slots[op].op;
    if (op_is(kind, OPF_STORES))
        return 3 * (uint64_t)flow_landing(flow, op) - 2;
    return 3 * (uint64_t)flow->cycle[op] + (kind == OP_PAUSE ? 2 : kind == OP_TRACE_WRITE);
}

/* Just the accesses and effects, in the order in which they happen. */
static MachineBlock access_block(Arena *arena, const Flow *flow, const Address *const *addresses,
                                 const bool *needed)
{
    Words ops = {0};
    for (uint32_t v = 0; v < flow->count; v++)
        if ((!needed || needed[v]) && op_is(flow->slots[v].op, OPF_MEMORY | OPF_EFFECT))
            PUSH(arena, &ops, v);
    uint64_t *moments = NEW_ARRAY(arena, uint64_t, ops.count);
    for (uint32_t i = 0; i < ops.count; i++)
        moments[i] = flow_moment(flow, ops.items[i]);
    MachineBlock block = {
        .machine = flow->program->machine,
        .minsts = {NEW_ARRAY(arena, MachineInst, ops.count), ops.count, ops.count}};
    const uint32_t *order = sorted_indices(arena, moments, ops.count);
    for (uint32_t i = 0; i < ops.count; i++) {
        uint32_t v = ops.items[order[i]];
        block.minsts.items[i] = minst_new(flow->slots[v].op, PURPOSE_WORK, v);
        block.minsts.items[i].address = addresses[v];
    }
    return block;
}

/* Whether it leads from a store to a load that may read it. */
static bool may_feed(const MachineBlock *block, Ordering o)
{
    return o.real && op_is(block->minsts.items[o.from].slot.op, OPF_STORES) &&
           op_is(block->minsts.items[o.to].slot.op, OPF_LOADS);
}

static bool is_exact(const MachineBlock *block, Ordering o)
{
    return address_comparable(block->minsts.items[o.from].address,
                              block->minsts.items[o.to].address);
}

MemoryEdges memory_edges(Arena *arena, const Flow *flow, const Address *const *addresses,
                         const bool *needed)
{
    Arena *tmp = arena_child(arena);
    const MachineBlock block = access_block(tmp, flow, addresses, needed);
    Orderings orderings = memory_orderings(tmp, &block);
    /* For each load, the latest store that only may alias it. No earlier one is sure to reach it.
     */
    uint32_t *hidden = NEW_ARRAY(tmp, uint32_t, block.minsts.count);
    for (uint32_t i = 0; i < orderings.count; i++) {
        Ordering o = orderings.items[i];
        if (!o.real || (may_feed(&block, o) && !is_exact(&block, o)))
            hidden[o.to] = MAX(hidden[o.to], o.from);
    }
    MemoryEdges edges = {0};
    for (uint32_t i = 0; i < orderings.count; i++) {
        Ordering o = orderings.items[i];
        if (i && o.from == orderings.items[i - 1].from && o.to == orderings.items[i - 1].to)
            continue;
        int latency = ordering_latency(&block, o);
        Edge edge = {block.minsts.items[o.from].inst, block.minsts.items[o.to].inst,
                     (uint16_t)MAX(latency, 0), EDGE_MEMORY, .distance = 0};
        PUSH(arena, &edges.kept, edge);
        if (may_feed(&block, o) && is_exact(&block, o) && o.from >= hidden[o.to])
            PUSH(arena, &edges.certain, edge);
    }
    arena_free(tmp);
    return edges;
}

/* The operation that makes `value`, which may be NONE. */
static uint32_t maker_of(const Flow *flow, uint32_t value)
{
    return value == NONE ? NONE : flow->maker[value];
}

/* Neighbouring words mostly have the same maker and the same next writer, which count once. */
static void add_reads(DependenceBuilder *b, const Flow *flow, const uint32_t *replaced, uint32_t op,
                      bool *is_read)
{
    uint32_t last_maker = NONE, last_next = NONE;
    for (uint32_t i = flow->first_read[op]; i < flow->first_read[op + 1]; i++) {
        uint32_t maker = flow->maker[flow->reads[i]],
                 next = maker_of(flow, replaced[flow->reads[i]]);
        if (next != last_next && next != NONE && next != op)
            add_dependence(b, anti_dependence(op, next));
        if (maker != last_maker && maker != NONE)
            add_dependence(b, true_dependence(b, maker, op, 0));
        last_maker = maker;
        last_next = next;
        is_read[flow->reads[i]] = true;
    }
}

Graph *flow_graph(Arena *arena, const Flow *flow, const uint32_t *replaced, const bool *needed,
                  Edges memory)
{
    Arena *tmp = arena_child(arena);
    const Machine *machine = flow->program->machine;
    DependenceBuilder b = dependence_builder(arena, tmp, machine, flow->count, false);
    for (uint32_t v = 0; v < flow->count; v++)
        add_operation(&b, graph_node(machine, flow->slots[v].op));
    bool *is_read = NEW_ARRAY(tmp, bool, flow_values(flow));
    for (uint32_t v = 0; v < flow->count; v++)
        if (!needed || needed[v])
            add_reads(&b, flow, replaced, v, is_read);
    /* Output dependences merge with no earlier edge: two writes that land together break theirs as
     * written, and only that one may then be dropped. */
    b.latest_edge = words_filled(tmp, flow->count, NONE);
    /* Where a value is read, its reader already stands between the two writes. */
    for (uint32_t value = 0; value < flow->results; value++) {
        if (is_read[value] || replaced[value] == NONE || (needed && !needed[flow->maker[value]]))
            continue;
        Dependence output = output_dependence(&b, flow->maker[value], flow->maker[replaced[value]]);
        output.latency = MAX(output.latency, 1);
        add_dependence(&b, output);
    }
    for (uint32_t i = 0; i < memory.count; i++)
        PUSH(arena, &b.graph->edges, memory.items[i]);
    arena_free(tmp);
    return b.graph;
}

/* Copy propagation: the work that made a value; or NONE, with `value` as far back as is known. */
static uint32_t true_maker(const DependenceBuilder *b, const Flow *flow, uint32_t *value)
{
    for (;;) {
        uint32_t v = flow->maker[*value];
        /* A result from another block may land on top of one that comes this early. */
        if (v == NONE || flow_landing(flow, v) < flow->bb->shadow)
            return NONE;
        if (b->node[v] != NONE)
            return v;
        uint32_t lane = *value - flow->first_value[v];
        if (flow->program->origins.items[flow->slots[v].origin].purpose != PURPOSE_COPY ||
            op_is(flow->slots[v].op, OPF_CROSS_LANE) ||
            op_info[flow->slots[v].op].source_count == 0 || lane >= flow_source_words(flow, v, 0))
            return NONE;
        *value = flow_source(flow, v, 0)[lane];
    }
}

/* With a distance of 1, a word's value on entry is the one that the iteration before left there. */
static void add_true_dependences(DependenceBuilder *b, const Flow *flow, uint32_t reader,
                                 uint32_t distance)
{
    uint32_t last_maker = NONE;
    for (uint32_t i = flow->first_read[reader]; i < flow->first_read[reader + 1]; i++) {
        uint32_t value = flow->reads[i];
        if (distance == 0 && flow->maker[value] == last_maker && last_maker != NONE)
            continue;
        uint32_t maker = true_maker(b, flow, &value);
        if (distance && value < flow->results)
            continue;
        if (distance) {
            value = flow->words.items[value - flow->results].last;
            maker = true_maker(b, flow, &value);
        }
        if (maker != NONE)
            add_dependence(b, true_dependence(b, maker, reader, distance));
        last_maker = maker;
    }
}

Graph *flow_essential_graph(Arena *arena, const Flow *flow, const Node *nodes, Edges certain,
                            bool loop)
{
    Arena *tmp = arena_child(arena);
    DependenceBuilder b = dependence_builder(arena, tmp, flow->program->machine, flow->count, true);
    b.graph->loop = loop;
    for (uint32_t v = 0; v < flow->count; v++)
        add_operation(&b, nodes[v]);
    for (uint32_t v = 0; v < flow->count; v++)
        for (uint32_t distance = 0; b.node[v] != NONE && distance <= loop; distance++)
            add_true_dependences(&b, flow, v, distance);
    for (uint32_t i = 0; i < certain.count; i++) {
        Edge edge = certain.items[i];
        if (flow_landing(flow, edge.from) >= flow->bb->shadow)
            add_dependence(&b, (Dependence){edge.from, edge.to, edge.latency, .kind = EDGE_MEMORY});
    }
    arena_free(tmp);
    graph_finish(arena, b.graph);
    return b.graph;
}
