#include "sched/views/memory_order.h"

#include "sched/job/claims.h"
#include "sched/job/memory_advice.h"
#include "sim/program/slot_text.h"

static Strings range_texts(Arena *arena, MemoryRanges ranges)
{
    Strings texts = {0};
    for (uint32_t i = 0; i < ranges.count; i++)
        PUSH(arena, &texts, memory_range_text(arena, ranges.items[i]));
    return texts;
}

static const char *flags_text(Arena *arena, Strings fixed, Strings regions)
{
    Text text = {.arena = arena};
    for (uint32_t i = 0; i < fixed.count; i++)
        text_printf(&text, "%s--fixed %s", text.size ? " " : "", fixed.items[i]);
    for (uint32_t i = 0; i < regions.count; i++)
        text_printf(&text, "%s--region %s", text.size ? " " : "", regions.items[i]);
    return text_string(&text);
}

const char *claims_text(Arena *arena, const Result *result)
{
    const Claims *claims = result->claims;
    return claims
               ? arena_printf(arena, "right for every input that meets %s, which --repeat can test",
                              flags_text(arena, range_texts(arena, claims->fixed),
                                         range_texts(arena, claims->regions)))
               : NULL;
}

static const char *access_place(Arena *arena, const Result *result, const Slot *slot)
{
    const Program *program = result->original;
    const char *place = slot_place(arena, program, slot_bundle(program, slot), slot);
    return result_has_lines(result)
               ? arena_printf(arena, "line %u, %s", slot_location(program, slot).line, place)
               : place;
}

/* "loads from memory[8..15]". */
static const char *accesses_text(Arena *arena, CostlyAccess access)
{
    MemoryRange touched = access.touched;
    return arena_printf(arena, "%s memory[%s]",
                        op_is(access.slot->op, OPF_STORES) ? "stores to" : "loads from",
                        touched.first == touched.last ? arena_printf(arena, "%u", touched.first)
                                                      : memory_range_text(arena, touched));
}

static const char *order_text(Arena *arena, const Result *result, const CostlyOrder *order)
{
    bool overlap = order->earlier.touched.first <= order->later.touched.last &&
                   order->later.touched.first <= order->earlier.touched.last;
    return arena_printf(
        arena, "The longest chain spends %s where %s wait for %s%s: %s waits for %s%s.",
        counted(arena, order->cycles, "cycle"), accesses_text(arena, order->later),
        accesses_text(arena, order->earlier), overlap ? ", which no region can part" : "",
        access_place(arena, result, order->later.slot),
        access_place(arena, result, order->earlier.slot),
        order->pairs > 1
            ? arena_printf(arena, ", the costliest of %s", counted(arena, order->pairs, "pair"))
            : "");
}

void advise_on_memory_order(Arena *arena, const Result *result, Strings *advice)
{
    const MemoryAdvice *found = result->memory_advice;
    if (found && found->cycles < result->cycles)
        PUSH(arena, advice,
             arena_printf(arena,
                          "If all your inputs meet these claims, adding them saves at least %s: %s",
                          counted(arena, result->cycles - found->cycles, "cycle"),
                          flags_text(arena, found->fixed, found->regions)));
    for (uint32_t i = 0; found && i < found->costliest.count; i++)
        PUSH(arena, advice, order_text(arena, result, &found->costliest.items[i]));
}

static void json_access(Arena *arena, JsonWriter *json, const char *key, const Program *program,
                        CostlyAccess access)
{
    uint32_t bundle = slot_bundle(program, access.slot);
    json_object(json, key);
    json_uint(json, "bundle", bundle);
    json_uint(json, "slot", (uint64_t)(access.slot - bundle_slots(program, bundle)));
    json_uint(json, "line", slot_location(program, access.slot).line);
    json_string(json, "text", slot_string(arena, program, access.slot));
    json_uint(json, "first_word", access.touched.first);
    json_uint(json, "last_word", access.touched.last);
    json_end(json);
}

static void json_advice(Arena *arena, JsonWriter *json, const Result *result)
{
    const MemoryAdvice *found = result->memory_advice;
    json_object(json, "memory_order");
    json_array(json, "costliest");
    for (uint32_t i = 0; i < found->costliest.count; i++) {
        const CostlyOrder *order = &found->costliest.items[i];
        json_object(json, NULL);
        json_uint(json, "cycles", order->cycles);
        json_uint(json, "pairs", order->pairs);
        json_access(arena, json, "earlier", result->original, order->earlier);
        json_access(arena, json, "later", result->original, order->later);
        json_end(json);
    }
    json_end(json);
    if (found->cycles < result->cycles) {
        json_object(json, "suggestion");
        json_string(json, "flags", flags_text(arena, found->fixed, found->regions));
        json_strings(json, "fixed", found->fixed);
        json_strings(json, "regions", found->regions);
        json_uint(json, "cycles", found->cycles);
        json_uint(json, "saves", result->cycles - found->cycles);
        json_end(json);
    }
    json_end(json);
}

void json_memory_order(Arena *arena, JsonWriter *json, const Result *result)
{
    if (result->claims) {
        json_object(json, "claims");
        json_strings(json, "fixed", range_texts(arena, result->claims->fixed));
        json_strings(json, "regions", range_texts(arena, result->claims->regions));
        json_end(json);
    }
    if (result->memory_advice)
        json_advice(arena, json, result);
}
