/* cgraph is fed one token at a time, so the latest token is where a syntax error lies.
 *
 * It keeps only the values that win, and not where they stood. So in place of a value it gets a
 * mark: the offset in the file of the first value of that list of attributes.
 *
 *     a [label=add latency=2]    is fed as    a [label="9:" latency="9:"]
 *
 * The mark and the key then identify the setting. One mark serves a whole list, because cgraph
 * spends time and memory on each distinct string. For the same reason the settings themselves are
 * read only after cgraph has given its memory back. */
#include "sched/graph/dot_parse.h"

#include <assert.h>
#include <graphviz/cgraph.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim/support/map.h"
#include "sim/support/source.h"

/* cgraph's parser and error level are global. */
static pthread_mutex_t cgraph_lock = PTHREAD_MUTEX_INITIALIZER;

/* cgraph forgets a name that starts with %, so such a string reaches it with this in front. */
enum { SHIELD = '\1' };

/* A longer list gets further marks, which bounds the search for a setting. */
enum { SETTINGS_PER_MARK = 16 };

typedef struct {
    DotToken token, previous;
    char bytes[DOT_LONGEST_TOKEN + 3]; /* the token, perhaps quoted, and a space that ends it */
    size_t size, fed;
    size_t headroom, tokens;
    uint32_t values;
    bool starved;
    bool in_list;
    bool merges, after_key; /* whether `key` keeps its value; whether the latest = followed it */
    char mark[sizeof "\"4294967295:\" "];
    uint32_t mark_size, mark_uses_left;
} Feed;

static const char *const graph_keys[] = {"slots", "loop"};
static const char *const node_keys[] = {"label",   "op",   "opcode", "type", "engine",
                                        "latency", "hold", "style",  "shape"};
static const char *const edge_keys[] = {"latency", "distance", "style",     "dir",
                                        "label",   "xlabel",   "headlabel", "taillabel"};

/* What is kept of cgraph's graph. For each of the keys above there is a mark, or 0. */
typedef struct {
    const char *name;
    uint32_t marks[COUNT_OF(node_keys)];
} MarkedNode;

typedef struct {
    uint32_t from, to, marks[COUNT_OF(edge_keys)];
} MarkedEdge;

typedef struct {
    Arena *arena, *tmp; /* for the names, and for the arrays below */
    Agraph_t *graph;
    bool directed;
    bool unmerged;            /* this pass keeps every edge apart */
    size_t headroom;          /* the most memory that cgraph may take between two looks */
    DotToken trouble, before; /* where parsing stopped, and the token before */
    enum { PARSED, MALFORMED, STARVED } outcome;
    uint32_t setting_count;
    uint32_t marks[COUNT_OF(graph_keys)];
    ARRAY(MarkedNode) nodes;
    ARRAY(MarkedEdge) edges;
} Parse;

/* cgraph crashes when memory runs out, so its input is ended while some is left. */
enum { TOKENS_PER_LOOK = 1024, LEAST_HEADROOM = 4 << 20, EDGE_BYTES = 400 };

static bool has_headroom(size_t bytes)
{
    void *volatile probe = malloc(bytes);
    bool found = probe != NULL;
    free(probe);
    return found;
}

static void load_mark(Feed *feed)
{
    if (!feed->in_list || feed->mark_uses_left == 0) {
        uint32_t offset = (uint32_t)(feed->token.start - feed->token.at.source->text);
        feed->mark_size = (uint32_t)snprintf(feed->mark, sizeof feed->mark, "\"%u:\" ", offset);
        feed->mark_uses_left = SETTINGS_PER_MARK;
    }
    feed->mark_uses_left--;
    feed->values++;
    memcpy(feed->bytes, feed->mark, sizeof feed->mark);
    feed->size = feed->mark_size;
}

