#include "sched/repack/trace.h"

#include "sched/compile/block.h"
#include "sched/repack/merge.h"

/* The condition of a merged branch that has nothing to select. */
typedef struct {
    uint32_t address, end; /* what that word holds after the operations below `end` */
} IdleCondition;

typedef struct {
    Arena *arena;
    const RawAnalysis *analysis;
    Route route;
    TraceWriter writer;
    Trace *trace;
    /* They are still computed, so that no work is dropped which a bound has counted. */
    ARRAY(IdleCondition) idle_conditions;
} TraceBuilder;

static bool is_quick_jump(const Machine *machine, Op op)
{
    return machine_has(machine, op) && MAX(machine->ops[op].latency, op_busy_cycles(machine, op)) <=
                                           op_drain_cycles(machine, op);
}

Slot jump_to(const Program *program, uint32_t bundle)
{
    Op op = bundle == program->bundles.count && is_quick_jump(program->machine, OP_HALT) ? OP_HALT
            : is_quick_jump(program->machine, OP_JUMP)                                   ? OP_JUMP
                                                                                         : OP_NONE;
    return (Slot){(uint8_t)op, .literal = op == OP_JUMP ? bundle : 0, .origin = NONE};
}

static Words live_on_entry(Arena *arena, const RawAnalysis *analysis, uint32_t block)
{
    Words words = {0};
    for (uint32_t bit = 0; bit < analysis->live.shared.count; bit++)
        if (bitset_has(analysis->live.blocks[block].in, bit))
            PUSH(arena, &words, analysis->live.shared.items[bit]);
    return words;
}

Trace block_trace(Arena *arena, const RawAnalysis *analysis, uint32_t block)
{
    return (Trace){&analysis->flows[block], &analysis->live.blocks[block],
                   block_addresses(analysis->addresses, block),
                   live_on_entry(arena, analysis, block), .weight = 1};
}

static bool is_inverted(const TraceBuilder *b, const Step *step)
{
    return step->kind == STEP_BRANCH &&
           step->next != b->analysis->raw.cfg.items[step->block].otherwise;
}

static uint32_t zero_word(const TraceBuilder *b)
{
    return spare_words(b->analysis->program->machine, b->analysis->words_used) + MAX_LANES;
}

static uint32_t inverse_word(const TraceBuilder *b)
{
    return zero_word(b) + 1;
}

/* `eq condition, 0`, in the place of the jump. */
static Slot inverse_of(const TraceBuilder *b, const Slot *jump)
{
    bool immediate = b->analysis->program->machine->immediates;
    return (Slot){OP_EQ, (uint8_t)(jump->immediates | (immediate ? 2 : 0)), .dest = inverse_word(b),
                  .source = {jump->source[0], immediate ? 0 : zero_word(b)}};
}

static void write_last_jump(TraceBuilder *b, Slot jump, const Slot *from)
{
    TraceWriter *w = &b->writer;
    program_add_bundle(b->arena, w->program);
    write_slot(w, b->analysis, jump, from);
    for (uint32_t i = 1; i < op_drain_cycles(w->program->machine, jump.op); i++)
        program_add_bundle(b->arena, w->program);
}

static void write_block(TraceBuilder *b, const Step *step)
{
    TraceWriter *w = &b->writer;
    const Flow *flow = &b->analysis->flows[step->block];
    bool chooses = step->kind == STEP_SIDE_EXIT || step->kind == STEP_BRANCH;
    for (uint32_t cycle = 0, v = 0; cycle < flow->length + flow->bb->wait; cycle++) {
        program_add_bundle(b->arena, w->program);
        for (; v < flow->count && flow->cycle[v] == cycle; v++) {
            const Slot *slot = &flow->slots[v];
            if (op_is(slot->op, OPF_JUMPS) && is_inverted(b, step))
                write_slot(w, b->analysis, inverse_of(b, slot), NULL);
            else if (!op_is(slot->op, OPF_JUMPS) || chooses || slot->op == OP_HALT)
                write_slot(w, b->analysis, *slot, slot);
        }
    }
}

