/* The dependence equation of two accesses, for distances.c. */
#pragma once

#include "sched/loops/distances.h"
#include "sched/loops/evolution.h"

/* Two accesses, and how far apart they are asked to meet. */
typedef struct {
    uint32_t ids[2];
    Evolution at[2];
    IntegerRange iterations[2][DEEPEST_NEST]; /* of the loops around each */
    Distances distances;
    uint32_t common, steady_depth;
} MeetingQuery;

/* False only if the accesses never meet as asked. */
bool may_have_solution(const LoopTree *tree, const MeetingQuery *question);

static inline IntegerRange iterations_of(const Loop *loop)
{
    return (IntegerRange){0, loop->most == NONE ? FARTHEST : (int64_t)loop->most - 1};
}

static inline const Loop *loop_at(const LoopTree *tree, uint32_t id, uint32_t depth)
{
    return depth < depth_of(tree, id) ? loop_around(tree, id, depth) : NULL;
}
