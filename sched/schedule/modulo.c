/* Chooses a loop's II, then the best of several schedules with that II. */
#include "sched/schedule/modulo.h"

#include <assert.h>
#include <string.h>

#include "sched/bounds/separations.h"
#include "sched/exact/modulo_exact.h"
#include "sched/heuristic/iterative.h"
#include "sched/heuristic/lifetimes.h"
#include "sched/heuristic/list.h"

enum {
    PATIENCE = 6,              /* placements per node in one attempt */
    STEPS_PER_EFFORT = 100000, /* for each stage of the search; a placement is one step */
    STEPS_PER_NODE = 1000,     /* the same for restarts on a small loop, per node */
    STEPS_PER_OFFER = 6,       /* per node */
    IDLE_PER_EFFORT = 10,      /* variations without a gain before refining stops */
    WORDS_PER_STEP = 16,       /* per node, when the caller counts them */
    FIRST_CONFLICTS = 5000,
};

/* A cost packs three figures, the weightiest highest: excess words, length, words. */
enum { EXCESS_SHIFT = 48, LENGTH_SHIFT = 16 };

typedef struct {
    Arena *tmp;
    const Graph *graph;
    const ScheduleOptions *options;
    const WordCounter *counter; /* or NULL */
    Components components;
    uint32_t n, least_ii;
    uint32_t ample_words; /* so many live words need not be avoided */
    Random random;
    int64_t work, granted; /* the steps that are left, of all that the stages were given */
    uint32_t *cycle;       /* of the attempt in hand */
    uint8_t *choice;       /* likewise */
    LoopSchedule *best;
    uint64_t best_cost;
    Decisions *log; /* NULL if there is none, and once a search has taken over from `list` */
} Pipeliner;

static void grant_steps(Pipeliner *p, int64_t steps)
{
    p->granted += steps - p->work;
    p->work = steps;
}

static uint32_t count_stages(const Graph *graph, uint32_t ii, const uint32_t *cycle)
{
    uint32_t last = 0;
    for (uint32_t v = 0; v < graph->nodes.count; v++)
        last = MAX(last, cycle[v]);
    return last / ii + 1;
}

uint32_t ii_without_overlap(const Graph *graph, const uint32_t *cycle, uint32_t ii)
{
    for (uint32_t v = 0; v < graph->nodes.count; v++) {
        ii = MAX(ii, cycle[v] + node_class(graph, v)->span);
        EACH_SUCCESSOR (e, graph, v)
            if (e->distance && cycle[v] + e->latency > cycle[e->to])
                ii = MAX(ii, (uint32_t)ceil_div(cycle[v] + e->latency - cycle[e->to], e->distance));
    }
    return ii;
}

const Graph *one_iteration(Arena *arena, const Graph *loop)
{
    bool *carried = NEW_ARRAY(arena, bool, loop->edges.count);
    for (uint32_t i = 0; i < loop->edges.count; i++)
        carried[i] = loop->edges.items[i].distance > 0;
    Graph *body = graph_without_edges(arena, loop, carried);
    body->loop = false;
    return body;
}

/* Words beyond what surely fits count first. Then comes the length of one iteration, which the
 * whole loop pays once, and last the words again. */
static uint64_t cost_in_hand(Pipeliner *p, uint32_t ii)
{
    uint64_t words = MIN(steady_peak(p->tmp, p->graph, ii, p->cycle), UINT16_MAX);
    uint64_t needed = words;
    if (p->counter) {
        LoopSchedule schedule = {.cycle = p->cycle, .choice = p->choice, .ii = ii};
        needed = MIN(p->counter->count(p->counter->context, &schedule), UINT16_MAX);
        p->work -= (int64_t)(p->n * needed / WORDS_PER_STEP);
    }
    uint64_t excess = needed > p->ample_words ? needed - p->ample_words : 0;
    return excess << EXCESS_SHIFT | (uint64_t)graph_length(p->graph, p->cycle) << LENGTH_SHIFT |
           words;
}

