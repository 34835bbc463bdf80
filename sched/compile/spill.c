/* Belady's rule: when room is needed, the home whose next use is furthest away leaves scratch.
 * Each return to scratch gets a new home, so spilling adds no false dependences. */
#include "sched/compile/spill.h"

#include "sched/schedule/heap.h"

/* What has become of one of the original homes. */
typedef struct {
    uint32_t current; /* its home in the new block, or NONE while it is not in scratch */
    uint32_t next_use;
    uint32_t memory;
    bool full;  /* something has been written to it */
    bool dirty; /* since it was last stored or loaded */
} Status;

typedef struct {
    Arena *arena, *tmp;
    const Block *from;
    SpillOptions options;
    Spilled out;
    Status *status;
    KeyHeap furthest; /* entries are stale unless they match a home's next use */
    uint32_t live, width;
} Spiller;

static uint32_t widest_home(const Block *block)
{
    uint32_t widest = 1;
    for (uint32_t h = 0; h < block->homes.count; h++)
        if (block->homes.items[h].shared == NONE)
            widest = MAX(widest, block->homes.items[h].words);
    return widest;
}

static bool is_local(const Block *block, uint32_t home)
{
    return home != NONE && block->homes.items[home].shared == NONE;
}

/* Whether the step needs what operand `k`'s home held before. */
static bool needs_contents(const Block *block, const Step *step, unsigned k)
{
    return k != DEST || step_words(block, step, DEST) < block->homes.items[step->home[k]].words;
}

/* Without address offsets, a store needs a word for its address. */
static uint32_t address_words(const Block *block)
{
    return !block->machine->address_offsets;
}

uint32_t block_least_words(const Block *block, bool padded)
{
    uint32_t least = 0, width = padded ? widest_home(block) : 0;
    for (uint32_t i = 0; i < block->steps.count; i++) {
        const Step *step = &block->steps.items[i];
        uint32_t together = 0;
        for (unsigned k = 0; k < STEP_OPERANDS; k++) {
            bool counts = is_local(block, step->home[k]);
            for (unsigned j = 0; j < k; j++)
                counts &= step->home[j] != step->home[k];
            uint32_t words = counts ? MAX(block->homes.items[step->home[k]].words, width) : 0;
            together += counts && needs_contents(block, step, k) ? words : 0;
            least = MAX(least, MAX(together, words));
        }
    }
    return least + address_words(block);
}

static uint32_t size_of(const Spiller *s, uint32_t home)
{
    return MAX(s->from->homes.items[home].words, s->width);
}

/* One load or store of `place`, at a constant address. A load keeps its address in `place`. */
static void add_access(Spiller *s, Op op, Place place, uint32_t address, uint32_t inst)
{
    Block *block = s->out.block;
    bool store = op_is(op, OPF_STORES);
    Step step = step_new(op, store ? PURPOSE_SPILL : PURPOSE_RELOAD, inst);
    step_set_place(&step, store ? 1 : DEST, place);
    uint32_t words = step_words(block, &step, store ? 1 : DEST);
    Address facts = {.region = s->options.region,
                     .low = address,
                     .high = address + words - 1,
                     .offset = address,
                     .words = words,
                     .steady = true};
    step.address = COPY_ARRAY(s->arena, &facts, 1);
    Op missing = machine_has(block->machine, op) ? OP_COUNT : op;
    if (block->machine->address_offsets) {
        step_set_constant(&step, 0, 0);
        step.slot.literal = address;
    } else {
        Place pointer =
            store ? (Place){block_add_home(s->arena, block, local_home(1, NONE)), 0} : place;
        Op lacking = block_add_constant(s->arena, block, pointer, address, 1, inst);
        missing = MIN(missing, lacking);
        step_set_place(&step, 0, pointer);
    }
    s->out.missing = MIN(s->out.missing, missing);
    PUSH(s->arena, &block->steps, step);
}

static void transfer(Spiller *s, uint32_t home, Op scalar, Op vector)
{
    const Home *old = &s->from->homes.items[home];
    Status *status = &s->status[home];
    if (status->memory == NONE) {
        status->memory = s->out.memory_end;
        s->out.memory_end += old->words;
    }
    bool whole = old->words > 1 && machine_has(s->from->machine, vector);
    for (uint32_t k = 0; k < (whole ? 1 : old->words); k++)
        add_access(s, whole ? vector : scalar, (Place){status->current, k}, status->memory + k,
                   old->inst);
    status->dirty = false;
}

static void leave_scratch(Spiller *s, uint32_t home)
{
    const Home *old = &s->from->homes.items[home];
    Status *status = &s->status[home];
    if (status->dirty && !old->is_constant && (status->next_use != NONE || old->evicted))
        transfer(s, home, OP_STORE, OP_VSTORE);
    status->current = NONE;
    s->live -= size_of(s, home);
}

