#include "sched/raw/order_costs.h"

#include "sched/bounds/bounds.h"
#include "sched/raw/addresses.h"
#include "sched/raw/dependences.h"
#include "sched/raw/live.h"

/* A loop's accesses are compared in pairs. */
enum { MOST_LOOP_OPERATIONS = 2000 };

/* One block, with perfect renaming. */
typedef struct {
    Arena *arena;
    OrderCosts *costs;
    const Flow *flow;
    const Address *const *addresses;
    const bool *needed;
    const Graph *graph;
    uint64_t executions;
} CostedBlock;

static void charge(const CostedBlock *b, uint32_t earlier, uint32_t later, uint64_t cycles)
{
    if (cycles)
        PUSH(b->arena, &b->costs->pairs,
             (OrderCost){flow_slot_index(b->flow, earlier), flow_slot_index(b->flow, later),
                         cycles});
}

static bool is_uncertain(const CostedBlock *b, const Edge *e)
{
    const Address *from = b->addresses[e->from], *to = b->addresses[e->to];
    return e->kind == EDGE_MEMORY && from && to && !address_comparable(from, to) &&
           address_may_meet(from, to);
}

/* The edge that sets the node's earliest cycle, a certain one if possible; or NULL. `certain` gets
 * the cycle that those alone allow. */
static const Edge *binding_edge(const CostedBlock *b, uint32_t v, uint32_t *certain)
{
    const Edge *binding = NULL;
    *certain = 0;
    EACH_PREDECESSOR (e, b->graph, v) {
        uint32_t ready = b->graph->head[e->from] + e->latency;
        bool uncertain = is_uncertain(b, e);
        *certain = uncertain ? *certain : MAX(*certain, ready);
        if (ready == b->graph->head[v] && (!binding || !uncertain))
            binding = e;
    }
    return binding;
}

/* Walks the critical path backwards. An uncertain edge is charged the stretch that it holds back,
 * up to the next such edge, but no more than the wait that it causes. */
static void charge_critical_path(const CostedBlock *b)
{
    const Graph *graph = b->graph;
    uint32_t v = 0, end = graph->critical_path, certain = 0;
    for (uint32_t u = 0; u < graph->nodes.count; u++)
        if (graph->head[u] + graph->nodes.items[u].latency == end)
            v = u;
    for (const Edge *e; (e = binding_edge(b, v, &certain)); v = e->from) {
        if (!is_uncertain(b, e))
            continue;
        uint32_t start = graph->head[v];
        charge(b, e->from, v, b->executions * MIN(end - start, start - certain));
        end = start;
    }
}

/* The store that holds back a load of the next iteration the longest. */
static void charge_next_iteration(const CostedBlock *b)
{
    const Flow *flow = b->flow;
    uint32_t worst = 0, store = 0, load = 0;
    for (uint32_t s = 0; s < flow->count; s++) {
        if (!op_is(flow->slots[s].op, OPF_STORES))
            continue;
        uint32_t landing = b->graph->head[s] + flow_latency(flow, s);
        for (uint32_t l = 0; l < flow->count; l++) {
            if (!op_is(flow->slots[l].op, OPF_LOADS) || !b->needed[l] ||
                landing <= b->graph->head[l] + worst ||
                address_distance(b->addresses[s], b->addresses[l]) != 1 ||
                address_must_meet(b->addresses[s], b->addresses[l], true))
                continue;
            worst = landing - b->graph->head[l];
            store = s;
            load = l;
        }
    }
    charge(b, store, load, (b->executions - 1) * worst);
}

static bool order_limits(Arena *tmp, const CostedBlock *b, const Control *control)
{
    bool *uncertain = NEW_ARRAY(tmp, bool, b->graph->edges.count);
    for (uint32_t i = 0; i < b->graph->edges.count; i++)
        uncertain[i] = is_uncertain(b, &b->graph->edges.items[i]);
    const Graph *unordered = graph_without_edges(tmp, b->graph, uncertain);
    return graph_bounds(tmp, unordered, BOUNDS_QUICK, control).tight.cycles <
           b->graph->critical_path;
}

static void cost_block(Arena *tmp, CostedBlock *b, bool loop, const Control *control)
{
    const Flow *flow = b->flow;
    Graph *graph = flow_graph(tmp, flow, words_filled(tmp, flow_values(flow), NONE), b->needed,
                              memory_edges(tmp, flow, b->addresses, b->needed).kept);
    if (!graph_finish(tmp, graph))
        return;
    b->graph = graph;
    uint32_t charged = b->costs->pairs.count;
    charge_critical_path(b);
    if (!b->costs->limits && b->costs->pairs.count > charged)
        b->costs->limits = order_limits(tmp, b, control);
    if (loop && flow->count <= MOST_LOOP_OPERATIONS)
        charge_next_iteration(b);
}

OrderCosts order_costs(Arena *arena, const Program *program, const uint64_t *executions,
                       const Claims *claims, const Control *control)
{
    OrderCosts costs = {0};
    Arena *tmp = arena_child(arena);
    RawCfg raw = cfg_by_jumps(tmp, program, executions);
    const Flow *flows = flows_of(tmp, &raw);
    RawLiveness live = raw_liveness(tmp, &raw, flows, 0, control);
    const Address ***addresses = flow_addresses(tmp, &raw, flows, claims);
    for (uint32_t p = 0; p < raw.code_blocks; p++) {
        if (flows[p].count == 0 || executions[raw.blocks[p].first] == 0)
            continue;
        CostedBlock b = {arena,
                         &costs,
                         &flows[p],
                         addresses[p],
                         live.blocks[p].needed,
                         .executions = executions[raw.blocks[p].first]};
        Terminator terminator = raw.cfg.items[p];
        Arena *own = arena_child(tmp);
        cost_block(own, &b, terminator.kind == TERMINATOR_BRANCH && terminator.taken == p, control);
        arena_free(own);
    }
    costs.pointers = flow_pointer_words(arena, &raw, flows);
    arena_free(tmp);
    return costs;
}
