/* --fixed and --region: what the address analysis makes of them, and that re-packs stay right. */
#include "sched/job/claims.h"
#include "sched/repack/repack.h"
#include "sched/verify/equivalence.h"
#include "tests/support/tangles.h"

enum { SEEDS = 800, HEADER = 4, AREA = 40, WORDS = 200, LINES = 28 };

#define WIDE ".memory 200\n.set engines.load.slots=4\n.set engines.store.slots=4\n"

/* The header points to four areas. */
static State *headed_memory(Fixture *f, const Program *program, Random *random)
{
    State *state = program_start(f->arena, program);
    for (uint32_t at = 0; at < WORDS; at++)
        state->memory[at] = at < HEADER ? HEADER + at * AREA : random_below(random, 8);
    return state;
}

static const Claims *claimed(Fixture *f, const Program *program, const State *before,
                             const char *fixed, const char *regions)
{
    Claims ranges = {.memory = before->memory};
    assert_ok(f,
              read_memory_ranges(f->arena, &program->layout, "fixed",
                                 split_at(f->arena, fixed, " "), &ranges.fixed, f->diags) &&
                  read_memory_ranges(f->arena, &program->layout, "region",
                                     split_at(f->arena, regions, " "), &ranges.regions, f->diags));
    return claims_on(f->arena, &ranges, program, addresses_seen(f->arena, program, before, NULL));
}

/* By slot. */
static const Address **slot_addresses(Fixture *f, const Program *program, const Claims *claims)
{
    RawCfg raw = cfg_by_flight(f->arena, program);
    const Flow *flows = flows_of(f->arena, &raw);
    const Address ***by_block = flow_addresses(f->arena, &raw, flows, claims);
    const Address **addresses = NEW_ARRAY(f->arena, const Address *, program->slots.count);
    for (uint32_t p = 0; p < raw.code_blocks; p++)
        for (uint32_t v = 0; v < flows[p].count; v++)
            addresses[flow_slot_index(&flows[p], v)] = by_block[p][v];
    return addresses;
}

/* $0 to $3 are pointers (P, Q), and $4 to $11 are data (A, B). $20 and $21 count loops down. */
static const Program *header_program(Fixture *f, Random *random)
{
    static const char *const forms[] = {
        "$P = load [H]",       "$P = load [H]",       "$P = add $P, N",     "$P = add $P, 1",
        "$P = add $Q, N",      "$A = load [$P + N]",  "$A = load [$P]",     "store [$P + N], $A",
        "store [$P], $A",      "store [$P + N], N",   "$A = and $B, 7",     "$A = add $A, $B",
        "$A = vload [$P + N]", "vstore [$P + N], $A", "$A = load [H + 44]", "store [N + 44], $A",
        "$0 = vload [0]",      "$P = add $Q, $A",     "$P = shr $Q, 1",     "store [H], $P",
        "$A = load [$B]",      "store8 [$P], $A"};
    uint32_t delay = random_below(random, 4) == 0, rare = random_below(random, 6);
    Text text = {.arena = f->arena};
    text_printf(&text, WIDE ".set delay_slots=%u\n.set timing.load.latency=%u\n", delay,
                1 + (random_below(random, 5) == 0));
    text_puts(&text, ".set engines.narrow={slots: 2, ops: [bytes]}\n$0 = vload [0] | $20 = const 2 "
                     "| $21 = const 3\n");
    for (uint32_t line = 1; line < LINES; line++) {
        for (const char *c = forms[random_below(random, COUNT_OF(forms) - rare)]; *c; c++) {
            if (*c < 'A' || *c > 'Z')
                text_append(&text, c, 1);
            else
                text_printf(&text, "%u",
                            *c <= 'B' ? 4 + random_below(random, 5) : random_below(random, 4));
        }
        uint32_t counter = 20 + line / 20;
        if (line == 12 || line == 22)
            text_printf(&text, " | $%u = shr $%u, 1 | cond_jump $%u, %u", counter, counter, counter,
                        line - random_below(random, line == 12 ? 9 : 20));
        else if (random_below(random, 16) == 0)
            text_printf(&text, " | cond_jump $%u, %u", 4 + line % 5,
                        MIN(LINES, line + delay + 1 + random_below(random, 6)));
        text_puts(&text, "\n");
    }
    return test_program(f, text_string(&text));
}

