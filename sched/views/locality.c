/* The strides and the reuse of access.h. */
#include "sched/views/access.h"
#include "sched/views/labels.h"
#include "sched/views/names.h"
#include "sched/views/table.h"

enum { SERIES = 4, MOST_STEPS_SHOWN = 24, BAR_WIDTH = 20 };

static const char *const series_keys[SERIES] = {"local_r", "global_r", "local_w", "global_w"};

static const uint64_t *series(const StrideProfile *profile, unsigned index)
{
    const StrideSide *side = index < 2 ? &profile->reads : &profile->writes;
    return index % 2 ? side->global : side->local;
}

/* The strides in the first `count` bins. */
static uint64_t sum_of(const uint64_t *bins, unsigned count)
{
    uint64_t sum = 0;
    while (count--)
        sum += bins[count];
    return sum;
}

static double share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

void write_strides(Text *out, Style style, const StrideProfile *profile)
{
    Arena *arena = out->arena;
    paint(out, style, COLOR_BOLD, "%s, %s", counted(arena, profile->reads.count, "read"),
          counted(arena, profile->writes.count, "write"));
    text_puts(out, profile->complete ? "\n\n" : " (the trace is cut off)\n\n");
    Table *table = table_new(arena);
    table_columns(table, ">bytes apart|>local reads|>so far|>global reads|>so far|"
                         ">local writes|>so far|>global writes|>so far");
    for (unsigned bin = 0; bin < STRIDE_BINS; bin++) {
        table_row(table);
        table_cell(table, "%s%s",
                   bin == STRIDE_LIMITS ? "more"
                   : bin                ? "≤ "
                                        : "",
                   bin < STRIDE_LIMITS ? with_commas(arena, stride_limits[bin]) : "");
        for (unsigned s = 0; s < SERIES; s++) {
            const uint64_t *bins = series(profile, s);
            table_number(table, bins[bin]);
            table_number(table, sum_of(bins, bin + 1));
            table_color(table, COLOR_FAINT);
        }
    }
    table_write(out, table, style, 0);
    text_puts(out, "\nlocStride7 is ");
    paint(out, style, COLOR_BOLD, "%s", strides_bucket(profile));
    text_printf(out, ": %s of %s (%.1f%%) are 7%s.\n", with_commas(arena, profile->stride7),
                counted(arena, profile->local_strides, "local stride"),
                100 * share(profile->stride7, profile->local_strides),
                profile->has_8_bytes ? "" : ", and no access is 8 bytes wide");
}

void json_strides(JsonWriter *json, const StrideProfile *profile)
{
    json_string(json, "format", profile->format);
    json_bool(json, "complete", profile->complete);
    json_uint(json, "reads", profile->reads.count);
    json_uint(json, "writes", profile->writes.count);
    json_uint(json, "local_strides", profile->local_strides);
    json_uint(json, "stride7", profile->stride7);
    json_real(json, "stride7_share", share(profile->stride7, profile->local_strides), 6);
    json_string(json, "bucket", strides_bucket(profile));
    json_array(json, "limits");
    for (unsigned bin = 0; bin < STRIDE_LIMITS; bin++)
        json_uint(json, NULL, stride_limits[bin]);
    json_end(json);
    for (unsigned s = 0; s < SERIES; s++) {
        char key[32];
        snprintf(key, sizeof key, "%s_histogram", series_keys[s]);
        json_array(json, key);
        for (unsigned bin = 0; bin < STRIDE_BINS; bin++)
            json_uint(json, NULL, series(profile, s)[bin]);
        json_end(json);
        snprintf(key, sizeof key, "%s_cumulative", series_keys[s]);
        json_array(json, key);
        for (unsigned bin = 0; bin < STRIDE_LIMITS; bin++)
            json_uint(json, NULL, sum_of(series(profile, s), bin + 1));
        json_end(json);
    }
}

static void reuse_cells(Table *table, Reuse reuse, Arena *arena)
{
    table_number(table, reuse.accesses);
    table_number(table, reuse.distinct);
    table_cell(table, "%s", bar(arena, share(reuse.distinct, reuse.accesses), BAR_WIDTH));
    table_color(table, COLOR_ACCENT);
}

/* Steps are worth a row each only if they differ. */
static bool steps_differ(const SiteReuse *site)
{
    const StepReuse *steps = site->steps.items;
    for (uint32_t i = 1; i < site->steps.count; i++)
        if (steps[i].reuse.distinct != steps[0].reuse.distinct ||
            steps[i].reuse.accesses != steps[0].reuse.accesses)
            return true;
    return false;
}

