/* Running a prepared program again on other seeded inputs, and judging each run. */
#pragma once

#include "sched/job/baseline.h"

/* Trials only read this, so threads may share it. */
typedef struct {
    const Job *job;
    const Result *result; /* with its program and first state */

    /* For a raw program: either a kernel that makes the inputs and states the right result, or the
     * words to fill at random. A re-pack must also agree with its original. */
    const Kernel *against;
    const BufferPiece *const *given; /* --in, by the kernel's buffers */
    MemoryRanges randomized;
    /* Or NULL. The random words are then its own: without any, the inputs that the job leaves open.
     */
    const Baseline *baseline;
} Trials;

/* Readies trials of a kernel's own result. */
bool trials_of_kernel(Arena *arena, Trials *trials, Diags *diags);

/* Readies trials of a raw program against `kernel`. Its buffers are found by name, or, in a
 * program that names none, where the kernel lays them out. */
bool trials_against(Arena *arena, Trials *trials, const Source *kernel, BufferDataList inputs,
                    Diags *diags);

/* For trials with a baseline: whether there are any words to fill at random. */
bool trials_have_data(Arena *arena, const Trials *trials);

typedef enum {
    TRIAL_FAILED, /* the run faults, is wrong, or breaks a claim */
    TRIAL_PASSED,
    TRIAL_SKIPPED, /* the baseline faults, so this is no input that the programs are meant for */
} TrialOutcome;

TrialOutcome trials_try_seed(Arena *arena, const Trials *trials, uint64_t seed, uint64_t *cycles,
                             Diags *diags);

/* How the program differs from the baseline on a seed. */
Difference trials_difference(Arena *arena, const Trials *trials, uint64_t seed);
