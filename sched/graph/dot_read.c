/* Gives a parsed DOT file its meaning: a machine, an engine and timing for each node, and edges. */
#include "sched/graph/dot_read.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "sched/graph/back_edges.h"
#include "sched/graph/bypass.h"
#include "sched/graph/dot_doubts.h"
#include "sched/graph/dot_links.h"
#include "sched/graph/dot_machine.h"
#include "sched/graph/dot_readings.h"
#include "sched/graph/dot_unknown.h"
#include "sim/support/numbers.h"
#include "sim/support/text.h"

enum { MOST_NAMED = 12, MOST_BACK_EDGES_NAMED = 40, BYPASS_STEPS_PER_OPERATION = 4 };

typedef struct {
    Arena *arena, *tmp;
    const Source *source;
    DotOptions options;
    Diags *diags;
    DotFile file;
    const Machine *machine;
    const Machine *dsp; /* loaded when is_inherited_float() first needs it */
    DotOperations operations;
    DotLinks links;
    Graph *graph; /* a node for each operation, and until it is finished, an edge for each link */
} DotReader;

static Location value_at(const DotReader *r, const DotSetting *setting)
{
    return dot_location(&r->file, setting->value_start);
}

static bool suggest_engine(const DotReader *r, const char *name)
{
    const char *names[MAX_ENGINES];
    for (uint32_t e = 0; e < r->machine->engine_count; e++)
        names[e] = r->machine->engines[e].name;
    return diag_suggest(r->diags, name, names, r->machine->engine_count);
}

static bool read_loop_flag(const DotReader *r)
{
    static const char *const words[] = {"", "false", "no", "0", "true", "yes", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        r->graph->loop = i >= 4;
        if (strcasecmp(r->file.loop->value, words[i]) == 0)
            return true;
    }
    return diag_unreadable(r->diags, value_at(r, r->file.loop),
                           "'loop' must be true or false, not '%s'", r->file.loop->value);
}

/* The engines that a node names and that have slots, in the machine's order. */
typedef struct {
    uint8_t items[MAX_ENGINES];
    uint32_t count;
} EngineList;

/* "L|S" names two engines, unless one is called just that. */
static Strings engine_names(const DotReader *r, const char *value)
{
    Strings names = {0};
    if (machine_find_engine(r->machine, value) != NONE) {
        PUSH(r->tmp, &names, value);
        return names;
    }
    for (const char *p = value;; p++) {
        size_t size = strcspn(p, "|");
        PUSH(r->tmp, &names, dot_trimmed(r->tmp, p, size));
        p += size;
        if (!*p)
            return names;
    }
}

static bool read_engines(const DotReader *r, const DotNode *dot, EngineList *engines)
{
    const Machine *machine = r->machine;
    Strings names = engine_names(r, dot->engine->value);
    bool named[MAX_ENGINES] = {0};
    for (uint32_t i = 0; i < names.count; i++) {
        uint32_t engine = machine_find_engine(machine, names.items[i]);
        if (!*names.items[i]) {
            diag_invalid(r->diags, value_at(r, dot->engine),
                         "node '%s' lacks an engine's name beside a bar in '%s'", dot->name,
                         dot->engine->value);
            return diag_remedy(r->diags, "write alternatives as engine=\"L|S\"");
        }
        if (engine == NONE) {
            diag_invalid(r->diags, value_at(r, dot->engine),
                         "node '%s' needs engine '%s', which the machine lacks", dot->name,
                         names.items[i]);
            return suggest_engine(r, names.items[i]);
        }
        named[engine] = true;
    }
    for (uint32_t e = 0; e < machine->engine_count; e++)
        if (named[e] && machine->engines[e].slots)
            engines->items[engines->count++] = (uint8_t)e;
    if (engines->count)
        return true;
    diag_invalid(r->diags, value_at(r, dot->engine),
                 "node '%s' can never issue: engine '%s' has no slots", dot->name, names.items[0]);
    return diag_remedy(r->diags, "give it one with --set engines.%s.slots=1", names.items[0]);
}

/* Whether the machine has a float operation just as `dsp` has. Release 1's `dsp` had none, so a
 * node that names its engine takes one cycle there, and in the machines that extend it. */
