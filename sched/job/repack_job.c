/* --repack as a step of a job: its options, its report, and the comparison with the original. */
#include <string.h>

#include "sched/job/stages.h"
#include "sched/raw/blocks.h"
#include "sched/repack/repack.h"

/* Watching addresses slows the simulator down, so a mere suggestion gives up on longer runs. */
enum { MOST_WATCHED_CYCLES = 1000000 };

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
    result->optimized = true;
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        if (changes[i].count)
            PUSH(arena, &result->optimization.changes,
                 (Change){"balance",
                          arena_printf(arena, "%s %s",
                                       counted(arena, changes[i].count, changes[i].noun),
                                       changes[i].fate),
                          changes[i].count});
}

/* Stalls apart, or UINT64_MAX if the run fails. */
static uint64_t busy_cycles(Arena *arena, const Result *result, const Program *program,
                            const Control *control)
{
    Arena *tmp = arena_child(arena);
    State *state = state_copy(tmp, result->before, program->layout.memory_words);
    RunStats stats;
    bool ended = simulate(tmp, program, state, NULL, control, &stats, diags_new(tmp));
    arena_free(tmp);
    return ended ? stats.cycles - stats.stall_cycles : UINT64_MAX;
}

/* The search for a large program, and any search against the clock, is replaced by its first
 * stage, on which the rest can only improve. So the figure is exact, or else too low. */
static uint64_t cycles_that_trust_saves(Arena *arena, const Result *result, RepackOptions options,
                                        const Repacked *wary)
{
    ScheduleOptions *schedule = &options.schedule;
    Control control = schedule->control ? *schedule->control : (Control){0};
    schedule->control = &control;
    if (schedule->scheduler == SCHEDULER_EXACT || !repack_is_quick(result->original))
        schedule->effort = MIN(schedule->effort, 1);
    if (schedule->scheduler == SCHEDULER_EXACT) {
        schedule->scheduler = SCHEDULER_SEARCH;
        control.deadline = 0; /* the solver has used it up */
    }
    if (!wary->may_alias || result->repacking.cycles_before > MOST_WATCHED_CYCLES ||
        control_stopped(&control, "re-packing"))
        return 0;
    Arena *tmp = arena_child(arena);
    options.trusted = addresses_seen(tmp, result->original, result->before, &control);
    options.always_trusts = !repack_is_quick(result->original);
    Repacked trusting;
    uint64_t gain = 0;
    if (options.trusted &&
        repack_unverified(tmp, tmp, result->original, &options, &trusting, &(Equivalence){0},
                          diags_new(tmp)) &&
        trusting.trusted) {
        uint64_t before = busy_cycles(tmp, result, wary->program, &control);
        uint64_t after = busy_cycles(tmp, result, trusting.program, &control);
        gain = before != UINT64_MAX && after < before ? before - after : 0;
    }
    arena_free(tmp);
    return gain;
}

/* Across jumps, what trust gains is only estimated. So a small program is also re-packed without
 * it, and the run decides. */
static void drop_idle_trust(Arena *arena, const Result *result, RepackOptions options,
                            Repacked *repacked)
{
    const Control *control = options.schedule.control;
    Repacked wary;
    options.trusted = NULL;
    if (repacked->trusted && repack_is_quick(result->original) &&
        program_uses(result->original, OPF_JUMPS) &&
        repack_program(arena, result->original, &options, &wary, diags_new(arena)) &&
        busy_cycles(arena, result, wary.program, control) <=
            busy_cycles(arena, result, repacked->program, control))
        *repacked = wary;
}

