"""C as users meet it: what docs/c.md promises. For its arithmetic, see test_c_host.py."""
import ctypes
import json
import math
import os
import pathlib
import shutil
import subprocess
import unittest

from harness import VLIW, VliwTest, needs_c

QUICK = ("--advice", "never", "--scheduler", "list")

FIR = """void fir(int n, const short x[n + 2], int y[n])
{
    for (int i = 0; i < n; i++)
        y[i] = x[i] + 2 * x[i + 1] - x[i + 2];
}
"""


def single(x):
    return ctypes.c_float(x).value


@needs_c
class CTest(VliwTest):
    def inputs(self, **buffers):
        return [word for name, values in buffers.items()
                for word in ("--in", f"{name}={self.write(name + '.json', values)}")]

    def report(self, source, *flags, **inputs):
        return self.json("run", self.write("t.c", source), *QUICK, *flags, *self.inputs(**inputs))

    def returned(self, source, *flags, **inputs):
        return self.report(source, *flags, **inputs)["returned"]

    def fails(self, source, *flags, status=1, line=None, saying=()):
        """The line that must be blamed is `line`, or else the one that ends in //."""
        done = self.vliw("run", self.write("t.c", source), *QUICK, *flags, status=status)
        marked = [k for k, text in enumerate(source.split("\n"), 1) if text.endswith("//")]
        for words in [saying] if isinstance(saying, str) else saying:
            self.assertIn(words, done.stderr)
        if line or marked:
            self.assertRegex(done.stderr,
                             rf"(?m)^t\.c:{line or marked[0]}:(\d+:)? (?!.*(warning|note):)")
        self.assertEqual(done.stdout, "")


class Entry(CTest):
    TWO = "static int s(void) { return 1; }\nint a(void) { return 2; }\nint b(void) { return 3; }\n"

    def test_the_flag_then_main_then_the_only_function(self):
        self.assertEqual(self.returned(self.TWO + "int main(void) { return 4; }", "--entry", "s"),
                         1)
        self.assertEqual(self.returned(self.TWO + "int main(void) { return 4; }"), 4)
        alone = "static int s(void) { return 5; }\nint f(void) { return s(); }"
        self.assertEqual(self.returned(alone), 5)

    def test_otherwise_the_functions_are_listed(self):
        self.fails(self.TWO, status=2, saying=["a, b", "--entry"])
        self.fails(self.TWO, "--entry", "missing", status=2, saying="no function called 'missing'")
        self.fails("", status=2, saying="no function to run")

    def test_main_gets_no_arguments(self):
        source = "int main(int argc, char **argv) { return 10 * argc + !argv[1]; }"
        self.assertEqual(self.returned(source), 11)

    def test_constructors_run_in_order_and_after_the_inputs(self):
        source = """int g;
            __attribute__((constructor)) static void last(void) { g = 10 * g + 3; }
            __attribute__((constructor(200))) static void first(void) { g = 10 * g + 2; }
            int main(void) { return g; }"""
        self.assertEqual(self.returned(source, g=[1]), 123)


