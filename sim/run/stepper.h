/* The plain simulator: one bundle at a time, with every write waiting out its latency.
 * It defines what a program does, serves observers, and explains faults. */
#pragma once

#include "sim/run/held.h"
#include "sim/run/simulate.h"

typedef ARRAY(Write) Writes;

/* A jump that was taken, and whose delay slots are still running. */
typedef struct {
    uint64_t due; /* the tick in which its target issues */
    const Slot *slot;
    uint32_t target;
} PendingJump;

enum { JUMP_RING = 2 * MAX_DELAY_SLOTS };

/* A queue, the earliest first. */
typedef struct {
    uint32_t first, count;
    PendingJump ring[JUMP_RING];
} PendingJumps;

/* A tick is a cycle in which the machine is not stalled. Latencies and delays count ticks. */
typedef struct {
    Arena *arena; /* for working data */
    Arena *log_arena;
    const Program *program;
    State *state;
    const Control *control;
    uint32_t next; /* the bundle to run; at or past the end once the program has stopped */
    uint64_t tick, stall_cycles;
    uint64_t last_tick;    /* the largest issue tick + latency so far */
    uint64_t free_bundles; /* executed */
    uint64_t empty_cycles; /* the ticks past the end in which a jump was pending */
    uint64_t *executions;  /* for each bundle */
    Writes *landing;       /* landing[t & ring_mask] lands at the end of tick t, in order */
    uint32_t ring_mask;
    Words touched;     /* the memory words of the running bundle */
    bool checks_holds; /* where program_check() cannot */
    HeldUnits held;
    PendingJumps jumps;
} Stepper;

/* At bundle 0 of a valid program. The log of `state` grows in `arena`. */
Stepper *stepper_new(Arena *arena, const Program *program, State *state, const Control *control);

/* One that only keeps what stepper_assign() gives it from `of`, in `state`. */
Stepper *stepper_checkpoint(Arena *arena, const Stepper *of, State *state);

/* Runs the next bundle. Returns false after a fault or at the cycle limit. The last step also
 * lands all writes in flight, and a step that leads past the end also waits for a pending jump.
 * The observer may be NULL; its `bundle` is left to the caller. */
bool stepper_step(Stepper *stepper, const Observer *observer, Diags *diags);

/* The i-th pending jump. */
static inline const PendingJump *stepper_jump(const Stepper *stepper, uint32_t i)
{
    return &stepper->jumps.ring[(stepper->jumps.first + i) % JUMP_RING];
}

/* Notes a jump or halt that issued in `tick` and found `value` in its source. */
static inline void stepper_issue_jump(Stepper *stepper, const Slot *slot, uint64_t tick,
                                      uint32_t value)
{
    PendingJumps *jumps = &stepper->jumps;
    if (slot->op == OP_HALT) {
        stepper->next = NONE;
        jumps->count = 0;
    } else if (value || !jump_is_conditional(slot)) {
        jumps->ring[(jumps->first + jumps->count++) % JUMP_RING] =
            (PendingJump){tick + 1 + stepper->program->machine->delay_slots, slot,
                          slot->op == OP_JUMP_INDIRECT ? value : slot->literal};
    }
}

/* Lets a jump take effect, if one is due in this tick. */
static inline void stepper_follow_jump(Stepper *stepper)
{
    if (stepper->jumps.count == 0 || stepper_jump(stepper, 0)->due != stepper->tick)
        return;
    stepper->next = stepper_jump(stepper, 0)->target;
    stepper->jumps.first++;
    stepper->jumps.count--;
}

/* Past the end of the program: runs empty cycles until a pending jump leads back into it. If none
 * does, the run is over, and every write in flight lands. */
void stepper_pass_end(Stepper *stepper, const Observer *observer);

/* Makes `to` go on from where `from` is. They run one program, on states of one size.
 * Execution counts stay as they are. */
void stepper_assign(Stepper *to, const Stepper *from);

/* The writes that land at the end of the tick that is `wait` ticks from now. */
static inline Writes *stepper_landing(const Stepper *stepper, uint64_t wait)
{
    return &stepper->landing[(stepper->tick + wait) & stepper->ring_mask];
}

static inline bool stepper_done(const Stepper *stepper)
{
    return stepper->next >= stepper->program->bundles.count;
}

/* The cycle in which the next bundle issues. */
static inline uint64_t stepper_cycle(const Stepper *stepper)
{
    return stepper->tick + stepper->stall_cycles;
}

/* The cycles that the run takes if it stops here. */
static inline uint64_t stepper_total_cycles(const Stepper *stepper)
{
    return MAX(stepper->tick, stepper->last_tick) + stepper->stall_cycles;
}

/* False, with a message that names the next bundle, once the control cancels the run. */
bool stepper_continues(const Stepper *stepper, Diags *diags);
