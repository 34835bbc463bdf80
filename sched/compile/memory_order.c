/* Accesses that differ by a constant are matched word by word, through a hash table. Others are
 * compared in pairs, looking back no further than a store that follows everything before it. When
 * comparing grows too costly, one access is made to wait for all before it, as a fence. */
#include "sched/compile/memory_order.h"

#include "sim/support/map.h"

enum { FREE_COMPARISONS = 1 << 20, COMPARISONS_PER_ACCESS = 16 };

typedef struct {
    uint32_t step;
    uint32_t run_start; /* entries from here up to this one are all comparable */
    bool follows_all;
} Entry;

typedef ARRAY(Entry) Entries;

typedef struct {
    Entries loads, stores; /* since the fence */
    uint32_t fence;        /* a step, or NONE */
} Region;

/* The latest store to a word, and the loads since then as a linked list. */
typedef struct {
    uint32_t store, loads;
} Word;

typedef struct {
    uint32_t step, next;
} Link;

typedef struct {
    Arena *arena, *tmp;
    const Block *block;
    Orderings orderings;
    Interner classes;
    Map word_numbers;
    ARRAY(Word) words;
    ARRAY(Link) links;
    int64_t comparisons_left;
    uint32_t pause, effect; /* the latest steps of those kinds, or NONE */
    Words unpaused;         /* the stores since that pause */
} Finder;

static const Address *address_of(const Finder *f, uint32_t step)
{
    return f->block->steps.items[step].address;
}

static bool is_store(const Block *block, uint32_t step)
{
    return op_is(block->steps.items[step].slot.op, OPF_STORES);
}

static void order(Finder *f, uint32_t from, uint32_t to)
{
    bool real = (is_store(f->block, from) || is_store(f->block, to)) &&
                address_may_meet(address_of(f, from), address_of(f, to));
    PUSH(f->arena, &f->orderings, (Ordering){from, to, 0, real});
}

static void order_by_word(Finder *f, uint32_t step)
{
    const Address *address = address_of(f, step);
    const uint32_t key[] = {address->region, address->symbol, address->stride};
    uint64_t class = intern(&f->classes, key, sizeof key);
    for (uint32_t k = 0; k < address->words; k++) {
        uint32_t *number = map_at(&f->word_numbers, class << 32 | (uint32_t)(address->offset + k));
        if (*number == NONE) {
            *number = f->words.count;
            PUSH(f->tmp, &f->words, (Word){NONE, NONE});
        }
        Word *word = &f->words.items[*number];
        if (word->store != NONE)
            order(f, word->store, step);
        if (is_store(f->block, step)) {
            for (uint32_t i = word->loads; i != NONE; i = f->links.items[i].next)
                order(f, f->links.items[i].step, step);
            *word = (Word){step, NONE};
        } else {
            PUSH(f->tmp, &f->links, (Link){step, word->loads});
            word->loads = f->links.count - 1;
        }
    }
}

/* Orders `step` after the entries from step `*floor` on that it may meet, and raises the floor if
 * one of them stands for all earlier ones. Returns whether it met every one. */
static bool order_by_pairs(Finder *f, const Entries *entries, uint32_t step, uint32_t *floor)
{
    const Address *address = address_of(f, step);
    bool met_all = true;
    for (uint32_t i = entries->count; i-- && entries->items[i].step >= *floor;) {
        const Entry *entry = &entries->items[i];
        bool meets = address_may_meet(address_of(f, entry->step), address);
        bool comparable = address_comparable(address_of(f, entry->step), address);
        f->comparisons_left--;
        met_all &= meets;
        if (meets && !comparable)
            order(f, entry->step, step);
        if (meets && entry->follows_all) {
            *floor = entry->step;
            break;
        }
        if (comparable) {
            met_all &= entry->run_start == i;
            i = entry->run_start;
        }
    }
    return met_all;
}

static void make_fence(Finder *f, Region *region, uint32_t step)
{
    for (uint32_t i = 0; i < region->loads.count; i++)
        order(f, region->loads.items[i].step, step);
    for (uint32_t i = 0; i < region->stores.count; i++)
        order(f, region->stores.items[i].step, step);
    region->loads.count = region->stores.count = 0;
    region->fence = step;
}

