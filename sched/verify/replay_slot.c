/* Work must find the names that the IR gives its operands, and overhead may only move names about
 * or make constants. */
#include "sched/verify/replay_slot.h"

#include "sched/verify/reject.h"
#include "sim/machine/compute.h"
#include "sim/support/random.h"

/* Blames the current slot. */
PRINTF_LIKE(2) static bool fail(const PathReplay *r, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *fault = arena_vprintf(r->arena, format, args);
    va_end(args);
    Location at = {r->program->source, 0, 0};
    if (r->slot->origin < r->program->origins.count) {
        at.line = r->program->origins.items[r->slot->origin].line;
        at.column = r->program->origins.items[r->slot->origin].column;
    }
    return verify_reject(r->diags, at,
                         arena_printf(r->arena, "in bundle %u, %s %s", r->bundle,
                                      op_name(r->machine, r->slot->op), fault));
}

const char *describe_cell(const PathReplay *r, TaggedWord cell)
{
    return path_describe_cell(r->arena, r->path, cell);
}

static void write_later(PathReplay *r, Target target, uint32_t index, TaggedWord cell)
{
    uint32_t landing = r->cycle + r->machine->ops[r->slot->op].latency;
    PUSH(r->arena, &r->calendar[landing & r->ring_mask], (WriteInFlight){target, index, cell, 0});
    r->write_count++;
}

static uint32_t source_word(const PathReplay *r, unsigned k, uint32_t lane)
{
    return r->slot->source[k] + (op_info[r->slot->op].sources[k] == 'v' ? lane : 0);
}

static TaggedWord source_cell(const PathReplay *r, unsigned k, uint32_t lane)
{
    if (slot_is_constant(r->slot, k))
        return (TaggedWord){TAG_CONSTANT, r->slot->source[k]};
    return thread_get(r->thread, source_word(r, k, lane));
}

TaggedWord wanted_cell(const PathReplay *r, Operand operand, uint32_t lane)
{
    TaggedWord cell = path_cell(r->path, operand, lane);
    return cell.tag == TAG_PARAMETER ? thread_get(r->thread, r->first_parameter + cell.witness)
                                     : cell;
}

uint32_t made_up_input(const PathReplay *r, uint32_t key)
{
    return (uint32_t)(mix64(key + 1ULL) % r->plan->witness_limit);
}

/* One word of the result. False for a division by zero. */
static bool compute_witness(const PathReplay *r, uint32_t lane, uint32_t *witness)
{
    uint32_t sources[MAX_SOURCES] = {0}, lanes = r->machine->lanes;
    if (r->slot->op == OP_SHUFFLE) {
        *witness = source_cell(r, 0, source_cell(r, 1, lane).witness % lanes).witness;
        return true;
    }
    if (r->slot->op == OP_VSUM) {
        *witness = 0;
        for (uint32_t k = 0; k < lanes; k++)
            *witness += source_cell(r, 0, k).witness;
        return true;
    }
    for (unsigned k = 0; k < op_info[r->slot->op].source_count; k++)
        sources[k] = source_cell(r, k, lane).witness;
    return op_compute(r->machine, r->slot->op, sources, r->slot->literal, witness);
}

static uint32_t accessed_address(const PathReplay *r, uint32_t lane)
{
    bool neighbours = op_info[r->slot->op].sources[0] == 'w';
    return source_cell(r, 0, lane).witness + r->slot->literal + (neighbours ? lane : 0);
}

static bool check_sources(const PathReplay *r, const Operand *operands)
{
    for (unsigned k = 0; k < op_info[r->slot->op].source_count; k++) {
        uint32_t words = op_source_words(r->slot->op, k, r->machine->lanes);
        for (uint32_t lane = 0; lane < words; lane++) {
            TaggedWord wanted = wanted_cell(r, operands[k], lane), found = source_cell(r, k, lane);
            if (r->slot->op == OP_COND_JUMP)
                found = control_log_condition(&r->control, found);
            if (same_cell(wanted, found))
                continue;
            const char *where = slot_is_constant(r->slot, k)
                                    ? "its immediate"
                                    : arena_printf(r->arena, "word %u", source_word(r, k, lane));
            return fail(r, "should find %s in %s, but finds %s", describe_cell(r, wanted), where,
                        describe_cell(r, found));
        }
    }
    return true;
}

