#include "sched/raw/survey.h"

#include "sched/raw/addresses.h"
#include "sched/raw/dependences.h"
#include "sched/raw/hammocks.h"
#include "sched/raw/live.h"
#include "sched/raw/sequentialize.h"
#include "sim/program/slot_text.h"

enum { MOST_RECURRENCE_NODES = 2000 };

typedef struct {
    Arena *arena, *tmp;
    const Program *program;
    SurveyOptions options;
    RawCfg raw;
    const Flow *flows;
    RawLiveness live;
    const Address ***addresses;
    uint64_t *arrivals; /* by basic block: at most how often the run came to it from another */
} Surveyor;

static void describe_nodes(Arena *arena, const Flow *flow, Graph *graph)
{
    for (uint32_t v = 0; v < flow->count; v++) {
        const Slot *slot = &flow->slots[v];
        Node *node = &graph->nodes.items[v];
        node->name = result_name(arena, flow->program, slot);
        node->line = slot_location(flow->program, slot).line;
        node->origin = slot->origin;
        node->overhead = slot_is_overhead(flow->program, slot);
    }
}

/* Keeps the edges that lead forwards in `rank`, and by their latency if the ranks are cycles. */
static void keep_edges(Graph *graph, const uint32_t *rank, bool ranks_are_cycles)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < graph->edges.count; i++) {
        Edge edge = graph->edges.items[i];
        if (rank[edge.to] >= rank[edge.from] + (ranks_are_cycles ? edge.latency : 0U))
            graph->edges.items[kept++] = edge;
    }
    graph->edges.count = kept;
}

/* A graph cannot say that a write may issue before a read of the old value, or that two slots
 * must share a bundle. Such edges are left out. */
static Graph *written_graph(const Surveyor *s, uint32_t p, Edges memory)
{
    const Flow *flow = &s->flows[p];
    Graph *graph = flow_graph(s->arena, flow, flow->replaced, NULL, memory);
    describe_nodes(s->arena, flow, graph);
    keep_edges(graph, flow->cycle, true);
    if (graph_finish(s->arena, graph))
        return graph;
    SerialOrder order = {0};
    sequentialize(s->tmp, flow, graph, &order);
    uint32_t *rank = NEW_ARRAY(s->tmp, uint32_t, flow->count);
    for (uint32_t i = order.count; i--;)
        rank[order.items[i].op] = i;
    keep_edges(graph, rank, false);
    graph_finish(s->arena, graph);
    return graph;
}

/* How many words hold a value in each cycle. A value takes its word when its maker issues, or when
 * the value before it there is last read, whichever is later. */
static uint32_t *live_by_cycle(const Surveyor *s, uint32_t p, uint32_t length)
{
    const Flow *flow = &s->flows[p];
    const FlowLiveness *life = &s->live.blocks[p];
    uint32_t *until = NEW_ARRAY(s->tmp, uint32_t, flow_values(flow));
    uint32_t *live = NEW_ARRAY(s->arena, uint32_t, (size_t)length + 1);
    for (uint32_t v = 0; v < flow->count; v++)
        for (uint32_t i = flow->first_read[v]; i < flow->first_read[v + 1]; i++)
            until[flow->reads[i]] = MAX(flow->cycle[v], 1);
    for (uint32_t w = 0; w < flow->words.count; w++) {
        if (life->live_out[w])
            until[flow->words.items[w].last] = length;
        uint32_t taken = 0;
        for (uint32_t value = flow->results + w; value != NONE; value = flow->replaced[value]) {
            uint32_t v = flow->maker[value], from = MAX(taken, v == NONE ? 0 : flow->cycle[v]);
            taken = MAX(until[value], v == NONE ? 0 : flow_landing(flow, v));
            taken = MAX(from, MIN(taken, length));
            live[from]++;
            live[taken]--;
        }
    }
    for (uint32_t c = 0; c < length; c++)
        live[c + 1] += live[c];
    return live;
}

