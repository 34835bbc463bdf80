/* The side exits of a trace. Harmless work may move up past one, and any work may move down. What
 * has moved down is finished by the exit's stub, which replays those cycles of the trace without
 * the later work. Its tail then copies renamed values home, and jumps on:
 *
 *     a = load [0]              a = load [0] | cond_jump c, stub
 *     store [8], a              store [8], a | b = load [1]
 *     cond_jump c, out    =>    …
 *     a = load [1]        stub: store [8], a
 *     …                         jump out
 */
#pragma once

#include "sched/compile/allocate.h"
#include "sched/repack/webs.h"

typedef struct {
    const MachineBlock *block; /* on its engines. Its last instruction is the jump */
    const uint32_t *cycle;
    uint32_t length;
    /* By virtual register: where it lies in one of the trace's, or with a `vreg` of NONE in
     * scratch. */
    const Subreg *places;
} ExitTail;

typedef struct {
    uint32_t jump;   /* the exit's instruction. Those before it are its work */
    uint32_t resume; /* the cycle in which the jump has taken effect */
    Words cycles;    /* those of the trace that the stub replays */
    bool direct;     /* there is no stub: the jump leads straight to the exit's target */
    uint32_t time;   /* from the start of the trace to that target */
} ExitStub;

/* Adds the control dependences. Without `sinks`, no work moves down past a side exit. */
void order_side_exits(Arena *arena, Webs *webs, bool sinks);

/* One for each side exit, or NULL if the machine lacks an operation for them. */
const ExitTail *exit_tails(Arena *arena, const Trace *trace, const Webs *webs);

/* One for each side exit, if the trace's `block` has this schedule. */
const ExitStub *plan_stubs(Arena *arena, const Trace *trace, const MachineBlock *block,
                           const uint32_t *cycle, const ExitTail *tails);

/* Lengthens the lifetimes of what the tails copy, until their stubs are over. */
void keep_exit_values(const Webs *webs, const uint32_t *cycle, Lifetime *lifetimes);
