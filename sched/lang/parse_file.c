/* A whole file: declarations, functions and blocks, in any order.
 * A first pass collects the global names, so that a block may use what is declared below it. */
#include "sched/lang/parser.h"
#include "sim/program/typed_words.h"

typedef struct {
    const char *keyword;
    GlobalKind kind;
    BufferRole role;
} Declaration;

static const Declaration declarations[] = {{"param", GLOBAL_PARAM, ROLE_IN},
                                           {"const", GLOBAL_CONST, ROLE_IN},
                                           {"in", GLOBAL_BUFFER, ROLE_IN},
                                           {"out", GLOBAL_BUFFER, ROLE_OUT},
                                           {"inout", GLOBAL_BUFFER, ROLE_INOUT},
                                           {"temp", GLOBAL_BUFFER, ROLE_TEMP},
                                           {"resident", GLOBAL_BUFFER, ROLE_RESIDENT}};

static const char *const block_names[BLOCK_COUNT] = {"", "kernel", "setup", "reference", "model"};

static const Declaration *find_declaration(const Token *token)
{
    for (size_t i = 0; i < COUNT_OF(declarations); i++)
        if (token_is(token, declarations[i].keyword))
            return &declarations[i];
    return NULL;
}

/* The index of the global that the previous token names, which is added if it is new. */
static uint32_t find_global(Parser *p, const Declaration *declaration)
{
    Meaning *meaning = parser_meaning(p, &p->previous);
    if (meaning->global == NONE) {
        bool one_word = declaration->kind == GLOBAL_BUFFER && !token_is(&p->token, "[");
        meaning->global = p->script->globals.count;
        PUSH(
            p->arena, &p->script->globals,
            (Global){declaration->kind, 0, declaration->role, one_word, meaning->name, 0, UNTYPED});
    }
    return meaning->global;
}

/* Likewise for a function. */
static uint32_t find_function(Parser *p)
{
    Meaning *meaning = parser_meaning(p, &p->previous);
    if (meaning->function == NONE) {
        meaning->function = p->script->functions.count;
        PUSH(p->arena, &p->script->functions, (Function){.name = meaning->name});
    }
    return meaning->function;
}

static void restart(Parser *p)
{
    p->lexer = lexer_start(p->script->source);
    p->token = (Token){.text = ""};
    parser_advance(p);
}

static void collect_function(Parser *p)
{
    uint32_t function = find_function(p), parameters = 0;
    Lexer ahead = p->lexer;
    Token token;
    for (bool after_name = false;; after_name = token.kind == TOKEN_NAME) { /* as after a type */
        if (!lexer_next(&ahead, &token, p->diags))
            parser_stop(p);
        if (token.kind != TOKEN_NAME && !token_is(&token, ","))
            break;
        parameters += token.kind == TOKEN_NAME && !after_name;
    }
    p->script->functions.items[function].parameters = parameters;
}

static void collect_names(Parser *p)
{
    const Declaration *current = NULL;
    int64_t depth = 0;
    for (restart(p); p->token.kind != TOKEN_END;) {
        Token token = parser_advance(p);
        if (token.kind == TOKEN_SYMBOL)
            depth += (strchr("([{", *token.text) != NULL) - (strchr(")]}", *token.text) != NULL);
        if (depth != 0 || !token_is_name(&p->token))
            continue;
        current = find_declaration(&token) ? find_declaration(&token) : current;
        if (token_is(&token, "fn")) {
            parser_advance(p);
            collect_function(p);
        } else if (current && (token_is(&token, current->keyword) || token_is(&token, ","))) {
            parse_optional_type(p, UNTYPED);
            parser_advance(p);
            find_global(p, current);
        }
    }
    p->unbalanced = depth != 0;
}

static void refuse_second(Parser *p, const Token *name, uint32_t first_line)
{
    if (first_line)
        parser_fail(p, name, "rename or remove one of them", "'%s' is already declared on line %u",
                    parser_meaning(p, name)->name, first_line);
}

