/* A forward data-flow analysis for each resource, solved with a worklist. The state before a node
 * is a profile: the units that are taken in each cycle from there on. Where paths meet, profiles
 * merge by the maximum in each cycle, which keeps the worst case of every one. Profiles only grow,
 * and holds run out, so it reaches a fixed point. */
#include "sim/program/holds.h"

#include <string.h>

/* `units` are taken from the end of the level before until cycle `end`. */
typedef struct {
    uint32_t end, units;
} HoldLevel;

/* Neighbouring levels differ, and the last is not 0. */
typedef ARRAY(HoldLevel) HoldProfile;

typedef struct {
    HoldProfile *place, old;
} ProfileChange;

struct Holds {
    Arena *arena;
    const Paths *paths;
    const uint8_t *engines;
    HoldProfile *before[MAX_RESOURCES]; /* for each node; NULL while nothing holds the resource */
    HoldProfile after, spare;
    Words revisit;
    bool undoable;
    ARRAY(ProfileChange) trail;
};

static bool outlasts_issue(const ResourceUse *use)
{
    return use->offset + use->cycles > 1;
}

static bool has_holds(const OpTiming *timing)
{
    for (uint32_t u = 0; u < timing->use_count; u++)
        if (outlasts_issue(&timing->uses[u]))
            return true;
    return timing->hold > 1;
}

static bool machine_has_holds(const Machine *machine)
{
    for (Op op = 0; op < OP_COUNT; op++)
        if (has_holds(&machine->ops[op]))
            return true;
    return false;
}

bool program_has_holds(const Program *program)
{
    if (!machine_has_holds(program->machine))
        return false; /* every run asks, so this spares it a look at each slot */
    for (uint32_t i = 0; i < program->slots.count; i++)
        if (has_holds(&program->machine->ops[program->slots.items[i].op]))
            return true;
    return false;
}

bool holds_depend_on_run(const Program *program)
{
    if (!program_has_holds(program))
        return false;
    bool indirect = false;
    for (uint32_t i = 0; i < program->slots.count; i++)
        indirect |= program->slots.items[i].op == OP_JUMP_INDIRECT;
    return indirect || jumps_overlap(program);
}

/* Sets `out` to the sum, or else the maximum, of two profiles. */
static void combine(Arena *arena, HoldProfile *out, const HoldProfile *a, const HoldProfile *b,
                    bool sum)
{
    const HoldLevel rest = {UINT32_MAX, 0};
    out->count = 0;
    for (uint32_t i = 0, k = 0; i < a->count || k < b->count;) {
        HoldLevel x = i < a->count ? a->items[i] : rest, y = k < b->count ? b->items[k] : rest;
        HoldLevel level = {MIN(x.end, y.end), sum ? x.units + y.units : MAX(x.units, y.units)};
        out->count -= out->count && LAST(out).units == level.units;
        PUSH(arena, out, level);
        i += x.end == level.end;
        k += y.end == level.end;
    }
}

static void take(Holds *h, uint32_t offset, uint32_t cycles)
{
    HoldLevel levels[] = {{offset, 0}, {offset + cycles, 1}};
    HoldProfile use = offset ? (HoldProfile){levels, 2, 0} : (HoldProfile){levels + 1, 1, 0};
    HoldProfile earlier = h->after;
    combine(h->arena, &h->spare, &earlier, &use, true);
    h->after = h->spare;
    h->spare = earlier;
}

static void take_for_bundle(Holds *h, uint32_t bundle, uint32_t resource)
{
    const Program *program = h->paths->program;
    EACH_SLOT (slot, program, bundle) {
        const OpTiming *timing = &program->machine->ops[slot->op];
        if (timing->hold > 1 && resource < program->machine->engine_count &&
            h->engines[slot - program->slots.items] == resource)
            take(h, 0, timing->hold);
        for (uint32_t u = 0; u < timing->use_count; u++)
            if (timing->uses[u].resource == resource)
                take(h, timing->uses[u].offset, timing->uses[u].cycles);
    }
}

