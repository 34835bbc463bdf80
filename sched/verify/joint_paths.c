/* The new side leads. When it comes to a conditional jump, the original runs on to its own next
 * one, which must test the same term. Both then go each way in turn, whether or not some input
 * would, so the work may lie anywhere along a path. When the new side leaves the match, the
 * original runs on to the same place.
 *
 * A pipelined loop has a path for each trip count. Its steady state repeats, and so do the places
 * that its operands come from. So the paths are followed until each jump of the steady state has
 * been passed three times, and for at least twice the rounds that the code spells out. */
#include "sched/verify/joint_paths.h"

enum { LEAST_LAPS = 3 };

static const char *const OTHER_JUMP = "the jump or its condition differs";
static const char *const ELSEWHERE = "the jump leads elsewhere";
static const char *const IN_FLIGHT = "results are in flight across their ends";
static const char *const BAD_MERGE = "a branch that was merged does more than compute words";

/* Where a run is. The number of bundles stands for the end. */
typedef struct {
    Symbolic *run;
    uint32_t at;
    uint32_t steps;                    /* since the last choice */
    bool jumped;                       /* it came here by a jump */
    uint32_t flying;                   /* jumps that are taken, and not yet in effect */
    uint32_t due[MAX_DELAY_SLOTS + 1]; /* by cycle, in a ring: 1 + the target, or 0 */
} Cursor;

typedef struct {
    Cursor sides[SIDES];
    uint32_t condition; /* the term of the new side's latest choice, or NONE */
    bool loop_ended;
    uint32_t chosen_in; /* the cycle of that choice */
} Path;

/* The two sides at a conditional jump, which is still to be followed as taken. */
typedef struct {
    Path path;
    const SymbolicMark *marks[SIDES];
    bool inverted; /* the new side jumps where the original does not */
} Fork;

/* What a pipelined loop's path has seen at one jump. */
typedef struct {
    uint32_t laps;
    int64_t lead; /* the cycles that the new side was ahead */
} JumpVisits;

typedef struct {
    Arena *arena;
    const JointPaths *paths;
    Terms *terms;
    Map joins; /* from the bundle of a merged branch's jump */
    Path path;
    ARRAY(Fork) forks;
    JumpVisits *visits;           /* by bundle, from the match's first */
    uint32_t rounds, spelled_out; /* the choices so far, and those at a jump that was new */
} PathWalker;

static uint32_t end_of_program(const Cursor *c)
{
    return c->run->setup.program->bundles.count;
}

static const Slot *conditional_jump_at(const Cursor *c)
{
    const Slot *jump = c->at < end_of_program(c) ? bundle_jump(c->run->setup.program, c->at) : NULL;
    return jump && jump_is_conditional(jump) ? jump : NULL;
}

static uint32_t condition_at(const Cursor *c)
{
    const Slot *jump = conditional_jump_at(c);
    return slot_is_constant(jump, 0) ? term_constant(c->run->setup.terms, jump->source[0])
                                     : symbolic_word(c->run, jump->source[0]);
}

static bool is_at(const Cursor *c, uint32_t bundle)
{
    return c->at == bundle && c->flying == 0;
}

static bool is_quiet(const Symbolic *run)
{
    return run->span == run->cycles;
}

/* Runs one bundle. `taken` decides its conditional jump. Returns false if it cannot be followed,
 * or if the run has gone round without a choice. */
static bool advance(Cursor *c, bool taken)
{
    const Program *program = c->run->setup.program;
    uint32_t end = end_of_program(c), ring = program->machine->delay_slots + 1;
    uint32_t cycle = c->run->cycles;
    const Slot *jump = c->at < end ? bundle_jump(program, c->at) : NULL;
    if (++c->steps > (uint64_t)end + ring || (jump && jump->op == OP_JUMP_INDIRECT) ||
        (c->at < end && program->bundles.items[c->at].missing))
        return false;
    if (c->at < end)
        symbolic_step(c->run, c->at++);
    else
        symbolic_wait(c->run);
    if (jump && jump->op == OP_HALT) {
        *c = (Cursor){c->run, end, c->steps, .jumped = true};
        return true;
    }
    if (jump && (taken || !jump_is_conditional(jump))) {
        c->due[(cycle + ring - 1) % ring] = 1 + MIN(jump->literal, end);
        c->flying++;
    }
    c->jumped = c->run->cycles > cycle && c->due[cycle % ring];
    if (c->jumped) {
        c->at = c->due[cycle % ring] - 1;
        c->due[cycle % ring] = 0;
        c->flying--;
    }
    return true;
}

