#include "sim/support/array.h"

void *array_grow(Arena *arena, void *items, uint32_t *capacity, size_t size)
{
    /* An array too long for 32-bit indices is refused like any other lack of memory. */
    size_t wanted = *capacity > UINT32_MAX / 4 ? SIZE_MAX : MAX(*capacity * 2, 8);
    items = arena_grow(arena, items, *capacity, wanted, size);
    *capacity = (uint32_t)wanted;
    return items;
}

uint32_t *words_filled(Arena *arena, size_t count, uint32_t value)
{
    uint32_t *words = NEW_ARRAY(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        words[i] = value;
    return words;
}

static void sort_by_byte(const uint64_t *keys, unsigned shift, const uint32_t *from, uint32_t *to,
                         uint32_t count)
{
    uint32_t start[257] = {0};
    for (uint32_t i = 0; i < count; i++)
        start[(keys[i] >> shift & 255) + 1]++;
    for (unsigned byte = 0; byte < 256; byte++)
        start[byte + 1] += start[byte];
    for (uint32_t i = 0; i < count; i++)
        to[start[keys[from[i]] >> shift & 255]++] = from[i];
}

/* A radix sort that skips the bytes in which all keys agree. */
uint32_t *sorted_indices(Arena *arena, const uint64_t *keys, uint32_t count)
{
    uint32_t *order = NEW_ARRAY(arena, uint32_t, count);
    uint32_t *spare = NEW_ARRAY(arena, uint32_t, count);
    uint64_t differing = 0;
    for (uint32_t i = 0; i < count; i++) {
        order[i] = i;
        differing |= keys[i] ^ keys[0];
    }
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if (!(differing >> shift & 255))
            continue;
        sort_by_byte(keys, shift, order, spare, count);
        uint32_t *sorted = spare;
        spare = order;
        order = sorted;
    }
    return order;
}
