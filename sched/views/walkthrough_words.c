#include "sched/views/walkthrough_words.h"

#include "sched/heuristic/lifetimes.h"

enum { MOST_NAMED = 4, MOST_CHANGES_NAMED = 8 };

/* "a", "a and b", or "a, b and 7 more". `nodes` are the first of `count`. */
static void say_nodes(Text *text, const WalkPart *part, const uint32_t *nodes, uint32_t count)
{
    uint32_t named = count <= MOST_NAMED ? count : MOST_NAMED - 1;
    for (uint32_t i = 0; i < named; i++)
        text_printf(text, "%s%s",
                    i == 0           ? ""
                    : i + 1 == count ? " and "
                                     : ", ",
                    part->labels[nodes[i]]);
    if (named < count)
        text_printf(text, " and %s more", with_commas(text->arena, count - named));
}

static const char *span_name(Arena *arena, uint32_t first, uint32_t last)
{
    if (first == last)
        return arena_printf(arena, "cycle %u", first);
    return arena_printf(arena, "cycles %u %s %u", first, last == first + 1 ? "and" : "to", last);
}

static const char *what_is_lacking(const WalkPart *part, const WalkAttempt *attempt)
{
    if (attempt->logged->method == METHOD_GUARDED)
        return "for a slot or for free scratch";
    return part->region->graph->machine->shared.count ? "for a slot or a shared resource"
                                                      : "for a free slot";
}

/* What has happened since the step before, if this one is in a later cycle. */
static void say_time_passing(Text *text, const WalkPart *part, const WalkAttempt *attempt,
                             const WalkStep *step)
{
    if (step->previous_cycle == NONE || step->previous_cycle == step->cycle)
        return;
    if (step->left_over)
        text_printf(text, "Cycle %u ended with %s still waiting %s. ", step->previous_cycle,
                    counted(text->arena, step->left_over, "ready operation"),
                    what_is_lacking(part, attempt));
    if (step->cycle > step->previous_cycle + 1)
        text_printf(text, "Nothing could issue in %s. ",
                    span_name(text->arena, step->previous_cycle + 1, step->cycle - 1));
}

static const char *engine_of(const WalkPart *part, const WalkStep *step)
{
    return resource_name(part->region->graph->machine, step->engine);
}

static void say_list_choice(Text *text, const WalkPart *part, const WalkAttempt *attempt,
                            const WalkStep *step)
{
    const uint32_t *height = attempt->logged->height;
    const char *label = part->labels[step->node];
    say_time_passing(text, part, attempt, step);
    if (step->passed_over) {
        say_nodes(text, part, step->ready.items, step->passed_over);
        text_printf(text, " must wait %s, so %s", what_is_lacking(part, attempt), label);
    } else if (step->ready_count == 1) {
        text_printf(text, "Only %s is ready. It", label);
    } else if (height[step->ready.items[1]] == height[step->node]) {
        text_printf(text, "Of those with the highest priority, %s comes first. It", label);
    } else {
        text_printf(text, "The highest priority is that of %s. It", label);
    }
    text_printf(text, " takes a slot of %s.", engine_of(part, step));
}

static void say_modulo_choice(Text *text, const WalkPart *part, const WalkAttempt *attempt,
                              const WalkStep *step)
{
    text_printf(text, "Next is %s, which may issue from cycle %u on", part->labels[step->node],
                step->earliest);
    if (step->evicted.count)
        text_puts(text, ", but finds no room in any row");
    else if (step->cycle > step->earliest)
        text_printf(text, ", but finds no room in %s",
                    span_name(text->arena, step->earliest, step->cycle - 1));
    text_printf(text, ". It takes a slot of %s in cycle %u, which is row %u.",
                engine_of(part, step), step->cycle, step_row(attempt, step));
    if (step->evicted.count) {
        text_puts(text, " To make room, it evicts ");
        say_nodes(text, part, step->evicted.items, step->evicted.count);
        text_puts(text, ".");
    }
    if (step->evicted_early.count) {
        text_puts(text, " It evicts ");
        say_nodes(text, part, step->evicted_early.items, step->evicted_early.count);
        text_puts(text, ", which would now issue too soon after it.");
    }
}

static const char *step_text(Arena *arena, const WalkPart *part, const WalkAttempt *attempt,
                             const WalkStep *step)
{
    Text text = {.arena = arena};
    (attempt->logged->ii ? say_modulo_choice : say_list_choice)(&text, part, attempt, step);
    if (step->moved.count) {
        text_puts(&text, " That moves ");
        say_nodes(&text, part, step->moved.items, step->moved.count);
        text_puts(&text, " to another engine.");
    }
    return text_string(&text);
}

static const char *attempt_title(Arena *arena, const LoggedAttempt *logged)
{
    switch (logged->method) {
    case METHOD_LIST:
        return "List scheduling";
    case METHOD_GUARDED:
        return "List scheduling within the scratch";
    case METHOD_FALLBACK:
        return "One iteration alone";
    case METHOD_MODULO:
        break;
    case METHOD_MODULO_FRUGAL:
        return arena_printf(arena, "Modulo scheduling with II %u, in another order", logged->ii);
    }
    return arena_printf(arena, "Modulo scheduling with II %u", logged->ii);
}