/* The bundle after the delay slots of the jump at the cursor. NONE if one of them has a jump, or
 * lies past the end. */
static uint32_t after_delay_slots(const Cursor *c)
{
    const Program *program = c->run->setup.program;
    uint32_t at = c->at + 1;
    for (uint32_t left = program->machine->delay_slots; left; at++) {
        if (at == end_of_program(c) || bundle_jump(program, at))
            return NONE;
        left -= bundle_cycles(&program->bundles.items[at]);
    }
    return at;
}

static uint32_t word_before_branch(void *context, uint32_t address)
{
    return symbolic_word(context, address);
}

/* One way of a merged branch, on its own. NULL unless it only computes words. */
static Symbolic *run_arm(Arena *arena, const PathWalker *w, uint32_t first, uint32_t join)
{
    Symbolic *before = w->path.sides[OLD_SIDE].run;
    SymbolicSetup setup = before->setup;
    setup.arena = arena;
    setup.on_entry = word_before_branch;
    setup.context = before;
    Cursor c = {symbolic_start(setup, w->paths->longest_latency), .at = first};
    while (!is_at(&c, join)) {
        if (c.at >= end_of_program(&c) || conditional_jump_at(&c))
            return NULL;
        EACH_SLOT (slot, setup.program, c.at)
            if (op_is(slot->op, OPF_MEMORY | OPF_EFFECT))
                return NULL;
        if (!advance(&c, false))
            return NULL;
    }
    return is_quiet(c.run) && c.run->may_fault.count == 0 ? c.run : NULL;
}

/* Each word becomes what the way that `condition` chooses leaves there. The time is that of the
 * shorter way. */
static void merge_arms(Arena *tmp, Symbolic *run, uint32_t condition, Symbolic *const arms[2])
{
    for (unsigned k = 0; k < 2; k++)
        for (uint32_t i = 0; i < arms[k]->touched.count; i++)
            symbolic_word(arms[1 - k], arms[k]->touched.items[i]);
    Words words = arms[0]->touched;
    uint32_t *merged = NEW_ARRAY(tmp, uint32_t, words.count);
    for (uint32_t i = 0; i < words.count; i++) {
        const uint32_t sources[MAX_SOURCES] = {condition, symbolic_word(arms[0], words.items[i]),
                                               symbolic_word(arms[1], words.items[i])};
        merged[i] = term_apply(run->setup.terms, OP_SELECT, sources, 0);
    }
    for (uint32_t i = 0; i < words.count; i++)
        symbolic_set_word(run, words.items[i], merged[i]);
    for (uint32_t cycle = 0; cycle < MIN(arms[0]->cycles, arms[1]->cycles); cycle++)
        symbolic_wait(run);
}

/* Takes the original from a merged branch to its join. */
static bool pass_merged_branch(PathWalker *w, uint32_t join)
{
    Cursor *old = &w->path.sides[OLD_SIDE];
    uint32_t condition = condition_at(old), target = conditional_jump_at(old)->literal;
    uint32_t after = after_delay_slots(old);
    bool ok = after != NONE && old->flying == 0;
    while (ok && old->at != after)
        ok = advance(old, false);
    if (!ok || !is_quiet(old->run))
        return false;
    Arena *tmp = arena_child(w->arena);
    Symbolic *const arms[] = {run_arm(tmp, w, target, join), run_arm(tmp, w, after, join)};
    ok = arms[0] && arms[1];
    if (ok)
        merge_arms(tmp, old->run, condition, arms);
    arena_free(tmp);
    old->at = join;
    return ok;
}

