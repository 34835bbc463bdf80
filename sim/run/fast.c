/* Cold code is stepped. Hot code is decoded once, a block at a time, and runs without a write
 * queue.
 *
 * A block lands each result at once. That is exact only if nothing touches the result's words
 * while it is in flight, so other bundles are always stepped, and no block starts while one of
 * their results is in flight.
 *
 * A block reorders its work, so it cannot say which slot faulted. The run then goes back to a
 * checkpoint and is stepped from there. */
#include "sim/run/fast.h"

#include <string.h>

#include "sim/machine/memory_timing.h"
#include "sim/program/flight.h"
#include "sim/run/decode.h"
#include "sim/run/native.h"

enum {
    MOST_BLOCK_SLOTS = 1 << 16,
    MOST_DECODED = 1 << 22, /* bundles and micro-operations in all blocks, which may overlap */
    LEAST_CHECKPOINT_WORK = 1 << 20,
};

typedef struct {
    MicroCode code;
    uint32_t first, end; /* its bundles */
    uint32_t cycles;
    uint32_t reach;   /* the largest issue + latency, from its start */
    const Slot *jump; /* in its last bundle, or NULL */
    uint64_t runs;
    MicroRunner *runner;
    uint64_t compile_at; /* the run before which it becomes native code */
    NativeCode native;
} Block;

typedef enum { FITNESS_UNKNOWN, FITNESS_FIT, FITNESS_UNFIT } Fitness;

typedef struct {
    Arena *arena;
    Stepper *stepper;
    const Program *program;
    FastOptions options;
    Diags *diags;
    bool ok;
    uint64_t cycle_limit;
    uint64_t unsafe_until; /* the tick by which all results of unfit bundles have landed */

    /* Made when the first bundle gets hot. */
    Decoder *decoder;
    FlightSearch *flight;
    uint8_t *fitness; /* of each bundle */
    Block **block_at;
    ARRAY(Block *) blocks;
    uint64_t decoded;
    Stepper *checkpoint;
    int64_t work_to_checkpoint;
} Fast;

static void warm_up(Fast *f)
{
    const Program *program = f->program;
    State *state = f->stepper->state;
    f->decoder = decoder_new(f->arena, program);
    f->flight = flight_search(f->arena, program);
    f->fitness = NEW_ARRAY(f->arena, uint8_t, program->bundles.count);
    f->block_at = NEW_ARRAY(f->arena, Block *, program->bundles.count);
    State *saved = state_new(f->arena, state->memory_words, state->scratch_words);
    f->checkpoint = stepper_new(f->arena, program, saved, NULL);
    state->scratch =
        memcpy(decoder_words(f->decoder), state->scratch, state->scratch_words * sizeof(uint32_t));
}

static bool latency_matters(Fast *f, uint32_t bundle, const Slot *slot)
{
    if (op_is(slot->op, OPF_STORES))
        return f->program->machine->ops[slot->op].latency > 1;
    return flight_conflict(f->flight, bundle, slot).kind != FLIGHT_CLEAR;
}

static bool is_fit(Fast *f, uint32_t bundle)
{
    if (f->fitness[bundle] == FITNESS_UNKNOWN) {
        bool fit = decodable(f->program, bundle);
        EACH_SLOT (slot, f->program, bundle)
            fit = fit && !latency_matters(f, bundle, slot);
        f->fitness[bundle] = fit ? FITNESS_FIT : FITNESS_UNFIT;
    }
    return f->fitness[bundle] == FITNESS_FIT;
}

static Block *add_block(Fast *f, uint32_t first)
{
    const Program *program = f->program;
    Block *block = NEW(f->arena, Block);
    block->first = block->end = first;
    for (uint32_t slots = 0; block->end < program->bundles.count && !block->jump &&
                             slots < MOST_BLOCK_SLOTS && is_fit(f, block->end);
         block->end++) {
        EACH_SLOT (slot, program, block->end)
            block->reach =
                MAX(block->reach, block->cycles + program->machine->ops[slot->op].latency);
        block->cycles += bundle_cycles(&program->bundles.items[block->end]);
        block->jump = bundle_jump(program, block->end);
        slots += program->bundles.items[block->end].slot_count;
    }
    block->code = decode(f->decoder, first, block->end);
    block->runner = micro_runner(f->options.portable);
    block->compile_at = f->options.portable
                            ? UINT64_MAX
                            : f->options.native_after / MAX(block->code.group_count, 1);
    f->stepper->state->scratch = decoder_words(f->decoder);
    f->decoded += block->end - first + block->code.op_count;
    PUSH(f->arena, &f->blocks, block);
    return f->block_at[first] = block;
}

