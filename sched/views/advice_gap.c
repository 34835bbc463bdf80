/* The cause of a gap that no flag was seen to close: mostly something that the bounds leave out,
 * and that no scheduler can win back. */
#include "sched/compile/modulo_expansion.h"
#include "sched/ir/variable_name.h"
#include "sched/views/adviser.h"
#include "sched/views/names.h"
#include "sim/support/map.h"

static uint64_t cycles_above_bound(const ScheduledRegion *region)
{
    uint32_t took = region->ii ? region->ii : region->length;
    uint32_t least = region->ii ? loop_lower_ii(region) : region->lower_bound;
    return took > least ? region->executions * (took - least) : 0;
}

/* The region that loses most cycles above its own bound, or NULL. */
static const ScheduledRegion *slowest_region(const Result *result)
{
    const ScheduledRegion *slowest = NULL;
    for (uint32_t p = 0; p < result->regions.count; p++)
        if (cycles_above_bound(&result->regions.items[p]) >
            (slowest ? cycles_above_bound(slowest) : 0))
            slowest = &result->regions.items[p];
    return slowest;
}

/* The instruction that a node of a kernel's scheduled graph carries out, or NONE for overhead. */
static uint32_t node_inst(const Result *result, const ScheduledRegion *region, uint32_t v)
{
    uint32_t origin = region->graph->nodes.items[v].origin;
    return origin == NONE ? NONE : result->program->origins.items[origin].inst;
}

/* An ordering of two accesses, between neighbours in the ring `nodes`, that the bounds leave out
 * because it is not known to be needed. One that crosses iterations is preferred. Or NULL. */
static const Edge *doubtful_ordering(const Adviser *a, const ScheduledRegion *region, Words nodes)
{
    Map essential_node = {.arena = a->arena};
    for (uint32_t v = 0; v < region->essential->nodes.count; v++)
        *map_at(&essential_node, region->insts[v]) = v;
    const Edge *found = NULL;
    for (uint32_t i = 0; i < nodes.count; i++) {
        EACH_SUCCESSOR (e, region->graph, nodes.items[i]) {
            if (e->kind != EDGE_MEMORY || e->to != nodes.items[(i + 1) % nodes.count])
                continue;
            uint32_t from = *map_at(&essential_node, node_inst(a->result, region, e->from));
            uint32_t to = *map_at(&essential_node, node_inst(a->result, region, e->to));
            if (from == NONE || to == NONE)
                continue;
            bool counted_in_bound = false;
            EACH_SUCCESSOR (twin, region->essential, from)
                counted_in_bound |= twin->to == to && twin->distance == e->distance;
            if (!counted_in_bound && (!found || (e->distance && !found->distance)))
                found = e;
        }
    }
    return found;
}

static const char *access_title(const Adviser *a, const Inst *access, const Inst *other)
{
    Arena *arena = a->arena;
    const char *column =
        access->line == other->line ? arena_printf(arena, ", column %u", access->column) : "";
    return arena_printf(arena, "the %s at %s%s", inst_has(access, OPF_STORES) ? "store" : "load",
                        line_name(arena, a->result, access->line), column);
}

static bool on_memory_order(Adviser *a, const ScheduledRegion *region, Words nodes)
{
    const Edge *edge = doubtful_ordering(a, region, nodes);
    if (!edge)
        return false;
    const Code *code = a->result->compiled->code;
    const Inst *first = &code->insts.items[node_inst(a->result, region, edge->from)];
    const Inst *second = &code->insts.items[node_inst(a->result, region, edge->to)];
    if (!inst_has(first, OPF_MEMORY) || !inst_has(second, OPF_MEMORY) ||
        first->buffer >= code->layout.buffers.count)
        return false;
    const char *name = access_variable_name(code, first);
    adviser_say(a,
                "Memory order holds %s back: %s waits for %s%s, in case they touch the same word"
                "%s. That order only might be needed, so no bound counts it. If they never "
                "meet, store to another %s.",
                region->ii ? arena_printf(a->arena, "the loop at %s",
                                          loop_place(a->arena, a->result, region))
                           : "the code",
                access_title(a, second, first), access_title(a, first, second),
                edge->distance ? " of an earlier round" : "",
                name ? arena_printf(a->arena, " of '%s'", name) : "",
                code->layout.variables ? "array" : "buffer");
    return true;
}

