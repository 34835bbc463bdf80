#include "sched/job/what_if.h"

#include <string.h>

#include "sched/driver/fit_options.h"
#include "sched/job/loop_time.h"
#include "sched/job/tryout.h"
#include "sched/repack/repack.h"
#include "sim/machine/memory_timing.h"
#include "sim/support/source.h"

static const double NOTABLE_GAP = 0.03; /* of the bound */

/* The trials get what the job has left of its budget, within these percentages of it. Near its
 * bound, a result gets only cheap ones, which take a tenth of a second at most. */
enum { LEAST_PART = 25, MOST_PART = 60, CHEAP_STEPS = 3000000 };

/* What a trial is expected to cost for each operation of code_size(), as STEPS_TO_REPEAT is. */
enum {
    STEPS_TO_SEARCH = 45000, /* with -O, or with a scheduler that searches */
    STEPS_TO_PROVE = 150000,
    SPILL_WEIGHT = 8, /* code that spills is scheduled in several ways */
    LOOP_WEIGHT = 6,  /* a loop's body is scheduled many times over, and -O unrolls it */
    HASTY_SAVING = 4, /* at effort 0 */
    MOST_UNROLLED = 1000,
};

/* No job is run again that passes one of these. */
enum {
    MOST_EFFORT_REPEATED = 10 * DEFAULT_EFFORT,
    MOST_EXECUTED = 4000000, /* operations and cycles */
    MOST_MEMORY_WORDS = 1 << 21,
    MOST_SOURCE_BYTES = 1 << 21,
};

/* A search for loop plans is repeated at the job's own effort if it took at most so many steps at
 * effort 0. It may then take so many more. */
enum { QUICK_PLAN_STEPS = 1500000, FULL_PLAN_STEPS = 4000000 };

/* C must answer about as fast as its compiler does, so its trials get steps by the length of the
 * source: for a page of it, a fifth of a second. They also pay for what they execute. */
enum { C_BASE_STEPS = 4500000, C_STEPS_PER_LINE = 20000, C_STEPS_TO_EXECUTE = 2 };

/* What -O is expected to take for C at effort 0: at least, for each operation, and at most. */
enum { C_PLAN_LEAST = 1200000, C_PLAN_EACH = 20000, C_PLAN_MOST = 7000000 };

enum { EFFORT_GROWTH = 4, AMPLE_GROWTH = 16 };

bool result_gap_is_notable(const Result *result)
{
    return (double)(result->cycles - result->stall_cycles) >
           (1 + NOTABLE_GAP) * (double)result->lower_bound;
}

static uint64_t code_size(const Result *result)
{
    uint64_t size = 0;
    for (uint32_t p = 0; p < result->regions.count; p++) {
        const ScheduledRegion *region = &result->regions.items[p];
        size += (uint64_t)region->essential->nodes.count * (region->ii ? LOOP_WEIGHT : 1);
    }
    return size * (result->spills ? SPILL_WEIGHT : 1);
}

static uint64_t executed(const Result *result)
{
    uint64_t count = result->cycles;
    for (uint32_t e = 0; e < result->machine->engine_count; e++)
        count += result->engines[e].ops;
    return count;
}

static bool is_quick(const Job *job, const Result *result)
{
    return job->schedule.effort <= MOST_EFFORT_REPEATED && executed(result) <= MOST_EXECUTED &&
           (result->kind == INPUT_GRAPH ||
            (result->source->size <= MOST_SOURCE_BYTES &&
             result->program->layout.memory_words <= MOST_MEMORY_WORDS &&
             result->program->bundles.count <= MOST_EXECUTED / 16));
}

/* The steps of the job once more. */
static uint64_t repeat_steps(const Tryout *t)
{
    return MAX(t->result->steps, STEPS_TO_REPEAT * t->size);
}

