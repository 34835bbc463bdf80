/* A walk prices a range of the code as if some constructs were converted. A block takes as long as
 * its fullest pool or its longest chain, with the selects and guards that conversion adds. The body
 * of a loop without branches is walked several times, and the growth of its chains gives its II.
 *
 * Choices are made bottom-up. Each innermost loop, and each other construct that no BREAK leaves,
 * is priced both ways, together with the straight code on either side, into which it would merge.
 */
#include "sched/driver/branch_model.h"

#include <assert.h>
#include <math.h>

#include "sched/ir/nesting.h"
#include "sched/ir/profile.h"
#include "sched/rewrite/prices.h"

enum {
    NEIGHBOURS = 24,          /* instructions on each side that are priced with a construct */
    LARGEST_CONVERTED = 1000, /* instructions in a construct */
    WARM_UP_ITERATIONS = 2,   /* after which chains grow steadily */
    EXPANSION_STEPS = 3,      /* a guess at the operations for one that the machine lacks */
};

/* Code that has never run is still given the better form. */
static const float MOST_BIAS = 0.99999F;

typedef struct {
    double *shares; /* of a cycle, that it takes of each pool; NULL until it is needed */
    uint32_t latency;
} OpCost;

struct BranchModel {
    Arena *arena;
    const Code *code;
    const Inst *insts;
    Nesting nesting;
    Pools pools;
    OpCost costs[OP_COUNT];
    double *frequency; /* with which the code after each instruction runs */
    double *load;      /* of each pool, in the block that is being walked */
    uint64_t *ready;   /* by value: on the clock, which only goes forwards. 0 for a new MERGE */
    uint64_t clock;
    bool pipelining;
};

/* A construct that a walk has entered. */
typedef struct {
    double frequency;
    uint64_t predicate;
} OpenConstruct;

typedef struct {
    BranchModel *m;
    const bool *converted; /* by opener, or NULL */
    uint32_t from, to;     /* all constructs that start in this range are converted too */
    double loop_gain;
    double cycles, frequency;
    uint64_t start;     /* of the block */
    uint64_t floor;     /* no operation starts earlier */
    uint64_t certain;   /* nor does one that may fault, or has an effect */
    uint64_t end;       /* of the block's longest chain */
    uint64_t predicate; /* when it is known, or 0 if the code is sure to run */
    Arena *tmp;
    ARRAY(OpenConstruct) open;
} PriceWalk;

static const OpCost *op_cost(BranchModel *m, Op op)
{
    OpCost *cost = &m->costs[op];
    if (cost->shares)
        return cost;
    const Machine *machine = m->code->machine;
    uint32_t count = 1;
    if (!machine_has(machine, op) && op_is_vector(op)) {
        count = machine->lanes;
        op = op_is(op, OPF_MEMORY) ? op_is(op, OPF_LOADS) ? OP_LOAD : OP_STORE : op_scalar_form(op);
    }
    uint32_t steps = machine_has(machine, op) ? 1 : EXPANSION_STEPS;
    op = machine_has(machine, op) ? op : OP_ADD;
    cost->shares = NEW_ARRAY(m->arena, double, m->pools.count);
    if (!machine_has(machine, op))
        return cost;
    cost->latency = steps * machine->ops[op].latency;
    SchedClass class = op_class(m->arena, machine, op);
    for (uint32_t p = 0; p < m->pools.count; p++)
        cost->shares[p] = (double)(count * steps * pool_demand(&m->pools.items[p], &class)) /
                          MAX(m->pools.items[p].units, 1);
    return cost;
}

BranchModel *branch_model_new(Arena *arena, const Code *code, bool pipelining)
{
    uint32_t count = code->insts.count;
    BranchModel *m = NEW(arena, BranchModel);
    Code *open_minded = COPY_ARRAY(arena, code, 1);
    Inst *insts = open_minded->insts.items = COPY_ARRAY(arena, code->insts.items, count);
    for (uint32_t id = 0; id < count; id++)
        insts[id].bias = MAX(MIN(insts[id].bias, MOST_BIAS), -MOST_BIAS);
    *m = (BranchModel){.arena = arena,
                       .code = open_minded,
                       .insts = insts,
                       .nesting = code_nesting(arena, code),
                       .pools = machine_pools(arena, code->machine)->pools,
                       .frequency = code_frequencies(arena, open_minded, NULL),
                       .ready = NEW_ARRAY(arena, uint64_t, count),
                       .pipelining = pipelining};
    m->load = NEW_ARRAY(arena, double, m->pools.count);
    return m;
}

static bool is_being_tried(const PriceWalk *w, uint32_t opener)
{
    return opener >= w->from && opener < w->to;
}

