#include "sim/access/profile.h"

#include <stdlib.h>
#include <string.h>

#include "sim/machine/memory_timing.h"
#include "sim/run/simulate.h"
#include "sim/support/source.h"

enum { SECTORS_IN_LINE = 4, MOST_UNDER_WAY = 1024 };

/* A place in the source, as the key of a site. */
typedef struct {
    uint32_t line, column; /* without a source: 0, and the bundle */
    uint32_t op;           /* a gather, even if it became loads */
    uint32_t by_lane;      /* word accesses that may stand for a vload or a vstore as well */
    uint32_t buffer;
} SiteKey;

/* A request that still waits for some of its word accesses. */
typedef struct Partial {
    Request request;
    uint64_t arrived;
    uint32_t site;
    struct Partial *next;
} Partial;

/* A vector access that became a word access for each lane. In a pipelined loop, one lane may run
 * some iterations ahead of another, so several requests can be under way. */
typedef struct {
    uint64_t lanes; /* those that the program has slots for */
    Partial *oldest;
} Split;

typedef struct {
    uint32_t site, step_index, buffer; /* of its latest execution; `site` is NONE before that */
    uint32_t split;                    /* or NONE */
} SlotFacts;

typedef struct {
    uint32_t site;
    StepReuse of;
} StepOfSite;

typedef struct {
    Arena *arena, *temporary;
    const Program *program;
    MemoryProfile *profile;
    SlotFacts *slots;
    ARRAY(Split) splits;
    Partial *spare;
    Interner places;    /* their numbers are those of profile->reuse */
    Words access_sites; /* for each place, its site in the summary, or NONE */
    Map steps;          /* (site, step) to an index into `step_list` */
    ARRAY(StepOfSite) step_list;
    Map site_words, step_words, loaded_words; /* sets of (site, step index or buffer, address) */
    Words touched;                            /* by the running bundle so far */
    uint32_t bundle_stall;                    /* that those words cause */
} Watcher;

MemoryShape machine_memory_shape(const Machine *machine)
{
    MemoryShape shape = GPU_MEMORY;
    if (machine->memory.sector_words) {
        shape.sector_bytes = machine->memory.sector_words * WORD_BYTES;
        shape.line_bytes = shape.sector_bytes * SECTORS_IN_LINE;
    }
    shape.banks = machine->memory.banks;
    shape.one_phase = true;
    shape.free_sectors = machine->memory.sectors_per_cycle == 0;
    return shape;
}

static Origin origin_of(const Program *program, const Slot *slot)
{
    return slot->origin == NONE ? (Origin){.inst = NONE} : program->origins.items[slot->origin];
}

/* Only the compiler splits an access, and with one lane there is nothing to split. */
static bool serves_lane(const Program *program, const Slot *slot, Origin origin)
{
    return op_is(slot->op, OPF_MEMORY) && !op_is_vector(slot->op) && origin.inst != NONE &&
           origin.request != NONE && origin.lane < MAX_LANES && program->machine->lanes > 1;
}

static uint64_t pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static void find_splits(Watcher *w)
{
    const Program *program = w->program;
    Map numbers = {.arena = w->temporary};
    for (uint32_t s = 0; s < program->slots.count; s++) {
        const Slot *slot = &program->slots.items[s];
        Origin origin = origin_of(program, slot);
        w->slots[s] = (SlotFacts){NONE, NONE, NONE, NONE};
        if (!serves_lane(program, slot, origin))
            continue;
        uint32_t *number = map_at(&numbers, pair(op_is(slot->op, OPF_STORES), origin.request));
        *number = MIN(*number, w->splits.count);
        if (*number == w->splits.count)
            PUSH(w->temporary, &w->splits, (Split){0});
        w->slots[s].split = *number;
        w->splits.items[*number].lanes |= 1ULL << origin.lane;
    }
}

