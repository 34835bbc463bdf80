/* Drawing with Graphviz's `dot`, as a child process. */
#pragma once

#include "sim/support/diag.h"
#include "sim/support/text.h"

/* Appends the picture of the DOT text `graph` to `out`. `format` is "svg", "png" or "pdf". */
bool graphviz_draw(Text *out, const Text *graph, const char *format, Diags *diags);
