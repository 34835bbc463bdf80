/* Users' data for buffers, and comparing what a run left in them. */
#include <string.h>

#include "sched/job/stages.h"
#include "sched/job/tolerance.h"
#include "sim/program/buffer_range.h"
#include "sim/program/typed_words.h"
#include "sim/support/numbers.h"

static Location data_location(Arena *arena, const BufferData *data)
{
    Source file = {.name = data->file, .text = ""};
    return (Location){data->file ? COPY_ARRAY(arena, &file, 1) : NULL, 0, 0};
}

/* Words that a program gave, as opposed to a file. */
static bool check_unpacked(BufferRange range, const Words *words, Diags *diags)
{
    const Buffer *buffer = range.buffer;
    NumberFormat format = word_type_format(buffer->type);
    if (format.bits == 64 && words->count % 2)
        return diag_unreadable(diags, NOWHERE,
                               "each element of '%s' takes two words, but %u are given",
                               buffer->name, words->count);
    for (uint32_t i = 0; format.bits < 32 && i < words->count; i++) {
        int32_t value = (int32_t)words->items[i];
        if (value < number_least(format) || value > (int64_t)number_most(format))
            return diag_unreadable(diags, NOWHERE, "%d does not fit in %s, whose type is %s", value,
                                   element_name(diags->arena, buffer, range.first + i),
                                   word_type_name(buffer->type));
    }
    return true;
}

/* The data in the buffer's type, or NULL. Whoever opened its file has given the warnings. */
static const Words *typed_data(Arena *arena, const BufferData *data, BufferRange range,
                               Diags *diags)
{
    const Buffer *buffer = range.buffer;
    if (!data->source)
        return check_unpacked(range, &data->words, diags) ? &data->words : NULL;
    if ((buffer->type == TYPE_UINT || buffer->type == TYPE_INT) && data->words.count)
        return &data->words;
    Words *words = NEW(arena, Words);
    Diags *found = diags_new(arena);
    if (numbers_read_as(arena, data->source, word_type_format(buffer->type), words, found))
        return words;
    diags_append(diags, found);
    return NULL;
}

/* One entry of --in or --expect, checked against its buffer. */
typedef struct {
    BufferRange range;
    BufferPiece piece;
    uint32_t count; /* of the piece's elements */
    bool excerpt;   /* the data was as long as the whole buffer, and the piece is cut from it */
    Location at;
} MatchedData;

static bool check_count(Arena *arena, const MatchedData *m, Diags *diags)
{
    BufferRange range = m->range;
    if (m->count == range.count || (m->count < range.count && !range.closed))
        return true;
    diag_unreadable(diags, m->at, "%s for %s'%s', which holds %s",
                    counted(arena, m->count, "number"), range.indexed ? "" : "buffer ", range.name,
                    with_commas(arena, range.count));
    return diag_remedy(diags, "%s",
                       range.indexed
                           ? "a range includes both its ends, and A.. takes as many as there are"
                           : "shorten the file, or enlarge the buffer (a kernel's with -p)");
}

static bool match_data(Arena *arena, const Layout *layout, const BufferData *data, MatchedData *m,
                       Diags *diags)
{
    m->at = data_location(arena, data);
    if (!buffer_range_find(arena, layout, data->buffer, NOWHERE, &m->range, diags))
        return false;
    const Words *words = typed_data(arena, data, m->range, diags);
    if (!words)
        return false;
    m->piece = (BufferPiece){m->range.first, *words, NULL};
    m->count = unpacked_count(m->range.buffer->type, words);
    m->excerpt = m->count > m->range.count && m->count == buffer_elements(m->range.buffer);
    if (m->excerpt) {
        uint32_t each = words->count / m->count;
        m->count = m->range.count;
        m->piece.unpacked =
            (Words){words->items + (size_t)each * m->range.first, each * m->count, 0};
    }
    return check_count(arena, m, diags);
}

/* One for each entry of the list, or NULL. */
static MatchedData *match_list(Arena *arena, const Layout *layout, BufferDataList list,
                               Diags *diags)
{
    MatchedData *matches = NEW_ARRAY(arena, MatchedData, list.count + 1);
    bool *given = NEW_ARRAY(arena, bool, layout->buffers.count);
    for (uint32_t i = 0; i < list.count; i++) {
        MatchedData *m = &matches[i];
        if (!match_data(arena, layout, &list.items[i], m, diags))
            return NULL;
        bool *whole = &given[m->range.buffer - layout->buffers.items];
        if (*whole && !m->range.indexed) {
            diag_unreadable(diags, m->at, "buffer '%s' is given twice", m->range.name);
            return NULL;
        }
        *whole |= !m->range.indexed;
    }
    return matches;
}

/* Data without a range goes to the head of its buffer's list, so that the ranges win. */
static const BufferPiece *const *pieces_by_buffer(Arena *arena, const Layout *layout,
                                                  MatchedData *matches, uint32_t count)
{
    const BufferPiece **lists = NEW_ARRAY(arena, const BufferPiece *, layout->buffers.count);
    for (int indexed = 1; indexed >= 0; indexed--) {
        for (MatchedData *m = matches; m < matches + count; m++) {
            const BufferPiece **list = &lists[m->range.buffer - layout->buffers.items];
            if (m->range.indexed != indexed)
                continue;
            m->piece.next = *list;
            *list = &m->piece;
        }
    }
    return lists;
}

