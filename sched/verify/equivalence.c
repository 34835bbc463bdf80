/* Translation validation (Pnueli, Siegel and Singerman, 1998), by induction over the matches. Both
 * sides of a match run symbolically, from a state in which the agreed words are equal and all
 * others may differ. They must leave equal the words that are agreed for whatever follows. A match
 * that crosses jumps must do so on each of its paths, which joint_paths.c follows. */
#include "sched/verify/equivalence.h"

#include "sched/verify/joint_paths.h"
#include "sched/verify/reject.h"
#include "sim/program/check.h"
#include "sim/program/jump_paths.h"
#include "sim/support/bits.h"

enum { END = NONE - 1 };

/* How a match is left. */
typedef struct {
    Words next;              /* matches, or END */
    uint32_t cycles, flight; /* how long it takes, and for how long results land after that */
    uint32_t inflow;         /* likewise, for the results that earlier matches leave in flight */
    bool verbatim;           /* both sides issue the same slots in the same cycles */
} MatchExit;

typedef struct {
    Arena *tmp;
    const Equivalence *claim;
    Map match_at;     /* from an original bundle */
    Map new_match_at; /* from a new bundle, for the matches that have some */
    Map bit_of;       /* from an address into `shared` */
    /* From an address into `samples`: what the original's earlier matches left there on the sample
     * inputs. So pointers that they set apart do not collide later. */
    Map sampled;
    ARRAY(Term) samples;
    MatchExit *exits;
    JumpPaths paths; /* of the original, if it has delay slots */
    bool by_bytes;
    bool *covered; /* by new bundle: it was run symbolically */
    uint32_t longest_latency;
    Map joins;              /* as in JointPaths */
    SampleClaims *promised; /* or NULL */

    uint32_t match; /* that is being checked */
    Terms *terms;
    Symbolic *runs[SIDES];
} EquivalenceChecker;

typedef struct {
    EquivalenceChecker *checker;
    unsigned side;
} CheckerSide;

static uint32_t end_of(const EquivalenceChecker *c, uint32_t match, unsigned side)
{
    return match + 1 < c->claim->match_count ? c->claim->matches[match + 1].first[side]
                                             : c->claim->programs[side]->bundles.count;
}

static bool is_agreed(const EquivalenceChecker *c, uint32_t match, uint32_t address)
{
    uint32_t bit = map_get(&c->bit_of, address);
    if (match == END)
        return address < c->claim->kept_words;
    const uint64_t *agreed = c->claim->matches[match].agreed;
    return agreed && bit != NONE && bitset_has(agreed, bit);
}

static uint32_t entry_term(void *context, uint32_t address)
{
    const CheckerSide *reader = context;
    const EquivalenceChecker *c = reader->checker;
    uint32_t known = map_get(&c->sampled, address);
    Term term = {.arbitrary = known == NONE || c->samples.items[known].arbitrary};
    for (unsigned s = 0; s < SAMPLES; s++)
        term.sample[s] = known == NONE ? sample_input(s, (1ULL << 32) + address)
                                       : c->samples.items[known].sample[s];
    const uint32_t key[] = {TERM_ENTRY, address,
                            is_agreed(c, c->match, address) ? SIDES : reader->side};
    return term_named(c->terms, key, COUNT_OF(key), term);
}

static void keep_samples(EquivalenceChecker *c, Symbolic *run)
{
    for (uint32_t i = 0; i < run->touched.count; i++) {
        *map_at(&c->sampled, run->touched.items[i]) = c->samples.count;
        uint32_t term = symbolic_word(run, run->touched.items[i]);
        PUSH(c->tmp, &c->samples, c->terms->list.items[term]);
    }
}

static uint32_t match_from(const EquivalenceChecker *c, uint32_t bundle)
{
    return bundle < c->claim->programs[OLD_SIDE]->bundles.count ? map_get(&c->match_at, bundle)
                                                                : END;
}

static bool starts_missing(const EquivalenceChecker *c, unsigned side)
{
    uint32_t first = c->claim->matches[c->match].first[side];
    return first < end_of(c, c->match, side) &&
           c->claim->programs[side]->bundles.items[first].missing;
}

/* The original's last jump in the match, or NULL. */
static const Slot *last_jump(const EquivalenceChecker *c)
{
    const Slot *jump = NULL;
    for (uint32_t b = end_of(c, c->match, OLD_SIDE);
         !jump && b > c->claim->matches[c->match].first[OLD_SIDE]; b--)
        jump = bundle_jump(c->claim->programs[OLD_SIDE], b - 1);
    return jump;
}

