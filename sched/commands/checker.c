#include "sched/commands/checker.h"

#include <string.h>

#include "sched/invoke/request.h"
#include "sched/job/stages.h"
#include "sched/views/names.h"
#include "sim/program/check.h"

enum { DEFAULT_RUNS = 100 };

/* With a kernel, -p and --in speak of that, although the input is a program. */
static bool plan_kernel(Invocation *call, const CheckPlan *plan)
{
    if (!input_is_c(plan->against) && !refuse_c_flags(call, plan->against))
        return false;
    if (plan->job.expected.count)
        return misuse(call, "--expect does not go with --against, whose kernel gives the result");
    return refuse_flags(call, "randomize|compare|values", "a test against a kernel");
}

static bool plan_baseline(Invocation *call, CheckPlan *plan)
{
    plan->baseline = baseline_load(call->arena, &plan->job, plan->against,
                                   flag_list(call, "compare"), call->diags);
    if (!plan->baseline)
        return diag_unreadable(call->diags, NOWHERE,
                               "%s does not run, so nothing can be tested against it",
                               plan->against->name);
    Trials own = {.job = &plan->job, .result = plan->baseline->result, .baseline = plan->baseline};
    if (!read_randomized(call, &own))
        return false;
    plan->randomized = own.randomized;
    return !flag_given(call, "repeat") || trials_have_data(call->arena, &own) ||
           refuse_unknown_data(call);
}

bool check_plan_against(Invocation *call, CheckPlan *plan)
{
    if (!flag_given(call, "against"))
        return !flag_given(call, "compare") ||
               misuse(call, "--compare applies only with --against a raw program");
    plan->against = job_open(call->arena, flag_value(call, "against"), &call->control, call->diags);
    if (!plan->against)
        return false;
    switch (input_kind(plan->against)) {
    case INPUT_KERNEL:
        return plan_kernel(call, plan);
    case INPUT_GRAPH:
        return misuse(call, "--against takes a kernel or a program, and %s is a graph",
                      plan->against->name);
    case INPUT_PROGRAM:
        break;
    }
    return plan_baseline(call, plan);
}

/* A raw program runs here only if it was given data to run on, and nothing to be tested against. */
static const Result *check_program(Invocation *call, const CheckPlan *plan, Job job)
{
    if (plan->against && !plan->baseline)
        job.inputs = (BufferDataList){0};
    job.prepare_only = plan->against || (!job.inputs.count && !job.expected.count && !job.values);
    const Result *result = request_run(call, &job);
    if (result) /* a run has already warned of results in flight */
        program_warn(call->arena, result->program,
                     WARN_DOUBLE_WRITES | (job.prepare_only ? WARN_IN_FLIGHT : 0), call->diags);
    return result;
}

static bool test_against_kernel(Invocation *call, const CheckPlan *plan, const Job *job, Verdict *v)
{
    Trials trials = {.job = job, .result = v->result};
    v->repeats.runs = v->repeats.runs ? v->repeats.runs : DEFAULT_RUNS;
    if (!trials_against(call->arena, &trials, plan->against, job->inputs, call->diags))
        return false;
    v->imported = kernel_import(trials.against);
    return repeat_trials(call, &trials, &v->repeats);
}

static bool test_seeded(Invocation *call, const CheckPlan *plan, const Job *job, Verdict *v)
{
    Trials trials = {.job = job,
                     .result = v->result,
                     .randomized = plan->randomized,
                     .baseline = plan->baseline};
    bool asked = v->repeats.runs || flag_given(call, "randomize");
    if (!trials_have_data(call->arena, &trials))
        return !asked || refuse_unknown_data(call);
    v->repeats.runs = v->repeats.runs ? v->repeats.runs : DEFAULT_RUNS;
    if (repeat_trials(call, &trials, &v->repeats))
        return v->repeats.runs || !asked ||
               diag_invalid(call->diags, NOWHERE,
                            "%s faults on every seeded input, so none was tested",
                            plan->against->name);
    if (!call->monitor->abandoned)
        v->difference = trials_difference(call->arena, &trials, v->repeats.failed_seed);
    return false;
}

static bool test_against_baseline(Invocation *call, const CheckPlan *plan, const Job *job,
                                  Verdict *v)
{
    const Result *given = plan->baseline->result;
    const Program *program = v->result->program;
    if (!baseline_suits(plan->baseline, program, call->diags))
        return false;
    RunStats stats = {0};
    const State *after =
        baseline_test(call->arena, plan->baseline, v->result, given->before, given->after,
                      &call->control, &stats, &v->difference, call->diags);
    v->cycles = stats.cycles;
    return after &&
           check_expected(call->arena, &program->layout, job->expected, after, call->diags) &&
           test_seeded(call, plan, job, v);
}

