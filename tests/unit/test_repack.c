/* Re-packing, and the graphs, bounds and idle slots of raw programs. */
#include "sched/job/claims.h"
#include "sched/job/idle.h"
#include "sched/job/stages.h"
#include "sched/raw/blocks.h"
#include "sched/raw/survey.h"
#include "sched/repack/repack.h"
#include "sched/verify/verify_schedule.h"
#include "sim/program/jump_paths.h"
#include "tests/support/tangles.h"

enum { SEEDS = 600 };

#define WIDE ".set engines.load.slots=4\n.set engines.store.slots=4\n"
#define BYTES WIDE ".set engines.load.ops=[load,bytes]\n"

static Repacked repacked(Fixture *f, const Program *program, RepackOptions options)
{
    Repacked result;
    assert_ok(f, repack_program(f->arena, program, &options, &result, f->diags));
    return result;
}

static uint32_t bundles_after(Fixture *f, const char *text)
{
    RepackOptions options = {.schedule.no_pipeline = true};
    return repacked(f, test_program(f, text), options).program->bundles.count;
}

static Survey survey_of(Fixture *f, const Program *program, const uint64_t *executions)
{
    return program_survey(
        f->arena, program,
        (SurveyOptions){executions ? executions : unavoidable_bundles(f->arena, program),
                        .depth = BOUNDS_FULL});
}

static ScheduledRegion first_region(Fixture *f, const char *text)
{
    return survey_of(f, test_program(f, text), NULL).regions.items[0];
}

/* Returns the cycles saved. */
static uint64_t assert_equivalent(Fixture *f, const Program *old, const Program *new,
                                  const State *before, uint32_t kept_words)
{
    return assert_same_run(f, old, new, before, kept_words, false);
}

static void random_programs_keep_their_results(void **state)
{
    uint32_t shortened = 0, spread = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Fixture own = {arena_child(((Fixture *)*state)->arena), ((Fixture *)*state)->diags},
                *f = &own;
        Random random = {seed};
        const Program *program = random_tangle(f, &random, seed % 2);
        const uint32_t kept[] = {0, 0, 20, program->machine->scratch};
        RepackOptions options = {.schedule.scheduler = seed % 7 ? SCHEDULER_SEARCH : SCHEDULER_LIST,
                                 .kept_words = kept[random_below(&random, COUNT_OF(kept))],
                                 .balance = seed % 3 == 0};
        const State *before = random_raw_state(f, program, &random);
        RunStats run;
        bool ends = try_run(f, program, before, &run) != NULL;
        options.executions = ends ? run.executions : NULL;
        if (seed % 5 == 0 && ends)
            options.trusted = addresses_seen(f->arena, program, before, NULL);
        Repacked result = repacked(f, program, options);
        shortened += assert_equivalent(f, program, result.program, before, options.kept_words) > 0;
        spread += result.spread.split > 0;
        for (int i = 0; i < 3 && !options.trusted; i++)
            assert_equivalent(f, program, result.program, random_raw_state(f, program, &random),
                              options.kept_words);
        arena_free(own.arena);
    }
    assert_true(shortened > SEEDS / 4 && spread > 0);
}

