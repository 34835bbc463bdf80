/* How long a machine's memory takes over the words that one bundle touches. */
#pragma once

#include "sim/machine/machine.h"

/* Whether memory_stall() can be anything but 0. */
static inline bool memory_can_stall(const Machine *machine)
{
    return machine->memory.banks || machine->memory.sectors_per_cycle;
}

/* The cycles beyond the first. A bank serves one distinct word in a cycle, and the memory moves
 * `sectors_per_cycle` distinct sectors. The slower of the two decides. */
uint32_t memory_stall(const Machine *machine, const uint32_t *addresses, uint32_t count);
