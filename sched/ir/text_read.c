/* Reads the IR's text form by recursive descent. A value or a mask may be used before the line
 * that defines it, so operands hold the numbers of symbols until the end. The validator then
 * judges the code, and its verdict is traced back to a line. */
#include <string.h>

#include "sched/ir/profile.h"
#include "sched/ir/text_reader.h"
#include "sched/ir/validate.h"

static bool read_lane(IrReader *r, uint8_t *lane)
{
    uint32_t number;
    bool ok = read_number(r, "a lane", r->code->machine->lanes - 1, &number);
    *lane = (uint8_t)number;
    return ok;
}

static bool read_most(IrReader *r, Location at, Inst *loop)
{
    uint32_t number = 0;
    bool ok = loop->kind == INST_LOOP ? read_number(r, "a bound", UINT16_MAX, &number)
                                      : diag_unreadable(r->diags, at, "only a loop has a bound");
    loop->most = (uint16_t)number;
    return ok;
}

static uint32_t symbol_number(IrReader *r, IrSymbols *table, Span name)
{
    uint32_t number = intern(&table->names, name.text, name.size);
    if (number == table->symbols.count)
        PUSH(r->tmp, &table->symbols, (IrSymbol){NONE, name.at});
    return number;
}

static bool define_symbol(IrReader *r, IrSymbols *table, Span name, uint32_t index)
{
    uint32_t number = symbol_number(r, table, name);
    if (table->symbols.items[number].index != NONE)
        return diag_unreadable(r->diags, name.at, "'%s' is defined twice",
                               table->names.keys.items[number].bytes);
    table->symbols.items[number].index = index;
    return true;
}

/* The index of the buffer that is named next, or NONE. */
static uint32_t read_buffer_name(IrReader *r)
{
    Location at = scan_location(&r->in);
    const char *name = expect_string(r->code->arena, &r->in, "a buffer's name");
    uint32_t index = name ? intern_find(&r->buffers, name, strlen(name)) : NONE;
    if (name && index == NONE) {
        diag_unreadable(r->diags, at, "there is no buffer called '%s'", name);
        diag_remedy(r->diags, "declare it first, as in 'buffer inout x[64]'");
    }
    return index;
}

/* constant = NUMBER | "&" NAME */
static bool read_constant(IrReader *r, const char *what, uint32_t *word)
{
    if (!scan_mark(&r->in, '&'))
        return expect_word(&r->in, what, word);
    uint32_t buffer = read_buffer_name(r);
    if (buffer != NONE)
        *word = r->code->layout.buffers.items[buffer].address;
    return buffer != NONE;
}

/* operand = constant | SYMBOL ["[" NUMBER "]"] */
static bool read_operand(IrReader *r, Operand *operand)
{
    static const char what[] = "a value or a constant";
    Scanner *in = &r->in;
    *operand = constant_operand(0);
    if (*in->at != '%')
        return read_constant(r, what, &operand->id);
    Span symbol;
    if (!expect_symbol(in, what, &symbol))
        return false;
    *operand = value_operand(symbol_number(r, &r->values, symbol));
    if (!scan_mark(in, '['))
        return true;
    operand->kind = OPERAND_LANE;
    return read_lane(r, &operand->lane) && expect_mark(in, ']');
}

/* address = NAME "[" ["@"] operand [("+" | "-") constant] "]" */
static bool read_address(IrReader *r, Inst *inst, Operand *operand)
{
    Scanner *in = &r->in;
    inst->buffer = read_buffer_name(r);
    if (inst->buffer == NONE || !expect_mark(in, '['))
        return false;
    bool absolute = scan_mark(in, '@');
    inst->literal = absolute ? 0 : buffer_extent(r->code, inst).start;
    if (!read_operand(r, operand))
        return false;
    uint32_t offset = 0;
    if (!absolute && is_constant(*operand) && *in->at == ']') { /* x[3] is x[0 + 3] */
        offset = operand->id;
        operand->id = 0;
    }
    bool subtracts = scan_mark(in, '-');
    if ((subtracts || scan_mark(in, '+')) && !read_constant(r, "a constant offset", &offset))
        return false;
    inst->literal += subtracts ? -offset : offset;
    return expect_mark(in, ']');
}

