/* Two steps remove most of an interpreter's cost.
 *
 * Ordering: within a bundle, a piece that reads a word goes before the one that writes it, so no
 * write needs a buffer. Only pieces that wait for each other, as in a swap, use a temporary.
 *
 * Grouping: each piece joins the first group of its kind that its dependences allow, across
 * bundles, so that one dispatch serves many. */
#include "sim/run/decode.h"

#include "sim/support/map.h"

/* Ordering is quadratic at worst, so a bundle with more pieces is left to the plain simulator. */
enum { MOST_PIECES = 256, TEMPORARY_WORDS = MOST_PIECES * WIDEST_PIECE };

typedef struct {
    uint32_t first, count;
} Range;

typedef struct {
    MicroOp op;
    uint32_t kind;
    Range reads[MAX_SOURCES], written; /* of tracked words */
    bool breakable;                    /* it may write a temporary in place of its destination */
} Piece;

typedef struct {
    uint32_t waiting_readers;       /* in this bundle */
    uint32_t reserved;              /* the latest pass in which a waiting piece was to write it */
    uint32_t last_write, last_read; /* groups, numbered through all blocks */
} WordUse;

struct Decoder {
    Arena *arena;
    const Program *program;
    Words words;
    Map constants;
    WordUse *uses; /* for all words before the constants */
    uint32_t temporaries, next_temporary, condition;
    uint32_t memory; /* one word that stands for all of memory */
    uint32_t pass;
    ARRAY(Piece) pieces; /* of this bundle, not yet placed */

    uint32_t first_group; /* the number of this block's first */
    ARRAY(MicroGroup) groups;
    Words groups_of[MICRO_KIND_COUNT];
    ARRAY(MicroOp) ops;
    Words op_groups;
};

Decoder *decoder_new(Arena *arena, const Program *program)
{
    Decoder *d = NEW(arena, Decoder);
    d->arena = d->constants.arena = arena;
    d->program = program;
    d->temporaries = (uint32_t)ceil_div(program->machine->scratch, WIDEST_PIECE) * WIDEST_PIECE;
    d->condition = d->temporaries + TEMPORARY_WORDS;
    d->memory = d->condition + 1;
    d->words.count = d->words.capacity = d->condition + WIDEST_PIECE;
    d->words.items = NEW_ARRAY(arena, uint32_t, d->words.count);
    d->uses = NEW_ARRAY(arena, WordUse, d->words.count);
    return d;
}

uint32_t *decoder_words(const Decoder *decoder)
{
    return decoder->words.items;
}

uint32_t decoder_condition_word(const Decoder *decoder)
{
    return decoder->condition;
}

static uint32_t slot_lanes(const Program *program, const Slot *slot)
{
    return op_is_vector(slot->op) ? program->machine->lanes : 1;
}

static uint32_t piece_width(const Slot *slot, uint32_t lanes_left)
{
    if (slot->op == OP_GATHER || slot->op == OP_SCATTER)
        return 1;
    return lanes_left >= WIDEST_PIECE ? WIDEST_PIECE : lanes_left >= 4 ? 4 : 1;
}

bool decodable(const Program *program, uint32_t bundle)
{
    uint32_t pieces = 0;
    EACH_SLOT (slot, program, bundle) {
        if (slot->op == OP_TRACE_WRITE)
            return false;
        for (uint32_t left = slot_lanes(program, slot); left; left -= piece_width(slot, left))
            pieces++;
    }
    return pieces <= MOST_PIECES && !program->bundles.items[bundle].missing;
}

static uint32_t constant_word(Decoder *d, uint32_t value)
{
    uint32_t *word = map_at(&d->constants, value);
    if (*word == NONE) {
        *word = d->words.count;
        for (unsigned lane = 0; lane < WIDEST_PIECE; lane++)
            PUSH(d->arena, &d->words, value);
    }
    return *word;
}

static uint32_t read_source(Decoder *d, Piece *piece, const Slot *slot, unsigned k, Range lanes)
{
    if (slot_is_constant(slot, k))
        return constant_word(d, slot->source[k]);
    bool vector = op_info[slot->op].sources[k] == 'v';
    piece->reads[k] =
        vector ? (Range){slot->source[k] + lanes.first, lanes.count} : (Range){slot->source[k], 1};
    return piece->reads[k].first;
}

static Piece slot_piece(Decoder *d, const Slot *slot, Range lanes)
{
    Op op = slot->op == OP_SPLAT ? OP_SPLAT : op_scalar_form(slot->op);
    Piece piece = {.written = {slot->dest + lanes.first, lanes.count}, .breakable = true};
    uint32_t sources[MAX_SOURCES] = {0};
    for (unsigned k = 0; k < op_info[slot->op].source_count; k++)
        sources[k] = read_source(d, &piece, slot, k, lanes);
    piece.op = (MicroOp){piece.written.first, sources[0], sources[1], sources[2]};

    if (op_is(op, OPF_MEMORY)) {
        piece.op.b = slot->literal;
        piece.op.c = op_info[slot->op].sources[0] == 'v' ? 0 : lanes.first;
        op = op_is(op, OPF_LOADS) ? OP_LOAD : OP_STORE;
    }
    if (op == OP_LOAD) {
        piece.reads[1] = (Range){d->memory, 1};
    } else if (op == OP_STORE) {
        piece.op.dest = sources[1];
        piece.written = (Range){d->memory, 1};
        piece.breakable = false;
    } else if (op == OP_CONST || op == OP_COREID) {
        piece.op.a = constant_word(d, op == OP_CONST ? slot->literal : 0);
        op = OP_CONST;
    } else if (op == OP_ADD_IMM) {
        piece.op.b = constant_word(d, slot->literal);
        op = OP_ADD;
    } else if (op_is(op, OPF_JUMPS)) {
        piece.op.dest = piece.written.first = d->condition;
        op = OP_CONST;
    }
    piece.kind = MICRO_KIND(op, lanes.count);
    return piece;
}

