#include "sched/heuristic/seating.h"

#include <assert.h>
#include <string.h>

enum { MOST_MOVES = 256, MOST_ROWS_BACK = 64 };

typedef struct {
    uint32_t node;
    uint8_t from; /* its choice before */
} Move;

/* Rows in which a class is known not to fit, for as long as nothing is released. */
typedef struct {
    uint32_t from, to;
} Misses;

typedef struct Seats {
    /* The nodes that have a choice, in a list for each row in which they issue. */
    uint32_t *first, *next, *row;
    uint32_t rows_back;                    /* over which such a node may still have its slot */
    uint64_t contention[MAX_ENGINES];      /* the work for each slot, if choices were made by lot */
    Misses *misses;                        /* for each class */
    uint64_t search, visited[MAX_ENGINES]; /* an engine is closed if it bears the search's number */
    Move moves[MOST_MOVES];
    uint32_t move_count;
} Seats;

static void measure_contention(Seats *seats, const Graph *graph)
{
    enum { SCALE = 1 << 12 };
    for (uint32_t v = 0; v < graph->nodes.count; v++) {
        const SchedClass *class = node_class(graph, v);
        for (uint32_t choice = 0; choice < class->count; choice++) {
            ResourceUse slot = class->alternatives[choice].uses[0];
            seats->contention[slot.resource] += (uint64_t)SCALE * slot.cycles / class->count;
        }
    }
    for (uint32_t e = 0; e < graph->machine->engine_count; e++)
        seats->contention[e] /= MAX(graph->machine->engines[e].slots, 1);
}

Seating seating_new(Arena *arena, const Graph *graph, const NodeClasses *classes,
                    ReservationTable *table, uint8_t *choice)
{
    Seating seating = {.table = table, .classes = classes};
    seating.choice = choice;
    uint32_t reach = 0;
    for (uint32_t c = 0; c < classes->distinct.count; c++) {
        const SchedClass *class = &classes->distinct.items[c];
        reach = class->count > 1 ? MAX(reach, class->span) : reach;
    }
    if (reach == 0)
        return seating;
    Seats *seats = seating.seats = NEW(arena, Seats);
    seats->first = words_filled(arena, table->rows, NONE);
    seats->next = NEW_ARRAY(arena, uint32_t, graph->nodes.count);
    seats->row = NEW_ARRAY(arena, uint32_t, graph->nodes.count);
    seats->rows_back = MIN(reach, MIN(table->rows, MOST_ROWS_BACK));
    seats->misses = NEW_ARRAY(arena, Misses, classes->distinct.count);
    measure_contention(seats, graph);
    return seating;
}

static void forget_misses(Seating *s)
{
    memset(s->seats->misses, 0, s->classes->distinct.count * sizeof *s->seats->misses);
}

void seating_clear(Seating *seating, uint32_t rows)
{
    if (!seating->seats)
        return;
    memset(seating->seats->first, 0xff, MIN(rows, seating->table->rows) * sizeof(uint32_t));
    forget_misses(seating);
}

void seating_settle(Seating *seating, uint32_t row)
{
    if (seating->seats)
        seating->seats->first[row] = NONE;
}

static void switch_choice(Seating *s, uint32_t v, uint8_t choice)
{
    const SchedClass *class = class_at(s->classes, v);
    release_choice(s->table, class, s->choice[v], s->seats->row[v]);
    s->choice[v] = choice;
    reserve_choice(s->table, class, choice, s->seats->row[v]);
}

static void undo_moves(Seating *s, uint32_t kept)
{
    while (s->seats->move_count > kept) {
        Move move = s->seats->moves[--s->seats->move_count];
        switch_choice(s, move.node, move.from);
    }
}

/* As first_conflict(), but without the seated node `mover`, unless that is NONE. */
static ResourceCell conflict_without(Seating *s, const Alternative *wanted, uint32_t row,
                                     uint32_t mover)
{
    if (mover == NONE || wanted->count == 1) /* then it asks only for another engine's slot */
        return first_conflict(s->table, wanted, row);
    const SchedClass *class = class_at(s->classes, mover);
    release_choice(s->table, class, s->choice[mover], row);
    ResourceCell cell = first_conflict(s->table, wanted, row);
    reserve_choice(s->table, class, s->choice[mover], row);
    return cell;
}

/* The search recurses once for each engine at most. NOLINTBEGIN(misc-no-recursion) */
static bool make_room(Seating *s, const Alternative *wanted, uint32_t row, uint32_t mover);

static bool move_elsewhere(Seating *s, uint32_t v)
{
    Seats *seats = s->seats;
    const SchedClass *class = class_at(s->classes, v);
    for (uint32_t choice = 0; choice < class->count; choice++) {
        if (!make_room(s, &class->alternatives[choice], seats->row[v], v))
            continue;
        if (seats->move_count == MOST_MOVES)
            return false;
        seats->moves[seats->move_count++] = (Move){v, s->choice[v]};
        switch_choice(s, v, (uint8_t)choice);
        return true;
    }
    return false;
}

