#include "sched/verify/reject.h"

#include <string.h>

#include "sched/verify/verify.h"

static const char preamble[] = "the verifier rejected the schedule: ";

bool verify_reject(Diags *diags, Location at, const char *fault)
{
    diag_invalid(diags, at, "%s%s", preamble, fault);
    return diag_remedy(diags, "this is a fault in vliwkit, not in your input: please report it");
}

bool verify_failed(const Diags *diags)
{
    for (uint32_t i = 0; i < diags->list.count; i++)
        if (strncmp(diags->list.items[i].message, preamble, sizeof preamble - 1) == 0)
            return true;
    return false;
}
