/* In a pipelined loop, `older = old` needs no copy. Each round has its own version of `old` anyway,
 * so whatever reads `older` can read the version from one round further back. */
#include "sched/compile/draft.h"

enum { LONGEST_DELAY = 64 };

/* Whether the step hands a whole carried home on to another, which nothing needs after the loop. */
static bool is_delay(const Draft *draft, uint32_t b, const Step *step)
{
    const Block *block = &draft->blocks.items[b];
    if (step->purpose != PURPOSE_COPY || step->age[0] != 1)
        return false;
    const Home *from = &block->homes.items[step->home[0]],
               *to = &block->homes.items[step->home[DEST]];
    return from->words == to->words && step_words(block, step, DEST) == to->words &&
           from->older == NONE && to->shared != NONE &&
           draft->shared.items[to->shared].last_block == b;
}

/* `newer` is the inverse of Home.older. A line of delays may not close into a ring. */
static bool can_link(const Block *block, const uint32_t *newer, uint32_t from, uint32_t to)
{
    uint32_t length = 0;
    for (uint32_t h = from; h != NONE; h = newer[h])
        length += h == to ? LONGEST_DELAY : 1;
    for (uint32_t h = to; h != NONE; h = block->homes.items[h].older)
        length++;
    return length <= LONGEST_DELAY;
}

static void drop_delays(Arena *tmp, Draft *draft, uint32_t b)
{
    Block *block = &draft->blocks.items[b];
    uint32_t *newer = words_filled(tmp, block->homes.count, NONE), kept = 0;
    for (uint32_t i = 0; i < block->steps.count; i++) {
        Step step = block->steps.items[i];
        if (is_delay(draft, b, &step) && can_link(block, newer, step.home[0], step.home[DEST])) {
            block->homes.items[step.home[0]].older = step.home[DEST];
            newer[step.home[DEST]] = step.home[0];
        } else {
            block->steps.items[kept++] = step;
        }
    }
    block->steps.count = kept;
    for (Step *step = block->steps.items; step < block->steps.items + kept; step++)
        for (unsigned k = 0; k < MAX_SOURCES; k++)
            for (; step->home[k] != NONE && newer[step->home[k]] != NONE; step->age[k]++)
                step->home[k] = newer[step->home[k]];
}

void draft_drop_delays(Arena *tmp, Draft *draft)
{
    for (uint32_t b = 0; b < draft->blocks.count; b++)
        if (draft->blocks.items[b].pipelined)
            drop_delays(tmp, draft, b);
}
