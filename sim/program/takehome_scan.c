/* Each function takes a place in the text, and returns the place after what it scans, or NULL. None
 * steps over the NUL at the end. */
#include "sim/program/takehome_scan.h"

enum { MOST_DIGITS = 17 };

typedef struct {
    const char *text;
    size_t size;
} Name;

static inline const char *skip_blanks(const char *at)
{
    while (*at == ' ' || *at == '\n' || *at == '\t')
        at++;
    return at;
}

/* With the blanks before and after it. */
static inline const char *scan_mark(const char *at, char mark)
{
    at = skip_blanks(at);
    return *at == mark ? skip_blanks(at + 1) : NULL;
}

/* A name with an escape in it then matches no spelling. */
static inline const char *scan_name(const char *at, Name *name)
{
    if (*at != '"')
        return NULL;
    name->text = ++at;
    while (*at && *at != '"')
        at++;
    name->size = (size_t)(at - name->text);
    return *at ? at + 1 : NULL;
}

static inline const char *scan_integer(const char *at, int64_t *value)
{
    bool negative = *at == '-';
    const char *first = at += negative;
    uint64_t number = 0;
    for (unsigned digit; (digit = (unsigned)(*at - '0')) <= 9; at++)
        number = number * 10 + digit;
    if (at == first || at - first > MOST_DIGITS || (*first == '0' && at - first > 1))
        return NULL;
    *value = negative ? -(int64_t)number : (int64_t)number;
    return at;
}

static inline bool is_name(const char *spelt, Name name)
{
    size_t i = 0;
    while (i < name.size && spelt[i] == name.text[i])
        i++;
    return i == name.size && !spelt[i];
}

static inline bool spells(const Spelling *spelling, Name engine, Name opcode)
{
    return is_name(spelling->opcode, opcode) && is_name(spelling->engine, engine);
}

static const Spelling *find_spelling(BundleScanner *s, Name engine, Name opcode)
{
    size_t hash = (uint8_t)engine.text[0] * 29U + (uint8_t)opcode.text[0] * 5U + opcode.size;
    const Spelling **recent = &s->recent[hash % SPELLING_BUCKETS];
    if (*recent && spells(*recent, engine, opcode))
        return *recent;
    for (const Spelling *known = takehome_spellings; known->engine; known++)
        if (spells(known, engine, opcode))
            return *recent = known;
    return NULL;
}

static const char *scan_slot(BundleScanner *s, const Source *source, const char *at, Name engine)
{
    if (s->slot_count == MOST_PLAIN_SLOTS || *at != '[')
        return NULL;
    PlainSlot *slot = &s->slots[s->slot_count++];
    slot->offset = (size_t)(at - source->text);
    Name opcode;
    at = scan_name(skip_blanks(at + 1), &opcode);
    slot->spelling = at ? find_spelling(s, engine, opcode) : NULL;
    if (!slot->spelling)
        return NULL;
    for (slot->operand_count = 0; *(at = skip_blanks(at)) == ','; slot->operand_count++) {
        if (slot->operand_count == MOST_OPERANDS)
            return NULL;
        at = scan_integer(skip_blanks(at + 1), &slot->operands[slot->operand_count]);
        if (!at)
            return NULL;
    }
    return scan_mark(at, ']');
}

static bool is_engine(Name name)
{
    for (const Spelling *known = takehome_spellings; known->engine; known++)
        if (is_name(known->engine, name))
            return true;
    return false;
}

/* `named` has a bit for each engine so far, by its first letter. */
static const char *scan_engine(BundleScanner *s, const Source *source, const char *at,
                               uint32_t *named)
{
    Name engine;
    if (!(at = scan_name(at, &engine)) || !(at = scan_mark(at, ':')) || !(at = scan_mark(at, '[')))
        return NULL;
    uint32_t bit = 1U << (uint8_t)engine.text[0] % 32;
    if (*named & bit)
        return NULL;
    *named |= bit;
    if (*at == ']')
        return is_engine(engine) ? skip_blanks(at + 1) : NULL;
    while ((at = scan_slot(s, source, at, engine)) && *at == ',')
        at = skip_blanks(at + 1);
    return at ? scan_mark(at, ']') : NULL;
}

bool scan_plain_bundle(BundleScanner *scanner, const Source *source, size_t *offset)
{
    uint32_t named = 0;
    scanner->slot_count = 0;
    const char *at = scan_mark(source->text + *offset, '{');
    if (at && *at != '}')
        while ((at = scan_engine(scanner, source, at, &named)) && *at == ',')
            at = skip_blanks(at + 1);
    if (!at || !(at = scan_mark(at, '}')) || *at != ',')
        return false;
    scanner->names_engine = named != 0;
    *offset = (size_t)(at + 1 - source->text);
    return true;
}
