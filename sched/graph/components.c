#include "sched/graph/components.h"

/* The nodes in the order in which a depth-first walk leaves them. */
static uint32_t *postorder(Arena *tmp, const Graph *g)
{
    uint32_t n = g->nodes.count, left = 0, depth = 0;
    uint32_t *order = NEW_ARRAY(tmp, uint32_t, n), *stack = NEW_ARRAY(tmp, uint32_t, n);
    uint32_t *next = words_filled(tmp, n, NONE);
    for (uint32_t i = 0; i < n; i++) {
        if (next[g->order[i]] == NONE)
            stack[depth++] = g->order[i];
        while (depth) {
            uint32_t v = stack[depth - 1];
            if (next[v] == NONE)
                next[v] = g->first_out[v];
            if (next[v] == g->first_out[v + 1])
                order[left++] = stack[--depth];
            else if (next[g->edges.items[next[v]++].to] == NONE)
                stack[depth++] = g->edges.items[next[v] - 1].to;
        }
    }
    return order;
}

/* Kosaraju's algorithm. Within a component, most edges run forwards. */
Components find_components(Arena *arena, const Graph *graph)
{
    uint32_t n = graph->nodes.count, found = 0;
    Components c = {.graph = graph,
                    .of = words_filled(arena, n, NONE),
                    .nodes = NEW_ARRAY(arena, uint32_t, n),
                    .first = NEW_ARRAY(arena, uint32_t, n + 1)};
    Arena *tmp = arena_child(arena);
    const uint32_t *order = postorder(tmp, graph);
    for (uint32_t i = n; i--;) {
        if (c.of[order[i]] != NONE)
            continue;
        c.of[c.nodes[found++] = order[i]] = c.count;
        for (uint32_t k = c.first[c.count]; k < found; k++)
            EACH_PREDECESSOR (e, graph, c.nodes[k])
                if (c.of[e->from] == NONE)
                    c.of[c.nodes[found++] = e->from] = c.count;
        c.first[++c.count] = found;
    }
    uint32_t *next = COPY_ARRAY(tmp, c.first, c.count);
    for (uint32_t i = n; i--;)
        c.nodes[next[c.of[order[i]]]++] = order[i];
    arena_free(tmp);
    return c;
}
