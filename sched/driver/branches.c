/* The cost model chooses for each IF by itself. Unless it finds the code hopeless without branches,
 * a search by trial compilations follows.
 *
 * There, IFs are chosen in groups: all copies of one in the source, and all that leave the same
 * BLOCK. The groups are ranked by the work that they let a run skip. The search tries ever shorter
 * prefixes of that ranking, and then climbs from the best by changing one group at a time. */
#include "sched/driver/branches.h"

#include <string.h>

#include "sched/driver/branch_model.h"
#include "sched/driver/fit.h"
#include "sched/ir/if_convert.h"
#include "sched/ir/invert_branches.h"
#include "sched/ir/loop_counters.h"
#include "sched/ir/lower.h"
#include "sched/ir/nesting.h"
#include "sched/ir/sink.h"

/* The search scheduler will gain on the list scheduler, and more on some choices than on others.
 * So a choice is promising within so many percent or cycles of the best. */
enum { PROMISING_PERCENT = 10, PROMISING_CYCLES = 2, MOST_CHOICES = 2, MOST_SWEEPS = 2 };

/* Code without branches is hopeless if it is larger than this, and the model finds it slower by so
 * many percent, and by as many again for each further lane that might do some of its work. */
enum { SMALL_INSTS = 400, HOPELESS_PERCENT = 25 };

typedef struct {
    double skipped; /* instructions, over a run */
} BranchGroup;

typedef struct {
    const bool *kept; /* by group, or NULL for the model's choice */
    uint64_t cycles;
} BranchTrial;

typedef struct {
    Arena *tmp;
    const Code *code;
    FitOptions options;
    const bool *modelled; /* by instruction: what the model converts */
    uint32_t *group_of;   /* by IF */
    ARRAY(BranchGroup) groups;
    Words ranking;             /* of the groups, the most useful first */
    ARRAY(BranchTrial) trials; /* the first keeps nothing */
    Map tried;                 /* hashes of their choices */
} BranchChooser;

/* The END that a side of the IF leaves for with a BREAK, or NONE. */
static uint32_t break_target(const Code *code, Nesting nesting, uint32_t side)
{
    uint32_t end = nesting.target[side];
    return side_breaks(code, end) ? nesting.target[end - 1] : NONE;
}

static void find_groups(BranchChooser *c)
{
    const Code *code = c->code;
    Nesting nesting = code_nesting(c->tmp, code);
    const double *frequency = code_frequencies(c->tmp, code, NULL);
    Map group_at = {.arena = c->tmp};
    c->group_of = NEW_ARRAY(c->tmp, uint32_t, code->insts.count);
    for (uint32_t id = 0; id < code->insts.count; id++) {
        if (code->insts.items[id].kind != INST_IF)
            continue;
        uint32_t middle = nesting.target[id], end = nesting.target[middle];
        uint32_t first_target = break_target(code, nesting, id);
        uint32_t target = MIN(first_target, break_target(code, nesting, middle));
        const Inst *leader = &code->insts.items[target == NONE ? id : nesting.parent[target]];
        uint32_t *index = map_at(&group_at, (uint64_t)leader->line << 32 | leader->column << 1 |
                                                (target != NONE));
        if (*index >= c->groups.count) {
            *index = c->groups.count;
            PUSH(c->tmp, &c->groups, (BranchGroup){0});
        }
        BranchGroup *group = &c->groups.items[c->group_of[id] = *index];
        group->skipped += frequency[id] * (end - middle) + frequency[middle] * (middle - id);
        if (target != NONE)
            group->skipped += frequency[target == first_target ? id : middle] * (target - end);
    }
}

static void rank_groups(BranchChooser *c)
{
    uint64_t *keys = NEW_ARRAY(c->tmp, uint64_t, c->groups.count);
    for (uint32_t g = 0; g < c->groups.count; g++)
        keys[g] = ~(uint64_t)MIN(c->groups.items[g].skipped, 1e18);
    c->ranking.items = sorted_indices(c->tmp, keys, c->groups.count);
    c->ranking.count = c->groups.count;
}

/* Loops of one block keep the form that -O expects, even under --no-pipeline. */
static const Code *convert(Arena *arena, const Code *code, const bool *converted)
{
    code = code_count_down_early(arena, code_if_convert(arena, code, converted), true);
    return code_sink_steps(arena, code, true);
}

