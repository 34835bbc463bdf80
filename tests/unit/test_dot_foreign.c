/* Graphs in the styles of other tools: which operations are found, and how they are joined. */
#include <string.h>

#include "sched/graph/dot_read.h"
#include "sim/support/random.h"
#include "sim/support/text.h"
#include "tests/support/machines.h"

static Graph *read_on(Fixture *f, const char *body, const char *machine, Assumptions *inferring)
{
    diags_truncate(f->diags, 0);
    DotOptions options = {test_machine(f, machine), "dsp", .infer_distances = inferring != NULL,
                          .assumed = inferring};
    return dot_read(f->arena,
                    test_source(f, "g.dot", arena_printf(f->arena, "digraph { %s }", body)),
                    options, f->diags);
}

static const char *with_aliases(Fixture *f, const char *aliases)
{
    return arena_printf(f->arena, "{extends: dsp, aliases: {%s}}", aliases);
}

static const char *operations_text(Fixture *f, const Graph *g)
{
    assert_ok(f, g);
    Text text = {.arena = f->arena};
    for (uint32_t v = 0; v < g->nodes.count; v++) {
        Op op = g->nodes.items[v].op;
        text_printf(&text, "%s%s", v ? " " : "", op == OP_NONE ? "?" : op_name(g->machine, op));
    }
    return text_string(&text);
}

/* "a>b:3" is an edge of latency 3, and "+1" its distance. */
static const char *edges_text(Fixture *f, const Graph *g)
{
    assert_ok(f, g);
    Text text = {.arena = f->arena};
    for (const Edge *e = g->edges.items; e < g->edges.items + g->edges.count; e++) {
        text_printf(&text, "%s%s>%s:%u", text.size ? " " : "", g->nodes.items[e->from].name,
                    g->nodes.items[e->to].name, e->latency);
        if (e->distance)
            text_printf(&text, "+%u", e->distance);
    }
    return text_string(&text);
}

static void assert_operations(Fixture *f, const char *body, const char *aliases, const char *ops)
{
    assert_string_equal(operations_text(f, read_on(f, body, with_aliases(f, aliases), NULL)), ops);
}

static void exact_names_are_read_without_a_word(void **state)
{
    static const char *const cases[][2] = {
        {"a [opcode=mul]; b [type=LOAD]; c [type=op opcode=sub]", "mul load sub"},
        {"a [label=\"{add}\"]; b [shape=record label=\"<in> mul\"]", "add mul"},
        {"a [label=<<b>m</b>ul>]; b [label=\"load\\l\"]; c [label=<&#97;dd>]", "mul load add"},
        {"node [shape=plaintext]; a [label=<<table><tr><td>div</td></tr></table>>]", "div"},
        {"a [label=\"%add = mul nsw i32 %sub, 3\"]; b [label=\"store i32 1, ptr %p\"]",
         "mul store"},
        {"a [label=\"%1\xc2\xa0=\xc2\xa0sub\xc2\xa0i32 %a, 1\"]", "sub"},
        {"a [opcode=const label=\"{Load_0}\"]; load [opcode=fadd]", "const fadd"},
    };
    Fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_operations(f, cases[i][0], "", cases[i][1]);
        assert_int_equal(f->diags->list.count, 0);
    }
}

static void a_word_of_a_longer_label_is_read_and_reported(void **state)
{
    static const char *const cases[][2] = {
        {"label=\"mul x BB=body,\n1, ASAP=2\"", "mul"},
        {"label=\"Node 3\\nmul\"", "mul"},
        {"label=\"add: mul\"", "mul"},
        {"label=\"max = sub(a, b)\"", "sub"},
        {"label=\"(12) shl_3\"", "shl"},
        {"label=\"{add5|mul}\"", "mul"},
        {"label=\"{{<s0>0|<s1>1}|load\\<(x)\\>|t3|{<d0>i32}}\"", "load"},
        {"label=\"{SU:3|%5:gpr = MUL %add, %2}\"", "mul"},
        {"label=<<table><tr><td>x</td><td port=\"add\">div</td></tr></table>>", "div"},
        {"label=\"Spill C=4 Ins=STORE\"", "store"},
        {"label=load8", "load"},
        {"label=i5_load", "load"},
        {"label=\"arith.select\"", "select"},
        {"type=Operator op=mul_op", "mul"},
        {"type=i32 label=\"sub 4\"", "sub"},
    };
    Fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *body = arena_printf(f->arena, "b [opcode=or]; a [%s]", cases[i][0]);
        assert_operations(f, body, "", arena_printf(f->arena, "or %s", cases[i][1]));
        assert_reported(f, arena_printf(f->arena, "longer label or name: %s (1)", cases[i][1]));
    }
    assert_operations(f, "load1 -> mul2 -> Store_3", "", "load mul store");
}

