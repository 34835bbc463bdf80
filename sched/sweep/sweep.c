#include "sched/sweep/sweep.h"

#include <stdlib.h>
#include <string.h>

#include "sched/views/result_json.h"

bool sweep_make_points(Sweep *sweep, uint64_t most)
{
    uint64_t count = 1;
    for (uint32_t a = 0; a < sweep->axes.count; a++) {
        count *= sweep->axes.items[a].values.count;
        if (count > MIN(most, INT32_MAX))
            return false;
    }
    sweep->count = (uint32_t)count;
    sweep->points = NEW_ARRAY(sweep->arena, Point, count);
    return true;
}

uint32_t sweep_position(const Sweep *sweep, uint32_t point, uint32_t axis)
{
    for (uint32_t a = axis + 1; a < sweep->axes.count; a++)
        point /= sweep->axes.items[a].values.count;
    return point % sweep->axes.items[axis].values.count;
}

const char *sweep_value(const Sweep *sweep, uint32_t point, uint32_t axis)
{
    return sweep->axes.items[axis].values.items[sweep_position(sweep, point, axis)];
}

const char *sweep_settings(Arena *arena, const Sweep *sweep, uint32_t point)
{
    Text text = {.arena = arena};
    for (uint32_t a = 0; a < sweep->axes.count; a++)
        text_printf(&text, "%s%s=%s", a ? " " : "", sweep->axes.items[a].name,
                    sweep_value(sweep, point, a));
    return text_string(&text);
}

const char *sweep_title(Arena *arena, const Sweep *sweep)
{
    Text text = {.arena = arena};
    for (uint32_t i = 0; i < sweep->inputs.count; i++)
        text_printf(&text, "%s%s", i ? " + " : "", sweep->inputs.items[i]);
    if (sweep->machine)
        text_printf(&text, " on %s", sweep->machine);
    text_puts(&text, changes_text(arena, sweep->machine_changes));
    return text_string(&text);
}

static bool is_json_literal(const char *text)
{
    const char *digits = text + (*text == '-');
    size_t whole = strspn(digits, "0123456789");
    size_t fraction = digits[whole] == '.' ? strspn(digits + whole + 1, "0123456789") : 0;
    bool number = whole && (whole == 1 || *digits != '0') && !digits[whole + fraction + !!fraction];
    return number || strcmp(text, "true") == 0 || strcmp(text, "false") == 0;
}

JsonWriter *point_begin(Text *text, const Sweep *sweep, uint32_t index)
{
    JsonWriter *json = json_writer(text, 0);
    json_object(json, NULL);
    json_uint(json, "index", index);
    json_object(json, "at");
    for (uint32_t a = 0; a < sweep->axes.count; a++) {
        const char *value = sweep_value(sweep, index, a);
        (is_json_literal(value) ? json_raw : json_string)(json, sweep->axes.items[a].name, value);
    }
    json_end(json);
    return json;
}

const char *point_end(Text *text, JsonWriter *json)
{
    json_end(json);
    text->bytes[--text->size] = '\0'; /* the newline */
    return text->bytes;
}

const char *point_skipped(Arena *arena, const Sweep *sweep, uint32_t index, const Point *screened)
{
    Text text = {.arena = arena};
    JsonWriter *json = point_begin(&text, sweep, index);
    json_bool(json, "skipped", true);
    json_uint(json, "screening_bound", screened->screening_bound);
    json_uint(json, "lower_bound", screened->screening_bound);
    if (screened->has_cost)
        json_real(json, "cost", screened->cost, COST_DECIMALS);
    return point_end(&text, json);
}

static void read_results(Arena *arena, const Sweep *sweep, const Json *json, Point *point)
{
    const Json *results = json_get(json, "results"), *longest = json;
    uint32_t i = 0;
    uint64_t most = 0;
    point->has_model = true;
    point->input_cycles = NEW_ARRAY(arena, uint64_t, sweep->inputs.count);
    for (const Json *r = results ? results->first : json; r && i < sweep->inputs.count;
         r = r->next) {
        uint64_t cycles = 0;
        saved_cycles(r, &cycles);
        point->input_cycles[i++] = cycles;
        longest = cycles > most ? r : longest;
        most = MAX(most, cycles);
        bool rewritten = json_get(r, "optimization") != NULL;
        point->has_caveats |= json_get(r, "caveats") && rewritten;
        point->is_assumed |= json_get(r, "caveats") && !rewritten;
        point->forbids_overlap |= json_get(r, "no_pipeline") && json_get(r, "loops");
        point->has_model &= json_get(r, "model") != NULL;
        point->model += json_get_uint(json_get(r, "model"), "cycles");
        point->bundles += json_get_uint(r, "bundles");
        point->stall_cycles += json_get_uint(r, "stall_cycles");
        point->scratch_peak = MAX(point->scratch_peak, json_get_uint(r, "scratch_peak"));
    }
    const char *pool = json_get_string(longest, "bottleneck");
    if (pool) {
        point->bottleneck = arena_strdup(arena, pool);
        point->utilization = json_get_real(saved_pool(longest, pool), "utilization");
    }
}

