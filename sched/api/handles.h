/* What is behind the handles of vliw.h. */
#pragma once

#include "sched/invoke/invocation.h"

struct vliw_job {
    Arena *arena;

    /* What the program has described. */
    Presets presets;
    Text graph;          /* statements in DOT, so that the one reader checks them */
    ARRAY(Source) files; /* from vliw_add_file(), and then one without a name */
    vliw_host host;
    Monitor monitor;

    /* What the latest call left. */
    Arena *latest;
    Transcript transcript;
    ARRAY(vliw_diagnostic) diagnostics;
};

struct vliw_result {
    Arena *arena;        /* a root, which holds this too */
    atomic_uint holders; /* the program, and the results that share parts of this one */
    vliw_result *shared; /* the result whose parts this one shares, or NULL */
    Control control;     /* the run's limits and files */
    FinishedRun run;
    CodeCache *code;     /* of a raw program, for vliw_execute(); or NULL */
    bool analysed;       /* unlike what vliw_prepare() and vliw_execute() give */
    const State *direct; /* what direct evaluation leaves, once a temp has been asked for */
    ARRAY(vliw_engine) engines;
    ARRAY(vliw_pool) pools;
    ARRAY(vliw_buffer_info) buffers;
    ARRAY(Words) unpacked; /* for each of those that has several elements in a word; or empty */
    ARRAY(vliw_loop) loops;
    ARRAY(vliw_operation) operations;
};

/* Begins a call on `job`: forgets the last one's messages, runs `work` under a guard, and makes
 * what it says in the transcript the job's diagnostics. Returns the status that those call for. */
int job_call(vliw_job *job, void (*work)(vliw_job *job, void *context), void *context);

/* An invocation in `arena` that has the job's host and files, and no flags or monitoring yet. */
Invocation *job_invocation(Arena *arena, vliw_job *job);

/* Whether neither argument is NULL. Otherwise the call is refused. */
bool all_given(vliw_job *job, const void *first, const void *second);

/* Sets an option whose value has been checked. */
void preset_flag(vliw_job *job, const Flag *flag, const char *value);

/* These fill in the arrays from the run: those of its buffers, and the others. */
void describe_buffers(vliw_result *handle);
void describe_result(vliw_result *handle);

/* arena_guard() in the default floating-point environment: rounding to nearest, with subnormals and
 * without traps. Threads that it starts inherit that. The caller's comes back, flags included. */
bool call_guarded(Arena *arena, void (*work)(void *context), void *context);
