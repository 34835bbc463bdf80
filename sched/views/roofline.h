/* A roofline as text, JSON and a picture. */
#pragma once

#include "sched/views/terminal.h"
#include "sim/gpu/roofline.h"
#include "sim/support/json_writer.h"

/* In all three, an intensity that is NaN means that there is a roof but no kernel under it. */
void write_roofline(Text *out, Style style, const Roofline *roofline);
void json_roofline(JsonWriter *json, const Roofline *roofline);

enum { ROOFLINE_WIDTH = 720 }; /* in pixels, where there is room */

/* One <svg> element, which serves as a file or inside HTML. Peak and bandwidth must be above 0. */
void roofline_svg(Text *out, const Roofline *roofline, const char *title, int width);
