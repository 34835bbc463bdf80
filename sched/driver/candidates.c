#include "sched/driver/candidates.h"

#include "sched/compile/prepare.h"
#include "sched/rewrite/patterns.h"
#include "sim/support/map.h"
#include "sim/support/random.h"

#define BIT(name) REWRITE_BIT(name)

/* No further style is tried once the candidates hold this many instructions. */
enum { MOST_INSTRUCTIONS = 600000 };

/* The search for a share of tables rewrites the code a dozen times, so large code goes without. */
enum { MOST_FOR_TABLES = 50000, FIRST_TABLE_SHARE = 89 };

/* The percentage of scratch that may keep loaded words for later iterations. */
enum { USUAL_REUSE = 50 };

/* A way to simplify. Those rewrites that can do harm are left out of some. */
typedef struct {
    RewriteSet without;
    RewriteSet needs; /* it equals an earlier style unless one of these has changed something */
    uint32_t partials, reuse;
    bool for_latency, tables;
    Selection selection;
    uint32_t by_lane_period;
} CandidateStyle;

static const CandidateStyle styles[] = {
    {.partials = 4, .tables = true},
    {.without = REGROUPING_REWRITES, .needs = REGROUPING_REWRITES},
    {.without = BIT(WIDEN) | BIT(PACK), .needs = BIT(WIDEN) | BIT(PACK), .partials = 4},
    /* Without all that keeps values live for longer, in case scratch is short. */
    {.without =
         BIT(COMMON) | BIT(FORWARD) | BIT(WIDEN) | REGROUPING_REWRITES | BIT(HOIST) | BIT(PROMOTE),
     .needs = BIT(COMMON) | BIT(FORWARD) | BIT(HOIST) | BIT(PROMOTE)},
    {.needs = REGROUPING_REWRITES, .partials = 16},
    {.partials = 8, .for_latency = true},
    {.without = BIT(PACK), .needs = BIT(PACK), .partials = 4},
    {.needs = REGROUPING_REWRITES, .partials = 2},
    {.without = BIT(INDUCTION) | BIT(LATE_TEST),
     .needs = BIT(INDUCTION) | BIT(LATE_TEST),
     .partials = 4},
    {.partials = 4, .reuse = USUAL_REUSE},
    {.needs = BIT(CARRY), .partials = 4, .reuse = 20},
    {.needs = BIT(CARRY), .partials = 8, .for_latency = true, .reuse = USUAL_REUSE},
    {.without = BIT(REDUCE) | BIT(SHUFFLE), .needs = BIT(REDUCE) | BIT(SHUFFLE), .partials = 4},
    {.without = SELECTING_REWRITES, .needs = SELECTING_REWRITES, .partials = 4},
    {.needs = SELECTING_REWRITES, .partials = 4, .selection = SELECT_LATE},
    {.partials = 4, .selection = SELECT_EAGERLY},
    {.partials = 4, .by_lane_period = 1},
    {.needs = SELECTING_REWRITES, .partials = 4, .by_lane_period = 2},
    {.needs = SELECTING_REWRITES, .partials = 4, .by_lane_period = 4},
};

/* Balancing evens out all busy engines, or only relieves the fullest, or (0) is left out. */
static const struct {
    uint32_t reach;
    bool by_timetable;
} balances[] = {{60, false}, {60, true}, {99, false}, {0, false}};

typedef struct {
    Arena *arena;
    const EdgeProfile *profile;
    Budget budget;
    RewriteSet enabled;
    Candidates list;
    Map seen; /* hashes */
    uint64_t instructions;
} Collection;

uint64_t code_hash(const Code *code)
{
    uint64_t hash = 0;
    for (uint32_t id = 0; id < code->insts.count; id++) {
        const Inst *inst = &code->insts.items[id];
        hash = mix64(hash ^ (uint64_t)inst->literal << 16 ^ (uint64_t)inst->kind << 8 ^ inst->op);
        hash += inst->independent + 2U * inst->anti_only;
        for (uint32_t k = 0; k < inst->operand_count; k++)
            hash = mix64(hash + operand_key(inst->operands[k]));
    }
    return hash;
}

