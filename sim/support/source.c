#include "sim/support/source.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "sim/support/text.h"

static void append_code_point(Text *text, uint32_t code)
{
    static const uint8_t lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    char bytes[4];
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)(lead[length] | code);
    text_append(text, bytes, length);
}

static void append_utf16(Text *text, const uint8_t *bytes, size_t size, bool big_endian)
{
    uint32_t high = 0;
    for (size_t i = 0; i + 1 < size; i += 2) {
        uint32_t unit = (uint32_t)bytes[i + !big_endian] << 8 | bytes[i + big_endian];
        if (unit >= 0xdc00 && unit < 0xe000)
            append_code_point(text, high ? 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff)) : '?');
        else if (unit < 0xd800 || unit >= 0xe000)
            append_code_point(text, unit);
        high = unit >= 0xd800 && unit < 0xdc00 ? unit : 0;
    }
}

/* How far from `at` on there is surely only ASCII, in whole words. */
static size_t skip_ascii(const char *bytes, size_t at, size_t size)
{
    for (uint64_t word; size - at >= sizeof word; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        if (word & UINT64_C(0x8080808080808080))
            break;
    }
    return at;
}

/* Bytes that are not UTF-8 are taken as Latin-1, which older editors write. */
static void append_utf8(Text *text, const char *bytes, size_t size)
{
    size_t start = 0;
    for (size_t i = 0; (i = skip_ascii(bytes, i, size)) < size;) {
        size_t length = (uint8_t)bytes[i] < 0x80 ? 1 : utf8_length(bytes + i, size - i);
        if (length == 0) {
            text_append(text, bytes + start, i - start);
            append_code_point(text, (uint8_t)bytes[i]);
            start = i + 1;
        }
        i += MAX(length, 1);
    }
    text_append(text, bytes + start, size - start);
}

static void drop_marks_and_returns(Text *text)
{
    size_t from = 0, to = 0;
    while (strncmp(text->bytes + from, "\xef\xbb\xbf", 3) == 0)
        from += 3;
    if (from == 0 && !memchr(text->bytes, '\r', text->size))
        return;
    for (; from < text->size; from++) {
        if (text->bytes[from] != '\r')
            text->bytes[to++] = text->bytes[from];
        else if (text->bytes[from + 1] != '\n')
            text->bytes[to++] = '\n';
    }
    text->bytes[text->size = to] = '\0';
}

const Source *source_decode(Arena *arena, const char *name, const char *bytes, size_t size,
                            Diags *diags)
{
    const uint8_t *b = (const uint8_t *)bytes;
    bool even = size >= 2 && size % 2 == 0;
    bool little = even && ((b[0] == 0xff && b[1] == 0xfe) || (b[0] && !b[1]));
    bool big = even && ((b[0] == 0xfe && b[1] == 0xff) || (!b[0] && b[1]));
    Text text = {arena, arena_grow(arena, NULL, 0, size + 1, 1), 0, size + 1};
    text.bytes[0] = '\0';
    if (little || big)
        append_utf16(&text, b, size, big);
    else if (size)
        append_utf8(&text, bytes, size);
    drop_marks_and_returns(&text);

    Source *source = NEW(arena, Source);
    *source = (Source){.name = arena_strdup(arena, name), .text = text.bytes, .size = text.size};
    if (strlen(source->text) == source->size)
        return source;
    diag_unreadable(diags, source_location(source, strlen(source->text)),
                    "this is not a text file: it holds a NUL byte");
    diag_remedy(diags, "save it as plain text, in UTF-8");
    return NULL;
}

/* Whether it holds a NUL in every encoding. Then there is no need to read on. */
static bool is_binary(const char *bytes, size_t size)
{
    for (size_t i = 0; i + 1 < size; i += 2)
        if (!bytes[i] && !bytes[i + 1])
            return true;
    return false;
}

static bool read_all(Text *raw, FILE *file, const Source *named, const Control *control,
                     Diags *diags)
{
    uint64_t most = control_limit(control, LIMIT_FILE_BYTES);
    struct stat status;
    if (fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) &&
        (uint64_t)status.st_size > most)
        return control_refuse(control, LIMIT_FILE_BYTES, (Location){named, 0, 0}, diags);
    char chunk[1 << 16];
    for (size_t got = sizeof chunk; got == sizeof chunk;) {
        got = fread(chunk, 1, sizeof chunk, file);
        if (ferror(file))
            return diag_unreadable(diags, (Location){named, 0, 0}, "cannot read it: %s",
                                   strerror(errno));
        if (raw->size + got > most)
            return control_refuse(control, LIMIT_FILE_BYTES, (Location){named, 0, 0}, diags);
        text_append(raw, chunk, got);
        if (raw->size == got && is_binary(chunk, got))
            break;
    }
    return true;
}