/* Sets `after` to the profile that follows `node`. */
static void pass_node(Holds *h, uint32_t node, uint32_t resource)
{
    combine(h->arena, &h->after, &h->before[resource][node], &(HoldProfile){0}, true);
    if (!path_is_past_end(h->paths, node))
        take_for_bundle(h, h->paths->nodes.items[node].bundle, resource);
    uint32_t passed = path_cycles(h->paths, node), kept = 0;
    for (uint32_t i = 0; i < h->after.count; i++) {
        HoldLevel level = h->after.items[i];
        if (level.end > passed)
            h->after.items[kept++] = (HoldLevel){level.end - passed, level.units};
    }
    h->after.count = kept;
}

/* Merges `after` into a profile. Returns whether that changed. */
static bool merge(Holds *h, HoldProfile *into)
{
    HoldProfile *merged = &h->spare;
    combine(h->arena, merged, into, &h->after, false);
    if (merged->count == into->count &&
        memcmp(merged->items, into->items, into->count * sizeof(HoldLevel)) == 0)
        return false;
    if (h->undoable)
        PUSH(h->arena, &h->trail, (ProfileChange){into, *into});
    if (h->undoable || into->capacity < merged->count)
        *into = (HoldProfile){NEW_ARRAY(h->arena, HoldLevel, merged->count), 0, merged->count};
    into->count = merged->count;
    memcpy(into->items, merged->items, merged->count * sizeof(HoldLevel));
    return true;
}

/* Passes on what `first` holds. Nodes from `unswept` on are left to the caller. */
static void spread(Holds *h, uint32_t first, uint32_t resource, uint32_t unswept)
{
    if (!h->before[resource])
        h->before[resource] = NEW_ARRAY(h->arena, HoldProfile, h->paths->nodes.count);
    PUSH(h->arena, &h->revisit, first);
    while (h->revisit.count) {
        uint32_t node = h->revisit.items[--h->revisit.count];
        const PathNode *from = &h->paths->nodes.items[node];
        pass_node(h, node, resource);
        for (unsigned i = 0; h->after.count && i < from->successor_count; i++)
            if (merge(h, &h->before[resource][from->successors[i]]) &&
                from->successors[i] < unswept)
                PUSH(h->arena, &h->revisit, from->successors[i]);
    }
}

Holds *holds_new(Arena *arena, const Paths *paths, const uint8_t *engines)
{
    const Program *program = paths->program;
    Holds *h = NEW(arena, Holds);
    *h = (Holds){.arena = arena, .paths = paths, .engines = engines};
    bool held[MAX_RESOURCES] = {0};
    for (uint32_t i = 0; i < program->slots.count; i++) {
        const OpTiming *timing = &program->machine->ops[program->slots.items[i].op];
        if (timing->hold > 1 && engines[i] != NO_ENGINE)
            held[engines[i]] = true;
        for (uint32_t u = 0; u < timing->use_count; u++)
            held[timing->uses[u].resource] |= outlasts_issue(&timing->uses[u]);
    }
    for (uint32_t resource = 0; resource < resource_count(program->machine); resource++)
        for (uint32_t node = 0; held[resource] && node < paths->nodes.count; node++)
            spread(h, node, resource, node + 1);
    h->undoable = true;
    return h;
}

static uint32_t units_at(const HoldProfile *profile, uint32_t cycle)
{
    for (uint32_t i = 0; i < profile->count; i++)
        if (cycle < profile->items[i].end)
            return profile->items[i].units;
    return 0;
}

uint32_t held_units(const Holds *h, uint32_t bundle, uint32_t resource, uint32_t offset)
{
    uint32_t most = 0;
    if (!h || !h->before[resource])
        return 0;
    EACH_PATH_NODE (node, h->paths, bundle) {
        uint32_t units = units_at(&h->before[resource][node], offset);
        most = MAX(most, units);
    }
    return most;
}

void holds_add(Holds *h, uint32_t bundle, uint32_t engine)
{
    EACH_PATH_NODE (node, h->paths, bundle)
        spread(h, node, engine, NONE);
}

uint32_t holds_mark(const Holds *h)
{
    return h->trail.count;
}

void holds_undo(Holds *h, uint32_t mark)
{
    while (h->trail.count > mark) {
        ProfileChange change = h->trail.items[--h->trail.count];
        *change.place = change.old;
    }
}
