/* Each kind of doubt is reported once, at its first place, with a count of the others. */
#include "sched/graph/dot_doubts.h"

#include <string.h>

#include "sched/graph/dot_attributes.h"
#include "sched/graph/dot_meaning.h"
#include "sim/support/map.h"
#include "sim/support/text.h"

typedef struct {
    uint32_t diag, others;
} DoubtTally;

typedef struct {
    Arena *tmp;
    const DotFile *file;
    const Machine *machine;
    Diags *diags;
    Interner kinds;
    ARRAY(DoubtTally) tallies; /* for each kind */
    Interner names;            /* of the nodes, by index */
    Interner foreign;          /* the keys that are not ours */
    Words cosmetic_places;     /* for each, where it has been found harmless */
} Doubts;

/* Whether this is the first doubt of its kind about `key`. Then the caller reports it. */
static bool is_first(Doubts *d, const char *kind, const char *key)
{
    char both[128];
    size_t kind_size = strlen(kind) + 1, key_size = strnlen(key, sizeof both - kind_size);
    memcpy(both, kind, kind_size);
    memcpy(both + kind_size, key, key_size);
    uint32_t index = intern(&d->kinds, both, kind_size + key_size);
    if (index < d->tallies.count) {
        d->tallies.items[index].others++;
        return false;
    }
    PUSH(d->tmp, &d->tallies, (DoubtTally){d->diags->list.count, 0});
    return true;
}

const char *dot_more_like_it(Arena *arena, uint64_t others)
{
    return others ? arena_printf(arena, " (and %s more like it)", with_commas(arena, others)) : "";
}

static void add_tallies(const Doubts *d)
{
    for (uint32_t i = 0; i < d->tallies.count; i++) {
        DoubtTally tally = d->tallies.items[i];
        Diag *diag = &d->diags->list.items[tally.diag];
        diag->message = arena_printf(d->diags->arena, "%s%s", diag->message,
                                     dot_more_like_it(d->tmp, tally.others));
    }
}

static Location key_at(const Doubts *d, const DotSetting *setting)
{
    return dot_location(d->file, setting->key_start);
}

static const char *edge_name(const Doubts *d, const DotEdge *edge)
{
    const DotNode *nodes = d->file->nodes.items;
    return arena_printf(d->tmp, "%s -> %s", nodes[edge->from].name, nodes[edge->to].name);
}

static void doubt_foreign(Doubts *d, const DotSetting *s)
{
    uint32_t key = intern(&d->foreign, s->key, strlen(s->key));
    if (key == d->cosmetic_places.count)
        PUSH(d->tmp, &d->cosmetic_places, 0);
    uint32_t *places = &d->cosmetic_places.items[key];
    if (!(*places & s->place) && dot_is_cosmetic(s->key, s->place))
        *places |= s->place;
    if ((*places & s->place) || !is_first(d, "foreign", s->key))
        return;
    const DotAttribute *like = dot_attribute_like(s->key, s->place);
    diag_warning(d->diags, key_at(d, s), "attribute '%s' is unknown, and is ignored", s->key);
    if (like)
        diag_remedy(d->diags, "did you mean '%s'? Write it as %s", like->key, like->example);
}

/* The setting that the graph or the statement's first node ends up with for s->key, or NULL. */
static const DotSetting *winner(const Doubts *d, const DotSetting *s, const DotNode *node)
{
    const DotSetting *of_graph[] = {d->file->slots, d->file->loop};
    for (size_t i = 0; i < COUNT_OF(of_graph); i++)
        if (of_graph[i]->key && strcmp(of_graph[i]->key, s->key) == 0)
            return of_graph[i];
    if (!node)
        return NULL;
    const DotSetting *of_node[] = {node->label,  node->op,      node->opcode, node->type,
                                   node->engine, node->latency, node->hold};
    for (size_t i = 0; i < COUNT_OF(of_node); i++)
        if (of_node[i]->key && strcmp(of_node[i]->key, s->key) == 0)
            return of_node[i];
    return NULL;
}

static void doubt_misplaced(Doubts *d, const DotSetting *s, const DotAttribute *attribute)
{
    const char *where = s->place == DOT_ON_GRAPH      ? "on the graph"
                        : s->place == DOT_ON_SUBGRAPH ? "on a subgraph"
                        : s->place == DOT_ON_NODE     ? "on a node"
                        : s->place == DOT_ON_EDGE     ? "on an edge"
                                                      : "after braces";
    const DotSetting *inherited = s->place == DOT_ON_SUBGRAPH ? winner(d, s, NULL) : NULL;
    if ((inherited && strcmp(inherited->value, s->value) == 0) || !is_first(d, where, s->key))
        return;
    diag_warning(d->diags, key_at(d, s), "'%s' has no effect %s", s->key, where);
    diag_remedy(d->diags, "write it as %s", attribute->example);
}

