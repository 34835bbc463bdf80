#include "sched/job/compare_slots.h"

#include "sched/job/last_write.h"
#include "sim/program/format.h"
#include "sim/program/slot_text.h"
#include "sim/run/stepper.h"
#include "sim/support/json_reader.h"
#include "sim/support/map.h"
#include "sim/support/numbers.h"
#include "sim/support/source.h"

/* One word that a slot compares. */
typedef struct {
    uint32_t bundle, address;
    uint32_t key;
    size_t offset; /* of the slot, in the program's file */
} ComparedWord;

typedef struct {
    Arena *arena;
    const Program *program;
    const Source *values;
    Diags *diags;
    Interner keys;             /* spelt without regard to the files' spacing and escapes */
    Words expected;            /* by key; those from its count on are not in the file */
    ARRAY(ComparedWord) words; /* by bundle */
    uint32_t *first_word;      /* by bundle */

    /* While reading. */
    Text key;
    bool key_separates; /* its next item needs a comma */
    size_t offset;      /* of the pair or slot */
    uint32_t item;      /* the items of that so far */
    uint32_t pair_key;
    uint32_t bundles, address;
    uint32_t slot_start; /* in `words` */
    bool in_debug, is_compare, is_vector;
} CompareSlots;

static bool opens(const JsonToken *token)
{
    return token->kind == JSON_ARRAY || token->kind == JSON_OBJECT;
}

/* Adds a token to the key that starts at `depth`. Returns its number once it is whole, or NONE. */
static uint32_t spell_key(CompareSlots *c, const JsonToken *token, uint32_t depth)
{
    if (token->depth == depth && token->kind != JSON_END)
        c->key.size = c->key_separates = false;
    if (c->key_separates && token->kind != JSON_END)
        text_puts(&c->key, ", ");
    c->key_separates = !opens(token);
    const char *quote = token->kind == JSON_STRING || token->kind == JSON_KEY ? "\"" : "";
    text_puts(&c->key, opens(token) ? "[" : token->kind == JSON_END ? "]" : quote);
    if (token->kind == JSON_NULL)
        text_puts(&c->key, "null");
    else if (!opens(token) && token->kind != JSON_END)
        text_append(&c->key, token->text, token->size);
    text_puts(&c->key, quote);
    return token->depth == depth && !opens(token) ? intern(&c->keys, c->key.bytes, c->key.size)
                                                  : NONE;
}

static const char *key_text(const CompareSlots *c, uint32_t key)
{
    Text text = {.arena = c->arena};
    text_printable(&text, c->keys.keys.items[key].bytes, c->keys.keys.items[key].size);
    return text_string(&text);
}

static bool refuse_values(const CompareSlots *c, size_t offset)
{
    diag_unreadable(c->diags, source_location(c->values, offset),
                    "expected a list of [KEY, VALUE] pairs, where each value is a 32-bit integer");
    return diag_remedy(c->diags, "in Python: json.dump(list(value_trace.items()), file)");
}

static bool add_value(CompareSlots *c, const JsonToken *token)
{
    uint32_t value = 0;
    if (token->kind != JSON_NUMBER || !parse_word(token->text, token->size, &value))
        return refuse_values(c, token->offset);
    if (c->pair_key == c->expected.count)
        PUSH(c->arena, &c->expected, value);
    return c->expected.items[c->pair_key] == value ||
           diag_unreadable(c->diags, source_location(c->values, c->offset),
                           "the key %s has two different values", key_text(c, c->pair_key));
}

static bool visit_values(void *context, const JsonToken *token)
{
    enum { AT_PAIR = 1, AT_ITEM };
    CompareSlots *c = context;
    if (token->depth == AT_PAIR && token->kind == JSON_END)
        return c->item == 2 || refuse_values(c, c->offset);
    if (token->depth <= AT_PAIR) {
        c->offset = token->offset;
        c->item = 0;
        return token->kind == JSON_ARRAY || token->kind == JSON_END || refuse_values(c, c->offset);
    }
    if (c->item > 0)
        return c->item++ == 1 ? add_value(c, token) : refuse_values(c, token->offset);
    c->pair_key = spell_key(c, token, AT_ITEM);
    c->item = c->pair_key != NONE;
    return true;
}

/* What the tokens of a program are, by their depth. */
enum { AT_BUNDLE = 1, AT_ENGINE, AT_SLOT, AT_OPERAND, AT_LANE };

static bool refuse_slot(const CompareSlots *c)
{
    return diag_invalid(c->diags, source_location(c->program->source, c->offset),
                        "bundle %u: '%s' takes a scratch address and %s, within scratch",
                        c->bundles - 1, c->is_vector ? "vcompare" : "compare",
                        c->is_vector ? "a list of one key for each lane" : "a key");
}

static bool add_key_token(CompareSlots *c, const JsonToken *token, uint32_t depth)
{
    uint32_t key = spell_key(c, token, depth);
    if (key == NONE)
        return true;
    PUSH(c->arena, &c->words, (ComparedWord){c->bundles - 1, c->address, key, c->offset});
    return c->address++ < c->program->machine->scratch || refuse_slot(c);
}

