#include "sched/verify/terms.h"

#include <assert.h>
#include <string.h>

#include "sim/machine/compute.h"
#include "sim/support/random.h"

uint32_t term_named(Terms *terms, const uint32_t *words, size_t count, Term term)
{
    uint32_t id = intern(&terms->keys, words, count * sizeof *words);
    if (id == terms->list.count)
        PUSH(terms->keys.map.arena, &terms->list, term);
    return id;
}

uint32_t term_constant(Terms *terms, uint32_t word)
{
    Term term = {.constant = true};
    for (unsigned s = 0; s < SAMPLES; s++)
        term.sample[s] = word;
    return term_named(terms, (const uint32_t[]){OP_CONST, word}, 2, term);
}

/* The idioms with which the back end copies a word, such as `or x, x` and `add x, 0`. */
static bool is_copy(const Terms *terms, Op op, const uint32_t *x)
{
    if (op == OP_OR || op == OP_AND || op == OP_MIN || op == OP_MAX)
        return x[0] == x[1];
    if (op == OP_ADD || op == OP_SUB || op == OP_XOR || op == OP_SHL)
        return terms->list.items[x[1]].constant && terms->list.items[x[1]].sample[0] == 0;
    return op == OP_SPLAT;
}

static bool is_small(const Term *term)
{
    return term_swing(term) + UINT16_MAX <= 2 * UINT16_MAX;
}

/* Two large terms may cancel out. */
static bool sum_is_arbitrary(const Term *x, const Term *y)
{
    return (x->arbitrary && is_small(y)) || (y->arbitrary && is_small(x));
}

static uint32_t apply_primitive(Terms *terms, Op op, const uint32_t *x, uint32_t literal)
{
    if (is_copy(terms, op, x))
        return x[0];
    if (op == OP_SELECT && x[1] == x[2])
        return x[1];
    uint32_t key[1 + MAX_SOURCES] = {op};
    Term term = {.constant = true};
    for (unsigned s = 0; s < SAMPLES; s++) {
        uint32_t values[MAX_SOURCES] = {0};
        for (unsigned k = 0; k < MIN(op_info[op].source_count, MAX_SOURCES); k++) {
            key[1 + k] = x[k];
            values[k] = terms->list.items[x[k]].sample[s];
            term.constant &= terms->list.items[x[k]].constant;
        }
        term.constant &= op_compute(terms->machine, op, values, literal, &term.sample[s]);
    }
    if (op == OP_ADD || op == OP_SUB)
        term.arbitrary = sum_is_arbitrary(&terms->list.items[x[0]], &terms->list.items[x[1]]);
    return term.constant ? term_constant(terms, term.sample[0])
                         : term_named(terms, key, COUNT_OF(key), term);
}

uint32_t term_apply(Terms *terms, Op op, const uint32_t sources[MAX_SOURCES], uint32_t literal)
{
    assert(op_has_value(op));
    uint32_t x[MAX_SOURCES] = {sources[0], sources[1], sources[2]};
    op = op_scalar_form(op);
    if (op == OP_ADD_IMM) {
        x[1] = term_constant(terms, literal);
    } else if (op == OP_MADD) {
        x[0] = apply_primitive(terms, OP_MUL, sources, 0);
        x[1] = sources[2];
    }
    return apply_primitive(terms, op == OP_ADD_IMM || op == OP_MADD ? OP_ADD : op, x, literal);
}

bool term_applies(const Terms *terms, uint32_t term, Op op, uint32_t sources[MAX_SOURCES])
{
    uint32_t key[1 + MAX_SOURCES];
    Interned name = terms->keys.keys.items[term];
    if (name.size != sizeof key)
        return false;
    memcpy(key, name.bytes, sizeof key);
    memcpy(sources, key + 1, MAX_SOURCES * sizeof *sources);
    return key[0] == op;
}

uint32_t term_shuffle(Terms *terms, const uint32_t *lanes, uint32_t index)
{
    uint32_t count = terms->machine->lanes, key[2 + MAX_LANES] = {OP_SHUFFLE, index};
    assert(count > 0);
    Term chooser = terms->list.items[index], term = {0};
    if (chooser.constant)
        return lanes[chooser.sample[0] % count];
    for (uint32_t k = 0; k < count; k++)
        key[2 + k] = lanes[k];
    for (unsigned s = 0; s < SAMPLES; s++)
        term.sample[s] = terms->list.items[lanes[chooser.sample[s] % count]].sample[s];
    return term_named(terms, key, 2 + count, term);
}

uint32_t term_sum(Terms *terms, const uint32_t *lanes)
{
    uint32_t sum = lanes[0];
    for (uint32_t k = 1; k < terms->machine->lanes; k++)
        sum = apply_primitive(terms, OP_ADD, (const uint32_t[MAX_SOURCES]){sum, lanes[k]}, 0);
    return sum;
}

uint32_t sample_input(unsigned s, uint64_t where)
{
    static const uint32_t masks[SAMPLES] = {0, 3, 63, UINT32_MAX};
    return (uint32_t)mix64(where * SAMPLES + s + 1) & masks[s];
}