static void doubtful_words_are_not_read(void **state)
{
    static const char *const labels[] = {"mul_add", "address", "foo max=3", "call add", "foo %add"};
    Fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        assert_null(read_on(f, arena_printf(f->arena, "a [label=\"%s\"]", labels[i]),
                            "{extends: dsp}", NULL));
}

static void llvm_names_become_the_closest_operations(void **state)
{
    Fixture *f = *state;
    assert_operations(f, "getelementptr; udiv; sdiv; lshr; ashr; icmp; br; sitofp; zext; phi", "",
                      "add div div shr sra lt cond_jump itof");
    assert_reported(f, "'sdiv' as div (1), 'lshr' as shr (1)");
    assert_string_equal(operations_text(f, read_on(f, "sdiv; udiv", "{extends: risc}", NULL)),
                        "sdiv div");
    assert_operations(f,
                      "a [label=\"%1 = icmp sgt i32 %a, 0\\n%2 = load <4 x i32>, ptr %p\\n"
                      "%3 = tail call float @llvm.fmuladd.f32(float %a)\\nbr label %next\"]",
                      "", "slt vload fmadd");
    assert_operations(f, "a [label=\"%1 = load i32, ptr %p\\nfence seq_cst\\nret i32 0\"]",
                      "fence: store", "load store jump_indirect");
    assert_operations(f, "phi -> zext -> const", "phi: select, const: none", "select");
}

static void patterns_and_the_default_come_after_names(void **state)
{
    Fixture *f = *state;
    assert_operations(f, "ldw; lsl; lt; LDX; foo", "'ld*': load, 'l*': shl, ldx: sub, '*': xor",
                      "load shl lt sub xor");
    assert_reported(f, "warning: unknown operations get the machine's default: 'foo' as xor (1)");
    assert_operations(f, "a [label=\"add x Unit=MEM\"]", "'*unit=mem*': load", "load");
    assert_reported(f, "patterns: '*unit=mem*' as load (1)");
    assert_operations(f, "a [label=\"n3: +\"]; b [label=\"x = sum << 2\"]; c",
                      "+: add, '<<': shl, default: mul", "add shl mul");
}

static void graphs_that_name_operations_exactly_keep_their_meaning(void **state)
{
    Fixture *f = *state;
    const char *signs = "'*': mul, '**': div, 'a*b': madd";
    assert_operations(f, "a [label=\"*\"]; b [label=\"**\"]; c [label=\"a*b\"]", signs,
                      "mul div madd");
    assert_int_equal(f->diags->list.count, 0);
    assert_null(read_on(f, "a [label=\"/\"]", with_aliases(f, signs), NULL));
    assert_operations(f, "a [label=add type=mul]; sub [opcode=div]", "", "add sub");
    assert_operations(f,
                      "add; a [engine=alu label=\"mul x\"]; b [engine=alu opcode=mul];"
                      "c [shape=plaintext label=\"mul stage\"]; d [shape=plaintext opcode=mul]",
                      "'mul*': div, default: div", "add ? ?");
}

static void a_table_is_a_node_unless_it_is_a_legend(void **state)
{
    assert_operations(*state,
                      "a [label=\"add 1\"]; node [shape=plaintext]; a -> b; 0 -> 1;"
                      "b [label=<<table><tr><td>mul</td></tr></table>>];"
                      "legend [label=<<table><tr><td>div</td></tr></table>>]",
                      "", "add mul");
}

