/* A program for one machine: bundles of ordered slots, and the buffers that it works on. */
#pragma once

#include <assert.h>

#include "sim/machine/machine.h"

typedef enum { ROLE_IN, ROLE_OUT, ROLE_INOUT, ROLE_TEMP, ROLE_RESIDENT } BufferRole;

/* How a buffer's words are read from files and shown. Operations do not depend on it. The first
 * three have an element in each word. The others are C's, packed little-endian. */
typedef enum {
    TYPE_UINT,
    TYPE_INT,
    TYPE_FLOAT,
    TYPE_BOOL,
    TYPE_UINT8,
    TYPE_INT8,
    TYPE_UINT16,
    TYPE_INT16,
    TYPE_UINT64,
    TYPE_INT64,
    TYPE_DOUBLE,
} WordType;

typedef struct {
    const char *name;
    BufferRole role;
    uint32_t address; /* in scratch if it is resident, otherwise in memory */
    uint32_t size;    /* in words */
    bool whole; /* a raw program's `memory` or `scratch`, which spans any other buffers there */
    WordType type;
    uint32_t columns; /* the elements in a row, if it was declared with rows; otherwise 0 */
    uint8_t padding;  /* the bytes of its last word that follow its last element */
    bool constant;    /* its contents are part of the program, so no input may replace them */
    bool hidden;      /* users neither give it nor get it, as with a local variable of C */
} Buffer;

typedef ARRAY(Buffer) Buffers;

/* Buffers lie back to back from address 0, in memory and in scratch alike. */
typedef struct {
    Buffers buffers;
    uint32_t memory_words; /* the buffers, then any words that masks and spills need */
    uint32_t resident_words;
    /* In code from C, whose buffers are alias classes: the variables within those. They come in
     * any order, with gaps, and become the buffers of its Program. Otherwise NULL. */
    const Buffers *variables;
} Layout;

/* The layout that users see. */
static inline Layout layout_of_variables(Layout layout)
{
    return (Layout){layout.variables ? *layout.variables : layout.buffers, layout.memory_words,
                    layout.resident_words, NULL};
}

/* Everything that a program can change. */
typedef struct {
    uint32_t *memory, *scratch;
    uint32_t memory_words, scratch_words;
    Words log; /* what trace_write appended */
} State;

/* All purposes but the first are overhead: scheduling or allocation chose to add them. */
typedef enum {
    PURPOSE_WORK,
    PURPOSE_COPY,   /* moves a value, unchanged, to other words */
    PURPOSE_SPILL,  /* stores a value after the buffers */
    PURPOSE_RELOAD, /* loads it back */
    PURPOSE_REMAT,  /* makes a constant again, or one that other overhead needs */
    PURPOSE_JUMP,   /* steps over code that this path does not run */
} Purpose;

/* Where a slot came from. The copies of an operation in a pipelined loop share one. */
typedef struct {
    const char *name; /* of the value that it makes or moves, or NULL */
    uint32_t line, column;
    uint32_t inst; /* for work: its index in the code that was compiled; otherwise NONE */
    Purpose purpose;
    uint32_t step;    /* how many iterations of the innermost unrolled loop around it came before */
    uint32_t request; /* the same in the word accesses that one vector access became; or NONE */
    uint32_t lane;    /* which lane of that request it serves */
} Origin;

/* Operands are scratch addresses, except the sources that `immediates` marks as constants.
 * A constant in a vector's place stands for every lane. The address [k] is the constant source 0
 * with literal k; source + literal wraps, and the lanes of a vload or vstore do not. A jump's
 * literal is always an absolute bundle index. A load_offset holds the shifted scratch addresses
 * and the literal 0, so it acts like a load. */
typedef struct {
    uint8_t op;         /* an Op */
    uint8_t immediates; /* bit k: source[k] is a constant */
    /* Where the operation has a choice of engines: the one that it issues on, and whether its
     * author or scheduler said so. Read it through slot_engine(). */
    uint8_t engine;
    bool pinned;
    uint32_t dest;
    uint32_t source[MAX_SOURCES];
    uint32_t literal;
    uint32_t origin; /* index into the program's origins, or NONE */
} Slot;

typedef struct {
    uint32_t first_slot, slot_count;
    uint8_t cost; /* cycles: 1, or 0 for a free bundle, which has no slots */
    bool missing; /* padding that it is a fault to reach */
} Bundle;

/* A label of a bundle, or a comment on it. A label may also stand just past the last bundle. */
typedef struct {
    uint32_t bundle;
    const char *text;
} Remark;

typedef ARRAY(Remark) Remarks;

