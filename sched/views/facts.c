#include "sched/views/facts.h"

#include <math.h>
#include <string.h>

#include "sched/views/advice.h"
#include "sched/views/names.h"
#include "sched/views/remarks.h"
#include "sched/views/terminal.h"
#include "sim/support/map.h"

enum { MOST_LINES = 1000, LONGEST_LINE = 200 };

bool region_is_loop(const ScheduledRegion *region)
{
    return region->ii > 0 || region->loop.resource_ii > 0;
}

uint32_t loop_lower_ii(const ScheduledRegion *region)
{
    return MAX(region->lower_ii, MAX(region->loop.resource_ii, region->loop.recurrence_ii));
}

const char *loop_limiter(const ScheduledRegion *region)
{
    const LoopBounds *loop = &region->loop;
    return loop->recurrence_ii > loop->resource_ii || !loop->pool ? "recurrence" : loop->pool->name;
}

const char *bottleneck_name(const Result *result)
{
    return result->pools.count ? result->pools.items[result->bottleneck].name : NULL;
}

double pool_utilization(const Facts *facts, uint32_t pool)
{
    return pool_use_share(result_pool_use(facts->result, pool),
                          facts->result->pools.items[pool].units, facts->cycles);
}

double facts_gap(const Facts *facts)
{
    if (facts->cycles <= facts->lower_bound)
        return 0;
    if (facts->lower_bound == 0)
        return INFINITY;
    return (double)(facts->cycles - facts->lower_bound) / (double)facts->lower_bound;
}

static const char *title(Arena *arena, const Result *result)
{
    const char *input = input_name(arena, result->source), *machine = result->machine->name;
    const char *changes = changes_text(arena, result->machine->changes);
    if (result->kind == INPUT_GRAPH && strcmp(machine, "inline") == 0)
        return arena_printf(arena, "%s%s", input, changes); /* it brings its own slots */
    return arena_printf(arena, "%s on %s%s", input, machine, changes);
}

/* What follows the gap, with its comma; or "". */
static const char *gap_caveats(Arena *arena, const Facts *facts)
{
    const char *overlap = "that bound lets iterations overlap, which --no-pipeline forbids";
    if (!result_forbids_overlap(facts->result))
        return facts->caveat ? arena_printf(arena, ", but %s", facts->caveat) : "";
    return facts->caveat ? arena_printf(arena, ", but %s, and %s", overlap, facts->caveat)
                         : arena_printf(arena, ", but %s", overlap);
}

static const char *verdict(Arena *arena, const Facts *facts)
{
    if (!facts->result->scheduled)
        return arena_printf(arena, "At least %s%s%s.", counted(arena, facts->lower_bound, "cycle"),
                            facts->loop_graph ? " per iteration" : "",
                            facts->result->kind == INPUT_GRAPH ? gap_caveats(arena, facts) : "");
    const char *measure = counted(arena, facts->cycles, "cycle");
    if (facts->loop_graph)
        measure = arena_printf(arena, "%s per iteration", measure);
    if (facts->optimal && facts->caveat)
        return arena_printf(arena, "%s: %s, but %s.", measure,
                            facts->result->kind == INPUT_GRAPH
                                ? "optimal for the graph as it is read"
                                : "at the bound of this code",
                            facts->caveat);
    if (facts->optimal)
        return arena_printf(arena, "%s: optimal.", measure);
    if (facts->lower_bound == 0)
        return arena_printf(arena, "%s: the lower bound is 0.", measure);
    return arena_printf(arena, "%s: %s (%s) above the lower bound of %s%s.", measure,
                        with_commas(arena, facts->cycles - facts->lower_bound),
                        percent(arena, facts_gap(facts)), with_commas(arena, facts->lower_bound),
                        gap_caveats(arena, facts));
}