/* A quick lower bound on Compiled.cycles, or UINT64_MAX if the code cannot compile. */
static uint64_t quick_bound(const Collection *c, const Code *lowered)
{
    Arena *tmp = arena_child(c->arena);
    budget_pay(c->budget, STEPS_TO_BOUND, lowered->insts.count);
    ScheduledRegions regions = compile_bounds(tmp, lowered, BOUNDS_QUICK, c->budget.control);
    uint64_t cycles = UINT64_MAX;
    if (regions.count)
        cycles = least_cycles(regions, block_frequencies(tmp, lowered, regions, c->profile));
    arena_free(tmp);
    return cycles;
}

/* Ends a copy of the pipeline `begun`, with `tables` as its share. */
static Pipeline simplified(Arena *arena, const Collection *c, Pipeline begun, uint32_t tables)
{
    begun.arena = NULL;
    begun.tuning.tables = tables;
    pipeline_end(arena, &begun);
    budget_pay(c->budget, STEPS_TO_REWRITE, begun.code ? begun.code->insts.count : 0);
    return begun;
}

static bool collect(Collection *c, const Pipeline *pipeline)
{
    if (!pipeline->code)
        return false;
    uint64_t hash = code_hash(pipeline->code);
    if (map_tally(&c->seen, hash) > 1)
        return false;
    c->instructions += pipeline->code->insts.count;
    uint64_t bound = quick_bound(c, pipeline->code);
    PUSH(c->arena, &c->list, (Candidate){*pipeline, c->enabled, bound, bound});
    return true;
}

static void collect_balances(Collection *c, const Pipeline *simple)
{
    /* Simple code that was seen before would only give the same candidates again. */
    if (!simple->code ||
        map_tally(&c->seen, ~code_hash(simple->code) - simple->tuning.for_latency) > 1)
        return;
    uint32_t first = c->list.count;
    for (size_t i = 0; i < COUNT_OF(balances); i++) {
        Pipeline balanced = *simple;
        balanced.arena = NULL;
        balanced.tuning.reach = balances[i].reach;
        balanced.tuning.by_timetable = balances[i].by_timetable;
        if (balances[i].reach && i > 0 && c->instructions > MOST_INSTRUCTIONS)
            continue;
        pipeline_balance(c->arena, &balanced);
        if (!collect(c, &balanced) && balanced.arena)
            arena_free(balanced.arena);
    }
    /* A timetable leaves the engines less even, but only where they could not be kept busy. */
    for (uint32_t i = first + 1; i < c->list.count; i++) {
        Candidate *candidate = &c->list.items[i];
        if (candidate->pipeline.tuning.by_timetable)
            candidate->promise = MIN(candidate->bound, c->list.items[first].bound);
    }
}

/* The bound when `share` of the gathers become selects, or UINT64_MAX if some should and none does.
 */
static uint64_t bound_with_tables(Collection *c, const Pipeline *begun, uint32_t share)
{
    Arena *tmp = arena_child(c->arena);
    Pipeline trial = simplified(tmp, c, *begun, share);
    trial.tuning.reach = balances[0].reach;
    uint64_t bound = UINT64_MAX;
    bool as_asked = share == 0 || trial.counts.rewrites[REWRITE_TABLE];
    if (as_asked)
        pipeline_balance(tmp, &trial);
    if (as_asked && trial.code)
        bound = quick_bound(c, trial.code);
    arena_free(tmp);
    return bound;
}

