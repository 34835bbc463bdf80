/* A status line on standard error, for work that takes a while. It shows only on a terminal. */
#pragma once

#include "sim/support/arena.h"

typedef struct {
    bool visible, drawn;
    double began, next;
} Progress;

Progress progress_begin(void);

/* Cheap enough to call often: it draws a few times a second, and not at all for quick work. */
void progress_show(Progress *progress, const char *format, ...) PRINTF_LIKE(2);
void progress_end(Progress *progress);
