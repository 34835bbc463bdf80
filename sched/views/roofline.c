#include "sched/views/roofline.h"

#include <math.h>

#include "sched/views/escape.h"
#include "sched/views/labels.h"
#include "sched/views/palette.h"
#include "sched/views/table.h"

/* In pixels, but for the last. */
enum { TOP = 50, TICK_SPACING = 68, TITLE_LETTER = 9, LABEL_LETTER = 7, MOST_TICKS = 9 };

#define GIGA 1e9

typedef struct {
    double scale; /* rates are shown divided by this */
    const char *speed, *bandwidth, *intensity;
} Units;

static Units units_of(const Roofline *r)
{
    if (r->measured)
        return (Units){1, "operations/cycle", "bytes/cycle", "operations/byte"};
    return (Units){GIGA, "GFLOP/s", "GB/s", "FLOP/byte"};
}

/* Four significant digits, or a whole number in full. */
static const char *figure(Arena *arena, double value)
{
    if (isinf(value))
        return "infinite";
    return value >= 1000 && value < 1e15 ? with_commas(arena, (uint64_t)llround(value))
                                         : arena_printf(arena, "%.4g", value);
}

static void add_row(Table *table, const char *name, const char *value, const char *unit)
{
    table_row(table);
    table_cell(table, "%s", name);
    table_cell(table, "%s", value);
    table_cell(table, "%s", unit);
}

static void write_own_limit(Text *out, Style style, const Roofline *r)
{
    bool memory = r->memory_cycles > r->compute_cycles;
    const char *verdict = r->memory_cycles == r->compute_cycles || memory == r->memory_bound ? ""
                          : memory ? " So its tighter limit is memory."
                                   : " So its tighter limit is arithmetic.";
    text_puts(out, "\n");
    write_wrapped(out, style, 0,
                  arena_printf(out->arena,
                               "That roof has every slot busy at its full width. The program's own "
                               "instructions need %s for memory and %s for arithmetic.%s",
                               counted(out->arena, r->memory_cycles, "cycle"),
                               with_commas(out->arena, r->compute_cycles), verdict));
}

void write_roofline(Text *out, Style style, const Roofline *r)
{
    Arena *arena = out->arena;
    Units u = units_of(r);
    Table *table = table_new(arena);
    table_columns(table, "|>|");
    add_row(table, "peak", figure(arena, r->peak / u.scale), u.speed);
    add_row(table, "bandwidth", figure(arena, r->bandwidth / u.scale), u.bandwidth);
    add_row(table, "ridge", figure(arena, r->ridge), u.intensity);
    if (!isnan(r->intensity)) {
        paint(out, style, COLOR_BOLD, "%s-bound: the intensity is %s the ridge.",
              r->memory_bound ? "Memory" : "Compute", r->memory_bound ? "below" : "not below");
        text_puts(out, "\n\n");
        add_row(table, "intensity", figure(arena, r->intensity), u.intensity);
        add_row(table, "attainable", figure(arena, r->attainable / u.scale), u.speed);
    }
    if (r->measured) {
        add_row(table, "achieved", figure(arena, r->achieved), u.speed);
        add_row(table, "work", with_commas(arena, r->operations), "operations, lane by lane");
        add_row(table, "traffic", with_commas(arena, r->bytes), "bytes");
        add_row(table, "time", with_commas(arena, r->cycles),
                r->stall_cycles ? arena_printf(arena, "cycles, %s of them stalls",
                                               with_commas(arena, r->stall_cycles))
                                : "cycles");
    }
    table_write(out, table, style, 2);
    if (r->measured)
        write_own_limit(out, style, r);
}

