/* Windows, and their narrowing by recursion. */
#include "sched/bounds/windows.h"

enum { POLL_SHIFT = 16, FEWEST_RELATIVES = 24 };

/* A walk over one node's nearest relatives, in topological order away from it. */
typedef struct Walk {
    uint32_t *rank;    /* each node's place in the graph's order */
    int32_t *distance; /* along the longest path found, or -1 */
    uint32_t *heap, waiting;
    uint32_t *reached, count;
    uint32_t *reach[2]; /* how many relatives each margin was worked out from */
} Walk;

void windows_regroup(Windows *w, const uint32_t *order)
{
    uint32_t placed[MAX_ENGINES] = {0};
    for (uint32_t i = 0; i < w->graph->nodes.count; i++) {
        uint32_t engine = w->graph->nodes.items[order[i]].engine;
        w->by_engine[w->first[engine] + placed[engine]++] = order[i];
    }
}

Windows *windows_new(Arena *arena, const Graph *graph, const Control *control)
{
    uint32_t n = graph->nodes.count, most = 0;
    Windows *w = NEW(arena, Windows);
    w->graph = graph;
    w->control = control;
    w->margin[HEAD] = COPY_ARRAY(arena, graph->head, n);
    w->margin[HEIGHT] = COPY_ARRAY(arena, graph->height, n);
    w->by_engine = NEW_ARRAY(arena, uint32_t, n);
    for (uint32_t v = 0; v < n; v++)
        w->first[graph->nodes.items[v].engine + 1]++;
    for (uint32_t e = 0; e < MAX_ENGINES; e++) {
        most = MAX(most, w->first[e + 1]);
        w->first[e + 1] += w->first[e];
    }
    windows_regroup(w, graph->order);
    w->finder = crowd_finder(arena, most);
    w->tasks = NEW_ARRAY(arena, Task, most);
    return w;
}

bool windows_spend(Windows *w, int64_t steps)
{
    if (w->budget <= 0 || w->stopped)
        return false;
    int64_t left = MAX(w->budget - steps, 0);
    if (left >> POLL_SHIFT != w->budget >> POLL_SHIFT)
        w->stopped = control_stopped(w->control, "bounds");
    w->budget = left;
    return !w->stopped;
}

Crowd windows_crowd(Windows *w, uint32_t engine)
{
    uint32_t count = w->first[engine + 1] - w->first[engine];
    for (uint32_t i = 0; i < count; i++)
        w->tasks[i] = window_task(w, w->by_engine[w->first[engine] + i]);
    return worst_crowd(w->finder, w->tasks, count, w->graph->machine->engines[engine].slots);
}

Jam windows_jam(Windows *w)
{
    Jam worst = {.engine = NONE};
    for (uint32_t e = 0; e < w->graph->machine->engine_count; e++) {
        Crowd crowd = windows_crowd(w, e);
        if (crowd.cycles > worst.crowd.cycles)
            worst = (Jam){crowd, e};
    }
    return worst;
}

static void heap_push(Walk *walk, uint32_t key)
{
    uint32_t i = walk->waiting++;
    for (; i && walk->heap[(i - 1) / 2] < key; i = (i - 1) / 2)
        walk->heap[i] = walk->heap[(i - 1) / 2];
    walk->heap[i] = key;
}

static uint32_t heap_pop(Walk *walk)
{
    uint32_t top = walk->heap[0], last = walk->heap[--walk->waiting], i = 0;
    for (uint32_t child; (child = 2 * i + 1) < walk->waiting; i = child) {
        child += child + 1 < walk->waiting && walk->heap[child + 1] > walk->heap[child];
        if (walk->heap[child] <= last)
            break;
        walk->heap[i] = walk->heap[child];
    }
    walk->heap[i] = last;
    return top;
}

/* Follows the edges of at most `reach` nodes. Any subset of the relatives gives a true bound, and
 * so does any path's length. Returns the edges followed. */
static int64_t walk_from(Windows *w, Side side, uint32_t v, uint32_t reach)
{
    Walk *walk = w->walk;
    uint32_t flip = side == HEAD ? 0 : NONE;
    int64_t steps = 0;
    while (walk->count)
        walk->distance[walk->reached[--walk->count]] = -1;
    walk->waiting = 0;
    walk->distance[v] = 0;
    walk->reached[walk->count++] = v;
    heap_push(walk, walk->rank[v] ^ flip);
    for (; walk->waiting && reach; reach--) {
        uint32_t u = w->graph->order[heap_pop(walk) ^ flip];
        Links links = window_links(w->graph, side, u, false);
        for (const Edge *e = links.begin; e < links.end; e++, steps++) {
            uint32_t other = link_node(links, e);
            if (e->distance)
                continue;
            if (walk->distance[other] < 0) {
                walk->reached[walk->count++] = other;
                heap_push(walk, walk->rank[other] ^ flip);
            }
            walk->distance[other] = MAX(walk->distance[other], walk->distance[u] + e->latency);
        }
    }
    return steps;
}

