/* A kernel, in whichever language: compiling it, and running it on the host. */
#pragma once

#include "sched/ir/code.h"
#include "sched/kernel/noise.h"
#include "sim/program/typed_words.h"

typedef struct {
    const char *name;
    uint64_t value; /* see typed_words.h */
    WordType type;
} Param;

typedef ARRAY(Param) Params;

/* The author's predicted operation counts, by engine. */
typedef struct {
    bool present;
    bool predicted[MAX_ENGINES];
    uint64_t ops[MAX_ENGINES];
    uint64_t cycles;
} Model;

typedef struct FrontEnd FrontEnd;

/* It is bound to a machine and to its parameters' values. It never changes, so several threads may
 * use one. A front end's own record of a kernel starts with this. */
typedef struct {
    const FrontEnd *front_end;
    const Source *source; /* what its lines refer to */
    Layout layout;        /* as users see it */
    Params params;
    bool has_reference;
    /* It has an `independent loop`. On an input where that is false, the compiled program may do
     * anything, so direct evaluation must come first. */
    bool asserts_independence;
    const struct Import *import; /* of C; otherwise NULL */
} Kernel;

/* What the functions below call. A language may lack the last three. */
struct FrontEnd {
    Code *(*compile)(Arena *, const Kernel *, Diags *);
    State *(*prepare)(Arena *, const Kernel *, const BufferPiece *const *given, uint64_t seed,
                      Diags *);
    bool (*evaluate)(Arena *, const Kernel *, State *, const Noise *or_null, Diags *);
    const State *(*add_tables)(Arena *, const Kernel *, const Code *, const State *);
    bool (*reference)(Arena *, const Kernel *, State *, Diags *);
    bool (*model)(Arena *, const Kernel *, Model *, Diags *);
};

const Layout *kernel_layout(const Kernel *kernel);
Params kernel_params(const Kernel *kernel);

/* NULL unless there is a kernel, and it came from C. */
const struct Import *kernel_import(const Kernel *kernel);

/* The kernel as tidy code, not yet lowered. Warns of unused results. The code's names and layout
 * point into the kernel, not into `arena`. */
Code *kernel_compile(Arena *arena, const Kernel *kernel, Diags *diags);

/* The state before a run: default contents or seeded random inputs, then the user's data, then
 * `setup`. `given` has an entry for each buffer: NULL, or pieces that fit in it. */
State *kernel_prepare(Arena *arena, const Kernel *kernel, const BufferPiece *const *given,
                      uint64_t seed, Diags *diags);

/* For front ends. Each `sequence` of a seed has its own numbers, so that resizing one buffer leaves
 * the others as they were. */
void buffer_randomize(const State *state, const Buffer *buffer, uint64_t seed, uint32_t sequence);

/* `state`, or a copy of it that also holds the tables which `compiled` reads at run time. */
const State *kernel_add_tables(Arena *arena, const Kernel *kernel, const Code *compiled,
                               const State *state);

/* Direct evaluation, which also catches indices outside their buffers. */
bool kernel_evaluate(Arena *arena, const Kernel *kernel, State *state, Diags *diags);
bool kernel_evaluate_with_noise(Arena *arena, const Kernel *kernel, State *state, Noise noise,
                                Diags *diags);

/* Runs the reference block, if there is one. */
bool kernel_reference(Arena *arena, const Kernel *kernel, State *state, Diags *diags);

/* `present` stays false without a model block, or on a machine without its engines. */
bool kernel_model(Arena *arena, const Kernel *kernel, Model *model, Diags *diags);
