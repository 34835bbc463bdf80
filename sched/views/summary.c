#include "sched/views/summary.h"

#include <string.h>

#include "sched/views/buffers.h"
#include "sched/views/hot_spots.h"
#include "sched/views/idle.h"
#include "sched/views/names.h"
#include "sched/views/remarks.h"
#include "sched/views/repacking.h"
#include "sched/views/table.h"
#include "sched/views/timeline.h"
#include "sim/program/typed_words.h"

enum {
    INDENT = 2,
    LABEL_WIDTH = 15,
    BAR_WIDTH = 10,
    MOST_ENGINES = 8,
    MOST_SHARED = 4,
    MOST_UNIONS = 3,
    MOST_BRANCHES_SHOWN = 6,
    MOST_LOOPS = 3,
    MOST_REMARKS = 6,
    MOST_CHANGE_LINES = 6,
    MOST_LANE_LINES = 3
};

static void heading(Text *out, Style style, const char *title)
{
    text_puts(out, "\n");
    paint(out, style, COLOR_BOLD, "%s", title);
    text_puts(out, "\n");
}

/* A paragraph that hangs from a label. */
static void labelled(Text *out, Style style, const char *label, const char *text)
{
    paint(out, style, COLOR_FAINT, "%*s%s ", INDENT, "", label);
    write_wrapped(out, style, INDENT + (unsigned)display_width(label) + 1, text);
}

/* A caveat goes on the next line. */
static void write_verdict(Text *out, Style style, const Facts *facts)
{
    const char *caveat = strstr(facts->verdict, " but ");
    int length = (int)(caveat ? (size_t)(caveat - facts->verdict) : strlen(facts->verdict));
    paint(out, style, facts->optimal && !caveat ? COLOR_GOOD : COLOR_BOLD, "%.*s", length,
          facts->verdict);
    text_puts(out, "\n");
    if (caveat)
        write_wrapped(out, style, 0, caveat + 1);
}

void write_headline(Text *out, Style style, const Facts *facts)
{
    const Result *result = facts->result;
    Text given = {.arena = out->arena};
    Params params = result->kernel ? kernel_params(result->kernel) : (Params){0};
    for (uint32_t i = 0; i < params.count; i++)
        text_printf(&given, " %s=%s", params.items[i].name,
                    typed_word_text(params.items[i].type, params.items[i].value).text);
    const Import *import = kernel_import(result->kernel);
    for (uint32_t i = 0; import && i < import->options.defines.count; i++)
        text_printf(&given, " -D%s", import->options.defines.items[i]);
    const char *changes = changes_text(out->arena, result->machine->changes); /* they may wrap */
    paint(out, style, COLOR_BOLD, "%.*s", (int)(strlen(facts->title) - strlen(changes)),
          facts->title);
    write_wrapped(
        out, style, INDENT,
        arena_printf(out->arena, "%s%s%s", changes, given.size ? "," : "", text_string(&given)));
    write_verdict(out, style, facts);
    write_c_outcome(out, style, result);
}

static void figure(Text *out, Style style, const Facts *facts, const char *label, uint64_t number,
                   const char *reason)
{
    const Result *result = facts->result;
    uint64_t largest = MAX(MAX(facts->cycles, facts->lower_bound), result->model.cycles);
    int width = (int)strlen(with_commas(out->arena, largest));
    text_printf(out, "%*s%-*s%*s%s", INDENT, "", LABEL_WIDTH, label, width,
                with_commas(out->arena, number), reason && *reason ? "  " : "");
    write_wrapped(out, style, INDENT + LABEL_WIDTH + (unsigned)width + 2, reason ? reason : "");
}

static void write_loop_figures(Text *out, Style style, const Facts *facts)
{
    const ScheduledRegion *region = &facts->result->regions.items[0];
    const LoopBounds *loop = &region->loop;
    bool recurrence = loop->recurrence_ii > loop->resource_ii;
    if (facts->lower_bound > MAX(loop->resource_ii, loop->recurrence_ii))
        figure(out, style, facts, "lower bound", facts->lower_bound,
               "no smaller II has a schedule");
    if (facts->result->no_pipeline)
        figure(out, style, facts, "no overlap", result_region_bound(facts->result, region),
               "the least II if each iteration finishes before the next starts");
    figure(out, style, facts, "resource II", loop->resource_ii, recurrence ? NULL : loop->reason);
    figure(out, style, facts, "recurrence II", loop->recurrence_ii,
           recurrence ? loop->reason : NULL);
}

