/* Requests: the summary of many, and the banks of one. */
#include "sched/views/access.h"

#include <inttypes.h>
#include <string.h>

#include "sched/views/labels.h"
#include "sched/views/names.h"
#include "sched/views/table.h"
#include "sim/access/remedy.h"

/* From this efficiency up, a pattern is not worth changing. */
#define GOOD_ENOUGH 0.95

static double efficiency(const AccessSummary *summary, const AccessTotals *totals)
{
    return sector_efficiency(totals->useful, totals->sectors, &summary->shape);
}

/* A GPU's global memory has no banks. A simulated machine, or a bare address, may. */
static bool has_passes(const AccessTotals *totals)
{
    return totals->passes > 0;
}

/* "contiguous", or "strided 128", or "mostly irregular". */
static const char *site_pattern(Arena *arena, const AccessSite *site)
{
    Pattern usual = usual_pattern(&site->totals);
    bool all = usual == PATTERN_EMPTY || site->totals.patterns[usual] == site->totals.requests;
    if (!site->varies && usual == PATTERN_STRIDED)
        return arena_printf(arena, "strided %" PRId64, site->costliest.stride);
    return arena_printf(arena, "%s%s", all ? "" : "mostly ", pattern_name(usual));
}

/* What the change did to the request that it was tried on. */
static const char *with_gain(Arena *arena, const char *advice, const AccessSite *site,
                             LayoutRemedy remedy, const char *unit)
{
    return arena_printf(arena, "%s That takes %s from %u %s to %u.", advice,
                        site->totals.requests > 1 ? "the worst request" : "the request",
                        remedy.before, unit, remedy.after);
}

static const char *bank_advice(Arena *arena, const AccessSite *site, const MemoryShape *shape)
{
    LayoutRemedy remedy = remedy_for_banks(&site->worst, shape);
    const char *advice = NULL;
    switch (remedy.change) {
    case LAYOUT_KEEP:
        return NULL;
    case LAYOUT_PAD:
        advice = arena_printf(
            arena, "Lanes %" PRId64 " bytes apart meet in the same banks. Pad each row by %s.",
            site->costliest.stride, counted(arena, remedy.padding, "byte"));
        break;
    case LAYOUT_ALIGN:
        advice = "Requests start inside a word. Align the array to 4 bytes.";
        break;
    case LAYOUT_GATHER:
        advice = "Lanes want different words of one bank. Give neighbouring lanes neighbouring "
                 "elements.";
        break;
    }
    return with_gain(arena, advice, site, remedy, "passes");
}

static const char *sector_advice(Arena *arena, const AccessSite *site, const MemoryShape *shape)
{
    const Footprint *f = &site->costliest;
    LayoutRemedy remedy = remedy_for_sectors(&site->worst, shape);
    if (f->pattern == PATTERN_BROADCAST)
        return "Every lane has the same address, so one access serves them all. That is cheap.";
    if (remedy.change == LAYOUT_KEEP)
        return f->useful < f->requested ? NULL
                                        : "Requests are too small to fill their sectors. Keep more "
                                          "lanes active, or use wider accesses.";
    const char *advice =
        remedy.change == LAYOUT_ALIGN
            ? "Requests start inside a sector. Align the array and its rows to the sector size."
        : f->pattern == PATTERN_IRREGULAR
            ? "The lanes are scattered. Group the data or the indices, so that neighbouring lanes "
              "have neighbouring elements."
            : arena_printf(arena,
                           "Lanes are %" PRId64
                           " bytes apart. Give neighbouring lanes neighbouring "
                           "elements: one array for each field, or a transposed tile.",
                           f->stride);
    return with_gain(arena, advice, site, remedy, "sectors");
}

/* What the site's pattern suggests, or NULL if there is nothing to gain. */
static const char *site_advice(Arena *arena, const AccessSummary *summary, const AccessSite *site,
                               bool shared)
{
    const MemoryShape *shape = &summary->shape;
    bool conflicts = site->totals.passes > site->totals.ideal;
    if (conflicts && (shared || shape->one_phase))
        return bank_advice(arena, site, shape);
    if (shared || shape->free_sectors || efficiency(summary, &site->totals) >= GOOD_ENOUGH)
        return NULL;
    return sector_advice(arena, site, shape);
}

