/* A symbolic checker, after regalloc2's. The program runs cycle by cycle, but scratch and memory
 * hold the names of values, which replay_slot.c checks.
 *
 * Legs take turns, in order. A leg is over when its work is done. Its thread then runs on along
 * each edge, through overhead alone, and waits before the next bundle with work for others to join
 * it. */
#include "sched/verify/replay.h"

#include "sched/verify/reject.h"
#include "sched/verify/replay_slot.h"

static bool fail_at_step(const PathReplay *r, uint32_t step, const char *fault)
{
    return verify_reject(r->diags, inst_location(r->path->code, path_inst(r->path, step)), fault);
}

/* Writes were posted in order of issue, which is the order in which writes win. */
static void next_cycle(PathReplay *r)
{
    WritesInFlight *due = &r->calendar[++r->cycle & r->ring_mask];
    for (uint32_t i = 0; i < due->count; i++) {
        WriteInFlight write = due->items[i];
        if (write.target == TO_MEMORY)
            memory_log_land(&r->memory, write.index, write.cell);
        else if (write.target != LOGGED)
            thread_set(&r->pool, r->thread,
                       write.index + (write.target == TO_SPILL ? r->first_spill : 0), write.cell);
    }
    r->write_count -= due->count;
    due->count = 0;
}

static bool run_bundle(PathReplay *r)
{
    const Program *program = r->program;
    const Bundle *bundle = &program->bundles.items[r->bundle];
    if (bundle->missing || bundle->cost != 1 || ++r->idle_bundles > program->bundles.count)
        return verify_reject(
            r->diags, NOWHERE,
            arena_printf(r->arena, "bundle %u is padding, or in an endless circle", r->bundle));
    r->unchecked = false;
    for (uint32_t i = 0; i < bundle->slot_count; i++) {
        r->slot = &program->slots.items[bundle->first_slot + i];
        if (!replay_slot(r))
            return false;
    }
    r->plan->covered[r->bundle] |= !r->unchecked;
    return true;
}

static bool has_ended(const PathReplay *r)
{
    return !r->ran && r->bundle >= r->program->bundles.count && r->control.taken_count == 0;
}

/* Issues the bundle, or else ends its cycle. Past the end of the program, a jump in flight waits
 * through empty cycles. */
static bool move_on(PathReplay *r)
{
    uint32_t count = r->program->bundles.count;
    r->ran = !r->ran;
    if (r->ran)
        return r->bundle >= count || run_bundle(r);
    r->bundle = control_log_advance(&r->control, MIN(r->bundle, count));
    next_cycle(r);
    return true;
}

static void resume(PathReplay *r, Thread *thread, bool ran)
{
    r->thread = thread;
    r->bundle = thread->bundle;
    r->ran = ran;
    r->idle_bundles = 0;
    for (uint32_t i = 0; i < thread->in_flight.count; i++) {
        WriteInFlight write = thread->in_flight.items[i];
        if (write.target == TO_BUNDLE)
            control_log_exchange(&r->control, write.delay,
                                 (JumpInFlight){.taken = true, .target = write.index});
        else
            PUSH(r->arena, &r->calendar[(r->cycle + write.delay) & r->ring_mask], write);
        r->write_count += write.target != TO_BUNDLE;
    }
    thread->in_flight.count = 0;
}

/* Moves all that is in flight into the thread. */
static Thread *suspend(PathReplay *r)
{
    WritesInFlight *in_flight = &r->thread->in_flight;
    r->thread->bundle = MIN(r->bundle, r->program->bundles.count);
    for (uint32_t delay = 1; r->write_count; delay++) {
        WritesInFlight *due = &r->calendar[(r->cycle + delay) & r->ring_mask];
        for (WriteInFlight *write = due->items; write != END_OF(due); write++) {
            if (write->target == TO_MEMORY) {
                memory_log_land(&r->memory, write->index, write->cell);
                write->target = LOGGED;
            }
            write->delay = delay;
            PUSH(r->arena, in_flight, *write);
        }
        r->write_count -= due->count;
        due->count = 0;
    }
    for (uint32_t delay = 0; r->control.taken_count; delay++) {
        JumpInFlight jump = control_log_exchange(&r->control, delay, (JumpInFlight){0});
        if (jump.taken)
            PUSH(r->arena, in_flight, (WriteInFlight){TO_BUNDLE, jump.target, .delay = delay});
    }
    return r->thread;
}

