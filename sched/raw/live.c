/* Strong liveness: a read counts only if its operation is needed. So work that only feeds itself
 * round a loop is dead:
 *
 *     top: x = add x, x | n = sub n, 1 | cond_jump n, top      n is live, and x is not
 *
 * This is the transfer function for the solver in sched/cfg. Marks are never taken back, so each
 * read is followed only once, however often its block is visited. */
#include "sched/raw/live.h"

typedef struct {
    Arena *arena, *tmp;
    const Flow *flows;
    RawLiveness live;
    Words stack; /* needed operations whose reads are still to be marked */
} LiveMarker;

static void share(LiveMarker *m, uint32_t address)
{
    uint32_t *bit = map_at(&m->live.bit_of, address);
    if (*bit != NONE)
        return;
    *bit = m->live.shared.count;
    PUSH(m->arena, &m->live.shared, address);
}

/* Only words that some block reads before it writes them, and kept words, get a bit. */
static void find_shared_words(LiveMarker *m, const Flow *flow)
{
    for (uint32_t i = 0; i < flow->first_read[flow->count]; i++)
        if (flow->reads[i] >= flow->results)
            share(m, flow->words.items[flow->reads[i] - flow->results].address);
    for (uint32_t w = 0; w < flow->words.count; w++)
        if (flow->words.items[w].address < m->live.kept_words)
            share(m, flow->words.items[w].address);
}

static void need(LiveMarker *m, FlowLiveness *life, uint32_t op)
{
    if (op == NONE || life->needed[op])
        return;
    life->needed[op] = true;
    PUSH(m->tmp, &m->stack, op);
}

static void follow_reads(LiveMarker *m, const Flow *flow, FlowLiveness *life)
{
    while (m->stack.count) {
        uint32_t v = m->stack.items[--m->stack.count];
        for (uint32_t i = flow->first_read[v]; i < flow->first_read[v + 1]; i++) {
            life->used[flow->reads[i]] = true;
            need(m, life, flow->maker[flow->reads[i]]);
        }
    }
}

static void mark_effects(LiveMarker *m, const Flow *flow, FlowLiveness *life)
{
    life->needed = NEW_ARRAY(m->arena, bool, flow->count);
    life->used = NEW_ARRAY(m->arena, bool, flow_values(flow));
    life->live_out = NEW_ARRAY(m->arena, bool, flow->words.count);
    bool all = bb_is_rigid(flow->bb);
    for (uint32_t v = 0; v < flow->count; v++) {
        Op op = flow->slots[v].op;
        if (all || (op_is(op, OPF_JUMPS) ? !flow->bb->vacuous_jump : !op_info[op].result))
            need(m, life, v);
        follow_reads(m, flow, life);
    }
}

/* Marks what the words in `out` need, and counts those that pass through the block. */
static void mark_live_out(LiveMarker *m, const Flow *flow, FlowLiveness *life, const uint64_t *out)
{
    life->passing = m->live.exact ? bitset_count(out, m->live.shared.count) : m->live.shared.count;
    for (uint32_t w = 0; w < flow->words.count; w++) {
        FlowWord word = flow->words.items[w];
        uint32_t bit = map_get(&m->live.bit_of, word.address),
                 first = flow->replaced[flow->results + w];
        if (bit == NONE || !bitset_has(out, bit))
            continue;
        life->passing--;
        life->live_out[w] = life->used[word.last] = true;
        need(m, life, flow->maker[word.last]);
        /* The next block finds the old value if the new one is still in flight. */
        if (first != NONE && flow->bb->continues &&
            flow_landing(flow, flow->maker[first]) > flow->length + flow->bb->wait)
            life->used[flow->results + w] = true;
    }
    follow_reads(m, flow, life);
}

static void transfer(void *context, uint32_t block, uint64_t *live)
{
    LiveMarker *m = context;
    const Flow *flow = &m->flows[block];
    FlowLiveness *life = &m->live.blocks[block];
    mark_live_out(m, flow, life, live);
    for (uint32_t w = 0; w < flow->words.count; w++) {
        uint32_t bit = map_get(&m->live.bit_of, flow->words.items[w].address);
        if (bit != NONE)
            bitset_put(live, bit, life->used[flow->results + w]);
    }
}

