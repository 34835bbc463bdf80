#include "sim/gpu/ptxas.h"

#include <string.h>

#include "sim/support/numbers.h"
#include "sim/support/text.h"

typedef struct {
    Arena *arena;
    CompiledKernels *kernels;
    Diags *diags;
    Location at;
    bool open;           /* the latest kernel still lacks its "Used" line */
    bool own_properties; /* the latest "Function properties" were that kernel's, not a callee's */
} Reader;

static const char *after(const char *line, const char *phrase)
{
    const char *found = strstr(line, phrase);
    return found ? found + strlen(phrase) : NULL;
}

/* The figure before `unit`, if the line has that. Old versions write a sum: "2048+16 bytes". */
static bool read_figure(Reader *r, const char *line, const char *unit, uint32_t *figure)
{
    const char *end = strstr(line, unit);
    for (uint64_t sum = 0; end; end--) {
        const char *start = end;
        while (start > line && !strchr(" \t+", start[-1]))
            start--;
        uint64_t term = 0;
        if (!parse_unsigned(start, (size_t)(end - start), &term) || term > UINT32_MAX - sum) {
            r->at.column = (uint32_t)(start - line) + 1;
            return diag_unreadable(r->diags, r->at, "expected a number before '%s'", unit + 1);
        }
        *figure = (uint32_t)(sum += term);
        if (start == line || start[-1] != '+')
            break;
        end = start;
    }
    return true;
}

static bool refuse_unfinished(const Reader *r)
{
    const CompiledKernel *kernel = &LAST(r->kernels);
    diag_unreadable(r->diags, kernel->at, "no 'Used N registers' line follows for '%s'",
                    kernel->name);
    return diag_remedy(r->diags, "give the whole output of one compiler at a time");
}

/* `rest` is "NAME' for 'sm_NN'". */
static bool start_kernel(Reader *r, const char *rest)
{
    const char *architecture = after(rest, "' for '");
    if (r->open)
        return refuse_unfinished(r);
    if (!architecture)
        return diag_unreadable(r->diags, r->at, "expected 'NAME' for 'sm_NN' on this line");
    PUSH(r->arena, r->kernels,
         (CompiledKernel){.name = arena_strndup(r->arena, rest, strcspn(rest, "'")),
                          .architecture =
                              arena_strndup(r->arena, architecture, strcspn(architecture, "'")),
                          .at = r->at});
    r->open = r->own_properties = true;
    return true;
}

static bool read_line(Reader *r, const char *line)
{
    const char *rest = after(line, "Compiling entry function '");
    if (rest || !r->open)
        return !rest || start_kernel(r, rest);
    CompiledKernel *kernel = &LAST(r->kernels);
    if ((rest = after(line, "Function properties for "))) {
        size_t length = strcspn(rest, " \t");
        r->own_properties = strlen(kernel->name) == length && !strncmp(rest, kernel->name, length);
    } else if (strstr(line, "Used ") && strstr(line, " register")) {
        r->open = false;
        return read_figure(r, line, " register", &kernel->registers) &&
               read_figure(r, line, " bytes smem", &kernel->shared);
    }
    return !r->own_properties || read_figure(r, line, " bytes spill stores", &kernel->spill_bytes);
}

bool ptxas_read(Arena *arena, const Source *source, CompiledKernels *kernels, Diags *diags)
{
    Reader r = {arena, kernels, diags, {source, 1, 0}, false, false};
    Text line = {.arena = arena};
    for (const char *text = source->text; *text; r.at.line++) {
        line.size = 0;
        text_append(&line, text, strcspn(text, "\n"));
        text += line.size + (text[line.size] == '\n');
        if (!read_line(&r, text_string(&line)))
            return false;
    }
    if (r.open)
        return refuse_unfinished(&r);
    if (kernels->count)
        return true;
    diag_unreadable(diags, (Location){source, 0, 0}, "this names no compiled kernel");
    return diag_remedy(diags, "ptxas writes to standard error: try 'nvcc -Xptxas -v -c FILE 2>&1'");
}
