/* What `nvcc -Xptxas -v` says about each kernel that it compiles. */
#pragma once

#include "sim/support/diag.h"

typedef struct {
    const char *name;
    const char *architecture; /* "sm_86" */
    Location at;
    uint32_t registers;
    uint32_t shared;      /* static bytes */
    uint32_t spill_bytes; /* stored */
} CompiledKernel;

typedef ARRAY(CompiledKernel) CompiledKernels;

/* Other lines of a build log are skipped. It fails if there is no kernel. */
bool ptxas_read(Arena *arena, const Source *source, CompiledKernels *kernels, Diags *diags);
