#include "sched/views/drawing.h"
#include "sched/views/recorder.h"

enum { MOST_IDLE_SLOTS = 16, LINKS_PER_ISSUE = 4 };

void recorder_open(Recorder *r, uint64_t tick, uint64_t stall_cycles)
{
    r->open = true;
    PUSH(r->tmp, &r->delays, (Delay){0, stall_cycles});
    for (uint32_t e = 0; e < r->result->machine->engine_count; e++)
        for (uint32_t s = 0; s < r->pickers[e].free_from.count; s++)
            if (r->pickers[e].free_from.items[s] > tick)
                PUSH(r->tmp, &r->holds, (Hold){tick, r->pickers[e].free_from.items[s], e});
    for (uint32_t i = 0; i < r->early.count; i++) {
        Hold hold = r->early.items[i];
        if (hold.end > tick)
            PUSH(r->tmp, &r->holds, (Hold){MAX(hold.start, tick), hold.end, hold.resource});
    }
}

static void forget_ended(Recorder *r, uint64_t tick)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < r->early.count; i++)
        if (r->early.items[i].end > tick)
            r->early.items[kept++] = r->early.items[i];
    r->early.count = kept;
}

void recorder_use(Recorder *r, uint64_t tick, const ResourceUse *uses, uint32_t count)
{
    if (!r->open)
        forget_ended(r, tick);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t start = tick + uses[i].offset;
        Hold hold = {start, start + uses[i].cycles, uses[i].resource};
        if (r->open)
            PUSH(r->tmp, &r->holds, hold);
        else
            PUSH(r->tmp, &r->early, hold);
    }
}

bool recorder_full(Recorder *r, uint64_t cycle)
{
    Recording *out = r->out;
    if (out->issues.count < r->most_issues && out->links.count / LINKS_PER_ISSUE < r->most_issues)
        return false;
    out->cut = true;
    out->end = cycle;
    return true;
}

static const bool *scheduled_chain(Arena *arena, const Result *result,
                                   const ScheduledRegion *region, ChainKind kind)
{
    bool *on_chain = NEW_ARRAY(arena, bool, region->graph->nodes.count);
    if (kind == CHAIN_NONE)
        return on_chain;
    const uint32_t *scheduled = scheduled_nodes(arena, result, region);
    const bool *essential = chain_nodes(arena, region, kind);
    for (uint32_t v = 0; v < region->essential->nodes.count; v++)
        if (essential[v] && scheduled[v] != NONE)
            on_chain[scheduled[v]] = true;
    return on_chain;
}

Operation recorder_node(Recorder *r, uint32_t region, uint32_t node)
{
    const ScheduledRegion *p = &r->result->regions.items[region];
    const Node *n = &p->graph->nodes.items[node];
    RegionChains *chains = &r->chains[region];
    if (!chains->own) {
        chains->own = scheduled_chain(r->tmp, r->result, p,
                                      p->loop.recurrence.count ? CHAIN_RECURRENCE : CHAIN_LONGEST);
        chains->critical = scheduled_chain(r->tmp, r->result, p, critical_path_in(r->result, p));
    }
    return (Operation){.id = r->out->ids[region][node],
                       .op = node_op_name(p->graph, node),
                       .region = region,
                       .node = node,
                       .line = n->line,
                       .latency = n->latency,
                       .engine = (uint8_t)region_engine(p, node),
                       .overhead = n->overhead,
                       .on_own_chain = chains->own[node],
                       .on_critical_path = chains->critical[node]};
}

void recorder_add(Recorder *r, Issue issue)
{
    PUSH(r->arena, &r->out->issues, issue);
    PUSH(r->tmp, &r->holds,
         (Hold){issue.cycle, issue.cycle + issue.length,
                r->out->operations.items[issue.operation].engine});
}

static uint64_t cycle_of(const Recorder *r, uint64_t tick)
{
    uint32_t low = 0;
    for (uint32_t high = r->delays.count; high - low > 1;) {
        uint32_t middle = (low + high) / 2;
        if (r->delays.items[middle].tick <= tick)
            low = middle;
        else
            high = middle;
    }
    return tick + r->delays.items[low].total;
}

/* A stall that follows the last tick is not part of what ends there. */
static uint64_t end_cycle_of(const Recorder *r, uint64_t end_tick)
{
    return cycle_of(r, end_tick - 1) + 1;
}

static void count_busy_units(Recorder *r)
{
    uint32_t count = 2 * r->holds.count, taken[MAX_RESOURCES] = {0};
    uint64_t *cycles = NEW_ARRAY(r->tmp, uint64_t, count);
    for (uint32_t i = 0; i < count; i++) {
        Hold hold = r->holds.items[i / 2];
        cycles[i] = i % 2 ? end_cycle_of(r, hold.end) : cycle_of(r, hold.start);
    }
    for (uint32_t e = 0; e < resource_count(r->result->machine); e++)
        PUSH(r->arena, &r->out->busy[e], (Level){r->out->start, 0});
    const uint32_t *order = sorted_indices(r->tmp, cycles, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t e = r->holds.items[order[i] / 2].resource;
        Levels *levels = &r->out->busy[e];
        taken[e] = order[i] % 2 ? taken[e] - 1 : taken[e] + 1;
        if (LAST(levels).cycle == cycles[order[i]])
            levels->count--;
        if (levels->count == 0 || LAST(levels).value != taken[e])
            PUSH(r->arena, levels, (Level){cycles[order[i]], taken[e]});
    }
}

static void finish(Recorder *r)
{
    Recording *out = r->out;
    if (r->window.last < out->end)
        out->end = r->window.last + 1;
    out->start = MIN(r->window.first, out->end);
    for (uint32_t i = 0; i < out->issues.count; i++) {
        Issue *issue = &out->issues.items[i];
        uint64_t end = end_cycle_of(r, issue->cycle + issue->length);
        issue->cycle = cycle_of(r, issue->cycle);
        issue->length = (uint32_t)(end - issue->cycle);
    }
    count_busy_units(r);
    for (uint32_t e = 0; e < r->result->machine->engine_count; e++)
        out->drawn_slots[e] = MAX(r->pickers[e].free_from.count,
                                  MIN(r->result->machine->engines[e].slots, MOST_IDLE_SLOTS));
}

Recording *record(Arena *arena, const Facts *facts, Window window, uint32_t most_issues,
                  const Control *control, Diags *diags)
{
    const Result *result = facts->result;
    Recorder r = {.arena = arena,
                  .tmp = arena_child(arena),
                  .result = result,
                  .out = NEW(arena, Recording),
                  .window = window,
                  .most_issues = most_issues};
    r.chains = NEW_ARRAY(r.tmp, RegionChains, result->regions.count);
    r.out->facts = facts;
    r.out->ids = node_ids(arena, result);
    bool ran = true;
    if (result->program)
        ran = record_program(&r, control, diags);
    else
        record_graph(&r);
    if (ran)
        finish(&r);
    arena_free(r.tmp);
    return ran ? r.out : NULL;
}