/* resident = NAME "[" NUMBER "]" */
static bool read_resident(IrReader *r, Inst *inst)
{
    Location at = scan_location(&r->in);
    uint32_t index = read_buffer_name(r);
    if (index == NONE)
        return false;
    const Buffer *buffer = &r->code->layout.buffers.items[index];
    if (buffer->role != ROLE_RESIDENT || !buffer->size)
        return diag_unreadable(r->diags, at, "buffer '%s' has no resident words", buffer->name);
    if (!expect_mark(&r->in, '[') || !read_number(r, "an index", buffer->size - 1, &inst->literal))
        return false;
    inst->literal += buffer->address;
    return expect_mark(&r->in, ']');
}

/* arguments = [resident | address] operand... [constant], with commas between them */
static bool read_arguments(IrReader *r, Inst *inst, Operand *operands)
{
    Scanner *in = &r->in;
    bool resident = inst->kind == INST_INPUT || inst->kind == INST_OUTPUT;
    if (resident && !read_resident(r, inst))
        return false;
    for (uint32_t k = 0; k < inst->operand_count; k++) {
        if ((k || resident) && !expect_mark(in, ','))
            return diag_remedy(r->diags, "'%s' takes %s", inst_name(r->code->machine, inst),
                               counted(r->tmp, inst->operand_count, "operand"));
        bool is_address = k == 0 && inst_has(inst, OPF_MEMORY);
        if (!(is_address ? read_address(r, inst, &operands[k]) : read_operand(r, &operands[k])))
            return false;
    }
    if (inst->kind == INST_BREAK && is_digit(*in->at))
        return read_number(r, "a depth", UINT32_MAX, &inst->literal);
    if (!inst_has(inst, OPF_LITERAL))
        return true;
    return (!inst->operand_count || expect_mark(in, ',')) &&
           read_constant(r, "a constant", &inst->literal);
}

static bool read_mask_name(IrReader *r, uint32_t *symbol)
{
    Span name;
    if (!expect_name(&r->in, "a mask's name", &name))
        return false;
    *symbol = symbol_number(r, &r->masks, name);
    return true;
}

/* The keys of annotations: X(id, name, whether "=" and a value follow). An instruction's come
 * first, and then those of a mask. */
#define ANNOTATIONS(X)                   \
    X(AT, "at", true)                    \
    X(NAME, "name", true)                \
    X(STEP, "step", true)                \
    X(COUNT, "count", true)              \
    X(MOST, "most", true)                \
    X(ENTERED, "entered", true)          \
    X(ROUNDS, "rounds", true)            \
    X(MASK, "mask", true)                \
    X(GUARD, "guard", false)             \
    X(HARMLESS, "harmless", false)       \
    X(INDEPENDENT, "independent", false) \
    X(ANTI_ONLY, "anti_only", false)     \
    X(LABEL, "label", true)              \
    X(ACTIVE, "active", true)            \
    X(VOLATILE, "volatile", false)       \
    X(OBJECT, "object", true)            \
    X(REQUEST, "request", true)          \
    X(LANE, "lane", true)                \
    X(OUTER, "outer", true)              \
    X(NEGATED, "negated", false)         \
    X(LOST, "lost", false)               \
    X(OFF, "off", true)

#define AS_ANNOTATION(id, name, valued) ANNOTATION_##id,
#define AS_ANNOTATION_NAME(id, name, valued) name,
#define AS_ANNOTATION_VALUED(id, name, valued) valued,
typedef enum { ANNOTATIONS(AS_ANNOTATION) } Annotation;
static const char *const annotation_names[] = {ANNOTATIONS(AS_ANNOTATION_NAME)};
static const bool annotation_valued[] = {ANNOTATIONS(AS_ANNOTATION_VALUED)};

static bool read_position(IrReader *r, Inst *inst)
{
    inst->column = 0;
    return read_number(r, "a line", UINT32_MAX, &inst->line) &&
           (!scan_mark(&r->in, ':') || read_number(r, "a column", UINT32_MAX, &inst->column));
}

