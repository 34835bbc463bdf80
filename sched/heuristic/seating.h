/* Seating: a reservation table that knows who sits where, and so can choose engines again.
 *
 * With `add` on L or S and `lt` on L alone, an add that took L moves over to S when an lt comes.
 * Such moves chain up as an augmenting path of a bipartite matching. So among operations that hold
 * their slot for one cycle, one more fits whenever any choice of engines has room for it. */
#pragma once

#include "sched/graph/reservations.h"

typedef struct Seating {
    ReservationTable *table;
    const NodeClasses *classes;
    uint8_t *choice;     /* of each seated node; it may change whenever another is seated */
    struct Seats *seats; /* NULL if no class has a choice */
} Seating;

/* Over an empty table. `classes` are the graph's, or stand in for them with the same spans. */
Seating seating_new(Arena *arena, const Graph *graph, const NodeClasses *classes,
                    ReservationTable *table, uint8_t *choice);

/* To be called when the table has been cleared of its first `rows` rows. */
void seating_clear(Seating *seating, uint32_t rows);

/* The nodes that issue in `row` keep their choices from now on. Only the table releases them. */
void seating_settle(Seating *seating, uint32_t row);

/* Whether a class fits, perhaps once others have moved. It is one of the seating's. */
bool fits_with_moves(Seating *seating, const SchedClass *class, uint32_t row);

/* The functions below, for a seating with choices. */
uint32_t first_row_with_moves(Seating *seating, const SchedClass *class, uint32_t row);
void seat_with_moves(Seating *seating, uint32_t node, uint32_t row);

static inline bool seat_fits(Seating *seating, const SchedClass *class, uint32_t row)
{
    return class_fits(seating->table, class, row) ||
           (seating->seats && fits_with_moves(seating, class, row));
}

/* The first row from `row` on in which the class fits, or NONE. */
static inline uint32_t first_seat(Seating *seating, const SchedClass *class, uint32_t row)
{
    return seating->seats ? first_row_with_moves(seating, class, row)
                          : first_fitting_row(seating->table, class, row);
}

/* Seats a node that fits in `row`: on the least contended engine that is free, if one is. */
static inline void seat(Seating *seating, uint32_t node, const SchedClass *class, uint32_t row)
{
    if (seating->seats)
        seat_with_moves(seating, node, row);
    else
        seating->choice[node] = reserve_class(seating->table, class, row);
}

/* Node `index` of those that the latest seat() moved to another engine; NONE after the last. */
uint32_t seating_moved(const Seating *seating, uint32_t index);

/* The first cycle from `earliest` on in whose row, modulo the table, the class fits; or -1. */
int64_t first_seat_cycle(Seating *seating, const SchedClass *class, int64_t earliest);

void unseat(Seating *seating, uint32_t node, uint32_t row);
