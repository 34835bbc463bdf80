/* Iterative modulo scheduling (Rau, 1994). The most urgent unplaced node takes the first free slot
 * after its placed inputs, and throws out the nodes with which it then clashes. */
#include "sched/heuristic/iterative.h"

#include <assert.h>

#include "sched/bounds/wrapping.h"
#include "sched/heuristic/seating.h"
#include "sim/support/heap.h"

enum { SCANS_PER_NODE = 1024 };

typedef struct {
    Arena *tmp;
    const Graph *graph;
    const Attempt *attempt;
    ReservationTable *table;
    Seating seating;
    KeyHeap unplaced; /* indices into the priority list */
    uint32_t *rank;
    uint32_t *cycle; /* NONE while unplaced */
    uint8_t *choice;
    uint32_t *previous; /* where each node was placed last, or NONE */
    int64_t steps;
    int64_t scanned; /* nodes looked at in search of a slot's holder */
} ModuloPlacer;

static bool binds(const ModuloPlacer *p, const Edge *e, uint32_t other)
{
    const Components *within = p->attempt->within;
    return e->from != e->to && p->cycle[other] != NONE &&
           (!within || within->of[e->from] == within->of[e->to]);
}

static void evict(ModuloPlacer *p, uint32_t v, DecisionKind why)
{
    log_node(p->attempt->logged, why, v, p->cycle[v]);
    unseat(&p->seating, v, p->cycle[v] % p->attempt->ii);
    p->cycle[v] = NONE;
    key_heap_push(p->tmp, &p->unplaced, p->rank[v]);
}

/* The least urgent node that holds a unit of the cell, or a random one; or NONE. */
static uint32_t occupant(ModuloPlacer *p, ResourceCell cell)
{
    const Attempt *a = p->attempt;
    uint32_t start = a->random ? random_below(a->random, a->count) : 0;
    for (uint32_t i = a->count; i--; p->scanned++) {
        uint32_t v = a->priority[start + i < a->count ? start + i : start + i - a->count];
        const SchedClass *class = node_class(p->graph, v);
        if (p->cycle[v] == NONE || (class->single_engine && class->engine != cell.resource))
            continue;
        uint32_t row = p->cycle[v] % a->ii;
        if (is_one_slot(class)
                ? row == cell.row
                : units_taken(p->table, &class->alternatives[p->choice[v]], row, cell))
            return v;
    }
    return NONE;
}

static int64_t earliest_cycle(const ModuloPlacer *p, uint32_t v)
{
    const Attempt *a = p->attempt;
    int64_t earliest = a->floor ? a->floor[v] : 0;
    EACH_PREDECESSOR (e, p->graph, v)
        if (binds(p, e, e->from))
            earliest = MAX(earliest, p->cycle[e->from] + edge_lag(e, a->ii));
    return earliest;
}

static int64_t choose_cycle(ModuloPlacer *p, uint32_t v, int64_t earliest)
{
    const Attempt *a = p->attempt;
    int64_t latest = INT64_MAX;
    int64_t free = first_seat_cycle(&p->seating, node_class(p->graph, v), earliest);
    if (a->random)
        EACH_SUCCESSOR (e, p->graph, v)
            if (binds(p, e, e->to))
                latest = MIN(latest, p->cycle[e->to] - edge_lag(e, a->ii));
    /* Slipping would move the whole recurrence on, so sometimes take another node's slot. */
    if (free > latest && earliest <= latest && random_below(a->random, 4))
        return earliest + random_below(a->random, (uint32_t)(latest - earliest + 1));
    if (free >= 0)
        return free;
    return p->previous[v] == NONE ? earliest : MAX(earliest, p->previous[v] + 1);
}

/* The next alternative in turn that does not clash with itself at this II, or NULL. */
static const Alternative *next_alternative(ModuloPlacer *p, uint32_t v)
{
    const SchedClass *class = node_class(p->graph, v);
    uint32_t first = p->previous[v] == NONE ? 0 : p->choice[v] + 1U;
    for (uint32_t i = 0; i < class->count; i++) {
        const Alternative *next = &class->alternatives[(first + i) % class->count];
        if (self_collision(p->graph->machine, next, p->attempt->ii) == NONE)
            return next;
    }
    return NULL;
}

/* Seats a node in `row`. Until it fits, it evicts the nodes in the way of one alternative: another
 * one each time, so that two nodes do not evict each other for ever. */
static bool force_into_row(ModuloPlacer *p, uint32_t v, uint32_t row)
{
    const SchedClass *class = node_class(p->graph, v);
    while (!seat_fits(&p->seating, class, row)) {
        const Alternative *forced = next_alternative(p, v);
        uint32_t other = forced ? occupant(p, first_conflict(p->table, forced, row)) : NONE;
        if (other == NONE)
            return false;
        evict(p, other, DECISION_EVICT);
    }
    seat(&p->seating, v, class, row);
    return true;
}

