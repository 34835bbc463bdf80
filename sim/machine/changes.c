#include "sim/machine/changes.h"

#include <string.h>

#include "sim/machine/aliases.h"
#include "sim/machine/groups.h"
#include "sim/machine/write.h"
#include "sim/support/text.h"
#include "sim/support/yaml_tree.h"

typedef struct {
    Arena *arena;
    const Machine *base, *machine;
    Strings changes;
} Comparer;

static void compare_number(Comparer *c, const char *key, uint32_t before, uint32_t after)
{
    if (before != after)
        PUSH(c->arena, &c->changes, arena_printf(c->arena, "%s=%u", key, after));
}

static void compare_switch(Comparer *c, const char *key, bool before, bool after)
{
    if (before != after)
        PUSH(c->arena, &c->changes, arena_printf(c->arena, "%s=%s", key, after ? "true" : "false"));
}

static bool issues_all(const Machine *machine, uint32_t engine, Selector selector)
{
    for (Op op = 0; op < OP_COUNT; op++)
        if (selects(selector, op) && !engine_lists(machine, engine, op))
            return false;
    return true;
}

static const char *listed_ops(Arena *arena, const Machine *machine, uint32_t engine)
{
    Text list = {.arena = arena};
    for (Selector s = 0; s < SELECTOR_COUNT; s++) {
        Selector group = s < OP_COUNT ? group_of((Op)s) : NONE;
        if (issues_all(machine, engine, s) &&
            (group == NONE || !issues_all(machine, engine, group)))
            text_printf(&list, "%s%s", list.size ? "," : "", selector_name(machine, s));
    }
    return text_string(&list);
}

static bool has_new_engine(const Comparer *c, Op op)
{
    for (uint32_t e = 0; e < c->machine->engine_count; e++) {
        if (!engine_lists(c->machine, e, op))
            continue;
        uint32_t was = machine_find_engine(c->base, c->machine->engines[e].name);
        if (was == NONE || !engine_lists(c->base, was, op))
            return true;
    }
    return false;
}

/* An operation that has moved is named only with the engine that gained it. To lack a float
 * operation is no change: whatever runs at all takes as long as before. */
static void compare_engine(Comparer *c, uint32_t e)
{
    const Engine *engine = &c->machine->engines[e];
    uint32_t was = machine_find_engine(c->base, engine->name);
    bool other_ops = false;
    for (Op op = 0; op < OP_COUNT; op++) {
        bool before = was != NONE && engine_lists(c->base, was, op);
        bool now = engine_lists(c->machine, e, op);
        other_ops |=
            before ? !now && engine->slots && !op_is_float(op) && !has_new_engine(c, op) : now;
    }
    compare_number(c, arena_printf(c->arena, "engines.%s.slots", engine->name),
                   was == NONE ? NONE : c->base->engines[was].slots, engine->slots);
    if (other_ops || was == NONE)
        PUSH(c->arena, &c->changes,
             arena_printf(c->arena, "engines.%s.ops=[%s]", engine->name,
                          listed_ops(c->arena, c->machine, e)));
}

static uint32_t cycles_in(const Machine *machine, Op op, bool hold)
{
    return hold ? machine->ops[op].hold : machine->ops[op].latency;
}

static bool is_retimed(const Comparer *c, Op op, bool hold)
{
    return c->machine->ops[op].engine != NO_ENGINE &&
           cycles_in(c->base, op, hold) != cycles_in(c->machine, op, hold);
}

/* The new timing that more than half of a group's operations share, or 0. */
static uint32_t group_timing(const Comparer *c, Selector group, bool hold)
{
    for (Op op = 0; op < OP_COUNT; op++) {
        if (group_of(op) != group || !is_retimed(c, op, hold))
            continue;
        uint32_t cycles = cycles_in(c->machine, op, hold), members = 0, alike = 0;
        for (Op other = 0; other < OP_COUNT; other++) {
            bool member = group_of(other) == group && c->machine->ops[other].engine != NO_ENGINE;
            members += member;
            alike += member && is_retimed(c, other, hold) &&
                     cycles_in(c->machine, other, hold) == cycles;
        }
        if (alike > 1 && 2 * alike > members)
            return cycles;
    }
    return 0;
}

static void add_timing(Comparer *c, Selector selector, bool hold, uint32_t cycles)
{
    PUSH(c->arena, &c->changes,
         arena_printf(c->arena, "timing.%s.%s=%u", selector_name(c->machine, selector),
                      hold ? "hold" : "latency", cycles));
}

