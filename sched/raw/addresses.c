/* A raw program as the address analysis sees it, one basic block at a time, in the order of the
 * text. What is particular to raw programs is added here: words that earlier blocks set up,
 * induction variables, pointers that are loaded twice, results in flight from another block, and
 * the claims of --fixed and --region.
 *
 * What a block leaves in a word stays known until a jump arrives that may have gone round it, or
 * that closes a loop which writes the word. So what is known would also hold if every block fell
 * through to the next, which is how the verifier's samples run. */
#include "sched/raw/addresses.h"

#include "sched/ir/address_walk.h"
#include "sched/raw/fixed_words.h"
#include "sim/run/simulate.h"

/* In a longer stretch of branches and loops, nothing is known of the words that it writes. */
enum { MOST_STRETCH_BLOCKS = 256 };
enum { MOST_SMALL_STEP = 4096 }; /* in words */

/* What a word holds from some moment of the walk on. Moment 2p is the way into block p from the
 * blocks before it, and 2p + 1 is the start of that block, however the run came there. */
typedef struct {
    uint32_t moment;
    bool known;
    Affine affine;
} WordFact;

typedef ARRAY(WordFact) WordFacts;

struct AddressAnalysis {
    Arena *arena, *tmp;
    const RawCfg *raw;
    const Flow *flows;
    const Claims *claims;
    /* By block. */
    const bool *runs_once;
    uint32_t *skipped_from; /* the first block that a jump to this one leaves out, or itself */
    uint32_t *loop_end;     /* the block after the last that jumps back to this one, or 0 */
    const Address ***addresses;

    Symbols symbols;
    Map known;              /* from a scratch address into `facts` */
    ARRAY(WordFacts) facts; /* each by moment */
    FixedWords fixed;
    Map fixed_loads; /* has each slot and word where a load finds the fixed value */
    Map loaded_from; /* from a symbol to the constant address that it was loaded from */
    Words *pointers; /* gets those addresses once an access depends on them; or NULL */
};

/* A block, or a trace that starts with it, and where its addresses go. */
typedef struct {
    Arena *arena;
    const Flow *flow;
    uint32_t block;
    const Address **addresses;
} AddressTask;

/* Loading the same word again gives the same number, unless a store may have hit it since. */
typedef struct {
    Affine affine;
    uint32_t cycle, stride;
    MemoryRange stays;
} AvailableLoad;

typedef struct {
    AddressAnalysis *a;
    Arena *tmp;
    const Flow *flow;
    const AddressTask *task;
    uint32_t steady_symbols; /* in a loop: the variables up to this one never change in it */
    Map load_at;             /* from a symbol and an offset into `loads` */
    ARRAY(AvailableLoad) loads;
    Seen stored;           /* spans the stores so far */
    uint32_t last_landing; /* of those */
} FlowValues;

/* In a block's shadow, a result from another block may land in any word. So two reads of a word
 * there need not agree, and a value that lands there need not last. */
static bool in_shadow(const Flow *flow, uint32_t cycle)
{
    return cycle < flow->bb->shadow;
}

static Definition define_slot(void *context, uint32_t op)
{
    const Flow *flow = ((const FlowValues *)context)->flow;
    const Slot *slot = &flow->slots[op];
    bool access = op_is(slot->op, OPF_MEMORY);
    Definition def = {.op = slot->op,
                      .literal = slot->literal,
                      .loop = ((const FlowValues *)context)->task->block,
                      .opaque = access || op_is(slot->op, OPF_CROSS_LANE) ||
                                in_shadow(flow, flow_landing(flow, op)),
                      .located = access,
                      .source_count = op_info[slot->op].source_count};
    const uint32_t *values = flow->reads + flow->first_read[op];
    for (unsigned k = 0; k < def.source_count; k++) {
        def.sources[k] = (SourceValues){in_shadow(flow, flow->cycle[op]) ? NULL : values,
                                        flow_source_words(flow, op, k), slot->source[k]};
        values += def.sources[k].count;
    }
    return def;
}

