#include "sched/bounds/why.h"

#include "sched/bounds/wording.h"
#include "sched/graph/reservations.h"

enum { MOST_GAPS_TRIED = 256, MOST_CYCLES_BLAMED = 32 };

/* The cycles from `start` up to `end`, in which every slot of an engine is taken. */
typedef struct {
    uint64_t start, end;
} FullCycles;

typedef ARRAY(FullCycles) Spans;

/* A time in the high bits, and in the lowest whether a hold begins or ends. */
typedef ARRAY(uint64_t) Events;

static void add_hold(Arena *arena, Events *events, uint64_t start, uint64_t end)
{
    PUSH(arena, events, start << 1 | 1);
    PUSH(arena, events, end << 1);
}

/* In a loop, holds wrap round, and the spans cover two intervals so that a search need not. */
static Spans full_spans(Arena *arena, const Graph *g, const uint32_t *cycle, uint32_t ii,
                        uint32_t engine)
{
    Events events = {0};
    uint64_t taken = 0;
    for (uint32_t v = 0; v < g->nodes.count; v++) {
        uint64_t hold = node_class(g, v)->hold;
        if (node_class(g, v)->engine != engine)
            continue;
        if (ii == 0) {
            add_hold(arena, &events, cycle[v], cycle[v] + hold);
            continue;
        }
        uint64_t start = cycle[v] % ii, end = start + hold % ii;
        taken += hold / ii;
        add_hold(arena, &events, 0, end > ii ? end - ii : 0);
        add_hold(arena, &events, start, end);
        add_hold(arena, &events, start + ii, end + ii);
    }
    const uint32_t *order = sorted_indices(arena, events.items, events.count);
    Spans spans = {0};
    for (uint32_t i = 0; i + 1 < events.count; i++) {
        uint64_t event = events.items[order[i]], next = events.items[order[i + 1]] >> 1;
        taken += event & 1 ? 1 : UINT64_MAX;
        if (next == event >> 1 || taken < g->machine->engines[engine].slots)
            continue;
        if (spans.count && LAST(&spans).end == event >> 1)
            LAST(&spans).end = next;
        else
            PUSH(arena, &spans, (FullCycles){event >> 1, next});
    }
    return spans;
}

/* The first cycle from `ready` in which a hold fits. The node has its own slot from `cycle` on, and
 * in a loop also before `own_until`. */
static uint64_t first_gap(Spans spans, uint64_t ready, uint64_t own_until, uint64_t cycle,
                          uint32_t hold)
{
    if (ready + hold <= MAX(ready, own_until))
        return ready;
    uint32_t low = 0;
    for (uint32_t high = spans.count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (spans.items[middle].end <= MAX(ready, own_until))
            low = middle + 1;
        else
            high = middle;
    }
    for (uint32_t i = low; i < spans.count && ready < cycle; i++) {
        if (spans.items[i].start >= MIN(ready + hold, cycle))
            break;
        ready = i - low < MOST_GAPS_TRIED ? spans.items[i].end : cycle;
    }
    return MIN(ready, cycle);
}

static Why find_input(const Graph *g, const uint32_t *cycle, uint32_t ii, uint32_t v)
{
    Why why = {.cycle = cycle[v]};
    EACH_PREDECESSOR (e, g, v) {
        int64_t ready = (int64_t)cycle[e->from] + edge_latency(g, e) - (int64_t)e->distance * ii;
        if ((ii || e->distance == 0) && e->from != v && ready > why.ready) {
            why.ready = (uint32_t)ready;
            why.input = e;
        }
    }
    why.free_cycle = why.ready;
    return why;
}

static uint32_t first_free_slot(const Why *why, uint32_t hold, uint32_t ii, Spans spans)
{
    if (ii == 0)
        return (uint32_t)first_gap(spans, why->ready, 0, why->cycle, hold);
    /* A node of a loop meets its own slot once in every interval. Whole intervals of its hold fit
     * anywhere. */
    uint64_t ready = why->ready % ii, own = ready + (why->cycle - why->ready) % ii;
    uint64_t gap = first_gap(spans, ready, MAX(own + hold % ii, ii) - ii, own, hold % ii);
    return why->ready + (uint32_t)(gap - ready);
}

