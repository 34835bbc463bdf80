#include "sim/run/stepper.h"

#include <assert.h>
#include <string.h>

#include "sim/machine/bytes.h"
#include "sim/machine/compute.h"
#include "sim/machine/memory_timing.h"
#include "sim/program/holds.h"
#include "sim/run/fault.h"

/* A slot at its issue, with room for the values that are not in scratch. */
typedef struct {
    const Slot *slot;
    SlotEvent event;
    uint32_t width; /* the words that it computes, loads or stores */
    uint32_t constants[MAX_SOURCES][MAX_LANES];
    uint32_t result[MAX_LANES], addresses[MAX_LANES];
} IssuedSlot;

Stepper *stepper_new(Arena *arena, const Program *program, State *state, const Control *control)
{
    uint32_t ring = 1;
    for (Op op = 0; op < OP_COUNT; op++)
        while (ring < program->machine->ops[op].latency)
            ring *= 2;
    Stepper *stepper = NEW(arena, Stepper);
    *stepper = (Stepper){
        .arena = arena,
        .log_arena = arena,
        .program = program,
        .state = state,
        .control = control,
        .executions = NEW_ARRAY(arena, uint64_t, program->bundles.count),
        .landing = NEW_ARRAY(arena, Writes, ring),
        .ring_mask = ring - 1,
        .checks_holds = holds_depend_on_run(program),
    };
    return stepper;
}

Stepper *stepper_checkpoint(Arena *arena, const Stepper *of, State *state)
{
    Stepper *stepper = NEW(arena, Stepper);
    *stepper = (Stepper){.arena = arena,
                         .log_arena = arena,
                         .program = of->program,
                         .state = state,
                         .landing = NEW_ARRAY(arena, Writes, of->ring_mask + 1),
                         .ring_mask = of->ring_mask};
    return stepper;
}

static void read_sources(const Stepper *stepper, IssuedSlot *issue)
{
    const Slot *slot = issue->slot;
    const OpInfo *info = &op_info[slot->op];
    issue->width = op_lanes(stepper->program->machine, slot->op);
    issue->constants[0][0] = 0; /* for a jump without a source */
    issue->event.sources[0] = issue->constants[0];
    for (unsigned k = 0; k < info->source_count; k++) {
        if (slot_is_constant(slot, k)) {
            for (uint32_t lane = 0; lane < issue->width; lane++)
                issue->constants[k][lane] = slot->source[k];
            issue->event.sources[k] = issue->constants[k];
        } else {
            issue->event.sources[k] = stepper->state->scratch + slot->source[k];
        }
    }
}

static bool compute(const Stepper *stepper, IssuedSlot *issue, Diags *diags)
{
    const Slot *slot = issue->slot;
    issue->event.result = issue->result;
    return lanes_compute(stepper->program->machine, slot->op, issue->event.sources, slot->literal,
                         issue->width, issue->result) ||
           fault_division(stepper->program, &issue->event, diags);
}

static bool access_memory(Stepper *stepper, IssuedSlot *issue, Diags *diags)
{
    const Slot *slot = issue->slot;
    const State *state = stepper->state;
    const uint32_t *base = issue->event.sources[0];
    bool address_per_lane = op_info[slot->op].sources[0] == 'v';
    for (uint32_t lane = 0; lane < issue->width; lane++) {
        uint64_t address = address_per_lane ? (uint32_t)(base[lane] + slot->literal)
                                            : (uint64_t)(uint32_t)(base[0] + slot->literal) + lane;
        if (address >= state->memory_words)
            return fault_address(stepper->program, &issue->event, address, state, diags);
        issue->addresses[lane] = (uint32_t)address;
        issue->result[lane] = state->memory[address];
        PUSH(stepper->arena, &stepper->touched, (uint32_t)address);
    }
    issue->event.addresses = issue->addresses;
    issue->event.address_count = issue->width;
    issue->event.result = op_is(slot->op, OPF_STORES) ? issue->event.sources[1] : issue->result;
    return true;
}

