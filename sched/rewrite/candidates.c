#include "sched/rewrite/candidates.h"

#include "sched/compile/compile.h"
#include "sim/support/map.h"
#include "sim/support/random.h"

#define BIT(id) (1U << REWRITE_##id)

/* No further style is tried once the candidates hold this many instructions. */
enum { MOST_INSTRUCTIONS = 600000 };

/* The search for a share of tables rewrites the code a dozen times, so large code goes without. */
enum { MOST_FOR_TABLES = 50000, FIRST_TABLE_SHARE = 89 };

/* A way to simplify. Those rewrites that can do harm are left out of some. */
typedef struct {
    uint32_t without;
    uint32_t partials;
    bool for_latency;
    uint32_t needs; /* it equals the first style unless one of these changed something there */
} Style;

static const Style styles[] = {
    {0, 4, false, 0},
    {BIT(REBALANCE), 0, false, BIT(REBALANCE)},
    {BIT(WIDEN) | BIT(PACK), 4, false, BIT(WIDEN) | BIT(PACK)},
    /* Whatever keeps values live for longer, in case scratch is short. */
    {BIT(COMMON) | BIT(FORWARD) | BIT(WIDEN) | BIT(REBALANCE) | BIT(HOIST), 0, false,
     BIT(COMMON) | BIT(FORWARD) | BIT(HOIST)},
    {0, 16, false, BIT(REBALANCE)},
    {0, 8, true, 0},
    {BIT(PACK), 4, false, BIT(PACK)},
    {0, 2, false, BIT(REBALANCE)},
};

/* Balancing evens out all busy engines, or only relieves the fullest, or (0) is left out. */
static const uint32_t reaches[] = {60, 99, 0};

typedef struct {
    Arena *arena;
    const Control *control;
    Candidates list;
    Map seen; /* hashes */
    uint64_t instructions;
} Collection;

static uint64_t code_hash(const Code *code)
{
    uint64_t hash = 0;
    for (uint32_t id = 0; id < code->insts.count; id++) {
        const Inst *inst = &code->insts.items[id];
        hash = mix64(hash ^ (uint64_t)inst->literal << 16 ^ (uint64_t)inst->kind << 8 ^ inst->op);
        for (uint32_t k = 0; k < inst->operand_count; k++)
            hash = mix64(hash + operand_key(inst->operands[k]));
    }
    return hash;
}

static bool collect(Collection *c, const Pipeline *pipeline)
{
    if (!pipeline->code)
        return false;
    uint64_t hash = code_hash(pipeline->code);
    if (map_tally(&c->seen, hash) > 1)
        return false;
    c->instructions += pipeline->code->insts.count;
    uint64_t bound = compile_least_cycles(c->arena, pipeline->code, c->control);
    PUSH(c->arena, &c->list, (Candidate){*pipeline, bound});
    return true;
}

static void collect_balances(Collection *c, const Pipeline *simple)
{
    for (size_t i = 0; i < COUNT_OF(reaches); i++) {
        Pipeline balanced = *simple;
        balanced.arena = NULL;
        balanced.tuning.reach = reaches[i];
        if (reaches[i] && i > 0 && c->instructions > MOST_INSTRUCTIONS)
            continue;
        if (reaches[i])
            pipeline_balance(c->arena, &balanced);
        if (!collect(c, &balanced) && balanced.arena)
            arena_free(balanced.arena);
    }
}

/* The bound when `share` of the gathers become selects, or UINT64_MAX if none does. */
static uint64_t bound_with_tables(Collection *c, const Code *code, Tuning tuning, uint32_t share)
{
    Arena *tmp = arena_child(c->arena);
    Pipeline trial = {.code = code, .tuning = tuning};
    trial.tuning.tables = share;
    trial.tuning.reach = reaches[0];
    pipeline_simplify(tmp, &trial);
    uint64_t bound = UINT64_MAX;
    if (trial.counts[REWRITE_TABLE])
        pipeline_balance(tmp, &trial);
    if (trial.counts[REWRITE_TABLE] && trial.code)
        bound = compile_least_cycles(tmp, trial.code, c->control);
    arena_free(tmp);
    return bound;
}

/* The bound falls with the share while loads limit the code, and then rises: a Fibonacci search. */
static uint32_t best_table_share(Collection *c, const Code *code, Tuning tuning)
{
    uint32_t low = 0, near = FIRST_TABLE_SHARE, far = ALL_TABLES - near;
    uint64_t at_near = bound_with_tables(c, code, tuning, near);
    if (at_near == UINT64_MAX)
        return 0;
    uint64_t at_far = bound_with_tables(c, code, tuning, far);
    while (near > 2 && !control_stopped(c->control, "rewriting")) {
        uint32_t shorter = far - near;
        if (at_near <= at_far) {
            at_far = at_near;
            at_near = bound_with_tables(c, code, tuning, low + shorter);
        } else {
            low += near;
            at_near = at_far;
            at_far = bound_with_tables(c, code, tuning, low + near);
        }
        far = near;
        near = shorter;
    }
    return low + (at_near <= at_far ? near : far);
}

static bool has_gather(const Code *code)
{
    for (uint32_t id = 0; id < code->insts.count; id++)
        if (inst_is(&code->insts.items[id], OP_GATHER))
            return true;
    return false;
}

/* Trades loads for selects as far as the bound gains, and a little less, which packs more easily.
 */
static void collect_tables(Collection *c, const Code *code, Tuning tuning)
{
    if (!tuning_allows(&tuning, REWRITE_TABLE) || code->insts.count > MOST_FOR_TABLES ||
        !has_gather(code))
        return;
    uint32_t share = best_table_share(c, code, tuning);
    for (uint32_t less = 0; share && less <= 1; less++) {
        Pipeline simple = {.code = code, .tuning = tuning};
        simple.tuning.tables = share - less * share / 8;
        pipeline_simplify(c->arena, &simple);
        collect_balances(c, &simple);
    }
}

static Tuning style_tuning(const Style *style, uint32_t enabled)
{
    return (Tuning){.enabled = enabled & ~style->without,
                    .for_latency = style->for_latency,
                    .partials = style->partials};
}

Candidates candidates_make(Arena *arena, const Code *code, const Code *plain, uint32_t enabled,
                           const Control *control)
{
    Collection c = {.arena = arena, .control = control, .seen.arena = arena};
    if (plain)
        map_tally(&c.seen, code_hash(plain));
    uint32_t effective = 0;
    for (const Style *style = styles; style < styles + COUNT_OF(styles); style++) {
        if (c.instructions > MOST_INSTRUCTIONS || control_stopped(control, "rewriting"))
            break;
        if (style->needs && !(style->needs & effective))
            continue;
        Pipeline simple = {.code = code, .tuning = style_tuning(style, enabled)};
        pipeline_simplify(arena, &simple);
        effective |= pipeline_changed(&simple);
        collect_balances(&c, &simple);
    }
    if (!control_stopped(control, "rewriting"))
        collect_tables(&c, code, style_tuning(styles, enabled));
    return c.list;
}

const char *candidate_dump(Arena *arena, const Code *code, const Candidate *candidate,
                           uint32_t dumped)
{
    Text text = {.arena = arena};
    Arena *tmp = arena_child(arena);
    Pipeline again = {
        .code = code, .tuning = candidate->pipeline.tuning, .dumped = dumped, .dump = &text};
    pipeline_simplify(tmp, &again);
    if (again.tuning.reach)
        pipeline_balance(tmp, &again);
    arena_free(tmp);
    return text_string(&text);
}
