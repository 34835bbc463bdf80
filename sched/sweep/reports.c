#include "sched/sweep/reports.h"

#include <inttypes.h>
#include <string.h>

#include "sched/sweep/store.h"
#include "sched/views/escape.h"
#include "sched/views/names.h"
#include "sched/views/table.h"
#include "sim/support/map.h"

enum { BAR_WIDTH = 20, MOST_ERRORS = 5 };

const char *cost_text(Arena *arena, double cost)
{
    char *text = arena_printf(arena, "%.*f", COST_DECIMALS, cost), *end = text + strlen(text);
    while (end[-1] == '0')
        *--end = '\0';
    if (end[-1] == '.')
        end[-1] = '\0';
    return text;
}

const char *sweep_verdict(Arena *arena, const Sweep *sweep)
{
    if (sweep->best == NONE)
        return "No point has been measured.";
    const Point *best = &sweep->points[sweep->best];
    return arena_printf(
        arena, "Best%s: %s, with %s (%s%s%s).", sweep->tally[POINT_PENDING] ? " so far" : "",
        sweep_settings(arena, sweep, sweep->best), counted(arena, best->cycles, "cycle"),
        best->optimal && !best->has_caveats
            ? "optimal"
            : arena_printf(arena, "bound %s%s", with_commas(arena, best->lower_bound),
                           best->forbids_overlap ? " if iterations may overlap" : ""),
        best->has_caveats ? ", with loops that -O could not widen or overlap" : "",
        best->is_assumed ? ", if the assumed dependences are right" : "");
}

/* What every tabular form shows of a point, after its axes and its inputs' cycles. */
enum { MODEL, BOUND, CYCLES, STALLS, BOTTLENECK, BUSY, SCRATCH, COST, BUNDLES, FIGURE_COUNT };

static const char *number_text(Arena *arena, uint64_t number, bool for_people)
{
    return for_people ? with_commas(arena, number) : arena_printf(arena, "%" PRIu64, number);
}

Strings sweep_headings(Arena *arena, const Sweep *sweep, bool for_people)
{
    static const char *const names[2][FIGURE_COUNT] = {
        {"model", "lower_bound", "cycles", "stall_cycles", "bottleneck", "utilization",
         "scratch_peak", "cost", "bundles"},
        {"model", "bound", "cycles", "stalls", "bottleneck", "busy", "words", "cost", "bundles"}};
    Strings list = {0};
    for (uint32_t a = 0; a < sweep->axes.count; a++) {
        const char *name = sweep->axes.items[a].name;
        bool obvious = for_people && strncmp(name, "engines.", strlen("engines.")) == 0;
        PUSH(arena, &list, obvious ? strchr(name, '.') + 1 : name);
    }
    for (uint32_t i = 0; i < sweep->inputs.count && sweep->inputs.count > 1; i++)
        PUSH(arena, &list, sweep->inputs.items[i]);
    for (unsigned f = 0; f < FIGURE_COUNT; f++)
        PUSH(arena, &list, names[for_people][f]);
    return list;
}

Strings sweep_cells(Arena *arena, const Sweep *sweep, uint32_t index, bool for_people)
{
    const Point *p = &sweep->points[index];
    bool measured = p->state == POINT_MEASURED;
    Strings list = {0};
    for (uint32_t a = 0; a < sweep->axes.count; a++)
        PUSH(arena, &list, sweep_value(sweep, index, a));
    for (uint32_t i = 0; i < sweep->inputs.count && sweep->inputs.count > 1; i++)
        PUSH(arena, &list, measured ? number_text(arena, p->input_cycles[i], for_people) : "");
    const char *figures[FIGURE_COUNT] = {
        [MODEL] = p->has_model ? number_text(arena, p->model, for_people) : "",
        [BOUND] = p->state != POINT_FAILED ? number_text(arena, p->lower_bound, for_people) : "",
        [CYCLES] = measured ? number_text(arena, p->cycles, for_people) : "",
        [STALLS] = measured && (p->stall_cycles || !for_people)
                       ? number_text(arena, p->stall_cycles, for_people)
                       : "",
        [BOTTLENECK] = p->bottleneck ? p->bottleneck : "",
        [BUSY] = !p->bottleneck ? ""
                 : for_people   ? percent(arena, p->utilization)
                                : arena_printf(arena, "%.4f", p->utilization),
        [SCRATCH] = p->scratch_peak ? number_text(arena, p->scratch_peak, for_people) : "",
        [COST] = p->has_cost ? cost_text(arena, p->cost) : "",
        [BUNDLES] = p->bundles ? number_text(arena, p->bundles, for_people) : "",
    };
    for (unsigned f = 0; f < FIGURE_COUNT; f++)
        PUSH(arena, &list, figures[f]);
    return list;
}

