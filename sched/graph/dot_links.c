#include "sched/graph/dot_links.h"

#include "sched/graph/dot_doubts.h"
#include "sim/machine/aliases.h"
#include "sim/support/map.h"

enum { EDGES_PER_OPERATION = 4 };

typedef struct {
    Arena *arena;
    const DotFile *file;
    const DotOperations *operations;
    DotLinks *links;
    uint64_t steps_left;
    uint32_t *size;   /* each node's operations */
    Map edge_between; /* nodes of which one has several */
    bool *carries;    /* for each edge, whether some value is found to run along it */
    Interner values;  /* each by its name, and by its node and name */
    Words definer;    /* for each of those, the operation */
} Linker;

static const DotSetting *graph_title(const DotFile *file, const char *pattern)
{
    for (uint32_t i = 0; i < file->settings.count; i++) {
        const DotSetting *s = &file->settings.items[i];
        if (s->place == DOT_ON_GRAPH && strcmp(s->key, "label") == 0 &&
            pattern_matches(pattern, s->value))
            return s;
    }
    return NULL;
}

bool dot_shows_dependences(const DotFile *file, const DotOperations *operations, Diags *diags)
{
    const DotSetting *title = operations->foreign ? graph_title(file, "CFG for '*") : NULL;
    if (!title)
        return true;
    diag_unreadable(diags, dot_location(file, title->value_start),
                    "this is a control-flow graph: its edges are jumps, and not dependences");
    return diag_remedy(diags, "draw a loop's dependences with opt -passes=dot-ddg, or give vliw "
                              "the C or LLVM IR itself");
}

/* The title of one of llc's graphs, which draw an edge from each node to its operands; or NULL. */
static const DotSetting *upward_title(const DotFile *file)
{
    static const char *const titles[] = {"dag-combine* input for *", "legalize* input for *",
                                         "isel input for *", "scheduler input for *",
                                         "Scheduling-Units Graph for *"};
    const DotSetting *title = NULL;
    for (size_t i = 0; i < COUNT_OF(titles) && !title; i++)
        title = graph_title(file, titles[i]);
    return title;
}

static bool take_step(Linker *l)
{
    l->steps_left -= l->steps_left > 0;
    return l->steps_left > 0;
}

static void add_link(const Linker *l, DotLink link)
{
    PUSH(l->arena, l->links, link);
}

static const LlvmInstruction *instruction_at(const Linker *l, uint32_t operation)
{
    return l->operations->items[operation].instruction;
}

static bool writes(const Linker *l, uint32_t operation)
{
    return instruction_at(l, operation) && llvm_writes_memory(instruction_at(l, operation));
}

static bool accesses(const Linker *l, uint32_t operation)
{
    return writes(l, operation) ||
           (instruction_at(l, operation) && llvm_reads_memory(instruction_at(l, operation)));
}

/* LLVM labels these "[memory]", or with their kinds, as in "[consistent anti [0|<]!]". */
static bool is_memory_edge(const DotEdge *edge)
{
    static const char *const labels[] = {"[memory]", "[*flow*]", "[*anti*]", "[*output*]",
                                         "[*confused*]"};
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (pattern_matches(labels[i], edge->labels[0]->value))
            return true;
    return false;
}

static uint64_t node_pair(uint32_t from, uint32_t to)
{
    return (uint64_t)from << 32 | to;
}

static void define(Linker *l, const char *key, uint32_t operation)
{
    if (intern(&l->values, key, strlen(key)) == l->definer.count)
        PUSH(l->arena, &l->definer, operation);
}

/* The operation that makes a value, by preference within `node`; or NONE. */
static uint32_t definer_of(const Linker *l, const char *value, uint32_t node)
{
    const char *local = arena_printf(l->arena, "%u%s", node, value);
    uint32_t index = intern_find(&l->values, local, strlen(local));
    index = index != NONE ? index : intern_find(&l->values, value, strlen(value));
    return index < l->definer.count ? l->definer.items[index] : NONE;
}

static void link_operand(const Linker *l, uint32_t user, const char *value)
{
    uint32_t node = l->operations->items[user].node, definer = definer_of(l, value, node);
    if (definer == NONE)
        return;
    uint32_t source = l->operations->items[definer].node;
    uint32_t edge = map_get(&l->edge_between, node_pair(source, node));
    if (source == node && l->size[node] > 1) {
        add_link(l, (DotLink){.from = definer, .to = user});
    } else if (edge != NONE) {
        add_link(l, (DotLink){definer, user, .edge = &l->file->edges.items[edge]});
        l->carries[edge] = true;
    }
}

static void link_values(Linker *l)
{
    for (uint32_t i = 0; i < l->operations->count; i++) {
        const char *result = instruction_at(l, i) ? instruction_at(l, i)->result : NULL;
        if (!result)
            continue;
        define(l, result, i);
        define(l, arena_printf(l->arena, "%u%s", l->operations->items[i].node, result), i);
    }
    for (uint32_t i = 0; i < l->operations->count; i++)
        for (uint32_t k = 0; instruction_at(l, i) && k < instruction_at(l, i)->operands.count; k++)
            link_operand(l, i, instruction_at(l, i)->operands.items[k]);
}

