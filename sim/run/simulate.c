#include "sim/run/simulate.h"

#include "sim/run/fast.h"

static bool run_observed(Stepper *stepper, const Observer *observer, Diags *diags)
{
    while (!stepper_done(stepper)) {
        uint64_t cycle = stepper_cycle(stepper);
        uint32_t bundle = stepper->next;
        if (!stepper_continues(stepper, diags) || !stepper_step(stepper, observer, diags))
            return false;
        if (observer->bundle && !observer->bundle(observer->context, cycle, bundle))
            break;
    }
    return true;
}

static Stepper *begin_run(Arena *arena, const Program *program, State *state,
                          const Control *control)
{
    Stepper *stepper = stepper_new(arena, program, state, control);
    stepper->arena = arena_child(arena);
    return stepper;
}

static void end_run(Stepper *stepper, RunStats *stats)
{
    *stats = (RunStats){stepper_total_cycles(stepper), stepper->stall_cycles, stepper->executions,
                        stepper->empty_cycles};
    arena_free(stepper->arena);
}

bool simulate_cached(Arena *arena, const Program *program, CodeCache *cache, State *state,
                     const Control *control, RunStats *stats, Diags *diags)
{
    Stepper *stepper = begin_run(arena, program, state, control);
    FastOptions options = FAST_DEFAULTS;
    options.cache = cache;
    bool ok = run_fast(stepper, options, diags);
    end_run(stepper, stats);
    return ok;
}

bool simulate(Arena *arena, const Program *program, State *state, const Observer *observer,
              const Control *control, RunStats *stats, Diags *diags)
{
    if (!observer)
        return simulate_cached(arena, program, NULL, state, control, stats, diags);
    Stepper *stepper = begin_run(arena, program, state, control);
    bool ok = run_observed(stepper, observer, diags);
    end_run(stepper, stats);
    return ok;
}
