/* The flags that several commands share. Those of JOB_FLAGS are also the options of the C API. */
#include "sched/invoke/command.h"

static const Flag machine[] = {
    {"machine", 'm', "MACHINE", "a bundled machine or a YAML file (default: toy)", NULL},
    {"set", 0, "KEY=VALUE", "change a key of the machine: engines.load.slots=2", NULL},
    {"param", 'p', "NAME=VALUE", "set a parameter of the kernel", NULL},
    {0},
};
const FlagGroup machine_flags = {"Machine and parameters", machine};

static const Flag c[] = {
    {"entry", 0, "NAME", "the function to run (default: main, or the only one not static)", NULL},
    {"size", 0, "NAME=ELEMENTS", "give a pointer parameter a buffer; ELEMENTS may name a -p", NULL},
    {"define", 'D', "NAME[=VALUE]", "define a macro", NULL},
    {"include", 'I', "FOLDER", "look for headers in this folder too", NULL},
    {"double-as-float", 0, NULL, "compute double arithmetic in single precision", NULL},
    {0},
};
const FlagGroup c_flags = {"C", c};

static const Flag compile[] = {
    {"optimize", 'O', NULL, "rewrite the operations to suit the machine", NULL},
    {"fast-math", 0, NULL, "-O, which may also regroup and fuse float arithmetic", NULL},
    {"disable", 0, "REWRITE", "leave a rewrite out of -O", NULL},
    {"dump-after", 0, "STAGE", "print the code after a stage, a rewrite or all, to standard error",
     NULL},
    {"repack", 0, NULL, "schedule a raw program again", NULL},
    {"keep-scratch", 0, NULL, "with --repack: leave all of scratch as the original does", NULL},
    {"trust-addresses", 0, NULL, "with --repack: reorder accesses that do not meet in this run",
     NULL},
    {"fixed", 0, "A..B", "for --repack: these words of memory always start as given", NULL},
    {"region", 0, "A..B", "for --repack: an access that stays in these words always does", NULL},
    {"infer-distances", 0, NULL, "read a graph with cycles as a loop; back edges get distance 1",
     NULL},
    {"scheduler", 0, "NAME", "how to schedule (default: search)", "search|serial|list|exact"},
    {"no-pipeline", 0, NULL, "schedule loops, but let no iteration overlap the next", NULL},
    {"effort", 0, "N", "how hard search tries (default: 10)", NULL},
    {"time-limit", 0, "SECONDS",
     "settle for the best schedule by then (default: none; for exact, 10)", NULL},
    {"seed", 0, "N", "seed of the random inputs and of the search", NULL},
    {"jobs", 'j', "N", "threads for independent runs (default: every core)", NULL},
    {0},
};
const FlagGroup compile_flags = {"Scheduling", compile};

static const Flag input_data[] = {
    {"in", 0, "NAME=FILE", "fill a buffer, or NAME[A..B], from a JSON array or a list of numbers",
     NULL},
    {"names", 0, "FILE", "name a raw program's scratch words, from a JSON object", NULL},
    {"expect", 0, "NAME=FILE", "fail unless the buffer, or NAME[A..B], ends up with these numbers",
     NULL},
    {"values", 0, "FILE", "check compare slots against a JSON list of [KEY, VALUE] pairs", NULL},
    {0},
};
const FlagGroup input_data_flags = {"Data", input_data};

static const Flag output_data[] = {
    {"print", 0, "A,B", "show buffers, or ranges such as x[8..15], after the run", NULL},
    {"dump", 0, "NAME=FILE", "save a buffer, or NAME[A..B], after the run", NULL},
    {0},
};
const FlagGroup output_data_flags = {"Data", output_data};

static const Flag output[] = {
    {"json", 0, NULL, "report as JSON", NULL},
    {"output", 'o', "FILE", "write to a file", NULL},
    {0},
};
const FlagGroup output_flags = {"Output", output};

static const Flag general[] = {
    {"limit", 0, "NAME=N", "change a size limit; `vliw list limits` shows them", NULL},
    {"color", 0, "WHEN", "colour the text (default: on a terminal, unless NO_COLOR is set)",
     "auto|always|never"},
    {"help", 'h', NULL, "show this help", NULL},
    {0},
};
const FlagGroup general_flags = {"General", general};

const Command bare_job = {.name = "run",
                          .arguments = "INPUT",
                          .least_arguments = 1,
                          .most_arguments = 1,
                          .groups = {JOB_FLAGS}};

FlagGroups command_groups(Arena *arena, const Command *command)
{
    FlagGroups groups = {0};
    for (unsigned i = 0; i < MAX_FLAG_GROUPS && command->groups[i]; i++)
        PUSH(arena, &groups, command->groups[i]);
    PUSH(arena, &groups, &general_flags);
    return groups;
}

bool command_takes_job(const Command *command)
{
    for (unsigned i = 0; i < MAX_FLAG_GROUPS; i++)
        if (command->groups[i] == &machine_flags)
            return true;
    return false;
}
