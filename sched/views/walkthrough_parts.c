/* A re-pack schedules paths across jumps, which the result then cuts into basic blocks. Origins
 * lead from the nodes of the one to those of the other. */
#include "sched/views/walkthrough_parts.h"

typedef struct {
    const ScheduledRegion *region; /* or NULL */
    uint32_t node;
} Place;

/* By origin. Of several copies of an operation, it is the one that ran most often. */
static const Place *places_of_origins(Arena *arena, const Result *result)
{
    Place *places = NEW_ARRAY(arena, Place, result->program->origins.count);
    for (const ScheduledRegion *r = result->regions.items; r != END_OF(&result->regions); r++) {
        for (uint32_t v = 0; v < region_graph(r)->nodes.count; v++) {
            uint32_t origin = region_graph(r)->nodes.items[v].origin;
            if (origin != NONE &&
                (!places[origin].region || r->executions > places[origin].region->executions))
                places[origin] = (Place){r, v};
        }
    }
    return places;
}

static WalkPart repacked_part(Arena *arena, const Result *result, const ScheduledRegion *logged,
                              const Place *places, const char ***ids)
{
    ScheduledRegion *region = COPY_ARRAY(arena, logged, 1);
    Graph *graph = COPY_ARRAY(arena, logged->graph, 1);
    graph->nodes.items = COPY_ARRAY(arena, graph->nodes.items, graph->nodes.count);
    region->graph = graph;
    WalkPart part = {.region = region, .ids = NEW_ARRAY(arena, const char *, graph->nodes.count)};
    part.title = result->regions.count == 1
                     ? "block"
                     : arena_printf(arena, "%s from bundle %u on", region->ii ? "loop" : "code",
                                    region->first_bundle);
    for (uint32_t v = graph->nodes.count; v--;) {
        Place place = places[graph->nodes.items[v].origin];
        if (!place.region) {
            part.ids[v] = arena_printf(arena, "%s@%u", node_op_name(graph, v), v);
            continue;
        }
        uint32_t index = (uint32_t)(place.region - result->regions.items);
        part.ids[v] = ids[index][place.node];
        graph->nodes.items[v].name = region_graph(place.region)->nodes.items[place.node].name;
        if (place.region->executions >= region->executions) {
            region->executions = place.region->executions;
            part.index = index;
        }
    }
    return part;
}

WalkParts scheduled_parts(Arena *arena, const Result *result)
{
    const char ***ids = node_ids(arena, result);
    WalkParts parts = {0};
    if (result->repacked) {
        const Place *places = places_of_origins(arena, result);
        const ScheduledRegions *logged = &result->repacking.logged;
        for (const ScheduledRegion *r = logged->items; r != END_OF(logged); r++)
            PUSH(arena, &parts, repacked_part(arena, result, r, places, ids));
        return parts;
    }
    for (uint32_t i = 0; i < result->regions.count; i++)
        PUSH(arena, &parts,
             (WalkPart){i, region_title(arena, result, i), &result->regions.items[i],
                        .ids = ids[i]});
    return parts;
}
