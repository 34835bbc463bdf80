#include "sched/commands/recorded.h"

#include <inttypes.h>

#include "sched/commands/steps_flag.h"
#include "sched/invoke/request.h"

void warn_of_empty_window(Invocation *call, const Facts *facts, Window window)
{
    diag_warning(call->diags, (Location){facts->result->source, 0, 0},
                 "nothing issues in cycles %s", flag_value(call, "cycles"));
    if (!facts->loop_graph && facts->cycles && window.first >= facts->cycles)
        diag_remedy(call->diags, "the run ends with cycle %" PRIu64, facts->cycles - 1);
}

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
        warn_of_empty_window(call, facts, window);
    return recording;
}