static const char *modulo_rule(Arena *arena, const Graph *graph, const LoggedAttempt *logged)
{
    return arena_printf(
        arena, "The table has %s, and cycle c uses row c mod %u. %s%s",
        counted(arena, logged->ii, "row"), logged->ii,
        logged->height
            ? "The operation with the highest priority takes the first cycle with room that the "
              "operations placed so far allow. Its priority is its height: the cycles of the "
              "longest chain that it starts."
            : "The operations come in an order that keeps fewer values live, and some are held "
              "back.",
        is_loop_branch(graph, logged->order[0])
            ? " The jump goes first, so that it takes effect as an interval ends."
            : "");
}

static const char *attempt_rule(Arena *arena, const Graph *graph, const LoggedAttempt *logged)
{
    if (logged->ii)
        return modulo_rule(arena, graph, logged);
    if (logged->method == METHOD_GUARDED)
        return "The priorities are the same, but an operation now waits unless the rest could "
               "still finish within the scratch.";
    return "An operation is ready once all that it waits for is done. In each cycle, the ready "
           "ones take the free slots by priority. That is their height: the cycles of the longest "
           "chain that they start.";
}

static const char *attempt_outcome(Arena *arena, const WalkAttempt *attempt)
{
    const LoggedAttempt *logged = attempt->logged;
    const char *length = counted(arena, logged->length, "cycle");
    switch (logged->outcome) {
    case OUTCOME_GAVE_UP:
        return arena_printf(arena, "It gives up on this attempt after %s.",
                            counted(arena, logged->placements, "step"));
    case OUTCOME_TOO_MANY_WORDS:
        return arena_printf(arena,
                            "All are placed, but the values do not fit in the %s of scratch "
                            "that %s left for them.",
                            counted(arena, logged->budget, "word"),
                            logged->budget == 1 ? "is" : "are");
    case OUTCOME_TOO_MUCH_CODE:
        return "All are placed, but in so many stages that the loop's code would be too long.";
    case OUTCOME_COMPLETE:
        break;
    }
    if (logged->method == METHOD_FALLBACK)
        return arena_printf(arena, "As straight code, an iteration takes %s. %s", length,
                            attempt->kept ? "No other attempt did better."
                                          : "That is the schedule to fall back on.");
    if (!logged->ii)
        return arena_printf(arena, "All are placed, and that takes %s.", length);
    return arena_printf(arena, "All are placed, and an iteration takes %s.%s", length,
                        attempt->kept ? "" : " Another attempt did at least as well.");
}

static const WalkAttempt *kept_attempt(const WalkPart *part)
{
    const WalkAttempt *attempt = part->attempts.items;
    while (!attempt->kept)
        attempt++;
    return attempt;
}

static void say_cause_of_changes(Text *text, const WalkPart *part)
{
    const ScheduledRegion *region = part->region;
    const LoggedAttempt *logged = kept_attempt(part)->logged;
    bool pipelined = logged->ii || logged->method == METHOD_FALLBACK;
    Scheduler scheduler = region->decisions->scheduler;
    if (scheduler != SCHEDULER_LIST)
        text_printf(text, "The %s scheduler went on from there, and the schedule shown is its own",
                    scheduler_name(scheduler));
    else if (pipelined)
        text_puts(text,
                  "The schedule shown is that one, tidied so that it starts in cycle 0, keeps "
                  "values live more briefly, and has any jump as late as it can be");
    else if (region->graph->binding_leads)
        text_puts(text, "The schedule shown is that one, shortened by its negative latencies");
    else
        text_puts(text, "The schedule shown is that one, with the jump moved up so that work fills "
                        "its delay slots");
    if (scheduler == SCHEDULER_LIST)
        text_puts(text, ".");
    else if (pipelined)
        text_printf(text, ", with II %u.", region->ii);
    else
        text_printf(text, ", of %s.", counted(text->arena, region->length, "cycle"));
}

static void say_changes(Text *text, const WalkPart *part)
{
    const ScheduledRegion *region = part->region;
    uint32_t named = MIN(part->changed.count, MOST_CHANGES_NAMED);
    for (uint32_t i = 0; i < named; i++) {
        uint32_t v = part->changed.items[i], engine = region_engine(region, v);
        text_printf(text, "%s%s", i ? "; " : " That moves ", part->labels[v]);
        if (region->cycle[v] != part->cycle[v])
            text_printf(text, " from cycle %u to %u", part->cycle[v], region->cycle[v]);
        if (engine != node_engine(region->graph, part->choice, v))
            text_printf(text, " onto %s", resource_name(region->graph->machine, engine));
    }
    if (named < part->changed.count)
        text_printf(text, "; and %s more", with_commas(text->arena, part->changed.count - named));
    text_puts(text, named ? "." : "");
}

static const char *ending(Arena *arena, const WalkPart *part)
{
    uint32_t ii = kept_attempt(part)->logged->ii;
    if (part->changed.count == 0 && (!ii || ii == part->region->ii))
        return "That is the schedule shown.";
    Text text = {.arena = arena};
    say_cause_of_changes(&text, part);
    say_changes(&text, part);
    return text_string(&text);
}

void word_part(Arena *arena, WalkPart *part)
{
    for (WalkAttempt *a = part->attempts.items; a != END_OF(&part->attempts); a++) {
        a->title = attempt_title(arena, a->logged);
        a->rule = attempt_rule(arena, part->region->graph, a->logged);
        a->outcome = attempt_outcome(arena, a);
        for (WalkStep *step = a->steps.items; step != END_OF(&a->steps); step++)
            step->text = step_text(arena, part, a, step);
    }
    part->ending = ending(arena, part);
}
