#include "sched/c/texts.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "sim/support/map.h"
#include "sim/support/source.h"

typedef struct {
    Arena *arena;
    const COptions *options;
    const Control *control;
    Interner seen; /* by device and inode, as a file has many paths */
    Strings paths; /* in the order in which they were found */
} FileSearch;

static void add_path(FileSearch *s, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (uint64_t)status.st_size > control_limit(s->control, LIMIT_FILE_BYTES))
        return;
    uint64_t identity[] = {(uint64_t)status.st_dev, status.st_ino};
    if (intern(&s->seen, identity, sizeof identity) == s->paths.count)
        PUSH(s->arena, &s->paths, path);
}

static void add_header(FileSearch *s, const char *name, const char *includer)
{
    const char *slash = strrchr(includer, '/');
    int folder = slash && *name != '/' ? (int)(slash + 1 - includer) : 0;
    add_path(s, arena_printf(s->arena, "%.*s%s", folder, includer, name));
    for (uint32_t i = 0; i < s->options->includes.count; i++)
        add_path(s, arena_printf(s->arena, "%s/%s", s->options->includes.items[i], name));
}

/* A macro may stand for a header, so any name in quotes or angle brackets counts. */
static void scan_directive(FileSearch *s, const char *line, const char *includer)
{
    while (*(line += strcspn(line, "\"<\n")) && *line != '\n') {
        size_t length = strcspn(++line, "\">\n");
        add_header(s, arena_strndup(s->arena, line, length), includer);
        line += length + (line[length] == '"');
    }
}

static void scan_text(FileSearch *s, const Source *file)
{
    for (const char *line = file->text; *line; line += strcspn(line, "\n")) {
        line += strspn(line, " \t\n");
        if (*line == '#')
            scan_directive(s, line, file->name);
    }
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void add_folder(FileSearch *s, const char *name)
{
    DIR *folder = opendir(name);
    Strings files = {0};
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (has_extension(entry->d_name, ".c"))
            PUSH(s->arena, &files, arena_printf(s->arena, "%s%s", name, entry->d_name));
    if (folder)
        closedir(folder);
    if (files.count)
        qsort(files.items, files.count, sizeof *files.items, compare_paths);
    for (uint32_t i = 0; i < files.count; i++)
        add_path(s, files.items[i]);
}

static Text read_bytes(Arena *arena, const char *path)
{
    Text bytes = {.arena = arena};
    FILE *file = fopen(path, "rb");
    char chunk[1 << 14];
    for (size_t got = sizeof chunk; file && got == sizeof chunk;) {
        got = fread(chunk, 1, sizeof chunk, file);
        text_append(&bytes, chunk, got);
    }
    if (file)
        fclose(file);
    return bytes;
}

void c_append_texts(Text *out, const Source *input, const COptions *options, const Control *control)
{
    Arena *tmp = arena_child(out->arena);
    FileSearch s = {tmp, options, control, .seen.map.arena = tmp};
    if (has_extension(input->name, "/"))
        add_folder(&s, input->name);
    else if (has_extension(input->name, ".bc"))
        add_path(&s, input->name);
    text_append(out, input->text, input->size + 1);
    scan_text(&s, input);
    for (uint32_t i = 0; i < options->defines.count; i++)
        scan_directive(&s, options->defines.items[i], input->name);
    for (uint32_t i = 0; i < s.paths.count; i++) {
        Text bytes = read_bytes(tmp, s.paths.items[i]);
        const char *text = text_string(&bytes);
        const Source *file = source_decode(tmp, s.paths.items[i], text, bytes.size, diags_new(tmp));
        text_append(out, file ? file->text : text, (file ? file->size : bytes.size) + 1);
        if (file)
            scan_text(&s, file);
    }
    arena_free(tmp);
}
