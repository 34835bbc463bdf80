/* Reading, checking and writing programs. */
#include <string.h>

#include "sim/program/check.h"
#include "sim/program/slot_text.h"
#include "tests/support/machines.h"
#include "tests/support/programs.h"

static const char *written(Fixture *f, const char *path, const Program *program, const State *data)
{
    Text text = {.arena = f->arena};
    assert_ok(f, program_write(&text, path, program, data, f->diags));
    return text_string(&text);
}

static void assert_same_bundles(Fixture *f, const Program *a, const Program *b)
{
    assert_true(b->bundles.count >= a->bundles.count);
    assert_int_equal(a->slots.count, b->slots.count);
    for (uint32_t i = 0; i < a->bundles.count; i++) {
        assert_int_equal(a->bundles.items[i].slot_count, b->bundles.items[i].slot_count);
        assert_int_equal(a->bundles.items[i].cost, b->bundles.items[i].cost);
        assert_int_equal(a->bundles.items[i].missing, b->bundles.items[i].missing);
    }
    const Program nameless = {.machine = a->machine};
    for (uint32_t i = 0; i < a->slots.count; i++)
        assert_string_equal(slot_string(f->arena, &nameless, &a->slots.items[i]),
                            slot_string(f->arena, &nameless, &b->slots.items[i]));
}

static void random_programs_survive_vasm(void **state)
{
    Fixture *f = *state;
    Random random = {1};
    for (int round = 0; round < 100; round++) {
        const Program *a = random_raw_program(f, random_full_machine(f, &random), &random);
        const State *data = random_raw_state(f, a, &random);
        const char *text = written(f, "p.vasm", a, data);
        const Program *b = test_program(f, text);
        assert_same_bundles(f, a, b);
        assert_int_equal(a->machine->lanes, b->machine->lanes);
        assert_int_equal(a->machine->memory.banks, b->machine->memory.banks);
        assert_int_equal(a->machine->delay_slots, b->machine->delay_slots);
        for (Op op = 0; op < OP_COUNT; op++)
            assert_int_equal(a->machine->ops[op].latency, b->machine->ops[op].latency);
        const State *again = program_start(f->arena, b);
        assert_memory_equal(data->memory, again->memory, data->memory_words * sizeof(uint32_t));
        assert_memory_equal(data->scratch, again->scratch, data->scratch_words * sizeof(uint32_t));
        assert_string_equal(text, written(f, "p.vasm", b, again));
    }
}

static void vasm_keeps_names_marks_and_comments(void **state)
{
    Fixture *f = *state;
    const char *text = ".vasm 1\n.machine toy\n.lanes 4\n"
                       ".in L1[4]\n.out y[1]\n.resident r[2]\n.memory 6\n"
                       ".name v[4] = $2\n.name add = $6\n\n"
                       "top:\n"
                       "    v = vload [L1 + 1] \"x[#|=]\" | store [add - 1], r.1 @spill  # a note\n"
                       "    add = add v.3, -2 | cond_jump add, top | $9 = load [y + add]\n"
                       "    nop\n    free\n    missing\n"
                       "end:\n\n"
                       "# The default inputs. --in overrides them.\n"
                       ".data [L1 + 0] = 0, 7\n.data $0 = 0, 9\n";
    const Program *program = test_program(f, text);
    assert_true(slot_is_overhead(program, &program->slots.items[1]));
    assert_string_equal(written(f, "p.vasm", program, program->data), text);

    program = test_program(f, ".in L1[1]\njump 1");
    assert_non_null(strstr(written(f, "p.vasm", program, NULL), "jump L1_"));
}

