/* Each rewrite does what it says and keeps the result, and so does every candidate of -O. */
#include <stdio.h>
#include <string.h>

#include "sched/compile/prepare.h"
#include "sched/driver/candidates.h"
#include "sched/ir/if_convert.h"
#include "sched/ir/interpret.h"
#include "sched/ir/lower.h"
#include "sched/ir/text_form.h"
#include "sched/lang/kernel.h"
#include "sched/rewrite/balance.h"
#include "sim/support/random.h"
#include "tests/support/machines.h"
#include "tests/support/random_kernels.h"

#define BUFFERS                                                                                  \
    "in x[24]; inout m[24]; temp t[24]; out y[24];\n"                                            \
    "fn turned(v) { let l = []; for k in 0..LANES { push(l, (splat(0) + v)[k ? k - 1 : LANES - " \
    "1]); } "                                                                                    \
    "return vec(l); }\n"

enum { USUAL_SEEDS = 80 };

typedef struct {
    const char *text;
    const Kernel *kernel;
    const Code *code;
} Subject;

static Subject subject(Fixture *f, const Machine *machine, const char *body)
{
    Subject s = {.text = arena_printf(f->arena, BUFFERS "kernel {\n%s\n}\n", body)};
    s.kernel = kernel_load(f->arena, test_source(f, "test.vk", s.text), machine, (Strings){0}, NULL,
                           f->diags);
    s.code = s.kernel ? kernel_compile(f->arena, s.kernel, f->diags) : NULL;
    assert_ok(f, s.code);
    s.code = code_if_convert(f->arena, s.code, NULL);
    diags_truncate(f->diags, 0);
    return s;
}

/* Odd seeds give small inputs, so that masks differ and indices meet. */
static State *interpreted(Fixture *f, Subject s, const Code *code, uint64_t seed)
{
    const BufferPiece *given[4] = {0};
    State *state = state_copy(f->arena, kernel_prepare(f->arena, s.kernel, given, seed, f->diags),
                              code->layout.memory_words);
    for (uint32_t i = 0; seed % 2 && i < state->memory_words; i++)
        state->memory[i] %= 3;
    assert_ok(f, code_interpret(f->arena, code, state, NULL, NULL, f->diags));
    return state;
}

static void assert_same_result(Fixture *f, Subject s, const Code *rewritten)
{
    for (uint64_t seed = 0; seed < 4; seed++) {
        const State *want = interpreted(f, s, s.code, seed);
        const State *got = interpreted(f, s, rewritten, seed);
        for (uint32_t i = 0; i < s.code->layout.buffers.count; i++) {
            const Buffer *b = &s.code->layout.buffers.items[i];
            if (b->role == ROLE_TEMP || memcmp(state_buffer(want, b), state_buffer(got, b),
                                               b->size * sizeof(uint32_t)) == 0)
                continue;
            Text dump = {.arena = f->arena};
            code_write(&dump, rewritten);
            (void)fprintf(stderr, "%s\n%s", s.text, text_string(&dump));
            fail_msg("'%s' differs on %s", b->name, s.code->machine->name);
        }
    }
}

/* Such as "add load*2 [ store ]": the operations by name in each block, a loop in brackets. */
static const char *census(Fixture *f, const Code *code)
{
    Text text = {.arena = f->arena};
    uint32_t counts[OP_COUNT] = {0};
    for (uint32_t id = 0; id <= code->insts.count; id++) {
        InstKind kind = id < code->insts.count ? code->insts.items[id].kind : INST_LOOP;
        if (kind == INST_OP)
            counts[code->insts.items[id].op]++;
        if (kind != INST_LOOP && kind != INST_REPEAT)
            continue;
        for (Op op = 0; op < OP_COUNT; op++) {
            if (counts[op])
                text_printf(&text, counts[op] > 1 ? "%s*%u " : "%s ", op_name(code->machine, op),
                            counts[op]);
            counts[op] = 0;
        }
        if (id < code->insts.count)
            text_puts(&text, kind == INST_LOOP ? "[ " : "] ");
    }
    return arena_strndup(f->arena, text_string(&text), text.size - (text.size > 0));
}

