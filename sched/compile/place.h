/* Choosing a home for every value, so that as few as possible must be copied. */
#pragma once

#include "sched/compile/block.h"

/* Home 0 is the resident words. */
enum { RESIDENT_HOME = 0 };

typedef struct {
    Place *places; /* of each value. A RESULT has its PHI's */
    ARRAY(Home) homes;
} Placement;

/* `pipelined` is indexed by instruction, and marks LOOPs whose rounds will overlap. In those, a
 * PHI's place is where the previous round left its value. Without `into_lanes` a join's words are
 * always copied, so that no operation needs a fourth vector in scratch. */
Placement place_values(Arena *arena, const Code *code, const bool *pipelined, bool into_lanes);

static inline uint32_t value_words(const Code *code, uint32_t value)
{
    return code->insts.items[value].vector ? code->machine->lanes : 1;
}

static inline Place operand_place(const Placement *placement, Operand operand)
{
    Place place = placement->places[operand.id];
    place.offset += operand.kind == OPERAND_LANE ? operand.lane : 0;
    return place;
}

static inline bool same_place(Place a, Place b)
{
    return a.home == b.home && a.offset == b.offset;
}
