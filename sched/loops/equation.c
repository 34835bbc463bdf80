/* Two accesses meet where the difference of their addresses is 0: one linear equation in bounded
 * unknowns. It is solved by branching, with Banerjee's bounds and the GCD test to prune.
 *
 * Where the addresses hold a run-time word n, the equation is n * P + Q = 0. If the loops keep Q
 * below n, as with r[j] and r[j + n] for j below n, both P and Q must be 0 (delinearization:
 * Maslov, 1992). */
#include "sched/loops/equation.h"

#include <stdlib.h>

enum { MOST_UNKNOWNS = 48, MOST_BRANCHES = 2000 };
#define WORD_VALUES (INT64_C(1) << 32)

/* It adds (factor + scaled * n) * its value to the difference. */
typedef struct {
    int64_t factor, scaled;
    IntegerRange range;
    const Loop *loop; /* whose iterations also bound it either side of 0, or NULL */
} Unknown;

typedef struct {
    const LoopTree *tree;
    uint32_t steady_depth; /* values inside no more loops than this are the same for both */
    Operand scale;         /* n, or a constant while there is none */
    IntegerRange n;        /* its values, once all unknowns have been added */
    int64_t width;         /* of the narrower access */
    bool hopeless;
    uint32_t count;
    Unknown unknowns[MOST_UNKNOWNS];
} Equation;

static int64_t gcd(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return llabs(a);
}

static void add_unknown(Equation *q, Unknown unknown)
{
    if (unknown.factor == 0 && unknown.scaled == 0)
        return;
    q->hopeless |= q->count == MOST_UNKNOWNS;
    if (!q->hopeless)
        q->unknowns[q->count++] = unknown;
}

static bool is_steady(const Equation *q, Operand variable)
{
    return depth_of(q->tree, variable.id) <= q->steady_depth;
}

static bool form_is_steady(const Equation *q, const LinearForm *form)
{
    for (uint32_t i = 0; i < form->count; i++)
        if (!is_steady(q, form->terms[i].variable))
            return false;
    return true;
}

/* An unknown whose factor is plus - minus. */
static void add_strides(Equation *q, const LinearForm *plus, const LinearForm *minus,
                        IntegerRange range, const Loop *loop)
{
    Evolution net = {.base = *plus};
    if (range.low == 0 && range.high == 0)
        return;
    q->hopeless |= !form_is_steady(q, plus) || !form_is_steady(q, minus) ||
                   !evolution_add(&net, &(Evolution){.base = *minus}, UINT32_MAX) ||
                   net.base.count > 1;
    LinearTerm term = net.base.count ? net.base.terms[0] : (LinearTerm){0};
    if (net.base.count && is_constant(q->scale))
        q->scale = term.variable;
    q->hopeless |= net.base.count && !same_operand(q->scale, term.variable);
    add_unknown(q, (Unknown){(int32_t)net.base.offset, (int32_t)term.factor, range, loop});
}

/* How one of the accesses moves in its loop of some depth. */
typedef struct {
    const Loop *loop; /* or NULL */
    const LinearForm *stride;
    IntegerRange iterations;
} AccessWalk;

/* False if the loops are too short for the distance, which may be NULL. */
static bool add_loops(Equation *q, AccessWalk a, AccessWalk b, const IntegerRange *distance)
{
    static const LinearForm zero = {0};
    if (!a.loop || !b.loop || !distance) {
        if (a.loop)
            add_strides(q, a.stride, &zero, a.iterations, a.loop);
        if (b.loop)
            add_strides(q, &zero, b.stride, b.iterations, b.loop);
        return true;
    }
    IntegerRange apart = {MAX(distance->low, -a.iterations.high),
                          MIN(distance->high, b.iterations.high)};
    if (apart.low > apart.high)
        return false;
    /* The unknowns are one iteration and the distance. If only `b` moves, its own is enough. */
    if (linear_is_zero(a.stride)) {
        IntegerRange of_b = {MAX(apart.low, 0),
                             MIN(b.iterations.high, a.iterations.high + apart.high)};
        add_strides(q, &zero, b.stride, of_b, b.loop);
        return true;
    }
    IntegerRange of_a = {MAX(-apart.high, 0),
                         MIN(a.iterations.high, b.iterations.high - apart.low)};
    add_strides(q, a.stride, b.stride, of_a, a.loop);
    add_strides(q, &zero, b.stride, apart, a.loop == b.loop ? a.loop : NULL);
    return true;
}