/* Moves one node off a cell of an engine. */
static bool vacate(Seating *s, ResourceCell cell)
{
    for (uint32_t back = 0, row = cell.row; back < s->seats->rows_back; back++) {
        for (uint32_t v = s->seats->first[row]; v != NONE; v = s->seats->next[v]) {
            const Alternative *taken = &class_at(s->classes, v)->alternatives[s->choice[v]];
            if (taken->uses[0].resource == cell.resource &&
                units_taken(s->table, taken, row, cell) && move_elsewhere(s, v))
                return true;
        }
        row = (row ? row : s->table->rows) - 1;
    }
    return false;
}

/* Moves nodes off an alternative's engine until it fits, or else moves none. An engine on which
 * that fails stays closed for the rest of the search, which keeps it linear. */
static bool make_room(Seating *s, const Alternative *wanted, uint32_t row, uint32_t mover)
{
    Seats *seats = s->seats;
    uint32_t engine = wanted->uses[0].resource, kept = seats->move_count;
    if (seats->visited[engine] == seats->search)
        return false;
    seats->visited[engine] = seats->search;
    for (ResourceCell cell; (cell = conflict_without(s, wanted, row, mover)).row != NONE;) {
        if (cell.resource != engine || !vacate(s, cell)) {
            undo_moves(s, kept);
            return false;
        }
    }
    seats->visited[engine] = 0;
    return true;
}
/* NOLINTEND(misc-no-recursion) */

/* The alternative for which it has made room, or NONE. */
static uint32_t choice_with_moves(Seating *s, const SchedClass *class, uint32_t row)
{
    s->seats->search++;
    s->seats->move_count = 0;
    for (uint32_t choice = 0; choice < class->count; choice++) {
        const Alternative *wanted = &class->alternatives[choice];
        Alternative besides_slot = {wanted->uses + 1, wanted->count - 1};
        if (first_conflict(s->table, &besides_slot, row).row == NONE &&
            make_room(s, wanted, row, NONE))
            return choice;
    }
    return NONE;
}

bool fits_with_moves(Seating *seating, const SchedClass *class, uint32_t row)
{
    bool fits = choice_with_moves(seating, class, row) != NONE;
    undo_moves(seating, 0);
    return fits;
}

uint32_t first_row_with_moves(Seating *seating, const SchedClass *class, uint32_t row)
{
    Misses *known = &seating->seats->misses[class - seating->classes->distinct.items];
    uint32_t from = row, rows = seating->table->rows;
    while (row < rows) {
        if (row >= known->from && row < known->to) {
            from = MIN(from, known->from);
            row = known->to;
        } else if (seat_fits(seating, class, row)) {
            break;
        } else {
            row++;
        }
    }
    if (row - from >= known->to - known->from)
        *known = (Misses){from, row};
    return row < rows ? row : NONE;
}

int64_t first_seat_cycle(Seating *seating, const SchedClass *class, int64_t earliest)
{
    if (!seating->seats)
        return first_fitting_cycle(seating->table, class, earliest);
    uint32_t rows = seating->table->rows, row = (uint32_t)(earliest % rows);
    uint32_t found = first_row_with_moves(seating, class, row);
    if (found == NONE)
        found = first_row_with_moves(seating, class, 0);
    return found == NONE ? -1 : earliest + ((int64_t)found + rows - row) % rows;
}

static uint32_t least_contended(const Seating *s, const SchedClass *class, uint32_t row)
{
    const uint64_t *contention = s->seats->contention;
    uint32_t best = NONE;
    for (uint32_t choice = 0; choice < class->count; choice++)
        if ((best == NONE ||
             contention[class_engine(class, choice)] < contention[class_engine(class, best)]) &&
            first_conflict(s->table, &class->alternatives[choice], row).row == NONE)
            best = choice;
    return best;
}

void seat_with_moves(Seating *seating, uint32_t node, uint32_t row)
{
    Seats *seats = seating->seats;
    const SchedClass *class = class_at(seating->classes, node);
    uint32_t choice = least_contended(seating, class, row);
    seats->move_count = 0;
    if (choice == NONE)
        choice = choice_with_moves(seating, class, row);
    assert(choice != NONE);
    seating->choice[node] = (uint8_t)choice;
    reserve_choice(seating->table, class, (uint8_t)choice, row);
    if (class->count == 1)
        return;
    seats->row[node] = row;
    seats->next[node] = seats->first[row];
    seats->first[row] = node;
}

uint32_t seating_moved(const Seating *seating, uint32_t index)
{
    const Seats *seats = seating->seats;
    return seats && index < seats->move_count ? seats->moves[index].node : NONE;
}

void unseat(Seating *seating, uint32_t node, uint32_t row)
{
    const SchedClass *class = class_at(seating->classes, node);
    release_choice(seating->table, class, seating->choice[node], row);
    if (!seating->seats)
        return;
    forget_misses(seating);
    if (class->count == 1)
        return;
    uint32_t *link = &seating->seats->first[row];
    while (*link != node)
        link = &seating->seats->next[*link];
    *link = seating->seats->next[node];
}
