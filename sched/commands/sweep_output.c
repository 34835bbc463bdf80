#include "sched/commands/sweep_output.h"

#include <string.h>

#include "sched/sweep/html.h"
#include "sched/sweep/plot.h"
#include "sched/sweep/reports.h"
#include "sim/support/source.h"

static const Flag flags[] = {
    {"format", 0, "FORMAT", "the form of the report (default: by the extension of -o)",
     "table|csv|json|svg|html"},
    {0},
};
const FlagGroup sweep_format_flags = {"Output", flags};

static const char *chosen_format(const Invocation *call)
{
    static const char *const extensions[] = {".csv", ".json", ".svg", ".html"};
    if (call->json || flag_given(call, "format"))
        return call->json ? "json" : flag_value(call, "format");
    for (size_t i = 0; i < COUNT_OF(extensions) && call->output_path; i++)
        if (has_extension(call->output_path, extensions[i]))
            return extensions[i] + 1;
    return "table";
}

bool sweep_format_check(Invocation *call)
{
    const char *format = flag_value(call, "format"), *path = call->output_path;
    if (call->json && format && strcmp(format, "json") != 0)
        return misuse(call, "--json and --format %s disagree", format);
    if (path && (has_extension(path, ".png") || has_extension(path, ".pdf")))
        return misuse(call, "a sweep is drawn as .svg or .html, not as %s", strrchr(path, '.'));
    return true;
}

static bool report_failure(Invocation *call, const Sweep *sweep)
{
    const Point *first = &sweep->points[0];
    const Json *json = json_parse(
        call->arena, &(Source){.name = "", .text = first->json, .size = strlen(first->json)},
        call->diags);
    (first->status == 2 ? diag_unreadable
                        : diag_invalid)(call->diags, NOWHERE, "every point failed; at %s: %s",
                                        sweep_settings(call->arena, sweep, 0), first->error);
    const char *remedy = json_get_string(json, "remedy");
    return remedy && diag_remedy(call->diags, "%s", remedy);
}

bool sweep_report(Invocation *call, Sweep *sweep)
{
    sweep_conclude(sweep);
    if (sweep->tally[POINT_FAILED] == sweep->count)
        return report_failure(call, sweep);
    const char *format = chosen_format(call);
    if (strcmp(format, "json") == 0) {
        JsonWriter *json = report_json_begin(call, 2);
        json_sweep(json, sweep);
        json_end(json);
    } else if (strcmp(format, "csv") == 0) {
        write_sweep_csv(&call->out, sweep);
    } else if (strcmp(format, "svg") == 0) {
        write_sweep_svg(&call->out, sweep, WIDE_CHART);
    } else if (strcmp(format, "html") == 0) {
        write_sweep_html(&call->out, sweep);
    } else {
        write_sweep_table(&call->out, call->style, sweep);
    }
    return true;
}
