#include <string.h>

#include "sched/bounds/bounds.h"
#include "sched/bounds/separations.h"
#include "sched/bounds/why.h"
#include "sched/bounds/windows.h"
#include "sched/graph/dot_read.h"
#include "sched/schedule/modulo.h"
#include "sched/verify/verify_schedule.h"
#include "tests/support/machines.h"
#include "tests/support/optimum.h"

static Graph *from_dot(Fixture *f, const char *text)
{
    Graph *g = dot_read(f->arena, test_source(f, "g.dot", text), (DotOptions){0}, f->diags);
    assert_ok(f, g);
    return g;
}

static const char *working(Fixture *f, Bounds bounds)
{
    const char *text = "";
    for (uint32_t i = 0; i < bounds.working.count; i++)
        text = arena_printf(f->arena, "%s%s\n", text, bounds.working.items[i]);
    return text;
}

static const char expression[] =
    "digraph { node [label=load] a b c d e f; node [label=add] s t y; node [label=mul] p q;"
    "w [label=store]; {a b} -> s; {c d} -> t; {s t} -> p; {e f} -> q; {p q} -> y -> w }";

static void the_textbook_example_is_explained(void **state)
{
    Fixture *f = *state;
    Bounds b = graph_bounds(f->arena, from_dot(f, expression), BOUNDS_FULL, NULL);
    assert_int_equal(b.critical_path.cycles, 5);
    assert_int_equal(b.resource.cycles, 6);
    assert_int_equal(b.tight.cycles, 9);
    assert_string_equal(b.tight.reason, "6 loads on 1 slot, then 3 more steps");
    assert_non_null(strstr(working(f, b), "e (load) -> q (mul) -> y (add) -> w (store)"));
    assert_non_null(strstr(working(f, b), "0 + 6 + 3 = 9 cycles."));
}

static void assert_bounds(Fixture *f, const char *dot, uint64_t resource, uint64_t quick,
                          uint64_t full)
{
    const Graph *g = from_dot(f, dot);
    assert_int_equal(graph_bounds(f->arena, g, BOUNDS_QUICK, NULL).resource.cycles, resource);
    assert_int_equal(graph_bounds(f->arena, g, BOUNDS_QUICK, NULL).tight.cycles, quick);
    assert_int_equal(graph_bounds(f->arena, g, BOUNDS_FULL, NULL).tight.cycles, full);
}

static void corner_cases_have_the_right_bounds(void **state)
{
    Fixture *f = *state;
    assert_bounds(f, "digraph {}", 0, 0, 0);
    assert_bounds(f, "digraph { slots=\"e=1\"; node [engine=e latency=0] a }", 0, 0, 0);
    /* The last hold outlasts the schedule. */
    assert_bounds(f, "digraph { slots=\"e=1\"; node [engine=e hold=5] a b }", 6, 6, 6);
    /* Three holds on two slots take two turns. */
    assert_bounds(f, "digraph { slots=\"e=2\"; node [engine=e hold=4 latency=4] a b c }", 6, 8, 8);
    /* Two phases, each limited by another engine. */
    assert_bounds(f,
                  "digraph { slots=\"x=1,y=1,z=1\"; node [engine=x] a b c; m [engine=z];"
                  "node [engine=y] d e f; {a b c} -> m -> {d e f} }",
                  3, 5, 7);
}

static int64_t interval_bound(const Graph *g)
{
    int64_t best = g->critical_path;
    const Node *nodes = g->nodes.items;
    for (uint32_t a = 0; a < g->nodes.count; a++) {
        for (uint32_t b = 0; b < g->nodes.count; b++) {
            int64_t tail = (int64_t)g->height[b] - nodes[b].hold;
            uint64_t work = 0;
            for (uint32_t v = 0; v < g->nodes.count; v++)
                if (nodes[v].engine == nodes[a].engine && g->head[v] >= g->head[a] &&
                    (int64_t)g->height[v] - nodes[v].hold >= tail)
                    work += nodes[v].hold;
            if (work)
                best = MAX(best, g->head[a] + (int64_t)ceil_div(work, graph_slots(g, a)) + tail);
        }
    }
    return best;
}