class Parameters(CTest):
    def test_declared_sizes_and_rows(self):
        source = """typedef float Pair[2];
            void f(int n, int m, short a[n][m], const Pair p, unsigned char b[2 * n + 1])
            { a[1][0] = p[1]; }"""
        flags = ("-p", "n=2", "-p", "m=3", "--print", "a,p,b")
        buffers = self.report(source, *flags, a=[1, 2, 3, 4, 5, -6], p=[0.5, -9])["buffers"]
        self.assertEqual((buffers["a"], buffers["p"], len(buffers["b"])),
                         ([1, 2, 3, -9, 5, -6], [0.5, -9], 5))
        self.assertRegex(self.vliw("run", "t.c", *QUICK, *flags, "--in", "a=a.json").stdout,
                         r"a =\n.* 1 +2 +3\n")

    def test_they_start_as_seeded_random_values(self):
        def start(seed):
            source = "void f(int a[4], int b[4]) {}"
            return self.report(source, "--seed", seed, "--print", "a,b")["buffers"]
        first = start(1)
        self.assertEqual(len(set(first["a"] + first["b"] + start(2)["a"])), 12)
        self.assertEqual(first, start(1))

    def test_a_pointer_needs_a_size(self):
        source = "int f(int n, const int *p) { return p[n - 1]; }"
        self.fails(source, status=2, line=1, saying=["-p n=VALUE", "--size p=ELEMENTS"])
        self.assertEqual(self.returned(source, "-p", "n=3", "--size", "p=n", p=[7, 8, -9]), -9)
        self.fails(source, "-p", "n=3", "--size", "p=n+1", status=2, saying="does no arithmetic")
        self.fails(source, "-p", "n=3", "--size", "p=m", status=2, saying="'m', which has no value")
        self.fails(source, "-p", "n=3", "--size", "q=3", status=2,
                   saying="no pointer or array parameter 'q'")

    def test_scalars_are_constants_or_run_time_values(self):
        source = """long long f(long long a, float b, signed char c, _Bool d)
            { return a + (int)(b * 2) + c + d; }"""
        constants = ("-p", "a=5_000_000_000", "-p", "b=2.5", "-p", "c=-0x10", "-p", "d=1")
        self.assertEqual(self.returned(source, *constants), 4999999990)
        self.assertEqual(self.returned(source, a=[5000000000], b=[2.5], c=[-16], d=[1]), 4999999990)
        self.assertEqual(self.report(FIR, "--print", "y", n=[2], x=[1, 2, 3, 9])["buffers"]["y"],
                         [2, -1])

    def test_a_value_must_fit_its_type(self):
        for kind, value in [("int", "2.5"), ("int", "3000000000"), ("unsigned", "-1"),
                            ("char", "128"),
                            ("float", "1e99"), ("float", "2.5f")]:
            with self.subTest(kind=kind, value=value):
                self.fails(f"int f({kind} n) {{ return n; }}", "-p", f"n={value}", status=2, line=1,
                           saying="no value for 'n'")

    def test_a_struct_of_one_type_goes_by_its_members(self):
        source = """struct point { float x, y; };
            struct point f(const struct point *p, struct point q)
            { return (struct point){p[1].x + q.x, p[0].y * q.y}; }"""
        self.assertEqual(self.returned(source, "--size", "p=2", p=[1, 2, 3, 4], q=[0.5, -2]),
                         [3.5, -4])
        source = """struct rgb { char r, g, b; };
            struct rgb f(struct rgb c) { return (struct rgb){c.b, c.g, c.r}; }"""
        self.assertEqual(self.returned(source, c=[1, -2, 3]), [3, -2, 1])
        source = "struct row { int v[3]; }; struct row f(struct row r) { r.v[0] = -1; return r; }"
        self.assertEqual(self.returned(source, r=[4, 5, 6]), [-1, 5, 6])

    def test_any_other_struct_goes_by_words_with_a_note(self):
        self.write("t.c", """struct s { short a; char b; int c; };
            int f(struct s v) { return v.a + v.b + v.c; }""")
        done = self.vliw("run", "t.c", *QUICK, *self.inputs(v=[0x20001, 4]))
        self.assertIn("f() returned 7.", done.stdout)
        self.assertIn("the members of 'v' differ in type", done.stderr)

    def test_odd_signatures(self):
        self.assertEqual(self.returned("int f(a, b) short a; char b[2]; { return a + b[1]; }", "-p",
                                       "a=-7", b=[1, 2]), -5)
        source = "struct none {}; int f(struct none e, short n, char b[2]) { return n + b[1]; }"
        self.assertEqual(self.returned(source, "-p", "n=-7", b=[1, 2]), -5)


