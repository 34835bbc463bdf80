/* The dependences of a machine block. One pass in program order keeps, for each word of each
 * virtual register, its latest writer and the readers since. A pipelined block has one writer for
 * each word, and a read says how many iterations old its value is. */
#include "sched/compile/memory_order.h"
#include "sched/compile/speculation.h"
#include "sched/graph/dependence.h"

typedef struct {
    uint32_t minst, next;
} ReaderLink;

typedef enum { GRAPH_TO_SCHEDULE, GRAPH_AS_ISSUED, GRAPH_ESSENTIAL } GraphKind;

typedef struct {
    Arena *tmp;
    const MachineBlock *block;
    uint32_t jump_lag;     /* the cycles by which the jump's node stands after its issue */
    DependenceBuilder out; /* its operations are the block's instructions */
    uint32_t *first_word;  /* of each virtual register */

    /* By word. */
    uint32_t *writer;      /* the latest so far; in a pipelined block, the only one */
    uint32_t *last_writer; /* in the whole block */
    uint32_t *readers;     /* since it was written, as a linked list */
    ARRAY(ReaderLink) links;
} BlockScan;

static uint32_t word_of(const BlockScan *b, const MachineInst *minst, unsigned k)
{
    return b->first_word[minst->vreg[k]] + minst_offset(minst, k);
}

static void add_pipelined_read(BlockScan *b, uint32_t reader, uint32_t word, uint32_t distance)
{
    const MachineInst *minsts = b->block->minsts.items;
    uint32_t writer = b->writer[word];
    /* An essential graph looks through copies, which may pass a value round in a ring. */
    for (uint32_t hops = 0; writer != NONE && b->out.node[writer] == NONE; hops++) {
        if (minsts[writer].purpose != PURPOSE_COPY || hops > b->block->vregs.count)
            return;
        distance += minsts[writer].age[0];
        word += word_of(b, &minsts[writer], 0) - word_of(b, &minsts[writer], DEST);
        writer = b->writer[word];
    }
    if (writer != NONE)
        add_dependence(&b->out, true_dependence(&b->out, writer, reader, distance));
}

static void add_read(BlockScan *b, uint32_t reader, uint32_t word)
{
    if (b->writer[word] != NONE) {
        Dependence dependence = true_dependence(&b->out, b->writer[word], reader, 0);
        dependence.latency += reader + 1 == b->block->minsts.count ? (int)b->jump_lag : 0;
        add_dependence(&b->out, dependence);
    }
    if (!b->out.essential && b->last_writer[word] != NONE && b->last_writer[word] > reader) {
        PUSH(b->tmp, &b->links, (ReaderLink){reader, b->readers[word]});
        b->readers[word] = b->links.count - 1;
    }
}

static void add_write(BlockScan *b, uint32_t writer, uint32_t word)
{
    uint32_t earlier = b->writer[word];
    if (earlier != NONE)
        add_dependence(&b->out, output_dependence(&b->out, earlier, writer));
    for (uint32_t i = b->readers[word]; i < b->links.count; i = b->links.items[i].next)
        add_dependence(&b->out, anti_dependence(b->links.items[i].minst, writer));
    b->writer[word] = writer;
    b->readers[word] = NONE;
}

static void add_scratch_edges(BlockScan *b, uint32_t index)
{
    const MachineInst *minst = &b->block->minsts.items[index];
    for (unsigned k = 0; k < MINST_OPERANDS; k++) {
        uint32_t words = minst->vreg[k] == NONE ? 0 : minst_words(b->block, minst, k);
        for (uint32_t i = 0; i < words; i++) {
            uint32_t word = word_of(b, minst, k) + i;
            if (b->block->pipelined && k != DEST)
                add_pipelined_read(b, index, word, minst->age[k]);
            else if (!b->block->pipelined)
                (k == DEST ? add_write : add_read)(b, index, word);
        }
    }
}

