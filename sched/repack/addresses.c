/* Follows the forms of the values that feed addresses through each piece. What a word holds on
 * entry is unknown, unless the first piece runs once and is the only one to write it. */
#include "sched/repack/addresses.h"

#include "sched/ir/form.h"
#include "sim/run/simulate.h"

/* A word that was loaded. Loading it again gives the same number, unless a store may have hit it.
 */
typedef struct {
    Form form;
    uint32_t cycle;
} Loaded;

typedef struct {
    Arena *arena, *tmp;
    Symbols symbols;
    Map lasting; /* from the address of a word that only the first piece writes, into `set_up` */
    ARRAY(Form) set_up;

    /* For the current piece. */
    Arena *local;
    const Flow *flow;
    bool *wanted; /* by value */
    Form *forms;
    Map loaded_at; /* from a symbol and an offset into `loaded` */
    ARRAY(Loaded) loaded;
    Seen stored;           /* spans the stores so far */
    uint32_t last_landing; /* of those */
} Follower;

static Form source_form(const Follower *f, uint32_t op, unsigned k, uint32_t lane)
{
    const Slot *slot = &f->flow->slots[op];
    if (slot_is_constant(slot, k))
        return form_known(slot->source[k]);
    return f->forms[flow_source(f->flow, op, k)[op_info[slot->op].sources[k] == 'v' ? lane : 0]];
}

static Form lane_address(Follower *f, uint32_t op, uint32_t lane)
{
    const Slot *slot = &f->flow->slots[op];
    uint32_t step = op_info[slot->op].sources[0] == 'v' ? 0 : lane;
    return form_sum(&f->symbols, source_form(f, op, 0, lane), form_known(slot->literal + step));
}

static Address access_address(Follower *f, uint32_t op)
{
    uint32_t lanes = op_is_vector(f->flow->slots[op].op) ? f->flow->program->machine->lanes : 1;
    Form first = lane_address(f, op, 0);
    Address address = {.low = first.low,
                       .high = first.high,
                       .symbol = first.symbol,
                       .offset = first.offset,
                       .words = lanes};
    for (uint32_t lane = 1; lane < lanes; lane++) {
        Form form = lane_address(f, op, lane);
        address.low = MIN(address.low, form.low);
        address.high = MAX(address.high, form.high);
        if (form.symbol != first.symbol || form.offset != first.offset + lane)
            address.symbol = NONE;
    }
    return address;
}

static Form loaded_form(Follower *f, uint32_t op, uint32_t lane)
{
    Form at = lane_address(f, op, lane);
    uint32_t *index = map_at(&f->loaded_at, (uint64_t)at.symbol << 32 | at.offset);
    bool apart = at.high < f->stored.low || at.low > f->stored.high;
    if (*index == NONE || (!apart && f->last_landing > f->loaded.items[*index].cycle)) {
        *index = f->loaded.count;
        PUSH(f->local, &f->loaded,
             (Loaded){form_unknown(&f->symbols, op, UINT32_MAX), f->flow->cycle[op]});
    }
    return f->loaded.items[*index].form;
}

static Form result_form(Follower *f, uint32_t op, uint32_t lane)
{
    const Slot *slot = &f->flow->slots[op];
    if (op_is(slot->op, OPF_LOADS))
        return loaded_form(f, op, lane);
    Form sources[MAX_SOURCES] = {0};
    for (unsigned k = 0; k < op_info[slot->op].source_count; k++)
        sources[k] = source_form(f, op, k, lane);
    return form_of(&f->symbols, op_scalar_form(slot->op), sources, slot->literal, op);
}

static void choose_values(Follower *f)
{
    const Flow *flow = f->flow;
    for (uint32_t v = flow->count; v--;) {
        bool feeds = false;
        for (uint32_t value = flow->first_value[v]; value < flow->first_value[v + 1]; value++)
            feeds |= f->wanted[value];
        uint32_t end = feeds ? flow->first_read[v + 1] : 0;
        if (op_is(flow->slots[v].op, OPF_MEMORY))
            end = flow->first_read[v] + flow_source_words(flow, v, 0);
        for (uint32_t i = flow->first_read[v]; i < end; i++)
            f->wanted[flow->reads[i]] = true;
    }
}

