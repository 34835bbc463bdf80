/* The differently rewritten versions of a kernel that -O chooses from. */
#pragma once

#include "sched/rewrite/pipeline.h"

typedef struct {
    Pipeline pipeline; /* at its end */
    uint64_t bound;    /* on Compiled.cycles */
    uint64_t promise;  /* what it is ranked by: at most the bound */
} Candidate;

typedef ARRAY(Candidate) Candidates;

/* Distinct lowered candidates that differ from `plain`, which may be NULL. Large code gets few. */
Candidates candidates_make(Arena *arena, const Code *code, const Code *plain, uint32_t enabled,
                           const Control *control);

/* The code after each of the `dumped` rewrites on the way to `candidate`. */
const char *candidate_dump(Arena *arena, const Code *code, const Candidate *candidate,
                           uint32_t dumped);