static bool is_inherited_float(DotReader *r, Op op)
{
    if (!op_is_float(op) || machine_shares_resources(r->machine))
        return false;
    if (!r->dsp)
        r->dsp = machine_load(r->tmp, "dsp", (Strings){0}, r->options.control, r->diags);
    if (!r->dsp || !machine_has(r->dsp, op))
        return false;
    OpTiming own = r->machine->ops[op], base = r->dsp->ops[op];
    return own.latency == base.latency && own.hold == base.hold &&
           strcmp(r->machine->engines[own.engine].name, r->dsp->engines[base.engine].name) == 0;
}

/* Whether a node on these engines has the timing and the uses of its operation. */
static bool is_timed_as(DotReader *r, Op op, const EngineList *engines)
{
    for (uint32_t i = 0; op != OP_NONE && i < engines->count; i++)
        if (engine_has(r->machine, engines->items[i], op))
            return !is_inherited_float(r, op);
    return false;
}

static bool read_timing(const DotReader *r, const DotNode *dot, const DotSetting *setting,
                        uint32_t least, uint16_t *cycles)
{
    uint32_t value = *cycles;
    if (dot_given(setting) && !dot_count(setting->value, least, UINT16_MAX, &value))
        return diag_unreadable(r->diags, value_at(r, setting),
                               "the %s of node '%s' must be a whole number from %u to %u, not '%s'",
                               setting->key, dot->name, least, UINT16_MAX, setting->value);
    *cycles = (uint16_t)value;
    return true;
}

static bool read_timings(const DotReader *r, const DotNode *dot, Node *node)
{
    return read_timing(r, dot, dot->latency, 0, &node->latency) &&
           read_timing(r, dot, dot->hold, 1, &node->hold);
}

static bool read_by_operation(const DotReader *r, const DotNode *dot, Op op, Node *node)
{
    if (!machine_has(r->machine, op))
        return machine_refuse(r->machine, op, dot->token.at, r->diags);
    *node = graph_node(r->machine, op);
    return read_timings(r, dot, node);
}

static bool read_by_engines(DotReader *r, const DotNode *dot, Op op, Node *node)
{
    const Machine *machine = r->machine;
    EngineList engines = {0};
    if (!read_engines(r, dot, &engines))
        return false;
    bool timed = is_timed_as(r, op, &engines);
    *node = timed ? graph_node(machine, op)
                  : (Node){.origin = NONE, .latency = 1, .hold = 1, .op = (uint8_t)op};
    node->engine = engines.count == 1 ? engines.items[0] : NO_ENGINE;
    if (!read_timings(r, dot, node))
        return false;
    if (engines.count > 1 || (!timed && op != OP_NONE && machine->ops[op].use_count)) {
        SchedClass class = class_on_engines(r->arena, machine, timed ? op : OP_NONE, engines.items,
                                            engines.count, node->hold);
        node->class = COPY_ARRAY(r->arena, &class, 1);
    }
    return true;
}

static bool is_nothing(const DotReader *r, uint32_t index)
{
    const DotOperation *operation = &r->operations.items[index];
    return operation->meaning.kind == MEANS_NOTHING &&
           !dot_given(r->file.nodes.items[operation->node].engine);
}

static bool read_node(DotReader *r, uint32_t index)
{
    const DotOperation *operation = &r->operations.items[index];
    const DotNode *dot = &r->file.nodes.items[operation->node];
    Op op = operation->meaning.op;
    Node node = {.origin = NONE, .hold = 1, .op = OP_NONE}; /* holds a place until it is bypassed */
    if (dot_given(dot->engine) ? !read_by_engines(r, dot, op, &node)
                               : !is_nothing(r, index) && !read_by_operation(r, dot, op, &node))
        return false;
    node.name = arena_strdup(r->arena, operation->name);
    node.line = dot->token.at.line;
    PUSH(r->arena, &r->graph->nodes, node);
    return true;
}

