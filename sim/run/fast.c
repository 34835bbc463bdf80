/* Tiered execution. Cold code is stepped (stepper.c). Hot code is decoded once, a block at a time,
 * into micro-operations (decode.c, micro.c), and the hottest blocks become machine code (native.c).
 *
 * A block is decoded for one set of writes in flight at its start, so every landing in it has a
 * fixed place. This is basic block versioning (Chevalier-Boisvert and Feeley, 2015), with those
 * writes as the context. A loop soon settles into a few versions.
 *
 * A block ends where a jump may take effect. With delay slots, that may be a jump from before the
 * block, so the cycles until then, its horizon, are part of the context.
 *
 * A block reorders its work, so it cannot say which slot faulted. The run then goes back to a
 * checkpoint and is stepped from there.
 *
 * Blocks hold nothing of the data, so they live in a CodeCache, which may serve many runs. */
#include "sim/run/fast.h"

#include <assert.h>
#include <stdatomic.h>
#include <string.h>

#include "sim/machine/memory_timing.h"
#include "sim/run/decode.h"
#include "sim/run/native.h"
#include "sim/support/map.h"

enum {
    MOST_BLOCK_SLOTS = 1 << 16,
    MOST_DECODED = 1 << 22, /* the size of all blocks, roughly in micro-operations */
    LEAST_CHECKPOINT_WORK = 1 << 20,
    LONGEST_LATENCY = 256, /* looking through more writes in flight costs more than it saves */
};

typedef struct {
    const Slot *slot;
    uint32_t cycle; /* from the block's start */
} BlockJump;

typedef struct DecodedBlock {
    uint32_t first, end; /* its bundles; none, if the first cannot be decoded */
    uint32_t cycles, horizon;
    uint32_t reach; /* the largest issue + latency, from its start */
    ARRAY(BlockJump) jumps;
    Pendings pending;                   /* after it */
    struct DecodedBlock *successors[2]; /* the latest two */

    MicroCode code;
    MicroRunner *runner;
    uint64_t runs, compile_at; /* before that run it becomes native code */
    uint64_t counted;          /* the runs that some stepper's executions hold already */
    NativeCode native;
} DecodedBlock;

typedef struct {
    Arena *arena;     /* a root, since it may outlive the run */
    Decoder *decoder; /* NULL until the first bundle gets hot */
    Interner keys;    /* number the blocks */
    ARRAY(DecodedBlock *) blocks;
    uint64_t size;
} DecodedCode;

struct CodeCache {
    const Program *program;
    atomic_bool taken; /* by a run that is under way */
    bool used;
    DecodedCode code;
};

typedef struct {
    Arena *arena;
    Stepper *stepper;
    const Program *program;
    DecodedCode *code;
    FastOptions options;
    Diags *diags;
    bool ok, had_memory;
    uint64_t cycle_limit;
    uint32_t delay_slots;

    /* Made when the first bundle gets hot. */
    const uint32_t *conditions; /* the decoder's */
    Pendings key; /* the horizon and the first bundle, as a pending word; then those words */
    Stepper *checkpoint;
    int64_t work_to_checkpoint;
} Fast;

static void warm_up(Fast *f)
{
    State *state = f->stepper->state;
    if (!f->code->decoder) {
        f->code->decoder = decoder_new(f->code->arena, f->program);
        f->code->keys.map.arena = f->code->arena;
    }
    f->conditions = decoder_words(f->code->decoder).conditions;
    State *saved = state_new(f->arena, state->memory_words, state->scratch_words);
    f->checkpoint = stepper_checkpoint(f->arena, f->stepper, saved);
    state->scratch = memcpy(decoder_words(f->code->decoder).all, state->scratch,
                            state->scratch_words * sizeof(uint32_t));
}

static void decode_block(Fast *f, DecodedBlock *block)
{
    const Program *program = f->program;
    decoder_begin(f->code->decoder, f->key.items + 1, f->key.count - 1);
    uint32_t horizon = block->horizon;
    for (uint32_t slots = 0; block->end < program->bundles.count && block->cycles < horizon &&
                             slots < MOST_BLOCK_SLOTS && decoder_add(f->code->decoder, block->end);
         block->end++) {
        EACH_SLOT (slot, program, block->end)
            block->reach =
                MAX(block->reach, block->cycles + program->machine->ops[slot->op].latency);
        const Slot *jump = bundle_jump(program, block->end);
        if (jump) {
            PUSH(f->code->arena, &block->jumps, (BlockJump){jump, block->cycles});
            horizon = MIN(horizon, block->cycles + 1 + (jump->op == OP_HALT ? 0 : f->delay_slots));
        }
        block->cycles += bundle_cycles(&program->bundles.items[block->end]);
        slots += program->bundles.items[block->end].slot_count;
    }
    if (block->end > block->first)
        block->code = decoder_end(f->code->decoder, &block->pending);
    f->stepper->state->scratch = decoder_words(f->code->decoder).all;
    f->conditions = decoder_words(f->code->decoder).conditions;
    f->code->size += sizeof *block / sizeof(MicroOp) + f->key.count + block->end - block->first +
                     block->code.op_count;
}

