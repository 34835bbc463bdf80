/* Bad kernels get a located message and the right exit status. */
#include <string.h>

#include "tests/support/front_end.h"

typedef struct {
    const char *text, *message;
} Case;

/* A text without "kernel" is the statements of one, which start on line 2. */
static void check_case(Fixture *f, Case c, const char *params, const Control *control, int status)
{
    const char *text =
        strstr(c.text, "kernel") || !*c.text
            ? c.text
            : arena_printf(f->arena, "param n = 4; in x[n], one; out y[n]; kernel {\n%s\n}",
                           c.text);
    const FrontRun *run =
        front_run(f, test_source(f, "k.vk", text), test_machine(f, "toy"), params, control);
    if (run || diags_status(f->diags) != status)
        fail_msg("%.200s\ngave status %d: %s", c.text, diags_status(f->diags),
                 diags_text(f->arena, f->diags));
    assert_reported(f, c.message);
}

static void syntax_errors_are_unreadable_input(void **state)
{
    static const Case cases[] = {
        {"", "k.vk:1:1: this file has no kernel block"},
        {"// kernel {}", "no kernel block"},
        {"y[0] = 1\ny[1] = 2;", "k.vk:2:9: expected ';' before 'y'"},
        {"y[0] = (1 + 2;", "k.vk:2:14: expected ')'"},
        {"y[0] = 1 +;", "expected a value before ';'"},
        {"let total = 0; y[0] = totl;", "did you mean 'total'?"},
        {"{ let a = 0; } y[0] = a;", "k.vk:2:23: unknown name 'a'"},
        {"a = 1;", "declare it first: let a"},
        {"y[0] = vlaod(x, 0);", "did you mean 'vload'?"},
        {"y[0] = min(1);", "'min' takes 2 arguments, not 1"},
        {"y[0] = vstore(y, 0, 1);", "'vstore' gives no value"},
        {"y[0] = 4294967296;", "fits in 32 bits"},
        {"y[0] = 0x;", "fits in 32 bits"},
        {"y[0] = 1.5x;", "is not a float that fits in 32 bits"},
        {"y[0] = 1; # why", "a comment starts with //"},
        {"y[0] = 2 × 3;", "unexpected character '×'"},
        {"/* open", "k.vk:2:1: this comment never ends"},
        {"assert(1, \"open);", "this string never ends"},
        {"assert(1, 2);", "a message in quotes"},
        {"if n = 1 {}", "to compare, write =="},
        {"if n y[0] = 1;", "a body needs { }"},
        {"for (i = 0; i < n; i++) {}", "write: for i in 0..n"},
        {"for i in 0..n { i = 1; }", "the loop's index"},
        {"n = 1;", "which is a parameter"},
        {"const a = 1; a += 1;", "which is a constant"},
        {"y = 1;", "the whole of the buffer 'y'"},
        {"var a = 1;", "a variable is declared with let"},
        {"let loop = 1;", "reserved"},
        {"for i in range(4) {}", "write: for i in 0..n"},
        {"if one and n {}", "write && for"},
        {"if not one {}", "write ! for"},
        {"if one {} elif n {}", "write: else if"},
        {"let mut a = 1;", "every variable can change"},
        {"let t = 0; t = {1, 2};", "a list is written"},
        {"y[0] = true;", "write 1 for true"},
        {"y[0] = one ** 2;", "no power operator"},
        {"let sum = 1 sum = 2;", "end with ;"},
        {"y[0] = 'ab';", "k.vk:2:8: single quotes hold one ASCII character"},
        {"kernel {} '", "one ASCII character"},
        {"kernel {} '\\", "one ASCII character"},
        {"#define N 8\nkernel {}", "write const N = 8;"},
        {"break;", "no loop to leave"},
        {"return 1;", "only a function returns a value"},
        {"kernel { f(); if 1 {\n}\nfn f() {}", "k.vk:1:8: this '{' is never closed"},
        {"kernel {} }", "remove it"},
        {"kernel {} refrence {}", "did you mean 'reference'?"},
        {"kernel {}\nkernel {}", "'kernel' is already declared on line 1"},
        {"in a; out a; kernel {}", "'a' is already declared"},
        {"param LANES = 2; kernel {}", "comes from the machine"},
        {"in x[n]; param n = 1; kernel {}", "'n' is used before it is declared"},
        {"in m[2][2][2]; kernel {}", "at most two dimensions"},
        {"fn f(a, a) {} kernel {}", "'a' is already declared"},
        {"fn f(a) {} kernel { f(); }", "'f' takes 1 argument, not 0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_case(*state, cases[i], "", NULL, 2);
}

static void habits_from_c_get_their_hint(void **state)
{
    static const Case cases[] = {
        {"short a = 1;", "k.vk:2:1: there is no type 'short'"},
        {"y[0] = (unsigned char)one;", "a & 0xff to narrow one"},
        {"y[0] = (int64_t)one;", "mulhi and smulhi"},
        {"in double x; kernel {}", "write float"},
        {"int x[4]; kernel {}", "start with what it is"},
        {"in x[4]: float; kernel {}", "a type comes before the name"},
        {"fn f(a: int) {} kernel {}", "a type comes before the name"},
        {"fn float f(a) {} kernel {}", "does not declare the type of its result"},
        {"fn f(a) -> int {} kernel {}", "does not declare the type of its result"},
        {"fn f(a): float {} kernel {}", "does not declare the type of its result"},
        {"fn f(a) int {} kernel {}", "does not declare the type of its result"},
        {"fn void f() {} kernel {}", "does not declare the type of its result"},
        {"#include <stdint.h>\nkernel {}", "remove the line"},
        {"int t[3];", "declare a temp buffer"},
        {"y[0] = x[1, 2];", "a[i][j]"},
        {"switch (one) {}", "else if"},
        {"y[0] = sinf(one);", "no machine has that operation"},
        {"y[0] = fadd(one, one);", "operators follow the type"},
        {"y[0] = __builtin_clz(one);", "write clz(a)"},
        {"y[0] = 1e40;", "up to 3.4e38"},
        {"out y[2] = [1, 2]; kernel {}", "declare it as inout"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_case(*state, cases[i], "", NULL, 2);
}

static void types_that_do_not_go_together_are_invalid(void **state)
{
    static const Case cases[] = {
        {"y[0] = int(one) / one;", "k.vk:2:17: '/' depends on the sign"},
        {"y[0] = int(one) < 5u;", "a comparison depends on the sign"},
        {"y[0] = int(one) < 0x80000000;", "a comparison depends on the sign"},
        {"y[0] = int(one) + one >> 1;", "'>>' depends on the sign"},
        {"y[0] = int(float(int(one) + one));", "its sign is unclear"},
        {"y[0] = int(one * 0.5);", "a float meets a uint"},
        {"y[0] = 1.5;", "'y' takes a uint, not a float"},
        {"int a = 1; a += 0.5;", "'a' takes an int, not a float"},
        {"y[0] = int(1.5 % 2);", "'%' takes no float"},
        {"y[0] = popcount(1.5);", "as_uint(a) gives its bits"},
        {"y[0] = x[1.0];", "an index must be an integer"},
        {"for i in 0..2.5 {}", "a loop's bound must be an integer"},
        {"y[0] = int(one ? int(one) : 0.5);", "would be an int or a float"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_case(*state, cases[i], "", NULL, 1);
}

static void rows_tables_and_defaults_are_checked(void **state)
{
    static const Case cases[] = {
        {"in a[2][3]; out y; kernel { y = a[0][3]; }", "column 3 is outside 'a'"},
        {"in a[2][3], k = 3; out y; kernel { y = a[0][k]; }", "column 3 is outside 'a'"},
        {"in a[2][3], k = 2; out y; kernel { y = a[k][0]; }", "row 2 is outside 'a'"},
        {"in a[2][4]; out y[4]; kernel { vstore(y, 0, vload(a[0], 1)); }", "column 4 in lane 3"},
        {"in a[2][3]; out y; kernel { y = a[1]; }", "give both indices"},
        {"y[0] = x[1][2];", "in a[h][w]; declares rows"},
        {"in a[2] = [1, 2, 3]; kernel {}", "3 numbers for 'a', which holds 2"},
        {"in a[1][2] = [[1], [2]]; kernel {}", "2 rows for 'a', which has 1"},
        {"in a[2] = [1.5]; kernel {}", "'a' takes a uint, not a float"},
        {"const T[3] = {1, 2}; kernel {}", "as many elements as its brackets say"},
        {"const T = [1, 2]; in k = 2; out y; kernel { y = T[k]; }", "index 2 is outside"},
        {"const T = [1, 2]; in k = 0; out y; kernel { T[0] = 3; y = T[k]; }", "'T' has changed"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_case(*state, cases[i], "", NULL, 1);
}

static void bad_parameters_are_wrong_usage(void **state)
{
    const char *text = "param depth = 1; kernel {}";
    check_case(*state, (Case){text, "did you mean 'depth'?"}, "deph=2", NULL, 2);
    check_case(*state, (Case){text, "-p takes NAME=VALUE"}, "depth", NULL, 2);
    check_case(*state, (Case){text, "'1e3' is not a number"}, "depth=1e3", NULL, 2);
}

static void faults_and_misuse_are_invalid(void **state)
{
    static const Case cases[] = {
        {"y[4] = 1;", "k.vk:2:1: index 4 is outside 'y', which has 4 words"},
        {"y[0] = x[-1];", "index -1 is outside 'x'"},
        {"vstore(y, 1, 0);", "index 4 in lane 3 is outside 'y'"},
        {"y[0] = x[(one & 1) + 4];", "is outside 'x'"},
        {"if one | 1 { y[9] = 1; }", "index 9 is outside 'y'"},
        {"y[0] = 1 / 0;", "k.vk:2:10: division by zero"},
        {"y[0] = one % 0;", "division by zero"},
        {"y[0] = 1 / (one & 0);", "division by zero"},
        {"if one | 1 { y[0] = 1 % 0; }", "division by zero"},
        {"vstore(y, 0, 1 / iota());", "division by zero"},
        {"assert(n > 4, \"n is \\\"small\\\"\");", "assertion failed: n is \"small\""},
        {"assert(one);", "must be known at build time"},
        {"x[0] = 1;", "only setup may write 'x'"},
        {"y[0] = vload(x, 0);", "cannot store a vector in one word"},
        {"y[0] = vload(x, iota());", "must be a word, not a vector"},
        {"y[0] = x + 1;", "not a buffer"},
        {"y[0] = n[0];", "not a word"},
        {"y[0] = iota()[4];", "there is no lane 4"},
        {"y[0] = iota()[one];", "the number of a lane must be known"},
        {"y[0] = [1][1];", "outside the list"},
        {"y[0] = [1][one];", "the index of this list must be a word that is known"},
        {"vstore(y, 0, vec([1]));", "a word for each of 4 lanes"},
        {"let l = [iota()]; l[0][1] = 2;", "only in a variable"},
        {"for i in 0..one {}", "'loop' takes run-time bounds"},
        {"loop i in 0..4 step 0 {}", "step cannot be 0"},
        {"let l = []; if one { push(l, 1); }", "cannot change under a run-time mask"},
        {"let l = [0]; loop i in 0..2 { l[0] = i; }", "cannot change inside a run-time loop"},
        {"let l = []; if one { l = [1]; }", "'l' would be a different list"},
        {"let l = []; loop i in 0..2 { l = [1]; }", "'l' would be a different list"},
        {"let l = []; for i in 0..2 { if one { break; } push(l, i); }",
         "cannot change after a run-time exit"},
        {"let a = [], b = [], c = one ? a : b;", "the result would be a different list"},
        {"y[0] = random();", "only setup may call random"},
        {"sort(y);", "only setup and reference may sort a buffer"},
        {"in a; fn f() { if a == 7 { return 1; } } kernel { let b = f(); }",
         "'f' returned no value"},
        {"fn f() {} kernel { let a = f(); }", "'f' returned no value"},
        {"fn f(a) { return 1 / a; } kernel {\n f(0); }", "k.vk:2:2: note: in this call of 'f'"},
        {"fn f() { return N; } const M = f(), N = 1; kernel {}", "'N' is used before"},
        {"out y; setup { y = 1; } kernel {}", "setup cannot write 'y'"},
        {"in x; const c = x; kernel {}", "a declaration cannot use the contents of 'x'"},
        {"in x[-1]; kernel {}", "'x' would have -1 words"},
        {"param p = [1]; kernel {}", "a parameter must be a word"},
        {"resident r[1025]; kernel {}", "need 1,025 words of scratch"},
        {"resident r[2]; kernel { r[r[0]] = 1; }", "must be known at build time"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_case(*state, cases[i], "", NULL, 1);
}

static void limits_stop_runaways_and_name_their_flag(void **state)
{
    static const Case cases[] = {
        {"while 1 {}", "k.vk:2:1: more than 1,000,000 steps"},
        {"while one | 1 { y[0] += 1; }", "k.vk:2:1: more than 1,000,000 steps"},
        {"for i in 0..1 << 30 {}", "--limit steps="},
        {"for i in 0..1 << 30 { y[0] = one; }", "--limit operations="},
        {"fn f(a) { return f(a); } kernel { f(1); }", "--limit recursion="},
        {"fn f(n) { if n { f(n - 1); f(n - 1); } } kernel { f(99); }", "--limit steps="},
        {"in x[600], y[600]; kernel {}", "--limit memory-words="},
        {"let l = []; while 1 { push(l, l); }", "--limit memory-words="},
    };
    Control control = {
        .limits = {
            [LIMIT_STEPS] = 1000000, [LIMIT_OPERATIONS] = 1000, [LIMIT_MEMORY_WORDS] = 1100}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_case(*state, cases[i], "", &control, 1);
}

static void nesting_never_overflows_the_stack(void **state)
{
    static const char *const openers[] = {
        "(", "-", "[", "x[", "min(1, ", "1 ? ", "1 || 1 && 1 < 1 | 1 ^ 1 & 1 << 1 + 1 * min(1, "};
    Fixture *f = *state;
    Control raised = {.limits[LIMIT_NESTING] = 1000000};
    for (size_t i = 0; i <= COUNT_OF(openers); i++) {
        Text text = {.arena = f->arena};
        text_puts(&text, i < COUNT_OF(openers) ? "y[0] = " : "");
        text_repeat(&text, i < COUNT_OF(openers) ? openers[i] : "while 1 {", 5000);
        check_case(f, (Case){text_string(&text), "--limit nesting="}, "", NULL, 1);
        check_case(f, (Case){text_string(&text), "the most that can be read"}, "", &raised, 2);
    }
}

/* Whatever is left out of a file, the result is a run or a message. */
static void damaged_files_never_crash(void **state)
{
    Fixture *f = *state;
    const char *text = "param n = 2; in x[n], a; out y[4]; resident r; fn f(l, k) { return l[k]; }"
                       "kernel { let v = a && 1 ? iota() : f([x[1]], 0); assert(n, \"n\");"
                       "loop i in 0..n step 1 { if v < 2 { r += 1; } else { v[0] = -i; } }"
                       "while v & 1 { v >>= 1; } vstore(y, 0, v); } model { load = n; }";
    const Machine *machine = test_machine(f, "toy");
    Control control = {.limits[LIMIT_STEPS] = 10000};
    for (int at = 0, size = (int)strlen(text); at < size; at++) {
        for (int cut = 1; at + cut <= size; cut = cut < 3 ? cut + 1 : MAX(size - at, cut + 1)) {
            const char *damaged = arena_printf(f->arena, "%.*s%s", at, text, text + at + cut);
            diags_truncate(f->diags, 0);
            if (!front_run(f, test_source(f, "k.vk", damaged), machine, "", &control))
                assert_reported(f, "k.vk:1:");
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(syntax_errors_are_unreadable_input),
        TEST(bad_parameters_are_wrong_usage),
        TEST(habits_from_c_get_their_hint),
        TEST(types_that_do_not_go_together_are_invalid),
        TEST(rows_tables_and_defaults_are_checked),
        TEST(faults_and_misuse_are_invalid),
        TEST(limits_stop_runaways_and_name_their_flag),
        TEST(nesting_never_overflows_the_stack),
        TEST(damaged_files_never_crash),
    };
    return RUN_TESTS(tests);
}