/* -p lo=-5 is read as if the file said -5, so that it gets the same warnings. */
static Ref override_value(Parser *p, const Override *override, ValueType type)
{
    uint32_t word = 0;
    if (!parse_typed_word(word_type_of(type), override->text, strlen(override->text), &word)) {
        diag_unreadable(p->diags, NOWHERE, "-p %s: '%s' is not a number that fits in 32 bits",
                        override->name, override->text);
        diag_remedy(p->diags, "write one %s; 'vliw sweep' tries several",
                    type == IS_FLOAT ? "float" : "integer");
        if (parse_typed_word(TYPE_FLOAT, override->text, strlen(override->text), &word) &&
            strchr(override->text, '.'))
            diag_remedy(p->diags, "write an integer, or declare it as param float %s = 1;",
                        override->name);
        parser_stop(p);
    }
    if (type || override->text[0] != '-')
        return parser_typed_literal(p, word, !type && word > INT32_MAX ? IS_LARGE : type);
    Step minus = {.kind = STEP_SUB, .a = parser_literal(p, 0), .b = parser_literal(p, -word)};
    return parser_emit_result(p, &p->previous, 0, minus);
}

/* The type that a default shows without being evaluated: that of its last conversion or operands.
 */
static ValueType evident_type(const Parser *p, uint32_t first_step, Ref value)
{
    if (ref_is_global(value))
        return p->script->globals.items[ref_index(value)].type & ANY_TYPE;
    uint32_t end = p->script->steps.count;
    ValueType *types = NEW_ARRAY(p->tmp, ValueType, p->script->functions.items[0].registers + 1);
    for (const Step *step = p->script->steps.items + first_step;
         step < p->script->steps.items + end; step++) {
        Op op = step_op(step->kind);
        const Ref refs[MAX_SOURCES] = {step->a, step->b, step->c};
        ValueType operands[MAX_SOURCES] = {0};
        for (unsigned k = 0; op != OP_NONE && k < MIN(op_info[op].source_count, MAX_SOURCES); k++)
            operands[k] =
                ref_is_global(refs[k]) ? evident_type(p, end, refs[k]) : types[ref_index(refs[k])];
        if (step->kind == STEP_CONVERT || step->kind == STEP_ASSIGN)
            types[step->dest] = step->type;
        else if (step_gives_value(step->kind) && step->dest != NONE)
            types[step->dest] =
                op == OP_NONE ? UNTYPED : result_type(op, operation_type(op, operands));
    }
    return types[ref_index(value)];
}

/* A value from -p stands in for the default, which is then not evaluated at all. */
static void parse_constant(Parser *p, const Token *name, uint32_t index, ValueType type)
{
    Global global = p->script->globals.items[index];
    uint32_t first_step = p->script->steps.count;
    const char *keyword = global.kind == GLOBAL_PARAM ? "param" : "const";
    Ref value = parse_definition(p, name, type,
                                 arena_printf(p->tmp, "write: %s %s = 1;", keyword, global.name));
    type = p->script->globals.items[index].type = evident_type(p, first_step, value);
    for (uint32_t i = 0; global.kind == GLOBAL_PARAM && i < p->overrides.count; i++) {
        if (strcmp(p->overrides.items[i].name, global.name) == 0) {
            p->script->steps.count = first_step;
            value = override_value(p, &p->overrides.items[i], type);
        }
    }
    parser_emit(p, name, (Step){.kind = STEP_DEFINE, .a = value, .b = index});
}