/* Control must leave an overlapped match at its end, and by a way that is known. */
static void find_overlapped_next(const EquivalenceChecker *c, Words *next)
{
    uint32_t last = end_of(c, c->match, OLD_SIDE) - 1;
    bool known = c->paths.bundles && !c->paths.indirect;
    for (uint32_t b = c->claim->matches[c->match].first[OLD_SIDE]; known && b < last; b++)
        known = !c->paths.bundles[b].turns;
    if (!known)
        PUSH(c->tmp, next, NONE);
    for (uint32_t i = 0; known && i < c->paths.bundles[last].next.count; i++)
        PUSH(c->tmp, next, match_from(c, c->paths.bundles[last].next.items[i]));
}

static void find_plain_next(const EquivalenceChecker *c, Words *next)
{
    const Slot *jump = last_jump(c);
    if (!jump || op_info[jump->op].source_count)
        PUSH(c->tmp, next, match_from(c, end_of(c, c->match, OLD_SIDE)));
    if (jump)
        PUSH(c->tmp, next,
             jump->op == OP_JUMP_INDIRECT ? NONE
             : jump->op == OP_HALT        ? END
                                          : match_from(c, jump->literal));
}

/* The successors, by the original's jumps. Returns whether the run can go on from there. */
static bool find_next(const EquivalenceChecker *c, MatchExit *out)
{
    if (starts_missing(c, OLD_SIDE))
        return false;
    if (c->claim->matches[c->match].overlapped)
        find_overlapped_next(c, &out->next);
    else
        find_plain_next(c, &out->next);
    bool goes_on = false;
    for (uint32_t i = 0; i < out->next.count; i++)
        goes_on |= out->next.items[i] != END;
    return goes_on;
}

static bool same_target(const EquivalenceChecker *c, const Slot *old, const Slot *new)
{
    if (old->op == OP_HALT)
        return true;
    uint32_t target = match_from(c, old->literal),
             end = c->claim->programs[NEW_SIDE]->bundles.count;
    return target != NONE && MIN(new->literal, end) ==
                                 (target == END ? end : c->claim->matches[target].first[NEW_SIDE]);
}

/* For two sides that have the same jumps in the same order. */
static bool same_targets(const EquivalenceChecker *c)
{
    const Match *match = &c->claim->matches[c->match];
    uint32_t at = match->first[NEW_SIDE];
    for (uint32_t b = match->first[OLD_SIDE]; b < end_of(c, c->match, OLD_SIDE); b++) {
        const Slot *old = bundle_jump(c->claim->programs[OLD_SIDE], b), *new = NULL;
        while (old && !new &&at < end_of(c, c->match, NEW_SIDE))
            new = bundle_jump(c->claim->programs[NEW_SIDE], at++);
        if (old && !(new &&same_target(c, old, new)))
            return false;
    }
    return true;
}

/* Whether the original's jump changes nothing, so that it may be dropped. */
static bool leads_to_next(const EquivalenceChecker *c, const Symbolic *old)
{
    uint32_t end = c->claim->programs[OLD_SIDE]->bundles.count;
    return op_is(old->jump->op, OPF_LITERAL) &&
           MIN(old->jump->literal, end) == end_of(c, c->match, OLD_SIDE);
}

static const char *control_fault(const EquivalenceChecker *c, const MatchExit *out)
{
    const Symbolic *old = c->runs[OLD_SIDE], *new = c->runs[NEW_SIDE];
    for (uint32_t i = 0; i < out->next.count; i++)
        if (out->next.items[i] == NONE ||
            (out->next.items[i] != END && !c->claim->matches[out->next.items[i]].agreed))
            return "a jump leads to bundles that were not checked";
    if (old->ends_early || new->ends_early ||
        starts_missing(c, OLD_SIDE) != starts_missing(c, NEW_SIDE))
        return "they do not run from start to end";
    if (old->ends_late || new->ends_late)
        return "a jump is in flight across their ends";
    if (c->claim->matches[c->match].overlapped)
        return out->verbatim && same_targets(c) ? NULL : "jumps overlap in them, but they differ";
    if (c->paths.bundles && c->paths.bundles[c->claim->matches[c->match].first[OLD_SIDE]].pending)
        return "a jump is in flight across their ends";
    if (!new->jump && (!old->jump || leads_to_next(c, old)))
        return NULL;
    if (!old->jump || !new->jump || old->jump->op != new->jump->op ||
        old->condition != new->condition)
        return "the jump or its condition differs";
    return same_target(c, old->jump, new->jump) ? NULL : "the jump leads elsewhere";
}

