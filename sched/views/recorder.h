/* What recording a program and recording a graph have in common.
 * It counts in ticks, the cycles in which the machine is not stalled, until it finishes. */
#pragma once

#include "sched/views/recording.h"
#include "sched/views/slot_picker.h"

/* A slot, or a unit of a shared resource, that is taken from tick `start` up to `end`. */
typedef struct {
    uint64_t start, end;
    uint32_t resource;
} Hold;

/* From `tick` on, cycles are `total` ahead of ticks. */
typedef struct {
    uint64_t tick, total;
} Delay;

/* By scheduled node, as in Operation. */
typedef struct {
    const bool *own, *critical;
} RegionChains;

typedef struct {
    Arena *arena, *tmp;
    const Result *result;
    Recording *out;
    Window window;
    uint32_t most_issues;
    bool open;            /* the window has begun */
    RegionChains *chains; /* by region; each is made when first needed */
    SlotPicker pickers[MAX_ENGINES];
    ARRAY(Hold) holds;
    ARRAY(Hold) early; /* of shared resources, by operations that issued before the window */
    ARRAY(Delay) delays;
} Recorder;

/* Begins the window, with the slots that earlier operations still hold. */
void recorder_open(Recorder *r, uint64_t tick, uint64_t stall_cycles);

/* Whether there is no room for another cycle. If so, the recording is cut at `cycle`. */
bool recorder_full(Recorder *r, uint64_t cycle);

/* The operation of a scheduled node, without a slot. */
Operation recorder_node(Recorder *r, uint32_t region, uint32_t node);

/* Adds an issue whose cycle is a tick, and whose length is a hold. */
void recorder_add(Recorder *r, Issue issue);

/* Notes the shared resources that an operation takes, whether or not the window has begun. */
void recorder_use(Recorder *r, uint64_t tick, const ResourceUse *uses, uint32_t count);

/* Both set the recording's `end` to that of the whole run, unless they cut it. */
bool record_program(Recorder *r, const Control *control, Diags *diags);
void record_graph(Recorder *r);
