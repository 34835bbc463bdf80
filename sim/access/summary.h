/* Totals over many requests, for the whole and for each instruction. Its size depends on the
 * number of instructions alone, so a trace of any length can stream through it. */
#pragma once

#include "sim/access/request.h"

typedef enum {
    SPACE_GLOBAL, /* costs sectors */
    SPACE_SHARED, /* costs bank passes */
    SPACE_EITHER, /* counts as global, with its bank passes worked out too */
    SPACE_OTHER,
} Space;

typedef struct {
    uint64_t requests, sectors, lines, useful, requested, misaligned;
    uint64_t patterns[PATTERN_EMPTY];
    uint64_t passes, ideal;
} AccessTotals;

/* An instruction of a trace, or an access in a source file. */
typedef struct {
    const char *name;
    uint64_t key;  /* of two equal costs, the lower key ranks first, then the lower name */
    uint32_t line; /* in its source, or 0 */
    AccessTotals totals;
    uint64_t stall_cycles; /* that it causes in a program's run */
    Request worst; /* its first with the most conflicts, where they count, then the most waste */
    Footprint costliest; /* of that request */
    uint64_t highest_cost;
    bool varies; /* its requests differ in pattern or stride */
} AccessSite;

typedef ARRAY(AccessSite) AccessSites;

typedef struct {
    const char *format;   /* accelsim, nvbit, addresses, formula or program */
    const Source *source; /* of a program, to name the sites' lines; or NULL */
    MemoryShape shape;    /* `banks` is 0 for a machine without any */
    uint64_t records, empty, other;
    uint64_t unknown; /* those of the other whose opcode is not understood */
    AccessTotals global, shared;
    /* Once ranked: by falling stalls and then sectors, and by falling passes. */
    AccessSites sites, shared_sites;
    bool complete; /* false if the input was cut off */
} AccessSummary;

/* Counts a record. Returns whether it is one for summary_add(): neither empty nor `other`. */
bool summary_counts(AccessSummary *summary, const Request *request, Space space);

/* The list that holds the sites of a space. */
static inline AccessSites *summary_sites(AccessSummary *summary, Space space)
{
    return space == SPACE_SHARED ? &summary->shared_sites : &summary->sites;
}

void summary_add(AccessSummary *summary, uint32_t site, const Request *request, Space space);

/* Call it after the last request: it moves the sites. */
void summary_rank(AccessSummary *summary);

/* The summary of a single request. */
AccessSummary *summary_of_request(Arena *arena, const Request *request, Space space,
                                  MemoryShape shape);

/* The pattern that most of the requests have. */
Pattern usual_pattern(const AccessTotals *totals);
