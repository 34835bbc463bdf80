/* What a label shows when it is drawn: lines of text, and the words in them. */
#pragma once

#include "sched/graph/dot_parse.h"
#include "sim/support/map.h"

/* The lines that hold anything, without blanks at their ends. Each field of a record and each cell
 * of an HTML table starts a line. A node without a label shows its name. */
Strings dot_label_lines(Arena *arena, const DotNode *node);

/* How likely a word is to be the operation, by where it stands. The likeliest come first. */
typedef enum {
    WORD_PLAIN,
    WORD_VALUE,   /* of key=value */
    WORD_HEADING, /* before a colon */
    WORD_KEY,     /* before an equals sign */
    WORD_FILLER,  /* such as "node", "t7", "i32", or an operand of a sign */
} WordRole;

typedef struct {
    const char *text; /* a name such as add.s32, or a sign such as << */
    WordRole role;
    uint32_t line; /* among those that have words */
    bool alone;    /* on its line */
} LabelWord;

typedef ARRAY(LabelWord) LabelWords;

/* The first few dozen words. Numbers and the names of values, such as %add, are not words. */
LabelWords dot_label_words(Arena *arena, Strings lines);

/* A word without the number at its end: "mul" for mul_12. */
const char *word_stem(Arena *arena, const char *word);

/* As intern(), but names that differ only in letter case are one. */
uint32_t intern_lower_case(Interner *names, const char *name);
