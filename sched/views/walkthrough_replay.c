#include "sched/views/walkthrough_replay.h"

enum { MOST_READY = 12, MOST_ROWS = 12, ROWS_AHEAD = 3 };

typedef struct {
    Arena *arena;
    const WalkPart *part;
    const Graph *graph;
    const LoggedAttempt *logged;
    uint32_t next;         /* the first decision that has not been applied */
    uint32_t *ready_since; /* by node: a cycle, or NONE if it is not in the ready list */
    uint32_t *cycle;       /* by node; NONE while it is not placed */
    uint8_t *choice;
    uint32_t *placed_at; /* by node: the number of the step that placed it last */
    uint32_t busy_until;
} Replay;

static bool next_is(const Replay *r, DecisionKind kind)
{
    return r->next < r->logged->decisions.count && r->logged->decisions.items[r->next].kind == kind;
}

static Decision take(Replay *r)
{
    return r->logged->decisions.items[r->next++];
}

/* The next placement, or NULL. */
static const Decision *coming_placement(const Replay *r)
{
    for (uint32_t i = r->next; i < r->logged->decisions.count; i++)
        if (r->logged->decisions.items[i].kind == DECISION_PLACE)
            return &r->logged->decisions.items[i];
    return NULL;
}

static void note_ready_list(const Replay *r, WalkStep *step)
{
    bool found = false;
    for (uint32_t i = 0; i < r->graph->nodes.count; i++) {
        uint32_t v = r->logged->order[i];
        if (r->ready_since[v] == NONE)
            continue;
        found |= v == step->node;
        step->ready_count++;
        step->passed_over += !found;
        step->left_over +=
            step->previous_cycle != NONE && r->ready_since[v] <= step->previous_cycle;
        if (v == step->node || step->ready.count + !found < MOST_READY)
            PUSH(r->arena, &step->ready, v);
    }
}

/* `evicted` gets the nodes, unless it is NULL. */
static void apply_evictions(Replay *r, DecisionKind kind, Words *evicted)
{
    while (next_is(r, kind)) {
        uint32_t v = take(r).node;
        r->cycle[v] = NONE;
        r->ready_since[v] = 0;
        if (evicted)
            PUSH(r->arena, evicted, v);
    }
}

static void apply_placement(Replay *r, WalkStep *step, bool shown)
{
    apply_evictions(r, DECISION_EVICT, shown ? &step->evicted : NULL);
    Decision placed = take(r);
    r->cycle[placed.node] = placed.cycle;
    r->choice[placed.node] = placed.choice;
    r->ready_since[placed.node] = NONE;
    r->placed_at[placed.node] = step->number;
    r->busy_until = MAX(r->busy_until, placed.cycle + node_class(r->graph, placed.node)->span);
    while (next_is(r, DECISION_MOVE)) {
        Decision move = take(r);
        r->choice[move.node] = move.choice;
        if (shown)
            PUSH(r->arena, &step->moved, move.node);
    }
    apply_evictions(r, DECISION_EVICT_EARLY, shown ? &step->evicted_early : NULL);
    step->engine = node_engine(r->graph, r->choice, placed.node);
}

static void choose_rows(const Replay *r, WalkStep *step)
{
    uint32_t ii = r->logged->ii;
    uint32_t end = ii ? MIN(ii, MAX(step->cycle % ii + 1 + ROWS_AHEAD, MOST_ROWS))
                      : MIN(r->busy_until, step->cycle + 1 + ROWS_AHEAD);
    step->row_count = MIN(end, MOST_ROWS);
    step->first_row = end - step->row_count;
}

/* In a modulo table a use wraps around, and a long one takes several units of a row. */
static void add_use(const Replay *r, WalkStep *step, uint32_t v, ResourceUse use)
{
    const Words *resources = &r->part->resources;
    int64_t ii = r->logged->ii, start = (int64_t)r->cycle[v] + use.offset;
    uint32_t column = 0;
    while (resources->items[column] != use.resource)
        column++;
    for (uint32_t row = 0; row < step->row_count; row++) {
        int64_t age = step->first_row + row - start;
        age = ii ? (age % ii + ii) % ii : age;
        for (; age >= 0 && age < use.cycles; age += ii ? ii : use.cycles)
            PUSH(r->arena, &step->cells[row * resources->count + column], (Occupant){v, age > 0});
    }
}

/* A cell lists its occupants in the order in which they were placed. */
static void note_table(const Replay *r, WalkStep *step)
{
    choose_rows(r, step);
    step->cells = NEW_ARRAY(r->arena, Occupants, step->row_count * r->part->resources.count);
    Arena *tmp = arena_child(r->arena);
    Words nodes = {0};
    ARRAY(uint64_t) keys = {0};
    for (uint32_t v = 0; v < r->graph->nodes.count; v++) {
        if (r->cycle[v] == NONE ||
            (!r->logged->ii && r->cycle[v] + node_class(r->graph, v)->span <= step->first_row))
            continue;
        PUSH(tmp, &nodes, v);
        PUSH(tmp, &keys, r->placed_at[v]);
    }
    const uint32_t *order = sorted_indices(tmp, keys.items, keys.count);
    for (uint32_t i = 0; i < nodes.count; i++) {
        uint32_t v = nodes.items[order[i]];
        const Alternative *taken = &node_class(r->graph, v)->alternatives[r->choice[v]];
        for (uint32_t u = 0; u < taken->count; u++)
            add_use(r, step, v, taken->uses[u]);
    }
    arena_free(tmp);
}

void replay_attempt(Arena *arena, WalkPart *part, WalkAttempt *attempt, Window window,
                    uint32_t most)
{
    const LoggedAttempt *logged = attempt->logged;
    const Graph *graph = part->region->graph;
    uint32_t n = graph->nodes.count;
    Arena *tmp = arena_child(arena), *home = attempt->kept ? arena : tmp;
    Replay r = {.arena = arena,
                .part = part,
                .graph = graph,
                .logged = logged,
                .ready_since = words_filled(tmp, n, logged->ii ? 0 : NONE),
                .cycle = words_filled(home, n, NONE),
                .choice = NEW_ARRAY(home, uint8_t, n),
                .placed_at = NEW_ARRAY(tmp, uint32_t, n)};
    uint32_t number = 0, previous = NONE;
    for (const Decision *placed; (placed = coming_placement(&r)); previous = placed->cycle) {
        while (next_is(&r, DECISION_READY)) {
            Decision ready = take(&r);
            r.ready_since[ready.node] = ready.cycle;
        }
        WalkStep step = {++number, placed->node, placed->cycle, placed->earliest,
                         .previous_cycle = previous};
        bool shown = (attempt->steps.count < most && window_holds(window, step.cycle)) ||
                     (attempt->kept && number == logged->placements);
        if (shown)
            note_ready_list(&r, &step);
        apply_placement(&r, &step, shown);
        if (shown) {
            note_table(&r, &step);
            PUSH(arena, &attempt->steps, step);
        }
    }
    if (attempt->kept) {
        part->cycle = r.cycle;
        part->choice = r.choice;
    }
    arena_free(tmp);
}