static bool repack_once(Arena *arena, const Job *job, const RunStats *run, Result *result,
                        Diags *diags)
{
    const Program *original = result->original = result->program;
    Repacking *report = &result->repacking;
    *report = (Repacking){.cycles_before = run ? run->cycles : 0,
                          .kept_scratch = keeps_scratch(job, original, diags)};
    RepackOptions options = {job->schedule, kept_words(result), job->optimize,
                             .executions = run ? run->executions : NULL, .claims = result->claims};
    if (job->trust_addresses)
        options.trusted = addresses_seen(arena, original, result->before, job->schedule.control);
    Repacked repacked;
    if (!repack_program(arena, original, &options, &repacked, diags))
        return false;
    drop_idle_trust(arena, result, options, &repacked);
    note_dropped_remarks(arena, original, diags);
    result->program = repacked.program;
    result->repacked = true;
    result->scratch_limited = repacked.scratch_limited;
    report->trusted = repacked.trusted;
    report->logged = repacked.logged;
    report->dropped_ops = repacked.dead_ops;
    report->rigid_bundles = repacked.rigid_bundles;
    report->pipelined_loops = repacked.pipelined_loops;
    report->extra_cycles = repacked.extra_cycles;
    if (repacked.speculates)
        report->executions_before = run ? run->executions : unavoidable_bundles(arena, original);
    if (job->optimize)
        report_balancing(arena, repacked.spread, result);
    if (run && !job->trust_addresses && !job->prepare_only && !job->no_advice)
        report->trust_saves = cycles_that_trust_saves(arena, result, options, &repacked);
    return true;
}

/* No schedule foresees memory conflicts, so only a run can tell that they cost too much. Then the
 * original stands. Returns the cycles of what does. */
static uint64_t check_stalls(Arena *arena, const Job *job, Result *result)
{
    Arena *tmp = arena_child(arena);
    State *state = state_copy(tmp, result->before, result->program->layout.memory_words);
    RunStats stats;
    bool ended =
        simulate(tmp, result->program, state, NULL, job->schedule.control, &stats, diags_new(tmp));
    arena_free(tmp);
    uint64_t before = result->repacking.cycles_before;
    if (!ended || stats.cycles <= before)
        return ended ? stats.cycles : before;
    result->program = result->original;
    result->optimization.changes.count = 0;
    result->scratch_limited = false;
    result->repacking =
        (Repacking){before, .kept_scratch = result->repacking.kept_scratch, .stalled = true};
    return before;
}

/* A longer search may find a shorter schedule that stalls more, so a small program also tries
 * the lowest efforts. Returns the cycles of the fastest, which becomes the result. */
static uint64_t keep_fastest(Arena *arena, const Job *job, const RunStats *run,
                             const Result *as_written, Result *result)
{
    uint64_t fewest = check_stalls(arena, job, result);
    if (job->schedule.scheduler != SCHEDULER_SEARCH || !repack_is_quick(result->original))
        return fewest;
    Job lazier = *job;
    lazier.no_advice = true;
    for (uint32_t effort = 0; effort < MIN(job->schedule.effort, 2); effort++) {
        Result other = *as_written;
        lazier.schedule.effort = effort;
        if (!repack_once(arena, &lazier, run, &other, diags_new(arena)))
            continue;
        uint64_t cycles = check_stalls(arena, job, &other);
        if (cycles < fewest) {
            fewest = cycles;
            *result = other;
        }
    }
    return fewest;
}

/* Stalls may eat what trust gains, so the re-pack is made and run the other way too. */
static void weigh_stalls(Arena *arena, const Job *job, const RunStats *run,
                         const Result *as_written, Result *result)
{
    bool trust_matters = result->repacking.trusted || result->repacking.trust_saves;
    uint64_t cycles = keep_fastest(arena, job, run, as_written, result);
    trust_matters |= result->repacking.trusted;
    result->repacking.trust_saves = 0;
    if (!trust_matters || (!job->trust_addresses && (job->schedule.scheduler == SCHEDULER_EXACT ||
                                                     !repack_is_quick(result->original))))
        return;
    Result other = *as_written;
    Job opposite = *job;
    opposite.trust_addresses = !job->trust_addresses;
    opposite.no_advice = true;
    if (!repack_once(arena, &opposite, run, &other, diags_new(arena)))
        return;
    uint64_t other_cycles = keep_fastest(arena, &opposite, run, as_written, &other);
    if (job->trust_addresses && other_cycles <= cycles)
        *result = other;
    else if (!job->trust_addresses && other_cycles < cycles)
        result->repacking.trust_saves = cycles - other_cycles;
}

bool repack_result(Arena *arena, const Job *job, const RunStats *run, Result *result, Diags *diags)
{
    const Result as_written = *result;
    if (!repack_once(arena, job, run, result, diags))
        return false;
    const MemoryTiming *memory = &result->machine->memory;
    if (run && (memory->banks || memory->sectors_per_cycle))
        weigh_stalls(arena, job, run, &as_written, result);
    result->repacking.trust_unused = job->trust_addresses && !result->repacking.trusted;
    return true;
}
