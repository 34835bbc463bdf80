#include "sched/repack/merge.h"

void write_slot(TraceWriter *w, const RawAnalysis *analysis, Slot slot, const Slot *from)
{
    slot.origin = from ? from->origin : NONE;
    program_add_slot(w->arena, w->program, slot);
    PUSH(w->arena, &w->copied_from,
         from ? (uint32_t)(from - analysis->program->slots.items) : NONE);
}

void wait_for(TraceWriter *w, Op op)
{
    for (uint32_t cycle = 1; cycle < w->program->machine->ops[op].latency; cycle++)
        program_add_bundle(w->arena, w->program);
}

static uint32_t shadow(const RawAnalysis *a, unsigned arm, uint32_t address)
{
    return a->program->machine->scratch + arm * a->words_used + address;
}

uint32_t spare_words(const Machine *machine, uint32_t words_used)
{
    return machine->scratch + 2 * words_used;
}

uint32_t flow_jump(const Flow *flow)
{
    for (uint32_t v = flow->count; v--;)
        if (op_is(flow->slots[v].op, OPF_JUMPS))
            return v;
    return NONE;
}

/* How many of the words that a source reads were made in its own block. */
static uint32_t own_words(const Flow *flow, uint32_t op, unsigned k)
{
    uint32_t own = 0;
    for (uint32_t i = 0; i < flow_source_words(flow, op, k); i++)
        own += flow_source(flow, op, k)[i] < flow->results;
    return own;
}

/* A vector must lie wholly in shadow words, or not at all. */
static bool can_shadow(const Flow *flow)
{
    for (uint32_t v = 0; v < flow->count; v++)
        for (unsigned k = 0; k < op_info[flow->slots[v].op].source_count; k++)
            if (own_words(flow, v, k) && own_words(flow, v, k) < flow_source_words(flow, v, k))
                return false;
    return true;
}

bool can_merge(const RawAnalysis *analysis, uint32_t block, Hammock hammock)
{
    const Flow *flow = &analysis->flows[block];
    uint32_t jump = flow_jump(flow);
    if (!machine_has(analysis->program->machine, OP_SELECT) ||
        slot_is_constant(&flow->slots[jump], 0) ||
        flow->replaced[*flow_source(flow, jump, 0)] != NONE)
        return false;
    for (unsigned k = 0; k < 2; k++)
        if (hammock.arms[k] != NONE && !can_shadow(&analysis->flows[hammock.arms[k]]))
            return false;
    return true;
}

static void write_arm(TraceWriter *w, const RawAnalysis *a, const Flow *flow, unsigned arm)
{
    for (uint32_t cycle = 0, v = 0; cycle < flow->length; cycle++) {
        program_add_bundle(w->arena, w->program);
        for (; v < flow->count && flow->cycle[v] == cycle; v++) {
            Slot slot = flow->slots[v];
            for (unsigned k = 0; k < op_info[slot.op].source_count; k++)
                if (own_words(flow, v, k))
                    slot.source[k] = shadow(a, arm, slot.source[k]);
            slot.dest = shadow(a, arm, slot.dest);
            if (slot.op != OP_JUMP)
                write_slot(w, a, slot, &flow->slots[v]);
        }
    }
}

/* A word that is needed after the join, and a bit for each arm that writes it. */
typedef struct {
    uint32_t address, arms;
} MergedWord;

typedef ARRAY(MergedWord) MergedWords;

/* By address. */
static MergedWords merged_words(Arena *arena, const RawAnalysis *a, Hammock hammock)
{
    ARRAY(uint64_t) keys = {0};
    for (unsigned k = 0; k < 2; k++) {
        const Flow *flow = hammock.arms[k] == NONE ? NULL : &a->flows[hammock.arms[k]];
        for (uint32_t i = 0; flow && i < flow->words.count; i++) {
            FlowWord word = flow->words.items[i];
            if (word.last < flow->results && word_is_live(&a->live, hammock.join, word.address))
                PUSH(arena, &keys, (uint64_t)word.address << 2 | 1U << k);
        }
    }
    const uint32_t *order = sorted_indices(arena, keys.items, keys.count);
    MergedWords words = {0};
    for (uint32_t i = 0; i < keys.count; i++) {
        MergedWord word = {(uint32_t)(keys.items[order[i]] >> 2), keys.items[order[i]] & 3};
        if (words.count && LAST(&words).address == word.address)
            LAST(&words).arms |= word.arms;
        else
            PUSH(arena, &words, word);
    }
    return words;
}

/* Whether one vselect does for the words from `first` on. */
static bool starts_vector(const Machine *machine, MergedWords words, uint32_t first)
{
    bool vector = machine->lanes > 1 && first + machine->lanes <= words.count &&
                  machine_has(machine, OP_VSELECT) && machine_has(machine, OP_SPLAT);
    for (uint32_t i = 1; vector && i < machine->lanes; i++)
        vector = words.items[first + i].address == words.items[first].address + i &&
                 words.items[first + i].arms == words.items[first].arms;
    return vector;
}

bool write_merge(TraceWriter *w, const RawAnalysis *analysis, uint32_t block, Hammock hammock)
{
    const Machine *machine = analysis->program->machine;
    const Flow *flow = &analysis->flows[block];
    uint32_t condition = flow->slots[flow_jump(flow)].source[0];
    uint32_t mask = spare_words(machine, analysis->words_used);
    for (unsigned k = 0; k < 2; k++)
        if (hammock.arms[k] != NONE)
            write_arm(w, analysis, &analysis->flows[hammock.arms[k]], k);
    MergedWords words = merged_words(w->arena, analysis, hammock);
    bool vectors = false;
    for (uint32_t i = 0; i < words.count; i++)
        vectors |= starts_vector(machine, words, i);
    if (vectors) {
        program_add_bundle(w->arena, w->program);
        write_slot(w, analysis, (Slot){OP_SPLAT, .dest = mask, .source = {condition}}, NULL);
        wait_for(w, OP_SPLAT);
    }
    program_add_bundle(w->arena, w->program);
    for (uint32_t i = 0; i < words.count;) {
        MergedWord word = words.items[i];
        bool vector = starts_vector(machine, words, i);
        Slot slot = {vector ? OP_VSELECT : OP_SELECT, .dest = word.address,
                     .source = {vector ? mask : condition}};
        for (unsigned k = 0; k < 2; k++)
            slot.source[1 + k] =
                word.arms >> k & 1 ? shadow(analysis, k, word.address) : word.address;
        write_slot(w, analysis, slot, NULL);
        i += vector ? machine->lanes : 1;
    }
    wait_for(w, OP_SELECT);
    if (vectors)
        wait_for(w, OP_VSELECT);
    return words.count > 0;
}
