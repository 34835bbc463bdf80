/* The roofline: speed is at most the peak, and at most bandwidth times intensity.
 * For a device, rates are per second. For a simulated program they are per cycle. */
#pragma once

#include "sim/program/program.h"

typedef struct {
    double peak, bandwidth; /* operations and bytes */
    double intensity;       /* operations for each byte; infinite without bytes */
    double ridge, attainable;
    bool memory_bound;

    bool measured; /* it is a program's, and the rest is set */
    uint64_t operations, bytes, cycles, stall_cycles;
    double achieved;
    /* The least cycles for its own instructions, which may be narrower than the machine's widest,
     * or use only some engines. Those for memory include the stalls. They give a lower roof. */
    uint64_t compute_cycles, memory_cycles;
} Roofline;

Roofline roofline_of(double peak, double bandwidth, double intensity);

/* `waste` is the bytes moved for each useful one. */
double transfer_seconds(double bytes, double waste, double bandwidth);

/* Runs the program on a copy of `before`. Each lane of arithmetic is one operation, and overhead is
 * none. Every word loaded or stored counts, but banks and sectors serve a word once to a bundle.
 * The peak and the bandwidth have every slot that could serve doing so, at its widest. */
bool roofline_measure(Arena *arena, const Program *program, const State *before,
                      const Control *control, Roofline *roofline, Diags *diags);
