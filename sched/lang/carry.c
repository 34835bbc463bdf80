/* The variables of a machine loop. Its body is built on the hope that nothing changes. Whatever
 * does change gets a PHI, a word that becomes a vector gets a wider one, and the body is built
 * again until all fits. So a variable that no round really assigns stays known.
 *
 * An inner loop remembers what it needed, or the attempts would multiply with each level. */
#include "sched/lang/vm.h"

static const char *resident_name(const Vm *vm, uint32_t address)
{
    return vm->builder->code->insts.items[address].name; /* see add_inputs() */
}

void carry_save_resident(Vm *vm, uint32_t address)
{
    uint32_t *until = &vm->builder->saved_until[address];
    for (uint32_t i = vm->open_regions; i-- > 1 && *until < vm->builder->loops;) {
        Region *region = vm->regions.items[i];
        if (region->is_machine_loop && region->loop.serial > *until)
            region_save(vm, region, address, true, resident_name(vm, address));
    }
    *until = vm->builder->loops;
}

static uint64_t loop_key(Vm *vm)
{
    uint64_t outer = 0;
    uint32_t *siblings = &vm->builder->outer_loops;
    for (uint32_t i = 1; i + 1 < vm->open_regions; i++) {
        if (vm->regions.items[i]->is_machine_loop) {
            outer = vm->regions.items[i]->loop.key;
            siblings = &vm->regions.items[i]->loop.inner;
        }
    }
    return mix64(mix64(outer + ++*siblings) + vm->region->site);
}

void carry_begin(Vm *vm)
{
    Builder *builder = vm->builder;
    Region *region = vm->region;
    region->is_machine_loop = true;
    region->mask_entry = outer_region(vm)->mask_entry;
    region->loop.key = loop_key(vm);
    region->loop.serial = ++builder->loops;
    region->loop.first_inst = builder->code->insts.count;
    region->loop.first_mask = builder->code->masks.count;
    uint32_t index = map_get(&builder->shape_index, region->loop.key);
    if (index == NONE)
        return;
    const LoopShape *shape = &builder->shapes.items[index];
    region->loop.by_lane |= shape->by_lane;
    for (uint32_t i = 0; i < shape->carried.count; i++) {
        Carried carried = shape->carried.items[i];
        if (carried.resident)
            carry_save_resident(vm, carried.index);
        Saved *saved =
            carried.resident ? &LAST(&region->saved) : &region->saved.items[carried.index];
        if (is_number(saved->before))
            saved->carry = is_vector(saved->before) ? CARRY_VECTOR : carried.carry;
    }
}

static void remember_shape(Vm *vm)
{
    const Region *region = vm->region;
    LoopShape shape = {.by_lane = region->loop.by_lane};
    for (uint32_t i = 0; i < region->saved.count; i++) {
        const Saved *saved = &region->saved.items[i];
        if (saved->carry)
            PUSH(vm->arena, &shape.carried,
                 (Carried){saved->resident ? saved->index : i, saved->resident, saved->carry});
    }
    *map_at(&vm->builder->shape_index, region->loop.key) = vm->builder->shapes.count;
    PUSH(vm->arena, &vm->builder->shapes, shape);
}

static Value add_phi(Vm *vm, Value first, bool vector, const char *name)
{
    Inst phi = build_inst(vm, INST_PHI);
    phi.vector = vector;
    phi.name = name;
    Operand operands[] = {build_operand(vm, first, vector), constant_operand(0)};
    return build_add(vm, phi, operands, 2);
}

void carry_start_body(Vm *vm, uint32_t count)
{
    Region *region = vm->region;
    MachineLoop *loop = &region->loop;
    loop->inner = 0;
    /* The splats and joins of first values are made now, so that only PHIs follow the LOOP. */
    for (uint32_t k = 0; k < count; k++)
        build_operand(vm, loop->first[k], loop->by_lane);
    for (uint32_t i = 0; i < region->saved.count; i++)
        if (region->saved.items[i].carry == CARRY_VECTOR)
            build_operand(vm, region->saved.items[i].before, true);
    Inst head = build_inst(vm, INST_LOOP);
    head.literal = loop->rounds;
    Operand enter = build_operand(vm, loop->enter, false);
    build_add(vm, head, &enter, 1);
    for (uint32_t k = 0; k < count; k++)
        loop->phi[k] = add_phi(vm, loop->first[k], loop->by_lane, NULL).word;
    for (uint32_t i = 0; i < region->saved.count; i++) {
        Saved *saved = &region->saved.items[i];
        if (saved->carry) {
            Value phi = add_phi(vm, saved->before, saved->carry == CARRY_VECTOR, saved->name);
            saved->phi = phi.word;
            value_store(vm, saved_place(vm, saved), phi);
        }
    }
}

static Carry needed_carry(Vm *vm, const Saved *saved)
{
    Value now = *saved_place(vm, saved);
    if (!saved->carry && value_same(vm, now, saved->before))
        return CARRY_NOTHING;
    if (!is_number(now) || !is_number(saved->before))
        vm_fail(vm, "only words and vectors carry over between rounds: use 'for' to unroll",
                "'%s' would be a different list or buffer in each round of a run-time loop",
                saved->name);
    return is_vector(now) || is_vector(saved->before) ? CARRY_VECTOR : CARRY_WORD;
}

bool carry_widen(Vm *vm, bool anyway)
{
    Region *region = vm->region;
    bool again = anyway;
    for (uint32_t i = 0; i < region->saved.count; i++) {
        Saved *saved = &region->saved.items[i];
        Carry needed = needed_carry(vm, saved);
        again |= needed > saved->carry;
        saved->carry = MAX(saved->carry, needed);
    }
    if (!again)
        return false;
    Builder *builder = vm->builder;
    builder->code->insts.count = builder->facts.count = region->loop.first_inst;
    builder->code->masks.count = region->loop.first_mask;
    region->mask_entry = outer_region(vm)->mask_entry;
    if (builder->first_unsettled != NONE)
        builder->first_unsettled = MIN(builder->first_unsettled, region->loop.first_inst);
    return true;
}

static void set_next(Vm *vm, uint32_t phi, Value next)
{
    Operand operand = build_operand(vm, next, vm->builder->code->insts.items[phi].vector);
    vm->builder->code->insts.items[phi].operands[1] = operand;
}

void carry_end(Vm *vm, Value again, const Value *next, uint32_t count)
{
    const Region *region = vm->region;
    for (uint32_t k = 0; k < count; k++)
        set_next(vm, region->loop.phi[k], next[k]);
    for (uint32_t i = 0; i < region->saved.count; i++)
        if (region->saved.items[i].carry)
            set_next(vm, region->saved.items[i].phi, *saved_place(vm, &region->saved.items[i]));
    Operand operand = build_operand(vm, again, false);
    build_add(vm, build_inst(vm, INST_REPEAT), &operand, 1);
    for (uint32_t i = 0; i < region->saved.count; i++) {
        const Saved *saved = &region->saved.items[i];
        if (!saved->carry)
            continue;
        Inst result = vm->builder->code->insts.items[saved->phi];
        result.kind = INST_RESULT;
        operand = value_operand(saved->phi);
        value_store(vm, saved_place(vm, saved), build_add(vm, result, &operand, 1));
    }
    remember_shape(vm);
    region_close(vm);
}
