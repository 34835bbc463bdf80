/* If-conversion of a raw program's hammock. Each arm writes to shadow words of its own, which lie
 * beyond scratch until they are renamed, and selects then choose:
 *
 *          cond_jump c, on          a' = add a, 1
 *          a = add a, 1       =>    a = select c, a, a'
 *     on:
 */
#pragma once

#include "sched/raw/hammocks.h"
#include "sched/repack/analysis.h"

/* Straight bundles that are being copied out of the author's program. They may be overfull. */
typedef struct {
    Arena *arena;
    Program *program;
    Words copied_from; /* as in a Flow */
} TraceWriter;

/* Adds a slot to the latest bundle. `from` is the author's that it stands for, or NULL. */
void write_slot(TraceWriter *w, const RawAnalysis *analysis, Slot slot, const Slot *from);

/* Empty bundles, until an `op` in the latest bundle has landed. */
void wait_for(TraceWriter *w, Op op);

/* The first of some words beyond the shadow words, which a trace may use: a vector, and two more.
 */
enum { SPARE_WORDS = MAX_LANES + 2 };
uint32_t spare_words(const Machine *machine, uint32_t words_used);

/* The operation that is the flow's jump, or NONE. */
uint32_t flow_jump(const Flow *flow);

/* Whether the machine and the operands allow it. `block` ends in the hammock's branch. */
bool can_merge(const RawAnalysis *analysis, uint32_t block, Hammock hammock);

/* Writes the arms and the selects. Returns whether any word had to be selected. */
bool write_merge(TraceWriter *w, const RawAnalysis *analysis, uint32_t block, Hammock hammock);
