/* The schedulers by name, and their defaults. */
#include <math.h>
#include <string.h>

#include "sched/schedule/schedule.h"

enum { EXACT_SECONDS = 10 };

const char *scheduler_name(Scheduler scheduler)
{
    static const char *const names[] = {[SCHEDULER_SEARCH] = "search",
                                        [SCHEDULER_SERIAL] = "serial",
                                        [SCHEDULER_LIST] = "list",
                                        [SCHEDULER_EXACT] = "exact"};
    return names[scheduler];
}

bool scheduler_find(const char *name, Scheduler *scheduler)
{
    for (Scheduler each = 0; each <= SCHEDULER_EXACT; each++) {
        if (strcmp(name, scheduler_name(each)) == 0) {
            *scheduler = each;
            return true;
        }
    }
    return false;
}

double deadline_after(double seconds, Scheduler scheduler)
{
    if (seconds == DEFAULT_TIME_LIMIT)
        seconds = scheduler == SCHEDULER_EXACT ? EXACT_SECONDS : INFINITY;
    return isfinite(seconds) ? seconds_now() + seconds : 0;
}
