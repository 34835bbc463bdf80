#include "sched/rewrite/identities.h"

static bool gives(Operand *result, Operand value)
{
    *result = value;
    return true;
}

static bool gives_word(Operand *result, uint32_t word)
{
    return gives(result, constant_operand(word));
}

static bool all_constant(Expr e, Operand *result)
{
    uint32_t words[MAX_SOURCES] = {0}, word;
    for (unsigned k = 0; k < op_info[e.op].source_count; k++) {
        if (!is_constant(e.x[k]))
            return false;
        words[k] = e.x[k].id;
    }
    return op_compute(e.op, words, 0, &word) && gives_word(result, word);
}

static bool with_constant(Pass *pass, Op op, Operand x, uint32_t k, Operand *result)
{
    uint32_t most = possible_bits(&pass->bits, x);
    switch (op) {
    case OP_ADD:
    case OP_SUB:
    case OP_XOR:
    case OP_SHL:
    case OP_SHR:
    case OP_SRA:
        return k == 0 && gives(result, x);
    case OP_MUL:
    case OP_DIV:
    case OP_CDIV:
        return k == 1 && gives(result, x);
    case OP_REM:
        return k > most && gives(result, x);
    case OP_AND:
        return !(most & ~k) && gives(result, x);
    case OP_OR:
        return k == 0 ? gives(result, x) : !(most & ~k) && gives_word(result, k);
    case OP_MIN:
        return k >= most && gives(result, x);
    case OP_MAX:
        return k == 0 ? gives(result, x) : k >= most && gives_word(result, k);
    case OP_LT:
        return (k == 0 || k > most) && gives_word(result, k != 0);
    case OP_LE:
        return k >= most && gives_word(result, 1);
    case OP_EQ:
    case OP_NE:
        if (k & ~most)
            return gives_word(result, op == OP_NE);
        return most == 1 && k == (op == OP_EQ) && gives(result, x);
    default:
        return false;
    }
}

static bool with_itself(Op op, Operand x, Operand *result)
{
    if (op == OP_AND || op == OP_OR || op == OP_MIN || op == OP_MAX)
        return gives(result, x);
    if (op == OP_SUB || op == OP_XOR || op == OP_LT || op == OP_SLT || op == OP_NE)
        return gives_word(result, 0);
    return (op == OP_EQ || op == OP_LE) && gives_word(result, 1);
}

/* (a - b) + b, (a + b) - b and (a ^ b) ^ b. */
static bool cancels(const Pass *pass, Op op, Operand x, Operand y, Operand *result)
{
    Expr inner;
    if ((op != OP_ADD && op != OP_SUB && op != OP_XOR) || !pass_match(pass, x,
                                                                      op == OP_ADD   ? OP_SUB
                                                                      : op == OP_SUB ? OP_ADD
                                                                                     : OP_XOR,
                                                                      &inner))
        return false;
    if (same_operand(inner.x[1], y))
        return gives(result, inner.x[0]);
    return op != OP_ADD && same_operand(inner.x[0], y) && gives(result, inner.x[1]);
}

static bool is_always_zero(Pass *pass, Expr e)
{
    if (op_is(e.op, OPF_DIVIDES) && (!is_constant(e.x[1]) || e.x[1].id == 0))
        return false;
    if ((e.op == OP_SHL || e.op == OP_SHR) && is_constant(e.x[1]) && e.x[1].id >= 32)
        return true;
    uint32_t x[MAX_SOURCES] = {0};
    for (unsigned k = 0; k < op_info[e.op].source_count; k++)
        x[k] = possible_bits(&pass->bits, e.x[k]);
    return result_bits(e.op, x, is_constant(e.x[1])) == 0;
}

bool identity_reduces(Pass *pass, Expr e, Operand *result)
{
    Operand x = e.x[0], y = e.x[1], z = e.x[2];
    if (all_constant(e, result) || (is_always_zero(pass, e) && gives_word(result, 0)))
        return true;
    if (e.op == OP_MADD)
        return is_word(y, 0) && gives(result, z);
    if (e.op == OP_SELECT) {
        if (is_constant(x) || same_operand(y, z))
            return gives(result, is_word(x, 0) ? z : y);
        return is_word(y, 1) && is_word(z, 0) && possible_bits(&pass->bits, x) == 1 &&
               gives(result, x);
    }
    if (e.op == OP_LT && is_word(x, 0) && possible_bits(&pass->bits, y) == 1)
        return gives(result, y);
    return (is_constant(y) && with_constant(pass, e.op, x, y.id, result)) ||
           (same_operand(x, y) && with_itself(e.op, x, result)) ||
           cancels(pass, e.op, x, y, result) ||
           (e.op != OP_SUB && cancels(pass, e.op, y, x, result));
}

static bool becomes(Expr *e, Op op, Operand x, Operand y, Operand z)
{
    bool swap = is_constant(x) && op_is(op, OPF_COMMUTES);
    *e = (Expr){op, e->vector, {swap ? y : x, swap ? x : y, z}};
    return true;
}

static bool becomes_binary(Expr *e, Op op, Operand x, Operand y)
{
    return becomes(e, op, x, y, constant_operand(0));
}

