#include "sched/views/repacking.h"

#include "sched/views/memory_order.h"

const char *repacking_text(Arena *arena, const Result *result)
{
    const Repacking *report = &result->repacking;
    if (report->stalled)
        return "memory conflicts made it slower, so this is the program as written";
    Text text = {.arena = arena};
    if (result->scheduled)
        text_printf(&text, "cycles %s → %s", with_commas(arena, report->cycles_before),
                    with_commas(arena, result->cycles));
    else
        text_printf(&text, "bundles %s → %s", with_commas(arena, result->original->bundles.count),
                    with_commas(arena, result->program->bundles.count));
    if (report->dropped_ops)
        text_printf(&text, "; %s dropped", counted(arena, report->dropped_ops, "dead operation"));
    if (report->pipelined_loops)
        text_printf(&text, "; %s pipelined", counted(arena, report->pipelined_loops, "loop"));
    if (report->kept_scratch)
        text_puts(&text, "; final scratch kept");
    if (report->extra_cycles)
        text_printf(&text,
                    "\nOn other data, a pipelined loop that ends after a few rounds may take up to "
                    "%s more than as written; --no-pipeline rules that out",
                    counted(arena, report->extra_cycles, "cycle"));
    if (report->rigid_bundles)
        text_printf(&text, "\n%s left as written, where results are in flight across a jump",
                    counted(arena, report->rigid_bundles, "bundle"));
    if (result->claims)
        text_printf(&text, "\n%s", claims_text(arena, result));
    if (report->trusted)
        text_puts(&text, "\n--trust-addresses was used: it is only right for inputs whose accesses "
                         "meet no more than this run's did");
    if (report->trust_unused)
        text_puts(&text, "\n--trust-addresses gained nothing, so it was not used");
    return text_string(&text);
}

static const char *trust_advice(Arena *arena, const Result *result)
{
    return arena_printf(arena,
                        "Memory order costs at least %s, between accesses that never met in this "
                        "run. If no input makes them meet, add --trust-addresses.",
                        counted(arena, result->repacking.trust_saves, "cycle"));
}

const char *repack_advice(Arena *arena, const Result *result, const WhatIf *repack)
{
    return arena_printf(arena, "The bundles run as written: --repack saves at least %s.",
                        counted(arena, result->cycles - repack->cycles, "cycle"));
}

/* Whether jumps account for most of a re-pack's gap, since no change that was tried does. */
static bool jumps_hold_back(const Result *result, WhatIfs what_ifs)
{
    if (!result_gap_is_notable(result) ||
        (result->regions.count == 1 && result->regions.items[0].executions == 1))
        return false;
    uint64_t gain = result->repacking.trust_saves;
    if (what_ifs.count && what_ifs.items[0].cycles < result->cycles)
        gain = MAX(gain, result->cycles - what_ifs.items[0].cycles);
    return result->cycles - result->stall_cycles - result->lower_bound > 2 * gain;
}

void advise_on_program(Arena *arena, const Result *result, WhatIfs what_ifs, Strings *advice)
{
    if (result->repacking.trust_saves)
        PUSH(arena, advice, trust_advice(arena, result));
    advise_on_memory_order(arena, result, advice);
    if (result->repacked) {
        if (jumps_hold_back(result, what_ifs))
            PUSH(arena, advice,
                 "No load or store moves up past a branch, and only loops with one way out are "
                 "pipelined. Fewer branches, or longer loops, may come closer to the bound.");
        return;
    }
    if (result->dead_ops)
        PUSH(arena, advice,
             arena_printf(arena, "Of the work that ran, %s had no effect on memory or the log.",
                          counted(arena, result->dead_ops, "operation")));
    if (what_ifs.count == 0 && result_gap_is_notable(result))
        PUSH(arena, advice, "The bundles run as written. What a re-pack would gain is untried.");
}

void write_repacking(Text *out, Style style, const Result *result)
{
    text_puts(out, "--repack: ");
    write_wrapped(out, style, 2, repacking_text(out->arena, result));
    if (result->repacking.trust_saves)
        write_wrapped(out, style, 0, trust_advice(out->arena, result));
    Strings advice = {0};
    advise_on_memory_order(out->arena, result, &advice);
    for (uint32_t i = 0; i < advice.count; i++)
        write_wrapped(out, style, 0, advice.items[i]);
}

void json_repacking(JsonWriter *json, const Result *result)
{
    const Repacking *report = &result->repacking;
    if (result->kind == INPUT_PROGRAM)
        json_uint(json, "dead_ops", result->dead_ops);
    if (!result->repacked)
        return;
    json_object(json, "repack");
    if (result->scheduled)
        json_uint(json, "cycles_before", report->cycles_before);
    json_uint(json, "bundles_before", result->original->bundles.count);
    json_uint(json, "bundles", result->program->bundles.count);
    json_uint(json, "dropped_ops", report->dropped_ops);
    json_uint(json, "rigid_bundles", report->rigid_bundles);
    json_uint(json, "pipelined_loops", report->pipelined_loops);
    json_uint(json, "short_loop_cost", report->extra_cycles);
    json_bool(json, "kept_scratch", report->kept_scratch);
    json_bool(json, "kept_original", report->stalled);
    json_bool(json, "trusted_addresses", report->trusted);
    json_uint(json, "trust_saves", report->trust_saves);
    json_end(json);
}
