/* The memory words that a raw program's accesses may touch. */
#pragma once

#include "sched/ir/address.h"
#include "sched/raw/flow.h"
#include "sim/program/claims.h"

/* The words that one slot touched in a run, ends included. `low > high` if it touched none. */
typedef struct {
    uint32_t low, high;
} Seen;

/* Runs the program from `before`, and returns what each of its slots touched. NULL if the run
 * fails. */
const Seen *addresses_seen(Arena *arena, const Program *program, const State *before,
                           const Control *control);

/* By block, then by operation: NULL unless that is an access. They hold for every input that meets
 * `claims`, which may be NULL. In a block that jumps to its own start, they have their strides. */
const Address ***flow_addresses(Arena *arena, const RawCfg *raw, const Flow *flows,
                                const Claims *claims);

/* The same analysis, kept for questions about traces. */
typedef struct AddressAnalysis AddressAnalysis;
AddressAnalysis *address_analysis(Arena *arena, const RawCfg *raw, const Flow *flows,
                                  const Claims *claims);
const Address *const *block_addresses(const AddressAnalysis *analysis, uint32_t block);

typedef struct {
    uint32_t block; /* with which the trace starts */
    bool loop;      /* it jumps to its own start */
    /* Of such a loop, if it has only one way in: the block to which that leads from earlier ones,
     * and to which only the loop itself jumps back. Otherwise NONE. */
    uint32_t header;
} TraceEntry;

/* For a flow that was copied out of the blocks along one path. */
const Address *const *trace_addresses(Arena *arena, AddressAnalysis *analysis, const Flow *flow,
                                      TraceEntry entry);

/* The words of memory, at constant addresses, whose values are a term of some access's address: the
 * pointers of a header. A word may be listed again. */
Words flow_pointer_words(Arena *arena, const RawCfg *raw, const Flow *flows);

/* A flow's addresses, narrowed to what was seen. They hold where a run touches no more. */
const Address **trusted_addresses(Arena *arena, const Flow *flow, const Address *const *proven,
                                  const Seen *trusted);
