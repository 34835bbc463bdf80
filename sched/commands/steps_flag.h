/* --steps, which `schedule` and `report` share. */
#pragma once

#include "sched/invoke/invocation.h"
#include "sched/views/walkthrough.h"

/* If the flag is given, makes the job log the decisions of `list`. That is then its scheduler,
 * unless --scheduler names another. Refuses a job in which `list` decides nothing. */
bool request_steps(Invocation *call, Job *job);

/* The steps for `report`, or NULL without the flag. */
const Walkthrough *report_steps(Invocation *call, const Result *result);
