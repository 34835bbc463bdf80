/* Reads the takehome machine's JSON programs, as a stream. */
#include <string.h>

#include "sim/program/check.h"
#include "sim/program/takehome_scan.h"
#include "sim/program/vasm.h"
#include "sim/support/json_reader.h"

#define OPERATORS(engine, V)                                                                     \
    {engine, "+", OP_##V##ADD}, {engine, "-", OP_##V##SUB}, {engine, "*", OP_##V##MUL},          \
        {engine, "^", OP_##V##XOR}, {engine, "&", OP_##V##AND}, {engine, "|", OP_##V##OR},       \
        {engine, "<<", OP_##V##SHL}, {engine, ">>", OP_##V##SHR}, {engine, "<", OP_##V##LT},     \
        {engine, "==", OP_##V##EQ}, {engine, "//", OP_##V##DIV}, {engine, "cdiv", OP_##V##CDIV}, \
    {                                                                                            \
        engine, "%", OP_##V##REM                                                                 \
    }

const Spelling takehome_spellings[] = {
    OPERATORS("alu", ),
    OPERATORS("valu", V),
    {"valu", "vbroadcast", OP_SPLAT},
    {"valu", "multiply_add", OP_VMADD},
    {"load", "const", OP_CONST},
    {"load", "load", OP_LOAD},
    {"load", "load_offset", OP_LOAD_OFFSET},
    {"load", "vload", OP_VLOAD},
    {"store", "store", OP_STORE},
    {"store", "vstore", OP_VSTORE},
    {"flow", "select", OP_SELECT},
    {"flow", "vselect", OP_VSELECT},
    {"flow", "add_imm", OP_ADD_IMM},
    {"flow", "coreid", OP_COREID},
    {"flow", "trace_write", OP_TRACE_WRITE},
    {"flow", "jump", OP_JUMP},
    {"flow", "jump_indirect", OP_JUMP_INDIRECT},
    {"flow", "cond_jump", OP_COND_JUMP},
    {"flow", "cond_jump_rel", OP_COND_JUMP_REL},
    {"flow", "pause", OP_PAUSE},
    {"flow", "halt", OP_HALT},
    {NULL, NULL, OP_NONE},
};

static const char *const engine_names[] = {"alu", "valu", "load", "store", "flow", "debug"};

enum { DEBUG_ENGINE = 5, UNKNOWN_ENGINE, LONGEST_QUOTED = 40 };

/* What the tokens at each depth are. */
enum { AT_PROGRAM, AT_BUNDLE, AT_ENGINE, AT_SLOT, AT_OPERAND };

/* An integer of any size. */
typedef struct {
    int64_t clamped; /* exact up to well past the range of a word */
    uint32_t wrapped;
} Integer;

typedef struct {
    Arena *arena;
    Program *program;
    const Control *control;
    Diags *diags;
    uint32_t problems;
    const char *directives;

    /* Tokens come in order, so lines are counted only once. */
    uint32_t line;
    size_t line_start, line_end;

    unsigned engine, engines_named;
    const Spelling *engine_spellings;

    /* The slot being read. */
    Location at;
    uint32_t items;
    const Spelling *spelling; /* NULL once it has been refused */
    Integer operands[MOST_OPERANDS];
    bool is_comment, is_directives, is_names;
} TakehomeReader;

static Location locate(TakehomeReader *r, const JsonToken *token)
{
    const Source *source = r->program->source;
    while (token->offset >= r->line_end) {
        r->line++;
        r->line_start = r->line_end;
        r->line_end += strcspn(source->text + r->line_end, "\n") + 1;
    }
    return (Location){source, r->line, (uint32_t)(token->offset - r->line_start + 1)};
}

static uint32_t bundle_index(const TakehomeReader *r)
{
    return r->program->bundles.count - 1;
}

static const char *quoted(const TakehomeReader *r, const JsonToken *token)
{
    return arena_strndup(r->arena, token->text, MIN(token->size, LONGEST_QUOTED));
}

static bool expected(TakehomeReader *r, const JsonToken *token, const char *what)
{
    return diag_unreadable(r->diags, locate(r, token), "expected %s, but found %s", what,
                           json_kind_name(token->kind));
}

static void refuse(TakehomeReader *r, Location at, const char *format, ...) PRINTF_LIKE(3);

/* Leaves the slot out, so that reading can go on to the next problem. */
static void refuse(TakehomeReader *r, Location at, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    diag_vadd(r->diags, DIAG_INVALID, at, format, args);
    va_end(args);
    r->problems++;
    r->spelling = NULL;
}

static bool on_bundle(TakehomeReader *r, const JsonToken *token)
{
    if (token->kind == JSON_END)
        return true;
    program_add_bundle(r->arena, r->program);
    LAST(&r->program->bundles).cost = 0;
    LAST(&r->program->bundles).missing = token->kind == JSON_NULL;
    r->engines_named = 0;
    if (token->kind == JSON_OBJECT || token->kind == JSON_NULL)
        return true;
    expected(r, token, "an object of engines, or null");
    return diag_remedy(r->diags, "%s",
                       token->kind == JSON_NUMBER
                           ? "a memory image goes after the program, as --in memory=FILE"
                           : "a bundle looks like {\"alu\": [[\"+\", 0, 1, 2]]}");
}

static bool on_engine(TakehomeReader *r, const JsonToken *token)
{
    if (token->kind != JSON_KEY)
        return token->kind == JSON_ARRAY || token->kind == JSON_END ||
               expected(r, token, "a list of slots");
    for (r->engine = 0; r->engine < UNKNOWN_ENGINE; r->engine++)
        if (json_text_is(token, engine_names[r->engine]))
            break;
    if (r->engine == UNKNOWN_ENGINE) {
        refuse(r, locate(r, token), "there is no engine '%s'", quoted(r, token));
        diag_suggest(r->diags, quoted(r, token), engine_names, COUNT_OF(engine_names));
        return true;
    }
    if (r->engines_named >> r->engine & 1) {
        diag_unreadable(r->diags, locate(r, token), "'%s' is named twice", quoted(r, token));
        return diag_remedy(r->diags, "put all of an engine's slots in one list");
    }
    r->engines_named |= 1U << r->engine;
    if (r->engine == DEBUG_ENGINE)
        return true;
    LAST(&r->program->bundles).cost = 1;
    r->engine_spellings = takehome_spellings;
    while (strcmp(r->engine_spellings->engine, engine_names[r->engine]) != 0)
        r->engine_spellings++;
    return true;
}

static bool on_this_engine(const TakehomeReader *r, const Spelling *spelling)
{
    return spelling->engine && strcmp(spelling->engine, engine_names[r->engine]) == 0;
}

static void refuse_opcode(TakehomeReader *r, const JsonToken *token)
{
    refuse(r, locate(r, token), "engine '%s' has no operation '%s'", engine_names[r->engine],
           quoted(r, token));
    const char *opcodes[COUNT_OF(takehome_spellings)];
    size_t count = 0;
    for (const Spelling *s = takehome_spellings; s->engine; s++) {
        if (json_text_is(token, s->opcode)) {
            diag_remedy(r->diags, "it belongs to engine '%s'", s->engine);
            return;
        }
        if (on_this_engine(r, s))
            opcodes[count++] = s->opcode;
    }
    /* Every symbol is one edit from every other, so those get the whole list. */
    diag_suggest(r->diags, token->size > 2 ? quoted(r, token) : "", opcodes, count);
}

static bool on_opcode(TakehomeReader *r, const JsonToken *token)
{
    if (token->kind != JSON_STRING)
        return expected(r, token, "an opcode in quotes");
    r->spelling = r->engine_spellings;
    while (r->spelling->engine && !json_text_is(token, r->spelling->opcode))
        r->spelling++;
    if (!on_this_engine(r, r->spelling))
        refuse_opcode(r, token);
    return true;
}

static bool parse_wide_integer(const JsonToken *token, Integer *integer)
{
    const int64_t clamp = (int64_t)1 << 58;
    bool negative = token->text[0] == '-';
    Integer n = {0};
    for (size_t i = negative; i < token->size; i++) {
        uint32_t digit = (uint32_t)(token->text[i] - '0');
        if (digit > 9)
            return false;
        n = (Integer){MIN(n.clamped * 10 + digit, clamp), n.wrapped * 10 + digit};
    }
    *integer = negative ? (Integer){-n.clamped, -n.wrapped} : n;
    return true;
}

static bool on_operand(TakehomeReader *r, const JsonToken *token)
{
    if (token->kind == JSON_END)
        return true;
    uint32_t item = r->items++;
    if (item == 0)
        return on_opcode(r, token);
    Integer integer;
    if (!r->spelling)
        return true;
    if (token->kind != JSON_NUMBER || !parse_wide_integer(token, &integer))
        refuse(r, locate(r, token), "operand %u of '%s' must be an integer, not %s", item,
               r->spelling->opcode,
               token->kind == JSON_NUMBER ? "a fraction" : json_kind_name(token->kind));
    else if (item <= MOST_OPERANDS)
        r->operands[item - 1] = integer;
    return true;
}

static uint32_t scratch_address(TakehomeReader *r, int64_t address)
{
    if ((address < 0 || address > UINT32_MAX) && r->spelling)
        refuse(r, r->at, "'%s' has a %s scratch address", r->spelling->opcode,
               address < 0 ? "negative" : "far too large");
    return (uint32_t)address;
}

/* Any target past the end stops the machine, so all large ones are alike. */
static uint32_t absolute_target(TakehomeReader *r, Op op, int64_t operand)
{
    int64_t target = operand + (op == OP_COND_JUMP_REL ? bundle_index(r) + 1 : 0);
    if (target < 0 && r->spelling)
        refuse(r, r->at, "'%s' has a negative jump target", r->spelling->opcode);
    return (uint32_t)MIN(target, UINT32_MAX);
}

/* It fills the slot in its place, because copying one that was just written stalls the host. */
static void fill_slot(TakehomeReader *r, Op op, Slot *slot)
{
    const Integer *operand = r->operands;
    int64_t shift = op == OP_LOAD_OFFSET ? operand[2].clamped : 0;
    slot->op = (uint8_t)op;
    slot->origin = r->program->origins.count;
    if (op_info[op].result)
        slot->dest = scratch_address(r, operand++->clamped + shift);
    for (unsigned k = 0; k < op_info[op].source_count; k++)
        slot->source[k] = scratch_address(r, operand++->clamped + shift);
    if (op_is(op, OPF_LITERAL))
        slot->literal =
            op_is(op, OPF_JUMPS) ? absolute_target(r, op, operand->clamped) : operand->wrapped;
}

static bool end_slot(TakehomeReader *r)
{
    if (r->items == 0)
        refuse(r, r->at, "a slot is empty: it needs an opcode");
    if (!r->spelling)
        return true;
    Op op = r->spelling->op;
    uint32_t wanted = (op_info[op].result ? 1U : 0U) + op_info[op].source_count +
                      (op_is(op, OPF_LITERAL) || op == OP_LOAD_OFFSET);
    if (r->items - 1 != wanted) {
        refuse(r, r->at, "'%s' takes %s, not %u", r->spelling->opcode,
               counted(r->arena, wanted, "operand"), r->items - 1);
        return true;
    }
    if (r->program->slots.count >= control_limit(r->control, LIMIT_OPERATIONS))
        return control_refuse(r->control, LIMIT_OPERATIONS, r->at, r->diags);
    PUSH(r->arena, &r->program->slots, (Slot){0});
    fill_slot(r, op, &LAST(&r->program->slots));
    if (!r->spelling) {
        r->program->slots.count--;
        return true;
    }
    LAST(&r->program->bundles).slot_count++;
    PUSH(r->arena, &r->program->origins,
         (Origin){.line = r->at.line, .column = r->at.column, .inst = NONE});
    return true;
}

static bool on_slot(TakehomeReader *r, const JsonToken *token)
{
    if (token->kind == JSON_END)
        return end_slot(r);
    r->at = locate(r, token);
    r->items = 0;
    return token->kind == JSON_ARRAY || expected(r, token, "a slot, such as [\"+\", 2, 0, 1]");
}

static void name_value(TakehomeReader *r, uint32_t index, const JsonToken *token)
{
    if (token->kind != JSON_STRING || index >= LAST(&r->program->bundles).slot_count)
        return;
    Text text = {.arena = r->arena};
    text_printable(&text, token->text, token->size);
    const Slot *slot = bundle_slots(r->program, bundle_index(r)) + index;
    r->program->origins.items[slot->origin].name = text.size ? text_string(&text) : NULL;
}

/* Debug slots may hold anything. Only ["comment", TEXT], names and directives mean something here.
 */
static void on_debug(TakehomeReader *r, const JsonToken *token)
{
    if (token->depth == AT_SLOT)
        r->items = 0;
    if (token->depth != AT_OPERAND || token->kind == JSON_END)
        return;
    uint32_t item = r->items++;
    if (item == 0) {
        r->is_names = json_text_is(token, TAKEHOME_NAMES);
        r->program->debug_slots += !r->is_names;
        r->is_comment = json_text_is(token, "comment");
        r->is_directives = json_text_is(token, TAKEHOME_DIRECTIVES);
    } else if (r->is_names) {
        name_value(r, item - 1, token);
    } else if (item == 1 && token->kind == JSON_STRING && r->is_directives) {
        r->program->debug_slots--;
        r->directives = arena_strndup(r->arena, token->text, token->size);
    } else if (item == 1 && token->kind == JSON_STRING && r->is_comment) {
        Text text = {.arena = r->arena};
        text_printable(&text, token->text, token->size);
        PUSH(r->arena, &r->program->comments, (Remark){bundle_index(r), text_string(&text)});
    }
}

static bool dispatch(TakehomeReader *r, const JsonToken *token)
{
    if (token->depth >= AT_SLOT && r->engine >= DEBUG_ENGINE) {
        on_debug(r, token);
        return true;
    }
    switch (token->depth) {
    case AT_PROGRAM:
        return token->kind == JSON_ARRAY || token->kind == JSON_END ||
               expected(r, token, "a program: a list of bundles");
    case AT_BUNDLE:
        return on_bundle(r, token);
    case AT_ENGINE:
        return (r->engine == DEBUG_ENGINE && token->kind != JSON_KEY) || on_engine(r, token);
    case AT_SLOT:
        return on_slot(r, token);
    case AT_OPERAND:
        return on_operand(r, token);
    default:
        return true; /* inside an operand that was refused */
    }
}

/* Puts the bundle's index in front of the messages from `first` on. */
static void name_bundle(TakehomeReader *r, uint32_t first)
{
    for (uint32_t i = first; r->program->bundles.count && i < r->diags->list.count; i++) {
        Diag *diag = &r->diags->list.items[i];
        diag->message =
            arena_printf(r->diags->arena, "bundle %u: %s", bundle_index(r), diag->message);
    }
}

typedef struct {
    TakehomeReader reader;
    BundleScanner scanner;
    bool stopped;
} Visit;

/* After a step that began with `reported` messages. */
static bool goes_on(Visit *v, uint32_t reported, bool step_succeeded)
{
    v->stopped = !step_succeeded || v->reader.problems >= MOST_PROBLEMS_SHOWN;
    if (v->reader.diags->list.count != reported)
        name_bundle(&v->reader, reported);
    return !v->stopped;
}

static bool visit(void *context, const JsonToken *token)
{
    Visit *v = context;
    uint32_t reported = v->reader.diags->list.count;
    return goes_on(v, reported, dispatch(&v->reader, token));
}

static bool add_plain_slot(TakehomeReader *r, const PlainSlot *slot)
{
    r->at = locate(r, &(JsonToken){.offset = slot->offset});
    r->spelling = slot->spelling;
    r->items = 1 + slot->operand_count;
    for (uint32_t i = 0; i < slot->operand_count; i++)
        r->operands[i] = (Integer){slot->operands[i], (uint32_t)slot->operands[i]};
    return end_slot(r);
}

static bool read_plain_bundles(void *context, size_t *offset)
{
    Visit *v = context;
    TakehomeReader *r = &v->reader;
    while (scan_plain_bundle(&v->scanner, r->program->source, offset)) {
        program_add_bundle(r->arena, r->program);
        LAST(&r->program->bundles).cost = v->scanner.names_engine;
        for (uint32_t i = 0; i < v->scanner.slot_count; i++) {
            uint32_t reported = r->diags->list.count;
            if (!goes_on(v, reported, add_plain_slot(r, &v->scanner.slots[i])))
                return false;
        }
    }
    return true;
}

static bool read_directives(TakehomeReader *r)
{
    Program *program = r->program;
    Source *source = NEW(r->arena, Source);
    *source = (Source){.name = arena_printf(r->arena, "%s (its vasm slot)", program->source->name),
                       .text = r->directives,
                       .size = strlen(r->directives)};
    Program header = {.machine = program->machine, .source = source};
    if (!vasm_read(r->arena, &header, r->control, r->diags))
        return false;
    program->layout = header.layout;
    program->names = header.names;
    program->data = header.data;
    return true;
}

/* Growing the arrays step by step would touch twice the memory. Past MOST_RESERVED slots, the
 * system moves them without copying. */
static void reserve_slots(Arena *arena, Program *program)
{
    enum { LEAST_USUAL_SLOT_BYTES = 16, MOST_RESERVED = 1 << 16 };
    uint32_t count = (uint32_t)MIN(program->source->size / LEAST_USUAL_SLOT_BYTES, MOST_RESERVED);
    program->slots.items = arena_grow(arena, NULL, 0, count, sizeof(Slot));
    program->origins.items = arena_grow(arena, NULL, 0, count, sizeof(Origin));
    program->slots.capacity = program->origins.capacity = count;
}

bool takehome_read(Arena *arena, Program *program, const Control *control, Diags *diags)
{
    reserve_slots(arena, program);
    Visit v = {.reader = {.arena = arena, .program = program, .control = control, .diags = diags}};
    if (json_read_with_shortcut(arena, program->source, visit, read_plain_bundles, &v, diags))
        return !v.reader.problems && (!v.reader.directives || read_directives(&v.reader));
    if (!v.stopped)
        name_bundle(&v.reader, diags->list.count - 1);
    return false;
}