static const Code *rewritten(Fixture *f, Subject s, RewriteId id)
{
    Pipeline pipeline = {
        .code = s.code,
        .tuning = {.enabled = REWRITE_SET(id), .partials = 4, .reach = 60, .tables = ALL_TABLES}};
    if (transform_of(id)) {
        const LoopTree *tree = loop_tree(f->arena, s.code);
        TransformRequest innermost = {
            .tree = tree, .loop = &LAST(&tree->loops), .factor = 2, .form = id == REWRITE_UNROLL};
        pipeline.code = transform_of(id)(f->arena, &innermost, &(Obstacle){0});
    }
    pipeline_simplify(f->arena, &pipeline);
    pipeline_balance(f->arena, &pipeline);
    assert_non_null(pipeline.code);
    assert_same_result(f, s, pipeline.code);
    return pipeline.code;
}

#define SLOW_MUL "{extends: toy, timing: {mul: {latency: 4, hold: 4}, div: {latency: 9, hold: 9}}}"

/* Every group of operations, some of its own, a choice of engines and an issue width. */
#define RICH                                                                                       \
    "{issue: 5, resources: {port: 1}, operations: {addsh: 'x + (y << z)', mix: 'rotl(x ^ y, z)', " \
    "dist: 'max(x, y) - min(x, y)', dot: 'x * y + (x >> 8) * z', ratio: 'x / y + 1'}, engines: {"  \
    "a: {slots: 3, ops: [scalar, signed, wide, bits, float, madd, select, const, branch]}, "       \
    "v: {slots: 2, ops: [scalar, vector, vsigned, vwide, vfloat, vmadd, vselect, splat, shuffle, " \
    "vsum]}, "                                                                                     \
    "own: {slots: 1, ops: [addsh, vaddsh, mix, vmix, dist, vdist, dot, ratio, vratio]}, "          \
    "m: {slots: 2, ops: [load, vload, store, vstore]}}, timing: {mul: {uses: {port: [1]}}, "       \
    "div: {hold: 9}, rem: {hold: 9}, sdiv: {hold: 9}, srem: {hold: 9}}}"

