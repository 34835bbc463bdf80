/* libvliw: schedule and simulate code for VLIW and SIMD machines.
 *
 * Describe a job, run it, and read the result; or hand it the words of any `vliw` command. The
 * library never prints or exits. A handle belongs to one thread at a time; separate handles may be
 * used from different threads at once. Strings and arrays that are passed in are copied. Those that
 * are returned last as long as their handle. */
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
    VLIW_NO_MEMORY = 3,
    VLIW_INTERRUPTED = 130 /* only after vliw_interrupt(); the command's exit status for Ctrl-C */
};

/* A thread with this much stack can run a kernel that recurses up to the default limit. */
enum { VLIW_STACK_BYTES = 64 << 20 };

const char *vliw_version(void);

/* Jobs */

/* NULL without memory. */
vliw_job *vliw_job_new(void);
void vliw_job_free(vliw_job *job);

/* A bundled machine's name or a YAML file. The default is the input's own, or else "toy". */
int vliw_load_machine(vliw_job *job, const char *name_or_path);

/* The input: a kernel, graph or program. It replaces any earlier one. `name` appears in messages,
 * and its extension (.vk, .c, .ll, .dot, .vasm, .json) tells the kind. A path may also be a
 * folder of C, or a .bc file. C is compiled by a child process, which reads headers from disk. */
int vliw_load(vliw_job *job, const char *name_or_path);
int vliw_load_text(vliw_job *job, const char *name, const char *text);

/* Or build a graph as the input. `op` is an operation or an alias of the machine. A latency of -1
 * is that of `from`. An edge with a distance makes the graph a loop body. */
int vliw_add_node(vliw_job *job, const char *name, const char *op);
int vliw_add_edge(vliw_job *job, const char *from, const char *to, int latency, unsigned distance);

/* As the flag of that name, of those that every command with an INPUT has: "machine", "set",
 * "param", "optimize", "repack", "scheduler", "effort", "seed", "time-limit", "limit" and so on.
 * A switch takes "0" or "1". A value replaces the earlier one, or for "KEY=VALUE" that of its key.
 * For C there are "entry", "size", "define", "double-as-float" and "include", whose values add up.
 * So do those of "fixed" and "region".
 */
int vliw_option(vliw_job *job, const char *name, const char *value);

/* Fills the start of a buffer before the run, in place of any earlier words for that name. Here and
 * in vliw_get_buffer(), a name may have a range of elements, ends included: "memory[8..15]". */
int vliw_input(vliw_job *job, const char *buffer, const uint32_t *words, size_t count);

/* Bytes that the job reads in place of a file: an input, a machine, data, a trace, a saved result.
 * `name` needs an extension or a form such as "<source>", and may then stand wherever a path may.
 */
int vliw_add_file(vliw_job *job, const char *name, const void *bytes, size_t size);

/* Called often during a search. Returning 0 makes it settle for the best schedule so far. */
typedef int (*vliw_progress)(void *context, const char *stage);
void vliw_on_progress(vliw_job *job, vliw_progress progress, void *context);

/* Compiles, schedules, verifies, simulates and checks. `*result` is NULL unless it succeeds. The
 * result does not depend on the job, which may be changed, run again or freed. */
int vliw_run(vliw_job *job, vliw_result **result);

/* Reads and checks a raw program, and re-packs it if asked, but does not run it. */
int vliw_prepare(vliw_job *job, vliw_result **program);

/* Simulates the raw program of an earlier result on the job's vliw_input() words, and analyses
 * nothing: `*result` has cycles, stall cycles and buffers. Either result may be freed first. */
int vliw_execute(vliw_job *job, const vliw_result *program, vliw_result **result);

/* Commands */

/* Does what `vliw WORDS...` does, and returns its exit status. For a command that takes an INPUT,
 * the job's input is the first argument, and its options and data come before the words' own.
 * `result` may be NULL. Otherwise it gets the command's run, if the command succeeded and made a
 * whole one, or else NULL. */
int vliw_command(vliw_job *job, const char *const *words, size_t count, vliw_result **result);

/* The same, but `result` takes the place of INPUT and its flags, and is not computed again. */
int vliw_view(vliw_job *job, const vliw_result *result, const char *const *words, size_t count);

