/* What --repack did, in words and as JSON. */
#pragma once

#include "sched/job/job.h"
#include "sim/support/json_writer.h"
#include "tools/views/terminal.h"

/* A line for each thing worth knowing. */
const char *repacking_text(Arena *arena, const Result *result);

/* For a result with `trust_saves`. */
const char *trust_advice(Arena *arena, const Result *result);

/* Both of those, for a report that has no other place for them. */
void write_repacking(Text *out, Style style, const Result *result);

/* Adds "dead_ops" for a raw program, and "repack" if it was re-packed. */
void json_repacking(JsonWriter *json, const Result *result);