static bool read_nodes(DotReader *r)
{
    for (uint32_t i = 0; i < r->operations.count; i++)
        if (!read_node(r, i))
            return false;
    if (r->file.nodes.count == 0)
        diag_warning(r->diags, (Location){r->source, 0, 0}, "the graph has no nodes");
    if (r->file.nodes.count == 0 || r->operations.count)
        return true;
    diag_unreadable(
        r->diags, r->file.nodes.items[0].token.at,
        "no node is left to schedule: each is plain text or invisible, and names no operation");
    return diag_remedy(r->diags, "give each one, as in [op=add], or an engine, as in "
                                 "[engine=alu latency=1]");
}

static DotToken edge_token(const DotReader *r, uint32_t from, uint32_t to)
{
    const DotNode *nodes = r->file.nodes.items;
    return dot_find_edge(r->tmp, nodes[from].token, nodes[from].name, nodes[to].name);
}

static bool read_edge_number(const DotReader *r, const DotEdge *dot, const DotSetting *setting,
                             int64_t least, int64_t *value)
{
    if (!dot_given(setting) || (parse_integer(setting->value, strlen(setting->value), value) &&
                                *value >= least && *value <= UINT16_MAX))
        return true;
    return diag_unreadable(r->diags, value_at(r, setting),
                           "the %s of edge %s -> %s must be a whole number from %d to %u, not '%s'",
                           setting->key, r->file.nodes.items[dot->from].name,
                           r->file.nodes.items[dot->to].name, (int)least, UINT16_MAX,
                           setting->value);
}

static bool read_edge_timing(const DotReader *r, const DotEdge *dot, int64_t *latency,
                             int64_t *distance)
{
    if (!read_edge_number(r, dot, dot->latency, -UINT16_MAX, latency) ||
        !read_edge_number(r, dot, dot->distance, 0, distance))
        return false;
    r->graph->loop |= *distance && r->options.infer_distances;
    if (!*distance || r->graph->loop)
        return true;
    diag_unreadable(r->diags, edge_token(r, dot->from, dot->to).at,
                    "edge %s -> %s has a distance, but the graph is not a loop",
                    r->file.nodes.items[dot->from].name, r->file.nodes.items[dot->to].name);
    return diag_remedy(r->diags, "add loop=true to the graph");
}

static bool read_edge(const DotReader *r, DotLink link)
{
    Edge edge = {.from = link.from, .to = link.to, .kind = link.memory ? EDGE_MEMORY : EDGE_VALUE};
    /* A write may share the cycle of a load that is to come first. */
    bool overtakes = link.memory && llvm_reads_memory(r->operations.items[link.from].instruction);
    int64_t latency = overtakes ? 0 : r->graph->nodes.items[edge.from].latency, distance = 0;
    if (link.edge && !read_edge_timing(r, link.edge, &latency, &distance))
        return false;
    r->options.assumed->orders_pi_blocks |= link.memory && !link.edge;
    edge.distance = (uint32_t)distance;
    edge.latency = (uint16_t)MAX(latency, 0);
    edge.lead = (uint16_t)MAX(-latency, 0);
    r->graph->binding_leads |= latency < 0;
    PUSH(r->arena, &r->graph->edges, edge);
    return true;
}

static bool read_edges(DotReader *r)
{
    if (!dot_links(r->tmp, &r->file, &r->operations, r->options.control, &r->links, r->diags))
        return false;
    for (uint32_t i = 0; i < r->links.count; i++)
        if (!read_edge(r, r->links.items[i]))
            return false;
    return true;
}

/* Also if it is not given. */
static bool is_zero(const DotSetting *number)
{
    return !number->value[strspn(number->value, "0")];
}

static EdgeHint edge_hint(DotLink link)
{
    if (!link.edge)
        return link.wraps ? HINT_BACKWARD : HINT_NONE;
    const DotSetting *distance = link.edge->distance;
    if (dot_given(distance) && !distance->is_default && is_zero(distance))
        return HINT_FORWARD;
    bool dashed = strstr(link.edge->style->value, "dashed") && !link.edge->style->is_default;
    return dashed ? HINT_BACKWARD : HINT_NONE;
}

/* By what the file calls it, whichever operation an alias makes of that. */
static bool is_phi(const DotOperation *operation)
{
    const char *word =
        operation->instruction ? operation->instruction->opcode : operation->meaning.word;
    bool named_so =
        strncasecmp(operation->name, "phi", 3) == 0 && !isalpha((uint8_t)operation->name[3]);
    return named_so || (word && strcasecmp(word, "phi") == 0);
}

