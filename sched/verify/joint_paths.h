/* Every path through the new bundles of a match that crosses jumps, beside the original's. */
#pragma once

#include "sched/verify/equivalence.h"
#include "sched/verify/symbolic.h"

typedef struct {
    const Match *match;
    uint32_t new_end;      /* of the match's bundles */
    Symbolic *runs[SIDES]; /* just started, and they ignore jumps */
    uint32_t longest_latency;
    /* From the jump of a branch that any match merges to its join. On its way to where the new side
     * is, the original may pass through matches that have no new bundles. */
    const Map *all_joins;

    void *context;
    /* Where the original must be when the new side leaves for `new_bundle`, or NONE. */
    uint32_t (*counterpart)(void *context, uint32_t new_bundle);
    /* Called at the end of each path, with nothing in flight. Returns what differs, or NULL. */
    const char *(*compare)(void *context, uint32_t old_bundle);
} JointPaths;

/* What is wrong on some path, or NULL. */
const char *joint_paths_fault(Arena *arena, const JointPaths *paths);