static void add_variable(Equation *q, Operand variable, uint32_t factor, bool may_scale)
{
    ValueRange range = operand_range(q->tree->ranges, variable);
    if (may_scale && is_constant(q->scale))
        q->scale = variable;
    if (may_scale && same_operand(variable, q->scale))
        add_unknown(q, (Unknown){0, (int32_t)factor, {1, 1}, NULL});
    else
        add_unknown(q, (Unknown){(int32_t)factor, 0, {range.low, range.high}, NULL});
}

static void add_bases(Equation *q, const LinearForm *a, const LinearForm *b)
{
    LinearForm steady = {0};
    add_unknown(q, (Unknown){(int32_t)(a->offset - b->offset), 0, {1, 1}, NULL});
    for (uint32_t i = 0; i < a->count + b->count; i++) {
        LinearTerm term = i < a->count ? a->terms[i] : b->terms[i - a->count];
        uint32_t factor = i < a->count ? term.factor : -term.factor;
        if (!is_steady(q, term.variable))
            add_variable(q, term.variable, factor, false);
        else
            q->hopeless |= !linear_add(&steady, term.variable, factor);
    }
    for (uint32_t i = 0; i < steady.count; i++)
        add_variable(q, steady.terms[i].variable, steady.terms[i].factor, true);
}

static IntegerRange times(IntegerRange range, int64_t factor)
{
    return factor < 0 ? (IntegerRange){range.high * factor, range.low * factor}
                      : (IntegerRange){range.low * factor, range.high * factor};
}

static IntegerRange sum_range(const Unknown *unknowns, uint32_t count)
{
    IntegerRange sum = {0, 0};
    for (uint32_t i = 0; i < count; i++) {
        IntegerRange part = times(unknowns[i].range, unknowns[i].factor);
        sum = (IntegerRange){sum.low + part.low, sum.high + part.high};
    }
    return sum;
}

static int64_t floor_div(int64_t a, int64_t b)
{
    return a / b - (a % b < 0);
}

/* Whether the unknowns, whose factors are positive and falling, may sum to `target`. */
static bool may_sum_to(const Unknown *unknowns, uint32_t count, int64_t target, uint32_t *branches)
{
    if (count == 0)
        return target == 0;
    int64_t divisor = 0, factor = unknowns->factor;
    for (uint32_t i = 0; i < count; i++)
        divisor = gcd(divisor, unknowns[i].factor);
    if (divisor && target % divisor)
        return false;
    IntegerRange rest = sum_range(unknowns + 1, count - 1);
    int64_t low = MAX(unknowns->range.low, -floor_div(rest.high - target, factor));
    int64_t high = MIN(unknowns->range.high, floor_div(target - rest.low, factor));
    for (int64_t value = low; value <= high; value++)
        if (++*branches > MOST_BRANCHES ||
            may_sum_to(unknowns + 1, count - 1, target - factor * value, branches))
            return true;
    return false;
}

static int by_falling_factor(const void *a, const void *b)
{
    const Unknown *x = a, *y = b;
    if (x->factor != y->factor)
        return x->factor < y->factor ? 1 : -1;
    if (x->range.low != y->range.low)
        return x->range.low < y->range.low ? -1 : 1;
    return (x->range.high > y->range.high) - (x->range.high < y->range.high);
}

/* Whether a sum may be 0 modulo 2^32: that of the factors, or with `scaled` that of their multiples
 * of n. */
static bool may_be_zero(const Equation *q, bool scaled)
{
    Unknown terms[MOST_UNKNOWNS];
    uint32_t count = 0, branches = 0;
    int64_t target = 0, divisor = WORD_VALUES;
    bool huge = false;
    for (const Unknown *u = q->unknowns; u < q->unknowns + q->count; u++) {
        int64_t factor = scaled ? u->scaled : u->factor;
        if (u->range.low == u->range.high) {
            target = (target - factor * u->range.low % WORD_VALUES) % WORD_VALUES;
        } else if (factor) {
            terms[count++] =
                (Unknown){llabs(factor), 0, times(u->range, factor < 0 ? -1 : 1), NULL};
            divisor = gcd(divisor, factor);
            huge |=
                MAX(llabs(u->range.low), llabs(u->range.high)) > 4 * WORD_VALUES / llabs(factor);
        }
    }
    if (target % divisor || huge)
        return target % divisor == 0;
    qsort(terms, count, sizeof *terms, by_falling_factor);
    IntegerRange sum = sum_range(terms, count);
    target -= floor_div(target - sum.low, WORD_VALUES) * WORD_VALUES;
    for (; target <= sum.high; target += WORD_VALUES)
        if (may_sum_to(terms, count, target, &branches))
            return true;
    return false;
}

