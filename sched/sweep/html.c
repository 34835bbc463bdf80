#include "sched/sweep/html.h"

#include <string.h>

#include "sched/sweep/chart.h"
#include "sched/sweep/plot.h"
#include "sched/sweep/reports.h"
#include "sched/views/escape.h"
#include "sched/views/web_files.h"

/* Generous sizes for sweep.css, in pixels. */
enum { LETTER_WIDTH = 9, CELL_PADDING = 12, PAGE_MARGINS = 40, LEAST_ERROR_WIDTH = 360 };

typedef struct {
    Strings names;
    Strings *rows;  /* by point; empty for one that is pending */
    size_t *widths; /* by column: the letters of its widest cell; 0 for one that is left out */
} PointTable;

static PointTable table_of(Arena *arena, const Sweep *sweep)
{
    PointTable table = {.names = sweep_headings(arena, sweep, true),
                        .rows = NEW_ARRAY(arena, Strings, sweep->count)};
    PUSH(arena, &table.names, "");
    table.widths = NEW_ARRAY(arena, size_t, table.names.count);
    for (uint32_t i = 0; i < sweep->count; i++) {
        if (sweep->points[i].state == POINT_PENDING)
            continue;
        Strings *row = &table.rows[i];
        *row = sweep_cells(arena, sweep, i, true);
        PUSH(arena, row, sweep_mark(sweep, i));
        for (uint32_t c = 0; c < row->count; c++)
            table.widths[c] = MAX(table.widths[c], display_width(row->items[c]));
    }
    return table;
}

/* The narrowest window in which the table has room. */
static size_t window_for(const PointTable *table, const Sweep *sweep)
{
    size_t axes = 0, figures = 0;
    for (uint32_t c = 0; c < table->names.count; c++) {
        size_t letters = MAX(table->widths[c], display_width(table->names.items[c]));
        if (table->widths[c])
            *(c < sweep->axes.count ? &axes : &figures) += letters * LETTER_WIDTH + CELL_PADDING;
    }
    return PAGE_MARGINS + axes + MAX(figures, sweep->tally[POINT_FAILED] ? LEAST_ERROR_WIDTH : 0);
}

/* Inside a CSS string, where nothing may end the string or the style element. */
static void write_css_text(Text *out, const char *text)
{
    Text clean = {.arena = out->arena};
    text_printable(&clean, text, strlen(text));
    for (const char *c = text_string(&clean); *c; c++) {
        if (strchr("\"\\<>&", *c))
            text_printf(out, "\\%06x", (unsigned)*c);
        else
            text_append(out, c, 1);
    }
}

static void write_stacked_style(Text *out, const PointTable *table, const Sweep *sweep)
{
    text_printf(out, "<style media=\"(max-width: %zupx)\">\n%s", window_for(table, sweep),
                web_file("sweep-stacked.css"));
    for (uint32_t c = 0, shown = 0; c + 1 < table->names.count; c++) {
        if (!table->widths[c])
            continue;
        text_printf(out, "td:nth-child(%u)::before { content: \"", ++shown);
        write_css_text(out, table->names.items[c]);
        text_puts(out, "\\0000a0\"; }\n");
    }
    text_puts(out, "</style>\n");
}

static void write_cells(Text *out, const PointTable *table, const char *tag, Strings cells)
{
    Arena *tmp = arena_child(out->arena);
    for (uint32_t c = 0; c < cells.count; c++)
        if (table->widths[c])
            text_printf(out, "<%s>%s</%s>", tag, escape_xml(tmp, cells.items[c]), tag);
    arena_free(tmp);
}

/* A failed point has no figures, so its error runs across their columns. */
static void write_row(Text *out, const PointTable *table, const Sweep *sweep, uint32_t index)
{
    const char *error = sweep->points[index].error;
    Strings cells = table->rows[index];
    uint32_t spanned = 0;
    for (; error && cells.count > sweep->axes.count; cells.count--)
        spanned += table->widths[cells.count - 1] > 0;
    text_printf(out, "<tr class=\"%s\">", sweep_mark(sweep, index));
    write_cells(out, table, "td", cells);
    if (error)
        text_printf(out, "<td class=\"error\" colspan=\"%u\"><div>failed: %s</div></td>", spanned,
                    escape_xml(out->arena, error));
    text_puts(out, "</tr>\n");
}

void write_sweep_html(Text *out, const Sweep *sweep)
{
    Arena *tmp = arena_child(out->arena);
    PointTable table = table_of(tmp, sweep);
    text_printf(out,
                "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                "<link rel=\"icon\" href=\"data:,\">\n"
                "<title>Sweep of %s</title>\n<style>\n%s</style>\n",
                escape_xml(tmp, sweep_title(tmp, sweep)), web_file("sweep.css"));
    write_stacked_style(out, &table, sweep);
    text_puts(out, "</head>\n<body>\n<div class=\"wide\">\n");
    write_sweep_svg(out, sweep, WIDE_CHART);
    text_puts(out, "</div>\n<div class=\"narrow\">\n");
    write_sweep_svg(out, sweep, NARROW_CHART);
    text_puts(out, "</div>\n<table aria-label=\"Points\">\n<thead><tr>");
    write_cells(out, &table, "th", table.names);
    text_puts(out, "</tr></thead>\n<tbody>\n");
    for (uint32_t i = 0; i < sweep->count; i++)
        if (table.rows[i].count)
            write_row(out, &table, sweep, i);
    text_puts(out, "</tbody>\n</table>\n</body>\n</html>\n");
    arena_free(tmp);
}