static void compare_timing(Comparer *c, bool hold)
{
    uint32_t shared[SELECTOR_COUNT] = {0};
    for (Selector group = OP_COUNT; group < SELECTOR_COUNT; group++) {
        shared[group] = group_timing(c, group, hold);
        if (shared[group])
            add_timing(c, group, hold, shared[group]);
    }
    for (Op op = 0; op < OP_COUNT; op++) {
        uint32_t cycles = cycles_in(c->machine, op, hold);
        uint32_t of_group = group_of(op) == NONE ? 0 : shared[group_of(op)];
        if (of_group ? c->machine->ops[op].engine != NO_ENGINE && cycles != of_group
                     : is_retimed(c, op, hold))
            add_timing(c, op, hold, cycles);
    }
}

static void compare_resources(Comparer *c)
{
    const Machine *base = c->base, *machine = c->machine;
    if (base->issue != machine->issue)
        PUSH(c->arena, &c->changes,
             machine->issue ? arena_printf(c->arena, "issue=%u", machine->issue)
                            : "no issue limit");
    for (uint32_t r = 0; r < machine->shared.count - (machine->issue > 0); r++) {
        SharedResource resource = machine->shared.items[r];
        uint32_t before = NONE;
        for (uint32_t k = 0; k < base->shared.count; k++)
            if (strcmp(base->shared.items[k].name, resource.name) == 0)
                before = base->shared.items[k].units;
        compare_number(c, arena_printf(c->arena, "resources.%s", resource.name), before,
                       resource.units);
    }
    for (Op op = 0; op < OP_COUNT; op++) {
        if (!machine_has(machine, op) || !(base->ops[op].uses || machine->ops[op].uses))
            continue;
        const char *uses = uses_text(c->arena, machine, op);
        if (strcmp(uses, uses_text(c->arena, base, op)) != 0)
            PUSH(c->arena, &c->changes,
                 arena_printf(c->arena, "timing.%s.uses=%s", op_name(machine, op), uses));
    }
}

static void compare_operations(Comparer *c)
{
    for (uint32_t row = 0; row < CUSTOM_OP_COUNT; row++) {
        const CustomOp *before = &c->base->customs[row], *after = &c->machine->customs[row];
        if (after->name && (!before->name || strcmp(before->name, after->name) != 0 ||
                            strcmp(before->text, after->text) != 0))
            PUSH(c->arena, &c->changes,
                 arena_printf(c->arena, "operations.%s=%s", after->name,
                              yaml_quoted(c->arena, after->text)));
    }
}

static void compare_memory(Comparer *c)
{
    MemoryTiming before = c->base->memory, after = c->machine->memory;
    compare_number(c, "memory.banks", before.banks, after.banks);
    compare_number(c, "memory.sectors_per_cycle", before.sectors_per_cycle,
                   after.sectors_per_cycle);
    if (after.sectors_per_cycle)
        compare_number(c, "memory.sector_words",
                       before.sector_words ? before.sector_words : STANDARD_SECTOR_WORDS,
                       after.sector_words);
}

Strings machine_changes(Arena *arena, const Machine *base, const Machine *machine)
{
    Comparer c = {.arena = arena, .base = base, .machine = machine};
    compare_number(&c, "lanes", base->lanes, machine->lanes);
    compare_number(&c, "scratch", base->scratch, machine->scratch);
    compare_switch(&c, "immediates", base->immediates, machine->immediates);
    compare_switch(&c, "address_offsets", base->address_offsets, machine->address_offsets);
    compare_number(&c, "delay_slots", base->delay_slots, machine->delay_slots);
    compare_operations(&c);
    for (uint32_t e = 0; e < machine->engine_count; e++)
        compare_engine(&c, e);
    for (uint32_t e = 0; e < base->engine_count; e++)
        if (machine_find_engine(machine, base->engines[e].name) == NONE)
            compare_number(&c, arena_printf(arena, "engines.%s.slots", base->engines[e].name),
                           base->engines[e].slots, 0);
    compare_timing(&c, false);
    compare_timing(&c, true);
    compare_resources(&c);
    compare_memory(&c);
    for (uint32_t i = 0; i < machine->aliases.count; i++) {
        Alias alias = machine->aliases.items[i];
        bool is_new = machine_find_op(base, alias.name) != alias.op ||
                      (alias.op == OP_NONE && !alias_named(base, alias.name));
        if (is_new && machine_find_op(machine, alias.name) == alias.op)
            PUSH(arena, &c.changes,
                 arena_printf(arena, "aliases.%s=%s", alias.name, alias_target(machine, alias.op)));
    }
    return c.changes;
}