void json_roofline(JsonWriter *json, const Roofline *r)
{
    json_string(json, "per", r->measured ? "cycle" : "second");
    json_real(json, "peak", r->peak, 6);
    json_real(json, "bandwidth", r->bandwidth, 6);
    json_real(json, "ridge", r->ridge, 6);
    if (!isnan(r->intensity)) {
        json_real(json, "intensity", r->intensity, 6);
        json_real(json, "attainable", r->attainable, 6);
        json_string(json, "bound", r->memory_bound ? "memory" : "compute");
    }
    if (r->measured) {
        json_real(json, "achieved", r->achieved, 6);
        json_uint(json, "operations", r->operations);
        json_uint(json, "bytes", r->bytes);
        json_uint(json, "cycles", r->cycles);
        json_uint(json, "stall_cycles", r->stall_cycles);
        json_uint(json, "memory_cycles", r->memory_cycles);
        json_uint(json, "compute_cycles", r->compute_cycles);
    }
}

/* A logarithmic axis, from one power of ten to another. */
typedef struct {
    int low, high;
    double from, to; /* in pixels */
} LogAxis;

static LogAxis axis_over(double least, double most, double from, double to)
{
    return (LogAxis){(int)floor(log10(least)), (int)ceil(log10(most)), from, to};
}

static double pixel(LogAxis axis, double value)
{
    return axis.from + (axis.to - axis.from) * (log10(value) - axis.low) / (axis.high - axis.low);
}

static void draw_line(Text *out, double x1, double y1, double x2, double y2, const char *looks)
{
    text_printf(out, "<line x1=\"%.0f\" y1=\"%.0f\" x2=\"%.0f\" y2=\"%.0f\" %s/>\n", x1, y1, x2, y2,
                looks);
}

static void draw_label(Text *out, double x, double y, const char *anchor, const char *label)
{
    text_printf(out, "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"%s\">%s</text>\n", x, y, anchor,
                escape_xml(out->arena, label));
}

static void draw_axes(Text *out, LogAxis x, LogAxis y, Units u)
{
    int columns = (int)((x.to - x.from) / TICK_SPACING) + 1;
    const char *grid = "stroke=\"#e2e2e2\"";
    for (int e = x.low; e <= x.high; e += (x.high - x.low) / columns + 1) {
        double at = pixel(x, pow(10, e));
        draw_line(out, at, TOP, at, y.from, grid);
        draw_label(out, at, y.from + 18, "middle", figure(out->arena, pow(10, e)));
    }
    for (int e = y.low; e <= y.high; e += (y.high - y.low) / MOST_TICKS + 1) {
        double at = pixel(y, pow(10, e));
        draw_line(out, x.from, at, x.to, at, grid);
        draw_label(out, x.from - 6, at + 4, "end", figure(out->arena, pow(10, e)));
    }
    draw_label(out, (x.from + x.to) / 2.0, y.from + 38, "middle",
               arena_printf(out->arena, "intensity (%s)", u.intensity));
    text_puts(out, "<g transform=\"rotate(-90)\">");
    draw_label(out, -(TOP + y.from) / 2.0, x.from > 60 ? 18 : 12, "middle", u.speed);
    text_puts(out, "</g>\n");
}

static void draw_roof(Text *out, LogAxis x, LogAxis y, const Roofline *r, Units u)
{
    Arena *arena = out->arena;
    double peak = r->peak / u.scale, bandwidth = r->bandwidth / u.scale;
    double ridge = pixel(x, r->ridge), roof = pixel(y, peak);
    double start = pixel(y, bandwidth * pow(10, x.low));
    const char *looks = arena_printf(
        arena, "stroke=\"%s\" stroke-width=\"3\" stroke-linecap=\"round\"", series_color(0));
    draw_line(out, ridge, roof, ridge, y.from, "stroke=\"#888\" stroke-dasharray=\"4\"");
    draw_line(out, x.from, start, ridge, roof, looks);
    draw_line(out, ridge, roof, x.to, roof, looks);
    draw_label(out, ridge + 6, y.from - 8, "start",
               arena_printf(arena, "ridge %s", figure(arena, r->ridge)));
    draw_label(out, x.to - 4, roof - 10, "end",
               arena_printf(arena, "peak %s %s", figure(arena, peak), u.speed));
    text_printf(out, "<g transform=\"rotate(%.0f %.0f %.0f)\">",
                atan2(roof - start, ridge - x.from) * 180 / M_PI, x.from, start);
    draw_label(out, x.from + 14, start - 10, "start",
               arena_printf(arena, "%s %s", figure(arena, bandwidth), u.bandwidth));
    text_puts(out, "</g>\n");
}

