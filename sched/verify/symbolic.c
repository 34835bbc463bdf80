#include "sched/verify/symbolic.h"

#include <assert.h>

#include "sim/support/random.h"

/* A word on its way to scratch or memory. */
typedef struct {
    uint32_t address; /* a term, for memory */
    uint32_t term;
    Op op;
    uint32_t region; /* from sample_region() */
} PendingWrite;

typedef ARRAY(PendingWrite) PendingWrites;

/* What an entry of a map held before it was changed. */
typedef struct {
    Map *map;
    uint64_t key;
    uint32_t value;
} MapChange;

struct SymbolicRunner {
    Symbolic *run;
    Terms *terms;
    PendingWrites *due; /* due[c % ring] lands at the end of cycle c */
    uint32_t ring;
    Map landed; /* from a group_key() or a swing_key() to the sum of those stores' hashes, less 1 */
    bool marked; /* so changes go into the journal */
    ARRAY(MapChange) journal;
};

struct SymbolicMark {
    Symbolic run;
    PendingWrites pending; /* in the order of `due` */
    uint32_t *due_counts;
    uint32_t changes;
};

static uint64_t chained(uint64_t hash, uint64_t next)
{
    return mix64(hash + mix64(next + 1));
}

/* As map_at(), for an entry that is about to change. */
static uint32_t *changing(SymbolicRunner *r, Map *map, uint64_t key)
{
    uint32_t *value = map_at(map, key);
    if (r->marked)
        PUSH(r->run->setup.arena, &r->journal, (MapChange){map, key, *value});
    return value;
}

static uint32_t *word_at(Symbolic *run, uint32_t address)
{
    uint32_t *term = changing(run->runner, &run->scratch, address);
    if (*term == NONE)
        PUSH(run->setup.arena, &run->touched, address);
    return term;
}

uint32_t symbolic_word(Symbolic *run, uint32_t address)
{
    uint32_t term = map_get(&run->scratch, address);
    if (term == NONE)
        symbolic_set_word(run, address, term = run->setup.on_entry(run->setup.context, address));
    return term;
}

void symbolic_set_word(Symbolic *run, uint32_t address, uint32_t term)
{
    *word_at(run, address) = term;
}

/* Memory is made of cells: bytes, or words if no access counts bytes. */
static uint32_t cell_count(const SymbolicRunner *r, Op op)
{
    return r->run->setup.by_bytes ? op_access_bytes(op) : 1;
}

/* A cell's key in a sample's view is its address, with the copy of memory above these bits. */
enum { CELL_BITS = 36 };

static uint64_t word_of_cell(const SymbolicRunner *r, uint64_t cell)
{
    return cell % (1ULL << CELL_BITS) / (r->run->setup.by_bytes ? 4 : 1);
}

/* The key of cell `k` of an access. */
static uint64_t cell_in_view(const SymbolicRunner *r, PendingWrite access, uint32_t k,
                             unsigned view)
{
    Op op = access.op;
    uint32_t address = access.address;
    const Term *term = &r->terms->list.items[address];
    if (view == 0 && !term->constant)
        return 1ULL << 62 | (uint64_t)address << 3 | (uint64_t)op_is(op, OPF_BYTES) << 2 | k;
    uint64_t at = term->sample[view ? view - 1 : 0];
    uint64_t cell = (r->run->setup.by_bytes && !op_is(op, OPF_BYTES) ? 4 * at : at) + k;
    uint64_t copy = sample_memory_copy(r->run->setup.claims, access.region, word_of_cell(r, cell));
    return copy << CELL_BITS | cell;
}

/* What a cell holds on sample `s`, given the term that was stored there or NONE. */
static uint32_t cell_sample(const SymbolicRunner *r, uint64_t cell, uint32_t stored, unsigned s)
{
    if (stored != NONE)
        return r->terms->list.items[stored].sample[s];
    uint32_t word = sample_memory(r->run->setup.claims, s, word_of_cell(r, cell));
    return r->run->setup.by_bytes ? word >> cell % 4 * 8 & UINT8_MAX : word;
}

/* The kind of an access, whatever its lanes. */
static Op access_kind(Op op)
{
    return op_is(op, OPF_BYTES) ? op : op_is(op, OPF_LOADS) ? OP_LOAD : OP_STORE;
}

static uint32_t sign_extended(Op op, uint32_t word)
{
    return op == OP_SLOAD8    ? (uint32_t)(int8_t)word
           : op == OP_SLOAD16 ? (uint32_t)(int16_t)word
                              : word;
}

/* Two accesses are *rivals* if one may point anywhere that the other can be, and they do not differ
 * by a constant. Nothing can prove those apart, so they must keep their order, whether or not a
 * sample makes them meet. To tell which rivals have landed, the stores are summed up in groups. */
