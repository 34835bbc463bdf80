#include "sched/driver/fit.h"

#include "sched/driver/attempt.h"

/* The ladder has so many rungs per doubling, and ends after so many in a row that gain nothing. */
enum { LADDER_RUNGS = 8, MOST_MISSES = 2 };

typedef struct {
    Arena *arena;
    const Code *code;
    Attempts attempts;
} CodeFitter;

/* Repeats the attempt until every loop that is still pipelined fits. */
static AttemptOutcome compile_squeezed(CodeFitter *f, Squeeze squeeze, Compiled **compiled)
{
    for (;;) {
        Arena *arena = arena_child(f->arena);
        *compiled = NEW(arena, Compiled);
        AttemptOutcome outcome = attempt_compile(arena, &f->attempts, squeeze, *compiled);
        if (outcome == ATTEMPT_DONE)
            return outcome;
        *compiled = NULL;
        arena_free(arena);
        if (outcome != ATTEMPT_UNPIPELINED)
            return outcome;
    }
}

static bool squeeze_harder(Squeeze *squeeze, const Machine *machine)
{
    if (squeeze->serial)
        return false;
    uint32_t reserve = MAX(squeeze->reserve * 3, MAX(machine->lanes, machine->scratch / 64));
    squeeze->serial = squeeze->padded;
    squeeze->padded |= reserve > machine->scratch / 2;
    squeeze->reserve = squeeze->padded ? 0 : reserve;
    return true;
}

static Compiled *first_fit(CodeFitter *f)
{
    const Machine *machine = f->code->machine;
    const Attempts *a = &f->attempts;
    Squeeze squeeze = {0};
    do {
        Compiled *compiled;
        if (compile_squeezed(f, squeeze, &compiled) != ATTEMPT_TOO_TIGHT)
            return compiled;
    } while (squeeze_harder(&squeeze, machine));
    diag_invalid(a->diags, (Location){f->code->source, 0, 0},
                 "the kernel needs %s of scratch even with spilling, but machine '%s'%s has %u",
                 counted(a->tmp, a->needed, "word"), machine->name,
                 changes_text(a->tmp, machine->changes), machine->scratch);
    diag_remedy(a->diags, "give it more with --set scratch=%u", a->needed);
    return NULL;
}

/* As for a machine with so many words. NULL if that is too few. */
static Compiled *compile_within(CodeFitter *f, uint32_t words)
{
    if (words == f->code->machine->scratch)
        return first_fit(f);
    Compiled *compiled;
    Squeeze squeeze = {.reserve = f->code->machine->scratch - words, .optional = true};
    compile_squeezed(f, squeeze, &compiled);
    return compiled;
}

static Compiled *faster(Compiled *first, Compiled *second)
{
    return !first || (second && second->cycles < first->cycles) ? second : first;
}

static double entry_cycles(const Attempts *a, const Compiled *compiled, uint32_t b)
{
    const ScheduledRegion *loop = &compiled->regions.items[b];
    return loop_cycles(loop->length, loop->ii, a->frequencies[b].iterations);
}

/* A loop of one stage gains only by spills, which are not worth a try near its bound. */
static bool may_gain_unpipelined(const Attempts *a, const Compiled *pipelined, uint32_t b)
{
    const ScheduledRegion *loop = &pipelined->regions.items[b];
    if (loop->stages == 1)
        return pipelined->scratch_limited && !is_near_bound(loop->ii, loop->lower_bound);
    return a->frequencies[b].iterations * loop->lower_bound < entry_cycles(a, pipelined, b);
}

/* With few iterations, or an II that scratch has raised, overlapping the iterations may not pay.
 * Loops that could be faster without are compiled that way too, and then only those that were. */
static Compiled *reconsider_pipelining(CodeFitter *f, uint32_t words, Compiled *pipelined)
{
    Attempts *a = &f->attempts;
    const ScheduledRegion *regions = pipelined->regions.items;
    Words doubted = {0};
    for (uint32_t b = 1; b < pipelined->regions.count; b++) {
        if (!a->pipelined[regions[b].start] || a->frequencies[b].executions == 0)
            continue;
        if (may_gain_unpipelined(a, pipelined, b)) {
            a->pipelined[regions[b].start] = false;
            PUSH(a->tmp, &doubted, b);
        }
    }
    a->unpipelined = pipelined->scratch_limited;
    Compiled *plain = doubted.count ? compile_within(f, words) : NULL;
    uint32_t restored = 0;
    for (uint32_t i = 0; plain && i < doubted.count; i++) {
        uint32_t b = doubted.items[i];
        a->pipelined[regions[b].start] = entry_cycles(a, pipelined, b) < entry_cycles(a, plain, b);
        restored += a->pipelined[regions[b].start];
    }
    Compiled *mixed = restored && restored < doubted.count ? compile_within(f, words) : NULL;
    return faster(faster(pipelined, plain), mixed);
}

static void pipeline_all(Attempts *a)
{
    const MachineFunction *function = a->prepared->function;
    for (uint32_t b = 1; b < function->blocks.count; b++)
        a->pipelined[function->starts.items[b]] =
            function->blocks.items[b].pipelined && !a->options.schedule.no_pipeline;
}

/* Which values stay in memory across loops, and which II fits, change in jumps with the scratch,
 * and not always for the better. So code with loops is also compiled as for smaller machines. */
static Compiled *descend_ladder(CodeFitter *f, Compiled *best)
{
    Attempts *a = &f->attempts;
    a->options.schedule.scheduler = SCHEDULER_SEARCH;
    uint64_t least = least_cycles(a->prepared->regions, a->frequencies);
    uint32_t words = best->scratch_peak;
    for (uint32_t misses = 0; misses < MOST_MISSES;) {
        words = rung_below(words, LADDER_RUNGS);
        if (words == 0 || is_near_bound(best->cycles, least) ||
            !budget_allows(a->options.budget, "spilling"))
            break;
        pipeline_all(a);
        a->unpipelined = true;
        Compiled *compiled = compile_within(f, words);
        compiled = compiled ? reconsider_pipelining(f, words, compiled) : NULL;
        misses = faster(best, compiled) == best ? misses + 1 : 0;
        words = compiled ? MIN(words, compiled->scratch_peak) : words;
        best = faster(best, compiled);
    }
    return best;
}

Compiled *fit_code(Arena *arena, const PreparedCode *prepared, const EdgeProfile *profile,
                   FitOptions options, Diags *diags)
{
    Arena *tmp = arena_child(arena);
    CodeFitter f = {
        arena,
        prepared->code,
        {.tmp = tmp,
         .prepared = prepared,
         .frequencies = block_frequencies(tmp, prepared->code, prepared->regions, profile),
         .options = options,
         .diags = diags,
         .pipelined = NEW_ARRAY(tmp, bool, prepared->code->insts.count),
         .tried.arena = tmp}};
    pipeline_all(&f.attempts);
    Compiled *best = first_fit(&f);
    if (best && best->regions.count > 1 && is_searching(&options.schedule)) {
        f.attempts.diags = diags_new(tmp); /* a retry that fails is dropped without a word */
        best = reconsider_pipelining(&f, f.code->machine->scratch, best);
        best = best->scratch_limited ? descend_ladder(&f, best) : best;
    }
    arena_free(tmp);
    return best;
}