static void write_bound_figures(Text *out, Style style, const Facts *facts)
{
    const Bounds *bounds = &facts->result->bounds;
    if (facts->loop_graph) {
        write_loop_figures(out, style, facts);
        return;
    }
    if (facts->lower_bound > bounds->tight.cycles)
        figure(out, style, facts, "lower bound", facts->lower_bound,
               "the search ruled out every shorter schedule");
    figure(out, style, facts, "tight bound", bounds->tight.cycles, bounds->tight.reason);
    figure(out, style, facts, "resource bound", bounds->resource.cycles, bounds->resource.reason);
    figure(out, style, facts, "critical path", bounds->critical_path.cycles,
           bounds->critical_path.reason);
    if (facts->result->model.present)
        figure(out, style, facts, "model", facts->result->model.cycles,
               "the kernel's own prediction");
}

static void write_measure(Text *out, Style style, const Facts *facts)
{
    const Result *result = facts->result;
    Text how = {.arena = out->arena};
    if (result->kind == INPUT_PROGRAM && !result->repacked)
        text_puts(&how, "as written");
    else
        text_printf(&how, "scheduled by %s", scheduler_name(result->scheduler));
    if (facts->loop_graph)
        text_printf(&how, ", in %s", counted(out->arena, result->regions.items[0].stages, "stage"));
    figure(out, style, facts, facts->loop_graph ? "II" : "cycles", facts->cycles,
           text_string(&how));
    if (result->stall_cycles)
        figure(out, style, facts, "stalls in them", result->stall_cycles,
               "memory conflicts, which no bound counts");
}

static void pool_counts(Arena *arena, Table *table, const Result *result, uint32_t p)
{
    const PoolTally *use = result_pool_use(result, p);
    table_row(table);
    table_cell(table, "%s", result->pools.items[p].name);
    if (p == result->bottleneck && use->ops)
        table_color(table, COLOR_BOLD);
    table_number(table, result->pools.items[p].units);
    table_number(table, use->ops);
    table_cell(table, "%s", use->overhead_ops ? with_commas(arena, use->overhead_ops) : "");
    table_number(table, use->min_cycles);
}

static void use_cells(Arena *arena, Table *table, double share, const double *strip,
                      uint32_t columns, Color color)
{
    table_cell(table, "%s %5s", bar(arena, share, BAR_WIDTH), percent(arena, share));
    table_color(table, color);
    table_cell(table, "%s", strip ? sparkline(arena, strip, columns) : "");
    table_color(table, color);
}

static void scratch_row(Arena *arena, Table *table, const Result *result, const Timeline *timeline)
{
    double *strip = timeline->live ? NEW_ARRAY(arena, double, timeline->columns) : NULL;
    for (uint32_t c = 0; strip && c < timeline->columns; c++)
        strip[c] = (double)timeline->live[c] / MAX(result->machine->scratch, 1);
    table_row(table);
    table_cell(table, "scratch");
    for (int skipped = 0; skipped < 4; skipped++)
        table_cell(table, "%s", "");
    use_cells(arena, table, (double)result->scratch_peak / MAX(result->machine->scratch, 1), strip,
              timeline->columns, result->scratch_limited ? COLOR_WARN : COLOR_PLAIN);
}

/* How many of the pools from `first` up to `end` come before `pool`, by what they need. */
static uint32_t busier_pools(const Result *result, uint32_t pool, uint32_t first, uint32_t end)
{
    uint32_t busier = 0;
    uint64_t own = result_pool_use(result, pool)->min_cycles;
    for (uint32_t p = first; p < end; p++) {
        uint64_t other = result_pool_use(result, p)->min_cycles;
        busier += other > own || (other == own && p < pool);
    }
    return busier;
}

/* Of very many engines, shared resources or unions, only the busiest get a row. */
static bool pool_shown(const Result *result, uint32_t pool)
{
    uint32_t engines = result->machine->engine_count, resources = resource_count(result->machine);
    if (pool < engines)
        return busier_pools(result, pool, 0, engines) < MOST_ENGINES;
    if (pool < resources)
        return busier_pools(result, pool, engines, resources) < MOST_SHARED;
    return busier_pools(result, pool, resources, result->pools.count) < MOST_UNIONS;
}

/* By column, the share of the pool's units that is taken. */
static const double *pool_strip(Arena *arena, const Machine *machine, const Timeline *timeline,
                                const Pool *pool)
{
    if (pool->resource != NONE)
        return timeline->busy[pool->resource];
    double *strip = NEW_ARRAY(arena, double, timeline->columns);
    for (uint32_t c = 0; c < timeline->columns; c++) {
        for (uint32_t e = 0; e < machine->engine_count; e++)
            strip[c] += pool_has(pool, e) ? timeline->busy[e][c] * machine->engines[e].slots : 0;
        strip[c] /= pool->units;
    }
    return strip;
}