static void load_as_written(Feed *feed)
{
    DotToken t = feed->token;
    bool joined = dot_is_sign(feed->previous, '+'), quoted = !joined && dot_needs_quotes(t);
    bool shielded = !joined && t.kind == DOT_STRING && (t.start[1] == '%' || t.start[1] == SHIELD);
    assert(t.size <= DOT_LONGEST_TOKEN); /* dot_screen() lets only values be longer */
    char *end = (char *)memcpy(feed->bytes + (quoted || shielded), t.start, t.size) + t.size;
    if (shielded) {
        feed->bytes[0] = *t.start;
        feed->bytes[1] = SHIELD;
    }
    if (quoted)
        feed->bytes[0] = *end++ = '"';
    *end++ = ' ';
    feed->size = t.kind == DOT_END ? 0 : (size_t)(end - feed->bytes);
}

static bool spells_key(DotToken t)
{
    size_t quoted = t.kind == DOT_STRING;
    return t.size == 3 + 2 * quoted && memcmp(t.start + quoted, "key", 3) == 0;
}

static void load_next_token(Feed *feed)
{
    bool due = ++feed->tokens % TOKENS_PER_LOOK == 0;
    if (due && !has_headroom(feed->headroom)) {
        feed->starved = true;
        feed->token.kind = DOT_END;
        return;
    }
    feed->previous = feed->token;
    DotToken t = feed->token = dot_next(feed->token);
    feed->fed = 0;
    if (dot_is_sign(t, '[') || dot_is_sign(t, ']')) {
        feed->in_list = *t.start == '[';
        feed->mark_uses_left = 0;
    } else if (dot_is_sign(t, '=')) {
        feed->after_key = spells_key(feed->previous);
    }
    /* Edges with the same `key` are one edge, so cgraph must see that value. */
    bool merges = feed->merges && feed->after_key && t.size <= DOT_LONGEST_TOKEN;
    bool is_value = dot_is_name(t) && dot_is_sign(feed->previous, '=');
    if (is_value)
        load_mark(feed);
    if (!is_value || merges)
        load_as_written(feed);
}

static int feed_token(void *channel, char *buffer, int room)
{
    Feed *feed = channel;
    if (feed->fed == feed->size && feed->token.kind != DOT_END)
        load_next_token(feed);
    size_t size = MIN(feed->size - feed->fed, (size_t)MAX(room, 0));
    memcpy(buffer, feed->bytes + feed->fed, size);
    feed->fed += size;
    return (int)size;
}

static const char *unshielded(const char *text)
{
    return text + (*text == SHIELD);
}

static void find_symbols(Agraph_t *g, int kind, const char *const *keys, size_t count,
                         Agsym_t **symbols)
{
    for (size_t k = 0; k < count; k++)
        symbols[k] = agattr(g, kind, (char *)keys[k], NULL);
}

static void copy_marks(void *object, Agsym_t *const *symbols, size_t count, uint32_t *marks)
{
    for (size_t k = 0; k < count; k++)
        marks[k] = symbols[k] ? (uint32_t)strtoul(agxget(object, symbols[k]), NULL, 10) : 0;
}

static void copy_graph(void *context)
{
    Parse *parse = context;
    Agraph_t *g = parse->graph;
    Agsym_t *symbols[COUNT_OF(node_keys) + COUNT_OF(edge_keys)]; /* enough for any kind */
    find_symbols(g, AGRAPH, graph_keys, COUNT_OF(graph_keys), symbols);
    copy_marks(g, symbols, COUNT_OF(graph_keys), parse->marks);

    /* cgraph keeps nodes in the order of their sequence numbers. */
    Agnode_t *last = aglstnode(g);
    uint32_t *index = NEW_ARRAY(parse->tmp, uint32_t, last ? (size_t)AGSEQ(last) + 1 : 1);
    find_symbols(g, AGNODE, node_keys, COUNT_OF(node_keys), symbols);
    for (Agnode_t *n = agfstnode(g); n; n = agnxtnode(g, n)) {
        MarkedNode node = {.name = arena_strdup(parse->arena, unshielded(agnameof(n)))};
        copy_marks(n, symbols, COUNT_OF(node_keys), node.marks);
        index[AGSEQ(n)] = parse->nodes.count;
        PUSH(parse->tmp, &parse->nodes, node);
    }

    find_symbols(g, AGEDGE, edge_keys, COUNT_OF(edge_keys), symbols);
    for (Agnode_t *n = agfstnode(g); n; n = agnxtnode(g, n)) {
        for (Agedge_t *e = agfstout(g, n); e; e = agnxtout(g, e)) {
            MarkedEdge edge = {.from = index[AGSEQ(n)], .to = index[AGSEQ(aghead(e))]};
            copy_marks(e, symbols, COUNT_OF(edge_keys), edge.marks);
            PUSH(parse->tmp, &parse->edges, edge);
        }
    }
}

