#include "sched/raw/blocks.h"

#include <assert.h>

#include "sched/compile/block.h"
#include "sim/program/flight.h"
#include "sim/program/jump_paths.h"

typedef struct {
    Arena *arena, *tmp;
    const Program *program;
    JumpPaths paths;
    bool *leaders;     /* by bundle: it starts a block. The place after the last counts as one */
    uint32_t *busy;    /* by bundle: the most cycles from its start that earlier operations take */
    uint32_t wait;     /* of the last block */
    uint32_t *lead_in; /* by bundle: as in the RawBlock that it ends; or NULL */
    RawCfg raw;
    ARRAY(RawBlock) blocks;
} CfgBuilder;

/* The jumps in a run of bundles. */
typedef struct {
    const Slot *last; /* or NULL */
    uint32_t count;
    uint32_t left; /* the cycles after the run until the last takes effect */
} RunJumps;

static RunJumps jumps_between(const Program *program, uint32_t first, uint32_t end)
{
    RunJumps jumps = {0};
    for (uint32_t b = first; b < end; b++) {
        const Slot *jump = bundle_jump(program, b);
        jumps.left -= MIN(jumps.left, bundle_cycles(&program->bundles.items[b]));
        if (jump)
            jumps = (RunJumps){jump, jumps.count + 1,
                               jump->op == OP_HALT ? 0 : program->machine->delay_slots};
    }
    return jumps;
}

/* As RawBlock.overlapped, for a run of bundles that is entered only at its start. */
static bool is_overlapped(const CfgBuilder *c, uint32_t first, uint32_t end)
{
    if (c->program->machine->delay_slots == 0 || first == end)
        return false;
    RunJumps jumps = jumps_between(c->program, first, end);
    return c->paths.bundles[first].pending || jumps.count > 1 ||
           (jumps.left && end < c->program->bundles.count);
}

static void find_leaders(CfgBuilder *c, const uint64_t *executions)
{
    const Bundle *bundles = c->program->bundles.items;
    uint32_t count = c->program->bundles.count;
    c->leaders = NEW_ARRAY(c->tmp, bool, count + 1);
    c->leaders[0] = c->leaders[count] = true;
    for (uint32_t b = 0; b < count; b++) {
        const Slot *jump = bundle_jump(c->program, b);
        c->leaders[b + 1] |= c->paths.bundles[b].turns;
        if (jump && op_is(jump->op, OPF_LITERAL) && jump->literal < count)
            c->leaders[jump->literal] = true;
        c->leaders[b] |= b && (bundles[b].missing != bundles[b - 1].missing ||
                               (executions && executions[b] != executions[b - 1]));
    }
}

static uint32_t last_block_wait(const CfgBuilder *c)
{
    uint32_t end = c->program->bundles.count, first = end - MIN(end, 1);
    if (c->program->machine->delay_slots == 0 || c->paths.indirect)
        return 0;
    while (!c->leaders[first])
        first--;
    return is_overlapped(c, first, end) ? 0 : jumps_between(c->program, first, end).left;
}

/* The cycles for which anything goes on in the bundle that follows `bundle`, given those from its
 * own start. */
static uint32_t busy_after(const CfgBuilder *c, uint32_t bundle, uint32_t busy)
{
    const Program *program = c->program;
    if (c->lead_in && c->lead_in[bundle])
        return 0;
    EACH_SLOT (slot, program, bundle) {
        busy = MAX(busy, program->machine->ops[slot->op].latency);
        busy = MAX(busy, op_busy_cycles(program->machine, slot->op));
    }
    uint32_t passing = bundle_cycles(&program->bundles.items[bundle]) +
                       (bundle + 1 == program->bundles.count ? c->wait : 0);
    return busy - MIN(busy, passing);
}

/* A forward data-flow analysis. After an indirect jump, the slowest operation may be anywhere. */
static void find_busy(CfgBuilder *c)
{
    uint32_t count = c->program->bundles.count, longest = 0;
    for (uint32_t b = 0; b < count; b++)
        longest = MAX(longest, busy_after(c, b, 0));
    uint32_t *busy = c->busy = words_filled(c->tmp, count + 1, c->paths.indirect ? longest : 0);
    Words revisit = {0};
    for (uint32_t swept = 0; longest && (swept < count || revisit.count);) {
        uint32_t b = swept < count ? swept++ : revisit.items[--revisit.count];
        uint32_t after = busy_after(c, b, busy[b]);
        Words next = c->paths.bundles[b].next;
        for (uint32_t i = 0; i < next.count; i++) {
            if (after > busy[next.items[i]] && next.items[i] < swept)
                PUSH(c->tmp, &revisit, next.items[i]);
            busy[next.items[i]] = MAX(busy[next.items[i]], after);
        }
    }
}

