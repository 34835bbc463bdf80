/* What the commands on memory share: their input may be a trace, a formula, a kernel or a program.
 */
#pragma once

#include "sim/access/profile.h"
#include "tools/cli/progress.h"
#include "tools/cli/request.h"

enum { STANDARD_TOP = 10 };

/* --address, --active, --lanes, --width, --store and --banks. */
extern const FlagGroup request_flags;

/* The argument, or else "-" if something is piped in. NULL after reporting that there is none. */
const char *cli_input(Cli *cli);

/* Whether `input` names something to compile or run, and not a trace. */
bool is_job_input(const char *input);

/* Refuses any of `flags`, named as in "a|b|c", that was given. */
bool refuse_flags(Cli *cli, const char *flags, const char *input_kind);
bool refuse_job_flags(Cli *cli, const char *input_kind);

/* A 32-bit cli_number(). */
bool cli_count(Cli *cli, const char *flag, uint32_t least, uint32_t most, uint32_t *value);

/* Changes what the flags say about the memory. */
bool cli_shape(Cli *cli, MemoryShape *shape);

/* Sets the lanes, the width and the direction, and the addresses if there is a formula. */
bool cli_request(Cli *cli, Request *request);

/* Opens a trace, whose reading shows on `progress`. End it with cli_close_trace(). */
Lines *cli_open_trace(Cli *cli, const char *input, Progress *progress);
void cli_close_trace(Cli *cli, Lines *lines, Progress *progress);

/* Runs a kernel or a program. A graph, which has no addresses, is refused. */
const Result *cli_run_program(Cli *cli, const char *input);

/* Likewise, and then watches its memory. */
const MemoryProfile *cli_profile(Cli *cli, const char *input);