/* A word that `next` needs but that the two may leave different, or NONE. */
static uint32_t differing_word(EquivalenceChecker *c, uint32_t next)
{
    const Equivalence *claim = c->claim;
    for (unsigned side = 0; side < SIDES; side++) {
        for (uint32_t i = 0; i < c->runs[side]->touched.count; i++) {
            uint32_t address = c->runs[side]->touched.items[i];
            bool untracked = address < claim->kept_words && map_get(&c->bit_of, address) == NONE;
            if (untracked ||
                (is_agreed(c, next, address) && symbolic_word(c->runs[OLD_SIDE], address) !=
                                                    symbolic_word(c->runs[NEW_SIDE], address)))
                return address;
        }
    }
    const uint64_t *before = claim->matches[c->match].agreed;
    for (uint32_t bit = 0; bit < claim->shared.count; bit++) {
        uint32_t address = claim->shared.items[bit];
        bool wanted = next == END ? address < claim->kept_words
                                  : bitset_has(claim->matches[next].agreed, bit);
        if (wanted && !bitset_has(before, bit) &&
            map_get(&c->runs[OLD_SIDE]->scratch, address) == NONE)
            return address;
    }
    return NONE;
}

/* Whether the new side has a load or a division that the original has not made on this path. */
static bool risks_more(const EquivalenceChecker *c)
{
    const Words *old = &c->runs[OLD_SIDE]->may_fault, *new = &c->runs[NEW_SIDE]->may_fault;
    Arena *tmp = arena_child(c->tmp);
    uint64_t *risked = NEW_ARRAY(tmp, uint64_t, bitset_length(c->terms->list.count));
    for (uint32_t i = 0; i < old->count; i++)
        bitset_put(risked, old->items[i], true);
    bool more = false;
    for (uint32_t i = 0; i < new->count; i++)
        more |= !bitset_has(risked, new->items[i]);
    arena_free(tmp);
    return more;
}

static const char *work_fault(EquivalenceChecker *c, Words next)
{
    const Symbolic *old = c->runs[OLD_SIDE], *new = c->runs[NEW_SIDE];
    if (new->span > (uint64_t)old->span + c->claim->matches[c->match].extra_cycles)
        return "they take longer";
    if (risks_more(c))
        return "a load or a division finds something else";
    if (old->stores != new->stores)
        return "the stores differ";
    if (old->contents != new->contents)
        return "stores to one word land in another order";
    if (old->effects != new->effects)
        return "the output log, or memory at a pause, differs";
    for (uint32_t i = 0; i < next.count; i++) {
        uint32_t address = differing_word(c, next.items[i]);
        if (address != NONE)
            return arena_printf(c->tmp, "scratch word %u ends with another value", address);
    }
    return NULL;
}

static SymbolicSetup setup_for(Arena *arena, EquivalenceChecker *c, unsigned side)
{
    const Match *match = &c->claim->matches[c->match];
    if (c->promised)
        c->promised->first_bundle = match->first[OLD_SIDE];
    return (SymbolicSetup){.arena = arena,
                           .terms = c->terms,
                           .program = c->claim->programs[side],
                           .views = match->trusted ? 1 : VIEWS,
                           .on_entry = entry_term,
                           .context = COPY_ARRAY(arena, (&(CheckerSide){c, side}), 1),
                           .by_bytes = c->by_bytes,
                           .claims = c->promised,
                           .ignores_jumps = match->overlapped || match->crosses,
                           .covered = side == NEW_SIDE ? c->covered : NULL};
}

static Symbolic *run_match(Arena *arena, EquivalenceChecker *c, unsigned side, bool lands_all)
{
    SymbolicSetup setup = setup_for(arena, c, side);
    setup.lands_all = lands_all;
    return run_symbolically(setup, c->claim->matches[c->match].first[side],
                            end_of(c, c->match, side));
}