static bool suits_plan(Invocation *call, const CheckPlan *plan, const Source *input)
{
    if (plan->against && input_kind(input) != INPUT_PROGRAM)
        return misuse(call, "--against tests a program against a %s, not a %s against a %s",
                      input_kind_name(input_kind(plan->against)),
                      input_kind_name(input_kind(input)),
                      input_kind_name(input_kind(plan->against)));
    return !plan->baseline || flags_suit(call, input);
}

Verdict check_input(Invocation *call, const CheckPlan *plan, Job job)
{
    Verdict v = {0};
    job.no_advice = true;
    if (!suits_plan(call, plan, job.input) || !repeats_asked(call, &job, &v.repeats))
        return v;
    v.result = input_kind(job.input) == INPUT_PROGRAM ? check_program(call, plan, job)
                                                      : request_run(call, &job);
    if (!v.result)
        return v;
    v.passed = plan->baseline  ? test_against_baseline(call, plan, &job, &v)
               : plan->against ? test_against_kernel(call, plan, &job, &v)
                               : repeat_result(call, &job, v.result, &v.repeats);
    v.checked = plan->against || v.result->checked || v.repeats.compared;
    v.has_cycles = plan->against || (v.result->scheduled && v.result->program);
    v.cycles = plan->against ? MAX(v.cycles, v.repeats.most_cycles) : v.result->cycles;
    return v;
}

const Result *check_compiled(Invocation *call, const CheckPlan *plan, const Machine *machine)
{
    if (!plan->against || plan->baseline)
        return NULL;
    Job compile = plan->job;
    compile.input = plan->against;
    compile.repack = false;
    return job_run_kernel_on(call->arena, &compile, machine, diags_new(call->arena));
}

static void json_difference(JsonWriter *json, const Verdict *v)
{
    static const char *const keys[] = {[TESTED_SIDE] = "tested", [BASELINE_SIDE] = "against"};
    json_object(json, "difference");
    json_string(json, "word", v->difference.name);
    if (v->repeats.failed)
        json_uint(json, "seed", v->repeats.failed_seed);
    for (unsigned side = 0; side < COUNT_OF(keys); side++) {
        const Program *program = v->difference.sides[side].program;
        const char *value = v->difference.sides[side].value;
        LastWrite write = v->difference.sides[side].write;
        json_object(json, keys[side]);
        (value && is_digit(value[*value == '-']) ? json_raw : json_string)(json, "value", value);
        if (write.slot) {
            json_uint(json, "bundle", write.bundle);
            json_uint(json, "slot", (uint64_t)(write.slot - bundle_slots(program, write.bundle)));
            json_uint(json, "cycle", write.cycle);
        }
        json_end(json);
    }
    json_end(json);
}

void json_verdict(JsonWriter *json, const Verdict *v, const Diags *problems)
{
    const Result *result = v->result;
    json_bool(json, "valid", v->passed);
    if (v->passed) {
        json_string(json, "machine", result->machine->name);
        json_strings(json, "machine_changes", result->machine->changes);
        json_bool(json, "checked", v->checked);
        if (result->program) {
            json_uint(json, "bundles", result->program->bundles.count);
            json_uint(json, "instructions", result->program->slots.count);
        }
        if (v->has_cycles)
            json_uint(json, "cycles", v->cycles);
        if (result->compared_values)
            json_uint(json, "compared_values", result->compared_values);
        json_repeats(json, &v->repeats);
    }
    if (v->difference.name)
        json_difference(json, v);
    json_diagnostics(json, "problems", problems);
}

void json_par(JsonWriter *json, const CheckPlan *plan, const Result *compiled)
{
    const Result *par = plan->baseline ? plan->baseline->result : compiled;
    if (!par)
        return;
    json_object(json, plan->baseline ? "against" : "compiled");
    json_uint(json, "cycles", par->cycles);
    json_uint(json, "instructions", par->program->slots.count);
    json_end(json);
}

void write_score(Invocation *call, const char *title, uint64_t cycles, const Program *program)
{
    text_printf(&call->out, "%s: %s, %s.\n", title, counted(call->arena, cycles, "cycle"),
                counted(call->arena, program->slots.count, "instruction"));
}

void write_par(Invocation *call, const CheckPlan *plan, const Result *compiled)
{
    if (compiled)
        write_score(call, "The compiler's score", compiled->cycles, compiled->program);
    if (!plan->baseline)
        return;
    Text title = {.arena = call->arena};
    text_printable(&title, plan->against->name, strlen(plan->against->name));
    text_puts(&title, " on the given input");
    write_score(call, text_string(&title), plan->baseline->result->cycles,
                plan->baseline->result->program);
}
