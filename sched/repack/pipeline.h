/* Software pipelining of a trace that is a loop, by the compiler's own modulo scheduler. */
#pragma once

#include "sched/repack/fragment.h"

typedef struct {
    ArrangeTask body; /* its trace, and how to schedule that. Its limits do not apply */
    const RawAnalysis *analysis;
    Route route;
    uint32_t falls_to; /* as for fragment_add_trace() */
    double cost_to_beat;
} PipelineTask;

/* The cheapest pipelined loop that it finds, or NULL if that does not beat the cost. */
Fragment *pipeline_loop(Arena *arena, const PipelineTask *task);
