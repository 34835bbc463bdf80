/* The data of the HTML report. Long lists go column by column, with cycles and indices as
 * differences, because those compress to almost nothing. */
#include <string.h>

#include "sched/views/access.h"
#include "sched/views/buffers.h"
#include "sched/views/page.h"
#include "sched/views/repacking.h"
#include "sched/views/result_json.h"
#include "sched/views/roofline.h"
#include "sched/views/walkthrough_output.h"
#include "sched/views/why.h"
#include "sim/program/format.h"
#include "sim/program/slot_text.h"

enum { MOST_SITES = 12, MOST_WHOLE_SOURCE_LINES = 5000, LONGEST_LINE = 240 };

/* An array with `value` for each `i` below `count`. */
#define COLUMN(json, key, count, write, value) \
    do {                                       \
        json_array(json, key);                 \
        for (uint32_t i = 0; i < (count); i++) \
            write(json, NULL, value);          \
        json_end(json);                        \
    } while (0)

static void write_levels(JsonWriter *json, const char *key, Levels levels, uint64_t start)
{
    const Level *at = levels.items;
    json_object(json, key);
    COLUMN(json, "wait", levels.count, json_uint, at[i].cycle - (i ? at[i - 1].cycle : start));
    COLUMN(json, "value", levels.count, json_uint, at[i].value);
    json_end(json);
}

static void write_stretches(JsonWriter *json, const char *key, Stretches stretches, uint64_t start)
{
    const Stretch *at = stretches.items;
    json_object(json, key);
    COLUMN(json, "wait", stretches.count, json_uint, at[i].start - (i ? at[i - 1].start : start));
    COLUMN(json, "length", stretches.count, json_uint, at[i].end - at[i].start);
    COLUMN(json, "part", stretches.count, json_int, (int32_t)at[i].region);
    json_end(json);
}

static void write_issues(JsonWriter *json, const Recording *r)
{
    const Issue *at = r->issues.items;
    uint32_t count = r->issues.count;
    json_object(json, "issues");
    COLUMN(json, "wait", count, json_uint, at[i].cycle - (i ? at[i - 1].cycle : r->start));
    COLUMN(json, "length", count, json_uint, at[i].length);
    COLUMN(json, "seat", count, json_uint, at[i].slot_index);
    COLUMN(json, "iteration", count, json_uint, at[i].iteration);
    COLUMN(json, "step", count, json_int, (int64_t)at[i].operation - (i ? at[i - 1].operation : 0));
    json_end(json);
}

static void write_links(JsonWriter *json, const Recording *r)
{
    const Link *at = r->links.items;
    json_object(json, "links");
    COLUMN(json, "step", r->links.count, json_uint, at[i].to - (i ? at[i - 1].to : 0));
    COLUMN(json, "back", r->links.count, json_uint, at[i].to - at[i].from);
    COLUMN(json, "memory", r->links.count, json_uint, at[i].memory);
    json_end(json);
}

static Answer *answers_of(Arena *arena, const Recording *r)
{
    const Result *result = r->facts->result;
    Answer *answers = NEW_ARRAY(arena, Answer, r->operations.count);
    const RegionWhy **regions = NEW_ARRAY(arena, const RegionWhy *, result->regions.count);
    for (uint32_t i = 0; i < r->operations.count; i++) {
        uint32_t p = r->operations.items[i].region;
        if (p == NONE)
            continue;
        if (!regions[p])
            regions[p] = why_of_region(arena, result, p, r->ids[p]);
        answers[i] = why_answer(arena, regions[p], r->operations.items[i].node);
    }
    return answers;
}

static void write_answer_columns(Arena *arena, JsonWriter *json, const Recording *r)
{
    const Answer *at = answers_of(arena, r);
    uint32_t count = r->operations.count;
    COLUMN(json, "why", count, json_string, at[i].sentence);
    COLUMN(json, "leeway", count, json_string,
           at[i].sentence ? slack_sentence(arena, &at[i].why) : NULL);
    COLUMN(json, "slack", count, json_uint, at[i].why.total_slack);
    COLUMN(json, "waited", count, json_uint, at[i].why.cycle - at[i].why.ready);
}

/* A program in JSON is not written to be read, so its bundles stand in for its lines. */
static bool listed_by_bundle(const Result *result)
{
    return result->kind == INPUT_PROGRAM && program_is_json(result->source);
}

static void write_operations(Arena *arena, JsonWriter *json, const Recording *r)
{
    const Operation *at = r->operations.items;
    uint32_t count = r->operations.count;
    bool by_bundle = listed_by_bundle(r->facts->result);
    json_object(json, "operations");
    COLUMN(json, "id", count, json_string, at[i].id);
    COLUMN(json, "op", count, json_string, at[i].op);
    COLUMN(json, "text", count, json_string,
           at[i].slot ? slot_string(arena, r->facts->result->program, at[i].slot) : NULL);
    COLUMN(json, "engine", count, json_uint, at[i].engine);
    COLUMN(json, "line", count, json_uint, by_bundle ? at[i].bundle + 1 : at[i].line);
    COLUMN(json, "latency", count, json_uint, at[i].latency);
    COLUMN(json, "part", count, json_int, (int32_t)at[i].region);
    COLUMN(json, "overhead", count, json_uint, at[i].overhead);
    COLUMN(json, "critical", count, json_uint, at[i].on_critical_path);
    write_answer_columns(arena, json, r);
    json_end(json);
}