static const char *block_fault(Arena *arena, EquivalenceChecker *c)
{
    MatchExit *out = &c->exits[c->match];
    bool goes_on = find_next(c, out);
    const Symbolic *old = c->runs[OLD_SIDE] = run_match(arena, c, OLD_SIDE, !goes_on);
    const Symbolic *new = c->runs[NEW_SIDE] = run_match(arena, c, NEW_SIDE, !goes_on);
    out->cycles = old->cycles;
    out->flight = goes_on ? MAX(old->span - old->cycles, new->span - new->cycles) : 0;
    out->verbatim = old->reads == new->reads && old->cycles == new->cycles;
    if (!c->claim->matches[c->match].trusted)
        keep_samples(c, c->runs[OLD_SIDE]);
    const char *fault = control_fault(c, out);
    return fault ? fault : work_fault(c, out->next);
}

static uint32_t old_counterpart(void *context, uint32_t new_bundle)
{
    const EquivalenceChecker *c = context;
    if (new_bundle >= c->claim->programs[NEW_SIDE]->bundles.count)
        return c->claim->programs[OLD_SIDE]->bundles.count;
    uint32_t match = map_get(&c->new_match_at, new_bundle);
    return match == NONE || !c->claim->matches[match].agreed
               ? NONE
               : c->claim->matches[match].first[OLD_SIDE];
}

static const char *path_fault(void *context, uint32_t old_bundle)
{
    EquivalenceChecker *c = context;
    uint32_t next = match_from(c, old_bundle);
    return work_fault(c, (Words){&next, 1, 1});
}

/* Nothing is in flight when such a match is left, and changed_in_flight() sees to its entry. */
static const char *crossing_fault(Arena *arena, EquivalenceChecker *c)
{
    const Match *match = &c->claim->matches[c->match];
    if (c->paths.bundles && c->paths.bundles[match->first[OLD_SIDE]].pending)
        return "a jump is in flight across their ends";
    JointPaths paths = {.match = match,
                        .new_end = end_of(c, c->match, NEW_SIDE),
                        .longest_latency = c->longest_latency,
                        .all_joins = &c->joins,
                        .context = c,
                        .counterpart = old_counterpart,
                        .compare = path_fault};
    for (unsigned side = 0; side < SIDES; side++)
        paths.runs[side] = c->runs[side] =
            symbolic_start(setup_for(arena, c, side), c->longest_latency);
    return joint_paths_fault(arena, &paths);
}

/* Takes the samples through the match's old bundles, where its check has not. */
static void pass_samples(Arena *arena, EquivalenceChecker *c)
{
    SymbolicSetup setup = setup_for(arena, c, OLD_SIDE);
    setup.views = VIEWS;
    setup.lands_all = true;
    keep_samples(c, run_symbolically(setup, c->claim->matches[c->match].first[OLD_SIDE],
                                     end_of(c, c->match, OLD_SIDE)));
}

/* With `more`, other matches will be checked. */
static const char *match_fault(EquivalenceChecker *c, bool more)
{
    const Match *match = &c->claim->matches[c->match];
    Arena *arena = arena_child(c->tmp);
    Terms terms = {c->claim->programs[OLD_SIDE]->machine, .keys.map.arena = arena};
    c->terms = &terms;
    const char *fault = !match->agreed   ? NULL
                        : match->crosses ? crossing_fault(arena, c)
                                         : block_fault(arena, c);
    if (more && (!match->agreed || match->crosses || match->trusted))
        pass_samples(arena, c);
    c->terms = NULL;
    arena_free(arena);
    return fault;
}

/* Results that are in flight from one match into another are only right if neither has changed.
 * Returns one that has, or NONE. */
static uint32_t changed_in_flight(EquivalenceChecker *c)
{
    Words work = {0};
    for (uint32_t m = 0; m < c->claim->match_count; m++)
        if (c->exits[m].flight)
            PUSH(c->tmp, &work, m);
    while (work.count) {
        uint32_t m = work.items[--work.count];
        const MatchExit *out = &c->exits[m];
        if (!out->verbatim)
            return m;
        uint32_t outflow = MAX(out->flight, out->inflow - MIN(out->inflow, out->cycles));
        for (uint32_t i = 0; i < out->next.count; i++) {
            if (out->next.items[i] == END || outflow <= c->exits[out->next.items[i]].inflow)
                continue;
            c->exits[out->next.items[i]].inflow = outflow;
            PUSH(c->tmp, &work, out->next.items[i]);
        }
    }
    return NONE;
}

static const char *in_match(const EquivalenceChecker *c, uint32_t match, const char *fault)
{
    return arena_printf(c->tmp, "in the bundles from %u, re-packed from %u: %s",
                        c->claim->matches[match].first[OLD_SIDE],
                        c->claim->matches[match].first[NEW_SIDE], fault);
}