static void bounds_rise_in_order_and_never_pass_the_optimum(void **state)
{
    uint32_t stronger = 0;
    for (uint32_t seed = 0; seed < test_rounds(1000); seed++) {
        Fixture f = {arena_new(), ((Fixture *)*state)->diags};
        const Graph *g = small_graph(&f, &(Random){seed}, 8);
        Bounds quick = graph_bounds(f.arena, g, BOUNDS_QUICK, NULL);
        Bounds full = graph_bounds(f.arena, g, BOUNDS_FULL, NULL);
        assert_in_range(interval_bound(g), quick.resource.cycles, quick.tight.cycles);
        assert_true(full.tight.cycles >= quick.tight.cycles);
        if (full.tight.cycles && try_everything(&f, g, (uint32_t)full.tight.cycles - 1, 0))
            fail_msg("seed %u", seed);
        stronger += full.tight.cycles > quick.tight.cycles;
        arena_free(f.arena);
    }
    assert_true(stronger > 10);
}

/* However early the budget runs out, the windows still hold a schedule that was known to fit. */
static void windows_keep_every_schedule(void **state)
{
    for (uint32_t seed = 0; seed < test_rounds(200); seed++) {
        Fixture f = {arena_new(), ((Fixture *)*state)->diags};
        Random random = {seed};
        const Graph *g = tangled_graph(&f, &random, 5 + seed % 60, 0);
        const Schedule *s = schedule_graph(f.arena, g, &(ScheduleOptions){.seed = seed});
        Windows *w = windows_new(f.arena, g, NULL);
        assert_true(MAX(windows_worst_interval(w).interval.cycles, (int32_t)g->critical_path) >=
                    interval_bound(g));
        w->budget = 1 << random_below(&random, 18);
        windows_recurse(f.arena, w);
        assert_true(windows_probe(f.arena, w, (int32_t)s->length));
        for (uint32_t v = 0; v < g->nodes.count; v++)
            assert_in_range(s->cycle[v], w->margin[HEAD][v],
                            s->length - (uint32_t)w->margin[HEIGHT][v]);
        arena_free(f.arena);
    }
}

static void a_long_chain_of_diamonds_is_no_trouble(void **state)
{
    Fixture *f = *state;
    Graph *g = graph_on_engines(f, 1, 1, 1);
    uint32_t top = push_node(f, g, 0, 1, 1), diamonds = 20000;
    for (uint32_t i = 0; i < diamonds; i++, top += 3) {
        for (uint32_t k = 1; k <= 3; k++)
            push_node(f, g, 0, 1, 1);
        for (uint32_t k = 1; k <= 2; k++) {
            push_edge(f, g, top, top + k, 1, 0);
            push_edge(f, g, top + k, top + 3, 1, 0);
        }
    }
    assert_true(graph_finish(f->arena, g));
    assert_int_equal(graph_bounds(f->arena, g, BOUNDS_FULL, NULL).tight.cycles, 3 * diamonds + 1);
}

