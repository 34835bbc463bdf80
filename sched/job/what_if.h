/* What a job would give with one thing changed, found by running it again. Advice names a flag only
 * on the strength of such a run.
 *
 * Only changes that could help are tried, and only with what the job has left of its budget. That
 * is counted in steps, so the same job always gets the same answers, unless its deadline or a
 * cancellation ends them early. */
#pragma once

#include "sched/job/job.h"

typedef enum {
    WHAT_IF_SCRATCH,     /* --set scratch=`value` */
    WHAT_IF_SCHEDULER,   /* --scheduler, with the Scheduler `value` */
    WHAT_IF_EFFORT,      /* --effort `value` */
    WHAT_IF_OPTIMIZE,    /* -O */
    WHAT_IF_REPACK,      /* --repack, with at most the effort `value`: more can only gain more */
    WHAT_IF_UNROLL,      /* 'for' in place of the 'loop' at `line` and `column` */
    WHAT_IF_INDEPENDENT, /* 'independent' before the 'loop' at `line` and `column` */
    WHAT_IF_UNITS,       /* --set `key`=`value`: one more unit of `resource` */
    WHAT_IF_NO_DELAY,    /* --set delay_slots=0 */
    WHAT_IF_PIPELINE,    /* without --no-pipeline */
} WhatIfKind;

typedef struct {
    WhatIfKind kind;
    uint32_t value, line, column;
    uint32_t resource;
    const char *key;
    bool hasty; /* with --effort 0 as well, since a search for loop plans takes seconds */
    uint64_t cycles, lower_bound; /* of the changed job; for a loop graph, these speak of the II */
} WhatIf;

typedef ARRAY(WhatIf) WhatIfs;

/* Every change that ran to its end, whether it helped or not, the fastest first. `result` is the
 * job's own. */
WhatIfs what_ifs_try(Arena *arena, const Job *job, const Result *result);

/* The flags that make the change, or NULL if it is only one to the source. */
const char *what_if_flags(Arena *arena, const WhatIf *what_if);

/* Whether the run is far enough above its bound, stalls apart, to ask why. */
bool result_gap_is_notable(const Result *result);
