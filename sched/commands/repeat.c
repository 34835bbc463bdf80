#include "sched/commands/repeat.h"

#include <inttypes.h>

#include "sched/job/claims.h"
#include "sim/support/parallel.h"

static const Flag flags[] = {
    {"repeat", 0, "N", "check N seeded inputs, from --seed on, on all cores", NULL},
    {"randomize", 0, "A..B", "the memory of a raw program that --repeat fills, ends included",
     NULL},
    {0},
};
const FlagGroup repeat_flags = {"Data", flags};

bool repeats_asked(Invocation *call, const Job *job, Repeats *repeats)
{
    repeats->first_seed = job->data_seed;
    if (!flag_number(call, "repeat", 1, MOST_RUNS, &repeats->runs))
        return false;
    InputKind kind = input_kind(job->input);
    bool ranged = flag_given(call, "randomize");
    bool needs_range = repeats->runs && kind == INPUT_PROGRAM && !flag_given(call, "against");
    if (repeats->runs && kind == INPUT_GRAPH)
        return misuse(call, "a graph has no values, so there is nothing to repeat");
    if (ranged && !needs_range && !flag_given(call, "against"))
        return misuse(call, "--randomize is for --repeat on a raw program without a kernel");
    return ranged || !needs_range || refuse_unknown_data(call);
}

bool refuse_unknown_data(Invocation *call)
{
    misuse(call, "--repeat needs to know which memory of a raw program holds data");
    return diag_remedy(call->diags,
                       "add --randomize A..B; the other words, such as a header, stay");
}

bool read_randomized(Invocation *call, Trials *trials)
{
    const Result *owner = trials->baseline ? trials->baseline->result : trials->result;
    return read_memory_ranges(call->arena, &owner->program->layout, "randomize",
                              flag_list(call, "randomize"), &trials->randomized, call->diags);
}

bool repeat_result(Invocation *call, const Job *job, const Result *result, Repeats *repeats)
{
    Trials trials = {.job = job, .result = result};
    if (repeats->runs == 0)
        return true;
    bool ready = result->kernel ? trials_of_kernel(call->arena, &trials, call->diags)
                                : read_randomized(call, &trials);
    return ready && repeat_trials(call, &trials, repeats);
}

typedef struct {
    Invocation *call;
    const Trials *trials;
    Repeats *repeats;
    uint64_t first_failure;
    Diags *reasons; /* of that failure */
} RepeatRun;

typedef struct {
    TrialOutcome verdict;
    uint64_t cycles;
    Diags *diags;
} SeedOutcome;

static void *run_one(void *context, Arena *arena, uint64_t task)
{
    const RepeatRun *batch = context;
    SeedOutcome *outcome = NEW(arena, SeedOutcome);
    outcome->diags = diags_new(arena);
    outcome->verdict = trials_try_seed(arena, batch->trials, batch->repeats->first_seed + task,
                                       &outcome->cycles, outcome->diags);
    return outcome;
}

/* Tasks start in order, so by the end every seed below a failure has been tried. */
static bool take_outcome(void *context, uint64_t task, void *result)
{
    RepeatRun *batch = context;
    const SeedOutcome *outcome = result;
    Repeats *repeats = batch->repeats;
    monitor_advance(batch->call->monitor);
    if (monitor_abandons(batch->call->monitor))
        return false;
    if (outcome && outcome->verdict == TRIAL_SKIPPED) {
        repeats->skipped++;
        return true;
    }
    if (outcome && outcome->verdict == TRIAL_PASSED) {
        repeats->least_cycles = MIN(repeats->least_cycles, outcome->cycles);
        repeats->most_cycles = MAX(repeats->most_cycles, outcome->cycles);
        return true;
    }
    if (task < batch->first_failure) {
        batch->first_failure = task;
        batch->reasons = diags_new(batch->call->arena);
        if (outcome)
            diags_append(batch->reasons, outcome->diags);
        else
            diag_invalid(batch->reasons, NOWHERE, "out of memory; try fewer --jobs");
    }
    return false;
}

bool repeat_trials(Invocation *call, const Trials *trials, Repeats *repeats)
{
    RepeatRun batch = {call, trials, repeats, .first_failure = UINT64_MAX};
    Tasks tasks = {repeats->runs, 1, &batch, run_one, take_outcome};
    if (!flag_threads(call, &tasks.jobs))
        return false;
    repeats->least_cycles = UINT64_MAX;
    repeats->compared =
        trials->result->kernel || trials->against || trials->baseline || trials->result->original;
    monitor_enter(call->monitor,
                  (vliw_activity){.phase = VLIW_PHASE_REPEAT, .total = repeats->runs});
    parallel_for(call->arena, &tasks);
    monitor_leave(call->monitor);
    if (call->monitor->abandoned)
        return false;
    repeats->runs -= repeats->skipped;
    repeats->failed = batch.reasons != NULL;
    if (!repeats->failed)
        return true;
    uint64_t seed = repeats->failed_seed = repeats->first_seed + batch.first_failure;
    diags_append(call->diags, batch.reasons);
    diag_note(call->diags, NOWHERE, "that was on the input of seed %" PRIu64, seed);
    return diag_remedy(call->diags, "--seed %" PRIu64 " --repeat 1 tries it alone", seed);
}

/* "12 cycles" or "12 to 15 cycles". */
static const char *repeats_cycles(Arena *arena, const Repeats *repeats)
{
    const char *most = counted(arena, repeats->most_cycles, "cycle");
    if (repeats->least_cycles == repeats->most_cycles)
        return most;
    return arena_printf(arena, "%s to %s", with_commas(arena, repeats->least_cycles), most);
}

void write_repeats(Text *out, Style style, const Repeats *repeats)
{
    if (repeats->skipped)
        write_wrapped(
            out, style, 0,
            arena_printf(out->arena,
                         "Skipped %s, on which the other program faults or runs far longer.",
                         counted(out->arena, repeats->skipped, "seeded input")));
    if (repeats->runs == 0)
        return;
    write_wrapped(
        out, style, 0,
        arena_printf(out->arena, "%s on %s, in %s.%s", repeats->compared ? "Right" : "No fault",
                     counted(out->arena, repeats->runs, "seeded input"),
                     repeats_cycles(out->arena, repeats),
                     repeats->compared ? "" : " Nothing says what the results should be."));
}

void json_repeats(JsonWriter *json, const Repeats *repeats)
{
    if (repeats->skipped)
        json_uint(json, "skipped_inputs", repeats->skipped);
    if (repeats->runs == 0)
        return;
    json_object(json, "repeat");
    json_uint(json, "runs", repeats->runs);
    json_uint(json, "first_seed", repeats->first_seed);
    json_uint(json, "min_cycles", repeats->least_cycles);
    json_uint(json, "max_cycles", repeats->most_cycles);
    json_bool(json, "checked", repeats->compared);
    json_end(json);
}