static bool leads_to_next(const Cursor *c)
{
    return c->flying == 0 &&
           MIN(conditional_jump_at(c)->literal, end_of_program(c)) == after_delay_slots(c);
}

/* Runs the original until it comes to `goal`, or with NONE to a jump that makes a choice. */
static const char *catch_up(PathWalker *w, uint32_t goal)
{
    Cursor *old = &w->path.sides[OLD_SIDE];
    while (!is_at(old, goal) || old->steps == 0) {
        if (is_at(old, end_of_program(old)))
            return goal == NONE ? OTHER_JUMP : ELSEWHERE;
        bool chooses = conditional_jump_at(old) && !leads_to_next(old);
        uint32_t join =
            chooses ? map_get(goal == NONE ? &w->joins : w->paths->all_joins, old->at) : NONE;
        if (join != NONE) {
            if (!pass_merged_branch(w, join))
                return BAD_MERGE;
        } else if (chooses) {
            return goal == NONE ? NULL : OTHER_JUMP;
        } else if (!advance(old, false)) {
            return ELSEWHERE;
        }
    }
    return NULL;
}

/* A gate is 0 just if the condition before it or its own is: `min a, b` or `select a, b, a`.
 * Returns that own condition, or NONE. */
static uint32_t behind_gate(const PathWalker *w, uint32_t gate)
{
    uint32_t x[MAX_SOURCES], before = w->path.condition;
    bool is_gate = term_applies(w->terms, gate, OP_MIN, x) ||
                   (term_applies(w->terms, gate, OP_SELECT, x) && x[2] == x[0]);
    return is_gate && x[0] == before && w->paths->match->pipelined ? x[1] : NONE;
}

/* Whether a jump that issues after the loop's last one is sure not to be taken. */
static bool stays_closed(PathWalker *w)
{
    uint32_t gate = condition_at(&w->path.sides[NEW_SIDE]);
    bool closed = gate == w->path.condition || behind_gate(w, gate) != NONE;
    w->path.condition = gate;
    return closed;
}

static bool go_one_way(PathWalker *w, bool taken, bool inverted)
{
    Cursor *sides = w->path.sides;
    w->path.loop_ended = w->paths->match->pipelined && !taken;
    w->path.chosen_in = sides[NEW_SIDE].run->cycles;
    sides[OLD_SIDE].steps = sides[NEW_SIDE].steps = 0;
    return advance(&sides[NEW_SIDE], taken) && advance(&sides[OLD_SIDE], taken != inverted);
}

/* Notes a choice of a pipelined loop. Returns a fault if the loop is losing time. */
static const char *visit_jump(PathWalker *w, bool *goes_on)
{
    const Cursor *old = &w->path.sides[OLD_SIDE], *new = &w->path.sides[NEW_SIDE];
    JumpVisits *visits = &w->visits[new->at - w->paths->match->first[NEW_SIDE]];
    int64_t lead = (int64_t)old->run->cycles - new->run->cycles;
    if (visits->laps && lead < visits->lead)
        return "they take longer";
    w->spelled_out += visits->laps == 0;
    *goes_on = visits->laps < LEAST_LAPS || w->rounds < 2 * w->spelled_out;
    *visits = (JumpVisits){visits->laps + 1, lead};
    w->rounds++;
    return NULL;
}

