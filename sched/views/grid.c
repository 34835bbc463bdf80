/* There is a column for each slot if that fits the terminal. Otherwise an engine's slots wrap round
 * in fewer columns, and a cycle takes as many lines as it needs. */
#include "sched/views/grid.h"

#include <inttypes.h>

#include "sched/views/labels.h"
#include "sched/views/slot_picker.h"
#include "sched/views/table.h"
#include "sim/program/bundle_lines.h"
#include "sim/program/slot_text.h"

enum { LONGEST_NAME = 28, MOST_IDLE_ROWS = 2, MARGIN = 12, LINES_WIDTH = 16 };

typedef struct {
    uint32_t row;
    uint16_t hold;
    uint8_t engine, color;
    uint32_t slot; /* set by assign_slots() */
    const char *label;
} GridEntry;

typedef struct {
    uint32_t row;
    const char *text;
} Banner;

typedef struct {
    Arena *arena;
    const Machine *machine;
    const char *row_heading;
    uint64_t first_row, end_row;
    const uint64_t *runs;      /* by row, or NULL */
    const char **lines;        /* of C, by row from the first; or NULL */
    ARRAY(GridEntry) entries;  /* by rising row */
    ARRAY(Banner) banners;     /* likewise; each comes before its row */
    Words widths[MAX_ENGINES]; /* of each slot that is ever used */
} Grid;

/* Gives each entry the lowest slot that is not held, and each slot its width. */
static void assign_slots(Grid *grid)
{
    SlotPicker pickers[MAX_ENGINES] = {0};
    for (uint32_t i = 0; i < grid->entries.count; i++) {
        GridEntry *entry = &grid->entries.items[i];
        Words *widths = &grid->widths[entry->engine];
        entry->slot = pick_slot(grid->arena, &pickers[entry->engine], entry->row, entry->hold);
        if (entry->slot == widths->count)
            PUSH(grid->arena, widths, 0);
        widths->items[entry->slot] =
            MAX(widths->items[entry->slot], (uint32_t)display_width(entry->label));
    }
}

/* The width of an engine whose slots wrap round in `columns` columns. */
static size_t engine_width(const Grid *grid, uint32_t engine, uint32_t columns)
{
    size_t total = 0;
    for (uint32_t c = 0; c < columns; c++) {
        size_t widest = display_width(grid->machine->engines[engine].name);
        for (uint32_t s = c; s < grid->widths[engine].count; s += columns)
            widest = MAX(widest, grid->widths[engine].items[s]);
        total += widest + 2;
    }
    return total;
}

/* The columns of each engine, for the fewest lines a cycle that fit. False if none do. */
static bool choose_columns(const Grid *grid, Style style, uint32_t *columns)
{
    for (uint32_t lines = 1;; lines += 1 + lines / 8) {
        size_t width = MARGIN + (grid->lines ? LINES_WIDTH : 0), widest = 0;
        for (uint32_t e = 0; e < grid->machine->engine_count; e++) {
            columns[e] = (uint32_t)ceil_div(grid->widths[e].count, lines);
            width += engine_width(grid, e, columns[e]);
            widest = MAX(widest, columns[e]);
        }
        if (width <= style.width || widest <= 1)
            return width <= style.width;
    }
}

typedef struct {
    const Grid *grid;
    Table *table;
    uint32_t columns[MAX_ENGINES];
    bool listed;                           /* too wide for a grid, so each operation has a line */
    const GridEntry **holder[MAX_ENGINES]; /* the latest entry of each slot */
} GridWriter;

static void write_cell(GridWriter *w, uint32_t engine, uint32_t slot, uint64_t row)
{
    const GridEntry *entry = slot < w->grid->widths[engine].count ? w->holder[engine][slot] : NULL;
    bool issues = entry && entry->row == row, held = entry && entry->row + entry->hold > row;
    bool runs = !w->grid->runs || w->grid->runs[row];
    table_cell(w->table, "%s",
               issues                      ? entry->label
               : held                      ? "┊"
               : slot < w->columns[engine] ? "·"
                                           : "");
    table_color(w->table, issues && runs ? entry->color : COLOR_FAINT);
}

static void begin_line(GridWriter *w, uint64_t row, bool first)
{
    const Grid *grid = w->grid;
    table_row(w->table);
    table_cell(w->table, "%s", first ? arena_printf(grid->arena, "%" PRIu64, row) : "");
    table_color(w->table, COLOR_FAINT);
    table_cell(w->table, "%s",
               grid->runs && first ? with_commas(grid->arena, grid->runs[row]) : "");
}

