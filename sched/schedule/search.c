/* Search over topological orders. Each is packed into a schedule, and the schedule is packed again
 * from the other end, which never lengthens it and often closes gaps (Valls, Ballestin and
 * Quintanilla call this justification). */
#include "sched/schedule/search.h"

#include <string.h>

#include "sched/schedule/list.h"
#include "sched/schedule/pack.h"
#include "sched/schedule/ready.h"
#include "sim/support/random.h"

typedef struct {
    uint32_t *order, *cycle;
    uint32_t length;
} Trial;

typedef struct {
    Arena *tmp;
    const Graph *graph;
    const ScheduleOptions *options;
    uint32_t n;
    Packer *packer;
    Random random;
    int64_t work;
    uint32_t *keys, *reference;
    Trial trial, current;
    Schedule *best;
    uint32_t best_peak, shortest;
} Search;

static bool finished(Search *s)
{
    return s->best->length <= s->best->lower_bound || s->work <= 0 ||
           control_stopped(s->options->control, "searching");
}

static void copy_words(const Search *s, uint32_t *to, const uint32_t *from)
{
    memcpy(to, from, s->n * sizeof *to);
}

static void evaluate(Search *s, Direction direction)
{
    Trial *t = &s->trial;
    uint32_t budget = s->options->budget;
    s->work -= s->n + 20;
    t->length = pack(s->packer, t->order, direction, 0, t->cycle);
    if (t->length == NONE)
        return;
    s->shortest = MIN(s->shortest, t->length);
    uint32_t peak = schedule_peak(s->tmp, s->graph, t->cycle, t->length);
    if (budget && peak > budget) {
        s->work -= 4 * s->n;
        if (order_peak(s->tmp, s->graph, t->order) > budget) {
            s->work -= 6 * s->n;
            fit_order(s->tmp, s->graph, t->order, budget, s->reference);
        }
        copy_words(s, s->reference, t->order);
        t->length = pack(s->packer, t->order, direction, budget, t->cycle);
        if (t->length == NONE)
            return;
        peak = schedule_peak(s->tmp, s->graph, t->cycle, t->length);
    }
    if (t->length < s->best->length || (t->length == s->best->length && peak < s->best_peak)) {
        copy_words(s, s->best->cycle, t->cycle);
        s->best->length = t->length;
        s->best_peak = peak;
    }
}

static void justify(Search *s, Direction direction)
{
    Trial *t = &s->trial;
    evaluate(s, direction);
    for (int i = 0; i < 2 && t->length != NONE; i++) {
        direction = direction == FORWARD ? BACKWARD : FORWARD;
        sort_by_cycle(s->packer, t->order, t->cycle, direction);
        evaluate(s, direction);
    }
    if (t->length <= s->current.length && t->length != NONE) {
        copy_words(s, s->current.order, t->order);
        copy_words(s, s->current.cycle, t->cycle);
        s->current.length = t->length;
    }
}

static void try_blends(Search *s, const uint32_t *base, const uint32_t *reference)
{
    const Graph *g = s->graph;
    for (uint64_t ahead = 0; ahead < 4 * (uint64_t)s->n && !finished(s); ahead = 4 * ahead + 1) {
        for (uint32_t i = 0; i < s->n; i++) {
            uint64_t depth = g->critical_path - g->height[base[i]];
            s->keys[base[i]] = i + (uint32_t)(depth * ahead * 16 / MAX(g->critical_path, 1));
        }
        copy_words(s, s->trial.order, base);
        copy_words(s, s->reference, reference);
        sort_by_key(s->packer, s->trial.order, s->keys, FORWARD);
        justify(s, FORWARD);
    }
}

static void try_schedule(Search *s, const uint32_t *cycle)
{
    copy_words(s, s->keys, cycle);
    copy_words(s, s->trial.order, s->graph->order);
    sort_by_key(s->packer, s->trial.order, s->keys, FORWARD);
    justify(s, FORWARD);
}

static void perturb(Search *s)
{
    Direction direction = random_below(&s->random, 2) ? FORWARD : BACKWARD;
    uint32_t noise = 4U << random_below(&s->random, 5);
    for (uint32_t v = 0; v < s->n; v++)
        s->keys[v] = 2 * s->current.cycle[v] + random_below(&s->random, noise);
    copy_words(s, s->trial.order, s->current.order);
    sort_by_key(s->packer, s->trial.order, s->keys, direction);
    justify(s, direction);
}

static Trial new_trial(Search *s)
{
    return (Trial){NEW_ARRAY(s->tmp, uint32_t, s->n), NEW_ARRAY(s->tmp, uint32_t, s->n), NONE};
}

uint32_t search_improve(Arena *arena, const Graph *graph, const ScheduleOptions *options,
                        const uint32_t *reference, Schedule *schedule)
{
    uint32_t n = graph->nodes.count;
    if (schedule->length / 64 > n + 16384)
        return schedule->length;
    Arena *tmp = arena_child(arena);
    Search s = {.tmp = tmp,
                .graph = graph,
                .options = options,
                .n = n,
                .packer = packer_new(tmp, graph, 2 * schedule->length),
                .random = {options->seed},
                .work = (int64_t)options->effort * MIN(400000, 500 * (int64_t)n),
                .keys = NEW_ARRAY(tmp, uint32_t, n),
                .reference = COPY_ARRAY(tmp, reference, n),
                .best = schedule,
                .best_peak = schedule_peak(tmp, graph, schedule->cycle, schedule->length),
                .shortest = schedule->length};
    s.trial = new_trial(&s);
    s.current = new_trial(&s);
    if (options->hint)
        try_schedule(&s, options->hint);
    try_blends(&s, graph->order, reference);
    try_blends(&s, depth_first_order(tmp, graph, true), reference);
    try_schedule(&s, schedule->cycle);
    while (s.current.length != NONE && !finished(&s))
        perturb(&s);
    arena_free(tmp);
    return s.shortest;
}