static bool holds(const Layout *layout, uint32_t buffer, uint32_t address)
{
    const Buffer *b = buffer < layout->buffers.count ? &layout->buffers.items[buffer] : NULL;
    return b && b->role != ROLE_RESIDENT && address >= b->address && address - b->address < b->size;
}

/* NONE for the spare words after the buffers. A program without a layout has one buffer. */
static uint32_t buffer_at(const Layout *layout, uint32_t likely, uint32_t address)
{
    if (layout->buffers.count == 0 || holds(layout, likely, address))
        return layout->buffers.count ? likely : 0;
    for (uint32_t b = 0; b < layout->buffers.count; b++)
        if (holds(layout, b, address))
            return b;
    return NONE;
}

static const char *buffer_name(const Layout *layout, uint32_t buffer)
{
    return layout->buffers.count ? layout->buffers.items[buffer].name : "memory";
}

static const char *place_name(const Watcher *w, SiteKey place)
{
    const char *where = place.line ? source_line_name(w->arena, w->program->source, place.line)
                                   : arena_printf(w->arena, "bundle %u", place.column);
    return arena_printf(w->arena, "%s: %s %s%s", where, op_info[place.op].name,
                        buffer_name(&w->program->layout, place.buffer),
                        place.by_lane ? " by lane" : "");
}

/* Finds the site and the step that a slot's access to `buffer` belongs to. */
static void locate(Watcher *w, const SlotEvent *event, uint32_t buffer)
{
    const Program *program = w->program;
    const Slot *slot = &program->slots.items[event->slot];
    SlotFacts *facts = &w->slots[event->slot];
    Origin origin = origin_of(program, slot);
    SiteKey place = {origin.line, origin.column, slot->op, false, buffer};
    if (facts->split != NONE) {
        bool store = op_is(slot->op, OPF_STORES);
        place.by_lane = !machine_has(program->machine, store ? OP_VSTORE : OP_VLOAD);
        place.op = place.by_lane ? slot->op : store ? OP_SCATTER : OP_GATHER;
    }
    if (!origin.line || (program->source && has_extension(program->source->name, ".json")))
        place = (SiteKey){0, event->bundle, place.op, place.by_lane, buffer};
    facts->buffer = buffer;
    facts->site = intern(&w->places, &place, sizeof place);
    if (facts->site == w->profile->reuse.count) {
        PUSH(w->arena, &w->profile->reuse,
             (SiteReuse){.name = place_name(w, place), .line = place.line, .column = place.column});
        PUSH(w->temporary, &w->access_sites, NONE);
        w->profile->loads.items[buffer].sites += !op_is(slot->op, OPF_STORES);
    }
    uint32_t *step = map_at(&w->steps, pair(facts->site, origin.step));
    if (*step == NONE) {
        *step = w->step_list.count;
        PUSH(w->temporary, &w->step_list, (StepOfSite){facts->site, {.step = origin.step}});
    }
    facts->step_index = *step;
}

static void count_word(Reuse *reuse, Map *seen, uint32_t owner, uint32_t address)
{
    uint32_t *mark = map_at(seen, pair(owner, address));
    reuse->accesses++;
    reuse->distinct += *mark == NONE;
    *mark = 0;
}

/* `site` is NONE if no lane is active. */
static void count_request(Watcher *w, const Request *request, uint32_t site)
{
    AccessSummary *summary = &w->profile->summary;
    if (!summary_counts(summary, request, SPACE_EITHER))
        return;
    uint32_t *index = &w->access_sites.items[site];
    if (*index == NONE) {
        const SiteReuse *place = &w->profile->reuse.items[site];
        *index = summary->sites.count;
        PUSH(w->arena, &summary->sites,
             (AccessSite){.name = place->name,
                          .key = pair(place->line, place->column),
                          .line = place->line});
    }
    summary_add(summary, *index, request, SPACE_EITHER);
}

static void finish_oldest(Watcher *w, Split *split)
{
    Partial *done = split->oldest;
    count_request(w, &done->request, done->site);
    split->oldest = done->next;
    done->next = w->spare;
    w->spare = done;
}

