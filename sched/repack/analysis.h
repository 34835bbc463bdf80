/* What the re-packer knows about the author's program, by basic block. */
#pragma once

#include "sched/raw/live.h"
#include "sched/repack/repack.h"

typedef struct {
    const Program *program;
    RawCfg raw;
    const Flow *flows;
    RawLiveness live;
    AddressAnalysis *addresses;
    Words *predecessors; /* those that a run can reach, each once */
    /* How often the given run went through it. Without a run, 1 if it can be reached. */
    uint64_t *executions;
    bool ran;
    uint32_t words_used; /* no slot touches scratch from here on */
    uint32_t *word_at;   /* for flow_trace(), with room for a trace's own words */
} RawAnalysis;

/* Returns false if the program is too large to tell what is live. It must have no indirect jump. */
bool analyze_raw(Arena *arena, RawCfg raw, const RepackOptions *options, RawAnalysis *analysis);

/* The first bundle of a block, or the number of bundles for CFG_EXIT. */
static inline uint32_t block_bundle(const RawAnalysis *analysis, uint32_t block)
{
    return block == CFG_EXIT ? analysis->program->bundles.count : analysis->raw.blocks[block].first;
}
