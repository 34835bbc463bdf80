/* The cost of divergence: a little language of branches and work, run by groups of lanes that
 * share one instruction stream. docs/memory-and-warps.md defines it. */
#pragma once

#include "sim/support/control.h"

/* One statement can add 10^15 lane-cycles, so 64 bits are too few. Arenas align to 8 bytes. */
__extension__ typedef unsigned __int128 WarpCount __attribute__((aligned(8)));

typedef struct {
    WarpCount cycles, useful;
    uint32_t lanes, branches, divergent;
} WarpCost;

/* What one line printed: a message, or else the result of a `run`. */
typedef struct {
    uint32_t line;
    const char *message;
    bool bad_statement; /* the message is about the statement itself, and not a refusal to run */
    uint32_t threads, width;
    ARRAY(WarpCost) groups;
    WarpCost total;
} WarpEvent;

typedef ARRAY(WarpEvent) WarpEvents;

/* Mistakes in the program are events. It fails only at a size limit. */
bool warp_run(Arena *arena, const Source *source, const Control *control, WarpEvents *events,
              Diags *diags);

/* In tenths of a percent, with halves rounded up. */
uint32_t warp_utilization(const WarpCost *cost, uint32_t width);

const char *warp_count_text(Arena *arena, WarpCount count);