/* The block for `key`, which is decoded if it is new. NULL if there can be none. */
static DecodedBlock *keyed_block(Fast *f)
{
    size_t size = f->key.count * sizeof *f->key.items;
    uint32_t id = (f->code->size < MOST_DECODED ? intern(&f->code->keys, f->key.items, size)
                                                : intern_find(&f->code->keys, f->key.items, size));
    if (id == f->code->blocks.count) {
        DecodedBlock *block = NEW(f->code->arena, DecodedBlock);
        block->first = block->end = f->stepper->next;
        block->horizon = f->key.items[0].wait;
        decode_block(f, block);
        block->runner = micro_runner(f->options.portable);
        block->compile_at = f->options.native_after / MAX(block->code.group_count, 1);
        PUSH(f->code->arena, &f->code->blocks, block);
    }
    DecodedBlock *block = id == NONE ? NULL : f->code->blocks.items[id];
    return block && block->end > block->first ? block : NULL;
}

/* The cycles until a pending jump takes effect, or NONE. */
static uint32_t horizon_now(const Stepper *s)
{
    return s->jumps.count ? (uint32_t)(stepper_jump(s, 0)->due - s->tick) : NONE;
}

/* Starts the key of the next bundle's block. Returns false if that bundle is not worth one. */
static bool begin_key(Fast *f)
{
    const Stepper *s = f->stepper;
    if (stepper_done(s) || s->executions[s->next] < f->options.hot_after)
        return false;
    if (!f->checkpoint)
        warm_up(f);
    f->key.count = 0;
    PUSH(f->arena, &f->key, (Pending){horizon_now(s), s->next});
    return true;
}

static DecodedBlock *block_after_steps(Fast *f)
{
    const Stepper *s = f->stepper;
    if (!begin_key(f))
        return NULL;
    for (uint32_t wait = 0; s->tick + wait < s->last_tick; wait++) {
        const Writes *writes = stepper_landing(s, wait);
        for (uint32_t i = 0; i < writes->count; i++) {
            if (writes->items[i].memory || f->key.count > MOST_CARRIED)
                return NULL;
            PUSH(f->arena, &f->key, (Pending){wait, writes->items[i].address});
        }
    }
    return keyed_block(f);
}

static bool is_next_block(const Stepper *s, const DecodedBlock *block)
{
    return block && block->first == s->next && block->horizon == horizon_now(s);
}

/* The host predicts these two tests, where it would have to wait for an index. */
static DecodedBlock *block_after_block(Fast *f, DecodedBlock *block)
{
    if (is_next_block(f->stepper, block->successors[1]))
        return block->successors[1];
    if (is_next_block(f->stepper, block->successors[0]))
        return block->successors[0];
    if (!begin_key(f))
        return NULL;
    for (uint32_t i = 0; i < block->pending.count; i++)
        PUSH(f->arena, &f->key, block->pending.items[i]);
    DecodedBlock *next = keyed_block(f);
    block->successors[0] = block->successors[1];
    return block->successors[1] = next;
}

/* Moves the writes in flight from the stepper to the carried words, in the order of the key. */
static void take_writes(Fast *f)
{
    uint32_t *carried = decoder_words(f->code->decoder).carried;
    for (uint32_t wait = 0; f->stepper->tick + wait < f->stepper->last_tick; wait++) {
        Writes *writes = stepper_landing(f->stepper, wait);
        for (uint32_t i = 0; i < writes->count; i++)
            *carried++ = writes->items[i].value;
        writes->count = 0;
    }
}

/* The reverse, for the writes that a block leaves in flight. */
static void return_writes(Fast *f, const Pendings *pending)
{
    const uint32_t *carried = decoder_words(f->code->decoder).carried;
    for (uint32_t i = 0; i < pending->count; i++)
        PUSH(f->stepper->arena, stepper_landing(f->stepper, pending->items[i].wait),
             (Write){NONE, pending->items[i].address, carried[i], false, 0, 0});
}

/* Moves the stepper past a block that has run. */
static void leave_block(Fast *f, const DecodedBlock *block)
{
    Stepper *s = f->stepper;
    uint64_t start = s->tick;
    s->tick += block->cycles;
    s->next = block->end;
    if (f->delay_slots) {
        for (uint32_t i = 0; i < block->jumps.count; i++)
            stepper_issue_jump(s, block->jumps.items[i].slot, start + block->jumps.items[i].cycle,
                               f->conditions[i]);
        stepper_follow_jump(s);
    } else if (block->jumps.count) {
        s->next = jump_target(block->jumps.items[0].slot, block->end - 1, f->conditions[0]);
    }
}

static bool run_block(Fast *f, DecodedBlock *block)
{
    Stepper *s = f->stepper;
    assert(block->first == s->next && block->end > block->first);
    if (block->runs++ == block->compile_at && !f->options.portable) {
        block->native = native_compile(f->code->arena, &block->code);
        block->runner = block->native.runner ? block->native.runner : block->runner;
    }
    const State *state = s->state;
    if (!block->runner(&block->code, state->scratch, state->memory, state->memory_words))
        return false;
    f->work_to_checkpoint -= block->code.op_count + block->end - block->first;
    s->last_tick = MAX(s->last_tick, s->tick + block->reach);
    leave_block(f, block);
    return true;
}