/* Arithmetic on a few small pointers, so that accesses often meet and often provably do not. */
static const Program *pointer_program(Fixture *f, Random *random, uint32_t load_latency)
{
    static const char *const forms[] = {
        "$A = const N", "$A = add $B, N", "$A = and $B, N", "$A = add $B, $C", "$A = load [N]",
        "$A = load [$B + N]", "$A = rem $B, 3", "$A = select $B, $C, N", "$A = mul $B, 2",
        "$A = shr $B, 1", "$A = xor $B, $C", "$A = sub 40, $B", "store [$A + N], $B",
        "store [$A], $B", "store [N], $A", "store [$A + 9], N", "vstore [$A + N], $B",
        "$A = vload [$B + N]", "$A = vadd $B, N", "$A = splat $B", "$A = vsum $B",
        "$A = shuffle $B, $C", "$A = addsh $B, $C, 1", "$A = smin $B, N",
        /* The rest count bytes. */
        "$A = load8 [$B + N]", "$A = sload8 [N]", "store8 [$A + N], $B", "store8 [N], $A",
        "$9 = shl $B, 1", "store16 [$9 + 2], $A", "$A = load16 [$9]", "$A = load32 [4]"};
    uint32_t form_count = COUNT_OF(forms) - random_below(random, 2) * 8;
    uint32_t delay = random_below(random, 2) * (1 + random_below(random, 3));
    Text text = {.arena = f->arena};
    text_printf(&text, ".memory 200\n" WIDE ".set timing.store.latency=%u\n",
                1U << random_below(random, 4));
    text_printf(&text, ".set timing.load.latency=%u\n.set delay_slots=%u\n", load_latency, delay);
    text_puts(&text, ".set operations.addsh=\"x + (y << z)\"\n"
                     ".set engines.extra={slots: 2, ops: [bytes, shuffle, vsum, smin, addsh]}\n");
    for (uint32_t line = 0; line < 30; line++) {
        for (const char *c = forms[random_below(random, form_count)]; *c; c++)
            text_printf(&text, *c >= 'A' && *c <= 'Z' ? "%u" : "%c",
                        *c >= 'A' && *c <= 'Z' ? random_below(random, 6) : (unsigned)*c);
        if (random_below(random, 12) == 0)
            text_printf(&text, " | cond_jump $%u, %u", line % 6,
                        MIN(30, line + delay + 1 + random_below(random, 5)));
        else if (line == 20)
            text_printf(&text, " | $20 = eq $20, 0 | cond_jump $20, %u", random_below(random, 20));
        text_puts(&text, "\n");
    }
    return test_program(f, text_string(&text));
}

static State *small_numbers(Fixture *f, const Program *program, Random *random)
{
    State *state = program_start(f->arena, program);
    for (uint32_t at = 0; at < 21; at++) {
        state->memory[at] = random_below(random, 6);
        state->scratch[at] = random_below(random, 4);
    }
    state->scratch[9] *= 2;
    return state;
}

static void accesses_that_may_meet_keep_their_order(void **state)
{
    Fixture *f = *state;
    uint64_t saved = 0;
    for (uint64_t seed = 0; seed < SEEDS / 2; seed++) {
        Random random = {seed};
        const Program *program = pointer_program(f, &random, 1);
        RunStats run;
        bool ends = try_run(f, program, small_numbers(f, program, &random), &run) != NULL;
        const Program *packed =
            repacked(f, program, (RepackOptions){.executions = ends ? run.executions : NULL})
                .program;
        for (int i = 0; i < 10; i++)
            saved += assert_equivalent(f, program, packed, small_numbers(f, program, &random), 0);
    }
    assert_true(saved > SEEDS);
}

typedef struct {
    uint32_t count, words[MAX_LANES];
} LatestAccess;

static void note_access(void *context, const SlotEvent *event)
{
    LatestAccess *access = (LatestAccess *)context + event->slot;
    access->count = event->address_count;
    for (uint32_t i = 0; i < access->count; i++)
        access->words[i] = event->addresses[i];
}

static bool accesses_met(const LatestAccess *a, const LatestAccess *b)
{
    bool met = false;
    for (uint32_t i = 0; i < a->count; i++)
        for (uint32_t k = 0; k < b->count; k++)
            met |= a->words[i] == b->words[k];
    return met;
}

/* Each must lead from a store to a load that met it. One into a store would also claim that the
 * store cannot issue first and land later. Returns how many there are. */
static uint32_t assert_bound_orderings_met(Fixture *f, const Program *program, State *state)
{
    LatestAccess *latest = NEW_ARRAY(f->arena, LatestAccess, program->slots.count);
    RunStats stats;
    if (!simulate(f->arena, program, state, &(Observer){latest, .slot = note_access},
                  &(Control){.limits[LIMIT_CYCLES] = 5000}, &stats, diags_new(f->arena)))
        return 0;
    ScheduledRegions regions = survey_of(f, program, stats.executions).regions;
    uint32_t orderings = 0;
    for (const ScheduledRegion *region = regions.items; region < regions.items + regions.count;
         region++) {
        const Graph *graph = region->essential;
        for (uint32_t i = 0; region->executions && i < graph->edges.count; i++) {
            Edge edge = graph->edges.items[i];
            if (edge.kind == EDGE_VALUE)
                continue;
            /* The reader numbers the origins as it does the slots. */
            assert_true(edge.distance == 0 &&
                        accesses_met(&latest[graph->nodes.items[edge.from].origin],
                                     &latest[graph->nodes.items[edge.to].origin]));
            assert_true(op_is(graph->nodes.items[edge.from].op, OPF_STORES));
            assert_true(op_is(graph->nodes.items[edge.to].op, OPF_LOADS));
            orderings++;
        }
    }
    return orderings;
}