static bool has_jump(const Graph *graph, Words nodes)
{
    for (uint32_t i = 0; i < nodes.count; i++)
        if (op_is(graph->nodes.items[nodes.items[i]].op, OPF_JUMPS))
            return true;
    return false;
}

static bool on_slow_loop(Adviser *a, const ScheduledRegion *region)
{
    LoopBounds real = loop_bounds(a->arena, region->graph);
    uint32_t bound = loop_lower_ii(region), least = MAX(real.resource_ii, real.recurrence_ii);
    bool waits = real.recurrence_ii > region->loop.recurrence_ii &&
                 (real.recurrence_ii > bound || region->stages == 1);
    if (waits && ii_without_memory_order(a->arena, region->graph) < least &&
        on_memory_order(a, region, real.recurrence))
        return true;
    if (waits && has_jump(region->graph, real.recurrence))
        adviser_say(a,
                    "Each round of the loop at %s waits for the one before to decide whether "
                    "to go on, which no bound counts: put more independent work in a round.",
                    loop_place(a->arena, a->result, region));
    else if (least == region->ii && a->result->copies)
        adviser_say(a, "Copies of values raise the II of the loop at %s from %u to %u%s.",
                    loop_place(a->arena, a->result, region), bound, region->ii,
                    loop_remedy(a, "do several rounds as one"));
    else
        return false;
    return true;
}

static bool on_slow_region(Adviser *a, const ScheduledRegion *region)
{
    if (region->size_limited) {
        adviser_say(a,
                    "The loop at %s stays at II %u because more stages would pass the fixed "
                    "limit of %s slots on a pipelined loop's code%s.",
                    loop_place(a->arena, a->result, region), region->ii,
                    with_commas(a->arena, MOST_LOOP_SLOTS),
                    loop_remedy(a, "do several rounds as one"));
        return true;
    }
    if (region->graph->loop)
        return on_slow_loop(a, region);
    /* A chain is to blame if it accounts for at least half of what the region loses. */
    uint32_t bound = region->ii ? loop_lower_ii(region) : region->lower_bound;
    return 2 * region->graph->critical_path >= region->length + bound &&
           on_memory_order(a, region, graph_longest_chain(a->arena, region->graph));
}

/* Says where most of the gap lies, if that is not in IIs above their bounds. */
static bool on_good_loops(Adviser *a, uint64_t gap)
{
    uint64_t steady = 0, lost = 0, entries = 0;
    for (uint32_t p = 0; p < a->result->regions.count; p++) {
        const ScheduledRegion *region = &a->result->regions.items[p];
        steady += region->executions * region->ii;
        entries += region->entries;
        lost += region->ii ? cycles_above_bound(region) : 0;
    }
    uint64_t outside = a->facts->cycles - a->result->stall_cycles;
    outside -= MIN(outside, steady);
    if (steady == 0 || (lost && 2 * outside < gap))
        return false;
    const char *where = "before and after the loop, and in filling and draining its pipeline";
    const char *remedy = "";
    if (2 * outside < gap) {
        where = "in slots that an interval leaves empty";
        remedy = loop_remedy(a, "do more work in each iteration");
    } else if (entries > 1) {
        where = "before, between and after the loops";
        remedy = loop_remedy(a, "use fewer and longer ones");
    }
    adviser_say(a, "%sMost of the gap of %s lies %s%s.",
                lost ? "" : "Every innermost loop has its best II. ",
                counted(a->arena, gap, "cycle"), where, remedy);
    return true;
}