/* Whether all that is in flight after `last` is results of its own block, since its last jump, that
 * nothing touches until they land. */
static bool lands_unseen(const CfgBuilder *c, FlightSearch *search, uint32_t last)
{
    for (uint32_t b = last;; b--) {
        if (bundle_jump(c->program, b) || c->paths.bundles[b].pending || c->paths.bundles[b].turns)
            return false;
        EACH_SLOT (slot, c->program, b)
            if (c->program->machine->ops[slot->op].latency > 1 &&
                (!op_info[slot->op].result ||
                 flight_conflict(search, b, slot).kind != FLIGHT_CLEAR))
                return false;
        if (c->busy[b] == 0 || c->leaders[b])
            return c->busy[b] == 0;
    }
}

static void find_lead_ins(CfgBuilder *c, const bool *refused)
{
    uint32_t *lead_in = NEW_ARRAY(c->tmp, uint32_t, c->program->bundles.count);
    FlightSearch *search = NULL;
    for (uint32_t b = 0; b + 1 < c->program->bundles.count; b++) {
        uint32_t overhang = c->leaders[b + 1] && !refused[b] ? busy_after(c, b, c->busy[b]) : 0;
        if (overhang && !search)
            search = flight_search(c->tmp, c->program);
        lead_in[b] = overhang && lands_unseen(c, search, b) ? overhang : 0;
    }
    c->lead_in = lead_in;
    if (search)
        find_busy(c);
}

static bool leads_on(const CfgBuilder *c, uint32_t bundle)
{
    Words next = c->paths.bundles[bundle].next;
    return next.count > 1 || (next.count && next.items[0] < c->program->bundles.count);
}

/* Cuts each block at the first and the last place where nothing is going on. */
static void cut_off_flight(CfgBuilder *c)
{
    uint32_t first_quiet = NONE, last_quiet = NONE;
    for (uint32_t b = 0; b < c->program->bundles.count; b++) {
        if (c->busy[b] == 0 && !c->paths.bundles[b].pending) {
            first_quiet = MIN(first_quiet, b);
            last_quiet = b;
        }
        if (!c->leaders[b + 1] || first_quiet == NONE)
            continue;
        c->leaders[first_quiet] = true;
        c->leaders[last_quiet] |=
            (busy_after(c, b, c->busy[b]) && leads_on(c, b)) || is_overlapped(c, last_quiet, b + 1);
        first_quiet = NONE;
    }
}

static bool has_vacuous_jump(const Program *program, const RawBlock *bb)
{
    RunJumps jumps = jumps_between(program, bb->first, bb->end);
    return jumps.last && !bb->overlapped && jumps.left == 0 && op_is(jumps.last->op, OPF_LITERAL) &&
           MIN(jumps.last->literal, program->bundles.count) == bb->end;
}

/* A program without bundles has one empty block. */
static void make_blocks(CfgBuilder *c)
{
    const Program *program = c->program;
    PUSH(c->arena, &c->blocks, (RawBlock){0});
    for (uint32_t b = 0; b < program->bundles.count; b++) {
        if (b && c->leaders[b])
            PUSH(c->arena, &c->blocks, (RawBlock){.first = b});
        c->raw.block_of[b] = c->blocks.count - 1;
        if (!c->leaders[b + 1])
            continue;
        RawBlock *bb = &LAST(&c->blocks);
        bb->end = b + 1;
        bb->missing = program->bundles.items[b].missing;
        bb->overlapped = is_overlapped(c, bb->first, bb->end);
        bb->shadow = c->busy[bb->first];
        bb->overhang = busy_after(c, b, c->busy[b]);
        bb->lead_in = c->lead_in ? c->lead_in[b] : 0;
        bb->vacuous_jump = has_vacuous_jump(program, bb);
    }
    LAST(&c->blocks).wait = c->wait;
    c->raw.code_blocks = c->blocks.count;
}

static uint32_t block_at(const CfgBuilder *c, uint32_t bundle)
{
    if (bundle >= c->program->bundles.count)
        return CFG_EXIT;
    assert(c->blocks.items[c->raw.block_of[bundle]].first == bundle);
    return c->raw.block_of[bundle];
}

