/* C as an input. A helper program, vliw-import, runs clang and writes the result as a manifest and
 * textual IR, so that the library needs no LLVM. An import does not depend on the machine. */
#pragma once

#include "sched/kernel/kernel.h"
#include "sim/support/process.h"

/* The flags that only C takes. */
typedef struct {
    const char *entry; /* or NULL */
    Strings defines;   /* NAME or NAME=VALUE */
    Strings includes;  /* folders */
    Strings sizes;     /* NAME=ELEMENTS */
    bool double_as_float;
} COptions;

typedef struct {
    const Source *input;
    COptions c;
    Strings params;      /* NAME=VALUE */
    Strings runtimes;    /* likewise, for inputs that may be scalar parameters */
    bool signature_only; /* find only the entry and its parameters' names and types */
    const Control *control;
} ImportRequest;

/* What a Buffer does not say of a variable. */
typedef struct {
    const char *name; /* in C, which need not be a name in assembly */
    bool is_parameter;
    Words initial; /* packed; zeros follow */
} ImportedVariable;

/* A check in the program, such as an assertion. */
typedef struct {
    uint32_t line, column;
    const char *message;
} ImportedCheck;

typedef struct Import {
    COptions options;
    const char *entry;
    Params params;        /* the scalar parameters that are constants */
    const Source *source; /* all its files, under the input's name */
    Source ir;
    Buffers buffers; /* one for each variable */
    ARRAY(ImportedVariable) variables;
    ARRAY(ImportedCheck) checks;
    const Buffer *returned; /* the entry's result, or NULL */
    const Buffer *failure;  /* ends as k > 0 if check k - 1 failed; or NULL */
} Import;

/* clang's output and the importer's messages go to `diags`. The import points into the request's
 * options. */
const Import *c_import(Arena *arena, const ImportRequest *request, Diags *diags);

/* The second half of that: reads what a run of `importer` wrote. */
const Import *c_import_read(Arena *arena, const char *importer, const ProcessResult *run,
                            const ImportRequest *request, Diags *diags);

/* Both `import` and `control` must outlive the kernel. */
const Kernel *c_kernel_load(Arena *arena, const Import *import, const Machine *machine,
                            const Control *control, Diags *diags);
