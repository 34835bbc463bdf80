/* The state of a replay, and what one slot does to it. replay.c decides which slots run. */
#pragma once

#include "sched/verify/control_log.h"
#include "sched/verify/memory_log.h"
#include "sched/verify/replay.h"
#include "sched/verify/threads.h"

typedef struct {
    Arena *arena;
    Diags *diags;
    const ReplayPlan *plan;
    const Path *path;
    const Program *program;
    const Machine *machine;

    /* A thread's cells are the scratch, the words for spills, and the parameter words. */
    ThreadPool pool;
    uint32_t first_spill, first_parameter;
    Thread *thread;   /* that is running */
    Thread **waiting; /* by leg */

    const Leg *leg;
    uint32_t steps_left; /* of its work */
    WriteInFlight fork;  /* its jump, with the cycle in which that acts or NONE as the delay */
    MemoryLog memory;    /* of this leg alone: its stores must land before the next one's work */
    ControlLog control;
    uint32_t *pending; /* by instruction: its next step */
    uint32_t latest_effect;

    WritesInFlight *calendar; /* a ring, by the cycle of landing */
    uint32_t ring_mask, cycle, write_count;

    uint32_t bundle;
    bool ran;              /* the bundle has issued, but its cycle has not ended */
    bool unchecked;        /* the bundle ran something that may fault, with unknown sources */
    uint32_t idle_bundles; /* since the last step */
    const Slot *slot;
} PathReplay;

/* Checks the current slot, and posts its writes. */
bool replay_slot(PathReplay *r);

/* What the IR says that a word of an operand holds, in the running thread. */
TaggedWord wanted_cell(const PathReplay *r, Operand operand, uint32_t lane);

uint32_t made_up_input(const PathReplay *r, uint32_t key);
const char *describe_cell(const PathReplay *r, TaggedWord cell);
