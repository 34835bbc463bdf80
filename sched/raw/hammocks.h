/* Branches that if-conversion can remove: a triangle or a diamond whose arms only compute words. */
#pragma once

#include "sched/raw/flow.h"

typedef struct {
    uint32_t arms[2]; /* the blocks where it is taken and where not; NONE for a way without one */
    uint32_t join;
} Hammock;

/* Whether block `p` ends in such a branch. */
bool find_hammock(const RawCfg *raw, const Flow *flows, uint32_t p, Hammock *hammock);

/* Whether it does no harm to run the operation where the author would not have. */
static inline bool op_is_harmless(const Machine *machine, Op op)
{
    return op_is_pure(op) && !op_may_fault(machine, op);
}
