/* .vasm, the assembly text for any machine. docs/programs.md describes it. */
#pragma once

#include "sim/program/program.h"
#include "sim/support/text.h"

enum { VASM_VERSION = 1, PURPOSE_COUNT = PURPOSE_JUMP + 1, ROLE_COUNT = ROLE_RESIDENT + 1 };

extern const char *const vasm_purposes[PURPOSE_COUNT];
extern const char *const vasm_roles[ROLE_COUNT];

/* The machine that the file asks for, or else the default one, changed by `settings`. */
const Machine *vasm_machine(Arena *arena, const Source *source, Strings settings,
                            const Control *control, Diags *diags);

/* Fills a program whose source and machine are set. */
bool vasm_read(Arena *arena, Program *program, const Control *control, Diags *diags);

/* `inputs` may be NULL. */
void vasm_write(Text *out, const Program *program, const State *inputs);

/* Only the directives for the buffers and their data. */
void vasm_write_buffers(Text *out, const Program *program, const State *inputs);

/* The .name lines. */
void vasm_write_names(Text *out, const Program *program);

/* Writes the directives from which vasm_machine() makes `machine` again. */
void vasm_write_machine(Text *out, const Machine *machine);
