/* Engine balancing: moves work from full engines to idle ones, block by block.
 *
 * Operations with the same moves at the same prices form a class. The plan says only how many of
 * each class make each move: it keeps relieving the fullest engine that can give work to emptier
 * ones, by the cheapest move. The moves are then spread evenly through the source order, so that
 * every part of the schedule gets its share. Or else each operation takes whichever of the planned
 * moves ends first in a rough schedule, which suits the start and the end better. */
#include "sched/rewrite/optimize.h"
#include "sched/rewrite/timetable.h"

enum { STAY = MOVE_COUNT, MOST_TIMETABLED = 1 << 22 };

/* Loads are measured in such parts of a cycle. */
enum { CYCLE = 1 << 16 };

typedef struct {
    const Price *prices;
    uint32_t size, seen;
    uint32_t planned[MOVE_COUNT + 1], made[MOVE_COUNT + 1];
} Class;

typedef struct {
    const Machine *machine;
    uint32_t start, end;
    uint32_t *class_of; /* from `start` */
    ARRAY(Class) classes;
    int64_t busy[MAX_ENGINES];
} Plan;

static int64_t load_of(const Plan *plan, uint32_t engine, int64_t extra)
{
    return (plan->busy[engine] + extra) * CYCLE / MAX(plan->machine->engines[engine].slots, 1);
}

static int64_t heaviest_load(const Plan *plan)
{
    int64_t most = 0;
    for (uint32_t engine = 0; engine < plan->machine->engine_count; engine++)
        most = MAX(most, load_of(plan, engine, 0));
    return most;
}

/* Most moves do not apply, so only the others are hashed. */
static uint32_t class_number(Interner *kinds, const Price *prices)
{
    uint32_t key[MOVE_COUNT * (2 + 2 * PRICE_ENGINES)] = {0}, size = 0;
    for (uint32_t move = 0; move < MOVE_COUNT; move++) {
        const Price *price = &prices[move];
        if (price->count == 0)
            continue;
        key[size++] = move << 16 | price->count;
        key[size++] = price->latency;
        for (uint32_t i = 0; i < price->count; i++) {
            key[size++] = price->on[i].engine;
            key[size++] = (uint32_t)price->on[i].busy;
        }
    }
    return intern(kinds, key, size * sizeof *key);
}

/* The block from `start`, with nothing moved yet. */
static Plan survey(Arena *arena, const Code *code, Mover *mover, uint32_t start)
{
    Plan plan = {.machine = code->machine, .start = start, .end = start + 1};
    while (plan.end < code->insts.count && !ends_block(&code->insts.items[plan.end - 1]))
        plan.end++;
    plan.class_of = NEW_ARRAY(arena, uint32_t, plan.end - start);
    Interner kinds = {.map.arena = arena};
    for (uint32_t id = start; id < plan.end; id++) {
        Work work = mover_work(mover, id);
        plan.busy[work.engine] += work.busy;
        Price prices[MOVE_COUNT];
        mover_price(mover, id, start, prices);
        uint32_t index = plan.class_of[id - start] = class_number(&kinds, prices);
        if (index == plan.classes.count)
            PUSH(arena, &plan.classes, (Class){.prices = COPY_ARRAY(arena, prices, MOVE_COUNT)});
        plan.classes.items[index].size++;
        plan.classes.items[index].planned[STAY]++;
    }
    return plan;
}

/* What a move adds for each slot-cycle that it saves, where full engines weigh far more than idle
 * ones. False if it would leave an engine as full as the one that it relieves. */
static bool weigh(const Plan *plan, const Price *price, int64_t *cost)
{
    int64_t limit = load_of(plan, price->on[0].engine, 0);
    *cost = 0;
    for (uint32_t i = 1; i < price->count; i++) {
        int64_t after = load_of(plan, price->on[i].engine, price->on[i].busy);
        if (price->on[i].busy > 0 && after >= limit)
            return false;
        int64_t fullness = MIN(MAX(after, 0), limit) * 64 / limit + 1;
        int64_t share =
            price->on[i].busy * 256 / (int64_t)plan->machine->engines[price->on[i].engine].slots;
        *cost += share * fullness * fullness * fullness;
    }
    *cost /= -price->on[0].busy;
    return true;
}

static bool plan_one_move(Plan *plan, uint32_t reach)
{
    int64_t best_load = MAX(heaviest_load(plan) / 100 * reach, 1), best_cost = INT64_MAX;
    Class *best = NULL;
    uint32_t best_move = 0;
    for (Class *class = plan->classes.items; class <= &LAST(&plan->classes); class ++) {
        for (uint32_t move = 0; move < MOVE_COUNT && class->planned[STAY]; move++) {
            const Price *price = &class->prices[move];
            int64_t load = price->count ? load_of(plan, price->on[0].engine, 0) : 0, cost = 0;
            if (load < best_load || !weigh(plan, price, &cost) ||
                (load == best_load && cost >= best_cost))
                continue;
            best = class;
            best_move = move;
            best_load = load;
            best_cost = cost;
        }
    }
    if (!best)
        return false;
    best->planned[STAY]--;
    best->planned[best_move]++;
    const Price *price = &best->prices[best_move];
    for (uint32_t i = 0; i < price->count; i++)
        plan->busy[price->on[i].engine] += price->on[i].busy;
    return true;
}