static void why_names_the_input_or_the_engine(void **state)
{
    Fixture *f = *state;
    const Graph *g = from_dot(f, "digraph { node [label=load] a b c; node [label=add] s t;"
                                 "{a b} -> s; a -> t }");
    const Why *all = schedule_why(f->arena, g, (uint32_t[]){0, 1, 2, 2, 3}, NULL, 0);
    static const char *const expected[] = {
        "a (load) issues in cycle 0: it waits for nothing.",
        "b (load) issues in cycle 1. It was ready in cycle 0, but the load engine was full in "
        "cycle 0.",
        "c (load) issues in cycle 2. It was ready in cycle 0, but the load engine was full in "
        "cycles 0 to 1.",
        "s (add) issues in cycle 2, as soon as it can: it needs the result of b (load), which "
        "issues in cycle 1 with latency 1.",
        "t (add) issues in cycle 3. It was ready in cycle 1 (it needs the result of a (load), "
        "which issues in cycle 0 with latency 1), but the scheduler passed over a free slot in "
        "cycle 1."};
    for (uint32_t v = 0; v < COUNT_OF(expected); v++)
        assert_string_equal(why_sentence(f->arena, g, all, v), expected[v]);
    assert_int_equal(all[1].slack, 0);
    assert_int_equal(all[1].total_slack, 1);
    assert_int_equal(all[2].slack, 1);
}

static bool fits_at(const Graph *g, const uint32_t *cycle, uint32_t ii, uint32_t v, uint32_t at)
{
    const Node *nodes = g->nodes.items;
    for (uint32_t t = at; t < at + nodes[v].hold; t++) {
        uint32_t taken = 0;
        for (uint32_t u = 0; u < g->nodes.count; u++)
            for (uint32_t k = 0, start = u == v ? at : cycle[u]; k < nodes[u].hold; k++)
                taken += nodes[u].engine == nodes[v].engine &&
                         (ii ? (start + k) % ii == t % ii : start + k == t);
        if (taken > graph_slots(g, v))
            return false;
    }
    return true;
}

static void why_finds_the_first_free_slot(void **state)
{
    Fixture *f = *state;
    for (uint32_t seed = 0; seed < 3000; seed++) {
        const Graph *g = tangled_graph(f, &(Random){seed}, 3 + seed % 12, seed % 2 * 3);
        ScheduleOptions options = {.scheduler = seed % 4 ? SCHEDULER_LIST : SCHEDULER_SERIAL};
        const LoopSchedule *loop = seed % 2 ? schedule_loop(f->arena, g, 1, &options) : NULL;
        const uint32_t *cycle = loop ? loop->cycle : schedule_graph(f->arena, g, &options)->cycle;
        uint32_t ii = loop ? loop->ii : 0;
        const Why *all = schedule_why(f->arena, g, cycle, NULL, ii);
        for (uint32_t v = 0; v < g->nodes.count; v++) {
            uint32_t first = all[v].ready;
            while (!fits_at(g, cycle, ii, v, first))
                first++;
            assert_int_equal(all[v].free_cycle, first);
        }
    }
}

static const char SHARING[] =
    "{name: sharing, lanes: 1, scratch: 64, issue: 3, resources: {port: 1}, engines: {"
    "L: {slots: 1, ops: [add, lt, div]}, S: {slots: 1, ops: [add, shl, div]},"
    "M: {slots: 2, ops: [mul, load]}, D: {slots: 4, ops: [sub]}},"
    "timing: {div: {latency: 4, hold: 4}, mul: {latency: 3, uses: {port: [2]}},"
    "load: {uses: {port: [0, 4]}}}}";

static Graph *shared_dot(Fixture *f, const char *text)
{
    Graph *g = dot_read(f->arena, test_source(f, "g.dot", text),
                        (DotOptions){.machine = test_machine(f, SHARING)}, f->diags);
    assert_ok(f, g);
    return g;
}

static void a_bound_names_its_pool(void **state)
{
    Fixture *f = *state;
    static const struct {
        const char *text, *pool, *reason;
        uint32_t cycles;
    } cases[] = {
        {"digraph { lt; node [label=add] a b c; d [label=shl] }", "L or S",
         "5 operations on L or S, 2 slots", 3},
        {"digraph { node [label=sub] a b c d }", "issue", "4 operations at an issue width of 3", 2},
        {"digraph { node [label=mul] a b }", "port", "2 steps, then 2 operations on port, 1 unit",
         4},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Bounds bounds = graph_bounds(f->arena, shared_dot(f, cases[i].text), BOUNDS_FULL, NULL);
        assert_string_equal(bounds.pool->name, cases[i].pool);
        assert_string_equal(bounds.tight.reason, cases[i].reason);
        assert_int_equal(bounds.tight.cycles, cases[i].cycles);
    }
}

