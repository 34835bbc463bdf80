/* Random programs that can be re-packed, on machines with several narrow engines. */
#pragma once

#include "sim/run/simulate.h"
#include "tests/support/programs.h"

/* random_raw_program() without indirect jumps, thinned to suit a random machine that has holds,
 * and may have alternatives, shared resources and delay slots. Without `jumps` it is straight and
 * longer. */
Program *random_tangle(Fixture *f, Random *random, bool jumps);

/* The final state, or NULL after a fault. */
State *try_run(Fixture *f, const Program *program, const State *before, RunStats *stats);

/* Whether memory, the log and the first `kept_words` of scratch are equal. */
bool same_outcome(const State *a, const State *b, uint32_t kept_words);

/* Fails the test unless the two have the same outcome, where `old` does not fault. Returns the
 * cycles that `new` saves. */
uint64_t assert_same_run(Fixture *f, const Program *old, const Program *new, const State *before,
                         uint32_t kept_words, bool may_be_slower);

/* A copy with one slot changed, or two swapped. It may still be right. */
const Program *corrupted(Fixture *f, const Program *good, Random *random);
