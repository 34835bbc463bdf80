/* A concluded sweep as one SVG picture: lines for one axis or a heat map for more, and then cost
 * against cycles if the cost varies. */
#pragma once

#include "sched/sweep/chart.h"
#include "sched/sweep/sweep.h"

/* `width` is WIDE_CHART or NARROW_CHART. */
void write_sweep_svg(Text *out, const Sweep *sweep, int width);
