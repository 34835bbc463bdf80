/* Post-pass rescheduling. The analyses of sched/raw cut the program into basic blocks and find
 * their data flow, liveness and addresses. From the first block on, each head then gets a region of
 * new code, whose ways out lead to further heads. Last, the regions are laid out in the order of
 * their heads, the jumps get their targets, and the result is verified. */
#include "sched/repack/repack.h"

#include "sched/repack/regions.h"
#include "sim/program/slot_text.h"
#include "sim/support/heap.h"

enum { MOST_QUICK_SLOTS = 4000 };
enum { MOST_LEAD_IN_TRIES = 2 };

typedef struct {
    Arena *arena, *tmp;
    const Program *old;
    const RepackOptions *options;
    RawAnalysis analysis;
    RegionPlanner *planner;
    KeyHeap unplanned; /* heads */
    /* By block. */
    bool *is_head;
    double *entries; /* the runs of it that no route has taken in */
    Region *regions;

    Program *program;
    Match *matches;
    bool *moved_into; /* by scratch word: renaming has put some value there */
    Repacked *report;
} Repacker;

static void add_head(Repacker *r, uint32_t block)
{
    if (block == CFG_EXIT || r->is_head[block])
        return;
    r->is_head[block] = true;
    key_heap_push(r->tmp, &r->unplanned, block);
}

static void add_successors(Repacker *r, uint32_t block)
{
    uint32_t next[2];
    for (unsigned k = terminator_successors(r->analysis.raw.cfg.items[block], next); k--;)
        add_head(r, next[k]);
}

static void plan_head(Repacker *r, uint32_t head, bool jumps_out)
{
    Route route =
        (r->regions[head] = plan_region(r->planner, head, r->entries[head], jumps_out)).route;
    for (uint32_t i = 0; i < route.count; i++) {
        const Step *step = &route.items[i];
        if (i && !jumps_out)
            r->entries[step->block] = MAX(r->entries[step->block] - step->weight, 0);
        if (step->kind == STEP_SIDE_EXIT || step->kind == STEP_BRANCH)
            add_head(r, step_other_way(&r->analysis, step));
    }
    if (route.count)
        add_head(r, LAST(&route).next);
    else
        add_successors(r, head);
}

/* A region that falls into what turned out not to follow it is planned again. */
static void mend_falls(Repacker *r)
{
    for (uint32_t p = r->analysis.raw.code_blocks, next = CFG_EXIT; p--;) {
        const Region *region = &r->regions[p];
        if (region->falls && LAST(&region->route).next != next) {
            arena_free(region->fragment->arena);
            plan_head(r, p, true);
        }
        next = r->is_head[p] ? p : next;
    }
}

static void plan_regions(Repacker *r)
{
    const RawCfg *raw = &r->analysis.raw;
    r->is_head = NEW_ARRAY(r->tmp, bool, raw->cfg.count);
    r->entries = NEW_ARRAY(r->tmp, double, raw->cfg.count);
    r->regions = NEW_ARRAY(r->tmp, Region, raw->code_blocks);
    r->planner = region_planner(r->tmp, &r->analysis, r->options, r->is_head);
    for (uint32_t p = 0; p < raw->cfg.count; p++)
        r->entries[p] = (double)r->analysis.executions[p];
    add_head(r, 0);
    while (r->unplanned.count) {
        uint32_t head = (uint32_t)key_heap_pop(&r->unplanned);
        if (head < raw->code_blocks)
            plan_head(r, head, false);
        else
            add_successors(r, head);
        if (r->unplanned.count == 0)
            mend_falls(r);
    }
    r->report->may_alias = planner_met_may_alias(r->planner);
}

/* Marks the lead-ins that could not be joined to the next block. Returns whether there are any. */
static bool refuse_lead_ins(const Repacker *r, bool *refused)
{
    bool any = false;
    for (uint32_t p = 0; p < r->analysis.raw.code_blocks; p++) {
        const RawBlock *bb = &r->analysis.raw.blocks[p];
        if (bb->lead_in && r->is_head[p] && r->regions[p].route.count == 0)
            any = refused[bb->end - 1] = true;
    }
    return any;
}

