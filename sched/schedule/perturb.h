/* Random changes to a schedule, as keys by which to sort its nodes. */
#pragma once

#include "sched/schedule/trial.h"
#include "sim/support/random.h"

/* Fills `keys`. Returns the direction in which sort_by_key() should settle them. */
Direction perturb(const Graph *graph, const Trial *trial, Random *random, uint32_t *keys);
