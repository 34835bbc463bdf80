#include "sched/verify/sample_claims.h"

#include <string.h>

static uint64_t place_of(const Program *program, const Slot *slot)
{
    Location at = slot_location(program, slot);
    return (uint64_t)at.line << 32 | at.column;
}

SampleClaims *sample_claims_new(Arena *arena, const Claims *claims, const Program *original)
{
    if (!claims)
        return NULL;
    SampleClaims s = {claims, original, .regions.map.arena = arena, .region_at.arena = arena,
                      .first_store.arena = arena};
    for (uint32_t i = 0; claims->stays && i < original->slots.count; i++) {
        const Slot *slot = &original->slots.items[i];
        if (!op_is(slot->op, OPF_MEMORY))
            continue;
        MemoryRange range = claims->stays[i];
        bool claimed = range.first > 0 || range.last < UINT32_MAX;
        uint32_t number = claimed ? 1 + intern(&s.regions, &range, sizeof range) : 0;
        uint32_t *region = map_at(&s.region_at, place_of(original, slot));
        *region = *region == NONE || *region == number ? number : 0;
    }
    return COPY_ARRAY(arena, &s, 1);
}

uint32_t sample_region(const SampleClaims *s, const Program *program, const Slot *slot)
{
    uint32_t region = s ? map_get(&s->region_at, place_of(program, slot)) : NONE;
    return region == NONE ? 0 : region;
}

uint32_t sample_memory_copy(const SampleClaims *s, uint32_t region, uint64_t word)
{
    if (region == 0)
        return 0;
    MemoryRange range;
    memcpy(&range, s->regions.keys.items[region - 1].bytes, sizeof range);
    return memory_range_has(range, word) ? 0 : region;
}

uint32_t sample_memory(const SampleClaims *s, unsigned sample, uint64_t word)
{
    bool fixed = s && memory_ranges_have(s->claims->fixed, word) &&
                 map_get(&s->first_store, word * SAMPLES + sample) >= s->first_bundle;
    return fixed ? s->claims->memory[word] : sample_input(sample, word);
}

void sample_note_store(SampleClaims *s, unsigned sample, uint64_t word)
{
    if (!memory_ranges_have(s->claims->fixed, word))
        return;
    uint32_t *bundle = map_at(&s->first_store, word * SAMPLES + sample);
    *bundle = MIN(*bundle, s->first_bundle);
}