/* Reads to the end, so that nothing is left in the scanner for the next file. */
static void read_graphs(Parse *parse, const Source *source, Agdisc_t *discipline)
{
    Feed feed = {.token = dot_start(source),
                 .previous = dot_start(source),
                 .headroom = parse->headroom,
                 .merges = !parse->unmerged};
    if (parse->unmerged && dot_is_keyword(dot_next(feed.token), "strict"))
        feed.token = dot_next(feed.token);
    agreseterrors();
    parse->graph = agread(&feed, discipline);
    parse->outcome = parse->graph && agreseterrors() < AGERR ? PARSED : MALFORMED;
    parse->trouble = feed.token;
    parse->before = feed.previous;
    parse->setting_count = feed.values;
    if (feed.starved)
        parse->outcome = STARVED;
    feed.token.kind = DOT_END;
    for (Agraph_t *more; (more = agread(&feed, discipline));)
        agclose(more);
}

/* Returns false if memory ran out. */
static bool run_cgraph(Parse *parse, const Source *source)
{
    Agiodisc_t io = AgIoDisc;
    io.afread = feed_token;
    Agdisc_t discipline = AgDefaultDisc;
    discipline.io = &io;
    pthread_mutex_lock(&cgraph_lock);
    agerrlevel_t level = agseterr(AGMAX);
    read_graphs(parse, source, &discipline);
    bool copied = parse->outcome != PARSED || arena_guard(parse->arena, copy_graph, parse);
    if (parse->graph) {
        parse->directed = agisdirected(parse->graph);
        agclose(parse->graph);
    }
    agreseterrors();
    agseterr(level);
    pthread_mutex_unlock(&cgraph_lock);
    return copied && parse->outcome != STARVED;
}

static bool report_syntax(const Parse *parse, Diags *diags)
{
    DotToken t = parse->trouble;
    if (t.kind == DOT_END && parse->before.size == 0) {
        diag_unreadable(diags, (Location){t.at.source, 1, 1}, "the file holds no graph");
        return diag_remedy(diags,
                           "write one as: digraph { a [label=load]; b [label=add]; a -> b }");
    }
    if (t.kind == DOT_END) {
        diag_unreadable(diags, parse->before.at, "the file ends in the middle of the graph");
        return diag_remedy(diags, "close every [ and {");
    }
    diag_unreadable(diags, t.at, "unexpected '%.*s'", (int)MIN(t.size, 40), t.start);
    if (t.kind == DOT_ARROW && (t.start[1] == '-' || parse->before.kind != DOT_SIGN))
        return diag_remedy(diags, "start the file with 'digraph', and write edges as a -> b");
    return diag_remedy(diags, "DOT looks like: digraph { a [label=load]; \"b 2\" [label=add]; "
                              "a -> \"b 2\" }");
}

static bool report_undirected(Arena *arena, const Source *source, const DotFile *file, Diags *diags)
{
    const char *example = "";
    if (file->edges.count)
        example = arena_printf(arena, ", so it does not say which of '%s' and '%s' comes first",
                               file->nodes.items[file->edges.items[0].from].name,
                               file->nodes.items[file->edges.items[0].to].name);
    diag_unreadable(diags, dot_next(dot_start(source)).at, "the graph is undirected%s", example);
    return diag_remedy(diags, "write 'digraph' for 'graph', and -> for --");
}

