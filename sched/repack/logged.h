/* For --steps: the schedules that a re-pack has used, with the decisions behind them. They are not
 * the result's regions, which are the basic blocks of the finished program. */
#pragma once

#include "sched/compile/compile.h"

/* Adds a copy of `schedule`, unless it has no decisions or repeats the last. It needs its graph,
 * cycles, choices, decisions, first bundle and any II. Node v is origin `first_origin` + v. The
 * copy lives with the decisions, and the list in `arena`. */
void log_schedule(Arena *arena, ScheduledRegions *logged, ScheduledRegion schedule,
                  uint32_t first_origin);

/* Moves those of a fragment of so many bundles to the end of `program`, where it is about to go. */
void place_logged(Arena *arena, ScheduledRegions of_fragment, uint32_t bundles,
                  const Program *program, ScheduledRegions *all);
