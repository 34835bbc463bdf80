/* What is behind a result handle. */
#pragma once

#include "sched/api/vliw.h"
#include "sched/job/job.h"

struct vliw_result {
    Arena *arena; /* a root, which holds this too */
    Control control;
    const Result *result;
    ARRAY(vliw_engine) engines;
    ARRAY(vliw_loop) loops;
    ARRAY(vliw_operation) operations;
};

/* Fills in the arrays from `result`. */
void describe_result(vliw_result *handle);
