/* Fills in report.html. Users' text reaches the page either escaped or inside the packed data,
 * which the script shows as text alone. */
#include "sched/views/page.h"

#include <assert.h>
#include <string.h>
#include <zlib.h>

#include "sched/views/escape.h"
#include "sched/views/result_json.h"
#include "sched/views/summary.h"
#include "sched/views/web_files.h"

/* Each comes after those that it imports. */
static const char *const modules[] = {"dom.js",      "labels.js",   "run.js",       "state.js",
                                      "colors.js",   "layout.js",   "paint.js",     "gestures.js",
                                      "timeline.js", "pictures.js", "inspector.js", "source.js",
                                      "summary.js",  "sections.js", "stepper.js",   "report.js"};

/* The modules become one, so their imports are dropped. Each must be on a line of its own. */
static void write_script(Text *out)
{
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        for (const char *line = web_file(modules[i]), *end; *line; line = end) {
            end = line + strcspn(line, "\n");
            end += *end == '\n';
            if (strncmp(line, "import ", strlen("import ")) != 0)
                text_append(out, line, (size_t)(end - line));
        }
    }
}

static void write_base64(Text *out, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        size_t count = MIN(size - at, 3);
        uint32_t group = 0;
        for (size_t k = 0; k < count; k++)
            group |= (uint32_t)bytes[at + k] << (16 - 8 * k);
        char four[] = "====";
        for (size_t k = 0; k <= count; k++)
            four[k] = digits[group >> (18 - 6 * k) & 63];
        text_append(out, four, 4);
    }
}

static void *allocate_for_zlib(void *arena, unsigned count, unsigned size)
{
    return arena_alloc(arena, count, size);
}

static void write_packed_data(Text *out, const Page *page)
{
    Arena *tmp = arena_child(out->arena);
    Text data = {.arena = tmp};
    JsonWriter *json = versioned_json(&data, 0);
    json_page(tmp, json, page);
    json_end(json);

    /* With memory that cannot run out, and room for the worst case, zlib cannot fail. */
    z_stream stream = {.zalloc = allocate_for_zlib, .zfree = arena_keep, .opaque = tmp};
    deflateInit(&stream, Z_DEFAULT_COMPRESSION);
    stream.next_in = (uint8_t *)data.bytes;
    stream.avail_in = (unsigned)data.size;
    stream.avail_out = (unsigned)deflateBound(&stream, data.size);
    uint8_t *packed = stream.next_out = NEW_ARRAY(tmp, uint8_t, stream.avail_out);
    deflate(&stream, Z_FINISH);
    write_base64(out, packed, stream.total_out);
    arena_free(tmp);
}

/* For a reader without scripts. */
static void write_plain_summary(Text *out, const Facts *facts)
{
    Text summary = {.arena = out->arena};
    write_summary(&summary, PLAIN_STYLE, facts);
    for (const char *line = text_string(&summary); *line;) {
        size_t length = strcspn(line, "\n");
        text_printf(out, "%s\n", escape_xml(out->arena, arena_strndup(out->arena, line, length)));
        line += length + (line[length] == '\n');
    }
}

static void fill(Text *out, const Page *page, const char *blank)
{
    if (strcmp(blank, "title") == 0)
        text_puts(out, escape_xml(out->arena, page->facts->title));
    else if (strcmp(blank, "summary") == 0)
        write_plain_summary(out, page->facts);
    else if (strcmp(blank, "data") == 0)
        write_packed_data(out, page);
    else if (strcmp(blank, "script") == 0)
        write_script(out);
    else
        text_puts(out, web_file(blank));
}

void write_page(Text *out, const Page *page)
{
    const char *rest = web_file("report.html");
    for (const char *open; (open = strstr(rest, "{{"));) {
        const char *close = strstr(open, "}}");
        assert(close);
        text_append(out, rest, (size_t)(open - rest));
        fill(out, page, arena_strndup(out->arena, open + 2, (size_t)(close - open - 2)));
        rest = close + 2;
    }
    text_puts(out, rest);
}
