#include "tools/cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cli/interrupt.h"

enum { MOST_LINKS = 40, MOST_ATTEMPTS = 100 };

struct Output {
    const char *name; /* for messages */
    int fd;
    bool borrowed;                  /* a standard stream, which stays open */
    const char *temporary, *target; /* if the one is to be renamed to the other */
    bool unread;
};

static bool cannot_write(const char *name, Diags *diags)
{
    Source named = {name, "", 0};
    return diag_unreadable(diags, (Location){&named, 0, 0}, "cannot write it: %s", strerror(errno));
}

static const char *folder_of(Arena *arena, const char *path)
{
    return dirname(arena_strdup(arena, path));
}

/* Where `path` leads, even if nothing is there yet. */
static const char *follow_links(Arena *arena, const char *path)
{
    char link[PATH_MAX];
    ssize_t length;
    for (int i = 0; i < MOST_LINKS && (length = readlink(path, link, sizeof link - 1)) > 0; i++) {
        link[length] = '\0';
        path = link[0] == '/' ? arena_strdup(arena, link)
                              : arena_printf(arena, "%s/%s", folder_of(arena, path), link);
    }
    return path;
}

bool output_possible(Arena *arena, const char *path, Diags *diags)
{
    struct stat status;
    if (!path)
        return true;
    if (stat(path, &status) != 0)
        return (errno == ENOENT &&
                access(folder_of(arena, follow_links(arena, path)), W_OK) == 0) ||
               cannot_write(path, diags);
    errno = EISDIR;
    return (!S_ISDIR(status.st_mode) && access(path, W_OK) == 0) || cannot_write(path, diags);
}

/* The standard stream that already is this file, as with "-o /dev/stdout >> log", or -1. */
static int standard_stream(const struct stat *file)
{
    struct stat stream;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &stream) == 0 && stream.st_dev == file->st_dev &&
            stream.st_ino == file->st_ino)
            return fd;
    return -1;
}

static void open_temporary(Arena *arena, Output *output, const struct stat *existing)
{
    output->target = follow_links(arena, output->name);
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        const char *path = arena_printf(arena, "%s/.vliw-%ld-%d.tmp",
                                        folder_of(arena, output->target), (long)getpid(), attempt);
        output->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (output->fd >= 0) {
            output->temporary = path;
            interrupt_removes(path);
            if (existing)
                fchmod(output->fd, existing->st_mode & 0777);
        }
        if (output->fd >= 0 || errno != EEXIST)
            return;
    }
}

Output *output_open(Arena *arena, const char *path, Diags *diags)
{
    Output *output = NEW(arena, Output);
    if (!path || strcmp(path, "-") == 0) {
        *output = (Output){.name = "<stdout>", .fd = STDOUT_FILENO, .borrowed = true};
        return output;
    }
    if (!output_possible(arena, path, diags))
        return NULL;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    *output = (Output){.name = path, .fd = exists ? standard_stream(&status) : -1};
    output->borrowed = output->fd >= 0;
    if (!output->borrowed && (!exists || S_ISREG(status.st_mode)))
        open_temporary(arena, output, exists ? &status : NULL);
    /* A writable file in a read-only folder can only be written in place. */
    if (output->fd < 0 && exists && (!output->target || errno == EACCES))
        output->fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    return output->fd >= 0 || cannot_write(path, diags) ? output : NULL;
}

Output *output_append(Arena *arena, const char *path, Diags *diags)
{
    Output *output = NEW(arena, Output);
    output->name = path;
    output->fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    return output->fd >= 0 || cannot_write(path, diags) ? output : NULL;
}

bool output_write(Output *output, const char *bytes, size_t size, Diags *diags)
{
    while (size > 0) {
        ssize_t written = write(output->fd, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = output->fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            output->unread = errno == EPIPE;
            return !output->unread && cannot_write(output->name, diags);
        }
    }
    return true;
}

static bool close_output(Output *output)
{
    bool ok = output->borrowed || output->fd < 0 || close(output->fd) == 0;
    output->fd = -1;
    return ok;
}

bool output_commit(Output *output, Diags *diags)
{
    if (!close_output(output) ||
        (output->temporary && rename(output->temporary, output->target) != 0))
        return cannot_write(output->name, diags);
    if (output->temporary)
        interrupt_removes(NULL);
    output->temporary = NULL;
    return true;
}

void output_abandon(Output *output)
{
    if (!output)
        return;
    close_output(output);
    if (output->temporary) {
        unlink(output->temporary);
        interrupt_removes(NULL);
    }
    output->temporary = NULL;
}

bool output_unread(const Output *output)
{
    return output && output->unread;
}

bool output_save(Arena *arena, const char *path, const char *bytes, size_t size, Diags *diags)
{
    Output *output = output_open(arena, path, diags);
    bool ok = output && output_write(output, bytes, size, diags) && output_commit(output, diags);
    output_abandon(output);
    return ok || output_unread(output);
}