/* The bound falls with the share while loads limit the code, and then rises: a Fibonacci search. */
static uint32_t best_table_share(Collection *c, const Pipeline *begun)
{
    uint32_t low = 0, near = FIRST_TABLE_SHARE, far = ALL_TABLES - near;
    uint64_t at_near = bound_with_tables(c, begun, near);
    if (at_near == UINT64_MAX)
        return 0;
    uint64_t at_far = bound_with_tables(c, begun, far);
    while (near > 2 && !control_stopped(c->budget.control, "rewriting")) {
        uint32_t shorter = far - near;
        if (at_near <= at_far) {
            at_far = at_near;
            at_near = bound_with_tables(c, begun, low + shorter);
        } else {
            low += near;
            at_near = at_far;
            at_far = bound_with_tables(c, begun, low + near);
        }
        far = near;
        near = shorter;
    }
    return low + (at_near <= at_far ? near : far);
}

static bool may_have_tables(const Code *code, const Pipeline *begun)
{
    return tuning_allows(&begun->tuning, REWRITE_TABLE) && code->insts.count <= MOST_FOR_TABLES &&
           code_contains(code, INST_OP, OP_GATHER);
}

/* Trades loads for selects as far as the bound gains, and a little less, which packs more easily.
 */
static void collect_tables(Collection *c, const Code *code, const Pipeline *begun)
{
    uint32_t share = may_have_tables(code, begun) ? best_table_share(c, begun) : 0;
    for (uint32_t less = 0; share && less <= 1; less++) {
        Pipeline simple = simplified(c->arena, c, *begun, share - less * share / 8);
        collect_balances(c, &simple);
    }
}

static Tuning style_tuning(const CandidateStyle *style, const Tuning *start)
{
    return (Tuning){.enabled = start->enabled & ~style->without,
                    .for_latency = style->for_latency,
                    .partials = style->partials,
                    .reuse = style->reuse,
                    .selection = style->selection,
                    .by_lane_period = style->by_lane_period,
                    .no_pipeline = start->no_pipeline};
}

/* Whether the style could give anything that the earlier ones have not. */
static bool style_applies(const CandidateStyle *style, const Code *code, Patterns patterns,
                          RewriteSet effective)
{
    const Machine *machine = code->machine;
    bool own = false, word_only = false;
    for (uint32_t i = 0; i < patterns.count; i++) {
        own |= op_is(patterns.items[i].op, OPF_CUSTOM);
        word_only |= machine->lanes > 1 && pattern_is_word_only(machine, &patterns.items[i]);
    }
    return (!style->needs || style->needs & effective) &&
           (!style->reuse || code_contains(code, INST_LOOP, OP_NONE)) &&
           (style->selection != SELECT_EAGERLY || own) && (!style->by_lane_period || word_only);
}

Candidates candidates_make(Arena *arena, const Pipeline *start, const Code *plain,
                           const EdgeProfile *profile, Budget budget)
{
    const Code *code = start->code;
    Collection c = {arena, profile, budget, start->tuning.enabled, .seen.arena = arena};
    if (plain)
        map_tally(&c.seen, code_hash(plain));
    RewriteSet effective = 0;
    Patterns patterns = machine_patterns(arena, code->machine);
    for (const CandidateStyle *style = styles; style < styles + COUNT_OF(styles); style++) {
        bool needed = !plain && c.list.count == 0; /* or a stop would lose the plan */
        if (c.instructions > MOST_INSTRUCTIONS ||
            (!needed && control_stopped(budget.control, "rewriting")))
            break;
        if (!style_applies(style, code, patterns, effective))
            continue;
        Pipeline begun = {
            .code = code, .tuning = style_tuning(style, &start->tuning), .counts = start->counts};
        pipeline_begin(arena, &begun);
        Pipeline simple = simplified(arena, &c, begun, 0);
        effective |= pipeline_changed(&simple);
        collect_balances(&c, &simple);
        if (style->tables)
            collect_tables(&c, code, &begun);
        arena_free(begun.arena); /* lowering has copied its code */
    }
    return c.list;
}

