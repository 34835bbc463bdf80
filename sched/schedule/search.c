/* A search over topological orders, in three stages: a spread of starting orders, random changes to
 * the best, and a last effort to need fewer words. It counts steps, never time. */
#include "sched/schedule/search.h"

#include "sched/schedule/lifetimes.h"
#include "sched/schedule/perturb.h"
#include "sched/schedule/pressure.h"

/* For each unit of effort. */
enum {
    USUAL_STEPS = 1000000,
    STEPS_PER_SMALL_NODE = 2000,
    STEPS_PER_LARGE_NODE = 6,
    MOST_STEPS = 3000000
};
enum { SQUEEZES = 5 };

typedef struct {
    Trials trials;
    const Graph *graph;
    uint32_t n;
    const uint32_t *reference; /* the most frugal order */
    Random random;
    uint32_t *keys;
    ARRAY(uint64_t) tried; /* hashes of the starting orders */
} Search;

static bool finished(const Search *s)
{
    const Trials *t = &s->trials;
    return t->best->length <= t->best->lower_bound || t->steps >= t->limit ||
           control_stopped(t->control, "searching");
}

static bool is_new_order(Search *s, const uint32_t *order)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < s->n; i++)
        hash = (hash + order[i]) * 0x9e3779b97f4a7c15U + (hash >> 32);
    for (uint32_t i = 0; i < s->tried.count; i++)
        if (s->tried.items[i] == hash)
            return false;
    PUSH(s->trials.tmp, &s->tried, hash);
    return true;
}

/* Starts from the order that `keys` give, with ties as in `base`. */
static void start_from_keys(Search *s, const uint32_t *base)
{
    Trials *t = &s->trials;
    copy_nodes(t, t->next.order, base);
    copy_nodes(t, t->next.reference, s->reference);
    sort_by_key(t->packer, t->next.order, s->keys, FORWARD);
    t->overflows = 0;
    if (is_new_order(s, t->next.order))
        trial_run(t, FORWARD);
}

static void start_from_schedule(Search *s, const uint32_t *cycle)
{
    if (finished(s))
        return;
    copy_nodes(&s->trials, s->keys, cycle);
    start_from_keys(s, s->graph->order);
}

/* Blends place in `base` with height: the highest node gains `lead` places on the lowest. A lead of
 * 0 lets earlier work run ahead as far as it can, and a huge one is the list scheduler's rule. */
static void start_from_blend(Search *s, const uint32_t *base, uint64_t lead)
{
    const Graph *g = s->graph;
    if (finished(s))
        return;
    for (uint32_t i = 0; i < s->n; i++) {
        uint64_t depth = g->critical_path - g->height[base[i]];
        s->keys[base[i]] = i + (uint32_t)(depth * lead / (g->critical_path + 1));
    }
    start_from_keys(s, base);
}

static void try_starts(Search *s, const uint32_t *hint)
{
    Trials *t = &s->trials;
    const uint32_t *given = COPY_ARRAY(t->tmp, t->best->cycle, s->n);
    if (hint)
        start_from_schedule(s, hint);
    start_from_blend(s, s->graph->order, 0);
    start_from_blend(s, s->reference, 0);
    if (finished(s))
        return;
    const uint32_t *bases[] = {s->graph->order, depth_first_order(t->tmp, s->graph, true)};
    start_from_blend(s, bases[1], 0);
    start_from_schedule(s, given);
    /* Under a tight budget, ever larger leads only get worse. */
    for (size_t b = 0; b < COUNT_OF(bases); b++) {
        uint32_t previous = NONE, worse = 0;
        for (uint64_t lead = 32; lead < 16 * (uint64_t)s->n && worse < 2; lead *= 4) {
            start_from_blend(s, bases[b], lead);
            bool far = t->next.length - t->next.length / 32 > t->best->length;
            worse = t->overflows && far && t->next.length >= previous ? worse + 1 : 0;
            previous = t->next.length;
        }
    }
}

/* Gives up early when a third of the work has passed without a gain. */
static void try_changes(Search *s)
{
    Trials *t = &s->trials;
    t->improved = t->steps;
    while (t->kept.length != NONE && t->steps - t->improved < t->limit / 3 && !finished(s)) {
        Direction direction = perturb(s->graph, &t->kept, &s->random, s->keys);
        copy_nodes(t, t->next.order, t->kept.order);
        copy_nodes(t, t->next.reference, t->kept.reference);
        sort_by_key(t->packer, t->next.order, s->keys, direction);
        trial_run(t, random_below(&s->random, 2) ? FORWARD : BACKWARD);
    }
}

static void tidy_best(Trials *t)
{
    copy_nodes(t, t->next.cycle, t->best->cycle);
    shorten_lifetimes(t->tmp, t->graph, 0, t->next.cycle);
    uint32_t length = graph_length(t->graph, t->next.cycle);
    uint32_t peak = schedule_peak(t->tmp, t->graph, t->next.cycle, length);
    if (peak <= t->best_peak)
        trial_offer(t, t->next.cycle, length, peak);
}

/* Looks for the smallest budget at which the most frugal order, or the best one, loses nothing. */
static void squeeze_words(Search *s)
{
    Trials *t = &s->trials;
    uint32_t low = order_peak(t->tmp, s->graph, s->reference);
    for (int i = 0; i < SQUEEZES && low + low / 8 < t->best_peak && t->steps < t->limit; i++) {
        t->budget = low + (t->best_peak - low) / 3;
        copy_nodes(t, t->next.order, s->reference);
        for (int from_best = 0; from_best < 2 && t->best_peak > t->budget; from_best++) {
            if (from_best)
                sort_by_cycle(t->packer, t->next.order, t->best->cycle, FORWARD);
            copy_nodes(t, t->next.reference, s->reference);
            t->kept.length = t->best->length;
            trial_run(t, FORWARD);
        }
        low = t->best_peak > t->budget ? t->budget : low;
    }
}

static uint64_t steps_allowed(uint32_t n, uint32_t effort)
{
    uint64_t small = MIN(USUAL_STEPS, STEPS_PER_SMALL_NODE * (uint64_t)n);
    uint64_t large = MIN(MOST_STEPS, STEPS_PER_LARGE_NODE * (uint64_t)n);
    return effort * MAX(small, large);
}

uint32_t search_improve(Arena *arena, const Graph *graph, const ScheduleOptions *options,
                        Schedule *schedule)
{
    uint32_t n = graph->nodes.count;
    /* Packing keeps a row for each cycle, which would be too many for a schedule this sparse. */
    if (schedule->length / 32 > n + 65536 || options->effort == 0 ||
        (schedule->length <= schedule->lower_bound && graph->touches.count == 0))
        return schedule->length;
    Arena *tmp = arena_child(arena);
    Search s = {.trials = trials_new(tmp, graph, options, schedule),
                .graph = graph,
                .n = n,
                .reference = frugal_order(tmp, graph),
                .random = {options->seed},
                .keys = NEW_ARRAY(tmp, uint32_t, n)};
    Trials *t = &s.trials;
    t->limit = steps_allowed(n, options->effort);
    try_starts(&s, options->hint);
    try_changes(&s);
    if (t->best_peak > 0 && !control_stopped(t->control, "searching")) {
        t->limit = t->steps + t->limit / 16;
        tidy_best(t);
        if (50 * (uint64_t)n < t->limit - t->steps) {
            squeeze_words(&s);
            tidy_best(t);
        }
    }
    arena_free(tmp);
    return t->shortest;
}
