/* A concluded sweep as a table, CSV, JSON, a picture or a page. Pending points are left out. */
#pragma once

#include "sched/sweep/sweep.h"
#include "sched/views/terminal.h"

void write_sweep_table(Text *out, Style style, const Sweep *sweep);
void write_sweep_csv(Text *out, const Sweep *sweep);

/* Adds keys to the open object. */
void json_sweep(JsonWriter *json, const Sweep *sweep);

/* "Best: cached=5, with 1,551 cycles …", or that there is no best. */
const char *sweep_verdict(Arena *arena, const Sweep *sweep);

/* A cost with no more decimals than it needs. */
const char *cost_text(Arena *arena, double cost);

/* What every tabular form shows: the axes, each input's cycles if there are several, and figures.
 */
Strings sweep_headings(Arena *arena, const Sweep *sweep, bool for_people);
Strings sweep_cells(Arena *arena, const Sweep *sweep, uint32_t index, bool for_people);

/* "best", "failed", "skipped", "Pareto" or "". */
const char *sweep_mark(const Sweep *sweep, uint32_t index);
