/* --repack: a raw program's operations, scheduled and allocated again. */
#pragma once

#include "sched/raw/addresses.h"
#include "sched/repack/spread.h"
#include "sched/schedule/schedule.h"

typedef struct {
    ScheduleOptions schedule;
    uint32_t kept_words;        /* the scratch words from address 0 that must end as they did */
    bool balance;               /* move work to idle engines */
    const Seen *trusted;        /* by slot: addresses to rely on where that pays; or NULL */
    const uint64_t *executions; /* by bundle: where the effort should go; or NULL */
    const Claims *claims; /* the result need only be right for inputs that meet these; or NULL */
} RepackOptions;

typedef struct {
    const Program *program;
    uint64_t saved;         /* cycles, if the bundles run as often as `executions` says */
    uint32_t dead_ops;      /* slots that were dropped */
    uint32_t rigid_bundles; /* left as they are, since results or jumps are in flight */
    /* By block: its new length if some accesses kept their order only because they may alias, and
     * its search was not cut short; otherwise 0. NULL if all are 0. */
    uint32_t *may_alias_lengths;
    Spread spread;
    bool scratch_limited;
    bool trusted; /* some block relies on the trusted addresses, and is shorter for it */
} Repacked;

/* Whether the program is small enough to be re-packed again, merely to see what that gives. */
bool repack_is_quick(const Program *program);

/* Refuses a program with an indirect jump. */
bool can_repack(Arena *arena, const Program *program, Diags *diags);

/* No block of the result is longer than it was, and it has been verified. */
bool repack_program(Arena *arena, const Program *program, const RepackOptions *options,
                    Repacked *repacked, Diags *diags);

/* The cycles, stalls apart, by which `options->trusted` would shorten the re-pack `proven`, which
 * was made without them and has `may_alias_lengths`. */
uint64_t repack_trust_gain(Arena *arena, const Program *program, const RepackOptions *options,
                           const Repacked *proven);
