#include "sim/gpu/tiling.h"

Tiling tiling_of(uint64_t size, uint64_t tile, uint64_t element_bytes)
{
    Tiling t = {.tile_bytes = tile * tile * element_bytes,
                .threads = size * size,
                .reads_per_thread = 2 * size,
                .steps = size / tile,
                .reads_per_step = 2 * tile * tile,
                .naive_intensity = 1 / (double)element_bytes,
                .tiled_intensity = (double)tile / (double)element_bytes};
    t.block_bytes = 2 * t.tile_bytes;
    t.naive_reads = t.threads * t.reads_per_thread;
    t.blocks = t.steps * t.steps;
    t.reads_per_block = t.steps * t.reads_per_step;
    t.tiled_reads = t.blocks * t.reads_per_block;
    return t;
}
