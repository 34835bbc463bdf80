/* The fast simulator, for runs that nothing observes. */
#pragma once

#include "sim/run/stepper.h"

typedef struct {
    uint32_t hot_after;    /* a bundle that has run this often is worth decoding */
    uint64_t native_after; /* a block that has done this many dispatches is worth compiling */
    bool portable;         /* use no instructions beyond the host's baseline */
    CodeCache *cache;      /* of this program; or NULL */
} FastOptions;

#define FAST_DEFAULTS ((FastOptions){.hot_after = 4, .native_after = 100000})

/* Runs to the end, with the same results and messages as stepper_step() would give. */
bool run_fast(Stepper *stepper, FastOptions options, Diags *diags);
