#include "sched/repack/logged.h"

#include "sched/heuristic/decisions.h"

/* Without its values, which no view of the decisions needs. */
static Graph *copy_graph(Arena *arena, const Graph *graph, uint32_t first_origin)
{
    Graph *copy = graph_new(arena, graph->machine);
    for (uint32_t v = 0; v < graph->nodes.count; v++) {
        Node node = graph->nodes.items[v];
        assert(!node.class); /* only a graph file gives a node its own */
        node.name = NULL;
        node.origin = first_origin + v;
        PUSH(arena, &copy->nodes, node);
    }
    for (uint32_t i = 0; i < graph->edges.count; i++)
        PUSH(arena, &copy->edges, graph->edges.items[i]);
    copy->loop = graph->loop;
    graph_finish(arena, copy);
    return copy;
}

void log_schedule(Arena *arena, ScheduledRegions *logged, ScheduledRegion schedule,
                  uint32_t first_origin)
{
    if (!schedule.decisions || (logged->count && LAST(logged).decisions == schedule.decisions))
        return;
    Arena *home = schedule.decisions->arena;
    uint32_t nodes = schedule.graph->nodes.count;
    schedule.graph = copy_graph(home, schedule.graph, first_origin);
    schedule.cycle = COPY_ARRAY(home, schedule.cycle, nodes);
    schedule.choice = COPY_ARRAY(home, schedule.choice, nodes);
    schedule.length = graph_length(schedule.graph, schedule.cycle);
    PUSH(arena, logged, schedule);
}

void place_logged(Arena *arena, ScheduledRegions of_fragment, uint32_t bundles,
                  const Program *program, ScheduledRegions *all)
{
    for (uint32_t i = 0; i < of_fragment.count; i++) {
        ScheduledRegion schedule = of_fragment.items[i];
        uint32_t end = i + 1 < of_fragment.count ? of_fragment.items[i + 1].first_bundle : bundles;
        schedule.bundle_count = end - schedule.first_bundle;
        schedule.first_bundle += program->bundles.count;
        for (uint32_t v = 0; v < schedule.graph->nodes.count; v++)
            schedule.graph->nodes.items[v].origin += program->origins.count;
        PUSH(arena, all, schedule);
    }
}
