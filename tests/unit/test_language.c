/* What kernels mean, and which operations they become. */
#include <string.h>

#include "tests/support/front_end.h"

static const char prelude[] = "in x[8], one, zero; out y[4];\n"
                              "setup { for i in 0..8 { x[i] = i; } one = 1; zero = 0; }\n";

/* `text` is the kernel block's statements, or else a whole file after the prelude. */
static const FrontRun *run_on(Fixture *f, const char *machine, const char *text)
{
    const char *file = strstr(text, "kernel")
                           ? arena_printf(f->arena, "%s%s", prelude, text)
                           : arena_printf(f->arena, "%skernel { %s }", prelude, text);
    const FrontRun *run =
        front_run(f, test_source(f, "test.vk", file), test_machine(f, machine), "", NULL);
    assert_ok(f, run != NULL);
    return run;
}

static const FrontRun *run(Fixture *f, const char *text)
{
    return run_on(f, "toy", text);
}

static const char *y_of(Fixture *f, const FrontRun *done)
{
    return buffer_text(f, kernel_layout(done->kernel), done->after, "y");
}

static void check_results(Fixture *f, const char *const (*cases)[2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *y = y_of(f, run(f, cases[i][0]));
        if (strcmp(y, cases[i][1]) != 0)
            fail_msg("%s\ngives %s, not %s", cases[i][0], y, cases[i][1]);
    }
}

/* Each is tried with a known a = 1 and with a run-time one. */
static void operators_bind_and_compute_as_documented(void **state)
{
    static const char *const cases[][2] = {{"a + 2 * 3", "7"},
                                           {"a << 2 + 1", "8"},
                                           {"a & 3 == 1", "1"},
                                           {"a | 2 ^ 3 & 5", "3"},
                                           {"9 - a - 2", "6"},
                                           {"-a < 1", "0"},
                                           {"slt(-a, 1)", "1"},
                                           {"~a", "-2"},
                                           {"!a + !!(a * 5)", "1"},
                                           {"a << 32", "0"},
                                           {"-a >> a + 40", "0"},
                                           {"sra(-8 * a, 99)", "-1"},
                                           {"a * 7 / 2 % 2", "1"},
                                           {"a * 4 && a * 2", "1"},
                                           {"a - 1 || a * 6", "1"},
                                           {"0 && 1 / (a - 1)", "0"},
                                           {"a || 1 / (a - 1)", "1"},
                                           {"a - 1 ? 5 : a ? 6 : 7", "6"},
                                           {"a >= 1", "1"},
                                           {"2 > a == 1", "1"},
                                           {"min(-a, 3) + max(a, 4)", "7"},
                                           {"madd(a, 3, 4)", "7"},
                                           {"0b1_01 + 0xF_f * a", "260"},
                                           {"cdiv(7 * a, 2)", "4"},
                                           {"select(a, 2, 3)", "2"},
                                           {"any(iota() == a) + 2 * all(iota() + a)", "3"},
                                           {"all(iota() * a)", "0"},
                                           {"a /* 1 */ + // 2\n 3", "4"}};
    Fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *text = arena_printf(f->arena, "let a = 1; y[0] = %s; a = one; y[1] = %s;",
                                        cases[i][0], cases[i][0]);
        const char *want = arena_printf(f->arena, "%s %s 0 0", cases[i][1], cases[i][1]);
        check_results(f, &(const char *const[2]){text, want}, 1);
    }
}

