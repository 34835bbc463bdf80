#include "sched/graph/dot_unknown.h"

#include <limits.h>
#include <stdlib.h>

#include "sched/graph/dot_doubts.h"
#include "sim/machine/aliases.h"
#include "sim/support/map.h"
#include "sim/support/text.h"
#include "sim/support/yaml_tree.h"

/* What is beyond these is left to the default. */
enum { MOST_ALIASES = 1000, LONGEST_ALIAS = 200 };

typedef struct {
    const char *name;
    Op lacking; /* what the name means, or OP_NONE */
    uint32_t nodes;
} MissingAlias;

typedef ARRAY(MissingAlias) MissingAliases;

/* Whether it survives being printed and read as YAML, which takes some characters for line ends. */
static bool can_be_pasted(Arena *tmp, const char *word)
{
    static const char *const refused[] = {"\xe2\x80\xa8", "\xe2\x80\xa9", "\xef\xbb\xbf",
                                          "\xef\xbf\xbe", "\xef\xbf\xbf"};
    Text printable = {.arena = tmp};
    text_printable(&printable, word, strnlen(word, LONGEST_ALIAS));
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (strstr(word, refused[i]))
            return false;
    return strcmp(text_string(&printable), word) == 0;
}

/* The default is first, whether or not any node needs it. */
static MissingAliases find_missing(Arena *tmp, const DotFile *file, const DotOperations *operations)
{
    MissingAliases missing = {0};
    Interner names = {.map.arena = tmp};
    intern_lower_case(&names, DEFAULT_ALIAS);
    PUSH(tmp, &missing, (MissingAlias){DEFAULT_ALIAS, OP_NONE, 0});
    for (uint32_t i = 0; i < operations->count; i++) {
        Meaning meaning = operations->items[i].meaning;
        if (!dot_needs_alias(file, &operations->items[i]))
            continue;
        uint32_t index = 0;
        if (meaning.word && can_be_pasted(tmp, meaning.word))
            index = intern_lower_case(&names, meaning.word);
        if (index == missing.count)
            PUSH(tmp, &missing, (MissingAlias){meaning.word, meaning.op, 0});
        missing.items[index > MOST_ALIASES && meaning.op == OP_NONE ? 0 : index].nodes++;
    }
    return missing;
}

/* The operations that a name suggests, the likeliest first, or NULL. */
static const char *suggested_by(Arena *tmp, const char *name)
{
    static const struct {
        const char *patterns, *operations;
    } hints[] = {
        {"*load* ld* lod lw lh lb lhu lbu memr *read* gather", "load"},
        {"*store* st str stw sth stb sw sh sb memw *write* scatter", "store"},
        {"in out *input* *output* imp exp arg* param* *root entry* exit source sink nop fork "
         "buffer token* register* target* copyfrom* copyto* bb",
         NO_OPERATION},
        {"*sqrt*", "fsqrt div"},
        {"*fmul* *mulf fma* *fmadd*", "fmul mul"},
        {"*fadd* *addf *fsub* *subf", "fadd"},
        {"*fdiv* *divf frem", "fdiv div"},
        {"mac mla *madd*", "madd mul"},
        {"*mul* mpy* \xc3\x97", "mul"},
        {"*div* /", "div"},
        {"mod *rem %", "rem div"},
        {"*sub* neg -", "sub"},
        {"ars asr sar", "sra shr"},
        {"sr rs lsr srl* *shr* *right* >>", "shr"},
        {"sl ls lsl sll* *shl* *shift* rot* <<", "shl"},
        {"*cmp* slt* les gt ge < > <= >= == !=", "lt"},
        {"sel* mux *merge* ?", "select"},
        {"const* movc imm*", "const"},
        {"br* jmp j jal* ret* call", "cond_jump"},
        {"& &&", "and"},
        {"| ||", "or"},
        {"^ ~ ! not", "xor"},
        {"*add* +", "add"},
    };
    if (strcmp(name, "*") == 0)
        return "mul";
    for (size_t i = 0; i < COUNT_OF(hints); i++) {
        Strings patterns = split_at(tmp, hints[i].patterns, " ");
        for (uint32_t k = 0; k < patterns.count; k++)
            if (pattern_matches(patterns.items[k], name))
                return hints[i].operations;
    }
    return NULL;
}

static Strings listed_operations(Arena *tmp, const Machine *machine)
{
    Strings names = {0};
    for (Op op = 0; op < OP_COUNT; op++)
        if (machine->ops[op].engine != NO_ENGINE)
            PUSH(tmp, &names, op_name(machine, op));
    return names;
}

