/* What the reader of the IR's instructions shares with that of the declarations before them. */
#pragma once

#include "sched/ir/text_form.h"
#include "sched/ir/text_tokens.h"
#include "sim/support/map.h"

typedef struct {
    uint32_t index; /* of the instruction or mask that defines it, or NONE */
    Location first_use;
} IrSymbol;

typedef struct {
    Interner names;
    ARRAY(IrSymbol) symbols;
} IrSymbols;

typedef struct {
    Scanner in;
    Arena *tmp;
    Diags *diags;
    Code *code;
    IrSymbols values, masks;
    Interner buffers;
    ARRAY(Location) inst_locations, mask_locations;
    bool names_source; /* if not, instructions are at their own lines */
} IrReader;

/* Moves to the next line that holds anything. After the last, the scanner stays at its end. */
static inline void skip_empty_lines(Scanner *in)
{
    while (scan_at_end(in) && strchr(in->at, '\n'))
        scan_next_line(in);
}

static inline bool end_line(Scanner *in)
{
    if (!expect_end(in))
        return false;
    skip_empty_lines(in);
    return true;
}

static inline bool read_number(IrReader *r, const char *what, uint32_t most, uint32_t *number)
{
    uint64_t value = 0;
    bool ok = expect_at_most(&r->in, what, most, &value);
    *number = (uint32_t)value;
    return ok;
}

/* From the signature up to the first instruction. */
bool ir_read_declarations(IrReader *r);

/* Fails if the line is a declaration or a signature, which may not follow an instruction. */
bool ir_refuse_declaration(IrReader *r);