/* `word` is a request of one lane. It joins the oldest request that lacks that lane. */
static void join_lane(Watcher *w, const SlotFacts *facts, uint32_t lane, const Request *word)
{
    Split *split = &w->splits.items[facts->split];
    Partial **link = &split->oldest;
    uint32_t waiting = 0;
    for (; *link && (*link)->arrived >> lane & 1; waiting++)
        link = &(*link)->next;
    if (!*link) {
        *link = w->spare ? w->spare : NEW(w->temporary, Partial);
        w->spare = (*link)->next;
        **link = (Partial){.request = *word, .site = NONE};
        (*link)->request.lanes = MAX_LANES;
        (*link)->request.active = 0;
    }
    Partial *partial = *link;
    partial->arrived |= 1ULL << lane;
    partial->request.active |= word->active << lane;
    partial->request.address[lane] = word->address[0];
    partial->site = word->active ? facts->site : partial->site;
    if (split->oldest->arrived == split->lanes || waiting > MOST_UNDER_WAY)
        finish_oldest(w, split);
}

/* The cycles by which the slot's words lengthen the stall of its bundle. */
static uint32_t added_stall(Watcher *w, const SlotEvent *event)
{
    if (event->address_count == 0 || !memory_can_stall(w->program->machine))
        return 0;
    for (uint32_t i = 0; i < event->address_count; i++)
        PUSH(w->temporary, &w->touched, event->addresses[i]);
    uint32_t before = w->bundle_stall;
    w->bundle_stall = memory_stall(w->program->machine, w->touched.items, w->touched.count);
    return w->bundle_stall - before;
}

static bool end_bundle(void *context, uint64_t cycle, uint32_t bundle)
{
    (void)cycle, (void)bundle;
    Watcher *w = context;
    w->touched.count = w->bundle_stall = 0;
    return true;
}

static void watch_slot(void *context, const SlotEvent *event)
{
    Watcher *w = context;
    MemoryProfile *profile = w->profile;
    const Slot *slot = &w->program->slots.items[event->slot];
    uint32_t stall = added_stall(w, event);
    if (event->address_count == 0 || slot_is_overhead(w->program, slot))
        return;
    SlotFacts *facts = &w->slots[event->slot];
    bool whole = slot->op == OP_VLOAD || slot->op == OP_VSTORE;
    Request request = {event->address_count, WORD_BYTES, 0, op_is(slot->op, OPF_STORES), {0}};
    for (uint32_t lane = 0; lane < request.lanes; lane++) {
        uint32_t address = event->addresses[lane];
        uint32_t buffer = buffer_at(&w->program->layout, facts->buffer, address);
        if (buffer == NONE)
            continue;
        if (buffer != facts->buffer)
            locate(w, event, buffer);
        count_word(&profile->reuse.items[facts->site].reuse, &w->site_words, facts->site, address);
        count_word(&w->step_list.items[facts->step_index].of.reuse, &w->step_words,
                   facts->step_index, address);
        if (!request.store)
            count_word(&profile->loads.items[buffer].reuse, &w->loaded_words, buffer, address);
        request.address[lane] = (uint64_t)address * WORD_BYTES;
        if (!whole || !request.active)
            strides_add(profile->strides, facts->site, request.store, request.address[lane],
                        (whole ? request.lanes : 1) * WORD_BYTES);
        request.active |= 1ULL << lane;
    }
    if (facts->site != NONE)
        profile->reuse.items[facts->site].stall_cycles += stall;
    if (facts->split != NONE)
        join_lane(w, facts, origin_of(w->program, slot).lane, &request);
    else if (op_is_vector(slot->op))
        count_request(w, &request, facts->site);
    else
        summary_counts(&profile->summary, &request, SPACE_OTHER);
}

static int in_source_order(const void *left, const void *right)
{
    const SiteReuse *a = left, *b = right;
    uint64_t x = pair(a->line, a->column), y = pair(b->line, b->column);
    return x != y ? (x > y) - (x < y) : strcmp(a->name, b->name);
}

