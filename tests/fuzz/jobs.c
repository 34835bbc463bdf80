/* Targets that go through the whole pipeline: kernels, programs, graphs and random kernels. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sched/graph/dot_read.h"
#include "sched/views/drawing.h"
#include "sched/views/grid.h"
#include "sched/views/idle.h"
#include "sched/views/page.h"
#include "sched/views/perfetto.h"
#include "sched/views/result_json.h"
#include "sched/views/summary.h"
#include "sim/program/format.h"
#include "sim/support/source.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/random_machines.h"

enum { SCHEDULERS = SCHEDULER_EXACT + 1, JOB_CHOICES = 2 * SCHEDULERS, SEARCH_CALLS = 40 };

Job case_job(Case *c, const Source *input, size_t choice)
{
    Job job = job_default();
    job.input = input;
    job.schedule.control = &c->control;
    job.schedule.effort = 1;
    job.schedule.scheduler = (Scheduler)(choice % SCHEDULERS);
    job.optimize = input_kind(input) == INPUT_KERNEL && choice / SCHEDULERS % 2;
    job.repack = input_kind(input) == INPUT_PROGRAM && choice / SCHEDULERS % 2;
    job.infer_distances = input_kind(input) == INPUT_GRAPH && choice / SCHEDULERS % 2;
    return job;
}

static bool admits_fault(const Diags *diags)
{
    static const char admission[] = "this is a fault in vliwkit";
    for (uint32_t i = 0; i < diags->list.count; i++) {
        const char *remedy = diags->list.items[i].remedy;
        if (remedy && strncmp(remedy, admission, sizeof admission - 1) == 0)
            return true;
    }
    return false;
}

const Result *case_run(Case *c, const Job *job, const Machine *machine)
{
    c->calls_left = SEARCH_CALLS;
    const Result *result = machine ? job_run_kernel_on(c->arena, job, machine, c->diags)
                                   : job_run(c->arena, job, c->diags);
    require(c, !admits_fault(c->diags), "results are right");
    require(c, !result || result->lower_bound <= result->cycles, "no schedule beats its bound");
    return result;
}

static const Source *as_file(Case *c, const char *name, const char *text)
{
    Source *source = NEW(c->arena, Source);
    *source = (Source){.name = name, .text = text, .size = strlen(text)};
    return source;
}

static void write_and_read_program(Case *c, const Result *result, const char *name)
{
    Text text = {.arena = c->arena};
    if (!program_write(&text, name, result->program, result->before, diags_new(c->arena)))
        return;
    Strings settings = {0};
    if (has_extension(name, ".json")) { /* which does not record slots or scratch */
        PUSH(c->arena, &settings,
             "engines={alu: 9999, valu: 9999, load: 9999, store: 9999, flow: 9999}");
        PUSH(c->arena, &settings, arena_printf(c->arena, "scratch=%u", result->machine->scratch));
    }
    const Program *again = program_read(c->arena, as_file(c, name, text_string(&text)), NULL,
                                        settings, NULL, c->diags);
    require(c, again && again->slots.count == result->program->slots.count,
            "a program that was written can be read");
}

static void write_and_read_graph(Case *c, const Facts *facts)
{
    const Result *result = facts->result;
    Text text = {.arena = c->arena};
    Drawing drawing = drawing_of(c->arena, facts, busiest_region(result));
    write_dot(&text, &drawing);
    require(
        c,
        dot_read(c->arena, as_file(c, "drawn.dot", text_string(&text)), (DotOptions){0}, c->diags),
        "a graph that was written can be read");
}

static void record_and_export(Case *c, const Facts *facts, Window window)
{
    const Recording *recording = record(c->arena, facts, window, 300, &c->control, c->diags);
    require(c, recording, "a run that ended well can be recorded");
    Text data = {.arena = c->arena};
    JsonWriter *json = versioned_json(&data, 0);
    if (c->size % 2)
        json_perfetto(c->arena, json, recording);
    else
        json_page(c->arena, json, &(Page){.facts = facts, .recording = recording});
    json_end(json);
    require_json(c, &data);
}

