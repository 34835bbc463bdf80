/* Webs (as in Chaitin's allocator) by union-find over the operations and the words on entry. A web
 * is pinned if it must stay at the author's addresses. It is then united with the entry value of
 * each word that it writes, so that no two pinned webs overlap. */
#include "sched/repack/webs.h"

#include <assert.h>

#include "sched/raw/dependences.h"
#include "sched/raw/sequentialize.h"

typedef struct {
    uint32_t parent;
    uint32_t low, end; /* of a root: the author's addresses */
    uint32_t vreg;
    bool pinned;
} WebMember;

typedef struct {
    Arena *arena, *tmp;
    const Flow *flow;
    const FlowLiveness *life;
    const Trace *trace;
    WebMember *members; /* the operations, then the words */
    bool *copied;       /* by operation: its result outlives the basic block through a copy */
    Webs *webs;
} WebBuilder;

static WebMember *root_of(const WebBuilder *w, uint32_t member)
{
    WebMember *m = w->members;
    while (m[member].parent != member)
        member = m[member].parent = m[m[member].parent].parent;
    return &m[member];
}

static WebMember *web_of(const WebBuilder *w, uint32_t value)
{
    const Flow *flow = w->flow;
    return root_of(w, value < flow->results ? flow->maker[value] : flow->count + flow->word[value]);
}

static WebMember *entry_of(const WebBuilder *w, uint32_t value)
{
    return root_of(w, w->flow->count + w->flow->word[value]);
}

static void unite(WebMember *a, WebMember *b)
{
    b->parent = a->parent;
    a->low = MIN(a->low, b->low);
    a->end = MAX(a->end, b->end);
    a->pinned |= b->pinned;
}

/* Whether the operation gives words that were live on entry their last values. */
static bool is_update(const WebBuilder *w, uint32_t op)
{
    const Flow *flow = w->flow;
    for (uint32_t value = flow->first_value[op]; value < flow->first_value[op + 1]; value++)
        if (flow->replaced[value] != NONE || !w->life->live_out[flow->word[value]] ||
            !w->life->used[flow->results + flow->word[value]])
            return false;
    return true;
}

/* Live-range splitting. An update in place must wait for every reader of the old value, and so must
 * whatever uses the new one. With a copy, only the copy waits:
 *
 *     store [i], x           j = add i, 1
 *     i = add i, 1     ->    more = lt j, n | store [i], x
 *     more = lt i, n         i = j
 */
static void choose_copies(const WebBuilder *w)
{
    const Flow *flow = w->flow;
    for (uint32_t v = 0; v < flow->count; v++)
        for (uint32_t i = flow->first_read[v]; w->life->needed[v] && i < flow->first_read[v + 1];
             i++)
            if (flow->reads[i] < flow->results)
                w->copied[flow->maker[flow->reads[i]]] = is_update(w, flow->maker[flow->reads[i]]);
    /* The copies come before the jump, so none may overwrite an older condition. */
    for (uint32_t v = 0; v < flow->count; v++) {
        if (!op_is(flow->slots[v].op, OPF_JUMPS) || flow->first_read[v] == flow->first_read[v + 1])
            continue;
        uint32_t condition = *flow_source(flow, v, 0);
        uint32_t last = flow->words.items[flow->word[condition]].last;
        if (last != condition)
            w->copied[flow->maker[last]] = false;
    }
}

static void start_members(WebBuilder *w)
{
    const Flow *flow = w->flow;
    w->members = NEW_ARRAY(w->tmp, WebMember, flow->count + flow->words.count);
    for (uint32_t v = 0; v < flow->count; v++) {
        uint32_t low = flow->slots[v].dest, words = flow->first_value[v + 1] - flow->first_value[v];
        w->members[v] = (WebMember){v, low, low + words, NONE, false};
    }
    for (uint32_t i = 0; i < flow->words.count; i++) {
        FlowWord word = flow->words.items[i];
        w->members[flow->count + i] = (WebMember){flow->count + i, word.address, word.address + 1,
                                                  NONE, w->life->used[flow->results + i]};
        if (w->life->live_out[i] &&
            (word.last >= flow->results || !w->copied[flow->maker[word.last]]))
            web_of(w, word.last)->pinned = true;
    }
}