static void bounds_order_only_accesses_that_meet(void **state)
{
    Fixture *f = *state;
    uint32_t orderings = 0;
    for (uint64_t seed = 0; seed < 2 * (uint64_t)SEEDS; seed++) {
        Random random = {seed};
        const Program *program = pointer_program(f, &random, 1 + random_below(&random, 6));
        orderings += assert_bound_orderings_met(f, program, small_numbers(f, program, &random));
    }
    assert_true(orderings > 50);
}

static void a_pointer_in_flight_is_two_pointers(void **state)
{
    Fixture *f = *state;
    const Program *program =
        test_program(f, ".machine dsp\n.memory 8\n.data [0] = 5\n$0 = load [0] | jump on\non:\n"
                        "$1 = add $0, 0\nnop\nnop\nnop\nstore [$1], $2\nnop\n$3 = load [$0]\n"
                        "store [$0], $2\nnop\n$4 = load [$0]\n");
    assert_int_equal(assert_bound_orderings_met(f, program, program_start(f->arena, program)), 1);
}

/* The cycles of what --repack makes of the result's program. */
static uint64_t job_cycles(Fixture *f, const Job *job, Result *result)
{
    RunStats run;
    assert_non_null(try_run(f, result->program, result->before, &run));
    assert_ok(f, read_claims(f->arena, job, result, f->diags) &&
                     repack_result(f->arena, job, &run, result, f->diags));
    return run.cycles - assert_equivalent(f, result->original, result->program, result->before, 0);
}

/* Returns the cycles without trust. */
static uint64_t assert_trust_gains_if_used(Fixture *f, Job job, const Result *given,
                                           uint32_t *gains)
{
    Result proven = *given, trusting = *given;
    uint64_t proven_cycles = job_cycles(f, &job, &proven);
    job.trust_addresses = true;
    uint64_t trusting_cycles = job_cycles(f, &job, &trusting);
    assert_int_equal(trusting_cycles + proven.repacking.trust_saves, proven_cycles);
    assert_int_equal(trusting.repacking.trusted, trusting_cycles < proven_cycles);
    *gains += trusting.repacking.trusted;
    return proven_cycles;
}

static void trust_and_claims_are_used_only_where_they_gain(void **state)
{
    static const char *fixed[] = {"0..5"}, *regions[] = {"0..7", "8..199"};
    const Job plain = {0}, claiming = {.fixed = {fixed, 1, 1}, .regions = {regions, 2, 2}};
    uint32_t gains = 0;
    for (uint64_t seed = 0; seed < SEEDS / 4; seed++) {
        Fixture own = {arena_child(((Fixture *)*state)->arena), ((Fixture *)*state)->diags},
                *f = &own;
        Random random = {seed};
        const Program *program = pointer_program(f, &random, 1 + random_below(&random, 2));
        const Result given = {.machine = program->machine,
                              .program = program,
                              .before = small_numbers(f, program, &random)};
        if (try_run(f, program, given.before, &(RunStats){0}))
            assert_true(assert_trust_gains_if_used(f, claiming, &given, &gains) <=
                        assert_trust_gains_if_used(f, plain, &given, &gains));
        arena_free(own.arena);
    }
    assert_true(gains > 20);
}

