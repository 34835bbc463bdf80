#include <string.h>

#include "sched/graph/dot_read.h"
#include "sim/support/text.h"
#include "tests/support/machines.h"

static Graph *read_with(Fixture *f, const char *text, const char *machine, const char *setting)
{
    Strings settings = {&setting, setting != NULL, 0};
    return dot_read(f->arena, test_source(f, "g.dot", text),
                    (DotOptions){machine ? test_machine(f, machine) : NULL, .settings = settings},
                    f->diags);
}

static Graph *read_ok(Fixture *f, const char *text, const char *machine, const char *setting)
{
    Graph *g = read_with(f, text, machine, setting);
    assert_ok(f, g);
    return g;
}

static void labels_take_their_timing_from_the_machine(void **state)
{
    Fixture *f = *state;
    const Graph *g = read_ok(f,
                             "/* edges first */ digraph g {\n b -> a -> add [color=red];\n"
                             "a [label=\" Lod \"];\nb [label=DIV]; b -> add [latency=2] }",
                             "{extends: dsp, aliases: {LOD: load}}", NULL);
    assert_int_equal(g->nodes.count, 3);
    const Node *add = &g->nodes.items[0], *a = add + 1, *b = add + 2;
    assert_int_equal(add->op, OP_ADD);
    assert_string_equal(a->name, "a");
    assert_int_equal(a->op, OP_LOAD);
    assert_int_equal(a->line, 3);
    assert_int_equal(b->hold, 8);
    assert_int_equal(g->critical_path, 8 + 4 + 1);
}

static void slots_stand_in_for_a_machine(void **state)
{
    Fixture *f = *state;
    const Graph *g = read_ok(f,
                             "digraph { slots=\"x=2, alu = 1\"; loop=true; node [engine=x];"
                             "a [latency=0 hold=3 label=\"for\\npeople\" op=mul]; b;"
                             "c [engine=\"\" label=add]; a -> b; b -> a [distance=2 latency=5] }",
                             NULL, "engines.x.slots=7");
    assert_true(g->loop);
    assert_int_equal(graph_slots(g, 0), 7);
    assert_int_equal(graph_slots(g, 2), 1);
    assert_int_equal(g->nodes.items[0].op, OP_MUL);
    assert_int_equal(g->nodes.items[0].hold, 3);
    assert_int_equal(g->nodes.items[1].op, OP_NONE);
    assert_int_equal(g->edges.items[0].latency, 0);
    assert_int_equal(g->edges.items[1].latency, 5);
    assert_int_equal(g->edges.items[1].distance, 2);
}

static void rulers_are_skipped_but_plain_operations_are_not(void **state)
{
    Fixture *f = *state;
    const Graph *g = read_ok(f,
                             "digraph { node [shape=plaintext]; 0 -> 1; a [label=add];"
                             "x [style=invis shape=box]; x -> a [style=invis]; 1 -> a }",
                             NULL, NULL);
    assert_int_equal(g->nodes.count, 1);
    assert_int_equal(g->edges.count, 0);
    assert_reported(f, "node '0' and its edges are left out");
}

static void names_come_back_as_written(void **state)
{
    static const char *const names[] = {"first", "%add", "%3", "say \"hi\"", "a%b", "\1x", "é"};
    Fixture *f = *state;
    const Graph *g = read_ok(f,
                             "digraph { node [label=add]; first -> \"%add\" -> \"%3\";"
                             "\"say \\\"hi\\\"\" \"a%b\" \"\1x\" é -> \"%add\" }",
                             NULL, NULL);
    assert_int_equal(g->nodes.count, COUNT_OF(names));
    for (uint32_t v = 0; v < COUNT_OF(names); v++)
        assert_string_equal(g->nodes.items[v].name, names[v]);
}

static void only_the_first_graph_is_read(void **state)
{
    Fixture *f = *state;
    const Graph *g =
        read_ok(f, "digraph { { add } -> mul }\nstrict digraph b { loop=true; mul [Hold=2] a.b ",
                NULL, NULL);
    assert_true(g->nodes.count == 2 && g->edges.count == 1 && !g->loop);
    assert_int_equal(g->nodes.items[1].line, 1);
    assert_int_equal(f->diags->list.count, 1);
    assert_reported(f, "2:1: warning: the file has more than one graph");
}