/* The block that starts at the next bundle, if there is one or it is time to make one. */
static Block *next_block(Fast *f)
{
    uint32_t next = f->stepper->next;
    if (f->decoder && f->block_at[next])
        return f->block_at[next];
    if (f->stepper->executions[next] < f->options.hot_after || f->decoded > MOST_DECODED)
        return NULL;
    if (!f->decoder)
        warm_up(f);
    return is_fit(f, next) ? add_block(f, next) : NULL;
}

/* Checkpoints are far enough apart that copying the state costs little. */
static void keep_checkpoint(Fast *f)
{
    const State *state = f->stepper->state;
    stepper_assign(f->checkpoint, f->stepper);
    f->work_to_checkpoint =
        LEAST_CHECKPOINT_WORK + 4 * ((int64_t)state->memory_words + state->scratch_words);
}

static void compile_block(Fast *f, Block *block)
{
    block->native = native_compile(f->arena, &block->code);
    if (block->native.runner)
        block->runner = block->native.runner;
}

static bool fits_limit(const Fast *f, const Block *block)
{
    return block && f->stepper->tick + block->cycles <= f->cycle_limit;
}

/* Runs blocks until it comes to a bundle without one. Returns false after a fault. */
static bool run_blocks(Fast *f, Block *block)
{
    Stepper *s = f->stepper;
    const State *state = s->state;
    const uint32_t *condition = state->scratch + decoder_condition_word(f->decoder);
    stepper_land_all(s, NULL);
    do {
        if (f->work_to_checkpoint <= 0)
            keep_checkpoint(f);
        f->work_to_checkpoint -= block->code.op_count + block->end - block->first;
        if (block->runs == block->compile_at)
            compile_block(f, block);
        if (!block->runner(&block->code, state->scratch, state->memory, state->memory_words))
            return false;
        block->runs++;
        s->last_tick = MAX(s->last_tick, s->tick + block->reach);
        s->tick += block->cycles;
        s->next = block->jump ? jump_target(block->jump, block->end - 1, *condition) : block->end;
        block = stepper_done(s) ? NULL : f->block_at[s->next];
    } while (fits_limit(f, block));
    return true;
}

static bool step_to_end(Stepper *stepper, Diags *diags)
{
    while (!stepper_done(stepper))
        if (!stepper_step(stepper, NULL, diags))
            return false;
    return true;
}

static bool run(Fast *f, Diags *diags)
{
    Stepper *s = f->stepper;
    while (!stepper_done(s)) {
        Block *block = next_block(f);
        if (fits_limit(f, block) && s->tick >= f->unsafe_until) {
            if (run_blocks(f, block))
                continue;
            stepper_assign(s, f->checkpoint);
            return step_to_end(s, diags);
        }
        bool fit = f->decoder && f->fitness[s->next] == FITNESS_FIT;
        if (!stepper_step(s, NULL, diags))
            return false;
        if (!fit)
            f->unsafe_until = s->last_tick;
    }
    return true;
}

static void guarded_run(void *context)
{
    Fast *f = context;
    f->ok = run(f, f->diags);
}

bool run_fast(Stepper *stepper, FastOptions options, Diags *diags)
{
    if (memory_can_stall(stepper->program->machine))
        return step_to_end(stepper, diags);
    Fast f = {.arena = arena_child(stepper->arena),
              .stepper = stepper,
              .program = stepper->program,
              .options = options,
              .diags = diags,
              .cycle_limit = control_limit(stepper->control, LIMIT_CYCLES)};
    State *state = stepper->state;
    uint32_t *scratch = state->scratch;
    bool had_memory = arena_guard(f.arena, guarded_run, &f); /* native code is in no arena */
    if (f.decoder)
        state->scratch = memcpy(scratch, state->scratch, state->scratch_words * sizeof(uint32_t));
    for (uint32_t i = 0; i < f.blocks.count; i++) {
        native_free(f.blocks.items[i]->native);
        for (uint32_t b = f.blocks.items[i]->first; b < f.blocks.items[i]->end; b++)
            stepper->executions[b] += f.blocks.items[i]->runs;
    }
    arena_free(f.arena);
    if (!had_memory)
        arena_alloc(stepper->arena, SIZE_MAX, 1); /* fails again, into the guard outside */
    return f.ok;
}
