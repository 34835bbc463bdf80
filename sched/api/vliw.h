/* libvliw: schedule and simulate code for VLIW and SIMD machines.
 *
 * Describe a job, run it, and read the result. The library never prints or exits. A handle belongs
 * to one thread at a time; separate handles may be used from different threads at once. Strings and
 * arrays that are passed in are copied. Those that are returned last as long as their handle. */
#ifndef VLIW_H
#define VLIW_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

typedef struct vliw_job vliw_job;
typedef struct vliw_result vliw_result;

/* Every function that returns an int returns one of these. The first three are the command's exit
 * statuses. */
enum {
    VLIW_OK = 0,
    VLIW_INVALID = 1,    /* read, but invalid for the machine, faulting or wrong */
    VLIW_UNREADABLE = 2, /* wrong usage or unreadable input */
    VLIW_NO_MEMORY = 3
};

const char *vliw_version(void);

/* Jobs */

/* NULL without memory. */
vliw_job *vliw_job_new(void);
void vliw_job_free(vliw_job *job);

/* A bundled machine's name or a YAML file. The default is the input's own, or else "toy". */
int vliw_load_machine(vliw_job *job, const char *name_or_path);

/* The input: a kernel, graph or program. It replaces any earlier one. `name` appears in messages,
 * and its extension (.vk, .dot, .vasm, .json) tells the kind. */
int vliw_load(vliw_job *job, const char *name_or_path);
int vliw_load_text(vliw_job *job, const char *name, const char *text);

/* Or build a graph as the input. `op` is an operation or an alias of the machine. A latency of -1
 * is that of `from`. An edge with a distance makes the graph a loop body. */
int vliw_add_node(vliw_job *job, const char *name, const char *op);
int vliw_add_edge(vliw_job *job, const char *from, const char *to, int latency, unsigned distance);

/* As the command's flag of that name: "set", "param" and "limit" take "KEY=VALUE"; "scheduler",
 * "effort", "seed" and "time-limit" take their value; "optimize" and "repack" take "0" or "1". */
int vliw_option(vliw_job *job, const char *name, const char *value);

/* Fills the start of a buffer before the run, in place of any earlier words for it. */
int vliw_input(vliw_job *job, const char *buffer, const uint32_t *words, size_t count);

/* Called often during a search. Returning 0 makes it settle for the best schedule so far. */
typedef int (*vliw_progress)(void *context, const char *stage);
void vliw_on_progress(vliw_job *job, vliw_progress progress, void *context);

/* Compiles, schedules, verifies, simulates and checks. `*result` is NULL unless it succeeds. The
 * result does not depend on the job, which may be changed, run again or freed. */
int vliw_run(vliw_job *job, vliw_result **result);

/* Diagnostics */

/* Later versions may add members at the end. */
typedef struct {
    int status;            /* VLIW_OK for a warning or a note */
    const char *file;      /* or NULL */
    uint32_t line, column; /* from 1, or 0 */
    const char *message;
    const char *remedy; /* or NULL */
    const char *text;   /* all of it, as the command prints it */
} vliw_diagnostic;

/* The messages of the latest call on the job, until the next. NULL past the last. */
const vliw_diagnostic *vliw_get_diagnostic(const vliw_job *job, size_t index);

/* Results */

void vliw_result_free(vliw_result *result);

/* The meanings are those of the JSON keys with these names. */
typedef enum {
    VLIW_CYCLES = 0, /* for a loop graph, the II */
    VLIW_LOWER_BOUND = 1,
    VLIW_OPTIMAL = 2,
    VLIW_CHECKED = 3,
    VLIW_CRITICAL_PATH = 4,
    VLIW_RESOURCE_BOUND = 5,
    VLIW_TIGHT_BOUND = 6,
    VLIW_BOTTLENECK = 7, /* an engine's index */
    VLIW_SCRATCH_PEAK = 8,
    VLIW_MEMORY_WORDS = 9,
    VLIW_STALL_CYCLES = 10
} vliw_figure;

uint64_t vliw_get_figure(const vliw_result *result, vliw_figure figure);

/* One of the three bounds in words. NULL for other figures. */
const char *vliw_get_reason(const vliw_result *result, vliw_figure bound);

/* The next three getters return NULL past the last item. Their structs may grow at the end. */
typedef struct {
    const char *name;
    uint32_t slots;
    uint64_t ops, overhead_ops, min_cycles;
    double utilization;
} vliw_engine;

const vliw_engine *vliw_get_engine(const vliw_result *result, size_t index);

typedef struct {
    uint32_t part; /* as in vliw_operation */
    uint32_t line;
    uint32_t ii, lower_ii, resource_ii, recurrence_ii, stages;
} vliw_loop;

const vliw_loop *vliw_get_loop(const vliw_result *result, size_t index);

typedef struct {
    const char *name; /* a graph's node or a kernel's variable; or NULL */
    const char *op;   /* NULL where a graph names only the engine */
    uint32_t engine, line;
    uint32_t part;  /* which block or loop body it is in; 0 without jumps */
    uint32_t cycle; /* within that */
} vliw_operation;

const vliw_operation *vliw_get_operation(const vliw_result *result, size_t index);

/* A buffer's words after the run, or NULL if there is no such buffer. `count` may be NULL. */
const uint32_t *vliw_get_buffer(const vliw_result *result, const char *name, size_t *count);

/* Watching a run */

/* One executed operation. It lasts only for the call, and may grow at the end. */
typedef struct {
    uint64_t cycle;
    const char *op;
    const char *name; /* or NULL */
    uint32_t engine, line;
    const uint32_t *values; /* what it writes to scratch or memory */
    uint32_t value_count;
    const uint32_t *addresses; /* the words of memory that it touches */
    uint32_t address_count;
} vliw_event;

/* Returning 0 ends the run after this bundle. */
typedef int (*vliw_observer)(void *context, const vliw_event *event);

/* Replays the result's run. VLIW_UNREADABLE for a graph, which has nothing to run. */
int vliw_simulate(const vliw_result *result, vliw_observer observer, void *context);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
