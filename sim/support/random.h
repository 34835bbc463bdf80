/* Seeded random numbers (SplitMix64), the same on every host. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t state; /* start it at the seed */
} Random;

/* Spreads every bit of `x` over the result. It also serves as a hash. */
static inline uint64_t mix64(uint64_t x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

static inline uint32_t random_word(Random *random)
{
    random->state += 0x9e3779b97f4a7c15U;
    return (uint32_t)(mix64(random->state) >> 32);
}

static inline uint32_t random_below(Random *random, uint32_t limit)
{
    return (uint32_t)((uint64_t)random_word(random) * limit >> 32);
}