static bool check_all_ran(const PathReplay *r)
{
    for (uint32_t step = r->leg->first_step; r->steps_left && step < r->leg->end_step; step++)
        if (r->pending[path_step(r->path, step).inst] == step)
            return fail_at_step(r, step,
                                arena_printf(r->arena, "%s never runs",
                                             path_describe_step(r->arena, r->path, step)));
    return true;
}

static bool check_residents(PathReplay *r)
{
    while (r->write_count)
        next_cycle(r);
    uint32_t count = r->path->code->layout.resident_words;
    TaggedWord *wanted = NEW_ARRAY(r->arena, TaggedWord, count);
    for (uint32_t word = 0; word < count; word++)
        wanted[word].tag = TAG_RESIDENT + word;
    for (uint32_t step = r->leg->first_step; step < r->leg->end_step; step++)
        if (path_inst(r->path, step)->kind == INST_OUTPUT)
            wanted[path_inst(r->path, step)->literal] =
                wanted_cell(r, path_step(r->path, step).operands[0], 0);
    for (uint32_t word = 0; word < count; word++) {
        TaggedWord found = thread_get(r->thread, word);
        if (!same_cell(wanted[word], found))
            return verify_reject(r->diags, NOWHERE,
                                 arena_printf(r->arena, "word %u should end as %s, but holds %s",
                                              word, describe_cell(r, wanted[word]),
                                              describe_cell(r, found)));
    }
    return true;
}

static bool check_memory(const PathReplay *r)
{
    uint32_t step = 0;
    const char *fault =
        r->memory.accesses.count ? memory_log_fault(&r->memory, r->path, &step) : NULL;
    return !fault || fail_at_step(r, step, fault);
}

/* A loop's first gate counts as work: threads that had each made their own could not be joined. */
static bool is_work(const Program *program, const Slot *slot)
{
    if (slot->origin >= program->origins.count)
        return false;
    Purpose purpose = program->origins.items[slot->origin].purpose;
    return purpose == PURPOSE_WORK ||
           (purpose == PURPOSE_JUMP && slot->op != OP_JUMP && slot->source[0] == slot->source[1]);
}

static bool waits_at_work(const PathReplay *r)
{
    const Program *program = r->program;
    if (r->ran || r->bundle >= program->bundles.count)
        return false;
    EACH_SLOT (slot, program, r->bundle)
        if (is_work(program, slot))
            return true;
    return false;
}

/* `from` is the thread as its leg left it. */
static bool follow_edge(PathReplay *r, Thread *from, bool ran, PathEdge edge)
{
    Thread *thread = thread_new(&r->pool, from);
    r->thread = from;
    for (uint32_t i = edge.first_argument; i < edge.end_argument; i++) {
        PathArgument argument = r->path->arguments.items[i];
        const Code *code = r->path->code;
        uint32_t first = r->first_parameter + r->path->parameter[argument.inst];
        for (uint32_t lane = 0; lane < inst_words(code, &code->insts.items[argument.inst]); lane++)
            thread_set(&r->pool, thread, first + lane, wanted_cell(r, argument.value, lane));
    }
    if (r->leg->forks && edge.taken)
        PUSH(r->arena, &thread->in_flight, r->fork);
    resume(r, thread, ran);
    while (!has_ended(r) && !waits_at_work(r))
        if (!move_on(r))
            return false;
    bool ended = has_ended(r);
    suspend(r);
    for (uint32_t i = 0; !ended && i < thread->in_flight.count; i++)
        if (thread->in_flight.items[i].target == LOGGED)
            return verify_reject(r->diags, NOWHERE,
                                 arena_printf(r->arena,
                                              "bundle %u starts a block while a store is in flight",
                                              thread->bundle));
    thread_deliver(&r->pool, thread, &r->waiting[edge.leg]);
    return true;
}