/* buffer = dimensions ("=" initializer)? */
static void parse_buffer(Parser *p, const Token *name, uint32_t index, ValueType type)
{
    BufferRole role = p->script->globals.items[index].role;
    p->script->globals.items[index].type = type ? type : IS_UINT;
    Dimensions dimensions = parse_dimensions(p);
    if (token_is(&p->token, "=") && (role == ROLE_OUT || role == ROLE_TEMP))
        parser_fail(p, &p->token, "declare it as inout",
                    "an out or temp buffer starts as zeros, so it has no default contents");
    Ref contents = parser_accept(p, "=") ? parse_initializer(p, name, UNTYPED) : NONE;
    Ref size = dimensions.count ? dimensions.sizes[0] : parser_literal(p, 1);
    if (size == NONE && contents == NONE)
        parser_fail(p, name, "write x[n], or give its contents: x[] = [1, 2, 1]",
                    "this buffer needs a size");
    if (size == NONE)
        size = parser_emit_result(p, name, p->top, (Step){.kind = STEP_LEN, .a = contents});
    parser_emit(p, name,
                (Step){.kind = STEP_BUFFER, .a = size, .b = index, .c = dimensions.sizes[1]});
    if (contents != NONE)
        parser_emit(p, name, (Step){.kind = STEP_FILL, .a = contents});
}

/* declaration = keyword item ("," item)* ";"
 * item = type? name (definition | buffer)
 * As in C, a type also applies to the items after it. */
static void parse_declaration(Parser *p, const Declaration *declaration)
{
    ValueType type = UNTYPED;
    parser_advance(p);
    do {
        type = parse_optional_type(p, type);
        Token name = parser_name(p);
        uint32_t index = find_global(p, declaration);
        Global global = p->script->globals.items[index];
        if (global.kind == GLOBAL_LITERAL)
            parser_fail(p, &name, "choose another name; --set changes the machine",
                        "'%s' comes from the machine", global.name);
        refuse_second(p, &name, global.line);
        (global.kind == GLOBAL_BUFFER ? parse_buffer : parse_constant)(p, &name, index, type);
        p->script->globals.items[index].line = name.line;
        p->top = 0;
    } while (parser_accept(p, ","));
    parser_expect(p, ";");
}

static bool names_result_type(const Token *token)
{
    return token_is_type(token) || token_is(token, "void");
}

/* As in "fn float f(a)", "fn f(a) -> float", "fn f(a): float" and "fn f(a) float". */
static _Noreturn void fail_result_type(Parser *p)
{
    parser_fail(p, &p->token, "leave it out: the result has the type of what is returned",
                "a function does not declare the type of its result");
}

/* parameters = "(" (type? name ",")* ")" */
static void parse_parameters(Parser *p)
{
    parser_expect(p, "(");
    for (bool more = !parser_accept(p, ")"); more; more = parser_more(p, ")")) {
        ValueType type = parse_optional_type(p, UNTYPED);
        Token name = parser_name(p);
        refuse_second(p, &name, parser_meaning(p, &name)->local == NONE ? 0 : name.line);
        parser_declare(p, &name, parser_new_register(p), NULL);
        LAST(&p->locals).type = type;
        parser_settle_type(p, &name, &LAST(&p->locals));
    }
    Token next = parser_peek(p);
    if (names_result_type(&p->token) || (token_is(&p->token, "-") && token_is(&next, ">")) ||
        (token_is(&p->token, ":") && names_result_type(&next)))
        fail_result_type(p);
}

/* The previous token is its name. The steps of the declarations jump over its own. */
static void parse_function(Parser *p, uint32_t function)
{
    Token name = p->previous;
    refuse_second(p, &name, p->script->functions.items[function].line);
    uint32_t jump = parser_emit(p, &name, (Step){.kind = STEP_JUMP});
    p->script->functions.items[function].line = name.line;
    p->script->functions.items[function].entry = p->script->steps.count;
    p->function = function;
    if (function >= BLOCK_COUNT)
        parse_parameters(p);
    while (function == BLOCK_MODEL && p->top < MAX_ENGINES)
        parser_move(p, &name, (Variable){parser_new_register(p), NULL}, parser_literal(p, 0));
    parser_begin_exits(p);
    parse_block(p);
    parser_end_exits(p, &p->previous);
    parser_land(p, jump);
    parser_forget_locals(p, 0);
    p->function = BLOCK_DECLARATIONS;
    p->top = p->assigned.count = 0;
}

