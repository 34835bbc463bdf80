/* Register renaming, which removes false dependences, mostly without copies:
 *
 *     a = load [0]           v0 = load [0]
 *     store [2], a     ->    store [2], v0
 *     a = load [1]           v1 = load [1]      need not wait for the store
 *
 * Results that one vector operand reads together must keep their places relative to each other.
 * They form a web, which becomes one of the back end's virtual registers. */
#pragma once

#include "sched/compile/block.h"
#include "sched/repack/trace.h"

typedef enum {
    RENAME_NOTHING,
    RENAME_SPARINGLY, /* only where that takes no more scratch than the author's order needs */
    RENAME_ALL,       /* all but the words that are live on entry or at the end */
    RENAME_AND_COPY,  /* also updates of those words, which are then copied back */
    RENAMING_COUNT
} Renaming;

/* A value that is live at a side exit, and the address where the code there expects it. */
typedef struct {
    Subreg subreg;
    uint32_t home;
} ExitValue;

typedef ARRAY(ExitValue) ExitValues;

typedef struct {
    /* The needed operations. An instruction's `inst` is its operation in the flow. */
    MachineBlock block;
    /* By virtual register: the address where it must stay, or NONE. Those added later are free. */
    Words pinned;
    ExitValues *exit_values; /* by side exit, and each by address */
} Webs;

static inline uint32_t pinned_address(const Webs *webs, uint32_t vreg)
{
    return vreg < webs->pinned.count ? webs->pinned.items[vreg] : NONE;
}

/* The flow's operation, with no virtual registers yet. */
MachineInst minst_of_slot(const Flow *flow, uint32_t op, const Address *address);

/* A side exit's jump stands between the operations of the blocks before it and those after.
 * Returns false if the slots of some bundle cannot be put one after the other. */
bool find_webs(Arena *arena, const Trace *trace, Renaming renaming, Webs *webs);