static void locate_nodes(Arena *arena, const Source *source, DotFile *file)
{
    Interner names = {.map.arena = arena};
    bool *declared = NEW_ARRAY(arena, bool, file->nodes.count), in_list = false;
    for (uint32_t v = 0; v < file->nodes.count; v++) {
        intern(&names, file->nodes.items[v].name, strlen(file->nodes.items[v].name));
        file->nodes.items[v].token = dot_start(source);
    }
    DotToken before = dot_start(source), t = dot_next(before);
    while (t.kind != DOT_END && !dot_is_sign(t, '{'))
        t = dot_next(t);
    for (DotToken after; t.kind != DOT_END; before = t, t = after) {
        after = dot_next(t);
        in_list = dot_is_sign(t, '[') || (in_list && !dot_is_sign(t, ']'));
        if (in_list || t.kind == DOT_SIGN || t.kind == DOT_ARROW || dot_is_sign(before, '=') ||
            dot_is_sign(before, '+') || dot_is_sign(after, '=') ||
            dot_is_keyword(before, "subgraph"))
            continue;
        const char *name = t.kind == DOT_WORD ? t.start : dot_spelling(arena, t);
        uint32_t v = intern_find(&names, name, t.kind == DOT_WORD ? t.size : strlen(name));
        if (v == NONE || declared[v])
            continue;
        declared[v] = before.kind != DOT_ARROW && dot_is_sign(after, '[');
        if (declared[v] || file->nodes.items[v].token.size == 0)
            file->nodes.items[v].token = t;
    }
}

/* The last setting of `key` among those that share `mark`. It counts as applied from now on. */
static const DotSetting *marked_setting(const DotFile *file, uint32_t mark, const char *key)
{
    static const DotSetting absent = {.value = ""};
    if (mark == 0)
        return &absent;
    DotSetting *settings = file->settings.items, *found = NULL;
    uint32_t first = 0;
    for (uint32_t end = file->settings.count; first < end;) {
        uint32_t middle = first + (end - first) / 2;
        if (settings[middle].value_start < file->source->text + mark)
            first = middle + 1;
        else
            end = middle;
    }
    uint32_t end = MIN(first + SETTINGS_PER_MARK, file->settings.count);
    for (uint32_t i = first; i < end && settings[i].statement == settings[first].statement; i++)
        if (strcmp(settings[i].key, key) == 0)
            found = &settings[i];
    if (!found)
        return &absent;
    found->applied = true;
    return found;
}

static void resolve_nodes(const Parse *parse, DotFile *file)
{
    file->slots = marked_setting(file, parse->marks[0], graph_keys[0]);
    file->loop = marked_setting(file, parse->marks[1], graph_keys[1]);
    file->nodes.items = NEW_ARRAY(parse->arena, DotNode, parse->nodes.count);
    file->nodes.count = file->nodes.capacity = parse->nodes.count;
    for (uint32_t v = 0; v < parse->nodes.count; v++) {
        DotNode *node = &file->nodes.items[v];
        const DotSetting **fields[COUNT_OF(node_keys)] = {
            &node->label,   &node->op,   &node->opcode, &node->type, &node->engine,
            &node->latency, &node->hold, &node->style,  &node->shape};
        node->name = parse->nodes.items[v].name;
        for (size_t k = 0; k < COUNT_OF(node_keys); k++)
            *fields[k] = marked_setting(file, parse->nodes.items[v].marks[k], node_keys[k]);
    }
}