static bool read_activity(IrReader *r, Inst *inst)
{
    uint32_t activity =
        expect_choice(&r->in, "an activity", ir_activity_names, COUNT_OF(ir_activity_names));
    inst->activity = activity & 3;
    return activity != NONE;
}

static bool read_profile_note(IrReader *r, Annotation key, Location at, Inst *inst)
{
    bool share = key == ANNOTATION_ENTERED;
    if (inst->kind != INST_LOOP && !(share && inst->kind == INST_IF))
        return diag_unreadable(r->diags, at, "only a loop%s has '%s'", share ? " or an if" : "",
                               annotation_names[key]);
    uint32_t number = 0;
    if (!read_number(r, share ? "a percentage" : "a count", share ? 100 : INT32_MAX, &number))
        return false;
    if (share)
        inst->bias = bias_of((double)number / 100);
    else
        inst->rounds = (float)number;
    return true;
}

/* What a line defines: an instruction, or else a mask. */
typedef struct {
    bool is_mask;
    Inst inst;
    MaskEntry mask;
} IrLine;

static bool read_annotation(IrReader *r, Annotation key, Location at, IrLine *line)
{
    Inst *inst = &line->inst;
    switch (key) {
    case ANNOTATION_AT:
        return read_position(r, inst);
    case ANNOTATION_NAME:
        inst->name = expect_string(r->code->arena, &r->in, "a name");
        return inst->name;
    case ANNOTATION_STEP:
        return read_number(r, "a step", UINT32_MAX, &inst->step);
    case ANNOTATION_COUNT:
        return inst->kind == INST_LOOP ? read_number(r, "a count", NONE - 1, &inst->literal)
                                       : diag_unreadable(r->diags, at, "only a loop has a count");
    case ANNOTATION_MOST:
        return read_most(r, at, inst);
    case ANNOTATION_ENTERED:
    case ANNOTATION_ROUNDS:
        return read_profile_note(r, key, at, inst);
    case ANNOTATION_MASK:
        return read_mask_name(r, &inst->mask);
    case ANNOTATION_GUARD:
        inst->guard = true;
        break;
    case ANNOTATION_HARMLESS:
        inst->harmless = true;
        break;
    case ANNOTATION_INDEPENDENT:
        inst->independent = true;
        return inst->kind == INST_LOOP ||
               diag_unreadable(r->diags, at, "only a loop can be independent");
    case ANNOTATION_ANTI_ONLY:
        inst->anti_only = true;
        return inst->kind == INST_LOOP ||
               diag_unreadable(r->diags, at, "only a loop can be anti_only");
    case ANNOTATION_LABEL:
        return inst->kind == INST_LOOP ? read_number(r, "a label", UINT32_MAX, &inst->label)
                                       : diag_unreadable(r->diags, at, "only a loop has a label");
    case ANNOTATION_ACTIVE:
        return inst_has(inst, OPF_MEMORY)
                   ? read_activity(r, inst)
                   : diag_unreadable(r->diags, at, "only an access has an activity");
    case ANNOTATION_VOLATILE:
        inst->is_volatile = true;
        return inst_has(inst, OPF_MEMORY) ||
               diag_unreadable(r->diags, at, "only an access can be volatile");
    case ANNOTATION_OBJECT:
        return inst_has(inst, OPF_MEMORY)
                   ? read_number(r, "an object", UINT32_MAX, &inst->object)
                   : diag_unreadable(r->diags, at, "only an access has an object");
    case ANNOTATION_REQUEST:
        return read_number(r, "a request", UINT32_MAX, &inst->request);
    case ANNOTATION_LANE:
        return read_lane(r, &inst->lane);
    case ANNOTATION_OUTER:
        return read_mask_name(r, &line->mask.outer);
    case ANNOTATION_NEGATED:
        line->mask.negated = true;
        break;
    case ANNOTATION_LOST:
        line->mask.lost = true;
        break;
    case ANNOTATION_OFF:
        return expect_at_most(&r->in, "a set of lanes", UINT64_MAX, &line->mask.lanes_off);
    }
    return true;
}