/* Twice as much, and if that is still short, far more. The more there is, the fewer the retries. */
static void try_scratch(Tryout *t)
{
    const Result *result = t->result;
    uint32_t words = result->machine->scratch;
    if (result->optimal || !(result->scratch_limited || result->spills) || words >= MAX_SCRATCH)
        return;
    WhatIf twice = {.kind = WHAT_IF_SCRATCH, .value = MIN(2 * words, MAX_SCRATCH)};
    WhatIf ample = {.kind = WHAT_IF_SCRATCH, .value = MIN(AMPLE_GROWTH * words, MAX_SCRATCH)};
    uint64_t steps = t->job->optimize ? repeat_steps(t) : STEPS_TO_REPEAT * t->size;
    Budget whole = t->budget;
    t->budget = budget_part(whole, 60);
    bool still_short = try_change(t, twice, steps);
    t->budget = whole;
    if (still_short && ample.value > twice.value)
        try_change(t, ample, steps);
}

/* Whether a better schedule of the same graphs could close much of the gap. */
static bool schedules_are_in_doubt(const Result *result)
{
    uint64_t doubt = 0;
    for (uint32_t p = 0; p < result->regions.count; p++) {
        const ScheduledRegion *region = &result->regions.items[p];
        uint32_t took = region->ii ? region->ii : region->length;
        uint32_t least = result_region_bound(result, region);
        if (took > least && !region->size_limited)
            doubt += region->executions * (took - least);
    }
    return (double)doubt > NOTABLE_GAP * (double)result->lower_bound;
}

static void try_schedulers(Tryout *t)
{
    const ScheduleOptions *options = &t->job->schedule;
    if (t->result->cycles <= t->result->lower_bound + t->result->stall_cycles ||
        options->scheduler == SCHEDULER_EXACT)
        return;
    if (options->scheduler != SCHEDULER_SEARCH) {
        try_change(t, (WhatIf){.kind = WHAT_IF_SCHEDULER, .value = SCHEDULER_SEARCH},
                   (t->job->optimize ? STEPS_TO_SEARCH : STEPS_TO_REPEAT) * t->size);
        return;
    }
    if (!schedules_are_in_doubt(t->result))
        return;
    if (options->effort < DEFAULT_EFFORT)
        try_change(t, (WhatIf){.kind = WHAT_IF_EFFORT, .value = DEFAULT_EFFORT},
                   STEPS_TO_SEARCH * t->size);
    else if (options->effort == DEFAULT_EFFORT)
        try_change(t, (WhatIf){.kind = WHAT_IF_EFFORT, .value = EFFORT_GROWTH * DEFAULT_EFFORT},
                   EFFORT_GROWTH * repeat_steps(t));
    try_change(t, (WhatIf){.kind = WHAT_IF_SCHEDULER, .value = SCHEDULER_EXACT},
               repeat_steps(t) + STEPS_TO_PROVE * t->size);
}

/* A change that makes -O plan loops. The search at effort 0 has steps of its own, so it always
 * ends, and what it took tells whether the job's own effort is within reach. */
static void try_with_plans(Tryout *t, WhatIf change, uint64_t expected)
{
    const Budget shared = t->budget;
    const uint64_t before = *shared.spent;
    const uint32_t count = t->tried.count;
    change.hasty = t->job->schedule.effort > 0;
    t->budget = budget_of(shared, budget_steps(DEFAULT_EFFORT, 0) / 100 * MOST_PART);
    try_change(t, change, expected);
    if (change.hasty && t->tried.count > count && *shared.spent - before <= QUICK_PLAN_STEPS) {
        change.hasty = false;
        t->budget = budget_of(shared, FULL_PLAN_STEPS);
        try_change(t, change, 0);
        t->tried.items[count] = LAST(&t->tried);
        t->tried.count = count + 1;
    }
    t->budget = shared;
    t->budget.end += *shared.spent - before;
}

/* Only at effort 0, where the search ends by itself. Once begun, it may pass the budget a little.
 */
static void try_plans_of_c(Tryout *t, WhatIf change)
{
    const Budget shared = t->budget;
    uint64_t expected = MIN(C_PLAN_LEAST + C_PLAN_EACH * t->size, C_PLAN_MOST);
    if (expected + t->run_steps > budget_left(shared))
        return;
    change.hasty = t->job->schedule.effort > 0;
    t->budget = budget_at_least(shared, C_PLAN_MOST);
    try_change(t, change, expected);
    t->budget = shared;
}