/* Returns false if the program is too large to tell what is live. No regions are planned if its
 * overlapping jumps make too many paths to follow. */
static bool plan_program(Repacker *r)
{
    Arena *tmp = r->tmp;
    bool *refused = NEW_ARRAY(tmp, bool, r->old->bundles.count);
    for (uint32_t tries = 0;; tries++) {
        r->tmp = arena_child(tmp);
        r->unplanned = (KeyHeap){0};
        r->regions = NULL;
        RawCfg raw = tries < MOST_LEAD_IN_TRIES ? cfg_with_lead_ins(r->tmp, r->old, refused)
                                                : cfg_by_flight(r->tmp, r->old);
        if (raw.indirect || !analyze_raw(r->tmp, raw, r->options, &r->analysis))
            return raw.indirect;
        plan_regions(r);
        if (!refuse_lead_ins(r, refused))
            return true;
        arena_free(r->tmp);
    }
}

static void describe_route(Repacker *r, Route route, Match *match)
{
    const RawAnalysis *a = &r->analysis;
    for (const Step *step = route.items; step != END_OF(&route); step++) {
        r->report->speculates |= step->kind == STEP_MERGE || step->kind == STEP_SIDE_EXIT;
        if (step->kind != STEP_MERGE)
            continue;
        uint32_t jump = a->raw.blocks[step->block].end - 1;
        while (!bundle_jump(r->old, jump))
            jump--;
        PUSH(r->tmp, &match->merged, (MergedBranch){jump, block_bundle(a, step->next)});
    }
}

static void place_region(Repacker *r, uint32_t head, Match *match)
{
    const Region *region = &r->regions[head];
    const Fragment *f = region->fragment;
    const Flow *flow = &r->analysis.flows[head];
    Repacked *report = r->report;
    match->agreed = r->analysis.live.blocks[head].in;
    match->trusted = region->trusted;
    match->crosses = region->route.count > 0;
    match->pipelined = f->pipelined;
    match->extra_cycles = f->extra_cycles;
    describe_route(r, region->route, match);
    place_logged(r->arena, f->logged, f->code.bundles.count, r->program, &report->logged);
    fragment_place(r->arena, f, r->program);
    for (uint32_t i = 0; i < f->moved_into.count; i++)
        r->moved_into[f->moved_into.items[i]] = true;
    report->rigid_bundles += bb_is_rigid(flow->bb) && !flow->bb->missing ? flow->length : 0;
    report->pipelined_loops += f->pipelined;
    report->extra_cycles = MAX(report->extra_cycles, f->extra_cycles);
    report->speculates |= f->pipelined;
    report->spread.split += f->spread.split;
    report->spread.constants += f->spread.constants;
    report->scratch_limited |= f->scratch_limited;
    report->trusted |= region->trusted;
    arena_free(f->arena);
}

static void place_regions(Repacker *r)
{
    const RawAnalysis *a = &r->analysis;
    r->matches = NEW_ARRAY(r->tmp, Match, a->raw.code_blocks);
    r->moved_into = NEW_ARRAY(r->tmp, bool, r->old->machine->scratch);
    for (uint32_t p = 0; p < a->raw.code_blocks; p++) {
        const RawBlock *bb = &a->raw.blocks[p];
        r->matches[p] =
            (Match){{bb->first, r->program->bundles.count}, .overlapped = bb->overlapped};
        if (r->is_head[p])
            place_region(r, p, &r->matches[p]);
        for (uint32_t v = 0; v < a->flows[p].count; v++)
            r->report->dead_ops += !bb->reachable || !a->live.blocks[p].needed[v];
    }
}

/* The first bundle of a block in the new program. */
static uint32_t new_start(const Repacker *r, uint32_t block)
{
    return block < r->analysis.raw.code_blocks ? r->matches[block].first[NEW_SIDE]
                                               : r->program->bundles.count;
}