static void straight_code_has_its_meaning(void **state)
{
    static const char *const cases[][2] = {
        {"vstore(y, 0, vload(x, 3) * 2 + iota());", "6 9 12 15"},
        {"vstore(y, 0, x[7 - vload(x, 0) * 2]);", "7 5 3 1"},
        {"y[vload(x, 0) >> 1] = vload(x, 4);", "5 7 0 0"},
        {"let v = vload(x, 0); v[2] = 9; v[0] += one; vstore(y, 0, v);", "1 1 9 3"},
        {"vstore(y, 0, vec([one, 2, x[5], vload(x, 4)[3]]));", "1 2 5 7"},
        {"let a = [1, [2]], b = a; push(b[1], one); b[0] += 4; y[0] = a[0]; y[1] = len(a[1]);",
         "5 2 0 0"},
        {"let a = 1; { let a = a + 1; y[0] = a; } y[1] = a;", "2 1 0 0"},
        {"for i in 3..-1 step -2 { y[i] = i; } for i in 2..2 { y[0] = 9; }", "0 1 0 3"},
        {"for i in 0..9 { if i == 1 { continue; } if i == 3 { break; } y[i] = 7; }", "7 0 7 0"},
        {"let step = 2, out = 3, temp = 4; for i in 0..out step step { y[i] = temp; }", "4 0 4 0"},
        {"let a = [1], b = [2]; y[0] = (0 ? a : b)[0]; y[1] = (1 ? a : 0 ? b : a)[0];", "2 1 0 0"},
        {"let l = [3, 1, 2, 0]; sort(l); vstore(y, 0, vec(l));", "0 1 2 3"},
        {"kernel { y[0] = f(N); put(y, len(one)); } const N = 5;"
         "fn f(n) { if n == 0 { return one; } return n * f(n - 1); } fn put(b, i) { b[i] = 8; }",
         "120 8 0 0"},
        {"resident r[5]; kernel { vstore(r, 1, iota()); r[2] += 5; vstore(y, 0, vload(r, 1)); }",
         "0 6 2 3"},
    };
    check_results(*state, cases, COUNT_OF(cases));
}

static void masks_have_their_meaning(void **state)
{
    static const char *const cases[][2] = {
        {"let v = vload(x, 0), a = 5; if v == 1 { a = 6; } else if v > 2 { a = 7; } vstore(y, 0, "
         "a);",
         "5 6 5 7"},
        {"let v = vload(x, 0); if v { vstore(y, 0, 12 / v); }", "0 12 6 4"},
        {"let i = vload(x, 4) + 2; vstore(y, 0, i < 8 ? x[i] : 1);", "6 7 1 1"},
        {"if vload(x, 0) < 2 { vstore(y, 2, vload(x, 6)); }", "0 0 6 7"},
        {"if iota() > 0 { vstore(y, -1, vload(x, one - 2) + 1); }", "1 2 3 0"},
        {"let v = vload(x, 0); if v == 3 { y[0] = 1; } if v == 4 { y[1] = 1 / zero; }", "1 0 0 0"},
        {"if zero { y[99] = x[99] / 0; vstore(y, 0, 1); } else { y[1] = 2; }", "0 2 0 0"},
        {"let a = 0; if vload(x, 0) < 2 { a = 0; } y[0] = a[3] + 1;", "1 0 0 0"},
        {"if vload(x, 0) == 1 { let g = x[vload(x, 4)]; y[0] = g[0]; y[1] = g[1]; }", "0 5 0 0"},
        {"if vload(x, 0) < 2 { y[0] = any(iota() == 3); y[1] = all(iota() < 2); }", "0 1 0 0"},
        {"fn f(v) { let l = []; push(l, v); return l[0] + 1; }"
         "kernel { let v = vload(x, 0); vstore(y, 0, v & 1 ? f(v) : 0); }",
         "0 2 0 4"},
        {"resident r[4]; kernel { vstore(r, 0, 1); if vload(x, 0) & 1 { vstore(r, 0, 5); r[0] = 9; "
         "}"
         "vstore(y, 0, vload(r, 0)); }",
         "9 5 1 5"},
    };
    check_results(*state, cases, COUNT_OF(cases));
}

