/* Traces of a processor's accesses: Valgrind's lackey, and Dinero's din and extended din. */
#include <string.h>

#include "sim/access/request.h"
#include "sim/access/strides.h"

enum { DINERO_SIZE = 4 };

typedef struct {
    Lines *lines;
    StrideProfile *profile;
    uint64_t instruction;
    uint64_t records;
} Reader;

/* `kind` is lackey's: I, L, S, or M for a load and then a store. */
static void add(Reader *r, char kind, uint64_t address, uint64_t size)
{
    r->records++;
    if (kind == 'I') {
        r->instruction = address;
    } else if (size == 0 || !access_fits(address, size)) {
        lines_refuse(r->lines, size ? "this access passes the end of the address space"
                                    : "an access must have a size of at least 1");
    } else {
        if (kind != 'S')
            strides_add(r->profile, r->instruction, false, address, size);
        if (kind != 'L')
            strides_add(r->profile, r->instruction, true, address, size);
    }
}

/* The traced program's output lies between the records. A line is taken for a malformed record
 * only if it starts exactly as lackey's own do. */
static void read_lackey_line(Reader *r)
{
    Lines *lines = r->lines;
    const char *line = lines->line;
    char kind = field_start(lines);
    if (!(kind == 'I' || kind == 'L' || kind == 'S' || kind == 'M') || !ends_field(*++lines->at))
        return;
    uint64_t address = 0, size = 0;
    bool ok = scan_hex(lines, &address) && *lines->at == ',';
    if (ok) {
        const char *field = lines->field;
        lines->at++;
        ok = scan_decimal(lines, &size) && field_start(lines) == '\n';
        lines->field = field;
    }
    if (ok)
        add(r, kind, address, size);
    else if (lines->unterminated && lines->field == lines->end)
        lines_cut_off(lines, "in its last record");
    else if (kind == 'I' ? strncmp(line, "I  ", 3) == 0 : line[1] == kind && line[2] == ' ')
        lines_expected(lines, "a hexadecimal address, a comma and a decimal size");
}

/* The place of a label among read, write, fetch, other read and two cache controls; or -1. */
static int dinero_label(char label)
{
    static const char letters[] = "rwimcv";
    const char *letter = label > '9' ? strchr(letters, label | ('a' - 'A')) : NULL;
    return label >= '0' && label <= '5' ? label - '0' : letter ? (int)(letter - letters) : -1;
}

static void read_dinero_line(Reader *r)
{
    static const char kinds[] = {'L', 'S', 'I', 'L', 0, 0};
    Lines *lines = r->lines;
    char first = field_start(lines);
    if (first == '\n' || first == '#')
        return;
    int label = dinero_label(first);
    uint64_t address = 0, size = DINERO_SIZE;
    if (label < 0 || field_skip(lines) != 1) {
        lines_refuse(lines, "expected a label: 0 to 5, or one of r, w, i, m, c and v");
    } else if (kinds[label] && field_hex(lines, &address, "a hexadecimal address")) {
        if (is_digit(first))
            add(r, kinds[label], address / DINERO_SIZE * DINERO_SIZE, size);
        else if (field_hex(lines, &size, "a hexadecimal size"))
            add(r, kinds[label], address, size);
    }
}

static bool looks_like_dinero(const char *text)
{
    if (strstr(text, "\nI  ") || strstr(text, "== Lackey"))
        return false;
    text += strspn(text, " \t\n");
    while (*text == '#') {
        text += strcspn(text, "\n");
        text += strspn(text, " \t\n");
    }
    if (!(is_digit(*text) || dinero_label(*text) >= 0) || !is_blank(text[1]))
        return false;
    text += 1 + strspn(text + 1, " \t");
    return text[strcspn(text, ", \t\n")] != ',';
}

StrideProfile *strides_read(Arena *arena, Lines *lines, const char *format)
{
    bool dinero = format ? strcmp(format, "dinero") == 0 : looks_like_dinero(lines_preview(lines));
    Reader r = {.lines = lines, .profile = strides_new(arena, dinero ? "dinero" : "lackey")};
    while (lines_next(lines)) {
        uint64_t before = r.records;
        if (dinero)
            read_dinero_line(&r);
        else
            read_lackey_line(&r);
        if (lines->unterminated && r.records > before && !lines->failed)
            lines_doubt_ending(lines);
    }
    if (r.records == 0 && !dinero && !lines->failed) {
        lines->line = NULL;
        lines_refuse(lines, "this holds no lackey or Dinero records");
        diag_remedy(lines->diags, "try 'valgrind --tool=lackey --trace-mem=yes --log-fd=1 PROGRAM "
                                  "| vliw stride -'; GPU traces are for 'vliw access'");
    }
    r.profile->complete = !lines->cut_off;
    return lines->failed ? NULL : r.profile;
}
