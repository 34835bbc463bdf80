/* The run behind `vliw report` and a Perfetto trace. */
#pragma once

#include "sched/invoke/invocation.h"
#include "sched/views/recording.h"

/* Runs the command's INPUT and records the cycles that --cycles asks for, as far as they fit.
 * Sets `job` and `facts`. */
Recording *record_run(Invocation *call, uint32_t most_issues, Job *job, Facts *facts);

/* Says that nothing issues in the window that --cycles gave. */
void warn_of_empty_window(Invocation *call, const Facts *facts, Window window);
