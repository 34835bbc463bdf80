/* The library does all that the command does, with the same bytes. VLIW_COMMAND is the command. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vliw.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* The command reads these from a folder, and the library from memory. */
static const struct {
    const char *name, *text;
} files[] = {
    {"temps.vk", "in x; out y; temp t[8];\n"
                 "kernel { t[0] = x; for i in 1..8 { t[i] = t[i - 1] + i; } y = t[7]; }"},
    {"bad.vk", "out y;\nkernel { y = z; }"},
    {"graph.dot", "digraph { a [label=load]; b [label=load]; c [label=mul]; a -> c; b -> c }"},
    {"loop.dot", "digraph { loop=true; a [label=add]; a -> a [distance=1] }"},
    {"copy.json", "[{\"load\": [[\"const\", 0, 0]]}, {\"load\": [[\"const\", 1, 1]]},"
                  " {\"load\": [[\"load\", 2, 0]]}, {\"store\": [[\"store\", 1, 2]]}]"},
    {"memory.json", "[7, 0]"},
    {"wide.yaml", "extends: toy\nname: wide\nlanes: 16\n"},
    {"addresses.txt", "0 4 8 12\n0 128 256 384\n"},
    {"reads.din", "0 100\n0 104\n1 200\n"},
    {"branches.txt", "threads 40\nif tid % 2 == 0\nwork 10\nend\nrun 32\n"},
    {"forever.vasm", "a: jump a\n"},
};

static const char *const debugger_script[] = {"step", "back", "nonsense", "continue", NULL};

/* Each is tried as it is and with --json. Those with a "!" fail. */
static const char *const lines[] = {
    "run expression",
    "run temps.vk -O",
    "run temps.vk -O --print t,y --idle",
    "run temps.vk -O --dump-after all",
    "run add -m wide.yaml --set engines.load.slots=2 --repeat 5 --color always",
    "!run fir -m dsp --effort 1 --max-cycles 2",
    "run graph.dot --scheduler exact",
    "run loop.dot",
    "run copy.json --in memory=memory.json --repack --print memory",
    "!run copy.json --in memory=memory.json --expect memory=memory.json",
    "!run bad.vk",
    "!run add --efort 1",
    "run --help",
    "bounds temps.vk -O",
    "bounds graph.dot",
    "schedule expression --why y",
    "schedule copy.json --repack",
    "dot expression --by-cycle",
    "report eytzinger -p queries=8 --effort 0",
    "sweep add temps.vk lanes=4,8 -O",
    "sweep add lanes=2..8:x2 --best --format csv",
    "sweep add lanes=2,4 machine=toy,wide.yaml --format html",
    "merge saved.json",
    "diff temps.vk scheduler=serial scheduler=list -O",
    "diff add expression",
    "check temps.vk -O --repeat 3",
    "!check bad.vk",
    "check total",
    "trace total --cycles 0..5",
    "trace expression --perfetto",
    "!debug expression",
    "access addresses.txt",
    "access add -m banked",
    "stride reads.din",
    "stride add",
    "warp branches.txt",
    "gpu banks 4 260 - 8",
    "gpu tiling --size 64 --tile 16",
    "gpu roofline add",
    "gpu occupancy --cc 8.0 --threads 256 --registers 32",
    "list",
    "list limits --limit cycles=9",
    "show toy",
    "!nonsense",
};

typedef struct {
    char text[256];
    const char *items[32];
    size_t count;
} CommandLine;

static void split(CommandLine *words, const char *line)
{
    snprintf(words->text, sizeof words->text, "%s", line);
    words->count = 0;
    for (char *rest, *w = strtok_r(words->text, " ", &rest); w; w = strtok_r(NULL, " ", &rest))
        words->items[words->count++] = w;
}

static int command(vliw_job *job, const char *line, vliw_result **result)
{
    CommandLine words;
    split(&words, line);
    return vliw_command(job, words.items, words.count, result);
}