static const struct {
    RewriteId rewrite;
    const char *machine, *body, *census;
} cases[] = {
    {REWRITE_FOLD, "toy", "let a = x[0]; y[0] = (a + 0) * 1 + (a ^ a) + (a >> 32);", "load store"},
    {REWRITE_FOLD, "toy", "y[0] = x[0] + 1 + 2 - 7;", "add load store"},
    {REWRITE_FOLD, "toy", "y[0] = ((x[0] < 5) != 0) & 1;", "lt load store"},
    {REWRITE_FOLD, "toy", "y[0] = x[0] == 0 ? 3 : 4;", "select load store"},
    {REWRITE_FOLD, "toy", "let a = x[0]; loop i in 0..4 { a = a | 0; } y[0] = a;",
     "load [ sub ] store"},
    {REWRITE_FOLD, "toy", "let a = x[0]; loop i in 0..a - a { a += 1; } y[0] = a;", "load store"},
    {REWRITE_COMMON, "toy", "y[0] = x[0] * x[1]; y[1] = x[1] * x[0];", "mul load*2 store*2"},
    {REWRITE_COMMON, "toy", "y[0] = m[0]; m[x[0] & 1] = 1; y[1] = m[0];", "and load*3 store*3"},
    {REWRITE_FORWARD, "toy", "m[0] = x[0]; m[1] = 5; y[0] = m[0];", "load store*3"},
    {REWRITE_FORWARD, "toy", "vstore(m, 0, vload(x, 0)); y[0] = m[2];", "vload store vstore"},
    {REWRITE_FORWARD, "toy", "m[0] = 7; m[x[0] & 1] = 5; y[0] = m[0];", "and load*2 store*3"},
    {REWRITE_FORWARD, "toy", "if x[0] { m[0] = 7; } y[0] = m[0];", "select load*2 store*2"},
    {REWRITE_DEAD_STORES, "toy", "m[1] = 1; vstore(m, 0, vload(x, 0));", "vload vstore"},
    {REWRITE_DEAD_STORES, "toy", "m[1] = 1; m[1] = m[x[0] & 1];", "and load*2 store*2"},
    {REWRITE_DEAD_STORES, "toy", "m[0] = 1; if x[0] { m[0] = 7; }", "select load store*2"},
    {REWRITE_TEMPS, "toy", "t[0] = 1; y[0] = t[0]; t[1] = 2;", "load store*2"},
    {REWRITE_TEMPS, "toy", "loop i in 0..4 { y[i] = t[0]; t[0] = i; }", "[ add sub load store*2 ]"},
    {REWRITE_STRENGTH, SLOW_MUL, "y[0] = x[0] * 8 / 4 % 16;", "and shl shr load store"},
    {REWRITE_STRENGTH, SLOW_MUL, "y[0] = x[0] * 7;", "sub shl load store"},
    {REWRITE_STRENGTH, SLOW_MUL, "y[0] = (x[0] & 1023) / 10;", "mul and shr load store"},
    {REWRITE_STRENGTH, SLOW_MUL, "y[0] = x[0] / 10;", "div load store"},
    {REWRITE_STRENGTH, "toy", "y[0] = x[0] * 7;", "mul load store"},
    {REWRITE_STRENGTH, RICH, "y[0] = x[0] / 10;", "shr mulhi load store"},
    {REWRITE_IDIOM, RICH, "let a = x[0]; y[0] = a >> 25 | a * 128;", "rotl load store"},
    {REWRITE_IDIOM, RICH, "let a = x[0]; y[0] = x[1] ^ a >> 25 ^ a << 7;", "xor rotl load*2 store"},
    {REWRITE_IDIOM, RICH, "let a = x[0]; y[0] = a << 7 | a >> 24;", "or shl shr load store"},
    {REWRITE_IDIOM, RICH, "let a = x[0], n = x[1]; y[0] = a << (n & 31) | a >> (-n & 31);",
     "rotl load*2 store"},
    {REWRITE_IDIOM, RICH, "let a = x[0], n = x[1]; y[0] = a << n | a >> 32 - n;",
     "sub or shl shr load*2 store"},
    {REWRITE_IDIOM, RICH, "let a = x[0], n = x[1] & 15; y[0] = a << n | a >> 32 - n;",
     "and rotl load*2 store"},
    {REWRITE_IDIOM, RICH, "let a = x[0]; y[0] = slt(a, 0) ? -a : a;", "abs load store"},
    {REWRITE_IDIOM, RICH, "let a = x[0], s = sra(a, 31); y[0] = (s ^ a) - s;", "abs load store"},
    {REWRITE_IDIOM, RICH, "let a = x[0]; y[0] = slt(a, 9) ? 9 : a;", "smax load store"},
    {REWRITE_IDIOM, RICH, "let a = x[0], b = x[1]; y[0] = a <= b ? a : b;", "min load*2 store"},
    {REWRITE_IDIOM, RICH, "y[0] = !slt(x[0], x[1]);", "sle load*2 store"},
    {REWRITE_OWN, RICH, "y[0] = x[0] * 8 + x[1];", "addsh load*2 store"},
    {REWRITE_OWN, RICH, "y[0] = madd(x[0], 4, x[1]) ^ 1;", "xor madd load*2 store"},
    {REWRITE_OWN, RICH, "let a = x[0] ^ x[1]; y[0] = a << 9 | a >> 23;", "mix load*2 store"},
    {REWRITE_OWN, RICH, "let a = x[0]; y[0] = a << 9 | a >> 23;", "mix load store"},
    {REWRITE_OWN, RICH, "let a = x[0], b = x[1]; y[0] = x[2] - min(a, b) + max(b, a);",
     "add dist load*3 store"},
    {REWRITE_OWN, RICH, "let a = x[0]; y[0] = x[1] + a * 3 + a / 256 * 5;", "add dot load*2 store"},
    {REWRITE_OWN, RICH, "vstore(y, 0, (vload(x, 0) << x[4]) + x[5]);",
     "vaddsh splat*2 load*2 vload vstore"},
    {REWRITE_SHUFFLE, RICH,
     "loop i in 0..4 { let v = vload(x, i); vstore(y, i, vec([v[3], v[2], v[1], v[0]])); }",
     "[ add sub shuffle vload vstore ]"},
    {REWRITE_REDUCE, RICH,
     "let u = vload(x, 0), v = vload(x, 4), s = 0; for k in 0..4 { s += u[k] + v[k]; } y[0] = s;",
     "add vadd vsum vload*2 store"},
    {REWRITE_REDUCE, "toy",
     "let s = 1; loop i in 0..4 { let v = vload(x, i); for k in 0..4 { s = max(s, v[k]); } } y[0] "
     "= s;",
     "[ add sub vmax vload ] max*4 store"},
    {REWRITE_WIDEN, "toy", "for i in 0..4 { m[i] += 1; }", "add*4 vload vstore"},
    {REWRITE_WIDEN, "toy", "y[0] = x[22] + x[23];", "add vload store"},
    {REWRITE_WIDEN, "toy", "for i in 0..4 { m[i + 1] = m[i] + 1; }", "add*4 load*4 store*4"},
    {REWRITE_TABLE, "toy", "vstore(y, 0, x[(vload(m, 0) & 3) * 2 + 5]);",
     "vand*3 vselect*3 splat*4 load*4 vload vstore"},
    {REWRITE_TABLE, "toy", "m[0] = 1; vstore(y, 0, m[vload(x, 0) & 1]);",
     "vand load*4 vload store vstore"},
    {REWRITE_UNROLL, "toy",
     "let a = 1; let b = 2; loop i in 0..5 { let c = a; a = b; b = c * 3; } y[0] = a;",
     "[ sub mul ] store"},
    {REWRITE_WIDEN, "toy", "m[0] = 1; let a = m[1]; m[1] = 2; m[2] = 3; m[3] = 4; y[0] = a + m[0];",
     "add vload store*5"},
    {REWRITE_INDUCTION, "toy", "loop i in 0..5 { y[3 * i + 2] = 1; }", "mul*2 [ add sub store ]"},
    {REWRITE_INDUCTION, "toy", "let k = x[0] & 3; loop i in 1..5 { y[k * i + k] = i * i; }",
     "add*2 mul*2 and load [ add*2 sub mul store ]"},
    {REWRITE_PACK, "toy", "let v = vload(x, 0); for i in 0..4 { y[i] = v[i] * 3 + 1; }",
     "vadd vmul vload store*4"},
    {REWRITE_PACK, "toy",
     "let l = []; for i in 0..4 { push(l, x[2 * i] * x[i + 9] + i); } vstore(y, 0, vec(l));",
     "vadd vmul load*8 vstore"},
    {REWRITE_WIDEN, "toy",
     "let u = vload(x, 0), v = vload(x, 4); vstore(y, 0, vec([u[1], u[2], u[3], v[0]]));",
     "vload vstore"},
    {REWRITE_SPECIALIZE, "toy",
     "loop i in 0..3 { let s = 1; loop j in 0..4 { s *= x[i]; } y[i] = s; }",
     "[ add sub mul*4 load*4 store ]"},
    {REWRITE_FUSE, "toy", "y[0] = x[0] * x[1] + x[2];", "madd load*3 store"},
    {REWRITE_FUSE, "toy", "y[0] = x[0] << 1 | (x[1] < 2);", "lt madd load*2 store"},
    {REWRITE_FUSE, "toy", "let a = x[0]; y[0] = (a + 7) + (a << 12);", "madd load store"},
    {REWRITE_FUSE, "toy", "let p = x[0] * 3; y[0] = p + 1; y[1] = p;", "add mul load store*2"},
    {REWRITE_HOIST, "toy", "loop i in 0..4 { y[i] = x[0] * 3; }", "mul load [ add sub store ]"},
    {REWRITE_HOIST, "toy", "let a = x[0] & 1; loop i in 0..a { y[i] = 7 / a; }",
     "sub and slt load [ add sub div store ]"},
    {REWRITE_HOIST, "toy", "loop i in 0..4 { y[i] = m[0]; m[0] = i; }", "[ add sub load store*2 ]"},
    {REWRITE_CARRY, "toy", "loop i in 0..9 { m[i + 1] = m[i] * 3; }", "load [ add sub mul store ]"},
    {REWRITE_CARRY, "toy", "loop i in 0..9 { y[0] += i; }", "load [ add*2 sub store ]"},
    {REWRITE_CARRY, "toy", "loop i in 0..9 { y[0] += i; y[i] = 1; }", "[ add*2 sub load store*2 ]"},
    {REWRITE_SPLIT, "toy", "let v = vload(x, 0); for i in 0..12 { v = v * v; } vstore(y, 0, v);",
     "mul*16 vmul*8 vload vstore"},
    {REWRITE_SELECT, "takehome",
     "let v = vload(x, 0); let c = v < 2; for i in 0..8 { v = c ? v : 0; } vstore(y, 0, v);",
     "vmul*7 vlt vselect splat*2 const*3 vload vstore"},
};