static bool steps_reuse(const SiteReuse *site)
{
    for (uint32_t i = 0; i < site->steps.count; i++)
        if (site->steps.items[i].reuse.distinct < site->steps.items[i].reuse.accesses)
            return true;
    return false;
}

static void reuse_rows(Table *table, const SiteReuse *site, uint32_t most_steps, Arena *arena)
{
    table_row(table);
    table_cell(table, "%s", cut_in_middle(arena, site->name, 40));
    reuse_cells(table, site->reuse, arena);
    table_cell(table, "%s", site->stall_cycles ? with_commas(arena, site->stall_cycles) : "");
    table_color(table, COLOR_WARN);
    if (!steps_differ(site) || !steps_reuse(site))
        return;
    for (uint32_t i = 0; i < MIN(site->steps.count, most_steps); i++) {
        table_row(table);
        table_cell(table, "  step %u", site->steps.items[i].step);
        reuse_cells(table, site->steps.items[i].reuse, arena);
    }
    if (site->steps.count > most_steps)
        table_remark(table, "  the first %u of %u steps; --top shows more", most_steps,
                     site->steps.count);
}

/* Several places may load the same words although none repeats its own, as in a stencil. */
static void shared_load_rows(Table *table, const MemoryProfile *profile, uint32_t top, Arena *arena)
{
    for (uint32_t b = 0, shown = 0; b < profile->loads.count && shown < top; b++) {
        const BufferReuse *buffer = &profile->loads.items[b];
        if (buffer->sites < 2)
            continue;
        table_row(table);
        table_cell(table, "all loads of %s", cut_in_middle(arena, buffer->name, 27));
        reuse_cells(table, buffer->reuse, arena);
        shown++;
    }
}

/* Those that stall, by falling stalls, and then the others by falling accesses. */
static const uint32_t *costliest_first(Arena *arena, const ReuseList *sites)
{
    uint64_t *keys = NEW_ARRAY(arena, uint64_t, sites->count);
    for (uint32_t i = 0; i < sites->count; i++) {
        const SiteReuse *site = &sites->items[i];
        keys[i] = site->stall_cycles ? INT64_MAX - site->stall_cycles : ~site->reuse.accesses;
    }
    return sorted_indices(arena, keys, sites->count);
}

void write_reuse(Text *out, Style style, const MemoryProfile *profile, uint32_t top)
{
    Arena *arena = out->arena;
    const ReuseList *sites = &profile->reuse;
    const uint32_t *costliest = costliest_first(arena, sites);
    Table *table = table_new(arena);
    table_columns(table, "reuse, in words|>accesses|>distinct|distinct share|>stalls");
    shared_load_rows(table, profile, top, arena);
    for (uint32_t i = 0; i < MIN(sites->count, top); i++)
        reuse_rows(table, &sites->items[costliest[i]], MAX(top, MOST_STEPS_SHOWN), arena);
    if (sites->count > top)
        table_remark(table, "the first %u of %u; --top shows more", top, sites->count);
    if (sites->count && top) {
        text_puts(out, "\n");
        table_write(out, table, style, 2);
    }
    if (profile->stall_cycles)
        text_printf(out, "\nThe memory stalls the machine for %s of its %s.\n",
                    with_commas(arena, profile->stall_cycles),
                    counted(arena, profile->cycles, "cycle"));
}

static void json_counts(JsonWriter *json, Reuse reuse)
{
    json_uint(json, "accesses", reuse.accesses);
    json_uint(json, "distinct", reuse.distinct);
}

void json_reuse(JsonWriter *json, const MemoryProfile *profile)
{
    json_uint(json, "cycles", profile->cycles);
    json_uint(json, "stall_cycles", profile->stall_cycles);
    json_array(json, "buffer_loads");
    for (uint32_t b = 0; b < profile->loads.count; b++) {
        json_object(json, NULL);
        json_string(json, "name", profile->loads.items[b].name);
        json_counts(json, profile->loads.items[b].reuse);
        json_end(json);
    }
    json_end(json);
    json_array(json, "reuse");
    for (uint32_t i = 0; i < profile->reuse.count; i++) {
        const SiteReuse *site = &profile->reuse.items[i];
        json_object(json, NULL);
        json_string(json, "name", site->name);
        if (site->line) {
            json_line(json, profile->summary.source, site->line);
            json_uint(json, "column", site->column);
        }
        json_counts(json, site->reuse);
        json_uint(json, "stall_cycles", site->stall_cycles);
        json_array(json, "steps");
        for (uint32_t k = 0; k < site->steps.count; k++) {
            json_object(json, NULL);
            json_uint(json, "step", site->steps.items[k].step);
            json_counts(json, site->steps.items[k].reuse);
            json_end(json);
        }
        json_end(json);
        json_end(json);
    }
    json_end(json);
}
