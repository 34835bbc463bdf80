#include "sim/program/program.h"

#include <assert.h>
#include <string.h>

void program_add_bundle(Arena *arena, Program *program)
{
    PUSH(arena, &program->bundles, (Bundle){.first_slot = program->slots.count, .cost = 1});
}

void program_add_slot(Arena *arena, Program *program, Slot slot)
{
    assert(slot.op < OP_COUNT && program->bundles.count > 0);
    PUSH(arena, &program->slots, slot);
    LAST(&program->bundles).slot_count++;
}

uint32_t slot_bundle(const Program *program, const Slot *slot)
{
    uint32_t index = (uint32_t)(slot - program->slots.items), bundle = 0;
    while (index - program->bundles.items[bundle].first_slot >=
           program->bundles.items[bundle].slot_count)
        bundle++;
    return bundle;
}

bool program_uses(const Program *program, unsigned any_of_op_flags)
{
    for (uint32_t i = 0; i < program->slots.count; i++)
        if (op_is(program->slots.items[i].op, any_of_op_flags))
            return true;
    return false;
}

const Slot *bundle_jump(const Program *program, uint32_t bundle)
{
    EACH_SLOT (slot, program, bundle)
        if (op_is(slot->op, OPF_JUMPS))
            return slot;
    return NULL;
}

Location slot_location(const Program *program, const Slot *slot)
{
    if (!slot || slot->origin == NONE)
        return (Location){program->source, 0, 0};
    const Origin *origin = &program->origins.items[slot->origin];
    return (Location){program->source, origin->line, origin->column};
}

uint32_t remarks_from(const Remarks *remarks, uint32_t bundle)
{
    uint32_t low = 0, high = remarks->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (remarks->items[middle].bundle < bundle)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const char *remark_on(const Remarks *remarks, uint32_t bundle)
{
    uint32_t i = remarks_from(remarks, bundle);
    return i < remarks->count && remarks->items[i].bundle == bundle ? remarks->items[i].text : NULL;
}

const Buffer *layout_find(const Layout *layout, const char *name)
{
    for (uint32_t i = 0; i < layout->buffers.count; i++)
        if (strcmp(layout->buffers.items[i].name, name) == 0)
            return &layout->buffers.items[i];
    return NULL;
}

State *state_new(Arena *arena, uint32_t memory_words, uint32_t scratch_words)
{
    State *state = NEW(arena, State);
    state->memory = NEW_ARRAY(arena, uint32_t, memory_words);
    state->scratch = NEW_ARRAY(arena, uint32_t, scratch_words);
    state->memory_words = memory_words;
    state->scratch_words = scratch_words;
    return state;
}

State *state_copy(Arena *arena, const State *state, uint32_t memory_words)
{
    State *copy = state_new(arena, MAX(memory_words, state->memory_words), state->scratch_words);
    memcpy(copy->memory, state->memory, state->memory_words * sizeof(uint32_t));
    memcpy(copy->scratch, state->scratch, state->scratch_words * sizeof(uint32_t));
    for (uint32_t i = 0; i < state->log.count; i++)
        PUSH(arena, &copy->log, state->log.items[i]);
    return copy;
}

WordType layout_type_at(const Layout *layout, bool memory, uint32_t address)
{
    for (uint32_t i = 0; i < layout->buffers.count; i++) {
        const Buffer *buffer = &layout->buffers.items[i];
        if (!buffer->whole && (buffer->role != ROLE_RESIDENT) == memory &&
            address - buffer->address < buffer->size)
            return buffer->type <= TYPE_FLOAT ? buffer->type : TYPE_UINT;
    }
    return TYPE_UINT;
}

bool has_named_buffers(const Layout *layout)
{
    return layout->buffers.count && !layout->buffers.items[0].whole;
}

void program_sort_names(Arena *arena, Program *program)
{
    WordNames *names = &program->names;
    Arena *tmp = arena_child(arena);
    WordName *unsorted = COPY_ARRAY(tmp, names->items, names->count);
    uint64_t *keys = NEW_ARRAY(tmp, uint64_t, names->count);
    for (uint32_t i = 0; i < names->count; i++)
        keys[i] = (uint64_t)unsorted[i].address << 32 | ~unsorted[i].size;
    uint32_t *order = sorted_indices(tmp, keys, names->count);
    for (uint32_t i = 0; i < names->count; i++)
        names->items[i] = unsorted[order[i]];
    arena_free(tmp);
}
