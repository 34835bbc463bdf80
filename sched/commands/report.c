/* vliw report: a run as one HTML page that works offline. */
#include <inttypes.h>

#include "sched/commands/explain.h"
#include "sched/commands/picture.h"
#include "sched/commands/recorded.h"
#include "sched/commands/steps_flag.h"
#include "sched/invoke/request.h"
#include "sched/views/buffers.h"
#include "sched/views/idle.h"
#include "sched/views/page.h"
#include "sched/views/result_json.h"
#include "sched/views/walkthrough_output.h"
#include "sim/support/source.h"

enum { MOST_ISSUES = 250000, MOST_PAGE_NODES = 150, MOST_PAGE_EDGES = 450 };

/* Watching memory takes the plain simulator, which would keep a long run waiting for minutes. */
enum { MOST_PROFILED_OPERATIONS = 20000000 };

static void add_memory(Invocation *call, Page *page)
{
    const Result *result = page->facts->result;
    uint64_t operations = 0;
    for (uint32_t e = 0; e < result->machine->engine_count; e++)
        operations += result->engines[e].ops;
    if (operations > MOST_PROFILED_OPERATIONS) {
        diag_note(call->diags, NOWHERE,
                  "the run is long, so access patterns and the roofline are "
                  "left out");
        diag_remedy(call->diags, "'vliw access' and 'vliw gpu roofline' show them");
        return;
    }
    page->memory =
        profile_memory(call->arena, result->program, result->before,
                       machine_memory_shape(result->machine), &call->control, call->diags);
    Roofline *roofline = NEW(call->arena, Roofline);
    if (roofline_measure(call->arena, result->program, result->before, &call->control, roofline,
                         call->diags) &&
        roofline->operations && roofline->bytes && roofline->peak > 0 && roofline->bandwidth > 0)
        page->roofline = roofline;
}

static void add_graph(Invocation *call, Page *page)
{
    const Result *result = page->facts->result;
    uint32_t region = busiest_region(result);
    const Graph *graph = result->regions.items[region].essential;
    if (graph->nodes.count == 0 || graph->nodes.count > MOST_PAGE_NODES ||
        graph->edges.count > MOST_PAGE_EDGES)
        return;
    Drawing *drawing = NEW(call->arena, Drawing);
    *drawing = drawing_of(call->arena, page->facts, region);
    Text dot = {.arena = call->arena}, svg = {.arena = call->arena};
    write_dot(&dot, drawing);
    page->drawing = drawing;
    if (draw_picture(call, &svg, &dot, "svg", diags_new(call->arena))) {
        page->graph_svg = text_string(&svg);
        return;
    }
    page->graph_note = "Graphviz was missing or failed, so the graph is not drawn.";
    diag_note(call->diags, NOWHERE, "the page has no graph: Graphviz's 'dot' is missing or failed");
    diag_remedy(call->diags, "install the graphviz package");
}

static void build_page(Invocation *call, const Facts *facts, const Recording *recording, Text *out)
{
    Page page = {.facts = facts, .recording = recording, .printed = flag_list(call, "print")};
    page.steps = report_steps(call, facts->result);
    if (recording->cut) {
        diag_note(call->diags, NOWHERE,
                  "the timeline stops after cycle %" PRIu64 "; the figures cover the whole run",
                  recording->end - 1);
        diag_remedy(call->diags, "--cycles %" PRIu64 ".. shows what follows", recording->end);
    }
    if (facts->result->program)
        add_memory(call, &page);
    if (facts->result->regions.count)
        add_graph(call, &page);
    write_page(out, &page);
}

static bool check_destination(Invocation *call)
{
    static const char *const mistakes[] = {".pdf", ".png", ".svg", ".md", ".csv", ".txt"};
    for (size_t i = 0; call->output_path && i < COUNT_OF(mistakes); i++)
        if (has_extension(call->output_path, mistakes[i]))
            return misuse(call, "-o takes .html or .json, not %s", mistakes[i]);
    if (!call->json && !flag_given(call, "output") && call->host->columns)
        return misuse(call, "name a file for the page, as in -o report.html");
    return true;
}

/* With --json, the page goes to its file and the JSON to standard output. */
static bool report(Invocation *call)
{
    const char *path = call->output_path;
    bool json_file = path && has_extension(path, ".json");
    Job job;
    Facts facts;
    const Recording *recording =
        check_destination(call) ? record_run(call, MOST_ISSUES, &job, &facts) : NULL;
    if (!recording)
        return false;
    explain_run(call, &job, &facts);
    facts.idle = idle_slots(call->arena, &facts);
    if (!call->json && !json_file) {
        build_page(call, &facts, recording, &call->out);
        return true;
    }
    if (path && !json_file) {
        Text page = {.arena = call->arena};
        build_page(call, &facts, recording, &page);
        if (!deliver_file(call, path, &page))
            return false;
        call->output_path = NULL;
    }
    JsonWriter *json = report_json_begin(call, 2);
    json_result(call->arena, json, &facts);
    json_buffers(call->arena, json, facts.result, flag_list(call, "print"));
    if (flag_given(call, "steps"))
        json_walkthrough(json, report_steps(call, facts.result));
    json_end(json);
    return true;
}

static const Flag flags[] = {
    {"steps", 0, NULL,
     "step through the decisions of the list scheduler, which is then the default", NULL},
    {"cycles", 0, "A..B", "put only these cycles on the timeline, ends included", NULL},
    {0},
};
static const FlagGroup view_flags = {"View", flags};

const Command report_command = {
    .name = "report",
    .arguments = "INPUT",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "Write an HTML page: the verdict, a zoomable timeline, and why each operation waits",
    .description = INPUT_HELP "\n\nThe page is one file that works offline. It holds the text of "
                              "INPUT, so share it only with those who may read that.",
    .groups = {&view_flags, JOB_FLAGS, &output_data_flags, &output_flags},
    .examples = {{"report eytzinger -o report.html", "then open it in a browser"},
                 {"report eytzinger-rolled --cycles 1000..3000 -o part.html",
                  "a part of a long run"}},
    .has_formats = true,
    .run = report,
};
