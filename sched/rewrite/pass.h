/* What the rewrites share. Each is one pass, which reads code and writes a changed copy. */
#pragma once

#include "sched/ir/range.h"
#include "sched/rewrite/facts.h"
#include "sched/rewrite/rewrites.h"

/* The share of gathers that means all. It suits the Fibonacci search for the best share. */
enum { ALL_TABLES = 233 };

/* When the patterns of operations are looked for, and which matches are taken. */
typedef enum {
    SELECT_THRIFTILY, /* before and after the other rewrites, where work is saved */
    SELECT_EAGERLY,   /* also where the inner values stay for other readers */
    SELECT_LATE,      /* only once the other rewrites have had the plain operations */
} Selection;

/* The choices in which the candidates of -O differ. */
typedef struct {
    RewriteSet enabled;
    bool for_latency;  /* prefer short chains to few operations */
    uint32_t partials; /* how many partial results a long sum may keep at once */
    uint32_t reach;    /* balancing relieves engines this full, in percent of the fullest */
    uint32_t tables;   /* the share of suitable gathers that become selects, up to ALL_TABLES */
    uint32_t reuse;    /* the percent of scratch in which `carry` may keep earlier loads */
    bool by_timetable; /* balancing follows a rough schedule, and not the source order */
    Selection selection;
    /* Of the matches on vectors that the machine can do only on words, one in so many is taken,
     * lane by lane; or none for 0. */
    uint32_t by_lane_period;
    bool no_pipeline; /* the job's option, which all its candidates share */
} Tuning;

/* What the rewrites have done. */
typedef struct {
    uint32_t rewrites[REWRITE_COUNT];
    uint32_t found[OP_COUNT]; /* how often each operation has replaced its pattern */
} RewriteCounts;

typedef struct {
    Arena *arena; /* of the result */
    Arena *tmp;
    const Machine *machine;
    const Tuning *tuning;
    const Code *from;
    Code *to;
    Rebuild rebuild;
    const uint32_t *uses; /* of each old value */
    Words new_uses;       /* about how many each new value will have */
    uint32_t block_start; /* in the new code */
    uint32_t depth;       /* of loops */
    CodeRanges ranges;    /* of the new code */
    RewriteCounts counts;
} Pass;

typedef void PassFunction(Pass *pass);

#define AS_PASS_DECLARATION(id, pass, ...) PassFunction pass;
REWRITES(AS_PASS_DECLARATION)

/* Further passes of `promote`, `widen`, `pack`, and `own` and `idiom`. */
PassFunction rewrite_promote_stored, rewrite_widen_stores, rewrite_widen_bytes,
    rewrite_widen_build_vectors, rewrite_slp_build_vectors, rewrite_late_selection;

/* Tidy new code, or NULL if nothing changed. `counts` gets what the pass did. */
Code *pass_run(Arena *arena, PassFunction *function, const Code *code, const Tuning *tuning,
               RewriteCounts *counts);

static inline bool tuning_allows(const Tuning *tuning, RewriteId id)
{
    return tuning->enabled >> id & 1;
}

/* Whether chains of the scalar `op` may be regrouped. */
static inline bool may_regroup(const Tuning *tuning, Op op)
{
    return is_associative(op) ||
           ((op == OP_FADD || op == OP_FMUL) && tuning_allows(tuning, REWRITE_REGROUP_FLOATS));
}

static inline const Inst *old_inst(const Pass *pass, uint32_t id)
{
    return &pass->from->insts.items[id];
}

static inline Operand new_operand(const Pass *pass, uint32_t id, unsigned k)
{
    return rebuild_operand(&pass->rebuild, old_inst(pass, id)->operands[k]);
}

/* Old instruction `id` is copied, or else stands for `value` from now on. */
void pass_keep(Pass *pass, uint32_t id);
void pass_replace(Pass *pass, uint32_t id, Operand value);

/* Gives a PHI from code_phi() its `next`. */
void pass_close_phi(Pass *pass, Operand phi, Operand next);

/* Copies a BUILD_VECTOR, unless its words now form a vector by themselves. */
void pass_rebuild_vector(Pass *pass, uint32_t id);

/* Replaces a const, or a splat of a constant, by the constant. Lowering makes it again, once. */
bool pass_unmake_constant(Pass *pass, uint32_t id);

/* Arithmetic on words or on vectors alike. */
typedef struct {
    Op op; /* the scalar form */
    bool vector;
    Operand x[MAX_SOURCES];
} Expr;

static inline Op expr_op(Op scalar, bool vector)
{
    return vector ? op_vector_form(scalar) : scalar;
}

/* Where the sources commute. */
void put_constant_last(Expr *expr);

/* Old instruction `id` over new operands, a constant last. False unless it is plain arithmetic. */
bool pass_read(const Pass *pass, uint32_t id, Expr *expr);

/* Whether the new `operand` is the result of `op`, and from what. */
bool pass_match(const Pass *pass, Operand operand, Op op, Expr *expr);

/* Whether the new `operand` was made in this block and dies with its one reader. */
bool pass_is_sole(const Pass *pass, Operand operand);

/* Adds `expr` with the name and place of old instruction `like`. */
Operand pass_emit(Pass *pass, uint32_t like, Expr expr);

/* Combines the lanes of `vector` by the scalar `op`, in a balanced tree. */
Operand pass_emit_lane_tree(Pass *pass, uint32_t like, Op op, Operand vector);

/* Calls `change` for all plain arithmetic. If it returns true, `result` takes its place. */
typedef bool ExprChange(Pass *pass, uint32_t id, Expr expr, Operand *result);
void pass_each_expr(Pass *pass, RewriteId rewrite, ExprChange *change);

/* What `op` costs here: the largest share of a cycle that it takes of its engines or of a shared
 * resource, in 1024ths, and its latency. Both are huge if the machine lacks it. */
uint32_t pass_issue_cost(const Pass *pass, Op scalar, bool vector);
uint32_t pass_latency(const Pass *pass, Op scalar, bool vector);