/* Polishes the valid schedule in hand, and keeps it if it is the best so far. Returns whether. */
static bool offer(Pipeliner *p, uint32_t ii)
{
    align_loop(p->tmp, p->graph, ii, p->cycle, p->choice);
    shorten_lifetimes(p->tmp, p->graph, ii, p->cycle, p->choice);
    align_loop(p->tmp, p->graph, ii, p->cycle, p->choice);
    uint64_t cost = cost_in_hand(p, ii);
    p->work -= STEPS_PER_OFFER * (p->n + ii / 8);
    if (ii > p->best->ii || (ii == p->best->ii && cost > p->best_cost))
        return false;
    memcpy(p->best->cycle, p->cycle, p->n * sizeof *p->cycle);
    memcpy(p->best->choice, p->choice, p->n);
    p->best->ii = ii;
    p->best_cost = cost;
    return true;
}

/* NULL without a log. */
static LoggedAttempt *log_attempt(Arena *tmp, const Pipeliner *p, const Attempt *attempt,
                                  const int64_t *heights)
{
    if (!p->log)
        return NULL;
    uint32_t *height = heights ? NEW_ARRAY(tmp, uint32_t, p->n) : NULL;
    for (uint32_t v = 0; height && v < p->n; v++)
        height[v] = (uint32_t)MIN(heights[v], UINT32_MAX);
    LoggedAttempt *logged = decisions_begin(p->log, height ? METHOD_MODULO : METHOD_MODULO_FRUGAL,
                                            p->n, attempt->priority, height);
    logged->ii = attempt->ii;
    return logged;
}

/* The branch is held back so that it takes effect at the end of the first stage, as it does in the
 * loop's code. `heights` are those that the order comes from, if it does. */
static bool try_order(Pipeliner *p, uint32_t ii, const uint32_t *priority, const uint32_t *floor,
                      const int64_t *heights)
{
    Arena *tmp = arena_child(p->tmp);
    uint32_t *floors = floor ? COPY_ARRAY(tmp, floor, p->n) : NEW_ARRAY(tmp, uint32_t, p->n);
    uint64_t *keys = NEW_ARRAY(tmp, uint64_t, p->n);
    for (uint32_t i = 0; i < p->n; i++) {
        bool branch = is_loop_branch(p->graph, priority[i]);
        keys[priority[i]] = branch ? 0 : i + 1;
        floors[priority[i]] =
            branch ? ii - MIN(ii, 1 + p->graph->machine->delay_slots) : floors[priority[i]];
    }
    Attempt attempt = {.ii = ii,
                       .priority = sorted_indices(tmp, keys, p->n),
                       .count = p->n,
                       .floor = floors,
                       .patience = PATIENCE};
    attempt.logged = log_attempt(tmp, p, &attempt, heights);
    bool ok = iterative_schedule(tmp, p->graph, &attempt, p->cycle, p->choice, &p->work);
    arena_free(tmp);
    if (ok && offer(p, ii))
        decisions_keep(p->log, attempt.logged);
    return ok;
}

/* The nodes by falling height, to which up to `noise` is added. */
static uint32_t *by_height(Arena *arena, Pipeliner *p, const int64_t *height, uint32_t noise)
{
    uint64_t *keys = NEW_ARRAY(arena, uint64_t, p->n);
    for (uint32_t i = 0; i < p->n; i++)
        keys[i] = ~(uint64_t)(4 * height[p->graph->order[i]] + random_below(&p->random, 4 * noise));
    uint32_t *priority = sorted_indices(arena, keys, p->n);
    for (uint32_t i = 0; i < p->n; i++)
        priority[i] = p->graph->order[priority[i]];
    p->work -= p->n;
    return priority;
}

