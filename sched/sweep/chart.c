#include "sched/sweep/chart.h"

#include <math.h>
#include <string.h>

#include "sched/views/escape.h"
#include "sched/views/labels.h"
#include "sched/views/terminal.h"
#include "sim/support/array.h"

enum { MOST_TICKS = 7, TICK_SPACING = 40, MOST_LINES = 6 };

/* Of the values' span. Labels lie below and to the left of their points, so they need more. */
#define LOW_MARGIN 0.14
#define HIGH_MARGIN 0.05

#define GRID "#e6e6e6"

/* The next of 1, 2, 5, 10, 20, … */
static double next_round(double value)
{
    double lead = value / pow(10, floor(log10(value) + 1e-9));
    return value * (lead > 1.5 && lead < 3 ? 2.5 : 2);
}

Scale scale_from_zero(double least, double most, double ratio, double from, double to)
{
    Scale scale = {.from = from, .to = to};
    most = most > 0 ? MIN(most, 1e30) : 1;
    if (least >= 1 && most > ratio * least) {
        for (scale.low = 1; next_round(scale.low) <= least;)
            scale.low = next_round(scale.low);
        for (scale.high = scale.low; scale.high < most;)
            scale.high = next_round(scale.high);
        return scale;
    }
    for (scale.step = most < 1 ? 0.001 : 1; scale.step * MOST_TICKS < most * 1.03;)
        scale.step = next_round(scale.step);
    scale.high = ceil(most * 1.03 / scale.step) * scale.step;
    return scale;
}

Scale scale_around(double least, double most, double ratio, double finest, double from, double to)
{
    double ticks = MIN(fabs(to - from) / TICK_SPACING, MOST_TICKS + 1);
    Scale scale = {.from = from, .to = to};
    most = MIN(most, 1e30);
    least = MIN(least, most);
    if (least >= 1 && most > ratio * least) {
        scale.low = least / pow(most / least, LOW_MARGIN);
        scale.high = most * pow(most / least, HIGH_MARGIN);
        return scale;
    }
    double span = most > least ? most - least : MAX(most / 2, 1);
    scale.low = MAX(least - LOW_MARGIN * span, 0);
    scale.high = least + (1 + HIGH_MARGIN) * span;
    for (scale.step = finest; scale.step * ticks < scale.high - scale.low;)
        scale.step = next_round(scale.step);
    return scale;
}

double scale_at(const Scale *scale, double value)
{
    value = MIN(MAX(value, scale->low), scale->high);
    double share = scale->step > 0 ? (value - scale->low) / (scale->high - scale->low)
                                   : log(value / scale->low) / log(scale->high / scale->low);
    return scale->from + share * (scale->to - scale->from);
}

static double next_tick(const Scale *scale, double tick)
{
    if (scale->step > 0)
        return tick + scale->step;
    tick = next_round(tick);
    while (scale->high > 2000 * scale->low && fabs(log10(tick) - round(log10(tick))) > 1e-9)
        tick = next_round(tick);
    return tick;
}

static double first_tick(const Scale *scale)
{
    if (scale->step > 0)
        return ceil(scale->low / scale->step - 1e-9) * scale->step + 0.0; /* never -0 */
    double tick = 1;
    while (tick < scale->low * (1 - 1e-9))
        tick = next_tick(scale, tick);
    return tick;
}

static const char *tick_text(Arena *arena, const Scale *scale, double tick)
{
    if (tick >= 1e9)
        return arena_printf(arena, "%g", tick);
    if (scale->step > 0 && scale->step < 0.9)
        return arena_printf(arena, "%.10g", tick);
    return with_commas(arena, (uint64_t)llround(tick));
}

double text_pixels(const char *text, double size)
{
    return (double)display_width(text) * size * 0.58;
}

void chart_text(Text *out, double x, double y, const char *anchor, const char *attributes,
                const char *text)
{
    text_printf(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\"%s%s>%s</text>\n", x, y, anchor,
                *attributes ? " " : "", attributes, escape_xml(out->arena, text));
}

static void chart_line(Text *out, double x1, double y1, double x2, double y2, const char *color)
{
    text_printf(out, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\"/>\n", x1, y1, x2, y2, color);
}

/* How many bytes of `text` make a line: whole words, and at least one. */
static size_t line_length(Arena *arena, const char *text, size_t columns)
{
    size_t length = strcspn(text, " ");
    while (text[length]) {
        size_t longer = length + 1 + strcspn(text + length + 1, " ");
        if (display_width(arena_strndup(arena, text, longer)) > columns)
            break;
        length = longer;
    }
    return length;
}

static void add_lines(Sheet *sheet, double size, const char *attributes, const char *text)
{
    Arena *arena = sheet->out->arena;
    size_t columns = (size_t)((sheet->width - 2 * sheet->margin) / text_pixels("x", size));
    for (unsigned line = 1; *text; line++) {
        size_t length = line < MOST_LINES ? line_length(arena, text, columns) : strlen(text);
        sheet->height += 1.4 * size;
        chart_text(sheet->out, sheet->margin, sheet->height, "start",
                   arena_printf(arena, "font-size=\"%.0f\" %s", size, attributes),
                   cut_in_middle(arena, arena_strndup(arena, text, length), columns));
        text += length + (text[length] == ' ');
    }
}

void sheet_title(Sheet *sheet, const char *title)
{
    sheet->height += 10;
    add_lines(sheet, sheet->width < WIDE_CHART ? 17 : 20, "font-weight=\"bold\"", title);
    sheet->height += 4;
}

void sheet_note(Sheet *sheet, const char *color, const char *note)
{
    add_lines(sheet, 14, arena_printf(sheet->out->arena, "fill=\"%s\"", color), note);
}

static const char *axis_name(Arena *arena, const Scale *scale, const char *name)
{
    return arena_printf(arena, "%s%s", name, scale->step > 0 ? "" : " (log scale)");
}

void chart_y_axis(const Sheet *sheet, Box box, const Scale *scale, const char *name)
{
    Text *out = sheet->out;
    for (double tick = first_tick(scale); tick <= scale->high * (1 + 1e-9);) {
        double y = scale_at(scale, tick);
        chart_line(out, box.left, y, box.right, y, GRID);
        chart_text(out, box.left - 8, y + 4.5, "end", "fill=\"" SOFT_INK "\"",
                   tick_text(out->arena, scale, tick));
        tick = next_tick(scale, tick);
    }
    chart_line(out, box.left, box.bottom, box.right, box.bottom, SOFT_INK);
    chart_text(out, sheet->margin, box.top - 16, "start", "", axis_name(out->arena, scale, name));
}

void chart_x_axis(const Sheet *sheet, Box box, const Scale *scale, const char *name)
{
    Text *out = sheet->out;
    double taken = 0; /* up to where the labels reach */
    for (double tick = first_tick(scale); tick <= scale->high * (1 + 1e-9);) {
        const char *label = tick_text(out->arena, scale, tick);
        double x = scale_at(scale, tick), half = text_pixels(label, 13) / 2;
        chart_line(out, x, box.bottom, x, box.bottom + 5, SOFT_INK);
        if (x - half > taken && x + half < sheet->width) {
            chart_text(out, x, box.bottom + 20, "middle", "fill=\"" SOFT_INK "\"", label);
            taken = x + half + 6;
        }
        tick = next_tick(scale, tick);
    }
    chart_text(out, (box.left + box.right) / 2, box.bottom + 46, "middle", "",
               axis_name(out->arena, scale, name));
}