static void write_patterns(Table *table, const AccessTotals *totals, Arena *arena)
{
    Text list = {.arena = arena};
    for (Pattern p = 0; p < PATTERN_EMPTY; p++)
        if (totals->patterns[p])
            text_printf(&list, "%s%s %s", list.size ? ", " : "",
                        with_commas(arena, totals->patterns[p]), pattern_name(p));
    table_cell(table, "%s", text_string(&list));
}

static void start_row(Table *table, const char *name, uint64_t number)
{
    table_row(table);
    table_cell(table, "%s", name);
    table_number(table, number);
}

static void write_totals(Text *out, Style style, const AccessSummary *summary, bool shared)
{
    Arena *arena = out->arena;
    const AccessTotals *t = shared ? &summary->shared : &summary->global;
    Table *table = table_new(arena);
    table_columns(table, "|>|");
    start_row(table, shared ? "shared requests" : "requests", t->requests);
    write_patterns(table, t, arena);
    if (!shared) {
        start_row(table, "sectors", t->sectors);
        table_cell(table, "of %u bytes%s", summary->shape.sector_bytes,
                   summary->shape.free_sectors ? "; this machine does not wait for them" : "");
        start_row(table, "lines", t->lines);
        table_cell(table, "of %u bytes", summary->shape.line_bytes);
        start_row(table, "useful bytes", t->useful);
        table_cell(table, "of %s requested", with_commas(arena, t->requested));
        start_row(table, "misaligned", t->misaligned);
        table_row(table);
        table_cell(table, "efficiency");
        table_cell(table, "%.1f%%", 100 * efficiency(summary, t));
        table_color(table, efficiency(summary, t) >= GOOD_ENOUGH ? COLOR_GOOD : COLOR_WARN);
        table_cell(table, "of the bytes that the sectors move are useful");
    }
    if (has_passes(t)) {
        start_row(table, "bank passes", t->passes);
        table_cell(table, "against an ideal of %s%s", with_commas(arena, t->ideal),
                   shared || summary->shape.one_phase ? "" : ", if this were shared memory");
    }
    table_write(out, table, style, 2);
}

/* Sites that call for the same change share one paragraph. */
static void write_advice(Text *out, Style style, const AccessSummary *summary, bool shared,
                         uint32_t count)
{
    Arena *arena = out->arena;
    const AccessSite *sites = (shared ? summary->shared_sites : summary->sites).items;
    Interner kinds = {.map.arena = arena};
    Text *names = NEW_ARRAY(arena, Text, count);
    for (uint32_t i = 0; i < count; i++) {
        const char *advice = site_advice(arena, summary, &sites[i], shared);
        Text *list = advice ? &names[intern(&kinds, advice, strlen(advice))] : NULL;
        if (list) {
            list->arena = arena;
            text_printf(list, "%s%s", list->size ? ", " : "", sites[i].name);
        }
    }
    for (uint32_t k = 0; k < kinds.keys.count; k++) {
        text_puts(out, "\n  ");
        write_wrapped(out, style, 2, text_string(&names[k]));
        text_puts(out, "    ");
        write_wrapped(out, style, 4, kinds.keys.items[k].bytes);
    }
}

static void site_row(Table *table, const AccessSummary *summary, const AccessSite *site,
                     bool shared, Arena *arena)
{
    const AccessTotals *t = &site->totals;
    start_row(table, cut_in_middle(arena, site->name, 40), t->requests);
    table_cell(table, "%s", site->stall_cycles ? with_commas(arena, site->stall_cycles) : "");
    table_color(table, COLOR_WARN);
    table_cell(table, "%s", site_pattern(arena, site));
    if (!shared) {
        table_number(table, t->sectors);
        table_number(table, t->lines);
        table_cell(table, "%.1f%%", 100 * efficiency(summary, t));
    }
    if (has_passes(t)) {
        table_number(table, t->passes);
        table_color(table, t->passes > t->ideal ? COLOR_WARN : COLOR_PLAIN);
        table_number(table, t->ideal);
    }
}

