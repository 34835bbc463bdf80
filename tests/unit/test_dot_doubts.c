/* What a DOT file says and the graph leaves out is never dropped without a word. */
#include "sched/graph/dot_read.h"
#include "sim/support/text.h"
#include "tests/support/machines.h"

static Graph *read_graph(Fixture *f, const char *text)
{
    return dot_read(f->arena, test_source(f, "g.dot", text),
                    (DotOptions){.machine = test_machine(f, "{extends: dsp}")}, f->diags);
}

static void doubtful_graphs_are_read_with_a_warning(void **state)
{
    static const char *const cases[][2] = {
        {"add -> mul [Latency=9]", "1:23: warning: attribute 'Latency' is unknown"},
        {"add [latnecy=9]", "did you mean 'latency'?"},
        {"add [delay=9]; mul [delay=2]", "(and 1 more like it)"},
        {"add [weight=9]", "did you mean 'latency'?"},
        {"add [operation=mul]", "did you mean 'op'?"},
        {"add [opcode=mul]", "has the opcode 'mul', which is ignored for its name"},
        {"a [label=add type=mul]", "has the type 'mul', which is ignored for its label"},
        {"a [engine=alu opcode=mul]", "which is ignored for its engine"},
        {"a [label=add opcode=mul]; b [opcode=or]", "label 'add', which is ignored for its opcode"},
        {"a [label=\"add then mul\"]", "is read as add, but its label also says 'mul'"},
        {"a [label=phi latency=2]; a -> add", "1:32: warning: this latency is ignored"},
        {"phi -> add [latency=2]", "this latency is ignored"},
        {"add -> mul [label=\"[consistent flow [2]!]\"]", "is not read as a latency"},
        {"add [stage=2]", "'stage' is unknown"},
        {"Loop=true; add", "did you mean 'loop'?"},
        {"add -> mul; latency=3", "'latency' has no effect on the graph"},
        {"subgraph s { graph [loop=true]; add }", "'loop' has no effect on a subgraph"},
        {"add [distance=1]", "'distance' has no effect on a node"},
        {"node [slots=\"a=1\"]; add", "'slots' has no effect on a node"},
        {"add -> {mul sub} [color=red][hold=2]", "'hold' has no effect on an edge"},
        {"{add mul} [latency=2]", "'latency' has no effect after braces"},
        {"add [latency=9]\nadd [latency=1]", "latency '9' is replaced by '1' on line 2"},
        {"a [label=mul]; a [label=add]", "label 'mul' is replaced by 'add'"},
        {"loop=true; add; loop=false", "loop 'true' is replaced by 'false'"},
        {"add -> mul [latency=9 latency=1]", "latency '9' ends up on no edge"},
        {"add; node [latency=9]", "the default latency '9' applies to no node"},
        {"add -> mul; edge [latency=9]", "the default latency '9' applies to no edge"},
        {"add -> sub; node [hold=2]; mul; add [color=red]", "'add' does not get the default hold"},
        {"add -> mul [key=k latency=9]; add -> mul [key=k latency=1]", "add -> mul is merged"},
        {"add; x [shape=plaintext label=MULT]", "node 'x' is left out"},
        {"x [style=invis]; add -> x -> mul", "node 'x' and its edges are left out"},
        {"add -> mul [style=invis]", "invisible, but still counts"},
        {"add -> mul [dir=back]", "the dependence is add -> mul"},
        {"add -> mul [label=3]", "is not read as a latency"},
        {"add -> mul [xlabel=\"4 cycles\"]", "is not read as a latency"},
        {"add -> mul [headlabel=3]", "is not read as a latency"},
        {"edge [taillabel=2]; add -> mul", "is not read as a latency"},
        {"a [op=mull engine=alu]", "'mull' is not an operation"},
        {"a [op=add label=mul]", "labelled 'mul', but its op is 'add'"},
        {"a [label=\"{load|x}\" engine=alu]", "takes 1 cycle on engine 'alu'"},
        {"", "the graph has no nodes"},
    };
    Fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(f, read_graph(f, arena_printf(f->arena, "digraph { %s }", cases[i][0])));
        assert_reported(f, cases[i][1]);
    }
}

static void a_strict_graph_merges_edges_as_graphviz_does(void **state)
{
    Fixture *f = *state;
    const Graph *g = read_graph(f, "strict digraph { {add sub} -> mul [latency=9];"
                                   "add -> mul [latency=2] }");
    assert_ok(f, g);
    assert_int_equal(g->edges.count, 2);
    assert_int_equal(g->edges.items[0].latency, 2);
    assert_int_equal(g->edges.items[1].latency, 9);
    assert_reported(f, "edge add -> mul is merged");
    assert_ok(f,
              read_graph(f, "strict digraph { loop=true; add -> mul; add -> mul [distance=1] }"));
    assert_reported(f, "edge add -> mul is merged");
}

static void a_graph_that_loses_every_node_is_refused(void **state)
{
    assert_null(read_graph(*state, "digraph { node [shape=plaintext]; 0; a [label=LOD] }"));
    assert_reported(*state, "node 'a' names 'LOD'");
}

static void clean_graphs_are_silent(void **state)
{
    static const char *const files[] = {
        "digraph { rankdir=LR; size=\"7,7\"; label=mine; add -> mul [weight=2 label=x name=4] };",
        "digraph { node [label=\"\\N\"]; subgraph cluster_a { label=one; add } add -> mul }",
        "digraph { loop=true; add -> mul; loop=true; add [latency=2]; add [latency=2] }",
        "digraph { node [latency=2]; add; { node [latency=3]; mul } sub; { rank=same; add mul } }",
        "digraph { node [latency=2]; add [latency=1]; x [style=invis]; x -> add [style=invis] }",
        "strict digraph { add -> mul [latency=2]; add -> mul [latency=2] }",
        "digraph { add -> mul [key=0 latency=2]; add -> mul [key=1 latency=1] }",
        "digraph { add:p:n -> subgraph s { mul sub } -> xor, or [latency=2] }",
    };
    Fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_ok(f, read_graph(f, files[i]) && f->diags->list.count == 0);
}

static void values_are_spelt_as_in_graphviz(void **state)
{
    Fixture *f = *state;
    Text text = {.arena = f->arena};
    text_puts(&text, "digraph { a [label=\"m\" + \"u\\\nl\" \"lat\" + \"ency\"=<7>] \xef\xbb\xbf\n"
                     "# 1 \"cpp\"\n b [op=add label=<");
    text_repeat(&text, "<b>a long table</b>\n", 2000);
    text_puts(&text, ">] }");
    const Graph *g = read_graph(f, text_string(&text));
    assert_ok(f, g && f->diags->list.count == 0);
    assert_int_equal(g->nodes.items[0].op, OP_MUL);
    assert_int_equal(g->nodes.items[0].latency, 7);
    assert_int_equal(g->nodes.items[1].op, OP_ADD);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(doubtful_graphs_are_read_with_a_warning),
        TEST(a_strict_graph_merges_edges_as_graphviz_does),
        TEST(a_graph_that_loses_every_node_is_refused),
        TEST(clean_graphs_are_silent),
        TEST(values_are_spelt_as_in_graphviz),
    };
    return RUN_TESTS(tests);
}