/* The second block's load is ready long before the chain, so it may as well follow the store. */
static void a_block_that_gains_nothing_keeps_its_order(void **state)
{
    Fixture *f = *state;
    const Program *program =
        test_program(f, ".memory 9\n" WIDE "store [$0], $5\n$2 = load [$1]\nstore [7], $2\n"
                        "wait:\ncond_jump $9, wait\n$6 = add $6, 1\nstore [$3], $6\n$2 = load "
                        "[$4]\n$6 = add $6, $6\n$6 = add $6, $6\n"
                        "$6 = add $6, $6\n$6 = add $6, $2\nstore [8], $6\n");
    State *before = program_start(f->arena, program);
    before->scratch[1] = before->scratch[4] = 1;
    Repacked result = repacked(
        f, program, (RepackOptions){.trusted = addresses_seen(f->arena, program, before, NULL)});
    assert_true(result.trusted);
    before->scratch[3] = 1;
    assert_equivalent(f, program, result.program, before, 0);
}

static void assert_idle_adds_up(Fixture *f, const ScheduledRegion *region)
{
    const Machine *machine = region->graph->machine;
    const Idle *idle = region_idle(f->arena, region);
    for (uint32_t e = 0; e < machine->engine_count; e++) {
        uint64_t total = 0;
        for (IdleCause cause = 0; cause < IDLE_CAUSES; cause++)
            total += idle[e].slots[cause];
        for (uint32_t v = 0; v < region->graph->nodes.count; v++)
            if (node_engine(region->graph, region->choice, v) == e)
                total += MIN(region->graph->nodes.items[v].hold, region->length - region->cycle[v]);
        assert_int_equal(total, (uint64_t)region->length * machine->engines[e].slots);
    }
}

/* That graph lacks the block's jump if a re-pack can do without it. */
static void assert_keeps_essential_graph(Fixture *f, const ScheduledRegion *region)
{
    uint32_t count = region->graph->nodes.count, kept = 0;
    uint32_t *cycle = NEW_ARRAY(f->arena, uint32_t, count);
    uint8_t *choice = NEW_ARRAY(f->arena, uint8_t, count);
    for (uint32_t v = 0; v < count; v++) {
        Op op = region->graph->nodes.items[v].op;
        if (kept == region->essential->nodes.count ||
            region->essential->nodes.items[kept].op != op) {
            assert_true(op_is(op, OPF_JUMPS));
            continue;
        }
        cycle[kept] = region->cycle[v];
        choice[kept++] = region->choice[v];
    }
    assert_ok(
        f, verify_graph_schedule(f->arena, region->essential, cycle, choice, region->ii, f->diags));
}

static void the_author_keeps_every_edge_and_bound(void **state)
{
    Fixture *f = *state;
    for (uint64_t seed = 0; seed < 100; seed++) {
        Random random = {seed};
        const Program *program =
            seed % 3 ? random_tangle(f, &random, seed % 2)
                     : random_raw_program(f, random_full_machine(f, &random), &random);
        RunStats stats;
        if (!try_run(f, program, random_raw_state(f, program, &random), &stats))
            continue;
        Survey survey = survey_of(f, program, stats.executions);
        assert_true(survey.scratch_peak <= program->machine->scratch);
        for (uint32_t p = 0; p < survey.regions.count; p++) {
            const ScheduledRegion *region = &survey.regions.items[p];
            assert_ok(f, verify_graph_schedule(f->arena, region->graph, region->cycle,
                                               region->choice, 0, f->diags));
            assert_keeps_essential_graph(f, region);
            assert_true(region->lower_bound <= graph_length(region->graph, region->cycle));
            assert_idle_adds_up(f, region);
        }
    }
}

typedef struct {
    const Program *program;
    JumpPaths paths;
    uint32_t bundle; /* that ran last, or NONE */
} PathCheck;

static bool may_follow(const PathCheck *check, uint32_t from, uint32_t to)
{
    Words next = check->paths.bundles[from].next;
    bool found = check->paths.indirect && check->paths.bundles[from].turns;
    for (uint32_t i = 0; i < next.count; i++)
        found |= next.items[i] == to || (next.items[i] < check->program->bundles.count &&
                                         !bundle_slots(check->program, next.items[i]));
    return found;
}

/* Bundles without slots go unseen, so any step into one passes. */
static void check_step(void *context, const SlotEvent *event)
{
    PathCheck *check = context;
    if (event->slot != check->program->bundles.items[event->bundle].first_slot)
        return;
    assert_true(check->bundle == NONE || may_follow(check, check->bundle, event->bundle));
    check->bundle = event->bundle;
}

