#include "sched/views/result_json.h"

#include "sched/views/buffers.h"
#include "sched/views/hot_spots.h"
#include "sched/views/idle.h"
#include "sched/views/memory_order.h"
#include "sched/views/remarks.h"
#include "sched/views/repacking.h"
#include "sim/machine/aliases.h"
#include "sim/program/typed_words.h"

enum { SHARE_DECIMALS = 4, TOLERANCE_DECIMALS = 12 };

JsonWriter *versioned_json(Text *out, unsigned indented_levels)
{
    JsonWriter *json = json_writer(out, indented_levels);
    json_object(json, NULL);
    json_uint(json, "version", JSON_VERSION);
    return json;
}

static void write_request(Arena *arena, JsonWriter *json, const Result *result)
{
    json_string(json, "input", input_name(arena, result->source));
    json_string(json, "kind", input_kind_name(result->kind));
    json_string(json, "machine", result->machine->name);
    json_strings(json, "machine_changes", result->machine->changes);
    if (result->kernel) {
        Params params = kernel_params(result->kernel);
        json_object(json, "params");
        for (uint32_t i = 0; i < params.count; i++)
            json_typed_word(json, params.items[i].name, params.items[i].type,
                            params.items[i].value);
        json_end(json);
    }
    json_c_outcome(json, result);
    if (result->scheduled && (result->kind != INPUT_PROGRAM || result->repacked))
        json_string(json, "scheduler", scheduler_name(result->scheduler));
    if (result->no_pipeline)
        json_bool(json, "no_pipeline", true);
    if (result->machine->has_cost)
        json_real(json, "cost", result->machine->cost, COST_DECIMALS);
}

static void write_verdict(JsonWriter *json, const Facts *facts)
{
    bool scheduled = facts->result->scheduled;
    if (scheduled && !facts->loop_graph)
        json_uint(json, "cycles", facts->cycles);
    if (!facts->loop_graph)
        json_uint(json, "lower_bound", facts->lower_bound);
    if (!scheduled)
        return;
    json_uint(json, "gap", facts->cycles - facts->lower_bound);
    json_real(json, "relative_gap", facts_gap(facts), SHARE_DECIMALS);
    json_bool(json, "optimal", facts->optimal);
    json_bool(json, "checked", facts->result->checked);
    if (facts->result->compared_values)
        json_uint(json, "compared_values", facts->result->compared_values);
    if (facts->result->tolerance > 0)
        json_real(json, "tolerance", facts->result->tolerance, TOLERANCE_DECIMALS);
}

static void write_bounds(JsonWriter *json, const Bounds *bounds)
{
    json_object(json, "bounds");
    json_uint(json, "critical_path", bounds->critical_path.cycles);
    json_uint(json, "resource", bounds->resource.cycles);
    json_uint(json, "tight", bounds->tight.cycles);
    json_end(json);
    json_object(json, "reasons");
    json_string(json, "critical_path", bounds->critical_path.reason);
    json_string(json, "resource", bounds->resource.reason);
    json_string(json, "tight", bounds->tight.reason);
    json_end(json);
}

static void write_pool(JsonWriter *json, const Facts *facts, uint32_t p)
{
    const Result *result = facts->result;
    const Pool *pool = &result->pools.items[p];
    const PoolTally *use = result_pool_use(result, p);
    bool shared = pool->resource != NONE && p >= result->machine->engine_count;
    json_object(json, pool->name);
    if (pool->resource == NONE) {
        json_array(json, "engines");
        for (uint32_t e = 0; e < result->machine->engine_count; e++)
            if (pool_has(pool, e))
                json_string(json, NULL, result->machine->engines[e].name);
        json_end(json);
    }
    json_uint(json, shared ? "units" : "slots", pool->units);
    json_uint(json, "ops", use->ops);
    json_uint(json, "overhead_ops", use->overhead_ops);
    json_uint(json, "min_cycles", use->min_cycles);
    if (result->scheduled)
        json_real(json, "utilization", pool_utilization(facts, p), SHARE_DECIMALS);
    if (facts->with_extra_slot && pool->resource != NONE)
        json_uint(json, shared ? "bound_with_extra_unit" : "bound_with_extra_slot",
                  facts->with_extra_slot[p]);
    json_end(json);
}

static void write_pools(JsonWriter *json, const char *key, const Facts *facts, uint32_t first,
                        uint32_t end)
{
    json_object(json, key);
    for (uint32_t p = first; p < end; p++)
        write_pool(json, facts, p);
    json_end(json);
}

