#include "tools/views/names.h"

const char *scheduler_name(Scheduler scheduler)
{
    static const char *const names[] = {[SCHEDULER_SEARCH] = "search",
                                        [SCHEDULER_SERIAL] = "serial",
                                        [SCHEDULER_LIST] = "list",
                                        [SCHEDULER_EXACT] = "exact"};
    return names[scheduler];
}

const char *input_kind_name(InputKind kind)
{
    static const char *const names[] = {
        [INPUT_KERNEL] = "kernel", [INPUT_GRAPH] = "graph", [INPUT_PROGRAM] = "program"};
    return names[kind];
}
