#include "tools/cli/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim/support/control.h"

static const double FIRST_DELAY = 0.5, INTERVAL = 0.1;

Progress progress_begin(void)
{
    const char *term = getenv("TERM");
    double now = seconds_now();
    return (Progress){.visible = isatty(STDERR_FILENO) && !(term && strcmp(term, "dumb") == 0),
                      .began = now,
                      .next = now + FIRST_DELAY};
}

void progress_show(Progress *progress, const char *format, ...)
{
    if (!progress->visible || seconds_now() < progress->next)
        return;
    char line[256];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    /* Wrapping is off while it draws, so that a narrow terminal keeps it on one line. */
    fprintf(stderr, "\r\033[?7l%s (%.0f s)\033[K\033[?7h", line, seconds_now() - progress->began);
    progress->drawn = true;
    progress->next = seconds_now() + INTERVAL;
}

void progress_end(Progress *progress)
{
    if (progress->drawn)
        fputs("\r\033[K", stderr);
    progress->drawn = false;
}