/* The shared words below address `end`. */
static const uint64_t *shared_below(const LiveMarker *m, uint64_t end)
{
    uint64_t *bits = NEW_ARRAY(m->arena, uint64_t, bitset_length(m->live.shared.count));
    for (uint32_t bit = 0; bit < m->live.shared.count; bit++)
        bitset_put(bits, bit, m->live.shared.items[bit] < end);
    return bits;
}

static void solve(LiveMarker *m, const Cfg *cfg)
{
    LivenessProblem problem = {cfg, m->live.shared.count, shared_below(m, m->live.kept_words),
                               transfer, m};
    uint64_t **in = liveness_solve(m->arena, &problem);
    for (uint32_t b = 0; b < cfg->count; b++)
        m->live.blocks[b].in = in[b];
}

static void assume_all_live(LiveMarker *m, const Cfg *cfg)
{
    const uint64_t *all = shared_below(m, UINT64_MAX);
    for (uint32_t b = 0; b < cfg->count; b++) {
        m->live.blocks[b].in = all;
        mark_live_out(m, &m->flows[b], &m->live.blocks[b], all);
    }
}

RawLiveness raw_liveness(Arena *arena, const RawCfg *raw, const Flow *flows, uint32_t kept_words,
                         const Control *control)
{
    Arena *tmp = arena_child(arena);
    LiveMarker m = {arena, tmp, flows, .live = {.bit_of.arena = arena, .kept_words = kept_words}};
    m.live.blocks = NEW_ARRAY(arena, FlowLiveness, raw->cfg.count);
    for (uint32_t b = 0; b < raw->cfg.count; b++) {
        find_shared_words(&m, &flows[b]);
        mark_effects(&m, &flows[b], &m.live.blocks[b]);
    }
    uint64_t bits = (uint64_t)raw->cfg.count * m.live.shared.count;
    m.live.exact = !raw->indirect && bits <= control_limit(control, LIMIT_STEPS);
    if (m.live.exact)
        solve(&m, &raw->cfg);
    else
        assume_all_live(&m, &raw->cfg);
    arena_free(tmp);
    return m.live;
}

bool word_is_live(const RawLiveness *live, uint32_t block, uint32_t address)
{
    if (block == CFG_EXIT)
        return address < live->kept_words;
    uint32_t bit = map_get(&live->bit_of, address);
    return bit != NONE && bitset_has(live->blocks[block].in, bit);
}

FlowLiveness flow_liveness(Arena *arena, const Flow *flow, const bool *live_out, Words wanted)
{
    LiveMarker m = {.arena = arena, .tmp = arena_child(arena)};
    FlowLiveness life = {0};
    mark_effects(&m, flow, &life);
    for (uint32_t w = 0; w < flow->words.count; w++) {
        uint32_t last = flow->words.items[w].last;
        life.live_out[w] = live_out[w];
        life.used[last] |= live_out[w];
        need(&m, &life, live_out[w] ? flow->maker[last] : NONE);
    }
    for (uint32_t i = 0; i < wanted.count; i++) {
        life.used[wanted.items[i]] = true;
        need(&m, &life, flow->maker[wanted.items[i]]);
    }
    follow_reads(&m, flow, &life);
    arena_free(m.tmp);
    return life;
}

bool *flow_demanded_values(Arena *arena, const Flow *flow, const FlowLiveness *life)
{
    bool *demanded = NEW_ARRAY(arena, bool, flow_values(flow));
    for (uint32_t w = 0; w < flow->words.count; w++)
        demanded[flow->words.items[w].last] = life->live_out[w];
    for (uint32_t v = flow->count; v-- > 0;) {
        bool *results = demanded + flow->first_value[v];
        uint32_t count = flow->first_value[v + 1] - flow->first_value[v];
        bool dead = true, any = count == 0;
        for (uint32_t lane = 0; lane < count; lane++)
            dead &= !life->used[flow->first_value[v] + lane];
        for (uint32_t lane = 0; lane < count; lane++) {
            results[lane] |= dead;
            any |= results[lane];
        }
        for (unsigned k = 0; any && k < op_info[flow->slots[v].op].source_count; k++) {
            /* Which lanes a shuffle picks is not known. */
            bool shuffled = flow->slots[v].op == OP_SHUFFLE && k == 0;
            uint32_t words = shuffled ? 0 : flow_source_words(flow, v, k);
            for (uint32_t lane = 0; lane < words; lane++)
                demanded[flow_source(flow, v, k)[lane]] |= words != count || results[lane];
        }
    }
    return demanded;
}
