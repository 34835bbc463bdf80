#include "sched/commands/recorded.h"

#include "sched/commands/steps_flag.h"
#include "sched/invoke/request.h"

Recording *record_run(Invocation *call, uint32_t most_issues, Job *job, Facts *facts)
{
    Window window = WHOLE_WINDOW;
    if (!flag_range(call, "cycles", &window.first, &window.last) ||
        !request_job(call, call->arguments.items[0], job) || !request_steps(call, job))
        return NULL;
    const Result *result = request_run(call, job);
    if (!result)
        return NULL;
    *facts = facts_of(call->arena, result);
    Recording *recording =
        record(call->arena, facts, window, most_issues, &call->control, call->diags);
    if (recording && recording->issues.count == 0 && !window_is_whole(window))
        diag_warning(call->diags, (Location){result->source, 0, 0}, "nothing issues in cycles %s",
                     flag_value(call, "cycles"));
    return recording;
}
