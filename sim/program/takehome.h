/* The takehome machine's programs: a JSON list of bundles, each an object of engines' slots. */
#pragma once

#include "sim/program/program.h"
#include "sim/support/text.h"

/* How the format spells an operation. Its operands are the destination, the sources, and then
 * the literal. */
typedef struct {
    const char *engine, *opcode;
    Op op;
} Spelling;

/* Grouped by engine, up to an entry whose engine is NULL. */
extern const Spelling takehome_spellings[];

/* The debug slot ["vasm", TEXT] carries buffers, default data and the names of words, as .vasm
 * directives. */
#define TAKEHOME_DIRECTIVES "vasm"

/* The debug slot ["names", "sum", null] names the values of the slots before it in its bundle. */
#define TAKEHOME_NAMES "names"

/* Fills a program whose source and machine are set. */
bool takehome_read(Arena *arena, Program *program, const Control *control, Diags *diags);
bool takehome_write(Text *out, const Program *program, const State *inputs, Diags *diags);
