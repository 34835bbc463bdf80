/* The buffers called `names`, which must exist, as they are after the run. Values are shown by the
 * buffer's type. */
#pragma once

#include "sched/job/job.h"
#include "sched/views/terminal.h"
#include "sim/support/json_writer.h"

/* A buffer with rows starts a line for each. */
void write_buffers(Text *out, Style style, const Result *result, Strings names);

/* Adds "buffers" to the open object, if there are `names`. Each is a flat list. */
void json_buffers(Arena *arena, JsonWriter *json, const Result *result, Strings names);

/* For C: what the entry returned, and the flags that shaped the import. */
void write_c_outcome(Text *out, Style style, const Result *result);
void json_c_outcome(JsonWriter *json, const Result *result);