static void write_inverted_jump(TraceBuilder *b, const Step *step)
{
    const Flow *flow = &b->analysis->flows[step->block];
    const Slot *from = &flow->slots[flow_jump(flow)];
    Slot jump = {from->op, .source = {inverse_word(b)},
                 .literal = block_bundle(b->analysis, b->route.items[0].block)};
    wait_for(&b->writer, OP_EQ);
    write_last_jump(b, jump, from);
}

static uint32_t shorter_arm(const RawAnalysis *analysis, Hammock hammock)
{
    uint32_t cycles = NONE;
    for (unsigned k = 0; k < 2; k++)
        cycles = MIN(cycles, hammock.arms[k] == NONE ? 0 : analysis->flows[hammock.arms[k]].length);
    return cycles;
}

static void write_step(TraceBuilder *b, const Step *step)
{
    const RawAnalysis *a = b->analysis;
    const Flow *flow = &a->flows[step->block];
    Trace *trace = b->trace;
    write_block(b, step);
    uint32_t end = b->writer.program->slots.count;
    trace->deadline += flow->bb->continues ? flow->length : flow_span(flow);
    trace->weight = step->weight;
    if (step->kind == STEP_MERGE) {
        trace->deadline += shorter_arm(a, step->hammock);
        if (!write_merge(&b->writer, a, step->block, step->hammock))
            PUSH(b->arena, &b->idle_conditions,
                 (IdleCondition){flow->slots[flow_jump(flow)].source[0], end});
    } else if (step->kind == STEP_SIDE_EXIT) {
        uint32_t target = step_other_way(a, step);
        bool when_taken = target == a->raw.cfg.items[step->block].taken;
        PUSH(b->arena, &trace->exits,
             (SideExit){end, target, jump_to(a->program, block_bundle(a, target)), when_taken,
                        .deadline = trace->deadline,
                        .weight = step->weight * (when_taken ? step->taken : 1 - step->taken)});
    } else if (is_inverted(b, step)) {
        write_inverted_jump(b, step);
    }
}

static bool write_route(TraceBuilder *b, bool jumps_out)
{
    const RawAnalysis *a = b->analysis;
    const Machine *machine = a->program->machine;
    const Step *last = &LAST(&b->route);
    bool needs_zero = is_inverted(b, last) && !machine->immediates;
    if ((is_inverted(b, last) && !machine_has(machine, OP_EQ)) ||
        (needs_zero && !machine_has(machine, OP_CONST)))
        return false;
    if (needs_zero) {
        program_add_bundle(b->arena, b->writer.program);
        write_slot(&b->writer, a, (Slot){OP_CONST, .dest = zero_word(b)}, NULL);
        wait_for(&b->writer, OP_CONST);
    }
    for (uint32_t i = 0; i < b->route.count; i++)
        write_step(b, &b->route.items[i]);
    const Flow *flow = &a->flows[last->block];
    b->trace->falls = flow_jump(flow) == NONE || flow->slots[flow_jump(flow)].op != OP_HALT;
    if (!jumps_out || !b->trace->falls || last->kind == STEP_BRANCH)
        return true;
    b->trace->falls = false;
    Slot jump = jump_to(a->program, block_bundle(a, last->next));
    if (jump.op != OP_NONE)
        write_last_jump(b, jump, NULL);
    return jump.op != OP_NONE;
}

/* What the word of an earlier `value` holds after the operations below `end`. */
static uint32_t value_at(const Flow *flow, uint32_t value, uint32_t end)
{
    while (flow->replaced[value] != NONE && flow->maker[flow->replaced[value]] < end)
        value = flow->replaced[value];
    return value;
}