/* Likewise for an old bundle that starts a block, or for the end. */
static uint32_t new_place(const Repacker *r, uint32_t bundle)
{
    return new_start(r,
                     bundle < r->old->bundles.count ? r->analysis.raw.block_of[bundle] : CFG_EXIT);
}

static void resolve_jumps(Repacker *r)
{
    for (uint32_t i = 0; i < r->program->slots.count; i++) {
        Slot *slot = &r->program->slots.items[i];
        if (op_is(slot->op, OPF_JUMPS) && slot->literal >= AUTHORS_BUNDLE)
            slot->literal = new_place(r, slot->literal - AUTHORS_BUNDLE);
    }
}

/* A label has a place only at the start of a head. */
static void keep_labels(Repacker *r)
{
    for (uint32_t i = 0; i < r->old->labels.count; i++) {
        Remark label = r->old->labels.items[i];
        uint32_t p = label.bundle < r->old->bundles.count ? r->analysis.raw.block_of[label.bundle]
                                                          : CFG_EXIT;
        if (p == CFG_EXIT || (r->is_head[p] && r->analysis.raw.blocks[p].first == label.bundle))
            PUSH(r->arena, &r->program->labels, (Remark){new_start(r, p), label.text});
    }
}

/* A name would mislead once other values have moved into its words. */
static void keep_true_names(Repacker *r)
{
    for (uint32_t i = 0; i < r->old->names.count; i++) {
        WordName name = r->old->names.items[i];
        bool stale = false;
        for (uint32_t k = 0; k < name.size; k++)
            stale |= r->moved_into[name.address + k];
        if (!stale)
            PUSH(r->arena, &r->program->names, name);
    }
}

/* The same machine and buffers, and no code. */
static Program *empty_program(Arena *arena, const Program *old)
{
    Program *program = NEW(arena, Program);
    *program = (Program){
        .machine = old->machine, .source = old->source, .layout = old->layout, .data = old->data};
    for (Op op = 0; op < OP_COUNT; op++)
        program->relies_on_latency[op] = old->relies_on_latency[op];
    return program;
}

bool repack_is_quick(const Program *program)
{
    return program->slots.count <= MOST_QUICK_SLOTS;
}

bool can_repack(Arena *arena, const Program *program, Diags *diags)
{
    for (uint32_t b = 0; b < program->bundles.count; b++) {
        const Slot *jump = bundle_jump(program, b);
        if (!jump || jump->op != OP_JUMP_INDIRECT)
            continue;
        diag_invalid(diags, slot_location(program, jump),
                     "%s: jump_indirect cannot be re-packed, since its targets are data",
                     slot_place(arena, program, b, jump));
        return diag_remedy(diags, "use a cond_jump for each target, or leave out --repack");
    }
    return true;
}

bool repack_unverified(Arena *arena, Arena *tmp, const Program *program,
                       const RepackOptions *options, Repacked *repacked, Equivalence *claim,
                       Diags *diags)
{
    *repacked = (Repacked){.program = program};
    Repacker r = {arena, tmp, program, options, .report = repacked};
    if (!can_repack(tmp, program, diags))
        return false;
    if (!plan_program(&r))
        return control_refuse(options->schedule.control, LIMIT_STEPS, slot_location(program, NULL),
                              diags);
    if (!r.regions) {
        repacked->rigid_bundles = program->bundles.count;
        return true;
    }
    repacked->program = r.program = empty_program(arena, program);
    place_regions(&r);
    resolve_jumps(&r);
    keep_labels(&r);
    keep_true_names(&r);
    *claim =
        (Equivalence){{program, r.program},   r.matches,           r.analysis.raw.code_blocks,
                      r.analysis.live.shared, options->kept_words, .promised = options->claims};
    return true;
}

bool repack_program(Arena *arena, const Program *program, const RepackOptions *options,
                    Repacked *repacked, Diags *diags)
{
    Arena *tmp = arena_child(arena);
    Equivalence claim;
    bool ok = repack_unverified(arena, tmp, program, options, repacked, &claim, diags) &&
              (repacked->program == program || verify_equivalence(tmp, &claim, diags));
    arena_free(tmp);
    return ok;
}