/* A block that branches to its own start, with nothing in flight, is a loop whose II is its length.
 */
static bool is_plain_loop(const Surveyor *s, uint32_t p, uint64_t executions)
{
    Terminator terminator = s->raw.cfg.items[p];
    return terminator.kind == TERMINATOR_BRANCH && terminator.taken == p && executions > 1 &&
           s->raw.blocks[p].shadow == 0 && !s->raw.indirect && s->flows[p].count > 0 &&
           (terminator.otherwise == CFG_EXIT || terminator.otherwise < s->raw.code_blocks) &&
           s->flows[p].count <= MOST_RECURRENCE_NODES;
}

static void describe_loop(const Surveyor *s, uint32_t p, ScheduledRegion *region)
{
    uint32_t after = s->raw.cfg.items[p].otherwise;
    uint64_t departures = after == CFG_EXIT ? 1 : s->options.executions[s->raw.blocks[after].first];
    region->entries = MIN(MIN(s->arrivals[p], departures), region->executions);
    region->loop = loop_bounds(s->arena, region->essential);
    region->lower_ii = MAX(region->loop.resource_ii, region->loop.recurrence_ii);
    region->length = region->ii = s->flows[p].length + s->raw.blocks[p].wait;
    region->stages = region->unroll = region->depth = 1;
    region->line = region->graph->nodes.items[0].line;
}

static uint64_t executions_of(const Surveyor *s, const RawBlock *bb)
{
    return bb->first < bb->end ? s->options.executions[bb->first] : 1;
}

/* Those of the `certain` edges whose load does not throw away all that it reads of the store. */
static Edges edges_that_matter(const Surveyor *s, uint32_t p, Edges certain)
{
    const Flow *flow = &s->flows[p];
    const bool *demanded =
        certain.count ? flow_demanded_values(s->tmp, flow, &s->live.blocks[p]) : NULL;
    Edges kept = {0};
    for (uint32_t i = 0; i < certain.count; i++) {
        Edge edge = certain.items[i];
        const Address *store = s->addresses[p][edge.from], *load = s->addresses[p][edge.to];
        uint32_t first = flow->first_value[edge.to];
        uint32_t lanes = flow->first_value[edge.to + 1] - first;
        bool matters = false;
        for (uint32_t k = 0; k < load->words; k++)
            matters |= demanded[first + k * lanes / load->words] &&
                       load->offset + k - store->offset < store->words;
        if (matters)
            PUSH(s->tmp, &kept, edge);
    }
    return kept;
}

/* For each operation, the alternative that has its slot's engine. */
static const uint8_t *written_choices(Arena *arena, const Flow *flow, const Graph *graph)
{
    uint8_t *choice = NEW_ARRAY(arena, uint8_t, flow->count);
    for (uint32_t v = 0; v < flow->count; v++) {
        const SchedClass *class = node_class(graph, v);
        for (uint32_t a = 1; a < class->count; a++)
            if (class_engine(class, a) == slot_engine(flow->program, &flow->slots[v]))
                choice[v] = (uint8_t)a;
    }
    return choice;
}

/* A last jump that is always taken waits for its delay slots past the end of the program. */
static uint32_t surveyed_length(const Flow *flow)
{
    uint32_t length = flow->length;
    for (uint32_t v = 0; flow->bb->wait && v < flow->count; v++)
        length += flow->slots[v].op == OP_JUMP ? flow->bb->wait : 0;
    return flow->bb->continues ? length : MAX(length, flow_span(flow));
}

/* The block's operations, of which a jump is overhead if a re-pack can do without it. */
static const Node *counted_nodes(const Surveyor *s, uint32_t p, const Graph *graph)
{
    const Flow *flow = &s->flows[p];
    Hammock hammock;
    bool removable = flow->bb->vacuous_jump || find_hammock(&s->raw, s->flows, p, &hammock);
    Node *nodes = COPY_ARRAY(s->tmp, graph->nodes.items, flow->count);
    for (uint32_t v = 0; v < flow->count; v++)
        nodes[v].overhead |= nodes[v].op == OP_JUMP ||
                             (removable && op_is(nodes[v].op, OPF_JUMPS)) ||
                             (s->options.without_dead_ops && !s->live.blocks[p].needed[v]);
    return nodes;
}