void case_show(Case *c, const Result *result)
{
    require_explained(c, result);
    if (!result)
        return;
    Facts facts = facts_of(c->arena, result);
    facts_explain(c->arena, &facts);
    facts.idle = idle_slots(c->arena, &facts);
    Window window = {0, 200};
    Text text = {.arena = c->arena}, data = {.arena = c->arena};
    write_summary(&text, PLAIN_STYLE, &facts);
    write_bounds_report(&text, PLAIN_STYLE, &facts);
    write_grid(&text, PLAIN_STYLE, &facts, window);
    require(c, !strchr(text_string(&text), '\033'), "reports hold no escapes");
    JsonWriter *json = versioned_json(&data, 2);
    json_result(c->arena, json, &facts);
    json_schedule(c->arena, json, result, window);
    json_end(json);
    require_json(c, &data);
    record_and_export(c, &facts, window);
    if (result->program) {
        write_and_read_program(c, result, "written.vasm");
        write_and_read_program(c, result, "written.json");
    }
    if (result->regions.count)
        write_and_read_graph(c, &facts);
}

/* The input's length picks the options, so that an input is a plain file that vliw can open. */
static void fuzz_file(Case *c, const char *name, const char *machine)
{
    const Source *source = case_source(c, name);
    if (!source)
        return;
    Job job = case_job(c, source, c->size);
    job.machine = machine;
    if (getenv("VLIW_FUZZ_SHOW"))
        fprintf(stderr, "%s -m %s --effort 1 --scheduler %s%s%s%s\n", name, machine ? machine : "…",
                scheduler_name(job.schedule.scheduler), job.optimize ? " -O" : "",
                job.repack ? " --repack" : "", job.infer_distances ? " --infer-distances" : "");
    case_show(c, case_run(c, &job, NULL));
}

void fuzz_kernel(Case *c)
{
    static const char *const machines[] = {"toy",  "dsp", "takehome", "banked",
                                           "tiny", "vex", "c62x"};
    fuzz_file(c, "fuzz.vk", machines[c->size / JOB_CHOICES % COUNT_OF(machines)]);
}

void fuzz_program(Case *c)
{
    fuzz_file(c, c->size && c->bytes[0] == '[' ? "fuzz.json" : "fuzz.vasm", NULL);
}

void fuzz_graph(Case *c)
{
    fuzz_file(c, "fuzz.dot", NULL);
}

/* Three bytes of options, then the choices that make the machine, then those of the kernel. */
void fuzz_compile(Case *c)
{
    enum { OPTIONS = 3, MACHINE_CHOICES = 150, KERNEL_AT = OPTIONS + MACHINE_CHOICES };
    if (c->size < KERNEL_AT)
        return;
    uint8_t choice = c->bytes[0], seed = c->bytes[1], features = c->bytes[2];
    const char *yaml =
        scripted_machine_yaml(c->arena, (Script){c->bytes + OPTIONS, MACHINE_CHOICES}, seed);
    const char *kernel =
        scripted_kernel_text(c->arena, (Script){c->bytes + KERNEL_AT, c->size - KERNEL_AT}, seed,
                             features & WITH_ALL_EXTRAS);
    Job job = case_job(c, as_file(c, "random.vk", kernel), choice);
    job.data_seed = seed;
    if (getenv("VLIW_FUZZ_SHOW"))
        fprintf(stderr, "--- kernel\n%s--- machine\n%s--- --effort 1 --seed %u --scheduler %s%s\n",
                kernel, yaml, seed, scheduler_name(job.schedule.scheduler),
                job.optimize ? " -O" : "");
    const Machine *machine =
        machine_parse(c->arena, as_file(c, "random.yaml", yaml), (Strings){0}, NULL, c->diags);
    require(c, machine, "a random machine is valid");
    const Result *result = case_run(c, &job, machine);
    require(c, result ? result->checked : strstr(diags_text(c->arena, c->diags), "--limit") != NULL,
            "a random kernel runs, unless it is too large");
}
