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

/* The words of memory, at constant addresses, whose values are a term of some access's address: the
 * pointers of a header. A word may be listed again. */
Words flow_pointer_words(Arena *arena, const RawCfg *raw, const Flow *flows);

/* A basic block's addresses, narrowed to what was seen. They hold where a run touches no more. */
const Address **trusted_addresses(Arena *arena, const Flow *flow, const Address *const *proven,
                                  const Seen *trusted);