/* Pairs the new side's conditional jump with the original's, and follows it as not taken. */
static const char *choose(PathWalker *w)
{
    const char *fault = catch_up(w, NONE);
    if (fault)
        return fault;
    uint32_t was = condition_at(&w->path.sides[OLD_SIDE]);
    uint32_t is = condition_at(&w->path.sides[NEW_SIDE]), gated = behind_gate(w, is);
    uint32_t opposite = term_apply(
        w->terms, OP_EQ, (const uint32_t[MAX_SOURCES]){was, term_constant(w->terms, 0)}, 0);
    bool inverted = is != was && gated != was, goes_on = true;
    if (inverted && is != opposite && gated != opposite)
        return OTHER_JUMP;
    w->path.condition = is;
    if (w->paths->match->pipelined && (fault = visit_jump(w, &goes_on)))
        return fault;
    if (goes_on)
        PUSH(w->arena, &w->forks,
             (Fork){
                 w->path,
                 {symbolic_mark(w->paths->runs[OLD_SIDE]), symbolic_mark(w->paths->runs[NEW_SIDE])},
                 inverted});
    return go_one_way(w, false, inverted) ? NULL : ELSEWHERE;
}

/* Only the jumps of a pipelined loop, up to its last, may lead back within the match. */
static bool has_left(const PathWalker *w, uint32_t from)
{
    const Cursor *c = &w->path.sides[NEW_SIDE];
    uint32_t first = w->paths->match->first[NEW_SIDE];
    uint32_t delay = c->run->setup.program->machine->delay_slots;
    bool loops = w->paths->match->pipelined &&
                 (!w->path.loop_ended || c->run->cycles <= w->path.chosen_in + delay);
    if (c->at == end_of_program(c))
        return c->flying == 0;
    return c->at < first || c->at >= w->paths->new_end || (c->jumped && c->at <= from && !loops);
}

static const char *finish_path(PathWalker *w)
{
    const Cursor *new = &w->path.sides[NEW_SIDE];
    uint32_t goal = w->paths->counterpart(w->paths->context, new->at);
    if (new->flying)
        return "a jump is in flight across their ends";
    if (goal == NONE)
        return "a jump leads to bundles that were not checked";
    const char *fault = catch_up(w, goal);
    for (unsigned side = 0; side < SIDES && !fault; side++) {
        while (new->at == end_of_program(new) && !is_quiet(w->paths->runs[side]))
            symbolic_wait(w->paths->runs[side]);
        fault = is_quiet(w->paths->runs[side]) ? NULL : IN_FLIGHT;
    }
    return fault ? fault : w->paths->compare(w->paths->context, goal);
}

/* Follows the path to its end. The new side has just run bundle `from`, if it has run any. */
static const char *follow_path(PathWalker *w, uint32_t from)
{
    Cursor *new = &w->path.sides[NEW_SIDE];
    while (!has_left(w, from)) {
        from = new->at;
        const char *fault = NULL;
        if (conditional_jump_at(new) && !w->path.loop_ended)
            fault = choose(w);
        else if (conditional_jump_at(new) && !stays_closed(w))
            fault = "a jump may be taken after the loop has ended";
        else if (!advance(new, false))
            fault = "they do not run from start to end";
        if (fault)
            return fault;
    }
    return finish_path(w);
}

const char *joint_paths_fault(Arena *arena, const JointPaths *paths)
{
    const uint32_t *first = paths->match->first;
    PathWalker w = {arena,
                    paths,
                    paths->runs[OLD_SIDE]->setup.terms,
                    {.arena = arena},
                    .path.condition = NONE,
                    .visits = NEW_ARRAY(arena, JumpVisits, paths->new_end - first[NEW_SIDE])};
    for (unsigned side = 0; side < SIDES; side++)
        w.path.sides[side] = (Cursor){paths->runs[side], .at = first[side]};
    for (uint32_t i = 0; i < paths->match->merged.count; i++)
        *map_at(&w.joins, paths->match->merged.items[i].jump) = paths->match->merged.items[i].join;
    const char *fault = follow_path(&w, 0);
    while (!fault && w.forks.count) {
        Fork fork = w.forks.items[--w.forks.count];
        for (unsigned side = 0; side < SIDES; side++)
            symbolic_undo(paths->runs[side], fork.marks[side]);
        w.path = fork.path;
        fault = go_one_way(&w, true, fork.inverted) ? follow_path(&w, fork.path.sides[NEW_SIDE].at)
                                                    : ELSEWHERE;
    }
    return fault;
}
