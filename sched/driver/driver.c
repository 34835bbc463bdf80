/* The search for a kernel's fastest program. Each step names its file in this folder.
 *
 *     for each of a few choices of branches                             branches.c
 *         if-convert the other IFs, and lower
 *         FIT it, and run it on the input
 *     under -O, for the choice with no branches and the best with some
 *         rewrite and lower it in many ways                             candidates.c
 *         FIT the promising ones with little effort, then the best two  contest.c
 *         run the winner on the input
 *         plan the loops' transformations, and do the same with those   planner.c
 *     verify the version whose run was fastest
 *
 *     FIT: for each room in scratch, with and without pipelining        fit.c
 *         build the machine function, and evict                         attempt.c
 *         schedule each block, for each degree of spilling              fit_block.c
 *         pipeline each loop, for each II                               fit_loop.c
 *         allocate and assemble
 *
 * All steps draw on one budget (budget.h) and one cache of schedules (schedule_cache.h). Estimates
 * (frequency.h) decide within FIT and within a contest, and runs decide the rest. The earlier
 * version wins a tie. None runs twice, and a version that has no rival does not run here at all. */
#include "sched/driver/driver.h"

#include "sched/driver/branches.h"
#include "sched/driver/contest.h"
#include "sched/driver/dump_stages.h"
#include "sched/driver/fit.h"
#include "sched/driver/planner.h"
#include "sched/ir/loop_counters.h"
#include "sched/ir/lower.h"
#include "sched/ir/sink.h"
#include "sched/verify/verify.h"

/* The percentages of what is left of the budget that the stages may use. -O gets the rest,
 * and no less where the code as written has needed more. */
enum { PART_FOR_BRANCHES = 10, PART_AS_WRITTEN = 40 };

/* Advice plans loops at effort 0 in a plain run, so that gets only this fraction of their parts. */
enum { HASTY_PLAN_DIVISOR = 3 };

/* Planning loops can make up for a deficit as written of so many percent: more for code without
 * branches, whose loops it can pipeline. */
enum { CLOSE_PERCENT = 25, CLOSE_PERCENT_CONVERTED = 50 };

/* One choice of branches, on its way to a program. */
typedef struct {
    const Code *code; /* NULL once it has been freed */
    const Code *lowered;
    Version plain;
    Pipeline start; /* of -O: the code once it is unpacked */
} Variant;

typedef struct {
    Arena *arena, *tmp;
    const DriverRequest *request;
    RewriteSet enabled; /* a bit for each rewrite */
    FitOptions options;
    uint64_t steps;          /* in the whole budget */
    ARRAY(Variant) variants; /* the first has the fewest branches */
    Diags *refusal;          /* of the first; not heard if another version wins */
    Version best;
    const Variant *best_variant;
    const Candidate *best_candidate; /* NULL while the best is as written */
    LoopPlan plan;                   /* that the best has followed */
    PlanRecord record;
    Text plans; /* that were tried, for the dump */
} Driver;

static bool has_mask(const Code *code)
{
    for (uint32_t id = 0; id < code->insts.count; id++)
        if (code->insts.items[id].mask != NONE)
            return true;
    return false;
}

static Diags *diags_of(const Driver *d, const Variant *variant)
{
    return variant == d->variants.items ? d->refusal : diags_new(d->tmp);
}