static DotEdges resolve_edges(const Parse *parse, const DotFile *file)
{
    uint32_t count = parse->edges.count;
    DotEdges edges = {NEW_ARRAY(parse->arena, DotEdge, count), count, count};
    for (uint32_t i = 0; i < count; i++) {
        DotEdge *edge = &edges.items[i];
        const DotSetting **fields[COUNT_OF(edge_keys)] = {
            &edge->latency,   &edge->distance,  &edge->style,     &edge->dir,
            &edge->labels[0], &edge->labels[1], &edge->labels[2], &edge->labels[3]};
        edge->from = parse->edges.items[i].from;
        edge->to = parse->edges.items[i].to;
        for (size_t k = 0; k < COUNT_OF(edge_keys); k++)
            *fields[k] = marked_setting(file, parse->edges.items[i].marks[k], edge_keys[k]);
    }
    return edges;
}

static bool may_merge_edges(const DotFile *file)
{
    for (uint32_t i = 0; i < file->settings.count; i++)
        if (strcmp(file->settings.items[i].key, "key") == 0)
            return true;
    return dot_is_keyword(dot_next(dot_start(file->source)), "strict");
}

static bool report_no_memory(const Source *source, Diags *diags)
{
    return diag_invalid(diags, (Location){source, 0, 0}, "out of memory");
}

static bool read_file(Parse *parse, const Control *control, DotFile *file, Diags *diags)
{
    const Source *source = file->source;
    if (!run_cgraph(parse, source))
        return report_no_memory(source, diags);
    if (parse->outcome != PARSED)
        return report_syntax(parse, diags);
    if (!dot_screen_rest(parse->trouble, diags))
        return false;
    file->settings = dot_settings(parse->arena, source, parse->setting_count);
    resolve_nodes(parse, file);
    file->edges = resolve_edges(parse, file);
    if (!parse->directed)
        return report_undirected(parse->arena, source, file, diags);
    if (file->nodes.count > control_limit(control, LIMIT_OPERATIONS))
        return control_refuse(control, LIMIT_OPERATIONS, (Location){source, 0, 0}, diags);
    locate_nodes(parse->tmp, source, file);
    if (!may_merge_edges(file))
        return true;
    Parse again = {parse->arena, parse->tmp, .unmerged = true, .headroom = parse->headroom};
    if (!run_cgraph(&again, source))
        return report_no_memory(source, diags);
    file->unmerged = resolve_edges(&again, file);
    return true;
}

bool dot_parse(Arena *arena, const Source *source, const Control *control, DotFile *file,
               Diags *diags)
{
    *file = (DotFile){.source = source};
    uint64_t widest = 0;
    if (!dot_screen(arena, source, control, &widest, diags))
        return false;
    size_t headroom = LEAST_HEADROOM + widest * EDGE_BYTES;
    if (source->size > UINT32_MAX || (widest > TOKENS_PER_LOOK && !has_headroom(headroom)))
        return report_no_memory(source, diags);
    Parse parse = {arena, arena_child(arena), .headroom = headroom};
    bool ok = read_file(&parse, control, file, diags);
    arena_free(parse.tmp);
    return ok;
}

Location dot_location(const DotFile *file, const char *start)
{
    return source_location(file->source, (size_t)(start - file->source->text));
}

const uint32_t *dot_node_order(Arena *arena, const DotFile *file)
{
    uint64_t *offsets = NEW_ARRAY(arena, uint64_t, file->nodes.count);
    for (uint32_t i = 0; i < file->nodes.count; i++)
        offsets[i] = (uint64_t)(file->nodes.items[i].token.start - file->source->text);
    return sorted_indices(arena, offsets, file->nodes.count);
}

/* As in Graphviz, a node without a label shows its name. */
const DotSetting *dot_operation_setting(const DotNode *node)
{
    if (dot_given(node->op))
        return node->op;
    return dot_given(node->label) && strcmp(node->label->value, "\\N") != 0 ? node->label : NULL;
}

const char *dot_operation_name(const DotNode *node)
{
    const DotSetting *setting = dot_operation_setting(node);
    return setting ? setting->value : node->name;
}