/* The part of a range of addresses that an access is claimed to stay in. */
static Seen within_region(const FlowValues *f, uint32_t op, uint32_t low, uint64_t high)
{
    MemoryRange stays = claimed_range(f->a->claims, flow_slot_index(f->flow, op));
    uint64_t unit = f->flow->by_bytes ? 4 : 1;
    return (Seen){(uint32_t)MAX(low, unit * stays.first),
                  (uint32_t)MIN(MIN(high, UINT32_MAX), unit * stays.last + unit - 1)};
}

/* Value numbering for loads. */
static Affine available_load(FlowValues *f, uint32_t op, Affine at, Affine fresh)
{
    AvailableLoad load = {fresh, f->flow->cycle[op], at.stride,
                          claimed_range(f->a->claims, flow_slot_index(f->flow, op))};
    Seen read = within_region(f, op, at.low, (uint64_t)at.high + (f->flow->by_bytes ? 3 : 0));
    bool apart = read.high < f->stored.low || read.low > f->stored.high;
    uint32_t *index = map_at(&f->load_at, (uint64_t)at.symbol << 32 | at.offset);
    const AvailableLoad *earlier = *index < f->loads.count ? &f->loads.items[*index] : NULL;
    assert(earlier || *index == NONE);
    if (earlier && earlier->stride == load.stride && earlier->stays.first == load.stays.first &&
        earlier->stays.last == load.stays.last && (apart || f->last_landing <= earlier->cycle))
        return earlier->affine;
    *index = f->loads.count;
    PUSH(f->tmp, &f->loads, load);
    return fresh;
}

/* A trace goes by what the walk through the blocks found. */
static bool loads_fixed_word(FlowValues *f, uint32_t op, uint32_t word, uint32_t *value)
{
    AddressAnalysis *a = f->a;
    uint64_t key = (uint64_t)flow_slot_index(f->flow, op) << 32 | word;
    if (f->flow->copied_from) {
        bool fixed = map_get(&a->fixed_loads, key) != NONE;
        *value = fixed ? a->claims->memory[word] : 0;
        return fixed;
    }
    return fixed_words_load(&a->fixed, word, !a->runs_once[f->task->block], value) &&
           map_tally(&a->fixed_loads, key);
}

/* For a load, `at` is the address of the word. */
static Affine opaque_slot_result(void *context, uint32_t op, uint32_t lane, Affine at)
{
    (void)lane;
    FlowValues *f = context;
    AddressAnalysis *a = f->a;
    Op kind = f->flow->slots[op].op;
    Affine fresh = affine_unknown(&a->symbols, op, UINT32_MAX);
    if (in_shadow(f->flow, flow_landing(f->flow, op)) || !op_is(kind, OPF_LOADS))
        return fresh;
    if (kind == OP_LOAD8 || kind == OP_LOAD16)
        return affine_with_range(fresh, 0, kind == OP_LOAD8 ? UINT8_MAX : UINT16_MAX);
    if (op_access_bytes(kind) < 4)
        return fresh;
    uint32_t word = at.low / (f->flow->by_bytes ? 4 : 1), value = 0;
    if (at.low == at.high && loads_fixed_word(f, op, word, &value))
        return affine_known(value);
    if (at.low == at.high && a->pointers)
        *map_at(&a->loaded_from, fresh.symbol) = word;
    return available_load(f, op, at, fresh);
}

static bool is_steady(const FlowValues *f, uint32_t symbol)
{
    if (symbol == NONE)
        return false;
    LinearForm form = symbol_form(&f->a->symbols, symbol);
    for (uint32_t k = 0; k < form.count; k++)
        if (form.terms[k].variable.id > f->steady_symbols)
            return false;
    return true;
}