static void assert_within(Fixture *f, const Program *program, const Address **addresses,
                          const State *before)
{
    const Seen *seen = addresses_seen(f->arena, program, before, NULL);
    uint32_t unit = program_uses(program, OPF_BYTES) ? 4 : 1;
    for (uint32_t i = 0; i < program->slots.count; i++)
        if (seen[i].low <= seen[i].high)
            assert_true(addresses[i]->low / unit <= seen[i].low &&
                        seen[i].high <= addresses[i]->high / unit);
}

/* Returns how many of the other inputs met the claims. */
static uint32_t try_other_inputs(Fixture *f, const Result *given, const Program *repacked,
                                 Random *random)
{
    const Address **addresses = slot_addresses(f, given->program, given->claims);
    uint32_t met = 0;
    for (int i = 0; i < 6; i++) {
        State *before = headed_memory(f, given->program, random);
        for (uint32_t at = 0; at < WORDS; at++) {
            if (memory_ranges_have(given->claims->fixed, at))
                before->memory[at] = given->before->memory[at];
            else if (at < HEADER && i % 2)
                before->memory[at] =
                    HEADER + random_below(random, 2) * AREA + random_below(random, 3);
        }
        const State *want = try_run(f, given->program, before, &(RunStats){0});
        if (!want || !claims_hold(f->arena, given, before, NULL, diags_new(f->arena)))
            continue;
        assert_within(f, given->program, addresses, before);
        const State *got = try_run(f, repacked, before, &(RunStats){0});
        assert_true(got && same_outcome(got, want, 0));
        met++;
    }
    return met;
}

static uint64_t cycles_of(Fixture *f, const Program *program, const State *before)
{
    RunStats stats;
    assert_non_null(try_run(f, program, before, &stats));
    return stats.cycles;
}

/* What a trusted block loads from fixed words must still be known in the blocks after it. */
static void assert_trust_passes_the_verifier(Fixture *f, const Result *given, RepackOptions options)
{
    options.trusted = addresses_seen(f->arena, given->program, given->before, NULL);
    assert_ok(f, repack_program(f->arena, given->program, &options, &(Repacked){0}, f->diags));
}

static void a_repack_is_right_for_every_input_that_meets_the_claims(void **state)
{
    static const char *const fixed[] = {"", "0..3", "0..3 44..47", "1 2"};
    static const char *const regions[] = {"", "4..43 44..83 84..123 124..199", "4..83 44..199",
                                          "0..5 6..45 46..199"};
    uint32_t gains = 0, pipelined = 0, met = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Fixture own = {arena_child(((Fixture *)*state)->arena), ((Fixture *)*state)->diags},
                *f = &own;
        Random random = {seed};
        Result given = {.program = header_program(f, &random)};
        given.before = headed_memory(f, given.program, &random);
        RunStats run;
        if (try_run(f, given.program, given.before, &run)) {
            given.claims =
                claimed(f, given.program, given.before, fixed[seed % 4], regions[seed / 4 % 4]);
            RepackOptions options = {.schedule.scheduler = SCHEDULER_LIST,
                                     .executions = run.executions};
            Repacked wary, bold;
            assert_ok(f, repack_program(f->arena, given.program, &options, &wary, f->diags));
            options.claims = given.claims;
            assert_trust_passes_the_verifier(f, &given, options);
            assert_ok(f, repack_program(f->arena, given.program, &options, &bold, f->diags));
            gains +=
                cycles_of(f, bold.program, given.before) < cycles_of(f, wary.program, given.before);
            pipelined += bold.pipelined_loops > wary.pipelined_loops;
            met += try_other_inputs(f, &given, bold.program, &random);
        }
        arena_free(own.arena);
    }
    assert_true(gains > SEEDS / 8 && pipelined > 0 && met > SEEDS);
}

/* The address of the last access, with the header fixed. */
static Address last_address(Fixture *f, const char *text, const char *regions)
{
    const Program *program = test_program(f, arena_printf(f->arena, WIDE "%s", text));
    const State *before = headed_memory(f, program, &(Random){1});
    const Address **addresses =
        slot_addresses(f, program, claimed(f, program, before, "0..3", regions));
    uint32_t slot = program->slots.count - 1;
    while (!addresses[slot])
        slot--;
    return *addresses[slot];
}