/* Leads to each of `count` bundles, through a chain of forks if they are more than two. */
static Terminator terminator_to(CfgBuilder *c, const uint32_t *bundles, uint32_t count)
{
    Terminator rest = terminator_goto(count ? block_at(c, bundles[count - 1]) : CFG_EXIT);
    for (uint32_t i = count - MIN(count, 1); i-- > 0;) {
        uint32_t otherwise = rest.taken, end = c->program->bundles.count;
        if (rest.kind == TERMINATOR_BRANCH) {
            otherwise = c->blocks.count;
            PUSH(c->arena, &c->blocks, (RawBlock){.first = end, .end = end});
            PUSH(c->arena, &c->raw.cfg, rest);
        }
        rest = (Terminator){TERMINATOR_BRANCH, block_at(c, bundles[i]), otherwise};
    }
    return rest;
}

static Terminator terminator_of(CfgBuilder *c, RawBlock bb)
{
    if (bb.missing)
        return (Terminator){TERMINATOR_TRAP, CFG_EXIT, CFG_EXIT};
    if (bb.overlapped) {
        const BundlePaths *last = &c->paths.bundles[bb.end - 1];
        return c->paths.indirect && last->turns
                   ? (Terminator){TERMINATOR_INDIRECT, CFG_EXIT, CFG_EXIT}
                   : terminator_to(c, last->next.items, last->next.count);
    }
    const Slot *jump = jumps_between(c->program, bb.first, bb.end).last;
    if (!jump)
        return terminator_goto(block_at(c, bb.end));
    if (jump->op == OP_JUMP_INDIRECT)
        return (Terminator){TERMINATOR_INDIRECT, CFG_EXIT, CFG_EXIT};
    uint32_t taken = jump->op == OP_HALT ? CFG_EXIT : block_at(c, jump->literal);
    return op_info[jump->op].source_count
               ? (Terminator){TERMINATOR_BRANCH, taken, block_at(c, bb.end)}
               : terminator_goto(taken);
}

static void link_blocks(CfgBuilder *c)
{
    Cfg *cfg = &c->raw.cfg;
    for (uint32_t b = 0; b < c->raw.code_blocks; b++)
        PUSH(c->arena, cfg, terminator_goto(CFG_EXIT));
    for (uint32_t b = 0; b < c->raw.code_blocks; b++) {
        Terminator terminator = terminator_of(c, c->blocks.items[b]);
        cfg->items[b] = terminator;
    }
    c->raw.blocks = c->blocks.items;
    const bool *reachable = cfg_reachable(c->tmp, cfg);
    for (uint32_t b = 0; b < cfg->count; b++) {
        uint32_t successors[2];
        c->raw.blocks[b].continues = terminator_successors(cfg->items[b], successors) > 0;
        c->raw.blocks[b].reachable = reachable[b];
    }
}

static RawCfg build_cfg(Arena *arena, const Program *program, const uint64_t *executions,
                        bool by_flight, const bool *refused)
{
    Arena *tmp = arena_child(arena);
    CfgBuilder c = {arena, tmp, program, .paths = jump_paths(tmp, program)};
    c.raw = (RawCfg){program, .block_of = NEW_ARRAY(arena, uint32_t, program->bundles.count),
                     .indirect = c.paths.indirect};
    find_leaders(&c, c.raw.indirect ? executions : NULL);
    c.wait = last_block_wait(&c);
    find_busy(&c);
    if (refused && !c.paths.indirect)
        find_lead_ins(&c, refused);
    if (by_flight)
        cut_off_flight(&c);
    make_blocks(&c);
    link_blocks(&c);
    arena_free(tmp);
    return c.raw;
}

RawCfg cfg_by_jumps(Arena *arena, const Program *program, const uint64_t *executions)
{
    return build_cfg(arena, program, executions, false, NULL);
}

RawCfg cfg_by_flight(Arena *arena, const Program *program)
{
    return build_cfg(arena, program, NULL, true, NULL);
}

RawCfg cfg_with_lead_ins(Arena *arena, const Program *program, const bool *refused)
{
    return build_cfg(arena, program, NULL, true, refused);
}

/* A run must pass every bundle that no earlier one can jump over, and goes on from there until a
 * jump can take effect. */
uint64_t *unavoidable_bundles(Arena *arena, const Program *program)
{
    uint64_t *passed = NEW_ARRAY(arena, uint64_t, program->bundles.count);
    Arena *tmp = arena_child(arena);
    const BundlePaths *paths = jump_paths(tmp, program).bundles;
    for (uint32_t b = 0, furthest = 0; b < program->bundles.count; b++) {
        const Slot *jump = bundle_jump(program, b);
        passed[b] = furthest <= b || (passed[b - 1] && !paths[b - 1].turns);
        if (jump)
            furthest = MAX(furthest, op_is(jump->op, OPF_LITERAL) ? jump->literal : NONE);
    }
    arena_free(tmp);
    return passed;
}
