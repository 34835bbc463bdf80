/* The elements of buffers as numbers of a type: reading them, and showing them in text and in JSON.
 * An element's value is its bits, extended by its sign or by zeros to a word or to 64 bits. */
#pragma once

#include "sim/program/program.h"
#include "sim/support/json_writer.h"
#include "sim/support/numbers.h"

/* "uint", "int", "float", "bool", "int16" and so on. */
const char *word_type_name(WordType type);

/* The type that text[0..size) names. */
bool word_type_find(const char *text, size_t size, WordType *type);

NumberFormat word_type_format(WordType type);
uint32_t element_bytes(WordType type);

/* parse_word() for both kinds of integer, and parse_float() for a float. */
bool parse_typed_word(WordType type, const char *text, size_t size, uint32_t *word);

typedef struct {
    char text[40];
} WordText;

/* A float is "inf", "-inf", "nan", or the shortest text with a point or an exponent that reads
 * back the same. Use it in one expression: printf("%s", typed_word_text(type, word).text). */
WordText typed_word_text(WordType type, uint64_t value);

/* The number that a value stands for, rounded if need be. */
double element_number(WordType type, uint64_t value);

/* A number. JSON has none for "inf", "-inf" and "nan", so those are strings. */
void json_typed_word(JsonWriter *json, const char *key, WordType type, uint64_t value);

/* An array on one line, of the first `count` elements in `words`. */
void json_typed_words(JsonWriter *json, const char *key, WordType type, const uint32_t *words,
                      size_t count);

/* Element `index` of those that are packed into `words`. */
uint64_t element_get(WordType type, const uint32_t *words, size_t index);
void element_set(WordType type, uint32_t *words, size_t index, uint64_t value);

uint32_t buffer_elements(const Buffer *buffer);

/* Gives a buffer that has its type the size for so many elements. False if that is too large. */
bool buffer_set_elements(Buffer *buffer, uint64_t count);

/* The index of the first element that has a part in the buffer's word `word`. */
uint32_t element_at(const Buffer *buffer, uint32_t word);

/* Element `index` of a buffer: "a[7]", or with rows "a[1][3]". */
const char *element_name(Arena *arena, const Buffer *buffer, uint32_t index);

/* What its elements are called in messages: "word" or "element". */
const char *element_noun(const Buffer *buffer);

/* Users' data is unpacked: a word for each element, or two for one of 64 bits, the low one first.
 */
static inline WordType unpacked_type(WordType type)
{
    return element_bytes(type) == sizeof(uint64_t) ? TYPE_UINT64 : TYPE_UINT;
}

uint32_t unpacked_count(WordType type, const Words *unpacked);

/* Unpacked data for a buffer's elements from `first` on, as a list. */
typedef struct BufferPiece {
    uint32_t first;
    Words unpacked;
    const struct BufferPiece *next;
} BufferPiece;

/* Sets the elements that the pieces give. They fit in the buffer, and a later one wins. NULL is the
 * empty list. */
void buffer_fill(const State *state, const Buffer *buffer, const BufferPiece *pieces);
Words buffer_unpack(Arena *arena, const State *state, const Buffer *buffer);
