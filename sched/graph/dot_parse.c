/* cgraph is fed one token at a time, so the latest token is where a syntax error lies. */
#include "sched/graph/dot_parse.h"

#include <graphviz/cgraph.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "sim/support/map.h"

/* cgraph's parser and error level are global. */
static pthread_mutex_t cgraph_lock = PTHREAD_MUTEX_INITIALIZER;

/* cgraph forgets a name that starts with %, so such a string reaches it with this in front. */
enum { SHIELD = '\1' };

typedef struct {
    DotToken token, previous;
    char bytes[DOT_LONGEST_TOKEN + 2]; /* the token, and a space that ends it */
    size_t size, fed;
    size_t headroom, tokens;
    bool starved;
} Feed;

typedef struct {
    Arena *arena;
    DotFile *file;
    Agraph_t *graph;
    bool directed;
    size_t headroom;          /* the most memory that cgraph may take between two looks */
    DotToken trouble, before; /* where parsing stopped, and the token before */
    enum { PARSED, MALFORMED, SECOND_GRAPH, STARVED } outcome;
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
    size_t shielded = t.kind == DOT_STRING && (t.start[1] == '%' || t.start[1] == SHIELD) &&
                      !dot_is_sign(feed->previous, '+');
    feed->bytes[0] = *t.start;
    memcpy(feed->bytes + shielded, t.start, t.size);
    if (shielded)
        feed->bytes[1] = SHIELD;
    feed->bytes[t.size + shielded] = ' ';
    feed->size = t.kind == DOT_END ? 0 : t.size + shielded + 1;
    feed->fed = 0;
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

static const char *attribute(Arena *arena, void *object, const char *key)
{
    const char *value = agget(object, (char *)key);
    if (!value || !*value)
        return "";
    value = unshielded(value);
    value += strspn(value, " \t\n");
    size_t size = strlen(value);
    while (size && strchr(" \t\n", value[size - 1]))
        size--;
    return arena_strndup(arena, value, size);
}

static void copy_graph(void *context)
{
    Parse *parse = context;
    Arena *arena = parse->arena;
    Agraph_t *g = parse->graph;
    Map index = {.arena = arena};
    parse->file->slots = attribute(arena, g, "slots");
    parse->file->loop = attribute(arena, g, "loop");
    for (Agnode_t *n = agfstnode(g); n; n = agnxtnode(g, n)) {
        *map_at(&index, AGSEQ(n)) = parse->file->nodes.count;
        PUSH(arena, &parse->file->nodes,
             (DotNode){.name = arena_strdup(arena, unshielded(agnameof(n))),
                       .label = attribute(arena, n, "label"),
                       .op = attribute(arena, n, "op"),
                       .engine = attribute(arena, n, "engine"),
                       .latency = attribute(arena, n, "latency"),
                       .hold = attribute(arena, n, "hold"),
                       .style = attribute(arena, n, "style"),
                       .shape = attribute(arena, n, "shape")});
    }
    for (Agnode_t *n = agfstnode(g); n; n = agnxtnode(g, n))
        for (Agedge_t *e = agfstout(g, n); e; e = agnxtout(g, e))
            PUSH(arena, &parse->file->edges,
                 (DotEdge){.from = map_get(&index, AGSEQ(n)),
                           .to = map_get(&index, AGSEQ(aghead(e))),
                           .latency = attribute(arena, e, "latency"),
                           .distance = attribute(arena, e, "distance"),
                           .style = attribute(arena, e, "style")});
}

/* Reads to the end, so that nothing is left in the scanner for the next file. */
static void read_graphs(Parse *parse, const Source *source, Agdisc_t *discipline)
{
    Feed feed = {
        .token = dot_start(source), .previous = dot_start(source), .headroom = parse->headroom};
    agreseterrors();
    parse->graph = agread(&feed, discipline);
    parse->outcome = parse->graph && agreseterrors() < AGERR ? PARSED : MALFORMED;
    parse->trouble = feed.token;
    parse->before = feed.previous;
    if (feed.starved)
        parse->outcome = STARVED;
    if (parse->outcome == PARSED && dot_next(feed.token).kind != DOT_END) {
        parse->outcome = SECOND_GRAPH;
        parse->trouble = dot_next(feed.token);
    }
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

static bool is_keyword(DotToken token, const char *word)
{
    return token.size == strlen(word) && strncasecmp(token.start, word, token.size) == 0;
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
    diag_unreadable(diags, t.at, "unexpected '%.*s'%s", (int)MIN(t.size, 40), t.start,
                    parse->outcome == SECOND_GRAPH ? " after the end of the graph" : "");
    if (parse->outcome == SECOND_GRAPH)
        return diag_remedy(diags, "keep one graph in each file, and check its braces");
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
            dot_is_sign(after, '=') || is_keyword(before, "subgraph"))
            continue;
        const char *name = dot_spelling(arena, t);
        uint32_t v = intern_find(&names, name, strlen(name));
        if (v == NONE || declared[v])
            continue;
        declared[v] = before.kind != DOT_ARROW && dot_is_sign(after, '[');
        if (declared[v] || file->nodes.items[v].token.size == 0)
            file->nodes.items[v].token = t;
    }
}

bool dot_parse(Arena *arena, const Source *source, const Control *control, DotFile *file,
               Diags *diags)
{
    *file = (DotFile){0};
    uint64_t widest = 0;
    if (!dot_screen(arena, source, control, &widest, diags))
        return false;
    Parse parse = {.arena = arena, .file = file, .headroom = LEAST_HEADROOM + widest * EDGE_BYTES};
    if ((widest > TOKENS_PER_LOOK && !has_headroom(parse.headroom)) || !run_cgraph(&parse, source))
        return diag_invalid(diags, (Location){source, 0, 0}, "out of memory");
    if (parse.outcome != PARSED)
        return report_syntax(&parse, diags);
    if (!parse.directed)
        return report_undirected(arena, source, file, diags);
    if (file->nodes.count > control_limit(control, LIMIT_OPERATIONS))
        return control_refuse(control, LIMIT_OPERATIONS, (Location){source, 0, 0}, diags);
    locate_nodes(arena, source, file);
    return true;
}
