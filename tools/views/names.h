/* What reports call things. */
#pragma once

#include "sched/job/job.h"

const char *scheduler_name(Scheduler scheduler);
const char *input_kind_name(InputKind kind);