class Data(CTest):
    GLOBALS = """short table[2][2] = {{1, -2}, {3, 4}};
        static unsigned long long sum = 1ULL << 40;
        const int limit = 3;
        float f(void) { static int calls; calls++; sum += table[1][0]; return table[0][1] / 4.0f; }
        """

    def test_globals_are_buffers_with_their_initial_values(self):
        report = self.report(self.GLOBALS, "--print", "table,sum,limit,calls")
        self.assertEqual(report["buffers"],
                         {"table": [1, -2, 3, 4], "sum": [2**40 + 3], "limit": [3], "calls": [1]})
        self.assertEqual(report["returned"], -0.5)

    def test_what_may_be_written_is_not_known_at_build_time(self):
        self.assertEqual(self.returned("static int k = 2; int main(void) { return 3 * k; }", "-O",
                                       k=[5]), 15)
        self.fails(self.GLOBALS, *self.inputs(limit=[4]), status=2, saying="'limit' is constant")
        self.fails(self.GLOBALS, "-p", "sum=4", status=2, saying="--in sum=FILE")

    def test_dump_and_expect_go_by_element(self):
        self.report(self.GLOBALS, "--dump", "table=table.txt", "--expect",
                    "sum=" + self.write("sum.txt", str(2**40 + 3)))
        self.assertEqual(self.read("table.txt").split(), ["1", "-2", "3", "4"])
        self.fails(self.GLOBALS, "--expect", "table=" + self.write("wrong.json", [1, -2, 3, 5]),
                   saying="table[1][1] is 4")
        self.fails(self.GLOBALS, *self.inputs(table=[40000]), status=2, saying="40000")

    def test_the_target(self):
        source = """#include <limits.h>
            int sizes[] = {sizeof(int), sizeof(long), sizeof(void *), sizeof(long long), CHAR_MIN};
            int word = 0x01020304;
            int main(void) { return *(char *)&word; }"""
        report = self.report(source, "--print", "sizes")
        self.assertEqual((report["buffers"]["sizes"], report["returned"]), ([4, 4, 4, 8, -128], 4))

    def test_floats_are_contracted_only_under_fast_math(self):
        source, x = "float f(const float x[2]) { return x[0] * x[0] + x[1]; }", [1 + 2**-12,
                                                                                 -1 - 2**-11]
        self.assertEqual(self.returned(source, "-m", "dsp", "-O", x=x), 0)
        self.assertEqual(single(self.returned(source, "-m", "dsp", "--fast-math", x=x)), 2**-24)

    def test_double_as_float(self):
        self.write("t.c", """#include <math.h>
            double f(double x) { return sqrt(x) * 0.25 + floor(x / 2); }""")
        done = self.vliw("run", "t.c", *QUICK, "--double-as-float", *self.inputs(x=[9]))
        self.assertIn("f() returned 4.75.", done.stdout)
        self.assertIn("single precision", done.stdout)


class Files(CTest):
    def test_a_folder_with_headers_and_macros(self):
        for folder in ("prog", "inc"):
            (self.folder / folder).mkdir()
        self.write("inc/base.h", "#define BASE 100\n")
        self.write("prog/part.h", "int part(int);\n")
        self.write("prog/main.c", """#include "part.h"
            static int k = 1;
            int main(void) { return part(k) + EXTRA; }""")
        self.write("prog/part.c", """#include <base.h>
            static int k[2] = {0, 20};
            int part(int i) { return BASE + k[i * AT]; }""")
        self.assertEqual(self.json("run", "prog", *QUICK, "-Iinc", "-D", "EXTRA=3",
                                   "-DAT")["returned"], 123)
        self.refused("run", "prog", "-Iinc", "-DEXTRA", "-DAT=2", status=1, saying="prog/part.c:3:")
        self.refused("run", "prog/main.c", "-DEXTRA", status=1,
                     saying="'part' is called, but not defined")
        self.refused("run", "prog/main.c", "prog/part.c", status=2, saying="name their folder")
        self.refused("run", "inc", status=2, saying="no .c file")
        self.write("prog/again.c", "int main(void) { return 0; }")
        self.refused("run", "prog", "-Iinc", "-DEXTRA", "-DAT", status=2,
                     saying="a folder is one program")

    def test_files_as_people_save_them(self):
        text = "// Größe\nint f(int n, const int x[n + 1])\n{\n    return x[n + K];\n}\n"
        fault = ":4:12: this reads x[2], but 'x' has 2 elements\n        return x[n + K];\n"
        for name, data in [("marked.c", text.encode("utf-8-sig")),
                           ("latin.c", text.encode("latin-1")),
                           ("windows.c", text.replace("\n", "\r\n").encode()),
                           ("mac.c", text.replace("\n", "\r").encode()),
                           ("wide.c", text.encode("utf-16")), ("LOUD.C", text),
                           ("./-my \"ü\" $1.c", text), ("@at.c", text)]:
            with self.subTest(name):
                flags = (self.write(name, data), *QUICK, "-p", "n=1", *self.inputs(x=[5, 6]))
                self.assertEqual(self.json("run", *flags, "-DK=0")["returned"], 6)
                self.refused("run", *flags, "-DK=1", status=1, saying=fault)

    def test_a_literal_keeps_its_bytes(self):
        source = 'char s[] = "ö"; int main(void) { return sizeof s; }'
        self.assertEqual([self.returned(source.encode(encoding))
                          for encoding in ("latin-1", "utf-8")], [2, 3])

    def test_standard_input(self):
        done = self.vliw("run", "-", *QUICK, "-p", "n=1", "--print", "y", *self.inputs(x=[1, 2, 3]),
                         input=FIR)
        self.assertIn("y = 2\n", done.stdout)

    def test_clang_speaks_for_itself(self):
        self.fails("int main(void)\n{\n    return y; //\n}", status=2,
                   saying="error: use of undeclared identifier 'y'")
        done = self.vliw("run",
                         self.write("t.c", "#warning mind this\nint main(void) { return 0; }"),
                         *QUICK)
        self.assertIn("t.c:1:2: warning: mind this", done.stderr)


