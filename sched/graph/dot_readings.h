/* Tells the user what was read as what, wherever a node does not name its operation exactly. */
#pragma once

#include "sched/graph/dot_operations.h"

/* Adds the readings to `assumed`, in `arena`. */
void dot_report_readings(Arena *arena, const DotFile *file, const DotOperations *operations,
                         const Machine *machine, Assumptions *assumed, Diags *diags);
