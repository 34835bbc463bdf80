/* Abstract interpretation over affine expressions, in three passes. The first finds the values that
 * can be any word. The second takes the backward slice of the addresses. The third evaluates that
 * slice lane by lane:
 *
 *     p = load [0]          p is a new symbol
 *     h = xor p, key        unbounded, and outside the slice, since the mask hides it
 *     i = and h, 255        a new symbol from 0 to 255
 *     vstore [i + 512], v   the lanes from i + 512 on, which stay above 511
 */
#include "sched/ir/address_walk.h"

#include <assert.h>

typedef struct {
    const ValueGraph *graph;
    Symbols *symbols;
    bool *visited;       /* by operation: it is a located access, or has a result in the slice */
    bool *unbounded;     /* by value */
    uint32_t *affine_at; /* by value: its index in `affines`, or 0 if it is outside the slice */
    uint32_t slice_size;
    Affine *affines;
} AddressWalk;

static uint32_t lane_value(SourceValues source, uint32_t lane)
{
    assert(source.count == 1 || lane < source.count);
    return source.values[source.count > 1 ? lane : 0];
}

/* Whether a source that can be any word lets the result range as widely, a factor of 0 apart. */
static bool keeps_full_range(Op op)
{
    return op == OP_ADD || op == OP_SUB || op == OP_XOR || op == OP_OR || op == OP_MADD ||
           op == OP_MUL;
}

static Op lane_op(const Definition *def)
{
    return def->op == OP_NONE ? OP_NONE : op_scalar_form(def->op);
}

/* Whether the result cannot be affine in a source, so that only the sources' ranges matter. */
static bool uses_ranges_only(const Definition *def)
{
    Op op = lane_op(def);
    return !def->opaque && op_is(op, OPF_ARITHMETIC) && !op_is(op, OPF_CUSTOM) && op != OP_ADD &&
           op != OP_SUB && op != OP_MUL && op != OP_SHL && op != OP_MADD && op != OP_SELECT;
}

static bool is_unbounded(const AddressWalk *w, SourceValues source)
{
    for (uint32_t i = 0; source.values && i < source.count; i++)
        if (!w->unbounded[source.values[i]])
            return false;
    return source.count > 0;
}

/* A guess that saves time, since most of a typical program is arithmetic on what was loaded. To
 * take a value for unbounded is always safe. */
static void find_unbounded(AddressWalk *w)
{
    const ValueGraph *graph = w->graph;
    for (uint32_t v = 0; v < graph->op_count; v++) {
        Definition def = graph->define(graph->context, v);
        w->visited[v] = def.located;
        Op op = lane_op(&def);
        bool unbounded = !graph->knows_loads && op != OP_NONE && op_is(op, OPF_LOADS) &&
                         op != OP_LOAD8 && op != OP_LOAD16;
        for (unsigned k = 0; !unbounded && keeps_full_range(op) && k < def.source_count; k++)
            unbounded = is_unbounded(w, def.sources[k]);
        for (uint32_t i = graph->first_value[v]; unbounded && i < graph->first_value[v + 1]; i++)
            w->unbounded[i] = true;
    }
}

static void add_to_slice(AddressWalk *w, uint32_t value)
{
    if (!w->affine_at[value])
        w->affine_at[value] = ++w->slice_size;
}

static void slice_sources(AddressWalk *w, const Definition *def)
{
    bool ranges_only = uses_ranges_only(def);
    for (unsigned k = 0; k < (def->located ? 1 : def->source_count); k++) {
        SourceValues source = def->sources[k];
        for (uint32_t i = 0; source.values && i < source.count; i++)
            if (!ranges_only || !w->unbounded[source.values[i]])
                add_to_slice(w, source.values[i]);
    }
}

static void take_slice(AddressWalk *w)
{
    const ValueGraph *graph = w->graph;
    for (uint32_t i = 0; i < graph->output_count; i++)
        add_to_slice(w, graph->outputs[i]);
    for (uint32_t v = graph->op_count; v--;) {
        for (uint32_t value = graph->first_value[v]; value < graph->first_value[v + 1]; value++)
            w->visited[v] |= w->affine_at[value] != 0;
        if (w->visited[v]) {
            Definition def = graph->define(graph->context, v);
            slice_sources(w, &def);
        }
    }
}

