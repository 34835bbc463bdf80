/* Compiles the code as written, then the candidates with the lowest bounds, and keeps the fastest.
 */
#include "sched/rewrite/optimize.h"

#include "sched/ir/lower.h"
#include "sched/rewrite/candidates.h"
#include "sched/verify/verify.h"

/* So many candidates are compiled in any case, and more while they stay small. */
enum { LEAST_TRIES = 2, MOST_TRIES = 12, INSTRUCTIONS_TO_TRY = 20000 };

typedef struct {
    Arena *arena;
    const ScheduleOptions *options;
    Diags *diags;
    Compiled *best;
    Arena *best_arena;
    const Candidate *winner; /* NULL while the code as written is the best */
} Contest;

static bool has_loops(const Compiled *compiled)
{
    return compiled->parts.count > 1;
}

/* Compiles in one of `shares` parts of the time left. Messages go to `diags`. */
static bool enter(Contest *c, const Code *lowered, ScheduleOptions options, uint32_t shares,
                  Diags *diags)
{
    Control control = options.control ? *options.control : (Control){0};
    if (control.deadline > 0) {
        double now = seconds_now();
        control.deadline = MIN(control.deadline, now + (control.deadline - now) / shares);
    }
    options.control = &control;
    Arena *arena = arena_child(c->arena);
    Compiled *compiled = compile_code(arena, lowered, &options, diags);
    /* A second try at the same code is for a proof, so it wins a tie. */
    bool wins = compiled && (!c->best || compiled->cycles < c->best->cycles ||
                             (compiled->cycles == c->best->cycles && c->best->code == lowered));
    Arena *loser = wins ? c->best_arena : arena;
    if (wins) {
        c->best = compiled;
        c->best_arena = arena;
    }
    if (loser)
        arena_free(loser);
    return wins;
}

/* A candidate that does not fit is dropped. False only if the verifier found a fault. */
static bool try_candidate(Contest *c, const Candidate *candidate, ScheduleOptions options,
                          uint32_t shares)
{
    Diags *diags = diags_new(c->arena);
    if (enter(c, candidate->pipeline.code, options, shares, diags))
        c->winner = candidate;
    if (verify_failed(diags))
        diags_append(c->diags, diags);
    return !verify_failed(diags);
}

/* By bound, then by size. One at a time, only the size counts. */
static const uint32_t *rank(Arena *arena, Candidates candidates, Scheduler scheduler)
{
    uint64_t *keys = NEW_ARRAY(arena, uint64_t, candidates.count);
    for (uint32_t i = 0; i < candidates.count; i++) {
        uint64_t bound = scheduler == SCHEDULER_SERIAL ? 0 : candidates.items[i].bound;
        keys[i] = MIN(bound, (1ULL << 38) - 1) << 26 |
                  MIN(candidates.items[i].pipeline.code->insts.count, (1U << 26) - 1);
    }
    return sorted_indices(arena, keys, candidates.count);
}

static bool try_candidates(Contest *c, Candidates candidates)
{
    ScheduleOptions options = *c->options;
    bool exact = options.scheduler == SCHEDULER_EXACT;
    if (exact)
        options.scheduler = SCHEDULER_SEARCH;
    const uint32_t *order = rank(c->arena, candidates, options.scheduler);
    const Candidate *favourite = NULL;
    uint64_t instructions = 0;
    for (uint32_t i = 0, tries = 0; i < candidates.count && tries < MOST_TRIES; i++) {
        const Candidate *candidate = &candidates.items[order[i]];
        if (c->best && candidate->bound >= c->best->cycles)
            continue;
        instructions += candidate->pipeline.code->insts.count;
        if (tries > 0 && control_stopped(options.control, "rewriting"))
            break;
        if (c->best && tries >= LEAST_TRIES && instructions > INSTRUCTIONS_TO_TRY)
            break;
        if (!try_candidate(c, candidate, options, 2))
            return false;
        favourite = tries++ == 0 ? candidate : favourite;
    }
    /* Proofs take long, so only one candidate gets one. */
    favourite = c->winner ? c->winner : favourite;
    return !exact || !favourite || try_candidate(c, favourite, *c->options, 1);
}

static void describe(Arena *arena, const Code *code, const Candidate *winner, uint32_t dumped,
                     Optimization *report)
{
    for (RewriteId id = 0; winner && id < REWRITE_COUNT; id++) {
        uint32_t count = winner->pipeline.counts[id];
        if (count)
            PUSH(arena, &report->changes,
                 (Change){rewrite_info[id].name, rewrite_summary(arena, id, count), count});
    }
    if (!dumped)
        return;
    report->dump = winner ? candidate_dump(arena, code, winner, dumped) : "";
    if (!*report->dump)
        report->dump = "// the fastest version of this kernel has no such rewrite\n";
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

Compiled *optimize_code(Arena *arena, const Code *code, const RewriteOptions *rewrites,
                        const ScheduleOptions *options, Optimization *report, Diags *diags)
{
    uint32_t disabled, dumped;
    *report = (Optimization){0};
    if (!rewrites_named(rewrites->disabled, &disabled, diags) ||
        !rewrites_named(rewrites->dumped, &dumped, diags))
        return NULL;
    if (rewrites->keep_temps || watches_temp(&code->layout, rewrites->watched))
        disabled |= 1U << REWRITE_TEMPS;

    /* Rewriting may rescue code that the machine refuses as written, so its messages wait. */
    Contest c = {.arena = arena, .options = options, .diags = diags};
    Diags *as_written = diags_new(arena);
    const Code *plain = code_lower(arena, code, as_written);
    if (plain && enter(&c, plain, *options, 3, as_written) && !has_loops(c.best)) {
        report->cycles_before = c.best->cycles;
        report->bound_before = c.best->parts.count ? c.best->parts.items[0].lower_bound : 0;
    }
    if (!verify_failed(as_written) &&
        !try_candidates(&c, candidates_make(arena, code, plain, ~disabled, options->control)))
        return NULL;
    if (!c.winner)
        diags_append(diags, as_written);
    describe(arena, code, c.winner, dumped, report);
    return c.best;
}