static void note_pointers(AddressAnalysis *a, uint32_t symbol)
{
    LinearForm form = symbol_form(&a->symbols, symbol);
    for (uint32_t k = 0; k < form.count; k++) {
        uint32_t *word = map_at(&a->loaded_from, form.terms[k].variable.id);
        if (*word != NONE)
            PUSH(a->arena, a->pointers, *word);
        *word = NONE;
    }
}

/* An access that moves from a constant address in small steps never comes round to the other side
 * of its start. It would leave memory first, which is a fault. */
static Address ahead_of_start(const Flow *flow, Address address)
{
    if (address.symbol != 0 || address.stride == 0 || flow->by_bytes || address.offset > INT32_MAX)
        return address;
    if (address.stride <= MOST_SMALL_STEP)
        address.low = MAX(address.low, address.offset);
    else if (-address.stride <= MOST_SMALL_STEP)
        address.high = MIN(address.high, address.offset + address.words - 1);
    return address;
}

static void note_access(void *context, uint32_t op, Address address)
{
    FlowValues *f = context;
    address = ahead_of_start(f->flow, address);
    Seen span = within_region(f, op, address.low, address.high);
    address.low = span.low;
    address.high = span.high;
    address.steady = is_steady(f, address.symbol);
    f->task->addresses[op] = COPY_ARRAY(f->task->arena, &address, 1);
    if (f->a->pointers && address.symbol != NONE)
        note_pointers(f->a, address.symbol);
    if (!op_is(f->flow->slots[op].op, OPF_STORES))
        return;
    f->stored = (Seen){MIN(f->stored.low, span.low), MAX(f->stored.high, span.high)};
    f->last_landing = MAX(f->last_landing, flow_landing(f->flow, op));
    uint32_t unit = f->flow->by_bytes ? 4 : 1;
    if (!f->flow->copied_from && (f->flow->bb->reachable || f->a->raw->indirect))
        fixed_words_store(&f->a->fixed, (MemoryRange){span.low / unit, span.high / unit});
}

/* Finds the task's addresses. `words` has what each of the flow's words holds on entry.
 * Unless `left` is NULL, it gets what they hold on exit. */
static void walk_block(AddressAnalysis *a, const AddressTask *task, const Affine *words,
                       uint32_t steady_symbols, Affine *left)
{
    const Flow *flow = task->flow;
    Arena *tmp = arena_child(a->tmp);
    FlowValues f = {a, tmp, flow, task, steady_symbols, .load_at.arena = tmp};
    f.stored = flow->bb->shadow ? (Seen){0, UINT32_MAX} : (Seen){UINT32_MAX, 0};
    f.last_landing = flow->bb->shadow;
    uint32_t *last = NEW_ARRAY(tmp, uint32_t, flow->words.count);
    for (uint32_t w = 0; w < flow->words.count; w++)
        last[w] = flow->words.items[w].last;
    ValueGraph graph = {.op_count = flow->count,
                        .machine = flow->program->machine,
                        .by_bytes = flow->by_bytes,
                        .knows_loads = flow->copied_from ? a->fixed_loads.count > 0
                                                         : a->fixed.intact.count > 0,
                        .first_value = flow->first_value,
                        .inputs = words,
                        .input_count = flow->words.count,
                        .outputs = last,
                        .output_count = left ? flow->words.count : 0,
                        .context = &f,
                        .define = define_slot,
                        .opaque_result = opaque_slot_result,
                        .found = note_access};
    walk_addresses(tmp, &graph, &a->symbols, left);
    arena_free(tmp);
}

static bool is_written(const Flow *flow, uint32_t w)
{
    return flow->words.items[w].last < flow->results;
}

/* Turns the words on entry to a block that repeats itself into those at the start of any iteration.
 * One that each iteration adds a constant to gets a stride. Any other that it writes is unknown. */
