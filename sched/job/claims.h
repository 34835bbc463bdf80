/* The claims of --fixed and --region: reading them, and testing them on other inputs. */
#pragma once

#include "sched/job/job.h"
#include "sched/raw/addresses.h"

/* Adds what the values of `flag` name in a program's memory. Each is "A..B", a buffer or a part of
 * one. */
bool read_memory_ranges(Arena *arena, const Layout *layout, const char *flag, Strings texts,
                        MemoryRanges *ranges, Diags *diags);

/* "8..15". */
const char *memory_range_text(Arena *arena, MemoryRange range);

/* Sets the claims of a result that has its program and first state. A region takes a run. */
bool read_claims(Arena *arena, const Job *job, Result *result, Diags *diags);

/* The same ranges as claims on `program`, whose slots touched what `seen` says. That may be NULL.
 */
const Claims *claims_on(Arena *arena, const Claims *ranges, const Program *program,
                        const Seen *seen);

/* The result's claims, on the slots of its program even if that is a re-pack; or NULL. */
const Claims *result_claims(Arena *arena, const Result *result, const Control *control);

/* Whether another input meets the result's claims. It also fails if the original faults on it. */
bool claims_hold(Arena *arena, const Result *result, const State *before, const Control *control,
                 Diags *diags);
