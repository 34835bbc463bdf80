#include "tools/cli/line_editor.h"

#include <histedit.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sim/support/text.h"
#include "tools/cli/interrupt.h"

enum { LINES_REMEMBERED = 500, LONGEST_LINE = 1 << 16 };

struct LineEditor {
    char *prompt;
    EditLine *line; /* NULL for a script */
    History *history;
};

static char *give_prompt(EditLine *line)
{
    LineEditor *editor = NULL;
    el_get(line, EL_CLIENTDATA, &editor);
    return editor->prompt;
}

LineEditor *line_editor_open(Arena *arena, const char *prompt)
{
    LineEditor *editor = NEW(arena, LineEditor);
    editor->prompt = arena_strdup(arena, prompt);
    if (!isatty(STDIN_FILENO))
        return editor;
    setlocale(LC_CTYPE, ""); /* libedit drops what is not ASCII otherwise */
    editor->history = history_init();
    editor->line = editor->history ? el_init("vliw", stdin, stdout, stderr) : NULL;
    if (editor->line) {
        history(editor->history, &(HistEvent){0}, H_SETSIZE, LINES_REMEMBERED);
        el_set(editor->line, EL_CLIENTDATA, editor);
        el_set(editor->line, EL_PROMPT, give_prompt);
        el_set(editor->line, EL_EDITOR, "emacs");
        el_set(editor->line, EL_SIGNAL, 1);
        el_set(editor->line, EL_HIST, history, editor->history);
    }
    return editor;
}

void line_editor_close(LineEditor *editor)
{
    if (editor->line)
        el_end(editor->line);
    if (editor->history)
        history_end(editor->history);
}

bool line_editor_interactive(const LineEditor *editor)
{
    return editor->line != NULL;
}

/* CR LF gives an empty line too, which a script skips. */
static const char *read_plain(Arena *arena)
{
    Text text = {.arena = arena};
    int c = getchar();
    if (c == EOF)
        return NULL;
    for (; c != EOF && c != '\n' && c != '\r' && text.size < LONGEST_LINE; c = getchar())
        text_append(&text, &(char){(char)c}, 1);
    const char *line = text_string(&text);
    return strncmp(line, "\xef\xbb\xbf", 3) == 0 ? line + 3 : line;
}

/* Ctrl-C gives up the line, as in a shell. */
static const char *read_edited(Arena *arena, LineEditor *editor)
{
    const char *line = NULL;
    do {
        interrupt_patient(true);
        line = el_gets(editor->line, &(int){0});
        if (!line)
            putchar('\n');
    } while (!line && interrupted());
    interrupt_patient(false);
    if (!line)
        return NULL;
    if (line[strspn(line, " \t\n")])
        history(editor->history, &(HistEvent){0}, H_ENTER, line);
    return arena_strndup(arena, line, strcspn(line, "\n"));
}

const char *line_editor_read(Arena *arena, LineEditor *editor)
{
    return editor->line ? read_edited(arena, editor) : read_plain(arena);
}