static void each_rewrite_does_what_it_says(void **state)
{
    Fixture *f = *state;
    uint32_t wrong = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Subject s = subject(f, test_machine(f, cases[i].machine), cases[i].body);
        const char *found = census(f, rewritten(f, s, cases[i].rewrite));
        if (strcmp(found, cases[i].census) != 0) {
            print_error("%s gives %s\n", cases[i].body, found);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

static ScheduledRegion last_region(Fixture *f, const Code *code, uint32_t from_end)
{
    ScheduledRegions regions = compile_bounds(f->arena, code, BOUNDS_QUICK, NULL);
    return regions.items[regions.count - 1 - from_end];
}

static void rebalancing_shortens_chains_and_recurrences(void **state)
{
    Fixture *f = *state;
    const Machine *toy = test_machine(f, "toy");
    Subject sum = subject(f, toy, "let s = 0; for i in 0..24 { s -= x[i]; } y[0] = s;");
    assert_int_equal(last_region(f, sum.code, 0).bounds.critical_path.cycles, 26);
    assert_in_range(
        last_region(f, rewritten(f, sum, REWRITE_REBALANCE), 0).bounds.critical_path.cycles, 7, 10);
    Subject loop =
        subject(f, toy, "let s = 0; loop i in 0..9 { s = s + x[i] + x[i + 1] + m[i]; } y[0] = s;");
    assert_int_equal(last_region(f, loop.code, 1).loop.recurrence_ii, 3);
    assert_in_range(last_region(f, rewritten(f, loop, REWRITE_REBALANCE), 1).loop.recurrence_ii, 1,
                    2);
}

static uint32_t late_tests(Fixture *f, const char *body)
{
    Subject s = subject(f, test_machine(f, "toy"), body);
    Pipeline pipeline = {.code = s.code, .tuning.enabled = REWRITE_BIT(LATE_TEST)};
    pipeline_simplify(f->arena, &pipeline);
    assert_same_result(f, s, pipeline.code);
    return pipeline.counts.rewrites[REWRITE_LATE_TEST];
}

static void a_loop_tests_late_only_if_an_idle_iteration_does_nothing(void **state)
{
    Fixture *f = *state;
    assert_int_equal(late_tests(f, "let d = vload(x, 0) & 7; while d { m[d] += 9 / d; d -= 1; }"),
                     1);
    assert_int_equal(late_tests(f, "let d = vload(x, 0) & 7; while d { m[0] += 1; d -= 1; }"), 0);
    assert_int_equal(late_tests(f, "let d = x[0] & 7; while d { m[d] = 1; d -= 1; }"), 0);
}

static void balancing_lowers_the_resource_bound(void **state)
{
    static const struct {
        RewriteId rewrite;
        const char *machine, *body;
        uint64_t before, after;
    } kernels[] = {
        {REWRITE_SPLIT, "toy", "let v = vload(x, 0); for i in 0..60 { v *= v; } vstore(y, 0, v);",
         30, 20},
        {REWRITE_SELECT, "takehome",
         "let v = vload(x, 0); for i in 0..40 { v = v < 9 ? v : i; } vstore(y, 0, v);", 40, 21},
        {REWRITE_CONSTANT, "takehome", "for i in 0..24 { y[i] = x[i] + m[i]; }", 60, 36},
        {REWRITE_EXPAND, RICH, "let a = x[0]; for i in 0..40 { a = addsh(a, a, 3); } y[0] = a;", 40,
         18},
        {REWRITE_SWAP,
         "{engines: {a: {slots: 1, ops: [scalar, load, store]}, b: {slots: 1, ops: [mul]}}}",
         "let a = x[0]; for i in 0..20 { a = a << 1 ^ a; } y[0] = a;", 42, 22},
    };
    Fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        Subject s = subject(f, test_machine(f, kernels[i].machine), kernels[i].body);
        const Code *lowered = code_lower(f->arena, s.code, f->diags);
        assert_int_equal(last_region(f, lowered, 0).bounds.resource.cycles, kernels[i].before);
        assert_in_range(
            last_region(f, rewritten(f, s, kernels[i].rewrite), 0).bounds.resource.cycles, 1,
            kernels[i].after);
        assert_in_range(balanced_bound(f->arena, lowered, NULL), 1, kernels[i].after);
    }
}

/* Lanes would relieve the vector engine, but each takes a unit of `issue`. */
static void balancing_counts_what_engines_share(void **state)
{
    Fixture *f = *state;
    const char *body = "let v = vload(x, 0); for i in 0..60 { v *= v; } vstore(y, 0, v);";
    Subject narrow = subject(f, test_machine(f, "{extends: toy, issue: 2}"), body);
    assert_string_equal(census(f, rewritten(f, narrow, REWRITE_SPLIT)), "vmul*60 vload vstore");
    Subject wide = subject(f, test_machine(f, "{extends: toy, issue: 4}"), body);
    assert_in_range(last_region(f, rewritten(f, wide, REWRITE_SPLIT), 0).bounds.resource.cycles, 24,
                    26);
}

/* Random kernels that are dense in what rewrites look for: few variables, few addresses, and
 * constants with special properties. In a template, W is a word, V a word or a vector, I an index,
 * K a constant, D a small number, O an operator and B a block. */
static const char *const words[] = {"a",
                                    "a",
                                    "b",
                                    "c",
                                    "i",
                                    "K",
                                    "K",
                                    "x[I]",
                                    "m[I]",
                                    "t[I]",
                                    "u[0]",
                                    "v[LANES - 1]",
                                    "(W O W)",
                                    "(W O K)",
                                    "(W O K O K)",
                                    "(K O W)",
                                    "(W + W - W + W)",
                                    "(W ? W : W)",
                                    "madd(W, W, W)",
                                    "madd(W, K, K)",
                                    "min(W, W)",
                                    "max(W, K)",
                                    "sra(W, K)",
                                    "slt(W, W)",
                                    "!W",
                                    "(W / (K | 1))",
                                    "(W % 8)",
                                    "((W & 255) % 7)",
                                    "(W / (W | 1))",
                                    "(W * K + W)",
                                    "(a - b + b)",
                                    "(W + (W << D))",
                                    "(W + (a << 7) + (a >> 25))",
                                    "(slt(a, 0) ? -a : a)",
                                    "(slt(b, c) ? c : b)",
                                    "(W - min(a, b) + max(a, b))",
                                    "(W + b * W + (b >> 8) * K)",
                                    "(W / (c | 1) + 1)",
                                    "(W % (K | 5))"};
static const char *const vectors[] = {"u",
                                      "u",
                                      "v",
                                      "v",
                                      "W",
                                      "iota()",
                                      "vload(x, I)",
                                      "vload(m, I)",
                                      "m[u & 3]",
                                      "x[iota() + D]",
                                      "x[(V & 5) + D]",
                                      "x[9 - (V < V) * 4 + ((u & 1) << 1)]",
                                      "(V O V)",
                                      "(V O K)",
                                      "(V O K O K)",
                                      "(V < V ? V : V)",
                                      "(V ? V : K)",
                                      "madd(V, K, V)",
                                      "(V * V + V)",
                                      "max(V, V)",
                                      "((u ^ v) << 3 | (v ^ u) >> 29)",
                                      "(V + u * 4)",
                                      "turned(v)"};
static const char *const indices[] = {
    "D", "D", "i", "i + D", "(a & 3) + D", "2 * i + D", "i * (a & 1) + (b & 1)"};
static const char *const constants[] = {"0", "0",  "1",  "1",   "2",          "3",         "7",
                                        "8", "31", "32", "255", "0xffffffff", "0x80000000"};
static const char *const digits[] = {"0", "0", "1", "1", "2", "3", "4"};
static const char *const operators[] = {"+", "+",  "+",  "-", "*",  "&",  "|",
                                        "^", "<<", ">>", "<", "<=", "==", "!="};
static const char *const statements[] = {
    "a = W; ",
    "b = W; ",
    "c += W; ",
    "u = splat(0) + V; ",
    "v += V; ",
    "m[I] = W; ",
    "m[I] += W; ",
    "t[I] = W; ",
    "y[I] = W; ",
    "vstore(m, I, V); ",
    "m[v & 3] = V; ",
    "for k in 0..LANES { m[k + D] = m[k + D] O x[k] O W; } ",
    "for k in 0..6 { c += x[k] * W; } ",
    "if W {B} else {B} ",
    "if b { c = c / b; } ",
    "if V < V { u = u O V; vstore(m, I, V); } ",
    "loop i in 0..5 {B} ",
    "for k in 0..LANES { a = x[k + D] O x[k + D] O W; y[k + D] = a O b; b = W; } ",
    "for k in 0..LANES { t[k] = (x[k + D] O x[D]) O (m[k] O K); } u = vload(t, 0); ",
    "if 1 { let d = u & 3; while d { d -= 1; v = v O u; m[d + D] += 10 / (d + 1); } } ",
    "if 1 { let d = v & 3; while d { d -= 1; u = V; vstore(m, I, V); } } ",
    "loop j in 0..17 { y[j] = m[j + D] O W; c += x[j]; } ",
    "loop j in 0..16 { b = b O x[j] * m[j + D]; } ",
    "loop j in 0..3 { u = turned(u) O V; for k in 0..LANES { c += u[k]; } } ",
    "loop i in 0..W & 3 {B} ",
    "loop i in 0..4 { m[i + D] = m[i + D] O W; B} "};

static void expand(Text *out, Random *random, const char *template, uint32_t depth)
{
    static const struct {
        char letter;
        const char *const *choices;
        uint32_t count, simple; /* the first few end the recursion */
    } rules[] = {{'W', words, COUNT_OF(words), 12},
                 {'V', vectors, COUNT_OF(vectors), 8},
                 {'I', indices, COUNT_OF(indices), COUNT_OF(indices)},
                 {'K', constants, COUNT_OF(constants), COUNT_OF(constants)},
                 {'D', digits, COUNT_OF(digits), COUNT_OF(digits)},
                 {'O', operators, COUNT_OF(operators), COUNT_OF(operators)},
                 {'B', statements, COUNT_OF(statements), 11}};
    for (const char *at = template; *at; at++) {
        size_t r = 0;
        while (r < COUNT_OF(rules) && rules[r].letter != *at)
            r++;
        if (r == COUNT_OF(rules))
            text_append(out, at, 1);
        for (int n = *at == 'B' ? 2 : r<COUNT_OF(rules); n> 0; n--) {
            uint32_t pick = random_below(random, depth < 3 ? rules[r].count : rules[r].simple);
            expand(out, random, rules[r].choices[pick], depth + 1);
        }
    }
}

/* Selects and products have an engine of their own. */
static const char scattered[] =
    "{lanes: 3, immediates: false, engines: {a: {slots: 3, ops: [scalar, const, branch]}, "
    "v: {slots: 1, ops: [vector, splat]}, s: {slots: 1, ops: [select, vselect, vmul, mul]}, "
    "m: {slots: 1, ops: [load, vload, gather, store, vstore, scatter]}}}";

static void every_candidate_keeps_the_result(void **state)
{
    static const char *const machines[] = {"toy",     "dsp", "takehome", SLOW_MUL,
                                           scattered, RICH,  RICH};
    Fixture *f = *state;
    RewriteSet fired = 0;
    Arena *outer = f->arena;
    uint64_t first, end;
    test_seeds(USUAL_SEEDS, &first, &end);
    for (uint64_t seed = first; seed < end; seed++) {
        f->arena = arena_child(outer);
        Random random = {seed};
        Text body = {.arena = f->arena};
        expand(&body, &random,
               "let i = 1; let a = x[0]; let b = x[1]; let c = 0; let u = vload(x, 2); let v = u;\n"
               "B\nB\ny[20] = a; y[21] = b; y[22] = c; vstore(y, 12, u ^ v);",
               0);
        Subject s =
            subject(f, test_machine(f, machines[seed % COUNT_OF(machines)]), text_string(&body));
        Candidates candidates =
            candidates_make(f->arena, &(Pipeline){.code = s.code, .tuning.enabled = EXACT_REWRITES},
                            NULL, &(EdgeProfile){0}, (Budget){.spent = &(uint64_t){0}});
        assert_true(candidates.count > 0);
        for (uint32_t i = 0; i < candidates.count; i++) {
            assert_same_result(f, s, candidates.items[i].pipeline.code);
            fired |= pipeline_changed(&candidates.items[i].pipeline);
        }
        const Code *one = candidates.items[random_below(&random, candidates.count)].pipeline.code;
        assert_ok(f, compile_code(f->arena, one, &(ScheduleOptions){.scheduler = SCHEDULER_LIST},
                                  f->diags));
        arena_free(f->arena);
        f->arena = outer;
    }
    /* These kernels have no bytes and no branches: see test_bytes.c and test_branch_rewrites.c. */
    const RewriteSet elsewhere = PLANNED_REWRITES | REWRITE_BIT(UNPACK) | REWRITE_BIT(OVERLAP);
    if (end - first >= USUAL_SEEDS)
        assert_int_equal(fired, EXACT_REWRITES & ~elsewhere);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_rewrite_does_what_it_says),
        TEST(rebalancing_shortens_chains_and_recurrences),
        TEST(a_loop_tests_late_only_if_an_idle_iteration_does_nothing),
        TEST(balancing_lowers_the_resource_bound),
        TEST(balancing_counts_what_engines_share),
        TEST(every_candidate_keeps_the_result)};
    return RUN_TESTS(tests);
}