static void end_line(GridWriter *w, uint64_t row, bool first)
{
    if (!w->grid->lines || !first)
        return;
    table_cell(w->table, "%s", w->grid->lines[row - w->grid->first_row]);
    table_color(w->table, COLOR_FAINT);
}

static void list_row(GridWriter *w, uint64_t row, uint32_t first, uint32_t end)
{
    if (first == end)
        begin_line(w, row, true);
    for (uint32_t i = first; i < end; i++) {
        const GridEntry *entry = &w->grid->entries.items[i];
        begin_line(w, row, i == first);
        table_cell(w->table, "%s", w->grid->machine->engines[entry->engine].name);
        table_cell(w->table, "%s", entry->label);
        table_color(w->table, entry->color);
        end_line(w, row, i == first);
    }
}

static void write_row(GridWriter *w, uint64_t row, uint32_t first, uint32_t end)
{
    const Grid *grid = w->grid;
    uint32_t lines = 1;
    for (uint32_t i = first; i < end; i++) {
        const GridEntry *entry = &grid->entries.items[i];
        w->holder[entry->engine][entry->slot] = entry;
        lines = MAX(lines, entry->slot / MAX(w->columns[entry->engine], 1) + 1);
    }
    for (uint32_t line = 0; line < lines; line++) {
        begin_line(w, row, line == 0);
        for (uint32_t e = 0; e < grid->machine->engine_count; e++)
            for (uint32_t c = 0; c < w->columns[e]; c++)
                write_cell(w, e, line * w->columns[e] + c, row);
        end_line(w, row, line == 0);
    }
}

static GridWriter begin_table(const Grid *grid, Style style)
{
    GridWriter w = {.grid = grid, .table = table_new(grid->arena)};
    w.listed = !choose_columns(grid, style, w.columns);
    table_column(w.table, grid->row_heading, true);
    table_column(w.table, "runs", true);
    if (w.listed)
        table_columns(w.table, "engine|operation");
    for (uint32_t e = 0; e < grid->machine->engine_count && !w.listed; e++) {
        w.holder[e] = NEW_ARRAY(grid->arena, const GridEntry *, grid->widths[e].count);
        for (uint32_t c = 0; c < w.columns[e]; c++)
            table_column(w.table, grid->machine->engines[e].name, false);
    }
    if (grid->lines)
        table_column(w.table, "source", false);
    return w;
}

static void render(Text *out, Style style, Grid *grid)
{
    assign_slots(grid);
    GridWriter w = begin_table(grid, style);
    uint32_t next = 0, banner = 0;
    for (uint64_t row = grid->first_row; row < grid->end_row; row++) {
        for (; banner < grid->banners.count && grid->banners.items[banner].row <= row; banner++)
            table_remark(w.table, "%s", grid->banners.items[banner].text);
        uint64_t busy = next < grid->entries.count ? grid->entries.items[next].row : grid->end_row;
        if (busy > row + MOST_IDLE_ROWS) {
            table_remark(w.table, "    ⋮  nothing issues from %" PRIu64 " to %" PRIu64, row,
                         busy - 1);
            row = busy - 1;
            continue;
        }
        uint32_t first = next;
        while (next < grid->entries.count && grid->entries.items[next].row == row)
            next++;
        (w.listed ? list_row : write_row)(&w, row, first, next);
    }
    if (grid->first_row < grid->end_row) {
        text_puts(out, "\n");
        table_write(out, w.table, style, 0);
    } else if (grid->first_row && grid->end_row) {
        text_printf(out, "\nNothing to show: the last %s is %s.\n", grid->row_heading,
                    with_commas(grid->arena, grid->end_row - 1));
    }
    arena_free(grid->arena);
}

static Grid grid_new(Arena *arena, const Machine *machine, uint64_t rows, Window window)
{
    return (Grid){arena_child(arena), machine, "cycle", window.first,
                  .end_row = window.last < rows ? window.last + 1 : rows};
}

static const char *named_op(Arena *arena, const char *op, const char *name)
{
    if (!op || !name)
        return name ? cut_in_middle(arena, name, LONGEST_NAME) : op ? op : "?";
    return arena_printf(arena, "%s %s", op, cut_in_middle(arena, name, LONGEST_NAME));
}