static void uses_that_wrap_raise_the_ii(void **state)
{
    Fixture *f = *state;
    const Graph *load = shared_dot(f, "digraph { loop=true; load }");
    LoopBounds bounds = loop_bounds(f->arena, load);
    assert_int_equal(bounds.resource_ii, 3);
    assert_string_equal(bounds.pool->name, "port");
    Components components = find_components(f->arena, load);
    assert_true(ii_refuted(f->arena, &components, 4, &(int64_t){1000}));
    bounds = loop_bounds(f->arena, shared_dot(f, "digraph { loop=true; node [label=div] a b c }"));
    assert_int_equal(bounds.resource_ii, 8);
    assert_string_equal(bounds.pool->name, "L or S");
}

static Graph *with_negative_latencies(Fixture *f, Random *random, Graph *g)
{
    g->binding_leads = true;
    return add_leads(f, random, g);
}

static void bounds_on_pools_never_pass_the_optimum(void **state)
{
    uint32_t met = 0, rounds = test_rounds(1000);
    for (uint32_t seed = 0; seed < rounds; seed++) {
        Fixture f = {arena_new(), ((Fixture *)*state)->diags};
        Random random = {seed};
        Graph *g = seed % 8 ? small_shared_graph(&f, &random, 7) : small_graph(&f, &random, 7);
        if (seed % 4 == 0)
            g = with_negative_latencies(&f, &random, g);
        Bounds bounds = graph_bounds(f.arena, g, BOUNDS_FULL, NULL);
        uint32_t tight = (uint32_t)bounds.tight.cycles;
        assert_true(tight >= bounds.resource.cycles);
        if (tight && try_everything(&f, g, tight - 1, 0))
            fail_msg("seed %u", seed);
        met += try_everything(&f, g, tight, 0) != NULL;
        arena_free(f.arena);
    }
    assert_true(met > rounds / 4 * 3);
}

static void no_possible_ii_is_refuted(void **state)
{
    uint32_t refuted = 0;
    for (uint32_t seed = 0; seed < test_rounds(300); seed++) {
        Fixture f = {arena_new(), ((Fixture *)*state)->diags};
        Random random = {seed};
        Graph *g = share_resources(&f, &random, tangled_graph(&f, &random, 2 + seed % 4, seed % 3));
        if (seed % 5 == 0)
            g = with_negative_latencies(&f, &random, g);
        LoopBounds bounds = loop_bounds(f.arena, g);
        Components components = find_components(f.arena, g);
        uint32_t least = MAX(bounds.resource_ii, bounds.recurrence_ii);
        for (uint32_t ii = MAX(least, 3) - 2; ii < least + 2; ii++) {
            if (ii >= least && !ii_refuted(f.arena, &components, ii, &(int64_t){100000}))
                continue;
            refuted += ii >= least;
            if (ii_is_possible(&f, g, ii))
                fail_msg("seed %u, II %u", seed, ii);
        }
        arena_free(f.arena);
    }
    assert_true(refuted > 0);
}