@unittest.skipUnless(shutil.which("clang"), "it needs clang on the path")
class LlvmIr(CTest):
    PROGRAM = """
        struct node { struct node *next; long value; } last = {0, 5}, first = {&last, 7};
        int a[100], n = 100;
        short h[100];
        float x[64] = {1.5f};
        int main(void)
        {
            int sum = 0, most = 0, any = 0;
            for (int i = 0; i < n; i++) a[i] = i * i - 50 * i;
            for (int i = 0; i < n; i++) h[i] = a[i] >> 1;
            for (int i = 0; i < n; i++) sum += a[i] * h[i];
            for (int i = 0; i < n; i++) most = h[i] > most ? h[i] : most;
            for (int i = 0; i < n; i++) any |= a[i] == 51;
            for (int i = 0; i < 64; i++) x[i] += a[i];
            for (struct node *p = &first; p; p = p->next) sum += p->value;
            return sum + most + any;
        }"""

    def compile(self, source, name, flags):
        subprocess.run(["clang", "--target=x86_64-linux-gnu", "-emit-llvm",
                        "-S" if name.endswith(".ll") else "-c",
                        *flags.split(), self.write("t.c", source), "-o", name], cwd=self.folder,
                       check=True)
        return name

    def test_as_clang_makes_it_for_x86_64(self):
        a = [i * i - 50 * i for i in range(100)]
        for name, flags in [("t.ll", "-O0"), ("t.bc", "-O0 -g"), ("t.bc", "-O2"),
                            ("t.ll", "-O2 -g")]:
            with self.subTest(flags):
                report = self.json("run", self.compile(self.PROGRAM, name, flags), *QUICK,
                                   "--print", "x")
                self.assertEqual(report["returned"],
                                 sum(v * (v >> 1) for v in a) + 12 + (max(a) >> 1) + 1)
                self.assertEqual(report["buffers"]["x"], [1.5] + a[1:64])

    def test_parameters_have_names_only_with_debug_data(self):
        for flags, (n, x, y) in [("-O0 -g", "nxy"), ("-O2 -g", "nxy"),
                                 ("-O0", ("arg1", "arg2", "arg3"))]:
            with self.subTest(flags):
                done = self.vliw("run", self.compile(FIR, "t.ll", flags), *QUICK, "-p", f"{n}=2",
                                 "--size", f"{x}=4",
                                 "--size", f"{y}=2", "--print", y,
                                 *self.inputs(**{x: [1, -2, 3, 9]}))
                self.assertIn(f"{y} = -6 -5\n", done.stdout)
                self.assertEqual("no debug data" in done.stderr, "-g" not in flags)

    def test_what_cannot_be_followed_is_refused(self):
        self.compile("struct s { int a, b, c; }; int f(struct s v, short n) { return v.c + n; }",
                     "t.ll", "-g")
        self.refused("run", "t.ll", "-p", "n=1", status=1, saying="in pieces")
        self.refused("run", self.write("bad.ll", "define i32 @f( {"), status=2,
                     saying="cannot read this IR")


