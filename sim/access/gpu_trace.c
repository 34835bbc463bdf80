/* Tells the formats apart, and knows what a GPU's opcodes mean. */
#include <string.h>

#include "sim/access/gpu_formats.h"

enum { LONGEST_OPCODE = 128, DINERO_LINES_PROBED = 16 };

#define HEX_CHARACTERS "0123456789abcdefxABCDEF"

bool read_opcode(GpuReader *reader)
{
    Lines *lines = reader->lines;
    size_t length = field_skip(lines);
    int letter = *lines->field & ~('a' - 'A');
    reader->opcode = lines->field;
    reader->opcode_length = (int)length;
    return (letter >= 'A' && letter <= 'Z' && length <= LONGEST_OPCODE) ||
           lines_expected(lines, "an opcode");
}

/* Up to eight letters as one number, in upper case. */
#define WORD3(a, b, c) ((uint64_t)(a) << 16 | (uint64_t)(b) << 8 | (uint64_t)(c))
#define WORD6(a, b, c, d, e, f) (WORD3(a, b, c) << 24 | WORD3(d, e, f))

/* The part of an opcode up to the next dot. One of over seven letters matches nothing. */
static uint64_t next_part(const char **at, const char *end)
{
    uint64_t part = 0;
    for (; *at < end && **at != '.'; ++*at)
        if (part >> 56 == 0)
            part = part << 8 | (uint8_t)(**at >= 'a' ? **at - ('a' - 'A') : **at);
    *at += *at < end;
    return part;
}

/* The bytes that a suffix such as 64 or U8 stands for, or 0. */
static uint32_t suffix_width(const char **at, const char *end)
{
    int first = **at & ~('a' - 'A');
    *at += first == 'U' || first == 'S' || first == 'F';
    switch (next_part(at, end)) {
    case '8':
        return 1;
    case WORD3(0, '1', '6'):
        return 2;
    case WORD3(0, '3', '2'):
        return 4;
    case WORD3(0, '6', '4'):
        return 8;
    case WORD3('1', '2', '8'):
        return 16;
    default:
        return 0;
    }
}

static Space space_of(uint64_t operation, const Request *request)
{
    switch (operation) {
    case WORD3(0, 'L', 'D'):
    case WORD3(0, 'S', 'T'):
    case WORD3('L', 'D', 'G'):
    case WORD3('S', 'T', 'G'):
    case WORD3('R', 'E', 'D'):
    case WORD6(0, 0, 'R', 'E', 'D', 'G'):
    case WORD6(0, 0, 'A', 'T', 'O', 'M'):
    case WORD6(0, 'A', 'T', 'O', 'M', 'G'):
        return SPACE_GLOBAL;
    case WORD3('L', 'D', 'S'):
    case WORD3('S', 'T', 'S'):
    case WORD6(0, 'A', 'T', 'O', 'M', 'S'):
        return SPACE_SHARED;
    case WORD6('L', 'D', 'G', 'S', 'T', 'S'): /* a copy, traced once for each side */
        return request->active && request->address[lowest_lane(request->active)] <= UINT32_MAX
                   ? SPACE_SHARED
                   : SPACE_GLOBAL;
    default:
        return SPACE_OTHER;
    }
}

bool decode_opcode(GpuReader *reader)
{
    Request *request = &reader->request;
    const char *at = reader->opcode, *end = at + reader->opcode_length;
    uint64_t operation = next_part(&at, end);
    uint32_t width = 0;
    while (at < end && width == 0)
        width = suffix_width(&at, end);
    request->width = width ? width : WORD_BYTES;
    request->store = operation != WORD3('L', 'D', 'S'); /* only the banks care */
    reader->space = space_of(operation, request);
    return reader->space == SPACE_OTHER || check_addresses(reader);
}

bool check_addresses(GpuReader *reader)
{
    const Request *request = &reader->request;
    uint64_t bits = 0;
    for (uint32_t lane = 0; lane < request->lanes; lane++)
        bits |= request->address[lane];
    for (uint32_t lane = 0; bits >> 63 && lane < request->lanes; lane++)
        if (lane_is_active(request, lane) && !access_fits(request->address[lane], request->width))
            return lines_refuse(reader->lines, "lane %u passes the end of the address space", lane);
    return true;
}

AccessSite *count_request(GpuReader *reader, uint64_t id)
{
    if (!summary_counts(reader->summary, &reader->request, reader->space))
        return NULL;
    AccessSites *sites = summary_sites(reader->summary, reader->space);
    uint32_t *site = map_at(&reader->sites[reader->space == SPACE_SHARED], id);
    bool fresh = *site == NONE;
    if (fresh) {
        *site = sites->count;
        PUSH(reader->arena, sites, (AccessSite){.key = id});
    }
    summary_add(reader->summary, *site, &reader->request, reader->space);
    return fresh ? &LAST(sites) : NULL;
}

static const char *next_line(const char *text)
{
    text += strcspn(text, "\n");
    return text + strspn(text, " \t\n");
}

/* Many lines of a label and one number are a Dinero trace, and not requests of two lanes. */
static bool looks_like_dinero(const char *text)
{
    for (int i = 0; i < DINERO_LINES_PROBED; i++, text = next_line(text)) {
        if (*text < '0' || *text > '5' || !is_blank(text[1]))
            return false;
        const char *after = text + 2 + strspn(text + 2, HEX_CHARACTERS);
        if (after[strspn(after, " \t")] != '\n')
            return false;
    }
    return true;
}

/* A traced program may print anything before NVBit's first record, so that is the last resort. */
const char *gpu_trace_format(const Lines *lines)
{
    const char *text = lines_preview(lines);
    if (strstr(text, "MEMTRACE:") || strstr(text, "NVBit"))
        return "nvbit";
    if (strstr(text, "-accelsim tracer version") || strstr(text, "#BEGIN_TB") ||
        strstr(text, "-kernel name") || strstr(text, "#traces format"))
        return "accelsim";
    text += strspn(text, " \t\n");
    while (*text == '#')
        text = next_line(text);
    const char *second = next_line(text);
    if (!is_digit(*text) && is_digit(*second) &&
        second[strspn(second, HEX_CHARACTERS ",; \t-")] == '\n')
        return "addresses"; /* under a heading, which its reader will point out */
    text += strspn(text, "[\",;");
    if (*text == '-' && !ends_field(text[1]) && !strchr(",;\"", text[1]) && !is_digit(text[1]))
        return strchr(text, '=') && text[1] != '-' ? "accelsim" : "nvbit";
    return (is_digit(*text) || *text == '-') && !looks_like_dinero(text) ? "addresses" : "nvbit";
}

AccessSummary *gpu_trace_read(Arena *arena, Lines *lines, const TraceOptions *options)
{
    const char *format = options->format;
    AccessSummary *summary = NEW(arena, AccessSummary);
    *summary = (AccessSummary){.format = format, .shape = options->shape};
    GpuReader reader = {.arena = arena,
                        .lines = lines,
                        .options = options,
                        .summary = summary,
                        .sites = {{.arena = arena}, {.arena = arena}},
                        .request.lanes = WARP_LANES};
    if (strcmp(format, "accelsim") == 0)
        read_accelsim(&reader);
    else if (strcmp(format, "nvbit") == 0)
        read_nvbit(&reader);
    else
        read_address_lists(&reader);
    summary->complete = !lines->cut_off;
    summary_rank(summary);
    return lines->failed ? NULL : summary;
}
