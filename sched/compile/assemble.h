/* From scheduled blocks to one program: scratch addresses, bundles and the jumps between blocks. */
#pragma once

#include "sched/compile/compile.h"
#include "sched/compile/function.h"
#include "sched/compile/modulo_expansion.h"

/* A block, fitted into the scratch that is left for it. */
typedef struct {
    const MachineBlock *block; /* reordered or with spills, if that was needed */
    const Graph *graph;
    uint32_t *cycle;
    uint8_t *choice;
    const Decisions *decisions; /* that led to the schedule, if they were asked for */
    uint32_t proven;            /* the scheduler's lower bound for `graph`: a length or an II */
    ModuloExpansion *expansion; /* for a pipelined block */
    uint32_t memory_end;        /* after its spills */
    uint32_t reserve;           /* words of the room that the schedule leaves free */
    bool fragmented;            /* its virtual registers could not be allocated within the room */
    bool scratch_limited;       /* it would have been shorter with more room */
    bool size_limited;          /* a smaller II was refused for the size of its code */
    Op missing;                 /* what the machine lacks for spilling, or OP_NONE */
} ScheduledBlock;

typedef enum { ASSEMBLED, FRAGMENTED, UNMOVABLE } Assembly;

/* Fills in the program, the peak, and what the regions say of their schedules. UNMOVABLE means that
 * the machine has no way to copy a pipelined loop's results. */
Assembly assemble(Arena *arena, const MachineFunction *function, const ScheduledBlock *fitted,
                  Compiled *compiled);
