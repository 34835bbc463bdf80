/* A SAT solver (CaDiCaL). Variables count from 1, and a literal is a variable or its negation. */
#pragma once

#include "sim/support/control.h"

typedef struct Sat Sat;

/* Literals that may stand anywhere: each is the other's negation. */
enum { SAT_TRUE = 1, SAT_FALSE = -1 };

typedef enum { SAT_UNKNOWN, SAT_SATISFIED, SAT_IMPOSSIBLE } SatResult;

/* Runs `work` with a new solver, and releases the solver even if the arena runs out meanwhile. */
void sat_with(Arena *arena, void (*work)(Sat *sat, void *context), void *context);

/* The first of `count` new variables, which follow one another. */
int sat_variables(Sat *sat, uint32_t count);

/* At least one of the literals is true. */
void sat_clause(Sat *sat, const int *literals, uint32_t count);
#define SAT_CLAUSE(sat, ...) \
    sat_clause(sat, (const int[]){__VA_ARGS__}, (uint32_t)COUNT_OF(((const int[]){__VA_ARGS__})))

/* At most `most` of the literals are true. It takes about count * most clauses. */
void sat_at_most(Sat *sat, const int *literals, uint32_t count, uint32_t most);

/* Likewise, and sets more_than[j], for each j below `most`, to a literal that is true just when
 * more than j of the literals are. It takes about twice the clauses. */
void sat_count(Sat *sat, const int *literals, uint32_t count, uint32_t most, int *more_than);

/* From `least` to `most` of the literals are true. It takes up to count * count clauses, but lets
 * the solver reason about how many are true in groups of neighbouring literals. */
void sat_between(Sat *sat, const int *literals, uint32_t count, int least, int most);

/* A literal that is true just when both are. */
int sat_and(Sat *sat, int a, int b);

/* Like control_stopped(), but early enough before a deadline to release the solver in time. */
bool sat_stopped(const Sat *sat, const Control *control, const char *stage);

/* Gives up after `conflicts` more conflicts, or once sat_stopped(). It may be called again,
 * with or without more clauses, and keeps what it has learnt. */
SatResult sat_solve(Sat *sat, uint32_t conflicts, const Control *control, const char *stage);

/* After SAT_SATISFIED, and before the next clause. */
bool sat_value(const Sat *sat, int literal);