/* A walked node, as a task between the walk's start and an end of the schedule. */
static Task walked_task(const Windows *w, Side side, uint32_t u)
{
    Task task = window_task(w, u);
    if (side == HEAD)
        task.after = w->walk->distance[u] - (int32_t)task.hold;
    else
        task.before = w->walk->distance[u];
    return task;
}

static uint32_t walked_tasks(Windows *w, Side side, uint32_t engine)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < w->walk->count; i++)
        if (w->graph->nodes.items[w->walk->reached[i]].engine == engine)
            w->tasks[count++] = walked_task(w, side, w->walk->reached[i]);
    return count;
}

static Jam walked_jam(Windows *w, Side side)
{
    uint32_t counts[MAX_ENGINES] = {0};
    for (uint32_t i = 0; i < w->walk->count; i++)
        counts[w->graph->nodes.items[w->walk->reached[i]].engine]++;
    Jam worst = {.engine = NONE};
    for (uint32_t e = 0; e < w->graph->machine->engine_count; e++) {
        uint32_t slots = w->graph->machine->engines[e].slots;
        if (counts[e] <= slots)
            continue;
        Crowd crowd = worst_crowd(w->finder, w->tasks, walked_tasks(w, side, e), slots);
        if (crowd.cycles > worst.crowd.cycles)
            worst = (Jam){crowd, e};
    }
    return worst;
}

/* Takes over the neighbours' margins. Returns how many neighbours there are. */
static uint32_t inherit(Windows *w, Side side, uint32_t v)
{
    int32_t *margin = w->margin[side];
    Links links = window_links(w->graph, side, v, false);
    for (const Edge *e = links.begin; e < links.end; e++)
        if (e->distance == 0)
            margin[v] = MAX(margin[v], margin[link_node(links, e)] + e->latency);
    return (uint32_t)(links.end - links.begin);
}

Cause windows_cause(Windows *w, Side side, uint32_t v)
{
    Cause cause = {.jam.engine = NONE, .outermost = NONE};
    int32_t *margin = w->margin[side], found = margin[v];
    if (!w->walk || w->walk->reach[side][v] == 0)
        return cause;
    margin[v] = side == HEAD ? 0 : w->graph->nodes.items[v].latency;
    inherit(w, side, v);
    walk_from(w, side, v, w->walk->reach[side][v]);
    if (margin[v] < found)
        cause.jam = walked_jam(w, side);
    for (uint32_t i = 0; i < w->walk->count; i++) {
        uint32_t u = w->walk->reached[i];
        if (w->graph->nodes.items[u].engine != cause.jam.engine ||
            !in_crowd(cause.jam.crowd, walked_task(w, side, u)))
            continue;
        cause.members++;
        if (u != v && (cause.outermost == NONE || margin[u] < margin[cause.outermost]))
            cause.outermost = u;
    }
    margin[v] = found;
    return cause;
}

/* Only where paths join can a crowd say more than the neighbour's margin did. Each join may use a
 * good part of what is left, since most need far less than they are offered. */
static void recurse_side(Windows *w, Side side)
{
    const Graph *g = w->graph;
    uint32_t n = g->nodes.count;
    for (uint32_t i = 0; i < n; i++) {
        uint32_t v = g->order[side == HEAD ? i : n - 1 - i];
        if (inherit(w, side, v) < 2 || w->budget <= 0 || w->stopped)
            continue;
        uint32_t reach = (uint32_t)MIN(w->budget / (n - i) / 2 + FEWEST_RELATIVES, n);
        int64_t steps = walk_from(w, side, v, reach);
        w->walk->reach[side][v] = reach;
        w->margin[side][v] = MAX(w->margin[side][v], walked_jam(w, side).crowd.cycles);
        windows_spend(w, steps + 4 * w->walk->count);
    }
}

static Walk *walk_new(Arena *arena, const Graph *g)
{
    uint32_t n = g->nodes.count;
    Walk *walk = NEW(arena, Walk);
    walk->rank = NEW_ARRAY(arena, uint32_t, n);
    for (uint32_t i = 0; i < n; i++)
        walk->rank[g->order[i]] = i;
    walk->distance = (int32_t *)words_filled(arena, n, NONE);
    walk->heap = NEW_ARRAY(arena, uint32_t, n);
    walk->reached = NEW_ARRAY(arena, uint32_t, n);
    walk->reach[HEAD] = NEW_ARRAY(arena, uint32_t, n);
    walk->reach[HEIGHT] = NEW_ARRAY(arena, uint32_t, n);
    return walk;
}

void windows_recurse(Arena *arena, Windows *w)
{
    if (!w->walk)
        w->walk = walk_new(arena, w->graph);
    int64_t saved = w->budget / 2;
    w->budget -= saved;
    recurse_side(w, HEAD);
    w->budget += saved;
    recurse_side(w, HEIGHT);
}