/* Places on one line that would read alike get their columns too. */
static void tell_apart(Watcher *w)
{
    ReuseList *sites = &w->profile->reuse;
    Interner names = {.map.arena = w->temporary};
    uint32_t *name_of = NEW_ARRAY(w->temporary, uint32_t, sites->count);
    uint32_t *uses = NEW_ARRAY(w->temporary, uint32_t, sites->count);
    for (uint32_t i = 0; i < sites->count; i++) {
        name_of[i] = intern(&names, sites->items[i].name, strlen(sites->items[i].name));
        uses[name_of[i]]++;
    }
    for (uint32_t i = 0; i < sites->count; i++) {
        SiteReuse *site = &sites->items[i];
        if (uses[name_of[i]] == 1 || !site->line)
            continue;
        site->name = arena_printf(w->arena, "%s:%u%s",
                                  source_line_name(w->arena, w->program->source, site->line),
                                  site->column, strrchr(site->name, ':'));
        if (w->access_sites.items[i] != NONE)
            w->profile->summary.sites.items[w->access_sites.items[i]].name = site->name;
    }
}

static void finish(Watcher *w)
{
    ReuseList *sites = &w->profile->reuse;
    for (uint32_t i = 0; i < w->splits.count; i++)
        while (w->splits.items[i].oldest)
            finish_oldest(w, &w->splits.items[i]);
    tell_apart(w);
    for (uint32_t i = 0; i < sites->count; i++)
        if (w->access_sites.items[i] != NONE)
            w->profile->summary.sites.items[w->access_sites.items[i]].stall_cycles =
                sites->items[i].stall_cycles;
    summary_rank(&w->profile->summary);

    uint64_t *steps = NEW_ARRAY(w->temporary, uint64_t, w->step_list.count);
    for (uint32_t i = 0; i < w->step_list.count; i++)
        steps[i] = w->step_list.items[i].of.step;
    const uint32_t *order = sorted_indices(w->temporary, steps, w->step_list.count);
    for (uint32_t i = 0; i < w->step_list.count; i++) {
        const StepOfSite *step = &w->step_list.items[order[i]];
        PUSH(w->arena, &sites->items[step->site].steps, step->of);
    }
    if (sites->count)
        qsort(sites->items, sites->count, sizeof *sites->items, in_source_order);
}

MemoryProfile *profile_memory(Arena *arena, const Program *program, const State *before,
                              MemoryShape shape, const Control *control, Diags *diags)
{
    Arena *temporary = arena_child(arena);
    MemoryProfile *profile = NEW(arena, MemoryProfile);
    profile->summary = (AccessSummary){
        .format = "program", .source = program->source, .shape = shape, .complete = true};
    profile->strides = strides_new(arena, "program");
    Watcher w = {.arena = arena,
                 .temporary = temporary,
                 .program = program,
                 .profile = profile,
                 .slots = NEW_ARRAY(temporary, SlotFacts, program->slots.count),
                 .places.map.arena = temporary,
                 .steps.arena = temporary,
                 .site_words.arena = temporary,
                 .step_words.arena = temporary,
                 .loaded_words.arena = temporary};
    for (uint32_t b = 0; b < MAX(program->layout.buffers.count, 1); b++)
        PUSH(arena, &profile->loads, (BufferReuse){.name = buffer_name(&program->layout, b)});
    find_splits(&w);
    Observer observer = {.context = &w, .slot = watch_slot, .bundle = end_bundle};
    RunStats stats = {0};
    State *state = state_copy(temporary, before, program->layout.memory_words);
    bool ok = simulate(temporary, program, state, &observer, control, &stats, diags);
    finish(&w);
    profile->cycles = stats.cycles;
    profile->stall_cycles = stats.stall_cycles;
    arena_free(temporary);
    return ok ? profile : NULL;
}
