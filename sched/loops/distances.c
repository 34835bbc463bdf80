/* Puts questions about pairs of accesses to their dependence equation, with all that the loops and
 * their marks tell of the iterations. */
#include "sched/loops/distances.h"

#include <string.h>

#include "sched/loops/equation.h"

Distances carried_by(const Loop *loop, IntegerRange carried)
{
    Distances distances = {.depth = loop->depth + 1};
    distances.at[loop->depth] = carried;
    return distances;
}

static bool is_zero(IntegerRange range)
{
    return range.low == 0 && range.high == 0;
}

/* Leaves the distances that the marks of the loops around both allow. False if there are none. */
static bool narrow_by_marks(const LoopTree *tree, uint32_t a, uint32_t b, Distances *distances)
{
    const Inst *insts = tree->code->insts.items;
    for (uint32_t d = 0, common = common_depth(tree, a, b); d < common; d++) {
        IntegerRange range = d < distances->depth ? distances->at[d] : ANY_DISTANCE;
        const Inst *loop = &insts[loop_around(tree, a, d)->start];
        if (binds_no_later_iteration(loop, &insts[a]))
            range.high = MIN(range.high, 0);
        if (binds_no_later_iteration(loop, &insts[b]))
            range.low = MAX(range.low, 0);
        distances->at[d] = range;
        distances->depth = MAX(distances->depth, d + 1);
        if (!is_zero(range))
            return range.low <= range.high;
    }
    return true;
}

static bool has_same_count(const Loop *outer, const Loop *inner)
{
    return outer->count == NONE && outer->iterations && inner->iterations &&
           differ_by(outer->iterations, inner->iterations, 0);
}

/* Where an access runs at all, its buffer bounds each loop in which it never skips an iteration. */
static void bound_iterations(const LoopTree *tree, uint32_t id, const Evolution *address,
                             IntegerRange *iterations)
{
    const Inst *insts = tree->code->insts.items;
    uint32_t newest_entry = 0;
    for (const Loop *loop = tree->loop_of[id]; loop; loop = loop->parent) {
        uint32_t most = newest_entry < loop->start || !newest_entry
                            ? most_by_access(tree, loop, id, address)
                            : NONE;
        iterations[loop->depth] = iterations_of(loop);
        if (most < loop->most)
            iterations[loop->depth].high = (int64_t)most - 1;
        for (const Loop *inner = tree->loop_of[id]; inner != loop; inner = inner->parent)
            if (has_same_count(loop, inner))
                iterations[loop->depth].high =
                    MIN(iterations[loop->depth].high, iterations[inner->depth].high);
        Operand enter = insts[loop->start].operands[0];
        newest_entry = MAX(newest_entry, is_constant(enter) ? 0 : enter.id);
    }
}

/* Puts the iterations that are still to come in the place of those that have passed. */
static bool count_from_end(const Loop *loop, Evolution *address)
{
    if (!loop)
        return true;
    LinearForm *stride = &address->strides[loop->depth];
    uint32_t step = stride->offset;
    stride->offset = -step;
    address->base.offset -= step;
    return loop->iterations && stride->count == 0 && evolution_add(address, loop->iterations, step);
}

/* The unknowns have constant bounds, so the equation sees only that a loop's index is not below its
 * start. This shows it the other end, as with x[j] against x[i] for j below i. False if the loops
 * of that depth gain nothing by it. */
static bool turn_round(const LoopTree *tree, MeetingQuery *question, uint32_t depth)
{
    const Loop *loops[] = {loop_at(tree, question->ids[0], depth),
                           loop_at(tree, question->ids[1], depth)};
    bool varies = false;
    for (unsigned k = 0; k < 2; k++)
        varies |= loops[k] && loops[k]->count == NONE && question->at[k].strides[depth].offset;
    if (!varies)
        return false;
    Evolution at[] = {question->at[0], question->at[1]};
    if (!count_from_end(loops[0], &at[0]) || !count_from_end(loops[1], &at[1]))
        return false;
    memcpy(question->at, at, sizeof at);
    IntegerRange *distance = &question->distances.at[depth];
    bool one_entry = depth < question->common && depth <= question->steady_depth;
    *distance = one_entry ? (IntegerRange){-distance->high, -distance->low} : ANY_DISTANCE;
    return true;
}

