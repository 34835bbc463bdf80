/* A trace: the blocks of a route, as one straight flow. Unconditional jumps are gone, hammocks are
 * merged, and the branches that remain before its end are side exits. A basic block is a trace too.
 * A jump's literal is a bundle of the author's program. */
#pragma once

#include "sched/repack/routes.h"

typedef struct {
    uint32_t end;      /* the operations below this one come before it */
    uint32_t target;   /* a block, or CFG_EXIT */
    Slot leave;        /* jump_to() that */
    bool when_taken;   /* otherwise the trace follows the jump, and the exit falls through */
    Words values;      /* of the flow, that are live there; by address */
    uint32_t deadline; /* the fewest cycles that the author's blocks take up to there */
    double weight;     /* how often the run leaves by it */
} SideExit;

typedef struct {
    const Flow *flow;
    const FlowLiveness *life;
    const Address *const *addresses;
    Words reserved; /* the addresses of the words that are live on entry or at a side exit */
    ARRAY(SideExit) exits;
    uint32_t deadline; /* as for a side exit, of its end */
    double weight;     /* likewise, but above 0 */
    bool falls;        /* it may go on with the bundle that follows it */
} Trace;

/* The block as it is, with a weight of 1. */
Trace block_trace(Arena *arena, const RawAnalysis *analysis, uint32_t block);

/* With `jumps_out`, a route that ends in neither a branch nor a halt gets a jump to its `next`. One
 * with side exits must have it. Returns false if the machine lacks an operation for it. */
bool route_trace(Arena *arena, const RawAnalysis *analysis, Route route, bool jumps_out,
                 Trace *trace);

/* An unconditional jump to a bundle of the author's program, or a halt for its end. Its `op` is
 * OP_NONE if the machine has none that is over when it takes effect. */
Slot jump_to(const Program *program, uint32_t bundle);
