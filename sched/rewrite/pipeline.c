#include "sched/rewrite/pipeline.h"

#include "sched/ir/invert_branches.h"
#include "sched/ir/loop_counters.h"
#include "sched/ir/lower.h"
#include "sched/ir/lower_bytes.h"
#include "sched/ir/nesting.h"
#include "sched/ir/sink.h"
#include "sched/rewrite/byte_usage.h"

/* A forwarded value can show that more addresses are equal, and so on. */
enum { MOST_FORWARDING_ROUNDS = 3 };
enum { MOST_PROMOTING_ROUNDS = 4 };

#define AS_PASS(id, pass, ...) [REWRITE_##id] = pass,
static PassFunction *const passes[REWRITE_COUNT] = {REWRITES(AS_PASS)};

typedef struct {
    Arena *parent; /* of the arenas for new code */
    Pipeline *pipeline;
} PassRunner;

void pipeline_adopt(Pipeline *p, Arena *arena, const Code *code)
{
    if (p->arena)
        arena_free(p->arena);
    p->arena = arena;
    p->code = code;
}

/* `rewrites` are those that `function` does. Returns whether anything changed. */
static bool run_pass(PassRunner r, PassFunction *function, RewriteSet rewrites)
{
    Pipeline *p = r.pipeline;
    if (!p->code || !(rewrites & p->tuning.enabled))
        return false;
    Arena *arena = arena_child(r.parent);
    RewriteCounts counts;
    const Code *changed = pass_run(arena, function, p->code, &p->tuning, &counts);
    if (changed)
        pipeline_adopt(p, arena, changed);
    else
        arena_free(arena);
    for (RewriteId id = 0; id < REWRITE_COUNT; id++) {
        uint32_t count = counts.rewrites[id];
        p->counts.rewrites[id] += count;
        if (count && p->dump)
            dump_code(p->dump, rewrite_info[id].name, rewrite_summary(r.parent, id, count),
                      p->code);
    }
    for (Op op = 0; changed && op < OP_COUNT; op++)
        p->counts.found[op] += counts.found[op];
    return changed != NULL;
}

static bool run(PassRunner r, RewriteId id)
{
    return run_pass(r, passes[id], REWRITE_SET(id));
}

/* Skips code without loops, which the pass would only copy. */
static bool run_on_loops(PassRunner r, RewriteId id)
{
    return r.pipeline->code && code_contains(r.pipeline->code, INST_LOOP, OP_NONE) && run(r, id);
}

/* Skips machines that lack the operation that the pass brings in. */
static bool run_with(PassRunner r, RewriteId id, Op op)
{
    const Machine *machine = r.pipeline->code ? r.pipeline->code->machine : NULL;
    return machine && (machine_has(machine, op) || machine_has(machine, op_vector_form(op))) &&
           run(r, id);
}

static void lower(PassRunner r)
{
    if (!r.pipeline->code)
        return;
    Arena *arena = arena_child(r.parent);
    pipeline_adopt(r.pipeline, arena, code_lower(arena, r.pipeline->code, diags_new(arena)));
}

/* The passes that tidy up after the others. */
static bool clean(PassRunner r)
{
    bool branches = r.pipeline->code && code_has_branches(r.pipeline->code);
    bool changed = run(r, REWRITE_FOLD);
    /* A BLOCK can go only once its last BREAK has gone. */
    if (changed && branches)
        run(r, REWRITE_FOLD);
    changed |= run(r, REWRITE_COMMON);
    changed |= run_on_loops(r, REWRITE_HOIST);
    return changed;
}

static bool widen(PassRunner r)
{
    bool changed = run_pass(r, rewrite_widen_loads, REWRITE_BIT(WIDEN));
    return run_pass(r, rewrite_widen_stores, REWRITE_BIT(WIDEN)) || changed;
}

void pipeline_clean(Arena *parent, Pipeline *pipeline)
{
    clean((PassRunner){parent, pipeline});
}

/* Each round takes a word out of one more loop. */
static bool promote(PassRunner r, PassFunction *function)
{
    uint32_t rounds = 0;
    while (rounds < MOST_PROMOTING_ROUNDS && r.pipeline->code &&
           code_contains(r.pipeline->code, INST_LOOP, OP_NONE) &&
           run_pass(r, function, REWRITE_BIT(PROMOTE))) {
        clean(r);
        rounds++;
    }
    return rounds > 0;
}

void pipeline_promote_stored(Arena *parent, Pipeline *pipeline)
{
    promote((PassRunner){parent, pipeline}, rewrite_promote_stored);
}

void pipeline_trim_accesses(Arena *parent, Pipeline *pipeline)
{
    const PassRunner r = {parent, pipeline};
    for (int round = 0; round < MOST_FORWARDING_ROUNDS && run(r, REWRITE_FORWARD); round++)
        clean(r);
    run(r, REWRITE_DEAD_STORES);
    run(r, REWRITE_TEMPS);
}

typedef bool *BufferChoice(Arena *arena, const Code *code);

static bool lower_bytes(PassRunner r, BufferChoice *choose)
{
    Arena *arena = arena_child(r.parent), *tmp = arena_child(arena);
    const bool *buffers = r.pipeline->code ? choose(tmp, r.pipeline->code) : NULL;
    if (buffers)
        pipeline_adopt(r.pipeline, arena, code_lower_bytes(arena, r.pipeline->code, buffers));
    arena_free(buffers ? tmp : arena);
    return buffers != NULL;
}