static int view(vliw_job *job, const vliw_result *result, const char *line)
{
    CommandLine words;
    split(&words, line);
    return vliw_view(job, result, words.items, words.count);
}

static const char *report(const vliw_job *job)
{
    return vliw_get_output(job, VLIW_REPORT)->bytes;
}

static vliw_job *job_with_files(void)
{
    vliw_job *job = vliw_job_new();
    for (size_t i = 0; i < COUNT_OF(files); i++)
        vliw_add_file(job, files[i].name, files[i].text, strlen(files[i].text));
    return job;
}

static int shell(const char *format, const char *argument)
{
    char line[1024];
    snprintf(line, sizeof line, format, argument);
    int status = system(line);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void save(const char *name, const char *text)
{
    char path[64];
    snprintf(path, sizeof path, "disk/%s", name);
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

/* The library runs in an empty folder, and the command in its subfolder. */
static int make_folder(void **folder)
{
    static char name[] = "/tmp/vliw-api-XXXXXX";
    *folder = mkdtemp(name);
    if (!*folder || chdir(*folder) != 0 || shell("mkdir %s", "disk") != 0)
        return 1;
    for (size_t i = 0; i < COUNT_OF(files); i++)
        save(files[i].name, files[i].text);
    save("script", "step\nback\nnonsense\ncontinue\n");
    return 0;
}

static int remove_folder(void **folder)
{
    return shell("rm -r %s", *folder);
}

static void expect_file(const char *line, const char *path, const vliw_output *output)
{
    char *bytes = calloc(output->size + 2, 1);
    FILE *file = fopen(path, "rb");
    assert_true(file && bytes);
    size_t size = fread(bytes, 1, output->size + 1, file);
    fclose(file);
    if (size != output->size || memcmp(bytes, output->bytes, size) != 0)
        fail_msg("vliw %s wrote\n%.2000s\nbut the library\n%.2000s", line, bytes, output->bytes);
    free(bytes);
}

/* `status` and the job's outputs are those of `vliw LINE`. */
static void expect_as_command(const vliw_job *job, int status, const char *line)
{
    if (status != shell("cd disk && '" VLIW_COMMAND "' %s <script >out 2>err", line))
        fail_msg("vliw %s does not end with status %d", line, status);
    expect_file(line, "disk/out", vliw_get_output(job, VLIW_REPORT));
    expect_file(line, "disk/err", vliw_get_output(job, VLIW_MESSAGES));
}

static const char *next_line(void *position, const char *prompt)
{
    (void)prompt;
    return debugger_script[(*(size_t *)position)++];
}

static void every_command_gives_the_same_bytes(void **state)
{
    (void)state;
    vliw_job *job = job_with_files();
    size_t position;
    vliw_set_host(job, &(vliw_host){sizeof(vliw_host), &position, .read_line = next_line});
    assert_int_equal(command(job, "sweep add lanes=2,4 --json", NULL), VLIW_OK);
    save("saved.json", report(job));
    vliw_add_file(job, "saved.json", report(job), strlen(report(job)));
    for (size_t i = 0; i < 2 * COUNT_OF(lines); i++) {
        char line[256];
        bool fails = lines[i / 2][0] == '!';
        snprintf(line, sizeof line, "%s%s", lines[i / 2] + fails, i % 2 ? " --json" : "");
        position = 0;
        int status = command(job, line, NULL);
        expect_as_command(job, status, line);
        if (i % 2 == 0 &&
            fails != (status != VLIW_OK)) /* equal refusals alone would prove little */
            fail_msg("vliw %s: %s", line, vliw_get_output(job, VLIW_MESSAGES)->bytes);
    }
    vliw_job_free(job);
}

static void no_command_is_left_out(void **state)
{
    (void)state;
    vliw_job *job = vliw_job_new();
    assert_int_equal(command(job, "--help", NULL), VLIW_OK);
    const char *end = strstr(report(job), "\nExamples");
    for (const char *at = report(job); (at = strstr(at, "\n  ")) && at < end; at += 3) {
        size_t length = strcspn(at + 3, " "), i = 0;
        while (i < COUNT_OF(lines) && strncmp(lines[i] + (lines[i][0] == '!'), at + 3, length) != 0)
            i++;
        if (i == COUNT_OF(lines))
            fail_msg("add a line for '%.*s' to this test", (int)length, at + 3);
    }
    vliw_job_free(job);
}

static void a_described_job_is_the_start_of_a_command_line(void **state)
{
    (void)state;
    vliw_job *job = job_with_files();
    vliw_load_text(job, "temps.vk", files[0].text);
    vliw_load_machine(job, "wide.yaml");
    vliw_option(job, "optimize", "1");
    vliw_option(job, "seed", "+5");
    vliw_option(job, "limit", "cycles=1");
    vliw_option(job, "limit", "cycles=0");
    expect_as_command(job, command(job, "run --json", NULL),
                      "run temps.vk -m wide.yaml -O --seed 5 --json");
    expect_as_command(job, command(job, "sweep lanes=2,4", NULL),
                      "sweep temps.vk lanes=2,4 -m wide.yaml -O --seed 5");
    expect_as_command(job, command(job, "show toy", NULL), "show toy");
    vliw_job_free(job);
}

static void temps_cost_nothing_and_can_still_be_read(void **state)
{
    (void)state;
    vliw_job *job = job_with_files();
    vliw_result *result, *kept;
    assert_int_equal(command(job, "run temps.vk -O --print t", &kept), VLIW_OK);
    vliw_load(job, "temps.vk");
    vliw_option(job, "optimize", "1");
    assert_int_equal(vliw_run(job, &result), VLIW_OK);
    expect_as_command(job, view(job, result, "run --json"), "run temps.vk -O --json");
    vliw_job_free(job);
    assert_true(vliw_get_figure(result, VLIW_CYCLES) < vliw_get_figure(kept, VLIW_CYCLES));
    size_t count;
    const uint32_t *t = vliw_get_buffer(result, "t", &count);
    assert_int_equal(count, 8);
    for (uint32_t i = 0; i < count; i++)
        assert_int_equal(t[i], vliw_get_buffer(result, "x", NULL)[0] + i * (i + 1) / 2);
    assert_string_equal(vliw_get_buffer_name(result, 2), "t");
    assert_null(vliw_get_buffer_name(result, 3));
    vliw_result_free(result);
    vliw_result_free(kept);
}

static void views_of_a_result_equal_their_commands(void **state)
{
    (void)state;
    static const char *const inputs[] = {"temps.vk -O -m wide.yaml", "graph.dot",
                                         "copy.json --in memory=memory.json --repack"};
    static const char *const views[] = {"run",    "schedule --json", "dot", "trace --perfetto",
                                        "access", "report --json"};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        char line[256];
        vliw_result *result;
        vliw_job *job = job_with_files();
        snprintf(line, sizeof line, "run %s", inputs[i]);
        assert_int_equal(command(job, line, &result), VLIW_OK);
        vliw_job_free(job);
        job = vliw_job_new();
        for (size_t v = 0; v < COUNT_OF(views); v++) {
            snprintf(line, sizeof line, "%s %s", views[v], inputs[i]);
            expect_as_command(job, view(job, result, views[v]), line);
        }
        static const char *const refused[] = {"run -O", "run --print t", "sweep lanes=2,4", "list"};
        for (size_t r = 0; r < COUNT_OF(refused); r++)
            assert_int_equal(view(job, result, refused[r]), VLIW_UNREADABLE);
        vliw_result_free(result);
        vliw_job_free(job);
    }
}

static void a_view_does_not_claim_a_run_that_never_was(void **state)
{
    (void)state;
    vliw_job *job = job_with_files();
    vliw_result *result;
    assert_int_equal(command(job, "schedule copy.json", &result), VLIW_OK);
    assert_int_equal(view(job, result, "check"), VLIW_OK);
    assert_non_null(strstr(report(job), "It was not run"));
    vliw_result_free(result);
    vliw_job_free(job);
}

static void files_are_handed_back_and_not_written(void **state)
{
    (void)state;
    vliw_job *job = job_with_files();
    const char *line =
        "schedule copy.json --in memory=memory.json --repack -o new.json --dump memory=m.txt";
    expect_as_command(job, command(job, line, NULL), line);
    assert_string_equal(vliw_get_output(job, VLIW_FILE)->bytes, "7\n7\n");
    assert_string_equal(vliw_get_output(job, VLIW_FILE + 1)->path, "new.json");
    expect_file(line, "disk/new.json", vliw_get_output(job, VLIW_FILE + 1));
    assert_null(vliw_get_output(job, VLIW_FILE + 2));
    assert_int_not_equal(access("new.json", F_OK), 0);
    assert_int_equal(command(job, "dot add -o add.svg", NULL), VLIW_UNREADABLE);
    vliw_job_free(job);
}

static void a_program_is_read_once_and_executed_often(void **state)
{
    (void)state;
    vliw_job *job = job_with_files();
    vliw_result *program, *results[2];
    vliw_load(job, "add");
    assert_int_equal(vliw_prepare(job, &program), VLIW_UNREADABLE);
    vliw_load(job, "copy.json");
    assert_int_equal(vliw_prepare(job, &program), VLIW_OK);
    assert_int_equal(view(job, program, "run"), VLIW_UNREADABLE);
    assert_int_equal(vliw_execute(job, program, &results[0]), VLIW_INVALID); /* it has no memory */
    for (uint32_t i = 0; i < 2; i++) {
        vliw_input(job, "memory", (uint32_t[]){40 + i, 0, 0}, 2 + i);
        assert_int_equal(vliw_execute(job, program, &results[i]), VLIW_OK);
    }
    vliw_result_free(program);
    vliw_job_free(job);
    for (uint32_t i = 0; i < 2; i++) {
        size_t count;
        assert_int_equal(vliw_get_buffer(results[i], "memory", &count)[1], 40 + i);
        assert_int_equal(count, 2 + i);
        assert_int_equal(vliw_get_figure(results[i], VLIW_CYCLES), 4);
        vliw_result_free(results[i]);
    }
}

static void words_describe_a_run_as_strictly_as_for_a_command(void **state)
{
    (void)state;
    vliw_job *job = job_with_files();
    vliw_result *result;
    const char graph[] = "digraph { load -> store }";
    assert_int_equal(vliw_add_file(job, "<graph>", graph, strlen(graph)), VLIW_OK);
    const char *words[] = {"<graph>", "-m", "toy", "-O"};
    assert_int_equal(vliw_run_words(job, words, 4, &result), VLIW_UNREADABLE);
    assert_non_null(strstr(vliw_get_output(job, VLIW_MESSAGES)->bytes, "does not apply"));
    assert_int_equal(vliw_run_words(job, words, 0, &result), VLIW_UNREADABLE);
    assert_int_equal(vliw_prepare_words(job, words, 3, &result), VLIW_UNREADABLE);
    assert_int_equal(vliw_run_words(job, words, 3, &result), VLIW_OK);
    assert_int_equal(vliw_get_figure(result, VLIW_CYCLES), 2);
    assert_int_equal(vliw_get_output(job, VLIW_REPORT)->size, 0);
    vliw_result_free(result);

    const char *idle[] = {"copy.json", "--effort=3"};
    assert_int_equal(vliw_prepare_words(job, idle, 2, &result), VLIW_OK);
    assert_true(vliw_get_diagnostic(job, 0)->warning);
    vliw_result_free(result);
    vliw_job_free(job);
}

typedef struct {
    vliw_job *job;
    vliw_phase phase; /* in which to interrupt */
    unsigned reports, times;
} Interrupter;

/* The first report of a phase is of its start, so this waits for work to be under way. */
static void interrupt_work(void *context, const vliw_activity *activity)
{
    Interrupter *i = context;
    if (activity->phase == i->phase && activity->seconds > 0 && i->reports++ < i->times)
        vliw_interrupt(i->job);
}

static const char *run_on(void *context, const char *prompt)
{
    (void)context, (void)prompt;
    return "continue";
}

static void every_phase_can_be_interrupted(void **state)
{
    (void)state;
    static const struct {
        const char *line;
        vliw_phase phase;
        unsigned times;
        int status;
        const char *reported; /* or NULL for no report */
    } cases[] = {
        {"run forever.vasm", VLIW_PHASE_RUN, 1, VLIW_INTERRUPTED, NULL},
        {"check forever.vasm --in memory=memory.json", VLIW_PHASE_RUN, 2, VLIW_INTERRUPTED, NULL},
        {"trace forever.vasm --cycles 9999999999999..", VLIW_PHASE_OTHER, 2, VLIW_INTERRUPTED,
         NULL},
        {"run add --repeat 1000000000", VLIW_PHASE_REPEAT, 2, VLIW_INTERRUPTED, NULL},
        {"debug forever.vasm", VLIW_PHASE_DEBUG, 1, VLIW_INTERRUPTED, NULL},
        {"sweep forever.vasm lanes=2,4 -j 1 --json", VLIW_PHASE_SWEEP, 1, VLIW_INTERRUPTED,
         "points"},
        {"run eytzinger --effort 1000", VLIW_PHASE_RUN, 1, VLIW_OK, "cycles"},
    };
    vliw_job *job = job_with_files();
    vliw_option(job, "limit", "cycles=0x4000000000000000");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Interrupter interrupter = {job, cases[i].phase, .times = cases[i].times};
        vliw_set_host(job, &(vliw_host){sizeof(vliw_host), &interrupter, .progress = interrupt_work,
                                        .progress_seconds = 1e-9, .read_line = run_on});
        assert_int_equal(command(job, cases[i].line, NULL), cases[i].status);
        assert_true(interrupter.reports > 0);
        if (cases[i].reported)
            assert_non_null(strstr(report(job), cases[i].reported));
        else
            assert_string_equal(report(job), "");
    }
    vliw_set_host(job, NULL);
    assert_int_equal(command(job, "run add --repeat 2", NULL), VLIW_OK);
    vliw_job_free(job);
}

