/* Running a prepared program again on other seeded inputs, and judging each run. */
#pragma once

#include "sched/job/job.h"

/* Trials only read this, so threads may share it. */
typedef struct {
    const Job *job;
    const Result *result; /* with its program and first state */

    /* For a raw program: either a kernel that makes the inputs and states the right result, or the
     * words to fill at random. A re-pack must also agree with its original. */
    const Kernel *against;
    const BufferPiece *const *given; /* --in, by the kernel's buffers */
    MemoryRanges randomized;
} Trials;

/* Readies trials of a kernel's own result. */
bool trials_of_kernel(Arena *arena, Trials *trials, Diags *diags);

/* Readies trials of a raw program against `kernel`. Its buffers are found by name, or, in a
 * program that names none, where the kernel lays them out. */
bool trials_against(Arena *arena, Trials *trials, const Source *kernel, BufferDataList inputs,
                    Diags *diags);

/* Returns false if the run faults or is wrong. */
bool trials_try_seed(Arena *arena, const Trials *trials, uint64_t seed, uint64_t *cycles,
                     Diags *diags);
