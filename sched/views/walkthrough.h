/* --steps: the log of `list`, played back as steps. A step is one placement, with the ready list
 * that it chose from and the reservation table that it left. Text, JSON and HTML all start here.
 *
 * A long log is cut to a number of steps. The parts that take most of the run get them first, and
 * the attempt that was kept always shows its last step. */
#pragma once

#include "sched/heuristic/decisions.h"
#include "sched/views/names.h"

/* A node that takes a unit of a resource in some row. */
typedef struct {
    uint32_t node;
    bool holding; /* it took the unit in an earlier cycle */
} Occupant;

typedef ARRAY(Occupant) Occupants;

typedef struct {
    uint32_t number; /* within its attempt, from 1 */
    uint32_t node, cycle, earliest, engine;
    Words ready; /* the most urgent of them, and always `node` */
    uint32_t ready_count;
    uint32_t previous_cycle; /* of the step before, or NONE */
    uint32_t left_over;      /* how many were ready in that cycle, and stayed behind */
    uint32_t passed_over;    /* how many were more urgent than `node` */
    Words evicted, evicted_early, moved;
    uint32_t first_row, row_count; /* of the table, around `cycle` */
    Occupants *cells;              /* by row, and then by the part's resources */
    const char *text;
} WalkStep;

typedef struct {
    const LoggedAttempt *logged;
    bool kept;
    ARRAY(WalkStep) steps;
    const char *title, *rule, *outcome;
} WalkAttempt;

/* A block or loop that `list` has scheduled. */
typedef struct {
    uint32_t index; /* of the result's region that holds it, or most of it */
    const char *title;
    const ScheduledRegion *region;
    const char **ids, **labels; /* by node: "x#2", and "store x#2" */
    Words resources;            /* that its nodes may take */
    ARRAY(WalkAttempt) attempts;
    /* Where the kept attempt left each node, and the nodes that the final schedule has elsewhere.
     */
    uint32_t *cycle;
    uint8_t *choice;
    Words changed;
    const char *ending;
} WalkPart;

typedef ARRAY(WalkPart) WalkParts;

typedef struct {
    WalkParts parts;
    uint32_t parts_left_out;
    const char *note; /* what is not shown, and how to see it; or NULL */
} Walkthrough;

/* The steps that a text shows, and that the JSON and the page hold. */
enum { MOST_TEXT_STEPS = 120, MOST_STORED_STEPS = 1000 };

/* The window is that of `vliw schedule`: cycles, or bundles in a program with jumps. It picks the
 * steps of blocks, and whole loops. */
const Walkthrough *walkthrough_of(Arena *arena, const Result *result, Window window,
                                  uint32_t most_steps);

/* The row of its table in which a step issues. */
static inline uint32_t step_row(const WalkAttempt *attempt, const WalkStep *step)
{
    return attempt->logged->ii ? step->cycle % attempt->logged->ii : step->cycle;
}

static inline const Occupants *step_cell(const WalkPart *part, const WalkStep *step, uint32_t row,
                                         uint32_t column)
{
    return &step->cells[(size_t)row * part->resources.count + column];
}