static void begin_leg(PathReplay *r)
{
    r->steps_left = r->latest_effect = 0;
    r->fork.delay = NONE;
    r->memory = (MemoryLog){.index.arena = arena_child(r->arena)};
    control_log_begin(&r->control, r->leg);
    for (uint32_t step = r->leg->end_step; step-- > r->leg->first_step;) {
        const Inst *inst = path_inst(r->path, step);
        if (inst->kind == INST_OP || is_control(inst)) {
            r->pending[path_step(r->path, step).inst] = step;
            r->steps_left++;
        }
    }
}

/* The last leg runs to the end of the program. A fork's jump is the latest that another may end. */
static bool run_leg(PathReplay *r, Thread *thread)
{
    bool last = r->leg == &LAST(&r->path->legs);
    begin_leg(r);
    resume(r, thread, false);
    while ((last || r->steps_left || r->control.exit != NONE) && !has_ended(r) &&
           !(r->ran && r->fork.delay == r->cycle))
        if (!move_on(r))
            return false;
    if (!check_all_ran(r) || (last && !check_residents(r)))
        return false;
    control_log_begin(&r->control, &(Leg){.exit = NONE});
    r->fork.delay -= r->cycle;
    bool ran = r->ran;
    suspend(r);
    bool ok = r->leg->surplus || check_memory(r);
    for (uint32_t e = r->leg->first_edge; ok && e < r->leg->end_edge; e++)
        ok = follow_edge(r, thread, ran, r->path->edges.items[e]);
    arena_free(r->memory.index.arena);
    thread_free(&r->pool, thread);
    return ok;
}

static bool run_legs(PathReplay *r)
{
    for (uint32_t i = 0; i < r->path->legs.count; i++) {
        r->leg = &r->path->legs.items[i];
        for (Thread *thread = r->waiting[i], *next; thread; thread = next) {
            next = thread->next;
            if (!run_leg(r, thread))
                return false;
        }
    }
    return true;
}

/* One less than a power of two, and at least every latency. */
static uint32_t ring_mask(const Machine *machine)
{
    uint32_t mask = 1;
    for (Op op = 0; op < OP_COUNT; op++)
        while (mask < machine->ops[op].latency)
            mask = 2 * mask + 1;
    return mask;
}

bool replay(Arena *arena, const ReplayPlan *plan, Diags *diags)
{
    const Code *code = plan->path->code;
    const Program *program = plan->program;
    PathReplay r = {.arena = arena_child(arena),
                    .diags = diags,
                    .plan = plan,
                    .path = plan->path,
                    .program = program,
                    .machine = program->machine,
                    .ring_mask = ring_mask(program->machine)};
    r.control = (ControlLog){.arena = r.arena, .path = r.path};
    r.calendar = NEW_ARRAY(r.arena, WritesInFlight, r.ring_mask + 1);
    r.pending = words_filled(r.arena, code->insts.count, NONE);
    r.first_spill = MAX(r.machine->scratch, code->layout.resident_words);
    r.first_parameter = r.first_spill + program->layout.memory_words - code->layout.memory_words;
    r.pool = (ThreadPool){.arena = r.arena,
                          .cell_count = r.first_parameter + r.path->parameter_words,
                          .next_tag = path_tag(r.path, path_length(r.path), 0)};
    r.waiting = NEW_ARRAY(r.arena, Thread *, r.path->legs.count);
    r.waiting[0] = thread_new(&r.pool, NULL);
    for (uint32_t word = 0; word < code->layout.resident_words; word++)
        thread_set(&r.pool, r.waiting[0], word,
                   (TaggedWord){TAG_RESIDENT + word, made_up_input(&r, ~word)});
    bool ok = run_legs(&r);
    arena_free(r.arena);
    return ok;
}
