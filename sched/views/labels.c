#include "sched/views/labels.h"

#include <string.h>

#include "sched/views/terminal.h"
#include "sim/support/map.h"

static bool is_inside_character(const char *at)
{
    return ((uint8_t)*at & 0xc0) == 0x80;
}

/* The longest end of `text` that takes at most `width` columns. */
static const char *tail_within(const char *text, size_t width)
{
    const char *tail = text + strlen(text);
    for (const char *start = tail; start-- > text + 1;) {
        if (is_inside_character(start))
            continue;
        if (display_width(start) > width)
            break;
        tail = start;
    }
    return tail;
}

const char *cut_in_middle(Arena *arena, const char *name, size_t width)
{
    if (display_width(name) <= width)
        return name;
    const char *tail = tail_within(name, width / 2);
    return arena_printf(arena, "%s%s", shortened(arena, name, width - display_width(tail)), tail);
}

/* The bytes, in whole characters, with which all the names start. */
static size_t common_start(const char *const *names, uint32_t count)
{
    size_t length = count > 1 ? strlen(names[0]) : 0;
    for (uint32_t i = 1; i < count; i++) {
        size_t same = 0;
        while (same < length && names[i][same] == names[0][same])
            same++;
        length = same;
    }
    while (length > 0 && is_inside_character(names[0] + length))
        length--;
    return length;
}

const char **distinct_labels(Arena *arena, const char *const *names, uint32_t count, size_t width)
{
    const char **labels = NEW_ARRAY(arena, const char *, count);
    size_t shared = common_start(names, count);
    for (uint32_t i = 0; i < count; i++) {
        bool skips = shared >= width / 2 && display_width(names[i]) > width;
        labels[i] = cut_in_middle(
            arena, skips ? arena_printf(arena, "…%s", names[i] + shared) : names[i], width);
    }
    for (bool widened = true; widened;) {
        Interner texts = {.map.arena = arena_child(arena)};
        uint32_t *uses = NEW_ARRAY(texts.map.arena, uint32_t, count);
        for (uint32_t i = 0; i < count; i++)
            uses[intern(&texts, labels[i], strlen(labels[i]))]++;
        widened = false;
        width += width / 2 + 1;
        for (uint32_t i = 0; i < count; i++) {
            if (labels[i] == names[i] || uses[intern(&texts, labels[i], strlen(labels[i]))] == 1)
                continue;
            labels[i] = cut_in_middle(arena, names[i], width);
            widened = true;
        }
        arena_free(texts.map.arena);
    }
    return labels;
}