static bool is_converted(const PriceWalk *w, uint32_t opener)
{
    return is_being_tried(w, opener) || !w->converted || w->converted[opener];
}

static uint64_t ready_time(const PriceWalk *w, Operand operand)
{
    return is_constant(operand) ? 0 : w->m->ready[operand.id];
}

/* Returns when its result is there. */
static uint64_t issue(PriceWalk *w, Op op, uint64_t earliest)
{
    const OpCost *cost = op_cost(w->m, op);
    for (uint32_t p = 0; p < w->m->pools.count; p++)
        w->m->load[p] += cost->shares[p];
    uint64_t done = MAX(earliest, w->floor) + cost->latency;
    w->end = MAX(w->end, done);
    return done;
}

/* Returns the cycles that the fullest pool has needed. */
static double empty_pools(BranchModel *m)
{
    double fullest = 0;
    for (uint32_t p = 0; p < m->pools.count; p++) {
        fullest = MAX(fullest, m->load[p]);
        m->load[p] = 0;
    }
    return ceil(fullest - 1e-6);
}

static void start_block(PriceWalk *w)
{
    w->m->clock = MAX(w->m->clock, w->end) + 1;
    w->start = w->floor = w->certain = w->end = w->m->clock;
}

static void end_block(PriceWalk *w)
{
    w->cycles += w->frequency * fmax(empty_pools(w->m), (double)(w->end - w->start));
    start_block(w);
}

static void issue_jump(PriceWalk *w, Operand condition)
{
    uint64_t earliest = MAX(MAX(ready_time(w, condition), w->predicate), w->certain);
    w->certain = issue(w, OP_COND_JUMP, earliest) + w->m->code->machine->delay_slots;
    w->end = MAX(w->end, w->certain);
}

static void walk_op(PriceWalk *w, uint32_t id)
{
    const Inst *inst = &w->m->insts[id];
    uint64_t earliest = 0;
    for (uint32_t k = 0; k < inst->operand_count; k++)
        earliest = MAX(earliest, ready_time(w, inst->operands[k]));
    bool risky = inst_has(inst, OPF_MEMORY | OPF_DIVIDES) && !is_safe_ahead(w->m->code, inst);
    if (risky && w->predicate)
        earliest = issue(w, OP_SELECT, MAX(earliest, w->predicate));
    w->m->ready[id] = issue(w, inst->op, risky ? MAX(earliest, w->certain) : earliest);
}

/* Converted, each way after the first costs a select. Otherwise only a constant costs anything. */
static void walk_yield(PriceWalk *w, uint32_t id)
{
    const Inst *yield = &w->m->insts[id];
    uint32_t merge = w->m->nesting.target[id], end = merge;
    while (w->m->insts[end].kind == INST_MERGE)
        end--;
    uint64_t *ready = &w->m->ready[merge], mine = MAX(ready_time(w, yield->operands[0]), 1);
    if (!is_converted(w, w->m->nesting.parent[end])) {
        if (is_constant(yield->operands[0]))
            issue(w, OP_CONST, 0);
    } else if (*ready) {
        mine =
            issue(w, yield->vector ? OP_VSELECT : OP_SELECT, MAX(MAX(mine, *ready), w->predicate));
    }
    *ready = mine;
}

static OpenConstruct innermost(const PriceWalk *w)
{
    assert(w->open.items && w->open.count);
    return LAST(&w->open);
}

static void enter_construct(PriceWalk *w, uint32_t id)
{
    const BranchModel *m = w->m;
    PUSH(w->tmp, &w->open, (OpenConstruct){w->frequency, w->predicate});
    for (uint32_t merge = construct_end(m->code, m->nesting, id) + 1;
         merge < m->code->insts.count && m->insts[merge].kind == INST_MERGE; merge++)
        m->ready[merge] = 0;
}

static bool side_works(const BranchModel *m, uint32_t opener)
{
    InstKind first = m->insts[opener + 1].kind;
    return opener + 1 < m->nesting.target[opener] && first != INST_YIELD && first != INST_BREAK;
}

/* Where both sides work, the rarer one ends in a jump. */
static double jump_cycles(BranchModel *m, uint32_t branch)
{
    uint32_t middle = m->nesting.target[branch];
    if (!side_works(m, branch) || !side_works(m, middle))
        return 0;
    double share = 0;
    for (uint32_t p = 0; p < m->pools.count; p++)
        share = MAX(share, op_cost(m, OP_JUMP)->shares[p] / 2 + op_cost(m, OP_ADD)->shares[p] / 2);
    return share * MIN(m->frequency[branch], m->frequency[middle]);
}

