#include "sched/commands/picture.h"

#include <string.h>

#include "sched/views/drawing.h"

bool draw_picture(Invocation *call, Text *out, const Text *graph, const char *format, Diags *diags)
{
    const vliw_host *host = call->host;
    const char *bytes = "the program that uses libvliw offers no way to";
    size_t size = strlen(bytes);
    int status = host->draw ? host->draw(host->context, text_string(graph), format, &bytes, &size)
                            : VLIW_UNREADABLE;
    if (status == VLIW_OK) {
        if (strcmp(format, "svg") == 0)
            write_svg_as_typed(out, arena_strndup(call->arena, bytes, size));
        else
            text_append(out, bytes, size);
        return true;
    }
    const char *reason = size ? arena_strndup(call->arena, bytes, size) : "it gave no reason";
    if (status == VLIW_INVALID) {
        diag_invalid(diags, NOWHERE, "Graphviz failed: %.*s", (int)strcspn(reason, "\n"), reason);
        return diag_remedy(diags, "draw fewer cycles with --cycles A..B, or write a .dot file");
    }
    diag_unreadable(diags, NOWHERE, "cannot run Graphviz's 'dot': %s", reason);
    return diag_remedy(diags, "install the graphviz package, or write a .dot file");
}
