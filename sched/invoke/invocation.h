/* One command being carried out: what was asked for, and where the answer goes. */
#pragma once

#include "sched/invoke/command.h"
#include "sched/invoke/monitor.h"
#include "sched/job/job.h"
#include "sched/views/terminal.h"
#include "sim/support/json_writer.h"

typedef struct {
    const Flag *flag;
    const char *value; /* "" for a switch */
} GivenFlag;

typedef ARRAY(GivenFlag) GivenFlags;

/* What a program set on its job before the call. It counts as the start of the command line. */
typedef struct {
    const char *input_name; /* the first argument, or NULL */
    const Source *input;    /* what that name stands for */
    GivenFlags flags;
    BufferDataList inputs;
} Presets;

/* What outlasts the call. It all lives in the arena of `said`. */
typedef struct {
    Diags *said;
    ARRAY(vliw_output) outputs; /* for a host without `write`: the report, the messages, files */
    Text messages;              /* the bytes of the second */
} Transcript;

/* A job that ran to its end. */
typedef struct {
    Job job;
    const Result *result;
} FinishedRun;

struct Invocation {
    Arena *arena;
    Diags *diags; /* those that have not been delivered yet */
    const vliw_host *host;
    Monitor *monitor;
    Transcript *transcript;
    Presets presets;
    const FinishedRun *viewed; /* takes the place of the command's own run; or NULL */
    FinishedRun finished;      /* the command's own run, if it made a whole one */

    const Command *command;
    const char *usage; /* how the command was called: "vliw gpu occupancy" */
    Strings arguments; /* those that are not flags; their number has been checked */
    GivenFlags flags;
    Control control; /* with --limit applied */

    Text out;                /* the report */
    Style style;             /* of the place where it goes */
    const char *output_path; /* -o, or NULL. A command that writes this file itself clears it */
    bool json;               /* --json */
    int status;              /* the least exit status, for a failure that the report explains */
    bool unread;             /* the report's reader has gone, which is no failure */
};

/* dispatch.c */

/* Carries out the words that follow "vliw", and delivers the report and the messages. Returns the
 * exit status. */
int invoke(Invocation *call, Strings words);

/* Reads the presets and then the words after the name of call->command, and applies the limits. */
bool read_command_line(Invocation *call, Strings words);

/* For a report that is text or JSON: -o FILE.json chooses JSON, and other formats are refused. */
bool choose_text_or_json(Invocation *call);

/* flags.c */

/* Reads the words after the command's name into `arguments` and `flags`. Later flags add to
 * earlier ones. */
bool flags_parse(Invocation *call, const char *const *words, uint32_t count);

/* The flag of `command` that is spelt "--name" or "-x", or NULL. */
const Flag *flag_find(Arena *arena, const Command *command, const char *spelling);

/* Appends a flag with its value. False if that is not one of its choices. */
bool flag_add(Invocation *call, const Flag *flag, const char *value);

/* Flags go by their long name without dashes. One that the command lacks is never given. */
bool flag_given(const Invocation *call, const char *flag);

/* The last value given, or NULL. */
const char *flag_value(const Invocation *call, const char *flag);

/* Every value given, in order. flag_list() also splits them at commas and drops repeats. */
Strings flag_values(const Invocation *call, const char *flag);
Strings flag_list(const Invocation *call, const char *flag);

/* These leave their results alone if the flag is absent, and return false after a bad value. */
bool flag_number(Invocation *call, const char *flag, uint64_t least, uint64_t most,
                 uint64_t *value);
bool flag_count(Invocation *call, const char *flag, uint32_t least, uint32_t most, uint32_t *value);
bool flag_real(Invocation *call, const char *flag, double least, double *value);

/* "A..B" with both ends included, "A..", "..B" or "A". */
bool flag_range(Invocation *call, const char *flag, uint64_t *first, uint64_t *last);

/* --jobs, or the number of cores. */
bool flag_threads(Invocation *call, unsigned *threads);

/* Splits a flag's "NAME=VALUE". */
bool flag_pair(Invocation *call, const char *flag, const char *text, const char **name,
               const char **value);

/* Applies --limit to the control. */
bool flags_apply_limits(Invocation *call);

/* Refuses any of `flags`, named as in "a|b|c", that was given; or any of JOB_FLAGS. */
bool refuse_flags(Invocation *call, const char *flags, const char *input_kind);
bool refuse_job_flags(Invocation *call, const char *input_kind);

/* Reports wrong usage and points to --help. Returns false. */
bool misuse(Invocation *call, const char *format, ...) PRINTF_LIKE(2);

/* deliver.c. Where one of these returns false, so must the command. */

/* A writer into `out`, inside the top-level object, with "version" written. End it with
 * json_end(). */
JsonWriter *report_json_begin(Invocation *call, unsigned indented_levels);

/* Refuses, before any long work, a path that plainly cannot be written. NULL is fine. */
bool can_deliver(Invocation *call, const char *path);

/* A whole file besides the report. */
bool deliver_file(Invocation *call, const char *path, const Text *content);

/* Text for standard error. */
void deliver_text(Invocation *call, const char *text);

/* Moves `diags` to standard error and the transcript. It does not touch the exit status. */
void deliver_diagnostics(Invocation *call, Diags *diags);

/* For long or interactive reports: the diagnostics so far, and then `out`, which may be emptied.
 * A report that goes to a file still appears only on success. */
bool deliver_so_far(Invocation *call);

/* Ends the call: the rest of the report if it `succeeded`, and then the diagnostics, which is
 * where the eye ends up. Returns the exit status. */
int deliver_ending(Invocation *call, bool succeeded);

/* help.c */

/* The help of call->command, or of the whole tool if that is NULL. */
void write_help(Invocation *call);
