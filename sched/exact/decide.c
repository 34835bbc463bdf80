#include "sched/exact/decide.h"

#include "sched/exact/dominance.h"
#include "sched/exact/encode.h"
#include "sched/schedule/pressure.h"

enum {
    LARGEST_ENCODING = 1000000,
    MOST_ORDERED_NODES = 1500,
    NARROWING_STEPS = 4000000,
    FIRST_SLICE = 300, /* conflicts */
};

bool is_decidable(const Trial *trial)
{
    return encoding_size(trial) <= LARGEST_ENCODING;
}

/* Two solvers take turns, one on the trial and one on its mirror. Eagerness and symmetry breaking
 * pin down the start of a schedule, so each is good at a conflict that lies at its own start. */
typedef struct {
    Arena *arena;
    const Trial *trial;
    Trial prepared;
    Encoding *encodings[2];
    uint32_t count, conflicts;
    uint32_t *cycle;
    Answer answer;
} Race;

static bool run_slice(Race *race, uint32_t way, uint32_t conflicts)
{
    race->conflicts -= MIN(conflicts, race->conflicts);
    race->answer = encoding_solve(race->encodings[way], conflicts, race->cycle);
    if (race->answer == ANSWER_YES && way == 1)
        trial_unmirror(race->trial, race->cycle);
    return race->answer == ANSWER_UNKNOWN && race->conflicts &&
           !control_stopped(race->trial->windows->control, "proving");
}

static void take_turns(Race *race)
{
    for (uint32_t turn = 0, slice = FIRST_SLICE; run_slice(race, turn % race->count, slice); turn++)
        slice = MIN(slice + slice / 4, race->conflicts);
}

static void enter(Race *race, Trial trial);

static void run_solver(Sat *sat, void *context)
{
    Race *race = context;
    Trial mirror;
    Encoding *encoding = encode_trial(race->arena, sat, &race->prepared, true);
    race->encodings[race->count++] = encoding;
    if (!encoding || !run_slice(race, race->count - 1, FIRST_SLICE))
        return;
    if (race->count == 1 && trial_mirror(race->arena, race->trial, &mirror))
        enter(race, mirror);
    else
        take_turns(race);
}

static void enter(Race *race, Trial trial)
{
    if (trial.windows->graph->nodes.count <= MOST_ORDERED_NODES) {
        trial = order_symmetric(race->arena, &trial);
        trial = order_superiors(race->arena, &trial);
        if (!trial_narrow(race->arena, &trial, NARROWING_STEPS)) {
            race->answer = ANSWER_NO;
            return;
        }
    }
    race->prepared = trial;
    if (is_decidable(&trial))
        sat_with(race->arena, run_solver, race);
}

Answer decide(Arena *arena, const Trial *trial, uint32_t conflicts, uint32_t *cycle)
{
    Race race = {.arena = arena_child(arena), .trial = trial, .conflicts = conflicts};
    race.cycle = cycle;
    enter(&race, *trial);
    arena_free(race.arena);
    return race.answer;
}

/* Scratch is counted only in cycles where some solution was seen to overflow it. */
typedef struct {
    Arena *arena;
    const Trial *trial;
    const Graph *graph;
    uint32_t budget, conflicts;
    uint32_t *cycle;
    Answer answer;
    uint64_t size; /* of the counting so far, in variables */
} Fitting;

/* For each value, a literal that is true if it takes its words in `cycle`. */
static int *live_literals(Arena *arena, const Graph *g, Sat *sat, const Encoding *encoding,
                          int32_t cycle)
{
    int *unborn = (int *)words_filled(arena, g->value_words.count, SAT_TRUE);
    int *dead = (int *)words_filled(arena, g->value_words.count, SAT_TRUE);
    for (uint32_t i = 0; i < g->touches.count; i++) {
        Touch t = g->touches.items[i];
        int32_t landing = t.writes ? g->nodes.items[t.node].latency : 0;
        if (t.writes)
            unborn[t.value] = sat_and(sat, unborn[t.value], -issued_by(encoding, t.node, cycle));
        dead[t.value] = sat_and(sat, dead[t.value], issued_by(encoding, t.node, cycle - landing));
    }
    for (uint32_t x = 0; x < g->value_words.count; x++)
        dead[x] = sat_and(sat, -unborn[x], -dead[x]);
    return dead;
}

/* Returns false if the counting would grow too large. */
static bool limit_scratch(Fitting *f, Arena *tmp, Sat *sat, const Encoding *encoding, int32_t cycle)
{
    const int *live = live_literals(tmp, f->graph, sat, encoding, cycle);
    ARRAY(int) words = {0};
    uint64_t open = 0, certain = 0;
    for (uint32_t x = 0; x < f->graph->value_words.count; x++) {
        uint32_t size = live[x] == SAT_FALSE ? 0 : f->graph->value_words.items[x];
        *(live[x] == SAT_TRUE ? &certain : &open) += size;
        for (uint32_t i = 0; i < size; i++)
            PUSH(tmp, &words, live[x]);
    }
    f->size += open * (f->budget - MIN(certain, f->budget) + 1);
    if (f->size > LARGEST_ENCODING)
        return false;
    sat_at_most(sat, words.items, words.count, f->budget);
    return true;
}

/* The cycle in which the solution overflows scratch the most, or NONE. */
static uint32_t worst_overflow(const Fitting *f, Arena *tmp)
{
    uint32_t length = (uint32_t)f->trial->length, worst = NONE, most = f->budget;
    const uint32_t *live = live_words(tmp, f->graph, f->cycle, length);
    for (uint32_t t = 0; t < length; t++) {
        if (live[t] > most) {
            most = live[t];
            worst = t;
        }
    }
    return worst;
}

static void run_fitting(Sat *sat, void *context)
{
    Fitting *f = context;
    Encoding *encoding = encode_trial(f->arena, sat, f->trial, false);
    for (bool again = encoding; again;) {
        f->answer = encoding_solve(encoding, f->conflicts, f->cycle);
        if (f->answer != ANSWER_YES || f->budget == 0)
            return;
        Arena *tmp = arena_child(f->arena);
        uint32_t overflow = worst_overflow(f, tmp);
        again = overflow != NONE && limit_scratch(f, tmp, sat, encoding, (int32_t)overflow);
        if (overflow != NONE)
            f->answer = ANSWER_UNKNOWN;
        arena_free(tmp);
    }
}

Answer decide_within(Arena *arena, const Trial *trial, const Graph *graph, uint32_t budget,
                     uint32_t conflicts, uint32_t *cycle)
{
    Fitting f = {arena_child(arena), trial, graph, budget, conflicts, NULL, ANSWER_UNKNOWN, 0};
    f.cycle = cycle;
    if (is_decidable(trial))
        sat_with(f.arena, run_fitting, &f);
    arena_free(f.arena);
    return f.answer;
}