static bool place(ModuloPlacer *p, uint32_t v)
{
    uint32_t ii = p->attempt->ii;
    int64_t earliest = earliest_cycle(p, v), cycle = choose_cycle(p, v, earliest);
    if (cycle > INT32_MAX || !force_into_row(p, v, (uint32_t)cycle % ii))
        return false;
    if (p->attempt->logged)
        log_placement(p->attempt->logged, &p->seating, v, (uint32_t)cycle, (uint32_t)earliest);
    p->steps += node_class(p->graph, v)->span / 8;
    p->cycle[v] = p->previous[v] = (uint32_t)cycle;
    EACH_SUCCESSOR (e, p->graph, v)
        if (binds(p, e, e->to) && p->cycle[e->to] < cycle + edge_lag(e, ii))
            evict(p, e->to, DECISION_EVICT_EARLY);
    return true;
}

bool iterative_schedule(Arena *arena, const Graph *graph, const Attempt *attempt, uint32_t *cycle,
                        uint8_t *choice, int64_t *work)
{
    assert(attempt->ii >= 1);
    uint32_t n = graph->nodes.count;
    Arena *tmp = arena_child(arena);
    ModuloPlacer p = {.tmp = tmp,
                      .graph = graph,
                      .attempt = attempt,
                      .table = reservations_for(tmp, graph, attempt->ii),
                      .rank = NEW_ARRAY(tmp, uint32_t, n),
                      .cycle = cycle,
                      .previous = words_filled(tmp, n, NONE)};
    p.choice = choice;
    p.seating = seating_new(tmp, graph, &graph->classes, p.table, choice);
    for (uint32_t v = 0; v < n; v++)
        cycle[v] = NONE;
    for (uint32_t i = 0; i < attempt->count; i++) {
        p.rank[attempt->priority[i]] = i;
        key_heap_push(tmp, &p.unplaced, i);
    }
    bool ok = true;
    for (uint64_t left = (uint64_t)attempt->patience * attempt->count; ok && p.unplaced.count;) {
        ok = left-- > 0 && p.scanned / SCANS_PER_NODE <= attempt->count &&
             place(&p, attempt->priority[key_heap_pop(&p.unplaced)]);
        p.steps++;
    }
    log_outcome(attempt->logged, graph, ok ? cycle : NULL);
    *work -= p.steps + p.scanned / 8 + n / 8 + attempt->ii / 64 + 20;
    arena_free(tmp);
    return ok;
}

bool is_core_node(const Components *components, uint32_t node)
{
    return !graph_is_single_engine(components->graph) ||
           component_size(components, components->of[node]) > 1 ||
           node_class(components->graph, node)->hold > 1;
}

/* Moves a component's nodes by whole intervals to the first cycles that their inputs allow. */
static bool settle_stages(const Components *components, uint32_t c, uint32_t ii, uint32_t *cycle)
{
    for (bool moved = true; moved;) {
        moved = false;
        for (uint32_t i = components->first[c]; i < components->first[c + 1]; i++) {
            EACH_PREDECESSOR (e, components->graph, components->nodes[i]) {
                int64_t short_by = cycle[e->from] + edge_lag(e, ii) - cycle[e->to];
                if (short_by <= 0)
                    continue;
                uint64_t later = cycle[e->to] + ceil_div((uint64_t)short_by, ii) * ii;
                if (later > INT32_MAX)
                    return false;
                cycle[e->to] = (uint32_t)later;
                moved = true;
            }
        }
    }
    return true;
}

static bool place_loose_node(ReservationTable *table, const Graph *graph, uint32_t v,
                             uint32_t *cycle, uint8_t *choice)
{
    int64_t earliest = 0;
    EACH_PREDECESSOR (e, graph, v)
        if (e->from != v)
            earliest = MAX(earliest, cycle[e->from] + edge_lag(e, table->rows));
    int64_t free = first_fitting_cycle(table, node_class(graph, v), earliest);
    if (free < 0 || free > INT32_MAX)
        return false;
    cycle[v] = (uint32_t)free;
    choice[v] = reserve_class(table, node_class(graph, v), cycle[v] % table->rows);
    return true;
}

bool complete_core(Arena *arena, const Components *components, uint32_t ii, uint32_t *cycle,
                   uint8_t *choice)
{
    const Graph *graph = components->graph;
    Arena *tmp = arena_child(arena);
    ReservationTable *table = reservations_for(tmp, graph, ii);
    for (uint32_t v = 0; v < graph->nodes.count; v++)
        if (is_core_node(components, v))
            reserve_choice(table, node_class(graph, v), choice[v], cycle[v] %= ii);
    bool ok = true;
    for (uint32_t c = 0; ok && c < components->count; c++) {
        uint32_t v = components->nodes[components->first[c]];
        ok = is_core_node(components, v) ? settle_stages(components, c, ii, cycle)
                                         : place_loose_node(table, graph, v, cycle, choice);
    }
    arena_free(tmp);
    return ok;
}
