/* What the machine file says comes before what is built in, and a whole before its parts. */
#include "sched/graph/dot_meaning.h"

#include "sim/machine/aliases.h"
#include "sim/support/text.h"

#define WORD_JOINTS "_.-:"

static const Meaning unknown_meaning = {.kind = MEANS_UNKNOWN, .op = OP_NONE, .line = NONE};

static bool is_listed(const Machine *machine, Op op)
{
    return op != OP_NONE && machine->ops[op].engine != NO_ENGINE;
}

static bool is_usable(Meaning meaning)
{
    return meaning.kind >= MEANS_OPERATION;
}

static Meaning meaning_of(const Machine *machine, const char *word, Op op, ReadingBasis basis)
{
    MeaningKind kind = op == OP_NONE            ? MEANS_NOTHING
                       : is_listed(machine, op) ? MEANS_OPERATION
                                                : MEANS_LACKING;
    return (Meaning){word, NULL, kind, op, basis, NONE};
}

static Meaning alias_meaning(const Machine *machine, const Alias *alias, ReadingBasis basis)
{
    return alias ? meaning_of(machine, alias->name, alias->op, basis) : unknown_meaning;
}

Meaning exact_meaning(const Machine *machine, const char *name)
{
    Op op = machine_find_op(machine, name);
    return op != OP_NONE ? meaning_of(machine, name, op, READ_EXACTLY)
                         : alias_meaning(machine, alias_named(machine, name), READ_EXACTLY);
}

static Meaning pattern_meaning(const Machine *machine, const char *text)
{
    return alias_meaning(machine, alias_matching(machine, text), READ_BY_PATTERN);
}

Meaning default_meaning(const Machine *machine, Meaning unknown)
{
    const Alias *alias = alias_default(machine);
    Meaning meaning = alias_meaning(machine, alias, READ_BY_DEFAULT);
    if (!is_usable(meaning))
        return unknown;
    meaning.word = unknown.word;
    return meaning;
}

Op first_listed(Arena *arena, const Machine *machine, const char *names)
{
    Strings each = split_at(arena, names, " ");
    for (uint32_t i = 0; i < each.count; i++)
        if (is_listed(machine, op_find(each.items[i])))
            return op_find(each.items[i]);
    return OP_NONE;
}

static Meaning llvm_meaning(Arena *arena, const Machine *machine, const char *name)
{
    const char *names = llvm_operations(name);
    if (!names || !*names) {
        Meaning unknown = unknown_meaning;
        unknown.word = names ? name : NULL;
        return unknown;
    }
    Op op = first_listed(arena, machine, names);
    if (op == OP_NONE)
        op = op_find(split_at(arena, names, " ").items[0]);
    return meaning_of(machine, name, op, READ_AS_LLVM);
}

static Meaning name_meaning(Arena *arena, const Machine *machine, const char *name)
{
    Meaning exact = exact_meaning(machine, name);
    if (is_usable(exact) || alias_named(machine, name))
        return exact;
    Meaning other = pattern_meaning(machine, name);
    if (!other.word)
        other = llvm_meaning(arena, machine, name);
    return other.word ? other : exact;
}

/* The one operation among the parts of a word such as i5_load or arith.select. */
static Meaning part_meaning(Arena *arena, const Machine *machine, const char *word)
{
    Strings parts = split_at(arena, word, WORD_JOINTS);
    Meaning found = unknown_meaning;
    for (uint32_t i = 0; i < parts.count; i++) {
        Meaning part = name_meaning(arena, machine, word_stem(arena, parts.items[i]));
        if (is_usable(part) && found.word && part.op != found.op)
            return unknown_meaning;
        found = is_usable(part) && !found.word ? part : found;
    }
    return found;
}

/* The ways to find an operation in a label, in the order in which they are tried. */
typedef enum { AS_FIRST, AS_LINE, IN_FIRST, AS_LATER, AS_HEADING, AS_ALIAS, WAY_COUNT } Way;

static Meaning word_meaning(Arena *arena, const Machine *machine, LabelWord word, Way way)
{
    const char *stem = word_stem(arena, word.text);
    if (way == AS_ALIAS) {
        const Alias *alias = alias_named(machine, word.text);
        return alias_meaning(machine, alias ? alias : alias_named(machine, stem), READ_EXACTLY);
    }
    Meaning whole = name_meaning(arena, machine, word.text);
    if (is_usable(whole) || (way <= AS_LINE && !whole.word))
        return whole;
    Meaning shorter = stem == word.text ? whole : name_meaning(arena, machine, stem);
    if (!shorter.word && !whole.word && way == IN_FIRST)
        shorter = part_meaning(arena, machine, word.text);
    return is_usable(shorter) || !whole.word ? shorter : whole;
}

static bool suits(Way way, LabelWord word, bool is_first)
{
    if (way == AS_FIRST || way == IN_FIRST)
        return is_first;
    if (way == AS_LINE || way == AS_LATER)
        return word.role <= WORD_VALUE && (word.alone || way == AS_LATER);
    return way == AS_ALIAS || word.role == WORD_HEADING;
}

