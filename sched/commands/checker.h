/* What `vliw check` finds out about one input, for both its reports. */
#pragma once

#include "sched/commands/repeat.h"

/* What the flags ask of every input. */
typedef struct {
    Job job;                  /* for one input after another */
    const Source *against;    /* or NULL */
    const Baseline *baseline; /* if that is a raw program */
    MemoryRanges randomized;  /* of the baseline's memory */
} CheckPlan;

typedef struct {
    const Result *result; /* NULL if the input is invalid */
    Repeats repeats;
    bool passed;
    bool checked;    /* its results were compared with something */
    bool has_cycles; /* it ran */
    uint64_t cycles; /* against something, the most that any input took */
    Difference difference;
    const Import *imported; /* the C of --against, or NULL */
} Verdict;

/* Reads --against into a plan that has its job, on the machine that the job names. */
bool check_plan_against(Invocation *call, CheckPlan *plan);

/* Checks the input of `job`, which is otherwise the plan's. The diagnostics say why it failed. */
Verdict check_input(Invocation *call, const CheckPlan *plan, Job job);

/* What the compiler makes of the kernel of --against, or NULL. */
const Result *check_compiled(Invocation *call, const CheckPlan *plan, const Machine *machine);

/* The members of an input's object. */
void json_verdict(JsonWriter *json, const Verdict *verdict, const Diags *problems);

/* The score of the `compiled` kernel or of the baseline, if there is one. */
void json_par(JsonWriter *json, const CheckPlan *plan, const Result *compiled);
void write_par(Invocation *call, const CheckPlan *plan, const Result *compiled);

/* "TITLE: 12 cycles, 9 instructions." */
void write_score(Invocation *call, const char *title, uint64_t cycles, const Program *program);

/* check_many.c: every argument on one machine, with a table of scores. */
bool check_many(Invocation *call);
