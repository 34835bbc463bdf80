/* Series differ in shape as well as in colour, and every mark has a tooltip. */
#include "sched/sweep/plot.h"

#include <math.h>
#include <string.h>

#include "sched/sweep/reports.h"
#include "sched/views/escape.h"
#include "sched/views/labels.h"
#include "sched/views/names.h"
#include "sched/views/palette.h"

#define MEASURED_COLOR "#0072b2"
#define BOUND_COLOR "#e69f00"
#define BEST_COLOR "#d55e00"
#define FAILED_COLOR "#b2182b"
#define BEST_RING "fill=\"none\" stroke=\"" BEST_COLOR "\" stroke-width=\"2.5\""
#define SOFT "fill=\"" SOFT_INK "\""

enum { LONGEST_VALUE = 12, MOST_MARKERS = 64 };

/* Above their true size, since a wide font would lose its first letters off the edge. */
enum { ROW_LABEL_SIZE = 16 };

/* The spans past which a scale is logarithmic. A front hugs the low end, so it needs that sooner.
 */
enum { LINES_RATIO = 30, FRONT_RATIO = 4 };

static const char *tooltip(Arena *arena, const Sweep *sweep, uint32_t index)
{
    const Point *p = &sweep->points[index];
    Text text = {.arena = arena};
    text_printf(&text, "%s: ", sweep_settings(arena, sweep, index));
    if (p->state == POINT_FAILED)
        text_puts(&text, p->error);
    else
        text_printf(&text, "%s, bound %s",
                    p->state == POINT_SKIPPED ? "skipped" : counted(arena, p->cycles, "cycle"),
                    with_commas(arena, p->lower_bound));
    if (p->bottleneck)
        text_printf(&text, ", bottleneck %s", p->bottleneck);
    if (p->has_cost)
        text_printf(&text, ", cost %s", cost_text(arena, p->cost));
    return arena_printf(arena, "<title>%s</title>", escape_xml(arena, text_string(&text)));
}

static void marker(Text *out, double x, double y, double radius, const char *paint,
                   const char *inside)
{
    text_printf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\" %s>%s</circle>\n", x, y, radius,
                paint, inside);
}

static bool is_compact(const Sheet *sheet)
{
    return sheet->width < WIDE_CHART;
}

/* Adds a plotting area to the sheet, with room for labels above it, and `below` pixels under it. */
static Box add_box(Sheet *sheet, double below)
{
    bool narrow = is_compact(sheet);
    Box box = {narrow ? 76 : 104, sheet->width - sheet->margin - 4, sheet->height + 50, 0};
    box.bottom = box.top + (narrow ? 240 : 310);
    sheet->height = box.bottom + below;
    return box;
}

static void label_best(Text *out, Box box, double x, double y, uint64_t cycles)
{
    const char *label = arena_printf(out->arena, "best: %s", with_commas(out->arena, cycles));
    double half = text_pixels(label, 15) / 2;
    chart_text(out, MIN(MAX(x, box.left + half), box.right - half), y, "middle",
               "font-size=\"15\" font-weight=\"bold\" fill=\"" BEST_COLOR "\"", label);
}

/* An axis's values, evenly spaced. */
typedef struct {
    const Axis *axis;
    const char **labels;
    double from, width; /* of the first value's band, in pixels */
} Bands;

static Bands bands_of(Arena *arena, const Sweep *sweep, uint32_t index, double from, double to)
{
    const Axis *axis = &sweep->axes.items[index];
    Strings values = axis->values;
    return (Bands){axis, distinct_labels(arena, values.items, values.count, LONGEST_VALUE), from,
                   (to - from) / values.count};
}

static double band_middle(Bands bands, uint32_t position)
{
    return bands.from + (position + 0.5) * bands.width;
}

static void label_columns(Text *out, Bands bands, double y, double name_y)
{
    uint32_t count = bands.axis->values.count;
    double widest = 0;
    for (uint32_t i = 0; i < count; i++)
        widest = MAX(widest, text_pixels(bands.labels[i], 13) + 10);
    for (uint32_t i = 0; i < count; i += (uint32_t)ceil(widest / bands.width))
        chart_text(out, band_middle(bands, i), y, "middle", SOFT, bands.labels[i]);
    chart_text(out, bands.from + bands.width * count / 2, name_y, "middle", "",
               cut_in_middle(out->arena, bands.axis->name, (size_t)(bands.width * count / 7)));
}