/* Whether a tenth of the run is in loops without vectors. However near their bound those are, other
 * loops may be several times faster. */
static bool has_scalar_loops(const Result *result)
{
    uint64_t cycles = 0;
    for (uint32_t p = 0; p < result->regions.count; p++) {
        const ScheduledRegion *region = &result->regions.items[p];
        bool scalar = region->depth > 0;
        for (uint32_t v = 0; scalar && v < region->essential->nodes.count; v++)
            scalar = !op_is_vector(region->essential->nodes.items[v].op);
        cycles += scalar ? region->executions * (region->ii ? region->ii : region->length) : 0;
    }
    return cycles > 0 && 10 * cycles >= result->cycles;
}

/* A bound says little where idle engines could lower it by a quarter, or in a raw program, which
 * may be full of operations that a re-pack drops. */
static bool has_little_to_gain(const Result *result)
{
    bool unbalanced =
        result->balanced_bound && result->balanced_bound < result->lower_bound / 4 * 3;
    return result->kind != INPUT_PROGRAM && !unbalanced && !result_gap_is_notable(result);
}

static void try_optimizing(Tryout *t)
{
    const Result *result = t->result;
    bool unbalanced =
        result->balanced_bound && result->balanced_bound < result->bounds.resource.cycles;
    bool has_jumps = result->regions.count > 1;
    if (t->job->optimize || !(unbalanced || has_jumps || result_gap_is_notable(result)))
        return;
    WhatIf change = {.kind = WHAT_IF_OPTIMIZE};
    uint64_t expected = repeat_steps(t) + STEPS_TO_SEARCH * t->size;
    bool has_loops = code_contains(result->compiled->code, INST_LOOP, OP_NONE);
    if (kernel_import(result->kernel) && has_loops) {
        try_plans_of_c(t, change);
    } else if (has_scalar_loops(result) || (!has_little_to_gain(result) && has_loops)) {
        try_with_plans(t, change, expected / HASTY_SAVING);
    } else {
        try_change(t, change, expected);
    }
}

/* Whether the source has `words` at that position. */
static bool source_says(const Source *source, uint32_t line, uint32_t column, const char *words)
{
    size_t length = 0;
    const char *text = source_line(source, line, &length);
    return text && column > 0 && column <= length &&
           strncmp(text + column - 1, words, strlen(words)) == 0;
}

/* For the loop that loses most to a dependence that only might exist, or else for the nearest
 * 'loop' around it. Where the assertion is false on this input, the trial fails. */
static void try_independence(Tryout *t)
{
    const LoopRemark *loop = result_caveat(t->result, CAVEAT_DEPENDENCE).worst;
    while (loop && !source_says(t->job->input, loop->position.line, loop->position.column, "loop"))
        loop = loop->parent == NONE ? NULL : &t->result->optimization.remarks.items[loop->parent];
    if (loop && loop->doubt.reason)
        try_with_plans(t,
                       (WhatIf){.kind = WHAT_IF_INDEPENDENT,
                                .line = loop->position.line,
                                .column = loop->position.column},
                       STEPS_TO_SEARCH * t->size / HASTY_SAVING);
}

/* The head of the innermost loop on `line`, if it is written as 'loop' and its count is known. */
static const Inst *counted_loop_at(const Code *code, uint32_t line)
{
    const Inst *head = NULL;
    for (uint32_t id = 0; id < code->insts.count; id++)
        if (code->insts.items[id].kind == INST_LOOP && code->insts.items[id].line == line)
            head = &code->insts.items[id];
    bool is_loop = head && source_says(code->source, line, head->column, "loop");
    return is_loop && head->literal != NONE ? head : NULL;
}

