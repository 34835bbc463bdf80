/* What the reader of a graph file took for granted, since the file does not say it. */
#pragma once

#include "sim/machine/ops.h"
#include "sim/support/array.h"

/* How a node's operation was found. */
typedef enum {
    READ_EXACTLY,
    READ_BY_WORD, /* as part of a longer label or name */
    READ_AS_LLVM,
    READ_BY_PATTERN,
    READ_BY_DEFAULT,
} ReadingBasis;

typedef struct {
    const char *word;
    Op op; /* OP_NONE for no operation */
    ReadingBasis basis;
    uint32_t nodes;
} Reading;

/* An edge that was given a distance of 1, by the names of its nodes. */
typedef struct {
    const char *from, *to;
} BackEdge;

typedef struct {
    ARRAY(Reading) readings; /* all but the exact ones */
    bool infers_distances;
    ARRAY(BackEdge) back_edges;
    bool orders_pi_blocks; /* all accesses in one are taken to meet */
    bool hides_pi_blocks;  /* one counts as a single operation */
} Assumptions;

/* What a verdict on the graph rests on, as a clause that starts with "that assumes"; or NULL. */
const char *assumptions_clause(Arena *arena, const Assumptions *assumed);

/* "a -> b, c -> d and 3 more". */
const char *back_edges_text(Arena *arena, const Assumptions *assumed, uint32_t most);
