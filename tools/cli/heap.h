/* Tuning the C library's allocator. */
#pragma once

/* For a job that will soon touch many megabytes: page faults would take a third of its time.
 * It does nothing where the system has no such setting. */
void heap_expect_large_job(void);
