/* The C API, through the shared library and its one header. */
#include <fenv.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>
#include <vliw.h>

#include <cmocka.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

static const char doubling[] = "param n = 3; in x[n]; out y[n]; temp t;\n"
                               "kernel { t = 7; loop i in 0..n { y[i] = 2 * x[i]; } }";

static vliw_result *run(vliw_job *job)
{
    vliw_result *result = NULL;
    if (vliw_run(job, &result) != VLIW_OK)
        fail_msg("%s", vliw_get_diagnostic(job, 0)->text);
    return result;
}

static void names_take_ranges_and_claims_add_up(void **state)
{
    (void)state;
    static const char program[] = "$0 = load [0]\n$1 = load [1]\n$3 = mul $0, 3\n"
                                  "$3 = add $3, 3\nstore [$0], $3\n"
                                  "$2 = load [$1]\n$2 = mul $2, 2\nstore [$1], $2\n";
    uint64_t cycles[2];
    for (int claims = 0; claims < 2; claims++) {
        vliw_job *job = vliw_job_new();
        assert_int_equal(vliw_load_text(job, "p.vasm", program), VLIW_OK);
        assert_int_equal(vliw_input(job, "memory", (const uint32_t[]){2, 3, 0, 0}, 4), VLIW_OK);
        assert_int_equal(vliw_input(job, "memory[3]", (const uint32_t[]){21}, 1), VLIW_OK);
        assert_int_equal(vliw_option(job, "repack", "1"), VLIW_OK);
        for (int i = 0; i < 2 * claims; i++)
            assert_int_equal(vliw_option(job, "region", i ? "3..3" : "2..2"), VLIW_OK);
        vliw_result *result = run(job);
        size_t count = 0;
        const uint32_t *words = vliw_get_buffer(result, "memory[2..3]", &count);
        assert_true(count == 2 && words[0] == 9 && words[1] == 42);
        assert_null(vliw_get_buffer(result, "memory[2..4]", &count));
        cycles[claims] = vliw_get_figure(result, VLIW_CYCLES);
        vliw_result_free(result);
        vliw_job_free(job);
    }
    assert_true(cycles[1] < cycles[0]);
}

static int count_stores(void *count, const vliw_event *event)
{
    *(unsigned *)count += strcmp(event->op, "store") == 0 && event->value_count == 1;
    return *(unsigned *)count < 2;
}

static void an_option_keeps_iterations_apart(void **state)
{
    (void)state;
    uint64_t cycles[2];
    for (int apart = 0; apart < 2; apart++) {
        vliw_job *job = vliw_job_new();
        assert_int_equal(vliw_load(job, "pipeline"), VLIW_OK);
        assert_int_equal(vliw_option(job, "param", "rolled=1"), VLIW_OK);
        assert_int_equal(vliw_option(job, "no-pipeline", apart ? "1" : "0"), VLIW_OK);
        vliw_result *result = run(job);
        cycles[apart] = vliw_get_figure(result, VLIW_CYCLES);
        vliw_result_free(result);
        vliw_job_free(job);
    }
    assert_true(cycles[1] > 2 * cycles[0]);
}

static void an_option_makes_a_graph_with_a_cycle_a_loop(void **state)
{
    (void)state;
    static const char ring[] = "digraph { add -> mul -> sub -> add }";
    vliw_job *job = vliw_job_new();
    assert_int_equal(vliw_load_text(job, "ring.dot", ring), VLIW_OK);
    assert_int_equal(vliw_option(job, "infer-distances", "1"), VLIW_OK);
    vliw_result *result = run(job);
    assert_int_equal(vliw_get_figure(result, VLIW_CYCLES), 3);
    vliw_result_free(result);
    vliw_job_free(job);
}

static void a_result_outlives_its_job(void **state)
{
    (void)state;
    vliw_job *job = vliw_job_new();
    assert_int_equal(vliw_load_text(job, "doubling.vk", doubling), VLIW_OK);
    assert_int_equal(vliw_option(job, "param", "n=9"), VLIW_OK);
    assert_int_equal(vliw_option(job, "param", "n=2"), VLIW_OK);
    assert_int_equal(vliw_option(job, "optimize", "1"), VLIW_OK);
    assert_int_equal(vliw_input(job, "x", (uint32_t[]){1}, 1), VLIW_OK);
    assert_int_equal(vliw_input(job, "x", (uint32_t[]){5, 21}, 2), VLIW_OK);
    vliw_result *result = run(job);
    vliw_job_free(job);

    size_t count = 0;
    assert_int_equal(vliw_get_buffer(result, "y", &count)[1], 42);
    assert_int_equal(count, 2);
    assert_int_equal(vliw_get_buffer(result, "t", NULL)[0], 7);
    assert_null(vliw_get_buffer(result, "z", &count));
    assert_true(vliw_get_figure(result, VLIW_CHECKED));
    assert_int_equal(vliw_get_loop(result, 0)->line, 2);
    assert_null(vliw_get_loop(result, 1));
    assert_string_equal(vliw_get_engine(result, 3)->name, "store");
    assert_int_equal(vliw_get_engine(result, 3)->ops, 3);
    unsigned stores = 0;
    assert_int_equal(vliw_simulate(result, count_stores, &stores), VLIW_OK);
    assert_int_equal(stores, 2);
    vliw_result_free(result);
}