typedef enum { SERIES_MODEL, SERIES_BOUND, SERIES_MEASURED, SERIES_COUNT } Series;

static const struct {
    const char *name, *stroke;
} series_styles[SERIES_COUNT] = {
    {"model", "stroke=\"#555555\" stroke-width=\"1.8\" stroke-dasharray=\"6 5\""},
    {"lower bound", "stroke=\"" BOUND_COLOR "\" stroke-width=\"7\" stroke-opacity=\"0.6\""},
    {"measured", "stroke=\"" MEASURED_COLOR "\" stroke-width=\"2.2\""},
};

/* Negative where the point has none. */
static double series_value(const Point *p, Series series)
{
    if (p->state == POINT_SKIPPED && series == SERIES_BOUND)
        return (double)p->lower_bound;
    if (p->state != POINT_MEASURED || (series == SERIES_MODEL && !p->has_model))
        return -1;
    return (double)(series == SERIES_MODEL   ? p->model
                    : series == SERIES_BOUND ? p->lower_bound
                                             : p->cycles);
}

/* Returns whether it has a point. */
static bool draw_series(Text *out, const Sweep *sweep, Series series, Bands x, const Scale *y)
{
    Text path = {.arena = out->arena};
    bool joined = false;
    for (uint32_t i = 0; i < sweep->count; i++) {
        double value = series_value(&sweep->points[i], series);
        if (value >= 0)
            text_printf(&path, "%c%.1f %.1f%s", joined ? 'L' : 'M', band_middle(x, i),
                        scale_at(y, value), joined ? "" : "h0");
        joined = value >= 0;
    }
    if (path.size)
        text_printf(out,
                    "<path d=\"%s\" fill=\"none\" stroke-linejoin=\"round\" "
                    "stroke-linecap=\"round\" %s/>\n",
                    path.bytes, series_styles[series].stroke);
    return path.size > 0;
}

/* Returns where the entry to its left must end. */
static double legend_entry(Text *out, double right, double y, Series series)
{
    double left = right - text_pixels(series_styles[series].name, 13) - 36;
    text_printf(out, "<path d=\"M%.1f %.1fh28\" %s/>\n", left, y - 4, series_styles[series].stroke);
    if (series == SERIES_MEASURED)
        marker(out, left + 14, y - 4, 4.5, "fill=\"" MEASURED_COLOR "\"", "");
    chart_text(out, left + 36, y, "start", "", series_styles[series].name);
    return left - 10;
}

/* A strip under the chart names the bottleneck of each run of points. */
static void draw_bottlenecks(Text *out, const Sweep *sweep, Bands x, double y)
{
    Strings seen = {0};
    for (uint32_t first = 0, end; first < sweep->count; first = end) {
        const char *name = sweep->points[first].bottleneck;
        for (end = first + 1; name && end < sweep->count; end++)
            if (!sweep->points[end].bottleneck || strcmp(sweep->points[end].bottleneck, name) != 0)
                break;
        if (!name)
            continue;
        uint32_t hue = MIN(name_index(name, seen.items, seen.count), seen.count);
        if (hue == seen.count)
            PUSH(out->arena, &seen, name);
        double left = x.from + first * x.width, width = (end - first) * x.width;
        text_printf(out,
                    "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"22\" rx=\"3\" fill=\"%s\">"
                    "<title>%s</title></rect>\n",
                    left + MIN(1, width / 4), y, width - MIN(2, width / 2),
                    series_tint(out->arena, 1 + 2 * hue + hue / 4), escape_xml(out->arena, name));
        if (text_pixels(name, 13) < width)
            chart_text(out, left + width / 2, y + 15.5, "middle", "", name);
    }
    if (seen.count)
        chart_text(out, x.from - 4, y + 15.5, "end", SOFT, "bottleneck");
}