static const Code *convert_rest(Arena *arena, const BranchChooser *c, const bool *kept)
{
    if (!kept)
        return convert(arena, c->code, c->modelled);
    bool *converted = NEW_ARRAY(arena, bool, c->code->insts.count);
    for (uint32_t id = 0; id < c->code->insts.count; id++)
        converted[id] = c->code->insts.items[id].kind == INST_IF && !kept[c->group_of[id]];
    return convert(arena, c->code, converted);
}

/* A trial compilation. UINT64_MAX if the machine refuses the choice. */
static uint64_t estimate_choice(const BranchChooser *c, const bool *kept)
{
    Arena *tmp = arena_child(c->tmp);
    Diags *diags = diags_new(tmp);
    budget_pay(c->options.budget, STEPS_TO_BOUND, c->code->insts.count);
    const Code *lowered = code_lower(tmp, convert_rest(tmp, c, kept), diags);
    const PreparedCode *prepared =
        lowered ? code_prepare(tmp, tmp, lowered, BOUNDS_QUICK, c->options.budget.control, diags)
                : NULL;
    const Compiled *compiled = prepared ? fit_code(tmp, prepared, NULL, c->options, diags) : NULL;
    uint64_t cycles = compiled ? compiled->cycles : UINT64_MAX;
    arena_free(tmp);
    return cycles;
}

static void try_choice(BranchChooser *c, const bool *kept)
{
    if (map_tally(&c->tried, hash_bytes(kept, c->groups.count)) == 1)
        PUSH(c->tmp, &c->trials,
             (BranchTrial){COPY_ARRAY(c->tmp, kept, c->groups.count), estimate_choice(c, kept)});
}

/* The first choice that keeps a branch is tried whatever it costs. */
static bool may_go_on(const BranchChooser *c)
{
    return c->trials.count < 2 || budget_allows(c->options.budget, "choosing branches");
}

static void try_prefixes(BranchChooser *c)
{
    bool *kept = NEW_ARRAY(c->tmp, bool, c->groups.count);
    for (uint32_t count = c->ranking.count; count > 0 && may_go_on(c); count /= 2) {
        for (uint32_t i = 0; i < c->ranking.count; i++)
            kept[c->ranking.items[i]] = i < count;
        try_choice(c, kept);
    }
}

/* The trials by their cycles. */
static const uint32_t *rank_trials(const BranchChooser *c)
{
    uint64_t *keys = NEW_ARRAY(c->tmp, uint64_t, c->trials.count);
    for (uint32_t i = 0; i < c->trials.count; i++)
        keys[i] = c->trials.items[i].cycles;
    return sorted_indices(c->tmp, keys, c->trials.count);
}

/* Hill climbing from a trial, the least useful group first. */
static void climb(BranchChooser *c, BranchTrial from)
{
    if (!from.kept)
        return;
    bool *kept = COPY_ARRAY(c->tmp, from.kept, c->groups.count);
    for (uint32_t step = 0; step < MOST_SWEEPS * c->ranking.count && may_go_on(c); step++) {
        uint32_t g = c->ranking.items[c->ranking.count - 1 - step % c->ranking.count];
        uint32_t before = c->trials.count;
        kept[g] = !kept[g];
        try_choice(c, kept);
        bool gains = c->trials.count > before && LAST(&c->trials).cycles < from.cycles;
        from = gains ? LAST(&c->trials) : from;
        kept[g] = from.kept[g];
    }
}

/* Only where it is none of the search's choices, since it tells apart the IFs of a group. */
static void try_modelled(BranchChooser *c)
{
    bool *kept = NEW_ARRAY(c->tmp, bool, c->groups.count);
    bool *converted = NEW_ARRAY(c->tmp, bool, c->groups.count);
    bool mixed = false;
    for (uint32_t id = 0; id < c->code->insts.count; id++) {
        mixed |= c->code->insts.items[id].kind == INST_LOOP && c->modelled[id];
        if (c->code->insts.items[id].kind != INST_IF)
            continue;
        (c->modelled[id] ? converted : kept)[c->group_of[id]] = true;
        mixed |= kept[c->group_of[id]] && converted[c->group_of[id]];
    }
    if (!mixed)
        try_choice(c, kept);
    else
        PUSH(c->tmp, &c->trials, (BranchTrial){NULL, estimate_choice(c, NULL)});
}

