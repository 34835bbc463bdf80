#include "sched/repack/routes.h"

#include "sched/repack/merge.h"

/* The checker follows every side exit, and each has a stub, so a superblock has its limits. */
enum { MOST_SIDE_EXITS = 1024, MOST_SUPERBLOCK_OPS = 24000 };
enum { MOST_BODY_STEPS = 128 }; /* of a loop that is rotated */
enum { MOST_COPIES = 4 };       /* a route duplicates a block if it has this part of its runs */
enum {
    MOST_WASTED_CYCLES = 4
}; /* the slots of so many cycles may go to an arm that is not taken */

typedef struct {
    const RawAnalysis *analysis;
    RouteLimits limits;
    Route route;
    Map on_route;
    uint32_t side_exits, ops;
} RouteFinder;

static uint32_t ways_in(const RawAnalysis *a, uint32_t block)
{
    return a->predecessors[block].count + (block == 0);
}

static double executions(const RawAnalysis *a, uint32_t block)
{
    return block == CFG_EXIT ? 1 : (double)a->executions[block];
}

/* The run counts bundles and not jumps, so this is exact only if a successor has no other way in.
 */
static double taken_share(const RawAnalysis *a, uint32_t block)
{
    Terminator t = a->raw.cfg.items[block];
    double all = executions(a, block);
    double taken = MIN(all, executions(a, t.taken)), fallen = MIN(all, executions(a, t.otherwise));
    if (t.otherwise != CFG_EXIT && ways_in(a, t.otherwise) == 1)
        taken = all - fallen;
    else if (t.taken != CFG_EXIT && ways_in(a, t.taken) == 1)
        fallen = all - taken;
    return taken > 0 ? taken / (taken + fallen) : 0;
}

static uint32_t slots_per_cycle(const Machine *machine)
{
    uint32_t slots = 0;
    for (uint32_t e = 0; e < machine->engine_count; e++)
        slots += machine->engines[e].slots;
    return machine->issue ? MIN(slots, machine->issue) : slots;
}

static bool merge_pays(const RawAnalysis *a, const Step *step)
{
    const Machine *machine = a->program->machine;
    double wasted = 0;
    for (unsigned k = 0; k < 2; k++) {
        uint32_t arm = step->hammock.arms[k];
        if (arm != NONE && ways_in(a, arm) > 1)
            return false;
        wasted += arm == NONE ? 0 : a->flows[arm].count * (k ? step->taken : 1 - step->taken);
    }
    return wasted <= (MOST_WASTED_CYCLES + 2.0 * machine->delay_slots) * slots_per_cycle(machine);
}

/* A branch is a STEP_BRANCH so far. */
static Step step_from(const RouteFinder *f, uint32_t block, double weight)
{
    const RawAnalysis *a = f->analysis;
    Terminator t = a->raw.cfg.items[block];
    Step step = {block, STEP_ON, t.taken, .weight = weight};
    if (t.kind == TERMINATOR_GOTO || a->raw.blocks[block].vacuous_jump)
        return step;
    step.taken = taken_share(a, block);
    bool merges = f->limits.merges && find_hammock(&a->raw, a->flows, block, &step.hammock) &&
                  merge_pays(a, &step) && can_merge(a, block, step.hammock);
    step.kind = merges ? STEP_MERGE : STEP_BRANCH;
    step.next = merges ? step.hammock.join : t.otherwise;
    return step;
}

static bool is_plain_block(const RawAnalysis *a, uint32_t block)
{
    return block < a->raw.code_blocks && !bb_is_rigid(&a->raw.blocks[block]);
}

static bool only_way_in(const RawAnalysis *a, const Step *step)
{
    return ways_in(a, step->next) == (step->kind == STEP_MERGE ? 2 : 1);
}

/* Whether `body` leads to `test` without a choice, as in a loop that has its test at the top. */
static bool leads_back(const RouteFinder *f, uint32_t body, uint32_t test)
{
    for (uint32_t left = MOST_BODY_STEPS; left && is_plain_block(f->analysis, body); left--) {
        Step step = step_from(f, body, 0);
        if (step.kind == STEP_BRANCH || step.next == CFG_EXIT)
            return false;
        if (!only_way_in(f->analysis, &step))
            return step.next == test;
        body = step.next;
    }
    return false;
}

/* Loop rotation: the test at the top is duplicated at the bottom. */
static bool closes_loop(const RouteFinder *f, uint32_t test)
{
    Terminator t = f->analysis->raw.cfg.items[test];
    uint32_t head = f->route.items[0].block;
    return f->side_exits == 0 && step_from(f, test, 0).kind == STEP_BRANCH &&
           (t.taken == head || t.otherwise == head);
}

static uint32_t jumps_back_to(const RawAnalysis *a, uint32_t block)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < a->predecessors[block].count; i++)
        count += a->predecessors[block].items[i] >= block;
    return count;
}

/* Only blocks that ran or that end in a choice are duplicated, so none lies on a loop without one.
 */
