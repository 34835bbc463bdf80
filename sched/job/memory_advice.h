/* Advice on a re-pack's memory order: the accesses whose order costs most, and claims that have
 * been tried and help. */
#pragma once

#include "sched/job/job.h"

typedef struct {
    const Slot *slot;    /* of the original, in the group's costliest pair */
    MemoryRange touched; /* in this run, by this side of all its pairs */
} CostlyAccess;

/* The pairs of accesses with the same kinds and the same areas of memory. */
typedef struct {
    CostlyAccess earlier, later;
    uint32_t pairs;
    uint64_t cycles; /* as in an OrderCost */
} CostlyOrder;

typedef struct MemoryAdvice {
    ARRAY(CostlyOrder) costliest; /* a few, in falling order */
    Strings fixed, regions;       /* claims to add; none unless they helped */
    uint64_t cycles;              /* with those, perhaps at a lower effort */
} MemoryAdvice;

/* For a re-pack that ran. NULL if there is nothing to say. */
const MemoryAdvice *memory_advice(Arena *arena, const Job *job, const Result *result);