static void c_takes_options_and_typed_inputs(void **state)
{
    (void)state;
    static const char scale[] = "long long scale(int n, const short *x, signed char y[n], int k)\n"
                                "{ for (int i = 0; i < n; i++) y[i] = x[i] * k + BIAS;\n"
                                "  return -2; }\n";
    vliw_job *job = vliw_job_new();
    assert_int_equal(vliw_load_text(job, "scale.c", scale), VLIW_OK);
    assert_int_equal(vliw_option(job, "param", "n=3"), VLIW_OK);
    assert_int_equal(vliw_option(job, "size", "x=n"), VLIW_OK);
    assert_int_equal(vliw_option(job, "define", "BIAS=1"), VLIW_OK);
    assert_int_equal(vliw_input(job, "x", (uint32_t[]){4, (uint32_t)-5, 6}, 3), VLIW_OK);
    assert_int_equal(vliw_input(job, "k", (uint32_t[]){2}, 1), VLIW_OK);
    vliw_result *result = NULL;
    vliw_run(job, &result);
    bool has_importer = result || !strstr(vliw_get_diagnostic(job, 0)->text, "not installed");
    vliw_job_free(job);
    if (!has_importer)
        skip();

    assert_non_null(result);
    size_t count = 0;
    assert_memory_equal(vliw_get_buffer(result, "y", &count), ((int32_t[]){9, -9, 13}), 12);
    assert_int_equal(count, 3);
    assert_memory_equal(vliw_get_buffer(result, "return", NULL), ((int32_t[]){-2, -1}), 8);
    assert_int_equal(vliw_get_loop(result, 0)->line, 2);
    vliw_result_free(result);
}

static vliw_job *product_graph(void)
{
    vliw_job *job = vliw_job_new();
    vliw_load_machine(job, "dsp");
    vliw_add_node(job, "x 1", "load");
    vliw_add_node(job, "p", "MUL");
    vliw_add_edge(job, "x 1", "p", -1, 0);
    return job;
}

static void graphs_can_be_built(void **state)
{
    (void)state;
    vliw_job *job = product_graph();
    vliw_result *result = run(job);
    assert_int_equal(vliw_get_figure(result, VLIW_CYCLES), 7);
    assert_string_equal(vliw_get_operation(result, 0)->name, "x 1");
    assert_int_equal(vliw_get_operation(result, 1)->cycle, 4);
    assert_int_equal(vliw_simulate(result, count_stores, NULL), VLIW_UNREADABLE);
    vliw_result_free(result);

    vliw_add_edge(job, "p", "p", 5, 2);
    result = run(job);
    assert_int_equal(vliw_get_loop(result, 0)->ii, 3);
    vliw_result_free(result);

    vliw_add_edge(job, "p", "x 1", -1, 0);
    assert_int_not_equal(vliw_run(job, &result), VLIW_OK);
    assert_null(result);
    assert_non_null(strstr(vliw_get_diagnostic(job, 0)->message, "cycle"));
    vliw_job_free(job);
}

static void mistakes_are_reported(void **state)
{
    (void)state;
    vliw_job *job = vliw_job_new();
    vliw_result *result = NULL;
    assert_int_equal(vliw_run(job, &result), VLIW_UNREADABLE);
    assert_int_equal(vliw_load(job, NULL), VLIW_UNREADABLE);
    assert_int_equal(vliw_load(NULL, "add"), VLIW_UNREADABLE);
    assert_int_equal(vliw_add_node(job, "a\"b", "add"), VLIW_UNREADABLE);
    assert_int_equal(vliw_option(job, "time-limit", "1,5"), VLIW_UNREADABLE);
    assert_int_equal(vliw_option(job, "efort", "1"), VLIW_UNREADABLE);
    assert_string_equal(vliw_get_diagnostic(job, 0)->remedy, "did you mean 'effort'?");
    assert_int_equal(vliw_load_text(job, "bad.vk", "out y;\nkernel { y = z; }"), VLIW_OK);
    assert_null(vliw_get_diagnostic(job, 0));
    assert_int_not_equal(vliw_run(job, &result), VLIW_OK);
    const vliw_diagnostic *d = vliw_get_diagnostic(job, 0);
    assert_true(strcmp(d->file, "bad.vk") == 0 && d->line == 2 && d->column == 14);
    vliw_load(job, "add");
    vliw_option(job, "limit", "cycles=5");
    assert_int_equal(vliw_run(job, &result), VLIW_INVALID);
    vliw_job_free(job);
}

static int give_up(void *calls, const char *stage)
{
    *(unsigned *)calls += stage != NULL;
    return 0;
}