static void every_scheduler_keeps_to_pools_and_negative_latencies(void **state)
{
    for (uint32_t seed = 0; seed < test_rounds(240); seed++) {
        Fixture f = {arena_new(), ((Fixture *)*state)->diags};
        Random random = {seed};
        bool loops = seed / 3 % 2;
        Graph *g = tangled_graph(&f, &random, 2 + seed % 23, loops ? 2 : 0);
        g = share_resources(&f, &random, g);
        if (seed / 6 % 2)
            g = with_negative_latencies(&f, &random, g);
        ScheduleOptions options = {.scheduler = (Scheduler)(seed % 3), .effort = 1, .seed = seed};
        const LoopSchedule *loop = loops ? schedule_loop(f.arena, g, 1, &options) : NULL;
        const Schedule *block = loops ? NULL : schedule_graph(f.arena, g, &options);
        assert_ok(&f, loop || block);
        const uint32_t *cycle = loop ? loop->cycle : block->cycle;
        const uint8_t *choice = loop ? loop->choice : block->choice;
        uint32_t ii = loop ? loop->ii : 0;
        assert_choices_hold(&f, g, cycle, choice, ii);
        assert_ok(&f, verify_graph_schedule(f.arena, g, cycle, choice, ii, f.diags));
        assert_true(loop || block->lower_bound <= block->length);
        const Why *all = schedule_why(f.arena, g, cycle, choice, ii);
        for (uint32_t v = 0; v < g->nodes.count; v++)
            assert_in_range(all[v].free_cycle, all[v].ready, cycle[v]);
        arena_free(f.arena);
    }
}

static void why_names_the_pool_or_the_resource(void **state)
{
    Fixture *f = *state;
    const Graph *g = shared_dot(f, "digraph { lt; shl; add; node [label=mul] m n }");
    const uint32_t cycle[] = {0, 0, 1, 0, 1};
    const Why *all = schedule_why(f->arena, g, cycle, (uint8_t[5]){0}, 0);
    assert_string_equal(why_sentence(f->arena, g, all, 2),
                        "add (add) issues in cycle 1. It was ready in cycle 0, but it found no "
                        "room on L or S in cycle 0.");
    assert_string_equal(all[4].blocked_by, "port");
}

static void the_verifier_counts_choices_issue_and_uses(void **state)
{
    Fixture *f = *state;
    const Graph *g = shared_dot(f, "digraph { lt; add; node [label=mul] m n }");
    static const struct {
        uint32_t cycle[4], ii;
        uint8_t add_choice;
        const char *fault;
    } cases[] = {
        {{0, 0, 0, 1}, 0, 1, NULL},      {{0, 0, 0, 1}, 0, 0, "'L'"},
        {{0, 0, 0, 1}, 0, 2, "none of"}, {{1, 1, 0, 0}, 0, 1, "'port'"},
        {{0, 0, 1, 3}, 2, 1, "'port'"},  {{0, 0, 1, 2}, 2, 1, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint8_t choice[4] = {0, cases[i].add_choice};
        bool ok = verify_graph_schedule(f->arena, g, cases[i].cycle, choice, cases[i].ii, f->diags);
        assert_int_equal(ok, !cases[i].fault);
        assert_true(!cases[i].fault || strstr(LAST(&f->diags->list).message, cases[i].fault));
    }
    g = shared_dot(f, "digraph { node [label=sub] a b c d }");
    assert_false(verify_graph_schedule(f->arena, g, (uint32_t[4]){0}, NULL, 0, f->diags));
    assert_non_null(strstr(LAST(&f->diags->list).message, "'issue'"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_textbook_example_is_explained),
        TEST(corner_cases_have_the_right_bounds),
        TEST(bounds_rise_in_order_and_never_pass_the_optimum),
        TEST(windows_keep_every_schedule),
        TEST(a_long_chain_of_diamonds_is_no_trouble),
        TEST(why_names_the_input_or_the_engine),
        TEST(why_finds_the_first_free_slot),
        TEST(a_bound_names_its_pool),
        TEST(uses_that_wrap_raise_the_ii),
        TEST(bounds_on_pools_never_pass_the_optimum),
        TEST(no_possible_ii_is_refuted),
        TEST(every_scheduler_keeps_to_pools_and_negative_latencies),
        TEST(why_names_the_pool_or_the_resource),
        TEST(the_verifier_counts_choices_issue_and_uses),
    };
    return RUN_TESTS(tests);
}
