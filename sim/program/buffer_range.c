#include "sim/program/buffer_range.h"

#include <string.h>

#include "sim/program/typed_words.h"

const char *buffer_base_name(Arena *arena, const char *name)
{
    return arena_strndup(arena, name, strcspn(name, "["));
}

static bool refuse_buffer(const Layout *layout, const char *name, Location at, Diags *diags)
{
    diag_unreadable(diags, at, "there is no buffer called '%s'", name);
    if (layout_find(layout, name))
        return diag_remedy(diags, "a local variable ends with its function; make it a global");
    Strings names = {0};
    for (uint32_t i = 0; i < layout->buffers.count; i++)
        if (!layout->buffers.items[i].hidden)
            PUSH(diags->arena, &names, layout->buffers.items[i].name);
    return diag_suggest(diags, name, names.items, names.count);
}

static bool refuse_brackets(const BufferRange *range, Location at, Diags *diags)
{
    diag_unreadable(diags, at, "'%s' is not a part of a buffer", range->name);
    return diag_remedy(diags, "write an index or a rising range, ends included: %s[8..15]",
                       range->buffer->name);
}

/* Narrows the range by the brackets at `*text`, whose indices count `unit` elements each. */
static bool narrow(Arena *arena, const char **text, uint32_t unit, const char *units_are,
                   Location at, BufferRange *range, Diags *diags)
{
    const char *close = strchr(*text, ']');
    uint64_t first = 0, last = 0;
    if (**text != '[' || !close ||
        !parse_index_range(arena_strndup(arena, *text + 1, (size_t)(close - *text - 1)), &first,
                           &last))
        return refuse_brackets(range, at, diags);
    uint32_t units = range->count / unit;
    range->closed = close[-1] != '.';
    if (first >= units || (range->closed && last >= units))
        return diag_unreadable(diags, at, "%s is out of range: %s'%s' has %s", range->name,
                               range->indexed ? "a row of " : "", range->buffer->name,
                               counted(arena, units, units_are));
    range->indexed = true;
    range->first += (uint32_t)first * unit;
    range->count = (uint32_t)(MIN(last, units - 1) - first + 1) * unit;
    *text = close + 1;
    return true;
}

bool buffer_range_find(Arena *arena, const Layout *layout, const char *name, Location at,
                       BufferRange *range, Diags *diags)
{
    const char *base = buffer_base_name(arena, name), *rest = name + strlen(base);
    const Buffer *buffer = layout_find(layout, base);
    if (!buffer || buffer->hidden)
        return refuse_buffer(layout, *base ? base : name, at, diags);
    *range = (BufferRange){buffer, name, .count = buffer_elements(buffer)};
    if (*rest && buffer->columns && !narrow(arena, &rest, buffer->columns, "row", at, range, diags))
        return false;
    bool takes_index = !buffer->columns || range->count == buffer->columns;
    if (*rest && takes_index && !narrow(arena, &rest, 1, element_noun(buffer), at, range, diags))
        return false;
    return !*rest || refuse_brackets(range, at, diags);
}

BufferRange buffer_range_of(Arena *arena, const Layout *layout, const char *name)
{
    BufferRange range = {0};
    buffer_range_find(arena, layout, name, NOWHERE, &range, diags_new(arena));
    assert(range.buffer);
    return range;
}

const uint32_t *buffer_range_words(Arena *arena, const State *state, BufferRange range)
{
    WordType type = range.buffer->type;
    const uint32_t *words = state_buffer(state, range.buffer);
    size_t skipped = (size_t)range.first * element_bytes(type);
    if (skipped % sizeof *words == 0)
        return words + skipped / sizeof *words;
    uint32_t *moved = NEW_ARRAY(arena, uint32_t, range.count);
    for (uint32_t i = 0; i < range.count; i++)
        element_set(type, moved, i, element_get(type, words, (size_t)range.first + i));
    return moved;
}