static void write_sites(Text *out, Style style, const AccessSummary *summary, bool shared,
                        uint32_t top)
{
    const AccessSites *sites = shared ? &summary->shared_sites : &summary->sites;
    uint32_t shown = MIN(top, sites->count);
    if (shown == 0)
        return;
    Table *table = table_new(out->arena);
    table_columns(table, "costliest first|>requests|>stalls|pattern");
    if (!shared)
        table_columns(table, ">sectors|>lines|>efficiency");
    table_columns(table, ">passes|>ideal");
    for (uint32_t i = 0; i < shown; i++)
        site_row(table, summary, &sites->items[i], shared, out->arena);
    if (shown < sites->count)
        table_remark(table, "the first %u of %u; --top shows more", shown, sites->count);
    text_puts(out, "\n");
    table_write(out, table, style, 2);
    write_advice(out, style, summary, shared, shown);
}

void write_access(Text *out, Style style, const AccessSummary *summary, uint32_t top)
{
    Arena *arena = out->arena;
    bool program = strcmp(summary->format, "program") == 0;
    paint(out, style, COLOR_BOLD, "%s", counted(arena, summary->records, "memory record"));
    if (summary->empty)
        text_printf(out, ", %s with no active lane", with_commas(arena, summary->empty));
    if (summary->other > summary->unknown)
        text_printf(out, ", %s %s", with_commas(arena, summary->other - summary->unknown),
                    program ? "of one word" : "of other kinds");
    if (summary->unknown)
        text_printf(out, ", %s not understood", with_commas(arena, summary->unknown));
    text_puts(out, summary->complete ? "\n" : " (the trace is cut off)\n");
    for (int shared = 0; shared < 2; shared++) {
        if ((shared ? summary->shared : summary->global).requests == 0)
            continue;
        text_puts(out, "\n");
        write_totals(out, style, summary, shared);
        write_sites(out, style, summary, shared, top);
    }
}

static void json_totals(JsonWriter *json, const AccessSummary *summary, const AccessTotals *t)
{
    json_uint(json, "requests", t->requests);
    json_uint(json, "sectors", t->sectors);
    json_uint(json, "lines", t->lines);
    json_uint(json, "useful", t->useful);
    json_uint(json, "requested", t->requested);
    json_real(json, "efficiency", efficiency(summary, t), 6);
    json_uint(json, "misaligned", t->misaligned);
    for (Pattern p = 0; p < PATTERN_EMPTY; p++)
        json_uint(json, pattern_name(p), t->patterns[p]);
    if (has_passes(t)) {
        json_uint(json, "passes", t->passes);
        json_uint(json, "ideal", t->ideal);
    }
}

static void json_pattern(JsonWriter *json, const AccessSite *site)
{
    Pattern usual = usual_pattern(&site->totals);
    json_string(json, "pattern", pattern_name(usual));
    if (!site->varies && usual < PATTERN_IRREGULAR)
        json_int(json, "stride", site->costliest.stride);
    else
        json_string(json, "stride", NULL);
    json_bool(json, "aligned", site->totals.misaligned == 0);
}

static void json_sites(Arena *arena, JsonWriter *json, const AccessSummary *summary, bool shared,
                       uint32_t top)
{
    const AccessSites *sites = shared ? &summary->shared_sites : &summary->sites;
    json_uint(json, shared ? "shared_instruction_count" : "instruction_count", sites->count);
    json_array(json, shared ? "shared_instructions" : "instructions");
    for (uint32_t i = 0; i < MIN(top, sites->count); i++) {
        const AccessSite *site = &sites->items[i];
        json_object(json, NULL);
        json_string(json, "name", site->name);
        if (site->line)
            json_line(json, summary->source, site->line);
        json_uint(json, "width", site->worst.width);
        json_pattern(json, site);
        json_totals(json, summary, &site->totals);
        if (strcmp(summary->format, "program") == 0)
            json_uint(json, "stall_cycles", site->stall_cycles);
        json_string(json, "advice", site_advice(arena, summary, site, shared));
        json_end(json);
    }
    json_end(json);
}