static void edges_pass_through_what_is_no_operation(void **state)
{
    Fixture *f = *state;
    const Graph *g = read_on(f,
                             "loop=true; p [label=phi]; q [label=phi]; load -> zext -> mul;"
                             "mul -> p -> q -> p [distance=1]; p -> add; q -> mul",
                             "{extends: dsp}", NULL);
    assert_string_equal(edges_text(f, g), "load>mul:4 mul>add:3+1 mul>mul:3+2");
    assert_int_equal(read_on(f, "phi -> zext", "{extends: dsp}", NULL)->nodes.count, 0);
}

static void instructions_of_one_node_are_joined_by_their_values(void **state)
{
    Fixture *f = *state;
    Assumptions assumed = {0};
    const Graph *g = read_on(
        f,
        "node [shape=record]; r [label=\"{\\<kind:root\\>\\nroot\\n}\"]; r -> a "
        "[label=\"[rooted]\"];"
        "a [label=\"{\\<kind:pi-block\\>\\n %i = phi i64 [ 0, %entry ], [ %n, %body ]\\n"
        " %n = add i64 %i, 1\\n}\"];"
        "b [label=\"{ %p = getelementptr i32, ptr %a, i64 %i\\n %x = load i32, ptr %p\\n}\"];"
        "c [label=\"{ %y = mul i32 %k, 3\\n store i32 %y, ptr %q\\n}\"];"
        "a -> b [label=\"[def-use]\"]; b -> c [label=\"[anti [0|<]!]\"]",
        "{extends: dsp}", &assumed);
    assert_string_equal(edges_text(f, g), "%n>%n:1+1 %n>%p:1+1 %p>%x:1 %x>store.1:0 %y>store.1:3");
    assert_string_equal(back_edges_text(f->arena, &assumed, NONE), "%n -> %i");
}

static void a_pi_block_keeps_its_accesses_in_order(void **state)
{
    Fixture *f = *state;
    const Graph *g = read_on(f,
                             "a [label=\"{\\<kind:pi-block\\>\\n %x = load i32, ptr %p\\n"
                             " store i32 %x, ptr %q\\n %y = load i32, ptr %r\\n}\"]",
                             "{extends: dsp}", &(Assumptions){0});
    assert_string_equal(edges_text(f, g), "%x>store.1:4 %x>store.1:0 store.1>%x:1+1 store.1>%y:1 "
                                          "%y>store.1:0+1");
    assert_reported(f, "does not show which of its accesses meet");
}

static void the_edges_of_llc_run_backwards_and_those_of_a_cfg_are_refused(void **state)
{
    Fixture *f = *state;
    const char *body = "a [label=\"{load|t1}\"]; b [label=\"{add|t2}\"]; b -> a; label=";
    const Graph *g = read_on(f, arena_printf(f->arena, "%s\"isel input for f:entry\"", body),
                             "{extends: dsp}", NULL);
    assert_string_equal(edges_text(f, g), "a>b:4");
    assert_reported(f, "read backwards");
    assert_null(read_on(f, arena_printf(f->arena, "%s\"CFG for 'f' function\"", body),
                        "{extends: dsp}", NULL));
    assert_reported(f, "control-flow graph");
}

static void back_edges_are_chosen_as_a_compiler_would_draw_them(void **state)
{
    static const char *const cases[][2] = {
        {"a -> a", "a -> a"},
        {"a -> b -> c -> a; c -> b; a -> c", "c -> a, c -> b"},
        {"a; b; c; a -> c; a -> b -> c -> b; c -> a", "c -> a, c -> b"},
        {"a; b; p [label=phi]; b -> p -> a -> b; x -> p", "b -> p"},
        {"a; join [label=phi]; p [label=phi]; p -> a -> join -> p -> join", "join -> p"},
        {"p [label=phi]; q [label=phi]; a; {p q} -> a -> q -> p", "q -> p, a -> q"},
        {"a -> b [style=dashed]; b -> c -> a; c -> d [style=dashed]", "a -> b"},
        {"a -> b; b -> a [distance=0]", "a -> b"},
        {"a -> b -> c -> b; b -> a [distance=2]", "c -> b"},
        {"x; p [label=phi]; x -> p -> a", ""},
    };
    Fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Assumptions assumed = {0};
        const char *body = arena_printf(f->arena, "node [label=add]; %s", cases[i][0]);
        const Graph *g = read_on(f, body, "{extends: dsp}", &assumed);
        assert_ok(f, g);
        assert_string_equal(back_edges_text(f->arena, &assumed, NONE), cases[i][1]);
        assert_int_equal(g->loop, *cases[i][1] != 0);
    }
    assert_null(read_on(f, "add -> mul -> add [distance=0]", "{extends: dsp}", &(Assumptions){0}));
    assert_reported(f, "the edges form a cycle");
}

