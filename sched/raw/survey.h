/* A raw program as it is written: its graphs, bounds and use of scratch, block by block. */
#pragma once

#include "sched/compile/compile.h"
#include "sim/program/claims.h"

typedef struct {
    ScheduledRegions regions;
    uint32_t scratch_peak; /* the most words that hold a value at once, in the regions that ran */
    uint64_t dead_ops;     /* executed, though memory, the log and the kept words would not tell */
} Survey;

typedef struct {
    const uint64_t *executions; /* of each bundle */
    uint32_t kept_words;        /* the scratch words from address 0 that are results */
    BoundsDepth depth;
    const Control *control;
    const Claims *claims;  /* or NULL */
    bool without_dead_ops; /* the bounds leave them out */
} SurveyOptions;

/* A node's origin is its slot's. */
Survey program_survey(Arena *arena, const Program *program, SurveyOptions options);
