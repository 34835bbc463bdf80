#include "sched/graph/assumptions.h"

#include <string.h>

#include "sim/support/text.h"

const char *assumptions_clause(Arena *arena, const Assumptions *assumed)
{
    const char *const parts[] = {
        assumed->back_edges.count ? "a distance of 1 for the back edges that have none" : NULL,
        assumed->orders_pi_blocks ? "that all accesses in a pi-block meet" : NULL,
        assumed->hides_pi_blocks ? "that a pi-block is one operation" : NULL};
    Text text = {.arena = arena};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i])
            text_printf(&text, "%s%s", text.size ? ", and " : "that assumes ", parts[i]);
    return text.size ? text_string(&text) : NULL;
}

const char *back_edges_text(Arena *arena, const Assumptions *assumed, uint32_t most)
{
    Text text = {.arena = arena};
    uint32_t count = assumed->back_edges.count;
    for (uint32_t i = 0; i < MIN(count, most); i++) {
        BackEdge edge = assumed->back_edges.items[i];
        text_puts(&text, i ? ", " : "");
        text_printable(&text, edge.from, strlen(edge.from));
        text_puts(&text, " -> ");
        text_printable(&text, edge.to, strlen(edge.to));
    }
    if (count > most)
        text_printf(&text, " and %s more", with_commas(arena, count - most));
    return text_string(&text);
}
