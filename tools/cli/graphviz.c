/* The child's three streams are unnamed files, so neither side can wait for the other. */
#include "tools/cli/graphviz.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

extern char **environ;

enum { INPUT, OUTPUT, MESSAGES, STREAM_COUNT };

static void read_back(Text *out, FILE *file)
{
    char chunk[1 << 16];
    rewind(file);
    for (size_t got; (got = fread(chunk, 1, sizeof chunk, file)) > 0;)
        text_append(out, chunk, got);
}

/* Returns 0, or the errno of a failure to start. */
static int run_dot(Arena *arena, FILE *const *streams, const char *format, int *status)
{
    char *arguments[] = {"dot", arena_printf(arena, "-T%s", format), NULL, NULL};
    if (strcmp(format, "png") == 0)
        arguments[2] = "-Gdpi=144";
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    for (int fd = 0; fd < STREAM_COUNT && !error; fd++)
        error = posix_spawn_file_actions_adddup2(&actions, fileno(streams[fd]), fd);
    pid_t child = 0;
    if (!error)
        error = posix_spawnp(&child, "dot", &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error ? error : waitpid(child, status, 0) < 0 ? errno : 0;
}

static bool draw(Text *out, FILE *const *streams, const char *format, Diags *diags)
{
    int status = 0, error = run_dot(out->arena, streams, format, &status);
    if (error) {
        diag_unreadable(diags, NOWHERE, "cannot run Graphviz's 'dot': %s", strerror(error));
        return diag_remedy(diags, "install the graphviz package, or write a .dot file");
    }
    if (!WIFEXITED(status) || WEXITSTATUS(status) != 0) {
        Text messages = {.arena = out->arena};
        read_back(&messages, streams[MESSAGES]);
        const char *text = messages.size ? messages.bytes : "it gave no reason";
        diag_invalid(diags, NOWHERE, "Graphviz failed: %.*s", (int)strcspn(text, "\n"), text);
        return diag_remedy(diags, "draw fewer cycles with --cycles A..B, or write a .dot file");
    }
    read_back(out, streams[OUTPUT]);
    return true;
}

bool graphviz_draw(Text *out, const Text *graph, const char *format, Diags *diags)
{
    FILE *streams[STREAM_COUNT] = {tmpfile(), tmpfile(), tmpfile()};
    bool ok = streams[INPUT] && streams[OUTPUT] && streams[MESSAGES] &&
              fwrite(graph->bytes, 1, graph->size, streams[INPUT]) == graph->size &&
              fseek(streams[INPUT], 0, SEEK_SET) == 0;
    ok = ok ? draw(out, streams, format, diags)
            : diag_unreadable(diags, NOWHERE, "cannot write a temporary file: %s", strerror(errno));
    for (int i = 0; i < STREAM_COUNT; i++)
        if (streams[i])
            fclose(streams[i]);
    return ok;
}