void json_access(Arena *arena, JsonWriter *json, const AccessSummary *summary, uint32_t top)
{
    const AccessSite none = {0}, *worst = summary->sites.count ? summary->sites.items : &none;
    json_string(json, "format", summary->format);
    json_bool(json, "complete", summary->complete);
    json_uint(json, "sector_bytes", summary->shape.sector_bytes);
    json_uint(json, "line_bytes", summary->shape.line_bytes);
    json_uint(json, "banks", summary->shape.banks);
    json_uint(json, "records", summary->records);
    json_uint(json, "empty", summary->empty);
    json_uint(json, "other", summary->other);
    json_uint(json, "unknown", summary->unknown);
    json_totals(json, summary, &summary->global);
    if (summary->records == 1 && !summary->other)
        json_pattern(json, summary->shared_sites.count ? summary->shared_sites.items : worst);
    json_string(json, "worst", worst->name);
    json_uint(json, "worst_sectors", worst->totals.sectors);
    json_uint(json, "worst_requests", worst->totals.requests);
    json_uint(json, "shared_requests", summary->shared.requests);
    json_uint(json, "shared_passes", summary->shared.passes);
    json_uint(json, "shared_ideal", summary->shared.ideal);
    json_object(json, "shared_patterns");
    for (Pattern p = 0; p < PATTERN_EMPTY; p++)
        json_uint(json, pattern_name(p), summary->shared.patterns[p]);
    json_end(json);
    json_sites(arena, json, summary, false, top);
    json_sites(arena, json, summary, true, top);
}

static uint32_t bank_of(const Request *request, uint32_t lane, const MemoryShape *shape)
{
    return (uint32_t)(request->address[lane] / WORD_BYTES % shape->banks);
}

void write_banks(Text *out, Style style, const Request *request, const MemoryShape *shape)
{
    BankPasses p = request_passes(request, shape);
    paint(out, style, p.passes > p.ideal ? COLOR_WARN : COLOR_GOOD, "%u %s, %u ideal: %s", p.passes,
          p.passes == 1 ? "pass" : "passes", p.ideal,
          counted(out->arena, p.passes - p.ideal, "conflict"));
    text_puts(out, request->active ? "\n\n  bank  lanes that start there\n" : "\n");
    for (uint32_t bank = 0; bank < shape->banks; bank++) {
        Text lanes = {.arena = out->arena};
        for (uint32_t lane = 0; lane < request->lanes; lane++)
            if (lane_is_active(request, lane) && bank_of(request, lane, shape) == bank)
                text_printf(&lanes, "%s%u", lanes.size ? " " : "", lane);
        if (lanes.size) {
            text_printf(out, "  %4u  ", bank);
            write_wrapped(out, style, 8, text_string(&lanes));
        }
    }
    AccessSite site = {.worst = *request, .costliest = request_footprint(request, shape)};
    const char *advice = bank_advice(out->arena, &site, shape);
    if (advice) {
        text_puts(out, "\n");
        write_wrapped(out, style, 0, advice);
    }
}

void json_banks(JsonWriter *json, const Request *request, const MemoryShape *shape)
{
    BankPasses p = request_passes(request, shape);
    Footprint f = request_footprint(request, shape);
    json_uint(json, "passes", p.passes);
    json_uint(json, "ideal", p.ideal);
    json_uint(json, "conflicts", p.passes - p.ideal);
    json_string(json, "pattern", pattern_name(f.pattern));
    if (f.pattern < PATTERN_IRREGULAR)
        json_int(json, "stride", f.stride);
    json_array(json, "lane_banks");
    for (uint32_t lane = 0; lane < request->lanes; lane++) {
        if (lane_is_active(request, lane))
            json_uint(json, NULL, bank_of(request, lane, shape));
        else
            json_string(json, NULL, NULL);
    }
    json_end(json);
}