/* Overhead is left out of an essential graph: its readers depend on whatever it copied. */
static void skip_overhead(BlockScan *b, const MachineInst *minst)
{
    for (uint32_t i = 0; !b->block->pipelined && i < minst_words(b->block, minst, DEST); i++)
        b->writer[word_of(b, minst, DEST) + i] =
            minst->purpose == PURPOSE_COPY ? b->writer[word_of(b, minst, 0) + i] : NONE;
}

static void add_memory_edge(BlockScan *b, Ordering o)
{
    const Address *from = b->block->minsts.items[o.from].address;
    const Address *to = b->block->minsts.items[o.to].address;
    add_dependence(
        &b->out,
        (Dependence){o.from, o.to, ordering_latency(b->block, o), EDGE_MEMORY, o.distance,
                     .chosen = !o.real,
                     .uncertain = from && to && !address_must_meet(from, to, o.distance > 0)});
}

static void add_touches(BlockScan *b, uint32_t index)
{
    const MachineInst *minst = &b->block->minsts.items[index];
    for (unsigned k = 0; k < MINST_OPERANDS; k++) {
        uint32_t vreg = minst->vreg[k];
        bool listed_later = false;
        for (unsigned j = k + 1; j < MINST_OPERANDS; j++)
            listed_later |= minst->vreg[j] == vreg;
        if (vreg != NONE && !listed_later && b->block->vregs.items[vreg].global == NONE)
            PUSH(b->out.arena, &b->out.graph->touches, (Touch){index, vreg, k == DEST});
    }
}

/* The cycles from the jump's node until it takes effect. */
static int jump_latency(const BlockScan *b)
{
    return (int)(op_drain_cycles(b->block->machine, LAST(&b->block->minsts).slot.op) - b->jump_lag);
}

/* Nothing is in flight when a plain block's jump takes effect. An edge cannot say that of the
 * operations in its delay slots. */
static void add_draining_edges(BlockScan *b)
{
    uint32_t jump = b->block->minsts.count - 1;
    for (uint32_t i = 0; i < jump; i++) {
        int drain = (int)op_drain_cycles(b->block->machine, b->block->minsts.items[i].slot.op);
        if (drain >= jump_latency(b))
            add_dependence(&b->out, (Dependence){i, jump, drain - jump_latency(b), EDGE_CONTROL,
                                                 .chosen = true});
    }
}

/* A pipelined block's jump decides whether there is a next iteration, all of which waits for it
 * unless it may run ahead. Another program might speculate more, so a bound claims only that jumps
 * issue in turn. */
static void add_iteration_edges(BlockScan *b)
{
    uint32_t jump = b->block->minsts.count - 1;
    int latency = jump_latency(b);
    add_dependence(&b->out,
                   (Dependence){jump, jump, b->out.essential || b->block->gated ? 1 : latency,
                                EDGE_CONTROL, .distance = 1});
    if (b->out.essential)
        return;
    const bool *ahead = may_run_ahead(b->tmp, b->block);
    bool *waits = NEW_ARRAY(b->tmp, bool, jump + 1); /* by way of another instruction */
    for (uint32_t i = 0; i < b->out.graph->edges.count; i++) {
        const Edge *edge = &b->out.graph->edges.items[i];
        waits[edge->to] |= edge->distance == 0 && edge->lead == 0 && !ahead[edge->from];
    }
    for (uint32_t i = 0; i < jump; i++)
        if (!waits[i] && !ahead[i])
            add_dependence(&b->out, (Dependence){jump, i, latency, EDGE_CONTROL, .distance = 1,
                                                 .chosen = true});
}

static void add_control_edges(BlockScan *b)
{
    for (uint32_t i = 0; i < b->block->controls.count; i++) {
        ControlDependence c = b->block->controls.items[i];
        uint32_t lag = c.to + 1 == b->block->minsts.count ? b->jump_lag : 0;
        add_dependence(&b->out, (Dependence){c.from, c.to, (int)(c.latency + lag), EDGE_CONTROL,
                                             c.distance, .chosen = true});
    }
}