static const char *find_rival(const Machine *machine, LabelWords words, uint32_t chosen, Op op)
{
    for (uint32_t i = 0; i < words.count; i++) {
        Op other = machine_find_op(machine, words.items[i].text);
        if (i != chosen && words.items[i].role == WORD_PLAIN && other != OP_NONE && other != op)
            return words.items[i].text;
    }
    return NULL;
}

static bool is_float_type(const char *word)
{
    static const char *const types[] = {"float", "double", "f16",  "f32",
                                        "f64",   "fp16",   "fp32", "fp64"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcasecmp(word, types[i]) == 0)
            return true;
    return false;
}

/* As in add.f32, "float add" and {add|f32}. */
static bool has_float_type(Arena *arena, LabelWords words, uint32_t chosen)
{
    Strings near = split_at(arena, words.items[chosen].text, WORD_JOINTS);
    if (chosen > 0)
        PUSH(arena, &near, words.items[chosen - 1].text);
    if (chosen + 1 < words.count)
        PUSH(arena, &near, words.items[chosen + 1].text);
    for (uint32_t i = 0; i < near.count; i++)
        if (is_float_type(near.items[i]))
            return true;
    return false;
}

/* An alias stays what it says, and so does an operation whose float form the machine lacks. */
static Op on_floats(Arena *arena, const Machine *machine, Meaning meaning)
{
    if (meaning.basis != READ_BY_WORD || meaning.op == OP_NONE ||
        alias_named(machine, meaning.word))
        return meaning.op;
    Op op = op_find(arena_printf(arena, "f%s", op_name(machine, meaning.op)));
    return is_listed(machine, op) && op_is_float(op) ? op : meaning.op;
}

static Meaning words_meaning(Arena *arena, const Machine *machine, LabelWords words)
{
    uint32_t first = 0;
    while (first < words.count && words.items[first].role != WORD_PLAIN)
        first++;
    for (Way way = 0; way < WAY_COUNT; way++) {
        for (uint32_t i = 0; i < words.count; i++) {
            if (!suits(way, words.items[i], i == first))
                continue;
            Meaning meaning = word_meaning(arena, machine, words.items[i], way);
            if (!meaning.word)
                continue;
            meaning.basis = meaning.basis == READ_EXACTLY ? READ_BY_WORD : meaning.basis;
            meaning.line = LAST(&words).line ? words.items[i].line : NONE;
            meaning.rival = find_rival(machine, words, i, meaning.op);
            if (is_usable(meaning) && has_float_type(arena, words, i))
                meaning.op = on_floats(arena, machine, meaning);
            return meaning;
        }
    }
    return unknown_meaning;
}

Meaning text_meaning(Arena *arena, const Machine *machine, Strings lines)
{
    Text text = {.arena = arena};
    for (uint32_t i = 0; i < lines.count; i++)
        text_printf(&text, "%s%s", i ? " " : "", lines.items[i]);
    Meaning whole = name_meaning(arena, machine, text_string(&text));
    if (is_usable(whole) || (whole.word && alias_named(machine, whole.word)))
        return whole;
    Meaning part = words_meaning(arena, machine, dot_label_words(arena, lines));
    return part.word ? part : whole;
}

const char *likeliest_word(Arena *arena, Strings lines, uint32_t line, WordRole worst)
{
    LabelWords words = dot_label_words(arena, lines);
    const LabelWord *best = NULL;
    unsigned best_rank = 0;
    for (const LabelWord *word = words.items; words.count && word <= &LAST(&words); word++) {
        unsigned rank = word->role == WORD_PLAIN    ? 3U + (word->line == line)
                        : word->role != WORD_FILLER ? 2
                                                    : 1;
        if (word->role <= worst && rank > best_rank) {
            best = word;
            best_rank = rank;
        }
    }
    return best ? word_stem(arena, best->text) : NULL;
}

static Meaning on_vectors(const Machine *machine, Meaning scalar)
{
    Op op = scalar.op == OP_LOAD    ? OP_VLOAD
            : scalar.op == OP_STORE ? OP_VSTORE
                                    : op_vector_form(scalar.op);
    return meaning_of(machine, scalar.word, op, op == scalar.op ? scalar.basis : READ_AS_LLVM);
}

Meaning instruction_meaning(Arena *arena, const Machine *machine,
                            const LlvmInstruction *instruction)
{
    const char *opcode = instruction->opcode, *variant = instruction->variant;
    const char *name = variant ? variant : opcode;
    if (alias_named(machine, name) || alias_named(machine, opcode))
        return exact_meaning(machine, alias_named(machine, name) ? name : opcode);
    Meaning meaning = pattern_meaning(machine, instruction->text);
    if (!meaning.word)
        meaning = name_meaning(arena, machine, name);
    if (!meaning.word)
        meaning.word = name;
    if (variant && meaning.basis == READ_EXACTLY) /* a function that has an operation's name */
        meaning.basis = READ_BY_WORD;
    bool widens = instruction->on_vectors && meaning.basis != READ_BY_PATTERN;
    return widens && meaning.op != OP_NONE ? on_vectors(machine, meaning) : meaning;
}