static void choose_and_lower(Driver *d)
{
    const DriverRequest *request = d->request;
    Arena *code_arena = request->code_arena ? request->code_arena : d->arena;
    FitOptions options = d->options;
    options.budget = budget_part(options.budget, PART_FOR_BRANCHES);
    BranchChoices choices = choose_branches(code_arena, request->code, request->input, options);
    bool needed = request->rewrites || request->dump;
    for (uint32_t i = 0; i < choices.count; i++) {
        const Code *code = choices.items[i];
        PUSH(d->tmp, &d->variants, (Variant){.code = code});
        Variant *variant = &LAST(&d->variants);
        const Code *shaped = code;
        if (options.schedule.no_pipeline)
            shaped = code_sink_steps(d->arena, code_count_down_early(d->arena, code, false), false);
        variant->lowered = code_lower(d->arena, shaped, diags_of(d, variant));
        variant->start = (Pipeline){
            .code = code, .tuning = {d->enabled, .no_pipeline = options.schedule.no_pipeline}};
        if (request->rewrites)
            pipeline_unpack(d->arena, &variant->start);
        variant->plain.masked = has_mask(code) ? code : NULL;
        needed |= variant->plain.masked != NULL;
    }
    if (needed)
        return;
    for (uint32_t i = 0; i < choices.count; i++)
        d->variants.items[i].code = NULL;
    arena_free(request->code_arena);
}

const ProgramRun *program_run(Arena *arena, const Program *program, const State *input,
                              const Control *control)
{
    ProgramRun *run = NEW(arena, ProgramRun);
    State *state = state_copy(arena, input, program->layout.memory_words);
    run->diags = diags_new(arena);
    if (simulate(arena, program, state, NULL, control, &run->stats, run->diags))
        run->after = state;
    return run;
}

const ProgramRun *program_run_within(Arena *arena, const Program *program, const State *input,
                                     const Control *control, uint64_t most)
{
    Control limited = control ? *control : (Control){0};
    limited.limits[LIMIT_CYCLES] = MIN(control_limit(control, LIMIT_CYCLES), most);
    return program_run(arena, program, input, &limited);
}

/* The cycles of its run, or UINT64_MAX if that faults or passes `most`. */
static uint64_t run_cycles(const Driver *d, Version *version, uint64_t most)
{
    if (!version->run)
        version->run = program_run_within(d->arena, version->compiled->program, d->request->input,
                                          d->options.schedule.control, most);
    return version->run->after ? version->run->stats.cycles : UINT64_MAX;
}

/* A kernel that faults or never ends would do so with any branches, but rewrites may bring a long
 * run within the limit. */
static void keep_if_faster(Driver *d, Version *version, const Variant *variant,
                           const Candidate *candidate)
{
    if (!version->compiled)
        return;
    if (d->best.compiled) {
        uint64_t to_beat = run_cycles(d, &d->best, UINT64_MAX);
        if (to_beat == 0 || (to_beat == UINT64_MAX && !candidate) ||
            run_cycles(d, version, to_beat) >= to_beat)
            return;
    }
    d->best = *version;
    d->best_variant = variant;
    d->best_candidate = candidate;
}

static void fit_as_written(Driver *d, Variant *variant, FitOptions options)
{
    if (!variant->lowered)
        return;
    Arena *tmp = arena_child(d->tmp);
    Diags *diags = diags_of(d, variant);
    uint32_t later = (uint32_t)(&LAST(&d->variants) - variant) + (d->request->rewrites ? 2 : 0);
    options.schedule.control = control_share(tmp, options.schedule.control, 1 + later);
    budget_pay(options.budget, STEPS_TO_BOUND, variant->lowered->insts.count);
    const PreparedCode *prepared =
        code_prepare(d->arena, tmp, variant->lowered, BOUNDS_FULL, options.schedule.control, diags);
    if (prepared)
        variant->plain.compiled = fit_code(d->arena, prepared, NULL, options, diags);
    arena_free(tmp);
    keep_if_faster(d, &variant->plain, variant, NULL);
}

static void keep_finisher(Driver *d, const Variant *variant, Finisher finisher)
{
    Version version = {.compiled = finisher.compiled, .masked = variant->plain.masked};
    keep_if_faster(d, &version, variant, finisher.candidate);
}

static void fit_rewritten(Driver *d, const Variant *variant, const Compiled *incumbent,
                          FitOptions options)
{
    Candidates candidates =
        candidates_make(d->arena, &variant->start, variant->lowered, NULL, options.budget);
    keep_finisher(d, variant, run_contest(d->arena, candidates, incumbent, NULL, options));
}