/* A value that a side exit needs is copied home on the way out, unless it stays there. That costs
 * nothing if no later value takes its word. */
static void pin_exit_values(const WebBuilder *w, Renaming renaming)
{
    for (uint32_t e = 0; e < w->trace->exits.count; e++) {
        Words values = w->trace->exits.items[e].values;
        for (uint32_t i = 0; i < values.count; i++)
            web_of(w, values.items[i])->pinned |=
                renaming <= RENAME_SPARINGLY || w->flow->replaced[values.items[i]] == NONE;
    }
}

static void unite_operands(const WebBuilder *w, uint32_t op)
{
    for (unsigned k = 0; k < op_info[w->flow->slots[op].op].source_count; k++) {
        const uint32_t *values = flow_source(w->flow, op, k);
        for (uint32_t i = 1; i < flow_source_words(w->flow, op, k); i++)
            unite(web_of(w, values[0]), web_of(w, values[i]));
    }
}

static bool is_movable_vector(const WebMember *web)
{
    return !web->pinned && web->end - web->low > 1;
}

/* Coalesces a lane that is updated in place with its vector, which would otherwise be live twice.
 */
static void unite_in_place(const WebBuilder *w, uint32_t op)
{
    const Flow *flow = w->flow;
    uint32_t result = flow->first_value[op];
    if (flow->first_value[op + 1] != result + 1)
        return;
    for (uint32_t i = flow->first_read[op]; i < flow->first_read[op + 1]; i++) {
        WebMember *before = web_of(w, flow->reads[i]), *after = web_of(w, result);
        if (flow->replaced[flow->reads[i]] == result && is_movable_vector(before) &&
            (is_movable_vector(after) || after->end - after->low == 1))
            unite(before, after);
    }
}

static void unite_pinned_with_entries(const WebBuilder *w)
{
    const Flow *flow = w->flow;
    for (uint32_t value = 0; value < flow->results; value++)
        if (w->life->needed[flow->maker[value]] && web_of(w, value)->pinned)
            unite(entry_of(w, value), web_of(w, value));
}

/* A word that is ever pinned is reserved for the whole block. So a web that lies wholly in such
 * words takes no more scratch if it stays there. */
static void pin_within_pinned_words(const WebBuilder *w)
{
    const Flow *flow = w->flow;
    bool *reaches_outside = NEW_ARRAY(w->tmp, bool, flow->count + flow->words.count);
    for (uint32_t value = 0; value < flow->results; value++)
        reaches_outside[web_of(w, value)->parent] |= !entry_of(w, value)->pinned;
    for (uint32_t value = 0; value < flow->results; value++)
        web_of(w, value)->pinned |= !reaches_outside[web_of(w, value)->parent];
}

static void build_webs(WebBuilder *w, Renaming renaming)
{
    w->copied = NEW_ARRAY(w->tmp, bool, w->flow->count);
    if (renaming == RENAME_AND_COPY)
        choose_copies(w);
    start_members(w);
    pin_exit_values(w, renaming);
    for (uint32_t v = 0; v < w->flow->count; v++) {
        if (w->life->needed[v])
            unite_operands(w, v);
        root_of(w, v)->pinned |= renaming == RENAME_NOTHING &&
                                 w->flow->slots[v].dest < w->flow->program->machine->scratch;
        const uint32_t *first = &w->flow->first_value[v];
        for (uint32_t value = first[0] + 1; w->copied[v] && value < first[1]; value++)
            unite(entry_of(w, first[0]), entry_of(w, value));
    }
    unite_pinned_with_entries(w);
    if (renaming != RENAME_SPARINGLY)
        return;
    for (uint32_t v = 0; v < w->flow->count; v++)
        if (w->life->needed[v])
            unite_in_place(w, v);
    pin_within_pinned_words(w);
    unite_pinned_with_entries(w);
}