static void a_cancelled_search_still_gives_a_checked_schedule(void **state)
{
    (void)state;
    unsigned calls = 0;
    vliw_job *job = vliw_job_new();
    vliw_load(job, "eytzinger");
    vliw_on_progress(job, give_up, &calls);
    vliw_result *result = run(job);
    assert_true(calls > 0 && vliw_get_figure(result, VLIW_CHECKED));
    vliw_result_free(result);
    vliw_job_free(job);
}

static void *sum_cycles(void *sum)
{
    for (int round = 0; round < 8; round++) {
        vliw_job *job = round % 2 ? product_graph() : vliw_job_new();
        vliw_result *result = NULL;
        if (round % 2 == 0) {
            vliw_load(job, "eytzinger");
            vliw_option(job, "param", "queries=8");
            vliw_option(job, "optimize", round % 4 ? "1" : "0");
        }
        vliw_option(job, "effort", "1");
        vliw_run(job, &result);
        *(uint64_t *)sum += vliw_get_figure(result, VLIW_CYCLES);
        vliw_result_free(result);
        vliw_job_free(job);
    }
    return NULL;
}

static void threads_do_not_disturb_each_other(void **state)
{
    (void)state;
    enum { THREADS = 4 };
    pthread_t threads[THREADS];
    uint64_t alone = 0, sums[THREADS] = {0};
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, sum_cycles, &sums[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    sum_cycles(&alone);
    for (int i = 0; i < THREADS; i++)
        assert_true(sums[i] == alone && alone > 100);
}

static void pools_and_types_are_described(void **state)
{
    (void)state;
    static const char machine[] = "issue: 1\nengines:\n"
                                  "  a: { slots: 1, ops: [load, fadd] }\n"
                                  "  b: { slots: 1, ops: [store, fadd] }\n";
    vliw_job *job = vliw_job_new();
    vliw_add_file(job, "narrow.yaml", machine, sizeof machine - 1);
    vliw_load_machine(job, "narrow.yaml");
    vliw_load_text(job, "sum.vk",
                   "in float x[1][2]; out float y; kernel { y = x[0][0] + x[0][1]; }");
    vliw_result *result = run(job);
    vliw_job_free(job);

    const vliw_pool *pool = vliw_get_pool(result, vliw_get_figure(result, VLIW_BOTTLENECK_POOL));
    assert_string_equal(pool->name, "issue");
    assert_int_equal(pool->kind, VLIW_POOL_RESOURCE);
    assert_int_equal(pool->min_cycles, 4);
    assert_string_equal(vliw_get_pool(result, 3)->name, "a or b");
    assert_null(vliw_get_pool(result, 4));
    assert_string_equal(vliw_get_engine(result, vliw_get_figure(result, VLIW_BOTTLENECK))->name,
                        "a");
    assert_int_equal(vliw_get_figure(result, VLIW_BUNDLES), 4);
    assert_int_equal(vliw_get_buffer_info(result, 0)->type, VLIW_FLOAT);
    assert_int_equal(vliw_get_buffer_info(result, 0)->columns, 2);
    assert_null(vliw_get_buffer_info(result, 2));
    vliw_result_free(result);
}

static int keep_last_value(void *last, const vliw_event *event)
{
    *(uint32_t *)last = event->values[0];
    return 1;
}

static void floats_ignore_and_keep_the_callers_environment(void **state)
{
    (void)state;
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
#ifdef __SSE__
    enum { FLUSH_SUBNORMALS = 0x8040 };
    _mm_setcsr(_mm_getcsr() | FLUSH_SUBNORMALS);
    unsigned before = _mm_getcsr();
#endif
    vliw_job *job = vliw_job_new();
    vliw_load_text(job, "p.vasm", "$0 = const 0.7 | $1 = fmul 1e-45, 3.0\n$2 = fadd 1.0, 1e-20");
    vliw_result *result = run(job);
    assert_memory_equal(vliw_get_buffer(result, "scratch", NULL),
                        ((uint32_t[]){0x3f333333, 3, 0x3f800000}), 3 * sizeof(uint32_t));
    uint32_t last = 0;
    assert_int_equal(vliw_simulate(result, keep_last_value, &last), VLIW_OK);
    assert_int_equal(last, 0x3f800000);
    assert_int_equal(fegetround(), FE_UPWARD);
    assert_false(fetestexcept(FE_ALL_EXCEPT));
#ifdef __SSE__
    assert_int_equal(_mm_getcsr(), before);
#endif
    fesetenv(FE_DFL_ENV);
    vliw_result_free(result);
    vliw_job_free(job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_do_not_disturb_each_other),
        cmocka_unit_test(an_option_keeps_iterations_apart),
        cmocka_unit_test(an_option_makes_a_graph_with_a_cycle_a_loop),
        cmocka_unit_test(a_result_outlives_its_job),
        cmocka_unit_test(c_takes_options_and_typed_inputs),
        cmocka_unit_test(graphs_can_be_built),
        cmocka_unit_test(pools_and_types_are_described),
        cmocka_unit_test(floats_ignore_and_keep_the_callers_environment),
        cmocka_unit_test(names_take_ranges_and_claims_add_up),
        cmocka_unit_test(mistakes_are_reported),
        cmocka_unit_test(a_cancelled_search_still_gives_a_checked_schedule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
