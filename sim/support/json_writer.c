#include "sim/support/json_writer.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <yajl/yajl_gen.h>

struct JsonWriter {
    yajl_gen generator;
    Text *out;
    unsigned depth, indented_levels;
    bool is_array[YAJL_MAX_DEPTH];
};

static void *allocate(void *arena, size_t size)
{
    return arena_alloc(arena, 1, size);
}

static void print(void *out, const char *bytes, size_t size)
{
    text_append(out, bytes, size);
}

static void *never_resized(void *arena, void *pointer, size_t size)
{
    /* The generator resizes only its own buffer, which the print callback replaces. */
    (void)pointer;
    return allocate(arena, size);
}

JsonWriter *json_writer(Text *out, unsigned indented_levels)
{
    yajl_alloc_funcs memory = {allocate, never_resized, arena_keep, out->arena};
    JsonWriter *json = NEW(out->arena, JsonWriter);
    json->generator = yajl_gen_alloc(&memory);
    json->out = out;
    json->indented_levels = indented_levels;
    yajl_gen_config(json->generator, yajl_gen_print_callback, print, out);
    yajl_gen_config(json->generator, yajl_gen_indent_string, "  ");
    return json;
}

static void indent(JsonWriter *json, bool on)
{
    yajl_gen_config(json->generator, yajl_gen_beautify, (int)on);
}

/* File names and arguments need not be UTF-8, but JSON must be. */
static void write_string(JsonWriter *json, const char *value)
{
    size_t size = strlen(value);
    char *mended = NULL;
    for (size_t i = 0, length; i < size; i += length ? length : 1) {
        length = utf8_length(value + i, size - i);
        if (length == 0) {
            mended = mended ? mended : arena_strdup(json->out->arena, value);
            mended[i] = '?';
        }
    }
    yajl_gen_string(json->generator, (const unsigned char *)(mended ? mended : value), size);
}

static void begin_value(JsonWriter *json, const char *key)
{
    indent(json, json->depth > 0 && json->depth <= json->indented_levels);
    if (key)
        write_string(json, key);
}

static void open_container(JsonWriter *json, const char *key, bool is_array)
{
    begin_value(json, key);
    (is_array ? yajl_gen_array_open : yajl_gen_map_open)(json->generator);
    json->is_array[json->depth++] = is_array;
    /* yajl breaks the line after a bracket by the outer level's style; the inner one counts. */
    Text *out = json->out;
    bool broken = out->bytes[out->size - 1] == '\n', wanted = json->depth <= json->indented_levels;
    if (broken && !wanted)
        out->bytes[--out->size] = '\0';
    else if (!broken && wanted)
        text_puts(out, "\n");
}

void json_object(JsonWriter *json, const char *key)
{
    open_container(json, key, false);
}

void json_array(JsonWriter *json, const char *key)
{
    open_container(json, key, true);
}

void json_end(JsonWriter *json)
{
    Text *out = json->out;
    bool empty = out->bytes[out->size - 1] == '\n';
    if (empty)
        out->bytes[--out->size] = '\0';
    indent(json, json->depth <= json->indented_levels && !empty);
    (json->is_array[--json->depth] ? yajl_gen_array_close : yajl_gen_map_close)(json->generator);
    if (json->depth == 0 && out->bytes[out->size - 1] != '\n')
        text_puts(out, "\n");
}

void json_raw(JsonWriter *json, const char *key, const char *text)
{
    begin_value(json, key);
    yajl_gen_number(json->generator, text, strlen(text));
}

void json_string(JsonWriter *json, const char *key, const char *value)
{
    begin_value(json, key);
    if (value)
        write_string(json, value);
    else
        yajl_gen_null(json->generator);
}

void json_uint(JsonWriter *json, const char *key, uint64_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, value);
    json_raw(json, key, digits);
}

void json_int(JsonWriter *json, const char *key, int64_t value)
{
    begin_value(json, key);
    yajl_gen_integer(json->generator, value);
}

void json_bool(JsonWriter *json, const char *key, bool value)
{
    json_raw(json, key, value ? "true" : "false");
}

void json_real(JsonWriter *json, const char *key, double value, int decimals)
{
    char digits[400];
    snprintf(digits, sizeof digits, "%.*f", decimals, value);
    char *comma = strchr(digits, ','); /* the host program may have set a locale */
    if (comma)
        *comma = '.';
    json_raw(json, key, isfinite(value) ? digits : "null");
}

void json_strings(JsonWriter *json, const char *key, Strings strings)
{
    json_array(json, key);
    for (uint32_t i = 0; i < strings.count; i++)
        json_string(json, NULL, strings.items[i]);
    json_end(json);
}

void json_row(JsonWriter *json, const char *key, const void *items, size_t count,
              JsonItemWriter *write)
{
    unsigned indented_levels = json->indented_levels;
    if (indented_levels > json->depth)
        json->indented_levels = json->depth;
    json_array(json, key);
    for (size_t i = 0; i < count; i++)
        write(json, items, i);
    json_end(json);
    json->indented_levels = indented_levels;
}

static void write_unsigned(JsonWriter *json, const void *words, size_t index)
{
    json_uint(json, NULL, ((const uint32_t *)words)[index]);
}

void json_words(JsonWriter *json, const char *key, const uint32_t *words, size_t count)
{
    json_row(json, key, words, count, write_unsigned);
}

void json_diagnostics(JsonWriter *json, const char *key, const Diags *diags)
{
    json_array(json, key);
    for (uint32_t i = 0; i < diags->list.count; i++) {
        const Diag *diag = &diags->list.items[i];
        json_object(json, NULL);
        json_string(json, "severity",
                    diag->severity == DIAG_NOTE      ? "note"
                    : diag->severity == DIAG_WARNING ? "warning"
                                                     : "error");
        json_string(json, "file", diag->file);
        json_uint(json, "line", diag->line);
        json_uint(json, "column", diag->column);
        json_string(json, "message", diag->message);
        json_string(json, "remedy", diag->remedy);
        json_end(json);
    }
    json_end(json);
}