/* For each value, the next needed one that lands in its word and in its web. */
static uint32_t *replacements(const WebBuilder *w)
{
    const Flow *flow = w->flow;
    uint32_t *replaced = words_filled(w->tmp, flow_values(flow), NONE);
    uint32_t *latest = words_filled(w->tmp, flow->count + flow->words.count, NONE);
    for (uint32_t i = 0; i < flow->words.count; i++) {
        for (uint32_t value = flow->results + i; value != NONE; value = flow->replaced[value]) {
            if (value < flow->results && !w->life->needed[flow->maker[value]])
                continue;
            uint32_t *before = &latest[web_of(w, value)->parent];
            if (*before != NONE && flow->word[*before] == i)
                replaced[*before] = value;
            *before = value;
        }
    }
    return replaced;
}

static Subreg new_subreg(const WebBuilder *w, uint32_t words, uint32_t address)
{
    VReg vreg = local_vreg(words, NONE);
    vreg.global = address == NONE ? NONE : w->webs->pinned.count;
    PUSH(w->arena, &w->webs->pinned, address);
    return (Subreg){block_add_vreg(w->arena, &w->webs->block, vreg), 0};
}

static Subreg subreg_of(const WebBuilder *w, uint32_t value)
{
    WebMember *web = web_of(w, value);
    uint32_t address = w->flow->words.items[w->flow->word[value]].address;
    assert(web->low <= address && address < web->end);
    if (web->vreg == NONE)
        web->vreg = new_subreg(w, web->end - web->low, web->pinned ? web->low : NONE).vreg;
    return (Subreg){web->vreg, address - web->low};
}

MachineInst minst_of_slot(const Flow *flow, uint32_t op, const Address *address)
{
    const Slot *slot = &flow->slots[op];
    MachineInst minst = minst_new(slot->op, PURPOSE_WORK, op);
    minst.slot = *slot;
    minst.slot.pinned = false;
    minst.address = address;
    if (slot->origin != NONE)
        minst.purpose = (uint8_t)flow->program->origins.items[slot->origin].purpose;
    else if (flow_slot_index(flow, op) == NONE)
        minst.purpose = PURPOSE_JUMP;
    return minst;
}

static MachineInst minst_of(const WebBuilder *w, uint32_t op)
{
    const Flow *flow = w->flow;
    const Slot *slot = &flow->slots[op];
    MachineInst minst = minst_of_slot(flow, op, w->trace->addresses[op]);
    for (unsigned k = 0; k < op_info[slot->op].source_count; k++)
        if (!slot_is_constant(slot, k))
            minst_set_subreg(&minst, k, subreg_of(w, *flow_source(flow, op, k)));
    if (op_info[slot->op].result)
        minst_set_subreg(&minst, DEST, subreg_of(w, flow->first_value[op]));
    return minst;
}

static bool add_copy(const WebBuilder *w, Subreg to, Subreg from, uint32_t words, uint32_t op)
{
    return block_add_copy(w->arena, &w->webs->block, to, from, words, op) == OP_NONE;
}

/* The jump must come after the operations up to `end`, so a condition that one of them overwrites
 * is set aside. */
static bool prepare_jump(const WebBuilder *w, const Graph *graph, MachineInst *jump, uint32_t end)
{
    bool overwritten = false;
    EACH_SUCCESSOR (e, graph, jump->inst)
        overwritten |= e->to < end;
    if (!overwritten)
        return true;
    Subreg condition = {jump->vreg[0], jump->slot.source[0]}, aside = new_subreg(w, 1, NONE);
    minst_set_subreg(jump, 0, aside);
    return add_copy(w, aside, condition, 1, jump->inst);
}

