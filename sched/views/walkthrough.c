/* Which parts, attempts and steps a walkthrough shows. */
#include "sched/views/walkthrough.h"

#include "sched/views/labels.h"
#include "sched/views/walkthrough_parts.h"
#include "sched/views/walkthrough_replay.h"
#include "sched/views/walkthrough_words.h"

/* A part is shown only if it gets all its steps or about LEAST_STEPS. */
enum { LEAST_STEPS = 20, LONGEST_LABEL = 32 };

typedef struct {
    Arena *arena;
    const Result *result;
    WalkParts parts;
    Window window;
} Planner;

/* The fallback of a loop is only summed up, unless the schedule comes from it. */
static uint32_t wanted_steps(const Decisions *log, const LoggedAttempt *logged)
{
    return logged->method == METHOD_FALLBACK && logged != log->kept ? 0 : logged->placements;
}

static uint64_t region_steps(const ScheduledRegion *region)
{
    uint64_t steps = 0;
    for (uint32_t i = 0; region->decisions && i < region->decisions->attempts.count; i++)
        steps += wanted_steps(region->decisions, region->decisions->attempts.items[i]);
    return steps;
}

static bool is_in_window(const Planner *p, const ScheduledRegion *region)
{
    return p->result->regions.count == 1 ||
           (region->first_bundle <= p->window.last &&
            region->first_bundle + MAX(region->bundle_count, 1) > p->window.first);
}

/* The window in the region's own cycles. A pipelined loop's bundles are not its cycles. */
static Window own_window(const Planner *p, const ScheduledRegion *region)
{
    if (p->result->regions.count == 1)
        return p->window;
    if (region->stages > 1)
        return WHOLE_WINDOW;
    return (Window){p->window.first - MIN(p->window.first, region->first_bundle),
                    p->window.last - region->first_bundle};
}

/* Shares `most` among the wishes in `steps`: equally, but none gets more than it wishes. */
static void share_steps(Arena *arena, uint64_t *steps, uint32_t count, uint64_t most)
{
    const uint32_t *rising = sorted_indices(arena, steps, count);
    for (uint32_t i = 0; i < count; i++) {
        steps[rising[i]] = MIN(steps[rising[i]], most / (count - i));
        most -= steps[rising[i]];
    }
}

/* By part, how many steps it may show. */
static uint64_t *steps_by_part(const Planner *p, uint32_t most, uint32_t *left_out)
{
    uint32_t count = p->parts.count;
    uint64_t *steps = NEW_ARRAY(p->arena, uint64_t, count);
    uint64_t *keys = NEW_ARRAY(p->arena, uint64_t, count);
    for (uint32_t i = 0; i < count; i++) {
        const ScheduledRegion *region = p->parts.items[i].region;
        steps[i] = is_in_window(p, region) ? region_steps(region) : 0;
        keys[i] = ~(region->executions * (region->ii ? region->ii : region->length));
    }
    const uint32_t *busiest = sorted_indices(p->arena, keys, count);
    for (uint32_t i = 0, promised = 0; i < count; i++) {
        uint64_t *own = &steps[busiest[i]];
        promised += (uint32_t)MIN(*own, LEAST_STEPS);
        *left_out += *own && promised > most;
        *own = promised > most ? 0 : *own;
    }
    share_steps(p->arena, steps, count, most);
    return steps;
}

static Words used_resources(Arena *arena, const Graph *graph)
{
    bool *used = NEW_ARRAY(arena, bool, resource_count(graph->machine));
    for (uint32_t c = 0; c < graph->classes.distinct.count; c++) {
        const SchedClass *class = &graph->classes.distinct.items[c];
        for (uint32_t choice = 0; choice < class->count; choice++)
            for (uint32_t u = 0; u < class->alternatives[choice].count; u++)
                used[class->alternatives[choice].uses[u].resource] = true;
    }
    Words resources = {0};
    for (uint32_t r = 0; r < resource_count(graph->machine); r++)
        if (used[r])
            PUSH(arena, &resources, r);
    return resources;
}

