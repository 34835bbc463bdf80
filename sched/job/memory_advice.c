/* Claims are guessed from the run. The header's pointers are fixed. Memory is cut into regions
 * where those point and where buffers start; and if that is not enough, around what was stored to.
 */
#include "sched/job/memory_advice.h"

#include "sched/job/claims.h"
#include "sched/job/stages.h"
#include "sched/raw/order_costs.h"
#include "sched/repack/repack.h"

enum { MOST_GROUPS = 3, MOST_POINTERS = 16, MOST_STORED_AREAS = 6 };

typedef struct {
    Arena *arena, *tmp;
    const Job *job;
    const Result *result;
    const Program *program; /* the original */
    Control control;
    RunStats run; /* of the original */
    const Seen *seen;
    Words pointers;
    MemoryAdvice *advice;
} MemoryAdviser;

static Words sorted_distinct(Arena *arena, Words words)
{
    uint64_t *keys = NEW_ARRAY(arena, uint64_t, words.count);
    for (uint32_t i = 0; i < words.count; i++)
        keys[i] = words.items[i];
    const uint32_t *order = sorted_indices(arena, keys, words.count);
    Words sorted = {0};
    for (uint32_t i = 0; i < words.count; i++)
        if (sorted.count == 0 || LAST(&sorted) != words.items[order[i]])
            PUSH(arena, &sorted, words.items[order[i]]);
    return sorted;
}

/* Words that look like pointers. Many of them are data rather than a header. */
static Words header_pointers(const MemoryAdviser *a, Words candidates)
{
    const State *before = a->result->before;
    Words pointers = {0};
    for (uint32_t i = 0; i < candidates.count; i++) {
        uint32_t word = candidates.items[i];
        if (word < before->memory_words && before->memory[word] &&
            before->memory[word] < before->memory_words)
            PUSH(a->tmp, &pointers, word);
    }
    pointers = sorted_distinct(a->tmp, pointers);
    return pointers.count <= MOST_POINTERS ? pointers : (Words){0};
}

/* What the stores touched, with gaps closed until few ranges are left. Two that only border on each
 * other stay apart as long as possible. */
static MemoryRanges stored_areas(const MemoryAdviser *a)
{
    ARRAY(uint64_t) stores = {0};
    for (uint32_t i = 0; i < a->program->slots.count; i++)
        if (op_is(a->program->slots.items[i].op, OPF_STORES) && a->seen[i].low <= a->seen[i].high)
            PUSH(a->tmp, &stores, (uint64_t)a->seen[i].low << 32 | a->seen[i].high);
    const uint32_t *order = sorted_indices(a->tmp, stores.items, stores.count);
    for (uint64_t gap = 0;; gap = 2 * gap + 1) {
        MemoryRanges areas = {0};
        for (uint32_t i = 0; i < stores.count && areas.count <= MOST_STORED_AREAS; i++) {
            MemoryRange range = {(uint32_t)(stores.items[order[i]] >> 32),
                                 (uint32_t)stores.items[order[i]]};
            if (areas.count && range.first <= LAST(&areas).last + gap)
                LAST(&areas).last = MAX(LAST(&areas).last, range.last);
            else
                PUSH(a->tmp, &areas, range);
        }
        if (areas.count <= MOST_STORED_AREAS)
            return areas;
    }
}

static bool is_crossed(const MemoryAdviser *a, uint32_t cut)
{
    for (uint32_t i = 0; i < a->program->slots.count; i++)
        if (a->seen[i].low < cut && cut <= a->seen[i].high)
            return true;
    return false;
}

/* Ranges that make up memory, and that no access went out of. */
static MemoryRanges cut_memory(const MemoryAdviser *a, bool around_stores)
{
    const Layout *layout = &a->program->layout;
    Words cuts = {0};
    PUSH(a->tmp, &cuts, layout->memory_words);
    for (uint32_t i = 0; i < a->pointers.count; i++)
        PUSH(a->tmp, &cuts, a->result->before->memory[a->pointers.items[i]]);
    for (uint32_t i = 0; i < layout->buffers.count; i++)
        if (layout->buffers.items[i].role != ROLE_RESIDENT)
            PUSH(a->tmp, &cuts, layout->buffers.items[i].address + layout->buffers.items[i].size);
    MemoryRanges stored = around_stores ? stored_areas(a) : (MemoryRanges){0};
    for (uint32_t i = 0; i < stored.count; i++) {
        PUSH(a->tmp, &cuts, stored.items[i].first);
        PUSH(a->tmp, &cuts, stored.items[i].last + 1);
    }
    cuts = sorted_distinct(a->tmp, cuts);
    MemoryRanges areas = {0};
    for (uint32_t i = 0, first = 0; i < cuts.count; i++) {
        if (cuts.items[i] == 0 || is_crossed(a, cuts.items[i]))
            continue;
        PUSH(a->tmp, &areas, (MemoryRange){first, cuts.items[i] - 1});
        first = cuts.items[i];
    }
    return areas;
}

