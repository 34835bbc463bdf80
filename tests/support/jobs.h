/* Running kernel text through the whole pipeline, which checks its result. */
#pragma once

#include "sched/job/job.h"
#include "tests/support/harness.h"

/* A quick job on a bundled machine, after settings with spaces between them. */
Job test_job(Fixture *f, const char *kernel, const char *machine, const char *settings);

/* Fails the test unless the job succeeds, is checked and does not beat its bound. */
const Result *test_run(Fixture *f, const Job *job);

/* How many slots of the program hold `op`. */
uint32_t count_slots(const Result *result, Op op);
