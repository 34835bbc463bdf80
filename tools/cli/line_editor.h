/* Lines from standard input: with editing and history at a terminal, through libedit. */
#pragma once

#include "sim/support/arena.h"

typedef struct LineEditor LineEditor;

LineEditor *line_editor_open(Arena *arena, const char *prompt);
void line_editor_close(LineEditor *editor);

/* Whether a person is typing. Otherwise no prompt is shown. */
bool line_editor_interactive(const LineEditor *editor);

/* The next line without its end, in `arena`, or NULL after the last. */
const char *line_editor_read(Arena *arena, LineEditor *editor);
