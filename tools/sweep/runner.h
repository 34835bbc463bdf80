/* Running a sweep's pending points on several threads. */
#pragma once

#include "tools/sweep/plan.h"
#include "tools/sweep/store.h"

typedef struct {
    unsigned jobs;
    uint32_t shard, shards; /* it runs the points whose index is `shard` modulo `shards` */
    SaveFile *save;         /* or NULL */
} RunOptions;

/* Ctrl-C leaves the unfinished points pending. Returns false only if saving fails. */
bool sweep_run(Sweep *sweep, const Plan *plan, const RunOptions *options, Diags *diags);
