/* Runs code on the host, one instruction at a time, and counts how its lanes are used. */
#pragma once

#include "sched/ir/code.h"

typedef struct {
    uint32_t line;
    uint64_t useful, issued;
} LineLanes;

/* Over the vector operations as written: lanes whose mask was on, against all lanes. */
typedef struct {
    uint64_t useful, issued;
    ARRAY(LineLanes) lines; /* those that waste lanes, the worst first */
} LaneUse;

/* Changes `state` as the compiled program would. `lanes` may be NULL. False after a fault. */
bool code_interpret(Arena *arena, const Code *code, State *state, LaneUse *lanes,
                    const Control *control, Diags *diags);
