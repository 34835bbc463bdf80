/* The three streams are sockets: unlike pipes in POSIX, those close on exec from the start, so that
 * another thread's child cannot hold them open, and can be written without a SIGPIPE. */
#include "sim/support/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum { STREAM_COUNT = 3, POLL_MILLISECONDS = 20 };

typedef struct {
    const ProcessRequest *request;
    ProcessResult result;
    struct pollfd ours[STREAM_COUNT]; /* by the child's descriptor; closed ones are -1 */
    int theirs[STREAM_COUNT];
    size_t sent;
    pid_t pid;
} Child;

static void close_end(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* Without SOCK_CLOEXEC, a child that another thread starts at this moment may inherit the ends. */
static bool open_socket_pair(int ends[2])
{
#ifdef SOCK_CLOEXEC
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
#else
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return false;
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    return true;
#endif
}

/* This and the next two return 0 or an errno. The child's end must be none of 0, 1 and 2, which
 * are free if the host has closed them. */
static int open_stream(Child *child, int stream)
{
    int ends[2];
    if (!open_socket_pair(ends))
        return errno;
    child->ours[stream] = (struct pollfd){ends[0], stream == STDIN_FILENO ? POLLOUT : POLLIN, 0};
    child->theirs[stream] = fcntl(ends[1], F_DUPFD_CLOEXEC, STREAM_COUNT);
    int error = child->theirs[stream] < 0 ? errno : 0;
    close(ends[1]);
    return error;
}

/* The child inherits neither blocked nor ignored signals. */
static int spawn(Child *child, const posix_spawn_file_actions_t *actions)
{
    posix_spawnattr_t attributes;
    int error = posix_spawnattr_init(&attributes);
    if (error)
        return error;
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGCHLD);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             (short)(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                     (child->request->own_group ? POSIX_SPAWN_SETPGROUP : 0)));
    char *const *arguments = (char *const *)child->request->arguments;
    error = posix_spawnp(&child->pid, arguments[0], actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static int start(Child *child)
{
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    for (int stream = 0; !error && stream < STREAM_COUNT; stream++) {
        error = open_stream(child, stream);
        if (!error)
            error = posix_spawn_file_actions_adddup2(&actions, child->theirs[stream], stream);
    }
    if (!error)
        error = spawn(child, &actions);
    posix_spawn_file_actions_destroy(&actions);
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        close_end(&child->theirs[stream]);
    return error;
}

static bool may_try_again(void)
{
    return errno == EAGAIN || errno == EINTR;
}

static void feed(Child *child)
{
    int *fd = &child->ours[STDIN_FILENO].fd;
    size_t left = child->request->input_size - child->sent;
    ssize_t sent =
        left ? send(*fd, child->request->input + child->sent, left, MSG_NOSIGNAL | MSG_DONTWAIT)
             : 0;
    if (sent > 0)
        child->sent += (size_t)sent;
    else if (sent == 0 || !may_try_again())
        close_end(fd);
}

static void drain(int *fd, Text *text)
{
    char chunk[1 << 14];
    ssize_t got = recv(*fd, chunk, sizeof chunk, MSG_DONTWAIT);
    if (got > 0)
        text_append(text, chunk, (size_t)got);
    else if (got == 0 || !may_try_again())
        close_end(fd);
}

/* PROCESS_EXITED if there is no reason to stop the child. */
static ProcessEnd reason_to_stop(const Child *child)
{
    const ProcessRequest *request = child->request;
    if (control_cancelled(request->control))
        return PROCESS_CANCELLED;
    if (request->deadline > 0 && seconds_now() > request->deadline)
        return PROCESS_TIMED_OUT;
    size_t size = child->result.out.size + child->result.errors.size;
    return size > control_limit(request->control, LIMIT_FILE_BYTES) ? PROCESS_TOO_LONG
                                                                    : PROCESS_EXITED;
}

static void exchange(void *context)
{
    Child *child = context;
    struct pollfd *in = child->ours, *out = in + STDOUT_FILENO, *errors = in + STDERR_FILENO;
    while ((out->fd >= 0 || errors->fd >= 0) && child->result.end == PROCESS_EXITED) {
        int ready = poll(child->ours, STREAM_COUNT, POLL_MILLISECONDS);
        if (ready < 0 && !may_try_again()) {
            child->result.end = PROCESS_FAILED;
            child->result.code = errno;
            return;
        }
        if (ready > 0 && in->revents)
            feed(child);
        if (ready > 0 && out->revents)
            drain(&out->fd, &child->result.out);
        if (ready > 0 && errors->revents)
            drain(&errors->fd, &child->result.errors);
        child->result.end = reason_to_stop(child);
    }
}

static void reap(Child *child)
{
    ProcessResult *result = &child->result;
    if (result->end != PROCESS_EXITED)
        kill(child->request->own_group ? -child->pid : child->pid, SIGKILL);
    int status = 0;
    pid_t reaped;
    do
        reaped = waitpid(child->pid, &status, 0);
    while (reaped < 0 && errno == EINTR);
    if (result->end != PROCESS_EXITED)
        return;
    result->end = reaped > 0 && WIFSIGNALED(status) ? PROCESS_SIGNALED : PROCESS_EXITED;
    result->code = reaped < 0 ? -1 : WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
}

ProcessResult process_run(Arena *arena, const ProcessRequest *request)
{
    Child child = {.request = request,
                   .result = {.out.arena = arena, .errors.arena = arena},
                   .ours = {{.fd = -1}, {.fd = -1}, {.fd = -1}},
                   .theirs = {-1, -1, -1}};
    int error = start(&child);
    bool started = !error;
    if (started && !arena_guard(arena, exchange, &child))
        error = ENOMEM;
    if (error) {
        child.result.end = PROCESS_FAILED;
        child.result.code = error;
    }
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        close_end(&child.ours[stream].fd);
    if (started)
        reap(&child);
    return child.result;
}
