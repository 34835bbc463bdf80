/* Questions about a machine. Its files are read in load.c and spec.c. */
#include "sim/machine/machine.h"

#include <string.h>
#include <strings.h>

#include "sim/machine/aliases.h"
#include "sim/support/text.h"

enum { MOST_CHANGES_SHOWN = 8 };

const char *changes_text(Arena *arena, Strings changes)
{
    Text text = {.arena = arena};
    for (uint32_t i = 0; i < MIN(changes.count, MOST_CHANGES_SHOWN); i++) {
        text_puts(&text, i ? ", " : CHANGES_OPENING);
        text_printable(&text, changes.items[i], strlen(changes.items[i]));
    }
    if (changes.count > MOST_CHANGES_SHOWN)
        text_printf(&text, " and %s",
                    counted(arena, changes.count - MOST_CHANGES_SHOWN, "more change"));
    text_puts(&text, changes.count ? ")" : "");
    return text_string(&text);
}

bool engine_has(const Machine *machine, uint32_t engine, Op op)
{
    const OpTiming *timing = &machine->ops[op];
    return timing->engine_count && memchr(timing->engines, (int)engine, timing->engine_count);
}

bool machine_shares_resources(const Machine *machine)
{
    for (Op op = 0; op < OP_COUNT; op++)
        if (machine->ops[op].engine_count > 1 || machine->ops[op].use_count)
            return true;
    return false;
}

bool machine_refuse(const Machine *machine, Op op, Location at, Diags *diags)
{
    const char *name = op_name(machine, op),
               *changes = changes_text(diags->arena, machine->changes);
    if (machine->ops[op].engine == NO_ENGINE) {
        diag_invalid(diags, at, "the machine '%s'%s has no engine for '%s'", machine->name, changes,
                     name);
        return diag_remedy(diags, "add %s to the 'ops' of an engine, or choose another machine",
                           name);
    }
    const char *engine = machine->engines[machine->ops[op].engine].name;
    diag_invalid(diags, at, "'%s' can never issue on '%s'%s: its engine '%s' has no slots", name,
                 machine->name, changes, engine);
    return diag_remedy(diags, "give it one with --set engines.%s.slots=1", engine);
}

uint32_t machine_find_engine(const Machine *machine, const char *name)
{
    for (uint32_t e = 0; e < machine->engine_count; e++)
        if (strcmp(machine->engines[e].name, name) == 0)
            return e;
    return NONE;
}

Op machine_find_op(const Machine *machine, const char *name)
{
    const Alias *alias = alias_named(machine, name);
    if (alias)
        return alias->op;
    for (Op op = OP_CUSTOM_A0; op_is(op, OPF_CUSTOM); op++)
        if (op_name(machine, op) && strcasecmp(op_name(machine, op), name) == 0)
            return op;
    return op_find(name);
}
