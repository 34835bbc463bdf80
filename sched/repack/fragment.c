#include "sched/repack/fragment.h"

#include "sched/compile/emit.h"
#include "sim/program/slot_text.h"

Fragment *fragment_new(Arena *arena, const Program *old)
{
    arena = arena_child(arena);
    return COPY_ARRAY(arena, (&(Fragment){arena, old, .code.machine = old->machine}), 1);
}

static uint32_t add_origin(Fragment *f, uint32_t authors, Purpose purpose)
{
    Origin origin = {.inst = NONE, .request = NONE};
    if (authors != NONE)
        origin = f->old->origins.items[authors];
    origin.purpose = purpose;
    PUSH(f->arena, &f->code.origins, origin);
    return f->code.origins.count - 1;
}

uint32_t fragment_add_origins(Fragment *f, const Flow *flow, const MachineBlock *block)
{
    uint32_t first = f->code.origins.count;
    for (const MachineInst *minst = block->minsts.items; minst != END_OF(&block->minsts); minst++) {
        const Slot *slot = minst->inst == NONE ? NULL : &flow->slots[minst->inst];
        add_origin(f, slot ? slot->origin : NONE, minst->purpose);
        if (!slot || minst->vreg[DEST] == NONE || flow_slot_index(flow, minst->inst) == NONE)
            continue;
        /* The name of a word goes with its value. */
        if (block->pipelined || block->vregs.items[minst->vreg[DEST]].global == NONE)
            LAST(&f->code.origins).name = result_name(
                f->arena, f->old, &f->old->slots.items[flow_slot_index(flow, minst->inst)]);
    }
    return first;
}

static bool has_target(const Slot *slot)
{
    return op_is(slot->op, OPF_JUMPS) && op_is(slot->op, OPF_LITERAL);
}

/* For a slot whose target, if it has one, is a bundle of the author's. */
static void add_slot(Fragment *f, Slot slot)
{
    if (has_target(&slot))
        slot.literal = AUTHORS_BUNDLE + MIN(slot.literal, f->old->bundles.count);
    program_add_slot(f->arena, &f->code, slot);
}

void fragment_add_block(Fragment *f, const Flow *flow, const FlowLiveness *life)
{
    for (uint32_t b = flow->bb->first, v = 0; b < flow->bb->end; b++) {
        const Bundle *bundle = &f->old->bundles.items[b];
        if (!bundle_cycles(bundle) && !bundle->missing)
            continue;
        program_add_bundle(f->arena, &f->code);
        LAST(&f->code.bundles).cost = bundle->cost;
        LAST(&f->code.bundles).missing = bundle->missing;
        EACH_SLOT (slot, f->old, b) {
            if (!life->needed[v++])
                continue;
            Slot kept = *slot;
            kept.pinned = f->old->machine->ops[kept.op].engine_count > 1;
            if (kept.origin != NONE)
                kept.origin =
                    add_origin(f, kept.origin, f->old->origins.items[kept.origin].purpose);
            add_slot(f, kept);
        }
    }
}

uint32_t fragment_add_jump(Fragment *f, Slot jump)
{
    jump.origin = add_origin(f, NONE, PURPOSE_JUMP);
    program_add_bundle(f->arena, &f->code);
    add_slot(f, jump);
    for (uint32_t i = 1; i < op_drain_cycles(f->old->machine, jump.op); i++)
        program_add_bundle(f->arena, &f->code);
    return f->code.slots.count - 1;
}

/* A scheduled block as bundles of its own, in which a slot's origin is its instruction. */
static const Program *bundles_of(Arena *arena, const MachineBlock *block, const uint32_t *cycle,
                                 uint32_t length, const uint32_t *addresses)
{
    Program *program = NEW(arena, Program);
    program->machine = block->machine;
    emit_block(&(BundleEmitter){.arena = arena, .program = program}, block, cycle, length,
               addresses, 0);
    return program;
}

/* One of those bundles, with the instructions below `end`. */
static void copy_bundle(Fragment *f, const Program *from, uint32_t bundle, uint32_t end,
                        uint32_t first_origin)
{
    program_add_bundle(f->arena, &f->code);
    EACH_SLOT (slot, from, bundle) {
        Slot copy = *slot;
        copy.origin += first_origin;
        if (slot->origin < end)
            add_slot(f, copy);
    }
}

typedef struct {
    Fragment *f;
    Arena *tmp;
    const Trace *trace;
    const Arrangement *a;
    const Program *bundles; /* of the trace alone */
    uint32_t first_origin;
    const ExitStub *stubs;
    uint32_t *jumps; /* the slot of each side exit */
} TraceEmitter;

