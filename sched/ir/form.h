/* What is known about a word at build time. It is described twice: as a linear form, which tells
 * neighbouring addresses apart exactly, and as a range, which separates unrelated ones. */
#pragma once

#include "sim/machine/ops.h"
#include "sim/support/map.h"

/* symbol + offset + stride * (the round of `loop`), between `low` and `high`. Symbol 0 is zero. */
typedef struct {
    uint32_t symbol, offset, stride, loop;
    uint32_t low, high;
    uint32_t newest; /* the last instruction that the symbol depends on */
    uint32_t grain;  /* all but the offset is a multiple of it, before any wrapping */
} Form;

typedef struct {
    Map sums, products, rounds; /* the symbols that are built from others */
    uint32_t count;
} Symbols;

Symbols symbols_new(Arena *arena);

static inline Form form_known(uint32_t word)
{
    return (Form){.offset = word, .low = word, .high = word};
}

/* The progress of a counter that each round of `loop` adds `step` to. */
Form form_progress(uint32_t loop, uint32_t step);

/* The grain of a sum or a difference. */
uint32_t common_grain(uint32_t x, uint32_t y);

/* The part of a grain that survives wrapping: its largest power of two. */
static inline uint32_t lasting_grain(uint32_t grain)
{
    return grain & -grain;
}

/* A new number from 0 to `high`, which instruction `id` makes. */
Form form_unknown(Symbols *symbols, uint32_t id, uint32_t high);

/* The ends may have wrapped. If only one has, nothing is known. */
Form form_with_range(Form f, uint64_t low, uint64_t high);

/* Where both have a stride, it is in the same loop. */
Form form_sum(Symbols *symbols, Form x, Form y);

/* Seen from an inner loop, the progress of an outer one is just another unknown number. */
Form form_from_inside(Symbols *symbols, Form f);

/* The result of instruction `id`, a scalar operation or a splat that does not touch memory. */
Form form_of(Symbols *symbols, Op op, const Form sources[MAX_SOURCES], uint32_t literal,
             uint32_t id);
