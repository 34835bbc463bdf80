/* A schedule as a grid of cycles by slots. */
#pragma once

#include "tools/views/facts.h"
#include "tools/views/names.h"
#include "tools/views/terminal.h"

/* The program's bundles, or a graph's cycles, within the window. Then each loop's overlap. */
void write_grid(Text *out, Style style, const Facts *facts, Window window);