static void draw_markers(Text *out, const Sweep *sweep, Box box, Bands x, const Scale *y)
{
    for (uint32_t i = 0; i < sweep->count; i++) {
        const Point *p = &sweep->points[i];
        if (p->state == POINT_FAILED)
            text_printf(out,
                        "<path d=\"M%.1f %.1fl10 10m0 -10l-10 10\" stroke=\"" FAILED_COLOR
                        "\" stroke-width=\"2.5\">%s</path>\n",
                        band_middle(x, i) - 5, box.bottom - 16, tooltip(out->arena, sweep, i));
        if (p->state == POINT_FAILED && x.width > 44)
            chart_text(out, band_middle(x, i), box.bottom - 22, "middle", SOFT, "failed");
        if (p->state == POINT_MEASURED)
            marker(out, band_middle(x, i), scale_at(y, (double)p->cycles),
                   sweep->count <= MOST_MARKERS ? 4.5 : 1.5, "fill=\"" MEASURED_COLOR "\"",
                   tooltip(out->arena, sweep, i));
    }
    if (sweep->best == NONE)
        return;
    uint64_t cycles = sweep->points[sweep->best].cycles;
    double at = band_middle(x, sweep->best), level = scale_at(y, (double)cycles);
    double below =
        MAX(level + 32, scale_at(y, (double)sweep->points[sweep->best].lower_bound) + 28);
    marker(out, at, level, 10, BEST_RING, "");
    label_best(out, box, at, below + 10 < box.bottom ? below : level - 20, cycles);
}

static void draw_lines(Sheet *sheet, const Sweep *sweep, uint32_t axis)
{
    Text *out = sheet->out;
    double legend_drop = is_compact(sheet) ? 20 : 0; /* there, the legend needs a row of its own */
    sheet->height += legend_drop;
    Box box = add_box(sheet, 92);
    double least = INFINITY, most = 0;
    for (uint32_t i = 0; i < sweep->count; i++) {
        for (Series s = 0; s < SERIES_COUNT; s++) {
            double value = series_value(&sweep->points[i], s);
            least = value >= 0 ? MIN(least, value) : least;
            most = MAX(most, value);
        }
    }
    Scale y = scale_from_zero(least, most, LINES_RATIO, box.bottom, box.top);
    Bands x = bands_of(out->arena, sweep, axis, box.left, box.right);
    chart_y_axis(sheet, box, &y, "cycles");
    label_columns(out, x, box.bottom + 20, box.bottom + 42);
    double legend = box.right;
    for (Series s = 0; s < SERIES_COUNT; s++)
        if (draw_series(out, sweep, s, x, &y))
            legend = legend_entry(out, legend, box.top - 16 - legend_drop, s);
    draw_markers(out, sweep, box, x, &y);
    draw_bottlenecks(out, sweep, x, box.bottom + 54);
}

/* For each cell of the two axes, its point with the fewest cycles; or else any that is known. */
static uint32_t *best_in_cells(Arena *arena, const Sweep *sweep, uint32_t across, uint32_t up)
{
    uint32_t columns = sweep->axes.items[across].values.count;
    uint32_t *cells =
        words_filled(arena, (size_t)columns * sweep->axes.items[up].values.count, NONE);
    for (uint32_t i = 0; i < sweep->count; i++) {
        uint32_t *cell =
            &cells[sweep_position(sweep, i, up) * columns + sweep_position(sweep, i, across)];
        const Point *p = &sweep->points[i], *held = *cell == NONE ? NULL : &sweep->points[*cell];
        bool better = p->state == POINT_MEASURED &&
                      (!held || held->state != POINT_MEASURED || p->cycles < held->cycles);
        if (better || i == sweep->best || (!held && p->state != POINT_PENDING))
            *cell = i;
    }
    return cells;
}

typedef struct {
    Bands x, y;
    double least, most; /* cycles, at the ends of the colour scale */
} HeatMap;