/* Whether the word is n + excess while all loops are in their first iterations. */
static bool starts_at_scale(const Equation *q, const Evolution *word, int64_t *excess)
{
    *excess = (int32_t)word->base.offset;
    return linear_is_offset(&word->base) && same_operand(word->base.terms[0].variable, q->scale);
}

/* At most per_n * n + excess iterations. */
typedef struct {
    int64_t per_n, excess;
} CountBound;

/* False if there is none, or if the count may have wrapped below 0. */
static bool bound_count(const Equation *q, const Loop *loop, CountBound *bound)
{
    if (!loop->iterations)
        return false;
    bound->per_n = starts_at_scale(q, loop->iterations, &bound->excess);
    int64_t least = bound->per_n * q->n.low + bound->excess;
    for (const Loop *outer = loop->parent; outer; outer = outer->parent) {
        const LinearForm *form = &loop->iterations->strides[outer->depth];
        int64_t stride = (int32_t)form->offset, last = iterations_of(outer).high;
        CountBound around = {0};
        bool bounded = stride && bound_count(q, outer, &around);
        if (form->count || llabs(stride) > 1 || (stride > 0 && !bounded))
            return false;
        if (stride > 0)
            *bound = (CountBound){bound->per_n + around.per_n, bound->excess + around.excess - 1};
        else if (stride < 0)
            least -= bounded ? MIN(last, MAX(around.per_n * q->n.high + around.excess, 0)) : last;
    }
    return (loop->iterations->base.count == 0 ||
            starts_at_scale(q, loop->iterations, &(int64_t){0})) &&
           least + WORD_VALUES > iterations_of(loop).high + 1;
}

/* Whether the loop has at most n + excess iterations. */
static bool counts_to_scale(const Equation *q, const Loop *loop, int64_t *excess)
{
    CountBound bound = {0};
    bool counts = loop && bound_count(q, loop, &bound) && bound.per_n == 1;
    *excess = bound.excess;
    return counts;
}

/* The depth of the outermost loop in which it steps, or DEEPEST_NEST. */
static uint32_t first_stride(const Evolution *word)
{
    uint32_t d = 0;
    while (d < DEEPEST_NEST && linear_is_zero(&word->strides[d]))
        d++;
    return d;
}

/* A loop's entry test. With the loops from depth `steps_from` on in their first iterations, it
 * holds for every n from `least` to INT32_MAX. */
typedef struct {
    int64_t least;
    uint32_t steps_from;
    bool tests_sign; /* it never holds for a negative n, or for 0 */
} ScaleEntry;

static bool read_entry(const Equation *q, const Loop *loop, ScaleEntry *entry)
{
    const Inst *insts = q->tree->code->insts.items;
    Operand enter = insts[loop->start].operands[0];
    *entry = (ScaleEntry){0, DEEPEST_NEST, false};
    if (enter.kind != OPERAND_VALUE || !inst_is(&insts[enter.id], OP_SLT))
        return loop_always_runs(&insts[loop->start]);
    Evolution start = evolution_of(q->tree, insts[enter.id].operands[0]);
    Evolution end = evolution_of(q->tree, insts[enter.id].operands[1]);
    int64_t excess = 0;
    if (start.base.count || start.base.offset > INT32_MAX || !starts_at_scale(q, &end, &excess))
        return false;
    entry->least = start.base.offset - excess + 1;
    entry->steps_from = MIN(first_stride(&start), first_stride(&end));
    entry->tests_sign = excess == 0 && entry->steps_from == DEEPEST_NEST;
    return excess <= 0;
}

/* For a loop that gets shorter as those around it go on, such as `i + 1..n`. Unless n is small, the
 * nest's first iteration has run it at its full length, which is at most `most` for n. */
static IntegerRange scale_in_triangle(const Equation *q, const Loop *loop, int64_t most)
{
    uint32_t steps_from = first_stride(loop->iterations);
    ScaleEntry entry;
    for (; loop && !loop->has_branches && read_entry(q, loop, &entry); loop = loop->parent) {
        most = MAX(most, entry.least);
        steps_from = MIN(steps_from, entry.steps_from);
        if (entry.tests_sign && steps_from >= loop->depth && is_invariant(loop, q->scale))
            return (IntegerRange){1, most};
    }
    return (IntegerRange){0, FARTHEST};
}

/* Leaves the values of n with which access `id` can run. */
static void narrow_scale(Equation *q, uint32_t id)
{
    int64_t excess = 0;
    for (const Loop *loop = q->tree->loop_of[id]; loop; loop = loop->parent) {
        if (!loop->iterations || !starts_at_scale(q, loop->iterations, &excess) || excess > 0 ||
            loop->most == NONE || loop->most - excess >= WORD_VALUES)
            continue;
        IntegerRange n = has_strides(loop->iterations)
                             ? scale_in_triangle(q, loop, loop->most - excess)
                             : (IntegerRange){1 - excess, loop->most - excess};
        q->n = (IntegerRange){MAX(q->n.low, n.low), MIN(q->n.high, n.high)};
    }
}

