/* What the fuzzing targets share. docs/limits.md says how to run them. */
#pragma once

#include "sched/job/job.h"

/* One input from the fuzzer. */
typedef struct {
    Arena *arena;
    Diags *diags;
    const uint8_t *bytes;
    size_t size;
    Control control; /* small limits, and a search that stops after a fixed amount of work */
    int calls_left;
} Case;

/* Crashes, showing the diagnostics, unless `ok`. */
void require(const Case *c, bool ok, const char *promise);

/* A reader either succeeds without errors, or fails and says why. Then forgets what it said. */
void require_explained(Case *c, bool succeeded);

/* The input as the text of a file, or NULL if it is not text. */
const Source *case_source(Case *c, const char *name);

/* A quick job. `choice` picks its scheduler, and the next bit whether it has -O, --repack or
 * --infer-distances. */
Job case_job(Case *c, const Source *input, size_t choice);

/* Runs a job, on `machine` unless that is NULL. A wrong result or a beaten bound is a crash. */
const Result *case_run(Case *c, const Job *job, const Machine *machine);

/* Writes every report of a result, and reads back those that can be read. */
void case_show(Case *c, const Result *result);

void require_json(Case *c, const Text *text);

void fuzz_compile(Case *c);
void fuzz_kernel(Case *c);
void fuzz_program(Case *c);
void fuzz_graph(Case *c);
void fuzz_ir(Case *c);
void fuzz_import(Case *c);
void fuzz_debugger(Case *c);
void fuzz_data(Case *c);
void fuzz_settings(Case *c);
void fuzz_traces(Case *c);