static void write_engines(JsonWriter *json, const Facts *facts)
{
    const Result *result = facts->result;
    uint32_t engines = result->machine->engine_count, resources = resource_count(result->machine);
    if (facts->with_extra_slot)
        json_uint(json, "quick_bound", facts->quick_bound);
    json_string(json, "bottleneck", bottleneck_name(result));
    write_pools(json, "engines", facts, 0, engines);
    if (resources > engines)
        write_pools(json, "resources", facts, engines, resources);
    if (result->pools.count > resources)
        write_pools(json, "pools", facts, resources, result->pools.count);
}

static void write_operations(JsonWriter *json, const Result *result)
{
    const Machine *machine = result->machine;
    json_object(json, "operations");
    for (Op op = 0; op < OP_COUNT; op++)
        if (result->op_counts[op])
            json_uint(json, op_name(machine, op), result->op_counts[op]);
    json_end(json);
    bool any = false;
    for (Op op = 0; op < OP_COUNT; op++) {
        if (!result->op_counts[op] || !op_is(op, OPF_CUSTOM))
            continue;
        if (!any)
            json_object(json, "own_operations");
        any = true;
        json_string(json, op_name(machine, op), machine_custom(machine, op)->text);
    }
    if (any)
        json_end(json);
}

static void write_storage(JsonWriter *json, const Result *result)
{
    if (result->program) {
        json_uint(json, "bundles", result->program->bundles.count);
        json_uint(json, "instructions", result->program->slots.count);
    }
    json_uint(json, "scratch_peak", result->scratch_peak);
    json_uint(json, "scratch_words", result->machine->scratch);
    json_bool(json, "scratch_limited", result->scratch_limited);
    json_uint(json, "memory_words", result->program ? result->program->layout.memory_words : 0);
    json_uint(json, "stall_cycles", result->stall_cycles);
    json_object(json, "overhead");
    json_uint(json, "spills", result->spills);
    json_uint(json, "reloads", result->reloads);
    json_uint(json, "copies", result->copies);
    json_uint(json, "remakes", result->remats);
    json_end(json);
}

static void write_model(JsonWriter *json, const Result *result)
{
    json_object(json, "model");
    json_uint(json, "cycles", result->model.cycles);
    json_object(json, "ops");
    for (uint32_t e = 0; e < result->machine->engine_count; e++)
        if (result->model.predicted[e])
            json_uint(json, result->machine->engines[e].name, result->model.ops[e]);
    json_end(json);
    json_end(json);
}

static void write_loop(JsonWriter *json, const Result *result, const ScheduledRegion *region)
{
    json_object(json, NULL);
    if (region->ii) {
        json_uint(json, "ii", region->ii);
        json_bool(json, "ii_optimal", region->ii == loop_lower_ii(region));
    }
    json_uint(json, "lower_ii", loop_lower_ii(region));
    if (result->no_pipeline && region->ii)
        json_uint(json, "lower_ii_without_overlap", result_region_bound(result, region));
    json_uint(json, "resource_ii", region->loop.resource_ii);
    json_uint(json, "recurrence_ii", region->loop.recurrence_ii);
    if (region->ii)
        json_uint(json, "stages", region->stages);
    json_string(json, "set_by", loop_limiter(region));
    json_string(json, "reason", region->loop.reason);
    if (result->kind != INPUT_GRAPH) {
        json_line(json, result->source, region->line);
        json_uint(json, "unroll", region->unroll);
        json_uint(json, "iterations", region->executions);
        json_uint(json, "entries", region->entries);
    }
    if (region_is_remainder(result, region))
        json_bool(json, "remainder", true);
    json_end(json);
}

static void write_loops(JsonWriter *json, const Result *result)
{
    bool any = false;
    for (uint32_t p = 0; p < result->regions.count; p++) {
        if (!region_is_loop(&result->regions.items[p]))
            continue;
        if (!any)
            json_array(json, "loops");
        any = true;
        write_loop(json, result, &result->regions.items[p]);
    }
    if (any)
        json_end(json);
}

static void write_readings(JsonWriter *json, const Result *result)
{
    static const char *const bases[] = {[READ_BY_WORD] = "word",
                                        [READ_AS_LLVM] = "llvm",
                                        [READ_BY_PATTERN] = "pattern",
                                        [READ_BY_DEFAULT] = "default"};
    json_array(json, "readings");
    for (uint32_t i = 0; i < result->assumed.readings.count; i++) {
        Reading reading = result->assumed.readings.items[i];
        json_object(json, NULL);
        json_string(json, "name", reading.word);
        json_string(json, "op", alias_target(result->machine, reading.op));
        json_string(json, "by", bases[reading.basis]);
        json_uint(json, "nodes", reading.nodes);
        json_end(json);
    }
    json_end(json);
}