/* Says so if most of the gap would remain even if every region met its own bound. */
static bool on_branches(Adviser *a, uint64_t gap)
{
    uint64_t tests = 0, lost = 0;
    for (uint32_t i = 0; i < a->result->branches.count; i++)
        tests += a->result->branches.items[i].executions;
    for (uint32_t p = 0; p < a->result->regions.count; p++)
        lost += cycles_above_bound(&a->result->regions.items[p]);
    if (tests == 0 || 2 * lost > gap)
        return false;
    adviser_say(
        a,
        "Most of the gap of %s lies outside the schedules: no work overlaps across a branch "
        "or the ends of a loop, which no bound counts. Do more between the jumps.",
        counted(a->arena, gap, "cycle"));
    return true;
}

static void on_doubt(Adviser *a, uint64_t gap)
{
    const char *cycles = counted(a->arena, gap, "cycle");
    if (a->result->scheduler != SCHEDULER_EXACT)
        adviser_say(a, "There %s %s in doubt: the schedule may be too long, or the bound too low.",
                    gap == 1 ? "is" : "are", cycles);
    else
        adviser_say(a, "The proof is unfinished, with %s in doubt: %s.", cycles,
                    a->result->timed_out ? "the time limit ended the search"
                    : a->result->cut_short
                        ? "a search was stopped before its end"
                        : "the exact scheduler can do no more here, however long it runs");
}

/* The cycles by which loops must exceed their bounds because their iterations are kept apart. */
static uint64_t forbidden_overlap(const Result *result)
{
    uint64_t cycles = 0;
    for (uint32_t p = 0; p < result->regions.count; p++) {
        const ScheduledRegion *region = &result->regions.items[p];
        if (region->ii)
            cycles += region->executions * (result_region_bound(result, region) - region->lower_ii);
    }
    return cycles;
}

static void on_loops_apart(Adviser *a, uint64_t gap)
{
    uint64_t forbidden = forbidden_overlap(a->result);
    if (2 * forbidden < gap && a->result->kind == INPUT_KERNEL && on_branches(a, gap))
        return;
    if (forbidden == 0)
        on_doubt(a, gap);
    else
        adviser_say(a,
                    "%s of the gap of %s is there because each iteration finishes before the "
                    "next one starts: put more independent work in an iteration.",
                    2 * forbidden >= gap ? "Most" : "Some", counted(a->arena, gap, "cycle"));
}

static bool was_tried(const Facts *facts, WhatIfKind kind)
{
    for (uint32_t i = 0; i < facts->what_ifs.count; i++)
        if (facts->what_ifs.items[i].kind == kind)
            return true;
    return false;
}

void advise_on_gap(Adviser *a, uint64_t gap)
{
    const Result *result = a->result;
    bool baseline = result->scheduler == SCHEDULER_SERIAL || result->scheduler == SCHEDULER_LIST;
    /* A plan that spills was chosen over those that do not. */
    if (result->spills && !result->optimization.planned && !was_tried(a->facts, WHAT_IF_SCRATCH)) {
        adviser_say(a, "Scratch is short and values spill: keep fewer values live.");
        return;
    }
    if (baseline && !was_tried(a->facts, WHAT_IF_SCHEDULER)) {
        adviser_say(a, "The %s scheduler is a baseline, which does not look for a better schedule.",
                    scheduler_name(result->scheduler));
        return;
    }
    if (!result_gap_is_notable(result))
        return;
    if (result_forbids_overlap(result)) {
        on_loops_apart(a, gap);
        return;
    }
    /* A region is named only if it loses a tenth of the gap. */
    const ScheduledRegion *region = result->kind == INPUT_KERNEL ? slowest_region(result) : NULL;
    if (region && 10 * cycles_above_bound(region) >= gap && on_slow_region(a, region))
        return;
    if (result->kind != INPUT_KERNEL || !(on_branches(a, gap) || on_good_loops(a, gap)))
        on_doubt(a, gap);
}
