/* Why operations sit in their cycles, by the names that reports give them. */
#pragma once

#include "sched/bounds/why.h"
#include "sched/job/job.h"
#include "sim/support/json_writer.h"
#include "tools/views/terminal.h"

typedef struct {
    const char *id;
    const char *waited_for; /* the id of its last input, or NULL */
    const char *sentence;
    uint32_t line;
    Why why;
} Answer;

typedef struct {
    ARRAY(Answer) list;
    uint32_t left_out; /* further operations of the same name */
} Answers;

/* Adds answers for the operation with the id `name`, or else for the first few of that name. */
bool why_ask(Arena *arena, const Result *result, const char *name, Answers *answers, Diags *diags);

void write_answers(Text *out, Style style, const Answers *answers);
void json_answers(JsonWriter *json, const Answers *answers);
