/* Bipartite matching by augmenting paths. Each operation takes the first of its engines that has
 * room, or else pushes others aside. If that fails, the engines that it tried are a set that
 * violates Hall's condition, which is the reason to give. */
#include "sim/program/matching.h"

#include <string.h>

typedef struct {
    const EngineChoice *choice;
    uint32_t bundle;
    uint32_t first, placing; /* slots of the program: the bundle's first, and the one at hand */
    uint32_t load[MAX_ENGINES];
    bool tried[MAX_ENGINES];
} Matcher;

static uint32_t engine_slots(const Matcher *m, uint32_t engine)
{
    return m->choice->program->machine->engines[engine].slots;
}

static uint32_t held_slots(const Matcher *m, uint32_t engine)
{
    uint32_t held = m->choice->holds ? held_units(m->choice->holds, m->bundle, engine, 0) : 0;
    return MIN(held, engine_slots(m, engine));
}

static inline bool take_if_free(Matcher *m, uint32_t slot, uint8_t engine)
{
    if (m->load[engine] + held_slots(m, engine) >= engine_slots(m, engine))
        return false;
    m->load[engine]++;
    m->choice->chosen[slot] = engine;
    return true;
}

/* Finds `slot` an engine that has not been tried. Each call goes deeper by at least one engine.
 * NOLINTNEXTLINE(misc-no-recursion) */
static bool place(Matcher *m, uint32_t slot)
{
    const EngineChoice *choice = m->choice;
    const OpTiming *timing = &choice->program->machine->ops[choice->program->slots.items[slot].op];
    bool fixed = choice->fixed[slot] != NO_ENGINE;
    const uint8_t *engines = fixed ? &choice->fixed[slot] : timing->engines;
    uint32_t count = fixed ? 1 : timing->engine_count;
    for (uint32_t i = 0; i < count; i++)
        if (take_if_free(m, slot, engines[i]))
            return true;
    for (uint32_t i = 0; i < count; i++) {
        if (m->tried[engines[i]])
            continue;
        m->tried[engines[i]] = true;
        for (uint32_t other = m->first; other < m->placing; other++) {
            if (choice->chosen[other] == engines[i] && place(m, other)) {
                choice->chosen[slot] = engines[i];
                return true;
            }
        }
    }
    return false;
}

static Overfull tried_engines(const Matcher *m)
{
    const Program *program = m->choice->program;
    Overfull set = {.slot = &program->slots.items[m->placing], .operations = 1};
    for (uint32_t engine = 0; engine < program->machine->engine_count; engine++) {
        if (!m->tried[engine])
            continue;
        set.engines[set.engine_count++] = (uint8_t)engine;
        set.operations += m->load[engine];
        set.slots += engine_slots(m, engine);
        set.held += held_slots(m, engine);
    }
    return set;
}

static void add_problem(Arena *arena, const Matcher *m, Overfulls *problems)
{
    Overfull set = tried_engines(m);
    for (uint32_t i = 0; i < problems->count; i++) {
        if (problems->items[i].engine_count == set.engine_count &&
            memcmp(problems->items[i].engines, set.engines, set.engine_count) == 0) {
            problems->items[i].operations++;
            return;
        }
    }
    PUSH(arena, problems, set);
}

bool match_bundle(Arena *arena, const EngineChoice *choice, uint32_t bundle, Overfulls *problems)
{
    const Program *program = choice->program;
    uint32_t engines = program->machine->engine_count;
    Matcher m; /* not zeroed whole, since this runs for every bundle */
    m.choice = choice;
    m.bundle = bundle;
    m.first = program->bundles.items[bundle].first_slot;
    memset(m.load, 0, engines * sizeof *m.load);
    bool fits = true;
    EACH_SLOT (slot, program, bundle) {
        m.placing = (uint32_t)(slot - program->slots.items);
        uint8_t fixed = choice->fixed[m.placing];
        if (fixed != NO_ENGINE && take_if_free(&m, m.placing, fixed))
            continue; /* as nearly every slot does */
        memset(m.tried, 0, engines);
        choice->chosen[m.placing] = NO_ENGINE;
        if (!machine_has(program->machine, slot->op) || place(&m, m.placing))
            continue;
        if (!problems)
            return false;
        add_problem(arena, &m, problems);
        fits = false;
    }
    return fits;
}
