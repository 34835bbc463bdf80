/* The cycles of a loop's graph. At a given II, an edge weighs latency - distance * II. */
#pragma once

#include "sched/graph/components.h"

static inline int64_t edge_lag(const Edge *edge, uint32_t ii)
{
    /* No schedule is anywhere near 2^40 cycles long, and sums of such lags cannot overflow. */
    return edge->latency - edge->lead - (int64_t)MIN((uint64_t)edge->distance * ii, 1ULL << 40);
}

typedef struct {
    Words nodes; /* empty if no cycle has any latency */
    uint64_t latency, distance;
} Recurrence;

/* A cycle whose latency / distance, rounded up, is the largest. */
Recurrence critical_recurrence(Arena *arena, const Components *components);

/* The longest chain from each node to the end. The II must be one that every cycle allows. */
int64_t *loop_heights(Arena *arena, const Components *components, uint32_t ii);
