/* A cost model for if-conversion that needs no compilation, so it suits code of any size. */
#pragma once

#include "sched/ir/code.h"

typedef struct BranchModel BranchModel;

/* For tidy code with a profile, not yet lowered. Unless it is `pipelining`, no loop gains by
 * overlap. */
BranchModel *branch_model_new(Arena *arena, const Code *code, bool pipelining);

/* By instruction, the constructs that are better if-converted. A loop that then loses its last
 * branch is taken to run `loop_gain` times as fast as pipelining alone makes it. */
bool *model_choose(Arena *arena, BranchModel *model, double loop_gain);

/* The cycles of a run, roughly. `converted` is as above, or NULL for all. */
double model_cycles(BranchModel *model, const bool *converted);