static void any_graph_becomes_a_loop(void **state)
{
    static const char *const labels[] = {"phi", "add", "mul", "zext"};
    Fixture *f = *state;
    for (uint64_t round = 0; round < 200; round++) {
        Random random = {round};
        Text body = {.arena = f->arena};
        uint32_t count = 1 + random_below(&random, 9);
        for (uint32_t v = 0; v < count; v++)
            text_printf(&body, "%u [label=%s];", v,
                        labels[random_below(&random, COUNT_OF(labels))]);
        for (uint32_t e = 0; e < 2 * count; e++) {
            text_printf(&body, "%u -> ", random_below(&random, count));
            text_printf(&body, "%u [style=%s];", random_below(&random, count),
                        e % 4 ? "bold" : "dashed");
        }
        assert_ok(f, read_on(f, text_string(&body), "{extends: dsp}", &(Assumptions){0}));
    }
}

static void the_printed_machine_file_mends_any_labels(void **state)
{
    static const char *const pieces[] = {"LOD",
                                         "foo",
                                         "Foo7",
                                         "x",
                                         "12",
                                         " ",
                                         " ",
                                         "\\n",
                                         "\n",
                                         "|",
                                         "{",
                                         "}",
                                         "<",
                                         ">",
                                         "<<",
                                         "*",
                                         "+",
                                         "'",
                                         "\\\"",
                                         ":",
                                         "=",
                                         " = ",
                                         "#",
                                         "%",
                                         "&",
                                         "-",
                                         ".",
                                         "_",
                                         ",",
                                         "é",
                                         "\xe2\x80\xa8",
                                         "\xc2\x85",
                                         "\t",
                                         "\1",
                                         "null",
                                         "default",
                                         "none",
                                         "add",
                                         "abs",
                                         "call",
                                         "load8",
                                         "%1 = ",
                                         "@f(",
                                         "<4 x "};
    static const char *const keys[] = {"label", "label", "opcode", "type", "shape=record label"};
    Fixture *f = *state;
    for (uint64_t round = 0; round < 300; round++) {
        Random random = {round};
        Text body = {.arena = f->arena};
        text_puts(&body, "unnamed;");
        for (uint32_t v = 0; v < 8; v++) {
            text_printf(&body, "n%u [%s=\"", v, keys[random_below(&random, COUNT_OF(keys))]);
            for (uint32_t k = random_below(&random, 5); k < 5; k++)
                text_puts(&body, pieces[random_below(&random, COUNT_OF(pieces))]);
            text_puts(&body, "\"];");
        }
        assert_null(read_on(f, text_string(&body), "{extends: dsp}", NULL));
        const char *file = strstr(diags_text(f->arena, f->diags), "\nextends: dsp\n");
        assert_non_null(file);
        if (!read_on(f, text_string(&body), file, NULL))
            fail_msg("%s%s%s", text_string(&body), file, diags_text(f->arena, f->diags));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(exact_names_are_read_without_a_word),
        TEST(a_word_of_a_longer_label_is_read_and_reported),
        TEST(doubtful_words_are_not_read),
        TEST(llvm_names_become_the_closest_operations),
        TEST(patterns_and_the_default_come_after_names),
        TEST(graphs_that_name_operations_exactly_keep_their_meaning),
        TEST(a_table_is_a_node_unless_it_is_a_legend),
        TEST(edges_pass_through_what_is_no_operation),
        TEST(instructions_of_one_node_are_joined_by_their_values),
        TEST(a_pi_block_keeps_its_accesses_in_order),
        TEST(the_edges_of_llc_run_backwards_and_those_of_a_cfg_are_refused),
        TEST(back_edges_are_chosen_as_a_compiler_would_draw_them),
        TEST(any_graph_becomes_a_loop),
        TEST(the_printed_machine_file_mends_any_labels),
    };
    return RUN_TESTS(tests);
}