static void order_access(Finder *f, Region *region, uint32_t step)
{
    const Address *address = address_of(f, step);
    bool store = is_store(f->block, step);
    if (address->symbol != NONE)
        order_by_word(f, step);
    if (region->fence != NONE)
        order(f, region->fence, step);
    f->comparisons_left += COMPARISONS_PER_ACCESS;
    if (f->comparisons_left < 0) {
        make_fence(f, region, step);
        return;
    }
    uint32_t floor = 0;
    Entry entry = {.step = step, .follows_all = order_by_pairs(f, &region->stores, step, &floor)};
    entry.follows_all &= store && order_by_pairs(f, &region->loads, step, &floor);
    Entries *entries = store ? &region->stores : &region->loads;
    bool continues =
        entries->count && address_comparable(address_of(f, LAST(entries).step), address);
    entry.run_start = continues ? LAST(entries).run_start : entries->count;
    PUSH(f->tmp, entries, entry);
}

/* The log keeps its order, and at a pause memory and the log must be as the steps leave them. */
static void order_effects(Finder *f, uint32_t step)
{
    Op op = f->block->steps.items[step].slot.op;
    if (!op_is(op, OPF_STORES | OPF_EFFECT))
        return;
    uint32_t before = op_is(op, OPF_STORES) ? f->pause : f->effect;
    if (before != NONE)
        PUSH(f->arena, &f->orderings, (Ordering){before, step, 0, true});
    if (op_is(op, OPF_STORES))
        PUSH(f->tmp, &f->unpaused, step);
    else
        f->effect = step;
    if (op != OP_PAUSE)
        return;
    for (uint32_t i = 0; i < f->unpaused.count; i++)
        PUSH(f->arena, &f->orderings, (Ordering){f->unpaused.items[i], step, 0, true});
    f->unpaused.count = 0;
    f->pause = step;
}

static void order_across_rounds(Finder *f, Words accesses)
{
    for (uint32_t i = 0; i < accesses.count; i++) {
        uint32_t store = accesses.items[i];
        for (uint32_t j = 0; is_store(f->block, store) && j < accesses.count; j++) {
            uint32_t other = accesses.items[j];
            uint32_t after = address_distance(address_of(f, store), address_of(f, other));
            uint32_t before = address_distance(address_of(f, other), address_of(f, store));
            if (after != NONE && other != store)
                PUSH(f->arena, &f->orderings, (Ordering){store, other, after, true});
            if (before != NONE && !is_store(f->block, other))
                PUSH(f->arena, &f->orderings, (Ordering){other, store, before, true});
        }
    }
}

Orderings memory_orderings(Arena *arena, const Block *block)
{
    Arena *tmp = arena_child(arena);
    Finder f = {.arena = arena,
                .tmp = tmp,
                .block = block,
                .classes.map.arena = tmp,
                .word_numbers.arena = tmp,
                .comparisons_left = FREE_COMPARISONS,
                .pause = NONE,
                .effect = NONE};
    /* Only regions that the block stores to need any order. */
    Map region_numbers = {.arena = tmp};
    ARRAY(Region) regions = {0};
    for (uint32_t step = 0; step < block->steps.count; step++) {
        if (is_store(block, step) &&
            map_get(&region_numbers, address_of(&f, step)->region) == NONE) {
            *map_at(&region_numbers, address_of(&f, step)->region) = regions.count;
            PUSH(tmp, &regions, (Region){.fence = NONE});
        }
    }
    Words accesses = {0};
    for (uint32_t step = 0; step < block->steps.count; step++) {
        const Address *address = address_of(&f, step);
        uint32_t number = address ? map_get(&region_numbers, address->region) : NONE;
        if (number < regions.count) {
            order_access(&f, &regions.items[number], step);
            PUSH(tmp, &accesses, step);
        }
        order_effects(&f, step);
    }
    if (block->pipelined)
        order_across_rounds(&f, accesses);
    arena_free(tmp);
    return f.orderings;
}

/* Loads read at issue, and stores land later. Of stores that land together, the later issued wins,
 * then the later slot; and slots keep the order of their steps. A pause follows its own bundle. */
int ordering_latency(const Block *block, Ordering o)
{
    Op from = block->steps.items[o.from].slot.op, to = block->steps.items[o.to].slot.op;
    int first = op_is(from, OPF_STORES) ? block->machine->ops[from].latency : 0;
    int second = op_is(to, OPF_STORES) ? block->machine->ops[to].latency : 0;
    if (from == OP_PAUSE)
        return 1;
    if (to == OP_PAUSE)
        return MAX(first - 1, 0);
    return o.real ? first - second + (first < second) : first;
}