Point point_read(Arena *arena, const Sweep *sweep, const Json *json)
{
    const char *error = json_get_string(json, "error");
    uint64_t cycles = 0;
    bool measured = json_get(json, "optimal") && saved_cycles(json, &cycles);
    const Json *cost = json_get(json, "cost");
    if (cost && cost->kind != JSON_NUMBER)
        return (Point){0};
    Point point = {
        .state = error                            ? POINT_FAILED
                 : json_get_bool(json, "skipped") ? POINT_SKIPPED
                 : measured                       ? POINT_MEASURED
                                                  : POINT_PENDING,
        .cycles = cycles,
        .lower_bound = saved_bound(json),
        .optimal = json_get_bool(json, "optimal"),
        .has_cost = cost != NULL,
        .cost = json_get_real(json, "cost"),
        .screening_bound = json_get_uint(json, "screening_bound"),
        .error = arena_strdup_or_null(arena, error),
        .status = json_get_uint(json, "status") == 2 ? 2 : 1,
    };
    if (point.state == POINT_MEASURED)
        read_results(arena, sweep, json, &point);
    Text text = {.arena = arena_child(arena)};
    json_copy(json_writer(&text, 0), NULL, json);
    point.json = arena_strndup(arena, text.bytes, strcspn(text_string(&text), "\n"));
    arena_free(text.arena);
    return point;
}

Point point_parse(Arena *arena, const Sweep *sweep, const char *text)
{
    Arena *tmp = arena_child(arena);
    const Json *json =
        json_parse(tmp, &(Source){.name = "", .text = text, .size = strlen(text)}, diags_new(tmp));
    Point point = json ? point_read(arena, sweep, json) : (Point){0};
    arena_free(tmp);
    return point;
}

bool point_rules_out(const Point *measured, const Point *screened)
{
    return measured->cycles < screened->screening_bound &&
           (!screened->has_cost || (measured->has_cost && measured->cost <= screened->cost));
}

static int by_cost_then_cycles(const void *left, const void *right)
{
    const Point *a = *(const Point *const *)left, *b = *(const Point *const *)right;
    if (a->cost != b->cost)
        return a->cost < b->cost ? -1 : 1;
    return a->cycles != b->cycles ? (a->cycles < b->cycles ? -1 : 1) : a < b ? -1 : 1;
}

static void find_front(Sweep *sweep)
{
    Point **priced = NEW_ARRAY(sweep->arena, Point *, sweep->count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < sweep->count; i++)
        if (sweep->points[i].state == POINT_MEASURED && sweep->points[i].has_cost)
            priced[count++] = &sweep->points[i];
    qsort(priced, count, sizeof *priced, by_cost_then_cycles);
    const Point *last = NULL;
    for (uint32_t i = 0; i < count; i++) {
        Point *point = priced[i];
        point->pareto = !last || point->cycles < last->cycles ||
                        (point->cycles == last->cycles && point->cost == last->cost);
        if (point->pareto) {
            PUSH(sweep->arena, &sweep->front, (uint32_t)(point - sweep->points));
            last = point;
        }
    }
}

bool sweep_costs_vary(const Sweep *sweep)
{
    for (uint32_t i = 0; i < sweep->count && sweep->front.count; i++)
        if (sweep->points[i].has_cost &&
            sweep->points[i].cost != sweep->points[sweep->front.items[0]].cost)
            return true;
    return false;
}

static bool is_ruled_out(const Sweep *sweep, const Point *point)
{
    bool out = point_rules_out(&sweep->points[sweep->best], point);
    for (uint32_t i = 0; i < sweep->front.count && !out; i++)
        out = point_rules_out(&sweep->points[sweep->front.items[i]], point);
    return out;
}

void sweep_conclude(Sweep *sweep)
{
    const Point *best = NULL;
    for (const Point *p = sweep->points; p < sweep->points + sweep->count; p++)
        if (p->state == POINT_MEASURED && (!best || p->cycles < best->cycles ||
                                           (p->cycles == best->cycles && p->cost < best->cost)))
            best = p;
    sweep->best = best ? (uint32_t)(best - sweep->points) : NONE;
    find_front(sweep);
    for (uint32_t i = 0; i < sweep->count; i++) {
        Point *point = &sweep->points[i];
        if (sweep->best_only && best && point->state != POINT_PENDING && point != best &&
            !point->pareto && is_ruled_out(sweep, point)) {
            Arena *tmp = arena_child(sweep->arena);
            *point = point_parse(sweep->arena, sweep, point_skipped(tmp, sweep, i, point));
            arena_free(tmp);
        }
        sweep->tally[point->state]++;
    }
}