static Table *engine_table(Arena *arena, const Facts *facts, uint32_t columns)
{
    const Result *result = facts->result;
    Timeline timeline = timeline_of(arena, facts, columns);
    Table *table = table_new(arena);
    table_columns(table, "engine|>slots|>ops|>overhead|>min cycles|busy");
    table_column(table, result->stall_cycles ? "over time, less stalls" : "over time", false);
    bool left_out = false;
    for (uint32_t p = 0; p < result->pools.count; p++) {
        const Pool *pool = &result->pools.items[p];
        if (!pool_shown(result, p)) {
            left_out |= pool->resource != NONE;
            continue;
        }
        pool_counts(arena, table, result, p);
        use_cells(arena, table, pool_utilization(facts, p),
                  pool_strip(arena, result->machine, &timeline, pool), timeline.columns,
                  p == result->bottleneck ? COLOR_ACCENT : COLOR_PLAIN);
    }
    if (result->kind != INPUT_GRAPH)
        scratch_row(arena, table, result, &timeline);
    if (left_out)
        table_remark(table, "'vliw bounds' and --json list the less busy engines too");
    return table;
}

static void write_engines(Text *out, Style style, const Facts *facts)
{
    enum { NARROWEST_STRIP = 12, WIDEST_STRIP = 48 };
    /* The strips get the columns that the figures leave. */
    size_t used = INDENT + table_width(engine_table(out->arena, facts, 0)) + 2;
    size_t room = style.width > used ? style.width - used : 0;
    text_puts(out, "\n");
    uint32_t columns = (uint32_t)MIN(MAX(room, NARROWEST_STRIP), WIDEST_STRIP);
    table_write(out, engine_table(out->arena, facts, columns), style, INDENT);
}

static void write_scratch(Text *out, Style style, const Result *result)
{
    Arena *arena = out->arena;
    Text text = {.arena = arena};
    text_printf(&text, "at most %s of %s in use", with_commas(arena, result->scratch_peak),
                counted(arena, result->machine->scratch, "word"));
    if (result->spills || result->reloads)
        text_printf(&text, "; %s and %s", counted(arena, result->spills, "spill"),
                    counted(arena, result->reloads, "reload"));
    if (result->remats)
        text_printf(&text, "; %s", counted(arena, result->remats, "extra constant"));
    if (result->copies)
        text_printf(&text, "; %s %s", with_commas(arena, result->copies),
                    result->copies == 1 ? "copy" : "copies");
    labelled(out, style, "scratch:", text_string(&text));
}

static void write_code_size(Text *out, Style style, const Result *result)
{
    Arena *arena = out->arena;
    const Program *program = result->program;
    labelled(out, style, "code:",
             arena_printf(arena, "%s in %s", counted(arena, program->slots.count, "instruction"),
                          counted(arena, program->bundles.count, "bundle")));
}

static void write_loop(Text *out, Style style, const Result *result, const ScheduledRegion *region)
{
    Arena *arena = out->arena;
    Text text = {.arena = arena};
    uint32_t least = result_region_bound(result, region);
    text_printf(&text, "%s%s, ", loop_place(arena, result, region),
                loop_part_text(arena, result, region));
    if (!region->ii)
        text_printf(&text, "II at least %u", loop_lower_ii(region));
    else if (region->ii == loop_lower_ii(region))
        text_printf(&text, "II %u (optimal)", region->ii);
    else if (region->ii == least)
        text_printf(&text, "II %u (optimal without overlap; bound %u with it)", region->ii,
                    loop_lower_ii(region));
    else if (least > loop_lower_ii(region))
        text_printf(&text, "II %u (bound %u without overlap, %u with it)", region->ii, least,
                    loop_lower_ii(region));
    else
        text_printf(&text, "II %u (bound %u)", region->ii, loop_lower_ii(region));
    if (region->ii)
        text_printf(&text, ", %s, %s", counted(arena, region->stages, "stage"),
                    counted(arena, region->executions, "iteration"));
    if (region->unroll > 1)
        text_printf(&text, ", unrolled %u times", region->unroll);
    text_printf(&text, "\nresource II %u, recurrence II %u%s%s", region->loop.resource_ii,
                region->loop.recurrence_ii, region->loop.reason ? ": " : "",
                region->loop.reason ? region->loop.reason : "");
    labelled(out, style, "loop:", text_string(&text));
}

