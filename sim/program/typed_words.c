#include "sim/program/typed_words.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *name;
    NumberFormat format;
} types[] = {
    [TYPE_UINT] = {"uint", {NUMBER_UNSIGNED, 32}},
    [TYPE_INT] = {"int", {NUMBER_SIGNED, 32}},
    [TYPE_FLOAT] = {"float", {NUMBER_REAL, 32}},
    [TYPE_BOOL] = {"bool", {NUMBER_UNSIGNED, 1}},
    [TYPE_UINT8] = {"uint8", {NUMBER_UNSIGNED, 8}},
    [TYPE_INT8] = {"int8", {NUMBER_SIGNED, 8}},
    [TYPE_UINT16] = {"uint16", {NUMBER_UNSIGNED, 16}},
    [TYPE_INT16] = {"int16", {NUMBER_SIGNED, 16}},
    [TYPE_UINT64] = {"uint64", {NUMBER_UNSIGNED, 64}},
    [TYPE_INT64] = {"int64", {NUMBER_SIGNED, 64}},
    [TYPE_DOUBLE] = {"double", {NUMBER_REAL, 64}},
};

const char *word_type_name(WordType type)
{
    return types[type].name;
}

bool word_type_find(const char *text, size_t size, WordType *type)
{
    for (size_t t = 0; t < COUNT_OF(types); t++) {
        if (strlen(types[t].name) == size && memcmp(types[t].name, text, size) == 0) {
            *type = (WordType)t;
            return true;
        }
    }
    return false;
}

NumberFormat word_type_format(WordType type)
{
    return types[type].format;
}

uint32_t element_bytes(WordType type)
{
    return MAX(types[type].format.bits / 8, 1);
}

bool parse_typed_word(WordType type, const char *text, size_t size, uint32_t *word)
{
    if (type != TYPE_FLOAT)
        return parse_word(text, size, word);
    float value = 0;
    if (!parse_float(text, size, &value))
        return false;
    *word = float_word(value);
    return true;
}

/* d.ddd * 10^exponent */
typedef struct {
    char digits[DBL_DECIMAL_DIG + 1];
    int count, exponent;
} Decimal;

/* Both calls follow the locale's decimal point, which is then left out. */
static Decimal shortest_decimal(double magnitude, int most_digits)
{
    char text[32];
    for (int decimals = 0; decimals < most_digits; decimals++) {
        snprintf(text, sizeof text, "%.*e", decimals, magnitude);
        if ((most_digits == FLT_DECIMAL_DIG ? (double)strtof(text, NULL) : strtod(text, NULL)) ==
            magnitude)
            break;
    }
    Decimal decimal = {0};
    const char *c = text;
    for (; *c != 'e'; c++)
        if (is_digit(*c))
            decimal.digits[decimal.count++] = *c;
    decimal.exponent = (int)strtol(c + 1, NULL, 10);
    return decimal;
}

static void write_real(char *text, size_t size, double magnitude, int most_digits)
{
    static const char zeros[] = "0000000000000000";
    Decimal d = shortest_decimal(magnitude, most_digits);
    int whole = d.exponent + 1; /* digits before the point */
    if (whole < -3 || whole > most_digits)
        snprintf(text, size, "%c%s%se%d", d.digits[0], d.count > 1 ? "." : "", d.digits + 1,
                 (int16_t)d.exponent);
    else if (whole <= 0)
        snprintf(text, size, "0.%.*s%s", -whole, zeros, d.digits);
    else if (whole >= d.count)
        snprintf(text, size, "%s%.*s.0", d.digits, whole - d.count, zeros);
    else
        snprintf(text, size, "%.*s.%s", whole, d.digits, d.digits + whole);
}

static int64_t signed_value(WordType type, uint64_t value)
{
    return type == TYPE_INT64 ? (int64_t)value : (int32_t)value;
}

double element_number(WordType type, uint64_t value)
{
    double real;
    memcpy(&real, &value, sizeof real);
    return type == TYPE_DOUBLE                        ? real
           : type == TYPE_FLOAT                       ? (double)as_float((uint32_t)value)
           : types[type].format.kind == NUMBER_SIGNED ? (double)signed_value(type, value)
                                                      : (double)value;
}

WordText typed_word_text(WordType type, uint64_t value)
{
    WordText out = {"-"};
    double number = element_number(type, value);
    size_t sign = signbit(number) != 0;
    if (types[type].format.kind == NUMBER_UNSIGNED)
        snprintf(out.text, sizeof out.text, "%" PRIu64, value);
    else if (types[type].format.kind == NUMBER_SIGNED)
        snprintf(out.text, sizeof out.text, "%" PRId64, signed_value(type, value));
    else if (isnan(number))
        return (WordText){"nan"};
    else if (isinf(number))
        return sign ? (WordText){"-inf"} : (WordText){"inf"};
    else
        write_real(out.text + sign, sizeof out.text - sign, fabs(number),
                   type == TYPE_FLOAT ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG);
    return out;
}

