/* Which operations the bound called "critical path" speaks of. Every view marks these, and no
 * others, under that name. */
#pragma once

#include "sched/job/job.h"

typedef enum {
    CHAIN_NONE,
    CHAIN_LONGEST,     /* one longest chain of latencies through a region */
    CHAIN_ALL_LONGEST, /* that one, and all that tie with it */
    CHAIN_RECURRENCE,  /* a loop's tightest recurrence */
} ChainKind;

/* What the run's critical path is within a region. It lies in only one. */
ChainKind critical_path_in(const Result *result, const ScheduledRegion *region);

/* For each node of the region's essential graph, whether it lies on such a chain. */
bool *chain_nodes(Arena *arena, const ScheduledRegion *region, ChainKind kind);

/* Whether an edge between two of those nodes is a link of the chain. */
bool chain_has_edge(const ScheduledRegion *region, ChainKind kind, const Edge *edge);
