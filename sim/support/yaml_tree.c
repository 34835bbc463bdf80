/* The only file that knows libyaml. It builds the tree from events, because libyaml's own loader
 * accepts duplicate keys and cyclic aliases, and is quadratic in the depth of nesting. */
#include "sim/support/yaml_tree.h"

#include <string.h>
#include <strings.h>
#include <yaml.h>

#include "sim/support/map.h"
#include "sim/support/numbers.h"
#include "sim/support/source.h"
#include "sim/support/text.h"

enum { DEEPEST = 32, MOST_NODES = 20000 };

typedef struct {
    Arena *arena;
    Diags *diags;
    yaml_parser_t parser;
    yaml_event_t event;
    size_t start;           /* the byte at which the document starts */
    size_t byte, character; /* a cursor: libyaml counts characters, and we count bytes */
    Location at;            /* of the cursor */
    Interner anchor_names;  /* only of finished nodes, so an alias cannot make a cycle */
    ARRAY(const YamlNode *) anchors;
    uint32_t nodes;
} YamlReader;

static Location locate(YamlReader *r, yaml_mark_t mark)
{
    const Source *source = r->at.source;
    if (mark.index < r->character) {
        r->character = 0;
        r->byte = r->start;
        r->at = source_location(source, r->start);
    }
    for (; r->character < mark.index && r->byte < source->size; r->character++) {
        size_t length = utf8_length(source->text + r->byte, source->size - r->byte);
        bool newline = source->text[r->byte] == '\n';
        r->byte += MAX(length, 1);
        r->at.line += newline;
        r->at.column = newline ? 1 : r->at.column + (uint32_t)MAX(length, 1);
    }
    return r->at;
}

static bool report_syntax(YamlReader *r)
{
    const yaml_parser_t *p = &r->parser;
    Location at = p->error == YAML_READER_ERROR
                      ? source_location(r->at.source, r->start + p->problem_offset)
                      : locate(r, p->problem_mark);
    diag_unreadable(r->diags, at, "this is not valid YAML: %s",
                    p->problem ? p->problem : "out of memory");
    size_t length = 0;
    const char *line = source_line(at.source, at.line, &length);
    if (line && memchr(line, '\t', strspn(line, " \t")))
        return diag_remedy(r->diags, "indent with spaces: YAML does not allow tabs there");
    const char *no_break = strstr(at.source->text, "\xc2\xa0");
    if (no_break)
        return diag_remedy(r->diags, "line %u holds a no-break space: type a plain one there",
                           source_location(at.source, (size_t)(no_break - at.source->text)).line);
    if (p->context && strstr(p->context, "flow"))
        return diag_remedy(r->diags, "check the commas and brackets from line %u on",
                           locate(r, p->context_mark).line);
    return diag_remedy(r->diags, "write 'key: value', and indent the keys of one level alike");
}

static bool advance(YamlReader *r)
{
    yaml_event_delete(&r->event);
    return yaml_parser_parse(&r->parser, &r->event) || report_syntax(r);
}

static bool is_one_of(const char *text, const char *a, const char *b, const char *c)
{
    return strcasecmp(text, a) == 0 || strcasecmp(text, b) == 0 || strcasecmp(text, c) == 0;
}

static const YamlNode *read_node(YamlReader *r, unsigned depth);

