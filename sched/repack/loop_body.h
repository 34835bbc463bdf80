/* A trace that is a loop, as the body that the compiler's modulo scheduler takes: every word has
 * one writer, and a read of what the word held on entry is one of the iteration before.
 *
 *     a = load [i]              v0 = load [i of the iteration before]
 *     a = add a, 1        =>    v1 = add v0, 1
 *     i = add i, 1              i = add (i of the iteration before), 1
 */
#pragma once

#include "sched/compile/block.h"
#include "sched/repack/trace.h"

typedef struct {
    MachineBlock block; /* an instruction's `inst` is its operation in the flow */
    Words homes;        /* by virtual register: the author's address of a global one */
} LoopBody;

/* `after` is the block that follows the loop. Returns false if it cannot be pipelined. */
bool loop_body(Arena *arena, const RawAnalysis *analysis, const Trace *trace, uint32_t after,
               LoopBody *body);