static const char *slot_label(Arena *arena, const Result *result, const Slot *slot)
{
    static const char *const purposes[] = {[PURPOSE_COPY] = "copy",
                                           [PURPOSE_SPILL] = "spill",
                                           [PURPOSE_RELOAD] = "reload",
                                           [PURPOSE_REMAT] = "remake",
                                           [PURPOSE_JUMP] = "gate"};
    const Program *program = result->program;
    if (result->kind == INPUT_PROGRAM || slot->origin == NONE || op_is(slot->op, OPF_JUMPS))
        return slot_string(arena, program, slot);
    const Origin *origin = &program->origins.items[slot->origin];
    bool plain = origin->purpose == PURPOSE_WORK || slot->op == OP_CONST;
    return named_op(arena, plain ? op_name(program->machine, slot->op) : purposes[origin->purpose],
                    origin->name);
}

/* The author's labels, or else the starts of the regions. */
static void add_banners(Grid *grid, const Result *result)
{
    const Remarks *labels = &result->program->labels;
    bool own = result->kind == INPUT_PROGRAM && labels->count;
    for (uint32_t i = 0; own && i < labels->count; i++)
        if (labels->items[i].bundle >= grid->first_row)
            PUSH(grid->arena, &grid->banners,
                 (Banner){labels->items[i].bundle,
                          arena_printf(grid->arena, "%s:", labels->items[i].text)});
    uint64_t *starts = NEW_ARRAY(grid->arena, uint64_t, result->regions.count);
    for (uint32_t p = 0; p < result->regions.count; p++)
        starts[p] = result->regions.items[p].first_bundle;
    const uint32_t *order = sorted_indices(grid->arena, starts, result->regions.count);
    for (uint32_t i = 0; !own && i < result->regions.count; i++) {
        uint32_t p = order[i];
        const ScheduledRegion *region = &result->regions.items[p];
        if (region->bundle_count && region->first_bundle >= grid->first_row)
            PUSH(
                grid->arena, &grid->banners,
                (Banner){region->first_bundle,
                         arena_printf(grid->arena, "── %s", region_title(grid->arena, result, p))});
    }
}

/* A compiled program has a bundle for each row, but for the last cycles of its last results. */
static const char **lines_by_row(const Grid *grid, const Program *program)
{
    const char **lines = NEW_ARRAY(grid->arena, const char *, grid->end_row - grid->first_row);
    for (uint64_t row = grid->first_row; row < grid->end_row; row++)
        lines[row - grid->first_row] = row < program->bundles.count
                                           ? bundle_lines_text(grid->arena, program, (uint32_t)row)
                                           : "";
    return lines;
}

static void write_program(Text *out, Style style, const Facts *facts, Window window)
{
    const Result *result = facts->result;
    const Program *program = result->program;
    bool jumps = program_uses(program, OPF_JUMPS);
    Grid grid =
        grid_new(out->arena, result->machine,
                 jumps ? program->bundles.count : facts->cycles - result->stall_cycles, window);
    if (result->stall_cycles)
        grid.row_heading = "row"; /* a cycle is always one of the run */
    if (jumps) {
        grid.row_heading = "bundle";
        grid.runs = result->executions;
        add_banners(&grid, result);
    }
    if (result->source->map && grid.first_row < grid.end_row)
        grid.lines = lines_by_row(&grid, program);
    for (uint32_t b = 0, row = 0; b < program->bundles.count && row < grid.end_row; b++) {
        Bundle bundle = program->bundles.items[b];
        for (uint32_t s = 0; s < bundle.slot_count && row >= window.first; s++) {
            const Slot *slot = &program->slots.items[bundle.first_slot + s];
            OpTiming timing = result->machine->ops[slot->op];
            PUSH(grid.arena, &grid.entries,
                 (GridEntry){row, timing.hold, (uint8_t)slot_engine(program, slot),
                             slot_is_overhead(program, slot) ? COLOR_WARN : COLOR_PLAIN,
                             .label = slot_label(grid.arena, result, slot)});
        }
        row += jumps ? 1 : bundle_cycles(&bundle);
    }
    render(out, style, &grid);
    if (jumps && !window_is_whole(window))
        text_puts(
            out,
            "\nWith jumps, this lists bundles. 'vliw trace --cycles' shows cycles of the run.\n");
    if (!jumps && result->stall_cycles)
        text_printf(out, "\nThe rows leave out %s of stalls. 'vliw trace --cycles' counts them.\n",
                    counted(out->arena, result->stall_cycles, "cycle"));
    if (jumps && result->machine->delay_slots)
        text_printf(out, "\nA jump takes effect after %s.\n",
                    counted(out->arena, result->machine->delay_slots, "more bundle"));
}

/* A pipelined loop has three kinds of overhead. Only a gate reads its own previous value. */
static const char *loop_overhead_name(const Graph *graph, uint32_t v)
{
    EACH_SUCCESSOR (e, graph, v)
        if (e->to == v && graph->machine->delay_slots)
            return "gate";
    return graph->nodes.items[v].op == OP_CONST ? "const" : "copy";
}

