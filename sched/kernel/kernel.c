#include "sched/kernel/kernel.h"

#include <string.h>

#include "sim/program/typed_words.h"

const Layout *kernel_layout(const Kernel *kernel)
{
    return &kernel->layout;
}

Params kernel_params(const Kernel *kernel)
{
    return kernel->params;
}

const struct Import *kernel_import(const Kernel *kernel)
{
    return kernel ? kernel->import : NULL;
}

Code *kernel_compile(Arena *arena, const Kernel *kernel, Diags *diags)
{
    return kernel->front_end->compile(arena, kernel, diags);
}

State *kernel_prepare(Arena *arena, const Kernel *kernel, const BufferPiece *const *given,
                      uint64_t seed, Diags *diags)
{
    return kernel->front_end->prepare(arena, kernel, given, seed, diags);
}

/* A float or a double is a multiple of 2^-23 from -1 up to 1. */
static uint64_t random_element(Random *random, WordType type)
{
    uint32_t word = random_word(random);
    float real = (float)(word >> 8) * 0x1p-23F - 1;
    if (type == TYPE_FLOAT)
        return float_word(real);
    if (type == TYPE_BOOL)
        return word & 1;
    uint64_t bits = word;
    if (type == TYPE_DOUBLE)
        memcpy(&bits, &(double){real}, sizeof bits);
    else if (element_bytes(type) == sizeof bits)
        bits |= (uint64_t)random_word(random) << 32;
    return bits;
}

void buffer_randomize(const State *state, const Buffer *buffer, uint64_t seed, uint32_t sequence)
{
    Random random = {mix64(mix64(seed) + sequence + 1)};
    uint32_t *words = state_buffer(state, buffer);
    for (uint32_t i = 0, count = buffer_elements(buffer); i < count; i++)
        element_set(buffer->type, words, i, random_element(&random, buffer->type));
}

const State *kernel_add_tables(Arena *arena, const Kernel *kernel, const Code *compiled,
                               const State *state)
{
    const FrontEnd *front_end = kernel->front_end;
    return front_end->add_tables ? front_end->add_tables(arena, kernel, compiled, state) : state;
}

bool kernel_evaluate(Arena *arena, const Kernel *kernel, State *state, Diags *diags)
{
    return kernel->front_end->evaluate(arena, kernel, state, NULL, diags);
}

bool kernel_evaluate_with_noise(Arena *arena, const Kernel *kernel, State *state, Noise noise,
                                Diags *diags)
{
    return kernel->front_end->evaluate(arena, kernel, state, &noise, diags);
}

bool kernel_reference(Arena *arena, const Kernel *kernel, State *state, Diags *diags)
{
    return !kernel->has_reference || kernel->front_end->reference(arena, kernel, state, diags);
}

bool kernel_model(Arena *arena, const Kernel *kernel, Model *model, Diags *diags)
{
    *model = (Model){0};
    return !kernel->front_end->model || kernel->front_end->model(arena, kernel, model, diags);
}
