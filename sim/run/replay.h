/* A run that can go backwards. It keeps a few checkpoints, and steps forwards from one of them. */
#pragma once

#include "sim/run/stepper.h"

typedef struct Replay Replay;

Replay *replay_new(Arena *arena, const Program *program, const State *before,
                   const Control *control);

/* The present, and how many bundles have run to reach it. */
const Stepper *replay_now(const Replay *replay);
uint64_t replay_steps(const Replay *replay);

/* Like stepper_step(), but after a fault the present is still just before the bundle. */
bool replay_step(Replay *replay, const Observer *observer, Diags *diags);

/* Goes back to when `steps` bundles had run. */
void replay_rewind(Replay *replay, uint64_t steps);

/* If `cycle` is not in the future, goes back to some time before any bundle issued in it. */
void replay_rewind_before(Replay *replay, uint64_t cycle);

/* Shows the past to `observer` again in stretches, the latest first, until one of them has set
 * `*found` or none is left. Each stretch runs forwards. */
void replay_search(Replay *replay, const Observer *observer, const bool *found);
