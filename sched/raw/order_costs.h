/* Which accesses of a raw program lengthen its chains of dependences only because they may alias.
 *
 *     x = load [p]
 *     y = mul x, x
 *     store [q], y
 *     z = load [r]      could issue at once, but waits for the whole chain above
 */
#pragma once

#include "sim/program/claims.h"

typedef struct {
    uint32_t earlier, later; /* slots */
    uint64_t cycles; /* that their order adds to their block's longest chain, over the run */
} OrderCost;

typedef struct {
    ARRAY(OrderCost) pairs;
    bool limits;    /* some block would have a lower bound without them */
    Words pointers; /* see flow_pointer_words() */
} OrderCosts;

/* `executions` is by bundle, and `claims` may be NULL. */
OrderCosts order_costs(Arena *arena, const Program *program, const uint64_t *executions,
                       const Claims *claims, const Control *control);