/* The first node of the setting's statement, or NULL. Few files need the index of names. */
static const DotNode *first_node(Doubts *d, const DotSetting *s)
{
    const DotNode *nodes = d->file->nodes.items;
    if (d->names.keys.count == 0)
        for (uint32_t v = 0; v < d->file->nodes.count; v++)
            intern(&d->names, nodes[v].name, strlen(nodes[v].name));
    const char *name = dot_spelling(d->tmp, dot_next((DotToken){.start = s->statement}));
    uint32_t v = intern_find(&d->names, name, strlen(name));
    return v == NONE ? NULL : &nodes[v];
}

static void doubt_replaced(Doubts *d, const DotSetting *s)
{
    const DotNode *node = s->place == DOT_ON_NODE ? first_node(d, s) : NULL;
    const DotSetting *last = winner(d, s, node);
    bool for_people =
        strcmp(s->key, "label") == 0 && machine_find_op(d->machine, s->value) == OP_NONE;
    if (for_people || (last && strcmp(last->value, s->value) == 0) ||
        !is_first(d, "replaced", s->key))
        return;
    if (last)
        diag_warning(d->diags, key_at(d, s), "%s '%s' is replaced by '%s' on line %u", s->key,
                     s->value, last->value, key_at(d, last).line);
    else
        diag_warning(d->diags, key_at(d, s), "%s '%s' ends up on no edge or node", s->key,
                     s->value);
    diag_remedy(d->diags, "give each attribute once");
}

/* Whether the default could have mattered: something that came before it has no value of its own.
 */
static bool comes_too_late(const Doubts *d, const DotSetting *s)
{
    const DotFile *file = d->file;
    for (uint32_t i = 0; s->place == DOT_ON_NODE && i < file->nodes.count; i++) {
        const DotSetting *own = winner(d, s, &file->nodes.items[i]);
        if (!own || (own->is_default && own < s && strcmp(own->value, s->value) != 0))
            return true;
    }
    for (uint32_t i = 0; s->place == DOT_ON_EDGE && i < file->edges.count; i++) {
        const DotEdge *edge = &file->edges.items[i];
        const DotSetting *own = strcmp(s->key, "latency") == 0 ? edge->latency : edge->distance;
        if (!own->key || (own->is_default && own < s && strcmp(own->value, s->value) != 0))
            return true;
    }
    return false;
}

static void doubt_idle_default(Doubts *d, const DotSetting *s)
{
    const char *what = s->place == DOT_ON_NODE ? "node" : "edge";
    if (strcmp(s->value, "\\N") == 0 || !comes_too_late(d, s) || !is_first(d, what, s->key))
        return;
    diag_warning(d->diags, key_at(d, s), "the default %s '%s' applies to no %s", s->key, s->value,
                 what);
    diag_remedy(d->diags, "a default reaches only what is first named after it, in its braces");
}

static void doubt_each_setting(Doubts *d)
{
    enum { MOST_IDLE_DEFAULTS = 100 }; /* each takes a pass over the graph */
    uint32_t idle_defaults = 0;
    for (uint32_t i = 0; i < d->file->settings.count; i++) {
        const DotSetting *s = &d->file->settings.items[i];
        if (s->applied || !dot_given(s))
            continue;
        const DotAttribute *attribute = dot_attribute(s->key);
        bool caption = strcmp(s->key, "label") == 0 && s->place != DOT_AFTER_BRACES;
        if (!attribute)
            doubt_foreign(d, s);
        else if (!(attribute->places & s->place) && !caption)
            doubt_misplaced(d, s, attribute);
        else if ((attribute->places & s->place) && !s->is_default)
            doubt_replaced(d, s);
        else if ((attribute->places & s->place) && idle_defaults++ < MOST_IDLE_DEFAULTS)
            doubt_idle_default(d, s);
    }
}

static bool has_node_default(const DotFile *file)
{
    for (uint32_t i = 0; i < file->settings.count; i++)
        if (file->settings.items[i].is_default && file->settings.items[i].place == DOT_ON_NODE)
            return true;
    return false;
}