static void write_recording(Arena *arena, JsonWriter *json, const Recording *r)
{
    const Machine *machine = r->facts->result->machine;
    json_object(json, "recording");
    json_uint(json, "start", r->start);
    json_uint(json, "end", r->end);
    json_bool(json, "cut", r->cut);
    json_array(json, "engines");
    for (uint32_t e = 0; e < machine->engine_count; e++) {
        json_object(json, NULL);
        json_string(json, "name", machine->engines[e].name);
        json_uint(json, "slots", machine->engines[e].slots);
        json_uint(json, "seats", r->drawn_slots[e]);
        write_levels(json, "busy", r->busy[e], r->start);
        json_end(json);
    }
    json_end(json);
    json_array(json, "resources");
    for (uint32_t s = machine->engine_count; s < resource_count(machine); s++) {
        json_object(json, NULL);
        json_string(json, "name", resource_name(machine, s));
        json_uint(json, "units", resource_units(machine, s));
        write_levels(json, "busy", r->busy[s], r->start);
        json_end(json);
    }
    json_end(json);
    write_levels(json, "live", r->live, r->start);
    write_stretches(json, "parts", r->regions, r->start);
    write_stretches(json, "stalls", r->stalls, r->start);
    write_issues(json, r);
    write_links(json, r);
    write_operations(arena, json, r);
    json_end(json);
}

static void write_files(JsonWriter *json, const SourceMap *map)
{
    json_array(json, "files");
    for (uint32_t i = 0; map && map->names_files && i < map->files.count; i++) {
        json_object(json, NULL);
        json_string(json, "path", map->files.items[i].name);
        json_string(json, "name", source_short_name(map, i));
        json_uint(json, "first", map->files.items[i].line);
        json_end(json);
    }
    json_end(json);
}

/* Of a long source, only the lines that the recording refers to. */
static void write_source(Arena *arena, JsonWriter *json, const Recording *r)
{
    Strings lines = {0};
    for (const char *text = r->facts->result->source->text; *text; text += *text == '\n') {
        PUSH(arena, &lines, text);
        text += strcspn(text, "\n");
    }
    bool *used = NEW_ARRAY(arena, bool, lines.count + 1);
    for (uint32_t i = 0; i < r->operations.count; i++)
        used[MIN(r->operations.items[i].line, lines.count)] = true;
    Words numbers = {0};
    Strings texts = {0};
    for (uint32_t line = 1; line <= lines.count; line++) {
        if (lines.count > MOST_WHOLE_SOURCE_LINES && !used[line])
            continue;
        const char *text = lines.items[line - 1];
        size_t length = strcspn(text, "\n"), kept = MIN(length, LONGEST_LINE);
        while (kept > 0 && kept < length && !utf8_length(text + kept, length - kept))
            kept--;
        PUSH(arena, &numbers, line);
        PUSH(arena, &texts,
             arena_printf(arena, "%.*s%s", (int)kept, text, kept < length ? "…" : ""));
    }
    json_object(json, "source");
    json_words(json, "line", numbers.items, numbers.count);
    json_strings(json, "text", texts);
    write_files(json, r->facts->result->source->map);
    json_end(json);
}

static void write_pictures(Arena *arena, JsonWriter *json, const Page *page)
{
    /* The page shows the widest that fits, so that its text keeps its size. */
    static const int widths[] = {ROOFLINE_WIDTH, 560, 430, 330};
    json_array(json, "rooflines");
    for (size_t i = 0; page->roofline && i < COUNT_OF(widths); i++) {
        Text svg = {.arena = arena};
        roofline_svg(&svg, page->roofline, page->facts->title, widths[i]);
        json_string(json, NULL, text_string(&svg));
    }
    json_end(json);
    json_object(json, "graph");
    json_string(json, "svg", page->graph_svg);
    json_string(json, "note", page->graph_note);
    COLUMN(json, "ids", page->graph_svg ? page->drawing->graph->nodes.count : 0, json_string,
           page->drawing->ids[i]);
    json_end(json);
}

void json_page(Arena *arena, JsonWriter *json, const Page *page)
{
    const Facts *facts = page->facts;
    const Result *result = facts->result;
    json_string(json, "verdict", facts->verdict);
    json_string(json, "check", facts->check);
    Text outcome = {.arena = arena};
    write_c_outcome(&outcome, PLAIN_STYLE, result);
    json_string(json, "outcome", text_string(&outcome));
    json_string(json, "scope", facts->scope);
    json_string(json, "repacking", result->repacked ? repacking_text(arena, result) : NULL);
    json_bool(json, "loop_graph", facts->loop_graph);
    json_strings(json, "working", facts->loop_graph ? (Strings){0} : result->bounds.working);
    COLUMN(json, "part_titles", result->regions.count, json_string, region_title(arena, result, i));
    COLUMN(json, "part_ii", result->regions.count, json_uint, result->regions.items[i].ii);
    COLUMN(json, "pool_names", result->pools.count, json_string, result->pools.items[i].name);
    COLUMN(json, "pool_busy", result->pools.count, json_string,
           percent(arena, pool_utilization(facts, i)));
    json_object(json, "result");
    json_result(arena, json, facts);
    json_end(json);
    if (page->steps)
        json_walkthrough(json, page->steps);
    if (page->memory) {
        json_object(json, "memory");
        json_access(arena, json, &page->memory->summary, MOST_SITES);
        json_reuse(json, page->memory);
        json_end(json);
    }
    Text buffers = {.arena = arena};
    write_buffers(&buffers, PLAIN_STYLE, result, page->printed);
    json_string(json, "buffers", buffers.size ? text_string(&buffers) : NULL);
    write_pictures(arena, json, page);
    if (!listed_by_bundle(result))
        write_source(arena, json, page->recording);
    write_recording(arena, json, page->recording);
}