/* Also adds them to `wanted`, and reserves their words. */
static void find_exit_values(const TraceBuilder *b, const Flow *flow, Words *wanted)
{
    Trace *trace = b->trace;
    uint64_t *addresses = NEW_ARRAY(b->arena, uint64_t, flow->words.count);
    for (uint32_t w = 0; w < flow->words.count; w++)
        addresses[w] = flow->words.items[w].address;
    const uint32_t *order = sorted_indices(b->arena, addresses, flow->words.count);
    for (uint32_t i = 0; i < flow->words.count; i++) {
        uint32_t address = flow->words.items[order[i]].address, value = flow->results + order[i];
        bool live = false;
        for (uint32_t e = 0; e < trace->exits.count; e++) {
            if (!word_is_live(&b->analysis->live, trace->exits.items[e].target, address))
                continue;
            value = value_at(flow, value, trace->exits.items[e].end);
            PUSH(b->arena, &trace->exits.items[e].values, value);
            PUSH(b->arena, wanted, value);
            live = true;
        }
        if (live)
            PUSH(b->arena, &trace->reserved, address);
    }
}

static void find_idle_conditions(const TraceBuilder *b, const Flow *flow, Words *wanted)
{
    Map word_at = {.arena = b->arena};
    for (uint32_t w = 0; b->idle_conditions.count && w < flow->words.count; w++)
        *map_at(&word_at, flow->words.items[w].address) = w;
    for (uint32_t i = 0; i < b->idle_conditions.count; i++) {
        IdleCondition idle = b->idle_conditions.items[i];
        uint32_t w = map_get(&word_at, idle.address);
        if (w != NONE)
            PUSH(b->arena, wanted, value_at(flow, flow->results + w, idle.end));
    }
}

static const FlowLiveness *find_liveness(const TraceBuilder *b, const Flow *flow)
{
    const RawAnalysis *a = b->analysis;
    const Step *last = &LAST(&b->route);
    uint32_t other = last->kind == STEP_BRANCH ? step_other_way(a, last) : last->next;
    bool *live_out = NEW_ARRAY(b->arena, bool, flow->words.count);
    for (uint32_t w = 0; w < flow->words.count; w++)
        live_out[w] = word_is_live(&a->live, last->next, flow->words.items[w].address) ||
                      word_is_live(&a->live, other, flow->words.items[w].address);
    Words wanted = {0};
    find_exit_values(b, flow, &wanted);
    find_idle_conditions(b, flow, &wanted);
    FlowLiveness life = flow_liveness(b->arena, flow, live_out, wanted);
    return COPY_ARRAY(b->arena, &life, 1);
}

bool route_trace(Arena *arena, const RawAnalysis *analysis, Route route, bool jumps_out,
                 Trace *trace)
{
    const Program *old = analysis->program;
    uint32_t head = route.items[0].block;
    Program *program = NEW(arena, Program);
    *program = (Program){.machine = old->machine,
                         .source = old->source,
                         .origins = old->origins,
                         .layout = old->layout,
                         .names = old->names};
    *trace = (Trace){.reserved = live_on_entry(arena, analysis, head)};
    TraceBuilder b = {arena, analysis, route, {.arena = arena, .program = program}, .trace = trace};
    if (!write_route(&b, jumps_out))
        return false;
    RawBlock *bb = NEW(arena, RawBlock);
    *bb = (RawBlock){.end = program->bundles.count,
                     .continues = LAST(&route).kind == STEP_BRANCH || LAST(&route).next != CFG_EXIT,
                     .reachable = true};
    Flow *flow = NEW(arena, Flow);
    *flow = (Flow){program, bb, .copied_from = b.writer.copied_from.items,
                   .by_bytes = analysis->flows[head].by_bytes};
    flow_trace(arena, flow, analysis->word_at);
    trace->flow = flow;
    trace->life = find_liveness(&b, flow);
    bool loop = route_is_loop(analysis, route);
    TraceEntry entry = {head, loop, loop ? loop_header(analysis, route) : NONE};
    trace->addresses = trace_addresses(arena, analysis->addresses, flow, entry);
    return true;
}