static void find_inductions(AddressAnalysis *a, Arena *tmp, const AddressTask *task, Affine *words)
{
    const Flow *flow = task->flow;
    Affine *any = COPY_ARRAY(tmp, words, flow->words.count);
    Affine *next = NEW_ARRAY(tmp, Affine, flow->words.count);
    for (uint32_t w = 0; w < flow->words.count; w++)
        if (is_written(flow, w))
            any[w] = affine_unknown(&a->symbols, 0, UINT32_MAX);
    walk_block(a, task, any, 0, next);
    for (uint32_t w = 0; w < flow->words.count; w++) {
        if (!is_written(flow, w))
            continue;
        uint32_t step = next[w].offset;
        if (next[w].symbol != any[w].symbol)
            words[w] = any[w];
        else if (step)
            words[w] = affine_sum(&a->symbols, words[w], affine_progress(task->block, step));
    }
}

static bool repeats_itself(const RawCfg *raw, uint32_t p)
{
    uint32_t successors[2];
    for (unsigned k = terminator_successors(raw->cfg.items[p], successors); k--;)
        if (successors[k] == p)
            return !raw->indirect && !bb_is_rigid(&raw->blocks[p]);
    return false;
}

static void note_fact(AddressAnalysis *a, uint32_t address, WordFact fact)
{
    uint32_t *index = map_at(&a->known, address);
    if (*index == NONE) {
        *index = a->facts.count;
        PUSH(a->tmp, &a->facts, (WordFacts){0});
    }
    WordFacts *facts = &a->facts.items[*index];
    if (fact.known || (facts->count && LAST(facts).known))
        PUSH(a->tmp, facts, fact);
}

static Affine word_at_moment(AddressAnalysis *a, uint32_t address, uint32_t moment)
{
    uint32_t index = map_get(&a->known, address), low = 0;
    WordFacts facts = index == NONE ? (WordFacts){0} : a->facts.items[index];
    for (uint32_t high = facts.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (facts.items[middle].moment <= moment)
            low = middle + 1;
        else
            high = middle;
    }
    return low && facts.items[low - 1].known ? facts.items[low - 1].affine
                                             : affine_unknown(&a->symbols, 0, UINT32_MAX);
}

static Affine *words_on_entry(Arena *arena, AddressAnalysis *a, const AddressTask *task)
{
    Affine *words = NEW_ARRAY(arena, Affine, task->flow->words.count);
    for (uint32_t w = 0; w < task->flow->words.count; w++)
        words[w] = word_at_moment(a, task->flow->words.items[w].address, 2 * task->block + 1);
    return words;
}

static void walk_task(AddressAnalysis *a, Arena *tmp, const AddressTask *task, bool loop,
                      Affine *words, Affine *left)
{
    uint32_t steady_symbols = loop ? a->symbols.variables : 0;
    if (loop)
        find_inductions(a, tmp, task, words);
    walk_block(a, task, words, steady_symbols, left);
}

/* With `records`, what the block leaves in scratch becomes known. */
static void analyze_block(AddressAnalysis *a, uint32_t p, bool records)
{
    const Flow *flow = &a->flows[p];
    Arena *tmp = arena_child(a->tmp);
    AddressTask task = {a->arena, flow, p, a->addresses[p]};
    Affine *left = records ? NEW_ARRAY(tmp, Affine, flow->words.count) : NULL;
    walk_task(a, tmp, &task, repeats_itself(a->raw, p), words_on_entry(tmp, a, &task), left);
    for (uint32_t w = 0; left && w < flow->words.count; w++) {
        Affine held = left[w].stride ? affine_from_inside(&a->symbols, left[w]) : left[w];
        note_fact(a, flow->words.items[w].address, (WordFact){2 * p + 2, true, held});
    }
    arena_free(tmp);
}