/* More effort can deepen a pipeline, and so lengthen its code many times over for little gain. */
static void fit_along_plan(Driver *d, const Variant *variant, const Pipeline *start,
                           const EdgeProfile *profile, FitOptions options)
{
    Finisher priced = fit_as_in_trial(d->arena, start, profile, options);
    uint32_t bundles = priced.compiled ? priced.compiled->program->bundles.count : 0;
    options.most_bundles = MAX(MOST_NEW_BUNDLES, bundles + bundles / 8);
    Candidates candidates = candidates_make(d->arena, start, NULL, profile, options.budget);
    keep_finisher(d, variant, run_contest(d->arena, candidates, priced.compiled, profile, options));
    keep_finisher(d, variant, priced);
}

/* Transformed loops have lengths of their own, so only a run compares them with the others. */
static void fit_planned(Driver *d, const Variant *variant, FitOptions options)
{
    FitOptions planning = options;
    uint64_t percent = d->steps / 100 / (options.schedule.effort ? 1 : HASTY_PLAN_DIVISOR);
    planning.budget = budget_of(options.budget, percent * PART_FOR_PLANS);
    planning.schedule.control = control_share(d->tmp, options.schedule.control, 2);
    planning.budget.control = planning.schedule.control;
    Text *log = dump_names(d->request->dump, dump_stage_info[DUMP_PLAN].name) ? &d->plans : NULL;
    LoopPlan plan = plan_loops(d->arena, variant->start.code, d->request->input, d->enabled,
                               planning, &d->record, log);
    if (plan.count == 0)
        return;
    Pipeline start = variant->start;
    TakenSteps taken = {0};
    follow_plan(d->arena, &start, plan, &taken);
    EdgeProfile profile = profile_edges(d->tmp, start.code, d->request->input);
    profile.literal = true;
    options.budget = budget_of(options.budget, percent * PART_AS_PLANNED);
    const Candidate *before = d->best_candidate;
    fit_along_plan(d, variant, &start, &profile, options);
    if (d->best_candidate != before) {
        d->plan = plan;
        d->record.taken = taken;
    }
}

/* Rewrites do most without branches, so that variant comes first even where it lost as written.
 * Then comes `branching`, the best of those with branches, unless it is NULL. */
static void rewrite_variants(Driver *d, const Variant *branching)
{
    const Variant *converted = &d->variants.items[0];
    d->options.budget =
        budget_at_least(d->options.budget, d->steps / 100 * (100 - PART_AS_WRITTEN));
    bool branches_lead = branching && d->best_variant == branching;
    FitOptions first = d->options;
    if (branching)
        first.schedule.control = control_share(d->tmp, first.schedule.control, 2);
    fit_rewritten(d, converted, converted->plain.compiled, first);
    if (branches_lead || (branching && budget_allows(d->options.budget, "rewriting")))
        fit_rewritten(d, branching, d->best.compiled, d->options);
}

/* By the estimates as written. */
static bool is_close(const Variant *variant, const Variant *rival, uint32_t percent)
{
    const Compiled *own = variant->plain.compiled, *other = rival->plain.compiled;
    return !other || (own && (double)own->cycles <= (double)other->cycles * (1 + percent / 100.0));
}

/* With lanes, only the variant without branches can be vectorized: it is always planned, and the
 * other only if that has not halved the cycles. */
static void plan_variants(Driver *d, const Variant *branching)
{
    const Variant *converted = &d->variants.items[0];
    bool lanes = d->request->code->machine->lanes > 1;
    uint64_t before = d->best.compiled && branching ? run_cycles(d, &d->best, UINT64_MAX) : 0;
    if (lanes || !branching || d->best_variant != branching ||
        is_close(converted, branching, CLOSE_PERCENT_CONVERTED))
        fit_planned(d, converted, d->options);
    if (!branching || !d->best.compiled)
        return;
    bool outrun = lanes && run_cycles(d, &d->best, UINT64_MAX) < before / 2;
    if (d->best_variant == branching || (!outrun && is_close(branching, converted, CLOSE_PERCENT)))
        fit_planned(d, branching, d->options);
}

