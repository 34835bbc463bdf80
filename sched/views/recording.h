/* Every operation of a run in its cycle and slot, and what fed it: the timeline of the HTML report
 * and of a Perfetto trace. A program is run again and watched, so its loops are laid out an
 * iteration at a time. A loop graph gets enough iterations to fill its pipeline. */
#pragma once

#include "sched/views/facts.h"
#include "sched/views/names.h"

/* A slot of the program, or a node of a graph file. */
typedef struct {
    const char *id;        /* as node_ids() has it */
    const char *op;        /* NULL where a graph file gave none */
    const Slot *slot;      /* NULL in a graph file */
    uint32_t region, node; /* in the scheduled graph; NONE if it is in none */
    uint32_t line, bundle;
    uint16_t latency;
    uint8_t engine;
    bool overhead;
    /* On its loop's tightest recurrence, or else on one longest chain of its region. */
    bool on_own_chain;
    bool on_critical_path; /* of the run */
} Operation;

/* One execution of an operation. */
typedef struct {
    uint64_t cycle;
    uint64_t iteration; /* since its innermost loop was entered, from 1; 0 outside such a loop */
    uint32_t length;    /* its hold, and any stalls within that */
    uint32_t operation;
    uint32_t slot_index; /* which of its engine's slots */
} Issue;

/* The issue `to` reads what the issue `from` wrote, or follows it along a graph file's edge. */
typedef struct {
    uint32_t from, to;
    bool memory;
} Link;

/* The cycles from `start` up to `end`. */
typedef struct {
    uint64_t start, end;
    uint32_t region; /* that runs in them; NONE for a stall */
} Stretch;

/* A quantity has `value` from `cycle` until its next level. */
typedef struct {
    uint64_t cycle;
    uint32_t value;
} Level;

typedef ARRAY(Stretch) Stretches;
typedef ARRAY(Level) Levels;

typedef struct {
    const Facts *facts;
    uint64_t start, end; /* the cycles that it covers */
    bool cut;            /* it ends early, because more would not fit */
    ARRAY(Operation) operations;
    ARRAY(Issue) issues; /* by rising cycle */
    ARRAY(Link) links;   /* by rising `to`, and `from` is always smaller */
    Stretches regions;   /* empty unless there are several */
    Stretches stalls;
    uint32_t drawn_slots[MAX_ENGINES]; /* the slots to draw: all, or of very many only those used */
    Levels busy[MAX_RESOURCES];        /* the slots or units that are taken */
    Levels live;                       /* words of scratch; empty if that is not known */
    const char ***ids;                 /* from node_ids() */
} Recording;

/* What issues within the window, up to the cycle in which it passes `most_issues`. The result must
 * be scheduled. NULL if its program no longer runs. */
Recording *record(Arena *arena, const Facts *facts, Window window, uint32_t most_issues,
                  const Control *control, Diags *diags);
