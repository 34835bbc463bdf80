#include "sched/driver/plan_trial.h"

#include "sched/driver/fit.h"

enum { TRIAL_SEARCH_DIVISOR = 64, CYCLES_PER_STEP = 4, MOST_SPILLED_WITH_CARE = 600 };

/* A kernel's loops are what its report and its users' scripts speak of, so a plan that leaves none
 * must save more cycles than this. */
enum { WORTH_OF_A_LOOP = 8 };

/* So many more bundles must save 1% of the cycles. */
enum { BUNDLES_PER_PERCENT = 2000 };

PlanTrials plan_trials_new(Arena *arena, const State *input, RewriteSet enabled, FitOptions options)
{
    if (options.schedule.scheduler == SCHEDULER_EXACT)
        options.schedule.scheduler = SCHEDULER_SEARCH;
    options.dump = NULL;
    return (PlanTrials){arena, input, enabled, options, .seen.arena = arena};
}

static FitOptions hastily(FitOptions options, const Code *lowered)
{
    if (options.schedule.scheduler == SCHEDULER_EXACT)
        options.schedule.scheduler = SCHEDULER_SEARCH;
    options.schedule.effort = MIN(options.schedule.effort, 1);
    options.block_steps /= TRIAL_SEARCH_DIVISOR;
    options.spill_steps /= TRIAL_SEARCH_DIVISOR;
    options.spills_once = lowered->insts.count > MOST_SPILLED_WITH_CARE;
    return options;
}

Finisher fit_as_in_trial(Arena *arena, const Pipeline *start, const EdgeProfile *profile,
                         FitOptions options)
{
    Candidate *usual = NEW(arena, Candidate);
    *usual = usual_candidate(arena, start, profile, options.budget);
    Arena *tmp = arena_child(arena);
    Diags *diags = diags_new(tmp);
    const PreparedCode *prepared = usual->pipeline.code
                                       ? code_prepare(arena, tmp, usual->pipeline.code, BOUNDS_FULL,
                                                      options.schedule.control, diags)
                                       : NULL;
    options.budget = budget_part(options.budget, 0);
    Compiled *compiled =
        prepared ? fit_code(arena, prepared, profile, hastily(options, prepared->code), diags)
                 : NULL;
    arena_free(tmp);
    return (Finisher){compiled ? usual : NULL, compiled};
}

bool is_cheaper(PlanPrice a, PlanPrice b)
{
    return (double)a.cycles * (100.0 * BUNDLES_PER_PERCENT + a.bundles) <
               (double)b.cycles * (100.0 * BUNDLES_PER_PERCENT + b.bundles) &&
           a.cycles != UINT64_MAX;
}

/* The estimate is exact where all lengths are known. */
static uint64_t cycles_of(Arena *tmp, const PlanTrials *t, const Compiled *compiled, uint64_t most)
{
    if (!code_may_not_end(compiled->code))
        return compiled->cycles;
    const ProgramRun *run =
        program_run_within(tmp, compiled->program, t->input, t->options.schedule.control, most);
    budget_pay(t->options.budget, 1, run->stats.cycles / CYCLES_PER_STEP);
    return run->after ? run->stats.cycles : UINT64_MAX;
}

static PlanPrice price_lowered(Arena *tmp, const PlanTrials *t, const Code *lowered,
                               const EdgeProfile *profile, uint64_t most)
{
    Diags *diags = diags_new(tmp);
    FitOptions options = t->thorough ? t->options : hastily(t->options, lowered);
    budget_pay(options.budget, STEPS_TO_BOUND, lowered->insts.count);
    const PreparedCode *prepared =
        code_prepare(tmp, tmp, lowered, BOUNDS_QUICK, options.budget.control, diags);
    if (!prepared ||
        least_cycles(prepared->regions,
                     block_frequencies(tmp, lowered, prepared->regions, profile)) > most)
        return NO_PRICE;
    options.budget = budget_part(options.budget, 0); /* a trial descends no ladder */
    const Compiled *compiled = fit_code(tmp, prepared, profile, options, diags);
    return compiled
               ? (PlanPrice){cycles_of(tmp, t, compiled, most), compiled->program->bundles.count}
               : NO_PRICE;
}

PlanPrice price_planned(PlanTrials *trials, const Code *code, uint64_t most)
{
    uint64_t hash = code_hash(code) + trials->thorough;
    uint32_t known = map_get(&trials->seen, hash);
    if (known != NONE)
        return trials->prices.items[known];
    Arena *tmp = arena_child(trials->arena);
    EdgeProfile profile = profile_edges(tmp, code, trials->input);
    profile.literal = true;
    budget_pay(trials->options.budget, 1, profile.interpreted / 2);
    Pipeline start = {
        .code = code,
        .tuning = {trials->enabled, .no_pipeline = trials->options.schedule.no_pipeline}};
    const Code *lowered =
        usual_candidate(tmp, &start, &profile, trials->options.budget).pipeline.code;
    PlanPrice price = lowered ? price_lowered(tmp, trials, lowered, &profile, most) : NO_PRICE;
    arena_free(tmp);
    if (price.cycles != UINT64_MAX) {
        price.cycles += code_contains(code, INST_LOOP, OP_NONE) ? 0 : WORTH_OF_A_LOOP;
        *map_at(&trials->seen, hash) = trials->prices.count;
        PUSH(trials->arena, &trials->prices, price);
    }
    return price;
}

bool try_plan_step(Arena *arena, const PlanTrials *trials, Pipeline *pipeline, PlanStep step)
{
    budget_pay(trials->options.budget, STEPS_TO_REWRITE, pipeline->code->insts.count);
    return trials->enabled >> step.rewrite & 1 && take_step(arena, pipeline, step, NULL);
}

void log_plan(const PlanTrials *trials, PlanPrice price, bool leads, LoopPlan first, LoopPlan rest)
{
    Text *log = trials->log;
    if (!log)
        return;
    if (price.cycles == UINT64_MAX)
        text_printf(log, "// %-32s", "given up");
    else
        text_printf(log, "// %9llu cycles %5u bundles %c", (unsigned long long)price.cycles,
                    price.bundles, leads ? '*' : ' ');
    for (uint32_t i = 0; i < first.count + rest.count; i++) {
        PlanStep step = i < first.count ? first.items[i] : rest.items[i - first.count];
        text_printf(log, " %s(label=%u", rewrite_info[step.rewrite].name, step.label);
        if (step.factor)
            text_printf(log, " factor=%u", step.factor);
        if (step.form)
            text_printf(log, " form=%u", step.form);
        text_puts(log, ")");
    }
    text_puts(log, "\n");
}
