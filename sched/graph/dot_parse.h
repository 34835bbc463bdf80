/* A DOT file's nodes, edges and attributes as text. Only dot_parse.c knows cgraph. */
#pragma once

#include "sched/graph/dot_settings.h"

/* Each attribute is the setting that won. One that is not given has the value "", and no key. */
typedef struct {
    const char *name;
    const DotSetting *label, *op, *opcode, *type, *engine, *latency, *hold, *style, *shape;
    DotToken token; /* where it is given attributes, or else first named */
} DotNode;

typedef struct {
    uint32_t from, to;
    const DotSetting *latency, *distance, *style, *dir;
    const DotSetting *labels[4]; /* beside its middle, outside it, and at its two ends */
} DotEdge;

typedef ARRAY(DotEdge) DotEdges;

typedef struct {
    const Source *source;
    DotSettings settings;
    const DotSetting *slots, *loop;
    ARRAY(DotNode) nodes; /* in order of first mention */
    DotEdges edges;
    DotEdges unmerged; /* the edges as written, if `strict` or `key` may have merged some */
} DotFile;

/* Reads the file's first graph, which must be directed. */
bool dot_parse(Arena *arena, const Source *source, const Control *control, DotFile *file,
               Diags *diags);

static inline bool dot_given(const DotSetting *setting)
{
    return *setting->value;
}

/* Where `start`, which points into the source, is. It takes time in proportion to the file. */
Location dot_location(const DotFile *file, const char *start);

/* The nodes' indices in the order of their tokens. */
const uint32_t *dot_node_order(Arena *arena, const DotFile *file);

/* The setting that names the node's operation, or NULL if the node's name does. */
const DotSetting *dot_operation_setting(const DotNode *node);
const char *dot_operation_name(const DotNode *node);
