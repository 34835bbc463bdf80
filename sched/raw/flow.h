/* The data flow of a raw program's basic block: its reaching definitions, word by word, as the
 * machine's timing decides them. This is the block in SSA form.
 *
 * A value is what one word of scratch holds for a while: one lane of an operation's result, or what
 * the word held on entry. Operations are numbered in the order of their slots.
 *
 *     a = mul a, b      v0 = mul a_in, b_in      it lands after 2 cycles
 *     c = add a, 1      v1 = add a_in, 1         so this still reads the old a
 *     c = add a, c      v2 = add v0, v1          v2 replaces v1, and v0 replaces a_in
 */
#pragma once

#include "sched/raw/blocks.h"

/* A scratch word that the basic block touches. */
typedef struct {
    uint32_t address;
    uint32_t last; /* the value that it is left with */
} FlowWord;

typedef struct {
    const Program *program;
    const RawBlock *bb;
    const Slot *slots;
    /* Where `program` is a trace that was copied out of another: for each operation, the index of
     * its slot there, or NONE if it was added. Otherwise NULL. */
    const uint32_t *copied_from;
    uint32_t count;  /* of operations */
    uint32_t length; /* the cycles of its bundles */
    bool by_bytes;   /* its Addresses count bytes, since some access of the program does */
    uint32_t *cycle;

    uint32_t *first_value; /* operation v makes the values first_value[v] .. first_value[v + 1] */
    uint32_t *first_read;  /* likewise, into `reads` */
    uint32_t *reads;       /* a value for each word of each source that is not a constant */
    ARRAY(FlowWord) words; /* word w holds value `results + w` on entry */
    uint32_t results;

    /* By value. */
    uint32_t *maker;    /* the operation, or NONE on entry */
    uint32_t *word;     /* index into `words` */
    uint32_t *replaced; /* the value that lands in its word next, or NONE */
} Flow;

/* A flow for each basic block. */
Flow *flows_of(Arena *arena, const RawCfg *raw);

/* One flow, whose `program`, `bb` and `by_bytes` are set. `word_at` has a 0 for every address that
 * it touches, and is left so. */
void flow_trace(Arena *arena, Flow *flow, uint32_t *word_at);

static inline uint32_t flow_values(const Flow *flow)
{
    return flow->results + flow->words.count;
}

static inline uint32_t flow_latency(const Flow *flow, uint32_t op)
{
    return flow->program->machine->ops[flow->slots[op].op].latency;
}

/* The first cycle in which the operation's result can be read. */
static inline uint32_t flow_landing(const Flow *flow, uint32_t op)
{
    return flow->cycle[op] + flow_latency(flow, op);
}

/* The words that source `k` reads from scratch: none if it is a constant. */
static inline uint32_t flow_source_words(const Flow *flow, uint32_t op, unsigned k)
{
    const Slot *slot = &flow->slots[op];
    return slot_is_constant(slot, k) ? 0
                                     : op_source_words(slot->op, k, flow->program->machine->lanes);
}

/* The values that source `k` reads. */
const uint32_t *flow_source(const Flow *flow, uint32_t op, unsigned k);

/* The cycles until its bundles are over and its last result has landed. */
uint32_t flow_span(const Flow *flow);

/* The index of the operation's slot in the author's program. */
static inline uint32_t flow_slot_index(const Flow *flow, uint32_t op)
{
    return flow->copied_from ? flow->copied_from[op]
                             : (uint32_t)(flow->slots + op - flow->program->slots.items);
}
