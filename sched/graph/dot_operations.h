/* The operations that a DOT file's nodes stand for: none for decoration, and several for a node
 * that lists LLVM's instructions. */
#pragma once

#include "sched/graph/dot_meaning.h"

typedef struct {
    uint32_t node; /* in the file */
    const char *name;
    const DotSetting *setting;          /* that it is read from, or NULL for the node's name */
    const LlvmInstruction *instruction; /* or NULL */
    Meaning meaning;                    /* may be unknown where the node names its engine */
} DotOperation;

typedef struct {
    DotOperation *items; /* in the order of the file */
    uint32_t count, capacity;
    uint32_t *first; /* for each of the file's nodes; NONE for decoration */
    /* Some node names neither an engine nor exactly an operation. Only then are `opcode`, `type`
     * and the words of labels read, so a graph that needs none of them means what it always did. */
    bool foreign;
} DotOperations;

DotOperations dot_operations(Arena *arena, const DotFile *file, const Machine *machine);

/* Whether the node cannot be scheduled until an alias says what it is. */
bool dot_needs_alias(const DotFile *file, const DotOperation *operation);

Location dot_operation_location(const DotFile *file, const DotOperation *operation);
