/* --repack as a step of a job: its options, its report, and the comparison with the original. */
#include <string.h>

#include "sched/job/stages.h"
#include "sched/raw/blocks.h"
#include "sched/repack/repack.h"
#include "sim/machine/memory_timing.h"

typedef struct {
    Arena *arena;
    const Result *as_written; /* with its `original`, and what is known of its `repacking` */
    const RunStats *run;      /* of the original, or NULL */
    bool measures;            /* the re-packs are run */
    bool verifies;            /* only a trial need not */
} RepackTask;

/* One way of re-packing the program. */
typedef struct {
    Arena *arena; /* its own */
    Result result;
    uint64_t cycles; /* of its run, stalls included; or UINT64_MAX */
    bool may_alias;  /* as in a Repacked */
} Candidate;

uint32_t kept_words(const Result *result)
{
    return result->repacking.kept_scratch ? result->machine->scratch
                                          : result->program->layout.resident_words;
}

bool same_as_original(const Result *result, const State *got, const State *want, Diags *diags)
{
    const char *authority = "the original program";
    Location at = slot_location(result->original, NULL);
    Buffer memory = {.name = "memory", .size = result->original->layout.memory_words};
    Buffer scratch = {.name = "scratch", .role = ROLE_RESIDENT, .size = kept_words(result)};
    if (!check_buffer(&memory, got, want->memory, memory.size, authority, at, diags) ||
        !check_buffer(&scratch, got, want->scratch, scratch.size, authority, at, diags))
        return false;
    size_t bytes = want->log.count * sizeof(uint32_t);
    if (got->log.count == want->log.count &&
        (bytes == 0 || memcmp(got->log.items, want->log.items, bytes) == 0))
        return true;
    return diag_invalid(diags, at, "wrong result: the output log differs from the original's");
}

/* To look at scratch after the run is to ask for it. */
static bool keeps_scratch(const Job *job, const Program *program, Diags *diags)
{
    for (uint32_t i = 0; i < job->rewrites.watched.count && !job->keep_scratch; i++) {
        const Buffer *buffer = layout_find(&program->layout, job->rewrites.watched.items[i]);
        if (buffer && buffer->whole && buffer->role == ROLE_RESIDENT) {
            diag_note(diags, NOWHERE, "scratch is looked at, so --keep-scratch applies");
            return true;
        }
    }
    return job->keep_scratch;
}

static void note_dropped_remarks(Arena *arena, const Program *program, Diags *diags)
{
    if (program->debug_slots)
        diag_note(diags, slot_location(program, NULL), "the re-pack drops %s",
                  counted(arena, program->debug_slots, "debug slot"));
}

static void report_balancing(Arena *arena, Spread spread, Result *result)
{
    const struct {
        uint32_t count;
        const char *noun, *fate;
    } changes[] = {{spread.split, "vector operation", "split into scalar ones"},
                   {spread.constants, "constant", "made on another engine"}};
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        if (changes[i].count)
            PUSH(arena, &result->optimization.changes,
                 (Change){"balance",
                          arena_printf(arena, "%s %s",
                                       counted(arena, changes[i].count, changes[i].noun),
                                       changes[i].fate),
                          changes[i].count});
}

/* UINT64_MAX if the run fails. */
static uint64_t cycles_of_run(Arena *arena, const Program *program, const State *before,
                              const Control *control)
{
    Arena *tmp = arena_child(arena);
    State *state = state_copy(tmp, before, program->layout.memory_words);
    RunStats stats;
    bool ended = simulate(tmp, program, state, NULL, control, &stats, diags_new(tmp));
    arena_free(tmp);
    return ended ? stats.cycles : UINT64_MAX;
}

static void take_repack(const RepackTask *t, const Repacked *repacked, Candidate *c)
{
    Result *result = &c->result;
    Repacking *report = &result->repacking;
    result->program = repacked->program;
    result->scratch_limited = repacked->scratch_limited;
    report->trusted = repacked->trusted;
    report->logged = repacked->logged;
    report->dropped_ops = repacked->dead_ops;
    report->rigid_bundles = repacked->rigid_bundles;
    report->pipelined_loops = repacked->pipelined_loops;
    report->extra_cycles = repacked->extra_cycles;
    if (repacked->speculates)
        report->executions_before =
            t->run ? t->run->executions : unavoidable_bundles(c->arena, result->original);
    report_balancing(c->arena, repacked->spread, result);
}

/* No schedule foresees memory conflicts, so only a run can tell that they cost too much. Then the
 * original stands. */
static bool repack_once(const RepackTask *t, const RepackOptions *options, Candidate *c,
                        Diags *diags)
{
    *c = (Candidate){arena_child(t->arena), *t->as_written, .cycles = UINT64_MAX};
    const Program *original = c->result.original;
    Repacked repacked;
    if (!(t->verifies ? repack_program(c->arena, original, options, &repacked, diags)
                      : repack_unverified(c->arena, c->arena, original, options, &repacked,
                                          &(Equivalence){0}, diags)))
        return false;
    c->may_alias = repacked.may_alias;
    if (t->measures)
        c->cycles =
            cycles_of_run(c->arena, repacked.program, c->result.before, options->schedule.control);
    uint64_t before = c->result.repacking.cycles_before;
    if (memory_can_stall(original->machine) && c->cycles != UINT64_MAX && c->cycles > before) {
        c->cycles = before;
        c->result.repacking.stalled = true;
    } else {
        take_repack(t, &repacked, c);
    }
    return true;
}