static bool may_enter(const RouteFinder *f, const Step *from, double weight)
{
    const RawAnalysis *a = f->analysis;
    uint32_t block = from->next;
    if (!is_plain_block(a, block) || map_get(&f->on_route, block) != NONE)
        return false;
    uint32_t lead_in = a->raw.blocks[from->block].lead_in;
    if (lead_in)
        return lead_in <= a->flows[block].length &&
               ((a->ran && a->executions[block]) || step_from(f, block, 0).kind == STEP_BRANCH);
    if (f->route.count >= f->limits.most_steps ||
        (f->side_exits && f->ops + a->flows[block].count > MOST_SUPERBLOCK_OPS))
        return false;
    if ((only_way_in(a, from) && !f->limits.is_head[block]) ||
        (from->kind != STEP_SIDE_EXIT && closes_loop(f, block)))
        return true;
    return a->ran && a->executions[block] && !jumps_back_to(a, block) &&
           weight * MOST_COPIES >= executions(a, block);
}

static double weight_after(const Step *step)
{
    return step->weight * (step->kind == STEP_SIDE_EXIT ? MAX(step->taken, 1 - step->taken) : 1);
}

/* Turns the route's last step, a branch, into a side exit if the route can go on. */
static bool pass_branch(RouteFinder *f)
{
    const RawAnalysis *a = f->analysis;
    Step step = LAST(&f->route);
    Terminator t = a->raw.cfg.items[step.block];
    step.kind = STEP_SIDE_EXIT;
    step.next = step.taken > 0.5 ? t.taken : t.otherwise;
    uint32_t other = step_other_way(a, &step);
    if (!f->limits.side_exits || step.weight == 0 || f->side_exits == MOST_SIDE_EXITS ||
        a->raw.blocks[step.block].wait || step.next == CFG_EXIT ||
        f->ops + a->flows[step.next].count > MOST_SUPERBLOCK_OPS ||
        (other != CFG_EXIT && map_get(&f->on_route, other) != NONE) ||
        !may_enter(f, &step, weight_after(&step)) || leads_back(f, step.next, step.block))
        return false;
    LAST(&f->route) = step;
    f->side_exits++;
    return true;
}

Route select_route(Arena *arena, const RawAnalysis *analysis, uint32_t head, double weight,
                   RouteLimits limits)
{
    RouteFinder f = {analysis, limits, .on_route.arena = arena};
    Step step = step_from(&f, head, weight);
    for (;;) {
        PUSH(arena, &f.route, step);
        map_tally(&f.on_route, step.block);
        f.ops += analysis->flows[step.block].count;
        if (step.kind == STEP_BRANCH ? !pass_branch(&f) : !may_enter(&f, &step, step.weight))
            break;
        const Step *from = &LAST(&f.route);
        step = step_from(&f, from->next, weight_after(from));
        step.duplicated = !only_way_in(analysis, from);
    }
    /* A rotated loop goes on where its test is not taken, so the test is turned round. */
    if (step.kind == STEP_BRANCH && step.next == head && f.side_exits == 0)
        LAST(&f.route).next = analysis->raw.cfg.items[step.block].taken;
    return f.route;
}

uint32_t step_other_way(const RawAnalysis *analysis, const Step *step)
{
    Terminator t = analysis->raw.cfg.items[step->block];
    return step->next == t.otherwise ? t.taken : t.otherwise;
}

bool route_is_loop(const RawAnalysis *analysis, Route route)
{
    for (uint32_t i = 0; i < route.count; i++)
        if (route.items[i].kind == STEP_SIDE_EXIT)
            return false;
    return LAST(&route).kind == STEP_BRANCH &&
           step_other_way(analysis, &LAST(&route)) == route.items[0].block;
}

uint32_t loop_header(const RawAnalysis *analysis, Route route)
{
    bool rotated = LAST(&route).duplicated;
    const Step *header = rotated ? &LAST(&route) : route.items;
    const Step *latch = rotated ? header - 1 : &LAST(&route);
    bool simple = latch->kind != STEP_MERGE && latch->block >= header->block &&
                  jumps_back_to(analysis, header->block) == 1 &&
                  (!rotated || ways_in(analysis, route.items[0].block) == 1);
    for (uint32_t i = 1; i + 1 < route.count; i++)
        simple &= !route.items[i].duplicated;
    return simple ? header->block : NONE;
}

uint64_t loop_entries(const RawAnalysis *analysis, Route route)
{
    const uint64_t *count = analysis->executions;
    uint32_t head = route.items[0].block, test = LAST(&route).block, after = LAST(&route).next;
    uint64_t entries = MIN(count[head], after == CFG_EXIT ? 1 : count[after]), arrivals = head == 0;
    if (LAST(&route).duplicated)
        return entries;
    for (uint32_t i = 0; i < analysis->predecessors[head].count; i++) {
        uint32_t from = analysis->predecessors[head].items[i];
        if (from != test)
            arrivals += from < analysis->raw.code_blocks ? count[from] : count[head];
    }
    return MIN(entries, arrivals);
}
