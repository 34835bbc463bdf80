/* Viewers drop events silently unless times are whole numbers, the slices of a track do not
 * overlap, and each end of an arrow follows the slice that it binds to. */
#include "sched/views/perfetto.h"

#include "sim/program/slot_text.h"

enum { PROCESS = 1, REGIONS_TRACK = 2, STALLS_TRACK = 3, FIRST_SLOT_TRACK = 10 };

typedef struct {
    Arena *arena;
    JsonWriter *json;
    const Recording *recording;
    const Result *result;
    uint32_t first_track[MAX_ENGINES];
} PerfettoWriter;

static void begin_event(PerfettoWriter *t, const char *phase, const char *name, uint32_t track,
                        uint64_t cycle)
{
    json_object(t->json, NULL);
    json_string(t->json, "ph", phase);
    json_string(t->json, "name", name);
    json_uint(t->json, "pid", PROCESS);
    json_uint(t->json, "tid", track);
    json_uint(t->json, "ts", cycle);
}

static void begin_event_args(PerfettoWriter *t, const char *phase, const char *name, uint32_t track,
                             uint64_t cycle)
{
    begin_event(t, phase, name, track, cycle);
    json_object(t->json, "args");
}

static void end_event_args(PerfettoWriter *t)
{
    json_end(t->json);
    json_end(t->json);
}

static void name_track(PerfettoWriter *t, uint32_t track, const char *name)
{
    begin_event_args(t, "M", "thread_name", track, 0);
    json_string(t->json, "name", name);
    end_event_args(t);
    begin_event_args(t, "M", "thread_sort_index", track, 0);
    json_uint(t->json, "sort_index", track);
    end_event_args(t);
}

static void name_slots(PerfettoWriter *t)
{
    const Machine *machine = t->result->machine;
    begin_event_args(t, "M", "process_name", 0, 0);
    json_string(t->json, "name", t->recording->facts->title);
    end_event_args(t);
    for (uint32_t e = 0, track = FIRST_SLOT_TRACK; e < machine->engine_count; e++) {
        t->first_track[e] = track;
        for (uint32_t slot_index = 0; slot_index < t->recording->drawn_slots[e]; slot_index++)
            name_track(t, track++,
                       arena_printf(t->arena, "%s %u", machine->engines[e].name, slot_index));
    }
}

static void write_stretches(PerfettoWriter *t, Stretches stretches, uint32_t track,
                            const char *title)
{
    if (stretches.count)
        name_track(t, track, title);
    for (uint32_t i = 0; i < stretches.count; i++) {
        Stretch s = stretches.items[i];
        begin_event(t, "X",
                    s.region == NONE ? "stall" : region_title(t->arena, t->result, s.region), track,
                    s.start);
        json_uint(t->json, "dur", s.end - s.start);
        json_string(t->json, "cat", s.region == NONE ? "stall" : "part");
        json_end(t->json);
    }
}

static uint32_t track_of(const PerfettoWriter *t, const Issue *issue)
{
    return t->first_track[t->recording->operations.items[issue->operation].engine] +
           issue->slot_index;
}

static void write_slice(PerfettoWriter *t, const Issue *issue, const char *text)
{
    const Operation *operation = &t->recording->operations.items[issue->operation];
    /* Viewers colour and add up slices by name, so a program's go by their kind. */
    begin_event(t, "X", operation->slot ? operation->op : operation->id, track_of(t, issue),
                issue->cycle);
    json_uint(t->json, "dur", issue->length);
    json_string(t->json, "cat", "operation");
    json_object(t->json, "args");
    json_string(t->json, "id", operation->id);
    if (text)
        json_string(t->json, "text", text);
    if (operation->line)
        json_line(t->json, t->result->source, operation->line);
    json_uint(t->json, "latency", operation->latency);
    if (issue->iteration)
        json_uint(t->json, "iteration", issue->iteration - 1);
    if (operation->overhead)
        json_bool(t->json, "overhead", true);
    if (operation->on_own_chain)
        json_bool(t->json, "critical", true);
    if (operation->on_critical_path)
        json_bool(t->json, "on_critical_path", true);
    end_event_args(t);
}

static void write_arrow_end(PerfettoWriter *t, const Issue *issue, uint32_t link, bool head)
{
    begin_event(t, head ? "f" : "s", t->recording->links.items[link].memory ? "memory" : "value",
                track_of(t, issue), issue->cycle);
    json_string(t->json, "cat", "dependence");
    json_uint(t->json, "id", link + 1);
    if (head)
        json_string(t->json, "bp", "e"); /* binds it to this slice, and not to the next */
    json_end(t->json);
}

static void write_issues(PerfettoWriter *t)
{
    const Recording *r = t->recording;
    const char **texts = NEW_ARRAY(t->arena, const char *, r->operations.count);
    for (uint32_t i = 0; t->result->program && i < r->operations.count; i++)
        texts[i] = slot_string(t->arena, t->result->program, r->operations.items[i].slot);
    uint64_t *tails = NEW_ARRAY(t->arena, uint64_t, r->links.count);
    for (uint32_t i = 0; i < r->links.count; i++)
        tails[i] = r->links.items[i].from;
    const uint32_t *by_tail = sorted_indices(t->arena, tails, r->links.count);

    for (uint32_t i = 0, in = 0, out = 0; i < r->issues.count; i++) {
        const Issue *issue = &r->issues.items[i];
        write_slice(t, issue, texts[issue->operation]);
        for (; in < r->links.count && r->links.items[in].to == i; in++)
            write_arrow_end(t, issue, in, true);
        for (; out < r->links.count && tails[by_tail[out]] == i; out++)
            write_arrow_end(t, issue, by_tail[out], false);
    }
}

static void write_counter(PerfettoWriter *t, const char *name, const char *unit, Levels levels,
                          double scale)
{
    for (uint32_t i = 0; i < levels.count; i++) {
        begin_event_args(t, "C", name, 0, levels.items[i].cycle);
        json_real(t->json, unit, levels.items[i].value * scale, 2);
        end_event_args(t);
    }
}

void json_perfetto(Arena *arena, JsonWriter *json, const Recording *recording)
{
    PerfettoWriter t = {arena_child(arena), json, recording, .result = recording->facts->result};
    const Machine *machine = t.result->machine;
    json_object(json, "otherData");
    json_string(json, "title", recording->facts->title);
    json_string(json, "verdict", recording->facts->verdict);
    json_string(json, "time", "a microsecond stands for a cycle");
    json_end(json);
    json_array(json, "traceEvents");
    name_slots(&t);
    write_stretches(&t, recording->regions, REGIONS_TRACK, "blocks and loops");
    write_stretches(&t, recording->stalls, STALLS_TRACK, "stalls");
    write_issues(&t);
    for (uint32_t e = 0; e < resource_count(machine); e++)
        write_counter(&t, arena_printf(t.arena, "%s utilization", resource_name(machine, e)),
                      "percent", recording->busy[e], 100.0 / MAX(resource_units(machine, e), 1));
    write_counter(&t, "live scratch", "words", recording->live, 1);
    json_end(json);
    arena_free(t.arena);
}
