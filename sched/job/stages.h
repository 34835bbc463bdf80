/* The steps of a job that the three kinds of input share. */
#pragma once

#include "sched/job/job.h"

Result *job_run_kernel(Arena *arena, const Job *job, Diags *diags);
Result *job_run_graph(Arena *arena, const Job *job, Diags *diags);
Result *job_run_program(Arena *arena, const Job *job, Diags *diags);

/* The same for a graph that is already read. */
Result *job_run_graph_on(Arena *arena, const Job *job, const Graph *graph, Diags *diags);

/* And for a raw program, on a machine that differs from its own at most by more scratch. */
Result *job_run_program_on(Arena *arena, const Job *job, const Program *program,
                           const Machine *machine, Diags *diags);

/* An empty result for the job on `machine`. */
Result *result_new(Arena *arena, const Job *job, InputKind kind, const Machine *machine);

/* The kernel in `input`, which may be C, with the job's parameters. */
const Kernel *job_load_kernel(Arena *arena, const Job *job, const Source *input,
                              const Machine *machine, Diags *diags);

/* What the job asks of the importer for `input`. */
ImportRequest job_import_request(Arena *arena, const Job *job, const Source *input);

/* For each buffer, the pieces that `list` gives it, or NULL. Returns NULL if `list` names a buffer
 * that does not exist, names one twice without a range, or holds what does not fit. */
const BufferPiece *const *match_buffers(Arena *arena, const Layout *layout, BufferDataList list,
                                        Diags *diags);

/* match_buffers() for a run's inputs, whose ranges may not overlap. Each that fills less than it
 * names gets a note. */
const BufferPiece *const *match_inputs(Arena *arena, const Layout *layout, BufferDataList inputs,
                                       Diags *diags);

/* Whether the buffers hold the words of --expect. */
bool check_expected(Arena *arena, const Layout *layout, BufferDataList expected, const State *state,
                    Diags *diags);

/* The same, give or take the `slack` of find_slack(), which may be NULL. */
bool check_expected_within(Arena *arena, const Layout *layout, BufferDataList expected,
                           const State *state, const State *slack, Diags *diags);

/* Whether the first `count` elements of a buffer are those packed in `want`. `authority` says whose
 * those are. */
bool check_buffer(const Buffer *buffer, const State *state, const uint32_t *want, uint32_t count,
                  const char *authority, Location at, Diags *diags);

typedef struct {
    const char *authority;
    Location at;
    bool by_value;      /* -0.0 equals 0.0, and any NaN another */
    const State *slack; /* by value: see find_slack(); or NULL */
    uint32_t first;     /* the element of the buffer that `want` starts with */
} Comparison;

/* check_buffer(), with a say in what counts as equal. */
bool compare_buffer(const Buffer *buffer, const State *state, const uint32_t *want, uint32_t count,
                    Comparison how, Diags *diags);

/* Within what the job compares the results of `compiled`; 0 if they must be equal. */
double job_tolerance(const Job *job, const Compiled *compiled);

/* Runs a compiled kernel from `before`, unless it has its run. Checks the result against direct
 * evaluation, `reference` and --expect, and returns NULL if it is wrong or the run fails.
 * `evaluated` is what direct evaluation has left, or NULL. */
const ProgramRun *run_and_check(Arena *arena, const Job *job, const Kernel *kernel, Version version,
                                const State *before, const State *evaluated, Diags *diags);

/* Whether the compiled program may do anything on an input that direct evaluation refuses. */
static inline bool needs_valid_input(const Kernel *kernel)
{
    return kernel->asserts_independence || kernel->import;
}

/* The scratch words from address 0 that count among a raw program's results. */
uint32_t kept_words(const Result *result);

/* Replaces the result's program with its re-pack. `run` is the original's, or NULL. */
bool repack_result(Arena *arena, const Job *job, const RunStats *run, Result *result, Diags *diags);

/* Watching addresses slows the simulator down, so a mere suggestion gives up on longer runs. */
enum { MOST_WATCHED_CYCLES = 1000000 };

/* The cycles that the result's original would take at most, if `job` re-packed it with the
 * result's claims; or UINT64_MAX. `run` is the original's. */
uint64_t repack_trial_cycles(Arena *arena, const Job *job, const RunStats *run,
                             const Result *result);

/* Whether a re-packed program left memory, the log and the kept words as its original did. */
bool same_as_original(const Result *result, const State *got, const State *want, Diags *diags);

/* Counts each engine's work and finds the bottleneck: from the program and its executions, or from
 * a graph whose nodes run once. */
void tally_run(Arena *arena, Result *result);
void tally_graph(Arena *arena, Result *result, const Graph *graph);

/* Sets the bounds from the tallies and the parts' bounds and execution counts. A part that ran
 * exactly once, alone, gives its own bounds. Then sets `optimal`. */
void conclude_bounds(Arena *arena, Result *result);
