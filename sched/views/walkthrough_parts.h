/* What a walkthrough can show, and what things are called in it. */
#pragma once

#include "sched/views/walkthrough.h"

/* The result's regions, or else the schedules of its re-pack. Each has its index, title, region
 * and ids. */
WalkParts scheduled_parts(Arena *arena, const Result *result);
