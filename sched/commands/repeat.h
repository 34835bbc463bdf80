/* --repeat: the same program on many seeded inputs, on all cores. */
#pragma once

#include "sched/invoke/invocation.h"
#include "sched/job/trials.h"

extern const FlagGroup repeat_flags;

enum { MOST_RUNS = 1000000000 };

/* The outcome of trials. */
typedef struct {
    uint64_t runs; /* 0 if none were asked for */
    uint64_t first_seed;
    uint64_t least_cycles, most_cycles;
    bool compared;    /* each result was compared with something; otherwise it only did not fault */
    uint64_t skipped; /* inputs on which a baseline faults; they are not among the `runs` */
    bool failed;
    uint64_t failed_seed;
} Repeats;

/* Reads the flags into `runs` and `first_seed`, before any long work. */
bool repeats_asked(Invocation *call, const Job *job, Repeats *repeats);

/* Reports that --randomize is needed. Returns false. */
bool refuse_unknown_data(Invocation *call);

/* Reads --randomize, for the baseline or else the program of `trials`. */
bool read_randomized(Invocation *call, Trials *trials);

/* Runs what the flags ask for. */
bool repeat_result(Invocation *call, const Job *job, const Result *result, Repeats *repeats);

/* Runs the trials of `runs` and `first_seed`. Of those that fail, it reports the lowest seed. */
bool repeat_trials(Invocation *call, const Trials *trials, Repeats *repeats);

/* Both do nothing without runs. */
void write_repeats(Text *out, Style style, const Repeats *repeats);
void json_repeats(JsonWriter *json, const Repeats *repeats);