void pipeline_unpack(Arena *parent, Pipeline *pipeline)
{
    const PassRunner r = {parent, pipeline};
    lower_bytes(r, buffers_to_vectorize);
    run(r, REWRITE_UNPACK);
    pipeline->arena = NULL;
}

/* The order of the passes. Each returns whether it changed the code. */
void pipeline_begin(Arena *parent, Pipeline *pipeline)
{
    const PassRunner r = {parent, pipeline};

    /* The shape of loops. */
    run_on_loops(r, REWRITE_LATE_TEST);
    if (run_on_loops(r, REWRITE_UNMASK))
        run(r, REWRITE_FOLD);
    clean(r);

    /* Fewer accesses. */
    pipeline_trim_accesses(parent, pipeline);
    if (promote(r, rewrite_promote))
        pipeline_trim_accesses(parent, pipeline);
    if (run_on_loops(r, REWRITE_CARRY))
        run(r, REWRITE_TEMPS);
}

void pipeline_end(Arena *parent, Pipeline *pipeline)
{
    const PassRunner r = {parent, pipeline};
    if (run_pass(r, rewrite_widen_bytes, REWRITE_BIT(WIDEN)))
        pipeline_trim_accesses(parent, pipeline);
    if (lower_bytes(r, buffers_to_lower)) {
        clean(r);
        pipeline_trim_accesses(parent, pipeline);
    }
    if (pipeline->tuning.tables && run(r, REWRITE_TABLE))
        clean(r);

    /* Cheaper and wider operations. */
    bool changed = pipeline->tuning.selection != SELECT_LATE &&
                   run_pass(r, rewrite_selection, SELECTING_REWRITES);
    changed |= run(r, REWRITE_STRENGTH);
    changed |= widen(r);
    changed |= run_pass(r, rewrite_slp_build_vectors, REWRITE_BIT(PACK));
    changed |= run(r, REWRITE_PACK);
    changed |= run_pass(r, rewrite_widen_build_vectors, REWRITE_BIT(WIDEN));
    changed |= run(r, REWRITE_REDUCE);
    changed |= run_pass(r, rewrite_rebalance, REGROUPING_REWRITES);
    if (changed)
        clean(r);
    run(r, REWRITE_FUSE);
    run_with(r, REWRITE_FUSE_FLOATS, OP_FMADD);

    /* Lowering expands operations, offsets and gathers, which brings more to share and to widen. */
    lower(r);
    changed = clean(r);
    changed |= widen(r);
    if (run_on_loops(r, REWRITE_INDUCTION)) {
        clean(r);
        changed = true;
    }
    bool selected = run_pass(r, rewrite_late_selection, SELECTING_REWRITES);
    selected |= run_with(r, REWRITE_SHUFFLE, OP_SHUFFLE);
    if (selected)
        clean(r);
    if (changed || selected)
        lower(r);
}

void pipeline_simplify(Arena *parent, Pipeline *pipeline)
{
    pipeline_begin(parent, pipeline);
    pipeline_end(parent, pipeline);
}

static void balance(PassRunner r)
{
    const Pipeline *pipeline = r.pipeline;
    if (!pipeline->tuning.reach || !run_pass(r, rewrite_balance, BALANCING_REWRITES))
        return;
    /* The differences of the arms of selects, and some steps of patterns, may be invariant. */
    bool expanded = pipeline->counts.rewrites[REWRITE_EXPAND] > 0;
    if (expanded || pipeline->counts.rewrites[REWRITE_SELECT])
        run_on_loops(r, REWRITE_HOIST);
    lower(r);
    /* The steps may move in turn. */
    if (expanded && run_pass(r, rewrite_balance, BALANCING_REWRITES))
        lower(r);
}

/* Rewrites may have emptied a side of an IF, left a comparison with one reader, or made new loops.
 */
static void shape_control(PassRunner r)
{
    Arena *arena = arena_child(r.parent);
    const Code *inverted = code_invert_branches(arena, r.pipeline->code);
    bool pipelining = !r.pipeline->tuning.no_pipeline;
    const Code *shaped =
        code_sink_steps(arena, code_count_down_early(arena, inverted, pipelining), pipelining);
    if (shaped == r.pipeline->code) {
        arena_free(arena);
        return;
    }
    pipeline_adopt(r.pipeline, arena, shaped);
    lower(r);
}

void pipeline_balance(Arena *parent, Pipeline *pipeline)
{
    const PassRunner r = {parent, pipeline};
    balance(r);
    if (!pipeline->code || code_is_straight(pipeline->code) ||
        !tuning_allows(&pipeline->tuning, REWRITE_OVERLAP))
        return;
    shape_control(r);
    if (pipeline->code && code_has_branches(pipeline->code) && run(r, REWRITE_OVERLAP))
        lower(r);
}

RewriteSet pipeline_changed(const Pipeline *pipeline)
{
    RewriteSet set = 0;
    for (RewriteId id = 0; id < REWRITE_COUNT; id++)
        set |= pipeline->counts.rewrites[id] ? REWRITE_SET(id) : 0;
    return set;
}
