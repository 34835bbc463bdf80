/* --help, from the tables of commands and flags. */
#include <string.h>

#include "sched/rewrite/rewrites.h"
#include "tools/cli/cli.h"

enum { NAME_WIDTH = 13, FLAG_WIDTH = 28 };

static void heading(Cli *cli, const char *title)
{
    text_puts(&cli->out, "\n");
    paint(&cli->out, cli->style, COLOR_BOLD, "%s", title);
    text_puts(&cli->out, "\n");
}

static void definition(Cli *cli, const char *term, unsigned width, const char *meaning)
{
    text_puts(&cli->out, "  ");
    paint(&cli->out, cli->style, COLOR_ACCENT, "%-*s ", (int)width - 3, term);
    write_wrapped(&cli->out, cli->style, width, meaning);
}

static void flag_help(Cli *cli, const Flag *flag)
{
    Text term = {.arena = cli->arena};
    if (flag->letter)
        text_printf(&term, "-%c, ", flag->letter);
    text_printf(&term, "%s--%s", flag->letter ? "" : "    ", flag->name);
    if (flag->value)
        text_printf(&term, " %s", flag->value);
    definition(cli, text_string(&term), FLAG_WIDTH,
               flag->choices ? arena_printf(cli->arena, "%s: %s", flag->choices, flag->help)
                             : flag->help);
}

static void examples(Cli *cli, const Example *list)
{
    for (unsigned i = 0; i < MAX_EXAMPLES && list[i].line; i++) {
        if (i == 0)
            heading(cli, "Examples");
        text_printf(&cli->out, "  vliw %s\n", list[i].line);
        if (list[i].meaning) {
            paint(&cli->out, cli->style, COLOR_FAINT, "      %s", list[i].meaning);
            text_puts(&cli->out, "\n");
        }
    }
}

static void command_help(Cli *cli, const Command *command)
{
    const char *arguments = command->subcommands ? "COMMAND" : command->arguments;
    paint(&cli->out, cli->style, COLOR_BOLD, "Usage:");
    text_printf(&cli->out, " %s %s%s[FLAGS]\n\n", cli->usage, arguments ? arguments : "",
                arguments && *arguments ? " " : "");
    write_wrapped(&cli->out, cli->style, 0, arena_printf(cli->arena, "%s.", command->summary));
    if (command->description) {
        text_puts(&cli->out, "\n");
        write_wrapped(&cli->out, cli->style, 0, command->description);
    }
    if (command->subcommands)
        heading(cli, "Commands");
    for (const Command *const *sub = command->subcommands; sub && *sub; sub++)
        definition(cli, (*sub)->name, NAME_WIDTH, (*sub)->summary);
    examples(cli, command->examples);

    FlagGroups groups = command_groups(cli->arena, command);
    bool rewrites = false;
    for (uint32_t g = 0; g < groups.count; g++) {
        if (g == 0 || strcmp(groups.items[g]->title, groups.items[g - 1]->title) != 0)
            heading(cli, groups.items[g]->title);
        for (const Flag *flag = groups.items[g]->flags; flag->name; flag++) {
            flag_help(cli, flag);
            rewrites |= strcmp(flag->name, "disable") == 0;
        }
    }
    if (rewrites)
        heading(cli, "Rewrites of -O");
    for (RewriteId id = 0; rewrites && id < REWRITE_COUNT; id++)
        definition(cli, rewrite_info[id].name, FLAG_WIDTH, rewrite_info[id].summary);
}

static void overview(Cli *cli)
{
    static const Example first_steps[MAX_EXAMPLES] = {
        {"run eytzinger", "cycles, bounds and what to attack next, for a bundled kernel"},
        {"sweep eytzinger cached=0..7", "find the best value of a parameter"},
        {"show add > mine.vk", "start a kernel of your own"},
    };
    paint(&cli->out, cli->style, COLOR_BOLD, "Usage:");
    text_puts(&cli->out, " vliw COMMAND [ARGUMENTS] [FLAGS]\n\n");
    write_wrapped(&cli->out, cli->style, 0,
                  "Schedules and simulates code for VLIW and SIMD machines: how fast is it, how "
                  "fast could it be, and what is in the way?");
    for (const RegistryEntry *entry = registry; entry->section || entry->command; entry++) {
        if (entry->command)
            definition(cli, entry->command->name, NAME_WIDTH, entry->command->summary);
        else if (entry[1].command)
            heading(cli, entry->section);
    }
    examples(cli, first_steps);
    text_puts(&cli->out, "\n'vliw COMMAND --help' explains a command, and 'vliw --version' "
                         "gives the version.\n");
}

void cli_help(Cli *cli)
{
    if (cli->command)
        command_help(cli, cli->command);
    else
        overview(cli);
}
