#include "sched/views/drawing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sched/views/escape.h"
#include "sched/views/labels.h"
#include "sched/views/palette.h"
#include "sched/views/terminal.h"
#include "sim/support/map.h"

enum { PLEASANT_NODES = 120, LONGEST_LABEL = 40 };

enum { LONGEST_HEADING = 120 };

#define CRITICAL_COLOR "#b2182b"
#define OWN_CHAIN_COLOR "#1c1c1c"

uint32_t busiest_region(const Result *result)
{
    uint32_t best = 0;
    uint64_t most = 0;
    for (uint32_t p = 0; p < result->regions.count; p++) {
        const ScheduledRegion *region = &result->regions.items[p];
        uint64_t cycles = region->executions * (region->ii ? region->ii : region->length);
        if (cycles > most) {
            most = cycles;
            best = p;
        }
    }
    return best;
}

/* What tells which scheduled nodes may do the work of an essential one. */
static uint64_t work_key(const Result *result, const ScheduledRegion *region, const Graph *graph,
                         uint32_t v)
{
    uint32_t origin = graph->nodes.items[v].origin;
    if (!region->insts)
        return origin;
    return graph == region->essential ? region->insts[v]
                                      : result->program->origins.items[origin].inst;
}

uint32_t *scheduled_nodes(Arena *arena, const Result *result, const ScheduledRegion *region)
{
    const Graph *essential = region->essential, *scheduled = region_graph(region);
    uint32_t *nodes = NEW_ARRAY(arena, uint32_t, essential->nodes.count);
    if (scheduled == essential) {
        for (uint32_t v = 0; v < essential->nodes.count; v++)
            nodes[v] = v;
        return nodes;
    }
    /* Nodes with equal keys pair off in order. */
    Map first = {.arena = arena_child(arena)};
    uint32_t *next = NEW_ARRAY(first.arena, uint32_t, scheduled->nodes.count);
    for (uint32_t v = scheduled->nodes.count; v-- > 0;) {
        if (scheduled->nodes.items[v].overhead)
            continue;
        uint32_t *head = map_at(&first, work_key(result, region, scheduled, v));
        next[v] = *head;
        *head = v;
    }
    for (uint32_t v = 0; v < essential->nodes.count; v++) {
        uint32_t *head = map_at(&first, work_key(result, region, essential, v));
        nodes[v] = *head;
        *head = *head == NONE ? NONE : next[*head];
    }
    arena_free(first.arena);
    return nodes;
}

static const ScheduledRegion *drawn_region(const Drawing *drawing)
{
    return &drawing->facts->result->regions.items[drawing->region];
}

static Chain chain_of(Arena *arena, const ScheduledRegion *region, ChainKind kind)
{
    return (Chain){kind, chain_nodes(arena, region, kind)};
}

Drawing drawing_of(Arena *arena, const Facts *facts, uint32_t region)
{
    const ScheduledRegion *p = &facts->result->regions.items[region];
    const Graph *graph = p->essential;
    uint32_t count = graph->nodes.count;
    bool recurrent = p->loop.recurrence_ii > p->loop.resource_ii;
    Drawing drawing = {.facts = facts,
                       .region = region,
                       .graph = graph,
                       .ids = NEW_ARRAY(arena, const char *, count),
                       .scheduled = scheduled_nodes(arena, facts->result, p),
                       .engine = NEW_ARRAY(arena, uint32_t, count),
                       .critical = chain_of(arena, p, critical_path_in(facts->result, p)),
                       .own = chain_of(arena, p, recurrent ? CHAIN_RECURRENCE : CHAIN_ALL_LONGEST),
                       .cycle = NEW_ARRAY(arena, uint64_t, count),
                       .in_run = facts->result->regions.count == 1 && run_follows_schedule(facts),
                       .window = WHOLE_WINDOW};
    const char **ids = node_ids(arena, facts->result)[region];
    for (uint32_t v = 0; v < count; v++) {
        const Node *node = &graph->nodes.items[v];
        uint32_t scheduled = drawing.scheduled[v];
        bool placed = scheduled != NONE && p->cycle;
        drawing.ids[v] = scheduled != NONE
                             ? ids[scheduled]
                             : arena_printf(arena, "%s@%u", node->name ? node->name : "op", v);
        drawing.engine[v] =
            placed ? region_engine(p, scheduled) : class_engine(node_class(graph, v), 0);
        drawing.cycle[v] = placed ? p->cycle[scheduled] : NO_CYCLE;
    }
    drawing.labels = distinct_labels(arena, drawing.ids, count, LONGEST_LABEL);
    return drawing;
}

