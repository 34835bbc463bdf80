/* A raw program's control flow: runs of bundles that are entered at the top and left at the end. */
#pragma once

#include "sim/program/program.h"

typedef struct {
    uint32_t first, end;          /* its bundles */
    uint32_t next[2], next_count; /* the pieces that can follow it, indirect jumps apart */
    uint32_t shadow;              /* cycles at its start in which earlier operations may go on */
    uint32_t overhang;            /* cycles for which operations may go on after it */
    bool exits;                   /* the run may end after it */
    bool reachable, missing;
} Piece;

typedef struct {
    const Program *program;
    ARRAY(Piece) list;  /* in the program's order, and never empty */
    uint32_t *piece_of; /* for each bundle */
    uint32_t indirect;  /* the first bundle with a jump_indirect, or NONE */
} Pieces;

/* The basic blocks. Only a run can tell where an indirect jump goes: `executions` is its count for
 * each bundle, or NULL. */
Pieces pieces_by_jumps(Arena *arena, const Program *program, const uint64_t *executions);

/* The basic blocks, with any start or end that overlaps another block cut off as a piece. */
Pieces pieces_by_flight(Arena *arena, const Program *program);

/* Whether its timing is tied to that of other pieces, so that it has to stay as it is. */
static inline bool piece_is_rigid(const Piece *piece)
{
    return piece->shadow || (piece->overhang && piece->next_count) || piece->missing;
}

/* For each bundle, 1 if every run that ends goes through it, and otherwise 0. */
uint64_t *unavoidable_bundles(Arena *arena, const Program *program);
