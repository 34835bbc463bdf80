/* What the back end makes of lowered code: a program, and its regions with their schedules. */
#pragma once

#include "sched/bounds/bounds.h"
#include "sched/ir/code.h"
#include "sched/schedule/modulo.h"

/* A stretch without jumps, as it was scheduled: a block, or the body of an innermost loop. */
typedef struct {
    const Graph *graph; /* with the overhead and the reuse of words that the schedule honours */
    const uint32_t *cycle;
    const uint8_t *choice;      /* for node_engine() */
    const Decisions *decisions; /* of `list`, if the job asked for them; or NULL */
    uint32_t length;
    uint32_t depth; /* the loops around it, itself included */
    uint32_t line;  /* of the innermost of those */
    uint32_t first_bundle, bundle_count;
    uint32_t pinned_words; /* live throughout, besides the graph's values */
    const uint32_t *live;  /* the live words in each cycle, if the graph has no values; or NULL */
    uint64_t executions;   /* how often the run went through it */

    /* Its work and true dependences alone. Bounds come from this. It may be `graph` itself. */
    const Graph *essential;
    uint32_t start; /* in a kernel, the control instruction that it follows; NONE for the first */
    const uint32_t *insts; /* in a kernel, the instruction of each of its nodes; otherwise NULL */
    Bounds bounds;
    uint32_t lower_bound; /* proven for `essential` by any means */

    /* For a loop body; `ii` is 0 otherwise. */
    uint32_t ii, lower_ii, stages, unroll;
    LoopBounds loop;   /* of `essential` */
    uint64_t entries;  /* how often the run entered the loop */
    bool size_limited; /* a smaller II would have passed MOST_LOOP_SLOTS */

    /* Origins for counting, or NONE. */
    uint32_t iteration_origin; /* it runs once an execution, where the first bundle does not */
    uint32_t skip_origin;      /* it runs whenever the region's conditional jump is not taken */
} ScheduledRegion;

typedef ARRAY(ScheduledRegion) ScheduledRegions;

typedef struct {
    const Code *code;
    Program *program;
    ScheduledRegions regions;
    uint32_t scratch_peak;
    bool scratch_limited; /* scratch forced spills, a larger II or a longer schedule */
    uint64_t cycles;      /* exact without jumps; otherwise an estimate */
    const char *dump;     /* the back end's stages, for --dump-after; or NULL */
} Compiled;
