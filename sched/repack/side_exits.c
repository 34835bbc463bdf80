#include "sched/repack/side_exits.h"

#include "sched/compile/delay_slots.h"
#include "sched/compile/emit.h"
#include "sched/schedule/schedule.h"

/* Stubs repeat the work that sinks, so it sinks past about this many exits and instructions at
 * most. The first exits have little time to spare, so their work sinks less far. */
enum { SINK_EXITS = 16, SINK_MINSTS = 768, FIRST_SINK_FACTOR = 3 };

static bool is_side_exit(const MachineBlock *block, uint32_t i)
{
    return op_is(block->minsts.items[i].slot.op, OPF_JUMPS) && i + 1 < block->minsts.count;
}

static Words side_exit_jumps(Arena *arena, const MachineBlock *block)
{
    Words jumps = {0};
    for (uint32_t i = 0; i < block->minsts.count; i++)
        if (is_side_exit(block, i))
            PUSH(arena, &jumps, i);
    return jumps;
}

static uint64_t word_key(uint32_t vreg, uint32_t offset)
{
    return (uint64_t)vreg << 32 | offset;
}

/* An instruction waits for the exit before it if it could do harm, and otherwise for the last exit
 * that needs a word which it overwrites. */
static void limit_hoisting(Arena *arena, Arena *tmp, Webs *webs, Words jumps)
{
    MachineBlock *block = &webs->block;
    Map needed_by = {.arena = tmp}; /* from a word to the number of an exit, from 1 */
    for (uint32_t i = 0, passed = 0; i < block->minsts.count; i++) {
        const MachineInst *minst = &block->minsts.items[i];
        uint32_t exit = op_is_harmless(block->machine, minst->slot.op) ? 0 : passed;
        for (uint32_t k = 0; k < minst_words(block, minst, DEST); k++) {
            uint32_t needing =
                map_get(&needed_by, word_key(minst->vreg[DEST], minst->slot.dest + k));
            exit = needing == NONE ? exit : MAX(exit, needing);
        }
        if (exit)
            PUSH(arena, &block->controls,
                 (ControlDependence){jumps.items[exit - 1], i, 1 + block->machine->delay_slots, 0});
        if (!is_side_exit(block, i))
            continue;
        ExitValues values = webs->exit_values[passed++];
        for (const ExitValue *value = values.items; value != END_OF(&values); value++)
            *map_at(&needed_by, word_key(value->subreg.vreg, value->subreg.offset)) = passed;
    }
}

static void limit_sinking(Arena *arena, MachineBlock *block, Words jumps, bool sinks)
{
    uint32_t reach = MIN(SINK_MINSTS, SINK_EXITS * (block->minsts.count / jumps.count));
    for (uint32_t i = 0, next = 0, barrier = 0; i < LAST(&jumps); i++) {
        next += i > jumps.items[next];
        uint32_t furthest = sinks ? i + MIN(reach, FIRST_SINK_FACTOR * jumps.items[next]) : i;
        while (barrier < jumps.count && jumps.items[barrier] <= furthest)
            barrier++;
        if (barrier < jumps.count && !is_side_exit(block, i))
            PUSH(arena, &block->controls, (ControlDependence){i, jumps.items[barrier], 0, 0});
    }
}

void order_side_exits(Arena *arena, Webs *webs, bool sinks)
{
    Arena *tmp = arena_child(arena);
    Words jumps = side_exit_jumps(tmp, &webs->block);
    if (jumps.count) {
        limit_hoisting(arena, tmp, webs, jumps);
        limit_sinking(arena, &webs->block, jumps, sinks);
    }
    arena_free(tmp);
}

/* A whole vector if the values from `first` on are one, and otherwise a word. */
static uint32_t copy_width(const Machine *machine, ExitValues values, uint32_t first)
{
    ExitValue start = values.items[first];
    for (uint32_t k = 1; k < machine->lanes; k++) {
        const ExitValue *lane = &values.items[first + k];
        if (first + k == values.count || lane->subreg.vreg != start.subreg.vreg ||
            lane->home != start.home + k)
            return 1;
    }
    return machine->lanes;
}

typedef ARRAY(Subreg) Subregs;

static Subreg add_place(Arena *arena, MachineBlock *block, Subregs *places, Subreg place,
                        uint32_t words)
{
    VReg vreg = local_vreg(words, NONE);
    vreg.global = places->count;
    PUSH(arena, places, place);
    return (Subreg){block_add_vreg(arena, block, vreg), 0};
}