static bool try_heights(Pipeliner *p, uint32_t ii)
{
    Arena *tmp = arena_child(p->tmp);
    const int64_t *heights = loop_heights(tmp, &p->components, ii);
    bool ok = try_order(p, ii, by_height(tmp, p, heights, 0), NULL, heights);
    arena_free(tmp);
    return ok;
}

/* A random attempt. One at the core alone succeeds more often, but tends to take more stages. */
static void restart(Pipeliner *p, uint32_t ii, bool core_only)
{
    Arena *tmp = arena_child(p->tmp);
    const int64_t *heights = loop_heights(tmp, &p->components, ii);
    uint32_t *priority = by_height(tmp, p, heights, 1U << random_below(&p->random, 6)), count = 0;
    for (uint32_t i = 0; i < p->n; i++)
        if (!core_only || is_core_node(&p->components, priority[i]))
            priority[count++] = priority[i];
    Attempt attempt = {.ii = ii,
                       .priority = priority,
                       .count = count,
                       .within = core_only ? &p->components : NULL,
                       .random = &p->random,
                       .patience = 2 * PATIENCE};
    if (iterative_schedule(tmp, p->graph, &attempt, p->cycle, p->choice, &p->work) &&
        (!core_only || complete_core(tmp, &p->components, ii, p->cycle, p->choice)))
        offer(p, ii);
    arena_free(tmp);
}

static bool stopped(const Pipeliner *p)
{
    return control_stopped(p->options->control, "pipelining");
}

static void note_refuted(Pipeliner *p, uint32_t ii)
{
    p->best->lower_ii += ii == p->best->lower_ii;
    p->least_ii += ii == p->least_ii;
}

static void raise_by_counting(Pipeliner *p)
{
    int64_t work = (int64_t)p->options->effort * STEPS_PER_EFFORT * 3;
    while (p->least_ii < p->best->ii && !stopped(p) &&
           ii_refuted(p->tmp, &p->components, p->least_ii, &work))
        note_refuted(p, p->least_ii);
}

/* One turn of the solver at every open II, from the smallest: an II may have a schedule although a
 * larger one has none. Returns whether another turn could tell more. */
static bool solve_open_intervals(Pipeliner *p, uint32_t conflicts)
{
    bool hope = false;
    for (uint32_t ii = p->least_ii; ii < p->best->ii && !stopped(p); ii++) {
        Verdict verdict = decide_ii(p->tmp, &p->components, ii, conflicts, p->options->control,
                                    p->cycle, p->choice);
        if (verdict.hopeless)
            break;
        if (verdict.result == SAT_IMPOSSIBLE)
            note_refuted(p, ii);
        if (verdict.result == SAT_SATISFIED)
            offer(p, ii);
        hope = hope || verdict.result == SAT_UNKNOWN;
    }
    return hope;
}

static void lower_by_solving(Pipeliner *p)
{
    for (uint32_t conflicts = FIRST_CONFLICTS; solve_open_intervals(p, conflicts);)
        conflicts = MIN(conflicts, INT32_MAX / 4) * 4;
}

/* Mostly tries one less than the best II. A smaller one may work where that does not. */
static void lower_by_restarts(Pipeliner *p)
{
    grant_steps(p, p->options->effort * MIN(STEPS_PER_EFFORT, STEPS_PER_NODE * (int64_t)p->n));
    for (uint32_t round = 0; p->best->ii > p->least_ii && p->work > 0 && !stopped(p); round++) {
        uint32_t below = round % 4 < 2 ? random_below(&p->random, p->best->ii - p->least_ii) : 0;
        restart(p, p->best->ii - 1 - below, round % 2 == 1);
    }
}

/* Height-first starts every chain at once. Orders that finish one thing before they start the
 * next need fewer words, above all when they are spread over the whole interval. */