bool may_meet_at(const LoopTree *tree, uint32_t a, uint32_t b, const Distances *distances)
{
    const Inst *x = &tree->code->insts.items[a], *y = &tree->code->insts.items[b];
    if (!may_share_object(x, y))
        return false;
    MeetingQuery q = {.ids = {a, b}, .distances = *distances, .common = common_depth(tree, a, b)};
    bool stores = inst_has(x, OPF_STORES) || inst_has(y, OPF_STORES);
    if (stores && !narrow_by_marks(tree, a, b, &q.distances))
        return false;
    if (!access_evolution(tree, a, &q.at[0]) || !access_evolution(tree, b, &q.at[1]))
        return true;
    while (q.steady_depth < MIN(q.common, q.distances.depth) &&
           is_zero(q.distances.at[q.steady_depth]))
        q.steady_depth++;
    for (unsigned k = 0; k < 2; k++)
        bound_iterations(tree, q.ids[k], &q.at[k], q.iterations[k]);
    bool may_meet = may_have_solution(tree, &q);
    for (uint32_t d = DEEPEST_NEST; may_meet && d--;)
        may_meet = !turn_round(tree, &q, d) || may_have_solution(tree, &q);
    return may_meet;
}

typedef bool PairTest(const LoopTree *tree, AccessPair pair, Distances carried);

/* Whether the test holds for some ordered pair of accesses in the loop. */
static bool find_pair(const LoopTree *tree, const Loop *loop, uint32_t width, PairTest *test,
                      AccessPair *pair)
{
    const Inst *insts = tree->code->insts.items;
    Distances carried = carried_by(loop, (IntegerRange){1, (int64_t)width - 1});
    for (uint32_t store = loop->body; store < loop->repeat; store++) {
        for (uint32_t id = loop->body; id < loop->repeat && inst_has(&insts[store], OPF_STORES);
             id++) {
            if (!inst_has(&insts[id], OPF_MEMORY) || !may_share_object(&insts[id], &insts[store]))
                continue;
            *pair = (AccessPair){store, id};
            if (test(tree, *pair, carried))
                return true;
            *pair = (AccessPair){id, store};
            if (inst_has(&insts[id], OPF_LOADS) && test(tree, *pair, carried))
                return true;
        }
    }
    return false;
}

/* The second access overtakes the first if it comes in an earlier iteration of a loop around both,
 * or else earlier in the text. */
static bool is_reversed(const LoopTree *tree, AccessPair pair, Distances distances)
{
    for (uint32_t common = common_depth(tree, pair.first, pair.second); distances.depth < common;) {
        IntegerRange *inner = &distances.at[distances.depth++];
        *inner = (IntegerRange){-FARTHEST, -1};
        if (may_meet_at(tree, pair.first, pair.second, &distances))
            return true;
        *inner = (IntegerRange){0, 0};
    }
    return pair.second < pair.first && may_meet_at(tree, pair.first, pair.second, &distances);
}

static bool is_carried(const LoopTree *tree, AccessPair pair, Distances distances)
{
    return may_meet_at(tree, pair.first, pair.second, &distances);
}

bool may_run_in_lockstep(const LoopTree *tree, const Loop *loop, uint32_t width,
                         AccessPair *obstacle)
{
    return width < 2 || !find_pair(tree, loop, width, is_reversed, obstacle);
}

bool iterations_are_independent(const LoopTree *tree, const Loop *loop, AccessPair *obstacle)
{
    return tree->code->insts.items[loop->start].independent ||
           !find_pair(tree, loop, NONE, is_carried, obstacle);
}

uint64_t count_pairs(const LoopTree *tree, const Loop *loop)
{
    uint64_t accesses = 0, stores = 0;
    for (uint32_t id = loop->body; id < loop->repeat; id++) {
        accesses += inst_has(&tree->code->insts.items[id], OPF_MEMORY);
        stores += inst_has(&tree->code->insts.items[id], OPF_STORES);
    }
    return stores * accesses;
}