Candidate usual_candidate(Arena *arena, const Pipeline *start, const EdgeProfile *profile,
                          Budget budget)
{
    const Code *code = start->code;
    RewriteSet enabled = start->tuning.enabled;
    Collection c = {.arena = arena, .profile = profile, .budget = budget};
    Pipeline begun = {
        .code = code, .tuning = style_tuning(&styles[0], &start->tuning), .counts = start->counts};
    begun.tuning.reuse = USUAL_REUSE;
    pipeline_begin(arena, &begun);
    uint32_t share = may_have_tables(code, &begun) ? best_table_share(&c, &begun) : 0;
    if (share && bound_with_tables(&c, &begun, 0) <= bound_with_tables(&c, &begun, share))
        share = 0;
    Pipeline usual = simplified(arena, &c, begun, share);
    usual.tuning.reach = balances[0].reach;
    pipeline_balance(arena, &usual);
    return (Candidate){.pipeline = usual, .allowed = enabled};
}

void dump_rewrites(Arena *arena, Dump *dump, const Code *code, LoopPlan plan,
                   const Candidate *winner)
{
    bool asked = false, happened = false;
    for (RewriteId id = 0; id < REWRITE_COUNT; id++) {
        bool wanted = dump_wants(dump, rewrite_info[id].name);
        asked |= wanted;
        happened |= wanted && winner && winner->pipeline.counts.rewrites[id];
    }
    if (!happened) {
        if (asked)
            text_puts(&dump->text, "// the fastest version of this kernel has no such rewrite\n");
        return;
    }
    Arena *tmp = arena_child(arena);
    Pipeline again = {.code = code, .tuning.enabled = winner->allowed, .dump = dump};
    pipeline_unpack(tmp, &again);
    follow_plan(tmp, &again, plan, NULL);
    again.tuning = winner->pipeline.tuning;
    pipeline_simplify(tmp, &again);
    pipeline_balance(tmp, &again);
    arena_free(tmp);
}

/* "found 3 idioms of built-in operations: 2 rotl, 1 abs". */
static const char *describe_change(Arena *arena, const Optimization *report, RewriteId id,
                                   uint32_t count)
{
    Text text = {.arena = arena};
    text_puts(&text, rewrite_summary(arena, id, count));
    const char *separator = ":";
    for (uint32_t i = 0; i < report->found.count; i++) {
        FoundOperation found = report->found.items[i];
        if (id != (found.own ? REWRITE_OWN : REWRITE_IDIOM))
            continue;
        text_printf(&text, "%s %u %s", separator, found.count, found.name);
        separator = ",";
    }
    return text_string(&text);
}

Optimization describe_candidate(Arena *arena, const Candidate *winner)
{
    Optimization report = {0};
    if (!winner)
        return report;
    const RewriteCounts *counts = &winner->pipeline.counts;
    for (Op op = 0; op < OP_COUNT; op++)
        if (counts->found[op])
            PUSH(arena, &report.found,
                 (FoundOperation){op_name(winner->pipeline.code->machine, op), counts->found[op],
                                  op_is(op, OPF_CUSTOM)});
    for (RewriteId id = 0; id < REWRITE_COUNT; id++) {
        uint32_t count = counts->rewrites[id];
        if (count)
            PUSH(
                arena, &report.changes,
                (Change){rewrite_info[id].name, describe_change(arena, &report, id, count), count});
    }
    return report;
}

static bool watches_temp(const Layout *layout, Strings watched)
{
    for (uint32_t i = 0; i < watched.count; i++) {
        const Buffer *buffer = layout_find(layout, watched.items[i]);
        if (buffer && buffer->role == ROLE_TEMP)
            return true;
    }
    return false;
}

bool enabled_rewrites(const RewriteOptions *options, const Code *code, RewriteSet *enabled,
                      Diags *diags)
{
    RewriteSet disabled;
    if (!rewrites_named(options->disabled, &disabled, diags))
        return false;
    if (watches_temp(&code->layout, options->watched))
        disabled |= BIT(TEMPS);
    *enabled = (options->fast_math ? ALL_REWRITES : EXACT_REWRITES) & ~disabled;
    return true;
}
