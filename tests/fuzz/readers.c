/* Targets for the smaller readers. Each reader of a target gets every input: those that it is not
 * meant for are refused within a few bytes, and users do give the wrong file. */
#include <stdlib.h>
#include <string.h>

#include "sched/commands/measurements.h"
#include "sched/graph/dot_read.h"
#include "sched/sweep/html.h"
#include "sched/sweep/reports.h"
#include "sched/sweep/store.h"
#include "sched/views/access.h"
#include "sched/views/diff.h"
#include "sched/views/result_json.h"
#include "sim/access/formula.h"
#include "sim/access/gpu_trace.h"
#include "sim/gpu/occupancy.h"
#include "sim/gpu/ptxas.h"
#include "sim/program/format.h"
#include "sim/support/files.h"
#include "sim/support/numbers.h"
#include "sim/support/source.h"
#include "sim/warp/warp.h"
#include "tests/fuzz/fuzz.h"

extern const Command run_command;

/* Tries the machine's aliases. */
static void read_labels(Case *c, const Machine *machine)
{
    static const char text[] = "digraph { a [label=\"LOD x\"]; b [opcode=mul_hi]; a -> b -> out }";
    Source graph = {.name = "labels.dot", .text = text, .size = sizeof text - 1};
    require_explained(c, dot_read(c->arena, &graph, (DotOptions){.machine = machine}, c->diags));
}

static void read_machine(Case *c, const Source *source)
{
    static const char kernel[] =
        "in x[8]; out y[8]; kernel { loop i in 0..8 { y[i] = x[i] + 1; } }";
    const Machine *machine = machine_parse(c->arena, source, (Strings){0}, &c->control, c->diags);
    require_explained(c, machine);
    if (!machine)
        return;
    Source looped = {.name = "loop.vk", .text = kernel, .size = sizeof kernel - 1};
    Job job = case_job(c, c->size % 3 ? bundled_find("expression", ".vk") : &looped, c->size);
    read_labels(c, machine);
    case_show(c, case_run(c, &job, machine));
}

static void read_devices(Case *c, const Source *source)
{
    Devices devices = {0};
    bool ok = devices_read(c->arena, source, &devices, c->diags);
    require_explained(c, ok);
    for (uint32_t i = 0; ok && i < devices.count; i++) {
        const Device *device = &devices.items[i];
        Launch launch = {96, device->registers_per_thread / 2, c->size, 3};
        require(c, occupancy_of(device, launch).warps <= device->warp_slots, "the warps fit");
        best_block_size(device, launch);
        relief_for(device, launch, BY_REGISTERS);
        relief_for(device, launch, BY_SHARED);
    }
}

static void read_names(Case *c, const Source *source)
{
    static const Source empty = {.name = "empty.json", .text = "[]", .size = 2};
    Program *program = program_read(c->arena, &empty, NULL, (Strings){0}, NULL, c->diags);
    require_explained(c, program_read_names(c->arena, program, source, c->diags));
}

static void read_sweep(Case *c, const Source *source)
{
    Sweep sweep = {.arena = c->arena};
    bool ok = sweep_load(&sweep, source, &c->control, c->diags);
    require_explained(c, ok);
    if (!ok)
        return;
    sweep_conclude(&sweep);
    Text text = {.arena = c->arena}, data = {.arena = c->arena};
    write_sweep_table(&text, PLAIN_STYLE, &sweep);
    write_sweep_csv(&text, &sweep);
    write_sweep_html(&text, &sweep);
    JsonWriter *json = versioned_json(&data, 2);
    json_sweep(json, &sweep);
    json_end(json);
    require_json(c, &data);
}

static void read_result(Case *c, const Source *source)
{
    static const char other[] = "{\"cycles\": 9, \"engines\": {\"alu\": {}}, \"bounds\": {}}";
    const Json *json = json_parse(c->arena, source, c->diags);
    require_explained(c, json);
    if (!is_result(json) || !json_get(json, "cycles"))
        return;
    const Json *sides[] = {
        json, json_parse(c->arena, &(Source){.name = "b", .text = other, .size = sizeof other - 1},
                         c->diags)};
    Diff diff = diff_of(c->arena, (const char *[]){"a", "b"}, sides);
    write_diff(&(Text){.arena = c->arena}, PLAIN_STYLE, &diff);
}

