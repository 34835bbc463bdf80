/* Addresses as people paste them: a request a line, decimal or 0x, with "-" for an idle lane. */
#include <string.h>

#include "sim/access/gpu_formats.h"
#include "sim/support/numbers.h"

/* Later lines share one site, so that memory stays bounded. */
enum { LINES_LISTED = 10000 };

#define WRAPPERS " \t\"[]"

static bool read_address(Lines *lines, Request *request)
{
    const char *text = lines->field;
    size_t size = (size_t)(lines->at - text);
    uint32_t lane = request->lanes++;
    if (size == 1 && *text == '-')
        return true;
    /* A leading zero suggests hexadecimal without its 0x, or a thousands separator before it. */
    bool padded = text[0] == '0' && is_digit(text[1]);
    if (padded || !parse_unsigned(text, size, &request->address[lane])) {
        lines_refuse(lines, size ? "this is not an address" : "an address is missing here");
        return diag_remedy(lines->diags,
                           "write 4096 or 0x1000, or - for an idle lane; put # before a heading");
    }
    request->active |= 1ULL << lane;
    return true;
}

static bool read_request(GpuReader *reader)
{
    Lines *lines = reader->lines;
    Request *request = &reader->request;
    request->lanes = 0;
    request->active = 0;
    for (;;) {
        lines->field = lines->at += strspn(lines->at, WRAPPERS);
        char next = lines->at[strspn(lines->at, ",;" WRAPPERS)];
        if (is_spreadsheet_error(lines->at))
            return lines_refuse(lines, "this is a spreadsheet's error value");
        if (next == '\n' || next == '#')
            return request->lanes > 0 && check_addresses(reader);
        if (request->lanes == reader->options->lanes) {
            lines_refuse(lines, "this request has more than %u lanes", request->lanes);
            return diag_remedy(lines->diags, "put one request on each line");
        }
        bool quoted = lines->at > lines->line && lines->at[-1] == '"';
        lines->at += strcspn(lines->at, quoted ? "\"\n" : ",;#\n" WRAPPERS);
        if (!read_address(lines, request))
            return false;
        lines->at += strspn(lines->at, WRAPPERS);
        lines->at += *lines->at == ',' || *lines->at == ';';
    }
}

void read_address_lists(GpuReader *reader)
{
    Lines *lines = reader->lines;
    reader->space = reader->options->space;
    reader->request.width = reader->options->width;
    reader->request.store = reader->options->store;
    while (lines_next(lines)) {
        if (!read_request(reader))
            continue;
        bool listed = lines->number <= LINES_LISTED;
        AccessSite *site = count_request(reader, listed ? lines->number : LINES_LISTED + 1);
        if (site) {
            site->line = listed ? (uint32_t)lines->number : 0;
            site->name =
                listed ? arena_printf(reader->arena, "line %u", site->line) : "later lines";
        }
    }
}