static void read_back_edges(const DotReader *r)
{
    Assumptions *assumed = r->options.assumed;
    uint8_t *hints = NEW_ARRAY(r->tmp, uint8_t, r->links.count);
    bool *phis = NEW_ARRAY(r->tmp, bool, r->operations.count);
    for (uint32_t i = 0; i < r->links.count; i++)
        hints[i] = (uint8_t)edge_hint(r->links.items[i]);
    for (uint32_t v = 0; v < r->operations.count; v++)
        phis[v] = is_phi(&r->operations.items[v]);
    Words chosen = infer_distances(r->tmp, r->graph, hints, phis);
    const Node *nodes = r->graph->nodes.items;
    for (uint32_t i = 0; i < chosen.count; i++) {
        const Edge *edge = &r->graph->edges.items[chosen.items[i]];
        PUSH(r->arena, &assumed->back_edges,
             (BackEdge){nodes[edge->from].name, nodes[edge->to].name});
    }
    assumed->infers_distances = true;
    r->graph->loop |= chosen.count > 0;
}

static void report_back_edges(const DotReader *r)
{
    const Assumptions *assumed = r->options.assumed;
    Location at = {r->source, 0, 0};
    if (assumed->back_edges.count)
        diag_note(r->diags, at, "a distance of 1 is assumed for %s: %s",
                  counted(r->tmp, assumed->back_edges.count, "back edge"),
                  back_edges_text(r->tmp, assumed, MOST_BACK_EDGES_NAMED));
    else if (!r->graph->loop)
        diag_note(r->diags, at, "the graph has no cycle, so it is not read as a loop");
}

/* Walks depth first until the path meets itself. The result ends with the node it starts with. */
static Words find_cycle(Arena *arena, const Graph *g)
{
    uint32_t *next = COPY_ARRAY(arena, g->first_out, g->nodes.count);
    uint32_t *depth = words_filled(arena, g->nodes.count, NONE);
    Words path = {0};
    for (uint32_t root = 0;; root++) {
        PUSH(arena, &path, root);
        while (path.count) {
            uint32_t v = LAST(&path);
            if (depth[v] < path.count - 1)
                return (Words){path.items + depth[v], path.count - depth[v], 0};
            depth[v] = path.count - 1;
            if (next[v] == g->first_out[v + 1]) {
                depth[v] = NONE;
                path.count--;
            } else if (g->edges.items[next[v]++].distance == 0) {
                PUSH(arena, &path, g->edges.items[next[v] - 1].to);
            }
        }
    }
}

static bool has_negative_edge(const Graph *graph, Words cycle)
{
    for (uint32_t i = 0; i + 1 < cycle.count; i++)
        EACH_SUCCESSOR (e, graph, cycle.items[i])
            if (e->to == cycle.items[i + 1] && e->distance == 0 && e->lead)
                return true;
    return false;
}

static bool report_cycle(const DotReader *r)
{
    Words cycle = find_cycle(r->tmp, r->graph);
    Text names = {.arena = r->tmp};
    for (uint32_t i = 0; i < cycle.count; i++) {
        if (i < MOST_NAMED || i + 2 >= cycle.count)
            text_printf(&names, "%s%s", i ? " -> " : "",
                        r->graph->nodes.items[cycle.items[i]].name);
        else if (i == MOST_NAMED)
            text_printf(&names, " -> (%u more)", cycle.count - MOST_NAMED - 2);
    }
    DotToken closing = edge_token(r, r->operations.items[cycle.items[cycle.count - 2]].node,
                                  r->operations.items[cycle.items[0]].node);
    diag_unreadable(r->diags, closing.at, "the edges form a cycle: %s", text_string(&names));
    if (has_negative_edge(r->graph, cycle))
        return diag_remedy(r->diags, "remove one: a negative latency lets a node issue early, but "
                                     "may not close a cycle to set a deadline");
    return diag_remedy(r->diags,
                       "remove one, or %sgive distance=1 to the edge that reaches the "
                       "next iteration%s",
                       r->graph->loop ? "" : "set loop=true and ",
                       r->options.infer_distances ? ""
                                                  : ", or let --infer-distances choose such edges");
}