void drawing_crop(Drawing *drawing, const RunCycles *run, Window window)
{
    drawing->window = window;
    drawing->in_run |= run != NULL;
    for (uint32_t v = 0; v < drawing->graph->nodes.count; v++) {
        uint32_t scheduled = drawing->scheduled[v];
        if (drawing->cycle[v] == NO_CYCLE)
            continue;
        if (run)
            drawing->cycle[v] = run->first[drawing->region][scheduled];
        else if (!window_holds(
                     window, node_cycle(drawing->facts->result, drawn_region(drawing), scheduled)))
            drawing->cycle[v] = NO_CYCLE;
    }
}

static bool shows(const Drawing *drawing, uint32_t v)
{
    return window_is_whole(drawing->window) || drawing->cycle[v] != NO_CYCLE;
}

static bool shows_edge(const Drawing *drawing, const Edge *edge)
{
    return shows(drawing, edge->from) && shows(drawing, edge->to);
}

static bool links(const Drawing *drawing, Chain chain, const Edge *edge)
{
    return chain.holds[edge->from] && chain.holds[edge->to] &&
           chain_has_edge(drawn_region(drawing), chain.kind, edge);
}

/* The attributes of a node or an edge that lies on either chain. */
static const char *outline(bool critical, bool own)
{
    return critical ? " color=\"" CRITICAL_COLOR "\" penwidth=2"
           : own    ? " color=\"" OWN_CHAIN_COLOR "\" penwidth=2"
                    : "";
}

/* "cycle" always counts from the start of the run. */
static const char *cycle_text(Arena *arena, const Drawing *drawing, uint64_t cycle)
{
    return arena_printf(arena, "%s %" PRIu64, drawing->in_run ? "cycle" : "start +", cycle);
}

void drawing_size(const Drawing *drawing, uint32_t *nodes, uint32_t *edges)
{
    *nodes = *edges = 0;
    for (uint32_t v = 0; v < drawing->graph->nodes.count; v++)
        *nodes += shows(drawing, v);
    for (uint32_t i = 0; i < drawing->graph->edges.count; i++)
        *edges += shows_edge(drawing, &drawing->graph->edges.items[i]);
}

/* The nodes that show and have a cycle, by rising cycle. */
static Words nodes_by_cycle(Arena *arena, const Drawing *drawing)
{
    uint32_t count = drawing->graph->nodes.count, timed = 0;
    uint64_t *keys = NEW_ARRAY(arena, uint64_t, count);
    for (uint32_t v = 0; v < count; v++) {
        keys[v] = shows(drawing, v) ? drawing->cycle[v] : NO_CYCLE;
        timed += keys[v] != NO_CYCLE;
    }
    return (Words){sorted_indices(arena, keys, count), timed, timed};
}

Window drawing_small_window(Arena *arena, const Drawing *drawing)
{
    Words order = nodes_by_cycle(arena, drawing);
    if (order.count == 0)
        return drawing->window;
    bool by_bundle = !drawing->in_run && drawing->facts->result->regions.count > 1;
    uint64_t start = by_bundle ? drawn_region(drawing)->first_bundle : 0;
    uint64_t first = start + drawing->cycle[order.items[0]];
    uint64_t end = start + drawing->cycle[order.items[MIN(order.count - 1, PLEASANT_NODES)]];
    return (Window){first, end > first ? end - 1 : first};
}

/* A quoted name. Bytes that Graphviz would take for escapes or entities, or that a terminal would
 * obey, become "~XX". No name of ours then clashes with a user's. */
static void write_name(Text *out, const char *name)
{
    text_puts(out, "\"");
    for (size_t left = strlen(name), length; left; name += length, left -= length) {
        length = utf8_length(name, left);
        uint8_t byte = (uint8_t)*name;
        bool odd = length == 0 || byte < ' ' || strchr("\x7f\\&~%", byte) ||
                   (byte == 0xc2 && (uint8_t)name[1] < 0xa0) || !strncmp(name, "\xef\xbf", 2);
        length = odd ? 1 : length;
        if (odd)
            text_printf(out, "~%02X", byte);
        else
            text_append(out, byte == '"' ? "\\\"" : name, byte == '"' ? 2 : length);
    }
    text_puts(out, "\"");
}

