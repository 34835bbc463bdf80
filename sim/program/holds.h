/* Slots that stay taken after their operation has issued. */
#pragma once

#include "sim/program/program.h"

/* For each bundle, the most slots of `engine` that earlier bundles still hold, on any path that
 * has no indirect jump. NULL if none of the engine's operations holds its slot. */
uint32_t *held_slots(Arena *arena, const Program *program, uint32_t engine);

/* Whether only a run can tell if the holds are kept, since an indirect jump may carry one along. */
bool holds_depend_on_run(const Program *program);
