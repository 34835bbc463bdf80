/* Which words of --fixed still hold what they started with, during a walk through a program in the
 * order of its text. A store that may hit a word ends that.
 *
 * In a loop, a store further on may already have run. So a load there is first assumed to find the
 * fixed value. If that turns out wrong at the loop's end, the walk is made again without it. */
#pragma once

#include "sim/program/claims.h"

typedef struct {
    Arena *arena;
    const Claims *claims;
    MemoryRanges intact;   /* no store so far may hit these */
    MemoryRanges in_loops; /* those that loops may rely on */
    Words assumed;         /* by the loops since the last fixed_words_confirm() */
    uint32_t walks;
    bool refuted;
} FixedWords;

/* `claims` may be NULL. */
FixedWords fixed_words_new(Arena *arena, const Claims *claims);

/* Starts a walk. Returns false instead if the last one assumed nothing wrong. */
bool fixed_words_walk(FixedWords *fixed);

/* Whether a load of the word finds its fixed `*value`. */
bool fixed_words_load(FixedWords *fixed, uint32_t address, bool in_loop, uint32_t *value);

void fixed_words_store(FixedWords *fixed, MemoryRange may_hit);

/* To be called where no jump leads back to what has been walked. */
void fixed_words_confirm(FixedWords *fixed);