class Library(CTest):
    def test_headers(self):
        names = """alloca assert ctype errno float inttypes iso646 limits malloc math memory
            stdalign stdarg stdbool stddef stdint stdio stdlib stdnoreturn string strings sys/time
            sys/types time unistd""".split()
        self.write("t.c", "".join(f"#include <{name}.h>\n"
                                  for name in names) + "int main(void) { return INT8_MAX; }")
        done = self.vliw("run", "t.c", *QUICK)
        self.assertEqual(("returned 127" in done.stdout, done.stderr), (True, ""))

    def test_strings(self):
        cases = {"strlen(s)": 11, "strnlen(s, 4)": 4, 'strcmp(s, "abracadabrb") < 0': 1,
                 "memcmp(s, s + 7, 4)": 0,
                 "strrchr(s, 'b') - s": 8, "strrchr(s, 0) - s": 11, "!strrchr(s, 'z')": 1,
                 "strstr(s + 1, ab) - s": 7,
                 "strstr(s, ab + 2) - s": 0, "!strstr(ab, s)": 1, "strspn(s, ab)": 2,
                 "strcspn(s + 2, ab)": 1,
                 "strpbrk(s + 2, ab) - s": 3, "!strpbrk(number, ab)": 1, "stpcpy(t, ab) - t": 2,
                 "strlen(strncat(t, s, 3))": 5, "strlen(strncat(t, ab, 9))": 7, "atoi(number)": -42,
                 "abs(atoi(number))": 42,
                 "*(char *)memmove(s + 1, s, 5)": ord("a"), "s[5]": ord("c"),
                 "*(char *)memset(t, 7, s[5] - 90)": 7,
                 "((char *)memcpy(t, s, s[5] - 97))[2]": 7}
        source = """#include <stdlib.h>
            #include <string.h>
            char s[] = "abracadabra", ab[] = "ab", number[] = " -42x", t[16];"""
        body = "".join(f"r[{k}] = {call};\n" for k, call in enumerate(cases))
        source += f"void f(int r[{len(cases)}]) {{ {body} }}"
        self.assertEqual(dict(zip(cases, self.report(source, "--print", "r")["buffers"]["r"])),
                         cases)

    def test_floats(self):
        x = [single(v)
             for v in (0.5, 1.5, 2.5, -3.5, -0.4, 7.3, 1e9, 8388607.5, 1e-40, -123456.789)]
        y = [single(v) for v in (0.3, 7, -2.5, 1e-42, 3e38, 0.1, 3, 1e-3, 3e-41, 1000)]
        e = [0, 128, -149, -150, 129, -130, -170, 1, 250, -1000]
        cases = {"fabsf(x)": lambda x, y, e: abs(x),
                 "sqrtf(fabsf(x))": lambda x, y, e: math.sqrt(abs(x)),
                 "fminf(x, y)": lambda x, y, e: min(x, y), "fmaxf(x, y)": lambda x, y, e: max(x, y),
                 "fmodf(x, y)": lambda x, y, e: math.fmod(x, y),
                 "ldexpf(x, e)": lambda x, y, e: math.ldexp(x, e),
                 "rintf(x)": lambda x, y, e: round(x), "nearbyintf(x)": lambda x, y, e: round(x),
                 "lrintf(x)": lambda x, y, e: round(x),
                 "lroundf(x)": lambda x, y, e: math.copysign(int(abs(x) + 0.5), x)}
        source = f"""#include <math.h>
            void f(float xs[10], float ys[10], int es[10], float r[{len(cases)}][10]) {{
                for (int i = 0; i < 10; i++) {{
                    float x = xs[i], y = ys[i];
                    int e = es[i];
                    {"".join(f"r[{k}][i] = {call};" for k, call in enumerate(cases))}
                }}
            }}"""
        got = [single(float(v))
               for v in self.report(source, "--print", "r", xs=x, ys=y, es=e)["buffers"]["r"]]
        for k, (call, meaning) in enumerate(cases.items()):
            self.assertEqual(got[10 * k:10 * k + 10], [single(v) for v in map(meaning, x, y, e)],
                             call)

    def test_a_function_of_the_programs_own_wins(self):
        source = """float sinf(float x) { return x + 1; }
            static float floorf(float x) { return x * 2; }
            int putchar(int c) { return c + 1; }
            int f(float x) { return sinf(x) + floorf(x) + putchar(100); }"""
        self.assertEqual(self.returned(source, "--entry", "f", x=[3]), 111)

    def test_output_is_left_out_but_its_values_are_computed(self):
        source = """#include <stdio.h>
            int n = 300;
            int main(void) {
                char text[301] = "";
                unsigned h = 1;
                for (int i = 0; i < n; i++) { %s }
                if (printf("%%f\\n", h / 100.0) < 0 || puts(text) < 0) return 1;
                return putchar(n);
            }"""
        for work in ("h = h * h + i;", "text[i] = i | 1;"):
            done = self.vliw("run", self.write("t.c", source % work), *QUICK, "--json")
            report = json.loads(done.stdout)
            self.assertEqual((report["returned"], report["cycles"] > 300), (300 % 256, True))
            for name in ("printf", "puts", "putchar"):
                self.assertIn(f"calls of {name} are left out", done.stderr)

    def test_assert_exit_and_abort(self):
        source = """#include <assert.h>
            #include <stdlib.h>
            int g = 1;
            int %s(void) {
                %s; //
                return 7;
            }"""
        self.assertEqual(self.returned(source % ("main", "assert(g == 1)")), 7)
        self.assertEqual(self.returned(source % ("main", "assert(g == 2)"), "-DNDEBUG"), 7)
        self.assertEqual(self.returned(source % ("main", "if (g) exit(3)")), 3)
        self.fails(source % ("main", "assert(g == 2)"), saying="assertion failed: g == 2")
        self.fails(source % ("main", "if (g) abort()"), saying="aborted")
        self.fails(source % ("f", "if (g) exit(0)"), saying="exit() was called")


