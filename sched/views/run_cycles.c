#include "sched/views/run_cycles.h"

#include "sim/run/simulate.h"

bool run_follows_schedule(const Facts *facts)
{
    const Result *result = facts->result;
    return !facts->loop_graph && !result->stall_cycles &&
           !(result->program && program_uses(result->program, OPF_JUMPS));
}

typedef struct {
    const Program *program;
    Window window;
    uint64_t *first, *issues; /* by origin */
} IssueWatch;

static void note_issue(void *context, const SlotEvent *event)
{
    IssueWatch *w = context;
    uint32_t origin = w->program->slots.items[event->slot].origin;
    if (origin != NONE && window_holds(w->window, event->cycle) && w->issues[origin]++ == 0)
        w->first[origin] = event->cycle;
}

static bool before_end(void *context, uint64_t cycle, uint32_t bundle)
{
    (void)bundle;
    const IssueWatch *w = context;
    return cycle <= w->window.last;
}

static bool watch_issues(Arena *arena, IssueWatch *w, const Result *result, const Control *control,
                         Diags *diags)
{
    const Program *program = result->program;
    w->first = NEW_ARRAY(arena, uint64_t, program->origins.count);
    w->issues = NEW_ARRAY(arena, uint64_t, program->origins.count);
    Observer observer = {.context = w, .slot = note_issue, .bundle = before_end};
    RunStats stats = {0};
    State *state = state_copy(arena, result->before, program->layout.memory_words);
    return simulate(arena, program, state, &observer, control, &stats, diags);
}

/* A graph file's node issues in its own cycle, and in a loop every II cycles from then on. */
static uint64_t first_of_graph(const ScheduledRegion *region, uint32_t v, Window window)
{
    uint64_t cycle = region->cycle[v];
    if (region->ii && cycle < window.first)
        cycle = window.first + (region->ii - (window.first - cycle) % region->ii) % region->ii;
    return window_holds(window, cycle) ? cycle : NO_CYCLE;
}

const RunCycles *run_cycles(Arena *arena, const Facts *facts, Window window, const Control *control,
                            Diags *diags)
{
    const Result *result = facts->result;
    IssueWatch w = {.program = result->program, .window = window};
    if (w.program && !watch_issues(arena, &w, result, control, diags))
        return NULL;
    RunCycles *run = NEW(arena, RunCycles);
    run->first = NEW_ARRAY(arena, uint64_t *, result->regions.count);
    run->issues = NEW_ARRAY(arena, uint64_t, result->regions.count);
    for (uint32_t p = 0; p < result->regions.count; p++) {
        const ScheduledRegion *region = &result->regions.items[p];
        const Graph *graph = region_graph(region);
        uint64_t *first = run->first[p] = NEW_ARRAY(arena, uint64_t, graph->nodes.count);
        for (uint32_t v = 0; v < graph->nodes.count; v++) {
            uint32_t origin = graph->nodes.items[v].origin;
            if (w.program) {
                uint64_t issues = origin == NONE ? 0 : w.issues[origin];
                first[v] = issues ? w.first[origin] : NO_CYCLE;
                run->issues[p] += issues;
            } else {
                first[v] = first_of_graph(region, v, window);
                run->issues[p] += first[v] != NO_CYCLE;
            }
        }
    }
    return run;
}
