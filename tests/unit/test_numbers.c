/* Numbers, alone and in files. */
#include <string.h>

#include "sim/support/numbers.h"
#include "sim/support/text.h"
#include "tests/support/harness.h"

static const char *read_words(Fixture *f, const char *text)
{
    Words words = {0};
    if (!numbers_read(f->arena, test_source(f, "in", text), &words, f->diags))
        return NULL;
    Text out = {.arena = f->arena};
    for (uint32_t i = 0; i < words.count; i++)
        text_printf(&out, "%s%d", i ? " " : "", (int32_t)words.items[i]);
    return text_string(&out);
}

static void single_numbers(void **state)
{
    (void)state;
    static const char *const bad[] = {"",
                                      "-",
                                      "0x",
                                      "_1",
                                      "1_",
                                      "1__0",
                                      "0b2",
                                      "1 ",
                                      "--1",
                                      "1f",
                                      "9223372036854775808",
                                      "0x10000000000000000"};
    int64_t value = 0;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse_integer(bad[i], strlen(bad[i]), &value));
    assert_true(parse_integer("-9223372036854775808", 20, &value) && value == INT64_MIN);
    assert_true(parse_integer("+0Xf_F", 6, &value) && value == 255);
    assert_true(parse_integer("0b101", 5, &value) && value == 5);
    double real = 0;
    assert_true(parse_real("-1.25e2", 7, &real) && real == -125);
    assert_true(parse_real(".5", 2, &real) && real == 0.5);
    assert_false(parse_real("1e999", 5, &real) || parse_real("nan", 3, &real) ||
                 parse_real("1e", 2, &real) || parse_real("1.2.3", 5, &real));
}

static void lists_as_people_save_them(void **state)
{
    static const char *const files[] = {
        "[1, -2, 30]",
        "[[1], [-2], [3e1]]",
        "# mine\n[1, -2, 0x1e,]\n",
        "[ 1 -2\n 30]",
        "1,-2,30",
        "1; -2; 30;\n;;\n",
        "1\t4294967294\t30",
        "value\n1\n-2\n\n30\n",
        "sep=;\n\"x\"\n\"1\"\n\"-2\"\n\"30\"",
        "1, -2, // two\n30 # one",
        "1.0 -2.00 3.000000e+01",
    };
    Fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *words = read_words(f, files[i]);
        assert_ok(f, words != NULL);
        assert_string_equal(words, "1 -2 30");
    }
    assert_string_equal(read_words(f, "# none\n"), "");
    assert_string_equal(read_words(f, "1,234\n5,6"), "1 234 5 6");
    assert_string_equal(read_words(f, "100,200,300"), "100 200 300");
    assert_reported(f, "warning: these commas are taken to separate numbers");
}

static void nothing_is_misread(void **state)
{
    static const char *const cases[][2] = {
        {"1,234", "thousands"},
        {"999\n1,234\n", "in:2:1: this could be one number"},
        {"1 000", "thousands"},
        {"\"1,234\"", "'1,234' is not a whole number"},
        {"1.234\n", "not a whole number"},
        {"2.000\n", "not a whole number"},
        {"1.23457E+09", "not a whole number"},
        {"1,5;2,5", "mixes separators"},
        {"[1, 1.5]", "in:1:5: '1.5' is not a whole number"},
        {",x\n0,5\n1,6", "several columns"},
        {"1,,2", "in:1:3: a number is missing"},
        {"1\n#N/A\n3", "error value"},
        {"x 1 2\n3", "'x' is not"},
        {"\u22125\n3", "not a whole number"},
        {"NaN\n1", "'NaN' is not"},
        {"1,#REF!,3", "error value"},
        {"hello", "no numbers follow"},
        {"4294967296", "does not fit"},
        {"[-2147483649]", "does not fit"},
        {"[1, \"2\"]", "expected a number"},
        {"[[1, 2], [3]]", "not as long"},
        {"[1, 2", "not closed"},
        {"[1] [2]", "not valid JSON"},
        {"[0 1 ... 9]", "'...' is not"},
        {"{\"x\": [1]}", "JSON object"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(read_words(*state, cases[i][0]));
        assert_reported(*state, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(single_numbers), TEST(lists_as_people_save_them),
                                       TEST(nothing_is_misread)};
    return RUN_TESTS(tests);
}
