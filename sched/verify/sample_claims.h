/* Makes the verifier's made-up inputs meet the claims of --fixed and --region.
 *
 * A fixed word starts with its given value on every sample. An access whose sample address lies
 * outside its region goes to a copy of memory that is the region's own. So it still collides with
 * the other accesses of that region, and with no others. */
#pragma once

#include "sched/verify/terms.h"
#include "sim/program/claims.h"

typedef struct {
    const Claims *claims;
    const Program *original; /* whose slots the claims speak of */
    Interner regions;
    Map region_at;         /* from a line and a column */
    Map first_store;       /* from a sample and a fixed word to the first bundle that hit it */
    uint32_t first_bundle; /* of the original's bundles that are being checked */
} SampleClaims;

/* NULL if `claims` is. */
SampleClaims *sample_claims_new(Arena *arena, const Claims *claims, const Program *original);

/* The number of the region that an access stays in, or 0. A slot of the re-pack has that of the
 * original's slot from the same place in the source. The region is part of an access's term, so a
 * wrong place gains nothing. */
uint32_t sample_region(const SampleClaims *s, const Program *program, const Slot *slot);

/* Which copy of memory an access of `region` finds at a word: that number, or 0 for the shared one.
 */
uint32_t sample_memory_copy(const SampleClaims *s, uint32_t region, uint64_t word);

/* What a word of memory holds on a sample when a run starts. `s` may be NULL. */
uint32_t sample_memory(const SampleClaims *s, unsigned sample, uint64_t word);

/* The original has stored to a word of the shared memory, so later bundles find it changed. */
void sample_note_store(SampleClaims *s, unsigned sample, uint64_t word);
