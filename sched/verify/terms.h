/* Symbolic values, hash-consed: two terms with the same number are equal for every input.
 *
 *     madd a, b, c      and      t = mul a, b; add t, c      are the same term
 *
 * Each term also carries its value on a few made-up inputs, from all zeros, where any two pointers
 * meet, to random words. They tell which store a load finds. */
#pragma once

#include "sim/machine/machine.h"
#include "sim/support/map.h"

enum { SAMPLES = 4 };

typedef struct {
    uint32_t sample[SAMPLES];
    bool constant; /* then every sample is its value */
    /* It is a word of the input, plus or minus something small. So it may point anywhere, though
     * no sample shows that. */
    bool arbitrary;
} Term;

/* How far the term moves from the first sample to the last. Terms that differ by a constant move
 * alike, and others hardly ever do. */
static inline uint32_t term_swing(const Term *term)
{
    return term->sample[SAMPLES - 1] - term->sample[0];
}

/* Set `machine` and `keys.map.arena`, and zero the rest. */
typedef struct {
    const Machine *machine;
    Interner keys;
    ARRAY(Term) list;
} Terms;

/* The term that `words` identify. They start with an Op or a number beyond those. If it is new, it
 * becomes `term`. */
uint32_t term_named(Terms *terms, const uint32_t *words, size_t count, Term term);

uint32_t term_constant(Terms *terms, uint32_t word);

/* One lane of an operation for which op_has_value(). Copies and constants are seen through. No
 * other algebra is assumed, since little of it holds for floats. */
uint32_t term_apply(Terms *terms, Op op, const uint32_t sources[MAX_SOURCES], uint32_t literal);

/* Whether the term is `op`, an arithmetic operation on words, applied to some `sources`. */
bool term_applies(const Terms *terms, uint32_t term, Op op, uint32_t sources[MAX_SOURCES]);

/* One lane of a shuffle, and a vsum. `lanes` has a term for each lane of the vector. */
uint32_t term_shuffle(Terms *terms, const uint32_t *lanes, uint32_t index);
uint32_t term_sum(Terms *terms, const uint32_t *lanes);

/* A made-up input word for sample `s`, at a place that `where` identifies. */
uint32_t sample_input(unsigned s, uint64_t where);