class Refusals(CTest):
    def test_each_has_its_line_and_a_remedy(self):
        top = "".join(f"#include <{name}.h>\n" for name in ("math", "stdio", "stdlib", "time"))
        top += "int g = 9; float x;\n"
        for statement, saying in [
                ("int (*volatile p)(int) = abs; g = p(g)", ["through a pointer", "switch"]),
                ("int *p = malloc(4); *p = 1; g = *p", ["no heap for malloc", "static array"]),
                ('__asm__("nop")', ["inline assembly", "write it in C"]),
                ('__asm__ goto("" :::: out); g++; out:', ["inline assembly", "write it in C"]),
                ("x = x * 0.1", ["double arithmetic", "--double-as-float"]),
                ("x = floor(x / 0.3)", ["double arithmetic", "--double-as-float"]),
                ("x = sinf(x)", ["'sinf' is called, but not defined", "define it"]),
                ("volatile int t[g]; t[0] = 1", ["known only at run time", "fixed size"]),
                ("g = rand()", ["rand is not available", "--in"]),
                ("g = clock()", ["no clock", "__vliwkit__"]),
                ('g = printf("%d", g)', ["its length is not known", "do without"]),
                ('printf("%d%n", g, &g)', ["%n", "do without"])]:
            with self.subTest(statement):
                self.fails(top + "void f(void) {\n" + statement + "; //\n}", saying=saying)
        self.fails("int f(\nint (*p)(int)) //\n{ return p(1); }", saying="pointer to a function")
        self.fails("__attribute__((destructor)) void d(void) {} //\nint main(void) {}",
                   saying="destructors")

    def test_recursion_runs_if_it_becomes_a_loop(self):
        self.assertEqual(self.returned("int f(int n) { return n < 2 ? 1 : n * f(n - 1); }", n=[5]),
                         120)
        self.fails("int f(int n) {\n    return n < 2 ? n : f(n - 1) + f(n - 2); //\n}",
                   *self.inputs(n=[9]),
                   saying=["recursion", "write it as a loop"])

    def test_only_what_a_run_may_reach_is_refused(self):
        source = """#include <stdlib.h>
            void *unused(double d) { return malloc(d * 3); }
            int main(void) { return 1; }"""
        self.assertEqual(self.returned(source), 1)

    def test_floats_need_a_machine_that_has_them(self):
        self.fails("float f(float x[2]) {\n    return x[0] * x[1]; //\n}", "-m", "takehome",
                   saying="no engine for 'fmul'")


