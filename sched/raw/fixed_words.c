#include "sched/raw/fixed_words.h"

/* It is always safe to know fewer words. The last walk lets loops rely on none. */
enum { MOST_RANGES = 256, MOST_WALKS = 4 };

static MemoryRanges copy_ranges(Arena *arena, MemoryRanges ranges)
{
    MemoryRanges copy = {0};
    for (uint32_t i = 0; i < ranges.count; i++)
        PUSH(arena, &copy, ranges.items[i]);
    return copy;
}

static void remove_range(Arena *arena, MemoryRanges *ranges, MemoryRange gone)
{
    for (uint32_t i = ranges->count; i--;) {
        MemoryRange range = ranges->items[i];
        if (range.last < gone.first || range.first > gone.last)
            continue;
        ranges->items[i] = LAST(ranges);
        ranges->count--;
        if (range.first < gone.first)
            PUSH(arena, ranges, (MemoryRange){range.first, gone.first - 1});
        if (range.last > gone.last && (range.first >= gone.first || ranges->count < MOST_RANGES))
            PUSH(arena, ranges, (MemoryRange){gone.last + 1, range.last});
    }
}

FixedWords fixed_words_new(Arena *arena, const Claims *claims)
{
    FixedWords fixed = {arena, claims, .refuted = true};
    if (claims)
        fixed.in_loops = copy_ranges(arena, claims->fixed);
    return fixed;
}

bool fixed_words_walk(FixedWords *fixed)
{
    fixed_words_confirm(fixed);
    if (!fixed->refuted)
        return false;
    fixed->refuted = false;
    if (fixed->claims)
        fixed->intact = copy_ranges(fixed->arena, fixed->claims->fixed);
    if (++fixed->walks == MOST_WALKS)
        fixed->in_loops.count = 0;
    return true;
}

bool fixed_words_load(FixedWords *fixed, uint32_t address, bool in_loop, uint32_t *value)
{
    if (!memory_ranges_have(fixed->intact, address) ||
        (in_loop && !memory_ranges_have(fixed->in_loops, address)))
        return false;
    if (in_loop)
        PUSH(fixed->arena, &fixed->assumed, address);
    *value = fixed->claims->memory[address];
    return true;
}

void fixed_words_store(FixedWords *fixed, MemoryRange may_hit)
{
    remove_range(fixed->arena, &fixed->intact, may_hit);
}

void fixed_words_confirm(FixedWords *fixed)
{
    for (uint32_t i = 0; i < fixed->assumed.count; i++) {
        uint32_t address = fixed->assumed.items[i];
        if (memory_ranges_have(fixed->intact, address))
            continue;
        remove_range(fixed->arena, &fixed->in_loops, (MemoryRange){address, address});
        fixed->refuted = true;
    }
    fixed->assumed.count = 0;
}