/* vliw_run() and vliw_prepare(), with INPUT and options also as words: "add", "-m", "dsp". Like a
 * command, they refuse a flag that does not suit the input. They make no report, only messages. */
int vliw_run_words(vliw_job *job, const char *const *words, size_t count, vliw_result **result);
int vliw_prepare_words(vliw_job *job, const char *const *words, size_t count,
                       vliw_result **program);

typedef enum {
    VLIW_REPORT = 0,   /* what the command writes to standard output, or to the file of -o */
    VLIW_MESSAGES = 1, /* what it writes to standard error */
    VLIW_FILE = 2      /* a further file, such as that of --dump */
} vliw_channel;

/* It may grow at the end. */
typedef struct {
    vliw_channel channel;
    const char *path;  /* or NULL for a standard stream */
    const char *bytes; /* followed by a NUL */
    size_t size;
    /* For a host's `write`: the report goes on in another piece, unless the command fails. */
    int more;
} vliw_output;

/* What the latest command would have written, until the next call on the job. Index VLIW_REPORT
 * and VLIW_MESSAGES are there even if empty, and files follow. NULL past the last. */
const vliw_output *vliw_get_output(const vliw_job *job, size_t index);

/* Progress and interrupts */

typedef enum {
    VLIW_PHASE_OTHER = 0,
    VLIW_PHASE_RUN = 1,    /* compiling, scheduling, simulating and checking */
    VLIW_PHASE_ADVICE = 2, /* trying the changes that a report may advise */
    VLIW_PHASE_REPEAT = 3, /* counts seeded inputs */
    VLIW_PHASE_SWEEP = 4,  /* counts points */
    VLIW_PHASE_READ = 5,   /* reading a trace */
    VLIW_PHASE_DEBUG = 6   /* one command of the debugger */
} vliw_phase;

/* It lasts only for the call, and may grow at the end. */
typedef struct {
    vliw_phase phase;
    const char *stage;    /* in a few words */
    uint64_t done, total; /* 0 in a phase that counts nothing */
    double seconds;       /* since the phase began */
    size_t input_bytes;   /* of VLIW_PHASE_RUN */
} vliw_activity;

/* What Ctrl-C does to the command, for the call on `job` that is under way. Searches settle for
 * the best so far, and a sweep for its finished points. Work with no partial result gives up with
 * VLIW_INTERRUPTED within a moment, or at once after a second interrupt. Any thread, callback or
 * signal handler may call this. */
void vliw_interrupt(vliw_job *job);

/* The host */

/* What a program may supply in place of a process's streams and terminal. Any member but `size`
 * may be zero. Callbacks come on the calling thread, and may use the job only to interrupt it. */
typedef struct {
    size_t size; /* sizeof(vliw_host) */
    void *context;

    /* Takes each output as it comes, in place of vliw_get_output(). Returns 0 or an errno. EPIPE
     * ends the command quietly. `can_write` is asked about -o before any long work. */
    int (*write)(void *context, const vliw_output *output);
    int (*can_write)(void *context, const char *path);

    /* Told of each change of phase, and in between about every `progress_seconds`, if not 0. */
    void (*progress)(void *context, const vliw_activity *activity);
    double progress_seconds;

    /* Has Graphviz draw the DOT text `graph` as "svg", "png" or "pdf". Returns VLIW_OK with the
     * picture, VLIW_INVALID with Graphviz's complaint, or VLIW_UNREADABLE with the reason why it
     * did not run. The bytes must last until the next callback. */
    int (*draw)(void *context, const char *graph, const char *format, const char **bytes,
                size_t *size);

    /* The debugger's next command, until the next callback; or NULL after the last. */
    const char *(*read_line)(void *context, const char *prompt);

    uint32_t columns; /* of the terminal that shows the report; 0 if there is none */
    int color;        /* that terminal shows colours */
    int piped;        /* a command that is given no file may read standard input */
    int interactive;  /* a person types the debugger's commands */
} vliw_host;

/* The struct is copied. NULL takes the host away. */
int vliw_set_host(vliw_job *job, const vliw_host *host);

/* Diagnostics */