static bool read_list(YamlReader *r, YamlNode *list, unsigned depth)
{
    while (advance(r)) {
        if (r->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        const YamlNode *item = read_node(r, depth + 1);
        if (!item)
            return false;
        PUSH(r->arena, &list->entries, (YamlEntry){NULL, item->at, item});
    }
    return false;
}

static bool add_key(YamlReader *r, YamlNode *map, Interner *keys, YamlEntry entry)
{
    if (intern(keys, entry.key, strlen(entry.key)) < map->entries.count)
        return false;
    PUSH(r->arena, &map->entries, entry);
    return true;
}

/* `<<` names a map, or a list of them, whose keys fill in those that are missing. */
static bool merge(YamlReader *r, YamlNode *map, Interner *keys, const YamlNode *merged)
{
    bool several = merged->kind == YAML_LIST;
    for (uint32_t i = 0; i < (several ? merged->entries.count : 1); i++) {
        const YamlNode *from = several ? merged->entries.items[i].value : merged;
        if (from->kind != YAML_MAP)
            return diag_unreadable(r->diags, from->at, "'<<' can only merge maps");
        for (uint32_t k = 0; k < from->entries.count; k++)
            add_key(r, map, keys, from->entries.items[k]);
    }
    return true;
}

static bool read_map(YamlReader *r, YamlNode *map, unsigned depth)
{
    Interner keys = {.map.arena = r->arena};
    const YamlNode *merged = NULL;
    while (advance(r)) {
        if (r->event.type == YAML_MAPPING_END_EVENT)
            return !merged || merge(r, map, &keys, merged);
        bool quoted = r->event.type == YAML_SCALAR_EVENT &&
                      r->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
        const YamlNode *key = read_node(r, depth + 1);
        if (key && key->kind != YAML_TEXT)
            return diag_unreadable(r->diags, key->at, "a key must be a name");
        const YamlNode *value = key && advance(r) ? read_node(r, depth + 1) : NULL;
        if (!value)
            return false;
        bool merges = strcmp(key->text, "<<") == 0 && !(quoted && value->kind == YAML_TEXT);
        if (merges ? merged != NULL
                   : !add_key(r, map, &keys, (YamlEntry){key->text, key->at, value})) {
            diag_unreadable(r->diags, key->at, "the key '%s' appears twice", key->text);
            return diag_remedy(r->diags, "keep one of them");
        }
        merged = merges ? value : merged;
    }
    return false;
}

static bool read_scalar(YamlReader *r, YamlNode *node)
{
    const char *text = (const char *)r->event.data.scalar.value;
    if (strlen(text) != r->event.data.scalar.length)
        return diag_unreadable(r->diags, node->at, "this text holds a NUL character");
    if (r->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE ||
        !is_one_of(text, "", "~", "null")) {
        node->kind = YAML_TEXT;
        node->text = arena_strdup(r->arena, text);
    }
    return true;
}

static const YamlNode *read_alias(YamlReader *r, Location at)
{
    const char *name = (const char *)r->event.data.alias.anchor;
    uint32_t index = intern_find(&r->anchor_names, name, strlen(name));
    if (index == NONE) {
        diag_unreadable(r->diags, at, "'*%s' does not name a finished value", name);
        diag_remedy(r->diags, "put '&%s' before a value that ends above this one", name);
        return NULL;
    }
    r->nodes += r->anchors.items[index]->size;
    return r->anchors.items[index];
}

static const YamlNode *read_node(YamlReader *r, unsigned depth)
{
    const yaml_event_t *event = &r->event;
    Location at = locate(r, event->start_mark);
    uint32_t before = r->nodes++;
    if (depth > DEEPEST || before > MOST_NODES) {
        diag_unreadable(r->diags, at, "this YAML has more than %d levels or %d values", DEEPEST,
                        MOST_NODES);
        return NULL;
    }
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(r, at);
    YamlKind kind = event->type == YAML_SCALAR_EVENT           ? YAML_NOTHING
                    : event->type == YAML_SEQUENCE_START_EVENT ? YAML_LIST
                                                               : YAML_MAP;
    const yaml_char_t *anchor = kind == YAML_MAP    ? event->data.mapping_start.anchor
                                : kind == YAML_LIST ? event->data.sequence_start.anchor
                                                    : event->data.scalar.anchor;
    const char *name = arena_strdup_or_null(r->arena, (const char *)anchor);
    YamlNode *node = NEW(r->arena, YamlNode);
    *node = (YamlNode){.kind = kind, .at = at, .text = ""};
    if (!(kind == YAML_MAP    ? read_map(r, node, depth)
          : kind == YAML_LIST ? read_list(r, node, depth)
                              : read_scalar(r, node)))
        return NULL;
    node->size = r->nodes - before;
    if (name) {
        uint32_t index = intern(&r->anchor_names, name, strlen(name));
        if (index == r->anchors.count)
            PUSH(r->arena, &r->anchors, node);
        r->anchors.items[index] = node;
    }
    return node;
}

/* Empty documents, such as the one after a final "---", do not count. */
static const YamlNode *read_stream(YamlReader *r)
{
    YamlNode *nothing = NEW(r->arena, YamlNode);
    *nothing = (YamlNode){.at = r->at, .text = ""};
    const YamlNode *root = nothing;
    while (advance(r)) {
        if (r->event.type == YAML_STREAM_END_EVENT)
            return root;
        if (r->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const YamlNode *node = advance(r) ? read_node(r, 0) : NULL;
        if (!node)
            return NULL;
        if (node->kind != YAML_NOTHING && root != nothing) {
            diag_unreadable(r->diags, node->at, "a second YAML document starts here");
            diag_remedy(r->diags, "keep one document in a file");
            return NULL;
        }
        root = node->kind == YAML_NOTHING ? root : node;
    }
    return NULL;
}

const YamlNode *yaml_read(Arena *arena, const Source *source, size_t offset, Diags *diags)
{
    YamlReader r = {.arena = arena,
                    .diags = diags,
                    .start = offset,
                    .byte = offset,
                    .at = source_location(source, offset),
                    .anchor_names.map.arena = arena};
    if (!yaml_parser_initialize(&r.parser)) {
        diag_unreadable(diags, r.at, "out of memory");
        return NULL;
    }
    yaml_parser_set_input_string(&r.parser, (const yaml_char_t *)source->text + offset,
                                 source->size - offset);
    const YamlNode *root = read_stream(&r);
    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
    return root;
}

const YamlNode *yaml_get(const YamlNode *map, const char *key)
{
    for (uint32_t i = 0; map->kind == YAML_MAP && i < map->entries.count; i++)
        if (strcmp(map->entries.items[i].key, key) == 0)
            return map->entries.items[i].value;
    return NULL;
}

static bool refuse_value(const YamlEntry *entry, const char *wanted, Diags *diags)
{
    const YamlNode *value = entry->value;
    if (value->kind == YAML_NOTHING)
        return diag_unreadable(diags, entry->at, "'%s' is empty: it must be %s", entry->key,
                               wanted);
    const char *found = value->kind == YAML_LIST ? "a list"
                        : value->kind == YAML_MAP
                            ? "a map"
                            : arena_printf(diags->arena, "'%.60s'", value->text);
    return diag_unreadable(diags, value->at, "'%s' must be %s, not %s", entry->key, wanted, found);
}

bool yaml_expect_map(const YamlEntry *entry, const char *example, Diags *diags)
{
    if (entry->value->kind == YAML_MAP)
        return true;
    refuse_value(entry, "a map of keys and values", diags);
    return diag_remedy(diags, "for example, %s: %s", entry->key, example);
}

bool yaml_text(const YamlEntry *entry, const char **text, Diags *diags)
{
    *text = entry->value->text;
    return **text || refuse_value(entry, "a name", diags);
}

bool yaml_bool(const YamlEntry *entry, bool *value, Diags *diags)
{
    const char *text = entry->value->text;
    *value = is_one_of(text, "true", "yes", "on") || strcmp(text, "1") == 0;
    return *value || is_one_of(text, "false", "no", "off") || strcmp(text, "0") == 0 ||
           refuse_value(entry, "true or false", diags);
}

bool yaml_uint(const YamlEntry *entry, uint32_t low, uint32_t high, uint32_t *value, Diags *diags)
{
    const char *text = entry->value->text;
    int64_t number = 0;
    if (!parse_integer(text, strlen(text), &number) || number < low || number > high)
        return refuse_value(
            entry, arena_printf(diags->arena, "a whole number from %u to %u", low, high), diags);
    *value = (uint32_t)number;
    return true;
}

bool yaml_real(const YamlEntry *entry, double high, double *value, Diags *diags)
{
    const char *text = entry->value->text;
    if (parse_real(text, strlen(text), value) && *value >= 0 && *value <= high)
        return true;
    return refuse_value(entry, arena_printf(diags->arena, "a number from 0 to %.0f", high), diags);
}

uint32_t yaml_key(const YamlEntry *entry, const char *const *keys, size_t count, Diags *diags)
{
    uint32_t key = name_index(entry->key, keys, count);
    if (key != NONE)
        return key;
    diag_unreadable(diags, entry->at, "unknown key '%s'", entry->key);
    if (strchr(entry->key, ':'))
        diag_remedy(diags, "put a space after the colon");
    else
        diag_suggest(diags, entry->key, keys, count);
    return NONE;
}

/* Single quotes leave everything as it is, but themselves. */
const char *yaml_quoted(Arena *arena, const char *text)
{
    Text printable = {.arena = arena}, quoted = {.arena = arena};
    text_printable(&printable, text, strlen(text));
    text_puts(&quoted, "'");
    for (size_t i = 0; i < printable.size; i++)
        text_printf(&quoted, printable.bytes[i] == '\'' ? "%c'" : "%c", printable.bytes[i]);
    text_puts(&quoted, "'");
    return text_string(&quoted);
}