static bool fits_limit(const Fast *f, const DecodedBlock *block)
{
    return block && f->stepper->tick + block->cycles <= f->cycle_limit;
}

/* Runs blocks until a bundle has none or a checkpoint is due. Returns false after a fault.
 * Checkpoints are far enough apart that copying the state costs little. */
static bool run_blocks(Fast *f, DecodedBlock *next)
{
    const State *state = f->stepper->state;
    if (f->work_to_checkpoint <= 0) {
        stepper_assign(f->checkpoint, f->stepper);
        f->work_to_checkpoint =
            LEAST_CHECKPOINT_WORK + 4 * ((int64_t)state->memory_words + state->scratch_words);
    }
    take_writes(f);
    DecodedBlock *block;
    do {
        block = next;
        if (!run_block(f, block))
            return false;
        next = block_after_block(f, block);
    } while (fits_limit(f, next) && f->work_to_checkpoint > 0);
    return_writes(f, &block->pending);
    if (stepper_done(f->stepper))
        stepper_pass_end(f->stepper, NULL);
    return true;
}

static bool step_to_end(Stepper *stepper, Diags *diags)
{
    while (!stepper_done(stepper))
        if (!stepper_continues(stepper, diags) || !stepper_step(stepper, NULL, diags))
            return false;
    return true;
}

static void run(void *context)
{
    Fast *f = context;
    f->ok = true;
    while (f->ok && !stepper_done(f->stepper)) {
        DecodedBlock *block = block_after_steps(f);
        if (!stepper_continues(f->stepper, f->diags)) {
            f->ok = false;
        } else if (!fits_limit(f, block)) {
            f->ok = stepper_step(f->stepper, NULL, f->diags);
        } else if (!run_blocks(f, block)) {
            stepper_assign(f->stepper, f->checkpoint);
            f->ok = step_to_end(f->stepper, f->diags);
        }
    }
}

/* Memory may run out in either of two roots, and each has its own guard. */
static void run_guarding_code(void *context)
{
    Fast *f = context;
    f->had_memory = arena_guard(f->code->arena, run, f);
}

static void count_executions(const DecodedCode *code, uint64_t *executions)
{
    for (uint32_t i = 0; i < code->blocks.count; i++) {
        DecodedBlock *block = code->blocks.items[i];
        uint64_t runs = block->runs - block->counted;
        for (uint32_t b = block->first, end = block->end; runs && b < end; b++)
            executions[b] += runs;
        block->counted = block->runs;
    }
}

void code_cache_clear(CodeCache *cache)
{
    for (uint32_t i = 0; i < cache->code.blocks.count; i++)
        native_free(cache->code.blocks.items[i]->native); /* that is in no arena */
    arena_free(cache->code.arena);
    cache->code = (DecodedCode){0};
}

/* The run has taken the cache, and gives it back: emptied, unless it is to `keep` its blocks. */
static bool run_with_cache(Stepper *stepper, CodeCache *cache, bool keep, FastOptions options,
                           Diags *diags)
{
    Fast f = {.arena = stepper->arena,
              .stepper = stepper,
              .program = cache->program,
              .code = &cache->code,
              .options = options,
              .diags = diags,
              .cycle_limit = control_limit(stepper->control, LIMIT_CYCLES),
              .delay_slots = stepper->program->machine->delay_slots};
    State *state = stepper->state;
    uint32_t *scratch = state->scratch;
    if (!f.code->arena)
        f.code->arena = arena_new();
    bool had_memory = f.code->arena && arena_guard(f.arena, run_guarding_code, &f) && f.had_memory;
    if (had_memory && state->scratch != scratch)
        memcpy(scratch, state->scratch, state->scratch_words * sizeof(uint32_t));
    state->scratch = scratch;
    count_executions(f.code, stepper->executions);
    if (!keep || !had_memory)
        code_cache_clear(cache);
    cache->taken = false;
    if (!had_memory)
        arena_alloc(stepper->arena, SIZE_MAX, 1); /* fails again, into the guard outside */
    return f.ok;
}

bool run_fast(Stepper *stepper, FastOptions options, Diags *diags)
{
    if (memory_can_stall(stepper->program->machine) || stepper->ring_mask >= LONGEST_LATENCY ||
        stepper->checks_holds)
        return step_to_end(stepper, diags);
    CodeCache *cache = options.cache;
    if (!cache || atomic_exchange(&cache->taken, true))
        return run_with_cache(stepper, &(CodeCache){.program = stepper->program}, false, options,
                              diags);
    if (cache->used)
        options.hot_after = 0; /* a program that runs twice will run again */
    cache->used = true;
    return run_with_cache(stepper, cache, true, options, diags);
}

CodeCache *code_cache_new(Arena *arena, const Program *program)
{
    CodeCache *cache = NEW(arena, CodeCache);
    cache->program = program;
    return cache;
}
