#include "sched/graph/bypass.h"

typedef struct {
    Arena *arena, *tmp;
    const Graph *graph;
    Graph *result;
    uint32_t *kept_as;  /* each node's index in the result, or NONE */
    uint32_t *distance; /* the least so far from the edge that is being followed, or NONE */
    Words reached, queue;
    uint64_t steps, most_steps;
} Bypass;

static void reach(Bypass *b, uint32_t v, uint32_t distance)
{
    if (distance >= b->distance[v])
        return;
    if (b->distance[v] == NONE)
        PUSH(b->tmp, &b->reached, v);
    b->distance[v] = distance;
    if (b->kept_as[v] == NONE)
        PUSH(b->tmp, &b->queue, v);
}

/* Of several paths to a node, the one with the least distance implies the others. */
static void follow(Bypass *b, Edge edge)
{
    b->reached.count = b->queue.count = 0;
    reach(b, edge.to, edge.distance);
    for (uint32_t i = 0; i < b->queue.count && b->steps <= b->most_steps; i++) {
        EACH_SUCCESSOR (e, b->graph, b->queue.items[i]) {
            reach(b, e->to, MIN(b->distance[e->from] + e->distance, UINT16_MAX));
            b->steps++;
        }
    }
    edge.from = b->kept_as[edge.from];
    for (uint32_t i = 0; i < b->reached.count; i++) {
        uint32_t v = b->reached.items[i];
        edge.to = b->kept_as[v];
        edge.distance = b->distance[v];
        b->distance[v] = NONE;
        if (edge.to != NONE)
            PUSH(b->arena, &b->result->edges, edge);
    }
}

Graph *graph_bypassing(Arena *arena, const Graph *graph, const bool *dropped, uint64_t most_steps)
{
    Bypass b = {arena, arena_child(arena), graph, graph_new(arena, graph->machine),
                .most_steps = most_steps};
    b.result->loop = graph->loop;
    b.result->binding_leads = graph->binding_leads;
    b.kept_as = words_filled(b.tmp, graph->nodes.count, NONE);
    b.distance = words_filled(b.tmp, graph->nodes.count, NONE);
    for (uint32_t v = 0; v < graph->nodes.count; v++) {
        if (dropped[v])
            continue;
        b.kept_as[v] = b.result->nodes.count;
        PUSH(arena, &b.result->nodes, graph->nodes.items[v]);
    }
    for (uint32_t i = 0; i < graph->edges.count; i++)
        if (!dropped[graph->edges.items[i].from])
            follow(&b, graph->edges.items[i]);
    arena_free(b.tmp);
    return b.steps <= most_steps && graph_finish(arena, b.result) ? b.result : NULL;
}
