/* Schedules a bundled kernel on our own data, and watches its accesses. */
#include <inttypes.h>
#include <stdio.h>
#include <vliw.h>

static int show_access(void *context, const vliw_event *event)
{
    (void)context;
    if (event->address_count)
        printf("cycle %" PRIu64 ": %s at %u\n", event->cycle, event->op, event->addresses[0]);
    return 1;
}

int main(void)
{
    const char *names[] = {"a", "b", "c", "d", "e", "f"};
    vliw_job *job = vliw_job_new();
    vliw_result *result = NULL;
    int status = vliw_load(job, "expression");
    for (uint32_t value = 1; value <= 6 && status == VLIW_OK; value++)
        status = vliw_input(job, names[value - 1], &value, 1);
    if (status == VLIW_OK)
        status = vliw_run(job, &result);
    for (size_t i = 0; vliw_get_diagnostic(job, i); i++)
        fputs(vliw_get_diagnostic(job, i)->text, stderr);
    vliw_job_free(job);
    if (status != VLIW_OK)
        return status;

    printf("%" PRIu64 " cycles, bound %" PRIu64 ": %s\n", vliw_get_figure(result, VLIW_CYCLES),
           vliw_get_figure(result, VLIW_LOWER_BOUND), vliw_get_reason(result, VLIW_TIGHT_BOUND));
    printf("y = %u\n", vliw_get_buffer(result, "y", NULL)[0]);
    status = vliw_simulate(result, show_access, NULL);
    vliw_result_free(result);
    return status;
}
