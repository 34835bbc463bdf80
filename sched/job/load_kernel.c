/* Choosing the front end for a kernel. */
#include <string.h>

#include "sched/job/stages.h"
#include "sched/lang/kernel.h"
#include "sim/program/buffer_range.h"

/* Only the importer knows which inputs are scalar parameters, whose values may size arrays. */
static Strings first_numbers(Arena *arena, BufferDataList inputs)
{
    Strings pairs = {0};
    for (uint32_t i = 0; i < inputs.count; i++) {
        const BufferData *data = &inputs.items[i];
        int32_t first = data->words.count ? (int32_t)data->words.items[0] : 0;
        PUSH(arena, &pairs,
             arena_printf(arena, "%s=%d", buffer_base_name(arena, data->buffer), first));
    }
    return pairs;
}

/* --size x=n takes the value of -p n, so that one axis of a sweep sets both. */
static const char *resolved_size(Arena *arena, const char *size, Strings params)
{
    const char *name = strchr(size, '=') + 1, *resolved = size;
    size_t length = strlen(name);
    for (uint32_t i = 0; i < params.count; i++)
        if (strncmp(params.items[i], name, length) == 0 && params.items[i][length] == '=')
            resolved = arena_printf(arena, "%.*s%s", (int)(name - size), size,
                                    params.items[i] + length + 1);
    return resolved;
}

ImportRequest job_import_request(Arena *arena, const Job *job, const Source *input)
{
    COptions c = job->c;
    c.sizes = (Strings){0};
    for (uint32_t i = 0; i < job->c.sizes.count; i++)
        PUSH(arena, &c.sizes, resolved_size(arena, job->c.sizes.items[i], job->params));
    return (ImportRequest){.input = input,
                           .c = c,
                           .params = job->params,
                           .runtimes = first_numbers(arena, job->inputs),
                           .control = job->schedule.control};
}

const Kernel *job_load_kernel(Arena *arena, const Job *job, const Source *input,
                              const Machine *machine, Diags *diags)
{
    const Control *control = job->schedule.control;
    if (!input_is_c(input))
        return kernel_load(arena, input, machine, job->params, control, diags);
    const Import *import = job->imported;
    if (!import) {
        ImportRequest request = job_import_request(arena, job, input);
        import = c_import(arena, &request, diags);
    }
    return import ? c_kernel_load(arena, import, machine, control, diags) : NULL;
}
