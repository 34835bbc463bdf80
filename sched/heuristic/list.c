/* The list scheduler jumps from event to event, so idle cycles cost nothing. */
#include "sched/heuristic/list.h"

#include <assert.h>
#include <string.h>

#include "sched/heuristic/ready.h"
#include "sim/support/heap.h"

typedef enum { EVENT_NODE_READY, EVENT_RELEASE, EVENT_VALUE_LANDED, EVENT_RETRY } EventKind;
enum { SUBJECT_BITS = 30 };

typedef struct {
    Arena *tmp;
    const Graph *graph;
    uint32_t budget;
    Ready *ready;
    NodeClasses classes;     /* as the table sees the nodes */
    ReservationTable *table; /* its rows are a ring of the cycles around `now` */
    Seating seating;         /* only the nodes of the present cycle may still change engines */
    uint32_t busy_until;     /* the end of the last reservation */
    KeyHeap events;          /* cycle, kind, subject */
    uint32_t now, row;       /* the present cycle, and its row of the table */
    uint32_t *cycle;         /* until a node issues, the earliest that its issued inputs allow */
    uint8_t *choice;
    uint32_t *waiting;
    uint32_t *landing;     /* the cycle in which each value's latest write lands */
    uint32_t lingering;    /* words that no node needs, but that a write has yet to land in */
    LoggedAttempt *logged; /* or NULL */
} Lister;

uint32_t *height_priority(Arena *arena, const Graph *graph)
{
    uint32_t n = graph->nodes.count;
    Arena *tmp = arena_child(arena);
    uint64_t *keys = NEW_ARRAY(tmp, uint64_t, n);
    for (uint32_t v = 0; v < n; v++)
        keys[v] = graph->critical_path - graph->height[v];
    const uint32_t *sorted = sorted_indices(tmp, keys, n);
    uint32_t *priority = COPY_ARRAY(arena, sorted, n);
    arena_free(tmp);
    return priority;
}

/* A reservation is released once its span is over, so twice the longest span is a ring in which the
 * past never meets the future.
 *
 * In a single-engine graph every reservation starts in the present, so a slot that is free now
 * stays free. Then one row is enough, and a node takes one slot of it however long its hold. */
static void prepare_table(Lister *l)
{
    const Graph *g = l->graph;
    if (!graph_is_single_engine(g)) {
        l->classes = g->classes;
        l->table = reservations_for(l->tmp, g, 2 * g->classes.longest_span);
        return;
    }
    l->classes = (NodeClasses){.of = NEW_ARRAY(l->tmp, uint32_t, g->nodes.count),
                               .longest_span = 1,
                               .single_engine = true};
    for (uint32_t engine = 0; engine < g->machine->engine_count; engine++)
        PUSH(l->tmp, &l->classes.distinct, class_on_engine(l->tmp, engine, 1));
    for (uint32_t v = 0; v < g->nodes.count; v++)
        l->classes.of[v] = node_class(g, v)->engine;
    l->table = reservations_for(l->tmp, g, 1);
}

static void post(Lister *l, uint32_t cycle, EventKind kind, uint32_t subject)
{
    key_heap_push(l->tmp, &l->events,
                  (uint64_t)cycle << 32 | (uint64_t)kind << SUBJECT_BITS | subject);
}

static void make_ready(Lister *l, uint32_t v)
{
    ready_add(l->ready, v);
    log_node(l->logged, DECISION_READY, v, l->now);
}

static void advance(Lister *l)
{
    assert(l->events.count > 0);
    seating_settle(&l->seating, l->row);
    l->now = (uint32_t)(l->events.items[0] >> 32);
    l->row = l->now % l->table->rows;
    while (l->events.count && l->events.items[0] >> 32 == l->now) {
        uint32_t event = (uint32_t)key_heap_pop(&l->events);
        uint32_t subject = event & ((1U << SUBJECT_BITS) - 1);
        switch ((EventKind)(event >> SUBJECT_BITS)) {
        case EVENT_NODE_READY:
            make_ready(l, subject);
            break;
        case EVENT_RELEASE:
            release_choice(l->table, class_at(&l->classes, subject), l->choice[subject],
                           l->cycle[subject] % l->table->rows);
            break;
        case EVENT_VALUE_LANDED:
            l->lingering -= l->graph->value_words.items[subject];
            break;
        case EVENT_RETRY:
            break;
        }
    }
}

