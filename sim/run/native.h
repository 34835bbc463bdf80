/* Micro-operations as the host's own machine code.
 *
 * A long block defeats the host's branch predictor, and then dispatch takes most of the time.
 * Straight code has no dispatch. Only x86-64 with AVX2 has this path, and nothing depends on it. */
#pragma once

#include "sim/run/micro.h"
#include "sim/support/arena.h"

typedef struct {
    MicroRunner *runner; /* NULL if the host cannot, or may not, run new code */
    void *pages;
    size_t size;
} NativeCode;

/* A runner for this one code. It needs `arena` to live, and its pages need native_free(). */
NativeCode native_compile(Arena *arena, const MicroCode *code);
void native_free(NativeCode native);