static void write_loops(Text *out, Style style, const Facts *facts, uint32_t most)
{
    const ScheduledRegions *regions = &facts->result->regions;
    uint64_t *keys = NEW_ARRAY(out->arena, uint64_t, regions->count);
    for (uint32_t p = 0; p < regions->count; p++)
        keys[p] = UINT64_MAX - regions->items[p].executions * regions->items[p].ii;
    const uint32_t *longest = sorted_indices(out->arena, keys, regions->count);
    uint32_t shown = 0;
    for (uint32_t i = 0; i < regions->count && !facts->loop_graph; i++)
        if (region_is_loop(&regions->items[longest[i]]) && shown++ < most)
            write_loop(out, style, facts->result, &regions->items[longest[i]]);
    if (shown > most)
        labelled(out, style, "loops:", "'vliw bounds' and --json list the shorter ones too");
}

static void write_back_edges(Text *out, Style style, const Assumptions *assumed)
{
    if (!assumed->back_edges.count)
        return;
    text_puts(out, "\n");
    labelled(out, style, "assumed:",
             arena_printf(out->arena, "a distance of 1 for %s",
                          back_edges_text(out->arena, assumed, NONE)));
}

/* That of the source, or the busiest first if not all are shown. */
static const uint32_t *branch_order(Arena *arena, const Result *result)
{
    uint32_t count = result->branches.count;
    uint64_t *keys = NEW_ARRAY(arena, uint64_t, count);
    for (uint32_t i = 0; count > MOST_BRANCHES_SHOWN && i < count; i++)
        keys[i] = ~result->branches.items[i].executions;
    return sorted_indices(arena, keys, count);
}

static void write_branches(Text *out, Style style, const Result *result)
{
    Arena *arena = out->arena;
    Text text = {.arena = arena};
    uint32_t count = result->branches.count, shown = MIN(count, MOST_BRANCHES_SHOWN);
    const uint32_t *order = branch_order(arena, result);
    text_puts(&text, "real jumps, in place of running both sides, at");
    for (uint32_t k = 0; k < shown; k++) {
        uint32_t i = order[k];
        RealBranch branch = result->branches.items[i];
        text_printf(&text, "%s %s", k ? "," : "", line_name(arena, result, branch.line));
        bool shares_line = (i > 0 && result->branches.items[i - 1].line == branch.line) ||
                           (i + 1 < count && result->branches.items[i + 1].line == branch.line);
        if (shares_line)
            text_printf(&text, " column %u", branch.column);
        text_printf(&text, " (%s)", counted(arena, branch.executions, "test"));
    }
    if (shown < count)
        text_printf(&text, ", and %u more that --json lists", count - shown);
    labelled(out, style, "branches:", text_string(&text));
}

static void write_lanes(Text *out, Style style, const Result *result)
{
    const LaneUse *lanes = &result->lanes;
    Arena *arena = out->arena;
    Text text = {.arena = arena};
    text_printf(&text, "%s useful, %s of %s issued",
                percent(arena, (double)lanes->useful / (double)lanes->issued),
                with_commas(arena, lanes->useful), with_commas(arena, lanes->issued));
    for (uint32_t i = 0; i < MIN(lanes->lines.count, MOST_LANE_LINES); i++) {
        LineLanes line = lanes->lines.items[i];
        text_printf(&text, "%s %s wastes %s", i ? "," : ";", line_name(arena, result, line.line),
                    with_commas(arena, line.issued - line.useful));
    }
    labelled(out, style, "lanes:", text_string(&text));
}

static void write_optimization(Text *out, Style style, const Facts *facts)
{
    Arena *arena = out->arena;
    const Optimization *report = &facts->result->optimization;
    Text text = {.arena = arena};
    if (report->changes.count == 0)
        text_puts(&text, "no rewrite made it faster");
    else if (report->cycles_before)
        text_printf(&text, "cycles %s → %s", with_commas(arena, report->cycles_before),
                    with_commas(arena, facts->cycles));
    if (report->changes.count && report->bound_before)
        text_printf(&text, "%sbound %s → %s", text.size ? ", " : "",
                    with_commas(arena, report->bound_before),
                    with_commas(arena, facts->lower_bound));
    const char *between = report->changes.count > MOST_CHANGE_LINES ? "; " : "\n";
    for (uint32_t i = 0; i < report->changes.count; i++)
        text_printf(&text, "%s%s (%s)",
                    i           ? between
                    : text.size ? "\n"
                                : "",
                    report->changes.items[i].summary, report->changes.items[i].rewrite);
    if (report->profiled)
        text_puts(&text, "\ntuned to the paths that this input takes, and right for every input");
    labelled(out, style, "-O:", text_string(&text));
}

