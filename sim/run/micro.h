/* Micro-operations: what the fast simulator decodes slots into.
 *
 * They run strictly one after another, and each writes its result at once. Operands are indices
 * into one array of words: scratch, then temporaries, then constants. A vector is cut into pieces
 * of 8, 4 and 1 lanes, so that a few fixed widths serve every machine. */
#pragma once

#include "sim/machine/ops.h"

enum { WIDEST_PIECE = 8 };

/* A kind is a scalar Op and a width. OP_CONST copies `a`, and OP_SPLAT spreads one word. */
#define MICRO_KIND(op, width) ((uint32_t)(op)*3 + (uint32_t)(width) / 4)
enum { MICRO_KIND_COUNT = OP_COUNT * 3 };

static inline Op micro_op(uint32_t kind)
{
    return (Op)(kind / 3);
}

static inline unsigned micro_width(uint32_t kind)
{
    return kind % 3 ? kind % 3 * 4 : 1;
}

/* An access goes to the address (words[a] + b, wrapped) + c. A store takes its value from `dest`.
 */
typedef struct {
    uint32_t dest, a, b, c;
} MicroOp;

/* Neighbouring micro-operations of one kind, which share one dispatch. */
typedef struct {
    uint32_t kind, count;
} MicroGroup;

typedef struct {
    const MicroOp *ops;
    const MicroGroup *groups;
    uint32_t op_count, group_count;
} MicroCode;

/* Returns false after a fault, and then leaves words and memory in no particular state. */
typedef bool MicroRunner(const MicroCode *code, uint32_t *words, uint32_t *memory,
                         uint32_t memory_words);

bool host_has_avx2(void);

/* The fastest runner for this host, or else the one that runs on any. */
MicroRunner *micro_runner(bool portable);
