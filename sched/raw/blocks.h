/* A raw program's basic blocks. Their shape is a Cfg; this adds what is particular to raw programs,
 * where a slow result may still be in flight when its block is left:
 *
 *           x = load [p] | jump on     with a latency of 3, this block's overhang is 2
 *     on:   y = add x, 1               and this one's shadow is 2, so it reads the old x
 *
 * A jump's delay slots belong to its block.
 */
#pragma once

#include "sched/cfg/cfg.h"
#include "sim/program/program.h"

typedef struct {
    uint32_t first, end; /* its bundles */
    uint32_t shadow;     /* cycles at its start in which earlier operations may go on */
    uint32_t overhang;   /* cycles for which operations may go on after it */
    uint32_t wait;       /* the last block's delay slots that lie past the end of the program */
    /* If it is a lead-in, its overhang, which then counts neither as that nor as a shadow. Its code
     * must be joined to a copy of the next block's. */
    uint32_t lead_in;
    /* It shares a jump's delay slots with another block, or has a jump in its own. So control does
     * not leave it by one jump of its own, as it leaves the others. */
    bool overlapped;
    bool continues;    /* its terminator names a block that can follow */
    bool vacuous_jump; /* its jump leads to where the run would go on anyway */
    bool reachable;
    bool missing; /* the file leaves its bundles out, so a run that comes here faults */
} RawBlock;

typedef struct {
    const Program *program;
    Cfg cfg;          /* never empty */
    RawBlock *blocks; /* numbered as in `cfg` */
    /* The blocks from this one on are forks. They have no bundles, and only lead on from an
     * overlapped block that has more than two successors. */
    uint32_t code_blocks;
    uint32_t *block_of; /* by bundle */
    bool indirect;      /* any block may follow another, as after a jump_indirect */
} RawCfg;

/* Only a run can tell where an indirect jump goes: `executions` is its count for each bundle, or
 * NULL. */
RawCfg cfg_by_jumps(Arena *arena, const Program *program, const uint64_t *executions);

/* Also splits off the start or end of a block if results are in flight there, so that as little as
 * possible is rigid. */
RawCfg cfg_by_flight(Arena *arena, const Program *program);

/* Likewise, but with lead-ins: blocks that fall into a label while results are in flight, which
 * nothing touches until they land. `refused` marks the last bundles of those that may not be. */
RawCfg cfg_with_lead_ins(Arena *arena, const Program *program, const bool *refused);

/* Whether its timing is tied to that of other blocks, so that it has to stay as it is. */
static inline bool bb_is_rigid(const RawBlock *bb)
{
    return bb->shadow || (bb->overhang && bb->continues) || bb->missing || bb->overlapped;
}

/* For each bundle, 1 if every run that ends goes through it, and otherwise 0. */
uint64_t *unavoidable_bundles(Arena *arena, const Program *program);
