/* Accel-Sim's .trace and .traceg files, of tracer versions 1.2 to 5. A record is
 *   [X Y Z WARP] [LINE] PC MASK NDST dst… OPCODE NSRC src… WIDTH [MODE addresses] [IMMEDIATE] */
#include <inttypes.h>

#include "sim/access/gpu_formats.h"

enum { NEWEST_VERSION = 5, FIRST_WITHOUT_PREFIX = 3, PREFIX_FIELDS = 4, MASK_DIGITS = 8 };
enum { MODE_LIST, MODE_STEP, MODE_DIFFERENCES };

typedef struct {
    GpuReader *reader;
    Lines *lines;
    uint64_t version; /* its whole part; 0 if the header does not say */
    bool has_line_numbers, in_block;
    bool padded; /* something followed the last field of the previous record */
} Trace;

static void read_header(Trace *t)
{
    Lines *lines = t->lines;
    uint64_t value = 0;
    if (field_match(lines, "-accelsim tracer version =")) {
        if (!scan_decimal(lines, &t->version)) {
            lines_expected(lines, "a version number");
        } else if (t->version > NEWEST_VERSION) {
            lines_refuse(lines, "tracer version %" PRIu64 " is not known", t->version);
            diag_remedy(lines->diags, "versions up to %d can be read", NEWEST_VERSION);
        }
    } else if (field_match(lines, "-enable lineinfo =") && field_decimal(lines, &value, "0 or 1")) {
        t->has_line_numbers = value != 0;
    }
}

static bool has_prefix(Trace *t)
{
    if (!t->in_block || t->version)
        return !t->in_block || t->version < FIRST_WITHOUT_PREFIX;
    /* Without a version, a mask in its usual place shows that there is none. */
    Lines probe = *t->lines;
    for (int i = 0; i <= t->has_line_numbers; i++)
        field_skip(&probe);
    return field_skip(&probe) != MASK_DIGITS;
}

static bool skip_registers(Lines *lines, const char *wanted)
{
    uint64_t count = 0;
    if (!field_decimal(lines, &count, wanted))
        return false;
    while (count--)
        if (field_skip(lines) == 0)
            return lines_expected(lines, "a register");
    return true;
}

/* Signs come at random, so they are handled without branches. */
static inline bool read_difference(Lines *lines, uint64_t *difference)
{
    char sign = field_start(lines);
    const char *field = lines->field;
    uint64_t negative = sign == '-';
    lines->at += negative + (sign == '+');
    bool ok = is_digit(*lines->at) && scan_decimal(lines, difference) && ends_field(*lines->at);
    lines->field = field;
    *difference = (*difference ^ (0 - negative)) + negative;
    return ok || lines_expected(lines, "a decimal difference between addresses");
}

static bool read_addresses(Lines *lines, Request *request)
{
    uint64_t mode = 0, address = 0, step = 0, rest = request->active;
    if (!field_decimal(lines, &mode, "an address mode") ||
        (mode > MODE_DIFFERENCES && !lines_expected(lines, "the address mode 0, 1 or 2")))
        return false;
    if (mode != MODE_LIST && !field_hex(lines, &address, "a hexadecimal base address"))
        return false;
    if (mode == MODE_STEP) {
        if (!read_difference(lines, &step))
            return false;
        for (; rest; rest &= rest - 1, address += step)
            request->address[lowest_lane(rest)] = address;
    }
    for (; rest; rest &= rest - 1) {
        if (mode == MODE_LIST
                ? !field_hex(lines, &address, "a hexadecimal address for each active lane")
                : rest != request->active && !read_difference(lines, &step))
            return false;
        request->address[lowest_lane(rest)] = address += step;
    }
    return true;
}

/* A number at the very end of the input may have lost digits. The tracer puts a space after it. */
static bool check_ending(Trace *t)
{
    bool padded = t->lines->at < t->lines->end;
    if (t->lines->unterminated && !padded && t->padded)
        return lines_cut_off(t->lines, "in its last record");
    if (t->lines->unterminated && !padded)
        lines_doubt_ending(t->lines);
    t->padded = padded;
    return true;
}

static void read_record(Trace *t)
{
    Lines *lines = t->lines;
    GpuReader *reader = t->reader;
    Request *request = &reader->request;
    uint64_t ignored = 0, line = 0, pc = 0, width = 0;
    for (int i = has_prefix(t) ? PREFIX_FIELDS : 0; i > 0; i--)
        if (!field_decimal(lines, &ignored, "a block's X Y Z and a warp, in decimal"))
            return;
    if ((t->has_line_numbers && !field_decimal(lines, &line, "a source line number")) ||
        !field_hex(lines, &pc, "a hexadecimal pc") ||
        !field_hex(lines, &request->active, "a hexadecimal mask") ||
        (request->active > UINT32_MAX && !lines_expected(lines, "a mask of 32 lanes")) ||
        !skip_registers(lines, "the number of destinations") || !read_opcode(reader) ||
        !skip_registers(lines, "the number of sources") ||
        !field_decimal(lines, &width, "the width of the access"))
        return;
    if (width && request->active && !read_addresses(lines, request))
        return;
    if (!check_ending(t) || width == 0 || !decode_opcode(reader))
        return;
    AccessSite *site = count_request(reader, pc);
    if (site) {
        site->name = arena_printf(reader->arena, "0x%04" PRIx64 ":%.*s", pc, reader->opcode_length,
                                  reader->opcode);
        site->line = (uint32_t)MIN(line, UINT32_MAX);
    }
}

static bool is_heading(Lines *lines)
{
    return field_match(lines, "thread") || field_match(lines, "warp") ||
           field_match(lines, "insts");
}

void read_accelsim(GpuReader *reader)
{
    Lines *lines = reader->lines;
    Trace t = {.reader = reader, .lines = lines};
    while (lines_next(lines)) {
        char first = field_start(lines);
        if (first == '#')
            t.in_block =
                field_match(lines, "#BEGIN_TB") || (t.in_block && !field_match(lines, "#END_TB"));
        else if (first == '-')
            read_header(&t);
        else if (is_digit(first) || !(first == '\n' || is_heading(lines)))
            read_record(&t);
    }
    if (t.in_block && !lines->failed && !lines->cut_off)
        lines_cut_off(lines, "inside a thread block");
}
