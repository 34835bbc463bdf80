/* A raw program as the baseline of another: both run on one input, and must leave the same results.
 */
#pragma once

#include "sched/job/job.h"
#include "sched/job/last_write.h"
#include "sim/program/buffer_range.h"

typedef struct {
    const Result *result;        /* of its run on the given input */
    ARRAY(BufferRange) compared; /* of its buffers */
    bool compares_log;
} Baseline;

enum { TESTED_SIDE, BASELINE_SIDE };

/* The first element or log entry that differs. */
typedef struct {
    const char *name; /* NULL if there is none */
    struct {
        const Program *program;
        const char *value; /* NULL for an entry that the log lacks */
        LastWrite write;
    } sides[2];
} Difference;

/* Runs the program in `source` on the job's inputs. Of the results, only the ranges in `compared`
 * count; or if there are none, the outputs and the log. NULL if it fails. */
const Baseline *baseline_load(Arena *arena, const Job *job, const Source *source, Strings compared,
                              Diags *diags);

/* Whether the program has the buffers that the comparison needs. */
bool baseline_suits(const Baseline *baseline, const Program *program, Diags *diags);

/* What the baseline leaves of another input, or NULL. It may take only so much longer than it did,
 * since a random word may be a loop's count. */
const State *baseline_run(Arena *arena, const Baseline *baseline, const State *input,
                          const Control *control, Diags *diags);

/* Runs the tested program, which is prepared, on the `input` of which the baseline left `want`.
 * Returns what it leaves, or NULL if it faults, breaks a claim or differs. */
const State *baseline_test(Arena *arena, const Baseline *baseline, const Result *tested,
                           const State *input, const State *want, const Control *control,
                           RunStats *stats, Difference *difference, Diags *diags);
