#include "sched/raw/hammocks.h"

/* The block that follows `p`, if that can be an arm. Otherwise NONE. */
static uint32_t after_arm(const RawCfg *raw, const Flow *flows, uint32_t p)
{
    if (p >= raw->code_blocks || bb_is_rigid(&raw->blocks[p]) || raw->blocks[p].lead_in ||
        raw->cfg.items[p].kind != TERMINATOR_GOTO || raw->cfg.items[p].taken == CFG_EXIT)
        return NONE;
    for (uint32_t v = 0; v < flows[p].count; v++) {
        Op op = flows[p].slots[v].op;
        if (op != OP_JUMP && !op_is_harmless(raw->program->machine, op))
            return NONE;
    }
    return raw->cfg.items[p].taken;
}

bool find_hammock(const RawCfg *raw, const Flow *flows, uint32_t p, Hammock *hammock)
{
    Terminator t = raw->cfg.items[p];
    if (t.kind != TERMINATOR_BRANCH || t.taken == t.otherwise)
        return false;
    uint32_t after_taken = after_arm(raw, flows, t.taken);
    uint32_t after_other = after_arm(raw, flows, t.otherwise);
    if (after_other != NONE && after_other == t.taken)
        *hammock = (Hammock){{NONE, t.otherwise}, t.taken};
    else if (after_taken != NONE && after_taken == t.otherwise)
        *hammock = (Hammock){{t.taken, NONE}, t.otherwise};
    else
        *hammock =
            (Hammock){{t.taken, t.otherwise}, after_taken == after_other ? after_taken : NONE};
    return hammock->join != NONE;
}