static void loops_have_their_meaning(void **state)
{
    static const char *const cases[][2] = {
        {"let a = 0, b = 1; loop i in 0..x[7] { let c = a + b; a = b; b = c; } y[0] = a;",
         "13 0 0 0"},
        {"let s = 1; loop i in 0..2 { s += vload(x, 4 * i); } vstore(y, 0, s);", "5 7 9 11"},
        {"loop i in one..-2 step -1 { y[i + 1] = i; } loop i in one..-5 { y[3] = 1; }", "-1 0 1 0"},
        {"loop i in 0x7ffffffd + zero..0x7fffffff step 5 { y[0] += 1; }", "1 0 0 0"},
        {"loop i in 0..4 { loop j in 0..i { y[i] += j + 1; } }", "0 1 3 6"},
        {"let k = 2; loop i in 0..3 { if 0 { k = 0; } y[i] = vload(x, 4)[k]; }", "6 6 6 0"},
        {"let v = vload(x, 0), n = 0; while v { v -= 1; n += 2; } vstore(y, 0, n);", "0 2 4 6"},
        {"let i = vload(x, 4); while i < 8 && x[i] != 6 { i += 1; } vstore(y, 0, i);", "6 6 6 8"},
        {"let v = x[3]; while v { v >>= iota() + 1; vstore(y, 0, vload(y, 0) + 1); }", "2 1 1 1"},
        {"let go = 1; while go { y[0] += 1; go = y[0] < 3; }", "3 0 0 0"},
        {"let v = iota(), n = 0; while v { v -= 1; n += 1; } y[n[3]] = n[2];", "0 0 0 2"},
        {"if vload(x, 0) > 9 { while one { y[0] = 1; } loop i in 0..1 << 30 { y[i] = 1; } }",
         "0 0 0 0"},
        {"resident r; kernel { r = 0; loop i in 0..3 { loop j in 0..2 { r += i; } } y[0] = r; }",
         "6 0 0 0"},
    };
    check_results(*state, cases, COUNT_OF(cases));
}

static void a_run_time_step_of_three_needs_no_division(void **state)
{
    const char *machine = "engines: {a: {slots: 1, ops: [add, sub, slt, le, load, store, branch]}}";
    const FrontRun *done = run_on(*state, machine, "loop i in zero..x[7] step 3 { y[0] += 1; }");
    assert_string_equal(y_of(*state, done), "3 0 0 0");
    for (uint32_t id = 0; id < done->code->insts.count; id++)
        assert_false(inst_is(&done->code->insts.items[id], OP_DIV));
}

static const char *operations(Fixture *f, const Code *code)
{
    Text text = {.arena = f->arena};
    for (uint32_t id = 0; id < code->insts.count; id++)
        if (code->insts.items[id].kind == INST_OP)
            text_printf(&text, "%s%s", text.size ? " " : "",
                        op_info[code->insts.items[id].op].name);
    return text_string(&text);
}

static void operations_are_as_written_and_draw_no_warning(void **state)
{
    static const char *const cases[][2] = {
        {"y[0] = 2 * one + 3 * 4;", "load mul add store"},
        {"let i = one, j = i + 1; y[j - 1] = x[2 + j];", "load load store"},
        {"let a = one, v = vload(x, 0); vstore(y, 0, v * a + a);",
         "load vload splat vmul vadd vstore"},
        {"let v = vload(x, 0); vstore(y, 0, v > 1 ? (v > 2 ? 1 : 2) : v / 2);",
         "vload vlt vlt vselect vdiv vselect vstore"},
        {"let a = 0; if one { a = x[2]; } else { a = x[3]; } y[0] = a;",
         "load load load select store"},
        {"y[0] = one < 2 && zero < 2;", "load lt load lt and store"},
        {"if iota() < 2 { vstore(y, 2, vload(x, 6)); }", "load load store store"},
        {"if one { y[0] = 1; }", "load select store"},
        {"resident r[4]; kernel { vstore(r, 0, vload(r, 0) + 1); }", "vadd"},
        {"loop i in 0..4 { y[i] = 1; } loop i in 4..4 { y[i] = 2; }", "store add sub"},
        {"", ""},
    };
    Fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(operations(f, run(f, cases[i][0])->code), cases[i][1]);
        assert_string_equal(diags_text(f->arena, f->diags), "");
    }
}

