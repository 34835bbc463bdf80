/* A kernel's job: load it, let the driver compile it, run and check it, and prove its bounds. */
#include "sched/compile/prepare.h"
#include "sched/compile/prove.h"
#include "sched/driver/dump_stages.h"
#include "sched/ir/lower.h"
#include "sched/ir/nesting.h"
#include "sched/job/loop_time.h"
#include "sched/job/stages.h"
#include "sched/rewrite/balance.h"

/* A pipelined loop ran as often as its jump, and was entered as often as its prologue ran. Without
 * one, the region before it counts its entries. */
static void count_executions(Arena *arena, Result *result)
{
    const Program *program = result->program;
    Arena *tmp = arena_child(arena);
    uint64_t *runs = NEW_ARRAY(tmp, uint64_t, program->origins.count);
    for (uint32_t b = 0; b < program->bundles.count; b++)
        EACH_SLOT (slot, program, b)
            runs[slot->origin] += result->executions[b];
    uint64_t passed_on = 0;
    for (uint32_t b = 0; b < result->regions.count; b++) {
        ScheduledRegion *region = &result->regions.items[b];
        region->executions = region->iteration_origin != NONE ? runs[region->iteration_origin]
                             : region->bundle_count ? result->executions[region->first_bundle]
                                                    : result->regions.count == 1;
        region->entries = region->stages > 1 ? result->executions[region->first_bundle]
                          : region->ii       ? passed_on
                                             : 0;
        passed_on =
            region->executions - (region->skip_origin == NONE ? 0 : runs[region->skip_origin]);
    }
    arena_free(tmp);
}

static bool kernel_accepts(const void *kernel, Arena *tmp, State *input)
{
    return kernel_evaluate(tmp, kernel, input, diags_new(tmp));
}

static void prove_bounds(Arena *arena, const Code *lowered, const Result *result,
                         const ScheduleOptions *options)
{
    InputSpace inputs = {result->before, kernel_accepts, result->kernel};
    prove_regions(arena, lowered, result->regions, &inputs, options);
}

/* The bound that a run without -O would report, short of the exact scheduler's later proofs. */
static uint64_t bound_as_written(Arena *arena, Version plain, const Result *result,
                                 const Control *control)
{
    Arena *tmp = arena_child(arena);
    Result *trial = COPY_ARRAY(tmp, result, 1);
    trial->program = plain.compiled->program;
    trial->executions = plain.run->stats.executions;
    trial->regions = plain.compiled->regions;
    trial->regions.items = COPY_ARRAY(tmp, trial->regions.items, trial->regions.count);
    count_executions(tmp, trial);
    prove_bounds(tmp, plain.compiled->code, trial, &(ScheduleOptions){.control = control});
    conclude_bounds(tmp, trial);
    uint64_t bound = trial->lower_bound;
    arena_free(tmp);
    return bound;
}

/* An IF ends the region before its second side. */
static void list_branches(Arena *arena, Result *result)
{
    const Code *code = result->compiled->code;
    if (!code_has_branches(code))
        return;
    Arena *tmp = arena_child(arena);
    Nesting nesting = code_nesting(tmp, code);
    ARRAY(RealBranch) copies = {0};
    uint64_t *positions = NEW_ARRAY(tmp, uint64_t, result->regions.count);
    for (uint32_t b = 1; b < result->regions.count; b++) {
        uint32_t start = result->regions.items[b].start;
        if (code->insts.items[start].kind != INST_ELSE)
            continue;
        const Inst *test = &code->insts.items[nesting.parent[start]];
        if (is_constant(test->operands[0]))
            continue;
        positions[copies.count] = (uint64_t)test->line << 32 | test->column;
        PUSH(tmp, &copies,
             (RealBranch){test->line, test->column, result->regions.items[b - 1].executions});
    }
    const uint32_t *order = sorted_indices(tmp, positions, copies.count);
    for (uint32_t i = 0; i < copies.count; i++) {
        RealBranch copy = copies.items[order[i]];
        if (i > 0 && positions[order[i]] == positions[order[i - 1]])
            LAST(&result->branches).executions += copy.executions;
        else
            PUSH(arena, &result->branches, copy);
    }
    arena_free(tmp);
}

/* A BLOCK starts no region: the code after it runs as often as the code before. */
static uint64_t balanced_run_bound(Arena *arena, const Code *code, ScheduledRegions regions)
{
    if (regions.count == 1)
        return balanced_bound(arena, code, NULL);
    Arena *tmp = arena_child(arena);
    uint64_t *executions = NEW_ARRAY(tmp, uint64_t, code->insts.count), latest = 1;
    for (uint32_t b = 1; b < regions.count; b++)
        executions[regions.items[b].start] = regions.items[b].executions;
    for (uint32_t id = 0; id < code->insts.count; id++) {
        if (code->insts.items[id].kind == INST_BLOCK)
            executions[id] = latest;
        else if (is_control(&code->insts.items[id]))
            latest = executions[id];
    }
    uint64_t bound = balanced_bound(tmp, code, executions);
    arena_free(tmp);
    return bound;
}

static bool count_lanes(Arena *arena, const Job *job, const Code *code, Result *result,
                        Diags *diags)
{
    State *state = state_copy(arena, result->before, code->layout.memory_words);
    return code_interpret(arena, code, state, &result->lanes, job->schedule.control, diags);
}

