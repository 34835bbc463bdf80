#include "sched/commands/steps_flag.h"

bool request_steps(Invocation *call, Job *job)
{
    if (!flag_given(call, "steps"))
        return true;
    if (call->viewed)
        return misuse(call,
                      "--steps watches the scheduler at work, so it cannot view a finished run");
    if (input_kind(job->input) == INPUT_PROGRAM && !job->repack) {
        misuse(call, "%s is a raw program and runs as written, so there are no steps to show",
               job->input->name);
        return diag_remedy(call->diags, "add --repack to schedule it again");
    }
    if (job->schedule.scheduler == SCHEDULER_SERIAL)
        return misuse(call,
                      "--steps shows the decisions of list, and --scheduler serial takes none");
    if (!flag_given(call, "scheduler"))
        job->schedule.scheduler = SCHEDULER_LIST;
    job->schedule.decision_arena = arena_child(call->arena);
    return true;
}

/* A report's --cycles counts those of the run, which only in straight code are the schedule's. */
const Walkthrough *report_steps(Invocation *call, const Result *result)
{
    if (!flag_given(call, "steps"))
        return NULL;
    Window window = WHOLE_WINDOW;
    if (result->regions.count == 1 && !result->regions.items[0].ii && !result->stall_cycles)
        flag_range(call, "cycles", &window.first, &window.last);
    return walkthrough_of(call->arena, result, window, MOST_STORED_STEPS);
}
