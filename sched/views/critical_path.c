#include "sched/views/critical_path.h"

#include "sched/job/run_reasons.h"

ChainKind critical_path_in(const Result *result, const ScheduledRegion *region)
{
    RunChain chain = run_critical_path(result);
    if (chain.region != region)
        return CHAIN_NONE;
    return chain.turns ? CHAIN_RECURRENCE : CHAIN_LONGEST;
}

bool *chain_nodes(Arena *arena, const ScheduledRegion *region, ChainKind kind)
{
    const Graph *graph = region->essential;
    bool *on_chain = NEW_ARRAY(arena, bool, graph->nodes.count);
    for (uint32_t v = 0; kind == CHAIN_ALL_LONGEST && v < graph->nodes.count; v++)
        on_chain[v] = graph->head[v] + graph->height[v] == graph->critical_path;
    Words chain = kind == CHAIN_LONGEST      ? graph_longest_chain(arena, graph)
                  : kind == CHAIN_RECURRENCE ? region->loop.recurrence
                                             : (Words){0};
    for (uint32_t i = 0; i < chain.count; i++)
        on_chain[chain.items[i]] = true;
    return on_chain;
}

bool chain_has_edge(const ScheduledRegion *region, ChainKind kind, const Edge *edge)
{
    const Graph *g = region->essential;
    if (kind == CHAIN_LONGEST || kind == CHAIN_ALL_LONGEST)
        return !edge->distance &&
               (int64_t)g->head[edge->from] + edge_latency(g, edge) == g->head[edge->to];
    Words around = region->loop.recurrence;
    for (uint32_t i = 0; kind == CHAIN_RECURRENCE && i < around.count; i++)
        if (around.items[i] == edge->from && around.items[(i + 1) % around.count] == edge->to)
            return true;
    return false;
}
