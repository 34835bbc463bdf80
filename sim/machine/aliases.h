/* A machine's aliases as names, as patterns, and as the default. An alias whose `op` is OP_NONE
 * stands for no operation. */
#pragma once

#include "sim/machine/machine.h"

#define DEFAULT_ALIAS "default"
#define NO_OPERATION "none"

/* Whether `pattern` spells `text` in any letter case, where a * stands for any characters. */
bool pattern_matches(const char *pattern, const char *text);

/* Each gives NULL if there is none. Of equal aliases, the later counts. */
const Alias *alias_named(const Machine *machine, const char *name);
const Alias *alias_matching(const Machine *machine, const char *text); /* the longest pattern */
const Alias *alias_default(const Machine *machine);

/* The name of an operation, or NO_OPERATION. */
const char *alias_target(const Machine *machine, Op op);
