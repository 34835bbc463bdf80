#include "tools/cli/sweep_output.h"

#include <string.h>

#include "sim/support/source.h"
#include "tools/sweep/plot.h"
#include "tools/sweep/reports.h"

static const Flag flags[] = {
    {"format", 0, "FORMAT", "the form of the report (default: by the extension of -o)",
     "table|csv|json|svg|html"},
    {0},
};
const FlagGroup sweep_format_flags = {"Output", flags};

static const char *chosen_format(const Cli *cli)
{
    static const char *const extensions[] = {".csv", ".json", ".svg", ".html"};
    if (cli->json || cli_given(cli, "format"))
        return cli->json ? "json" : cli_value(cli, "format");
    for (size_t i = 0; i < COUNT_OF(extensions) && cli->output_path; i++)
        if (has_extension(cli->output_path, extensions[i]))
            return extensions[i] + 1;
    return "table";
}

bool sweep_format_check(Cli *cli)
{
    const char *format = cli_value(cli, "format"), *path = cli->output_path;
    if (cli->json && format && strcmp(format, "json") != 0)
        return cli_misuse(cli, "--json and --format %s disagree", format);
    if (path && (has_extension(path, ".png") || has_extension(path, ".pdf")))
        return cli_misuse(cli, "a sweep is drawn as .svg or .html, not as %s", strrchr(path, '.'));
    return true;
}

static bool report_failure(Cli *cli, const Sweep *sweep)
{
    const Point *first = &sweep->points[0];
    const Json *json =
        json_parse(cli->arena, &(Source){"", first->json, strlen(first->json)}, cli->diags);
    (first->status == 2 ? diag_unreadable
                        : diag_invalid)(cli->diags, NOWHERE, "every point failed; at %s: %s",
                                        sweep_settings(cli->arena, sweep, 0), first->error);
    const char *remedy = json_get_string(json, "remedy");
    return remedy && diag_remedy(cli->diags, "%s", remedy);
}

bool sweep_report(Cli *cli, Sweep *sweep)
{
    sweep_conclude(sweep);
    if (sweep->tally[POINT_FAILED] == sweep->count)
        return report_failure(cli, sweep);
    const char *format = chosen_format(cli);
    if (strcmp(format, "json") == 0) {
        JsonWriter *json = cli_json(cli, 2);
        json_sweep(json, sweep);
        json_end(json);
    } else if (strcmp(format, "csv") == 0) {
        write_sweep_csv(&cli->out, sweep);
    } else if (strcmp(format, "svg") == 0) {
        write_sweep_svg(&cli->out, sweep);
    } else if (strcmp(format, "html") == 0) {
        write_sweep_html(&cli->out, sweep);
    } else {
        write_sweep_table(&cli->out, cli->style, sweep);
    }
    return true;
}