static void try_pressure_orders(Pipeliner *p)
{
    uint32_t ii = p->best->ii, *floor = NEW_ARRAY(p->tmp, uint32_t, p->n);
    const uint32_t *order = pressure_order(p->tmp, p->graph);
    try_order(p, ii, order, NULL, NULL);
    for (uint32_t i = 0; i < p->n; i++)
        floor[order[i]] = (uint32_t)((uint64_t)i * ii / p->n);
    try_order(p, ii, order, floor, NULL);
}

/* A good straight schedule often needs only its end folded over its start. */
static void try_folding(Pipeliner *p, uint32_t budget)
{
    ScheduleOptions options = {.effort = (p->options->effort + 9) / 10,
                               .seed = p->options->seed,
                               .budget = budget,
                               .lower_bound = p->best->ii,
                               .control = p->options->control,
                               .steps = p->options->steps};
    const Schedule *straight = schedule_graph(p->tmp, p->graph, &options);
    if (!straight)
        return;
    uint64_t *keys = NEW_ARRAY(p->tmp, uint64_t, p->n);
    for (uint32_t v = 0; v < p->n; v++)
        keys[v] = straight->cycle[v];
    try_order(p, p->best->ii, sorted_indices(p->tmp, keys, p->n), straight->cycle, NULL);
}

/* Places the nodes again in roughly the best schedule's order, and not far before their cycles. */
static void try_variation(Pipeliner *p)
{
    Arena *tmp = arena_child(p->tmp);
    const uint32_t *cycle = p->best->cycle;
    uint32_t ii = p->best->ii, *floor = NEW_ARRAY(tmp, uint32_t, p->n);
    uint32_t noise = 2U << random_below(&p->random, 6), pace = random_below(&p->random, 9);
    uint32_t bumps = random_below(&p->random, 2) ? 0 : 1 + random_below(&p->random, 4);
    uint64_t *keys = NEW_ARRAY(tmp, uint64_t, p->n);
    for (uint32_t i = 0; i < p->n; i++) {
        uint32_t v = p->graph->order[i];
        keys[v] = MAX(keys[v], 2 * (uint64_t)cycle[v] + random_below(&p->random, noise));
        floor[v] = (uint32_t)((uint64_t)cycle[v] * pace / 8);
        EACH_SUCCESSOR (e, p->graph, v)
            if (e->distance == 0)
                keys[e->to] = MAX(keys[e->to], keys[v]);
    }
    /* A node that waits a little longer may leave a hole that suits a later one. */
    for (; bumps > 0; bumps--) {
        uint32_t v = random_below(&p->random, p->n);
        floor[v] = cycle[v] + 1 + random_below(&p->random, MIN(ii, 8));
    }
    try_order(p, ii, sorted_indices(tmp, keys, p->n), floor, NULL);
    arena_free(tmp);
}

/* Looks for a shorter or lower-pressure schedule with the same II. */
static void refine(Pipeliner *p)
{
    grant_steps(p, (int64_t)p->options->effort * STEPS_PER_EFFORT);
    for (uint32_t idle = 0;
         idle / IDLE_PER_EFFORT < p->options->effort && p->work > 0 && !stopped(p); idle++) {
        uint64_t before = p->best_cost;
        if (before >> LENGTH_SHIFT <= p->graph->critical_path)
            return;
        if (random_below(&p->random, 8) == 0)
            restart(p, p->best->ii, false);
        else
            try_variation(p);
        idle = p->best_cost >> LENGTH_SHIFT < before >> LENGTH_SHIFT ? 0 : idle;
    }
}

/* Starts without any overlap, which always works. Returns false if the II stays so large that a
 * table with a row for each of its cycles would be nearly all waste. */
