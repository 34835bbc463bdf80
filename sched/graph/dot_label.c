#include "sched/graph/dot_label.h"

#include <ctype.h>
#include <stdlib.h>

#include "sim/support/text.h"

enum { MOST_WORDS = 64, LONGEST_ENTITY = 10 };

typedef struct {
    Strings lines;
    Text line;
} LabelText;

static void end_line(LabelText *t)
{
    static const char no_break_space[] = "\xc2\xa0";
    Text plain = {.arena = t->line.arena};
    for (const char *p = text_string(&t->line); *p;) {
        bool blank = strncmp(p, no_break_space, strlen(no_break_space)) == 0;
        text_append(&plain, blank ? " " : p, 1);
        p += blank ? strlen(no_break_space) : 1;
    }
    const char *line = dot_trimmed(plain.arena, text_string(&plain), plain.size);
    if (*line)
        PUSH(t->line.arena, &t->lines, line);
    t->line = (Text){.arena = t->line.arena};
}

static bool starts_with(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

/* Each of the next three takes what starts at `p`, and returns what follows it. */
static const char *take_tag(LabelText *t, const char *p)
{
    const char *name = p + 1 + (p[1] == '/');
    if (starts_with(name, "br") || starts_with(name, "td"))
        end_line(t);
    const char *closing = starts_with(p, "<!--") ? "-->" : ">", *end = strstr(p, closing);
    return end ? end + strlen(closing) : p + strlen(p);
}

/* A character that is not ASCII becomes a blank. */
static const char *take_entity(LabelText *t, const char *p)
{
    static const struct {
        const char *name;
        char character;
    } named[] = {{"&lt;", '<'}, {"&gt;", '>'}, {"&amp;", '&'}, {"&quot;", '"'}, {"&times;", '*'}};
    const char *end = memchr(p, ';', strnlen(p, LONGEST_ENTITY));
    bool hexadecimal = starts_with(p, "&#x");
    long code = !end          ? '&'
                : p[1] == '#' ? strtol(p + 2 + hexadecimal, NULL, hexadecimal ? 16 : 10)
                              : ' ';
    for (size_t i = 0; i < COUNT_OF(named); i++)
        code = starts_with(p, named[i].name) ? named[i].character : code;
    text_printf(&t->line, "%c", code > ' ' && code <= '~' ? (int)code : ' ');
    return (end ? end : p) + 1;
}

static const char *take_escape(LabelText *t, const char *p, const char *node_name)
{
    static const char continued[] = "\\l..."; /* how LLVM wraps a long line */
    if (starts_with(p, continued))
        return p + strlen(continued);
    if (strchr("nlr", p[1]))
        end_line(t);
    else if (p[1] == 'N')
        text_puts(&t->line, node_name);
    else
        text_append(&t->line, p + 1, 1);
    return p + 2;
}

static void read_html(LabelText *t, const char *p)
{
    while (*p) {
        if (*p == '<')
            p = take_tag(t, p);
        else if (*p == '&')
            p = take_entity(t, p);
        else
            text_append(&t->line, *p++ == '\n' ? " " : p - 1, 1);
    }
}

/* The length of a record's <port> at `p`, or 0. */
static size_t port_size(const char *p)
{
    size_t size = *p == '<' ? 1 + strcspn(p + 1, "<>|{}") : 0;
    return size && p[size] == '>' ? size + 1 : 0;
}

static void read_escaped(LabelText *t, const char *p, bool is_record, const char *node_name)
{
    while (*p) {
        if (*p == '\\' && p[1]) {
            p = take_escape(t, p, node_name);
        } else if (*p == '\n' || (is_record && strchr("{|}", *p))) {
            end_line(t);
            p++;
        } else if (is_record && port_size(p)) {
            p += port_size(p);
        } else {
            text_append(&t->line, p++, 1);
        }
    }
}

Strings dot_label_lines(Arena *arena, const DotNode *node)
{
    LabelText t = {.line.arena = arena};
    const char *label = dot_given(node->label) ? node->label->value : "\\N";
    if (dot_given(node->label) && *node->label->value_start == '<')
        read_html(&t, label);
    else
        read_escaped(&t, label, strstr(node->shape->value, "record") || *label == '{', node->name);
    end_line(&t);
    return t.lines;
}

static bool is_letter(char c)
{
    return (is_name_character(c) && !is_digit(c) && c != '_') || (uint8_t)c >= 0x80;
}

static bool is_word_character(char c)
{
    return is_letter(c) || is_name_character(c);
}

static size_t sign_size(const char *p)
{
    return strspn(p, "+-*/<>=&|^%!~?");
}

/* As in load, add.s32, pi-block and ISD::ADD. */
static size_t name_size(const char *start)
{
    for (const char *p = start;;) {
        size_t joint = *p == '.' || *p == '-' ? 1 : starts_with(p, "::") ? 2 : 0;
        if (joint ? !is_letter(p[joint]) : !is_word_character(*p))
            return (size_t)(p - start);
        p += joint + 1;
    }
}

const char *word_stem(Arena *arena, const char *word)
{
    size_t size = strlen(word);
    while (size && (is_digit(word[size - 1]) || word[size - 1] == '_'))
        size--;
    return size && word[size] ? arena_strndup(arena, word, size) : word;
}

static bool is_filler(Arena *arena, const char *word)
{
    static const char *const fillers[] = {
        "node", "op",   "opcode", "operation", "operator", "inst",      "instruction", "id",
        "su",   "kind", "type",   "name",      "int",      "uint",      "float",       "double",
        "bool", "dead", "undef",  "killed",    "tail",     "renamable", "nsw",         "nuw"};
    const char *stem = word_stem(arena, word);
    for (size_t i = 0; i < COUNT_OF(fillers); i++)
        if (strcasecmp(stem, fillers[i]) == 0)
            return true;
    return !stem[1];
}

static WordRole name_role(Arena *arena, const char *word, char before, const char *after)
{
    const char *next = after + strspn(after, " \t");
    size_t sign = sign_size(next);
    if (is_filler(arena, word))
        return WORD_FILLER;
    if (*next == '=' && next[1] != '=')
        return WORD_KEY;
    if (sign && next > after && next[sign] == ' ' && is_letter(next[sign + 1]))
        return WORD_FILLER;
    if (*next == ':')
        return WORD_HEADING;
    return before == '=' && *next != '(' ? WORD_VALUE : WORD_PLAIN;
}

static void add_words(Arena *arena, LabelWords *words, const char *line)
{
    uint32_t number = words->count ? LAST(words).line + 1 : 0;
    for (const char *p = line; *p && words->count < MOST_WORDS;) {
        char before = *(p > line ? p - 1 : " ");
        if (strchr("%@$", *p) && is_word_character(p[1])) {
            p += strcspn(p, " \t,()");
            continue;
        }
        bool is_name = is_word_character(*p);
        size_t size = is_name ? name_size(p) : sign_size(p);
        bool is_sign = !is_name && size && !is_word_character(before) && !is_letter(p[size]) &&
                       (size > 1 || *p != '=');
        size_t digits = strspn(p, "0123456789_");
        if (is_sign || (is_name && digits < size && !starts_with(p, "0x"))) {
            const char *word = arena_strndup(arena, p + digits, size - digits);
            WordRole role = is_sign ? WORD_PLAIN : name_role(arena, word, before, p + size);
            PUSH(arena, words, (LabelWord){word, role, number, p == line && !p[size]});
        }
        p += MAX(size, 1);
    }
}

LabelWords dot_label_words(Arena *arena, Strings lines)
{
    LabelWords words = {0};
    for (uint32_t i = 0; i < lines.count; i++)
        add_words(arena, &words, lines.items[i]);
    return words;
}

uint32_t intern_lower_case(Interner *names, const char *name)
{
    char *lower = arena_strdup(names->map.arena, name);
    for (char *c = lower; *c; c++)
        *c = (char)tolower((uint8_t)*c);
    return intern(names, lower, strlen(lower));
}
