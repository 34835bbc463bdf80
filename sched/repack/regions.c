/* The longest route from the head is tried first. It is taken if no way through it is longer than
 * the author's, and if the run is faster with it than with its blocks re-packed one by one.
 * Otherwise it is cut at the first side exit that was late, or else halved. Those choices rest on
 * quick trials, so they are the same at any effort. */
#include "sched/repack/regions.h"

#include <math.h>

#include "sched/raw/dependences.h"
#include "sched/repack/pipeline.h"

/* For each unit of effort, the regions share about the search that one large graph gets. */
enum { SHARED_STEPS = 1500000 };

/* After failures, routes start shorter, down to these many blocks. */
enum { FEWEST_STEPS = 4, FEWEST_STEPS_IF_QUICK = 16 };
enum { LONGEST_PAUSE = 64 };

/* The weight of a way out that the run never takes. */
static const double RARELY = 1e-3;

struct RegionPlanner {
    Arena *arena;
    const RawAnalysis *analysis;
    const RepackOptions *options;
    const bool *is_head;
    double effort_weight;       /* the sum of effort_weight() over the blocks */
    uint32_t *reachable_before; /* by block: how many earlier ones a run can reach */
    uint32_t *quick_length;     /* by block: alone, or NONE until that is asked for */
    uint32_t most_steps;
    /* In a large program, each head at which no route gains doubles the number of heads that are
     * then passed over, unless they start loops. */
    uint32_t pause, paused;
    bool may_alias;
};

/* A block's share of the search goes by how much of the run is its own. */
static double effort_weight(const RawAnalysis *a, uint32_t block)
{
    return (double)a->flows[block].count * ((double)a->executions[block] + 1);
}

RegionPlanner *region_planner(Arena *arena, const RawAnalysis *analysis,
                              const RepackOptions *options, const bool *is_head)
{
    uint32_t count = analysis->raw.code_blocks;
    RegionPlanner *r = NEW(arena, RegionPlanner);
    *r = (RegionPlanner){arena,
                         analysis,
                         options,
                         is_head,
                         .reachable_before = NEW_ARRAY(arena, uint32_t, count + 1),
                         .quick_length = words_filled(arena, count, NONE),
                         .most_steps = count};
    for (uint32_t p = 0; p < count; p++) {
        r->effort_weight += effort_weight(analysis, p);
        r->reachable_before[p + 1] = r->reachable_before[p] + analysis->raw.blocks[p].reachable;
    }
    return r;
}

bool planner_met_may_alias(const RegionPlanner *planner)
{
    return planner->may_alias;
}

/* For `blocks` from `head` on, which have this share of the effort. */
static ArrangeTask task_for(const RegionPlanner *r, Arena *arena, const Trace *trace, uint32_t head,
                            uint32_t blocks, double share)
{
    const RepackOptions *options = r->options;
    uint32_t parts = (uint32_t)ceil_div(r->analysis->raw.code_blocks - head, blocks);
    ArrangeTask task = {trace,
                        options->kept_words,
                        options->balance,
                        schedule_share(arena, &options->schedule, parts),
                        .finish_trials = options->schedule.scheduler == SCHEDULER_EXACT &&
                                         repack_is_quick(r->analysis->program),
                        .most_length = NONE,
                        .cost_to_beat = INFINITY};
    task.schedule.most_steps = 1 + (uint64_t)(SHARED_STEPS * share / MAX(r->effort_weight, 1));
    return task;
}

/* Whether some accesses keep their order only because they may alias. */
static bool has_may_alias(Arena *tmp, const Trace *trace)
{
    Edges edges = memory_edges(tmp, trace->flow, trace->addresses, trace->life->needed).kept;
    for (uint32_t i = 0; i < edges.count; i++) {
        const Address *a = trace->addresses[edges.items[i].from];
        const Address *b = trace->addresses[edges.items[i].to];
        if (a && b && !address_comparable(a, b))
            return true;
    }
    return false;
}

