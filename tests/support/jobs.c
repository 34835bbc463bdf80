#include "tests/support/jobs.h"

#include <string.h>

Job test_job(Fixture *f, const char *kernel, const char *machine, const char *settings)
{
    Job job = job_default();
    job.input = test_source(f, "test.vk", kernel);
    job.machine = machine;
    job.schedule.effort = 1;
    char *rest = NULL;
    for (char *word = strtok_r(arena_strdup(f->arena, settings), " ", &rest); word;
         word = strtok_r(NULL, " ", &rest))
        PUSH(f->arena, &job.settings, word);
    return job;
}

const Result *test_run(Fixture *f, const Job *job)
{
    const Result *result = job_run(f->arena, job, f->diags);
    for (uint32_t i = 0; !result && i < job->settings.count; i++)
        print_message("--set %s\n", job->settings.items[i]);
    assert_ok(f, result && result->checked && result->lower_bound <= result->cycles &&
                     result->scratch_peak <= result->machine->scratch);
    return result;
}

uint32_t count_slots(const Result *result, Op op)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < result->program->slots.count; i++)
        count += result->program->slots.items[i].op == op;
    return count;
}