static void write_back_edges(JsonWriter *json, const Assumptions *assumed)
{
    json_array(json, "inferred_distances");
    for (uint32_t i = 0; i < assumed->back_edges.count; i++) {
        json_object(json, NULL);
        json_string(json, "from", assumed->back_edges.items[i].from);
        json_string(json, "to", assumed->back_edges.items[i].to);
        json_uint(json, "distance", 1);
        json_end(json);
    }
    json_end(json);
}

static void write_graph_caveat(JsonWriter *json, const char *caveat)
{
    json_array(json, "caveats");
    json_object(json, NULL);
    json_string(json, "kind", "assumed_dependences");
    json_string(json, "text", caveat);
    json_end(json);
    json_end(json);
}

static void write_branches(JsonWriter *json, const Result *result)
{
    json_array(json, "branches");
    for (uint32_t i = 0; i < result->branches.count; i++) {
        RealBranch branch = result->branches.items[i];
        json_object(json, NULL);
        json_line(json, result->source, branch.line);
        json_uint(json, "column", branch.column);
        json_uint(json, "executions", branch.executions);
        json_end(json);
    }
    json_end(json);
}

static void write_lanes(JsonWriter *json, const Source *source, const LaneUse *lanes)
{
    json_object(json, "lanes");
    json_uint(json, "useful", lanes->useful);
    json_uint(json, "issued", lanes->issued);
    json_real(json, "utilization", (double)lanes->useful / (double)lanes->issued, SHARE_DECIMALS);
    json_array(json, "lines");
    for (uint32_t i = 0; i < lanes->lines.count; i++) {
        LineLanes line = lanes->lines.items[i];
        json_object(json, NULL);
        json_line(json, source, line.line);
        json_uint(json, "useful", line.useful);
        json_uint(json, "issued", line.issued);
        json_uint(json, "wasted", line.issued - line.useful);
        json_end(json);
    }
    json_end(json);
    json_end(json);
}

static void write_found(JsonWriter *json, const Optimization *optimization)
{
    json_array(json, "found");
    for (uint32_t i = 0; i < optimization->found.count; i++) {
        json_object(json, NULL);
        json_string(json, "op", optimization->found.items[i].name);
        json_uint(json, "count", optimization->found.items[i].count);
        json_bool(json, "own", optimization->found.items[i].own);
        json_end(json);
    }
    json_end(json);
}

static void write_optimization(Arena *arena, JsonWriter *json, const Result *result)
{
    const Optimization *optimization = &result->optimization;
    json_object(json, "optimization");
    if (optimization->cycles_before)
        json_uint(json, "cycles_before", optimization->cycles_before);
    if (optimization->bound_before)
        json_uint(json, "bound_before", optimization->bound_before);
    json_bool(json, "profiled", optimization->profiled);
    json_array(json, "changes");
    for (uint32_t i = 0; i < optimization->changes.count; i++) {
        Change change = optimization->changes.items[i];
        json_object(json, NULL);
        json_string(json, "rewrite", change.rewrite);
        json_uint(json, "count", change.count);
        json_string(json, "summary", change.summary);
        json_end(json);
    }
    json_end(json);
    if (optimization->found.count)
        write_found(json, optimization);
    json_remarks(arena, json, result);
    json_end(json);
    json_caveats(arena, json, result);
}

static void write_lines(JsonWriter *json, const Facts *facts)
{
    const Machine *machine = facts->result->machine;
    json_array(json, "lines");
    for (uint32_t i = 0; i < facts->lines.count; i++) {
        const LineWork *work = &facts->lines.items[i];
        json_object(json, NULL);
        json_line(json, facts->result->source, work->line);
        json_object(json, "ops");
        for (uint32_t e = 0; e < machine->engine_count; e++)
            if (work->ops[e])
                json_uint(json, machine->engines[e].name, work->ops[e]);
        json_end(json);
        json_string(json, "text", work->text);
        json_end(json);
    }
    json_end(json);
}

static void write_assertion(Arena *arena, JsonWriter *json, const WhatIf *change)
{
    json_object(json, "independent");
    json_uint(json, "line", change->line);
    json_uint(json, "column", change->column);
    if (change->hasty)
        json_string(json, "flags", what_if_flags(arena, change));
    json_end(json);
}

