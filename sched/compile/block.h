/* Machine operations on scratch that has no addresses yet.
 *
 * A virtual register is a run of neighbouring words that allocation places as a whole. A block's
 * instructions run one at a time, in order, so its dependences follow from the words that they read
 * and write. */
#pragma once

#include "sched/graph/graph.h"
#include "sched/ir/address.h"

typedef struct {
    uint32_t words;
    uint32_t global;   /* its number among the global registers, which outlive a block; or NONE */
    uint32_t inst;     /* whose value it holds, for its name; or NONE */
    uint32_t constant; /* in every word, if `is_constant` */
    uint32_t memory;   /* where it is kept between blocks, if that is not scratch; or NONE */
    uint32_t older;    /* in a delay line: the register that holds its previous value; or NONE */
    bool is_constant;
    bool evicted;     /* it outlives the block, but in memory or as a constant */
    bool starts_full; /* it is evicted, and an earlier block has written it */
    bool outlives;    /* it lives on after this block */
} VReg;

typedef ARRAY(VReg) VRegs;

/* A register from one of its words on: a lane, or with offset 0 the whole. */
typedef struct {
    uint32_t vreg, offset;
} Subreg;

enum { DEST = MAX_SOURCES, MINST_OPERANDS };

typedef struct {
    Slot slot; /* its scratch operands are offsets into the virtual registers below */
    uint32_t vreg[MINST_OPERANDS]; /* of each source, then of DEST; NONE for constants or nothing */
    uint32_t inst;                 /* the IR instruction that it carries out or serves */
    uint8_t purpose;               /* a Purpose */
    uint8_t age[MINST_OPERANDS];   /* how many iterations ago a source was written */
    bool harmless;                 /* it may run for iterations after the last, as in an Inst */
    const Address *address;        /* for an access, unless it loads what nothing stores */
} MachineInst;

/* An order that no operand shows: instruction `to` issues at least `latency` cycles after `from` of
 * `distance` iterations before. */
typedef struct {
    uint32_t from, to, latency, distance;
} ControlDependence;

typedef struct {
    const Machine *machine;
    /* A jump that is not the last is a side exit of a superblock. Only `controls` hold anything
     * back on either side of it. */
    ARRAY(MachineInst) minsts;
    VRegs vregs;
    ARRAY(ControlDependence) controls;
    /* The body of a loop whose iterations overlap. Each word has one writer, and each iteration
     * gets words of its own later, so there are only true dependences. */
    bool pipelined;
    bool runs_ahead; /* its exit test may issue before its iteration is sure: see speculation.h */
    bool gated;      /* its jump tests a gate, which is the instruction before */
} MachineBlock;

static inline uint32_t minst_offset(const MachineInst *minst, unsigned k)
{
    return k == DEST ? minst->slot.dest : minst->slot.source[k];
}

static inline uint32_t minst_words(const MachineBlock *block, const MachineInst *minst, unsigned k)
{
    uint32_t lanes = block->machine->lanes;
    return k == DEST ? op_result_words(minst->slot.op, lanes)
                     : op_source_words(minst->slot.op, k, lanes);
}

static inline bool block_ends_in_jump(const MachineBlock *block)
{
    return block->minsts.count && op_is(LAST(&block->minsts).slot.op, OPF_JUMPS);
}

static inline bool block_has_evicted_vreg(const MachineBlock *block)
{
    for (uint32_t h = 0; h < block->vregs.count; h++)
        if (block->vregs.items[h].evicted)
            return true;
    return false;
}

/* A virtual register of the block alone. */
VReg local_vreg(uint32_t words, uint32_t inst);
uint32_t block_add_vreg(Arena *arena, MachineBlock *block, VReg vreg);

/* An instruction without operands, and ways to give it some. */
MachineInst minst_new(Op op, Purpose purpose, uint32_t inst);
void minst_set_subreg(MachineInst *minst, unsigned k, Subreg subreg);
void minst_set_constant(MachineInst *minst, unsigned k, uint32_t word);

/* The instruction as a slot, given the address of each of the block's virtual registers. */
Slot minst_slot(const MachineInst *minst, const uint32_t *addresses);

/* For choosing among operations that serve alike. Lower is better: the time and the resources that
 * it takes, and then how few engines it can issue on. */
uint64_t overhead_cost(const Machine *machine, Op op);

/* How many copies of a word can issue together. */
uint32_t copies_per_cycle(const Machine *machine);

/* Append overhead that fills one word, or one vector. They return the operation that the machine
 * lacks for it, or OP_NONE. */
Op block_add_copy(Arena *arena, MachineBlock *block, Subreg to, Subreg from, uint32_t words,
                  uint32_t inst);
Op block_add_constant(Arena *arena, MachineBlock *block, Subreg to, uint32_t word, uint32_t words,
                      uint32_t inst);

/* The same block with its instructions in `order`, which keeps their dependences. */
MachineBlock *block_reordered(Arena *arena, const MachineBlock *block, const uint32_t *order);

/* The same block with each instruction pinned to the engine that a schedule chose for it. */
const MachineBlock *block_on_engines(Arena *arena, const MachineBlock *block, const Graph *graph,
                                     const uint8_t *choice);

/* The cycles from an operation's issue until it has given back its slot and all that it uses. */
uint32_t op_busy_cycles(const Machine *machine, Op op);

/* Likewise, but also until its result has landed, or until a jump has taken effect. */
uint32_t op_drain_cycles(const Machine *machine, Op op);

/* A node for each instruction, a value for each virtual register, and touches for the virtual
 * registers that are not global. `pure` is set if it has only work and true dependences. A plain
 * block's jump stands in its last cycle, until fill_delay_slots() moves it. */
Graph *block_graph(Arena *arena, const MachineBlock *block, bool *pure);

/* Likewise, but with the jump of a plain block where it really issues. */
Graph *block_issued_graph(Arena *arena, const MachineBlock *block);

/* The work alone, with its true dependences and the orderings of accesses that may meet.
 * Each node's `origin` is the index of its instruction, as in block_graph(). */
Graph *block_essential_graph(Arena *arena, const MachineBlock *block);