/* The blocks that no jump skips or repeats, and whose timing is their own. */
static bool *find_single_runs(Arena *tmp, const RawCfg *raw)
{
    uint32_t count = raw->cfg.count;
    /* How many jumps pass over each block, at first as the difference from the block before. */
    int64_t *spanning = NEW_ARRAY(tmp, int64_t, count + 1);
    for (uint32_t b = 0; b < count; b++) {
        uint32_t successors[2];
        for (unsigned k = terminator_successors(raw->cfg.items[b], successors); k--;) {
            spanning[MIN(b + 1, successors[k])]++;
            spanning[MAX(b + 1, successors[k])]--;
        }
    }
    bool *runs_once = NEW_ARRAY(tmp, bool, count);
    for (uint32_t b = 0; b < count; b++) {
        const RawBlock *bb = &raw->blocks[b];
        runs_once[b] = spanning[b] == 0 && bb->reachable && !bb_is_rigid(bb) &&
                       b < raw->code_blocks && !raw->indirect;
        spanning[b + 1] += spanning[b];
    }
    return runs_once;
}

static void find_joins(AddressAnalysis *a)
{
    const RawCfg *raw = a->raw;
    a->skipped_from = NEW_ARRAY(a->tmp, uint32_t, raw->cfg.count);
    a->loop_end = NEW_ARRAY(a->tmp, uint32_t, raw->cfg.count);
    for (uint32_t p = 0; p < raw->cfg.count; p++)
        a->skipped_from[p] = p;
    for (uint32_t p = 0; p < raw->cfg.count; p++) {
        uint32_t next[2];
        for (unsigned k = terminator_successors(raw->cfg.items[p], next); k--;) {
            if (next[k] > p)
                a->skipped_from[next[k]] = MIN(a->skipped_from[next[k]], p + 1);
            else
                a->loop_end[next[k]] = p + 1;
        }
    }
}

/* Forgets the words that the blocks from `first` up to `end` write. */
static void forget_written(AddressAnalysis *a, uint32_t first, uint32_t end, uint32_t moment)
{
    for (const Flow *flow = a->flows + first; flow < a->flows + end; flow++)
        for (uint32_t w = 0; w < flow->words.count; w++)
            if (is_written(flow, w))
                note_fact(a, flow->words.items[w].address, (WordFact){.moment = moment});
}

/* Keeps what holds on every way to block `p`. A loop that starts there takes in those that start
 * within it, and may be entered in its middle. A loop of one block is left to find_inductions(). */
static void join(AddressAnalysis *a, uint32_t p)
{
    uint32_t first = a->skipped_from[p], end = a->loop_end[p] > p + 1 ? a->loop_end[p] : p;
    for (uint32_t inside = p; inside < end; inside++) {
        first = MIN(first, a->skipped_from[inside]);
        end = MAX(end, a->loop_end[inside]);
    }
    forget_written(a, first, p, 2 * p);
    forget_written(a, p, end, 2 * p + 1);
}

/* The blocks from `first` up to `end`, which are one that runs once, or all between two of those.
 */
static void analyze_stretch(AddressAnalysis *a, uint32_t first, uint32_t end)
{
    const RawCfg *raw = a->raw;
    bool follows = end - first <= MOST_STRETCH_BLOCKS && end <= raw->code_blocks && !raw->indirect;
    for (uint32_t p = first; p < end; p++)
        follows &= !bb_is_rigid(&raw->blocks[p]);
    if (!follows)
        forget_written(a, first, end, 2 * first);
    for (uint32_t p = first; p < end; p++) {
        bool records = follows && raw->blocks[p].reachable && raw->blocks[p].continues;
        if (follows)
            join(a, p);
        analyze_block(a, p, records);
        if (follows && !records)
            forget_written(a, p, p + 1, 2 * p + 2);
    }
    fixed_words_confirm(&a->fixed);
}

