/* A walkthrough as text, and as JSON. The report's stepper reads the JSON. */
#pragma once

#include "sched/views/terminal.h"
#include "sched/views/walkthrough.h"

void write_walkthrough(Text *out, Style style, const Walkthrough *walk);

/* The key "steps". */
void json_walkthrough(JsonWriter *json, const Walkthrough *walk);
