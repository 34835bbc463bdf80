/* Warnings about what a DOT file may mean, but the graph that is read from it leaves out. */
#pragma once

#include "sched/graph/dot_parse.h"
#include "sched/graph/graph.h"

/* Settings that are misspelt, misplaced, replaced or merged away. */
void dot_doubt_settings(Arena *tmp, const DotFile *file, const Machine *machine, Diags *diags);

/* Nodes that are left out, and nodes and edges that are drawn otherwise than they are read.
 * `node_of` is NONE for each of the file's nodes that is left out. */
void dot_doubt_drawing(Arena *tmp, const DotFile *file, const Graph *graph, const uint32_t *node_of,
                       Diags *diags);

/* " (and 3 more like it)", or "" if there are no others. */
const char *dot_more_like_it(Arena *arena, uint64_t others);
