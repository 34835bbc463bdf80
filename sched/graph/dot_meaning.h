/* Which operation a name, a label or an instruction of LLVM stands for on a machine. */
#pragma once

#include "sched/graph/assumptions.h"
#include "sched/graph/dot_label.h"
#include "sched/graph/dot_llvm.h"

typedef enum {
    MEANS_UNKNOWN,
    MEANS_LACKING, /* an operation that no engine lists */
    MEANS_OPERATION,
    MEANS_NOTHING, /* the node takes no slot and no time */
} MeaningKind;

typedef struct {
    const char *word;  /* that decided, so that an alias of this name would decide; or NULL */
    const char *rival; /* a further word of the label that names another operation; or NULL */
    MeaningKind kind;
    Op op; /* OP_NONE if there is none */
    ReadingBasis basis;
    uint32_t line; /* of the word, if the label has words on several; otherwise NONE */
} Meaning;

/* An alias or an operation that is called just that. */
Meaning exact_meaning(const Machine *machine, const char *name);

/* `word` is NULL if nothing in the lines is known. */
Meaning text_meaning(Arena *arena, const Machine *machine, Strings lines);

Meaning instruction_meaning(Arena *arena, const Machine *machine,
                            const LlvmInstruction *instruction);

/* The machine's default, or else `unknown`. */
Meaning default_meaning(const Machine *machine, Meaning unknown);

/* The stem of the word that most likely names the operation, or NULL. `line` may be NONE. */
const char *likeliest_word(Arena *arena, Strings lines, uint32_t line, WordRole worst);

/* The first of `names`, which stand between blanks, that an engine lists; or OP_NONE. */
Op first_listed(Arena *arena, const Machine *machine, const char *names);
