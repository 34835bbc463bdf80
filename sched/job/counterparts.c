#include "sched/job/counterparts.h"

#include <string.h>

#include "sim/support/text.h"

bool is_interface(const Buffer *buffer)
{
    return buffer->role != ROLE_TEMP && !buffer->hidden && !buffer->constant &&
           !(buffer->whole && buffer->role == ROLE_RESIDENT);
}

static const Buffer *find_counterpart(const Program *program, const Buffer *wanted)
{
    return has_named_buffers(&program->layout) && !wanted->whole
               ? layout_find(&program->layout, wanted->name)
               : wanted;
}

Buffer counterpart(const Program *program, const Buffer *wanted)
{
    Buffer found = *wanted;
    found.address = find_counterpart(program, wanted)->address;
    return found;
}

bool check_counterpart(const Program *program, const Buffer *wanted, const char *owner,
                       Diags *diags)
{
    const Buffer *found = find_counterpart(program, wanted);
    bool resident = wanted->role == ROLE_RESIDENT;
    if (found && found->size == wanted->size && (found->role == ROLE_RESIDENT) == resident &&
        (!resident || found->address + found->size <= program->machine->scratch))
        return true;
    diag_invalid(diags, slot_location(program, NULL),
                 "%s has a buffer '%s' of %s in %s, and this program has %s", owner, wanted->name,
                 counted(diags->arena, wanted->size, "word"), resident ? "scratch" : "memory",
                 found ? "a different one" : "none");
    return diag_remedy(diags, "declare its buffers, with the same names and sizes");
}

bool check_counterparts(const Program *program, const Layout *layout, const char *owner,
                        Diags *diags)
{
    bool matched = true;
    for (uint32_t i = 0; i < layout->buffers.count; i++)
        if (is_interface(&layout->buffers.items[i]))
            matched &= check_counterpart(program, &layout->buffers.items[i], owner, diags);
    return matched;
}

State *counterpart_state(Arena *arena, const Program *program, const State *own,
                         const Layout *layout, const State *input)
{
    bool by_name = has_named_buffers(&program->layout) && has_named_buffers(layout);
    State *state = state_copy(
        arena, own, MAX(by_name ? 0 : layout->memory_words, program->layout.memory_words));
    for (uint32_t i = 0; i < layout->buffers.count; i++) {
        const Buffer *buffer = &layout->buffers.items[i];
        if (!is_interface(buffer) || buffer->size == 0)
            continue;
        Buffer found = counterpart(program, buffer);
        memcpy(state_buffer(state, &found), state_buffer(input, buffer),
               buffer->size * sizeof(uint32_t));
    }
    return state;
}