/* With `folded`, one interval of a loop's steady state. */
static void write_region(Text *out, Style style, const ScheduledRegion *region, bool folded,
                         Window window)
{
    const Graph *graph = region->graph;
    Grid grid = grid_new(out->arena, graph->machine,
                         folded ? region->ii : MAX(region->length, graph->nodes.count > 0), window);
    uint64_t *rows = NEW_ARRAY(grid.arena, uint64_t, graph->nodes.count);
    for (uint32_t v = 0; v < graph->nodes.count; v++)
        rows[v] = folded ? region->cycle[v] % region->ii : region->cycle[v];
    const uint32_t *order = sorted_indices(grid.arena, rows, graph->nodes.count);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        uint32_t v = order[i], stage = folded ? region->cycle[v] / region->ii : 0;
        const Node *node = &graph->nodes.items[v];
        if (!window_holds(window, rows[v]))
            continue;
        const char *op = node->overhead ? loop_overhead_name(graph, v) : node_op_name(graph, v);
        const char *label = named_op(grid.arena, op, node->name);
        if (folded)
            label = stage ? arena_printf(grid.arena, "%s [i-%u]", label, stage)
                          : arena_printf(grid.arena, "%s [i]", label);
        PUSH(grid.arena, &grid.entries,
             (GridEntry){(uint32_t)rows[v], node->hold, (uint8_t)region_engine(region, v),
                         node->overhead ? COLOR_WARN : COLOR_PLAIN, .label = label});
        grid.end_row = MAX(grid.end_row, rows[v] + 1); /* a last node of latency 0 */
    }
    render(out, style, &grid);
}

/* The first iterations, each a stage behind the one before. */
static void write_staircase(Text *out, Style style, const ScheduledRegion *region)
{
    enum { MOST_ITERATIONS = 6, MOST_COLUMNS = 12 };
    uint32_t iterations = MIN(region->stages + 1, MOST_ITERATIONS);
    uint32_t columns = MIN(region->stages + iterations - 1, MOST_COLUMNS);
    Table *table = table_new(out->arena);
    table_column(table, "from cycle", false);
    for (uint32_t c = 0; c < columns; c++)
        table_column(table, arena_printf(out->arena, "%" PRIu64, (uint64_t)c * region->ii), false);
    table_column(table, "", false);
    for (uint32_t i = 0; i < iterations; i++) {
        table_row(table);
        table_cell(table, "iteration %u", i);
        for (uint32_t c = 0; c < MIN(columns, i + region->stages); c++)
            table_cell(table, "%s", c < i ? "" : arena_printf(out->arena, "S%u", c - i));
        if (i + region->stages > columns)
            table_cell(table, "…");
    }
    text_puts(out, "\n");
    table_write(out, table, style, 0);
}

static void write_overlap(Text *out, Style style, const Result *result, uint32_t p)
{
    const ScheduledRegion *region = &result->regions.items[p];
    text_puts(out, "\n");
    paint(out, style, COLOR_BOLD, "Overlap of the %s", region_title(out->arena, result, p));
    text_puts(out, "\n");
    if (region->stages <= 1) {
        write_wrapped(out, style, 0,
                      "Each iteration has issued in full before the next one starts.");
        return;
    }
    write_wrapped(out, style, 0,
                  arena_printf(out->arena,
                               "An iteration starts every %s and goes through %u stages:",
                               region->ii == 1 ? "cycle" : counted(out->arena, region->ii, "cycle"),
                               region->stages));
    write_staircase(out, style, region);
    text_puts(out, "\n");
    write_wrapped(out, style, 0, "The steady state repeats this, with i as the newest iteration:");
    write_region(out, style, region, true, WHOLE_WINDOW);
}

/* C may have dozens of loops, so it gets this only for those that take a tenth of the run. */
static void write_overlaps(Text *out, Style style, const Result *result)
{
    for (uint32_t p = 0; p < result->regions.count; p++) {
        const ScheduledRegion *region = &result->regions.items[p];
        bool notable =
            !result->source->map || 10 * region->executions * region->ii >= result->cycles;
        if (region->ii && region->cycle && notable)
            write_overlap(out, style, result, p);
    }
}

void write_grid(Text *out, Style style, const Facts *facts, Window window)
{
    const Result *result = facts->result;
    if (result->program)
        write_program(out, style, facts, window);
    else if (result->regions.count)
        write_region(out, style, &result->regions.items[0], false, window);
    if (window_is_whole(window))
        write_overlaps(out, style, result);
}
