#include "sched/repack/loop_body.h"

#include <string.h>

#include "sched/raw/dependences.h"
#include "sched/repack/merge.h"
#include "sched/repack/webs.h"

typedef struct {
    Arena *arena, *tmp;
    const Trace *trace;
    const Flow *flow;
    LoopBody *body;
    Subreg *result; /* by operation: where its first word goes, or a `vreg` of NONE */
} BodyBuilder;

/* One word of a source. */
typedef struct {
    uint32_t value; /* an entry value only if the loop never writes the word */
    uint8_t age;
} LoopRead;

static LoopRead read_of(const Flow *flow, uint32_t value)
{
    uint32_t last = flow->words.items[flow->word[value]].last;
    return value >= flow->results && last != value ? (LoopRead){last, 1} : (LoopRead){value, 0};
}

static uint32_t address_of(const Flow *flow, uint32_t value)
{
    return flow->words.items[flow->word[value]].address;
}

static uint32_t result_words(const Flow *flow, uint32_t op)
{
    return flow->first_value[op + 1] - flow->first_value[op];
}

static Subreg new_vreg(BodyBuilder *b, uint32_t words, uint32_t home)
{
    PUSH(b->arena, &b->body->homes, home);
    return (Subreg){block_add_vreg(b->arena, &b->body->block, local_vreg(words, NONE)), 0};
}

/* Scalar results that a vector operand reads together go straight into its lanes. */
static void group_lanes(BodyBuilder *b, const uint32_t *values, uint32_t lanes)
{
    const Flow *flow = b->flow;
    for (uint32_t i = 0; i < lanes; i++) {
        LoopRead read = read_of(flow, values[i]);
        uint32_t maker = flow->maker[read.value];
        if (maker == NONE || result_words(flow, maker) > 1 || b->result[maker].vreg != NONE ||
            read.age != read_of(flow, values[0]).age)
            return;
    }
    uint32_t vreg = new_vreg(b, lanes, address_of(flow, values[0])).vreg;
    for (uint32_t i = 0; i < lanes; i++)
        b->result[flow->maker[read_of(flow, values[i]).value]] = (Subreg){vreg, i};
}

static void place_results(BodyBuilder *b)
{
    const Flow *flow = b->flow;
    const bool *needed = b->trace->life->needed;
    b->result = NEW_ARRAY(b->tmp, Subreg, flow->count);
    for (uint32_t v = 0; v < flow->count; v++)
        b->result[v].vreg = NONE;
    for (uint32_t v = 0; v < flow->count; v++)
        for (unsigned k = 0; needed[v] && k < op_info[flow->slots[v].op].source_count; k++)
            if (flow_source_words(flow, v, k) > 1)
                group_lanes(b, flow_source(flow, v, k), flow_source_words(flow, v, k));
    for (uint32_t v = 0; v < flow->count; v++)
        if (needed[v] && result_words(flow, v) && b->result[v].vreg == NONE)
            b->result[v] = new_vreg(b, result_words(flow, v), flow->slots[v].dest);
}

/* A register that is carried, or needed after the loop, has its home at the author's address.
 * Returns false if two of those overlap. */
static bool find_globals(BodyBuilder *b, const RawAnalysis *analysis, uint32_t after)
{
    const Flow *flow = b->flow;
    VRegs vregs = b->body->block.vregs;
    for (uint32_t w = 0; w < flow->words.count; w++) {
        FlowWord word = flow->words.items[w];
        if (!b->trace->life->live_out[w] || word.last >= flow->results)
            continue;
        uint32_t h = b->result[flow->maker[word.last]].vreg;
        vregs.items[h].global = h;
        vregs.items[h].outlives |= word_is_live(&analysis->live, after, word.address);
    }
    Map taken = {.arena = b->tmp};
    bool apart = true;
    for (uint32_t h = 0; h < vregs.count; h++)
        for (uint32_t k = 0; vregs.items[h].global != NONE && k < vregs.items[h].words; k++)
            apart &= map_tally(&taken, b->body->homes.items[h] + k) == 1;
    return apart;
}

static Subreg invariant(BodyBuilder *b, uint32_t address, uint32_t words)
{
    Subreg subreg = new_vreg(b, words, address);
    b->body->block.vregs.items[subreg.vreg].global = subreg.vreg;
    return subreg;
}