static _Noreturn void fail_unknown_item(Parser *p)
{
    Strings words = {0};
    for (size_t i = 0; i < COUNT_OF(declarations); i++)
        PUSH(p->tmp, &words, declarations[i].keyword);
    PUSH(p->tmp, &words, "fn");
    for (ScriptBlock block = BLOCK_KERNEL; block < BLOCK_COUNT; block++)
        PUSH(p->tmp, &words, block_names[block]);
    const char *word = arena_strndup(p->tmp, p->token.text, MIN(p->token.length, 40));
    diag_unreadable(p->diags, token_location(p, &p->token),
                    "expected a declaration or a block, not '%s'", word);
    if (token_is_type(&p->token) || token_is(&p->token, "void") || token_is(&p->token, "static"))
        diag_remedy(p->diags, "start with what it is: in float x[n]; const int k = 3; or "
                              "fn f(float a) { ... }");
    else if (token_is_name(&p->token))
        diag_suggest(p->diags, word, words.items, words.count);
    else
        diag_remedy(p->diags, token_is(&p->token, "}") ? "remove it, or add the missing {"
                                                       : "statements go inside kernel { }");
    parser_stop(p);
}

static void parse_item(Parser *p)
{
    for (ScriptBlock block = BLOCK_KERNEL; block < BLOCK_COUNT; block++) {
        if (parser_accept(p, block_names[block])) {
            parse_function(p, block);
            return;
        }
    }
    Token next = parser_peek(p);
    if (token_is(&p->token, "static") && token_is(&next, "const"))
        parser_advance(p);
    if (find_declaration(&p->token)) {
        parse_declaration(p, find_declaration(&p->token));
    } else if (parser_accept(p, "fn")) {
        if (names_result_type(&p->token) && parser_peek(p).kind == TOKEN_NAME)
            fail_result_type(p);
        parser_name(p);
        parse_function(p, find_function(p));
    } else if (token_is(&p->token, "assert")) {
        parse_simple_statement(p);
    } else if (!parser_accept(p, ";")) {
        fail_unknown_item(p);
    }
}

static void add_machine_constant(Parser *p, const char *name, uint32_t value)
{
    Token token = {.text = name, .length = (uint32_t)strlen(name)};
    parser_meaning(p, &token)->global = p->script->globals.count;
    PUSH(p->arena, &p->script->globals, (Global){.literal = value, .name = name});
}

static bool parse_file(Parser *p)
{
    if (setjmp(p->failed))
        return false;
    for (ScriptBlock block = 0; block < BLOCK_COUNT; block++)
        PUSH(p->arena, &p->script->functions, (Function){.name = block_names[block]});
    add_machine_constant(p, "LANES", p->machine->lanes);
    add_machine_constant(p, "SCRATCH", p->machine->scratch);
    collect_names(p);
    for (restart(p); p->token.kind != TOKEN_END;)
        parse_item(p);
    parser_emit(p, &p->token, (Step){.kind = STEP_RETURN});
    if (!p->script->functions.items[BLOCK_KERNEL].line)
        parser_fail(p, &(Token){.line = 1, .column = 1},
                    "put the code in kernel { }; 'vliw show expression' prints an example",
                    "this file has no kernel block");
    return true;
}

/* `blank` is a parser that has not started. */
static Script *parse_once(const Parser *blank, const Source *source, bool typed)
{
    Parser parser = *blank;
    parser.tmp = parser.names.map.arena = parser.literals.arena = arena_child(parser.arena);
    parser.script = NEW(parser.arena, Script);
    *parser.script = (Script){.source = source, .typed = typed};
    bool ok = parse_file(&parser);
    parser.script->typed = parser.uses_types;
    arena_free(parser.tmp);
    return ok ? parser.script : NULL;
}

/* A file that turns out to have types is read again, with the steps that those need. */
const Script *script_parse(Arena *arena, const Source *source, const Machine *machine,
                           Overrides overrides, const Control *control, Diags *diags)
{
    const Parser blank = {.arena = arena,
                          .machine = machine,
                          .control = control,
                          .diags = diags,
                          .overrides = overrides,
                          .unrolled = NONE};
    const Script *script = parse_once(&blank, source, false);
    return script && script->typed ? parse_once(&blank, source, true) : script;
}