/* A loop is filled and drained at each entry, so this takes the one that is entered most. */
static void try_unrolling(Tryout *t)
{
    const ScheduledRegion *loop = NULL;
    for (uint32_t p = 0; p < t->result->regions.count; p++) {
        const ScheduledRegion *region = &t->result->regions.items[p];
        if (region->ii && region->entries > (loop ? loop->entries : 1))
            loop = region;
    }
    const Inst *head = loop ? counted_loop_at(t->result->compiled->code, loop->line) : NULL;
    if (!head || t->job->optimize || !result_gap_is_notable(t->result))
        return;
    uint64_t unrolled = (uint64_t)head->literal * loop->essential->nodes.count;
    if (unrolled < MOST_UNROLLED)
        try_change(t, (WhatIf){.kind = WHAT_IF_UNROLL, .line = head->line, .column = head->column},
                   repeat_steps(t) + STEPS_TO_REPEAT * unrolled);
}

/* The member of a pool that can issue the most of what ran. */
static uint32_t most_useful_member(const Result *result, const Pool *pool)
{
    uint32_t best = pool->resource;
    uint64_t most = 0;
    for (uint32_t e = 0; pool->resource == NONE && e < result->machine->engine_count; e++) {
        uint64_t ops = 0;
        for (Op op = 0; op < OP_COUNT; op++)
            ops += engine_has(result->machine, e, op) ? result->op_counts[op] : 0;
        if (pool_has(pool, e) && (best == NONE || ops > most)) {
            best = e;
            most = ops;
        }
    }
    return best;
}

static const char *units_key(Arena *arena, const Machine *machine, uint32_t resource)
{
    if (resource == issue_resource(machine))
        return "issue";
    return arena_printf(arena,
                        resource < machine->engine_count ? "engines.%s.slots" : "resources.%s",
                        resource_name(machine, resource));
}

/* Where units are shared, a bound is a poor guide to what one more of them gives. So it is tried
 * on the bottleneck, if that is busy for at least half of the run. */
static void try_more_units(Tryout *t)
{
    const Result *result = t->result;
    if (!machine_shares_resources(result->machine) ||
        2 * result_pool_use(result, result->bottleneck)->min_cycles < result->cycles)
        return;
    uint32_t resource = most_useful_member(result, &result->pools.items[result->bottleneck]);
    uint32_t units = resource_units(result->machine, resource);
    if (units > 0 && units < MAX_SLOTS)
        try_change(t,
                   (WhatIf){.kind = WHAT_IF_UNITS,
                            .value = units + 1,
                            .resource = resource,
                            .key = units_key(t->arena, result->machine, resource)},
                   repeat_steps(t));
}

static void try_pipelining(Tryout *t)
{
    if (result_forbids_overlap(t->result) && !t->result->optimal)
        try_change(t, (WhatIf){.kind = WHAT_IF_PIPELINE}, repeat_steps(t));
}

static void try_without_delay(Tryout *t)
{
    const Result *result = t->result;
    if (result->machine->delay_slots && program_uses(result->program, OPF_JUMPS) &&
        result_gap_is_notable(result))
        try_change(t, (WhatIf){.kind = WHAT_IF_NO_DELAY}, repeat_steps(t));
}

/* A plain run takes milliseconds, so it gets only the first stage of a re-pack. That promises
 * nothing where there are stalls, which a shorter schedule may have more of. */
static void try_repacking(Tryout *t)
{
    const Result *result = t->result;
    if (result->optimal && !result->dead_ops)
        return;
    if (memory_can_stall(result->machine))
        try_change(t, (WhatIf){.kind = WHAT_IF_REPACK, .value = MOST_EFFORT},
                   STEPS_TO_SEARCH * t->size);
    else
        try_change(t, (WhatIf){.kind = WHAT_IF_REPACK, .value = 1}, STEPS_TO_REPEAT * t->size);
}

static void try_on_program(Tryout *t)
{
    const Result *result = t->result;
    if (!repack_is_quick(result->repacked ? result->original : result->program))
        return;
    if (!result->repacked) {
        try_repacking(t);
        return;
    }
    try_pipelining(t);
    try_scratch(t);
    try_schedulers(t);
    if (!t->job->optimize)
        try_change(t, (WhatIf){.kind = WHAT_IF_OPTIMIZE}, repeat_steps(t));
}

