#include "sched/graph/dot_readings.h"

#include "sched/graph/dot_doubts.h"
#include "sim/machine/aliases.h"
#include "sim/support/map.h"
#include "sim/support/text.h"

enum { MOST_SHOWN = 40, LONGEST_SHOWN = 64 };

typedef struct {
    Arena *arena, *tmp;
    const DotFile *file;
    const DotOperations *operations;
    const Machine *machine;
    Assumptions *assumed;
    Diags *diags;
} ReadingReport;

static bool is_assumed(const ReadingReport *r, const DotOperation *operation)
{
    return operation->meaning.basis != READ_EXACTLY &&
           !dot_given(r->file->nodes.items[operation->node].engine);
}

static void collect_readings(const ReadingReport *r)
{
    Interner seen = {.map.arena = r->tmp};
    for (uint32_t i = 0; i < r->operations->count; i++) {
        Meaning m = r->operations->items[i].meaning;
        if (!is_assumed(r, &r->operations->items[i]))
            continue;
        const char *word = m.word ? m.word : "";
        const char *key = arena_printf(r->tmp, "%u %u %s", m.basis, m.op, word);
        uint32_t index = intern_lower_case(&seen, key);
        if (index == r->assumed->readings.count)
            PUSH(r->arena, &r->assumed->readings,
                 (Reading){arena_strdup(r->arena, word), m.op, m.basis, 0});
        r->assumed->readings.items[index].nodes++;
    }
}

/* "'lshr' as shr (2), 'phi' as none (1)", or "" if nothing was read in this way. */
static const char *readings_text(const ReadingReport *r, ReadingBasis basis)
{
    Text text = {.arena = r->tmp};
    uint32_t count = 0;
    for (uint32_t i = 0; i < r->assumed->readings.count; i++) {
        Reading reading = r->assumed->readings.items[i];
        if (reading.basis != basis || count++ >= MOST_SHOWN)
            continue;
        const char *target = alias_target(r->machine, reading.op);
        text_puts(&text, count > 1 ? ", " : "");
        if (!*reading.word)
            text_puts(&text, "no name as ");
        else if (strcasecmp(reading.word, target) != 0)
            text_printf(&text, "'%.*s' as ", LONGEST_SHOWN, reading.word);
        text_printf(&text, "%s (%s)", target, with_commas(r->tmp, reading.nodes));
    }
    if (count > MOST_SHOWN)
        text_printf(&text, " and %s more", with_commas(r->tmp, count - MOST_SHOWN));
    return text_string(&text);
}

static void report_readings(const ReadingReport *r)
{
    static const char *const headings[] = {
        [READ_BY_WORD] = "operations are read from a word in a longer label or name",
        [READ_AS_LLVM] = "LLVM's operations are read as the machine's closest",
        [READ_BY_PATTERN] = "operations are read by the machine's patterns",
        [READ_BY_DEFAULT] = "unknown operations get the machine's default",
    };
    for (ReadingBasis basis = READ_BY_WORD; basis <= READ_BY_DEFAULT; basis++) {
        const char *text = readings_text(r, basis);
        if (*text)
            (basis == READ_BY_DEFAULT ? diag_warning : diag_note)(
                r->diags, (Location){r->file->source, 0, 0}, "%s: %s", headings[basis], text);
    }
}

/* Each of these gives a doubt about how a node is read, or NULL. */
typedef const char *Doubt(const ReadingReport *r, const DotOperation *operation);

static const char *has_rival(const ReadingReport *r, const DotOperation *operation)
{
    Meaning m = operation->meaning;
    return m.rival ? arena_printf(r->tmp, "is read as %s, but its label also says '%s'",
                                  alias_target(r->machine, m.op), m.rival)
                   : NULL;
}

static const char *has_idle_setting(const ReadingReport *r, const DotOperation *operation)
{
    const DotNode *node = &r->file->nodes.items[operation->node];
    const DotSetting *settings[] = {node->opcode, node->type,
                                    operation->setting == node->opcode ? node->label : node->type};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const DotSetting *s = settings[i];
        if (!dot_given(s) || s == operation->setting)
            continue;
        Meaning said = exact_meaning(r->machine, s->value);
        if (said.word ? said.op != operation->meaning.op : s == node->opcode)
            return arena_printf(r->tmp, "has the %s '%s', which is ignored for its %s", s->key,
                                s->value,
                                dot_given(node->engine) ? "engine"
                                : operation->setting    ? operation->setting->key
                                                        : "name");
    }
    return NULL;
}

static const char *hides_instructions(const ReadingReport *r, const DotOperation *operation)
{
    return pattern_matches("{pi-block\\nwith*", r->file->nodes.items[operation->node].label->value)
               ? "is read as one operation, but is a pi-block that hides several and their cycle"
               : NULL;
}

/* Returns whether any node is in doubt. */
static bool report_doubt(const ReadingReport *r, Doubt *doubt, const char *remedy)
{
    const DotOperation *first = NULL;
    uint32_t others = 0;
    for (uint32_t i = 0; i < r->operations->count; i++) {
        if (!doubt(r, &r->operations->items[i]))
            continue;
        others += first != NULL;
        first = first ? first : &r->operations->items[i];
    }
    if (!first)
        return false;
    diag_warning(r->diags, dot_operation_location(r->file, first), "node '%s' %s%s", first->name,
                 doubt(r, first), dot_more_like_it(r->tmp, others));
    diag_remedy(r->diags, "%s", remedy);
    return true;
}

void dot_report_readings(Arena *arena, const DotFile *file, const DotOperations *operations,
                         const Machine *machine, Assumptions *assumed, Diags *diags)
{
    ReadingReport r = {arena, arena_child(arena), file, operations, machine, assumed, diags};
    collect_readings(&r);
    report_readings(&r);
    report_doubt(&r, has_rival, "to choose, give it an op, or add a pattern to the aliases");
    report_doubt(&r, has_idle_setting, "if that is its operation, write it as op=NAME");
    assumed->hides_pi_blocks =
        report_doubt(&r, hides_instructions, "write the graph without -dot-ddg-only");
    arena_free(r.tmp);
}