static void draw_cell(Text *out, const Sweep *sweep, const HeatMap *map, uint32_t index, double x,
                      double y)
{
    const Point *p = &sweep->points[index];
    bool measured = p->state == POINT_MEASURED;
    double width = map->x.width, height = -map->y.width, shade = 0;
    if (measured && map->most > map->least)
        shade = log(MAX((double)p->cycles, 1) / map->least) / log(map->most / map->least);
    text_printf(
        out, "<rect x=\"%.2f\" y=\"%.2f\" width=\"%.2f\" height=\"%.2f\" fill=\"%s\"%s>%s</rect>\n",
        x - width / 2, y - height / 2, width, height,
        measured ? scale_color(out->arena, shade) : "#eeeeee",
        MIN(width, height) > 8 ? " stroke=\"#ffffff\"" : "", tooltip(out->arena, sweep, index));
    const char *label =
        measured ? with_commas(out->arena, p->cycles)
        : p->state == POINT_FAILED
            ? "failed"
            : arena_printf(out->arena, "≥ %s", with_commas(out->arena, p->lower_bound));
    if (text_pixels(label, 13) > width - 4 || height < 16)
        return;
    const char *ink = shade > 0.55 ? "fill=\"#ffffff\"" : measured ? "" : SOFT;
    bool two_lines = p->bottleneck && height >= 40 && text_pixels(p->bottleneck, 11) < width;
    chart_text(out, x, y + (two_lines ? -1.5 : 4.5), "middle", ink, label);
    if (two_lines)
        chart_text(out, x, y + 12.5, "middle",
                   arena_printf(out->arena, "%s font-size=\"11\" opacity=\"0.8\"", ink),
                   p->bottleneck);
}

/* Under the map. */
static void draw_key(Text *out, Box box, const HeatMap *map)
{
    enum { STEPS = 48, WIDEST = 360 };
    static const char *const anchors[] = {"start", "middle", "end"};
    double y = box.bottom + 60, width = MIN(box.right - box.left, WIDEST), step = width / STEPS;
    for (int i = 0; i < STEPS; i++)
        text_printf(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"12\" fill=\"%s\"/>\n",
                    box.left + i * step, y, step + 0.5, scale_color(out->arena, i / (STEPS - 1.0)));
    chart_text(out, box.left - 8, y + 11, "end", "", "cycles");
    for (int i = 0; i <= 2; i++) {
        double cycles = map->least * pow(map->most / map->least, i / 2.0);
        chart_text(out, box.left + i * width / 2, y + 28, anchors[i], SOFT,
                   cycles < 1e18 ? with_commas(out->arena, (uint64_t)llround(cycles)) : "");
    }
}

static void label_rows(const Sheet *sheet, Box box, Bands rows)
{
    Text *out = sheet->out;
    for (uint32_t r = 0; r < rows.axis->values.count; r += (uint32_t)ceil(16 / -rows.width))
        chart_text(out, box.left - 8, band_middle(rows, r) + 4.5, "end", SOFT,
                   cut_in_middle(out->arena, rows.labels[r],
                                 (size_t)((box.left - 8) / text_pixels("x", ROW_LABEL_SIZE))));
    chart_text(out, sheet->margin, box.top - 12, "start", "",
               cut_in_middle(out->arena, rows.axis->name, 44));
}

static void draw_heat_map(Sheet *sheet, const Sweep *sweep, uint32_t across, uint32_t up)
{
    Text *out = sheet->out;
    Box box = add_box(sheet, 104);
    HeatMap map = {
        .y = bands_of(out->arena, sweep, up, box.bottom, box.top), .least = INFINITY, .most = 1};
    for (uint32_t r = 0; r < map.y.axis->values.count; r++)
        box.left =
            MAX(box.left, MIN(text_pixels(map.y.labels[r], ROW_LABEL_SIZE) + 12, sheet->width / 2));
    map.x = bands_of(out->arena, sweep, across, box.left, box.right);
    uint32_t columns = map.x.axis->values.count, rows = map.y.axis->values.count;
    const uint32_t *cells = best_in_cells(out->arena, sweep, across, up);
    for (uint32_t c = 0; c < columns * rows; c++) {
        if (cells[c] != NONE && sweep->points[cells[c]].state == POINT_MEASURED) {
            map.least = MIN(map.least, MAX((double)sweep->points[cells[c]].cycles, 1));
            map.most = MAX(map.most, (double)sweep->points[cells[c]].cycles);
        }
    }
    for (uint32_t c = 0; c < columns * rows; c++)
        if (cells[c] != NONE)
            draw_cell(out, sweep, &map, cells[c], band_middle(map.x, c % columns),
                      band_middle(map.y, c / columns));
    label_columns(out, map.x, box.bottom + 20, box.bottom + 44);
    label_rows(sheet, box, map.y);
    if (sweep->best == NONE)
        return;
    draw_key(out, box, &map);
    text_printf(out,
                "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"none\" "
                "stroke=\"" BEST_COLOR "\" stroke-width=\"3\"/>\n",
                box.left + sweep_position(sweep, sweep->best, across) * map.x.width,
                box.bottom + (sweep_position(sweep, sweep->best, up) + 1) * map.y.width,
                map.x.width, -map.y.width);
}

