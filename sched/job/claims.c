#include "sched/job/claims.h"

#include <string.h>

#include "sim/program/buffer_range.h"
#include "sim/program/slot_text.h"
#include "sim/program/typed_words.h"
#include "sim/support/source.h"

static bool read_named_range(Arena *arena, const Layout *layout, const char *flag, const char *text,
                             MemoryRange *range, Diags *diags)
{
    BufferRange part;
    if (!buffer_range_find(arena, layout, text, NOWHERE, &part, diags))
        return false;
    if (part.buffer->role == ROLE_RESIDENT || part.count == 0)
        return diag_unreadable(diags, NOWHERE, "--%s takes words of memory, and '%s' has none",
                               flag, text);
    uint64_t bytes = element_bytes(part.buffer->type), end = (uint64_t)part.first + part.count;
    *range = (MemoryRange){part.buffer->address + (uint32_t)(part.first * bytes / 4),
                           part.buffer->address + (uint32_t)((end * bytes - 1) / 4)};
    return true;
}

static bool read_range(Arena *arena, const Layout *layout, const char *flag, const char *text,
                       MemoryRange *range, Diags *diags)
{
    uint64_t first = 0, last = 0, words = layout->memory_words;
    if (layout_find(layout, buffer_base_name(arena, text)))
        return read_named_range(arena, layout, flag, text, range, diags);
    if (!parse_index_range(text, &first, &last))
        return diag_unreadable(diags, NOWHERE,
                               "--%s takes a rising range such as 8..263, or a buffer, not '%s'",
                               flag, text);
    *range = (MemoryRange){(uint32_t)first, (uint32_t)MIN(last, words - 1)};
    if (first < words && (last == UINT64_MAX || last < words))
        return true;
    diag_unreadable(diags, NOWHERE, "--%s %s leaves memory, which has %s", flag, text,
                    counted(arena, words, "word"));
    return diag_remedy(diags, "%s",
                       words ? "addresses count from 0, and a range includes both its ends"
                             : "give a memory image with --in memory=FILE");
}

bool read_memory_ranges(Arena *arena, const Layout *layout, const char *flag, Strings texts,
                        MemoryRanges *ranges, Diags *diags)
{
    for (uint32_t i = 0; i < texts.count; i++) {
        MemoryRange range = {0};
        if (!read_range(arena, layout, flag, texts.items[i], &range, diags))
            return false;
        PUSH(arena, ranges, range);
    }
    return true;
}

const char *memory_range_text(Arena *arena, MemoryRange range)
{
    return arena_printf(arena, "%u..%u", range.first, range.last);
}

static MemoryRange common_region(MemoryRanges regions, Seen seen)
{
    MemoryRange common = ALL_MEMORY;
    for (uint32_t i = 0; seen.low <= seen.high && i < regions.count; i++) {
        MemoryRange region = regions.items[i];
        if (region.first <= seen.low && seen.high <= region.last)
            common = (MemoryRange){MAX(common.first, region.first), MIN(common.last, region.last)};
    }
    return common;
}

const Claims *claims_on(Arena *arena, const Claims *ranges, const Program *program,
                        const Seen *seen)
{
    Claims *claims = COPY_ARRAY(arena, ranges, 1);
    MemoryRange *stays = seen ? NEW_ARRAY(arena, MemoryRange, program->slots.count) : NULL;
    for (uint32_t i = 0; stays && i < program->slots.count; i++)
        stays[i] = common_region(claims->regions, seen[i]);
    claims->stays = stays;
    return claims;
}

/* If the run fails, nothing is claimed of any access. */
static const Claims *observe_claims(Arena *arena, const Claims *ranges, const Result *result,
                                    const Control *control)
{
    const Seen *seen = ranges->regions.count
                           ? addresses_seen(arena, result->program, result->before, control)
                           : NULL;
    return claims_on(arena, ranges, result->program, seen);
}

bool read_claims(Arena *arena, const Job *job, Result *result, Diags *diags)
{
    if (job->fixed.count == 0 && job->regions.count == 0)
        return true;
    const Layout *layout = &result->program->layout;
    Claims ranges = {.memory = result->before->memory};
    if (!read_memory_ranges(arena, layout, "fixed", job->fixed, &ranges.fixed, diags) ||
        !read_memory_ranges(arena, layout, "region", job->regions, &ranges.regions, diags))
        return false;
    result->claims = observe_claims(arena, &ranges, result, job->schedule.control);
    return true;
}

const Claims *result_claims(Arena *arena, const Result *result, const Control *control)
{
    if (!result->claims || !result->original || result->original == result->program)
        return result->claims;
    return observe_claims(arena, result->claims, result, control);
}

static bool fixed_words_hold(const Claims *claims, const Program *program, const State *before,
                             Diags *diags)
{
    for (uint32_t i = 0; i < claims->fixed.count; i++) {
        MemoryRange range = claims->fixed.items[i];
        for (uint32_t address = range.first; address <= range.last; address++) {
            if (before->memory[address] == claims->memory[address])
                continue;
            diag_invalid(diags, slot_location(program, NULL),
                         "--fixed %s does not hold: memory[%u] starts as %u, not %u",
                         memory_range_text(diags->arena, range), address, before->memory[address],
                         claims->memory[address]);
            return diag_remedy(diags, "fix only words that are the same in every input, and leave "
                                      "those out of --randomize");
        }
    }
    return true;
}

/* The first access that leaves its region. */
typedef struct {
    const Claims *claims;
    bool found;
    uint32_t bundle, slot, address;
    uint64_t cycle;
} Stray;

static void watch_access(void *context, const SlotEvent *event)
{
    Stray *stray = context;
    for (uint32_t i = 0; i < event->address_count && !stray->found; i++)
        if (!memory_range_has(claimed_range(stray->claims, event->slot), event->addresses[i]))
            *stray = (Stray){stray->claims,       true,        event->bundle, event->slot,
                             event->addresses[i], event->cycle};
}

static bool none_strayed(void *context, uint64_t cycle, uint32_t bundle)
{
    (void)cycle, (void)bundle;
    return !((const Stray *)context)->found;
}

static bool report_stray(const Program *program, const Stray *stray, Diags *diags)
{
    const Slot *slot = &program->slots.items[stray->slot];
    MemoryRange stays = claimed_range(stray->claims, stray->slot);
    const MemoryRange *left = stray->claims->regions.items;
    while (memory_range_has(*left, stray->address) || left->first > stays.first ||
           left->last < stays.last)
        left++;
    diag_invalid(diags, slot_location(program, slot),
                 "--region %s does not hold: %s touches memory[%u] in cycle %s",
                 memory_range_text(diags->arena, *left),
                 slot_place(diags->arena, program, stray->bundle, slot), stray->address,
                 with_commas(diags->arena, stray->cycle));
    return diag_remedy(diags,
                       "widen the region or leave it out, unless no real input is like this");
}

bool claims_hold(Arena *arena, const Result *result, const State *before, const Control *control,
                 Diags *diags)
{
    const Program *program = result->original ? result->original : result->program;
    Stray stray = {.claims = result->claims};
    if (!stray.claims)
        return true;
    if (!fixed_words_hold(stray.claims, program, before, diags))
        return false;
    if (!stray.claims->stays)
        return true;
    Arena *tmp = arena_child(arena);
    Observer observer = {&stray, .slot = watch_access, .bundle = none_strayed};
    bool ended = simulate(tmp, program, state_copy(tmp, before, 0), &observer, control,
                          &(RunStats){0}, diags);
    arena_free(tmp);
    return stray.found ? report_stray(program, &stray, diags) : ended;
}
