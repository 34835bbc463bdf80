/* Longest paths by Bellman and Ford's method, one component at a time. If the II is too small, the
 * edges that last raised each node come to form a cycle, and that cycle names a larger II to try.
 */
#include "sched/bounds/recurrence.h"

#include <assert.h>

/* One pass over a component. Returns whether any height rose. `via` may be NULL. */
static bool raise_heights(const Components *components, uint32_t c, uint32_t ii, int64_t *height,
                          const Edge **via)
{
    bool rose = false;
    for (uint32_t i = components->first[c + 1]; i-- > components->first[c];) {
        EACH_SUCCESSOR (e, components->graph, components->nodes[i]) {
            if (height[e->to] + edge_lag(e, ii) <= height[e->from])
                continue;
            height[e->from] = height[e->to] + edge_lag(e, ii);
            rose = true;
            if (via)
                via[e->from] = components->of[e->to] == c ? e : NULL;
        }
    }
    return rose;
}

int64_t *loop_heights(Arena *arena, const Components *components, uint32_t ii)
{
    const Graph *g = components->graph;
    int64_t *height = NEW_ARRAY(arena, int64_t, g->nodes.count);
    for (uint32_t v = 0; v < g->nodes.count; v++)
        height[v] = g->height[v];
    for (uint32_t c = components->count; c--;)
        while (raise_heights(components, c, ii, height, NULL))
            continue;
    return height;
}

typedef struct {
    Arena *arena;
    const Components *components;
    int64_t *height;
    const Edge **via;
    uint32_t *walk; /* the node from which each was first reached */
    Recurrence worst;
    uint32_t ii;
} CycleSearch;

static void consider_cycle(CycleSearch *h, uint32_t start)
{
    uint64_t latency = 0, leads = 0, distance = 0;
    uint32_t v = start, least = start;
    do {
        latency += h->via[v]->latency;
        leads += h->via[v]->lead;
        distance += h->via[v]->distance;
        v = h->via[v]->to;
        least = MIN(least, v);
    } while (v != start);
    latency -= MIN(latency, leads);
    if (latency <= distance * h->ii)
        return;
    assert(distance > 0); /* the edges of distance 0 form no cycle */
    h->ii = (uint32_t)ceil_div(latency, distance);
    h->worst.latency = latency;
    h->worst.distance = distance;
    h->worst.nodes.count = 0;
    for (v = least; h->worst.nodes.count == 0 || v != least; v = h->via[v]->to)
        PUSH(h->arena, &h->worst.nodes, v);
}

static void find_cycles(CycleSearch *h, const uint32_t *nodes, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        h->walk[nodes[i]] = NONE;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t v = nodes[i];
        for (; h->walk[v] == NONE && h->via[v]; v = h->via[v]->to)
            h->walk[v] = i;
        if (h->walk[v] == i)
            consider_cycle(h, v);
    }
}

/* Whether some cycle of the component needs more than `ii`. Then h->ii has risen above that. */
static bool has_cycle_above(CycleSearch *h, uint32_t c, uint32_t ii)
{
    const uint32_t *nodes = h->components->nodes + h->components->first[c];
    uint32_t count = component_size(h->components, c);
    for (uint32_t i = 0; i < count; i++) {
        h->height[nodes[i]] = 0;
        h->via[nodes[i]] = NULL;
    }
    while (h->ii <= ii && raise_heights(h->components, c, ii, h->height, h->via))
        find_cycles(h, nodes, count);
    return h->ii > ii;
}

/* As a rule, a few cycles lead to the worst. Where each is barely worse than the last, as in a long
 * chain of ordered accesses, the II is doubled and then bisected. */
static void search_component(CycleSearch *h, uint32_t c)
{
    enum { SINGLE_STEPS = 6 };
    uint64_t enough = NONE;
    for (uint32_t step = 0; h->ii < enough; step++) {
        uint64_t ii = step < SINGLE_STEPS ? h->ii : MIN(2ULL * h->ii, (h->ii + enough) / 2);
        if (!has_cycle_above(h, c, (uint32_t)ii))
            enough = ii;
    }
}

Recurrence critical_recurrence(Arena *arena, const Components *components)
{
    uint32_t n = components->graph->nodes.count;
    Arena *tmp = arena_child(arena);
    CycleSearch h = {.arena = arena,
                     .components = components,
                     .height = NEW_ARRAY(tmp, int64_t, n),
                     .via = NEW_ARRAY(tmp, const Edge *, n),
                     .walk = NEW_ARRAY(tmp, uint32_t, n)};
    for (uint32_t c = components->count; c--;)
        search_component(&h, c);
    arena_free(tmp);
    return h.worst;
}
