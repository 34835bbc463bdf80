/* The cycle simulator. */
#pragma once

#include "sim/program/program.h"

/* One executed slot, at its issue. The pointers last only for the call. */
typedef struct {
    uint64_t cycle;
    uint32_t bundle, slot;                /* indices into the program */
    const uint32_t *sources[MAX_SOURCES]; /* the values read: a word, or one for each lane */
    const uint32_t *result;               /* the words to be written to scratch or memory */
    const uint32_t *addresses;            /* the memory words touched, lane by lane */
    uint32_t address_count;
    uint32_t first_byte; /* within its word, for an access that counts bytes */
} SlotEvent;

/* One word on its way to scratch or memory. */
typedef struct {
    uint32_t slot; /* index into the program */
    uint32_t address, value;
    bool memory;
    uint32_t kept; /* the bits that a narrow store leaves alone. Observers get the whole word */
    uint32_t loaded_from; /* the word of memory that a load read */
} Write;

/* Watches a run. Any callback may be NULL. A run without observers pays nothing for them. */
typedef struct {
    void *context;
    void (*slot)(void *context, const SlotEvent *event);
    /* After a bundle's slots and any stall. Returning false ends the run early, without a fault. */
    bool (*bundle)(void *context, uint64_t cycle, uint32_t bundle);
    /* Just before a word lands, at the end of `cycle`. */
    void (*write)(void *context, uint64_t cycle, const Write *write, uint32_t old_value);
} Observer;

typedef struct {
    uint64_t cycles; /* stalls included */
    uint64_t stall_cycles;
    uint64_t *executions;  /* for each bundle, how often it ran */
    uint64_t empty_cycles; /* past the end of the program, while a jump was pending */
} RunStats;

/* Runs a valid program from bundle 0, changing `state`. Returns false after a fault, at the
 * cycle limit or when cancelled. `observer` may be NULL. The statistics and a grown log live in
 * `arena`. */
bool simulate(Arena *arena, const Program *program, State *state, const Observer *observer,
              const Control *control, RunStats *stats, Diags *diags);

/* Keeps what runs of `program` decode, which makes later ones quick. One run uses it at a time, and
 * those of other threads do without. Clear it before its arena goes. */
typedef struct CodeCache CodeCache;
CodeCache *code_cache_new(Arena *arena, const Program *program);
void code_cache_clear(CodeCache *cache);

/* simulate() without an observer. `program` may differ from that of the cache only in its layout.
 * `cache` may be NULL. */
bool simulate_cached(Arena *arena, const Program *program, CodeCache *cache, State *state,
                     const Control *control, RunStats *stats, Diags *diags);
