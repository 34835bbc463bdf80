/* A re-pack's claims, and the advice on its memory order, in words and as JSON. */
#pragma once

#include "sched/job/job.h"
#include "sim/support/json_writer.h"

/* What the re-pack relies on, or NULL. */
const char *claims_text(Arena *arena, const Result *result);

/* Adds a paragraph for each thing to say. */
void advise_on_memory_order(Arena *arena, const Result *result, Strings *advice);

/* Adds "claims" and "memory_order", where they apply. */
void json_memory_order(Arena *arena, JsonWriter *json, const Result *result);
