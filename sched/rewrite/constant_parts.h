/* Many constants, such as the addresses of an array, as sums of a few shared high and low parts. */
#pragma once

#include "sched/ir/code.h"
#include "sim/support/map.h"

typedef struct {
    uint32_t low_mask;
    Map sharers; /* how many of the code's constants have each part */
} ConstantParts;

/* Cuts the constants of lowered code where the fewest remain to be made directly. */
ConstantParts constant_parts(Arena *arena, const Code *code);

/* Whether other constants may be made from `word`. */
bool constant_is_part(const ConstantParts *parts, uint32_t word);

/* Whether both parts of `word` are shared widely enough to pay. */
bool constant_has_parts(const ConstantParts *parts, uint32_t word);