typedef enum { ALL_STORES, STORES_OF_REGION, ARBITRARY_STORES_OF_REGION } StoreGroup;

/* What decides an access's rivals. */
typedef struct {
    bool arbitrary;
    uint32_t swing;  /* of its address, in cells */
    uint32_t region; /* that it is known to reach into, or 0 */
} Reach;

static Reach reach_of(const SymbolicRunner *r, PendingWrite access)
{
    const Term *address = &r->terms->list.items[access.address];
    bool inside = address->arbitrary || cell_in_view(r, access, 0, 1) >> CELL_BITS == 0;
    uint32_t cells = r->run->setup.by_bytes && !op_is(access.op, OPF_BYTES) ? 4 : 1;
    return (Reach){address->arbitrary, cells * term_swing(address), inside ? access.region : 0};
}

static uint64_t group_key(StoreGroup group, uint32_t region)
{
    return region << 3 | group << 1;
}

/* Of the group's stores that have one swing. */
static uint64_t swing_key(uint64_t group, uint32_t swing)
{
    return (uint64_t)swing << 32 | group | 1;
}

static uint32_t stores_of_other_swings(const SymbolicRunner *r, uint64_t group, uint32_t swing)
{
    return map_get(&r->landed, group) - map_get(&r->landed, swing_key(group, swing));
}

/* A hash of an access's rivals among the stores that have landed. */
static uint32_t rival_stores(const SymbolicRunner *r, Reach reach)
{
    if (r->run->setup.views == 1)
        return 0;
    if (reach.arbitrary && reach.region == 0)
        return stores_of_other_swings(r, group_key(ALL_STORES, 0), reach.swing);
    uint64_t unconfined = group_key(ARBITRARY_STORES_OF_REGION, 0);
    uint64_t confined =
        group_key(reach.arbitrary ? STORES_OF_REGION : ARBITRARY_STORES_OF_REGION, reach.region);
    return stores_of_other_swings(r, unconfined, reach.swing) +
           (reach.region ? stores_of_other_swings(r, confined, reach.swing) : 0);
}

static void add_to_group(SymbolicRunner *r, uint64_t group, uint32_t swing, uint32_t hash)
{
    *changing(r, &r->landed, group) += hash;
    *changing(r, &r->landed, swing_key(group, swing)) += hash;
}

/* Whether it reads a whole word of the input that is not fixed. */
static bool loads_arbitrary_word(const SymbolicRunner *r, PendingWrite access)
{
    const SymbolicSetup *setup = &r->run->setup;
    uint64_t word = word_of_cell(r, cell_in_view(r, access, 0, 1));
    return op_access_bytes(access.op) == 4 &&
           map_get(&r->run->memory[SAMPLES], cell_in_view(r, access, 0, SAMPLES)) == NONE &&
           !(setup->claims && memory_ranges_have(setup->claims->claims->fixed, word));
}

/* A load is named by its address, its region, its rivals, and the stores that it finds in each
 * view. */
static uint32_t load(SymbolicRunner *r, PendingWrite access)
{
    Op op = access.op;
    uint32_t key[4 + 4 * VIEWS] = {access_kind(op), access.address, access.region,
                                   rival_stores(r, reach_of(r, access))},
                         count = 4;
    Term term = {.arbitrary = loads_arbitrary_word(r, access)};
    for (unsigned view = 0; view < r->run->setup.views; view++) {
        uint32_t word = 0;
        for (uint32_t k = 0; k < cell_count(r, op); k++) {
            uint64_t cell = cell_in_view(r, access, k, view);
            uint32_t stored = key[count++] = map_get(&r->run->memory[view], cell);
            word |= view ? cell_sample(r, cell, stored, view - 1) << 8 * k : 0;
        }
        if (view)
            term.sample[view - 1] = sign_extended(op, word);
    }
    return term_named(r->terms, key, count, term);
}

/* A run that goes on past jumps may reach stores that come after the next match. */
static bool notes_stores(const SymbolicSetup *setup)
{
    return setup->claims && setup->claims->original == setup->program && !setup->ignores_jumps;
}

/* The hashes are sums, so they do not depend on the order of stores to different cells. */
static void store_cell(SymbolicRunner *r, PendingWrite pending, uint32_t k)
{
    Term stored = r->terms->list.items[pending.term];
    for (unsigned s = 0; r->run->setup.by_bytes && s < SAMPLES; s++)
        stored.sample[s] = stored.sample[s] >> 8 * k & UINT8_MAX;
    const uint32_t key[] = {access_kind(pending.op), pending.address, pending.term, k,
                            pending.region};
    uint32_t id = term_named(r->terms, key, COUNT_OF(key), stored);
    r->run->stores += chained(0, id);
    for (unsigned view = 0; view < r->run->setup.views; view++) {
        uint64_t cell = cell_in_view(r, pending, k, view);
        if (view && cell >> CELL_BITS == 0 && notes_stores(&r->run->setup))
            sample_note_store(r->run->setup.claims, view - 1, word_of_cell(r, cell));
        uint32_t *latest = changing(r, &r->run->memory[view], cell);
        r->run->contents += chained(view, id) - (*latest == NONE ? 0 : chained(view, *latest));
        *latest = id;
    }
}

