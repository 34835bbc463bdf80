/* Only an edge on a cycle is chosen. Each round takes the cycles that the one before has left:
 *   1. the edge into a phi, if it is the only one from the phi's cycles (two would make it a join);
 *   2. edges that are hinted to run backwards;
 *   3. the back edges of a depth-first walk, which starts at phis and follows the file's order. */
#include "sched/graph/back_edges.h"

#include "sched/graph/components.h"

typedef struct {
    Arena *tmp;
    Graph *graph;
    const uint8_t *hints;
    const bool *is_phi;
    bool *chosen;
    const uint32_t *component; /* of each node, by the edges that are still without a distance */
} BackEdgeSearch;

/* A graph of the same nodes, as yet without edges. */
static Graph *same_nodes(const BackEdgeSearch *s)
{
    Graph *copy = graph_new(s->tmp, s->graph->machine);
    copy->nodes = s->graph->nodes;
    return copy;
}

/* The edges without a distance, by their targets. Each gets one, so that cycles are allowed. */
static const Graph *remaining_graph(const BackEdgeSearch *s)
{
    const Edge *edges = s->graph->edges.items;
    uint32_t count = s->graph->edges.count;
    uint64_t *targets = NEW_ARRAY(s->tmp, uint64_t, count);
    for (uint32_t i = 0; i < count; i++)
        targets[i] = edges[i].to;
    const uint32_t *order = sorted_indices(s->tmp, targets, count);
    Graph *rest = same_nodes(s);
    for (uint32_t i = 0; i < count; i++)
        if (edges[order[i]].distance == 0)
            PUSH(s->tmp, &rest->edges,
                 (Edge){edges[order[i]].from, edges[order[i]].to, .distance = 1});
    graph_finish(s->tmp, rest);
    return rest;
}

static const Graph *start_round(BackEdgeSearch *s)
{
    const Graph *rest = remaining_graph(s);
    s->component = find_components(s->tmp, rest).of;
    return rest;
}

static bool is_candidate(const BackEdgeSearch *s, uint32_t index)
{
    const Edge *e = &s->graph->edges.items[index];
    return !e->distance && s->hints[index] != HINT_FORWARD &&
           s->component[e->from] == s->component[e->to];
}

static void choose(const BackEdgeSearch *s, uint32_t index)
{
    s->graph->edges.items[index].distance = 1;
    s->chosen[index] = true;
}

static bool has_one_source_on_cycle(const BackEdgeSearch *s, const Graph *rest, uint32_t v)
{
    uint32_t source = NONE;
    EACH_PREDECESSOR (e, rest, v) {
        if (s->component[e->from] != s->component[v])
            continue;
        if (source != NONE && source != e->from)
            return false;
        source = e->from;
    }
    return true;
}

static void choose_edges_into_phis(BackEdgeSearch *s)
{
    const Graph *rest = start_round(s);
    bool *is_header = NEW_ARRAY(s->tmp, bool, rest->nodes.count);
    for (uint32_t v = 0; v < rest->nodes.count; v++)
        is_header[v] = s->is_phi[v] && has_one_source_on_cycle(s, rest, v);
    for (uint32_t i = 0; i < s->graph->edges.count; i++)
        if (is_candidate(s, i) && is_header[s->graph->edges.items[i].to])
            choose(s, i);
}

static void choose_hinted_edges(BackEdgeSearch *s)
{
    start_round(s);
    for (uint32_t i = 0; i < s->graph->edges.count; i++)
        if (is_candidate(s, i) && s->hints[i] == HINT_BACKWARD)
            choose(s, i);
}

/* Each node's place in the reverse postorder of a walk that stays within components. */
static uint32_t *walk_places(const BackEdgeSearch *s, const Graph *rest)
{
    uint32_t n = rest->nodes.count, left = n, depth = 0;
    uint32_t *place = NEW_ARRAY(s->tmp, uint32_t, n), *stack = NEW_ARRAY(s->tmp, uint32_t, n);
    uint32_t *next = words_filled(s->tmp, n, NONE);
    for (uint64_t i = 0; i < 2 * (uint64_t)n; i++) {
        uint32_t root = (uint32_t)(i % n);
        if (next[root] == NONE && (i >= n || s->is_phi[root]))
            stack[depth++] = root;
        while (depth) {
            uint32_t v = stack[depth - 1];
            next[v] = next[v] == NONE ? rest->first_out[v] : next[v];
            uint32_t to = next[v] < rest->first_out[v + 1] ? rest->edges.items[next[v]++].to : NONE;
            if (to == NONE)
                place[stack[--depth]] = --left;
            else if (next[to] == NONE && s->component[to] == s->component[v])
                stack[depth++] = to;
        }
    }
    return place;
}

/* Moves a node to a later place where a forward edge demands it. */
static void respect_forward_edges(const BackEdgeSearch *s, uint32_t *place)
{
    Graph *forward = same_nodes(s);
    for (uint32_t i = 0; i < s->graph->edges.count; i++) {
        const Edge *e = &s->graph->edges.items[i];
        if (s->hints[i] == HINT_FORWARD && s->component[e->from] == s->component[e->to])
            PUSH(s->tmp, &forward->edges, (Edge){.from = place[e->from], .to = place[e->to]});
    }
    if (!graph_finish(s->tmp, forward))
        return;
    uint32_t *moved_to = NEW_ARRAY(s->tmp, uint32_t, forward->nodes.count);
    for (uint32_t i = 0; i < forward->nodes.count; i++)
        moved_to[forward->order[i]] = i;
    for (uint32_t v = 0; v < forward->nodes.count; v++)
        place[v] = moved_to[place[v]];
}

static void choose_by_walk(BackEdgeSearch *s)
{
    uint32_t *place = walk_places(s, start_round(s));
    respect_forward_edges(s, place);
    const Edge *edges = s->graph->edges.items;
    for (uint32_t i = 0; i < s->graph->edges.count; i++)
        if (is_candidate(s, i) && place[edges[i].to] <= place[edges[i].from])
            choose(s, i);
}

Words infer_distances(Arena *arena, Graph *graph, const uint8_t *hints, const bool *is_phi)
{
    BackEdgeSearch s = {arena_child(arena), graph, hints, .is_phi = is_phi};
    s.chosen = NEW_ARRAY(s.tmp, bool, graph->edges.count);
    choose_edges_into_phis(&s);
    choose_hinted_edges(&s);
    choose_by_walk(&s);
    Words chosen = {0};
    for (uint32_t i = 0; i < graph->edges.count; i++)
        if (s.chosen[i])
            PUSH(arena, &chosen, i);
    arena_free(s.tmp);
    return chosen;
}