/* Whether the matches cut both programs into consecutive runs, from their first bundles on. */
static bool matches_partition(const EquivalenceChecker *c)
{
    const Equivalence *claim = c->claim;
    const Match *matches = claim->matches;
    if (claim->match_count == 0 || matches[0].first[OLD_SIDE] || matches[0].first[NEW_SIDE])
        return false;
    for (uint32_t m = 0; m < claim->match_count; m++) {
        bool has_old = matches[m].first[OLD_SIDE] < end_of(c, m, OLD_SIDE);
        if ((!has_old && claim->match_count > 1) ||
            matches[m].first[NEW_SIDE] > end_of(c, m, NEW_SIDE))
            return false;
    }
    return true;
}

static const char *coverage_fault(const EquivalenceChecker *c)
{
    for (uint32_t b = 0; b < c->claim->programs[NEW_SIDE]->bundles.count; b++)
        if (!c->covered[b])
            return arena_printf(c->tmp, "bundle %u of the re-pack was not checked", b);
    return NULL;
}

static const char *find_fault(EquivalenceChecker *c)
{
    const Equivalence *claim = c->claim;
    Diags *problems = diags_new(c->tmp);
    if (!program_check(c->tmp, claim->programs[NEW_SIDE], problems))
        return problems->list.items[0].message;
    if (!matches_partition(c))
        return "the blocks that were matched do not make up the two programs";
    if (!claim->matches[0].agreed)
        return "the first bundles were not checked";
    uint32_t last = 0; /* to be checked */
    for (uint32_t m = 0; m < claim->match_count; m++) {
        *map_at(&c->match_at, claim->matches[m].first[OLD_SIDE]) = m;
        if (claim->matches[m].first[NEW_SIDE] < end_of(c, m, NEW_SIDE))
            *map_at(&c->new_match_at, claim->matches[m].first[NEW_SIDE]) = m;
        MergedBranches merged = claim->matches[m].merged;
        for (uint32_t i = 0; i < merged.count; i++)
            *map_at(&c->joins, merged.items[i].jump) = merged.items[i].join;
        last = claim->matches[m].agreed ? m : last;
    }
    for (uint32_t bit = 0; bit < claim->shared.count; bit++)
        *map_at(&c->bit_of, claim->shared.items[bit]) = bit;
    for (; c->match <= last; c->match++) {
        const char *fault = match_fault(c, c->match < last);
        if (fault)
            return in_match(c, c->match, fault);
    }
    uint32_t changed = changed_in_flight(c);
    return changed == NONE ? coverage_fault(c)
                           : in_match(c, changed, "results are in flight across their ends");
}

static uint32_t longest_latency(const Program *program)
{
    uint32_t longest = 1;
    for (uint32_t i = 0; i < program->slots.count; i++)
        longest = MAX(longest, program->machine->ops[program->slots.items[i].op].latency);
    return longest;
}

bool verify_equivalence(Arena *arena, const Equivalence *claim, Diags *diags)
{
    Arena *tmp = arena_child(arena);
    EquivalenceChecker c = {tmp,
                            claim,
                            {.arena = tmp},
                            {.arena = tmp},
                            {.arena = tmp},
                            {.arena = tmp},
                            .joins.arena = tmp,
                            .exits = NEW_ARRAY(tmp, MatchExit, claim->match_count)};
    c.covered = NEW_ARRAY(tmp, bool, claim->programs[NEW_SIDE]->bundles.count);
    if (claim->programs[OLD_SIDE]->machine->delay_slots && claim->programs[OLD_SIDE]->bundles.count)
        c.paths = jump_paths(tmp, claim->programs[OLD_SIDE]);
    c.by_bytes = program_uses(claim->programs[OLD_SIDE], OPF_BYTES) ||
                 program_uses(claim->programs[NEW_SIDE], OPF_BYTES);
    c.longest_latency =
        MAX(longest_latency(claim->programs[OLD_SIDE]), longest_latency(claim->programs[NEW_SIDE]));
    c.promised = sample_claims_new(tmp, claim->promised, claim->programs[OLD_SIDE]);
    const char *fault = find_fault(&c);
    if (fault)
        verify_reject(diags, slot_location(claim->programs[OLD_SIDE], NULL), fault);
    arena_free(tmp);
    return !fault;
}
