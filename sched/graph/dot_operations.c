#include "sched/graph/dot_operations.h"

#include "sim/machine/aliases.h"
#include "sim/support/text.h"

typedef struct {
    Arena *arena;
    const DotFile *file;
    const Machine *machine;
    DotOperations found;
    bool only_plain_text;     /* every node is drawn as decoration is */
    bool types_are_not_names; /* some node has a `type`, but its label names the operation */
    uint32_t unnamed;         /* instructions without a result, so far */
} OperationFinder;

static bool is_invisible(const DotNode *node)
{
    return strstr(node->style->value, "invis");
}

/* A caption such as "abs" stays a caption, as it was before the word named an operation. */
static bool may_be_caption(const Machine *machine, const char *label)
{
    if (alias_named(machine, label))
        return false;
    Op op = machine_find_op(machine, label);
    if (op == OP_NONE)
        return true;
    OpGroup group = op_info[op_scalar_form(op)].group;
    return op_is(op, OPF_BYTES | OPF_CROSS_LANE) || group == GROUP_SIGNED || group == GROUP_WIDE ||
           group == GROUP_BITS || group == GROUP_FLOAT;
}

static bool looks_like_decoration(const Machine *machine, const DotNode *node)
{
    return (is_invisible(node) || strcmp(node->shape->value, "plaintext") == 0) &&
           !dot_given(node->engine) && !dot_given(node->op) &&
           may_be_caption(machine, dot_operation_name(node));
}

/* A table in HTML is drawn as plain text, since it brings its own frame. Without an edge, it is
 * more likely a legend. */
static bool is_decoration(const OperationFinder *f, const DotNode *node, bool has_edge)
{
    if (!looks_like_decoration(f->machine, node))
        return false;
    if (!f->found.foreign || is_invisible(node))
        return true;
    if (dot_given(node->opcode) || dot_given(node->type))
        return false;
    if (!dot_operation_setting(node))
        return !f->only_plain_text ||
               !likeliest_word(f->arena, dot_label_lines(f->arena, node), NONE, WORD_PLAIN);
    return !f->only_plain_text && !(has_edge && pattern_matches("<table*", node->label->value));
}

static void choose_reading(OperationFinder *f)
{
    f->only_plain_text = true;
    for (uint32_t v = 0; v < f->file->nodes.count && !f->found.foreign; v++) {
        const DotNode *node = &f->file->nodes.items[v];
        if (looks_like_decoration(f->machine, node))
            continue;
        f->only_plain_text = false;
        f->found.foreign =
            !dot_given(node->engine) && !exact_meaning(f->machine, dot_operation_name(node)).word;
    }
    f->found.foreign |= f->only_plain_text;
}

static Strings one_line(const DotSetting *setting)
{
    return (Strings){(const char **)&setting->value, 1, 0};
}

/* Where a setting is there to name the operation, even a number is a name. */
static Meaning setting_meaning(const OperationFinder *f, const DotSetting *setting)
{
    Meaning meaning = text_meaning(f->arena, f->machine, one_line(setting));
    if (!meaning.word)
        meaning.word = likeliest_word(f->arena, one_line(setting), NONE, WORD_KEY);
    if (!meaning.word)
        meaning.word = setting->value;
    return meaning;
}

/* Not so `type=op` and `type=i32`. */
static bool has_telling_type(const OperationFinder *f, const DotNode *node)
{
    return dot_given(node->type) &&
           (alias_named(f->machine, node->type->value) ||
            likeliest_word(f->arena, one_line(node->type), NONE, WORD_KEY));
}

/* LLVM names its nodes by their addresses, so their values make better names. */
static void add_instructions(OperationFinder *f, DotOperation operation, LlvmInstructions all)
{
    bool keeps_name = all.count == 1 && !pattern_matches("Node0x*", operation.name);
    for (uint32_t i = 0; i < all.count; i++) {
        const LlvmInstruction *instruction = operation.instruction = &all.items[i];
        if (!keeps_name)
            operation.name = instruction->result ? instruction->result
                                                 : arena_printf(f->arena, "%s.%u",
                                                                instruction->opcode, ++f->unnamed);
        operation.meaning = instruction_meaning(f->arena, f->machine, instruction);
        PUSH(f->arena, &f->found, operation);
    }
}

