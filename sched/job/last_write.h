/* Who wrote a wrong word: found by running the program again. */
#pragma once

#include "sim/program/program.h"

typedef enum { SPACE_MEMORY, SPACE_SCRATCH, SPACE_LOG } Space;

typedef struct {
    Space space;
    uint32_t address;      /* in the log, the entry's index */
    uint64_t before_cycle; /* later writes do not count */
} WriteQuery;

typedef struct {
    const Slot *slot; /* NULL if nothing wrote there */
    uint32_t bundle;
    uint64_t cycle; /* at whose end it landed */
} LastWrite;

LastWrite find_last_write(Arena *arena, const Program *program, const State *before,
                          WriteQuery query, const Control *control);

/* A note at the slot. `name` is what the word is called. */
void note_last_write(const Program *program, LastWrite write, const char *name, Diags *diags);
