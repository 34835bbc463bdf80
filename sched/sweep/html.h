/* A concluded sweep as one HTML page, without scripts: its plots, then its table. */
#pragma once

#include "sched/sweep/sweep.h"

void write_sweep_html(Text *out, const Sweep *sweep);
