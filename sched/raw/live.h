/* Which operations and values of a raw program matter, over the whole control-flow graph. */
#pragma once

#include "sched/cfg/liveness.h"
#include "sched/raw/flow.h"
#include "sim/support/map.h"

typedef struct {
    bool *needed;       /* by operation */
    bool *used;         /* by value: a needed operation reads it, or it outlives the block */
    bool *live_out;     /* by word: its last value outlives the block */
    const uint64_t *in; /* a bit for each shared word that is live on entry */
    uint32_t passing;   /* how many words are live through the block, which does not touch them */
} FlowLiveness;

typedef struct {
    Words shared; /* the addresses of the words that may be live between blocks */
    Map bit_of;   /* from an address into `shared` */
    uint32_t kept_words;
    FlowLiveness *blocks;
    bool exact; /* otherwise every shared word counts as live everywhere */
} RawLiveness;

/* By value: whether its own lane leads to an effect or outlives the block. This is finer than
 * `used`, which takes in every lane that a needed vector operation reads. A dead operation counts
 * in a bound, so all that it makes is taken to be demanded. */
bool *flow_demanded_values(Arena *arena, const Flow *flow, const FlowLiveness *life);

/* Whether the word is live on entry to `block`, which may be CFG_EXIT. */
bool word_is_live(const RawLiveness *live, uint32_t block, uint32_t address);

/* For a flow that is no block of the program, given the words that outlive it and other values
 * that are wanted. It has no `in`. */
FlowLiveness flow_liveness(Arena *arena, const Flow *flow, const bool *live_out, Words wanted);

/* An operation is needed if it has an effect, which a vacuous jump has not, or if a needed one
 * reads its result. All those of a rigid block are. The `kept_words` from address 0 are read when
 * the run ends. */
RawLiveness raw_liveness(Arena *arena, const RawCfg *raw, const Flow *flows, uint32_t kept_words,
                         const Control *control);
