/* What the readers of GPU traces share. Each reads every line, or stops at a bad one. */
#pragma once

#include "sim/access/gpu_trace.h"
#include "sim/support/map.h"

typedef struct {
    Arena *arena;
    Lines *lines;
    const TraceOptions *options;
    AccessSummary *summary;
    Map sites[2]; /* global and shared, by the reader's own number for an instruction */
    Request request;
    Space space;
    const char *opcode; /* in the current line */
    int opcode_length;
} GpuReader;

void read_accelsim(GpuReader *reader);
void read_nvbit(GpuReader *reader);
void read_address_lists(GpuReader *reader);

/* Reads the opcode field, without looking into it. */
bool read_opcode(GpuReader *reader);

/* Sets the request's width, direction and space from the opcode, once its addresses are known. */
bool decode_opcode(GpuReader *reader);

/* Refuses a request whose bytes pass the end of the address space. */
bool check_addresses(GpuReader *reader);

/* Adds the request to instruction `id`. If that is new, returns it for the caller to name. */
AccessSite *count_request(GpuReader *reader, uint64_t id);