static void runs_follow_the_paths_and_go_through_whole_blocks(void **state)
{
    uint32_t overlapped = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Fixture own = {arena_child(((Fixture *)*state)->arena), NULL}, *f = &own;
        own.diags = diags_new(own.arena);
        Random random = {seed};
        Machine machine = *random_full_machine(f, &random);
        machine.delay_slots = random_below(&random, 5);
        const Program *program = random_raw_program(f, &machine, &random);
        PathCheck check = {program, jump_paths(f->arena, program), NONE};
        RunStats stats;
        bool ended = simulate(f->arena, program, random_raw_state(f, program, &random),
                              &(Observer){&check, .slot = check_step},
                              &(Control){.limits[LIMIT_CYCLES] = 2000}, &stats, f->diags);
        RawCfg raw = cfg_by_jumps(f->arena, program, ended ? stats.executions : NULL);
        const uint64_t *unavoidable = unavoidable_bundles(f->arena, program);
        for (uint32_t b = 0; ended && b < program->bundles.count; b++) {
            const RawBlock *bb = &raw.blocks[raw.block_of[b]];
            assert_int_equal(stats.executions[b], stats.executions[bb->first]);
            assert_true(stats.executions[b] >= unavoidable[b]);
            assert_true(bb->reachable || stats.executions[b] == 0);
            overlapped += bb->overlapped && stats.executions[b];
        }
        arena_free(own.arena);
    }
    assert_true(overlapped > SEEDS / 4);
}

static void delay_slots_are_filled(void **state)
{
    const char *loop = ".set delay_slots=2\ntop:\n$1 = load [$0]\n$1 = add $1, 1\nstore [$2], $1\n"
                       "$0 = sub $0, 1\ncond_jump $0, top\n";
    Fixture *f = *state;
    assert_int_equal(bundles_after(f, arena_printf(f->arena, "%snop\nnop\nstore [0], 1\n", loop)),
                     5);
    const Program *program =
        test_program(f, arena_printf(f->arena, ".memory 3\n.data $0 = 2\n%s", loop));
    Repacked result = repacked(f, program, (RepackOptions){.schedule.no_pipeline = true});
    assert_int_equal(
        assert_equivalent(f, program, result.program, program_start(f->arena, program), 0), 5);
}

/* The loop is shorter than its delay, and what comes before and after it is still re-packed. */
static void overlapping_jumps_stay_as_they_are(void **state)
{
    Fixture *f = *state;
    const Program *program = test_program(
        f, ".memory 4\n.set delay_slots=1\n$0 = const 9\n$1 = const 0\n$2 = const 3\njump top\n"
           "top:\n$1 = add $1, $2 | $0 = sub $0, 1 | cond_jump $3, top | $3 = lt 2, $0\nnop\n"
           "$4 = add $1, 1\n$5 = add $1, 2\n$4 = add $4, $5\nstore [0], $4\n");
    Repacked result = repacked(f, program, (RepackOptions){0});
    assert_int_equal(result.rigid_bundles, 3);
    State *before = program_start(f->arena, program);
    before->scratch[3] = 1;
    assert_int_equal(assert_equivalent(f, program, result.program, before, 0), 3);
}

static void a_slow_halt_does_not_lengthen_the_run(void **state)
{
    Fixture *f = *state;
    const Program *program = test_program(
        f,
        ".set delay_slots=1\n.set timing={store: 5, halt: 3}\n.memory 1\nnop\nstore [0], 7 | halt");
    assert_equivalent(f, program, repacked(f, program, (RepackOptions){0}).program,
                      program_start(f->arena, program), 0);
}

static void engines_are_chosen_afresh(void **state)
{
    Fixture *f = *state;
    Program *program = test_program(
        f, ".set engines={alu: {slots: 1, ops: [scalar]}, load: {ops: [load, scalar]}}\n"
           "$0 = add $0, 1\n$1 = add $1, 1\n");
    for (uint32_t i = 0; i < program->slots.count; i++)
        program->slots.items[i].pinned = true;
    const Program *packed = repacked(f, program, (RepackOptions){.kept_words = 2}).program;
    assert_int_equal(packed->bundles.count, 1);
    ScheduledRegion region = survey_of(f, packed, NULL).regions.items[0];
    for (uint32_t v = 0; v < 2; v++)
        assert_int_equal(node_engine(region.graph, region.choice, v),
                         slot_engine(packed, &packed->slots.items[v]));
    assert_int_not_equal(packed->slots.items[0].engine, packed->slots.items[1].engine);
}