static void words_that_graphviz_splits_keep_their_meaning(void **state)
{
    Fixture *f = *state;
    const Graph *g = read_ok(
        f, "digraph { node [label=add]; 2add -> 2mul -> n1.2 -> \"1e3\"; 1e3 }", NULL, NULL);
    assert_true(g->nodes.count == 4 && g->critical_path == 4);
    assert_string_equal(g->nodes.items[0].name, "2add");
    assert_reported(
        f, "1:29: warning: '2add' is read as one word, but Graphviz splits it (and 3 more");
    g = read_ok(f, "digraph { add [latency=3hold=2] }", NULL, NULL);
    assert_true(g->nodes.items[0].latency == 3 && g->nodes.items[0].hold == 2);
    assert_reported(f, "the number 3 runs into the next attribute");
}

static void the_last_value_wins_in_a_list_of_any_length(void **state)
{
    Fixture *f = *state;
    for (size_t count = 0; count < 40; count++) {
        Text text = {.arena = f->arena};
        text_puts(&text, "digraph { add -> mul [key=k ");
        text_repeat(&text, "latency=1 ", count);
        text_puts(&text, "latency=7] add [hold=2 ");
        text_repeat(&text, "color=red ", count);
        text_puts(&text, "latency=5][hold=3] mul [latency=9] }");
        const Graph *g = read_ok(f, text_string(&text), NULL, NULL);
        assert_int_equal(g->edges.items[0].latency, 7);
        assert_true(g->nodes.items[0].latency == 5 && g->nodes.items[0].hold == 3);
    }
}

/* A good file follows each bad one, since cgraph keeps state between files. */
static void bad_files_get_a_place_and_a_remedy(void **state)
{
    static const char *const cases[][2] = {
        {"", "g.dot:1:1: the file holds no graph"},
        {"// nothing\n", "holds no graph"},
        {"digraph {\n a -> ;\n}", "g.dot:2:7: unexpected ';'"},
        {"digraph { a -- b }", "write edges as a -> b"},
        {"digraph { add", "ends in the middle"},
        {"digraph { add } mul }", "1:17: unexpected 'mul' after the end"},
        {"digraph { add } graph [loop=true] mul }", "1:17: unexpected 'graph' after the end"},
        {"digraph { add } /* ", "1:17: this comment is never closed"},
        {"digraph { \"add }", "1:11: this string is never closed"},
        {"digraph { a.b }", "put it in double quotes"},
        {"digraph { add -mul }", "'-mul' is neither a name nor a number"},
        {"digraph { add [latency=2cycles] }", "not '2cycles'"},
        {"graph { a -- b }", "undirected, so it does not say which of 'a' and 'b'"},
        {"digraph {\n a [label=LOD] }", "2:11: node 'a' names 'LOD'"},
        {"digraph { a [label=LOD] }", "aliases:\n  LOD: load"},
        {"digraph { add -> b }", "1:18: node 'b' has no operation"},
        {"digraph { node [label=add] x -> a -> b -> c\nc -> a }", "2:1: the edges form a cycle: "
                                                                  "a -> b -> c -> a"},
        {"digraph { loop=true; add -> add }", "cycle: add -> add"},
        {"digraph { add -> mul [distance=1] }", "add loop=true"},
        {"digraph { add -> mul [latency=-65536] }", "1:31: the latency of edge add -> mul"},
        {"digraph { add [hold=0] }", "1:21: the hold of node 'add' must be a whole number from 1"},
        {"digraph { add [latency=1.5] }", "not '1.5'"},
        {"digraph { a [engine=lod] }", "did you mean 'load'?"},
        {"digraph { slots=\"e=0\"; a [engine=e] }", "engine 'e' has no slots"},
        {"digraph { slots=\"e\" }", "1:17: 'e' does not give an engine"},
        {"digraph { slots=\"e=1,e=2\" }", "listed twice"},
        {"digraph { loop=maybe }", "true or false"},
        {"digraph { gather }", "gather"},
    };
    Fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(read_with(f, cases[i][0], NULL, NULL));
        assert_reported(f, cases[i][1]);
        assert_int_equal(read_ok(f, "digraph { add -> mul }", NULL, NULL)->critical_path, 2);
    }
    assert_null(read_with(f, "digraph { slots=\"e=1\" }", NULL, "lanes=2"));
    assert_reported(f, "cannot set 'lanes'");
}

static void assert_too_large(Fixture *f, const char *start, const char *repeated, size_t times,
                             const char *message)
{
    Text text = {.arena = f->arena};
    text_puts(&text, start);
    text_repeat(&text, repeated, times);
    text_puts(&text, "} -> {");
    text_repeat(&text, repeated, times);
    text_puts(&text, "}}");
    assert_null(read_with(f, text_string(&text), NULL, NULL));
    assert_reported(f, message);
}