/* Undoes write_name() in XML text, up to `end`. */
static void write_unescaped(Text *out, const char *text, const char *end)
{
    while (text < end) {
        Text bytes = {.arena = out->arena};
        for (; *text == '~' && strspn(text + 1, "0123456789ABCDEF") >= 2; text += 3) {
            char byte = (char)strtoul((char[]){text[1], text[2], 0}, NULL, 16);
            text_append(&bytes, &byte, 1);
        }
        if (bytes.size)
            text_puts(out, escape_xml(out->arena, text_string(&bytes)));
        else
            text_append(out, text++, 1);
    }
}

void write_svg_as_typed(Text *out, const char *svg)
{
    for (const char *title; (title = strstr(svg, "<title>"));) {
        title += strlen("<title>");
        text_append(out, svg, (size_t)(title - svg));
        svg = title + strcspn(title, "<");
        if (strncmp(title, "~cycle ", strlen("~cycle ")) != 0) /* the ruler needs no tooltips */
            write_unescaped(out, title, svg);
    }
    text_puts(out, svg);
}

/* Text inside one of Graphviz's HTML-like labels, where a backslash still starts an escape. */
static const char *label_text(Arena *arena, const char *text, size_t width)
{
    Text out = {.arena = arena};
    for (const char *c = escape_xml(arena, cut_in_middle(arena, text, width)); *c; c++)
        text_append(&out, *c == '\\' ? "\\\\" : c, *c == '\\' ? 2 : 1);
    return out.size ? out.bytes : " ";
}

static void write_chain_key(Text *out, const char *color, const char *name, uint64_t cycles)
{
    text_printf(out, "      <td border=\"2\" color=\"%s\">%s: %s</td>\n", color, name,
                with_commas(out->arena, cycles));
}

static void write_chain_keys(Text *out, const Drawing *drawing)
{
    const Facts *facts = drawing->facts;
    const ScheduledRegion *region = drawn_region(drawing);
    if (drawing->critical.kind != CHAIN_NONE)
        write_chain_key(out, CRITICAL_COLOR, facts->loop_graph ? "recurrence II" : "critical path",
                        facts->result->bounds.critical_path.cycles);
    bool shows_own = false;
    for (uint32_t v = 0; v < drawing->graph->nodes.count; v++)
        shows_own |= drawing->own.holds[v] && !drawing->critical.holds[v];
    if (!shows_own)
        return;
    if (drawing->own.kind == CHAIN_ALL_LONGEST && drawing->critical.kind == CHAIN_LONGEST)
        write_chain_key(out, OWN_CHAIN_COLOR, "as long", drawing->graph->critical_path);
    else if (drawing->own.kind == CHAIN_RECURRENCE)
        write_chain_key(out, OWN_CHAIN_COLOR, "recurrence II", region->loop.recurrence_ii);
    else
        write_chain_key(out, OWN_CHAIN_COLOR,
                        drawing->graph->loop ? "longest chain of an iteration"
                                             : "longest chain of this block",
                        drawing->graph->critical_path);
}

/* A caveat gets a row of its own, so that it is not cut off. */
static void write_verdict_rows(Text *out, const char *verdict)
{
    Arena *arena = out->arena;
    const char *caveat = strstr(verdict, " but ");
    const char *rows[] = {caveat ? arena_strndup(arena, verdict, (size_t)(caveat - verdict))
                                 : verdict,
                          caveat ? caveat + 1 : NULL};
    for (size_t i = 0; i < COUNT_OF(rows) && rows[i]; i++)
        text_printf(out, "    <tr><td>%s</td></tr>\n",
                    label_text(arena, shortened(arena, rows[i], LONGEST_HEADING), SIZE_MAX));
}

static void write_legend(Text *out, const Drawing *drawing)
{
    Arena *arena = out->arena;
    const Facts *facts = drawing->facts;
    const Machine *machine = drawing->graph->machine;
    Text title = {.arena = arena};
    text_puts(&title, facts->title);
    if (facts->result->regions.count > 1)
        text_printf(&title, ", %s", region_title(arena, facts->result, drawing->region));
    if (!window_is_whole(drawing->window))
        text_printf(&title, ", from %s %" PRIu64, drawing->in_run ? "cycle" : "bundle",
                    drawing->window.first);
    if (drawing->window.last != UINT64_MAX)
        text_printf(&title, " to %" PRIu64, drawing->window.last);
    text_printf(out,
                "  label=<<table border=\"0\"><tr><td><font point-size=\"15\"><b>%s</b></font>"
                "</td></tr>\n",
                label_text(arena, text_string(&title), LONGEST_HEADING));
    write_verdict_rows(out, facts->verdict);
    text_puts(out, "    <tr><td><table border=\"0\" cellspacing=\"4\" cellpadding=\"3\"><tr>\n");
    for (uint32_t e = 0; e < machine->engine_count; e++)
        if (facts->result->engines[e].ops)
            text_printf(out, "      <td bgcolor=\"%s\">%s × %u</td>\n", series_tint(arena, e),
                        label_text(arena, machine->engines[e].name, LONGEST_LABEL),
                        machine->engines[e].slots);
    write_chain_keys(out, drawing);
    text_puts(out, "    </tr></table></td></tr>");
    if (!drawing->in_run)
        text_printf(out, "\n    <tr><td>start + N: N cycles after %s starts%s</td></tr>",
                    drawing->graph->loop ? "an iteration" : "the block",
                    facts->result->stall_cycles ? ", not counting stalls" : "");
    text_puts(out, "</table>>;\n");
}

