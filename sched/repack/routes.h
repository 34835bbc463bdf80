/* Trace selection (Fisher, 1981): which blocks are re-packed as one. A route is entered only at its
 * head. A block that can also be reached from elsewhere is duplicated into it, as in a superblock
 * (Hwu et al., 1993). */
#pragma once

#include "sched/raw/hammocks.h"
#include "sched/repack/analysis.h"

/* How a block of a route ends. */
typedef enum {
    STEP_ON,        /* there is one way on */
    STEP_MERGE,     /* both arms of its hammock run, and the route goes on from the join */
    STEP_SIDE_EXIT, /* the route takes the likelier way, and is left by the other */
    STEP_BRANCH,    /* the route ends in its branch */
} StepKind;

typedef struct {
    uint32_t block;
    StepKind kind;
    uint32_t next; /* the block that follows on the route, or after it, or CFG_EXIT */
    Hammock hammock;
    double weight;   /* how often the run is taken to come here by this route */
    double taken;    /* the share of that which takes its conditional jump */
    bool duplicated; /* the block is also reached from outside the route */
} Step;

typedef ARRAY(Step) Route;

typedef struct {
    uint32_t most_steps;
    bool merges, side_exits;
    const bool *is_head; /* by block: it gets code of its own in any case */
} RouteLimits;

/* From a block that is not rigid, which the run enters `weight` times. */
Route select_route(Arena *arena, const RawAnalysis *analysis, uint32_t head, double weight,
                   RouteLimits limits);

/* The way of a step's branch that is not `next`. */
uint32_t step_other_way(const RawAnalysis *analysis, const Step *step);

/* Whether it has no side exit, and ends in a choice between its head and `next`. */
bool route_is_loop(const RawAnalysis *analysis, Route route);

/* As in a TraceEntry, for a route that is a loop. */
uint32_t loop_header(const RawAnalysis *analysis, Route route);

/* At least as often as the run enters a route that is a loop. */
uint64_t loop_entries(const RawAnalysis *analysis, Route route);
