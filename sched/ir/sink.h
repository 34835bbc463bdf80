/* Code sinking for the constants and splats that code_tidy() lifts out of branches, and for the
 * steps of variables. */
#pragma once

#include "sched/ir/code.h"

static inline bool machine_has_one_slot(const Machine *machine)
{
    return machine->issue == 1 || (machine->engine_count == 1 && machine->engines[0].slots == 1);
}

/* A copy of tidy code in which a run makes few constants for the code that it skips. None moves
 * into a loop. */
Code *code_sink_constants(Arena *arena, const Code *code);

/* Takes and gives tidy code; `code` itself if nothing moves. When `pipelining`, loops of one block
 * stay as they are. */
const Code *code_sink_steps(Arena *arena, const Code *code, bool pipelining);