const char *sweep_mark(const Sweep *sweep, uint32_t index)
{
    const Point *point = &sweep->points[index];
    return index == sweep->best            ? "best"
           : point->state == POINT_FAILED  ? "failed"
           : point->state == POINT_SKIPPED ? "skipped"
           : point->pareto                 ? "Pareto"
                                           : "";
}

static void add_row(Arena *arena, Table *table, const Sweep *sweep, uint32_t index,
                    uint64_t longest, unsigned bar_width)
{
    const Point *point = &sweep->points[index];
    Color color = index == sweep->best            ? COLOR_GOOD
                  : point->state == POINT_FAILED  ? COLOR_BAD
                  : point->state == POINT_SKIPPED ? COLOR_FAINT
                  : point->pareto                 ? COLOR_ACCENT
                                                  : COLOR_PLAIN;
    Strings row = sweep_cells(arena, sweep, index, true);
    Text tail = {.arena = arena};
    if (point->state == POINT_MEASURED)
        text_repeat(&tail, "█",
                    (size_t)((double)point->cycles / (double)longest * bar_width + 0.5));
    text_printf(&tail, "%s%s", tail.size && *sweep_mark(sweep, index) ? " " : "",
                sweep_mark(sweep, index));
    PUSH(arena, &row, text_string(&tail));
    table_row(table);
    for (uint32_t c = 0; c < row.count; c++) {
        table_cell(table, "%s", row.items[c]);
        table_color(table, color);
    }
}

static Table *points_table(Arena *arena, const Sweep *sweep, unsigned bar_width)
{
    Table *table = table_new(arena);
    Strings names = sweep_headings(arena, sweep, true);
    for (uint32_t c = 0; c < names.count; c++)
        table_column(table, names.items[c], c != names.count - FIGURE_COUNT + BOTTLENECK);
    table_column(table, "", false);
    uint64_t longest = 1;
    for (uint32_t i = 0; i < sweep->count; i++)
        longest = MAX(longest, sweep->points[i].cycles);
    for (uint32_t i = 0; i < sweep->count; i++)
        if (sweep->points[i].state != POINT_PENDING)
            add_row(arena, table, sweep, i, longest, bar_width);
    return table;
}

/* Each error once, with the first point that it struck. */
static void write_failures(Text *out, Style style, const Sweep *sweep)
{
    Interner errors = {.map.arena = out->arena};
    for (uint32_t i = 0; i < sweep->count && errors.keys.count <= MOST_ERRORS; i++) {
        const char *error = sweep->points[i].error;
        uint32_t known = errors.keys.count;
        if (!error || intern(&errors, error, strlen(error)) < known)
            continue;
        text_puts(out, known ? "" : "\n");
        if (known == MOST_ERRORS) {
            text_puts(out, "There are more errors: --format csv and --json give them all.\n");
            return;
        }
        bool repeats = false;
        for (uint32_t k = i + 1; k < sweep->count && !repeats; k++)
            repeats = sweep->points[k].error && strcmp(sweep->points[k].error, error) == 0;
        paint(out, style, COLOR_BAD, "%s%s failed:", sweep_settings(out->arena, sweep, i),
              repeats ? " and others" : "");
        text_puts(out, "\n  ");
        write_wrapped(out, style, 2, error);
    }
}