static void write_what_ifs(Arena *arena, JsonWriter *json, const Facts *facts)
{
    json_array(json, "what_if");
    for (uint32_t i = 0; i < facts->what_ifs.count; i++) {
        const WhatIf *change = &facts->what_ifs.items[i];
        json_object(json, NULL);
        if (change->kind == WHAT_IF_UNROLL) {
            json_uint(json, "line", change->line);
            json_uint(json, "column", change->column);
        } else if (change->kind == WHAT_IF_INDEPENDENT) {
            write_assertion(arena, json, change);
        } else if (change->kind == WHAT_IF_PIPELINE) {
            json_string(json, "without", "--no-pipeline");
        } else {
            json_string(json, "flags", what_if_flags(arena, change));
        }
        json_uint(json, facts->loop_graph ? "ii" : "cycles", change->cycles);
        json_uint(json, facts->loop_graph ? "lower_ii" : "lower_bound", change->lower_bound);
        json_end(json);
    }
    json_end(json);
}

void json_result(Arena *arena, JsonWriter *json, const Facts *facts)
{
    const Result *result = facts->result;
    write_request(arena, json, result);
    write_verdict(json, facts);
    write_bounds(json, &result->bounds);
    write_engines(json, facts);
    write_operations(json, result);
    if (result->scheduled)
        write_storage(json, result);
    if (result->model.present)
        write_model(json, result);
    write_loops(json, result);
    if (result->assumed.readings.count)
        write_readings(json, result);
    if (result->assumed.infers_distances)
        write_back_edges(json, &result->assumed);
    if (result->kind == INPUT_GRAPH && facts->caveat)
        write_graph_caveat(json, facts->caveat);
    if (result->branches.count)
        write_branches(json, result);
    if (result->lanes.issued)
        write_lanes(json, result->source, &result->lanes);
    json_idle(json, facts);
    json_repacking(json, result);
    json_memory_order(arena, json, result);
    if (result->optimized)
        write_optimization(arena, json, result);
    else if (result->balanced_bound)
        json_uint(json, "balanced_bound", result->balanced_bound);
    json_hot_spots(arena, json, facts);
    if (facts->lines.count)
        write_lines(json, facts);
    if (facts->what_ifs.count)
        write_what_ifs(arena, json, facts);
    if (facts->advice.count)
        json_strings(json, "advice", facts->advice);
}

static void write_nodes(JsonWriter *json, const Result *result, uint32_t p, const char **ids,
                        Window window)
{
    const ScheduledRegion *region = &result->regions.items[p];
    for (uint32_t v = 0; region->cycle && v < region->graph->nodes.count; v++) {
        const Node *node = &region->graph->nodes.items[v];
        uint64_t cycle = node_cycle(result, region, v);
        if (!window_holds(window, cycle))
            continue;
        json_object(json, NULL);
        json_string(json, "id", ids[v]);
        json_uint(json, "cycle", cycle);
        json_string(json, "engine", result->machine->engines[region_engine(region, v)].name);
        if (node_op_name(region->graph, v))
            json_string(json, "op", node_op_name(region->graph, v));
        if (node->line)
            json_line(json, result->source, node->line);
        if (node->overhead)
            json_bool(json, "overhead", true);
        if (result->regions.count > 1)
            json_uint(json, "part", p);
        if (region->ii)
            json_uint(json, "stage", region->cycle[v] / region->ii);
        json_end(json);
    }
}

void json_schedule(Arena *arena, JsonWriter *json, const Result *result, Window window)
{
    const char ***ids = node_ids(arena, result);
    json_array(json, "schedule");
    for (uint32_t p = 0; p < result->regions.count; p++)
        write_nodes(json, result, p, ids[p], window);
    json_end(json);
}

bool saved_cycles(const Json *result, uint64_t *cycles)
{
    if (json_get(result, "cycles"))
        return json_find_uint(result, "cycles", cycles);
    return json_find_uint(json_first(json_get(result, "loops")), "ii", cycles);
}

uint64_t saved_bound(const Json *result)
{
    if (json_get(result, "lower_bound"))
        return json_get_uint(result, "lower_bound");
    return json_get_uint(json_first(json_get(result, "loops")), "lower_ii");
}

const Json *saved_pool(const Json *result, const char *name)
{
    static const char *const kinds[] = {"engines", "resources", "pools"};
    const Json *pool = NULL;
    for (size_t i = 0; i < COUNT_OF(kinds) && !pool; i++)
        pool = json_get(json_get(result, kinds[i]), name);
    return pool;
}