static void walk_if(PriceWalk *w, uint32_t id)
{
    Operand condition = w->m->insts[id].operands[0];
    enter_construct(w, id);
    if (is_constant(condition) && is_converted(w, id))
        return;
    if (is_converted(w, id)) {
        uint64_t known = MAX(ready_time(w, condition), 1);
        w->predicate = w->predicate ? issue(w, OP_AND, MAX(known, w->predicate)) : known;
        return;
    }
    if (!is_constant(condition))
        issue_jump(w, condition);
    end_block(w);
    w->cycles += jump_cycles(w->m, id);
    w->frequency = w->m->frequency[id];
}

/* An ELSE or an END. A converted BREAK narrows the predicate until its BLOCK ends. */
static void walk_side_end(PriceWalk *w, uint32_t id)
{
    const BranchModel *m = w->m;
    uint32_t opener = m->nesting.parent[id];
    if (!is_converted(w, opener)) {
        end_block(w);
        w->frequency = m->frequency[id];
    } else if (m->insts[id].kind == INST_ELSE && side_works(m, id)) {
        issue(w, OP_EQ, w->predicate);
    }
    if (m->insts[id].kind == INST_ELSE)
        return;
    OpenConstruct closed = innermost(w);
    w->open.count--;
    bool left = m->insts[opener].kind == INST_IF &&
                (side_breaks(m->code, id) || side_breaks(m->code, m->nesting.target[opener]));
    if (!left)
        w->predicate = closed.predicate;
    else if (w->predicate)
        w->predicate = issue(w, OP_EQ, w->predicate);
}

static void walk_inst(PriceWalk *w, uint32_t id)
{
    InstKind kind = w->m->insts[id].kind;
    if (kind == INST_OP)
        walk_op(w, id);
    else if (kind == INST_YIELD)
        walk_yield(w, id);
    else if (kind == INST_IF)
        walk_if(w, id);
    else if (kind == INST_BLOCK)
        enter_construct(w, id);
    else if (kind == INST_ELSE || kind == INST_END)
        walk_side_end(w, id);
}

static bool is_pipelined(const PriceWalk *w, uint32_t loop)
{
    for (uint32_t id = loop + 1; id < w->m->nesting.target[loop]; id++) {
        InstKind kind = w->m->insts[id].kind;
        if (kind == INST_LOOP || (kind == INST_IF && !is_converted(w, id)))
            return false;
    }
    return true;
}

static void walk_iteration(PriceWalk *w, uint32_t loop)
{
    BranchModel *m = w->m;
    uint32_t repeat = m->nesting.target[loop];
    w->predicate = 0;
    for (uint32_t id = loop + 1; id < repeat; id++)
        walk_inst(w, id);
    if (w->predicate)
        w->predicate = issue(w, OP_AND, w->predicate);
    issue_jump(w, m->insts[repeat].operands[0]);
    for (uint32_t phi = loop + 1; m->insts[phi].kind == INST_PHI; phi++)
        m->ready[phi] = ready_time(w, m->insts[phi].operands[1]);
}

static void walk_pipelined(PriceWalk *w, uint32_t loop)
{
    walk_iteration(w, loop);
    double busy = empty_pools(w->m), length = fmax(busy, (double)(w->end - w->start));
    uint64_t before = 0;
    for (uint32_t i = 0; i < WARM_UP_ITERATIONS; i++) {
        before = w->end;
        walk_iteration(w, loop);
    }
    empty_pools(w->m);
    double ii = w->m->pipelining ? fmax(busy, (double)(w->end - before)) : length;
    double rounds = iterations_per_entry(NULL, &w->m->insts[loop]);
    w->cycles += w->m->frequency[loop] / rounds * (length + (rounds - 1) * ii / w->loop_gain);
    start_block(w);
}

static void leave_loop(PriceWalk *w, uint32_t repeat, bool is_left_converted)
{
    OpenConstruct closed = innermost(w);
    w->open.count--;
    w->frequency = is_left_converted ? closed.frequency : w->m->frequency[repeat];
    w->predicate = is_left_converted ? 1 : 0;
}

