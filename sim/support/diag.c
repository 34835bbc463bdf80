#include "sim/support/diag.h"

#include <ctype.h>
#include <string.h>

#include "sim/support/map.h"
#include "sim/support/source.h"
#include "sim/support/text.h"

enum { EXCERPT_REACH = 60, LONGEST_COMPARED = 64, MOST_NAMES_LISTED = 16 };

Diags *diags_new(Arena *arena)
{
    Diags *diags = NEW(arena, Diags);
    diags->arena = arena;
    return diags;
}

static bool continues_character(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

/* A long line, as in a JSON file, is cut down to the part around the column. */
static const char *excerpt(Arena *arena, Location at)
{
    size_t length = 0;
    const char *line = at.source ? source_line(at.source, at.line, &length) : NULL;
    if (!line || length == 0)
        return NULL;
    size_t caret = MIN(at.column ? at.column - 1 : 0, length);
    size_t from = caret > EXCERPT_REACH ? caret - EXCERPT_REACH : 0;
    size_t to = MIN(length, from + 2 * (size_t)EXCERPT_REACH);
    while (from > 0 && continues_character(line[from]))
        from--;
    while (to < length && continues_character(line[to]))
        to++;
    Text text = {.arena = arena};
    text_puts(&text, "    ");
    text_printable(&text, line + from, to - from);
    if (at.column) {
        text_puts(&text, "\n    ");
        for (size_t i = from; i < caret; i++)
            text_repeat(&text, " ", !continues_character(line[i]));
        text_puts(&text, "^");
    }
    return text_string(&text);
}

void diag_vadd(Diags *diags, Severity severity, Location at, const char *format, va_list args)
{
    FileLine place = source_file_line(at.source, at.line);
    Diag diag = {
        .severity = severity,
        .file = arena_strdup_or_null(diags->arena, place.file),
        .line = place.line,
        .column = at.column,
        .excerpt = excerpt(diags->arena, at),
        .message = arena_vprintf(diags->arena, format, args),
    };
    PUSH(diags->arena, &diags->list, diag);
}

#define ADD_FORMATTED(severity)                       \
    do {                                              \
        va_list args;                                 \
        va_start(args, format);                       \
        diag_vadd(diags, severity, at, format, args); \
        va_end(args);                                 \
    } while (0)

bool diag_invalid(Diags *diags, Location at, const char *format, ...)
{
    ADD_FORMATTED(DIAG_INVALID);
    return false;
}

bool diag_unreadable(Diags *diags, Location at, const char *format, ...)
{
    ADD_FORMATTED(DIAG_UNREADABLE);
    return false;
}

void diag_warning(Diags *diags, Location at, const char *format, ...)
{
    ADD_FORMATTED(DIAG_WARNING);
}

void diag_note(Diags *diags, Location at, const char *format, ...)
{
    ADD_FORMATTED(DIAG_NOTE);
}

bool diag_remedy(Diags *diags, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (diags->list.count)
        LAST(&diags->list).remedy = arena_vprintf(diags->arena, format, args);
    va_end(args);
    return false;
}

/* Edits between two words, ignoring case. Swapping neighbours is one edit. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t n = strnlen(a, LONGEST_COMPARED), m = strnlen(b, LONGEST_COMPARED);
    uint8_t d[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};
    for (size_t i = 0; i <= n; i++) {
        for (size_t j = 0; j <= m; j++) {
            int best = (int)(i + j);
            if (i && j) {
                bool differ = tolower((uint8_t)a[i - 1]) != tolower((uint8_t)b[j - 1]);
                best = MIN(MIN(d[i - 1][j], d[i][j - 1]) + 1, d[i - 1][j - 1] + differ);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, d[i - 2][j - 2] + 1);
            d[i][j] = (uint8_t)best;
        }
    }
    return d[n][m];
}

const char *nearest_name(const char *word, const char *const *names, size_t count)
{
    const char *nearest = NULL;
    size_t least = (strlen(word) + 1) / 3 + 1;
    for (size_t i = 0; i < count; i++) {
        size_t distance = edit_distance(word, names[i]);
        if (distance < least) {
            least = distance;
            nearest = names[i];
        }
    }
    return nearest;
}

bool diag_suggest_near(Diags *diags, const char *word, const char *const *names, size_t count)
{
    const char *nearest = nearest_name(word, names, count);
    return nearest && diag_remedy(diags, "did you mean '%s'?", nearest);
}

bool diag_suggest(Diags *diags, const char *word, const char *const *names, size_t count)
{
    if (nearest_name(word, names, count))
        return diag_suggest_near(diags, word, names, count);
    if (count == 0 || count > MOST_NAMES_LISTED)
        return false;
    Text list = {.arena = diags->arena};
    for (size_t i = 0; i < count; i++)
        text_printf(&list, "%s%s", i ? ", " : "", names[i]);
    return diag_remedy(diags, "choose from: %s", text_string(&list));
}

void diags_truncate(Diags *diags, uint32_t count)
{
    diags->list.count = MIN(diags->list.count, count);
}

void diags_append(Diags *diags, const Diags *more)
{
    for (uint32_t i = 0; i < more->list.count; i++) {
        Diag diag = more->list.items[i];
        diag.file = arena_strdup_or_null(diags->arena, diag.file);
        diag.excerpt = arena_strdup_or_null(diags->arena, diag.excerpt);
        diag.message = arena_strdup_or_null(diags->arena, diag.message);
        diag.remedy = arena_strdup_or_null(diags->arena, diag.remedy);
        diag.verbatim = arena_strdup_or_null(diags->arena, diag.verbatim);
        PUSH(diags->arena, &diags->list, diag);
    }
}

int diags_status(const Diags *diags)
{
    Severity worst = DIAG_NOTE;
    for (uint32_t i = 0; i < diags->list.count; i++)
        worst = MAX(worst, diags->list.items[i].severity);
    return worst == DIAG_UNREADABLE ? 2 : worst == DIAG_INVALID;
}

static const char *printable_lines(Arena *arena, const char *lines)
{
    Text text = {.arena = arena};
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        text_printable(&text, lines, length);
        text_puts(&text, "\n");
        lines += length + (lines[length] == '\n');
    }
    return text_string(&text);
}

const char *diag_text(Arena *arena, const Diag *diag)
{
    if (diag->verbatim)
        return printable_lines(arena, diag->verbatim);
    Text text = {.arena = arena};
    const char *file = diag->file ? diag->file : "vliw";
    text_printable(&text, file, strlen(file));
    if (diag->file && diag->line)
        text_printf(&text, ":%u", diag->line);
    if (diag->file && diag->line && diag->column)
        text_printf(&text, ":%u", diag->column);
    text_puts(&text, diag->severity == DIAG_NOTE      ? ": note: "
                     : diag->severity == DIAG_WARNING ? ": warning: "
                                                      : ": ");
    text_printable(&text, diag->message, strlen(diag->message));
    if (diag->excerpt)
        text_printf(&text, "\n%s", diag->excerpt);
    size_t remedy_size = diag->remedy ? strlen(diag->remedy) : 0;
    if (remedy_size && diag->remedy[remedy_size - 1] == '\n') { /* it has lines to be pasted */
        text_printf(&text, "\n  %s", printable_lines(arena, diag->remedy));
        return text_string(&text);
    }
    if (diag->remedy) {
        text_puts(&text, "\n  ");
        text_printable(&text, diag->remedy, remedy_size);
    }
    text_puts(&text, "\n");
    return text_string(&text);
}

const char *diags_text(Arena *arena, const Diags *diags)
{
    Text text = {.arena = arena};
    Interner warnings = {.map.arena = arena};
    for (uint32_t i = 0; i < diags->list.count; i++) {
        const char *one = diag_text(arena, &diags->list.items[i]);
        uint32_t seen = warnings.keys.count;
        if (diags->list.items[i].severity != DIAG_WARNING ||
            intern(&warnings, one, strlen(one)) == seen)
            text_puts(&text, one);
    }
    return text_string(&text);
}