/* A node that is declared under a default does not get it if an edge has named the node before. */
static void doubt_missed_default(Doubts *d, const uint32_t *order, const char *key)
{
    const DotFile *file = d->file;
    const DotSetting *widest = NULL;
    for (uint32_t i = 0, next = 0; i < file->nodes.count; i++) {
        const DotNode *node = &file->nodes.items[order[i]];
        for (; next < file->settings.count; next++) {
            const DotSetting *s = &file->settings.items[next];
            if (s->key_start > node->token.start)
                break;
            if (s->is_default && s->applied && s->place == DOT_ON_NODE && dot_given(s) &&
                strcmp(s->key, key) == 0 && (!widest || s->scope_end >= widest->scope_end))
                widest = s;
        }
        if (!widest || widest->scope_end < node->token.start)
            continue;
        const DotSetting *own = winner(d, widest, node);
        bool missed =
            !own || (own->is_default && own < widest && strcmp(own->value, widest->value) != 0);
        if (missed && is_first(d, "missed", key)) {
            diag_warning(d->diags, node->token.at,
                         "node '%s' does not get the default %s '%s': it was named before it",
                         node->name, key, widest->value);
            diag_remedy(d->diags, "declare the node before its edges, or give it its own %s", key);
        }
    }
}

static const char *timing_of(const Doubts *d, const DotEdge *edge)
{
    const char *distance = dot_given(edge->distance) ? edge->distance->value : "0";
    return arena_printf(d->tmp, "%u %u %s %s", edge->from, edge->to, edge->latency->value,
                        distance);
}

static void doubt_merged_edges(Doubts *d)
{
    const DotFile *file = d->file;
    Interner kept = {.map.arena = d->tmp};
    for (uint32_t i = 0; file->unmerged.count && i < file->edges.count; i++) {
        const char *timing = timing_of(d, &file->edges.items[i]);
        intern(&kept, timing, strlen(timing));
    }
    for (uint32_t i = 0; i < file->unmerged.count; i++) {
        const DotEdge *edge = &file->unmerged.items[i];
        const char *timing = timing_of(d, edge);
        if (intern_find(&kept, timing, strlen(timing)) != NONE || !is_first(d, "merged", ""))
            continue;
        const DotNode *from = &file->nodes.items[edge->from], *to = &file->nodes.items[edge->to];
        const DotSetting *lost = edge->latency->key ? edge->latency : edge->distance;
        diag_warning(d->diags,
                     lost->key ? key_at(d, lost)
                               : dot_find_edge(d->tmp, from->token, from->name, to->name).at,
                     "edge %s is merged with another that has a different latency or distance",
                     edge_name(d, edge));
        diag_remedy(d->diags, "to keep both, remove 'strict' from the graph, and 'key' from them");
    }
}

static Doubts doubts_begin(Arena *tmp, const DotFile *file, const Machine *machine, Diags *diags)
{
    return (Doubts){tmp,
                    file,
                    machine,
                    diags,
                    .kinds.map.arena = tmp,
                    .names.map.arena = tmp,
                    .foreign.map.arena = tmp};
}

void dot_doubt_settings(Arena *tmp, const DotFile *file, const Machine *machine, Diags *diags)
{
    static const char *const node_keys[] = {"op", "engine", "latency", "hold"};
    Doubts d = doubts_begin(tmp, file, machine, diags);
    doubt_each_setting(&d);
    const uint32_t *order = has_node_default(file) ? dot_node_order(tmp, file) : NULL;
    for (size_t i = 0; order && i < COUNT_OF(node_keys); i++)
        doubt_missed_default(&d, order, node_keys[i]);
    doubt_merged_edges(&d);
    add_tallies(&d);
}

static bool is_invisible(const DotSetting *style)
{
    return strstr(style->value, "invis");
}

static bool is_own(const DotSetting *setting)
{
    return dot_given(setting) && !setting->is_default;
}

/* Spacers, and the ruler that `vliw dot` draws, go without a word. */
static void doubt_left_out(Doubts *d, const DotNode *node, bool linked)
{
    static const char ruler[] = "~cycle ";
    const DotSetting *label = dot_operation_setting(node);
    bool timed = is_own(node->latency) || is_own(node->hold);
    bool spacer =
        (is_invisible(node->style) && !label) || !strncmp(node->name, ruler, strlen(ruler));
    if ((spacer && !linked && !timed) || !is_first(d, "left out", linked ? "linked" : ""))
        return;
    diag_warning(d->diags, node->token.at,
                 "node '%s' %s left out: it is plain text or invisible, and names no operation",
                 node->name, linked ? "and its edges are" : "is");
    diag_remedy(d->diags, "to schedule it, give it an op or an engine, or add its label to the "
                          "machine's aliases");
}

