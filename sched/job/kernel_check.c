/* Running a compiled kernel, and checking its results against the source. */
#include "sched/job/stages.h"
#include "sched/job/tolerance.h"
#include "sim/program/typed_words.h"

/* A run, and what it must agree with. */
typedef struct {
    const Job *job;
    const Compiled *compiled;
    const State *after, *direct;
    const State *stated; /* by the reference block, or NULL */
} Outcome;

static bool has_floats(const Code *code)
{
    for (uint32_t id = 0; id < code->insts.count; id++)
        if (code->insts.items[id].kind == INST_OP && op_is_float(code->insts.items[id].op))
            return true;
    return false;
}

double job_tolerance(const Job *job, const Compiled *compiled)
{
    return job->rewrites.fast_math && has_floats(compiled->code) ? FAST_MATH_TOLERANCE : 0;
}

static bool same_results(const Outcome *outcome, const State *want, Comparison how, Diags *diags)
{
    const Layout *layout = &outcome->compiled->program->layout;
    bool same = true;
    for (uint32_t i = 0; i < layout->buffers.count; i++) {
        const Buffer *buffer = &layout->buffers.items[i];
        if (buffer->role != ROLE_TEMP && buffer->role != ROLE_IN)
            same &= compare_buffer(buffer, outcome->after, state_buffer(want, buffer),
                                   buffer_elements(buffer), how, diags);
    }
    return same;
}

static bool is_right(Arena *tmp, const Outcome *outcome, const State *slack, Diags *diags)
{
    Location at = {outcome->compiled->code->source, 0, 0};
    Comparison direct = {"direct evaluation", at, slack != NULL, .slack = slack};
    if (!same_results(outcome, outcome->direct, direct, diags))
        return diag_remedy(diags, slack ? "this kernel depends on the order of its float "
                                          "arithmetic: use -O in place of --fast-math"
                                        : "this is a fault in vliwkit itself; please report it");
    Comparison stated = {"the reference block", at, true, .slack = slack};
    if (outcome->stated && !same_results(outcome, outcome->stated, stated, diags))
        return diag_remedy(diags, "the kernel ran as written, so it and its reference disagree%s",
                           slack || !has_floats(outcome->compiled->code)
                               ? ""
                               : "; if only in the order of float arithmetic, add --fast-math");
    return check_expected_within(tmp, &outcome->compiled->program->layout, outcome->job->expected,
                                 outcome->after, slack, diags);
}

/* The slack takes several evaluations to find, so it waits until a result differs. */
static bool judge(Arena *tmp, const Kernel *kernel, const State *before, const Outcome *outcome,
                  Diags *diags)
{
    uint32_t count = diags->list.count;
    if (is_right(tmp, outcome, NULL, diags))
        return true;
    if (job_tolerance(outcome->job, outcome->compiled) == 0)
        return false;
    diags_truncate(diags, count);
    return is_right(tmp, outcome, find_slack(tmp, kernel, before, outcome->direct), diags);
}

/* A run that faults names an address. The evaluator names the buffer and the index. */
static bool explain_fault(Arena *tmp, const Kernel *kernel, State *before, const RunStats *stats,
                          const Control *control, Diags *diags)
{
    Diags *better = diags_new(tmp);
    if (stats->cycles < control_limit(control, LIMIT_CYCLES) &&
        !kernel_evaluate(tmp, kernel, before, better)) {
        diags_truncate(diags, diags->list.count - 1);
        diags_append(diags, better);
    }
    return false;
}

const ProgramRun *run_and_check(Arena *arena, const Job *job, const Kernel *kernel, Version version,
                                const State *before, const State *evaluated, Diags *diags)
{
    const Control *control = job->schedule.control;
    const Compiled *compiled = version.compiled;
    Arena *tmp = arena_child(arena);
    State *direct = state_copy(tmp, evaluated ? evaluated : before, 0);
    /* The evaluator explains a bad index best, but an endless loop should meet the cycle limit. */
    bool run_first = !evaluated && code_may_not_end(compiled->code) && !needs_valid_input(kernel);
    bool ok = evaluated || run_first || kernel_evaluate(tmp, kernel, direct, diags);
    const ProgramRun *run = version.run;
    if (ok && !run)
        run = program_run(arena, compiled->program, before, control);
    if (ok) {
        diags_append(diags, run->diags);
        ok = run->after ||
             (run_first && explain_fault(tmp, kernel, direct, &run->stats, control, diags));
    }
    ok = ok && (!run_first || kernel_evaluate(tmp, kernel, direct, diags));
    State *stated = ok && kernel->has_reference ? state_copy(tmp, before, 0) : NULL;
    ok = ok && (!stated || kernel_reference(tmp, kernel, stated, diags));
    ok = ok &&
         judge(tmp, kernel, before, &(Outcome){job, compiled, run->after, direct, stated}, diags);
    arena_free(tmp);
    return ok ? run : NULL;
}