/* NULL if nothing speaks for any operation. */
static const char *guess(Arena *tmp, const Machine *machine, Strings listed, MissingAlias alias)
{
    const char *names = suggested_by(tmp, alias.name);
    if (names && strcmp(names, NO_OPERATION) == 0)
        return names;
    if (alias.lacking != OP_NONE)
        names = arena_printf(tmp, "%s %s", op_name(machine, op_scalar_form(alias.lacking)),
                             names ? names : "");
    if (!names)
        return strlen(alias.name) > 2 ? nearest_name(alias.name, listed.items, listed.count) : NULL;
    Op op = first_listed(tmp, machine, names);
    return op == OP_NONE ? NULL : op_name(machine, op);
}

static const char *yaml_name(Arena *tmp, const char *name)
{
    const char *p = name;
    while (is_name_character(*p))
        p++;
    return *p || strcasecmp(name, "null") == 0 ? yaml_quoted(tmp, name) : name;
}

static void write_alias(Text *out, const Machine *machine, Strings listed, MissingAlias alias)
{
    enum { COMMENT_COLUMN = 28 };
    Arena *tmp = out->arena;
    const char *target = guess(tmp, machine, listed, alias);
    const char *line = arena_printf(tmp, "  %s: %s", yaml_name(tmp, alias.name),
                                    target ? target : listed.items[0]);
    text_printf(out, "%-*s # %s", COMMENT_COLUMN, line, counted(tmp, alias.nodes, "node"));
    if (alias.lacking != OP_NONE)
        text_printf(out, "; the machine lacks %s", op_name(machine, alias.lacking));
    text_puts(out, target ? "\n" : "; a placeholder\n");
}

/* `extends` starts from the folder of its own file, and that may be saved anywhere. */
static const char *base_from_anywhere(Arena *tmp, const char *base)
{
    Strings bundled = machine_names(tmp);
    char *path = NEW_ARRAY(tmp, char, PATH_MAX);
    bool is_file = name_index(base, bundled.items, bundled.count) == NONE && realpath(base, path);
    return is_file ? path : base;
}

static const char *machine_file(Arena *tmp, const Machine *machine, const char *base,
                                MissingAliases missing)
{
    Strings listed = listed_operations(tmp, machine);
    Text text = {.arena = tmp};
    text_printf(&text, "extends: %s\naliases:\n", yaml_name(tmp, base_from_anywhere(tmp, base)));
    for (uint32_t i = 1; i <= missing.count; i++)
        if (missing.items[i % missing.count].nodes)
            write_alias(&text, machine, listed, missing.items[i % missing.count]);
    return text_string(&text);
}

/* The first of the unknown, or else the first that the machine lacks. */
static const DotOperation *first_missing(const DotFile *file, const DotOperations *operations)
{
    const DotOperation *first = NULL;
    for (const DotOperation *o = operations->items; o < operations->items + operations->count; o++)
        if (dot_needs_alias(file, o) && (!first || o->meaning.kind < first->meaning.kind))
            first = o;
    return first;
}

/* Returns how that node alone can be mended. */
static const char *report_first(Arena *tmp, const DotFile *file, const DotOperation *first,
                                const Machine *machine, uint64_t others, Diags *diags)
{
    const char *more = dot_more_like_it(tmp, others);
    if (first->meaning.kind == MEANS_LACKING) {
        machine_refuse(machine, first->meaning.op, file->nodes.items[first->node].token.at, diags);
        return LAST(&diags->list).remedy;
    }
    Location at = dot_operation_location(file, first);
    if (first->setting && first->meaning.word)
        diag_unreadable(diags, at, "node '%s' names '%.*s', which is not an operation%s",
                        first->name, LONGEST_ALIAS, first->meaning.word, more);
    else
        diag_unreadable(diags, at, "node '%s' has no operation%s", first->name, more);
    return "give it one, as in [op=add], or an engine, as in [engine=alu latency=1]";
}

bool dot_report_unknown(Arena *tmp, const DotFile *file, const DotOperations *operations,
                        const Machine *machine, const char *base, Diags *diags)
{
    MissingAliases missing = find_missing(tmp, file, operations);
    uint64_t nodes = 0;
    for (uint32_t i = 0; i < missing.count; i++)
        nodes += missing.items[i].nodes;
    const char *remedy =
        report_first(tmp, file, first_missing(file, operations), machine, nodes - 1, diags);
    if (listed_operations(tmp, machine).count == 0)
        return diag_remedy(diags, "%s", remedy);
    return diag_remedy(diags,
                       "%s. Or save these lines as a new file, check each guess in them, and pass "
                       "it with -m:\n%s",
                       remedy, machine_file(tmp, machine, base, missing));
}
