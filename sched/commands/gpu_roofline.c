/* vliw gpu roofline: from figures, or from a kernel and its machine. */
#include <math.h>

#include "sched/commands/memory_input.h"
#include "sched/views/facts.h"
#include "sched/views/roofline.h"
#include "sim/support/source.h"

/* Figures in this range keep every product and logarithm finite. */
#define SMALLEST 1e-30
#define LARGEST 1e30

typedef struct {
    Roofline roofline;
    const char *title;
    double seconds; /* to move --bytes, or NaN */
} RooflineReport;

/* NaN if the flag is absent. */
static bool read_figure(Invocation *call, const char *flag, double *value)
{
    *value = NAN;
    if (!flag_real(call, flag, 0, value))
        return false;
    return !(*value < SMALLEST || *value > LARGEST) ||
           misuse(call, "--%s takes a number from %g to %g", flag, SMALLEST, LARGEST);
}

static bool from_figures(Invocation *call, RooflineReport *answer)
{
    double peak, bandwidth, intensity, flops, bytes, waste;
    if (!refuse_job_flags(call, "figures") || !read_figure(call, "peak", &peak) ||
        !read_figure(call, "bandwidth", &bandwidth) ||
        !read_figure(call, "intensity", &intensity) || !read_figure(call, "flops", &flops) ||
        !read_figure(call, "bytes", &bytes) || !read_figure(call, "waste", &waste))
        return false;
    if (isnan(bandwidth) || (isnan(peak) && (isnan(bytes) || !isnan(flops) || !isnan(intensity))))
        return misuse(call, "give --peak and --bandwidth, or a kernel");
    if (!isnan(flops) && !isnan(intensity))
        return misuse(call, "give --intensity or --flops, but not both");
    if (isnan(bytes) && !(isnan(flops) && isnan(waste)))
        return misuse(call, "--%s needs --bytes", isnan(flops) ? "waste" : "flops");
    waste = isnan(waste) ? 1 : waste;
    if (!isnan(flops))
        intensity = flops / (bytes * waste);
    *answer = (RooflineReport){roofline_of(peak, bandwidth, intensity), "Roofline",
                               transfer_seconds(bytes, waste, bandwidth)};
    return true;
}

static bool from_program(Invocation *call, RooflineReport *answer)
{
    if (!refuse_flags(call, "peak|bandwidth|intensity|flops|bytes|waste", "a kernel or a program"))
        return false;
    const Result *result = run_for_addresses(call, call->arguments.items[0]);
    if (!result)
        return false;
    answer->title =
        arena_printf(call->arena, "Roofline of %s", facts_of(call->arena, result).title);
    return roofline_measure(call->arena, result->program, result->before, &call->control,
                            &answer->roofline, call->diags);
}

static void write_answer(Invocation *call, const RooflineReport *answer)
{
    bool has_roof = !isnan(answer->roofline.peak), has_time = !isnan(answer->seconds);
    if (call->json) {
        JsonWriter *json = report_json_begin(call, 1);
        if (has_roof)
            json_roofline(json, &answer->roofline);
        if (has_time)
            json_real(json, "transfer_seconds", answer->seconds, 15);
        json_end(json);
        return;
    }
    if (has_roof)
        write_roofline(&call->out, call->style, &answer->roofline);
    if (has_time)
        text_printf(&call->out, "%sThe transfer takes %.9g \u00b5s.\n", has_roof ? "\n" : "",
                    answer->seconds * 1e6);
}

static bool roofline(Invocation *call)
{
    RooflineReport answer = {.seconds = NAN};
    const char *path = call->output_path ? call->output_path : "";
    bool svg = has_extension(path, ".svg");
    if (has_extension(path, ".png") || has_extension(path, ".pdf") || (svg && call->json))
        return misuse(call, "the picture is SVG: use -o FILE.svg, without --json");
    if (!(call->arguments.count ? from_program(call, &answer) : from_figures(call, &answer)))
        return false;
    if (svg && !(answer.roofline.peak > 0 && answer.roofline.bandwidth > 0))
        return misuse(call, "there is no roof to draw without both a peak and a bandwidth");
    if (svg)
        roofline_svg(&call->out, &answer.roofline, answer.title, ROOFLINE_WIDTH);
    else
        write_answer(call, &answer);
    return true;
}

static const Flag flags[] = {
    {"peak", 0, "FLOPS", "operations a second, such as 10e12", NULL},
    {"bandwidth", 0, "BYTES", "bytes a second, such as 500e9", NULL},
    {"intensity", 0, "RATIO", "the kernel's operations for each byte moved", NULL},
    {"flops", 0, "N", "the kernel's operations: with --bytes, in place of --intensity", NULL},
    {"bytes", 0, "N", "the useful bytes, which also gives the time of their transfer", NULL},
    {"waste", 0, "FACTOR", "bytes moved for each useful one (default: 1)", NULL},
    {0},
};
static const FlagGroup figure_flags = {"Figures", flags};

const Command gpu_roofline_command = {
    .name = "roofline",
    .arguments = "[INPUT]",
    .most_arguments = 1,
    .summary = "Show whether memory or arithmetic limits a kernel; -o FILE.svg draws it",
    .description = "Give a device's figures, or a kernel or program to run on a machine.",
    .groups = {&figure_flags, JOB_FLAGS, &output_flags},
    .examples = {{"gpu roofline --peak 10e12 --bandwidth 500e9 --intensity 4", "from figures"},
                 {"gpu roofline eytzinger -o roofline.svg",
                  "a kernel on its machine, as a picture"}},
    .has_formats = true,
    .run = roofline,
};