static const char *short_settings(Arena *arena, const Sweep *sweep, uint32_t index, bool names)
{
    Text text = {.arena = arena};
    for (uint32_t a = 0; a < sweep->axes.count; a++)
        if (sweep->axes.items[a].values.count > 1)
            text_printf(&text, "%s%s", text.size ? ", " : "",
                        names ? sweep->axes.items[a].name : sweep_value(sweep, index, a));
    return text_string(&text);
}

/* Labels go below and to the left of the front, where no point can lie. */
static void draw_front(Text *out, const Sweep *sweep, const Scale *x, const Scale *y)
{
    Text path = {.arena = out->arena}, marks = {.arena = out->arena};
    double labelled_x = -INFINITY, labelled_y = -INFINITY;
    for (uint32_t i = 0; i < sweep->front.count; i++) {
        uint32_t index = sweep->front.items[i];
        double at = scale_at(x, sweep->points[index].cost);
        double level = scale_at(y, (double)sweep->points[index].cycles);
        text_printf(&path, i ? "H%.1fV%.1f" : "M%.1f %.1f", at, level);
        marker(&marks, at, level, 5, "fill=\"" MEASURED_COLOR "\"",
               tooltip(out->arena, sweep, index));
        const char *label =
            cut_in_middle(out->arena, short_settings(out->arena, sweep, index, false), 24);
        double left = at - 12 - text_pixels(label, 12);
        if (left < x->from || level + 18 > y->from ||
            (level < labelled_y + 14 && left < labelled_x))
            continue;
        chart_text(&marks, at - 10, level + 16, "end",
                   "font-size=\"12\" fill=\"" MEASURED_COLOR "\"", label);
        labelled_x = at;
        labelled_y = level;
    }
    text_printf(
        out, "<path d=\"%s\" fill=\"none\" stroke=\"" MEASURED_COLOR "\" stroke-width=\"2\"/>\n%s",
        text_string(&path), text_string(&marks));
}

static bool is_priced(const Point *p)
{
    return p->state == POINT_MEASURED && p->has_cost;
}

static void draw_pareto(Sheet *sheet, const Sweep *sweep)
{
    Text *out = sheet->out;
    sheet_title(sheet, "Cost against cycles");
    sheet_note(sheet, SOFT_INK,
               arena_printf(out->arena, "The line is the Pareto front. Labels give %s.",
                            short_settings(out->arena, sweep, 0, true)));
    Box box = add_box(sheet, 64);
    const Point *best = &sweep->points[sweep->best];
    double dearest = 0, slowest = 0;
    for (const Point *p = sweep->points; p < sweep->points + sweep->count; p++) {
        dearest = is_priced(p) ? MAX(dearest, p->cost) : dearest;
        slowest = is_priced(p) ? MAX(slowest, (double)p->cycles) : slowest;
    }
    Scale x = scale_around(sweep->points[sweep->front.items[0]].cost, dearest, FRONT_RATIO,
                           pow(10, -COST_DECIMALS), box.left, box.right);
    Scale y = scale_around((double)best->cycles, slowest, FRONT_RATIO, 1, box.bottom, box.top);
    chart_y_axis(sheet, box, &y, "cycles");
    chart_x_axis(sheet, box, &x, "cost");
    for (uint32_t i = 0; i < sweep->count; i++) {
        const Point *p = &sweep->points[i];
        if (is_priced(p) && !p->pareto)
            marker(out, scale_at(&x, p->cost), scale_at(&y, (double)p->cycles), 3.5,
                   "fill=\"#ffffff\" stroke=\"#8a8a8a\"", tooltip(out->arena, sweep, i));
    }
    draw_front(out, sweep, &x, &y);
    if (!is_priced(best))
        return;
    double at = scale_at(&x, best->cost), level = scale_at(&y, (double)best->cycles);
    marker(out, at, level, 10, BEST_RING, "");
    label_best(out, box, at, level - 18, best->cycles);
}