class Faults(CTest):
    def test_each_is_reported_at_its_line(self):
        top = """int g[4], zero, four = 4; short rows[2][3]; const int table[4] = {3, 1, 4, 1};
            struct s { int a, b; } *none;
            static int at(const int *p, int i) { return p[i]; }\n"""
        for statement, saying in [
                ("return g[four]", "this reads g[4], but 'g' has 4 elements"),
                ("g[zero - 1] = 1", "this writes g[-1]"),
                ("rows[four][1] = 1", "rows[4][1], but 'rows' has 2 rows of 3"),
                ("int t[4] = {four, 1}; return t[four]", "reads t[4]"),
                ("int i = 4; return table[i]", "reads table[4]"),
                ("int t[3] = {1, 2, 3}, i = 3; return t[i]", "reads t[3]"),
                ("int t[2], i = 2; t[i] = 1", "writes t[2]"),
                ("int s = 0; for (int i = 0; i <= 4; i++) s += table[i]; return s",
                 "reads table[4]"),
                ("int t[2]; __builtin_memcpy(t, g, 12); return t[0]", "writes t[2]"),
                ('char *s = "abc"; s[zero] = 1', "which is constant"),
                ("int *p = 0; return *p", "null pointer"),
                ("int *p; return *p", "null pointer"),
                ("return none->b", "null pointer"),
                ("return *(int *)((char *)g + four / 2)", "misaligned"),
                ("return four / zero", "division by zero"),
                ("int z = 0; return four % z", "division by zero")]:
            with self.subTest(statement):
                self.fails(top + "int main(void) {\n" + statement + "; //\n}", saying=saying)
        self.fails(top + "int f(int n) { return at(table, n); }", "-p", "n=4", "-O", line=3,
                   saying="reads table[4]")

    def test_a_null_pointer_with_an_offset_reaches_no_variable(self):
        top = "struct node { int a, b, c; } nodes[3], *head = nodes; int zero, two = 2;\n"
        for statement in ["if (!zero) head = 0; return head->c",
                          "if (!zero) head = 0; head[two].b = 1",
                          "struct node *p = zero ? nodes : 0; return p[1].a"]:
            with self.subTest(statement):
                self.fails(top + "int main(void) {\n" + statement + "; //\n}",
                           saying="null pointer")

    def test_one_that_is_not_reached_is_none(self):
        source = """const int table[2] = {3, 5}; int off;
            int f(int n) { return off ? table[n] / (n - 2) : table[n - 1]; }"""
        self.assertEqual(self.returned(source, "-p", "n=2"), 5)

    def test_an_endless_loop_meets_a_limit(self):
        self.fails("int g = 1;\nint main(void) {\n    while (g) {} //\n}", "--limit", "steps=10000",
                   saying="--limit steps=N")