/* Loops that count to n are no longer than its largest value allows. */
static void narrow_iterations(Equation *q)
{
    int64_t excess = 0;
    for (Unknown *u = q->unknowns; u < q->unknowns + q->count; u++) {
        if (!counts_to_scale(q, u->loop, &excess))
            continue;
        int64_t last = MAX(q->n.high + excess - 1, 0);
        if (u->range.low <= last && u->range.high >= -last)
            u->range = (IntegerRange){MAX(u->range.low, -last), MIN(u->range.high, last)};
    }
}

/* Whether `sign` * Q stays below `unit` * n, for every n from `least` on. */
static bool stays_below_scale(const Equation *q, int64_t sign, int64_t unit, int64_t least)
{
    int64_t per_n = 0, constant = 0, excess = 0;
    for (const Unknown *u = q->unknowns; u < q->unknowns + q->count; u++) {
        int64_t most = times(u->range, sign * u->factor).high;
        if (most > llabs(u->factor) * (least - 1) && counts_to_scale(q, u->loop, &excess)) {
            per_n += llabs(u->factor);
            most = llabs(u->factor) * (excess - 1);
        }
        if (llabs(most) > WORD_VALUES)
            return false;
        constant += most;
    }
    return per_n <= unit && per_n * least + constant < unit * least;
}

static bool delinearizes(const Equation *q, IntegerRange n)
{
    int64_t unit = q->width; /* that P is a multiple of */
    for (const Unknown *u = q->unknowns; u < q->unknowns + q->count; u++)
        unit = gcd(unit, u->scaled);
    double largest = (double)unit; /* |P| + unit, so that n times it bounds the whole difference */
    for (const Unknown *u = q->unknowns; u < q->unknowns + q->count; u++)
        largest +=
            (double)llabs(u->scaled) * (double)MAX(llabs(u->range.low), llabs(u->range.high));
    return n.low >= 1 && largest * (double)n.high <= (double)WORD_VALUES &&
           stays_below_scale(q, 1, unit, n.low) && stays_below_scale(q, -1, unit, n.low);
}

static bool may_solve(Equation *q, uint32_t a, uint32_t b)
{
    if (q->hopeless || is_constant(q->scale))
        return q->hopeless || may_be_zero(q, false);
    ValueRange range = operand_range(q->tree->ranges, q->scale);
    q->n = (IntegerRange){range.low, range.high};
    narrow_scale(q, a);
    narrow_scale(q, b);
    IntegerRange n = q->n;
    if (n.low > n.high)
        return false;
    narrow_iterations(q);
    if (delinearizes(q, n))
        return may_be_zero(q, false) && may_be_zero(q, true);
    /* Otherwise n is one more unknown, unless it multiplies another. */
    for (Unknown *u = q->unknowns; u < q->unknowns + q->count; u++) {
        if (u->scaled && (u->factor || u->range.low != 1 || u->range.high != 1))
            return true;
        if (u->scaled)
            *u = (Unknown){u->scaled, 0, n, NULL};
    }
    return may_be_zero(q, false);
}

bool may_have_solution(const LoopTree *tree, const MeetingQuery *question)
{
    uint32_t a = question->ids[0], b = question->ids[1];
    Equation q = {.tree = tree, .steady_depth = question->steady_depth};
    for (uint32_t d = 0; d < DEEPEST_NEST; d++) {
        const IntegerRange *distance = d < question->distances.depth ? &question->distances.at[d]
                                       : d < question->common        ? &ANY_DISTANCE
                                                                     : NULL;
        AccessWalk walks[2];
        for (unsigned k = 0; k < 2; k++)
            walks[k] = (AccessWalk){loop_at(tree, question->ids[k], d), &question->at[k].strides[d],
                                    question->iterations[k][d]};
        if (!add_loops(&q, walks[0], walks[1], distance))
            return false;
    }
    add_bases(&q, &question->at[0].base, &question->at[1].base);
    /* Both are aligned, so they can overlap only by multiples of the lesser width. */
    const Inst *x = &tree->code->insts.items[a], *y = &tree->code->insts.items[b];
    q.width = MIN(access_width(x->op), access_width(y->op));
    IntegerRange overlap = {1 - access_span(tree->code, y) / q.width,
                            access_span(tree->code, x) / q.width - 1};
    add_unknown(&q, (Unknown){q.width, 0, overlap, NULL});
    return may_solve(&q, a, b);
}
