/* Files of requests: Accel-Sim traces, NVBit's mem_trace output, and lists of addresses. */
#pragma once

#include "sim/access/lines.h"
#include "sim/access/summary.h"

typedef struct {
    const char *format; /* accelsim, nvbit or addresses */
    MemoryShape shape;
    /* What a list of addresses does not say. */
    Space space;
    uint32_t width;
    uint32_t lanes; /* the most on a line */
    bool store;
} TraceOptions;

/* The format that the start of the text shows. */
const char *gpu_trace_format(const Lines *lines);

/* Reads to the end, and returns the ranked summary, or NULL. */
AccessSummary *gpu_trace_read(Arena *arena, Lines *lines, const TraceOptions *options);