/* Returns the last instruction that it has dealt with. */
static uint32_t enter_loop(PriceWalk *w, uint32_t id)
{
    const Inst *loop = &w->m->insts[id];
    if (w->predicate || !loop_always_runs(loop))
        issue_jump(w, loop->operands[0]);
    end_block(w);
    bool predicated = w->predicate;
    enter_construct(w, id);
    w->frequency = w->m->frequency[id];
    w->predicate = 0;
    if (!is_pipelined(w, id))
        return id;
    walk_pipelined(w, id);
    /* Its BREAKs have only ended it, and a branch must still lead on to their BLOCK. */
    bool alone = w->from == id || (!is_being_tried(w, id) && w->converted && w->converted[id]);
    if (w->predicate && alone && w->converted) {
        w->frequency = innermost(w).frequency;
        w->predicate = 0;
        issue_jump(w, constant_operand(0));
        end_block(w);
    }
    leave_loop(w, w->m->nesting.target[id], predicated || w->predicate);
    return w->m->nesting.target[id];
}

/* The cycles of the instructions from `first` up to `end`, which hold whole constructs. */
static double walk_range(PriceWalk w, uint32_t first, uint32_t end)
{
    BranchModel *m = w.m;
    w.tmp = arena_child(m->arena);
    w.frequency = first ? m->frequency[first - 1] : 1;
    start_block(&w);
    for (uint32_t id = first; id < end; id++) {
        if (m->insts[id].kind == INST_LOOP) {
            id = enter_loop(&w, id);
        } else if (m->insts[id].kind == INST_REPEAT) {
            issue_jump(&w, m->insts[id].operands[0]);
            end_block(&w);
            leave_loop(&w, id, w.predicate || innermost(&w).predicate);
        } else {
            walk_inst(&w, id);
        }
    }
    end_block(&w);
    arena_free(w.tmp);
    return w.cycles;
}

double model_cycles(BranchModel *model, const bool *converted)
{
    return walk_range((PriceWalk){.m = model, .converted = converted, .loop_gain = 1}, 0,
                      model->code->insts.count);
}

static bool is_straight(const Inst *inst)
{
    return !is_control(inst) && inst->kind != INST_YIELD;
}

static bool conversion_pays(PriceWalk w, uint32_t opener, uint32_t closer)
{
    const BranchModel *m = w.m;
    uint32_t first = opener, end = closer + 1;
    while (first > 0 && opener - first < NEIGHBOURS && is_straight(&m->insts[first - 1]))
        first--;
    while (end < m->code->insts.count && end - closer < NEIGHBOURS && is_straight(&m->insts[end]))
        end++;
    double kept = walk_range(w, first, end);
    w.from = opener;
    w.to = closer;
    return walk_range(w, first, end) < kept;
}

/* What lies within a construct. */
typedef struct {
    uint32_t reach; /* the outermost BLOCK that a BREAK in it leaves, or NONE */
    uint32_t loops;
    bool fixed; /* it is not to be converted: it holds a volatile access, or a loop that no BREAK
                   leaves */
} Contents;

static void add_contents(Contents *outer, Contents inner)
{
    outer->reach = MIN(outer->reach, inner.reach);
    outer->loops += inner.loops;
    outer->fixed |= inner.fixed;
}

/* Returns what it adds to the construct around it. */
static Contents choose_for(PriceWalk w, bool *converted, uint32_t closer, Contents contents)
{
    uint32_t opener = w.m->nesting.parent[closer];
    bool is_loop = w.m->insts[opener].kind == INST_LOOP, closed = contents.reach >= opener;
    contents.loops += is_loop;
    if ((closed || is_loop) && !contents.fixed && contents.loops <= 1 &&
        closer - opener <= LARGEST_CONVERTED && conversion_pays(w, opener, closer))
        for (uint32_t id = opener; id < closer; id++)
            converted[id] = w.m->insts[id].kind == INST_LOOP ? !closed : true;
    contents.fixed |= closed && contents.loops;
    return contents;
}

bool *model_choose(Arena *arena, BranchModel *model, double loop_gain)
{
    uint32_t count = model->code->insts.count;
    bool *converted = NEW_ARRAY(arena, bool, count);
    PriceWalk w = {.m = model, .converted = converted, .loop_gain = loop_gain};
    Arena *tmp = arena_child(arena);
    ARRAY(Contents) open = {0};
    PUSH(tmp, &open, (Contents){.reach = NONE});
    for (uint32_t id = 0; id < count; id++) {
        const Inst *inst = &model->insts[id];
        if (opens_construct(inst)) {
            PUSH(tmp, &open, (Contents){.reach = NONE});
        } else if (closes_construct(inst)) {
            Contents inner = choose_for(w, converted, id, open.items[--open.count]);
            add_contents(&LAST(&open), inner);
        } else if (inst->kind == INST_BREAK) {
            add_contents(&LAST(&open), (Contents){.reach = broken_block(model->nesting, id)});
        } else {
            LAST(&open).fixed |= inst_is_volatile(inst);
        }
    }
    arena_free(tmp);
    return converted;
}