/* The cycles that the block takes as it is written. */
static uint32_t written_length(const Flow *flow)
{
    return MAX(flow_span(flow), flow->length + flow->bb->wait);
}

/* Likewise without its dead work, which shortens only a block that ends the run. */
static uint32_t pruned_length(const Trace *block)
{
    const Flow *flow = block->flow;
    if (flow->bb->continues)
        return written_length(flow);
    uint32_t length = 0;
    for (uint32_t v = 0; v < flow->count; v++) {
        if (op_is(flow->slots[v].op, OPF_JUMPS))
            return written_length(flow);
        if (block->life->needed[v])
            length = MAX(length, flow_landing(flow, v));
    }
    return length;
}

/* The arrangement, or NULL if it is no improvement on a block as it is written. A last jump that is
 * not taken does not wait for delay slots past the end, and that way must not get longer either. */
static const Arrangement *improve_block(Arena *arena, const ArrangeTask *task)
{
    const Flow *flow = task->trace->flow;
    const Arrangement *a = arrange_trace(arena, task, &(uint32_t){0});
    bool improves = a && a->length < written_length(flow) &&
                    a->length <= pruned_length(task->trace) &&
                    (!flow->bb->wait || graph_length(a->graph, a->cycle) <= flow_span(flow));
    return improves ? a : NULL;
}

static uint32_t quick_length(RegionPlanner *r, uint32_t block)
{
    if (block == NONE || r->quick_length[block] != NONE)
        return block == NONE ? 0 : r->quick_length[block];
    Arena *tmp = arena_child(r->arena);
    Trace trace = block_trace(tmp, r->analysis, block);
    ArrangeTask task = task_for(r, tmp, &trace, block, 1, effort_weight(r->analysis, block));
    task.schedule = quick_options(&task, NULL);
    const Arrangement *a = improve_block(tmp, &task);
    r->quick_length[block] = a ? a->length : pruned_length(&trace);
    arena_free(tmp);
    return r->quick_length[block];
}

/* What the run spends on the route if its blocks are re-packed one by one. In a large program that
 * is not worth finding out for a route that the run follows to its end. */
static double cost_apart(RegionPlanner *r, Route route)
{
    bool straight = !repack_is_quick(r->analysis->program) && !route_is_loop(r->analysis, route) &&
                    LAST(&route).weight == route.items[0].weight;
    double cost = 0;
    for (const Step *step = route.items; step != END_OF(&route) && !straight; step++) {
        double cycles = quick_length(r, step->block);
        if (step->kind == STEP_MERGE)
            cycles += step->taken * quick_length(r, step->hammock.arms[0]) +
                      (1 - step->taken) * quick_length(r, step->hammock.arms[1]);
        cost += MAX(step->weight, RARELY) * cycles;
    }
    return straight ? INFINITY : cost;
}

/* Whether the code of its last `next` is likely to follow: the route has all the blocks between. */
static bool is_likely_to_fall(const RegionPlanner *r, Route route)
{
    uint32_t head = route.items[0].block, inside = 0;
    uint32_t end = MIN(LAST(&route).next, r->analysis->raw.code_blocks);
    for (const Step *step = route.items; step != END_OF(&route); step++) {
        if (step->kind == STEP_SIDE_EXIT)
            return false;
        inside += step->block >= head && step->block < end && !step->duplicated;
        for (unsigned k = 0; step->kind == STEP_MERGE && k < 2; k++)
            inside += step->hammock.arms[k] >= head && step->hammock.arms[k] < end;
    }
    return end > head && inside == r->reachable_before[end] - r->reachable_before[head];
}

/* One way of re-packing some blocks. */
typedef struct {
    RegionPlanner *planner;
    Arena *tmp;
    Route route;       /* empty for a block alone */
    uint32_t falls_to; /* as for fragment_add_trace() */
    uint32_t timely_exits;
} Attempt;

