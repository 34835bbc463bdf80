/* Choosing the code for a head: a block at which the new program can be entered. */
#pragma once

#include "sched/repack/fragment.h"

typedef struct {
    Fragment *fragment;
    Route route; /* empty if it is the head's block alone, with the author's own ways out */
    bool falls;  /* the code of the route's last `next` must follow it */
    bool trusted;
} Region;

typedef struct RegionPlanner RegionPlanner;

/* `is_head` is by block, and may gain entries between the calls below. */
RegionPlanner *region_planner(Arena *arena, const RawAnalysis *analysis,
                              const RepackOptions *options, const bool *is_head);

/* The run enters the head's code about `weight` times. With `jumps_out`, no region `falls`. For a
 * lead-in, a region without a route is of no use. */
Region plan_region(RegionPlanner *planner, uint32_t head, double weight, bool jumps_out);

/* Whether some accesses that ran have kept their order only because they may alias. */
bool planner_met_may_alias(const RegionPlanner *planner);