/* An edge that no value explains orders accesses, or else the last operation and the first. */
static void link_nodes(Linker *l, const DotEdge *edge)
{
    uint32_t from = l->operations->first[edge->from], from_end = from + l->size[edge->from];
    uint32_t to = l->operations->first[edge->to], to_end = to + l->size[edge->to];
    uint32_t before = l->links->count;
    for (uint32_t u = from; u < from_end && is_memory_edge(edge) && take_step(l); u++)
        for (uint32_t v = to; v < to_end && accesses(l, u) && take_step(l); v++)
            if (accesses(l, v) && (writes(l, u) || writes(l, v)))
                add_link(l, (DotLink){u, v, edge, .memory = true});
    if (l->links->count == before)
        add_link(l, (DotLink){from_end - 1, to, .edge = edge});
}

/* Keeps each access between the writes around it, also from one iteration to the next. Returns
 * whether the node has a write. */
static bool link_accesses(const Linker *l, uint32_t first, uint32_t size)
{
    uint32_t end = first + size, previous = NONE, next = NONE;
    for (uint32_t v = first; v < end; v++) {
        next = next == NONE && writes(l, v) ? v : next;
        previous = writes(l, v) ? v : previous;
    }
    if (previous == NONE)
        return false;
    for (uint32_t v = first; v < end; v++) {
        if (accesses(l, v) && previous != v)
            add_link(l, (DotLink){previous, v, NULL, true, previous > v});
        previous = writes(l, v) ? v : previous;
    }
    for (uint32_t v = end; v-- > first;) {
        if (accesses(l, v) && !writes(l, v))
            add_link(l, (DotLink){v, next, NULL, true, next < v});
        next = writes(l, v) ? v : next;
    }
    return true;
}

/* A pi-block is a cycle whose edges are not drawn. A write can be on it only through memory. */
static void link_pi_blocks(const Linker *l, Diags *diags)
{
    const DotNode *first = NULL;
    uint32_t others = 0;
    for (uint32_t v = 0; v < l->file->nodes.count; v++) {
        const DotNode *node = &l->file->nodes.items[v];
        if (l->size[v] < 2 || !strstr(node->label->value, "kind:pi-block") ||
            !link_accesses(l, l->operations->first[v], l->size[v]))
            continue;
        others += first != NULL;
        first = first ? first : node;
    }
    if (!first)
        return;
    diag_warning(diags, first->token.at,
                 "a pi-block does not show which of its accesses meet, so all are kept in order%s",
                 dot_more_like_it(l->arena, others));
    diag_remedy(diags,
                "the loop may be faster than this says: vliw can read the C or LLVM IR itself");
}

static void link_edges(Linker *l)
{
    const DotEdges *edges = &l->file->edges;
    for (uint32_t i = 0; i < edges->count; i++) {
        const DotEdge *edge = &edges->items[i];
        if ((l->size[edge->from] > 1 || l->size[edge->to] > 1) && !is_memory_edge(edge))
            *map_at(&l->edge_between, node_pair(edge->from, edge->to)) = i;
    }
    link_values(l);
    for (uint32_t i = 0; i < edges->count; i++)
        if (l->size[edges->items[i].from] && l->size[edges->items[i].to] && !l->carries[i])
            link_nodes(l, &edges->items[i]);
}

static void turn_around(const DotFile *file, DotLinks *links, Diags *diags)
{
    const DotSetting *title = upward_title(file);
    for (uint32_t i = 0; title && i < links->count; i++) {
        DotLink *link = &links->items[i];
        if (link->edge)
            *link = (DotLink){link->to, link->from, .edge = link->edge};
    }
    if (title)
        diag_note(diags, (Location){file->source, 0, 0},
                  "each edge is read backwards, since llc draws it from a node to its operand");
}

bool dot_links(Arena *arena, const DotFile *file, const DotOperations *operations,
               const Control *control, DotLinks *links, Diags *diags)
{
    uint64_t most = MIN(control_limit(control, LIMIT_OPERATIONS), UINT32_MAX / 8);
    Linker l = {arena,
                file,
                operations,
                links,
                .steps_left = 2 * (uint64_t)file->edges.count + most * EDGES_PER_OPERATION + 1,
                .size = NEW_ARRAY(arena, uint32_t, file->nodes.count),
                .edge_between.arena = arena,
                .carries = NEW_ARRAY(arena, bool, file->edges.count),
                .values.map.arena = arena};
    *links = (DotLinks){NEW_ARRAY(arena, DotLink, file->edges.count), 0, file->edges.count};
    for (uint32_t i = 0; i < operations->count; i++)
        l.size[operations->items[i].node]++;
    link_edges(&l);
    link_pi_blocks(&l, diags);
    if (operations->foreign)
        turn_around(file, links, diags);
    return (l.steps_left && operations->count <= most) ||
           control_refuse(control, LIMIT_OPERATIONS, (Location){file->source, 0, 0}, diags);
}
