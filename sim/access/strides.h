/* How far each access lies from the one before: the distance from that one's last byte.
 * A local stride compares accesses of one instruction, and a global stride those of any. Reads and
 * writes are kept apart. */
#pragma once

#include "sim/access/lines.h"
#include "sim/support/map.h"

enum { STRIDE_LIMITS = 7, STRIDE_BINS = STRIDE_LIMITS + 1 };

/* The largest stride of each bin but the last. */
extern const uint64_t stride_limits[STRIDE_LIMITS];

typedef struct {
    uint64_t count;
    uint64_t local[STRIDE_BINS], global[STRIDE_BINS];
    uint64_t last_byte;
    Map instructions; /* to an index into `last_bytes` */
    ARRAY(uint64_t) last_bytes;
} StrideSide;

typedef struct {
    const char *format; /* lackey, dinero or program */
    StrideSide reads, writes;
    uint64_t local_strides;
    uint64_t stride7; /* local strides of 7, which repeating an 8-byte access gives */
    bool has_8_bytes;
    bool complete; /* false if the input was cut off */
} StrideProfile;

StrideProfile *strides_new(Arena *arena, const char *format);

/* `size` is at least 1, and the access fits in the address space. */
void strides_add(StrideProfile *profile, uint64_t instruction, bool write, uint64_t address,
                 uint64_t size);

/* The class of locStride7: "low", "medium" or "high". */
const char *strides_bucket(const StrideProfile *profile);

/* Reads a Valgrind lackey or Dinero trace to its end. A NULL `format` is told by the content. */
StrideProfile *strides_read(Arena *arena, Lines *lines, const char *format);