static Fragment *repack_block(const Attempt *t, const ArrangeTask *task)
{
    Fragment *f = fragment_new(t->planner->arena, t->planner->analysis->program);
    const Arrangement *a = improve_block(t->tmp, task);
    if (a)
        fragment_add_trace(f, task->trace, a, NONE);
    else
        fragment_add_block(f, task->trace->flow, task->trace->life);
    f->cost = a ? a->length : pruned_length(task->trace);
    return f;
}

static Fragment *repack_route(Attempt *t, const ArrangeTask *task)
{
    RegionPlanner *r = t->planner;
    bool alone = t->route.count == 1 && t->route.items[0].kind != STEP_MERGE;
    const Arrangement *a = alone ? NULL : arrange_trace(t->tmp, task, &t->timely_exits);
    Fragment *f = NULL;
    if (route_is_loop(r->analysis, t->route) && !task->schedule.no_pipeline)
        f = pipeline_loop(r->arena, &(PipelineTask){*task, r->analysis, t->route, t->falls_to,
                                                    a ? a->cost : task->cost_to_beat});
    if (f || !a)
        return f;
    f = fragment_new(r->arena, r->analysis->program);
    fragment_add_trace(f, task->trace, a, t->falls_to);
    f->cost = a->cost;
    return f;
}

static Fragment *repack_trace(Attempt *t, const ArrangeTask *task)
{
    return t->route.count ? repack_route(t, task) : repack_block(t, task);
}

/* With trust, each way gets half of the time, and on a tie the one that relies on nothing wins. */
static Region weigh_trust(Attempt *t, const ArrangeTask *task, bool ran)
{
    const RepackOptions *options = t->planner->options;
    bool may_alias = ran && has_may_alias(t->tmp, task->trace);
    t->planner->may_alias |= may_alias;
    Region region = {NULL, t->route, .trusted = true};
    if (may_alias && options->trusted) {
        Trace trace = *task->trace;
        trace.addresses = trusted_addresses(t->tmp, trace.flow, trace.addresses, options->trusted);
        ArrangeTask trusting = *task;
        trusting.trace = &trace;
        trusting.schedule = schedule_share(t->tmp, &task->schedule, 2);
        region.fragment = repack_trace(t, &trusting);
    }
    Fragment *wary = region.fragment && options->always_trusts ? NULL : repack_trace(t, task);
    if (!wary || (region.fragment && region.fragment->cost < wary->cost)) {
        if (wary)
            arena_free(wary->arena);
        return region;
    }
    if (region.fragment)
        arena_free(region.fragment->arena);
    return (Region){wary, t->route, .trusted = false};
}

static Region try_route(Attempt *t, bool jumps_out)
{
    RegionPlanner *r = t->planner;
    const RawAnalysis *a = r->analysis;
    const Step *head = t->route.items, *last = &LAST(&t->route);
    jumps_out |= !is_likely_to_fall(r, t->route);
    Trace trace;
    if (a->raw.blocks[last->block].lead_in || !route_trace(t->tmp, a, t->route, jumps_out, &trace))
        return (Region){0};
    trace.weight = MAX(trace.weight, RARELY);
    double share = 0;
    for (const Step *step = head; step <= last; step++)
        share += effort_weight(a, step->block);
    ArrangeTask task = task_for(r, t->tmp, &trace, head->block, t->route.count, share);
    task.most_length = trace.deadline;
    t->falls_to = jumps_out && trace.falls ? block_bundle(a, last->next) : NONE;
    if (t->falls_to != NONE) {
        Op jump = jump_to(a->program, t->falls_to).op;
        if (jump == OP_NONE)
            return (Region){0};
        task.most_length -= MIN(task.most_length, op_drain_cycles(a->program->machine, jump));
    }
    task.cost_to_beat = a->raw.blocks[head->block].lead_in ? INFINITY : cost_apart(r, t->route);
    Region region = weigh_trust(t, &task, head->weight > 0);
    region.falls = !jumps_out && trace.falls;
    return region;
}