/* `operation` has the exact meaning of the node's label, or of its name if it has no label. */
static void add_described(OperationFinder *f, const DotNode *node, DotOperation operation)
{
    bool labelled = operation.setting != NULL;
    if (has_telling_type(f, node)) {
        Meaning typed = setting_meaning(f, node->type);
        if (typed.kind != MEANS_UNKNOWN || !labelled) {
            operation.setting = node->type;
            operation.meaning = typed;
            PUSH(f->arena, &f->found, operation);
            return;
        }
    }
    Strings lines = dot_label_lines(f->arena, node);
    LlvmInstructions instructions = llvm_instructions(f->arena, lines);
    if (instructions.count) {
        add_instructions(f, operation, instructions);
        return;
    }
    if (lines.count && strcmp(lines.items[0], "<kind:root>") == 0)
        operation.meaning = (Meaning){"root", NULL, MEANS_NOTHING, OP_NONE, READ_AS_LLVM, NONE};
    else
        operation.meaning = text_meaning(f->arena, f->machine, lines);
    f->types_are_not_names |= has_telling_type(f, node) && operation.meaning.word;
    PUSH(f->arena, &f->found, operation);
}

static void add_node(OperationFinder *f, uint32_t index)
{
    const DotNode *node = &f->file->nodes.items[index];
    DotOperation operation = {index, node->name, dot_operation_setting(node), NULL,
                              exact_meaning(f->machine, dot_operation_name(node))};
    f->found.first[index] = f->found.count;
    if (f->found.foreign && !dot_given(node->engine)) {
        if (dot_given(node->op) || dot_given(node->opcode)) {
            operation.setting = dot_given(node->op) ? node->op : node->opcode;
            operation.meaning = setting_meaning(f, operation.setting);
        } else if (!operation.setting || operation.meaning.kind < MEANS_OPERATION) {
            add_described(f, node, operation);
            return;
        }
    }
    PUSH(f->arena, &f->found, operation);
}

/* The line on which the labels that are understood all have their operation, or NONE. */
static uint32_t usual_line(const DotOperations *operations)
{
    uint32_t usual = NONE;
    for (uint32_t i = 0; i < operations->count; i++) {
        uint32_t line = operations->items[i].meaning.line;
        if (line != NONE && usual != NONE && line != usual)
            return NONE;
        usual = MIN(usual, line);
    }
    return usual;
}

/* Finds the word that an alias should have. A name such as `a` or `n7` does not get one. */
static void name_unknown(const OperationFinder *f, DotOperation *operation, uint32_t line)
{
    const DotNode *node = &f->file->nodes.items[operation->node];
    if (has_telling_type(f, node) && !f->types_are_not_names) {
        operation->setting = node->type;
        operation->meaning = setting_meaning(f, node->type);
    } else {
        operation->meaning.word = likeliest_word(f->arena, dot_label_lines(f->arena, node), line,
                                                 operation->setting ? WORD_FILLER : WORD_KEY);
    }
}

static void settle_unknown(const OperationFinder *f)
{
    uint32_t line = usual_line(&f->found);
    for (uint32_t i = 0; i < f->found.count; i++) {
        DotOperation *operation = &f->found.items[i];
        if (operation->meaning.kind != MEANS_UNKNOWN || !dot_needs_alias(f->file, operation))
            continue;
        if (!operation->meaning.word)
            name_unknown(f, operation, line);
        operation->meaning = default_meaning(f->machine, operation->meaning);
    }
}

DotOperations dot_operations(Arena *arena, const DotFile *file, const Machine *machine)
{
    uint32_t count = file->nodes.count;
    OperationFinder f = {arena, file, machine,
                         .found = {NEW_ARRAY(arena, DotOperation, count), 0, count,
                                   words_filled(arena, count, NONE), false}};
    choose_reading(&f);
    const uint32_t *order = dot_node_order(arena, file);
    bool *has_edge = NEW_ARRAY(arena, bool, count);
    for (uint32_t i = 0; i < file->edges.count; i++)
        if (!strstr(file->edges.items[i].style->value, "invis"))
            has_edge[file->edges.items[i].from] = has_edge[file->edges.items[i].to] = true;
    for (uint32_t i = 0; i < count; i++)
        if (!is_decoration(&f, &file->nodes.items[order[i]], has_edge[order[i]]))
            add_node(&f, order[i]);
    settle_unknown(&f);
    return f.found;
}

bool dot_needs_alias(const DotFile *file, const DotOperation *operation)
{
    return operation->meaning.kind < MEANS_OPERATION &&
           !dot_given(file->nodes.items[operation->node].engine);
}

Location dot_operation_location(const DotFile *file, const DotOperation *operation)
{
    return operation->setting ? dot_location(file, operation->setting->value_start)
                              : file->nodes.items[operation->node].token.at;
}
