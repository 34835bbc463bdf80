/* The memory behaviour of a program, from watching it run. Addresses are turned into bytes.
 *
 * Its requests are its vector loads and stores, gathers and scatters. One that was compiled into
 * a word access for each lane is put together again. Plain word accesses count as `other`, but
 * have strides and reuse. Spills, reloads and masked-off lanes are left out. */
#pragma once

#include "sim/access/strides.h"
#include "sim/access/summary.h"
#include "sim/program/program.h"

typedef struct {
    uint64_t accesses, distinct; /* words */
} Reuse;

typedef struct {
    uint32_t step; /* the round of the innermost unrolled loop */
    Reuse reuse;
} StepReuse;

/* One place in the source, with one buffer. */
typedef struct {
    const char *name;
    uint32_t line, column;
    Reuse reuse;
    uint64_t stall_cycles;  /* that it adds to those of the slots before it in its bundle */
    ARRAY(StepReuse) steps; /* rising */
} SiteReuse;

typedef ARRAY(SiteReuse) ReuseList;

/* The loads of one buffer, from anywhere in the source. */
typedef struct {
    const char *name;
    Reuse reuse;
    uint32_t sites;
} BufferReuse;

typedef struct {
    AccessSummary summary;
    StrideProfile *strides;
    ReuseList reuse;          /* in source order */
    ARRAY(BufferReuse) loads; /* by buffer */
    uint64_t cycles, stall_cycles;
} MemoryProfile;

/* The machine's banks and sectors. Without sectors of its own, it gets a GPU's. */
MemoryShape machine_memory_shape(const Machine *machine);

/* Runs the program on a copy of `before`. NULL after a fault. */
MemoryProfile *profile_memory(Arena *arena, const Program *program, const State *before,
                              MemoryShape shape, const Control *control, Diags *diags);
