/* Random raw programs with branches and loops, as a person might write them. */
#pragma once

#include "tests/support/tangles.h"

/* Assembly for one of several machines, with and without latencies and delay slots. It has
 * triangles, diamonds, side exits, blocks out of line, and loops that are counted, tested at the
 * top or ended by their data. It always ends, and stores its words last. */
const char *random_branchy_text(Fixture *f, Random *random);

/* An input for it. Its loops go round at most about `most_rounds` times, from 1 to 24. */
State *random_branchy_state(Fixture *f, const Program *program, Random *random,
                            uint32_t most_rounds);
