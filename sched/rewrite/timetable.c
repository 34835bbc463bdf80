#include "sched/rewrite/timetable.h"

/* Longer chains count as this long, which bounds the memory. */
enum { LATEST_START = 1 << 20 };

typedef struct {
    uint32_t taken;
    uint32_t next; /* itself if it has a free slot; otherwise a later cycle to look at */
} Cycle;

typedef ARRAY(Cycle) Cycles;

struct Timetable {
    Arena *arena;
    const Machine *machine;
    Cycles *engines;
};

Timetable *timetable_new(Arena *arena, const Machine *machine)
{
    Timetable table = {arena, machine, NEW_ARRAY(arena, Cycles, machine->engine_count)};
    return COPY_ARRAY(arena, &table, 1);
}

/* The first cycle from `at` with a free slot. The way there is halved for the next search. */
static uint32_t free_cycle(Arena *arena, Cycles *cycles, uint32_t at)
{
    for (;;) {
        while (cycles->count <= at)
            PUSH(arena, cycles, (Cycle){0, cycles->count});
        uint32_t next = cycles->items[at].next;
        if (next == at)
            return at;
        if (next < cycles->count)
            cycles->items[at].next = cycles->items[next].next;
        at = next;
    }
}

/* The cycle of the last of `busy` slots from `at` on. */
static uint32_t fill(Timetable *table, uint32_t engine, uint32_t at, uint32_t busy, bool book)
{
    uint32_t slots = table->machine->engines[engine].slots;
    for (;; at++) {
        at = free_cycle(table->arena, &table->engines[engine], at);
        Cycle *cycle = &table->engines[engine].items[at];
        uint32_t used = MIN(busy, slots - cycle->taken);
        cycle->taken += book ? used : 0;
        cycle->next += cycle->taken == slots;
        busy -= used;
        if (busy == 0)
            return at;
    }
}

static uint32_t end_of(Timetable *table, const Price *price, uint32_t ready, bool book)
{
    uint32_t start = MIN(ready, LATEST_START), last = start;
    for (uint32_t i = 0; i < price->count; i++) {
        if (price->on[i].busy <= 0)
            continue;
        uint32_t at = fill(table, price->on[i].engine, start, (uint32_t)price->on[i].busy, book);
        last = MAX(last, at);
    }
    return last + price->latency;
}

uint32_t timetable_try(Timetable *table, const Price *price, uint32_t ready)
{
    return end_of(table, price, ready, false);
}

uint32_t timetable_book(Timetable *table, const Price *price, uint32_t ready)
{
    return end_of(table, price, ready, true);
}
