#include "sim/access/summary.h"

#include <stdlib.h>
#include <string.h>

bool summary_counts(AccessSummary *summary, const Request *request, Space space)
{
    summary->records++;
    summary->empty += !request->active;
    summary->other += request->active && space == SPACE_OTHER;
    return request->active && space != SPACE_OTHER;
}

static void add_to(AccessTotals *totals, const Footprint *f, BankPasses banks)
{
    totals->requests++;
    totals->sectors += f->sectors;
    totals->lines += f->lines;
    totals->useful += f->useful;
    totals->requested += f->requested;
    totals->misaligned += !f->aligned;
    totals->patterns[f->pattern]++;
    totals->passes += banks.passes;
    totals->ideal += banks.ideal;
}

void summary_add(AccessSummary *summary, uint32_t site, const Request *request, Space space)
{
    const MemoryShape *shape = &summary->shape;
    bool shared = space == SPACE_SHARED;
    Footprint f = request_footprint(request, shape);
    BankPasses banks = {0};
    if (space != SPACE_GLOBAL && shape->banks)
        banks = request_passes(request, shape);
    AccessSite *s = &summary_sites(summary, space)->items[site];
    uint64_t conflicts = shared || shape->one_phase ? banks.passes - banks.ideal : 0;
    uint64_t waste = shared ? 0 : (uint64_t)f.sectors * shape->sector_bytes - f.useful;
    uint64_t cost = conflicts << 32 | waste;
    s->varies |= s->totals.requests &&
                 (f.pattern != s->costliest.pattern || f.stride != s->costliest.stride);
    if (s->totals.requests == 0 || cost > s->highest_cost) {
        s->highest_cost = cost;
        s->costliest = f;
        s->worst = *request;
    }
    add_to(&s->totals, &f, banks);
    add_to(shared ? &summary->shared : &summary->global, &f, banks);
}

static int compare_sites(const AccessSite *a, uint64_t a_cost, const AccessSite *b, uint64_t b_cost)
{
    if (a_cost != b_cost)
        return a_cost > b_cost ? -1 : 1;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return strcmp(a->name, b->name);
}

static int by_cost(const void *left, const void *right)
{
    const AccessSite *a = left, *b = right;
    if (a->stall_cycles != b->stall_cycles)
        return compare_sites(a, a->stall_cycles, b, b->stall_cycles);
    return compare_sites(a, a->totals.sectors, b, b->totals.sectors);
}

static int by_passes(const void *left, const void *right)
{
    const AccessSite *a = left, *b = right;
    return compare_sites(a, a->totals.passes, b, b->totals.passes);
}

void summary_rank(AccessSummary *summary)
{
    AccessSites *global = &summary->sites, *shared = &summary->shared_sites;
    if (global->count)
        qsort(global->items, global->count, sizeof *global->items, by_cost);
    if (shared->count)
        qsort(shared->items, shared->count, sizeof *shared->items, by_passes);
}

AccessSummary *summary_of_request(Arena *arena, const Request *request, Space space,
                                  MemoryShape shape)
{
    AccessSummary *summary = NEW(arena, AccessSummary);
    *summary = (AccessSummary){.format = "formula", .shape = shape, .complete = true};
    if (summary_counts(summary, request, space)) {
        AccessSites *sites = summary_sites(summary, space);
        PUSH(arena, sites, (AccessSite){.name = "formula"});
        summary_add(summary, 0, request, space);
    }
    return summary;
}

Pattern usual_pattern(const AccessTotals *totals)
{
    Pattern usual = PATTERN_CONTIGUOUS;
    for (Pattern p = usual; p < PATTERN_EMPTY; p++)
        if (totals->patterns[p] >= totals->patterns[usual])
            usual = p;
    return totals->requests ? usual : PATTERN_EMPTY;
}