/* Unless it is an immediate or serves a loop, a new constant costs more than a bypass gains. */
static bool may_bypass(const Pass *pass, Operand operand)
{
    return pass_is_sole(pass, operand) ||
           ((pass->machine->immediates || pass->depth > 0) && operand.kind == OPERAND_VALUE &&
            operand.id >= pass->block_start);
}

/* x * factor + offset, in one operation. */
typedef struct {
    Operand x;
    uint32_t factor, offset;
    bool multiplies;
} Linear;

static bool as_linear(Expr e, Linear *linear)
{
    uint32_t k = e.x[1].id;
    if (!is_constant(e.x[1]) || (e.op == OP_MADD && !is_constant(e.x[2])))
        return false;
    if (e.op == OP_ADD || e.op == OP_SUB)
        *linear = (Linear){e.x[0], 1, e.op == OP_ADD ? k : -k, false};
    else if (e.op == OP_MUL || e.op == OP_MADD)
        *linear = (Linear){e.x[0], k, e.op == OP_MADD ? e.x[2].id : 0, true};
    else if (e.op == OP_SHL && k < 32)
        *linear = (Linear){e.x[0], 1U << k, 0, false};
    else
        return false;
    return true;
}

/* Two linear steps as one, where that needs no costlier operation than one of them is. */
static bool merge_linear(const Pass *pass, Expr *e)
{
    Expr first;
    Linear inner, outer;
    if (!as_linear(*e, &outer) || !may_bypass(pass, outer.x))
        return false;
    Op op = op_scalar_form(pass->to->insts.items[outer.x.id].op);
    if (!pass_match(pass, outer.x, op, &first) || !as_linear(first, &inner))
        return false;
    Operand factor = constant_operand(inner.factor * outer.factor);
    Operand offset = constant_operand(inner.offset * outer.factor + outer.offset);
    bool sole = pass_is_sole(pass, outer.x);
    if (factor.id == 1)
        return becomes_binary(e, OP_ADD, inner.x, offset);
    if (offset.id == 0 && (outer.multiplies || (inner.multiplies && sole)))
        return becomes_binary(e, OP_MUL, inner.x, factor);
    return (e->op == OP_MADD || (op == OP_MADD && sole)) &&
           becomes(e, OP_MADD, inner.x, factor, offset);
}

/* (x op a) op b, for constants a and b. */
static bool merge_constants(const Pass *pass, Expr *e)
{
    Expr inner;
    bool shift = e->op == OP_SHL || e->op == OP_SHR || e->op == OP_SRA;
    if ((!shift && !is_associative(e->op)) || !is_constant(e->x[1]) || !may_bypass(pass, e->x[0]) ||
        !pass_match(pass, e->x[0], e->op, &inner) || !is_constant(inner.x[1]))
        return false;
    uint32_t words[MAX_SOURCES] = {inner.x[1].id, e->x[1].id};
    uint32_t merged = MIN(words[0], 32) + MIN(words[1], 32);
    if (!shift)
        op_compute(e->op, words, 0, &merged);
    return becomes_binary(e, e->op, inner.x[0], constant_operand(merged));
}

static bool reshape_madd(Expr *e)
{
    Operand x = e->x[0], y = e->x[1], z = e->x[2];
    if (is_constant(x) && is_constant(y))
        return becomes_binary(e, OP_ADD, z, constant_operand(x.id * y.id));
    if (is_word(y, 1))
        return becomes_binary(e, OP_ADD, x, z);
    if (is_word(z, 0))
        return becomes_binary(e, OP_MUL, x, y);
    return is_constant(y) && same_operand(x, z) &&
           becomes_binary(e, OP_MUL, x, constant_operand(y.id + 1));
}

/* A select tests for zero by itself, and knows its condition within each arm. */
static bool reshape_select(Pass *pass, Expr *e)
{
    Expr inner;
    Operand c = e->x[0], yes = e->x[1], no = e->x[2];
    if (pass_match(pass, c, OP_NE, &inner) && is_word(inner.x[1], 0))
        return becomes(e, OP_SELECT, inner.x[0], yes, no);
    if (pass_match(pass, c, OP_LT, &inner) && is_word(inner.x[0], 0))
        return becomes(e, OP_SELECT, inner.x[1], yes, no);
    if ((pass_match(pass, c, OP_EQ, &inner) && is_word(inner.x[1], 0)) ||
        (pass_match(pass, c, OP_XOR, &inner) && is_word(inner.x[1], 1) &&
         possible_bits(&pass->bits, inner.x[0]) == 1))
        return becomes(e, OP_SELECT, inner.x[0], no, yes);
    if (pass_match(pass, yes, OP_SELECT, &inner) && same_operand(inner.x[0], c))
        return becomes(e, OP_SELECT, c, inner.x[1], no);
    return pass_match(pass, no, OP_SELECT, &inner) && same_operand(inner.x[0], c) &&
           becomes(e, OP_SELECT, c, yes, inner.x[2]);
}

bool identity_reshapes(Pass *pass, Expr *e)
{
    if (e->op == OP_SELECT)
        return reshape_select(pass, e);
    return (e->op == OP_MADD && reshape_madd(e)) || merge_constants(pass, e) ||
           merge_linear(pass, e);
}
