/* Names where there is little room. Long ones often differ only near their ends, so it is the
 * middle that goes. */
#pragma once

#include "sim/support/arena.h"

/* `name`, with an ellipsis for its middle if it is wider than `width` columns. */
const char *cut_in_middle(Arena *arena, const char *name, size_t width);

/* The same for each name. A long start that all of them share goes first, and names that would
 * still read alike get more room. */
const char **distinct_labels(Arena *arena, const char *const *names, uint32_t count, size_t width);