/* Its `vreg` is NONE if the loop never writes the word. */
static Subreg subreg_of(const BodyBuilder *b, LoopRead read)
{
    uint32_t maker = b->flow->maker[read.value];
    if (maker == NONE)
        return (Subreg){NONE, address_of(b->flow, read.value)};
    return (Subreg){b->result[maker].vreg,
                    b->result[maker].offset + read.value - b->flow->first_value[maker]};
}

/* A vector whose lanes lie in different registers or iterations is first gathered by copies. */
static bool set_source(BodyBuilder *b, MachineInst *minst, unsigned k)
{
    const uint32_t *values = flow_source(b->flow, minst->inst, k);
    uint32_t words = flow_source_words(b->flow, minst->inst, k);
    LoopRead first = read_of(b->flow, values[0]);
    Subreg source = subreg_of(b, first);
    bool whole = true;
    for (uint32_t i = 1; i < words; i++) {
        LoopRead lane = read_of(b->flow, values[i]);
        whole &= lane.age == first.age && subreg_of(b, lane).vreg == source.vreg;
    }
    if (whole) {
        minst_set_subreg(minst, k,
                         source.vreg == NONE ? invariant(b, source.offset, words) : source);
        minst->age[k] = first.age;
        return true;
    }
    MachineBlock *block = &b->body->block;
    Subreg gathered = new_vreg(b, words, NONE);
    minst_set_subreg(minst, k, gathered);
    for (; gathered.offset < words; gathered.offset++) {
        LoopRead lane = read_of(b->flow, values[gathered.offset]);
        Subreg from = subreg_of(b, lane);
        from = from.vreg == NONE ? invariant(b, from.offset, 1) : from;
        if (block_add_copy(b->arena, block, gathered, from, 1, minst->inst) != OP_NONE)
            return false;
        memset(LAST(&block->minsts).age, lane.age, MAX_SOURCES);
    }
    return true;
}

static bool add_minst(BodyBuilder *b, uint32_t op)
{
    const Slot *slot = &b->flow->slots[op];
    MachineInst minst = minst_of_slot(b->flow, op, b->trace->addresses[op]);
    for (unsigned k = 0; k < op_info[slot->op].source_count; k++)
        if (!slot_is_constant(slot, k) && !set_source(b, &minst, k))
            return false;
    if (op_info[slot->op].result)
        minst_set_subreg(&minst, DEST, b->result[op]);
    PUSH(b->arena, &b->body->block.minsts, minst);
    /* A jump may issue in an epilogue's last cycle, and its latency would then outlast the loop. */
    const Machine *machine = b->body->block.machine;
    return slot->op != OP_PAUSE &&
           (!op_is(slot->op, OPF_JUMPS) || machine->ops[slot->op].latency == 1);
}

/* The block's own order keeps the log's within an iteration, and this keeps it between them. */
static void order_log(BodyBuilder *b)
{
    MachineBlock *block = &b->body->block;
    uint32_t first = NONE, last = NONE;
    for (uint32_t i = 0; i < block->minsts.count; i++) {
        if (block->minsts.items[i].slot.op == OP_TRACE_WRITE) {
            first = MIN(first, i);
            last = i;
        }
    }
    if (first != last)
        PUSH(b->arena, &block->controls, (ControlDependence){last, first, 1, 1});
}

bool loop_body(Arena *arena, const RawAnalysis *analysis, const Trace *trace, uint32_t after,
               LoopBody *body)
{
    const Flow *flow = trace->flow;
    const Machine *machine = flow->program->machine;
    *body = (LoopBody){.block = {machine, .pipelined = true, .runs_ahead = machine->delay_slots}};
    BodyBuilder b = {arena, arena_child(arena), trace, flow, .body = body};
    place_results(&b);
    uint64_t *moments = NEW_ARRAY(b.tmp, uint64_t, flow->count);
    for (uint32_t v = 0; v < flow->count; v++)
        moments[v] = op_is(flow->slots[v].op, OPF_JUMPS) ? UINT64_MAX : flow_moment(flow, v);
    const uint32_t *order = sorted_indices(b.tmp, moments, flow->count);
    bool ok =
        find_globals(&b, analysis, after) && !slot_is_constant(&flow->slots[flow_jump(flow)], 0);
    for (uint32_t i = 0; i < flow->count && ok; i++)
        ok = !trace->life->needed[order[i]] || add_minst(&b, order[i]);
    order_log(&b);
    arena_free(b.tmp);
    return ok;
}