static bool run_compiled(Arena *arena, const Job *job, Version version, const State *evaluated,
                         Result *result, Diags *diags)
{
    const Compiled *compiled = version.compiled;
    const ProgramRun *run =
        run_and_check(arena, job, result->kernel, version, result->before, evaluated, diags);
    if (!run)
        return false;
    result->tolerance = job_tolerance(job, compiled);
    result->after = run->after;
    result->scheduled = result->checked = true;
    result->regions = compiled->regions;
    result->scratch_peak = compiled->scratch_peak;
    result->scratch_limited = compiled->scratch_limited;
    result->cycles = run->stats.cycles;
    result->stall_cycles = run->stats.stall_cycles;
    result->executions = run->stats.executions;
    count_executions(arena, result);
    list_branches(arena, result);
    time_loops(arena, result);
    prove_bounds(arena, compiled->code, result, &job->schedule);
    tally_run(arena, result);
    conclude_bounds(arena, result);
    if (!job->optimize)
        result->balanced_bound = balanced_run_bound(arena, compiled->code, result->regions);
    return !version.masked || count_lanes(arena, job, version.masked, result, diags);
}

/* Where there are loops or branches, only a run tells which operations count. */
static bool bounds_need_no_run(const Job *job, const Code *code)
{
    return code_is_straight(code) && !job->optimize && job->schedule.scheduler != SCHEDULER_EXACT;
}

static bool bound_alone(Arena *arena, const Job *job, const Code *lowered, Result *result,
                        Diags *diags)
{
    dump_stage(job->dump, DUMP_LOWER, lowered);
    if (job->dump)
        text_puts(&job->dump->text, "// these bounds need only the stages front-end and lower\n");
    result->regions = compile_bounds(arena, lowered, BOUNDS_FULL, job->schedule.control);
    if (result->regions.count == 0) /* compiling says why */
        return compile_code(arena, lowered, &job->schedule, diags) != NULL;
    result->regions.items[0].executions = 1;
    prove_bounds(arena, lowered, result, &job->schedule);
    result->regions.items[0].graph = result->regions.items[0].essential;
    tally_graph(arena, result, result->regions.items[0].essential);
    conclude_bounds(arena, result);
    result->balanced_bound = balanced_bound(arena, lowered, NULL);
    return true;
}

static void compare_with_plain(Arena *arena, const Job *job, Version plain, Result *result)
{
    if (!plain.compiled || !plain.run->after)
        return;
    result->optimization.cycles_before = plain.run->stats.cycles;
    result->optimization.bound_before =
        plain.compiled == result->compiled && result->scheduled
            ? result->lower_bound
            : bound_as_written(arena, plain, result, job->schedule.control);
}

/* The driver runs what it compiles, so a false assertion must not reach it. Nor need C that faults,
 * unless someone wants to step through it. */
static bool evaluate_first(Arena *arena, const Job *job, const Result *result, State **evaluated,
                           Diags *diags)
{
    const Kernel *kernel = result->kernel;
    if (!needs_valid_input(kernel) || (kernel->import && job->prepare_only))
        return true;
    *evaluated = state_copy(arena, result->before, 0);
    return kernel_evaluate(arena, kernel, *evaluated, diags);
}

static bool compile_and_run(Arena *arena, const Job *job, Result *result, Diags *diags)
{
    Arena *front = arena_child(arena);
    const Code *code = kernel_compile(front, result->kernel, diags);
    if (!code)
        return false;
    result->before = kernel_add_tables(arena, result->kernel, code, result->before);
    dump_stage(job->dump, DUMP_FRONT_END, code);
    State *evaluated = NULL;
    if (!evaluate_first(arena, job, result, &evaluated, diags))
        return false;
    if (job->bounds_only && bounds_need_no_run(job, code)) {
        const Code *lowered = code_lower(arena, code, diags);
        arena_free(front);
        return lowered && bound_alone(arena, job, lowered, result, diags);
    }
    DriverRequest request = {code,           front,
                             result->before, job->optimize ? &job->rewrites : NULL,
                             &job->schedule, job->dump};
    DriverResult found;
    if (!driver_compile(arena, &request, &found, diags))
        return false;
    result->compiled = found.best.compiled;
    result->program = found.best.compiled->program;
    result->optimized = job->optimize;
    result->optimization = found.optimization;
    if (!job->prepare_only && !run_compiled(arena, job, found.best, evaluated, result, diags))
        return false;
    compare_with_plain(arena, job, found.as_written, result);
    return true;
}

static bool load_kernel(Arena *arena, const Job *job, Result *result, Diags *diags)
{
    if (job->repack) {
        diag_unreadable(diags, NOWHERE, "--repack is for programs, and this is a kernel");
        return diag_remedy(diags, "kernels are always scheduled; -O also rewrites them");
    }
    const Kernel *kernel = result->kernel =
        job_load_kernel(arena, job, job->input, result->machine, diags);
    if (!kernel || !match_buffers(arena, kernel_layout(kernel), job->expected, diags))
        return false;
    const BufferPiece *const *given =
        match_inputs(arena, kernel_layout(kernel), job->inputs, diags);
    result->source = kernel->source;
    result->has_reference = kernel->has_reference;
    result->before = given ? kernel_prepare(arena, kernel, given, job->data_seed, diags) : NULL;
    return result->before && kernel_model(arena, kernel, &result->model, diags);
}

Result *job_run_kernel(Arena *arena, const Job *job, Diags *diags)
{
    const Machine *machine = machine_load(arena, job->machine ? job->machine : DEFAULT_MACHINE,
                                          job->settings, job->schedule.control, diags);
    return machine ? job_run_kernel_on(arena, job, machine, diags) : NULL;
}

Result *job_run_kernel_on(Arena *arena, const Job *job, const Machine *machine, Diags *diags)
{
    Result *result = result_new(arena, job, INPUT_KERNEL, machine);
    bool ok = load_kernel(arena, job, result, diags) && compile_and_run(arena, job, result, diags);
    return ok ? result : NULL;
}