static bool access_bytes(Stepper *stepper, IssuedSlot *issue, Diags *diags)
{
    const Slot *slot = issue->slot;
    const State *state = stepper->state;
    uint32_t address = issue->event.sources[0][0] + slot->literal;
    if (address % op_access_bytes(slot->op) || address / WORD_BYTES >= state->memory_words)
        return fault_byte_address(stepper->program, &issue->event, address, state, diags);
    issue->addresses[0] = address / WORD_BYTES;
    issue->result[0] = op_is(slot->op, OPF_STORES)
                           ? bytes_stored(slot->op, address, issue->event.sources[1][0])
                           : bytes_loaded(slot->op, address, state->memory[address / WORD_BYTES]);
    PUSH(stepper->arena, &stepper->touched, issue->addresses[0]);
    issue->event.addresses = issue->addresses;
    issue->event.address_count = 1;
    issue->event.first_byte = address % WORD_BYTES;
    issue->event.result = issue->result;
    return true;
}

static bool append_to_log(Stepper *stepper, const IssuedSlot *issue, Diags *diags)
{
    Words *log = &stepper->state->log;
    if (log->count >= control_limit(stepper->control, LIMIT_MEMORY_WORDS))
        return control_refuse(stepper->control, LIMIT_MEMORY_WORDS,
                              slot_location(stepper->program, issue->slot), diags);
    PUSH(stepper->log_arena, log, issue->event.sources[0][0]);
    return true;
}

static bool perform(Stepper *stepper, IssuedSlot *issue, Diags *diags)
{
    const Slot *slot = issue->slot;
    switch ((Op)slot->op) {
        ARITHMETIC_OPS(AS_OP_PAIR_CASE)
        CUSTOM_OPS(AS_OP_PAIR_CASE)
        MOVE_OPS(AS_OP_CASE)
        CROSS_LANE_OPS(AS_OP_CASE)
        return compute(stepper, issue, diags);
        MEMORY_OPS(AS_OP_CASE)
        return op_is(slot->op, OPF_BYTES) ? access_bytes(stepper, issue, diags)
                                          : access_memory(stepper, issue, diags);
        JUMP_OPS(AS_OP_CASE)
        stepper_issue_jump(stepper, slot, stepper->tick, issue->event.sources[0][0]);
        break;
    case OP_TRACE_WRITE:
        return append_to_log(stepper, issue, diags);
    case OP_PAUSE:
        break;
    }
    return true;
}

static void send_writes(Stepper *stepper, const IssuedSlot *issue)
{
    const Slot *slot = issue->slot;
    uint64_t ready = stepper->tick + stepper->program->machine->ops[slot->op].latency;
    stepper->last_tick = MAX(stepper->last_tick, ready);
    if (!issue->event.result)
        return;
    assert(ready - 1 - stepper->tick <= stepper->ring_mask); /* the ring holds every latency */
    Writes *writes = stepper_landing(stepper, ready - 1 - stepper->tick);
    bool memory = op_is(slot->op, OPF_STORES), loads = op_is(slot->op, OPF_LOADS);
    uint32_t kept = memory ? ~bytes_mask(slot->op, issue->event.first_byte) : 0;
    uint32_t words = slot->op == OP_VSUM ? 1 : issue->width;
    for (uint32_t lane = 0; lane < words; lane++) {
        uint32_t address = memory ? issue->addresses[lane] : slot->dest + lane;
        PUSH(stepper->arena, writes,
             (Write){issue->event.slot, address, issue->event.result[lane], memory, kept,
                     loads ? issue->addresses[lane] : 0});
    }
}

static void land(Stepper *stepper, uint64_t tick, const Observer *observer)
{
    Writes *writes = &stepper->landing[tick & stepper->ring_mask];
    for (uint32_t i = 0; i < writes->count; i++) {
        Write *write = &writes->items[i];
        uint32_t *words = write->memory ? stepper->state->memory : stepper->state->scratch;
        write->value |= words[write->address] & write->kept;
        if (observer && observer->write)
            observer->write(observer->context, tick + stepper->stall_cycles, write,
                            words[write->address]);
        words[write->address] = write->value;
    }
    writes->count = 0;
}

static void end_tick(Stepper *stepper, const Observer *observer)
{
    uint64_t tick = stepper->tick++;
    stepper_follow_jump(stepper);
    if (stepper->checks_holds)
        held_pass_cycle(&stepper->held);
    land(stepper, tick, observer);
}

void stepper_pass_end(Stepper *stepper, const Observer *observer)
{
    assert(stepper_done(stepper));
    while (stepper_done(stepper) && stepper->jumps.count) {
        stepper->empty_cycles++;
        end_tick(stepper, observer);
    }
    for (uint64_t tick = stepper->tick; stepper_done(stepper) && tick < stepper->last_tick; tick++)
        land(stepper, tick, observer);
}

