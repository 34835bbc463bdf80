/* The table has a column for each slot if that fits the terminal. Otherwise it only counts them. */
#include <string.h>

#include "sched/views/table.h"
#include "sched/views/walkthrough_output.h"

enum { INDENT = 2, MOST_SLOT_COLUMNS = 16 };

typedef struct {
    Text *out;
    Style style;
    const WalkPart *part;
    const WalkAttempt *attempt;
} StepWriter;

static void write_paragraph(const StepWriter *w, unsigned indent, const char *text)
{
    text_repeat(w->out, " ", indent);
    write_wrapped(w->out, w->style, indent, text);
}

static const char *ready_entry(Arena *arena, const StepWriter *w, const WalkStep *step, uint32_t i)
{
    if (i == step->ready.count)
        return arena_printf(arena, "and %s more", with_commas(arena, step->ready_count - i));
    const uint32_t *height = w->attempt->logged->height;
    uint32_t v = step->ready.items[i];
    return height ? arena_printf(arena, "%s (%u)", w->part->labels[v], height[v])
                  : w->part->labels[v];
}

/* Lines break between entries, and not within one. */
static void write_ready_list(const StepWriter *w, const WalkStep *step)
{
    const char *heading = w->attempt->logged->ii ? "unplaced: " : "ready: ";
    unsigned indent = INDENT + (unsigned)display_width(heading);
    uint32_t count = step->ready.count + (step->ready.count < step->ready_count);
    Text list = {.arena = w->out->arena};
    size_t column = indent;
    for (uint32_t i = 0; i < count; i++) {
        const char *entry = ready_entry(list.arena, w, step, i);
        size_t width = display_width(entry) + strlen(", ");
        bool breaks = i > 0 && column + width > w->style.width;
        text_printf(&list, "%s%s", breaks ? ",\n" : i > 0 ? ", " : "", entry);
        column = (breaks ? indent : column) + width;
    }
    paint(w->out, w->style, COLOR_FAINT, "%*s%s", INDENT, "", heading);
    write_wrapped(w->out, w->style, indent, text_string(&list));
}

static uint32_t column_units(const WalkPart *part, uint32_t column)
{
    return resource_units(part->region->graph->machine, part->resources.items[column]);
}

/* Shared resources are always counted, since their occupants have a slot too. */
static bool names_occupants(const WalkPart *part, uint32_t column)
{
    return part->resources.items[column] < part->region->graph->machine->engine_count;
}

static void add_slot_cells(const StepWriter *w, Table *table, const WalkStep *step,
                           const Occupants *cell, uint32_t units)
{
    for (uint32_t i = 0; i < units; i++) {
        const Occupant *occupant = i < cell->count ? &cell->items[i] : NULL;
        bool is_new = occupant && occupant->node == step->node;
        if (!occupant)
            table_cell(table, "·");
        else if (is_new && !occupant->holding)
            table_cell(table, "[%s]", w->part->labels[occupant->node]);
        else
            table_cell(table, "%s%s", occupant->holding ? "┊" : "",
                       w->part->labels[occupant->node]);
        table_color(table, is_new ? COLOR_ACCENT : occupant ? COLOR_PLAIN : COLOR_FAINT);
    }
}

static void add_count_cell(Table *table, const WalkStep *step, const Occupants *cell,
                           uint32_t units)
{
    bool is_new = cell->count && LAST(cell).node == step->node;
    table_cell(table, is_new ? "[%u/%u]" : "%u/%u", cell->count, units);
    table_color(table, is_new ? COLOR_ACCENT : cell->count ? COLOR_PLAIN : COLOR_FAINT);
}

