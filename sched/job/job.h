/* One request to the toolkit, and its result. Every report is a view of a Result. */
#pragma once

#include "sched/c/import.h"
#include "sched/driver/driver.h"
#include "sched/graph/assumptions.h"
#include "sched/ir/interpret.h"
#include "sim/program/claims.h"
#include "sim/run/simulate.h"

typedef enum { INPUT_KERNEL, INPUT_GRAPH, INPUT_PROGRAM } InputKind;

/* Words for a buffer, from a file that has been read. */
typedef struct {
    const char *buffer; /* its name, perhaps with a range */
    const char *file;   /* for messages */
    Words words;
    const Source *source; /* yet to be read, by the buffer's type; NULL if `words` are given */
} BufferData;

typedef ARRAY(BufferData) BufferDataList;

/* A job only reads what it points to, so threads may share its regions. */
typedef struct {
    const Source *input; /* from job_open() */
    const char *machine; /* a name or a file; NULL for the input's default */
    Strings settings;    /* --set */
    Strings params;      /* -p */
    COptions c;
    const Import
        *imported;        /* by a job that differs at most in its machine and scheduling; or NULL */
    CodeCache *code;      /* for job_execute(), of its program; or NULL */
    const Source *names;  /* --names, for a raw program's scratch words; or NULL */
    const Source *values; /* --values, for its compare slots; or NULL */
    BufferDataList inputs, expected;
    ScheduleOptions schedule; /* its control serves the whole job */
    uint64_t data_seed;
    bool infer_distances; /* of a graph's back edges */
    bool optimize;
    RewriteOptions rewrites;
    bool bounds_only;  /* stop early where bounds need no run: then there is no cycle count */
    bool prepare_only; /* stop before the run: the result has only its program and first state */
    bool run_optional; /* a raw program that has no memory image to work on need not run */
    bool no_advice;    /* nobody will ask what --trust-addresses would save */
    bool repack;
    bool keep_scratch;      /* the re-pack must leave all of scratch as the original does */
    bool trust_addresses;   /* it may rely on the addresses that the original touches in this run */
    Strings fixed, regions; /* --fixed and --region, as they were written */
    Dump *dump;             /* gets the stages of compiling a kernel, even if that fails; or NULL */
} Job;

/* What a run took of a pool. Without a schedule, only what no choice could move elsewhere. */
typedef struct {
    uint64_t ops, overhead_ops; /* executed */
    uint64_t busy;              /* cycles of its units, holds and overhead included */
    uint64_t min_cycles;        /* for the work alone, whichever engines are chosen */
} PoolTally;

/* Utilization: the share of the units that were taken over `cycles`. */
static inline double pool_use_share(const PoolTally *use, uint32_t units, uint64_t cycles)
{
    double room = (double)cycles * units;
    return room > 0 ? MIN(1, (double)use->busy / room) : 0;
}

/* What --repack did. */
typedef struct {
    uint64_t cycles_before; /* if the result has cycles */
    uint32_t dropped_ops;   /* slots that were dead */
    uint32_t rigid_bundles; /* left as they were, since results are in flight across a jump */
    uint32_t pipelined_loops;
    uint32_t extra_cycles; /* the most that one of those loses, if it ends after a few rounds */
    /* If it may run operations that the original would not have: how often each of the original's
     * bundles counts towards the bounds. Otherwise NULL. */
    const uint64_t *executions_before;
    bool kept_scratch;
    bool trusted;            /* some block relies on the addresses of this run */
    bool trust_unused;       /* that was allowed, but gained nothing */
    bool stalled;            /* it stalled more than it saved, so the original stands */
    uint64_t trust_saves;    /* at least so many cycles are lost to accesses that never met */
    ScheduledRegions logged; /* for --steps: see repack/logged.h */
} Repacking;

/* An `if` of the source that became a real branch, with all its copies. */
typedef struct {
    uint32_t line, column;
    uint64_t executions;
} RealBranch;