/* Like the machine's own simulator, this ignores any operands after the keys. */
static bool visit_operand(CompareSlots *c, const JsonToken *token)
{
    uint32_t item = c->item;
    c->item += token->depth == AT_OPERAND && !opens(token);
    if (item == 0) {
        bool named = token->depth == AT_OPERAND && token->kind == JSON_STRING;
        c->is_vector = named && json_text_is(token, "vcompare");
        c->is_compare = c->is_vector || (named && json_text_is(token, "compare"));
    }
    if (!c->is_compare || item == 0 || item > 2)
        return true;
    if (item == 1) {
        c->slot_start = c->words.count;
        return (token->kind == JSON_NUMBER && parse_word(token->text, token->size, &c->address)) ||
               refuse_slot(c);
    }
    if (!c->is_vector || token->depth > AT_OPERAND)
        return add_key_token(c, token, c->is_vector ? AT_LANE : AT_OPERAND);
    bool whole =
        token->kind == JSON_END && c->words.count - c->slot_start == c->program->machine->lanes;
    return token->kind == JSON_ARRAY || whole || refuse_slot(c);
}

static bool visit_program(void *context, const JsonToken *token)
{
    CompareSlots *c = context;
    c->bundles += token->depth == AT_BUNDLE && token->kind != JSON_END;
    if (token->depth == AT_ENGINE && token->kind == JSON_KEY)
        c->in_debug = json_text_is(token, "debug");
    if (!c->in_debug || token->depth < AT_SLOT)
        return true;
    if (token->depth > AT_SLOT)
        return visit_operand(c, token);
    if (token->kind == JSON_END)
        return !c->is_compare || c->item > 2 || refuse_slot(c);
    c->offset = token->offset;
    c->item = 0;
    c->is_compare = false;
    return true;
}

static void index_by_bundle(CompareSlots *c)
{
    uint32_t count = c->program->bundles.count;
    c->first_word = NEW_ARRAY(c->arena, uint32_t, (size_t)count + 1);
    for (uint32_t i = 0; i < c->words.count; i++)
        c->first_word[c->words.items[i].bundle + 1]++;
    for (uint32_t b = 0; b < count; b++)
        c->first_word[b + 1] += c->first_word[b];
}

static bool report_mismatch(const CompareSlots *c, const Stepper *stepper, const State *before,
                            ComparedWord word)
{
    Location at = source_location(c->program->source, word.offset);
    const char *key = key_text(c, word.key);
    if (word.key >= c->expected.count)
        return diag_invalid(c->diags, at, "bundle %u compares with the key %s, which %s lacks",
                            word.bundle, key, c->values->name);
    Text name = {.arena = c->arena};
    word_text(&name, c->program, word.address);
    uint64_t cycle = stepper_cycle(stepper);
    diag_invalid(c->diags, at,
                 "wrong value in bundle %u, cycle %s: %s is %u, but the key %s has %u", word.bundle,
                 with_commas(c->arena, cycle), text_string(&name),
                 stepper->state->scratch[word.address], key, c->expected.items[word.key]);
    WriteQuery query = {SPACE_SCRATCH, word.address, cycle};
    note_last_write(c->program,
                    find_last_write(c->arena, c->program, before, query, stepper->control),
                    text_string(&name), c->diags);
    return false;
}

static bool run_comparing(CompareSlots *c, const State *before, const Control *control,
                          uint64_t *compared)
{
    State *state = state_copy(c->arena, before, c->program->layout.memory_words);
    Stepper *stepper = stepper_new(c->arena, c->program, state, control);
    while (!stepper_done(stepper)) {
        for (uint32_t i = c->first_word[stepper->next]; i < c->first_word[stepper->next + 1]; i++) {
            ComparedWord word = c->words.items[i];
            if (word.key >= c->expected.count ||
                state->scratch[word.address] != c->expected.items[word.key])
                return report_mismatch(c, stepper, before, word);
            ++*compared;
        }
        if (!stepper_continues(stepper, c->diags) || !stepper_step(stepper, NULL, c->diags))
            return false;
    }
    return true;
}

static bool check(CompareSlots *c, const State *before, const Control *control, uint64_t *compared)
{
    const Source *source = c->program->source;
    if (!json_read(c->arena, c->values, visit_values, c, c->diags) ||
        (program_is_json(source) && !json_read(c->arena, source, visit_program, c, c->diags)))
        return false;
    index_by_bundle(c);
    if (c->words.count && !run_comparing(c, before, control, compared))
        return false;
    if (*compared)
        return true;
    diag_unreadable(c->diags, (Location){source, 0, 0},
                    "--values has nothing to check: no compare or vcompare slot ran");
    return diag_remedy(c->diags, "export the program with its debug slots; a re-pack drops them");
}

bool check_compare_slots(Arena *arena, const Program *program, const State *before,
                         const Source *values, const Control *control, uint64_t *compared,
                         Diags *diags)
{
    Arena *tmp = arena_child(arena);
    CompareSlots c = {tmp, program, values, diags, .keys.map.arena = tmp, .key.arena = tmp};
    *compared = 0;
    bool right = check(&c, before, control, compared);
    arena_free(tmp);
    return right;
}
