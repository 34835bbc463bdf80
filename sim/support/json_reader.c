#include "sim/support/json_reader.h"

#include <string.h>
#include <yajl/yajl_parse.h>

#include "sim/support/source.h"

typedef struct {
    yajl_handle parser;
    const Source *source;
    JsonVisitor *visit;
    void *context;
    uint32_t depth;
    size_t piece;     /* where the text that the parser was last given starts */
    size_t token_end; /* of the latest token */
    bool at_end;      /* the parser is flushing, and no longer counts bytes */
} JsonReader;

/* yajl does not say how large a block was when it resizes it, so each block starts with its size.
 */
static void *resize(void *arena, void *pointer, size_t size)
{
    size_t *old = pointer ? (size_t *)pointer - 1 : NULL;
    size_t total = sizeof(size_t) + size;
    if (old && *old >= total)
        return pointer;
    size_t *block = arena_grow(arena, old, old ? *old : 0, total, 1);
    *block = total;
    return block + 1;
}

static void *allocate(void *arena, size_t size)
{
    return resize(arena, NULL, size);
}

static void keep(void *arena, void *pointer)
{
    (void)arena, (void)pointer;
}

static size_t bytes_read(const JsonReader *reader)
{
    return reader->at_end ? reader->source->size
                          : reader->piece + yajl_get_bytes_consumed(reader->parser);
}

/* `span` is how many bytes the token took in the source. */
static int emit(JsonReader *reader, JsonKind kind, const void *text, size_t size, size_t span)
{
    size_t end = reader->token_end = bytes_read(reader);
    reader->depth -= kind == JSON_END;
    JsonToken token = {kind, reader->depth, text, size, end - MIN(end, span)};
    reader->depth += kind == JSON_OBJECT || kind == JSON_ARRAY;
    return reader->visit(reader->context, &token);
}

static int on_null(void *reader)
{
    return emit(reader, JSON_NULL, "", 0, strlen("null"));
}

static int on_boolean(void *reader, int value)
{
    const char *text = value ? "true" : "false";
    return emit(reader, JSON_BOOLEAN, text, strlen(text), strlen(text));
}

static int on_number(void *reader, const char *text, size_t size)
{
    return emit(reader, JSON_NUMBER, text, size, size);
}

static int on_string(void *reader, const unsigned char *text, size_t size)
{
    return emit(reader, JSON_STRING, text, size, size + 2);
}

static int on_key(void *reader, const unsigned char *text, size_t size)
{
    return emit(reader, JSON_KEY, text, size, size + 2);
}

static int on_object(void *reader)
{
    return emit(reader, JSON_OBJECT, "", 0, 1);
}

static int on_array(void *reader)
{
    return emit(reader, JSON_ARRAY, "", 0, 1);
}

static int on_end(void *reader)
{
    return emit(reader, JSON_END, "", 0, 1);
}

static void report_syntax(const JsonReader *reader, Diags *diags)
{
    const char *cause = (const char *)yajl_get_error(reader->parser, 0, NULL, 0);
    const char *colon = strstr(cause, ": ");
    cause = reader->at_end ? "it ends too early" : colon ? colon + 2 : cause;
    size_t end = bytes_read(reader);
    diag_unreadable(diags, source_location(reader->source, end - (end > 0)),
                    "this is not valid JSON: %.*s", (int)strcspn(cause, ".\n"), cause);
    const char *last = reader->source->text + end - (end > 0);
    if (*last && strchr("'(NTF", *last))
        diag_remedy(diags, "if Python printed this, write it with json.dump");
}

/* The place after the next "},", or else the end. */
static size_t end_of_piece(const Source *source, size_t start)
{
    const char *at = source->text + start, *end = source->text + source->size;
    while ((at = memchr(at, '}', (size_t)(end - at))))
        if (*++at == ',')
            return (size_t)(at + 1 - source->text);
    return source->size;
}

/* The parser never sees what the shortcut takes, and what is left is as valid as the whole. */
static yajl_status parse_pieces(JsonReader *reader, JsonShortcut *shortcut)
{
    const Source *source = reader->source;
    yajl_status status = yajl_status_ok;
    for (size_t at = 0; status == yajl_status_ok && at < source->size;) {
        reader->piece = at;
        at = shortcut ? end_of_piece(source, at) : source->size;
        status = yajl_parse(reader->parser, (const uint8_t *)source->text + reader->piece,
                            at - reader->piece);
        bool between_items = reader->depth == 1 && reader->token_end == at - 1;
        if (shortcut && status == yajl_status_ok && at < source->size && between_items &&
            !shortcut(reader->context, &at))
            status = yajl_status_client_canceled;
    }
    return status;
}

bool json_read(Arena *arena, const Source *source, JsonVisitor *visit, void *context, Diags *diags)
{
    return json_read_with_shortcut(arena, source, visit, NULL, context, diags);
}

bool json_read_with_shortcut(Arena *arena, const Source *source, JsonVisitor *visit,
                             JsonShortcut *shortcut, void *context, Diags *diags)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,      NULL,
                                             on_number, on_string,  on_object, on_key,
                                             on_end,    on_array,   on_end};
    Arena *tmp = arena_child(arena);
    yajl_alloc_funcs memory = {allocate, resize, keep, tmp};
    JsonReader reader = {.source = source, .visit = visit, .context = context};
    reader.parser = yajl_alloc(&callbacks, &memory, &reader);
    yajl_config(reader.parser, yajl_dont_validate_strings, 1); /* a Source is UTF-8 */
    yajl_status status = parse_pieces(&reader, shortcut);
    if (status == yajl_status_ok) {
        reader.at_end = true;
        status = yajl_complete_parse(reader.parser);
    }
    if (status == yajl_status_error)
        report_syntax(&reader, diags);
    arena_free(tmp);
    return status == yajl_status_ok;
}

const char *json_kind_name(JsonKind kind)
{
    static const char *const names[] = {"null",  "true or false", "a number", "a string",
                                        "a key", "an object",     "a list",   "its end"};
    return names[kind];
}