typedef struct {
    InputKind kind;
    const Source *source;
    const Machine *machine;
    Scheduler scheduler;
    bool no_pipeline; /* its loops' iterations were kept from overlapping */

    bool scheduled;  /* false for bounds alone. A loop graph has an II in place of cycles */
    uint64_t cycles; /* stalls included */
    uint64_t stall_cycles;
    Bounds bounds;
    uint64_t lower_bound;
    uint64_t steps; /* of work that it took: see budget.h */
    bool optimal, checked;
    bool cut_short;       /* a deadline or a cancellation stopped some search */
    bool timed_out;       /* and the deadline has passed, which need not be so for a share of it */
    bool has_reference;   /* the check included a reference block */
    bool scratch_limited; /* more scratch would have given a shorter schedule */
    Pools pools;          /* the engines, the shared resources, and then unions of engines */
    PoolTally engines[MAX_ENGINES];
    PoolTally *other_pools;       /* read through result_pool_use() */
    uint32_t bottleneck;          /* the first pool with the largest min_cycles */
    uint64_t op_counts[OP_COUNT]; /* executed, overhead included */
    uint32_t scratch_peak;
    uint64_t spills, reloads, copies, remats; /* executed overhead */
    ScheduledRegions regions;                 /* exactly one, without loops or jumps */

    /* Graphs. */
    Assumptions assumed;

    /* Kernels and programs. The states are NULL if nothing ran. */
    const Program *program;
    const State *before, *after;
    const uint64_t *executions; /* of each bundle */
    const Program *original;    /* what was read, if `program` is its re-pack */
    bool repacked;              /* a raw program that was scheduled again */
    Repacking repacking;
    uint64_t compared_values;                 /* the words that its compare slots found right */
    const struct MemoryAdvice *memory_advice; /* on a re-pack, or NULL */
    const Claims *claims;                     /* on the program that was read, or NULL */
    uint64_t dead_ops; /* that a raw program executed to no effect on memory or the log */

    /* Kernels. */
    const Kernel *kernel;
    const Compiled *compiled;
    Model model;
    LaneUse lanes;              /* issued is 0 without masks */
    ARRAY(RealBranch) branches; /* in source order */
    double tolerance;           /* within which --fast-math compared floats; 0 if they are equal */
    bool optimized;
    Optimization optimization;
    uint64_t balanced_bound; /* without -O: see balanced_bound() */
} Result;

static inline const PoolTally *result_pool_use(const Result *result, uint32_t pool)
{
    uint32_t engines = result->machine->engine_count;
    return pool < engines ? &result->engines[pool] : &result->other_pools[pool - engines];
}

/* What a node of the region's scheduled graph takes. Its first use is the slot. */
static inline const Alternative *region_alternative(const ScheduledRegion *region, uint32_t node)
{
    const SchedClass *class = node_class(region->graph, node);
    return &class->alternatives[class->count > 1 && region->choice ? region->choice[node] : 0];
}

/* The engine that was chosen for it. */
static inline uint32_t region_engine(const ScheduledRegion *region, uint32_t node)
{
    return region_alternative(region, node)->uses[0].resource;
}

/* A job with the default options and no input. */
Job job_default(void);

/* A bundled kernel or program by name, or else a file or a folder of C. */
const Source *job_open(Arena *arena, const char *name_or_path, const Control *control,
                       Diags *diags);

/* By its extension, or else by its content. */
InputKind input_kind(const Source *input);

/* Whether it is a kernel for the importer: C, or LLVM IR. */
bool input_is_c(const Source *input);

/* The whole pipeline. NULL if the input is unreadable, invalid, faults or gives a wrong result. */
Result *job_run(Arena *arena, const Job *job, Diags *diags);

/* The same for a kernel, on a machine that is already loaded. */
Result *job_run_kernel_on(Arena *arena, const Job *job, const Machine *machine, Diags *diags);

/* Runs a raw program that is already loaded on the job's inputs, and analyses nothing. */
Result *job_execute(Arena *arena, const Job *job, const Program *loaded, Diags *diags);

/* Whether its lines mean anything to the author. A JSON program is often all on one. */
bool result_has_lines(const Result *result);

/* Whether --no-pipeline has kept the iterations of some loop apart. */
bool result_forbids_overlap(const Result *result);

/* What no schedule of the region can beat with the job's options: an II, or else a length. */
uint32_t result_region_bound(const Result *result, const ScheduledRegion *region);

/* Where a loop starts: "line 12", or else "bundle 12". */
const char *loop_place(Arena *arena, const Result *result, const ScheduledRegion *region);

/* The quick bound if a resource had one more unit, or as it is for NONE. */
uint64_t result_bound_with_extra_slot(Arena *arena, const Result *result, uint32_t resource);
