/* Symbolic execution of straight-line bundles, with the machine's timing: scratch and memory hold
 * terms in place of numbers. */
#pragma once

#include "sched/verify/sample_claims.h"

/* Memory is kept several times over. In view 0 the terms themselves are the addresses, so only
 * equal expressions meet. In view 1 + s, their values on sample s are. */
enum { VIEWS = SAMPLES + 1 };

/* Names what a word held before the bundles. */
enum { TERM_ENTRY = OP_COUNT };

typedef struct {
    Arena *arena;
    Terms *terms;
    const Program *program;
    unsigned views;                                        /* 1 to ignore the samples */
    uint32_t (*on_entry)(void *context, uint32_t address); /* the term that a word starts with */
    void *context;
    bool by_bytes; /* memory is kept for each byte, as it must be if some access counts bytes */
    bool ignores_jumps;   /* they only read their conditions */
    bool lands_all;       /* results still in flight at the end land too */
    bool *covered;        /* by bundle: set for each whose slots have all been run; or NULL */
    SampleClaims *claims; /* or NULL */
} SymbolicSetup;

typedef struct SymbolicRunner SymbolicRunner;

typedef struct {
    SymbolicSetup setup;
    SymbolicRunner *runner;
    Map scratch;           /* from an address to a term, once it has been touched */
    Words touched;         /* those addresses */
    Map memory[VIEWS];     /* from an address to the latest store there */
    uint64_t stores;       /* a hash of all the stores, in any order */
    uint64_t contents;     /* a hash of `memory`, and of the order of stores that are rivals */
    uint64_t effects;      /* a hash of the log, and of memory and the log at each pause */
    uint64_t reads;        /* a hash of every slot and what it read, in order */
    Words may_fault;       /* the terms of the loads and of other operations that may fault */
    const Slot *jump;      /* or NULL */
    uint32_t condition;    /* the term that the jump reads */
    uint32_t jump_effect;  /* the cycle in which it takes effect */
    uint32_t cycles, span; /* of the bundles, and until the last result lands */
    bool ends_early;       /* a jump takes effect, or a bundle is missing, before others have run */
    bool ends_late;        /* a jump is still in flight when other bundles follow */
} Symbolic;

/* Runs the bundles from `first` up to `end`. */
Symbolic *run_symbolically(SymbolicSetup setup, uint32_t first, uint32_t end);

/* The term that a scratch word holds now. */
uint32_t symbolic_word(Symbolic *run, uint32_t address);
void symbolic_set_word(Symbolic *run, uint32_t address, uint32_t term);

/* A run for a caller that follows the jumps itself. No latency that it meets may be longer than
 * `longest_latency`. */
Symbolic *symbolic_start(SymbolicSetup setup, uint32_t longest_latency);

/* One more bundle, whose slots are not run if it is free or missing. */
void symbolic_step(Symbolic *run, uint32_t bundle);

/* A cycle in which nothing issues. */
void symbolic_wait(Symbolic *run);

/* Backtracking: a run can go back to a mark, which ends the use of all later marks. */
typedef struct SymbolicMark SymbolicMark;
const SymbolicMark *symbolic_mark(Symbolic *run);
void symbolic_undo(Symbolic *run, const SymbolicMark *mark);
