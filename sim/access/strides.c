#include "sim/access/strides.h"

const uint64_t stride_limits[STRIDE_LIMITS] = {0, 8, 64, 512, 4096, 32768, 262144};

StrideProfile *strides_new(Arena *arena, const char *format)
{
    StrideProfile *profile = NEW(arena, StrideProfile);
    *profile = (StrideProfile){.format = format,
                               .reads.instructions.arena = arena,
                               .writes.instructions.arena = arena,
                               .complete = true};
    return profile;
}

static uint64_t count_stride(uint64_t *bins, uint64_t address, uint64_t last_byte)
{
    uint64_t stride = address > last_byte ? address - last_byte : last_byte - address;
    unsigned bin = 0;
    for (unsigned i = 0; i < STRIDE_LIMITS; i++)
        bin += stride > stride_limits[i];
    bins[bin]++;
    return stride;
}

void strides_add(StrideProfile *profile, uint64_t instruction, bool write, uint64_t address,
                 uint64_t size)
{
    StrideSide *side = write ? &profile->writes : &profile->reads;
    if (side->count++)
        count_stride(side->global, address, side->last_byte);
    side->last_byte = address + (size - 1);
    profile->has_8_bytes |= size == 8;

    uint32_t *index = map_at(&side->instructions, instruction);
    if (*index == NONE) {
        *index = side->last_bytes.count;
        PUSH(side->instructions.arena, &side->last_bytes, side->last_byte);
        return;
    }
    profile->local_strides++;
    profile->stride7 += count_stride(side->local, address, side->last_bytes.items[*index]) == 7;
    side->last_bytes.items[*index] = side->last_byte;
}

const char *strides_bucket(const StrideProfile *profile)
{
    if (!profile->has_8_bytes || 3 * profile->stride7 <= profile->local_strides)
        return "low";
    return 3 * profile->stride7 >= 2 * profile->local_strides ? "high" : "medium";
}