static const char *scope(Arena *arena, const Result *result)
{
    if (result->kind == INPUT_GRAPH)
        return assumptions_clause(arena, &result->assumed)
                   ? "The bound holds for this graph on this machine, with what is assumed above."
                   : "The bound holds for this graph on this machine.";
    const char *other = result->source->map ? "different code" : "a different kernel";
    bool jumps = result->regions.count != 1 || region_is_loop(&result->regions.items[0]);
    return arena_printf(arena, "The bound holds for %s only: %s%s may beat it.",
                        jumps ? "the operations of this run" : "these operations",
                        result->kind == INPUT_PROGRAM ? "a different program" : other,
                        result->kind == INPUT_PROGRAM || result->optimized ? "" : ", or -O,");
}

static const char *exact_check(const Result *result)
{
    if (result->kind == INPUT_GRAPH)
        return result->machine->shared.count
                   ? "Verified: the schedule keeps every dependence and overfills no engine or "
                     "resource."
                   : "Verified: the schedule keeps every dependence and overfills no engine.";
    if (result->repacked && result->checked)
        return "Checked: the re-pack is verified, and its simulated result equals the original's.";
    if (!result->checked)
        return "Not checked: --expect memory=FILE compares the result with the right one.";
    if (result->compared_values)
        return "Checked: every compare slot that ran, and any --expect, found the expected value.";
    if (result->kind == INPUT_PROGRAM)
        return "Checked: the result is the expected one.";
    if (kernel_import(result->kernel))
        return "Checked: the simulated result equals direct evaluation of the imported code.";
    return result->has_reference
               ? "Checked: the simulated result equals direct evaluation and the reference."
               : "Checked: the simulated result equals direct evaluation (there is no reference).";
}

static const char *check(Arena *arena, const Result *result)
{
    if (!result->checked || result->tolerance <= 0)
        return exact_check(result);
    return arena_printf(arena,
                        "Checked: the simulated result agrees with direct evaluation%s. With "
                        "--fast-math, each result may differ as far as relative errors of %.2g in "
                        "the float arithmetic move it.",
                        result->has_reference ? " and the reference" : "", result->tolerance);
}

Facts facts_of(Arena *arena, const Result *result)
{
    Facts facts = {
        .result = result,
        .title = title(arena, result),
        .loop_graph = result->kind == INPUT_GRAPH && result->regions.count == 1 &&
                      region_graph(&result->regions.items[0])->loop,
        .cycles = result->cycles,
        .lower_bound = result->lower_bound,
        .optimal = result->optimal,
        .caveat = result->kind == INPUT_GRAPH ? assumptions_clause(arena, &result->assumed)
                                              : caveat_clause(arena, result),
        .scope = scope(arena, result),
        .check = check(arena, result),
    };
    if (facts.loop_graph) {
        facts.cycles = result->regions.items[0].ii;
        facts.lower_bound = loop_lower_ii(&result->regions.items[0]);
        facts.optimal = facts.cycles == facts.lower_bound;
    }
    facts.verdict = verdict(arena, &facts);
    return facts;
}

static void count_slot(LineWork *work, const Program *program, const Slot *slot, uint64_t times)
{
    const OpTiming *timing = &program->machine->ops[slot->op];
    work->ops[slot_engine(program, slot)] += times;
    for (uint32_t i = 0; i < timing->use_count; i++) {
        bool counted = false;
        for (uint32_t k = 0; k < i; k++)
            counted |= timing->uses[k].resource == timing->uses[i].resource;
        work->ops[timing->uses[i].resource] += counted ? 0 : times;
    }
}