/* For a single-engine graph, in O(n log n) however long the schedule is. */
static void find_free_slots(Arena *tmp, const Graph *g, const uint32_t *cycle, uint32_t ii,
                            Why *all)
{
    Spans spans[MAX_ENGINES] = {0};
    for (uint32_t e = 0; e < g->machine->engine_count; e++)
        spans[e] = full_spans(tmp, g, cycle, ii, e);
    for (uint32_t v = 0; v < g->nodes.count; v++) {
        const SchedClass *class = node_class(g, v);
        all[v].free_cycle = first_free_slot(&all[v], class->hold, ii, spans[class->engine]);
        if (all[v].free_cycle > all[v].ready)
            all[v].blocked_by = g->machine->engines[class->engine].name;
    }
}

/* The resources that stop some alternative in the first cycles in which the node waited. */
static const char *blame(Arena *arena, const Machine *machine, const ReservationTable *table,
                         const SchedClass *class, const Why *why)
{
    bool full[MAX_RESOURCES] = {0};
    uint32_t until = MIN(why->free_cycle, why->ready + MOST_CYCLES_BLAMED), left = 0;
    for (uint32_t cycle = why->ready; cycle < until; cycle++) {
        for (uint32_t choice = 0; choice < class->count; choice++) {
            ResourceCell cell =
                first_conflict(table, &class->alternatives[choice], cycle % table->rows);
            left += !full[cell.resource];
            full[cell.resource] = true;
        }
    }
    Text names = {.arena = arena};
    for (uint32_t r = 0; r < resource_count(machine); r++) {
        if (!full[r])
            continue;
        left--;
        text_printf(&names, "%s%s", resource_name(machine, r),
                    left > 1 ? ", "
                    : left   ? " or "
                             : "");
    }
    return text_string(&names);
}

/* For any graph: takes each node out of the full reservation table, and looks for its first fit. */
static void find_free_rows(Arena *arena, const Graph *g, const uint32_t *cycle,
                           const uint8_t *choice, uint32_t ii, Why *all)
{
    Arena *tmp = arena_child(arena);
    uint32_t rows = ii ? ii : graph_length(g, cycle) + g->classes.longest_span;
    ReservationTable *table = reservations_for(tmp, g, rows);
    for (uint32_t v = 0; v < g->nodes.count; v++)
        reserve_choice(table, node_class(g, v), choice ? choice[v] : 0, cycle[v] % rows);
    for (uint32_t v = 0; v < g->nodes.count; v++) {
        const SchedClass *class = node_class(g, v);
        release_choice(table, class, choice ? choice[v] : 0, cycle[v] % rows);
        all[v].free_cycle = (uint32_t)first_fitting_cycle(table, class, all[v].ready);
        if (all[v].free_cycle > all[v].ready)
            all[v].blocked_by = blame(arena, g->machine, table, class, &all[v]);
        reserve_choice(table, class, choice ? choice[v] : 0, cycle[v] % rows);
    }
    arena_free(tmp);
}

static WhyKind kind_of(const Why *why)
{
    if (why->ready == why->cycle)
        return why->input ? WHY_INPUT : WHY_FIRST;
    return why->free_cycle == why->cycle ? WHY_ENGINE : WHY_HELD_BACK;
}

static void measure_slack(const Graph *g, const uint32_t *cycle, uint32_t ii, Why *all)
{
    uint32_t length = graph_length(g, cycle);
    for (uint32_t i = g->nodes.count; i--;) {
        uint32_t v = g->order[i];
        uint64_t slack = length - cycle[v] - g->nodes.items[v].latency, total = slack;
        EACH_SUCCESSOR (e, g, v) {
            if (e->to == v || (e->distance && ii == 0))
                continue;
            uint64_t spare = (uint64_t)(cycle[e->to] + (int64_t)e->distance * ii - cycle[v] -
                                        edge_latency(g, e));
            slack = MIN(slack, spare);
            total = MIN(total, spare + (e->distance ? 0 : all[e->to].total_slack));
        }
        all[v].slack = (uint32_t)slack;
        all[v].total_slack = (uint32_t)total;
    }
}