static void write_remarks(Text *out, Style style, const Result *result, uint32_t most)
{
    Strings lines = remark_lines(out->arena, result);
    if (lines.count)
        heading(out, style, "What -O did to loops");
    for (uint32_t i = 0; i < MIN(lines.count, most); i++)
        labelled(out, style, "-", lines.items[i]);
    if (lines.count > most)
        labelled(
            out, style, "-",
            arena_printf(out->arena, "'vliw bounds' and --json list %u more", lines.count - most));
}

static void write_extra_slots(Text *out, Style style, const Facts *facts)
{
    const Machine *machine = facts->result->machine;
    Text text = {.arena = out->arena};
    text_printf(&text, "With one more slot%s, the %sbound of %s becomes:",
                machine->shared.count ? " or unit" : "",
                facts->quick_bound < facts->lower_bound ? "quick " : "",
                with_commas(out->arena, facts->quick_bound));
    for (uint32_t e = 0, shown = 0; e < resource_count(machine); e++)
        if (pool_shown(facts->result, e) || facts->with_extra_slot[e] < facts->quick_bound)
            text_printf(&text, "%s %s %s", shown++ ? "," : "", resource_name(machine, e),
                        with_commas(out->arena, facts->with_extra_slot[e]));
    text_puts(&text, ".");
    write_wrapped(out, style, INDENT, text_string(&text));
}

void write_summary(Text *out, Style style, const Facts *facts)
{
    const Result *result = facts->result;
    write_headline(out, style, facts);
    if (result->repacked && !result->scheduled) { /* nothing ran, so there are no figures */
        write_repacking(out, style, result);
        return;
    }
    write_wrapped(out, style, 0, facts->check);
    text_puts(out, "\n");
    write_measure(out, style, facts);
    write_bound_figures(out, style, facts);
    write_engines(out, style, facts);
    write_idle(out, style, facts);
    if (result->kind != INPUT_GRAPH) {
        text_puts(out, "\n");
        write_scratch(out, style, result);
        write_code_size(out, style, result);
    }
    write_loops(out, style, facts, MOST_LOOPS);
    write_back_edges(out, style, &result->assumed);
    if (result->branches.count)
        write_branches(out, style, result);
    if (result->lanes.issued)
        write_lanes(out, style, result);
    if (result->repacked)
        labelled(out, style, "--repack:", repacking_text(out->arena, result));
    if (result->optimized)
        write_optimization(out, style, facts);
    write_hot_spots(out, style, facts);
    write_remarks(out, style, result, MOST_REMARKS);

    if (facts->advice.count)
        heading(out, style, "What to attack next");
    for (uint32_t i = 0; i < facts->advice.count; i++)
        labelled(out, style, "-", facts->advice.items[i]);
    text_puts(out, "\n");
    write_wrapped(out, style, 0, facts->scope);
    if (facts->with_extra_slot && facts->lower_bound)
        write_extra_slots(out, style, facts);
}

void write_bounds_report(Text *out, Style style, const Facts *facts)
{
    const Result *result = facts->result;
    write_headline(out, style, facts);
    text_puts(out, "\n");
    write_bound_figures(out, style, facts);
    write_loops(out, style, facts, NONE);
    write_back_edges(out, style, &result->assumed);
    if (result->branches.count)
        write_branches(out, style, result);
    if (result->optimized)
        write_optimization(out, style, facts);
    write_remarks(out, style, result, NONE);

    Table *table = table_new(out->arena);
    table_columns(table, "engine|>slots|>ops|>overhead|>min cycles");
    for (uint32_t p = 0; p < result->pools.count; p++)
        pool_counts(out->arena, table, result, p);
    text_puts(out, "\n");
    table_write(out, table, style, INDENT);

    Strings working = facts->loop_graph ? (Strings){0} : result->bounds.working;
    if (working.count)
        heading(out, style, "The tight bound, step by step");
    for (uint32_t i = 0, step = 0; i < working.count; i++) {
        size_t indent = strspn(working.items[i], " "); /* marks a remark on the step before */
        labelled(out, style, indent ? "  " : arena_printf(out->arena, "%u.", ++step),
                 working.items[i] + indent);
    }
    text_puts(out, "\n");
    write_wrapped(out, style, 0, facts->scope);
}