/* How many steps to try after a route that failed. */
static uint32_t fewer_steps(Route route, uint32_t timely_exits, bool quick)
{
    for (uint32_t i = 0; i < route.count; i++)
        if (route.items[i].kind == STEP_SIDE_EXIT && timely_exits-- == 0)
            return MIN(i + 1, quick ? route.count - 1 - route.count / 4 : route.count / 2);
    return route.count / 2;
}

static bool is_worth_trying(const RegionPlanner *r, Route route)
{
    return route_is_loop(r->analysis, route) ||
           r->analysis->raw.blocks[route.items[0].block].lead_in ||
           (r->paused == 0 && (route.count > 1 || route.items[0].kind == STEP_MERGE));
}

static void note_outcome(RegionPlanner *r, bool tried, bool gained)
{
    if (r->paused)
        r->paused--;
    else if (tried && gained)
        r->pause /= 2;
    else if (tried && !repack_is_quick(r->analysis->program))
        r->paused = (r->pause = MIN(2 * r->pause + 1, LONGEST_PAUSE)) / 2;
}

/* What the routes from one head were like. */
typedef struct {
    bool tried, merged;
} RouteHistory;

static Region try_routes(RegionPlanner *r, uint32_t head, double weight, bool jumps_out,
                         bool merges, RouteHistory *history)
{
    RouteLimits limits = {r->most_steps, merges, .side_exits = true, .is_head = r->is_head};
    bool quick = repack_is_quick(r->analysis->program);
    uint32_t fewest = quick ? FEWEST_STEPS_IF_QUICK : FEWEST_STEPS;
    Region region = {0};
    for (bool first = true; !region.fragment && limits.most_steps; first = false) {
        Attempt t = {r, arena_child(r->arena), .falls_to = NONE};
        t.route = select_route(t.tmp, r->analysis, head, weight, limits);
        bool tried = is_worth_trying(r, t.route);
        history->tried |= tried && !route_is_loop(r->analysis, t.route);
        if (tried)
            region = try_route(&t, jumps_out);
        if (tried && first && (!region.fragment || t.route.count == r->most_steps))
            r->most_steps = region.fragment ? 2 * t.route.count : MAX(t.route.count / 2, fewest);
        for (uint32_t i = 0; i < t.route.count; i++)
            history->merged |= tried && t.route.items[i].kind == STEP_MERGE;
        if (region.fragment)
            region.route.items = COPY_ARRAY(r->arena, t.route.items, t.route.count);
        limits.most_steps = MIN(limits.most_steps - 1, fewer_steps(t.route, t.timely_exits, quick));
        arena_free(t.tmp);
    }
    return region;
}

Region plan_region(RegionPlanner *planner, uint32_t head, double weight, bool jumps_out)
{
    const RawAnalysis *a = planner->analysis;
    if (bb_is_rigid(&a->raw.blocks[head])) {
        Fragment *f = fragment_new(planner->arena, a->program);
        fragment_add_block(f, &a->flows[head], &a->live.blocks[head]);
        return (Region){.fragment = f};
    }
    RouteHistory history = {0};
    Region region = try_routes(planner, head, weight, jumps_out, true, &history);
    if (!region.fragment && history.merged)
        region = try_routes(planner, head, weight, jumps_out, false, &history);
    note_outcome(planner, history.tried, region.fragment != NULL);
    if (region.fragment)
        return region;
    Attempt t = {planner, arena_child(planner->arena), .falls_to = NONE};
    Trace trace = block_trace(t.tmp, a, head);
    ArrangeTask task = task_for(planner, t.tmp, &trace, head, 1, effort_weight(a, head));
    region = weigh_trust(&t, &task, weight > 0);
    arena_free(t.tmp);
    return region;
}