static void sizes_have_limits(void **state)
{
    assert_too_large(*state, "digraph ", "{", 100000, "levels of nesting");
    assert_too_large(*state, "digraph { ", "a", 20000, "this long");
    assert_too_large(*state, "digraph { {a ", "-> a ", 3000, "so many arrows");
    assert_too_large(*state, "digraph { {", "a ", 10000, "too many edges");
}

static void a_bar_gives_alternatives_unless_it_is_part_of_a_name(void **state)
{
    Fixture *f = *state;
    const Graph *g =
        read_ok(f,
                "digraph { slots=\"L=1,S=1,off=0,L|off=1\"; a [engine=\"S | L\" hold=2]"
                "b [engine=\"L|off\"] c [engine=\"off|S\"] }",
                NULL, NULL);
    assert_int_equal(node_class(g, 0)->count, 2);
    assert_int_equal(node_class(g, 0)->span, 2);
    assert_int_equal(node_class(g, 1)->engine, 3);
    assert_int_equal(node_class(g, 2)->engine, 1);
    assert_null(read_with(f, "digraph { a [engine=\"alu|\"] }", NULL, NULL));
    assert_null(read_with(f, "digraph { a [engine=\"alu|fpu\"] }", NULL, NULL));
}

static void own_slots_keep_what_the_machine_shares(void **state)
{
    Fixture *f = *state;
    const Graph *g = read_ok(
        f, "digraph { slots=\"x=1,alu=2\"; mul; a [label=mul engine=x] }",
        "{extends: toy, issue: 2, resources: {port: 1}, timing: {mul: {uses: {port: [2]}}}}", NULL);
    assert_int_equal(class_demand(node_class(g, 0), 1), 1);
    assert_string_equal(resource_name(g->machine, 2), "port");
    for (uint32_t v = 0; v < 2; v++) {
        assert_int_equal(class_demand(node_class(g, v), 2), v == 0);
        assert_int_equal(class_demand(node_class(g, v), issue_resource(g->machine)), 1);
    }
    g = read_ok(f, "digraph { slots=\"x=4\"; a [engine=x] }", NULL, "issue=3");
    assert_int_equal(resource_units(g->machine, issue_resource(g->machine)), 3);
}

static void a_negative_latency_shortens_the_chain(void **state)
{
    Fixture *f = *state;
    const Graph *g = read_ok(f, "digraph { node [label=mul]; a -> b; b -> c [latency=-2]; c -> d }",
                             "dsp", NULL);
    assert_int_equal(g->head[2], 1);
    assert_int_equal(g->critical_path, 7);
    assert_null(
        read_with(f, "digraph { add -> sub [latency=3]; sub -> add [latency=-5] }", NULL, NULL));
    assert_non_null(strstr(LAST(&f->diags->list).remedy, "deadline"));
}

static void words_that_now_name_operations_keep_their_meaning(void **state)
{
    Fixture *f = *state;
    const Graph *g = read_ok(f,
                             "digraph { a [label=fdiv engine=alu] b [label=abs engine=load]"
                             "c [label=fadd shape=plaintext] d [label=fdiv] }",
                             "dsp", NULL);
    assert_int_equal(g->nodes.count, 3);
    for (uint32_t v = 0; v < 3; v++) {
        assert_int_equal(g->nodes.items[v].latency, v == 2 ? 8 : 1);
        assert_int_equal(node_class(g, v)->hold, v == 2 ? 8 : 1);
    }
    g = read_ok(f, "digraph { a [label=fadd engine=fp] }",
                "{extends: toy, engines: {fp: {slots: 1, ops: [fadd]}}, timing: {fadd: 4}}", NULL);
    assert_int_equal(g->nodes.items[0].latency, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(labels_take_their_timing_from_the_machine),
        TEST(slots_stand_in_for_a_machine),
        TEST(rulers_are_skipped_but_plain_operations_are_not),
        TEST(names_come_back_as_written),
        TEST(only_the_first_graph_is_read),
        TEST(words_that_graphviz_splits_keep_their_meaning),
        TEST(the_last_value_wins_in_a_list_of_any_length),
        TEST(bad_files_get_a_place_and_a_remedy),
        TEST(sizes_have_limits),
        TEST(a_bar_gives_alternatives_unless_it_is_part_of_a_name),
        TEST(own_slots_keep_what_the_machine_shares),
        TEST(a_negative_latency_shortens_the_chain),
        TEST(words_that_now_name_operations_keep_their_meaning),
    };
    return RUN_TESTS(tests);
}