static void optimize(Driver *d)
{
    bool branches_lead = d->best_variant && d->best_variant != d->variants.items;
    const Variant *branching = branches_lead           ? d->best_variant
                               : d->variants.count > 1 ? &d->variants.items[1]
                                                       : NULL;
    rewrite_variants(d, branching);
    plan_variants(d, branching);
}

static void dump_best(const Driver *d)
{
    Dump *dump = d->request->dump;
    dump_stage(dump, DUMP_IF_CONVERT, d->best_variant->code);
    if (d->plans.size)
        text_printf(&dump->text, "// after plan: %s\n%s", dump_stage_info[DUMP_PLAN].summary,
                    d->plans.bytes);
    if (d->request->rewrites)
        dump_rewrites(d->tmp, dump, d->best_variant->code, d->plan, d->best_candidate);
    dump_stage(dump, DUMP_LOWER, d->best.compiled->code);
    text_puts(&dump->text, d->best.compiled->dump);
}

/* The first two variants are fitted whatever they cost. */
static void fit_variants(Driver *d)
{
    FitOptions options = d->options;
    options.budget = budget_part(options.budget, PART_AS_WRITTEN);
    for (uint32_t i = 0; i < d->variants.count; i++)
        if (i < 2 || budget_allows(options.budget, "choosing branches"))
            fit_as_written(d, &d->variants.items[i], options);
}

static bool search(Driver *d, DriverResult *result, Diags *diags)
{
    choose_and_lower(d);
    fit_variants(d);
    if (d->request->rewrites) {
        if (d->best.compiled)
            run_cycles(d, &d->best, UINT64_MAX);
        result->as_written = d->best;
        optimize(d);
    }
    result->best = d->best;
    const Compiled *best = d->best.compiled;
    if (!best || (d->best_variant == d->variants.items && !d->best_candidate))
        diags_append(diags, d->refusal);
    if (best && d->request->dump)
        dump_best(d);
    return best && verify_program(d->arena, best->code, best->program, diags);
}

static Optimization describe_best(const Driver *d)
{
    Optimization report = describe_candidate(d->arena, d->best_candidate);
    RemarkRequest request = {d->variants.items[0].start.code, d->enabled, &d->record};
    report.remarks = remarks_make(d->arena, &request);
    report.profiled = code_has_branches(d->request->code) || code_may_not_end(d->request->code);
    report.planned = d->plan.count > 0;
    return report;
}

bool driver_compile(Arena *arena, const DriverRequest *request, DriverResult *result, Diags *diags)
{
    *result = (DriverResult){0};
    RewriteSet enabled = 0;
    if (request->rewrites && !enabled_rewrites(request->rewrites, request->code, &enabled, diags))
        return false;
    Driver d = {.arena = arena, .tmp = arena_child(arena), .request = request, .enabled = enabled};
    d.options = fit_options_new(d.tmp, request->schedule, request->code->insts.count);
    d.steps = budget_left(d.options.budget);
    d.options.dump = request->dump;
    d.refusal = diags_new(arena);
    d.plans.arena = d.record.tried.arena = d.tmp;
    bool ok = search(&d, result, diags);
    if (ok && request->rewrites)
        result->optimization = describe_best(&d);
    arena_free(d.tmp);
    return ok;
}

Compiled *compile_code(Arena *arena, const Code *lowered, const ScheduleOptions *options,
                       Diags *diags)
{
    Arena *tmp = arena_child(arena);
    FitOptions fit = fit_options_new(tmp, options, lowered->insts.count);
    const PreparedCode *prepared =
        code_prepare(arena, tmp, lowered, BOUNDS_FULL, options->control, diags);
    Compiled *compiled = prepared ? fit_code(arena, prepared, NULL, fit, diags) : NULL;
    arena_free(tmp);
    return compiled && verify_program(arena, lowered, compiled->program, diags) ? compiled : NULL;
}