static void resident_words_stored_as_a_vector_are_carried_as_one(void **state)
{
    const Code *code =
        run(*state, "resident r[4]; kernel { loop i in 0..9 { vstore(r, 0, vload(r, 0) * 3); } }")
            ->code;
    uint32_t phis = 0;
    for (uint32_t id = 0; id < code->insts.count; id++)
        phis += code->insts.items[id].kind == INST_PHI;
    assert_int_equal(phis, 2); /* and the iterations left */
}

static void unused_results_are_dropped_with_one_warning_a_line(void **state)
{
    Fixture *f = *state;
    const FrontRun *done = run(f, "for i in 0..8 { let a = x[i];\n let lost = a * 3; }");
    assert_int_equal(done->code->insts.count, 0);
    assert_int_equal(f->diags->list.count, 1);
    assert_reported(f, "test.vk:4:15: warning: unused result 'lost'");
}

static void values_keep_their_name_line_and_iteration(void **state)
{
    const Code *code = run(*state, "fn f(a) { return a + 1; }\n"
                                   "kernel { for i in 2..4 {\n let v = f(one); y[i] = v; } }")
                           ->code;
    const Inst *load = &code->insts.items[3], *add = &code->insts.items[4];
    assert_string_equal(load->name, "one");
    assert_string_equal(add->name, "v");
    assert_int_equal(load->line, 5);
    assert_int_equal(add->line, 3);
    assert_int_equal(add->step, 1);
}

static void masks_take_spare_words_only_when_they_must(void **state)
{
    assert_int_equal(run(*state, "y[0] = one ? x[1] : 2;")->code->layout.memory_words, 14);
    assert_int_equal(run(*state, "if one { y[0] = 2; }")->code->layout.memory_words, 15);
    assert_int_equal(run(*state, "if one { vstore(y, 0, 2); }")->code->layout.memory_words, 18);
}

static void lane_use_follows_nested_and_negated_masks(void **state)
{
    LaneUse use = run(*state, "let v = vload(x, 0), a = v; let odd = v & 1, big = v > 1;\n"
                              "if big { if odd {} else {\n a = v * 3; } }\n vstore(y, 0, a);")
                      ->lanes;
    /* Seven operations. The product serves one lane, and the inner select two. */
    assert_int_equal(use.issued, 28);
    assert_int_equal(use.useful, 23);
    assert_int_equal(use.lines.count, 2);
    assert_int_equal(use.lines.items[0].line, 5);
    assert_int_equal(use.lines.items[0].useful, 1);
}

static void lists_that_are_dropped_do_not_pile_up(void **state)
{
    Fixture *f = *state;
    Control control = {.limits[LIMIT_MEMORY_WORDS] = 1000};
    const char *text = "out y; kernel { let kept = [[0]];"
                       "for i in 0..50000 { let l = [iota(), kept[0][0] + 1]; kept[0] = [l[1]]; }"
                       "y = kept[0][0]; }";
    const FrontRun *done =
        front_run(f, test_source(f, "test.vk", text), test_machine(f, "toy"), "", &control);
    assert_ok(f, done != NULL);
    assert_string_equal(y_of(f, done), "50000");
}

static const char *repeated(Fixture *f, const char *text, size_t times)
{
    Text out = {.arena = f->arena};
    text_repeat(&out, text, times);
    return text_string(&out);
}