static void enter_piece(Follower *f, const Flow *flow, bool first)
{
    f->flow = flow;
    f->local = arena_child(f->tmp);
    f->wanted = NEW_ARRAY(f->local, bool, flow_values(flow));
    f->forms = NEW_ARRAY(f->local, Form, flow_values(flow));
    f->loaded_at = (Map){.arena = f->local};
    f->loaded.items = NULL;
    f->loaded.count = f->loaded.capacity = 0;
    f->stored = flow->piece->shadow ? (Seen){0, UINT32_MAX} : (Seen){UINT32_MAX, 0};
    f->last_landing = flow->piece->shadow;
    for (uint32_t w = 0; w < flow->words.count; w++) {
        uint32_t index = map_get(&f->lasting, flow->words.items[w].address);
        f->wanted[flow->words.items[w].last] = first && index != NONE;
        f->forms[flow->results + w] = first || index >= f->set_up.count
                                          ? form_unknown(&f->symbols, 0, UINT32_MAX)
                                          : f->set_up.items[index];
    }
    choose_values(f);
}

static const Address **follow_piece(Follower *f)
{
    const Flow *flow = f->flow;
    const Address **addresses = NEW_ARRAY(f->arena, const Address *, flow->count);
    for (uint32_t v = 0; v < flow->count; v++) {
        for (uint32_t value = flow->first_value[v]; value < flow->first_value[v + 1]; value++)
            if (f->wanted[value])
                f->forms[value] = result_form(f, v, value - flow->first_value[v]);
        if (!op_is(flow->slots[v].op, OPF_MEMORY))
            continue;
        Address address = access_address(f, v);
        addresses[v] = COPY_ARRAY(f->arena, &address, 1);
        if (op_is(flow->slots[v].op, OPF_STORES)) {
            f->stored = (Seen){MIN(f->stored.low, address.low), MAX(f->stored.high, address.high)};
            f->last_landing = MAX(f->last_landing, flow_landing(flow, v));
        }
    }
    return addresses;
}

/* Maps each lasting word to its index among the first piece's words. */
static void find_lasting_words(Follower *f, const Pieces *pieces, const Flow *flows)
{
    bool once = pieces->list.count > 1 && pieces->indirect == NONE && !flows[0].piece->overhang;
    for (uint32_t p = 0; p < pieces->list.count; p++)
        for (uint32_t k = 0; k < flows[p].piece->next_count; k++)
            once &= flows[p].piece->next[k] != 0;
    for (uint32_t p = 0; once && p < pieces->list.count; p++)
        for (uint32_t w = 0; w < flows[p].words.count; w++)
            if (p == 0 || flows[p].words.items[w].last < flows[p].results)
                *map_at(&f->lasting, flows[p].words.items[w].address) = p ? NONE : w;
}

static void trust(Arena *arena, const Flow *flow, const Seen *trusted, const Address **addresses)
{
    for (uint32_t v = 0; v < flow->count; v++) {
        Seen seen = trusted[flow_slot_index(flow, v)];
        if (!addresses[v] || seen.low > seen.high)
            continue;
        Address *address = COPY_ARRAY(arena, addresses[v], 1);
        address->low = seen.low;
        address->high = seen.high;
        if (seen.high - seen.low + 1 == address->words) {
            address->symbol = 0;
            address->offset = seen.low;
        }
        addresses[v] = address;
    }
}

const Address ***flow_addresses(Arena *arena, const Pieces *pieces, const Flow *flows,
                                const Seen *trusted)
{
    Arena *tmp = arena_child(arena);
    Follower f = {arena, tmp, symbols_new(tmp), .lasting.arena = tmp};
    const Address ***addresses = NEW_ARRAY(arena, const Address **, pieces->list.count);
    find_lasting_words(&f, pieces, flows);
    for (uint32_t p = 0; p < pieces->list.count; p++) {
        enter_piece(&f, &flows[p], p == 0);
        addresses[p] = follow_piece(&f);
        for (uint32_t w = 0; p == 0 && w < flows[0].words.count; w++)
            PUSH(tmp, &f.set_up, f.forms[flows[0].words.items[w].last]);
        if (trusted)
            trust(arena, &flows[p], trusted, addresses[p]);
        arena_free(f.local);
    }
    arena_free(tmp);
    return addresses;
}

static void widen_seen(void *context, const SlotEvent *event)
{
    Seen *seen = (Seen *)context + event->slot;
    for (uint32_t i = 0; i < event->address_count; i++)
        *seen = (Seen){MIN(seen->low, event->addresses[i]), MAX(seen->high, event->addresses[i])};
}

const Seen *addresses_seen(Arena *arena, const Program *program, const State *before,
                           const Control *control)
{
    Seen *seen = NEW_ARRAY(arena, Seen, program->slots.count);
    for (uint32_t i = 0; i < program->slots.count; i++)
        seen[i].low = UINT32_MAX;
    Arena *tmp = arena_child(arena);
    RunStats stats;
    bool ended = simulate(tmp, program, state_copy(tmp, before, program->layout.memory_words),
                          &(Observer){seen, .slot = widen_seen}, control, &stats, diags_new(tmp));
    arena_free(tmp);
    return ended ? seen : NULL;
}
