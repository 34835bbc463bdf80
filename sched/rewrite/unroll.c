/* unroll: several rounds of an innermost loop of known length become one. An II is a whole number,
 * so this wins back what rounding wastes. It also shows neighbouring rounds to the other rewrites.
 * Rounds that are left over run before the loop. */
#include "sched/rewrite/pass.h"

enum { MOST_UNROLLED = 1000, LEAST_ROUNDS = 2 };

typedef struct {
    Pass *pass;
    uint32_t loop, body, repeat; /* the PHIs lie between the first two */
    Operand *passing;            /* by PHI, from 0 */
} Unrolling;

/* Gives all the old PHIs their operand `k` at once. */
static void advance(const Unrolling *u, unsigned k)
{
    for (uint32_t id = u->loop + 1; id < u->body; id++)
        u->passing[id - u->loop - 1] = new_operand(u->pass, id, k);
    for (uint32_t id = u->loop + 1; id < u->body; id++)
        u->pass->rebuild.map[id] = u->passing[id - u->loop - 1];
}

static void copy_rounds(const Unrolling *u, uint32_t rounds)
{
    for (uint32_t round = 0; round < rounds; round++) {
        for (uint32_t id = u->body; id < u->repeat; id++)
            pass_keep(u->pass, id);
        advance(u, 1);
    }
}

static Operand add_phi(Pass *pass, Inst like, Operand first)
{
    like.kind = INST_PHI;
    like.literal = 0;
    return code_add(pass->to, like, (Operand[]){first, first}, 2);
}

static void unroll(const Unrolling *u, uint32_t factor)
{
    Pass *pass = u->pass;
    Inst loop = *old_inst(pass, u->loop);
    advance(u, 0);
    copy_rounds(u, loop.literal % factor);
    loop.literal /= factor;
    uint32_t phi = code_add(pass->to, loop, loop.operands, 1).id + 1;
    for (uint32_t id = u->loop + 1; id < u->body; id++)
        pass->rebuild.map[id] = add_phi(pass, *old_inst(pass, id), pass->rebuild.map[id]);
    Operand left = add_phi(pass, loop, constant_operand(loop.literal - 1));
    copy_rounds(u, factor);
    Operand fewer = pass_emit(pass, u->loop, (Expr){OP_SUB, false, {left, constant_operand(1)}});
    pass->to->insts.items[left.id].operands[1] = fewer;
    code_add(pass->to, *old_inst(pass, u->repeat), &left, 1);
    for (uint32_t id = u->loop + 1; id < u->body; id++, phi++) {
        pass->to->insts.items[phi].operands[1] = pass->rebuild.map[id];
        pass->rebuild.map[id] = value_operand(phi);
    }
}

/* Whether the LOOP at `u->loop` is worth unrolling. Finds its parts. */
static bool suits(Unrolling *u, uint32_t factor)
{
    const Inst *loop = old_inst(u->pass, u->loop);
    if (factor < 2 || !always_runs(loop) || loop->literal == NONE ||
        loop->literal / factor < LEAST_ROUNDS)
        return false;
    for (u->body = u->loop + 1; old_inst(u->pass, u->body)->kind == INST_PHI;)
        u->body++;
    for (u->repeat = u->body; !ends_block(old_inst(u->pass, u->repeat));)
        u->repeat++;
    return old_inst(u->pass, u->repeat)->kind == INST_REPEAT &&
           u->repeat - u->loop <= MOST_UNROLLED / factor;
}

void rewrite_unroll(Pass *pass)
{
    for (uint32_t id = 0; id < pass->from->insts.count; id++) {
        Unrolling u = {.pass = pass, .loop = id};
        if (old_inst(pass, id)->kind != INST_LOOP || !suits(&u, pass->tuning->unroll)) {
            pass_keep(pass, id);
            continue;
        }
        u.passing = NEW_ARRAY(pass->tmp, Operand, u.body - id);
        unroll(&u, pass->tuning->unroll);
        pass->counts[REWRITE_UNROLL]++;
        id = u.repeat;
    }
}
