/* --repack: a raw program's operations, scheduled and allocated again. */
#pragma once

#include "sched/raw/addresses.h"
#include "sched/repack/logged.h"
#include "sched/repack/spread.h"
#include "sched/schedule/schedule.h"
#include "sched/verify/equivalence.h"

typedef struct {
    ScheduleOptions schedule;
    uint32_t kept_words;        /* the scratch words from address 0 that must end as they did */
    bool balance;               /* move work to idle engines */
    const Seen *trusted;        /* by slot: addresses to rely on where that pays; or NULL */
    const uint64_t *executions; /* by bundle: where the effort should go; or NULL */
    const Claims *claims; /* the result need only be right for inputs that meet these; or NULL */
    bool always_trusts;   /* wherever it matters, which saves trying both ways */
} RepackOptions;

typedef struct {
    const Program *program;
    uint32_t dead_ops;      /* slots that were dropped */
    uint32_t rigid_bundles; /* left as they are, since results or jumps are in flight */
    uint32_t pipelined_loops;
    uint32_t extra_cycles; /* the most that one of those loses, if it ends after a few rounds */
    bool speculates;       /* it may run operations that the original would not have */
    bool may_alias;        /* some accesses that ran kept their order only because they may */
    Spread spread;
    bool scratch_limited;
    bool trusted;            /* some block relies on the trusted addresses, and is shorter for it */
    ScheduledRegions logged; /* see logged.h */
} Repacked;

/* Whether the program is small enough to be re-packed again, merely to see what that gives. */
bool repack_is_quick(const Program *program);

/* Refuses a program with an indirect jump. */
bool can_repack(Arena *arena, const Program *program, Diags *diags);

/* The result has been verified. No path through it is longer than it was, but for `extra_cycles`,
 * which are only risked where the run that `executions` counts gains by it. */
bool repack_program(Arena *arena, const Program *program, const RepackOptions *options,
                    Repacked *repacked, Diags *diags);

/* The same, but for the verification. The `claim` for that lives in `tmp`, and is not set if the
 * result is `program` itself. */
bool repack_unverified(Arena *arena, Arena *tmp, const Program *program,
                       const RepackOptions *options, Repacked *repacked, Equivalence *claim,
                       Diags *diags);
