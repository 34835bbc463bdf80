/* What tiling saves in an N by N matrix product. A block keeps one tile of each factor. */
#pragma once

#include <stdint.h>

enum { LARGEST_MATRIX = 1 << 20, LARGEST_ELEMENT = 64 };

typedef struct {
    uint64_t tile_bytes, block_bytes;
    uint64_t threads, reads_per_thread, naive_reads; /* a thread for each result */
    uint64_t blocks, steps, reads_per_step, reads_per_block, tiled_reads;
    double naive_intensity, tiled_intensity; /* FLOP for each byte read */
} Tiling;

/* `tile` must divide `size`. */
Tiling tiling_of(uint64_t size, uint64_t tile, uint64_t element_bytes);