static void vasm_keeps_types_rows_and_engines(void **state)
{
    Fixture *f = *state;
    const char *text =
        ".vasm 1\n.machine quad\n"
        ".in float x[2][3]\n.out int y[2]\n.in float[1]\n\n"
        "    $0 = fadd $1, -1.5 | $2 = fmul 2e-7, 0x7fc00001 | $3 = add $3, 1 on mem\n"
        "    $0 = itof 3 | $1 = load8 [4 * y + $2 + 1] | store16 [4 * y + 6], 1\n\n"
        "# The default inputs. --in overrides them.\n"
        ".data [x + 0] = 0.1, -0.0, 0xff800000, 1e-45\n.data [y + 0] = -7\n";
    const Program *program = test_program(f, text);
    assert_int_equal(f->diags->list.count, 0);
    assert_int_equal(program->slots.items[0].source[1], 0xbfc00000);
    assert_int_equal(program->slots.items[4].literal, 25);
    assert_int_equal(layout_find(&program->layout, "x")->size, 6);
    assert_string_equal(written(f, "p.vasm", program, program->data), text);

    test_program(f, "$0 = fadd $0, 1");
    assert_reported(f, "p.vasm:1:15: warning: 1 stands for a float's bits here");
    test_program(f, ".in float x\n.data [x] = -2");
    assert_reported(f, "write -2.0");
    assert_null(try_program(f, "$0 = load [1.5]"));
    assert_null(try_program(f, "$0 = const 1e39"));
    assert_reported(f, "'1e39' is not a float");
}

static void json_survives_both_formats(void **state)
{
    Fixture *f = *state;
    const Program *a = test_program(
        f, "[{\"flow\": [[\"cond_jump_rel\", 1, 2]], \"load\": [[\"load_offset\", 9, 5, -2],"
           "[\"const\", 0, -1180591620717411303427]]}, null, {\"alu\": []}, {},"
           "{\"debug\": [[\"compare\", [1, {\"a\": []}]], 7, [\"comment\", \"a\\nb\"]]}]");
    assert_string_equal(slot_string(f->arena, a, &a->slots.items[0]), "cond_jump_rel $1, 3");
    assert_string_equal(slot_string(f->arena, a, &a->slots.items[1]), "$7 = load_offset [$3]");
    assert_string_equal(slot_string(f->arena, a, &a->slots.items[2]), "$0 = const -3");
    const Program *b = test_program(f, written(f, "p.vasm", a, NULL));
    const Program *c = test_program(f, written(f, "p.json", b, NULL));
    assert_same_bundles(f, a, c);
    assert_int_equal(a->bundles.count, c->bundles.count);
    assert_string_equal(remark_on(&c->comments, 4), "a?b");
}

static void json_keeps_named_buffers(void **state)
{
    Fixture *f = *state;
    const Program *a = test_program(f, ".machine takehome\n.in x[2]\n.out y[1]\n.data [x] = 4, 5");
    const Program *b = test_program(f, written(f, "p.json", a, a->data));
    assert_int_equal(layout_find(&b->layout, "y")->address, 2);
    assert_int_equal(layout_find(&b->layout, "memory")->size, 3);
    assert_int_equal(program_start(f->arena, b)->memory[1], 5);
}

