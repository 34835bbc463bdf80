/* A JSON document in memory, for reading our own reports back. Look-ups take NULL and values of
 * the wrong kind, and answer them with nothing. */
#pragma once

#include "sim/support/json_reader.h"
#include "sim/support/json_writer.h"

typedef struct Json {
    JsonKind kind;
    const char *key;  /* in its object, or NULL */
    const char *text; /* of a number, a string, true or false */
    const struct Json *first, *next;
} Json;

/* Declares `const Json *item` for the statement that follows. NOLINTBEGIN(bugprone-macro-*) */
#define EACH_JSON(item, parent) for (const Json *item = json_first(parent); item; item = item->next)
/* NOLINTEND(bugprone-macro-*) */

const Json *json_parse(Arena *arena, const Source *source, Diags *diags);

const Json *json_first(const Json *parent);
const Json *json_get(const Json *object, const char *key);

/* Whether the member is a whole number from 0 up. */
bool json_find_uint(const Json *object, const char *key, uint64_t *value);

/* The member's value, or else NULL, 0 or false. */
const char *json_get_string(const Json *object, const char *key);
uint64_t json_get_uint(const Json *object, const char *key);
double json_get_real(const Json *object, const char *key);
bool json_get_bool(const Json *object, const char *key);

/* Writes `value` again, with its numbers as they were. */
void json_copy(JsonWriter *json, const char *key, const Json *value);