static LineWorks count_lines(Arena *arena, const Result *result)
{
    const Program *program = result->program;
    Map index = {.arena = arena};
    LineWorks lines = {0};
    for (uint32_t b = 0; b < program->bundles.count; b++) {
        Bundle bundle = program->bundles.items[b];
        for (uint32_t s = 0; s < bundle.slot_count && result->executions[b]; s++) {
            const Slot *slot = &program->slots.items[bundle.first_slot + s];
            if (slot->origin == NONE || slot_is_overhead(program, slot))
                continue;
            uint32_t line = program->origins.items[slot->origin].line;
            if (line == 0)
                continue;
            uint32_t *at = map_at(&index, line);
            if (*at >= lines.count) {
                *at = lines.count;
                uint64_t *ops = NEW_ARRAY(arena, uint64_t, resource_count(result->machine));
                PUSH(arena, &lines, (LineWork){line, "", ops});
            }
            count_slot(&lines.items[*at], program, slot, result->executions[b]);
        }
    }
    return lines;
}

static LineWorks busiest_lines(Arena *arena, const Result *result)
{
    LineWorks all = count_lines(arena, result), kept = {0};
    uint64_t *keys = NEW_ARRAY(arena, uint64_t, all.count);
    for (uint32_t i = 0; i < all.count; i++) {
        keys[i] = UINT64_MAX;
        for (uint32_t e = 0; e < result->machine->engine_count; e++)
            keys[i] -= all.items[i].ops[e];
    }
    const uint32_t *busiest = sorted_indices(arena, keys, all.count);
    uint32_t count = MIN(all.count, MOST_LINES);
    for (uint32_t i = 0; i < count; i++)
        keys[i] = all.items[busiest[i]].line;
    const uint32_t *rising = sorted_indices(arena, keys, count);

    const char *text = result->source->text;
    for (uint32_t i = 0, line = 1; i < count; i++) {
        LineWork work = all.items[busiest[rising[i]]];
        for (; line < work.line && *text; line++) {
            text += strcspn(text, "\n");
            text += *text == '\n';
        }
        const char *start = text + strspn(text, " \t");
        size_t length = strcspn(start, "\n");
        while (length && strchr(" \t", start[length - 1]))
            length--;
        work.text = shortened(arena, arena_strndup(arena, start, length), LONGEST_LINE);
        PUSH(arena, &kept, work);
    }
    return kept;
}

/* Whether one more unit of a resource might lower the quick bound. */
static bool may_lower_bound(const Facts *facts, uint32_t resource)
{
    const Result *result = facts->result;
    bool wanted = false;
    for (uint32_t p = 0; p < result->pools.count; p++) {
        const PoolTally *use = result_pool_use(result, p);
        if (pool_has(&result->pools.items[p], resource))
            wanted |= use->ops > 0;
        else if (use->min_cycles >= facts->quick_bound)
            return false;
    }
    return wanted;
}

static void add_extra_slots(Arena *arena, Facts *facts)
{
    const Result *result = facts->result;
    /* No quick bound is above the lower bound, or below the resource bound. */
    facts->quick_bound = facts->lower_bound == result->bounds.resource.cycles
                             ? facts->lower_bound
                             : result_bound_with_extra_slot(arena, result, NONE);
    uint32_t count = resource_count(result->machine);
    uint32_t first = result->bounds.engine == NONE ? 0 : result->bounds.engine;
    facts->with_extra_slot = NEW_ARRAY(arena, uint64_t, count);
    /* Where engines share nothing, each bounds the whole by itself, so at most one lowers it. */
    bool independent = !machine_shares_resources(result->machine), settled = false;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t r = (first + i) % count;
        facts->with_extra_slot[r] = !settled && may_lower_bound(facts, r)
                                        ? result_bound_with_extra_slot(arena, result, r)
                                        : facts->quick_bound;
        settled |= independent && facts->with_extra_slot[r] < facts->quick_bound;
    }
}

void facts_explain(Arena *arena, Facts *facts)
{
    const Result *result = facts->result;
    if (result->kind == INPUT_KERNEL && result->program && result->executions)
        facts->lines = busiest_lines(arena, result);
    facts->profile = run_profile(arena, result);
    if (result->regions.count)
        add_extra_slots(arena, facts);
    if (result->scheduled)
        facts->advice = advise(arena, facts);
}