static int fail_to_write(void *error, const vliw_output *output)
{
    return output->channel == VLIW_MESSAGES ? 0 : *(int *)error;
}

static void a_host_can_refuse_output(void **state)
{
    (void)state;
    vliw_job *job = vliw_job_new();
    int error = ENOSPC;
    assert_int_equal(vliw_set_host(job, &(vliw_host){0}), VLIW_UNREADABLE);
    vliw_set_host(job, &(vliw_host){sizeof(vliw_host), &error, .write = fail_to_write});
    assert_int_equal(command(job, "run add -o full.txt", NULL), VLIW_UNREADABLE);
    assert_string_equal(vliw_get_diagnostic(job, 0)->file, "full.txt");
    error = EPIPE;
    assert_int_equal(command(job, "trace add", NULL), VLIW_OK);
    assert_null(vliw_get_diagnostic(job, 0));
    vliw_job_free(job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_gives_the_same_bytes),
        cmocka_unit_test(no_command_is_left_out),
        cmocka_unit_test(a_described_job_is_the_start_of_a_command_line),
        cmocka_unit_test(temps_cost_nothing_and_can_still_be_read),
        cmocka_unit_test(views_of_a_result_equal_their_commands),
        cmocka_unit_test(a_view_does_not_claim_a_run_that_never_was),
        cmocka_unit_test(files_are_handed_back_and_not_written),
        cmocka_unit_test(a_program_is_read_once_and_executed_often),
        cmocka_unit_test(words_describe_a_run_as_strictly_as_for_a_command),
        cmocka_unit_test(every_phase_can_be_interrupted),
        cmocka_unit_test(a_host_can_refuse_output),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder) != 0;
}