static void read_log(Case *c)
{
    const char *name = c->bytes[0] == '|' ? "log.md" : "log.csv";
    char folder[] = "/tmp/vliw-fuzz-XXXXXX";
    require(c, mkdtemp(folder), "there is a temporary folder");
    char *path = arena_printf(c->arena, "%s/%s", folder, name);
    Invocation call = {.arena = c->arena,
                       .diags = c->diags,
                       .host = &(vliw_host){0},
                       .command = &run_command,
                       .usage = "vliw run"};
    require(c,
            file_append(path, (const char *)c->bytes, c->size, c->diags) &&
                flags_parse(&call, (const char *[]){"--log", path}, 2),
            "the log can be saved");
    require_explained(c, measurements_check(&call));
    remove(path);
    remove(folder);
}

void fuzz_settings(Case *c)
{
    const Source *source = case_source(c, "fuzz");
    if (!source)
        return;
    read_machine(c, source);
    read_devices(c, source);
    if (source->text[0] == '{') {
        read_names(c, source);
        read_sweep(c, source);
        read_result(c, source);
    }
    if (strstr(source->text, "date"))
        read_log(c);
}

static void show_requests(Case *c, const AccessSummary *summary)
{
    require_explained(c, summary);
    if (!summary)
        return;
    Text text = {.arena = c->arena}, data = {.arena = c->arena};
    write_access(&text, PLAIN_STYLE, summary, 3);
    JsonWriter *json = versioned_json(&data, 2);
    json_access(c->arena, json, summary, 3);
    json_end(json);
    require_json(c, &data);
}

static void read_requests(Case *c, Lines *lines)
{
    TraceOptions options = {.format = gpu_trace_format(lines),
                            .shape = GPU_MEMORY,
                            .space = SPACE_EITHER,
                            .width = 1U << c->size % 5,
                            .lanes = MAX_LANES};
    show_requests(c, gpu_trace_read(c->arena, lines, &options));
}

static void read_strides(Case *c, Lines *lines)
{
    const StrideProfile *strides = strides_read(c->arena, lines, NULL);
    require_explained(c, strides);
    if (strides)
        write_strides(&(Text){.arena = c->arena}, PLAIN_STYLE, strides);
}

static void read_stream(Case *c, void (*read)(Case *c, Lines *lines))
{
    FILE *file = fmemopen(COPY_ARRAY(c->arena, c->bytes, c->size), c->size, "rb");
    if (!file)
        return;
    Lines *lines = lines_from_file(c->arena, file, "fuzz", &c->control, c->diags);
    if (lines) {
        read(c, lines);
        lines_close(lines);
    } else {
        require_explained(c, false);
    }
    fclose(file);
}

static void read_formula(Case *c, const Source *source)
{
    Request request = {.lanes = WARP_LANES, .width = 1U << c->size % 5};
    bool ok = formula_request(source, c->size % 2 ? source : NULL, &request, c->diags);
    show_requests(c, ok ? summary_of_request(c->arena, &request, SPACE_EITHER, GPU_MEMORY) : NULL);
    if (ok)
        write_banks(&(Text){.arena = c->arena}, PLAIN_STYLE, &request, &GPU_MEMORY);
}

void fuzz_traces(Case *c)
{
    read_stream(c, read_requests);
    read_stream(c, read_strides);
    const Source *source = case_source(c, "fuzz");
    if (!source)
        return;
    read_formula(c, source);
    require_explained(c, numbers_read(c->arena, source, &(Words){0}, c->diags));
    require_explained(c, ptxas_read(c->arena, source, &(CompiledKernels){0}, c->diags));
    require_explained(c, warp_run(c->arena, source, &c->control, &(WarpEvents){0}, c->diags));
}