static void search_choices(BranchChooser *c)
{
    try_choice(c, NEW_ARRAY(c->tmp, bool, c->groups.count));
    try_modelled(c);
    try_prefixes(c);
    /* A loop is pipelined only when its last branch goes, so no climb leads from one of the two
     * kinds of choice to the other. */
    const uint32_t *order = rank_trials(c);
    climb(c, c->trials.items[order[0]]);
    if (c->trials.count > 1 && c->ranking.count > 1)
        climb(c, c->trials.items[order[0] ? 0 : 1]);
}

static void add_promising(Arena *arena, const BranchChooser *c, BranchChoices *choices)
{
    const uint32_t *order = rank_trials(c);
    uint64_t best = c->trials.items[order[0]].cycles;
    for (uint32_t i = 0; i < c->trials.count && choices->count <= MOST_CHOICES; i++) {
        BranchTrial trial = c->trials.items[order[i]];
        if (order[i] == 0)
            continue;
        if (trial.cycles == UINT64_MAX ||
            trial.cycles - best > MAX(best / (100 / PROMISING_PERCENT), PROMISING_CYCLES))
            return;
        const Code *choice = convert_rest(arena, c, trial.kept);
        if (code_has_branches(choice))
            PUSH(arena, choices, choice);
    }
}

static bool has_conditional_volatile(Arena *tmp, const Code *code)
{
    Nesting nesting = code_nesting(tmp, code);
    for (uint32_t id = 0, until = 0; id < code->insts.count; id++) {
        const Inst *inst = &code->insts.items[id];
        if (inst->kind == INST_IF || inst->kind == INST_BLOCK)
            until = MAX(until, construct_end(code, nesting, id));
        if (id < until && inst_is_volatile(inst))
            return true;
    }
    return false;
}

static bool needs_branches(const BranchChooser *c, BranchModel *model)
{
    const Machine *machine = c->code->machine;
    if (!machine_has(machine, OP_COND_JUMP) || !machine_has(machine, OP_JUMP))
        return false;
    double margin = 1 + HOPELESS_PERCENT / 100.0 * machine->lanes;
    return has_conditional_volatile(c->tmp, c->code) ||
           (c->code->insts.count > SMALL_INSTS &&
            model_cycles(model, NULL) > margin * model_cycles(model, c->modelled));
}

/* Only loops without branches are vectorized, so where there are lanes, more of them lose theirs in
 * a first choice. */
static void add_modelled(Arena *arena, const BranchChooser *c, BranchModel *model,
                         BranchChoices *choices)
{
    uint32_t lanes = c->code->machine->lanes;
    const bool *eager = lanes > 1 ? model_choose(c->tmp, model, lanes) : c->modelled;
    if (memcmp(eager, c->modelled, c->code->insts.count) != 0)
        PUSH(arena, choices, convert(arena, c->code, eager));
    PUSH(arena, choices, convert(arena, c->code, c->modelled));
}

static void add_searched(Arena *arena, BranchChooser *c, const State *input, BranchChoices *choices)
{
    find_groups(c);
    rank_groups(c);
    if (c->ranking.count) {
        search_choices(c);
        add_promising(arena, c, choices);
    }
    /* These may hold loops and branches under predicates, which change their probabilities. */
    for (uint32_t i = 0; i < choices->count; i++)
        choices->items[i] = code_with_profile(arena, choices->items[i], input);
}

BranchChoices choose_branches(Arena *arena, const Code *code, const State *input,
                              FitOptions options)
{
    BranchChoices choices = {0};
    if (!code_has_branches(code)) {
        PUSH(arena, &choices, code_with_profile(arena, code, input));
        return choices;
    }
    if (options.schedule.scheduler != SCHEDULER_SERIAL)
        options.schedule.scheduler = SCHEDULER_LIST;
    options.dump = NULL;
    BranchChooser c = {.tmp = arena_child(arena), .options = options};
    c.tried.arena = c.tmp;
    c.code = code_invert_branches(c.tmp, code_with_profile(c.tmp, code, input));
    BranchModel *model = branch_model_new(c.tmp, c.code, !options.schedule.no_pipeline);
    c.modelled = model_choose(c.tmp, model, 1);
    if (needs_branches(&c, model)) {
        add_modelled(arena, &c, model, &choices);
    } else {
        PUSH(arena, &choices, code_if_convert(arena, code, NULL));
        add_searched(arena, &c, input, &choices);
    }
    arena_free(c.tmp);
    return choices;
}