static void long_chains_and_deep_loops_are_no_trouble(void **state)
{
    Fixture *f = *state;
    const char *sum = arena_printf(f->arena, "y[0] = one%s;", repeated(f, " + 1", 20000));
    const char *choice = arena_printf(f->arena, "y[0] = %s 5;", repeated(f, "zero ? 1 :", 3000));
    const char *branches = arena_printf(f->arena, "%s { y[0] = 2; }",
                                        repeated(f, "if zero { y[1] = 1; } else ", 3000));
    const char *loops = arena_printf(f->arena, "let s = 0; %s s += 1; %s y[0] = s;",
                                     repeated(f, "loop i in 0..one {", 60), repeated(f, "}", 60));
    const char *const cases[][2] = {
        {sum, "20001 0 0 0"}, {choice, "5 0 0 0"}, {branches, "2 0 0 0"}, {loops, "1 0 0 0"}};
    check_results(f, cases, COUNT_OF(cases));
}

static const Kernel *load(Fixture *f, const char *text, const char *params)
{
    const Kernel *kernel =
        kernel_load(f->arena, test_source(f, "test.vk", text), test_machine(f, "toy"),
                    test_words(f, params), NULL, f->diags);
    assert_ok(f, kernel != NULL);
    return kernel;
}

static void parameters_shape_the_layout_and_inputs_come_in_order(void **state)
{
    Fixture *f = *state;
    const Kernel *kernel =
        load(f,
             "param a = 1 / 0, b = -a; resident r; in x[b], g[2]; temp t; kernel {}"
             "setup { x[1] += 1; g[0] = given(x); g[1] = given(g); }",
             "a=7 a=-2");
    assert_int_equal(kernel_params(kernel).items[1].value, 2);
    const Layout *layout = kernel_layout(kernel);
    assert_int_equal(layout_find(layout, "t")->address, 4);
    BufferPiece piece = {.unpacked = {(uint32_t[]){10, 20}, 2, 2}};
    const State *before =
        kernel_prepare(f->arena, kernel, (const BufferPiece *[]){0, &piece, 0, 0}, 1, f->diags);
    assert_string_equal(buffer_text(f, layout, before, "x"), "10 21");
    assert_string_equal(buffer_text(f, layout, before, "g"), "1 0");
    assert_string_equal(buffer_text(f, layout, before, "t"), "0");
    assert_int_equal(kernel_prepare(f->arena, kernel, NULL, 1, f->diags)->scratch[0],
                     before->scratch[0]);
    assert_int_not_equal(kernel_prepare(f->arena, kernel, NULL, 2, f->diags)->scratch[0],
                         before->scratch[0]);
}

static void a_model_needs_its_engines(void **state)
{
    Fixture *f = *state;
    Model model;
    const Kernel *kernel =
        load(f, "kernel {} model { load = 3; for i in 0..3 { valu += load; } }", "");
    assert_ok(f, kernel_model(f->arena, kernel, &model, f->diags));
    assert_true(model.present);
    assert_int_equal(model.cycles, 5);
    kernel = load(f, "kernel {} model { load = 3; fpu = 1; }", "");
    assert_ok(f, kernel_model(f->arena, kernel, &model, f->diags));
    assert_false(model.present);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(operators_bind_and_compute_as_documented),
        TEST(straight_code_has_its_meaning),
        TEST(masks_have_their_meaning),
        TEST(loops_have_their_meaning),
        TEST(a_run_time_step_of_three_needs_no_division),
        TEST(operations_are_as_written_and_draw_no_warning),
        TEST(resident_words_stored_as_a_vector_are_carried_as_one),
        TEST(unused_results_are_dropped_with_one_warning_a_line),
        TEST(values_keep_their_name_line_and_iteration),
        TEST(masks_take_spare_words_only_when_they_must),
        TEST(lane_use_follows_nested_and_negated_masks),
        TEST(lists_that_are_dropped_do_not_pile_up),
        TEST(long_chains_and_deep_loops_are_no_trouble),
        TEST(parameters_shape_the_layout_and_inputs_come_in_order),
        TEST(a_model_needs_its_engines),
    };
    return RUN_TESTS(tests);
}
