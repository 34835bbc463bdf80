/* The report that `sweep` and `merge` share. */
#pragma once

#include "tools/cli/cli.h"
#include "tools/sweep/sweep.h"

extern const FlagGroup sweep_format_flags;

/* Checks that --format, --json and the extension of -o agree, before any long work. */
bool sweep_format_check(Cli *cli);

/* Concludes the sweep and writes it in the format asked for. If every point failed, it reports
 * the first error in place of that. */
bool sweep_report(Cli *cli, Sweep *sweep);
