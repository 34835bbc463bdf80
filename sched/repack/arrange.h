/* Arranging a trace: renaming, scheduling and allocating it again. */
#pragma once

#include "sched/repack/side_exits.h"
#include "sched/repack/spread.h"
#include "sched/schedule/schedule.h"

typedef struct {
    const Trace *trace;
    uint32_t kept_words; /* nothing is moved into these, from address 0 */
    bool balance;        /* move work to idle engines */
    ScheduleOptions schedule;
    bool finish_trials; /* the deadline does not stop the quick trials */
    /* The search is given up unless the quick trials come to at most this length, and to less than
     * this cost. */
    uint32_t most_length;
    double cost_to_beat;
} ArrangeTask;

typedef struct {
    Webs webs;
    Spread spread;
    const ExitTail *tails;      /* by side exit */
    const uint32_t *cycle;      /* by instruction */
    const Graph *graph;         /* that those cycles satisfy */
    const uint8_t *choice;      /* for node_engine() */
    const Decisions *decisions; /* that led to the cycles, if they were asked for */
    const uint32_t *addresses;  /* by virtual register */
    uint32_t bundles;
    uint32_t length;      /* the bundles; or if the run ends here, until the last result lands */
    double cost;          /* the cycles to each way out, times how often the run takes that */
    bool scratch_limited; /* it would have been shorter with more room */
} Arrangement;

/* The task's options for a quick trial. With them, an arrangement ends after its first stage. */
ScheduleOptions quick_options(const ArrangeTask *task, const uint32_t *hint);

/* The cheapest that it finds that misses no side exit's deadline, or NULL. `timely_exits` is raised
 * to the most side exits, from the first on, that a schedule which did miss one was in time for. */
const Arrangement *arrange_trace(Arena *arena, const ArrangeTask *task, uint32_t *timely_exits);