/* Later versions may add members at the end. */
typedef struct {
    int status;            /* VLIW_OK for a warning or a note */
    const char *file;      /* or NULL */
    uint32_t line, column; /* from 1, or 0 */
    const char *message;
    const char *remedy; /* or NULL */
    const char *text;   /* all of it, as the command prints it */
    int warning;        /* tells a warning from a note */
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
    VLIW_BOTTLENECK = 7, /* the index of the engine with the largest min_cycles */
    VLIW_SCRATCH_PEAK = 8,
    VLIW_MEMORY_WORDS = 9,
    VLIW_STALL_CYCLES = 10,
    VLIW_BUNDLES = 11,
    VLIW_BOTTLENECK_POOL = 12 /* the index of the pool that the key "bottleneck" names */
} vliw_figure;

uint64_t vliw_get_figure(const vliw_result *result, vliw_figure figure);

/* One of the three bounds in words. NULL for other figures. */
const char *vliw_get_reason(const vliw_result *result, vliw_figure bound);

/* The next five getters return NULL past the last item. Their structs may grow at the end. */
typedef struct {
    const char *name;
    uint32_t slots;
    uint64_t ops, overhead_ops, min_cycles;
    double utilization;
} vliw_engine;

const vliw_engine *vliw_get_engine(const vliw_result *result, size_t index);

typedef enum {
    VLIW_POOL_ENGINE = 0,
    VLIW_POOL_RESOURCE = 1, /* one of the machine's `resources`, or "issue" */
    VLIW_POOL_UNION = 2     /* engines among which some operations may choose, such as "L or S" */
} vliw_pool_kind;

/* Something that operations compete for. The engines come first, with their own indices. */
typedef struct {
    const char *name;
    vliw_pool_kind kind;
    uint32_t units;
    uint64_t ops, overhead_ops, min_cycles;
    double utilization;
} vliw_pool;

const vliw_pool *vliw_get_pool(const vliw_result *result, size_t index);

typedef struct {
    uint32_t part; /* as in vliw_operation */
    uint32_t line;
    uint32_t ii, lower_ii, resource_ii, recurrence_ii, stages;
    const char *file; /* that holds the line */
} vliw_loop;

const vliw_loop *vliw_get_loop(const vliw_result *result, size_t index);

typedef struct {
    const char *name; /* a graph's node or a kernel's variable; or NULL */
    const char *op;   /* NULL where a graph names only the engine */
    uint32_t engine;  /* the one that was chosen */
    uint32_t line;
    uint32_t part;    /* which block or loop body it is in; 0 without jumps */
    uint32_t cycle;   /* within that */
    const char *file; /* that holds the line */
} vliw_operation;

const vliw_operation *vliw_get_operation(const vliw_result *result, size_t index);

/* A word of VLIW_FLOAT holds the bits of an IEEE binary32 number. The later types come from C. In
 * vliw_input() and vliw_get_buffer(), an element of 8 or 16 bits takes a whole word, extended by
 * its sign or by zeros, and one of 64 bits takes two, the low one first. */
typedef enum {
    VLIW_UINT = 0,
    VLIW_INT = 1,
    VLIW_FLOAT = 2,
    VLIW_BOOL = 3,
    VLIW_UINT8 = 4,
    VLIW_INT8 = 5,
    VLIW_UINT16 = 6,
    VLIW_INT16 = 7,
    VLIW_UINT64 = 8,
    VLIW_INT64 = 9,
    VLIW_DOUBLE = 10
} vliw_type;

typedef struct {
    const char *name;
    vliw_type type;
    uint32_t size;    /* in elements */
    uint32_t columns; /* the elements in a row, or 0 if it has no rows */
} vliw_buffer_info;

const vliw_buffer_info *vliw_get_buffer_info(const vliw_result *result, size_t index);

/* NULL past the last. */
const char *vliw_get_buffer_name(const vliw_result *result, size_t index);

/* A buffer's words after the run, or NULL if there is no such buffer. `count` may be NULL. A temp,
 * which "optimize" may keep out of memory, is then worked out from the kernel on the first request.
 * What a C function returns is the buffer "return". */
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
    const char *file; /* that holds the line */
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
