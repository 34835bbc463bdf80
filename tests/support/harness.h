/* What every unit test includes: cmocka, and a fresh arena and diagnostics per test. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "sim/support/diag.h"

typedef struct {
    Arena *arena;
    Diags *diags;
} Fixture;

/* A test whose `*state` is a Fixture. */
#define TEST(function) cmocka_unit_test_setup_teardown(function, fixture_setup, fixture_teardown)
#define RUN_TESTS(tests) (cmocka_run_group_tests(tests, NULL, NULL) != 0)

int fixture_setup(void **state);
int fixture_teardown(void **state);

const Source *test_source(Fixture *f, const char *name, const char *text);

_Noreturn void fail_with_diags(Fixture *f);

/* Fails, showing the diagnostics, unless `ok`. */
static inline void assert_ok(Fixture *f, bool ok)
{
    if (!ok)
        fail_with_diags(f);
}

/* Fails unless the printed diagnostics contain `expected`. Then forgets them. */
void assert_reported(Fixture *f, const char *expected);
