/* Regions, and the branches that run both sides. Assignments in a side are plain: the variables
 * are saved before it, and merged by one select each when the branch ends. */
#include <string.h>

#include "sched/lang/vm.h"

Value *saved_place(const Vm *vm, const Saved *saved)
{
    return saved->resident ? &vm->builder->residents[saved->index]
                           : &vm->registers.items[saved->index];
}

Saved *region_save(Vm *vm, Region *region, uint32_t index, bool resident, const char *name)
{
    if (region->saved.count == region->saved.capacity) {
        /* Entries past the end keep their room for lanes, so new ones must start without. */
        region->saved.items =
            array_grow(vm->arena, region->saved.items, &region->saved.capacity, sizeof(Saved));
        for (uint32_t i = region->saved.count; i < region->saved.capacity; i++)
            region->saved.items[i] = (Saved){0};
    }
    Saved *saved = &region->saved.items[region->saved.count++];
    saved->index = index;
    saved->resident = resident;
    saved->name = name;
    saved->carry = CARRY_NOTHING;
    Value *place = saved_place(vm, saved);
    value_store(vm, &saved->before, *place);
    saved->was_written = place->written;
    place->written = false;
    return saved;
}

/* Opens one for the current step's site. region_set_mask() must follow. */
Region *region_open(Vm *vm)
{
    if (vm->open_regions == vm->regions.count)
        PUSH(vm->arena, &vm->regions, NEW(vm->arena, Region));
    Region *region = vm->region = vm->regions.items[vm->open_regions++];
    region->site = vm->step->site;
    region->depth = vm->calls.count;
    region->is_machine_loop = region->skipped_first = false;
    region->saved.count = 0;
    const Site *site = &vm->script->sites.items[region->site];
    for (uint32_t i = 0; i < site->variable_count; i++)
        region_save(vm, region, vm->base + site->variables[i].index, false,
                    site->variables[i].name);
    return region;
}

static uint32_t add_mask_entry(Vm *vm, uint32_t outer, Mask own)
{
    MaskEntry entry = {.outer = outer, .negated = own.negated};
    if (is_run_time(own.value))
        entry.condition = build_operand(vm, own.value, false);
    for (uint32_t k = 0; is_known(own.value) && k < vm->lanes; k++)
        entry.lanes_off |= (uint64_t)!known_lane(own.value, k) << k;
    PUSH(vm->arena, &vm->builder->code->masks, entry);
    return vm->builder->code->masks.count - 1;
}

void region_set_mask(Vm *vm, Mask own)
{
    Region *region = vm->region;
    const Region *outer = outer_region(vm);
    mask_store(vm, &region->own, own);
    region->has_mask = region->has_any = false;
    region->binding = region->is_machine_loop || !mask_is_on(own);
    region->uncertain = outer->uncertain || is_run_time(own.value);
    region->by_lane = outer->by_lane || is_vector(own.value);
    region->first_list = region->binding ? vm->lists.made : outer->first_list;
    region->mask_entry = outer->mask_entry;
    if (vm->builder && !mask_is_on(own))
        region->mask_entry = add_mask_entry(vm, outer->mask_entry, own);
}

void region_close(Vm *vm)
{
    for (uint32_t i = 0; i < vm->region->saved.count; i++) {
        const Saved *saved = &vm->region->saved.items[i];
        saved_place(vm, saved)->written |= saved->was_written;
    }
    vm->region = outer_region(vm);
    vm->open_regions--;
    if (vm->builder && !vm->region->by_lane)
        vm->builder->first_unsettled = NONE;
}

void regions_leave(Vm *vm, uint32_t first, const char *what)
{
    const char *remedy =
        strcmp(what, "break") == 0
            ? "to leave early, set a variable here and test it: while i < n && !done { ... }"
        : strcmp(what, "continue") == 0 ? "put the rest of the round under an if"
                                        : "set a variable here, and return it at the end";
    for (; vm_open_site(vm) != NONE && vm->region->site >= first; region_close(vm))
        if (vm->region->binding)
            vm_fail(vm, remedy, "cannot %s %s", what,
                    vm->region->is_machine_loop ? "inside a run-time loop"
                                                : "under a run-time mask");
}

Value region_merge(Vm *vm, const char *name, Mask mask, Value on, Value off)
{
    if (is_number(on) && is_number(off))
        return build_name(vm, mask_pick(vm, mask, on, off), name);
    Mask known = mask_of(vm, mask.value, mask.negated);
    if (mask_is_on(known) || mask_is_off(known))
        return mask_is_on(known) ? on : off;
    if (!value_same(vm, on, off))
        vm_fail(vm, "only words and vectors can be chosen at run time: choose their elements",
                "%s would be a different list or buffer depending on a run-time condition",
                name ? arena_printf(vm->arena, "'%s'", name) : "the result");
    return on;
}

/* Sets the mask of one side. False if it is known that no lane would run it. */
static bool begin_side(Vm *vm, bool second)
{
    region_set_mask(vm, mask_of(vm, vm->region->condition, second));
    if (vm->region->uncertain)
        return !mask_is_off(vm->region->own);
    return !mask_is_off(mask_now(vm, true));
}

void step_if(Vm *vm)
{
    Value condition = vm_number(vm, vm->step->a, "a condition");
    Region *region = region_open(vm);
    value_store(vm, &region->condition, condition);
    region->skipped_first = !begin_side(vm, false);
    if (region->skipped_first) {
        begin_side(vm, true);
        vm_jump(vm);
    }
}

/* `&&` and `||` of two values that are 0 or 1 need no select. */
static Value merge_sides(Vm *vm, const Saved *saved, SiteKind kind, Value condition, Value second)
{
    if (kind == SITE_AND && value_is_boolean(vm, condition))
        return value_binary(vm, OP_AND, condition, saved->other);
    if (kind == SITE_OR && value_is_boolean(vm, condition))
        return value_binary(vm, OP_OR, condition, second);
    return region_merge(vm, saved->name, (Mask){condition, false}, saved->other, second);
}

static void end_branch(Vm *vm, bool both_ran)
{
    const Region *region = vm->region;
    SiteKind kind = vm->script->sites.items[region->site].kind;
    /* The selects belong to the region outside. This one's values last until another opens. */
    vm->region = outer_region(vm);
    vm->open_regions--;
    for (uint32_t i = 0; i < region->saved.count; i++) {
        const Saved *saved = &region->saved.items[i];
        Value *place = saved_place(vm, saved), value = *place;
        if (!place->written && !(both_ran && saved->other.written))
            continue;
        if (both_ran)
            value = merge_sides(vm, saved, kind, region->condition, value);
        if (both_ran && kind != SITE_STATEMENT)
            build_as_written(vm, value);
        bool has_before = kind == SITE_STATEMENT && is_number(saved->before);
        if (is_vector(region->condition))
            value = mask_settle(vm, value_spread(vm, value),
                                has_before ? saved->before : known_word(0));
        value_store(vm, place, value);
    }
    vm->region = vm->regions.items[vm->open_regions++];
    region_close(vm);
}

void step_else(Vm *vm)
{
    if (!begin_side(vm, true)) {
        end_branch(vm, false);
        vm_jump(vm);
        return;
    }
    for (uint32_t i = 0; i < vm->region->saved.count; i++) {
        Saved *saved = &vm->region->saved.items[i];
        Value *place = saved_place(vm, saved);
        value_store(vm, &saved->other, *place);
        saved->other.written = place->written;
        value_store(vm, place, saved->before);
        place->written = false;
    }
}

void step_end(Vm *vm)
{
    end_branch(vm, !vm->region->skipped_first);
}