static void each_block_has_its_terminator(void **state)
{
    Fixture *f = *state;
    const Program *program = test_program(f, "top:\n$0 = sub $0, 1\ncond_jump $0, top\njump "
                                             "on\nhalt\nmissing\non:\ncond_jump $1, top\n");
    const struct {
        Terminator terminator;
        bool reachable;
    } want[] = {
        {{TERMINATOR_BRANCH, 0, 1}, true},        {terminator_goto(4), true},
        {terminator_goto(CFG_EXIT), false},       {{TERMINATOR_TRAP, CFG_EXIT, CFG_EXIT}, false},
        {{TERMINATOR_BRANCH, 0, CFG_EXIT}, true},
    };
    RawCfg raw = cfg_by_jumps(f->arena, program, NULL);
    assert_int_equal(raw.cfg.count, COUNT_OF(want));
    for (uint32_t b = 0; b < raw.cfg.count; b++) {
        assert_int_equal(raw.cfg.items[b].kind, want[b].terminator.kind);
        assert_int_equal(raw.cfg.items[b].taken, want[b].terminator.taken);
        assert_int_equal(raw.cfg.items[b].otherwise, want[b].terminator.otherwise);
        assert_int_equal(raw.blocks[b].reachable, want[b].reachable);
    }
}

static void renaming_removes_false_dependences(void **state)
{
    const char *text = WIDE "$0 = load [0]\n$0 = add $0, 1\nstore [2], $0\n"
                            "$0 = load [1]\n$0 = add $0, 1\nstore [3], $0\n";
    assert_int_equal(bundles_after(*state, text), 3);
    const Program *program = test_program(*state, text);
    RepackOptions keeping = {.kept_words = program->machine->scratch};
    assert_int_equal(repacked(*state, program, keeping).program->bundles.count, 5);
}

