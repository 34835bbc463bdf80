#include "sched/views/walkthrough_output.h"

/* Of a huge block, a search may have moved every node. */
enum { MOST_CHANGES = 1000 };

static void write_node(JsonWriter *json, const WalkPart *part, uint32_t v)
{
    json_string(json, "id", part->ids[v]);
    json_string(json, "label", part->labels[v]);
}

static void write_ids(JsonWriter *json, const WalkPart *part, Words nodes)
{
    for (uint32_t i = 0; i < nodes.count; i++)
        json_string(json, NULL, part->ids[nodes.items[i]]);
}

static void write_ready_list(JsonWriter *json, const WalkPart *part, const WalkAttempt *attempt,
                             const WalkStep *step)
{
    json_array(json, "ready");
    for (uint32_t i = 0; i < step->ready.count; i++) {
        json_object(json, NULL);
        write_node(json, part, step->ready.items[i]);
        if (attempt->logged->height)
            json_uint(json, "priority", attempt->logged->height[step->ready.items[i]]);
        json_end(json);
    }
    json_end(json);
    json_uint(json, "ready_count", step->ready_count);
}

static void write_cell(JsonWriter *json, const WalkPart *part, const Occupants *cell)
{
    json_array(json, NULL);
    for (uint32_t i = 0; i < cell->count; i++) {
        json_object(json, NULL);
        write_node(json, part, cell->items[i].node);
        if (cell->items[i].holding)
            json_bool(json, "holding", true);
        json_end(json);
    }
    json_end(json);
}

static void write_table(JsonWriter *json, const WalkPart *part, const WalkStep *step)
{
    json_array(json, "table");
    for (uint32_t row = 0; row < step->row_count; row++) {
        json_object(json, NULL);
        json_uint(json, "row", step->first_row + row);
        json_array(json, "cells");
        for (uint32_t c = 0; c < part->resources.count; c++)
            write_cell(json, part, step_cell(part, step, row, c));
        json_end(json);
        json_end(json);
    }
    json_end(json);
}

static void write_step(JsonWriter *json, const WalkPart *part, const WalkAttempt *attempt,
                       const WalkStep *step)
{
    json_object(json, NULL);
    json_uint(json, "step", step->number);
    write_node(json, part, step->node);
    json_uint(json, "cycle", step->cycle);
    json_uint(json, "earliest", step->earliest);
    json_string(json, "engine", resource_name(part->region->graph->machine, step->engine));
    json_string(json, "text", step->text);
    json_array(json, "evicted");
    write_ids(json, part, step->evicted);
    write_ids(json, part, step->evicted_early);
    json_end(json);
    json_array(json, "moved");
    write_ids(json, part, step->moved);
    json_end(json);
    write_ready_list(json, part, attempt, step);
    write_table(json, part, step);
    json_end(json);
}

static void write_attempt(JsonWriter *json, const WalkPart *part, const WalkAttempt *attempt)
{
    static const char *const methods[] = {[METHOD_LIST] = "list",
                                          [METHOD_GUARDED] = "guarded",
                                          [METHOD_FALLBACK] = "fallback",
                                          [METHOD_MODULO] = "modulo",
                                          [METHOD_MODULO_FRUGAL] = "frugal"};
    static const char *const outcomes[] = {[OUTCOME_COMPLETE] = "complete",
                                           [OUTCOME_GAVE_UP] = "gave_up",
                                           [OUTCOME_TOO_MANY_WORDS] = "too_many_words",
                                           [OUTCOME_TOO_MUCH_CODE] = "too_much_code"};
    const LoggedAttempt *logged = attempt->logged;
    json_object(json, NULL);
    json_string(json, "method", methods[logged->method]);
    if (logged->ii)
        json_uint(json, "ii", logged->ii);
    json_string(json, "outcome", outcomes[logged->outcome]);
    json_bool(json, "kept", attempt->kept);
    json_string(json, "title", attempt->title);
    json_string(json, "rule", attempt->rule);
    json_string(json, "text", attempt->outcome);
    json_uint(json, "step_count", logged->placements);
    json_array(json, "steps");
    for (const WalkStep *step = attempt->steps.items; step != END_OF(&attempt->steps); step++)
        write_step(json, part, attempt, step);
    json_end(json);
    json_end(json);
}

static void write_changes(JsonWriter *json, const WalkPart *part)
{
    const ScheduledRegion *region = part->region;
    json_uint(json, "change_count", part->changed.count);
    json_array(json, "changes");
    for (uint32_t i = 0; i < MIN(part->changed.count, MOST_CHANGES); i++) {
        uint32_t v = part->changed.items[i];
        json_object(json, NULL);
        json_string(json, "id", part->ids[v]);
        json_uint(json, "cycle", region->cycle[v]);
        json_string(json, "engine",
                    resource_name(region->graph->machine, region_engine(region, v)));
        json_end(json);
    }
    json_end(json);
}

static void write_part(JsonWriter *json, const WalkPart *part)
{
    const Machine *machine = part->region->graph->machine;
    json_object(json, NULL);
    json_uint(json, "part", part->index);
    json_string(json, "title", part->title);
    json_array(json, "resources");
    for (uint32_t c = 0; c < part->resources.count; c++) {
        json_object(json, NULL);
        json_string(json, "name", resource_name(machine, part->resources.items[c]));
        json_uint(json, "units", resource_units(machine, part->resources.items[c]));
        json_end(json);
    }
    json_end(json);
    json_array(json, "attempts");
    for (const WalkAttempt *a = part->attempts.items; a != END_OF(&part->attempts); a++)
        write_attempt(json, part, a);
    json_end(json);
    json_string(json, "ending", part->ending);
    write_changes(json, part);
    json_end(json);
}

void json_walkthrough(JsonWriter *json, const Walkthrough *walk)
{
    json_object(json, "steps");
    json_array(json, "parts");
    for (const WalkPart *part = walk->parts.items; part != END_OF(&walk->parts); part++)
        write_part(json, part);
    json_end(json);
    json_uint(json, "parts_left_out", walk->parts_left_out);
    json_string(json, "note", walk->note);
    json_end(json);
}
