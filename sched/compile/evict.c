/* Making room in blocks by keeping shared homes in memory. */
#include "sched/compile/draft.h"

uint32_t *draft_pinned_words(Arena *arena, const Draft *draft)
{
    uint32_t *pinned = NEW_ARRAY(arena, uint32_t, draft->blocks.count + 1);
    for (uint32_t s = 0; s < draft->shared.count; s++) {
        const SharedHome *home = &draft->shared.items[s];
        pinned[home->first_block] += home->evicted ? 0 : home->words;
        pinned[home->last_block + 1] -= home->evicted ? 0 : home->words;
    }
    for (uint32_t b = 0; b < draft->blocks.count; b++)
        pinned[b + 1] += pinned[b];
    return pinned;
}

static void choose_evicted(Arena *tmp, Draft *draft, const uint32_t *wanted, uint32_t scratch)
{
    uint32_t *pinned = draft_pinned_words(tmp, draft);
    uint64_t *heat = NEW_ARRAY(tmp, uint64_t, draft->shared.count);
    for (uint32_t s = 0; s < draft->shared.count; s++)
        heat[s] = draft->shared.items[s].heat;
    const uint32_t *coldest = sorted_indices(tmp, heat, draft->shared.count);
    for (uint32_t i = 0; i < draft->shared.count; i++) {
        SharedHome *home = &draft->shared.items[coldest[i]];
        for (uint32_t b = home->first_block; coldest[i] && b <= home->last_block; b++)
            home->evicted |= wanted[b] && (uint64_t)pinned[b] + wanted[b] > scratch;
        for (uint32_t b = home->first_block; home->evicted && b <= home->last_block; b++)
            pinned[b] -= home->words;
    }
}

void draft_evict(Arena *arena, Draft *draft, const uint32_t *wanted, uint32_t scratch)
{
    Arena *tmp = arena_child(arena);
    choose_evicted(tmp, draft, wanted, scratch);
    uint32_t *memory = words_filled(tmp, draft->shared.count, NONE);
    for (uint32_t b = 0; b < draft->blocks.count; b++) {
        Block *block = &draft->blocks.items[b];
        for (Home *home = block->homes.items;
             home && home < block->homes.items + block->homes.count; home++) {
            if (home->shared == NONE || !draft->shared.items[home->shared].evicted)
                continue;
            if (memory[home->shared] == NONE && !home->is_constant) {
                memory[home->shared] = draft->memory_words;
                draft->memory_words += home->words;
            }
            home->memory = memory[home->shared];
            home->evicted = true;
            home->starts_full = b > draft->shared.items[home->shared].first_block;
            home->shared = NONE;
        }
    }
    arena_free(tmp);
}
