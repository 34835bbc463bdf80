/* When the nodes of a schedule issue in the run itself. Jumps and stalls make that differ from
 * their places in the schedule. */
#pragma once

#include "sched/views/facts.h"
#include "sched/views/names.h"

#define NO_CYCLE UINT64_MAX

typedef struct {
    uint64_t **first; /* by region and scheduled node: its first cycle in the window, or NO_CYCLE */
    uint64_t *issues; /* by region: how many of its operations issue in the window */
} RunCycles;

/* Whether each operation issues once, in the cycle that node_cycle() gives. */
bool run_follows_schedule(const Facts *facts);

/* NULL if the program does not run as far as the window's end. */
const RunCycles *run_cycles(Arena *arena, const Facts *facts, Window window, const Control *control,
                            Diags *diags);