/* "scratch=8" if the points that failed are just those with that setting; otherwise NULL. */
static const char *failing_setting(Arena *arena, const Sweep *sweep)
{
    uint32_t first = 0;
    while (sweep->points[first].state != POINT_FAILED)
        first++;
    for (uint32_t a = 0; a < sweep->axes.count; a++) {
        bool explains = sweep->axes.items[a].values.count > 1;
        for (uint32_t i = 0; explains && i < sweep->count; i++)
            explains = (sweep->points[i].state == POINT_FAILED) ==
                       (sweep_position(sweep, i, a) == sweep_position(sweep, first, a));
        if (explains)
            return arena_printf(arena, "%s=%s", sweep->axes.items[a].name,
                                sweep_value(sweep, first, a));
    }
    return NULL;
}

/* The points that have no cycles to draw, in sentences; or "". */
static const char *missing_points(Arena *arena, const Sweep *sweep)
{
    static const struct {
        PointState state;
        const char *fate;
    } fates[] = {{POINT_FAILED, "failed"},
                 {POINT_SKIPPED, "skipped by --best"},
                 {POINT_PENDING, "not run yet"}};
    Text text = {.arena = arena};
    for (size_t i = 0; i < COUNT_OF(fates); i++) {
        uint32_t count = sweep->tally[fates[i].state];
        if (count == 0)
            continue;
        const char *setting = fates[i].state == POINT_FAILED ? failing_setting(arena, sweep) : NULL;
        text_printf(&text, "%s%s of %s %s%s%s.", text.size ? " " : "", with_commas(arena, count),
                    counted(arena, sweep->count, "point"), fates[i].fate,
                    setting ? ": all with " : "", setting ? setting : "");
    }
    return text_string(&text);
}

static void draw_plots(Sheet *sheet, const Sweep *sweep)
{
    Words varying = {0};
    for (uint32_t a = 0; a < sweep->axes.count; a++)
        if (sweep->axes.items[a].values.count > 1)
            PUSH(sheet->out->arena, &varying, a);
    if (varying.count > 2)
        sheet_note(sheet, SOFT_INK, "Each cell is the best over the other axes.");
    if (varying.count > 1)
        draw_heat_map(sheet, sweep, varying.items[0], varying.items[1]);
    else
        draw_lines(sheet, sweep, varying.count ? varying.items[0] : 0);
    if (sweep_costs_vary(sweep))
        draw_pareto(sheet, sweep);
}

void write_sweep_svg(Text *out, const Sweep *sweep, int width)
{
    Text body = {.arena = arena_child(out->arena)};
    Sheet sheet = {&body, width, 0, width < WIDE_CHART ? 10 : 28};
    const char *verdict = sweep_verdict(body.arena, sweep);
    const char *missing = missing_points(body.arena, sweep);
    sheet_title(&sheet, sweep_title(body.arena, sweep));
    sheet_note(&sheet, SOFT_INK, verdict);
    sheet_note(&sheet, sweep->tally[POINT_FAILED] ? FAILED_COLOR : SOFT_INK, missing);
    draw_plots(&sheet, sweep);
    text_printf(out,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%.0f\" "
                "viewBox=\"0 0 %d %.0f\" role=\"img\" aria-label=\"%s%s%s\" font-size=\"13\" "
                "font-family=\"Helvetica, Arial, sans-serif\" fill=\"" INK "\">\n"
                "<rect width=\"100%%\" height=\"100%%\" fill=\"#ffffff\"/>\n%s</svg>\n",
                width, sheet.height, width, sheet.height, escape_xml(body.arena, verdict),
                *missing ? " " : "", escape_xml(body.arena, missing), text_string(&body));
    arena_free(body.arena);
}