static void plan_moves(Plan *plan, uint32_t reach)
{
    while (plan_one_move(plan, reach))
        continue;
}

/* The move that is furthest behind its share of the class so far. */
static uint32_t next_move(Class *class)
{
    uint32_t best = STAY;
    int64_t best_lag = INT64_MIN;
    class->seen++;
    for (uint32_t move = 0; move <= STAY; move++) {
        int64_t lag = (int64_t) class->planned[move] * class->seen -
                      (int64_t) class->made[move] * class->size;
        if (class->planned[move] && lag >= best_lag) {
            best = move;
            best_lag = lag;
        }
    }
    class->made[best]++;
    return best;
}

static void spread_evenly(const Plan *plan, uint8_t *moves)
{
    for (uint32_t i = 0; i < plan->end - plan->start; i++)
        moves[i] = (uint8_t)next_move(&plan->classes.items[plan->class_of[i]]);
}

static void spread_by_timetable(Arena *arena, const Code *code, const Mover *mover,
                                const Plan *plan, uint8_t *moves)
{
    Timetable *table = timetable_new(arena, code->machine);
    uint32_t *ends = NEW_ARRAY(arena, uint32_t, plan->end - plan->start);
    for (uint32_t i = 0; i < plan->end - plan->start; i++) {
        const Inst *inst = &code->insts.items[plan->start + i];
        uint32_t ready = 0;
        for (uint32_t k = 0; k < inst->operand_count; k++)
            if (!is_constant(inst->operands[k]) && inst->operands[k].id - plan->start < i)
                ready = MAX(ready, ends[inst->operands[k].id - plan->start]);
        Work work = mover_work(mover, plan->start + i);
        const Price stay = {1, work.latency, {{work.engine, (int32_t)work.busy}}};
        const Class *class = &plan->classes.items[plan->class_of[i]];
        uint32_t soonest = timetable_try(table, &stay, ready);
        moves[i] = STAY;
        for (uint32_t move = 0; move < MOVE_COUNT; move++) {
            uint32_t end =
                class->planned[move] ? timetable_try(table, &class->prices[move], ready) : NONE;
            moves[i] = end < soonest ? (uint8_t)move : moves[i];
            soonest = MIN(soonest, end);
        }
        ends[i] = timetable_book(table, moves[i] == STAY ? &stay : &class->prices[moves[i]], ready);
    }
}

void rewrite_balance(Pass *pass)
{
    const Code *code = pass->from;
    Mover *mover = mover_new(pass->tmp, code, pass->tuning);
    uint8_t *moves = NEW_ARRAY(pass->tmp, uint8_t, code->insts.count);
    for (uint32_t start = 0; start < code->insts.count;) {
        Arena *arena = arena_child(pass->tmp);
        Plan plan = survey(arena, code, mover, start);
        plan_moves(&plan, pass->tuning->reach);
        /* The rounds of a loop overlap, so one alone tells nothing. */
        bool overlaps = code->insts.items[plan.end - 1].kind == INST_REPEAT;
        if (pass->tuning->by_timetable && !overlaps &&
            heaviest_load(&plan) / CYCLE < MOST_TIMETABLED)
            spread_by_timetable(arena, code, mover, &plan, moves + start);
        else
            spread_evenly(&plan, moves + start);
        start = plan.end;
        arena_free(arena);
    }
    for (uint32_t id = 0; id < code->insts.count; id++) {
        if (moves[id] != STAY)
            mover_apply(mover, pass, id, moves[id]);
        else if (!pass_unmake_constant(pass, id))
            pass_keep(pass, id);
    }
}

uint64_t balanced_bound(Arena *arena, const Code *lowered)
{
    if (lowered->insts.count == 0)
        return 0;
    Arena *tmp = arena_child(arena);
    const Tuning tuning = {.enabled = UINT32_MAX, .reach = 99};
    Plan plan = survey(tmp, lowered, mover_new(tmp, lowered, &tuning), 0);
    uint64_t before = ceil_div((uint64_t)heaviest_load(&plan), CYCLE);
    if (plan.end == lowered->insts.count)
        plan_moves(&plan, tuning.reach);
    uint64_t after = ceil_div((uint64_t)heaviest_load(&plan), CYCLE);
    arena_free(tmp);
    return after < before ? after : 0;
}
