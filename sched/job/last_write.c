#include "sched/job/last_write.h"

#include "sim/program/slot_text.h"
#include "sim/run/simulate.h"

typedef struct {
    const Slot *slots;
    WriteQuery query;
    uint32_t logged;
    LastWrite found;
} WriteWatch;

static void watch_write(void *context, uint64_t cycle, const Write *write, uint32_t old_value)
{
    (void)old_value;
    WriteWatch *w = context;
    if (w->query.space == (write->memory ? SPACE_MEMORY : SPACE_SCRATCH) &&
        write->address == w->query.address && cycle < w->query.before_cycle)
        w->found = (LastWrite){w->slots + write->slot, .cycle = cycle};
}

static void watch_log(void *context, const SlotEvent *event)
{
    WriteWatch *w = context;
    if (w->query.space == SPACE_LOG && w->slots[event->slot].op == OP_TRACE_WRITE &&
        w->logged++ == w->query.address)
        w->found = (LastWrite){w->slots + event->slot, .cycle = event->cycle};
}

static bool is_early(void *context, uint64_t cycle, uint32_t bundle)
{
    (void)bundle;
    return cycle < ((const WriteWatch *)context)->query.before_cycle;
}

LastWrite find_last_write(Arena *arena, const Program *program, const State *before,
                          WriteQuery query, const Control *control)
{
    Arena *tmp = arena_child(arena);
    WriteWatch w = {program->slots.items, query, .logged = 0};
    simulate(tmp, program, state_copy(tmp, before, program->layout.memory_words),
             &(Observer){&w, watch_log, is_early, watch_write}, control, &(RunStats){0},
             diags_new(tmp));
    arena_free(tmp);
    if (w.found.slot)
        w.found.bundle = slot_bundle(program, w.found.slot);
    return w.found;
}

void note_last_write(const Program *program, LastWrite write, const char *name, Diags *diags)
{
    if (write.slot)
        diag_note(diags, slot_location(program, write.slot), "%s was written in cycle %s by %s",
                  name, with_commas(diags->arena, write.cycle),
                  slot_place(diags->arena, program, write.bundle, write.slot));
    else
        diag_note(diags, slot_location(program, NULL), "this program has not written %s", name);
}
