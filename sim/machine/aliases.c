#include "sim/machine/aliases.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "sim/support/text.h"

bool pattern_matches(const char *pattern, const char *text)
{
    const char *after_star = NULL, *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (tolower((uint8_t)*pattern) == tolower((uint8_t)*text)) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

const Alias *alias_named(const Machine *machine, const char *name)
{
    for (uint32_t i = machine->aliases.count; i-- > 0;)
        if (strcasecmp(machine->aliases.items[i].name, name) == 0)
            return &machine->aliases.items[i];
    return NULL;
}

/* A pattern's bytes other than stars, or 0 for a name. Signs alone, such as ** or *+, are names. */
static size_t pattern_length(const char *name)
{
    size_t length = 0;
    bool has_letter = false;
    if (!strchr(name, '*'))
        return 0;
    for (; *name; name++) {
        length += *name != '*';
        has_letter |= is_name_character(*name) || (uint8_t)*name >= 0x80;
    }
    return has_letter ? length : 0;
}

const Alias *alias_matching(const Machine *machine, const char *text)
{
    const Alias *best = NULL;
    size_t longest = 0;
    for (uint32_t i = machine->aliases.count; i-- > 0;) {
        const Alias *alias = &machine->aliases.items[i];
        size_t length = pattern_length(alias->name);
        if (length > longest && pattern_matches(alias->name, text)) {
            best = alias;
            longest = length;
        }
    }
    return best;
}

/* A lone star matches everything, unless it is there as the sign for a multiplication. */
const Alias *alias_default(const Machine *machine)
{
    const Alias *named = alias_named(machine, DEFAULT_ALIAS), *star = alias_named(machine, "*");
    if (star && pattern_matches("*mul*", alias_target(machine, star->op)))
        return named;
    return named && (!star || named > star) ? named : star;
}

const char *alias_target(const Machine *machine, Op op)
{
    return op == OP_NONE ? NO_OPERATION : op_name(machine, op);
}
