/* The names of a program's words, buffers and labels, which .vasm keeps in one namespace. */
#pragma once

#include "sim/program/program.h"
#include "sim/support/map.h"

Interner program_symbols(Arena *arena, const Program *program);

/* A valid name like `wanted` that is not in `taken`. It is added there. */
const char *fresh_symbol(Arena *arena, Interner *taken, const char *wanted);