static Table *reservation_table(Arena *arena, const StepWriter *w, const WalkStep *step, bool named)
{
    const WalkPart *part = w->part;
    Table *table = table_new(arena);
    table_column(table, w->attempt->logged->ii ? "row" : "cycle", true);
    for (uint32_t c = 0; c < part->resources.count; c++)
        for (uint32_t i = named && names_occupants(part, c) ? column_units(part, c) : 1; i--;)
            table_column(table,
                         resource_name(part->region->graph->machine, part->resources.items[c]),
                         false);
    for (uint32_t row = 0; row < step->row_count; row++) {
        table_row(table);
        table_cell(table, "%u", step->first_row + row);
        for (uint32_t c = 0; c < part->resources.count; c++) {
            const Occupants *cell = step_cell(part, step, row, c);
            if (named && names_occupants(part, c))
                add_slot_cells(w, table, step, cell, column_units(part, c));
            else
                add_count_cell(table, step, cell, column_units(part, c));
        }
    }
    return table;
}

static void write_table(const StepWriter *w, const WalkStep *step)
{
    Arena *tmp = arena_child(w->out->arena);
    uint64_t slots = 0;
    for (uint32_t c = 0; c < w->part->resources.count; c++)
        slots += names_occupants(w->part, c) ? column_units(w->part, c) : 0;
    Table *table = reservation_table(tmp, w, step, slots <= MOST_SLOT_COLUMNS);
    if (2 * INDENT + table_width(table) > w->style.width)
        table = reservation_table(tmp, w, step, false);
    table_write(w->out, table, w->style, 2 * INDENT);
    arena_free(tmp);
}

static void write_step(const StepWriter *w, const WalkStep *step)
{
    text_puts(w->out, "\n");
    paint(w->out, w->style, COLOR_BOLD, "Step %u", step->number);
    if (!w->attempt->logged->ii)
        text_printf(w->out, ", cycle %u", step->cycle);
    text_puts(w->out, "\n");
    write_ready_list(w, step);
    write_paragraph(w, INDENT, step->text);
    write_table(w, step);
}

/* Of the steps between these two. */
static void write_gap(const StepWriter *w, uint32_t before, uint32_t after)
{
    if (after <= before + 1)
        return;
    text_puts(w->out, "\n");
    paint(w->out, w->style, COLOR_FAINT, "%*s⋮  %s not shown", INDENT, "",
          counted(w->out->arena, after - before - 1, "step"));
    text_puts(w->out, "\n");
}

static void write_attempt(const StepWriter *w)
{
    const WalkAttempt *attempt = w->attempt;
    text_puts(w->out, "\n");
    paint(w->out, w->style, COLOR_BOLD, "%s", attempt->title);
    text_puts(w->out, "\n");
    if (attempt->steps.count) {
        write_paragraph(w, 0, attempt->rule);
        uint32_t shown = 0;
        for (const WalkStep *step = attempt->steps.items; step != END_OF(&attempt->steps); step++) {
            write_gap(w, shown, step->number);
            write_step(w, step);
            shown = step->number;
        }
        write_gap(w, shown, attempt->logged->placements + 1);
        text_puts(w->out, "\n");
    }
    write_paragraph(w, 0, attempt->outcome);
    if (attempt->kept)
        write_paragraph(w, 0, w->part->ending);
}

static bool is_cut(const Walkthrough *walk)
{
    for (const WalkPart *part = walk->parts.items; part != END_OF(&walk->parts); part++)
        for (const WalkAttempt *a = part->attempts.items; a != END_OF(&part->attempts); a++)
            if (a->kept && a->steps.count < a->logged->placements)
                return true;
    return false;
}

void write_walkthrough(Text *out, Style style, const Walkthrough *walk)
{
    StepWriter w = {out, style, NULL, NULL};
    for (w.part = walk->parts.items; w.part != END_OF(&walk->parts); w.part++) {
        text_puts(out, "\n");
        paint(out, style, COLOR_BOLD, "── Steps of the list scheduler for the %s", w.part->title);
        text_puts(out, "\n");
        for (w.attempt = w.part->attempts.items; w.attempt != END_OF(&w.part->attempts);
             w.attempt++)
            write_attempt(&w);
    }
    if (walk->note || is_cut(walk))
        text_puts(out, "\n");
    if (is_cut(walk))
        write_paragraph(&w, 0,
                        "--cycles A..B shows the steps of other cycles. --json and 'vliw report "
                        "--steps' hold more steps.");
    if (walk->note)
        write_paragraph(&w, 0, walk->note);
}