/* The log counts bytes. There, the first byte of a word stands for all of a word access. */
static void run_access(PathReplay *r, const Inst *inst, uint32_t step)
{
    Op op = inst->op;
    BufferExtent buffer = buffer_extent(r->path->code, inst);
    for (uint32_t lane = 0; lane < op_lanes(r->machine, op); lane++) {
        uint32_t address = accessed_address(r, lane), tag = path_tag(r->path, step, lane);
        /* Outside its buffer an access is masked off, or the made-up run is one that faults. */
        bool ordered = r->plan->stored[inst->buffer] && address - buffer.start < buffer.size &&
                       address % access_width(op) == 0;
        uint32_t first = address * (WORD_BYTES / units_per_word(op));
        TaggedWord found = {0};
        for (uint32_t k = ordered ? access_width(op) : 0; k-- > 0;) {
            if (inst_has(inst, OPF_LOADS))
                found = memory_log_load(&r->memory, first + k, tag);
            else
                write_later(r, TO_MEMORY, first + k,
                            (TaggedWord){tag, source_cell(r, 1, lane).witness});
        }
        uint32_t witness = found.tag ? found.witness : made_up_input(r, address);
        if (inst_has(inst, OPF_LOADS))
            write_later(r, TO_SCRATCH, r->slot->dest + lane,
                        (TaggedWord){tag, bytes_loaded(op, 0, witness)});
    }
}

static void run_arithmetic(PathReplay *r, uint32_t step, bool constant)
{
    uint32_t words = op_result_words(r->slot->op, r->machine->lanes);
    for (uint32_t lane = 0; lane < words; lane++) {
        TaggedWord cell = {constant ? TAG_CONSTANT : path_tag(r->path, step, lane), 0};
        compute_witness(r, lane, &cell.witness);
        write_later(r, TO_SCRATCH, r->slot->dest + lane, cell);
    }
}

static void run_decision(PathReplay *r, bool taken, bool leaves_loop)
{
    r->control.tested = source_cell(r, 0, 0);
    r->control.tested_zero = !taken;
    control_log_issue(&r->control, (JumpInFlight){taken, leaves_loop, r->slot->literal});
}

/* Work for an iteration after the last. It may leave nothing but words that nobody reads. If it is
 * only harmless with the right sources, another path must show that the bundle gives it those. */
static bool run_surplus(PathReplay *r, const Inst *inst)
{
    Op op = r->slot->op;
    if (op == OP_COND_JUMP) {
        if (!control_log_is_shut(&r->control, source_cell(r, 0, 0)))
            return fail(r, "may be taken after its loop has ended");
        run_decision(r, false, false);
        return true;
    }
    bool may_fault = !op_is_pure(op) || op_may_fault(r->machine, op);
    if (may_fault && !(is_safe_ahead(r->path->code, inst) && inst_is(inst, op)))
        return fail(r, "runs more often than the kernel asks");
    r->unchecked |= may_fault;
    for (uint32_t lane = 0; lane < op_result_words(op, r->machine->lanes); lane++)
        write_later(r, TO_SCRATCH, r->slot->dest + lane, (TaggedWord){TAG_NOTHING, 0});
    return true;
}

static bool run_gate(PathReplay *r)
{
    Gate gate = {source_cell(r, 0, 0), {0}};
    bool repeats_first = r->slot->op == OP_SELECT && gate.previous.tag != TAG_NOTHING &&
                         same_cell(gate.previous, source_cell(r, 2, 0));
    if (r->slot->op != OP_MIN && !repeats_first)
        return fail(r, "is neither a jump nor a gate");
    gate.condition = source_cell(r, 1, 0);
    write_later(r, TO_SCRATCH, r->slot->dest, control_log_gate(&r->control, gate));
    return true;
}

static bool run_work(PathReplay *r, uint32_t id)
{
    const Code *code = r->path->code;
    if (id < code->insts.count && control_log_is_surplus(&r->control, id, r->pending[id]))
        return run_surplus(r, &code->insts.items[id]);
    if (id >= code->insts.count || r->pending[id] == NONE)
        return fail(r, "runs more often than the kernel asks");
    const Inst *inst = &code->insts.items[id];
    uint32_t index = r->pending[id];
    PathStep step = path_step(r->path, index);
    r->pending[id] = step.next;
    r->steps_left--;
    r->idle_bundles = 0;
    if (is_control(inst) ? r->slot->op != OP_COND_JUMP : !inst_is(inst, r->slot->op))
        return fail(r, "stands in the place of %s", path_describe_step(r->arena, r->path, index));
    if (inst_has(inst, OPF_LITERAL | OPF_MEMORY) && r->slot->literal != inst->literal)
        return fail(r, "should have the literal %u, but has %u", inst->literal, r->slot->literal);
    if (!check_sources(r, step.operands))
        return false;
    if (inst_has(inst, OPF_EFFECT)) {
        if (index < r->latest_effect)
            return fail(r, "should run before %s",
                        path_describe_step(r->arena, r->path, r->latest_effect));
        r->latest_effect = index;
    }
    if (r->leg->forks && index + 1 == r->leg->end_step)
        r->fork = (WriteInFlight){TO_BUNDLE, r->slot->literal,
                                  .delay = r->cycle + r->machine->delay_slots};
    else if (is_control(inst))
        run_decision(r, step.taken, !step.taken);
    else if (inst_has(inst, OPF_MEMORY))
        run_access(r, inst, index);
    else
        run_arithmetic(r, index, r->path->constant[id]);
    return true;
}