/* The guard takes every write to have landed. This counts those still in flight. */
static bool has_room_now(const Lister *l, uint32_t v)
{
    if (!l->budget)
        return true;
    const Pressure *pressure = ready_pressure(l->ready);
    int64_t live = pressure->live + l->lingering + pressure_growth(pressure, v);
    EACH_TOUCH (t, l->graph, v)
        if (!t->writes && pressure->pending[t->value] == 1 && l->landing[t->value] > l->now)
            live += l->graph->value_words.items[t->value];
    return live <= l->budget;
}

static void track_landings(Lister *l, uint32_t v)
{
    EACH_TOUCH (t, l->graph, v) {
        uint32_t *landing = &l->landing[t->value];
        if (t->writes)
            *landing = MAX(*landing, l->now + l->graph->nodes.items[v].latency);
        if (ready_pressure(l->ready)->pending[t->value] == 0 && *landing > l->now) {
            l->lingering += l->graph->value_words.items[t->value];
            post(l, *landing, EVENT_VALUE_LANDED, t->value);
        }
    }
}

static void issue(Lister *l, uint32_t v)
{
    uint32_t end = l->now + node_class(l->graph, v)->span;
    seat(&l->seating, v, class_at(&l->classes, v), l->row);
    if (l->logged)
        log_placement(l->logged, &l->seating, v, l->now, l->cycle[v]);
    l->cycle[v] = l->now;
    l->busy_until = MAX(l->busy_until, end);
    ready_take(l->ready, v);
    post(l, end, EVENT_RELEASE, v);
    if (l->budget)
        track_landings(l, v);
    EACH_SUCCESSOR (e, l->graph, v) {
        if (e->distance > 0)
            continue;
        l->cycle[e->to] = MAX(l->cycle[e->to], l->now + e->latency);
        if (--l->waiting[e->to] > 0)
            continue;
        if (l->cycle[e->to] == l->now)
            make_ready(l, e->to);
        else
            post(l, l->cycle[e->to], EVENT_NODE_READY, e->to);
    }
}

uint32_t list_schedule(Arena *arena, const Graph *graph, const uint32_t *priority, uint32_t budget,
                       const uint32_t *reference, uint32_t *cycle, uint8_t *choice,
                       LoggedAttempt *logged)
{
    uint32_t n = graph->nodes.count;
    Arena *tmp = arena_child(arena);
    Lister l = {.tmp = tmp,
                .graph = graph,
                .budget = budget,
                .cycle = memset(cycle, 0, n * sizeof *cycle),
                .waiting = count_inputs(tmp, graph),
                .landing = NEW_ARRAY(tmp, uint32_t, budget ? graph->value_words.count : 0),
                .logged = logged};
    l.choice = choice;
    prepare_table(&l);
    l.seating = seating_new(tmp, graph, &l.classes, l.table, choice);
    l.ready = ready_new(tmp, graph, &l.classes, priority, budget, reference);
    post(&l, 0, EVENT_RETRY, 0);
    for (uint32_t v = 0; v < n; v++)
        if (l.waiting[v] == 0)
            make_ready(&l, v);
    for (uint32_t issued = 0; issued < n;) {
        uint32_t v = ready_best(l.ready, &l.seating, l.row);
        if (v != NONE && has_room_now(&l, v)) {
            issue(&l, v);
            issued++;
            continue;
        }
        /* A use with an offset may get past a reservation before that is released. */
        if (v != NONE || (!graph_is_single_engine(graph) && l.now < l.busy_until))
            post(&l, l.now + 1, EVENT_RETRY, 0);
        advance(&l);
    }
    log_outcome(logged, graph, cycle);
    arena_free(tmp);
    return graph_length(graph, cycle);
}

uint32_t serial_schedule(const Graph *graph, const uint32_t *order, uint32_t *cycle)
{
    for (uint32_t i = 0, now = 0; i < graph->nodes.count; i++) {
        uint32_t v = order[i];
        EACH_PREDECESSOR (e, graph, v)
            if (e->distance == 0)
                now = MAX(now, cycle[e->from] + e->latency);
        cycle[v] = now;
        now += MAX(graph->nodes.items[v].latency, node_class(graph, v)->span);
    }
    return graph_length(graph, cycle);
}