static ScheduledRegion survey_basic_block(const Surveyor *s, uint32_t p)
{
    const Flow *flow = &s->flows[p];
    const RawBlock *bb = flow->bb;
    MemoryEdges memory = memory_edges(s->tmp, flow, s->addresses[p], NULL);
    ScheduledRegion region = {.graph = written_graph(s, p, memory.kept),
                              .cycle = COPY_ARRAY(s->arena, flow->cycle, flow->count),
                              .length = surveyed_length(flow),
                              .first_bundle = bb->first,
                              .bundle_count = bb->end - bb->first,
                              .pinned_words = s->live.blocks[p].passing,
                              .executions = executions_of(s, bb),
                              .iteration_origin = NONE,
                              .skip_origin = NONE};
    region.choice = written_choices(s->arena, flow, region.graph);
    bool loop = is_plain_loop(s, p, region.executions);
    region.essential = flow_essential_graph(s->arena, flow, counted_nodes(s, p, region.graph),
                                            edges_that_matter(s, p, memory.certain), loop);
    region.bounds =
        graph_bounds(s->arena, region.essential,
                     region.executions ? s->options.depth : BOUNDS_QUICK, s->options.control);
    region.lower_bound = (uint32_t)region.bounds.tight.cycles;
    if (loop)
        describe_loop(s, p, &region);
    region.live = live_by_cycle(s, p, region.length);
    return region;
}

static void count_arrivals(Surveyor *s)
{
    s->arrivals = NEW_ARRAY(s->tmp, uint64_t, s->raw.cfg.count);
    s->arrivals[0] = 1;
    /* Forks come last, and each leads only to an earlier one. */
    for (uint32_t i = 0; i < s->raw.cfg.count; i++) {
        bool fork = i >= s->raw.code_blocks;
        uint32_t p = fork ? s->raw.cfg.count - 1 - (i - s->raw.code_blocks) : i, successors[2];
        uint64_t departures = fork ? s->arrivals[p] : executions_of(s, &s->raw.blocks[p]);
        for (unsigned k = terminator_successors(s->raw.cfg.items[p], successors); k--;)
            if (successors[k] != p)
                s->arrivals[successors[k]] += departures;
    }
}

static uint64_t count_dead_ops(const Surveyor *s)
{
    uint64_t dead = 0;
    for (uint32_t p = 0; p < s->raw.code_blocks; p++)
        for (uint32_t v = 0; v < s->flows[p].count; v++)
            dead += s->live.blocks[p].needed[v] ? 0 : executions_of(s, s->flows[p].bb);
    return dead;
}

Survey program_survey(Arena *arena, const Program *program, SurveyOptions options)
{
    Arena *tmp = arena_child(arena);
    Surveyor s = {arena, tmp, program, options,
                  .raw = cfg_by_jumps(tmp, program, options.executions)};
    s.flows = flows_of(tmp, &s.raw);
    s.live = raw_liveness(tmp, &s.raw, s.flows, options.kept_words, options.control);
    s.addresses = flow_addresses(tmp, &s.raw, s.flows, options.claims);
    count_arrivals(&s);
    Survey survey = {.dead_ops = count_dead_ops(&s)};
    for (uint32_t p = 0; p < s.raw.code_blocks; p++) {
        if (s.raw.blocks[p].missing)
            continue;
        s.tmp = arena_child(tmp);
        ScheduledRegion region = survey_basic_block(&s, p);
        for (uint32_t c = 0; region.executions && c < region.length; c++)
            survey.scratch_peak = MAX(survey.scratch_peak, region.live[c] + region.pinned_words);
        PUSH(arena, &survey.regions, region);
        arena_free(s.tmp);
    }
    arena_free(tmp);
    return survey;
}
