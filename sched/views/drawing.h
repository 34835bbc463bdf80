/* A region's dependency graph, for Graphviz or as JSON. It is the work and its true dependences, so
 * the DOT text reads back with the same bounds. */
#pragma once

#include "sched/views/critical_path.h"
#include "sched/views/run_cycles.h"
#include "sim/support/json_writer.h"

/* Beyond these, Graphviz takes many seconds and the picture is too dense to read. */
enum { MOST_DRAWN_NODES = 1000, MOST_DRAWN_EDGES = 3000 };

/* Nodes that a picture outlines. */
typedef struct {
    ChainKind kind;
    const bool *holds; /* by node */
} Chain;

typedef struct {
    const Facts *facts;
    uint32_t region;
    const Graph *graph;
    const char **ids;
    const char **labels;       /* the ids, cut if they are long */
    const uint32_t *scheduled; /* from scheduled_nodes() */
    uint32_t *engine;          /* the one that was chosen, or else the first that could be */
    Chain critical;            /* the run's critical path, if it lies in this region */
    Chain own; /* the recurrence that sets the region's II, or else its longest chains */

    /* Cycles of the run if `in_run`, and otherwise from the region's start. NO_CYCLE for a node
     * that is not scheduled, or does not issue in the window. */
    uint64_t *cycle;
    bool in_run;
    Window window;

    bool by_cycle; /* a row for each cycle; the caller may change it */
} Drawing;

/* The region in which the run spends the most time. The result must have one. */
uint32_t busiest_region(const Result *result);

/* For each node of the region's essential graph, the scheduled node that does its work, or NONE. */
uint32_t *scheduled_nodes(Arena *arena, const Result *result, const ScheduledRegion *region);

Drawing drawing_of(Arena *arena, const Facts *facts, uint32_t region);

/* Keeps the nodes that issue in the window. `run` is for that window, or NULL to go by
 * node_cycle(). */
void drawing_crop(Drawing *drawing, const RunCycles *run, Window window);

/* The nodes and edges within the window. */
void drawing_size(const Drawing *drawing, uint32_t *nodes, uint32_t *edges);

/* A window from the same first cycle that is pleasant to look at. */
Window drawing_small_window(Arena *arena, const Drawing *drawing);

void write_dot(Text *out, const Drawing *drawing);

/* Graphviz's SVG of that text, with the names in its tooltips as the user typed them. */
void write_svg_as_typed(Text *out, const char *svg);

/* Adds "nodes" and "edges" to the open object. */
void json_drawing(JsonWriter *json, const Drawing *drawing);