static void json_refuses_what_it_cannot_say(void **state)
{
    Fixture *f = *state;
    static const char *const cases[][2] = {
        {"$0 = min $1, $2", "lacks that operation"},
        {"$0 = add $1, 2", "no immediates"},
        {"$0 = load [$1 + 2]", "no address offsets"},
        {"$0 = splat $1", "8 lanes"},
        {".machine dsp\n$0 = mul $1, $1", "latencies"},
        {"$1 = add $1, $1 | $0 = const 1 | $0 = add $1, $1", "which of two writes wins"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Text text = {.arena = f->arena};
        assert_false(program_write(&text, "p.json", test_program(f, cases[i][0]), NULL, f->diags));
        assert_reported(f, cases[i][1]);
    }
}

static void bad_programs_are_refused_by_place(void **state)
{
    Fixture *f = *state;
    static const char *const cases[][2] = {
        {"[{}, {\"alu\": [[\"+\", 1, 2]]}]", "p.json:1:15: bundle 1: '+' takes 3 operands, not 2"},
        {"[{},\n {\"aul\": []}]", "p.json:2:3: bundle 1: there is no engine 'aul'"},
        {"[{\"alu\": [[\"const\", 1, 2]]}]", "belongs to engine 'load'"},
        {"[{\"load\": [[\"const\", -1, 2]]}]", "negative scratch address"},
        {"[{\"load\": [[\"const\", 1, 2.5]]}]", "not a fraction"},
        {"[{\"load\": [[\"const\", true, 2]]}]", "not true or false"},
        {"[{\"load\": [[\"const\", 4294967296, 2]]}]", "far too large"},
        {"[{\"flow\": [[\"cond_jump_rel\", 0, -2]]}]", "negative jump target"},
        {"[{\"alu\": [], \"alu\": []}]", "named twice"},
        {"[{\"alu\": [[]]}]", "needs an opcode"},
        {"[{}, {\"alu\": [[\"+\", 1,", "bundle 1: this is not valid JSON: it ends too early"},
        {"[1, 2]", "expected an object of engines"},
        {"\n$0 = ad $1, $2", "p.vasm:2:6: there is no operation 'ad'"},
        {".word total\n$0 = add totl, 1", "did you mean 'total'?"},
        {"add $0, $1, $2", "the form is: d = add a, b"},
        {".word a\na = splat 1", "needs a vector"},
        {".vector v\n$0 = add v.4, 1", "no word 4"},
        {"a:\na:", "already defined, on line 1"},
        {".vasm 2", "version 1, not 2"},
        {".lanes 8", "needs 8 lanes"},
        {".latency mul 3", "relies on mul having latency 3"},
        {".in x[1]\n.data [x] = 1, 2", "outside memory"},
        {".in x[4000000000]", "--limit memory-words"},
        {"$0 = const 4294967296", "not a 32-bit number"},
        {"\n.yaml lanes: 4\n.yaml engnes: {}", "p.vasm:3:7"},
        {"$1021 = splat 1", "word 1024 is outside scratch"},
        {"$0 = load [0] | $1 = load [1]", "slot 1 ($1 = load [1]): too many operations"},
        {"halt | jump 0", "at most one jump"},
        {"$0 = gather [$4]", "gather"},
        {".machine takehome\n$0 = add $0, 1", "no immediates"},
        {".machine takehome\n$0 = load [0]", "no address offsets"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(try_program(f, cases[i][0]));
        assert_reported(f, cases[i][1]);
    }
}

/* All that was read from `text`, or said of it. Each ~ ends a bundle. */
static const char *reading_of(Fixture *shared, const char *text, const char *ending)
{
    Fixture *f = &(Fixture){shared->arena, diags_new(shared->arena)};
    Text whole = {.arena = f->arena}, out = {.arena = f->arena};
    for (const char *c = text; *c; c++)
        text_append(&whole, *c == '~' ? ending : c, *c == '~' ? strlen(ending) : 1);
    const Program *program = try_program(f, text_string(&whole));
    for (uint32_t i = 0; i < f->diags->list.count; i++) {
        const Diag *diag = &f->diags->list.items[i];
        int unquoted = (int)strcspn(diag->message, "'"); /* a quotation may hold an ending */
        text_printf(&out, "%u: %.*s\n", diag->line, unquoted, diag->message);
    }
    for (uint32_t i = 0; program && i < program->origins.count; i++)
        text_printf(&out, "%u:%u ", program->origins.items[i].line,
                    program->origins.items[i].column);
    text_puts(&out, program ? written(f, "p.vasm", program, NULL) : "");
    return text_string(&out);
}

/* The reader takes its shortcut only after "},". */
static void plain_bundles_read_like_any_others(void **state)
{
    static const char program[] =
        "[{~{\"alu\": [[\"+\", 1, 2, 3], [\"<<\",40,5,0]], \"load\":[[\"const\", 0, -70]]~\n"
        "{\"valu\" : [ ]~{~null,{\"debug\": [[\"comment\", \"},{\"], {~1]~\n"
        "\t{\"load\": [[\"const\", 9, 99999999999999999], [\"load_offset\", 9, 8, -1]]~"
        "{\"flow\": [[\"cond_jump_rel\", 1, -2]], \"alu\": [[\"cdiv\", 1535, 2, 3]]~"
        "{\"flow\": [[\"halt\"]], \"store\": [[\"vstore\", 0, 8]]~{}]";
    static const char marks[] = "[]{,:\"\\ \n-.e019adl";
    Fixture *shared = *state;
    Random random = {5};
    assert_non_null(strstr(reading_of(shared, program, " },"), "vstore"));
    for (unsigned round = 0; round < 4000; round++) {
        Fixture *f = &(Fixture){arena_child(shared->arena), shared->diags};
        char *text = arena_strdup(f->arena, program);
        for (unsigned edits = round % 3; edits > 0; edits--) {
            char *at = text + 1 + random_below(&random, (uint32_t)strlen(text) - 1);
            if (random_below(&random, 4) == 0)
                memmove(at, at + 1, strlen(at));
            else
                *at = marks[random_below(&random, sizeof marks - 1)];
        }
        if (round % 3 == 0)
            text[1 + random_below(&random, sizeof program - 1)] = '\0';
        assert_string_equal(reading_of(f, text, " },"), reading_of(f, text, "} ,"));
        arena_free(f->arena);
    }
}

static void holds_count_along_every_path(void **state)
{
    Fixture *f = *state;
    const char *head = ".set engines.alu.slots=2\n.set timing.div.hold=3\n";
    static const struct {
        const char *text;
        bool valid;
    } cases[] = {
        {"$0 = div 1, 1 | $1 = div 1, 1\nnop\nnop\n$2 = const 1", true},
        {"$0 = div 1, 1 | $1 = div 1, 1\nnop\nfree\n$2 = const 1", false},
        {"a: $0 = const 1 | $1 = const 1\nnop\nnop\n$2 = div 1, 1 | cond_jump $0, a", false},
        {"a: $0 = const 1 | $1 = const 1\n$2 = div 1, 1\nnop\ncond_jump $0, a", true},
        {"cond_jump $0, b\n$0 = div 1, 1 | jump c\nb: $0 = div 1, 1\nc: $1 = const 1", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Program *program =
            try_program(f, arena_printf(f->arena, "%s%s", head, cases[i].text));
        if (cases[i].valid)
            assert_ok(f, program);
        else
            assert_reported(f, "still held");
    }
}

static void likely_mistakes_get_warnings(void **state)
{
    Fixture *f = *state;
    static const char *const cases[][2] = {
        {"$0 = splat 1 | $7 = const 1", "$7 is written twice"},
        {"$0 = mul 2, 2\nfree\nnop\n$1 = add $0, 1", "reads the old value of $0"},
        {"a: $1 = add $0, 1\nnop\n$0 = mul 2, 2 | jump a", "bundle 0, slot 0"},
        {".latency mul 3\n$0 = mul 2, 2\n$1 = add $0, 1", NULL},
        {"$0 = mul 2, 2\n$0 = const 1", "is lost when the mul of bundle 0 lands"},
        {"$0 = mul $0, 2 | $1 = add $0, 1\nnop\n$0 = const 1\n$1 = add $0, 1", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Program *p = test_program(f, arena_printf(f->arena, ".machine dsp\n%s", cases[i][0]));
        assert_int_equal(program_warn(f->arena, p, WARN_IN_FLIGHT | WARN_DOUBLE_WRITES, f->diags),
                         cases[i][1] != NULL);
        if (cases[i][1])
            assert_reported(f, cases[i][1]);
    }
}

static void name_maps_label_words(void **state)
{
    Fixture *f = *state;
    Program *p = test_program(f, "[{\"flow\": [[\"select\", 1, 2, 19, 30]]}]");
    const char *map = "{\"sum\": 1, \"2\": \"sum\", \"16\": [\"my row\", 8], \"2x\": [30, 1]}";
    assert_ok(f, program_read_names(f->arena, p, test_source(f, "n", map), f->diags));
    assert_string_equal(slot_string(f->arena, p, p->slots.items),
                        "sum = select sum_3, my_row.3, _2x");
    assert_same_bundles(f, p, test_program(f, written(f, "p.vasm", p, NULL)));
    assert_false(program_read_names(f->arena, p, test_source(f, "n", "{\"a\": \"b\"}"), f->diags));
    assert_reported(f, "n:1:7");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(random_programs_survive_vasm),       TEST(vasm_keeps_names_marks_and_comments),
        TEST(json_survives_both_formats),         TEST(json_keeps_named_buffers),
        TEST(json_refuses_what_it_cannot_say),    TEST(bad_programs_are_refused_by_place),
        TEST(plain_bundles_read_like_any_others), TEST(holds_count_along_every_path),
        TEST(likely_mistakes_get_warnings),       TEST(name_maps_label_words),
        TEST(vasm_keeps_types_rows_and_engines),
    };
    return RUN_TESTS(tests);
}