static void analyze(AddressAnalysis *a)
{
    uint32_t count = a->raw->cfg.count;
    a->tmp = arena_child(a->arena);
    a->addresses = NEW_ARRAY(a->arena, const Address **, count);
    for (uint32_t p = 0; p < count; p++)
        a->addresses[p] = NEW_ARRAY(a->arena, const Address *, a->flows[p].count);
    a->runs_once = find_single_runs(a->tmp, a->raw);
    find_joins(a);
    a->symbols = symbols_new(a->tmp);
    a->loaded_from.arena = a->tmp;
    for (a->fixed = fixed_words_new(a->tmp, a->claims); fixed_words_walk(&a->fixed);) {
        a->known = a->fixed_loads = (Map){.arena = a->tmp};
        for (uint32_t first = 0, end = 0; first < count; first = end) {
            for (end++; !a->runs_once[first] && end < count && !a->runs_once[end];)
                end++;
            analyze_stretch(a, first, end);
        }
    }
}

AddressAnalysis *address_analysis(Arena *arena, const RawCfg *raw, const Flow *flows,
                                  const Claims *claims)
{
    AddressAnalysis *a = NEW(arena, AddressAnalysis);
    *a = (AddressAnalysis){arena, .raw = raw, .flows = flows, .claims = claims};
    analyze(a);
    return a;
}

const Address *const *block_addresses(const AddressAnalysis *analysis, uint32_t block)
{
    return analysis->addresses[block];
}

/* The words that a loop writes start with what they held before its header. Those that a header
 * in front of the trace writes have moved on since. */
static void enter_loop(AddressAnalysis *a, Arena *tmp, const AddressTask *task, uint32_t header,
                       Affine *words)
{
    Map moved_on = {.arena = tmp};
    for (uint32_t w = 0; header != task->block && w < a->flows[header].words.count; w++)
        if (is_written(&a->flows[header], w))
            map_tally(&moved_on, a->flows[header].words.items[w].address);
    for (uint32_t w = 0; w < task->flow->words.count; w++) {
        uint32_t address = task->flow->words.items[w].address;
        if (is_written(task->flow, w) && map_get(&moved_on, address) == NONE)
            words[w] = word_at_moment(a, address, 2 * header);
    }
}

const Address *const *trace_addresses(Arena *arena, AddressAnalysis *analysis, const Flow *flow,
                                      TraceEntry entry)
{
    Arena *tmp = arena_child(arena);
    AddressTask task = {arena, flow, entry.block, NEW_ARRAY(arena, const Address *, flow->count)};
    Affine *words = words_on_entry(tmp, analysis, &task);
    if (entry.header != NONE)
        enter_loop(analysis, tmp, &task, entry.header, words);
    walk_task(analysis, tmp, &task, entry.loop, words, NULL);
    arena_free(tmp);
    return task.addresses;
}

const Address ***flow_addresses(Arena *arena, const RawCfg *raw, const Flow *flows,
                                const Claims *claims)
{
    AddressAnalysis *a = address_analysis(arena, raw, flows, claims);
    arena_free(a->tmp);
    return a->addresses;
}

Words flow_pointer_words(Arena *arena, const RawCfg *raw, const Flow *flows)
{
    Words pointers = {0};
    AddressAnalysis a = {arena, .raw = raw, .flows = flows, .pointers = &pointers};
    analyze(&a);
    arena_free(a.tmp);
    return pointers;
}

const Address **trusted_addresses(Arena *arena, const Flow *flow, const Address *const *proven,
                                  const Seen *trusted)
{
    const Address **addresses = NEW_ARRAY(arena, const Address *, flow->count);
    for (uint32_t v = 0; v < flow->count; v++) {
        addresses[v] = proven[v];
        Seen seen = addresses[v] ? trusted[flow_slot_index(flow, v)] : (Seen){1, 0};
        if (seen.low > seen.high)
            continue;
        Address *address = COPY_ARRAY(arena, addresses[v], 1);
        if (flow->by_bytes)
            seen = (Seen){4 * seen.low, 4 * seen.high + 3};
        address->low = seen.low;
        address->high = seen.high;
        if (seen.high - seen.low + 1 == address->words) {
            address->symbol = address->modulus = address->stride = 0;
            address->steady = true;
            address->offset = seen.low;
        }
        addresses[v] = address;
    }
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