/* The lower roof of a program's own instructions. */
static void draw_own_roof(Text *out, LogAxis x, LogAxis y, const Roofline *r)
{
    double peak = (double)r->operations / (double)r->compute_cycles;
    double bandwidth = (double)r->bytes / (double)r->memory_cycles;
    double left = MAX(pow(10, x.low), pow(10, y.low) / bandwidth);
    double ridge = MAX(left, MIN(peak / bandwidth, pow(10, x.high)));
    double start = pixel(y, MIN(peak, bandwidth * left)),
           roof = pixel(y, MIN(peak, bandwidth * ridge));
    const char *looks =
        arena_printf(out->arena, "stroke=\"%s\" stroke-dasharray=\"6 3\"", series_color(0));
    draw_line(out, pixel(x, left), start, pixel(x, ridge), roof, looks);
    draw_line(out, pixel(x, ridge), roof, x.to, roof, looks);
    draw_line(out, x.from, y.from + 56, x.from + 24, y.from + 56, looks);
    draw_label(out, x.from + 30, y.from + 60, "start", "with the program's own instructions");
}

/* The roof passes above each mark, so its label goes below. */
static void draw_mark(Text *out, LogAxis across, double x, double y, const char *fill,
                      const char *label)
{
    bool at_right = label && x + LABEL_LETTER * (double)display_width(label) > across.to + 10;
    text_printf(
        out,
        "<circle cx=\"%.0f\" cy=\"%.0f\" r=\"5\" fill=\"%s\" stroke=\"%s\" stroke-width=\"2\"/>\n",
        x, y, fill, series_color(1));
    if (label)
        draw_label(out, x + (at_right ? -9 : 9), y + 16, at_right ? "end" : "start", label);
}

void roofline_svg(Text *out, const Roofline *r, const char *title, int width)
{
    int height = 200 + width / 3;
    bool narrow = width < ROOFLINE_WIDTH;
    Arena *arena = out->arena;
    Units u = units_of(r);
    bool marked = isfinite(r->intensity) && r->intensity > 0;
    double intensity = marked ? r->intensity : r->ridge;
    LogAxis x = axis_over(MIN(intensity / 2, r->ridge / 10), MAX(intensity * 2, r->ridge * 4),
                          narrow ? 60 : 80, width - (narrow ? 20 : 30));
    double lowest = r->bandwidth / u.scale * pow(10, x.low);
    if (marked && r->measured)
        lowest = MIN(lowest, r->achieved / 2);
    LogAxis y = axis_over(lowest, 1.5 * r->peak / u.scale, height - 68, TOP);

    text_printf(out,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"12\" role=\"img\">\n"
                "<title>%s</title>\n<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
                width, height, width, height, escape_xml(arena, title));
    text_puts(out, "<g font-size=\"16\">");
    int indent = narrow ? 4 : (int)x.from;
    draw_label(out, indent, TOP - 20, "start",
               cut_in_middle(arena, title, (size_t)(width - indent) / TITLE_LETTER));
    text_puts(out, "</g>\n");
    draw_axes(out, x, y, u);
    draw_roof(out, x, y, r, u);
    if (marked && r->measured)
        draw_own_roof(out, x, y, r);
    if (marked) {
        double at = pixel(x, intensity), roof = pixel(y, r->attainable / u.scale);
        double achieved = r->measured ? pixel(y, r->achieved) : y.from;
        bool crowded = r->measured && achieved - roof < 16;
        draw_mark(
            out, x, at, roof, "white",
            crowded ? NULL
                    : arena_printf(arena, "attainable %s", figure(arena, r->attainable / u.scale)));
        if (r->measured)
            draw_mark(out, x, at, achieved, series_color(1),
                      arena_printf(arena, "achieved %s", figure(arena, r->achieved)));
    }
    text_puts(out, "</svg>\n");
}