static void doubt_operation(Doubts *d, const DotNode *node, uint32_t latency)
{
    const Machine *machine = d->machine;
    const DotSetting *setting = dot_operation_setting(node);
    if (!setting)
        return;
    Op op = machine_find_op(machine, setting->value);
    Op shown = setting == node->op ? machine_find_op(machine, node->label->value) : op;
    if (op == OP_NONE && setting == node->op) {
        if (dot_given(node->engine) && is_first(d, "unknown op", ""))
            diag_warning(d->diags, key_at(d, setting), "'%s' is not an operation, and is ignored",
                         setting->value);
        return;
    }
    if (shown != OP_NONE && shown != op && is_first(d, "two operations", ""))
        diag_warning(d->diags, key_at(d, setting), "node '%s' is labelled '%s', but its op is '%s'",
                     node->name, node->label->value, setting->value);
    if (!dot_given(node->engine) || dot_given(node->latency) || latency > 1)
        return;
    if (op == OP_NONE)
        op = text_meaning(d->tmp, machine, dot_label_lines(d->tmp, node)).op;
    if (op != OP_NONE && machine->ops[op].latency > 1 && is_first(d, "untimed", "")) {
        diag_warning(d->diags, node->token.at,
                     "node '%s' takes 1 cycle on engine '%s', and not the %u of '%s'", node->name,
                     node->engine->value, machine->ops[op].latency, op_name(machine, op));
        diag_remedy(d->diags, "give it a latency");
    }
}

/* As in "3", "2 cycles", "dist=1" and LLVM's "[consistent flow [2]!]". */
static bool looks_like_timing(const char *label)
{
    static const char *const words[] = {"lat", "Lat", "dist", "Dist", "delay", "cycle", "d="};
    bool named = !label[strspn(label, "0123456789+.,/()[]<> ")];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        named |= strstr(label, words[i]) != NULL;
    const char *vector = *label == '[' ? strstr(label, " [") : NULL;
    named |= vector && strpbrk(vector, "123456789");
    return named && strpbrk(label, "0123456789");
}

static void doubt_edge(Doubts *d, const DotEdge *edge)
{
    if (is_invisible(edge->style) && is_first(d, "invisible", "")) {
        diag_warning(d->diags, key_at(d, edge->style),
                     "edge %s is invisible, but still counts as a dependence", edge_name(d, edge));
        diag_remedy(d->diags, "remove it if it only shapes the drawing");
    }
    if (dot_given(edge->dir) && strcmp(edge->dir->value, "forward") != 0 &&
        is_first(d, "dir", edge->dir->value)) {
        diag_warning(d->diags, key_at(d, edge->dir),
                     "dir=%s changes only the drawing: the dependence is %s", edge->dir->value,
                     edge_name(d, edge));
        diag_remedy(d->diags, "write each edge from the node that comes first, without 'dir'");
    }
    if (dot_given(edge->latency) || dot_given(edge->distance))
        return;
    for (size_t i = 0; i < COUNT_OF(edge->labels); i++) {
        const DotSetting *label = edge->labels[i];
        if (looks_like_timing(label->value) && is_first(d, "edge label", "")) {
            diag_warning(d->diags, key_at(d, label),
                         "the label '%s' of edge %s is not read as a latency or a distance",
                         label->value, edge_name(d, edge));
            diag_remedy(d->diags, "if it is one, write latency=N or distance=N");
        }
    }
}

void dot_doubt_drawing(Arena *tmp, const DotFile *file, const Graph *graph, const uint32_t *node_of,
                       Diags *diags)
{
    const Machine *machine = graph->machine;
    Doubts d = doubts_begin(tmp, file, machine, diags);
    bool *linked = NEW_ARRAY(tmp, bool, file->nodes.count);
    for (uint32_t i = 0; i < file->edges.count; i++) {
        const DotEdge *edge = &file->edges.items[i];
        if (node_of[edge->from] != NONE && node_of[edge->to] != NONE)
            doubt_edge(&d, edge);
        else if (!is_invisible(edge->style) || is_own(edge->latency) || is_own(edge->distance))
            linked[edge->from] = linked[edge->to] = true;
    }
    for (uint32_t v = 0; v < file->nodes.count; v++) {
        if (node_of[v] == NONE)
            doubt_left_out(&d, &file->nodes.items[v], linked[v]);
        else
            doubt_operation(&d, &file->nodes.items[v], graph->nodes.items[node_of[v]].latency);
    }
    add_tallies(&d);
}
