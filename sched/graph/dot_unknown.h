/* The error for nodes whose operation is unknown, with a machine file that mends them all. */
#pragma once

#include "sched/graph/dot_operations.h"

/* `base` is the name or the path of the machine that the file is to extend. Returns false. */
bool dot_report_unknown(Arena *tmp, const DotFile *file, const DotOperations *operations,
                        const Machine *machine, const char *base, Diags *diags);