static void add_stub(const TraceEmitter *t, uint32_t exit)
{
    const ExitStub *stub = &t->stubs[exit];
    for (uint32_t i = 0; i < stub->cycles.count; i++) {
        if (stub->cycles.items[i] < t->bundles->bundles.count)
            copy_bundle(t->f, t->bundles, stub->cycles.items[i], stub->jump, t->first_origin);
        else
            program_add_bundle(t->f->arena, &t->f->code);
    }
    const ExitTail *tail = &t->a->tails[exit];
    uint32_t *addresses = NEW_ARRAY(t->tmp, uint32_t, tail->block->vregs.count);
    for (uint32_t h = 0; h < tail->block->vregs.count; h++) {
        Subreg place = tail->places[h];
        addresses[h] = place.offset + (place.vreg == NONE ? 0 : t->a->addresses[place.vreg]);
    }
    const Program *bundles = bundles_of(t->tmp, tail->block, tail->cycle, tail->length, addresses);
    uint32_t first_origin = fragment_add_origins(t->f, t->trace->flow, tail->block);
    for (uint32_t b = 0; b < tail->length; b++)
        copy_bundle(t->f, bundles, b, NONE, first_origin);
}

/* Where the trace follows a jump, the stub is what the jump steps over. */
static void add_main_path(const TraceEmitter *t)
{
    Program *code = &t->f->code;
    for (uint32_t c = 0, e = 0; c < t->bundles->bundles.count; c++) {
        copy_bundle(t->f, t->bundles, c, NONE, t->first_origin);
        if (e == t->trace->exits.count)
            continue;
        if (c == t->a->cycle[t->stubs[e].jump])
            t->jumps[e] =
                (uint32_t)(bundle_jump(code, code->bundles.count - 1) - code->slots.items);
        if (c + 1 < t->stubs[e].resume)
            continue;
        if (!t->trace->exits.items[e].when_taken) {
            add_stub(t, e);
            code->slots.items[t->jumps[e]].literal = code->bundles.count;
        }
        e++;
    }
}

static void note_renaming(Fragment *f, const MachineBlock *block, const uint32_t *addresses)
{
    Map seen = {.arena = arena_child(f->arena)};
    for (const MachineInst *minst = block->minsts.items; minst != END_OF(&block->minsts); minst++) {
        uint32_t vreg = minst->vreg[DEST];
        bool moved = vreg != NONE && block->vregs.items[vreg].global == NONE;
        for (uint32_t k = 0; moved && f->old->names.count && k < minst_words(block, minst, DEST);
             k++)
            if (map_tally(&seen, addresses[vreg] + minst->slot.dest + k) == 1)
                PUSH(f->arena, &f->moved_into, addresses[vreg] + minst->slot.dest + k);
    }
    arena_free(seen.arena);
}

void fragment_add_trace(Fragment *f, const Trace *trace, const Arrangement *a, uint32_t falls_to)
{
    Arena *tmp = arena_child(f->arena);
    const MachineBlock *block = block_on_engines(tmp, &a->webs.block, a->graph, a->choice);
    TraceEmitter t = {f,
                      tmp,
                      trace,
                      a,
                      bundles_of(tmp, block, a->cycle, a->bundles, a->addresses),
                      fragment_add_origins(f, trace->flow, block),
                      plan_stubs(tmp, trace, block, a->cycle, a->tails),
                      NEW_ARRAY(tmp, uint32_t, trace->exits.count)};
    log_schedule(f->arena, &f->logged,
                 (ScheduledRegion){a->graph, a->cycle, a->choice, a->decisions,
                                   .first_bundle = f->code.bundles.count},
                 t.first_origin);
    add_main_path(&t);
    while (trace->flow->bb->wait && LAST(&f->code.bundles).slot_count == 0)
        f->code.bundles.count--;
    if (falls_to != NONE)
        fragment_add_jump(f, jump_to(f->old, falls_to));
    for (uint32_t e = 0; e < trace->exits.count; e++) {
        if (t.stubs[e].direct || !trace->exits.items[e].when_taken)
            continue;
        f->code.slots.items[t.jumps[e]].literal = f->code.bundles.count;
        add_stub(&t, e);
    }
    note_renaming(f, block, a->addresses);
    f->spread = a->spread;
    f->scratch_limited |= a->scratch_limited;
    arena_free(tmp);
}

void fragment_place(Arena *arena, const Fragment *f, Program *program)
{
    uint32_t first_bundle = program->bundles.count, first_origin = program->origins.count;
    for (uint32_t i = 0; i < f->code.origins.count; i++) {
        Origin origin = f->code.origins.items[i];
        origin.name = arena_strdup_or_null(arena, origin.name);
        PUSH(arena, &program->origins, origin);
    }
    for (uint32_t b = 0; b < f->code.bundles.count; b++) {
        program_add_bundle(arena, program);
        LAST(&program->bundles).cost = f->code.bundles.items[b].cost;
        LAST(&program->bundles).missing = f->code.bundles.items[b].missing;
        EACH_SLOT (slot, &f->code, b) {
            Slot placed = *slot;
            placed.origin += placed.origin == NONE ? 0 : first_origin;
            placed.literal += has_target(slot) && slot->literal < AUTHORS_BUNDLE ? first_bundle : 0;
            program_add_slot(arena, program, placed);
        }
    }
}
