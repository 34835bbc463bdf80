/* That a re-packed program does what its original does. This shares no logic with the re-packer. */
#pragma once

#include "sim/program/claims.h"

enum { OLD_SIDE, NEW_SIDE, SIDES };

/* A conditional jump of the original whose two ways meet again, and for which the new code has
 * none: it runs both ways and selects the results. */
typedef struct {
    uint32_t jump, join; /* bundles */
} MergedBranch;

typedef ARRAY(MergedBranch) MergedBranches;

/* A run of old bundles and the run of new ones that stands for it. Each reaches up to that of the
 * next match. The new one may be empty. Unless it is `overlapped`, the old one has at most one
 * jump, with all its delay slots, and so has the new one unless it `crosses`. */
typedef struct {
    uint32_t first[SIDES];
    /* A bit for each shared word that is the same in both on entry. NULL if no run of the new
     * program comes here; then there are no new bundles. */
    const uint64_t *agreed;
    /* It may have any jumps, and others in flight, but is copied cycle for cycle. */
    bool overlapped;
    bool trusted; /* only accesses with one and the same address need keep their order */

    /* The new bundles stand for paths of the original that go on through other matches. */
    bool crosses;
    bool pipelined;        /* they are a loop, which goes on for as long as its jumps are taken */
    uint32_t extra_cycles; /* how much longer than the original's a path through them may be */
    MergedBranches merged;
} Match;

/* What the re-packer claims. Nothing in it is taken on trust. */
typedef struct {
    const Program *programs[SIDES];
    const Match *matches;
    uint32_t match_count;
    Words shared;           /* scratch addresses */
    uint32_t kept_words;    /* the scratch words from address 0 that must end the same */
    const Claims *promised; /* by the user, of every input; or NULL */
} Equivalence;

/* That the new program is valid, and that each match takes no more cycles than it did, makes the
 * same stores, log entries, pauses and choices, and leaves the same values where the next ones need
 * them. Values are compared for every input. An access through a pointer from the input keeps its
 * order with all that are not a constant away or in another region. The order of other accesses is
 * tried on a few inputs that make addresses collide. It also fails if some bundle of
 * the new program was not checked. */
bool verify_equivalence(Arena *arena, const Equivalence *claim, Diags *diags);