/* annotations = ["{" (KEY ["=" value])... "}"] */
static bool read_annotations(IrReader *r, IrLine *line)
{
    Scanner *in = &r->in;
    if (!scan_mark(in, '{'))
        return true;
    uint32_t first = line->is_mask ? ANNOTATION_OUTER : 0;
    uint32_t end = line->is_mask ? COUNT_OF(annotation_names) : ANNOTATION_OUTER;
    for (uint32_t seen = 0; !scan_mark(in, '}'); scan_mark(in, ',')) {
        Location at = scan_location(in);
        uint32_t key =
            expect_choice(in, "an annotation or '}'", annotation_names + first, end - first);
        if (key == NONE)
            return false;
        key += first;
        if (seen >> key & 1)
            return diag_unreadable(r->diags, at, "'%s' is given twice", annotation_names[key]);
        seen |= 1U << key;
        if ((annotation_valued[key] && !expect_mark(in, '=')) || !read_annotation(r, key, at, line))
            return false;
    }
    return true;
}

/* Each kind of instruction but INST_OP has a keyword as a word, and one as a vector. */
enum { KEYWORDS = 2 * (INST_MERGE - INST_OP) };

static Inst keyword_form(uint32_t n)
{
    Inst inst = {.kind = (uint8_t)(INST_OP + 1 + n / 2)};
    inst.vector = inst_has_either_type(&inst) ? n % 2 : inst.kind == INST_BUILD_VECTOR;
    return inst;
}

bool ir_find_keyword(const char *name, Inst *inst)
{
    for (uint32_t n = 0; n < KEYWORDS; n++) {
        *inst = keyword_form(n);
        if (strcmp(inst_name(NULL, inst), name) == 0)
            return true;
    }
    return false;
}

static bool suggest_mnemonic(IrReader *r, const char *found)
{
    const Machine *machine = r->code->machine;
    const char *names[OP_COUNT + KEYWORDS];
    size_t count = 0;
    for (Op op = 0; op < OP_COUNT; op++)
        if (op_name(machine, op))
            names[count++] = op_name(machine, op);
    for (uint32_t n = 0; n < KEYWORDS; n++) {
        Inst form = keyword_form(n);
        names[count++] = inst_name(machine, &form);
    }
    return diag_suggest_near(r->diags, found, names, count);
}

/* A name in quotes is never a keyword. */
static bool read_mnemonic(IrReader *r, Inst *inst)
{
    Scanner start = r->in;
    const char *name = expect_string(r->tmp, &r->in, "an instruction");
    if (!name || (*start.at != '"' && ir_find_keyword(name, inst)))
        return name != NULL;
    Op op = machine_find_op(r->code->machine, name);
    if (op == OP_NONE) {
        scan_expected(&start, "an instruction");
        return suggest_mnemonic(r, name);
    }
    *inst = (Inst){.kind = INST_OP, .op = (uint8_t)op, .vector = op_info[op].result == 'v'};
    return true;
}

/* "%sum.2" is a value of the variable "sum", and "%2" of none. */
static const char *variable_name(const IrReader *r, Span symbol)
{
    if (!symbol.size || is_digit(symbol.text[1]))
        return NULL;
    const char *dot = memchr(symbol.text, '.', symbol.size);
    size_t size = dot ? (size_t)(dot - symbol.text) : symbol.size;
    return arena_strndup(r->code->arena, symbol.text + 1, size - 1);
}

/* instruction = [SYMBOL "="] MNEMONIC arguments annotations */
static bool read_inst(IrReader *r)
{
    Scanner *in = &r->in;
    Location at = scan_location(in);
    Span symbol = {0};
    if (*in->at == '%' &&
        !(expect_symbol(in, "a value", &symbol) &&
          define_symbol(r, &r->values, symbol, r->code->insts.count) && expect_mark(in, '=')))
        return false;
    IrLine line = {0};
    Inst *inst = &line.inst;
    if (!read_mnemonic(r, inst))
        return false;
    if (symbol.size && !inst_has_value(inst))
        return diag_unreadable(r->diags, at, "'%s' gives no value",
                               inst_name(r->code->machine, inst));
    inst->name = variable_name(r, symbol);
    inst->operand_count = (uint8_t)inst_arity(inst, r->code->machine->lanes);
    inst->literal = inst->kind == INST_LOOP ? NONE : 0;
    inst->buffer = inst->mask = NONE;
    inst->line = r->names_source ? 0 : at.line;
    inst->column = r->names_source ? 0 : at.column;
    Operand operands[MAX_LANES];
    if (!read_arguments(r, inst, operands) || !read_annotations(r, &line))
        return false;
    code_add(r->code, *inst, operands, inst->operand_count);
    PUSH(r->tmp, &r->inst_locations, at);
    return true;
}

