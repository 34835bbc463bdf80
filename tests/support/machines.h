/* Machines for tests. */
#pragma once

#include "sim/machine/machine.h"
#include "tests/support/harness.h"

/* "a=1 b=2" as {"a=1", "b=2"}. */
Strings test_words(Fixture *f, const char *settings);

/* A bundled machine ("dsp"), or YAML text ("{extends: toy, lanes: 3}"). Fails the test if bad. */
const Machine *test_machine(Fixture *f, const char *name_or_yaml);

/* Likewise, after settings with spaces between them: "scratch=64 engines.load=2". */
const Machine *test_machine_with(Fixture *f, const char *name_or_yaml, const char *settings);

/* Likewise, but a bad machine gives NULL. */
const Machine *try_machine(Fixture *f, const char *name_or_yaml, const char *settings);
