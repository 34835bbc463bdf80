/* Writes JSON into a Text, through yajl. `key` names the value in an object and is NULL elsewhere.
 */
#pragma once

#include "sim/support/diag.h"
#include "sim/support/text.h"

typedef struct JsonWriter JsonWriter;

/* It lives in the text's arena. Containers deeper than `indented_levels` stay on one line. */
JsonWriter *json_writer(Text *out, unsigned indented_levels);

void json_object(JsonWriter *json, const char *key);
void json_array(JsonWriter *json, const char *key);

/* Ends the innermost container. Ending the outermost also ends the line. */
void json_end(JsonWriter *json);

/* NULL is written as null. */
void json_string(JsonWriter *json, const char *key, const char *value);
void json_uint(JsonWriter *json, const char *key, uint64_t value);
void json_int(JsonWriter *json, const char *key, int64_t value);
void json_bool(JsonWriter *json, const char *key, bool value);

/* Rounded to `decimals` places. Infinities and NaN are written as null. */
void json_real(JsonWriter *json, const char *key, double value, int decimals);

void json_strings(JsonWriter *json, const char *key, Strings strings);

/* An array of words on one line. */
void json_words(JsonWriter *json, const char *key, const uint32_t *words, size_t count);

/* The same for any items, each of which `write` writes. */
typedef void JsonItemWriter(JsonWriter *json, const void *items, size_t index);
void json_row(JsonWriter *json, const char *key, const void *items, size_t count,
              JsonItemWriter *write);

/* An array of objects with severity, file, line, column, message and remedy. */
void json_diagnostics(JsonWriter *json, const char *key, const Diags *diags);

/* A value that is already JSON text. */
void json_raw(JsonWriter *json, const char *key, const char *text);