static bool find_first_ii(Pipeliner *p)
{
    const Graph *graph = p->graph;
    LoopSchedule *best = p->best;
    uint64_t most_rows = 32 * (uint64_t)p->n + (1U << 21);
    const uint32_t *priority = height_priority(p->tmp, graph);
    LoggedAttempt *logged = decisions_begin(p->log, METHOD_FALLBACK, p->n, priority, graph->height);
    list_schedule(p->tmp, graph, priority, 0, NULL, best->cycle, best->choice, logged);
    decisions_keep(p->log, logged);
    best->ii = ii_without_overlap(graph, best->cycle, p->least_ii);
    memcpy(p->cycle, best->cycle, p->n * sizeof *p->cycle);
    memcpy(p->choice, best->choice, p->n);
    p->best_cost = UINT64_MAX;
    if (best->ii <= most_rows)
        offer(p, best->ii);
    uint32_t ii = p->least_ii;
    while (ii <= MIN(best->ii, most_rows) && !try_heights(p, ii) && !stopped(p))
        ii += 1 + (ii - p->least_ii) / 16;
    return best->ii <= most_rows;
}

static void pipeline(Pipeliner *p)
{
    if (!find_first_ii(p))
        return;
    bool searching = p->options->scheduler != SCHEDULER_LIST;
    if (searching) {
        p->log = NULL;
        raise_by_counting(p);
        lower_by_restarts(p);
    }
    if (p->options->scheduler == SCHEDULER_EXACT)
        lower_by_solving(p);
    if (searching || p->best_cost >> EXCESS_SHIFT)
        try_pressure_orders(p);
    if (searching && !stopped(p)) {
        uint32_t budget = p->options->budget;
        try_folding(p, budget / 2);
        if (p->best_cost >> EXCESS_SHIFT)
            try_folding(p, budget - budget / 4);
        refine(p);
    }
}

/* Giving each value its own words in each unrolled iteration wastes some. A caller that asks for
 * more than the least II has found the words too few already. */
static uint32_t ample_words(uint32_t budget, bool retrying)
{
    if (retrying)
        return budget / 2;
    return budget ? budget - budget / 3 : NONE;
}

LoopSchedule *schedule_loop_counted(Arena *arena, const Graph *graph, uint32_t least_ii,
                                    const ScheduleOptions *options, const WordCounter *counter)
{
    uint32_t n = graph->nodes.count;
    LoopSchedule *loop = NEW(arena, LoopSchedule);
    *loop = (LoopSchedule){
        .cycle = NEW_ARRAY(arena, uint32_t, n), .choice = NEW_ARRAY(arena, uint8_t, n), .ii = NONE};
    Arena *tmp = arena_child(arena);
    LoopBounds bounds = loop_bounds(tmp, graph);
    loop->lower_ii = MAX(bounds.resource_ii, bounds.recurrence_ii);
    Pipeliner p = {.tmp = tmp,
                   .graph = graph,
                   .options = options,
                   .counter = counter,
                   .components = find_components(tmp, graph),
                   .n = n,
                   .least_ii = MAX(least_ii, loop->lower_ii),
                   .ample_words = counter ? options->budget
                                          : ample_words(options->budget, least_ii > loop->lower_ii),
                   .random = {options->seed},
                   .cycle = NEW_ARRAY(tmp, uint32_t, n),
                   .choice = NEW_ARRAY(tmp, uint8_t, n),
                   .best = loop};
    if (options->scheduler == SCHEDULER_SERIAL) {
        uint32_t length = serial_schedule(graph, graph->order, loop->cycle);
        loop->ii = ii_without_overlap(graph, loop->cycle, MAX(p.least_ii, length));
    } else {
        loop->decisions = p.log = counter ? NULL : decisions_new(options);
        pipeline(&p);
    }
    assert(loop->ii >= MAX(least_ii, loop->lower_ii));
    count_steps(options, (uint64_t)(p.granted - p.work));
    loop->stages = count_stages(graph, loop->ii, loop->cycle);
    arena_free(tmp);
    return loop;
}

LoopSchedule *schedule_loop(Arena *arena, const Graph *graph, uint32_t least_ii,
                            const ScheduleOptions *options)
{
    return schedule_loop_counted(arena, graph, least_ii, options, NULL);
}
