/* Reads JSON as a stream of tokens, through yajl. Keys keep their order, and numbers their text. */
#pragma once

#include <string.h>

#include "sim/support/diag.h"

typedef enum {
    JSON_NULL,
    JSON_BOOLEAN,
    JSON_NUMBER,
    JSON_STRING,
    JSON_KEY,
    JSON_OBJECT,
    JSON_ARRAY,
    JSON_END, /* of an object or an array */
} JsonKind;

typedef struct {
    JsonKind kind;
    uint32_t depth;   /* the containers around it; an end has the depth of its start */
    const char *text; /* of a key or a simple value; it has no NUL, and lasts only for the call */
    size_t size;
    size_t offset; /* of its first byte in the source; near it, for a string with escapes */
} JsonToken;

/* `text` is not empty. */
static inline bool json_text_is(const JsonToken *token, const char *text)
{
    return token->size && token->text[0] == text[0] && strlen(text) == token->size &&
           memcmp(token->text, text, token->size) == 0;
}

/* Returns false to stop, after reporting why. */
typedef bool JsonVisitor(void *context, const JsonToken *token);

/* Returns false after a syntax error, or if the visitor stopped. */
bool json_read(Arena *arena, const Source *source, JsonVisitor *visit, void *context, Diags *diags);

/* For a text that is an array: is called after a comma between its items, with the place that
 * follows. It may read items itself, each with its comma, and move `offset` past them. Returns
 * false to stop, after reporting why. */
typedef bool JsonShortcut(void *context, size_t *offset);

/* json_read(), which offers the shortcut the text after each item that ends in "},". */
bool json_read_with_shortcut(Arena *arena, const Source *source, JsonVisitor *visit,
                             JsonShortcut *shortcut, void *context, Diags *diags);

/* "a number", "a list", and so on. */
const char *json_kind_name(JsonKind kind);