static void add_nodes(BlockScan *b)
{
    for (uint32_t i = 0; i < b->block->minsts.count; i++) {
        const MachineInst *minst = &b->block->minsts.items[i];
        bool last = i + 1 == b->block->minsts.count;
        Node node = graph_node(b->block->machine, minst->slot.op);
        if (last && op_is(minst->slot.op, OPF_JUMPS) && b->block->machine->delay_slots)
            node.latency = (uint16_t)(b->out.essential ? 1 : jump_latency(b));
        node.origin = i;
        node.overhead = minst->purpose != PURPOSE_WORK;
        add_operation(&b->out, node);
    }
}

static void number_words(BlockScan *b)
{
    const MachineBlock *block = b->block;
    uint32_t count = 0;
    b->first_word = NEW_ARRAY(b->tmp, uint32_t, block->vregs.count);
    for (uint32_t i = 0; i < block->vregs.count; i++) {
        b->first_word[i] = count;
        count += block->vregs.items[i].words;
        if (!b->out.essential)
            PUSH(b->out.arena, &b->out.graph->value_words, block->vregs.items[i].words);
    }
    b->last_writer = words_filled(b->tmp, count, NONE);
    for (uint32_t i = 0; i < block->minsts.count; i++)
        for (uint32_t k = 0; k < minst_words(block, &block->minsts.items[i], DEST); k++)
            b->last_writer[word_of(b, &block->minsts.items[i], DEST) + k] = i;
    b->writer = block->pipelined ? b->last_writer : words_filled(b->tmp, count, NONE);
    b->readers = words_filled(b->tmp, count, NONE);
}

static Graph *build(Arena *arena, const MachineBlock *block, GraphKind kind, bool *pure)
{
    bool essential = kind == GRAPH_ESSENTIAL,
         plain_jump = block_ends_in_jump(block) && !block->pipelined;
    Arena *tmp = arena_child(arena);
    BlockScan b = {
        .tmp = tmp,
        .block = block,
        .out = dependence_builder(arena, tmp, block->machine, block->minsts.count, essential)};
    b.out.graph->loop = block->pipelined;
    if (plain_jump && kind == GRAPH_TO_SCHEDULE)
        b.jump_lag = op_drain_cycles(block->machine, LAST(&block->minsts).slot.op) - 1;
    add_nodes(&b);
    number_words(&b);
    Orderings orderings = memory_orderings(b.tmp, block);
    uint32_t next = 0;
    for (uint32_t i = 0; i < block->minsts.count; i++) {
        if (b.out.node[i] == NONE) {
            skip_overhead(&b, &block->minsts.items[i]);
            continue;
        }
        add_scratch_edges(&b, i);
        for (; next < orderings.count && orderings.items[next].to <= i; next++)
            add_memory_edge(&b, orderings.items[next]);
        if (!essential)
            add_touches(&b, i);
    }
    for (; next < orderings.count; next++)
        add_memory_edge(&b, orderings.items[next]);
    add_control_edges(&b);
    if (block->pipelined)
        add_iteration_edges(&b);
    else if (plain_jump && !essential)
        add_draining_edges(&b);
    arena_free(b.tmp);
    graph_finish(arena, b.out.graph);
    if (pure)
        *pure = b.out.pure;
    return b.out.graph;
}

Graph *block_graph(Arena *arena, const MachineBlock *block, bool *pure)
{
    return build(arena, block, GRAPH_TO_SCHEDULE, pure);
}

Graph *block_issued_graph(Arena *arena, const MachineBlock *block)
{
    return build(arena, block, GRAPH_AS_ISSUED, NULL);
}

Graph *block_essential_graph(Arena *arena, const MachineBlock *block)
{
    return build(arena, block, GRAPH_ESSENTIAL, NULL);
}
