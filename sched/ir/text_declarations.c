/* Reads what the IR's text form says before its instructions: the version, lanes, source and
 * buffers. */
#include <string.h>

#include "sched/ir/text_reader.h"
#include "sim/program/typed_words.h"
#include "sim/program/vasm.h"

/* shape = ["{" ["type" "=" TYPE] ["columns" "=" NUMBER] "}"] */
static bool read_shape(IrReader *r, Buffer *buffer)
{
    Scanner *in = &r->in;
    if (!scan_mark(in, '{'))
        return true;
    if (scan_keyword(in, "type")) {
        const char *const names[] = {word_type_name(TYPE_UINT), word_type_name(TYPE_INT),
                                     word_type_name(TYPE_FLOAT)};
        uint32_t type =
            expect_mark(in, '=') ? expect_choice(in, "a type", names, COUNT_OF(names)) : NONE;
        if (type == NONE)
            return false;
        buffer->type = type;
    }
    if (scan_keyword(in, "columns") &&
        !(expect_mark(in, '=') &&
          read_number(r, "a number of columns", buffer->size, &buffer->columns)))
        return false;
    return expect_mark(in, '}');
}

/* buffer = "buffer" ROLE NAME "[" NUMBER "]" shape */
static bool read_buffer(IrReader *r)
{
    Scanner *in = &r->in;
    Layout *layout = &r->code->layout;
    uint32_t role = expect_choice(in, "a buffer's role", vasm_roles, COUNT_OF(vasm_roles));
    Location at = scan_location(in);
    const char *name = role == NONE ? NULL : expect_string(r->code->arena, in, "a buffer's name");
    if (!name)
        return false;
    if (intern(&r->buffers, name, strlen(name)) < layout->buffers.count)
        return diag_unreadable(r->diags, at, "buffer '%s' is declared twice", name);
    uint32_t *used = role == ROLE_RESIDENT ? &layout->resident_words : &layout->memory_words;
    uint32_t room = (role == ROLE_RESIDENT ? r->code->machine->scratch : UINT32_MAX) - *used;
    Buffer buffer = {.name = name, .role = role, .address = *used};
    if (!expect_mark(in, '[') || !read_number(r, "a size", room, &buffer.size) ||
        !expect_mark(in, ']') || !read_shape(r, &buffer))
        return false;
    *used += buffer.size;
    PUSH(r->code->arena, &layout->buffers, buffer);
    return true;
}

static bool scan_signature(Scanner *in)
{
    size_t size = strlen(IR_TEXT_SIGNATURE);
    return strncmp(in->at, IR_TEXT_SIGNATURE, size) == 0 && scan_bytes(in, size).size;
}

static bool read_version(IrReader *r)
{
    uint32_t version;
    if (!scan_signature(&r->in))
        return scan_expected(&r->in, "'vliw-ir 1', with which the IR begins");
    Location at = scan_location(&r->in);
    if (!expect_word(&r->in, "a version", &version))
        return false;
    if (version == IR_TEXT_VERSION)
        return true;
    diag_unreadable(r->diags, at, "this is version %u of the IR, but only version %d can be read",
                    version, IR_TEXT_VERSION);
    return diag_remedy(r->diags, "read it with the release that wrote it");
}

static bool read_lanes(IrReader *r)
{
    Location at = scan_location(&r->in);
    uint32_t lanes;
    if (!read_number(r, "a number of lanes", MAX_LANES, &lanes))
        return false;
    return lanes == r->code->machine->lanes ||
           diag_invalid(r->diags, at, "this code is for %s, but the machine has %u",
                        counted(r->tmp, lanes, "lane"), r->code->machine->lanes);
}

static bool read_source(IrReader *r)
{
    Source *source = NEW(r->code->arena, Source);
    *source = (Source){.name = expect_string(r->code->arena, &r->in, "a file's name in quotes"),
                       .text = ""};
    r->code->source = source->name && *source->name ? source : NULL;
    r->names_source = true;
    return source->name;
}

static bool read_spare(IrReader *r)
{
    uint32_t *words = &r->code->layout.memory_words, spare;
    bool ok = read_number(r, "a number of words", UINT32_MAX - *words, &spare);
    *words += spare;
    return ok;
}

/* Each is one line, and they come in this order. */
static const struct {
    const char *keyword;
    bool (*read)(IrReader *r);
    bool repeats;
} declarations[] = {{"lanes", read_lanes, false},
                    {"source", read_source, false},
                    {"buffer", read_buffer, true},
                    {"spare", read_spare, false}};

bool ir_read_declarations(IrReader *r)
{
    if (!read_version(r) || !end_line(&r->in))
        return false;
    for (size_t d = 0; d < COUNT_OF(declarations); d++)
        for (bool may = true; may && scan_keyword(&r->in, declarations[d].keyword);
             may = declarations[d].repeats)
            if (!declarations[d].read(r) || !end_line(&r->in))
                return false;
    return true;
}

bool ir_refuse_declaration(IrReader *r)
{
    Scanner *in = &r->in;
    Location at = scan_location(in);
    if (scan_signature(in)) {
        diag_unreadable(r->diags, at, "a second piece of code begins here");
        return diag_remedy(r->diags, "keep one dump to a file");
    }
    for (size_t d = 0; d < COUNT_OF(declarations); d++) {
        if (scan_keyword(in, declarations[d].keyword)) {
            diag_unreadable(r->diags, at, "'%s' is out of place", declarations[d].keyword);
            return diag_remedy(r->diags, "the order is lanes, source, each buffer, spare, and "
                                         "then the instructions");
        }
    }
    return true;
}
