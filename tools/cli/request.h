/* From the shared flags to a Job, and from a Job to its Result. */
#pragma once

#include "sched/job/job.h"
#include "tools/cli/cli.h"

#define INPUT_HELP                                                                             \
    "INPUT is a bundled name (see 'vliw list'), a kernel (.vk), a dependency graph (.dot), a " \
    "program (.vasm or .json), or - for standard input."

/* Opens `input` and applies JOB_FLAGS, refusing those that mean nothing for its kind.
 * The job's control is the Cli's, with the deadline of --time-limit. */
bool cli_job(Cli *cli, const char *input, Job *job);

/* The same without an input, for a command that has several. */
bool cli_job_options(Cli *cli, Job *job);

/* Refuses the flags that mean nothing for this kind of input. */
bool cli_flags_suit(Cli *cli, const Source *input);

/* --time-limit in seconds: infinite for "none", and DEFAULT_TIME_LIMIT if it is absent. */
bool cli_time_limit(Cli *cli, double *seconds);

/* job_run() with progress on a terminal and a patient Ctrl-C. Then it serves --dump and
 * --dump-after, and checks the names in --print. */
Result *cli_run(Cli *cli, const Job *job);

/* A kernel's or a program's bundles and first state, for a command that steps through them. */
const Result *cli_prepare(Cli *cli, Job *job);
