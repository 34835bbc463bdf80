#include "sched/views/why.h"

#include <string.h>

enum { MOST_ANSWERS = 8, MOST_COMPARED = 5000 };

static bool goes_by(const char *id, const char *name)
{
    size_t length = strlen(name);
    return strncmp(id, name, length) == 0 && (!id[length] || id[length] == '#');
}

/* A copy whose nodes are named by their ids, so that a sentence says which one it means. */
static const Graph *with_ids(Arena *arena, const Graph *graph, const char **ids)
{
    Graph *copy = COPY_ARRAY(arena, graph, 1);
    copy->nodes.items = COPY_ARRAY(arena, graph->nodes.items, graph->nodes.count);
    for (uint32_t v = 0; v < graph->nodes.count; v++)
        copy->nodes.items[v].name = ids[v];
    return copy;
}

struct RegionWhy {
    const Graph *graph; /* named by ids */
    const Why *all;
    const char *title;
};

const RegionWhy *why_of_region(Arena *arena, const Result *result, uint32_t index, const char **ids)
{
    const ScheduledRegion *region = &result->regions.items[index];
    RegionWhy *why = NEW(arena, RegionWhy);
    why->graph = with_ids(arena, region->graph, ids);
    why->all = schedule_why(arena, why->graph, region->cycle, region->choice, region->ii);
    why->title = result->regions.count > 1 ? region_title(arena, result, index) : NULL;
    return why;
}

Answer why_answer(Arena *arena, const RegionWhy *region, uint32_t node)
{
    const Node *nodes = region->graph->nodes.items;
    Why why = region->all[node];
    return (Answer){nodes[node].name,
                    why.input ? nodes[why.input->from].name : NULL,
                    why_sentence(arena, region->graph, region->all, node),
                    region->title,
                    {region->graph->source, nodes[node].line, 0},
                    why};
}

typedef struct {
    const Result *result;
    const char *name;
    Window window;
    uint32_t found;
} Question;

static void ask_region(Arena *arena, Question *q, uint32_t p, const char **ids, Answers *answers)
{
    const ScheduledRegion *region = &q->result->regions.items[p];
    const RegionWhy *why = NULL;
    for (uint32_t v = 0; region->cycle && v < region->graph->nodes.count; v++) {
        if (!goes_by(ids[v], q->name) || !window_holds(q->window, node_cycle(q->result, region, v)))
            continue;
        if (q->found++ >= MOST_ANSWERS) {
            answers->left_out++;
            continue;
        }
        if (!why)
            why = why_of_region(arena, q->result, p, ids);
        PUSH(arena, &answers->list, why_answer(arena, why, v));
    }
}

bool why_ask(Arena *arena, const Result *result, const char *name, Window window, Answers *answers,
             Diags *diags)
{
    const char ***ids = node_ids(arena, result);
    Question question = {result, name, window, 0};
    /* C uses a name in many places, so those that run most come first. */
    uint64_t *keys = NEW_ARRAY(arena, uint64_t, result->regions.count);
    for (uint32_t p = 0; result->source->map && p < result->regions.count; p++)
        keys[p] = ~result->regions.items[p].executions;
    const uint32_t *order = sorted_indices(arena, keys, result->regions.count);
    for (uint32_t i = 0; i < result->regions.count; i++)
        ask_region(arena, &question, order[i], ids[order[i]], answers);
    if (question.found)
        return true;
    if (!window_is_whole(window))
        return diag_unreadable(diags, (Location){result->source, 0, 0},
                               "no operation in those cycles is called '%s'", name);
    Strings names = {0};
    for (uint32_t p = 0; p < result->regions.count; p++) {
        uint32_t count = region_graph(&result->regions.items[p])->nodes.count;
        for (uint32_t v = 0; v < count && names.count < MOST_COMPARED; v++) {
            const char *mark = strrchr(ids[p][v], '#');
            if (!mark || strcmp(mark, "#1") == 0)
                PUSH(arena, &names,
                     mark ? arena_strndup(arena, ids[p][v], (size_t)(mark - ids[p][v]))
                          : ids[p][v]);
        }
    }
    diag_unreadable(diags, (Location){result->source, 0, 0}, "no operation is called '%s'", name);
    diag_remedy(diags, "'vliw schedule --json' lists their ids");
    return diag_suggest(diags, name, names.items, names.count);
}

const char *slack_sentence(Arena *arena, const Why *why)
{
    if (why->total_slack == 0)
        return "It has no slack: any later, and the schedule would be longer.";
    if (why->slack == why->total_slack)
        return arena_printf(arena, "Given a free slot, it could issue %s later at no cost.",
                            counted(arena, why->slack, "cycle"));
    return arena_printf(
        arena, "Given free slots, it could issue %s later, if what depends on it moved too.",
        counted(arena, why->total_slack, "cycle"));
}

void write_answers(Text *out, Style style, const Result *result, const Answers *answers)
{
    for (uint32_t i = 0; i < answers->list.count; i++) {
        const Answer *answer = &answers->list.items[i];
        text_puts(out, "\n");
        paint(out, style, COLOR_BOLD, "%s", answer->id);
        if (answer->at.line && result_has_lines(result))
            paint(out, style, COLOR_FAINT, ", %s", line_name(out->arena, result, answer->at.line));
        if (answer->region)
            paint(out, style, COLOR_FAINT, ", counting from the start of the %s", answer->region);
        if (result->stall_cycles)
            paint(out, style, COLOR_FAINT, ", not counting stalls");
        text_puts(out, "\n  ");
        write_wrapped(out, style, 2, answer->sentence);
        text_puts(out, "  ");
        write_wrapped(out, style, 2, slack_sentence(out->arena, &answer->why));
    }
    if (answers->left_out)
        text_printf(out, "\n%s more share the name. Ask for one by its number, or with --cycles.\n",
                    with_commas(out->arena, answers->left_out));
}

void json_answers(JsonWriter *json, const Answers *answers)
{
    static const char *const kinds[] = {[WHY_FIRST] = "first",
                                        [WHY_INPUT] = "input",
                                        [WHY_ENGINE] = "engine",
                                        [WHY_HELD_BACK] = "held_back"};
    json_array(json, "why");
    for (uint32_t i = 0; i < answers->list.count; i++) {
        const Answer *answer = &answers->list.items[i];
        json_object(json, NULL);
        json_string(json, "id", answer->id);
        json_line(json, answer->at.source, answer->at.line);
        if (answer->region)
            json_string(json, "within", answer->region);
        json_uint(json, "cycle", answer->why.cycle);
        json_string(json, "cause", kinds[answer->why.kind]);
        json_uint(json, "ready", answer->why.ready);
        json_string(json, "waited_for", answer->waited_for);
        if (answer->why.blocked_by)
            json_string(json, "blocked_by", answer->why.blocked_by);
        json_uint(json, "slack", answer->why.slack);
        json_uint(json, "total_slack", answer->why.total_slack);
        json_string(json, "sentence", answer->sentence);
        json_end(json);
    }
    json_end(json);
    json_uint(json, "why_left_out", answers->left_out);
}