static Affine source_affine(AddressWalk *w, uint32_t op, const Definition *def, unsigned k,
                            uint32_t lane)
{
    SourceValues source = def->sources[k];
    if (source.count == 0)
        return affine_known(source.constant);
    uint32_t at = source.values ? w->affine_at[lane_value(source, lane)] : 0;
    if (at == 0)
        return affine_unknown(w->symbols, op, UINT32_MAX);
    Affine f = w->affines[at];
    return f.stride && f.loop != def->loop ? affine_from_inside(w->symbols, f) : f;
}

/* Whether it is a gather or a scatter, with a pointer for each lane. */
static bool is_indexed(const Definition *def)
{
    return op_info[def->op].sources[0] == 'v';
}

static Affine moved(AddressWalk *w, Affine address, uint32_t words)
{
    return words ? affine_sum(w->symbols, address, affine_known(words)) : address;
}

/* A word whose bytes have no address is outside any memory, so the range can stop short of it. */
static Affine in_bytes(AddressWalk *w, Affine word, uint32_t op)
{
    const uint32_t last = UINT32_MAX / 4;
    Affine bytes =
        affine_of(w->symbols, OP_MUL, (Affine[MAX_SOURCES]){word, affine_known(4)}, 0, op);
    bool faults = word.low > last;
    return affine_with_range(bytes, faults ? 0 : 4 * word.low, 4 * MIN(word.high, last));
}

static Affine lane_address(AddressWalk *w, uint32_t op, const Definition *def, uint32_t lane)
{
    Affine address =
        moved(w, source_affine(w, op, def, 0, lane), def->literal + (is_indexed(def) ? 0 : lane));
    return w->graph->by_bytes && !op_is(def->op, OPF_BYTES) ? in_bytes(w, address, op) : address;
}

static Affine custom_affine(AddressWalk *w, uint32_t op, const CustomOp *custom,
                            const Affine *sources)
{
    Affine values[MAX_SOURCES + MAX_CUSTOM_STEPS];
    memcpy(values, sources, MAX_SOURCES * sizeof *values);
    for (uint32_t i = 0; i < custom->step_count; i++) {
        const OpStep *step = &custom->steps[i];
        Affine inputs[MAX_SOURCES] = {0};
        for (unsigned k = 0; k < op_info[step->op].source_count; k++) {
            StepOperand from = step->sources[k];
            inputs[k] = from.constant ? affine_known(from.id) : values[from.id];
        }
        values[MAX_SOURCES + i] = affine_of(w->symbols, step->op, inputs, 0, op);
    }
    return values[MAX_SOURCES + custom->step_count - 1];
}

static Affine result_affine(AddressWalk *w, uint32_t op, const Definition *def, uint32_t lane)
{
    assert(def->opaque || !def->located);
    const ValueGraph *graph = w->graph;
    if (def->located)
        return graph->opaque_result(graph->context, op, lane, lane_address(w, op, def, lane));
    Affine sources[MAX_SOURCES] = {0};
    for (unsigned k = 0; k < def->source_count; k++)
        sources[k] = source_affine(w, op, def, k, lane);
    if (def->opaque)
        return graph->opaque_result(graph->context, op, lane, sources[0]);
    if (op_is(def->op, OPF_CUSTOM))
        return custom_affine(w, op, machine_custom(graph->machine, def->op), sources);
    return affine_of(w->symbols, lane_op(def), sources, def->literal, op);
}

static Address contiguous_address(AddressWalk *w, Affine first, uint32_t words, uint32_t loop)
{
    Affine last = moved(w, first, words - 1);
    /* Lane 0 may be masked off and wrap below zero while the others are in range. */
    bool wraps = last.high < first.high || last.low < first.low;
    return (Address){.low = wraps ? 0 : first.low,
                     .high = wraps ? UINT32_MAX : last.high,
                     .symbol = first.symbol,
                     .offset = first.offset,
                     .stride = first.stride,
                     .words = words,
                     .steady = first.symbol == 0 || first.newest < loop,
                     .modulus = first.modulus};
}

