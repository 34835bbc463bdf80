#include "sched/views/buffers.h"

#include <stdio.h>
#include <string.h>

#include "sim/program/buffer_range.h"
#include "sim/program/typed_words.h"
#include "sim/support/source.h"

enum { MOST_PER_LINE = 16, INDENT = 2 };

/* How a buffer's values are laid out in lines. */
typedef struct {
    int value_width, index_width;
    uint32_t row_size; /* the whole buffer, if it has no rows */
    uint32_t per_line;
} LineFormat;

static int digits_of(uint32_t number)
{
    return snprintf(NULL, 0, "%u", number);
}

/* The length of its rows, or 0 unless it is made of whole ones. */
static uint32_t columns_of(BufferRange range)
{
    return range.count >= range.buffer->columns ? range.buffer->columns : 0;
}

static LineFormat arrange(Style style, BufferRange range, const uint32_t *words)
{
    WordType type = range.buffer->type;
    uint32_t columns = columns_of(range);
    LineFormat a = {.row_size = columns ? columns : MAX(range.count, 1)};
    for (uint32_t i = 0; i < range.count; i++)
        a.value_width = MAX(a.value_width,
                            (int)strlen(typed_word_text(type, element_get(type, words, i)).text));
    a.index_width = digits_of((range.first + range.count - 1) / MAX(columns, 1));
    unsigned margin = INDENT + (unsigned)a.index_width + 2, each = (unsigned)a.value_width + 1;
    if (columns && margin + (uint64_t)each * columns <= style.width) {
        a.per_line = columns;
        return a;
    }
    a.per_line = MOST_PER_LINE;
    while (a.per_line > 1 && margin + each * a.per_line > style.width)
        a.per_line /= 2;
    return a;
}

/* A line starts with its row, or without whole rows with the index of its first value. */
static void begin_line(Text *out, Style style, BufferRange range, LineFormat a, uint32_t index)
{
    uint32_t columns = range.buffer->columns;
    text_printf(out, "\n%*s", INDENT, "");
    if (!columns_of(range))
        paint(out, style, COLOR_FAINT, "%*u:", a.index_width, columns ? index % columns : index);
    else if (index % columns == 0)
        paint(out, style, COLOR_FAINT, "[%*u]", a.index_width, index / columns);
    else
        text_repeat(out, " ", (size_t)a.index_width + 2);
}

static void write_buffer(Text *out, Style style, BufferRange range, const uint32_t *words)
{
    WordType type = range.buffer->type;
    LineFormat a = arrange(style, range, words);
    bool one_line = !columns_of(range) && range.count <= a.per_line;
    paint(out, style, COLOR_BOLD, "%s", range.name);
    text_puts(out, " =");
    for (uint32_t i = 0; i < range.count; i++) {
        if (!one_line && i % a.row_size % a.per_line == 0)
            begin_line(out, style, range, a, range.first + i);
        text_printf(out, " %*s", one_line ? 0 : a.value_width,
                    typed_word_text(type, element_get(type, words, i)).text);
    }
    text_puts(out, "\n");
}

void write_buffers(Text *out, Style style, const Result *result, Strings names)
{
    for (uint32_t i = 0; i < names.count; i++) {
        BufferRange range = buffer_range_of(out->arena, &result->program->layout, names.items[i]);
        text_puts(out, i == 0 ? "\n" : "");
        write_buffer(out, style, range, buffer_range_words(out->arena, result->after, range));
    }
}

void json_buffers(Arena *arena, JsonWriter *json, const Result *result, Strings names)
{
    if (names.count == 0)
        return;
    json_object(json, "buffers");
    for (uint32_t i = 0; i < names.count; i++) {
        BufferRange range = buffer_range_of(arena, &result->program->layout, names.items[i]);
        json_typed_words(json, range.name, range.buffer->type,
                         buffer_range_words(arena, result->after, range), range.count);
    }
    json_end(json);
}

static const Buffer *returned_buffer(const Result *result)
{
    const Import *import = kernel_import(result->kernel);
    return import && result->after ? import->returned : NULL;
}

void write_c_outcome(Text *out, Style style, const Result *result)
{
    const Import *import = kernel_import(result->kernel);
    const Buffer *returned = returned_buffer(result);
    Text line = {.arena = out->arena};
    if (returned) {
        text_printf(&line, "%s() returned", import->entry);
        for (uint32_t i = 0; i < buffer_elements(returned); i++) {
            uint64_t value = element_get(returned->type, state_buffer(result->after, returned), i);
            text_printf(&line, " %s", typed_word_text(returned->type, value).text);
        }
        write_wrapped(out, style, 0, arena_printf(out->arena, "%s.", text_string(&line)));
    }
    if (import && import->options.double_as_float)
        write_wrapped(out, style, 0,
                      "--double-as-float: double arithmetic was done in single precision.");
}

void json_c_outcome(JsonWriter *json, const Result *result)
{
    const Import *import = kernel_import(result->kernel);
    const Buffer *returned = returned_buffer(result);
    if (!import)
        return;
    json_string(json, "entry", import->entry);
    SourceStarts files = result->source->map->files;
    json_array(json, "files");
    for (uint32_t i = 0; i < files.count; i++)
        json_string(json, NULL, files.items[i].name);
    json_end(json);
    json_strings(json, "defines", import->options.defines);
    json_strings(json, "sizes", import->options.sizes);
    json_bool(json, "double_as_float", import->options.double_as_float);
    if (!returned)
        return;
    const uint32_t *words = state_buffer(result->after, returned);
    if (buffer_elements(returned) == 1)
        json_typed_word(json, "returned", returned->type, element_get(returned->type, words, 0));
    else
        json_typed_words(json, "returned", returned->type, words, buffer_elements(returned));
}
