/* Accesses that differ by a constant are matched word by word, through a hash table. Others are
 * compared in pairs, looking back no further than what they are already known to follow. When
 * comparing grows too costly, one access is made to wait for all before it, as a fence. */
#include "sched/compile/memory_order.h"

#include "sim/support/map.h"

enum { FREE_COMPARISONS = 1 << 20, COMPARISONS_PER_ACCESS = 16 };

typedef struct {
    uint32_t step;
    uint32_t run_start; /* entries from here up to this one are all comparable */
    uint32_t covers;    /* it follows every store before this step */
    /* Each load from entry `hidden_from` up to this one comes before a store no later than step
     * `hidden_by`, which is NONE until one does. */
    uint32_t hidden_from, hidden_by;
} Entry;

typedef ARRAY(Entry) Entries;

typedef struct {
    Entries loads, stores; /* since the fence */
    uint32_t fence;        /* a step, or NONE */
    bool stored_to;        /* otherwise it needs no order */
} Region;

typedef ARRAY(Region) Regions;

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
    uint32_t *follower; /* of each step: the first store that was ordered after it, or NONE */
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
    if (is_store(f->block, to))
        f->follower[from] = MIN(f->follower[from], to);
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

/* Orders `step` after the entry if they may meet, and raises the floor over what that covers. */
static bool order_pair(Finder *f, const Entry *entry, uint32_t step, uint32_t *floor)
{
    const Address *earlier = address_of(f, entry->step), *address = address_of(f, step);
    f->comparisons_left--;
    if (!address_may_meet(earlier, address))
        return false;
    if (!address_comparable(earlier, address))
        order(f, entry->step, step);
    *floor = MAX(*floor, entry->covers);
    return true;
}

/* Returns the step before which it follows every store. */
static uint32_t order_after_stores(Finder *f, const Entries *stores, uint32_t step)
{
    uint32_t floor = 0, covers = step + 1;
    for (uint32_t i = stores->count; i-- && stores->items[i].step >= floor;) {
        const Entry *entry = &stores->items[i];
        if (!order_pair(f, entry, step, &floor))
            covers = entry->step;
        if (entry->run_start < i &&
            address_comparable(address_of(f, entry->step), address_of(f, step))) {
            if (stores->items[i - 1].step >= floor)
                covers = stores->items[entry->run_start].step;
            i = entry->run_start;
        }
    }
    return MAX(covers, floor);
}

/* Steps back from entry `end` over the loads that come before a store below `floor`. */
static uint32_t skip_hidden(const Finder *f, Entry *loads, uint32_t end, uint32_t floor)
{
    uint32_t at = end, latest = 0;
    while (at) {
        Entry *entry = &loads[at - 1];
        if (entry->hidden_by == NONE)
            entry->hidden_by = f->follower[entry->step];
        if (entry->hidden_by >= floor)
            break;
        latest = MAX(latest, entry->hidden_by);
        at = entry->hidden_from;
    }
    if (at < end) {
        loads[end - 1].hidden_from = at;
        loads[end - 1].hidden_by = latest;
    }
    return at;
}

/* For a store that follows every store before `floor`. Returns how far that then reaches. */
static uint32_t order_after_loads(Finder *f, Entries *loads, uint32_t step, uint32_t floor)
{
    for (uint32_t i = loads->count; (i = skip_hidden(f, loads->items, i, MIN(floor, step))) > 0;) {
        const Entry *entry = &loads->items[--i];
        order_pair(f, entry, step, &floor);
        if (address_comparable(address_of(f, entry->step), address_of(f, step)))
            i = entry->run_start;
    }
    return floor;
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
    Entries *entries = store ? &region->stores : &region->loads;
    Entry entry = {.step = step,
                   .covers = order_after_stores(f, &region->stores, step),
                   .hidden_from = entries->count,
                   .hidden_by = NONE};
    if (store)
        entry.covers = order_after_loads(f, &region->loads, step, entry.covers);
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

/* Splits each buffer where no access's range reaches across. Returns each step's region or NONE. */
static uint32_t *find_regions(const Finder *f, Regions *regions)
{
    Words steps = {0};
    ARRAY(uint64_t) starts = {0};
    for (uint32_t step = 0; step < f->block->steps.count; step++) {
        const Address *address = address_of(f, step);
        if (address) {
            PUSH(f->tmp, &steps, step);
            PUSH(f->tmp, &starts, (uint64_t)address->region << 32 | address->low);
        }
    }
    const uint32_t *sorted = sorted_indices(f->tmp, starts.items, starts.count);
    uint32_t *region_of = words_filled(f->tmp, f->block->steps.count, NONE);
    uint64_t reach = 0;
    for (uint32_t i = 0; i < steps.count; i++) {
        uint32_t step = steps.items[sorted[i]];
        if (i == 0 || starts.items[sorted[i]] > reach)
            PUSH(f->tmp, regions, (Region){.fence = NONE});
        reach = MAX(reach, (uint64_t)address_of(f, step)->region << 32 | address_of(f, step)->high);
        LAST(regions).stored_to |= is_store(f->block, step);
        region_of[step] = regions->count - 1;
    }
    return region_of;
}

Orderings memory_orderings(Arena *arena, const Block *block)
{
    Arena *tmp = arena_child(arena);
    Finder f = {.arena = arena,
                .tmp = tmp,
                .block = block,
                .classes.map.arena = tmp,
                .word_numbers.arena = tmp,
                .follower = words_filled(tmp, block->steps.count, NONE),
                .comparisons_left = FREE_COMPARISONS,
                .pause = NONE,
                .effect = NONE};
    Regions regions = {0};
    const uint32_t *region_of = find_regions(&f, &regions);
    Words accesses = {0};
    for (uint32_t step = 0; step < block->steps.count; step++) {
        if (region_of[step] < regions.count && regions.items[region_of[step]].stored_to) {
            order_access(&f, &regions.items[region_of[step]], step);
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