/* The first group of `kind` from number `earliest` on. It may be a new one. */
static uint32_t find_group(Decoder *d, uint32_t kind, uint32_t earliest)
{
    Words *candidates = &d->groups_of[kind];
    uint32_t low = 0, high = candidates->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (candidates->items[middle] < earliest)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == candidates->count) {
        PUSH(d->arena, candidates, d->first_group + d->groups.count);
        PUSH(d->arena, &d->groups, (MicroGroup){kind, 0});
    }
    return candidates->items[low];
}

#define EACH_USE(use, d, range)                                                      \
    for (WordUse *use = (d)->uses + (range).first, *use##_end = use + (range).count; \
         use != use##_end; use++)

/* A group runs in order, so a piece may join the group of one that it depends on. */
static void place(Decoder *d, const Piece *piece)
{
    uint32_t earliest = 0;
    for (unsigned k = 0; k < MAX_SOURCES; k++)
        EACH_USE (use, d, piece->reads[k])
            earliest = MAX(earliest, use->last_write);
    EACH_USE (use, d, piece->written)
        earliest = MAX(earliest, MAX(use->last_write, use->last_read));

    uint32_t group = find_group(d, piece->kind, earliest);
    for (unsigned k = 0; k < MAX_SOURCES; k++)
        EACH_USE (use, d, piece->reads[k])
            use->last_read = MAX(use->last_read, group);
    EACH_USE (use, d, piece->written)
        use->last_write = group;
    d->groups.items[group - d->first_group].count++;
    PUSH(d->arena, &d->ops, piece->op);
    PUSH(d->arena, &d->op_groups, group - d->first_group);
}

static void count_reads(Decoder *d, const Piece *piece, int change)
{
    for (unsigned k = 0; k < MAX_SOURCES; k++)
        EACH_USE (use, d, piece->reads[k])
            use->waiting_readers += (uint32_t)change;
}

/* Unless another piece has yet to read its destination, or an earlier one has yet to write it. */
static bool try_to_place(Decoder *d, const Piece *piece)
{
    bool free = true;
    count_reads(d, piece, -1);
    EACH_USE (use, d, piece->written)
        free &= use->waiting_readers == 0 && use->reserved != d->pass;
    if (free) {
        place(d, piece);
        return true;
    }
    count_reads(d, piece, 1);
    EACH_USE (use, d, piece->written)
        use->reserved = d->pass;
    return false;
}

/* Runs one of the waiting pieces into a temporary, and leaves a copy in its place. */
static void break_deadlock(Decoder *d)
{
    Piece *piece = d->pieces.items;
    while (!piece->breakable)
        piece++;
    Range temporary = {d->temporaries + d->next_temporary, piece->written.count};
    d->next_temporary = (d->next_temporary + WIDEST_PIECE) % TEMPORARY_WORDS;
    Piece copy = {.op = {.dest = piece->op.dest, .a = temporary.first},
                  .kind = MICRO_KIND(OP_CONST, temporary.count),
                  .reads = {temporary},
                  .written = piece->written};
    piece->op.dest = temporary.first;
    piece->written = temporary;
    place(d, piece);
    count_reads(d, piece, -1);
    *piece = copy;
    count_reads(d, piece, 1);
}

static void decode_bundle(Decoder *d, uint32_t bundle)
{
    EACH_SLOT (slot, d->program, bundle) {
        if (!op_info[slot->op].result && !op_info[slot->op].source_count)
            continue;
        uint32_t count = slot_lanes(d->program, slot);
        for (Range lanes = {0, 0}; lanes.first < count; lanes.first += lanes.count) {
            lanes.count = piece_width(slot, count - lanes.first);
            Piece piece = slot_piece(d, slot, lanes);
            count_reads(d, &piece, 1);
            PUSH(d->arena, &d->pieces, piece);
        }
    }
    while (d->pieces.count) {
        uint32_t waiting = 0;
        d->pass++;
        for (uint32_t i = 0; i < d->pieces.count; i++)
            if (!try_to_place(d, &d->pieces.items[i]))
                d->pieces.items[waiting++] = d->pieces.items[i];
        if (waiting == d->pieces.count)
            break_deadlock(d);
        d->pieces.count = waiting;
    }
}

MicroCode decode(Decoder *d, uint32_t first, uint32_t end)
{
    d->first_group += d->groups.count;
    d->groups.count = d->ops.count = d->op_groups.count = 0;
    for (uint32_t kind = 0; kind < MICRO_KIND_COUNT; kind++)
        d->groups_of[kind].count = 0;
    for (uint32_t bundle = first; bundle < end; bundle++)
        decode_bundle(d, bundle);

    MicroOp *ops = NEW_ARRAY(d->arena, MicroOp, d->ops.count);
    MicroGroup *groups = COPY_ARRAY(d->arena, d->groups.items, d->groups.count);
    for (uint32_t g = 0, start = 0; g < d->groups.count; start += groups[g++].count)
        d->groups.items[g].count = start; /* from here on, where its next piece goes */
    for (uint32_t i = 0; i < d->ops.count; i++)
        ops[d->groups.items[d->op_groups.items[i]].count++] = d->ops.items[i];
    return (MicroCode){ops, groups, d->ops.count, d->groups.count};
}