static void write_front(Text *out, Style style, const Sweep *sweep)
{
    Table *table = table_new(out->arena);
    table_columns(table, ">cost|>cycles|");
    for (uint32_t i = 0; i < sweep->front.count; i++) {
        const Point *point = &sweep->points[sweep->front.items[i]];
        table_row(table);
        table_cell(table, "%s", cost_text(out->arena, point->cost));
        table_number(table, point->cycles);
        table_cell(table, "%s", sweep_settings(out->arena, sweep, sweep->front.items[i]));
    }
    text_puts(out, "\n");
    paint(out, style, COLOR_BOLD, "Pareto front: nothing is both cheaper and faster");
    text_puts(out, "\n");
    table_write(out, table, style, 2);
}

void write_sweep_table(Text *out, Style style, const Sweep *sweep)
{
    Arena *arena = out->arena;
    const char *points = counted(arena, sweep->count, "point");
    if (sweep->tally[POINT_PENDING])
        points =
            arena_printf(arena, "%s of %s",
                         with_commas(arena, sweep->count - sweep->tally[POINT_PENDING]), points);
    paint(out, style, COLOR_BOLD, "%s", sweep_title(arena, sweep));
    text_printf(out, ", %s\n\n", points);

    /* The bars get the columns that the figures leave. */
    Arena *tmp = arena_child(arena);
    size_t used = table_width(points_table(tmp, sweep, 0)) + 3;
    arena_free(tmp);
    size_t room = MIN(style.width > used ? style.width - used : 0, BAR_WIDTH);
    table_write(out, points_table(arena, sweep, room >= BAR_WIDTH / 3 ? (unsigned)room : 0), style,
                2);
    write_failures(out, style, sweep);
    if (sweep_costs_vary(sweep))
        write_front(out, style, sweep);
    text_puts(out, "\n");
    paint(out, style, COLOR_BOLD, "%s", sweep_verdict(arena, sweep));
    text_puts(out, "\n");
}

/* Readers may count columns, so the bundles follow even the `marks`. */
static void write_csv_row(Text *out, Arena *tmp, Strings row, const char *marks)
{
    for (uint32_t c = 0; c + 1 < row.count; c++)
        text_printf(out, "%s,", escape_csv(tmp, row.items[c]));
    text_printf(out, "%s,%s\n", marks, LAST(&row));
}

void write_sweep_csv(Text *out, const Sweep *sweep)
{
    write_csv_row(out, out->arena, sweep_headings(out->arena, sweep, false),
                  "optimal,best,pareto,skipped,error");
    for (uint32_t i = 0; i < sweep->count; i++) {
        const Point *point = &sweep->points[i];
        if (point->state == POINT_PENDING)
            continue;
        Arena *tmp = arena_child(out->arena);
        write_csv_row(out, tmp, sweep_cells(tmp, sweep, i, false),
                      arena_printf(tmp, "%d,%d,%d,%d,%s", point->optimal, i == sweep->best,
                                   point->pareto, point->state == POINT_SKIPPED,
                                   escape_csv(tmp, point->error ? point->error : "")));
        arena_free(tmp);
    }
}

void json_sweep(JsonWriter *json, const Sweep *sweep)
{
    json_sweep_header(json, "sweep", sweep);
    json_bool(json, "complete", sweep->tally[POINT_PENDING] == 0);
    json_array(json, "points");
    for (uint32_t i = 0; i < sweep->count; i++)
        if (sweep->points[i].state != POINT_PENDING)
            json_raw(json, NULL, sweep->points[i].json);
    json_end(json);
    json_raw(json, "best", sweep->best == NONE ? "null" : sweep->points[sweep->best].json);
    if (sweep->front.count == 0)
        return;
    json_array(json, "pareto");
    for (uint32_t i = 0; i < sweep->front.count; i++)
        json_raw(json, NULL, sweep->points[sweep->front.items[i]].json);
    json_end(json);
}