static void choose(Candidate *best, Candidate other, bool other_wins)
{
    other.may_alias = best->may_alias;
    arena_free(other_wins ? best->arena : other.arena);
    if (other_wins)
        *best = other;
}

/* A longer search may find a shorter schedule that stalls more, so a small program also tries
 * the lowest efforts. */
static bool repack_for_stalls(const RepackTask *t, RepackOptions options, Candidate *best,
                              Diags *diags)
{
    if (!repack_once(t, &options, best, diags))
        return false;
    if (best->cycles == UINT64_MAX || !memory_can_stall(t->as_written->machine) ||
        options.schedule.scheduler != SCHEDULER_SEARCH || !repack_is_quick(t->as_written->original))
        return true;
    uint32_t lower_efforts = MIN(options.schedule.effort, 2);
    for (uint32_t effort = 0; effort < lower_efforts; effort++) {
        Candidate other;
        options.schedule.effort = effort;
        bool made = repack_once(t, &options, &other, diags_new(t->arena));
        choose(best, other, made && other.cycles < best->cycles);
    }
    return true;
}

/* Knowing more of the addresses frees the scheduler, but a heuristic may still do worse with that.
 * So the program is also re-packed without trust, and then without claims. The run decides, and on
 * a tie the one that relies on less wins. A single trace has weighed trust already. */
static bool repack_fastest(const RepackTask *t, RepackOptions options, Candidate *best,
                           Diags *diags)
{
    if (!repack_for_stalls(t, options, best, diags))
        return false;
    const Program *original = t->as_written->original;
    bool weighed = !program_uses(original, OPF_JUMPS) && !memory_can_stall(original->machine);
    if (best->cycles == UINT64_MAX || (!options.claims && (!options.trusted || weighed)))
        return true;
    if (options.trusted)
        options.trusted = NULL;
    else
        options.claims = NULL;
    Candidate warier;
    bool made = repack_fastest(t, options, &warier, diags_new(t->arena));
    choose(best, warier, made && warier.cycles <= best->cycles);
    return true;
}

static RepackOptions repack_options(const Job *job, const Result *result, const RunStats *run)
{
    return (RepackOptions){job->schedule, kept_words(result), job->optimize,
                           .executions = run ? run->executions : NULL, .claims = result->claims};
}

/* The search for a large program, and any search against the clock, is replaced by its first
 * stage, on which the rest can only improve. With stalls that would tell nothing. */
uint64_t repack_trial_cycles(Arena *arena, const Job *job, const RunStats *run,
                             const Result *result)
{
    RepackOptions options = repack_options(job, result, run);
    ScheduleOptions *schedule = &options.schedule;
    Control control = schedule->control ? *schedule->control : (Control){0};
    schedule->control = &control;
    bool large = !repack_is_quick(result->original), exact = schedule->scheduler == SCHEDULER_EXACT;
    if (large || exact)
        schedule->effort = MIN(schedule->effort, 1);
    if (exact) {
        schedule->scheduler = SCHEDULER_SEARCH;
        control.deadline = 0; /* the solver has used it up */
    }
    if (((large || exact) && memory_can_stall(result->machine)) ||
        control_stopped(&control, "re-packing"))
        return UINT64_MAX;
    Arena *tmp = arena_child(arena);
    if (job->trust_addresses)
        options.trusted = addresses_seen(tmp, result->original, result->before, &control);
    options.always_trusts = large;
    Result subject = {.machine = result->machine,
                      .original = result->original,
                      .before = result->before,
                      .repacking.cycles_before = result->repacking.cycles_before};
    Candidate trial;
    bool made = repack_for_stalls(&(RepackTask){tmp, &subject, run, .measures = true}, options,
                                  &trial, diags_new(tmp));
    arena_free(tmp);
    return made ? trial.cycles : UINT64_MAX;
}

static uint64_t cycles_that_trust_saves(Arena *arena, const Job *job, const RunStats *run,
                                        const Candidate *wary)
{
    if (job->trust_addresses || job->prepare_only || job->no_advice || !wary->may_alias ||
        wary->cycles == UINT64_MAX || wary->result.repacking.cycles_before > MOST_WATCHED_CYCLES)
        return 0;
    Job trusting = *job;
    trusting.trust_addresses = true;
    uint64_t cycles = repack_trial_cycles(arena, &trusting, run, &wary->result);
    return wary->cycles - MIN(wary->cycles, cycles);
}

bool repack_result(Arena *arena, const Job *job, const RunStats *run, Result *result, Diags *diags)
{
    const Program *original = result->original = result->program;
    result->repacked = true;
    result->optimized = job->optimize;
    result->repacking = (Repacking){.cycles_before = run ? run->cycles : 0,
                                    .kept_scratch = keeps_scratch(job, original, diags)};
    RepackOptions options = repack_options(job, result, run);
    if (job->trust_addresses)
        options.trusted = addresses_seen(arena, original, result->before, job->schedule.control);
    bool measures = run && (run->cycles <= MOST_WATCHED_CYCLES || options.trusted ||
                            options.claims || memory_can_stall(original->machine));
    Candidate best;
    if (!repack_fastest(&(RepackTask){arena, result, run, measures, .verifies = true}, options,
                        &best, diags))
        return false;
    note_dropped_remarks(arena, original, diags);
    *result = best.result;
    result->repacking.trust_saves = cycles_that_trust_saves(arena, job, run, &best);
    result->repacking.trust_unused = job->trust_addresses && !result->repacking.trusted;
    return true;
}