static bool make_tail(Arena *arena, const Webs *webs, ExitValues values, Slot jump, ExitTail *tail)
{
    MachineBlock *block = NEW(arena, MachineBlock);
    block->machine = webs->block.machine;
    Subregs places = {0};
    for (uint32_t i = 0, words; i < values.count; i += words) {
        words = copy_width(block->machine, values, i);
        if (pinned_address(webs, values.items[i].subreg.vreg) != NONE)
            continue;
        Subreg to = add_place(arena, block, &places, (Subreg){NONE, values.items[i].home}, words);
        Subreg from = add_place(arena, block, &places, values.items[i].subreg, words);
        if (block_add_copy(arena, block, to, from, words, NONE) != OP_NONE)
            return false;
    }
    PUSH(arena, &block->minsts, minst_new(jump.op, PURPOSE_JUMP, NONE));
    LAST(&block->minsts).slot = jump;
    const Graph *graph = block_graph(arena, block, NULL);
    Schedule *schedule =
        schedule_graph(arena, graph, &(ScheduleOptions){.scheduler = SCHEDULER_LIST});
    graph = fill_delay_slots(arena, block, graph, 0, schedule);
    *tail = (ExitTail){block_on_engines(arena, block, graph, schedule->choice), schedule->cycle,
                       drained_length(block, schedule->cycle), places.items};
    return true;
}

const ExitTail *exit_tails(Arena *arena, const Trace *trace, const Webs *webs)
{
    ExitTail *tails = NEW_ARRAY(arena, ExitTail, trace->exits.count);
    for (uint32_t e = 0; e < trace->exits.count; e++) {
        Slot jump = trace->exits.items[e].leave;
        if (jump.op == OP_NONE || !make_tail(arena, webs, webs->exit_values[e], jump, &tails[e]))
            return NULL;
    }
    return tails;
}

/* A cycle is left out if the stub has nothing in it, and nothing is under way. `drained` is by
 * cycle, for the operations that issue then and belong to the stub. */
static void choose_cycles(Arena *arena, ExitStub *stub, const uint32_t *drained, uint32_t busy,
                          uint32_t end)
{
    for (uint32_t c = stub->resume; c < MAX(busy, end); c++) {
        busy = MAX(busy, c < end ? drained[c] : 0);
        if (c < busy)
            PUSH(arena, &stub->cycles, c);
    }
}

const ExitStub *plan_stubs(Arena *arena, const Trace *trace, const MachineBlock *block,
                           const uint32_t *cycle, const ExitTail *tails)
{
    uint32_t length = drained_length(block, cycle);
    uint32_t *busy = NEW_ARRAY(arena, uint32_t, length + 1); /* with all that issues before */
    uint32_t *drained = NEW_ARRAY(arena, uint32_t, length);  /* with the instructions so far */
    for (uint32_t i = 0; i < block->minsts.count; i++)
        busy[cycle[i] + 1] =
            MAX(busy[cycle[i] + 1],
                cycle[i] + op_drain_cycles(block->machine, block->minsts.items[i].slot.op));
    for (uint32_t c = 0; c < length; c++)
        busy[c + 1] = MAX(busy[c + 1], busy[c]);
    ExitStub *stubs = NEW_ARRAY(arena, ExitStub, trace->exits.count);
    for (uint32_t i = 0, e = 0, end = 0; e < trace->exits.count; i++) {
        uint32_t over = cycle[i] + op_drain_cycles(block->machine, block->minsts.items[i].slot.op);
        if (!is_side_exit(block, i)) {
            drained[cycle[i]] = MAX(drained[cycle[i]], over);
            end = MAX(end, cycle[i] + 1);
            continue;
        }
        ExitStub *stub = &stubs[e];
        *stub = (ExitStub){.jump = i, .resume = over};
        choose_cycles(arena, stub, drained, busy[over], end);
        stub->direct = trace->exits.items[e].when_taken && stub->cycles.count == 0 &&
                       tails[e].block->minsts.count == 1;
        stub->time = over + (stub->direct ? 0 : stub->cycles.count + tails[e].length);
        e++;
    }
    return stubs;
}

void keep_exit_values(const Webs *webs, const uint32_t *cycle, Lifetime *lifetimes)
{
    const MachineBlock *block = &webs->block;
    for (uint32_t i = 0, e = 0, end = 0; i < block->minsts.count; i++) {
        bool exits = is_side_exit(block, i);
        end = MAX(end, cycle[i] + 1 + (exits ? block->machine->delay_slots : 0));
        for (uint32_t k = 0; exits && k < webs->exit_values[e].count; k++) {
            Lifetime *life = &lifetimes[webs->exit_values[e].items[k].subreg.vreg];
            life->to = MAX(life->to, end);
        }
        e += exits;
    }
}
