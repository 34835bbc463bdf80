/* A piece of the new program that has no place yet. It is entered at its first bundle. */
#pragma once

#include "sched/repack/arrange.h"
#include "sched/repack/logged.h"

/* A jump's literal is a bundle of its own fragment, or this plus a bundle of the author's. */
#define AUTHORS_BUNDLE (1U << 31)

typedef struct {
    Arena *arena;
    const Program *old;
    Program code;
    Words moved_into; /* scratch words in which renaming has put some value */
    Spread spread;
    bool scratch_limited;
    double cost;           /* as in an Arrangement */
    uint32_t extra_cycles; /* as in a Match */
    bool pipelined;
    ScheduledRegions logged;
} Fragment;

/* It lives in a child of `arena`, its own `arena`. */
Fragment *fragment_new(Arena *arena, const Program *old);

/* The author's bundles, less the dead work and those that are free. */
void fragment_add_block(Fragment *f, const Flow *flow, const FlowLiveness *life);

/* The trace, followed by the stubs of its side exits. Unless `falls_to` is NONE, the way on from
 * its end jumps to that bundle of the author's, which jump_to() must be able to. */
void fragment_add_trace(Fragment *f, const Trace *trace, const Arrangement *a, uint32_t falls_to);

/* An overhead jump in a bundle of its own, with its delay slots. Returns its slot. */
uint32_t fragment_add_jump(Fragment *f, Slot jump);

/* Adds an origin for each instruction, and returns the first. */
uint32_t fragment_add_origins(Fragment *f, const Flow *flow, const MachineBlock *block);

/* Appends it to a program. Jumps to the author's bundles stay as they are. */
void fragment_place(Arena *arena, const Fragment *f, Program *program);
