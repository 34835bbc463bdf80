#include "sched/exact/sat.h"

#include <ccadical.h>

struct Sat {
    CCaDiCaL *solver;
    int variables;
    Arena *arena;
    ARRAY(int) open; /* room for sat_at_most() */
    void (*work)(Sat *sat, void *context);
    void *context;
    const Control *control;
    const char *stage;
};

static void run_work(void *context)
{
    Sat *sat = context;
    sat->work(sat, sat->context);
}

void sat_with(Arena *arena, void (*work)(Sat *sat, void *context), void *context)
{
    Sat sat = {
        .variables = SAT_TRUE, .arena = arena_child(arena), .work = work, .context = context};
    sat.solver = ccadical_init();
    ccadical_set_option(sat.solver, "quiet", 1);
    ccadical_add(sat.solver, SAT_TRUE);
    ccadical_add(sat.solver, 0);
    bool finished = arena_guard(arena, run_work, &sat);
    ccadical_release(sat.solver);
    arena_free(sat.arena);
    if (!finished)
        arena_alloc(arena, SIZE_MAX, 1); /* fails too, which reaches the caller's guard */
}

int sat_variables(Sat *sat, uint32_t count)
{
    int first = sat->variables + 1;
    sat->variables += (int)count;
    return first;
}

void sat_clause(Sat *sat, const int *literals, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (literals[i] == SAT_TRUE)
            return;
    for (uint32_t i = 0; i < count; i++)
        if (literals[i] != SAT_FALSE)
            ccadical_add(sat->solver, literals[i]);
    ccadical_add(sat->solver, 0);
}

/* Sinz's sequential counter: variable `row + j` says that more than j are true so far. */
static void count_in_sequence(Sat *sat, const int *literals, uint32_t count, int most)
{
    int above = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (above)
            SAT_CLAUSE(sat, -literals[i], -(above + most - 1));
        if (i + 1 == count)
            break;
        int row = sat_variables(sat, (uint32_t)most);
        SAT_CLAUSE(sat, -literals[i], row);
        for (int j = 0; above && j < most; j++) {
            SAT_CLAUSE(sat, -(above + j), row + j);
            if (j)
                SAT_CLAUSE(sat, -literals[i], -(above + j - 1), row + j);
        }
        above = row;
    }
}

void sat_at_most(Sat *sat, const int *literals, uint32_t count, uint32_t most)
{
    int64_t room = most;
    sat->open.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        room -= literals[i] == SAT_TRUE;
        if (literals[i] != SAT_TRUE && literals[i] != SAT_FALSE)
            PUSH(sat->arena, &sat->open, literals[i]);
    }
    if (room < 0)
        SAT_CLAUSE(sat, SAT_FALSE);
    for (uint32_t i = 0; room == 0 && i < sat->open.count; i++)
        SAT_CLAUSE(sat, -sat->open.items[i]);
    if (room > 0 && room < sat->open.count)
        count_in_sequence(sat, sat->open.items, sat->open.count, (int)room);
}

int sat_and(Sat *sat, int a, int b)
{
    if (a == SAT_FALSE || b == SAT_TRUE)
        return a;
    if (b == SAT_FALSE || a == SAT_TRUE)
        return b;
    int both = sat_variables(sat, 1);
    SAT_CLAUSE(sat, -both, a);
    SAT_CLAUSE(sat, -both, b);
    SAT_CLAUSE(sat, both, -a, -b);
    return both;
}

/* A literal for: `already`, or else both `nearly` and `literal`. `already` implies `nearly`. */
static int carry(Sat *sat, int already, int nearly, int literal)
{
    if (already == SAT_TRUE || nearly == SAT_FALSE)
        return already;
    if (literal == SAT_TRUE)
        return nearly;
    if (already == SAT_FALSE)
        return sat_and(sat, nearly, literal);
    int now = sat_variables(sat, 1);
    SAT_CLAUSE(sat, now, -already);
    SAT_CLAUSE(sat, now, -nearly, -literal);
    SAT_CLAUSE(sat, -now, already, literal);
    SAT_CLAUSE(sat, -now, nearly);
    return now;
}

void sat_count(Sat *sat, const int *literals, uint32_t count, uint32_t most, int *more_than)
{
    for (uint32_t j = 0; j < most; j++)
        more_than[j] = SAT_FALSE;
    for (uint32_t i = 0; i < count; i++) {
        if (literals[i] == SAT_FALSE)
            continue;
        SAT_CLAUSE(sat, -literals[i], most ? -more_than[most - 1] : SAT_FALSE);
        for (uint32_t j = MIN(most, i + 1); j--;)
            more_than[j] = carry(sat, more_than[j], j ? more_than[j - 1] : SAT_TRUE, literals[i]);
    }
}

static int should_stop(void *context)
{
    const Sat *sat = context;
    return control_stopped(sat->control, sat->stage);
}

SatResult sat_solve(Sat *sat, uint32_t conflicts, const Control *control, const char *stage)
{
    sat->control = control;
    sat->stage = stage;
    ccadical_set_terminate(sat->solver, sat, should_stop);
    ccadical_limit(sat->solver, "conflicts", (int)MIN(conflicts, (uint32_t)INT32_MAX));
    int answer = ccadical_solve(sat->solver);
    return answer == 10 ? SAT_SATISFIED : answer == 20 ? SAT_IMPOSSIBLE : SAT_UNKNOWN;
}

bool sat_value(const Sat *sat, int literal)
{
    /* Versions of CaDiCaL disagree on the sign of a negative literal's value. */
    return (ccadical_val(sat->solver, literal < 0 ? -literal : literal) > 0) == (literal > 0);
}
