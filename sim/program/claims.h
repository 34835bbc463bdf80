/* What a user promises of every input to a raw program, with --fixed and --region. */
#pragma once

#include "sim/program/program.h"

/* Addresses of memory words, ends included. */
typedef struct {
    uint32_t first, last;
} MemoryRange;

typedef ARRAY(MemoryRange) MemoryRanges;

#define ALL_MEMORY ((MemoryRange){0, UINT32_MAX})

typedef struct {
    const uint32_t *memory; /* before the given run */
    MemoryRanges fixed;     /* these words always start as they do there */
    MemoryRanges regions;
    /* By slot: what is common to the regions that it stayed within in the given run. It always
     * stays there. Read it through claimed_range(). */
    const MemoryRange *stays;
} Claims;

static inline bool memory_range_has(MemoryRange range, uint64_t address)
{
    return address >= range.first && address <= range.last;
}

static inline bool memory_ranges_have(MemoryRanges ranges, uint64_t address)
{
    for (uint32_t i = 0; i < ranges.count; i++)
        if (memory_range_has(ranges.items[i], address))
            return true;
    return false;
}

/* The words that a slot is claimed never to leave. `claims` may be NULL. */
static inline MemoryRange claimed_range(const Claims *claims, uint32_t slot)
{
    return claims && claims->stays ? claims->stays[slot] : ALL_MEMORY;
}