static bool copy_updates_back(const WebBuilder *w)
{
    const Flow *flow = w->flow;
    bool ok = true;
    for (uint32_t v = 0; v < flow->count && ok; v++) {
        uint32_t value = flow->first_value[v];
        if (w->copied[v] && !web_of(w, value)->pinned)
            ok = add_copy(w, subreg_of(w, flow->results + flow->word[value]), subreg_of(w, value),
                          flow->first_value[v + 1] - value, v);
    }
    return ok;
}

static void add_side_exit(const WebBuilder *w, uint32_t exit, MachineInst *jump)
{
    const Flow *flow = w->flow;
    Words values = w->trace->exits.items[exit].values;
    for (uint32_t i = 0; i < values.count; i++) {
        ExitValue value = {subreg_of(w, values.items[i]),
                           flow->words.items[flow->word[values.items[i]]].address};
        PUSH(w->arena, &w->webs->exit_values[exit], value);
    }
    PUSH(w->arena, &w->webs->block.minsts, *jump);
    jump->inst = NONE;
}

/* The operation that follows side exit number `exit`, or the number of operations. */
static uint32_t end_of_stretch(const WebBuilder *w, uint32_t exit)
{
    return exit < w->trace->exits.count ? w->trace->exits.items[exit].end : w->flow->count;
}

static bool add_minsts(const WebBuilder *w, const Graph *graph, SerialOrder order)
{
    MachineBlock *block = &w->webs->block;
    Subreg *temporary = NEW_ARRAY(w->tmp, Subreg, w->flow->count);
    MachineInst jump = {.inst = NONE};
    bool ok = true;
    uint32_t exit = 0;
    for (uint32_t i = 0; i < order.count && ok; i++) {
        SerialOp next = order.items[i];
        if (next.op >= end_of_stretch(w, exit))
            add_side_exit(w, exit++, &jump);
        if (!w->life->needed[next.op])
            continue;
        MachineInst minst = minst_of(w, next.op);
        uint32_t words = minst_words(block, &minst, DEST);
        if (next.part == SERIAL_ISSUE) {
            temporary[next.op] = new_subreg(w, words, NONE);
            minst_set_subreg(&minst, DEST, temporary[next.op]);
        }
        if (op_is(minst.slot.op, OPF_JUMPS)) {
            assert(jump.inst == NONE && next.part == SERIAL_WHOLE);
            jump = minst;
            ok = prepare_jump(w, graph, &jump, end_of_stretch(w, exit));
        } else if (next.part == SERIAL_LAND) {
            ok = add_copy(w, (Subreg){minst.vreg[DEST], minst.slot.dest}, temporary[next.op], words,
                          next.op);
        } else {
            PUSH(w->arena, &block->minsts, minst);
        }
    }
    ok = ok && copy_updates_back(w);
    if (jump.inst != NONE)
        PUSH(w->arena, &block->minsts, jump);
    return ok;
}

bool find_webs(Arena *arena, const Trace *trace, Renaming renaming, Webs *webs)
{
    const Flow *flow = trace->flow;
    const FlowLiveness *life = trace->life;
    WebBuilder w = {arena, arena_child(arena), flow, life, trace, .webs = webs};
    assert(!bb_is_rigid(flow->bb));
    *webs = (Webs){.block.machine = flow->program->machine,
                   .exit_values = NEW_ARRAY(arena, ExitValues, trace->exits.count)};
    build_webs(&w, renaming);
    Edges memory = memory_edges(w.tmp, flow, trace->addresses, life->needed).kept;
    Graph *graph = flow_graph(w.tmp, flow, replacements(&w), life->needed, memory);
    graph_finish(w.tmp, graph);
    SerialOrder order = {0};
    bool ok = sequentialize(w.tmp, flow, graph, &order) && add_minsts(&w, graph, order);
    arena_free(w.tmp);
    return ok;
}