static void enter_scratch(Spiller *s, uint32_t home, bool with_contents)
{
    while (s->live + size_of(s, home) + address_words(s->from) > s->options.room) {
        uint64_t key = key_heap_pop(&s->furthest);
        const Status *victim = &s->status[(uint32_t)key];
        if (victim->current != NONE && victim->next_use == (uint32_t) ~(key >> 32))
            leave_scratch(s, (uint32_t)key);
    }
    const Home *old = &s->from->homes.items[home];
    Status *status = &s->status[home];
    status->current =
        block_add_home(s->arena, s->out.block, local_home(size_of(s, home), old->inst));
    s->live += size_of(s, home);
    if (!with_contents || !status->full)
        return;
    if (old->is_constant) {
        Op missing = block_add_constant(s->arena, s->out.block, (Place){status->current, 0},
                                        old->constant, old->words, old->inst);
        s->out.missing = MIN(s->out.missing, missing);
    } else {
        transfer(s, home, OP_LOAD, OP_VLOAD);
    }
}

static void move_on(Spiller *s, uint32_t home, uint32_t next_use)
{
    s->status[home].next_use = next_use;
    if (s->status[home].current == NONE)
        return;
    if (next_use == NONE)
        leave_scratch(s, home);
    else
        key_heap_push(s->tmp, &s->furthest, (uint64_t)~next_use << 32 | home);
}

/* Contents that the step only overwrites must not take room from its sources. */
static void drop_overwritten(Spiller *s, const Step *step)
{
    uint32_t dest = step->home[DEST];
    if (!is_local(s->from, dest) || s->status[dest].current == NONE ||
        needs_contents(s->from, step, DEST))
        return;
    for (unsigned k = 0; k < DEST; k++)
        if (step->home[k] == dest)
            return;
    s->status[dest].dirty = false;
    leave_scratch(s, dest);
}

/* A result may take the words of a source, even of one that must be stored first. */
static void add_step(Spiller *s, const Step *old, const uint32_t *next_uses)
{
    Step step = *old;
    uint32_t dest = old->home[DEST];
    drop_overwritten(s, old);
    for (unsigned k = 0; k < STEP_OPERANDS; k++) {
        uint32_t home = old->home[k];
        if (!is_local(s->from, home))
            continue;
        for (unsigned j = 0; k == DEST && !needs_contents(s->from, old, DEST) && j < DEST; j++)
            if (is_local(s->from, old->home[j]) && old->home[j] != dest)
                move_on(s, old->home[j], next_uses[j]);
        if (s->status[home].current == NONE)
            enter_scratch(s, home, needs_contents(s->from, old, k));
        step.home[k] = s->status[home].current;
    }
    /* Whatever must be stored is stored before a jump. */
    bool jumps = op_is(step.slot.op, OPF_JUMPS);
    if (!jumps)
        PUSH(s->arena, &s->out.block->steps, step);
    if (is_local(s->from, dest))
        s->status[dest].full = s->status[dest].dirty = true;
    for (unsigned k = 0; k < STEP_OPERANDS; k++)
        if (is_local(s->from, old->home[k]))
            move_on(s, old->home[k], next_uses[k]);
    if (jumps)
        PUSH(s->arena, &s->out.block->steps, step);
}

/* For each operand of each step, the next step that touches its home. */
static uint32_t *find_next_uses(Spiller *s)
{
    const Block *block = s->from;
    uint32_t *next_uses = NEW_ARRAY(s->tmp, uint32_t, (size_t)block->steps.count * STEP_OPERANDS);
    for (uint32_t h = 0; h < block->homes.count; h++) {
        const Home *home = &block->homes.items[h];
        s->status[h] = (Status){NONE, NONE, home->memory, home->starts_full, false};
    }
    for (uint32_t i = block->steps.count; i--;) {
        const uint32_t *homes = block->steps.items[i].home;
        for (unsigned k = 0; k < STEP_OPERANDS; k++)
            if (homes[k] != NONE)
                next_uses[(size_t)i * STEP_OPERANDS + k] = s->status[homes[k]].next_use;
        for (unsigned k = 0; k < STEP_OPERANDS; k++)
            if (homes[k] != NONE)
                s->status[homes[k]].next_use = i;
    }
    return next_uses;
}

Spilled block_spill(Arena *arena, const Block *block, SpillOptions options)
{
    Arena *tmp = arena_child(arena);
    Spiller s = {.arena = arena,
                 .tmp = tmp,
                 .from = block,
                 .options = options,
                 .out = {NEW(arena, Block), options.memory_from, OP_COUNT},
                 .status = NEW_ARRAY(tmp, Status, block->homes.count),
                 .width = options.padded ? widest_home(block) : 0};
    s.out.block->machine = block->machine;
    /* Shared homes keep their numbers. The other old homes stay too, untouched. */
    for (uint32_t h = 0; h < block->homes.count; h++)
        block_add_home(arena, s.out.block, block->homes.items[h]);
    const uint32_t *next_uses = find_next_uses(&s);
    for (uint32_t i = 0; i < block->steps.count; i++)
        add_step(&s, &block->steps.items[i], next_uses + (size_t)i * STEP_OPERANDS);
    arena_free(tmp);
    return s.out;
}