static void fixed_pointers_become_constants(void **state)
{
    static const char *const programs[] = {
        "$0 = load [1]\nstore [$0 + 2], 7\n",
        "$0 = vload [0]\n$4 = vadd $0, 2\nstore [$5], 7\n",
        "$0 = load [2]\n$0 = shr $0, 1\nstore [$0 + 4], 7\n",
        "$0 = load [1] | cond_jump $9, on\n$1 = const 1\non: store [$0 + 2], 7\n",
        "a: $0 = load [1] | cond_jump $9, b\nnop\nb: store [$0 + 2], 7 | cond_jump $9, a\n",
        "store [0], 9\n$0 = load [1]\nstore [$0 + 2], 7\n"};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        Address address = last_address(*state, programs[i], "");
        assert_true(address.low == 46 && address.high == 46);
    }
}

static void a_store_that_may_hit_a_fixed_word_ends_its_value(void **state)
{
    static const char *const programs[] = {
        "store [1], 9\n$0 = load [1]\n$2 = load [$0]\n",
        "$1 = load [50]\nstore [$1 + 8], 9\n$0 = load [1]\n$2 = load [$0]\n",
        "top: $0 = load [1]\n$2 = load [$0]\nstore [1], 9 | cond_jump $9, top\n$2 = load [$0]\n"};
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        assert_int_equal(last_address(*state, programs[i], "").high, UINT32_MAX);
    assert_int_equal(last_address(*state, programs[1], "8..43").high, 44);
}

static void pointers_that_step_together_stay_comparable(void **state)
{
    Address address = last_address(
        *state, "$0 = load [1]\ntop: store [$0], 1 | $0 = add $0, 2 | cond_jump $9, top\n", "");
    assert_true(address.symbol == 0 && address.offset == 44 && address.stride == 2 &&
                address.steady);
    address =
        last_address(*state, "top: $0 = load [60]\nstore [$0 + 8], 1 | cond_jump $9, top\n", "");
    assert_false(address.steady);
}

/* Whether the verifier lets the second and third lines change places. */
static bool may_swap(Fixture *f, const char *lines[3], const char *fixed, const char *regions)
{
    const char *form = WIDE "%s\n%s\n%s\nstore [199], $5\n";
    const Program *old =
        test_program(f, arena_printf(f->arena, form, lines[0], lines[1], lines[2]));
    Program *new = COPY_ARRAY(f->arena, old, 1);
    new->slots.items = COPY_ARRAY(f->arena, old->slots.items, old->slots.count);
    new->slots.items[1] = old->slots.items[2];
    new->slots.items[2] = old->slots.items[1];
    Equivalence claim = {{old, new},
                         &(Match){{0, 0}, .agreed = (uint64_t[]){0}},
                         1,
                         .promised =
                             claimed(f, old, headed_memory(f, old, &(Random){1}), fixed, regions)};
    return verify_equivalence(f->arena, &claim, diags_new(f->arena));
}

static void the_verifier_allows_only_what_the_claims_do(void **state)
{
    const char *lines[] = {"$0 = vload [0]", "store [$1], 7", "$5 = load [$2]"};
    assert_false(may_swap(*state, lines, "", ""));
    assert_true(may_swap(*state, lines, "1..2", ""));
    assert_false(may_swap(*state, lines, "0 3", ""));
    assert_true(may_swap(*state, lines, "", "44..83 84..123"));
    assert_false(may_swap(*state, lines, "", "44..123"));
    assert_false(may_swap(*state, lines, "", "44..83"));
    lines[2] = "$5 = load [$2 + 9]";
    assert_false(may_swap(*state, lines, "", "44..123"));
    lines[2] = "$5 = load [$0 + 40]";
    assert_false(may_swap(*state, lines, "0..3", "44..83"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_repack_is_right_for_every_input_that_meets_the_claims),
        TEST(fixed_pointers_become_constants),
        TEST(a_store_that_may_hit_a_fixed_word_ends_its_value),
        TEST(pointers_that_step_together_stay_comparable),
        TEST(the_verifier_allows_only_what_the_claims_do),
    };
    return RUN_TESTS(tests);
}
