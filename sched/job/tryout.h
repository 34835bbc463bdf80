/* Runs a job again with one change, within a budget. what_if.c chooses the changes. */
#pragma once

#include "sched/driver/budget.h"
#include "sched/job/what_if.h"

/* What a plain run costs for each operation of a Tryout's `size`, beyond the job's own steps. */
enum { STEPS_TO_REPEAT = 700 };

typedef struct {
    Arena *arena;
    const Job *job;
    const Result *result;
    uint64_t size;
    uint64_t run_steps; /* what every trial pays for running the program */
    WhatIfs tried;
    Budget budget;
    bool solving; /* the run in hand uses the exact scheduler */
    bool ended;   /* by a run that failed, as the next would */
} Tryout;

/* Runs the changed job if the budget has the steps that it is expected to take, and notes what it
 * gives. No file is read again, as it may have been a pipe. Returns whether scratch may still hold
 * that run back. */
bool try_change(Tryout *t, WhatIf change, uint64_t steps);