static void store(SymbolicRunner *r, PendingWrite pending)
{
    for (uint32_t k = 0; k < cell_count(r, pending.op); k++)
        store_cell(r, pending, k);
    uint64_t hash = chained(pending.address, pending.term);
    Reach reach = reach_of(r, pending);
    r->run->contents += chained(hash, rival_stores(r, reach));
    add_to_group(r, group_key(ALL_STORES, 0), reach.swing, (uint32_t)hash);
    if (reach.region)
        add_to_group(r, group_key(STORES_OF_REGION, reach.region), reach.swing, (uint32_t)hash);
    if (reach.arbitrary)
        add_to_group(r, group_key(ARBITRARY_STORES_OF_REGION, reach.region), reach.swing,
                     (uint32_t)hash);
}

static void land(SymbolicRunner *r, uint32_t cycle)
{
    PendingWrites *due = &r->due[cycle % r->ring];
    for (uint32_t i = 0; i < due->count; i++) {
        if (op_is(due->items[i].op, OPF_STORES))
            store(r, due->items[i]);
        else
            *word_at(r->run, due->items[i].address) = due->items[i].term;
    }
    due->count = 0;
}

static uint32_t source_term(SymbolicRunner *r, const Slot *slot, unsigned k, uint32_t lane)
{
    if (slot_is_constant(slot, k))
        return term_constant(r->terms, slot->source[k]);
    return symbolic_word(r->run,
                         slot->source[k] + (op_info[slot->op].sources[k] == 'v' ? lane : 0));
}

static uint32_t cross_lanes(SymbolicRunner *r, const Slot *slot, const uint32_t *x)
{
    uint32_t lanes[MAX_LANES];
    for (uint32_t k = 0; k < r->terms->machine->lanes; k++)
        lanes[k] = source_term(r, slot, 0, k);
    return slot->op == OP_VSUM ? term_sum(r->terms, lanes) : term_shuffle(r->terms, lanes, x[1]);
}

static PendingWrite issue_lane(SymbolicRunner *r, const Slot *slot, const uint32_t *x,
                               uint32_t lane)
{
    PendingWrite pending = {slot->dest + lane, x[1], slot->op, 0};
    if (op_is(slot->op, OPF_CROSS_LANE)) {
        pending.term = cross_lanes(r, slot, x);
    } else if (!op_is(slot->op, OPF_MEMORY)) {
        pending.term = term_apply(r->terms, slot->op, x, slot->literal);
    } else {
        uint32_t offset = slot->literal + (op_info[slot->op].sources[0] == 'v' ? 0 : lane);
        uint32_t address = offset ? term_apply(r->terms, OP_ADD_IMM, x, offset) : x[0];
        const SymbolicSetup *setup = &r->run->setup;
        PendingWrite access = {address, x[1], slot->op,
                               sample_region(setup->claims, setup->program, slot)};
        if (op_is(slot->op, OPF_STORES))
            pending = access;
        else
            pending.term = load(r, access);
    }
    if (op_is(slot->op, OPF_LOADS) || op_may_fault(r->terms->machine, slot->op))
        PUSH(r->run->setup.arena, &r->run->may_fault, pending.term);
    return pending;
}

static void issue(SymbolicRunner *r, const Slot *slot)
{
    Symbolic *run = r->run;
    const Machine *machine = run->setup.program->machine;
    const OpInfo *info = &op_info[slot->op];
    uint32_t landing = run->cycles + machine->ops[slot->op].latency;
    assert(landing > run->cycles && landing - run->cycles <= r->ring);
    run->span = MAX(run->span, landing);
    run->reads = chained(chained(chained(run->reads, run->cycles), slot->op), slot->dest);
    uint32_t lanes = slot->op == OP_VSUM ? 1 : op_lanes(machine, slot->op);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        uint32_t x[MAX_SOURCES] = {0};
        for (unsigned k = 0; k < info->source_count; k++) {
            x[k] = source_term(r, slot, k, lane);
            run->reads = chained(run->reads, x[k]);
        }
        if (op_is(slot->op, OPF_JUMPS) && run->setup.ignores_jumps)
            break;
        if (op_is(slot->op, OPF_JUMPS)) {
            run->ends_early |= run->jump != NULL;
            run->jump = slot;
            run->jump_effect = run->cycles + 1 + (slot->op == OP_HALT ? 0 : machine->delay_slots);
            run->condition = x[0];
        } else if (slot->op == OP_TRACE_WRITE) {
            run->effects = chained(run->effects, x[0]);
        } else if (slot->op != OP_PAUSE) {
            PendingWrite pending = issue_lane(r, slot, x, lane);
            run->reads = chained(chained(run->reads, pending.address), pending.term);
            PUSH(run->setup.arena, &r->due[(landing - 1) % r->ring], pending);
        }
    }
}

