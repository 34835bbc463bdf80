/* Cycles are lost in two places: between the schedule and its bound (stalls, scratch, a weak
 * scheduler), and inside the bound (a full engine, a long chain, idle lanes). A sentence names a
 * flag or a gain only if the job was run that way: see what_if.h. */
#include "sched/views/advice.h"

#include "sched/views/adviser.h"
#include "sched/views/repacking.h"

static const double WASTEFUL_LANES = 0.9;

void adviser_say(Adviser *a, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    PUSH(a->arena, &a->list, arena_vprintf(a->arena, format, args));
    va_end(args);
}

static void say_gain(Adviser *a, const WhatIf *change)
{
    Arena *arena = a->arena;
    const char *flags = what_if_flags(arena, change);
    const char *gain =
        arena_printf(arena, "gives %s%s, %s fewer", counted(arena, change->cycles, "cycle"),
                     a->facts->loop_graph ? " per iteration" : "",
                     with_commas(arena, a->facts->cycles - change->cycles));
    switch (change->kind) {
    case WHAT_IF_SCRATCH:
        adviser_say(a, "Scratch is short%s: %s %s. Or keep fewer values live.",
                    a->result->spills ? " and values spill" : "", flags, gain);
        break;
    case WHAT_IF_SCHEDULER:
    case WHAT_IF_EFFORT:
        adviser_say(a, "There is a better schedule: %s %s.", flags, gain);
        break;
    case WHAT_IF_OPTIMIZE:
        adviser_say(a, "Rewriting helps: %s %s.%s", flags, gain,
                    change->hasty ? " With -O alone, the search goes on for longer." : "");
        break;
    case WHAT_IF_REPACK:
        adviser_say(a, "%s", repack_advice(arena, a->result, change));
        break;
    case WHAT_IF_UNROLL:
        adviser_say(a, "Unroll the innermost loop at line %u: 'for' in place of 'loop' %s.",
                    change->line, gain);
        break;
    case WHAT_IF_INDEPENDENT:
        adviser_say(a,
                    "In this run, no round of the loop at line %u touches a word that another one "
                    "stores. If that holds for every input, say so: 'independent loop'%s%s %s.",
                    change->line, flags ? " with " : "", flags ? flags : "", gain);
        break;
    case WHAT_IF_UNITS:
        adviser_say(a, "A wider machine helps: %s %s.", flags, gain);
        break;
    case WHAT_IF_PIPELINE:
        adviser_say(a, "Overlapping the iterations helps: the same without --no-pipeline %s.",
                    gain);
        break;
    case WHAT_IF_NO_DELAY:
        adviser_say(a, "Delay slots cost time: %s %s.", flags, gain);
        break;
    }
}

/* Tells the best change of each kind that helps. Returns how much of the gap one of them closes,
 * with the same operations. */
static uint64_t on_what_ifs(Adviser *a)
{
    const Facts *facts = a->facts;
    uint64_t closed = 0;
    unsigned told = 0;
    for (uint32_t i = 0; i < facts->what_ifs.count; i++) {
        const WhatIf *change = &facts->what_ifs.items[i];
        bool reschedules = change->kind == WHAT_IF_SCHEDULER || change->kind == WHAT_IF_EFFORT;
        unsigned kind = 1U << (reschedules ? WHAT_IF_SCHEDULER : change->kind);
        bool faster = change->cycles < facts->cycles;
        bool proves = reschedules && change->lower_bound == facts->cycles;
        if (told & kind || !(faster || proves))
            continue;
        told |= kind;
        if (faster)
            say_gain(a, change);
        else
            adviser_say(a, "The gap lies in the bound: %s proves this schedule optimal.",
                        what_if_flags(a->arena, change));
        if (reschedules || change->kind == WHAT_IF_SCRATCH || change->kind == WHAT_IF_NO_DELAY ||
            change->kind == WHAT_IF_PIPELINE)
            closed = MAX(closed, facts->cycles - (faster ? change->cycles : facts->lower_bound));
    }
    return closed;
}

static void on_schedule(Adviser *a)
{
    const Result *result = a->result;
    uint64_t closed = on_what_ifs(a), gap = a->facts->cycles - a->facts->lower_bound;
    if (result->stall_cycles)
        adviser_say(a,
                    "Memory conflicts stall the machine for %s: pad or reorder the data. "
                    "'vliw access' shows where.",
                    counted(a->arena, result->stall_cycles, "cycle"));
    if (result->kind != INPUT_PROGRAM && gap > result->stall_cycles + 2 * closed)
        advise_on_gap(a, gap - result->stall_cycles);
}

static void on_lanes(Adviser *a)
{
    const Result *result = a->result;
    if ((double)result->lanes.useful >= WASTEFUL_LANES * (double)result->lanes.issued)
        return;
    if (result->machine->lanes > 1)
        adviser_say(a, "Lanes diverge: put inputs that take the same path in the same vector, or "
                       "move work out from under the mask.");
    else
        adviser_say(a, "Some work runs although its condition is off: do less of it there.");
}

const char *loop_remedy(const Adviser *a, const char *remedy)
{
    LoopRemarks remarks = a->result->optimization.remarks;
    bool planned = remarks.count && remarks.items[0].miss != MISS_DISABLED;
    return planned ? "" : arena_printf(a->arena, ": %s", remedy);
}

Strings advise(Arena *arena, const Facts *facts)
{
    Adviser adviser = {arena, facts, facts->result, {0}};
    if (kernel_import(facts->result->kernel) && facts->cycles == 0)
        adviser_say(&adviser, "Nothing ran, because the code returns no value, and changes no "
                              "global and no array parameter.");
    else if (facts->result->kind == INPUT_KERNEL && facts->cycles == 0)
        adviser_say(&adviser,
                    "Nothing ran, because the kernel changes no buffer. A range a..b is empty "
                    "unless a is below b, or its step is negative.");
    if (facts->result->kind == INPUT_PROGRAM)
        advise_on_program(arena, facts->result, facts->what_ifs, &adviser.list);
    on_schedule(&adviser);
    advise_on_limit(&adviser);
    on_lanes(&adviser);
    return adviser.list;
}
