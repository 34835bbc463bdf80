/* From the words of a command line to its exit status: find the command, and run it. */
#include <string.h>
#include <sys/stat.h>

#include "sched/invoke/invocation.h"
#include "sim/support/source.h"

enum { NARROWEST = 60, WIDEST = 200 };

static bool is(const char *word, const char *other)
{
    return strcmp(word, other) == 0;
}

/* Anywhere but on a terminal, the width is fixed, so that the bytes are too. */
static Style choose_style(const Invocation *call)
{
    const char *when = flag_value(call, "color");
    bool terminal = !call->output_path && call->host->columns;
    Style style = PLAIN_STYLE;
    style.color = when && !is(when, "auto") ? is(when, "always") : terminal && call->host->color;
    if (terminal)
        style.width = MIN(MAX(call->host->columns, NARROWEST), WIDEST);
    return style;
}

/* Steps from the whole tool, or from a command with subcommands, into the one called `name`. */
static bool enter(Invocation *call, const char *name)
{
    ARRAY(const Command *) choices = {0};
    for (const RegistryEntry *e = registry; !call->command && (e->section || e->command); e++)
        if (e->command)
            PUSH(call->arena, &choices, e->command);
    for (const Command *const *c = call->command ? call->command->subcommands : NULL; c && *c; c++)
        PUSH(call->arena, &choices, *c);

    Strings names = {0};
    for (uint32_t i = 0; i < choices.count; i++) {
        if (is(choices.items[i]->name, name)) {
            call->command = choices.items[i];
            call->usage = arena_printf(call->arena, "%s %s", call->usage, name);
            return true;
        }
        PUSH(call->arena, &names, choices.items[i]->name);
    }
    if (name[0] == '-')
        return misuse(call, "a command must come before '%s'", name);
    misuse(call, "unknown command '%s'", name);
    if (!call->command && (strchr(name, '.') || bundled_find(name, ".vk")))
        return diag_remedy(call->diags, "did you mean 'vliw run %s'?", name);
    return diag_suggest(call->diags, name, names.items, names.count);
}

static bool check_arguments(Invocation *call)
{
    const Command *command = call->command;
    if (call->arguments.count > command->most_arguments) {
        const char *extra = call->arguments.items[command->most_arguments];
        misuse(call, "unexpected argument '%s'", extra);
        if (command_takes_job(command) && strchr(extra, '='))
            diag_remedy(call->diags, "did you mean '%s %s'?",
                        strcspn(extra, ".") < strcspn(extra, "=") ? "--set" : "-p", extra);
        else if (command_takes_job(command) && has_extension(extra, ".c"))
            diag_remedy(call->diags, "for a program of several C files, name their folder");
        return false;
    }
    if (call->arguments.count >= command->least_arguments)
        return true;
    misuse(call, "'%s' needs %s", call->usage, command->arguments);
    if (command->examples[0].line)
        diag_remedy(call->diags, "try 'vliw %s', or see '%s --help'", command->examples[0].line,
                    call->usage);
    return false;
}

static bool spares_inputs(Invocation *call)
{
    struct stat output, input;
    if (!call->output_path || !call->host->write || stat(call->output_path, &output) != 0 ||
        !S_ISREG(output.st_mode))
        return true;
    for (uint32_t i = 0; i < call->arguments.count; i++) {
        if (stat(call->arguments.items[i], &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino) {
            misuse(call, "-o would overwrite the input %s", call->arguments.items[i]);
            return diag_remedy(call->diags, "write to another file");
        }
    }
    return true;
}

bool choose_text_or_json(Invocation *call)
{
    static const struct {
        const char *extension, *writers;
    } others[] = {{".html", "report or sweep"},
                  {".svg", "dot or sweep"},
                  {".png", "dot"},
                  {".pdf", "dot"},
                  {".dot", "dot"},
                  {".csv", "sweep or check"},
                  {".vasm", "schedule"}};
    const char *path = call->output_path ? call->output_path : "";
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (has_extension(path, others[i].extension)) {
            misuse(call, "'%s' does not write %s files", call->usage, others[i].extension);
            return diag_remedy(call->diags, "use %s for that, or name a .txt or .json file",
                               others[i].writers);
        }
    }
    call->json |= has_extension(path, ".json");
    return true;
}

static bool asks_for_help(const char *word)
{
    return is(word, "--help") || is(word, "-h");
}

/* Starts the command line with what the program has set on its job, or with a finished run. */
static bool apply_presets(Invocation *call)
{
    bool takes_job = command_takes_job(call->command);
    if (call->viewed && !takes_job)
        return misuse(call, "'%s' is not a view of a run", call->usage);
    if (takes_job && call->presets.input_name)
        PUSH(call->arena, &call->arguments, call->presets.input_name);
    for (uint32_t i = 0; i < call->presets.flags.count; i++) {
        GivenFlag given = call->presets.flags.items[i];
        if (takes_job || is(given.flag->name, "limit"))
            PUSH(call->arena, &call->flags, given);
    }
    return true;
}

bool read_command_line(Invocation *call, Strings words)
{
    return apply_presets(call) && flags_parse(call, words.items, words.count) &&
           check_arguments(call) && flags_apply_limits(call);
}

static bool dispatch(Invocation *call, const char **words, uint32_t count)
{
    if (count && (is(words[0], "--version") || is(words[0], "-V"))) {
        text_puts(&call->out, "vliw " VLIW_VERSION "\n");
        return true;
    }
    bool help = count && is(words[0], "help");
    uint32_t at = help;
    while (at < count && !asks_for_help(words[at]) && (!call->command || !call->command->run))
        if (!enter(call, words[at++]))
            return false;
    for (uint32_t i = at; i < count && !is(words[i], "--"); i++)
        help |= asks_for_help(words[i]);

    call->style = choose_style(call);
    if (help || !call->command || !call->command->run) {
        write_help(call);
        if (!help)
            deliver_text(call, text_string(&call->out));
        return help;
    }
    if (!read_command_line(call, (Strings){.items = words + at, .count = count - at}))
        return false;
    const char *path = flag_value(call, "output");
    call->output_path = path && !is(path, "-") ? path : NULL;
    call->json = flag_given(call, "json");
    call->style = choose_style(call);
    return spares_inputs(call) && (call->command->has_formats || choose_text_or_json(call)) &&
           can_deliver(call, call->output_path) && call->command->run(call);
}

int invoke(Invocation *call, Strings words)
{
    call->command = NULL;
    call->usage = "vliw";
    return deliver_ending(call, dispatch(call, words.items, words.count));
}