static void memory_order_stays_unless_addresses_differ(void **state)
{
    const struct {
        const char *text;
        uint32_t bundles;
    } cases[] = {
        {WIDE "store [$0], $5\n$2 = load [$1]\nstore [$1 + 1], $2\n", 3},
        {WIDE "store [$1 + 2], $5\n$2 = load [$1]\nstore [$1 + 1], $2\n", 2},
        {WIDE "vstore [$1 - 3], $5\n$2 = load [$1]\nstore [$1 + 1], $2\n", 3},
        /* A range: the load stays below 8, or may reach it. */
        {WIDE "$1 = and $1, 7\n$5 = add $5, 1\nstore [8], $5\n$2 = load [$1]\nstore [9], $2\n", 3},
        {WIDE "$1 = and $1, 8\n$5 = add $5, 1\nstore [8], $5\n$2 = load [$1]\nstore [9], $2\n", 4},
        /* Each lane has a range of its own: lane 1 stays below 8, or may reach it. */
        {WIDE "$10 = const 7 | $11 = const 7\n$20 = vand $30, $10\n$5 = load [$20]\n"
              "store [8], $5\n$2 = load [$21]\nstore [16], $2\n",
         4},
        {WIDE "$10 = const 7 | $11 = const 15\n$20 = vand $30, $10\n$5 = load [$20]\n"
              "store [8], $5\n$2 = load [$21]\nstore [16], $2\n",
         6},
        /* A remainder: the store is even, and the load is odd or even. */
        {WIDE "$0 = shl $0, 1 | $1 = shl $1, 1\nstore [$0], $5\n$2 = load [$1 + 1]\n"
              "store [$1 + 1], $2\n",
         3},
        {WIDE "$0 = shl $0, 1 | $1 = shl $1, 1\nstore [$0], $5\n$2 = load [$1 + 2]\n"
              "store [$1 + 2], $2\n",
         4},
        /* Bytes: of one word but apart, or overlapping; and beside a word, or within it. */
        {BYTES "store8 [$1 + 1], $5\n$2 = load8 [$1]\nstore8 [$1 + 2], $2\n", 2},
        {BYTES "store8 [$1 + 1], $5\n$2 = load16 [$1]\nstore8 [$1 + 2], $2\n", 3},
        {BYTES "store8 [8], $5\n$2 = load [1]\nstore [0], $2\n", 2},
        {BYTES "store8 [7], $5\n$2 = load [1]\nstore [0], $2\n", 3},
        /* One base, loaded twice; but a store in between may have changed it. */
        {WIDE "$0 = load [0]\n$1 = load [0]\nstore [$0], $5\n$2 = load [$1 + 1]\n"
              "store [$1 + 2], $2\n",
         3},
        {WIDE "$0 = load [0]\nstore [$7], $5\n$1 = load [0]\n$5 = add $5, $1\nstore [$0], $5\n"
              "$2 = load [$1 + 1]\nstore [$1 + 2], $2\n",
         6},
        /* Set up in an earlier block, unless a branch may change it. */
        {WIDE ".set engines.alu.ops=[scalar,branch]\n"
              "$1 = add $0, 1 | cond_jump $9, on\n$1 = add $0, 0\non:\nstore [$0], $5\n"
              "$2 = load [$1]\nstore [$1], $2\n",
         5},
        {WIDE "a:\ncond_jump $9, a\n$1 = add $0, 1 | jump on\non:\nstore [$0], $5\n"
              "$2 = load [$1]\nstore [$1], $2\n",
         4},
        {WIDE "$1 = add $0, 1 | jump on\non:\nstore [$0], $5\n$2 = load [$1]\nstore [$1], $2\n", 3},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(bundles_after(*state, cases[i].text), cases[i].bundles);
}

static void a_slow_store_issues_before_an_earlier_load(void **state)
{
    Fixture *f = *state;
    const Program *program = test_program(
        f, ".memory 4\n.set timing.store.latency=10\n$0 = add $0, $0\n$0 = add $0, $0\n"
           "$0 = add $0, $0\n$1 = load [$0]\nstore [0], 5\n");
    Repacked result = repacked(f, program, (RepackOptions){.kept_words = 2});
    assert_int_equal(
        assert_equivalent(f, program, result.program, program_start(f->arena, program), 2), 4);
    assert_int_equal(survey_of(f, program, NULL).regions.items[0].lower_bound, 10);
}

static void a_pause_keeps_its_place_among_stores(void **state)
{
    const Program *program =
        test_program(*state, "[{\"load\": [[\"const\", 1, 1]]}, {\"store\": [[\"store\", 1, 1]]},"
                             "{\"flow\": [[\"pause\"]]}, {\"store\": [[\"store\", 0, 0]]}]");
    program = repacked(*state, program, (RepackOptions){0}).program;
    assert_int_equal(program->bundles.count, 3);
    assert_int_equal(program->bundles.items[1].slot_count, 2);
    assert_int_equal(bundle_slots(program, 2)->op, OP_STORE);
}

static void work_that_only_feeds_itself_is_dead(void **state)
{
    const Program *program = test_program(
        *state, "top:\n$1 = add $1, $1\n$0 = sub $0, 1\ncond_jump $0, top\nhalt\nstore [0], $1\n");
    Repacked result = repacked(*state, program, (RepackOptions){.schedule.no_pipeline = true});
    assert_int_equal(result.dead_ops, 2);
    assert_int_equal(result.program->bundles.count, 3);
}

static void a_counter_need_not_wait_for_its_readers(void **state)
{
    assert_int_equal(bundles_after(*state, "top:\n$1 = load [$0]\n$1 = add $1, 1\nstore [$0], $1\n"
                                           "$0 = add $0, 1\n$2 = lt $0, 9\ncond_jump $2, top\n"),
                     3);
}

static void results_in_flight_across_a_jump_stay(void **state)
{
    const Program *program =
        test_program(*state, ".machine dsp\ntop:\nstore [1], $1\nnop\nnop\nnop\nnop\nnop\n"
                             "$0 = sub $0, 1\n$1 = load [$0] | cond_jump $0, top\n");
    Repacked result = repacked(*state, program, (RepackOptions){0});
    assert_int_equal(result.rigid_bundles, 4);
    assert_int_equal(result.program->bundles.count, 5);
}

static void bounds_use_true_dependences_only(void **state)
{
    const struct {
        const char *text;
        uint32_t critical_path;
    } cases[] = {
        {"$0 = add $1, 1\n$1 = add $2, 1\n$2 = add $3, 1\n", 1},
        {"$0 = add $1, 1 | $1 = add $0, 1\n", 1},
        {"$0 = mul $1, $1\n$2 = add $1, 1\n$3 = add $2, 1 | $3 = add $1, 1\n$4 = add $3, 1\n", 2},
        {"store [$0], $5\n$2 = load [$1]\n", 1},
        {"store [$0], $5\n$2 = load [$0]\n", 2},
        {"store [$0], $5\nstore [$1], $5\n$2 = load [$0]\n", 1},
        {"$0 = add $1, 1\n$2 = or $0, $0 @copy\nfree\n$3 = add $2, 1\n", 2},
        {".machine dsp\n$0 = mul $1, $1\n$2 = add $0, 1\n", 3},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(first_region(*state, cases[i].text).bounds.critical_path.cycles,
                         cases[i].critical_path);
}

static void each_idle_slot_has_its_cause(void **state)
{
    Fixture *f = *state;
    const struct {
        const char *text;
        IdleCause cause;
    } cases[] = {
        {"$0 = add $1, 1\n$2 = load [$0]\n", IDLE_TRUE},
        {"$2 = add $1, 1\n$2 = load [$0]\n", IDLE_FALSE},
        {"store [$1], $1\n$2 = load [$0]\n", IDLE_MEMORY},
        {"$1 = add $1, 1\n$2 = load [$0]\n", IDLE_PLACED_LATER},
        {"$2 = load [$0]\n$1 = add $1, 1\n", IDLE_NO_WORK},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ScheduledRegion region = first_region(f, cases[i].text);
        uint32_t load = region.graph->machine->ops[OP_LOAD].engine;
        assert_int_equal(region_idle(f->arena, &region)[load].slots[cases[i].cause], 1);
    }
}

/* The splat lands with the load, on its result and on its pointer. */
static void a_write_waits_for_a_read_though_they_land_together(void **state)
{
    Fixture *f = *state;
    ScheduledRegion region = first_region(
        f, ".set timing.load.latency=3\n$8 = add $8, 1\n$0 = load [$1]\nnop\n$0 = splat $9\n");
    uint32_t valu = region.graph->machine->ops[OP_SPLAT].engine;
    assert_int_equal(region_idle(f->arena, &region)[valu].slots[IDLE_FALSE], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(random_programs_keep_their_results),
        TEST(accesses_that_may_meet_keep_their_order),
        TEST(bounds_order_only_accesses_that_meet),
        TEST(a_pointer_in_flight_is_two_pointers),
        TEST(trust_and_claims_are_used_only_where_they_gain),
        TEST(a_block_that_gains_nothing_keeps_its_order),
        TEST(the_author_keeps_every_edge_and_bound),
        TEST(runs_follow_the_paths_and_go_through_whole_blocks),
        TEST(delay_slots_are_filled),
        TEST(overlapping_jumps_stay_as_they_are),
        TEST(a_slow_halt_does_not_lengthen_the_run),
        TEST(engines_are_chosen_afresh),
        TEST(each_block_has_its_terminator),
        TEST(renaming_removes_false_dependences),
        TEST(memory_order_stays_unless_addresses_differ),
        TEST(a_slow_store_issues_before_an_earlier_load),
        TEST(a_pause_keeps_its_place_among_stores),
        TEST(work_that_only_feeds_itself_is_dead),
        TEST(a_counter_need_not_wait_for_its_readers),
        TEST(results_in_flight_across_a_jump_stay),
        TEST(bounds_use_true_dependences_only),
        TEST(each_idle_slot_has_its_cause),
        TEST(a_write_waits_for_a_read_though_they_land_together),
    };
    return RUN_TESTS(tests);
}