class Commands(CTest):
    def setUp(self):
        super().setUp()
        self.fir = (self.write("fir.c", FIR), "-p", "n=4")
        self.x = self.inputs(x=[1, 2, 3, 4, -5, 6])
        self.y = [2, 4, 16, -12]

    def test_each_takes_c(self):
        for command, saying in [("check", "right result"), ("bounds", "loop: line 3"),
                                ("dot", "digraph"),
                                ("access", "line 4: store y"), ("trace", "store"),
                                ("report", "<title>fir.c")]:
            with self.subTest(command):
                self.assertIn(saying, self.vliw(command, *self.fir).stdout)
        self.assertIn("y = [2, 4, 16, -12]",
                      self.vliw("debug", *self.fir, *self.x, input="continue\nprint y\n").stdout)
        self.assertIn("cycles more than A", self.vliw("diff", "fir.c", "n=4", "n=40").stdout)

    def test_a_written_program_runs_again(self):
        first = self.json("run", *self.fir, *self.x, "--print", "y")
        self.vliw("schedule", *self.fir, "-o", "fir.vasm")
        again = self.json("run", "fir.vasm", *self.x, "--print", "y")
        self.assertEqual((first["buffers"]["y"], again["buffers"]["y"], again["cycles"]),
                         (self.y, self.y, first["cycles"]))

    def test_also_with_globals_that_have_the_names_of_assembly(self):
        source = """char memory[] = "abc"; const short load[3] = {7, -8, 9};
            int scratch = 1, L1, größe;
            int main(void) { return L1 = größe = memory[scratch] + load[scratch]; }"""
        self.vliw("schedule", self.write("t.c", source), "-o", "t.vasm")
        self.assertEqual(self.json("run", "t.vasm", "--print", "L1,return")["buffers"],
                         {"L1": [90], "return": [90]})

    def test_sweeps_give_what_single_runs_do(self):
        self.write("t.c", "void f(int n, int *y) { for (int i = 0; i < n; i += STEP) y[i] *= 3; }")
        sweep = self.json("sweep", "t.c", "n=8,16", "define.STEP=1,2", "machine=toy,dsp", "--size",
                          "y=n")
        on_toy = [point["cycles"] for point in sweep["points"][::2]]
        self.assertTrue(on_toy[1] < on_toy[0] < on_toy[2] and on_toy[1] < on_toy[3], on_toy)
        alone = self.json("run", "t.c", "-p", "n=16", "-DSTEP=2", "-m", "dsp", "--size", "y=16",
                          "--advice", "never")
        self.assertEqual(sweep["points"][-1]["cycles"], alone["cycles"])
        self.refused("sweep", "t.c", "STEP=1,2", "-DSTEP", status=2, saying="define.STEP")

    def test_the_bundled_examples_run(self):
        self.assertEqual(self.json("run", "crc32.c", *QUICK)["returned"], 0)
        keys = self.json("run", "insertion-sort.c", *QUICK, "--print", "a")["buffers"]["a"]
        self.assertEqual((keys, len(set(keys))), (sorted(keys), 32))
        search = ("-DDEPTH=2", "-DQUERIES=3", *self.inputs(tree=[0, 20, 10, 30], q=[5, 25, 31]))
        report = self.json("run", "eytzinger.c", *QUICK, *search, "--print", "rank")
        self.assertEqual(report["buffers"]["rank"], [0, 2, 3])
        square = self.inputs(a=[1, 2, 3, 4], b=[5, 6, 7, 8])
        self.assertEqual(self.json("run", "matmul.c", *QUICK, "-DN=2", *square, "--print",
                                   "c")["buffers"]["c"], [19, 22, 43, 50])
        samples = self.inputs(x=[8, 0, 0, -16, 0])
        self.assertEqual(self.json("run", "smooth.c", *QUICK, "-DN=2", *samples, "--print",
                                   "y")["buffers"]["y"], [-1, -6])

    def test_other_inputs_need_no_importer_and_take_none_of_its_flags(self):
        self.vliw("run", "expression", env={**os.environ, "VLIW_IMPORTER": "absent"})
        self.refused("run", "fir", "-DN=4", status=2, saying="-D applies only to C")
        self.refused("run", "fir.c", "-D", "4=N", status=2, saying="-D takes NAME or NAME=VALUE")

    def test_a_missing_clang_names_its_package(self):
        built = pathlib.Path(VLIW).with_name("vliw-import").read_bytes()
        importer = self.folder / self.write("importer", built.replace(b"/clang\0", b"/empty\0"))
        importer.chmod(0o755)
        env = {**os.environ, "VLIW_IMPORTER": str(importer), "PATH": str(self.folder)}
        done = self.vliw("run", *self.fir, status=2, env=env)
        self.assertRegex(done.stderr, r"install the package clang-\d+")