void json_typed_word(JsonWriter *json, const char *key, WordType type, uint64_t value)
{
    if (isfinite(element_number(type, value)))
        json_raw(json, key, typed_word_text(type, value).text);
    else
        json_string(json, key, typed_word_text(type, value).text);
}

typedef struct {
    WordType type;
    const uint32_t *words;
} PackedElements;

static void write_element(JsonWriter *json, const void *items, size_t index)
{
    const PackedElements *packed = items;
    json_typed_word(json, NULL, packed->type, element_get(packed->type, packed->words, index));
}

void json_typed_words(JsonWriter *json, const char *key, WordType type, const uint32_t *words,
                      size_t count)
{
    json_row(json, key, &(PackedElements){type, words}, count, write_element);
}

uint64_t element_get(WordType type, const uint32_t *words, size_t index)
{
    uint32_t bits = 8 * element_bytes(type);
    const uint32_t *word = &words[index * bits / 32];
    if (bits == 64)
        return (uint64_t)word[1] << 32 | word[0];
    uint32_t at_top = *word << (32 - bits - index * bits % 32);
    return types[type].format.kind == NUMBER_SIGNED ? (uint32_t)((int32_t)at_top >> (32 - bits))
                                                    : at_top >> (32 - bits);
}

void element_set(WordType type, uint32_t *words, size_t index, uint64_t value)
{
    uint32_t bits = 8 * element_bytes(type), shift = (uint32_t)(index * bits % 32);
    uint32_t *word = &words[index * bits / 32], mask = UINT32_MAX >> (32 - MIN(bits, 32)) << shift;
    word[0] = (word[0] & ~mask) | ((uint32_t)value << shift & mask);
    if (bits == 64)
        word[1] = (uint32_t)(value >> 32);
}

uint32_t buffer_elements(const Buffer *buffer)
{
    return (uint32_t)((buffer->size * sizeof(uint32_t) - buffer->padding) /
                      element_bytes(buffer->type));
}

bool buffer_set_elements(Buffer *buffer, uint64_t count)
{
    uint64_t bytes = count * element_bytes(buffer->type), words = ceil_div(bytes, sizeof(uint32_t));
    buffer->size = (uint32_t)words;
    buffer->padding = (uint8_t)(words * sizeof(uint32_t) - bytes);
    return count <= UINT32_MAX && words <= UINT32_MAX;
}

uint32_t element_at(const Buffer *buffer, uint32_t word)
{
    return (uint32_t)(word * sizeof(uint32_t) / element_bytes(buffer->type));
}

const char *element_name(Arena *arena, const Buffer *buffer, uint32_t index)
{
    if (buffer->columns)
        return arena_printf(arena, "%s[%u][%u]", buffer->name, index / buffer->columns,
                            index % buffer->columns);
    return arena_printf(arena, "%s[%u]", buffer->name, index);
}

const char *element_noun(const Buffer *buffer)
{
    return element_bytes(buffer->type) == sizeof(uint32_t) ? "word" : "element";
}

uint32_t unpacked_count(WordType type, const Words *unpacked)
{
    return unpacked->count / (unpacked_type(type) == TYPE_UINT64 ? 2 : 1);
}

void buffer_fill(const State *state, const Buffer *buffer, const BufferPiece *pieces)
{
    size_t bytes = element_bytes(buffer->type);
    for (const BufferPiece *piece = pieces; piece; piece = piece->next) {
        Words unpacked = piece->unpacked;
        if (unpacked.count == 0)
            continue;
        uint32_t *words = state_buffer(state, buffer);
        if (bytes >= sizeof *words)
            memcpy(words + piece->first * (bytes / sizeof *words), unpacked.items,
                   unpacked.count * sizeof *words);
        else
            for (uint32_t i = 0; i < unpacked.count; i++)
                element_set(buffer->type, words, (size_t)piece->first + i, unpacked.items[i]);
    }
}

Words buffer_unpack(Arena *arena, const State *state, const Buffer *buffer)
{
    WordType type = element_bytes(buffer->type) < sizeof(uint32_t) ? buffer->type : TYPE_UINT;
    uint32_t count = type == TYPE_UINT ? buffer->size : buffer_elements(buffer);
    Words unpacked = {NEW_ARRAY(arena, uint32_t, count), count, count};
    for (uint32_t i = 0; i < count; i++)
        unpacked.items[i] = (uint32_t)element_get(type, state_buffer(state, buffer), i);
    return unpacked;
}