static bool take_resources(Stepper *stepper, uint32_t bundle, Diags *diags)
{
    Shortage shortage = held_take(stepper->arena, &stepper->held, stepper->program, bundle);
    return !shortage.slot ||
           fault_held(stepper->program, stepper_cycle(stepper), bundle, shortage, diags);
}

static bool issue_bundle(Stepper *stepper, uint32_t bundle, const Observer *observer, Diags *diags)
{
    const Program *program = stepper->program;
    if (stepper->checks_holds && !take_resources(stepper, bundle, diags))
        return false;
    stepper->touched.count = 0;
    EACH_SLOT (slot, program, bundle) {
        IssuedSlot issue;
        issue.slot = slot;
        issue.event = (SlotEvent){.cycle = stepper_cycle(stepper),
                                  .bundle = bundle,
                                  .slot = (uint32_t)(slot - program->slots.items)};
        read_sources(stepper, &issue);
        if (!perform(stepper, &issue, diags))
            return false;
        send_writes(stepper, &issue);
        if (observer && observer->slot)
            observer->slot(observer->context, &issue.event);
    }
    if (stepper->touched.count > 1)
        stepper->stall_cycles +=
            memory_stall(program->machine, stepper->touched.items, stepper->touched.count);
    end_tick(stepper, observer);
    return true;
}

/* Free bundles take no cycles, but they do take time, so a loop through many must stop too. */
static bool within_limit(Stepper *stepper, const Bundle *bundle)
{
    uint64_t limit = control_limit(stepper->control, LIMIT_CYCLES);
    if (bundle_cycles(bundle))
        return stepper_cycle(stepper) < limit;
    return stepper->free_bundles++ < MAX(limit, limit_info[LIMIT_CYCLES].standard);
}

bool stepper_step(Stepper *stepper, const Observer *observer, Diags *diags)
{
    const Program *program = stepper->program;
    uint32_t index = stepper->next;
    assert(!stepper_done(stepper));
    const Bundle *bundle = &program->bundles.items[index];
    if (bundle->missing)
        return fault_missing(program, stepper_cycle(stepper), index, diags);
    if (!within_limit(stepper, bundle))
        return fault_cycle_limit(program, index, stepper->control, diags);
    stepper->executions[index]++;
    stepper->next++;
    if (bundle_cycles(bundle) && !issue_bundle(stepper, index, observer, diags))
        return false;
    if (stepper_done(stepper))
        stepper_pass_end(stepper, observer);
    return true;
}

void stepper_assign(Stepper *to, const Stepper *from)
{
    State *state = to->state;
    assert(to->ring_mask == from->ring_mask && state->memory_words == from->state->memory_words &&
           state->scratch_words == from->state->scratch_words);
    memcpy(state->memory, from->state->memory, state->memory_words * sizeof(uint32_t));
    memcpy(state->scratch, from->state->scratch, state->scratch_words * sizeof(uint32_t));

    /* Both logs are beginnings of the same log. */
    const Words *log = &from->state->log;
    state->log.count = MIN(state->log.count, log->count);
    for (uint32_t i = state->log.count; i < log->count; i++)
        PUSH(to->log_arena, &state->log, log->items[i]);

    for (uint32_t t = 0; t <= to->ring_mask; t++) {
        to->landing[t].count = 0;
        for (uint32_t i = 0; i < from->landing[t].count; i++)
            PUSH(to->arena, &to->landing[t], from->landing[t].items[i]);
    }
    held_assign(to->arena, &to->held, &from->held);
    to->jumps = from->jumps;
    to->empty_cycles = from->empty_cycles;
    to->next = from->next;
    to->tick = from->tick;
    to->stall_cycles = from->stall_cycles;
    to->last_tick = from->last_tick;
    to->free_bundles = from->free_bundles;
}

bool stepper_continues(const Stepper *stepper, Diags *diags)
{
    if (!control_cancelled(stepper->control))
        return true;
    const Program *program = stepper->program;
    const Bundle *bundle = &program->bundles.items[stepper->next];
    const Slot *slot = bundle->slot_count ? &program->slots.items[bundle->first_slot] : NULL;
    return control_abandon(slot_location(program, slot), diags);
}