static const char **node_labels(Arena *arena, const Graph *graph, const char **ids)
{
    const char **labels = distinct_labels(arena, ids, graph->nodes.count, LONGEST_LABEL);
    for (uint32_t v = 0; v < graph->nodes.count; v++) {
        const char *op = graph->nodes.items[v].name ? node_op_name(graph, v) : NULL;
        if (op)
            labels[v] = arena_printf(arena, "%s %s", op, labels[v]);
    }
    return labels;
}

/* The kept attempt gets at least half of the steps. */
static void replay_part(const Planner *p, WalkPart *part, uint64_t most)
{
    const Decisions *log = part->region->decisions;
    uint64_t *steps = NEW_ARRAY(p->arena, uint64_t, log->attempts.count), others = 0;
    for (uint32_t i = 0; i < log->attempts.count; i++)
        if (log->attempts.items[i] != log->kept)
            others += steps[i] = wanted_steps(log, log->attempts.items[i]);
    uint64_t own = MIN(log->kept->placements, most - MIN(others, most / 2));
    share_steps(p->arena, steps, log->attempts.count, most - own);
    for (uint32_t i = 0; i < log->attempts.count; i++) {
        WalkAttempt attempt = {log->attempts.items[i], .kept = log->attempts.items[i] == log->kept};
        replay_attempt(p->arena, part, &attempt, own_window(p, part->region),
                       (uint32_t)(attempt.kept ? own : steps[i]));
        PUSH(p->arena, &part->attempts, attempt);
    }
}

static WalkPart walk_part(const Planner *p, WalkPart part, uint64_t most)
{
    const ScheduledRegion *region = part.region;
    const Graph *graph = region->graph;
    part.labels = node_labels(p->arena, graph, part.ids);
    part.resources = used_resources(p->arena, graph);
    replay_part(p, &part, most);
    for (uint32_t v = 0; v < graph->nodes.count; v++)
        if (part.cycle[v] != region->cycle[v] ||
            node_engine(graph, part.choice, v) != region_engine(region, v))
            PUSH(p->arena, &part.changed, v);
    word_part(p->arena, &part);
    return part;
}

/* Why some code has no steps, or NULL. */
static const char *missing_steps(const Planner *p, const Walkthrough *walk)
{
    if (p->result->repacked && p->parts.count == 0)
        return "The re-pack has kept the bundles of the original, so there are no steps.";
    if (p->result->repacked && p->result->regions.count > 1)
        return "A re-pack schedules paths, which may cross jumps. There are no steps for code that "
               "leaves a path early, or that has kept the bundles of the original.";
    uint32_t unlogged = 0;
    for (const WalkPart *part = p->parts.items; part != END_OF(&p->parts); part++)
        unlogged += part->region->graph->nodes.count && !part->region->decisions &&
                    is_in_window(p, part->region);
    if (unlogged)
        return arena_printf(p->arena,
                            "There are no steps for %s: scratch is so short that one operation "
                            "runs at a time.",
                            counted(p->arena, unlogged, "part"));
    return walk->parts.count ? NULL : "There is no operation to place here.";
}

static const char *note(const Planner *p, const Walkthrough *walk)
{
    const char *missing = missing_steps(p, walk);
    if (!walk->parts_left_out)
        return missing;
    return arena_printf(p->arena,
                        "The steps of %s are left out. 'vliw schedule --steps --cycles A..B' picks "
                        "parts by their bundles.%s%s",
                        counted(p->arena, walk->parts_left_out, "less busy part"),
                        missing ? " " : "", missing ? missing : "");
}

const Walkthrough *walkthrough_of(Arena *arena, const Result *result, Window window,
                                  uint32_t most_steps)
{
    Planner p = {arena, result, scheduled_parts(arena, result), window};
    Walkthrough *walk = NEW(arena, Walkthrough);
    const uint64_t *steps = steps_by_part(&p, most_steps, &walk->parts_left_out);
    for (uint32_t i = 0; i < p.parts.count; i++)
        if (steps[i])
            PUSH(arena, &walk->parts, walk_part(&p, p.parts.items[i], steps[i]));
    walk->note = note(&p, walk);
    return walk;
}