static void write_header(Text *out, const Drawing *drawing)
{
    const Machine *machine = drawing->graph->machine;
    Text slots = {.arena = out->arena};
    for (uint32_t e = 0; e < machine->engine_count; e++)
        text_printf(&slots, "%s%s=%u", e ? "," : "", machine->engines[e].name,
                    machine->engines[e].slots);
    text_puts(out, "digraph dependences {\n  slots=");
    write_name(out, text_string(&slots));
    text_printf(out, ";\n%s", drawing->graph->loop ? "  loop=true;\n" : "");
    text_printf(out,
                "  graph [fontname=Helvetica fontsize=11 labelloc=t pad=0.2 nodesep=0.25 "
                "ranksep=%s];\n",
                drawing->by_cycle ? "0.25" : "0.35");
    write_legend(out, drawing);
    text_puts(out, "  node [shape=box style=\"filled,rounded\" color=\"#666666\" "
                   "fontname=Helvetica fontsize=12 margin=\"0.1,0.05\"];\n"
                   "  edge [color=\"#777777\" arrowsize=0.7 fontname=Helvetica fontsize=9];\n");
}

static void write_node(Text *out, Arena *tmp, const Drawing *drawing, uint32_t v)
{
    const Node *node = &drawing->graph->nodes.items[v];
    const char *op = node_op_name(drawing->graph, v);
    text_puts(out, "  ");
    write_name(out, drawing->ids[v]);
    text_puts(out, " [engine=");
    write_name(out, node_engines_text(tmp, drawing->graph, v));
    if (op) {
        text_puts(out, " op=");
        /* A machine's own operation may have the name of one of DOT's keywords. */
        (op_is(node->op, OPF_CUSTOM) ? write_name : text_puts)(out, op);
    }
    text_printf(out, " latency=%u hold=%u fillcolor=\"%s\"%s", node->latency, node->hold,
                series_tint(tmp, drawing->engine[v]),
                outline(drawing->critical.holds[v], drawing->own.holds[v]));
    text_printf(out, " label=<<b>%s</b>%s%s<br/><font point-size=\"9\">height %u",
                label_text(tmp, drawing->labels[v], SIZE_MAX), op && node->name ? "&#160; " : "",
                op && node->name ? label_text(tmp, op, LONGEST_LABEL) : "",
                drawing->graph->height[v]);
    if (drawing->cycle[v] != NO_CYCLE && !drawing->by_cycle)
        text_printf(out, ", %s", cycle_text(tmp, drawing, drawing->cycle[v]));
    const Source *source = drawing->graph->source;
    if (node->line && source && source->map)
        text_printf(out, "<br/>%s",
                    label_text(tmp, source_line_name(tmp, source, node->line), LONGEST_LABEL));
    text_puts(out, "</font>>];\n");
}

static void write_edge(Text *out, const Drawing *drawing, const Edge *edge)
{
    text_puts(out, "  ");
    write_name(out, drawing->ids[edge->from]);
    text_puts(out, " -> ");
    write_name(out, drawing->ids[edge->to]);
    text_printf(out, " [latency=%d", edge_latency(drawing->graph, edge));
    if (edge->distance)
        text_printf(
            out, " distance=%u style=dashed label=\" +%u \"%s", edge->distance, edge->distance,
            drawing->by_cycle || drawing->graph->head[edge->from] > drawing->graph->head[edge->to]
                ? " constraint=false"
                : "");
    else if (edge->kind != EDGE_VALUE)
        text_puts(out, " style=dotted");
    /* In a window on a loop, the user may first issue for an earlier iteration. */
    if (!edge->distance && drawing->by_cycle && drawing->cycle[edge->from] != NO_CYCLE &&
        drawing->cycle[edge->from] > drawing->cycle[edge->to])
        text_puts(out, " constraint=false");
    text_puts(out,
              outline(links(drawing, drawing->critical, edge), links(drawing, drawing->own, edge)));
    text_puts(out, "];\n");
}