/* The author's name for some neighbouring scratch words. */
typedef struct {
    const char *name;
    uint32_t address, size;
} WordName;

typedef ARRAY(WordName) WordNames;

typedef struct {
    const Machine *machine;
    const Source *source; /* what the origins' lines refer to, or NULL */
    ARRAY(Bundle) bundles;
    ARRAY(Slot) slots;
    ARRAY(Origin) origins;
    Layout layout;
    Remarks labels, comments;         /* sorted by bundle */
    WordNames names;                  /* sorted by address */
    bool relies_on_latency[OP_COUNT]; /* its file says that it uses words still in flight */
    uint32_t debug_slots;             /* that its file held; only their comments are kept */
    const State *data;                /* the default inputs that its file holds, or NULL */
} Program;

/* Declares `const Slot *slot` for the statement that follows. NOLINTBEGIN(bugprone-macro-*) */
#define EACH_SLOT(slot, program, bundle)                                                    \
    for (const Slot *slot = bundle_slots(program, bundle),                                  \
                    *slot##_end = slot ? slot + (program)->bundles.items[bundle].slot_count \
                                       : NULL;                                              \
         slot != slot##_end; slot++)
/* NOLINTEND(bugprone-macro-*) */

/* The bundle's first slot, or NULL if it has none. */
static inline const Slot *bundle_slots(const Program *program, uint32_t bundle)
{
    const Bundle *b = &program->bundles.items[bundle];
    return b->slot_count ? program->slots.items + b->first_slot : NULL;
}

static inline uint32_t bundle_cycles(const Bundle *bundle)
{
    return bundle->cost || bundle->slot_count;
}

static inline bool slot_is_constant(const Slot *slot, unsigned k)
{
    return slot->immediates >> k & 1;
}

/* program_check() chooses the engines that are not pinned. */
static inline uint32_t slot_engine(const Program *program, const Slot *slot)
{
    const OpTiming *timing = &program->machine->ops[slot->op];
    return timing->engine_count > 1 ? slot->engine : timing->engine;
}

static inline bool slot_is_overhead(const Program *program, const Slot *slot)
{
    return slot->origin != NONE && program->origins.items[slot->origin].purpose != PURPOSE_WORK;
}

/* Starts a bundle of cost 1. Slots go into the latest bundle. */
void program_add_bundle(Arena *arena, Program *program);
void program_add_slot(Arena *arena, Program *program, Slot slot);

/* The bundle that holds one of the program's slots. */
uint32_t slot_bundle(const Program *program, const Slot *slot);

bool program_uses(const Program *program, unsigned any_of_op_flags);

/* The bundle's jump or halt, or NULL. */
const Slot *bundle_jump(const Program *program, uint32_t bundle);

static inline bool jump_is_conditional(const Slot *jump)
{
    return jump->op == OP_COND_JUMP || jump->op == OP_COND_JUMP_REL;
}

/* Without delay slots, the bundle that follows when `jump`, in bundle `bundle`, finds `value` in
 * its source. */
static inline uint32_t jump_target(const Slot *jump, uint32_t bundle, uint32_t value)
{
    if (jump_is_conditional(jump))
        return value ? jump->literal : bundle + 1;
    if (jump->op == OP_JUMP)
        return jump->literal;
    if (jump->op == OP_JUMP_INDIRECT)
        return value;
    assert(jump->op == OP_HALT);
    return NONE;
}

Location slot_location(const Program *program, const Slot *slot);

/* The index of the first remark on `bundle` or after it. */
uint32_t remarks_from(const Remarks *remarks, uint32_t bundle);

/* The first remark on `bundle`, or NULL. */
const char *remark_on(const Remarks *remarks, uint32_t bundle);

/* The buffer called `name`, or NULL. */
const Buffer *layout_find(const Layout *layout, const char *name);

/* The type of the named buffer that holds a word of memory or of scratch. Other words are uint,
 * and so are those that are not one element each. */
WordType layout_type_at(const Layout *layout, bool memory, uint32_t address);

/* Whether there is more than a raw program's `memory` and `scratch`. */
bool has_named_buffers(const Layout *layout);

void program_sort_names(Arena *arena, Program *program);

/* All zeros. */
State *state_new(Arena *arena, uint32_t memory_words, uint32_t scratch_words);

/* A copy with at least `memory_words` of memory. Added words are zero. */
State *state_copy(Arena *arena, const State *state, uint32_t memory_words);

static inline uint32_t *state_buffer(const State *state, const Buffer *buffer)
{
    return (buffer->role == ROLE_RESIDENT ? state->scratch : state->memory) + buffer->address;
}