Why *schedule_why(Arena *arena, const Graph *graph, const uint32_t *cycle, const uint8_t *choice,
                  uint32_t ii)
{
    Why *all = NEW_ARRAY(arena, Why, graph->nodes.count);
    Arena *tmp = arena_child(arena);
    for (uint32_t v = 0; v < graph->nodes.count; v++)
        all[v] = find_input(graph, cycle, ii, v);
    if (graph_is_single_engine(graph))
        find_free_slots(tmp, graph, cycle, ii, all);
    else
        find_free_rows(arena, graph, cycle, choice, ii, all);
    for (uint32_t v = 0; v < graph->nodes.count; v++)
        all[v].kind = kind_of(&all[v]);
    measure_slack(graph, cycle, ii, all);
    arena_free(tmp);
    return all;
}

static void say_input(Text *text, const Graph *g, const Why *all, const Edge *e)
{
    static const char *const relation[] = {[EDGE_VALUE] = "it needs the result of",
                                           [EDGE_MEMORY] = "it may touch the same memory as",
                                           [EDGE_REUSE] = "it overwrites a scratch word used by",
                                           [EDGE_CONTROL] = "it must follow"};
    text_printf(text, "%s %s", relation[e->kind], node_title(text->arena, g, e->from));
    if (e->distance)
        text_printf(text, " from %s earlier", counted(text->arena, e->distance, "iteration"));
    text_printf(text, ", which issues in cycle %u", all[e->from].cycle);
    if (edge_latency(g, e) == 0 && e->kind != EDGE_VALUE)
        text_puts(text, " and may share that cycle");
    else
        text_printf(text, " with latency %d", edge_latency(g, e));
}

static void say_full(Text *text, const Graph *g, const Why *why, uint32_t v)
{
    const SchedClass *class = node_class(g, v);
    if (!class->single_engine)
        text_printf(text, "it found no room on %s", why->blocked_by);
    else if (class->hold > 1)
        text_printf(text, "the %s engine had no slot free for %u cycles in a row", why->blocked_by,
                    class->hold);
    else
        text_printf(text, "the %s engine was full", why->blocked_by);
    if (why->free_cycle - why->ready == 1)
        text_printf(text, " in cycle %u", why->ready);
    else
        text_printf(text, " in cycles %u to %u", why->ready, why->free_cycle - 1);
}

const char *why_sentence(Arena *arena, const Graph *graph, const Why *all, uint32_t node)
{
    const Why *why = &all[node];
    Text text = {.arena = arena};
    text_printf(&text, "%s issues in cycle %u", node_title(arena, graph, node), why->cycle);
    if (why->kind == WHY_FIRST)
        text_puts(&text, ": it waits for nothing");
    else if (why->kind == WHY_INPUT)
        text_puts(&text, ", as soon as it can: ");
    else
        text_printf(&text, ". It was ready in cycle %u%s", why->ready, why->input ? " (" : "");
    if (why->input)
        say_input(&text, graph, all, why->input);
    if (why->ready < why->cycle)
        text_printf(&text, "%s, but ", why->input ? ")" : "");
    if (why->ready < why->free_cycle)
        say_full(&text, graph, why, node);
    if (why->kind == WHY_HELD_BACK)
        text_printf(&text, "%sthe scheduler passed over a free slot in cycle %u%s",
                    why->ready < why->free_cycle ? ", and then " : "", why->free_cycle,
                    graph->value_words.count ? ", to save scratch or because there was no hurry"
                                             : "");
    return sentence(arena, "%s.", text_string(&text));
}
