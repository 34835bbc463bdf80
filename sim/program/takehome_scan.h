/* Scans a plain bundle of the takehome format in one go, several times as fast as it can be read
 * token by token. A plain bundle has known engines and opcodes, short integers, and no debug slots.
 * The reader takes any other, and any mistake, the long way. */
#pragma once

#include "sim/program/takehome.h"

enum { MOST_OPERANDS = 4, MOST_PLAIN_SLOTS = 64, SPELLING_BUCKETS = 256 };

typedef struct {
    const Spelling *spelling;
    size_t offset; /* in the text */
    uint32_t operand_count;
    int64_t operands[MOST_OPERANDS];
} PlainSlot;

/* It starts as zeros, and holds the latest bundle. */
typedef struct {
    const Spelling *recent[SPELLING_BUCKETS]; /* by a hash of engine and opcode */
    bool names_engine;
    uint32_t slot_count;
    PlainSlot slots[MOST_PLAIN_SLOTS];
} BundleScanner;

/* If a plain bundle and a comma stand at `*offset`, scans them and moves past them. */
bool scan_plain_bundle(BundleScanner *scanner, const Source *source, size_t *offset);
