/* The dependences between a DOT file's operations. They are its edges, unless a node holds several
 * instructions: then the values that those name tell which of them an edge joins. */
#pragma once

#include "sched/graph/dot_operations.h"

typedef struct {
    uint32_t from, to;   /* operations */
    const DotEdge *edge; /* or NULL within a node */
    bool memory;         /* it only keeps two of LLVM's accesses in order */
    bool wraps;          /* from the end of a pi-block to its start */
} DotLink;

typedef ARRAY(DotLink) DotLinks;

/* Fails if they are too many. */
bool dot_links(Arena *arena, const DotFile *file, const DotOperations *operations,
               const Control *control, DotLinks *links, Diags *diags);

/* Refuses a graph that is known to show something other than dependences. */
bool dot_shows_dependences(const DotFile *file, const DotOperations *operations, Diags *diags);