static void run_bundle(SymbolicRunner *r, uint32_t bundle)
{
    Symbolic *run = r->run;
    EACH_SLOT (slot, run->setup.program, bundle)
        issue(r, slot);
    land(r, run->cycles++);
    EACH_SLOT (slot, run->setup.program, bundle)
        if (slot->op == OP_PAUSE)
            run->effects = chained(chained(run->effects, run->stores), run->contents);
}

Symbolic *symbolic_start(SymbolicSetup setup, uint32_t longest_latency)
{
    Symbolic *run = NEW(setup.arena, Symbolic);
    *run = (Symbolic){setup, NEW(setup.arena, SymbolicRunner), .scratch.arena = setup.arena};
    for (unsigned view = 0; view < VIEWS; view++)
        run->memory[view].arena = setup.arena;
    *run->runner =
        (SymbolicRunner){run, setup.terms, NEW_ARRAY(setup.arena, PendingWrites, longest_latency),
                         longest_latency, .landed.arena = setup.arena};
    return run;
}

void symbolic_step(Symbolic *run, uint32_t bundle)
{
    const Bundle *b = &run->setup.program->bundles.items[bundle];
    bool runs = bundle_cycles(b) && !b->missing;
    if (runs)
        run_bundle(run->runner, bundle);
    if (run->setup.covered)
        run->setup.covered[bundle] = runs || b->slot_count == 0;
    run->span = MAX(run->span, run->cycles);
}

void symbolic_wait(Symbolic *run)
{
    land(run->runner, run->cycles++);
    run->span = MAX(run->span, run->cycles);
}

const SymbolicMark *symbolic_mark(Symbolic *run)
{
    SymbolicRunner *r = run->runner;
    Arena *arena = run->setup.arena;
    SymbolicMark *mark = NEW(arena, SymbolicMark);
    *mark = (SymbolicMark){*run, .due_counts = NEW_ARRAY(arena, uint32_t, r->ring),
                           .changes = r->journal.count};
    for (uint32_t c = 0; c < r->ring; c++)
        for (; mark->due_counts[c] < r->due[c].count; mark->due_counts[c]++)
            PUSH(arena, &mark->pending, r->due[c].items[mark->due_counts[c]]);
    r->marked = true;
    return mark;
}

void symbolic_undo(Symbolic *run, const SymbolicMark *mark)
{
    SymbolicRunner *r = run->runner;
    for (; r->journal.count > mark->changes; r->journal.count--)
        *map_at(LAST(&r->journal).map, LAST(&r->journal).key) = LAST(&r->journal).value;
    for (uint32_t c = 0, next = 0; c < r->ring; c++)
        for (r->due[c].count = 0; r->due[c].count < mark->due_counts[c];)
            r->due[c].items[r->due[c].count++] = mark->pending.items[next++];
    run->touched.count = mark->run.touched.count;
    run->may_fault.count = mark->run.may_fault.count;
    run->stores = mark->run.stores;
    run->contents = mark->run.contents;
    run->effects = mark->run.effects;
    run->reads = mark->run.reads;
    run->cycles = mark->run.cycles;
    run->span = mark->run.span;
}

Symbolic *run_symbolically(SymbolicSetup setup, uint32_t first, uint32_t end)
{
    const Program *program = setup.program;
    assert(first <= end && end <= program->bundles.count);
    uint32_t longest_latency = 1;
    for (uint32_t b = first; b < end; b++)
        EACH_SLOT (slot, program, b)
            longest_latency = MAX(longest_latency, program->machine->ops[slot->op].latency);
    Symbolic *run = symbolic_start(setup, longest_latency);
    for (uint32_t b = first; b < end; b++) {
        run->ends_early |=
            (run->jump && run->cycles >= run->jump_effect) ||
            program->bundles.items[b].missing != program->bundles.items[first].missing;
        symbolic_step(run, b);
    }
    run->ends_late = run->cycles < run->jump_effect && end < program->bundles.count;
    while (run->cycles < run->jump_effect)
        symbolic_wait(run);
    for (uint32_t cycle = run->cycles; setup.lands_all && cycle < run->span; cycle++)
        land(run->runner, cycle);
    return run;
}