static uint32_t area_of(MemoryRanges areas, uint32_t address)
{
    uint32_t area = 0;
    while (area + 1 < areas.count && areas.items[area].last < address)
        area++;
    return area;
}

static uint64_t kind_and_area(const MemoryAdviser *a, MemoryRanges areas, uint32_t slot)
{
    return 2 * (uint64_t)area_of(areas, a->seen[slot].low) +
           op_is(a->program->slots.items[slot].op, OPF_STORES);
}

static void add_access(const MemoryAdviser *a, CostlyAccess *access, uint32_t slot, bool costliest)
{
    MemoryRange *touched = &access->touched;
    Seen seen = a->seen[slot];
    *touched = access->slot
                   ? (MemoryRange){MIN(touched->first, seen.low), MAX(touched->last, seen.high)}
                   : (MemoryRange){seen.low, seen.high};
    if (costliest)
        access->slot = &a->program->slots.items[slot];
}

static void group_pairs(const MemoryAdviser *a, const OrderCosts *costs)
{
    MemoryRanges areas = cut_memory(a, a->pointers.count == 0);
    Map group_of = {.arena = a->tmp};
    CostlyOrder *groups = NEW_ARRAY(a->tmp, CostlyOrder, costs->pairs.count);
    uint64_t *worst = NEW_ARRAY(a->tmp, uint64_t, costs->pairs.count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < costs->pairs.count; i++) {
        OrderCost pair = costs->pairs.items[i];
        uint32_t *g = map_at(&group_of, kind_and_area(a, areas, pair.earlier) << 32 |
                                            kind_and_area(a, areas, pair.later));
        *g = *g == NONE ? count++ : *g;
        add_access(a, &groups[*g].earlier, pair.earlier, pair.cycles >= worst[*g]);
        add_access(a, &groups[*g].later, pair.later, pair.cycles >= worst[*g]);
        worst[*g] = MAX(worst[*g], pair.cycles);
        groups[*g].pairs++;
        groups[*g].cycles += pair.cycles;
    }
    uint64_t *ranks = NEW_ARRAY(a->tmp, uint64_t, count);
    for (uint32_t g = 0; g < count; g++)
        ranks[g] = UINT64_MAX - groups[g].cycles;
    const uint32_t *order = sorted_indices(a->tmp, ranks, count);
    for (uint32_t i = 0; i < MIN(count, MOST_GROUPS); i++)
        PUSH(a->arena, &a->advice->costliest, groups[order[i]]);
}

static Strings guess_fixed(const MemoryAdviser *a)
{
    const Claims *given = a->result->claims;
    MemoryRanges ranges = {0};
    for (uint32_t i = 0; i < a->pointers.count; i++) {
        uint32_t word = a->pointers.items[i];
        if (given && memory_ranges_have(given->fixed, word))
            continue;
        if (ranges.count && LAST(&ranges).last + 1 == word)
            LAST(&ranges).last = word;
        else
            PUSH(a->tmp, &ranges, (MemoryRange){word, word});
    }
    Strings texts = {0};
    for (uint32_t i = 0; i < ranges.count; i++)
        PUSH(a->arena, &texts, memory_range_text(a->arena, ranges.items[i]));
    return texts;
}