/* A gather or scatter is as good as a vector access if its lanes are neighbours. Otherwise only the
 * range of its lanes is known. */
static Address access_address(AddressWalk *w, uint32_t op, const Definition *def)
{
    uint32_t lanes = op_lanes(w->graph->machine, def->op);
    uint32_t size = w->graph->by_bytes ? op_access_bytes(def->op) : access_width(def->op);
    Affine first = lane_address(w, op, def, 0);
    Address scattered = {.low = first.low,
                         .high = first.high + size - 1,
                         .symbol = NONE,
                         .words = size,
                         .modulus = 1};
    bool contiguous = true;
    for (uint32_t lane = 1; lane < lanes && is_indexed(def); lane++) {
        Affine f = lane_address(w, op, def, lane);
        scattered.low = MIN(scattered.low, f.low);
        scattered.high = MAX(scattered.high, f.high + size - 1);
        contiguous &= f.symbol == first.symbol && f.stride == first.stride &&
                      f.offset == first.offset + lane * size;
    }
    return contiguous ? contiguous_address(w, first, lanes * size, def->loop) : scattered;
}

/* Whether two lanes of an operation read values with the same ranges. */
static bool same_source_ranges(const AddressWalk *w, const Definition *def, uint32_t i, uint32_t j)
{
    for (unsigned k = 0; k < def->source_count; k++) {
        if (def->sources[k].count <= 1 || !def->sources[k].values)
            continue;
        const Affine *a = &w->affines[w->affine_at[def->sources[k].values[i]]];
        const Affine *b = &w->affines[w->affine_at[def->sources[k].values[j]]];
        if (a->low != b->low || a->high != b->high)
            return false;
    }
    return true;
}

/* Where lane 0 is a new unknown, as under a mask, lanes like it need only a symbol of their own. */
static void evaluate(AddressWalk *w, uint32_t op)
{
    const ValueGraph *graph = w->graph;
    Definition def = graph->define(graph->context, op);
    const uint32_t *at = w->affine_at + graph->first_value[op];
    uint32_t lanes = graph->first_value[op + 1] - graph->first_value[op];
    bool ranges_only = lanes > 1 && at[0] && uses_ranges_only(&def);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        if (!at[lane])
            continue;
        const Affine *first = &w->affines[at[0]];
        bool alike = lane && ranges_only && first->symbol && first->newest == op &&
                     same_source_ranges(w, &def, 0, lane);
        w->affines[at[lane]] =
            alike ? affine_with_range(affine_unknown(w->symbols, op, 0), first->low, first->high)
                  : result_affine(w, op, &def, lane);
    }
    if (def.located)
        graph->found(graph->context, op, access_address(w, op, &def));
}

void walk_addresses(Arena *arena, const ValueGraph *graph, Symbols *symbols, Affine *outputs)
{
    Arena *tmp = arena_child(arena);
    uint32_t results = graph->first_value[graph->op_count];
    AddressWalk w = {.graph = graph,
                     .symbols = symbols,
                     .visited = NEW_ARRAY(tmp, bool, graph->op_count),
                     .unbounded = NEW_ARRAY(tmp, bool, results + graph->input_count),
                     .affine_at = NEW_ARRAY(tmp, uint32_t, results + graph->input_count)};
    find_unbounded(&w);
    take_slice(&w);
    w.affines = NEW_ARRAY(tmp, Affine, w.slice_size + 1);
    w.affines[0].high = UINT32_MAX; /* the range of a value outside the slice */
    for (uint32_t i = 0; i < graph->input_count; i++)
        if (w.affine_at[results + i])
            w.affines[w.affine_at[results + i]] = graph->inputs[i];
    for (uint32_t v = 0; v < graph->op_count; v++)
        if (w.visited[v])
            evaluate(&w, v);
    for (uint32_t i = 0; i < graph->output_count; i++)
        outputs[i] = w.affines[w.affine_at[graph->outputs[i]]];
    arena_free(tmp);
}