const Source *source_read(Arena *arena, const char *path, const Control *control, Diags *diags)
{
    const Source *given = control_file(control, path);
    if (given)
        return source_decode(arena, path, given->text, given->size, diags);
    bool piped = strcmp(path, "-") == 0;
    Source named = {.name = piped ? "<stdin>" : path, .text = ""};
    FILE *file = piped ? stdin : fopen(path, "rb");
    if (!file) {
        diag_unreadable(diags, (Location){&named, 0, 0}, "cannot open it: %s", strerror(errno));
        return NULL;
    }
    Text raw = {.arena = arena_child(arena)};
    bool ok = read_all(&raw, file, &named, control, diags);
    if (!piped)
        fclose(file);
    const Source *source = ok ? source_decode(arena, named.name, raw.bytes, raw.size, diags) : NULL;
    arena_free(raw.arena);
    return source;
}

const char *source_line(const Source *source, uint32_t line, size_t *length)
{
    const char *start = line ? source->text : NULL;
    while (start && --line) {
        start = strchr(start, '\n');
        start = start ? start + 1 : NULL;
    }
    *length = start ? strcspn(start, "\n") : 0;
    return start;
}

Location source_location(const Source *source, size_t offset)
{
    Location at = {source, 1, 1};
    for (size_t i = 0; i < MIN(offset, source->size); i++) {
        at.line += source->text[i] == '\n';
        at.column = source->text[i] == '\n' ? 1 : at.column + 1;
    }
    return at;
}

/* The last that starts at or before `line`, or NONE. */
static uint32_t latest_start(SourceStarts starts, uint32_t line)
{
    uint32_t low = 0, high = starts.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (starts.items[middle].line <= line)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? low - 1 : NONE;
}

static uint32_t file_at(const Source *source, uint32_t line)
{
    return source && source->map ? latest_start(source->map->files, line) : NONE;
}

FileLine source_file_line(const Source *source, uint32_t line)
{
    uint32_t index = file_at(source, line);
    if (index == NONE)
        return (FileLine){source ? source->name : NULL, line};
    SourceStart file = source->map->files.items[index];
    return (FileLine){file.name, line - file.line + 1};
}

static const char *without_folders(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *source_short_name(const SourceMap *map, uint32_t file)
{
    const char *path = map->files.items[file].name, *name = without_folders(path);
    for (uint32_t i = 0; i < map->files.count; i++)
        if (i != file && strcmp(without_folders(map->files.items[i].name), name) == 0)
            return path;
    return name;
}

const char *source_line_name(Arena *arena, const Source *source, uint32_t line)
{
    uint32_t file = file_at(source, line);
    if (file == NONE && source && source->map)
        return "an unknown line";
    if (file == NONE || !source->map->names_files)
        return arena_printf(arena, "line %u", line);
    Text text = {.arena = arena};
    const char *name = source_short_name(source->map, file);
    text_printable(&text, name, strlen(name));
    text_printf(&text, ":%u", source_file_line(source, line).line);
    return text_string(&text);
}

uint32_t source_function_at(const Source *source, uint32_t line)
{
    uint32_t file = file_at(source, line);
    uint32_t function = file == NONE ? NONE : latest_start(source->map->functions, line);
    bool in_file = function != NONE && source->map->functions.items[function].line >=
                                           source->map->files.items[file].line;
    return in_file ? function : NONE;
}

bool has_extension(const char *path, const char *extension)
{
    size_t length = strlen(path), tail = strlen(extension);
    return length >= tail && strcasecmp(path + length - tail, extension) == 0;
}

const Source *bundled_find(const char *stem, const char *extension)
{
    size_t length = strlen(stem);
    for (const Source *file = bundled_files; file->name; file++)
        if (strncmp(file->name, stem, length) == 0 && strcmp(file->name + length, extension) == 0)
            return file;
    return NULL;
}

Strings bundled_stems(Arena *arena, const char *extension)
{
    Strings stems = {0};
    for (const Source *file = bundled_files; file->name; file++)
        if (has_extension(file->name, extension))
            PUSH(arena, &stems,
                 arena_strndup(arena, file->name, strlen(file->name) - strlen(extension)));
    return stems;
}