const BufferPiece *const *match_buffers(Arena *arena, const Layout *layout, BufferDataList list,
                                        Diags *diags)
{
    MatchedData *matches = match_list(arena, layout, list, diags);
    return matches ? pieces_by_buffer(arena, layout, matches, list.count) : NULL;
}

static void note_excerpt(const MatchedData *m, Diags *diags)
{
    if (m->excerpt)
        diag_note(diags, m->at, "the data is as long as all of '%s', so only its part %s is used",
                  m->range.buffer->name, m->range.name + strlen(m->range.buffer->name));
}

static bool ranges_overlap(const MatchedData *a, const MatchedData *b)
{
    return a->range.buffer == b->range.buffer && a->range.indexed && b->range.indexed &&
           MAX(a->range.first, b->range.first) <
               MIN(a->range.first + a->count, b->range.first + b->count);
}

static bool check_input(Arena *arena, const MatchedData *matches, const MatchedData *m,
                        Diags *diags)
{
    const Buffer *buffer = m->range.buffer;
    if (buffer->constant) {
        diag_unreadable(diags, m->at, "'%s' is constant, so no input can replace it", buffer->name);
        return diag_remedy(diags, "declare it without const, or make it a parameter");
    }
    for (const MatchedData *earlier = matches; earlier < m; earlier++)
        if (ranges_overlap(earlier, m))
            return diag_unreadable(diags, m->at, "the inputs '%s' and '%s' overlap",
                                   earlier->range.name, m->range.name);
    note_excerpt(m, diags);
    if (m->count < m->range.count)
        diag_note(diags, m->at, "the input fills only the first %s of the %s in '%s'",
                  with_commas(arena, m->count),
                  counted(arena, m->range.count, element_noun(buffer)), m->range.name);
    return true;
}

const BufferPiece *const *match_inputs(Arena *arena, const Layout *layout, BufferDataList inputs,
                                       Diags *diags)
{
    MatchedData *matches = match_list(arena, layout, inputs, diags);
    for (uint32_t i = 0; matches && i < inputs.count; i++)
        if (!check_input(arena, matches, &matches[i], diags))
            return NULL;
    return matches ? pieces_by_buffer(arena, layout, matches, inputs.count) : NULL;
}

bool compare_buffer(const Buffer *buffer, const State *state, const uint32_t *want, uint32_t count,
                    Comparison how, Diags *diags)
{
    WordType type = buffer->type;
    const uint32_t *got = buffer_range_words(
        diags->arena, state, (BufferRange){buffer, .first = how.first, .count = count});
    size_t words = ceil_div((uint64_t)count * element_bytes(type), sizeof *got);
    if (count == 0 || memcmp(got, want, words * sizeof *got) == 0)
        return true;
    uint32_t first = NONE, differing = 0;
    for (uint32_t i = count; i--;) {
        uint64_t a = element_get(type, got, i), b = element_get(type, want, i);
        double allowed =
            how.slack ? (double)as_float(*element_slack(how.slack, buffer, how.first + i)) : 0;
        if (a == b || (how.by_value && element_distance(type, a, b) <= allowed))
            continue;
        first = i;
        differing++;
    }
    if (differing == 0)
        return true;
    WordText is = typed_word_text(type, element_get(type, got, first));
    WordText should_be = typed_word_text(type, element_get(type, want, first));
    return diag_invalid(
        diags, how.at, "wrong result: %s is %s, but %s gives %s (%u of %s differ%s%s)",
        element_name(diags->arena, buffer, how.first + first), is.text, how.authority,
        should_be.text, differing, counted(diags->arena, count, element_noun(buffer)),
        differing == 1 ? "s" : "", how.slack ? " by more than the tolerance" : "");
}

bool check_buffer(const Buffer *buffer, const State *state, const uint32_t *want, uint32_t count,
                  const char *authority, Location at, Diags *diags)
{
    return compare_buffer(buffer, state, want, count,
                          (Comparison){.authority = authority, .at = at}, diags);
}

bool check_expected(Arena *arena, const Layout *layout, BufferDataList expected, const State *state,
                    Diags *diags)
{
    return check_expected_within(arena, layout, expected, state, NULL, diags);
}

bool check_expected_within(Arena *arena, const Layout *layout, BufferDataList expected,
                           const State *state, const State *slack, Diags *diags)
{
    const MatchedData *matches = match_list(arena, layout, expected, diags);
    if (!matches)
        return false;
    bool right = true;
    for (const MatchedData *m = matches; m < matches + expected.count; m++) {
        const Buffer *buffer = m->range.buffer;
        if (m->count == 0 && buffer->size)
            return diag_unreadable(diags, m->at, "no numbers to expect in '%s'", m->range.name);
        note_excerpt(m, diags);
        if (m->count < m->range.count)
            diag_note(diags, m->at, "only the first %u of the %s in '%s' are compared", m->count,
                      counted(arena, m->range.count, element_noun(buffer)), m->range.name);
        State *packed = state_new(arena, m->piece.unpacked.count, 0);
        buffer_fill(packed, &(Buffer){.type = buffer->type},
                    &(BufferPiece){.unpacked = m->piece.unpacked});
        Comparison how = {"--expect", m->at, .by_value = true, .slack = slack,
                          .first = m->range.first};
        right &= compare_buffer(buffer, state, packed->memory, m->count, how, diags);
    }
    return right;
}