/* A ruler down the side pins each node to the row of its cycle. */
static void write_ranks(Text *out, const Drawing *drawing)
{
    Words order = nodes_by_cycle(out->arena, drawing);
    uint64_t previous = NO_CYCLE;
    for (uint32_t i = 0; i < order.count;) {
        uint64_t cycle = drawing->cycle[order.items[i]];
        text_printf(out,
                    "  { rank=same; \"~cycle %" PRIu64 "\" [shape=plaintext style=\"\" "
                    "fontcolor=\"#555555\" label=\"%s\"];",
                    cycle, cycle_text(out->arena, drawing, cycle));
        for (; i < order.count && drawing->cycle[order.items[i]] == cycle; i++) {
            text_puts(out, " ");
            write_name(out, drawing->ids[order.items[i]]);
        }
        text_puts(out, " }\n");
        if (previous != NO_CYCLE)
            text_printf(out,
                        "  \"~cycle %" PRIu64 "\" -> \"~cycle %" PRIu64
                        "\" [style=invis weight=100];\n",
                        previous, cycle);
        previous = cycle;
    }
}

void write_dot(Text *out, const Drawing *drawing)
{
    enum { NODES_PER_ARENA = 1024 };
    const Graph *graph = drawing->graph;
    write_header(out, drawing);
    for (uint32_t first = 0; first < graph->nodes.count; first += NODES_PER_ARENA) {
        Arena *tmp = arena_child(out->arena);
        for (uint32_t v = first; v < MIN(first + NODES_PER_ARENA, graph->nodes.count); v++)
            if (shows(drawing, v))
                write_node(out, tmp, drawing, v);
        arena_free(tmp);
    }
    for (uint32_t i = 0; i < graph->edges.count; i++)
        if (shows_edge(drawing, &graph->edges.items[i]))
            write_edge(out, drawing, &graph->edges.items[i]);
    if (drawing->by_cycle)
        write_ranks(out, drawing);
    text_puts(out, "}\n");
}

static void json_node(JsonWriter *json, const Drawing *drawing, uint32_t v)
{
    const Node *node = &drawing->graph->nodes.items[v];
    json_object(json, NULL);
    json_string(json, "id", drawing->ids[v]);
    json_string(json, "engine", drawing->graph->machine->engines[drawing->engine[v]].name);
    json_string(json, "op", node_op_name(drawing->graph, v));
    json_uint(json, "latency", node->latency);
    json_uint(json, "hold", node->hold);
    json_uint(json, "height", drawing->graph->height[v]);
    const ScheduledRegion *region = drawn_region(drawing);
    if (drawing->scheduled[v] != NONE && region->cycle)
        json_uint(json, "cycle", node_cycle(drawing->facts->result, region, drawing->scheduled[v]));
    if (drawing->in_run && !window_is_whole(drawing->window))
        json_uint(json, "run_cycle", drawing->cycle[v]);
    if (node->line)
        json_line(json, drawing->graph->source, node->line);
    json_bool(json, "critical", drawing->own.holds[v]);
    json_bool(json, "on_critical_path", drawing->critical.holds[v]);
    json_end(json);
}

void json_drawing(JsonWriter *json, const Drawing *drawing)
{
    static const char *const kinds[] = {[EDGE_VALUE] = "value",
                                        [EDGE_MEMORY] = "memory",
                                        [EDGE_REUSE] = "reuse",
                                        [EDGE_CONTROL] = "control"};
    const Graph *graph = drawing->graph;
    json_uint(json, "part", drawing->region);
    json_array(json, "nodes");
    for (uint32_t v = 0; v < graph->nodes.count; v++)
        if (shows(drawing, v))
            json_node(json, drawing, v);
    json_end(json);
    json_array(json, "edges");
    for (uint32_t i = 0; i < graph->edges.count; i++) {
        const Edge *edge = &graph->edges.items[i];
        if (!shows_edge(drawing, edge))
            continue;
        json_object(json, NULL);
        json_string(json, "from", drawing->ids[edge->from]);
        json_string(json, "to", drawing->ids[edge->to]);
        json_string(json, "kind", kinds[edge->kind]);
        json_int(json, "latency", edge_latency(graph, edge));
        json_uint(json, "distance", edge->distance);
        json_end(json);
    }
    json_end(json);
}
