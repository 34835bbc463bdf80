/* vliw dot: the dependency graph, as DOT text or as a picture. */
#include <inttypes.h>

#include "sched/commands/picture.h"
#include "sched/commands/recorded.h"
#include "sched/invoke/request.h"
#include "sched/views/drawing.h"
#include "sched/views/result_json.h"
#include "sim/support/source.h"

/* Sets `picture` to Graphviz's name for the format that -o asks for, if it asks for one. */
static bool choose_format(Invocation *call, const char **picture)
{
    static const char *const pictures[] = {".svg", ".png", ".pdf"};
    static const char *const mistakes[] = {".jpg", ".jpeg", ".gif", ".html", ".ps", ".eps"};
    const char *path = call->output_path ? call->output_path : "";
    for (size_t i = 0; i < COUNT_OF(pictures); i++)
        if (has_extension(path, pictures[i]))
            *picture = pictures[i] + 1;
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        if (has_extension(path, mistakes[i]))
            return misuse(call, "-o takes .dot, .svg, .png, .pdf or .json, not %s", mistakes[i]);
    call->json |= has_extension(path, ".json");
    return true;
}

static uint32_t region_with_most(const Result *result, const RunCycles *run)
{
    uint32_t best = busiest_region(result);
    for (uint32_t p = 0; run && p < result->regions.count; p++)
        best = run->issues[p] > run->issues[best] ? p : best;
    return best;
}

/* `run` is NULL unless a window on the run was asked for. */
static bool choose_region(Invocation *call, const Result *result, const RunCycles *run,
                          uint64_t *region)
{
    if (result->regions.count == 0)
        return diag_invalid(call->diags, (Location){result->source, 0, 0},
                            "it has no graph to draw");
    *region = region_with_most(result, run);
    if (result->regions.count > 1 && !flag_given(call, "part")) {
        diag_note(call->diags, NOWHERE, "drew the %s, %s",
                  region_title(call->arena, result, (uint32_t)*region),
                  run && run->issues[*region] ? "which issues most in those cycles"
                                              : "where most of the time goes");
        diag_remedy(call->diags, "--part 0 to --part %u draw the others",
                    result->regions.count - 1);
    }
    return flag_number(call, "part", 0, result->regions.count - 1, region);
}

/* Whether only a run can tell what issues in a window. A raw program may not have had one. */
static bool needs_run(const Facts *facts)
{
    const Result *result = facts->result;
    return !run_follows_schedule(facts) && (!result->program || result->after);
}

static void check_window(Invocation *call, const Drawing *drawing, const RunCycles *run)
{
    const Result *result = drawing->facts->result;
    uint32_t nodes, edges;
    drawing_size(drawing, &nodes, &edges);
    if (nodes > 0 || window_is_whole(drawing->window))
        return;
    uint32_t other = region_with_most(result, run);
    if (!run || !run->issues[other]) {
        warn_of_empty_window(call, drawing->facts, drawing->window);
        return;
    }
    diag_warning(call->diags, (Location){result->source, 0, 0},
                 "none of the work of the %s issues in cycles %s",
                 region_title(call->arena, result, drawing->region), flag_value(call, "cycles"));
    if (other != drawing->region)
        diag_remedy(call->diags, "--part %u runs then", other);
}

static bool check_size(Invocation *call, Drawing *drawing)
{
    uint32_t nodes, edges;
    drawing_size(drawing, &nodes, &edges);
    if (flag_given(call, "force") || (nodes <= MOST_DRAWN_NODES && edges <= MOST_DRAWN_EDGES))
        return true;
    if (!drawing->in_run && needs_run(drawing->facts))
        drawing_crop(drawing,
                     run_cycles(call->arena, drawing->facts, WHOLE_WINDOW, &call->control,
                                diags_new(call->arena)),
                     WHOLE_WINDOW);
    Window window = drawing_small_window(call->arena, drawing);
    diag_unreadable(call->diags, (Location){drawing->facts->result->source, 0, 0},
                    "%s and %s are too many to draw well", counted(call->arena, nodes, "operation"),
                    counted(call->arena, edges, "edge"));
    return diag_remedy(call->diags,
                       "draw a window with --cycles %" PRIu64 "..%" PRIu64
                       ", or add --force and wait, perhaps for minutes",
                       window.first, window.last);
}

/* With --json, a .dot file or a picture goes to its file and the JSON to standard output. */
static bool deliver(Invocation *call, const Drawing *drawing, const char *picture)
{
    const char *path = call->output_path;
    bool both = call->json && path && (picture || has_extension(path, ".dot"));
    Text graph = {.arena = call->arena};
    if (!call->json || both)
        write_dot(picture ? &graph : &call->out, drawing);
    if (picture && !draw_picture(call, &call->out, &graph, picture, call->diags))
        return false;
    if (both) {
        if (!deliver_file(call, path, &call->out))
            return false;
        call->output_path = NULL;
        call->out.size = 0;
    }
    if (call->json) {
        JsonWriter *json = report_json_begin(call, 2);
        json_result(call->arena, json, drawing->facts);
        json_drawing(json, drawing);
        json_end(json);
    }
    return true;
}

static bool dot(Invocation *call)
{
    Job job;
    Window window = WHOLE_WINDOW;
    const char *picture = NULL;
    if (!choose_format(call, &picture) ||
        !flag_range(call, "cycles", &window.first, &window.last) ||
        !request_job(call, call->arguments.items[0], &job))
        return false;
    job.run_optional = true;
    const Result *result = request_run(call, &job);
    if (!result)
        return false;
    Facts facts = facts_of(call->arena, result);
    const RunCycles *run = NULL;
    if (!window_is_whole(window) && needs_run(&facts)) {
        run = run_cycles(call->arena, &facts, window, &call->control, call->diags);
        if (!run)
            return false;
    }
    uint64_t region = 0;
    if (!choose_region(call, result, run, &region))
        return false;
    Drawing drawing = drawing_of(call->arena, &facts, (uint32_t)region);
    drawing_crop(&drawing, run, window);
    drawing.by_cycle = flag_given(call, "by-cycle") || flag_given(call, "cycles");
    check_window(call, &drawing, run);
    return (!picture || check_size(call, &drawing)) && deliver(call, &drawing, picture);
}

static const Flag flags[] = {
    {"by-cycle", 0, NULL, "put each operation in the row of its cycle", NULL},
    {"cycles", 0, "A..B", "draw what issues in these cycles of the run, ends included", NULL},
    {"part", 0, "N", "the block or loop to draw (default: the one that takes longest)", NULL},
    {"force", 0, NULL, "draw a picture however large the graph is", NULL},
    {0},
};
static const FlagGroup view_flags = {"View", flags};

const Command dot_command = {
    .name = "dot",
    .arguments = "INPUT",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "Draw the dependency graph, with engines, heights and the critical path",
    .description = INPUT_HELP "\n\nIt writes DOT text, which vliw reads back. With -o FILE.svg, "
                              ".png or .pdf it has Graphviz draw it. Dotted edges keep memory in "
                              "order, and dashed ones reach a later iteration.",
    .groups = {&view_flags, JOB_FLAGS, &output_flags},
    .examples = {{"dot expression -o expression.svg", "a picture"},
                 {"dot expression --by-cycle -o expression.png", "laid out as it is scheduled"},
                 {"dot eytzinger --cycles 0..30 -o start.pdf", "a window on a large graph"}},
    .has_formats = true,
    .run = dot,
};