/* Whether it would claim something new of an access that does more than read a pointer. */
static bool is_worth_claiming(const MemoryAdviser *a, MemoryRange area)
{
    bool is_header = a->pointers.count && memory_range_has(area, a->pointers.items[0]);
    for (uint32_t i = 0; i < a->program->slots.count; i++) {
        Seen seen = a->seen[i];
        MemoryRange claimed = claimed_range(a->result->claims, i);
        bool reads_header = is_header && op_is(a->program->slots.items[i].op, OPF_LOADS) &&
                            seen.high - seen.low < a->program->machine->lanes;
        if (seen.low <= seen.high && memory_range_has(area, seen.low) && !reads_header &&
            (claimed.first < area.first || claimed.last > area.last))
            return true;
    }
    return false;
}

static Strings guess_regions(const MemoryAdviser *a, bool around_stores)
{
    MemoryRanges areas = cut_memory(a, around_stores);
    Strings texts = {0};
    for (uint32_t i = 0; areas.count > 1 && i < areas.count; i++)
        if (is_worth_claiming(a, areas.items[i]))
            PUSH(a->arena, &texts, memory_range_text(a->arena, areas.items[i]));
    return texts;
}

static Strings joined(Arena *arena, Strings first, Strings second)
{
    Strings all = {0};
    for (uint32_t i = 0; i < first.count + second.count; i++)
        PUSH(arena, &all, i < first.count ? first.items[i] : second.items[i - first.count]);
    return all;
}

/* Keeps the claims if they beat those so far. */
static void try_claims(const MemoryAdviser *a, Strings fixed, Strings regions)
{
    uint64_t saved = a->result->cycles - a->advice->cycles;
    if (fixed.count + regions.count == 0 || saved >= a->result->repacking.trust_saves ||
        control_stopped(&a->control, "trying claims"))
        return;
    Arena *tmp = arena_child(a->tmp);
    Job job = *a->job;
    job.fixed = joined(tmp, job.fixed, fixed);
    job.regions = joined(tmp, job.regions, regions);
    job.schedule.control = &a->control;
    job.schedule.steps = NEW(tmp, uint64_t);
    Result claiming = *a->result;
    claiming.program = a->program;
    uint64_t cycles = read_claims(tmp, &job, &claiming, diags_new(tmp))
                          ? repack_trial_cycles(tmp, &job, &a->run, &claiming)
                          : UINT64_MAX;
    if (cycles < a->advice->cycles) {
        a->advice->fixed = fixed;
        a->advice->regions = regions;
        a->advice->cycles = cycles;
    }
    arena_free(tmp);
}

/* Fewer claims come first, since they are likelier to hold. */
static void suggest_claims(const MemoryAdviser *a)
{
    Strings fixed = guess_fixed(a);
    Strings declared = guess_regions(a, false), finer = guess_regions(a, true);
    if (declared.count == 0 || repack_is_quick(a->program))
        try_claims(a, fixed, (Strings){0});
    if (declared.count)
        try_claims(a, fixed, declared);
    if (finer.count && cut_memory(a, true).count > cut_memory(a, false).count)
        try_claims(a, fixed, finer);
}

static bool advise(MemoryAdviser *a)
{
    const Result *result = a->result;
    if (!simulate(a->tmp, a->program, state_copy(a->tmp, result->before, 0), NULL, &a->control,
                  &a->run, diags_new(a->tmp)))
        return false;
    OrderCosts costs =
        order_costs(a->tmp, a->program, a->run.executions, result->claims, &a->control);
    if (!costs.limits && !result->repacking.trust_saves)
        return false;
    a->seen = addresses_seen(a->tmp, a->program, result->before, &a->control);
    if (!a->seen)
        return false;
    a->pointers = header_pointers(a, costs.pointers);
    group_pairs(a, &costs);
    suggest_claims(a);
    return true;
}

const MemoryAdvice *memory_advice(Arena *arena, const Job *job, const Result *result)
{
    if (job->trust_addresses || result->optimal || result->repacking.stalled ||
        result->repacking.cycles_before > MOST_WATCHED_CYCLES)
        return NULL;
    MemoryAdviser a = {arena,  arena_child(arena), job,
                       result, result->original,   .advice = NEW(arena, MemoryAdvice)};
    a.control = job->schedule.control ? *job->schedule.control : (Control){0};
    if (job->schedule.scheduler == SCHEDULER_EXACT)
        a.control.deadline = 0; /* the solver has used it up */
    a.control.cut_short = NULL;
    a.advice->cycles = result->cycles;
    bool advised = advise(&a);
    arena_free(a.tmp);
    return advised ? a.advice : NULL;
}