/* The source that the slot passes on unchanged in `lane`, or NONE. */
static uint32_t copied_source(const PathReplay *r, uint32_t lane)
{
    Op op = op_scalar_form(r->slot->op);
    if (op == OP_SPLAT || (op == OP_ADD_IMM && r->slot->literal == 0))
        return 0;
    if (op == OP_SELECT)
        return same_cell(source_cell(r, 1, lane), source_cell(r, 2, lane)) ? 1 : NONE;
    if (!op_is_binary(op))
        return NONE;
    TaggedWord second = source_cell(r, 1, lane);
    if (same_cell(source_cell(r, 0, lane), second) &&
        (op == OP_OR || op == OP_AND || op == OP_MIN || op == OP_MAX))
        return 0;
    bool zero_is_neutral = op == OP_ADD || op == OP_SUB || op == OP_XOR || op == OP_OR ||
                           op == OP_SHL || op == OP_SHR || op == OP_SRA;
    return zero_is_neutral && same_cell(second, (TaggedWord){TAG_CONSTANT, 0}) ? 0 : NONE;
}

static bool run_copy_or_remat(PathReplay *r)
{
    const Slot *slot = r->slot;
    for (uint32_t lane = 0; lane < op_result_words(slot->op, r->machine->lanes); lane++) {
        uint32_t copied = copied_source(r, lane);
        TaggedWord cell =
            copied == NONE ? (TaggedWord){TAG_CONSTANT, 0} : source_cell(r, copied, lane);
        for (unsigned k = 0; copied == NONE && k < op_info[slot->op].source_count; k++)
            if (source_cell(r, k, lane).tag != TAG_CONSTANT)
                return fail(r, "should copy a value or make a constant, but computes with %s",
                            describe_cell(r, source_cell(r, k, lane)));
        if (copied == NONE && !compute_witness(r, lane, &cell.witness))
            return fail(r, "divides by zero");
        write_later(r, TO_SCRATCH, slot->dest + lane, cell);
    }
    return true;
}

static bool run_spill_or_reload(PathReplay *r)
{
    uint32_t first = r->path->code->layout.memory_words, end = r->program->layout.memory_words;
    for (uint32_t lane = 0; lane < op_lanes(r->machine, r->slot->op); lane++) {
        TaggedWord base = source_cell(r, 0, lane);
        uint32_t address = accessed_address(r, lane);
        if (base.tag != TAG_CONSTANT)
            return fail(r, "should have a constant address, but finds %s", describe_cell(r, base));
        if (address < first || address >= end)
            return fail(r, "should stay within the %s for spills from address %u, but reaches %u",
                        counted(r->arena, end - first, "word"), first, address);
        if (op_is(r->slot->op, OPF_LOADS))
            write_later(r, TO_SCRATCH, r->slot->dest + lane,
                        thread_get(r->thread, r->first_spill + address - first));
        else
            write_later(r, TO_SPILL, address - first, source_cell(r, 1, lane));
    }
    return true;
}

bool replay_slot(PathReplay *r)
{
    const Slot *slot = r->slot;
    if (slot->origin >= r->program->origins.count)
        return fail(r, "has no origin");
    const Origin *origin = &r->program->origins.items[slot->origin];
    if (origin->purpose == PURPOSE_WORK)
        return run_work(r, origin->inst);
    if (slot->op == OP_JUMP) {
        control_log_issue(&r->control, (JumpInFlight){.taken = true, .target = slot->literal});
        return true;
    }
    if (op_is(slot->op, OPF_JUMPS | OPF_EFFECT | OPF_CROSS_LANE | OPF_BYTES))
        return fail(r, "is not in the kernel");
    if (origin->purpose == PURPOSE_JUMP)
        return run_gate(r);
    return op_is(slot->op, OPF_MEMORY) ? run_spill_or_reload(r) : run_copy_or_remat(r);
}