/* Warns of the first latency that is lost with a node that is no operation. */
static void doubt_bypassed_latency(const DotReader *r, const bool *dropped)
{
    const DotSetting *lost = NULL;
    for (uint32_t v = 0; v < r->operations.count && !lost; v++) {
        const DotSetting *latency = r->file.nodes.items[r->operations.items[v].node].latency;
        lost = dropped[v] && !is_zero(latency) ? latency : NULL;
    }
    for (uint32_t i = 0; i < r->links.count && !lost; i++) {
        DotLink link = r->links.items[i];
        if (link.edge && dropped[link.from] && !is_zero(link.edge->latency))
            lost = link.edge->latency;
    }
    if (!lost)
        return;
    diag_warning(r->diags, value_at(r, lost),
                 "this latency is ignored: a node that is no operation takes no time");
    diag_remedy(r->diags, "give the node an op or an engine, or its name an alias");
}

static bool drop_empty_nodes(DotReader *r)
{
    bool *dropped = NEW_ARRAY(r->tmp, bool, r->operations.count), any = false;
    for (uint32_t v = 0; v < r->operations.count; v++)
        any |= dropped[v] = is_nothing(r, v);
    if (!any)
        return true;
    doubt_bypassed_latency(r, dropped);
    uint64_t most = MIN(control_limit(r->options.control, LIMIT_OPERATIONS), UINT32_MAX / 8);
    r->graph = graph_bypassing(r->arena, r->graph, dropped, most * BYPASS_STEPS_PER_OPERATION);
    return r->graph || control_refuse(r->options.control, LIMIT_OPERATIONS,
                                      (Location){r->source, 0, 0}, r->diags);
}

static bool read_graph(DotReader *r)
{
    r->graph = graph_new(r->arena, r->machine);
    if (!read_loop_flag(r) || !read_nodes(r) || !read_edges(r))
        return false;
    if (r->options.infer_distances)
        read_back_edges(r);
    return graph_finish(r->arena, r->graph) || report_cycle(r);
}

static bool lacks_aliases(const DotReader *r)
{
    for (uint32_t i = 0; i < r->operations.count; i++)
        if (dot_needs_alias(&r->file, &r->operations.items[i]))
            return true;
    return false;
}

static bool read_file(DotReader *r)
{
    const DotOptions *options = &r->options;
    r->operations = dot_operations(r->tmp, &r->file, r->machine);
    if (!dot_shows_dependences(&r->file, &r->operations, r->diags))
        return false;
    bool complete = !lacks_aliases(r), ok = complete && read_graph(r);
    dot_doubt_settings(r->tmp, &r->file, r->machine, r->diags); /* they may explain an error, too */
    if (!complete) /* last, so that the lines to paste end the output */
        dot_report_unknown(r->tmp, &r->file, &r->operations, r->machine,
                           options->machine_name ? options->machine_name : DEFAULT_MACHINE,
                           r->diags);
    if (!ok)
        return false;
    dot_doubt_drawing(r->tmp, &r->file, r->graph, r->operations.first, r->diags);
    dot_doubt_idle_settings(r->tmp, r->source, options->settings, r->diags);
    dot_report_readings(r->arena, &r->file, &r->operations, r->machine, options->assumed, r->diags);
    if (options->infer_distances)
        report_back_edges(r);
    return drop_empty_nodes(r) && graph_within_limits(r->graph, &(GraphExtent){0}, options->control,
                                                      (Location){r->source, 0, 0}, r->diags);
}

Graph *dot_read(Arena *arena, const Source *source, DotOptions options, Diags *diags)
{
    DotReader r = {arena, arena_child(arena), source, options, .diags = diags};
    if (!options.assumed)
        r.options.assumed = NEW(r.tmp, Assumptions);
    if (dot_parse(r.tmp, source, options.control, &r.file, diags))
        r.machine =
            dot_machine(arena, &r.file, options.machine, options.settings, options.control, diags);
    bool ok = r.machine && read_file(&r);
    arena_free(r.tmp);
    return ok ? r.graph : NULL;
}