/* mask = "mask" NAME "=" operand annotations */
static bool read_mask(IrReader *r)
{
    Scanner *in = &r->in;
    Location at = scan_location(in);
    IrLine line = {.is_mask = true, .mask.outer = NONE};
    Span name;
    if (!expect_name(in, "a mask's name", &name) ||
        !define_symbol(r, &r->masks, name, r->code->masks.count) || !expect_mark(in, '=') ||
        !read_operand(r, &line.mask.condition) || !read_annotations(r, &line))
        return false;
    PUSH(r->code->arena, &r->code->masks, line.mask);
    PUSH(r->tmp, &r->mask_locations, at);
    return true;
}

static bool read_line(IrReader *r)
{
    Scanner *in = &r->in;
    if (!ir_refuse_declaration(r))
        return false;
    return (scan_keyword(in, "mask") ? read_mask(r) : read_inst(r)) && end_line(in);
}

static bool check_defined(IrReader *r, const IrSymbols *table)
{
    for (uint32_t n = 0; n < table->symbols.count; n++)
        if (table->symbols.items[n].index == NONE)
            return diag_unreadable(r->diags, table->symbols.items[n].first_use,
                                   "'%s' is never defined", table->names.keys.items[n].bytes);
    return true;
}

static void resolve_operand(const IrReader *r, Operand *operand)
{
    if (!is_constant(*operand))
        operand->id = r->values.symbols.items[operand->id].index;
}

static void resolve_mask(const IrReader *r, uint32_t *mask)
{
    if (*mask != NONE)
        *mask = r->masks.symbols.items[*mask].index;
}

static bool resolve_symbols(IrReader *r)
{
    if (!check_defined(r, &r->values) || !check_defined(r, &r->masks))
        return false;
    for (uint32_t id = 0; id < r->code->insts.count; id++) {
        Inst *inst = &r->code->insts.items[id];
        for (uint32_t k = 0; k < inst->operand_count; k++)
            resolve_operand(r, &inst->operands[k]);
        resolve_mask(r, &inst->mask);
    }
    for (uint32_t m = 0; m < r->code->masks.count; m++) {
        resolve_operand(r, &r->code->masks.items[m].condition);
        resolve_mask(r, &r->code->masks.items[m].outer);
    }
    return true;
}

static bool check_rules(IrReader *r)
{
    Violation violation = code_validate(r->tmp, r->code, RULES_PLAIN);
    if (!violation.message)
        return true;
    Location at = violation.inst != NONE   ? r->inst_locations.items[violation.inst]
                  : violation.mask != NONE ? r->mask_locations.items[violation.mask]
                                           : (Location){.source = r->in.source};
    return diag_unreadable(r->diags, at, "%s", violation.message);
}

Code *code_read(Arena *arena, const Source *source, const Machine *machine, Diags *diags)
{
    Arena *tmp = arena_child(arena);
    Code *code = code_new(arena, machine, source, (Layout){0});
    IrReader r = {.in = scan_source(source, diags),
                  .tmp = tmp,
                  .diags = diags,
                  .code = code,
                  .values = {.names = {.map = {.arena = tmp}}},
                  .masks = {.names = {.map = {.arena = tmp}}},
                  .buffers = {.map = {.arena = tmp}}};
    r.in.slash_comments = true;
    scan_next_line(&r.in);
    skip_empty_lines(&r.in);
    bool ok = ir_read_declarations(&r);
    while (ok && !scan_at_end(&r.in))
        ok = read_line(&r);
    ok = ok && resolve_symbols(&r) && check_rules(&r);
    arena_free(tmp);
    return ok ? code : NULL;
}