static uint64_t advice_steps(const Job *job, const Result *result)
{
    uint64_t whole = budget_steps(MAX(job->schedule.effort, DEFAULT_EFFORT), 0);
    uint64_t left = whole - MIN(whole, result->steps);
    uint64_t steps = MIN(MAX(left, whole / 100 * LEAST_PART), whole / 100 * MOST_PART);
    if (kernel_import(result->kernel)) {
        uint64_t lines = source_location(result->source, result->source->size).line;
        return MIN(steps, C_BASE_STEPS + C_STEPS_PER_LINE * lines);
    }
    return has_little_to_gain(result) ? MIN(steps, CHEAP_STEPS) : steps;
}

static bool has_closed_gap(const Tryout *t)
{
    for (uint32_t i = 0; i < t->tried.count; i++)
        if (t->tried.items[i].cycles <= t->result->lower_bound)
            return true;
    return false;
}

WhatIfs what_ifs_try(Arena *arena, const Job *job, const Result *result)
{
    WhatIfs sorted = {0};
    if (!result->scheduled || result->cut_short || !is_quick(job, result))
        return sorted;
    bool is_c = kernel_import(result->kernel);
    Tryout t = {.arena = arena,
                .job = job,
                .result = result,
                .size = code_size(result),
                .run_steps = is_c ? C_STEPS_TO_EXECUTE * executed(result) : 0,
                .budget = {&(uint64_t){0}, advice_steps(job, result), job->schedule.control}};
    if (result->kind != INPUT_PROGRAM)
        try_pipelining(&t);
    if (is_c) /* it gains most, and may leave no steps for the others */
        try_optimizing(&t);
    if (result->kind == INPUT_PROGRAM) {
        try_on_program(&t);
    } else {
        /* What a baseline loses is seldom the fault of scratch. */
        if (!is_searching(&job->schedule))
            try_schedulers(&t);
        if (!has_closed_gap(&t))
            try_scratch(&t);
        if (is_searching(&job->schedule))
            try_schedulers(&t);
    }
    if (result->kind == INPUT_KERNEL && !is_c) {
        try_optimizing(&t);
        try_independence(&t);
        try_unrolling(&t);
    }
    if (result->kind == INPUT_KERNEL)
        try_without_delay(&t);
    if (result->kind != INPUT_PROGRAM)
        try_more_units(&t);
    uint64_t *keys = NEW_ARRAY(arena, uint64_t, t.tried.count);
    for (uint32_t i = 0; i < t.tried.count; i++)
        keys[i] = t.tried.items[i].cycles;
    const uint32_t *fastest = sorted_indices(arena, keys, t.tried.count);
    for (uint32_t i = 0; i < t.tried.count; i++)
        PUSH(arena, &sorted, t.tried.items[fastest[i]]);
    return sorted;
}

const char *what_if_flags(Arena *arena, const WhatIf *what_if)
{
    switch (what_if->kind) {
    case WHAT_IF_SCRATCH:
        return arena_printf(arena, "--set scratch=%u", what_if->value);
    case WHAT_IF_SCHEDULER:
        return arena_printf(arena, "--scheduler %s", scheduler_name((Scheduler)what_if->value));
    case WHAT_IF_EFFORT:
        return arena_printf(arena, "--effort %u", what_if->value);
    case WHAT_IF_OPTIMIZE:
        return what_if->hasty ? "-O --effort 0" : "-O";
    case WHAT_IF_INDEPENDENT:
        return what_if->hasty ? "--effort 0" : NULL;
    case WHAT_IF_REPACK:
        return "--repack";
    case WHAT_IF_UNITS:
        return arena_printf(arena, "--set %s=%u", what_if->key, what_if->value);
    case WHAT_IF_NO_DELAY:
        return "--set delay_slots=0";
    case WHAT_IF_UNROLL:
    case WHAT_IF_PIPELINE:
        break;
    }
    return NULL;
}
