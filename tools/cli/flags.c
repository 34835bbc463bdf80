/* Reading flags by their tables, and their values by kind. */
#include <inttypes.h>
#include <string.h>

#include "sim/support/map.h"
#include "sim/support/numbers.h"
#include "tools/cli/cli.h"
#include "tools/cli/parallel.h"

enum { MOST_JOBS = 1024 };

bool cli_misuse(Cli *cli, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    diag_vadd(cli->diags, DIAG_UNREADABLE, NOWHERE, format, args);
    va_end(args);
    return diag_remedy(cli->diags, "see '%s --help'", cli->usage);
}

static Strings split(Arena *arena, const char *text, const char *separators)
{
    Strings parts = {0};
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        PUSH(arena, &parts, arena_strndup(arena, text, length));
        text += length;
    }
    return parts;
}

/* `spelling` is "--name" or "-x". */
static const Flag *find_flag(Arena *arena, const Command *command, const char *spelling)
{
    FlagGroups groups = command_groups(arena, command);
    for (uint32_t g = 0; g < groups.count; g++)
        for (const Flag *flag = groups.items[g]->flags; flag->name; flag++)
            if (spelling[1] == '-' ? strcmp(spelling + 2, flag->name) == 0
                                   : spelling[1] == flag->letter && !spelling[2])
                return flag;
    return NULL;
}

static bool refuse_flag(Cli *cli, const char *spelling)
{
    Text others = {.arena = cli->arena};
    for (const RegistryEntry *entry = registry; entry->section || entry->command; entry++)
        if (entry->command && find_flag(cli->arena, entry->command, spelling))
            text_printf(&others, "%s%s", others.size ? ", " : "", entry->command->name);
    if (others.size) {
        cli_misuse(cli, "%s does not apply to '%s'", spelling, cli->usage);
        return diag_remedy(cli->diags, "it belongs to: %s", text_string(&others));
    }
    Strings names = {0};
    FlagGroups groups = command_groups(cli->arena, cli->command);
    for (uint32_t g = 0; g < groups.count; g++)
        for (const Flag *flag = groups.items[g]->flags; flag->name; flag++)
            PUSH(cli->arena, &names, arena_printf(cli->arena, "--%s", flag->name));
    cli_misuse(cli, "unknown flag '%s'", spelling);
    return diag_suggest(cli->diags, spelling, names.items, names.count);
}

static bool check_choice(Cli *cli, const Flag *flag, const char *value)
{
    Strings choices = split(cli->arena, flag->choices, "|");
    for (uint32_t i = 0; i < choices.count; i++)
        if (strcmp(choices.items[i], value) == 0)
            return true;
    cli_misuse(cli, "'%s' is not a choice for --%s", value, flag->name);
    return diag_suggest(cli->diags, value, choices.items, choices.count);
}

/* Reads the flag at words[*at], and steps over its value if that is the next word. */
static bool parse_flag(Cli *cli, char *const *words, uint32_t count, uint32_t *at)
{
    const char *word = words[*at];
    const char *spelling = arena_strndup(cli->arena, word, strcspn(word, "="));
    if (word[1] != '-' && strlen(spelling) > 2) {
        /* "-mtoy" is a letter with its value, but "-machine" has lost a dash. */
        const char *meant = arena_printf(cli->arena, "-%s", spelling);
        const char *letter = arena_strndup(cli->arena, word, 2);
        if (find_flag(cli->arena, cli->command, meant))
            return refuse_flag(cli, spelling);
        spelling = find_flag(cli->arena, cli->command, letter) ? letter : spelling;
    }
    const Flag *flag = find_flag(cli->arena, cli->command, spelling);
    if (!flag)
        return refuse_flag(cli, spelling);

    const char *rest = word + strlen(spelling), *value = rest + (*rest == '=');
    if (!flag->value && *rest)
        return cli_misuse(cli, "%s takes no value, but was given '%s'", spelling, value);
    if (flag->value && !*rest && *at + 1 < count && strncmp(words[*at + 1], "--", 2) != 0)
        value = words[++*at];
    if (flag->value && !*value)
        return cli_misuse(cli, "%s needs a value: %s %s", spelling, spelling, flag->value);
    PUSH(cli->arena, &cli->flags, (GivenFlag){flag, value});
    return !flag->choices || check_choice(cli, flag, value);
}

bool cli_parse(Cli *cli, char *const *words, uint32_t count)
{
    bool flags_over = false;
    for (uint32_t i = 0; i < count; i++) {
        if (flags_over || words[i][0] != '-' || !words[i][1])
            PUSH(cli->arena, &cli->arguments, words[i]);
        else if (strcmp(words[i], "--") == 0)
            flags_over = true;
        else if (!parse_flag(cli, words, count, &i))
            return false;
    }
    return true;
}

Strings cli_values(const Cli *cli, const char *flag)
{
    Strings values = {0};
    for (uint32_t i = 0; i < cli->flags.count; i++)
        if (strcmp(cli->flags.items[i].flag->name, flag) == 0)
            PUSH(cli->arena, &values, cli->flags.items[i].value);
    return values;
}

const char *cli_value(const Cli *cli, const char *flag)
{
    Strings values = cli_values(cli, flag);
    return values.count ? LAST(&values) : NULL;
}

bool cli_given(const Cli *cli, const char *flag)
{
    return cli_value(cli, flag) != NULL;
}

Strings cli_list(const Cli *cli, const char *flag)
{
    Strings values = cli_values(cli, flag);
    Text joined = {.arena = cli->arena};
    for (uint32_t i = 0; i < values.count; i++)
        text_printf(&joined, "%s,", values.items[i]);
    Strings all = split(cli->arena, text_string(&joined), ", "), distinct = {0};
    Interner seen = {.map.arena = cli->arena};
    for (uint32_t i = 0; i < all.count; i++)
        if (intern(&seen, all.items[i], strlen(all.items[i])) == distinct.count)
            PUSH(cli->arena, &distinct, all.items[i]);
    return distinct;
}

static bool check_number(Cli *cli, const char *flag, const char *text, uint64_t least,
                         uint64_t most, uint64_t *value)
{
    if (parse_unsigned(text, strlen(text), value) && *value >= least && *value <= most)
        return true;
    const char *end =
        most >= INT64_MAX ? "up" : arena_printf(cli->arena, "to %s", with_commas(cli->arena, most));
    return cli_misuse(cli, "--%s takes a whole number from %" PRIu64 " %s, not '%s'", flag, least,
                      end, text);
}

bool cli_number(Cli *cli, const char *flag, uint64_t least, uint64_t most, uint64_t *value)
{
    const char *text = cli_value(cli, flag);
    return !text || check_number(cli, flag, text, least, most, value);
}

bool cli_real(Cli *cli, const char *flag, double least, double *value)
{
    const char *text = cli_value(cli, flag);
    if (!text)
        return true;
    return (parse_real(text, strlen(text), value) && *value >= least) ||
           cli_misuse(cli, "--%s takes a number from %g up, not '%s'", flag, least, text);
}

bool cli_range(Cli *cli, const char *flag, uint64_t *first, uint64_t *last)
{
    const char *text = cli_value(cli, flag);
    if (!text || parse_index_range(text, first, last))
        return true;
    return cli_misuse(cli, "--%s takes a rising range such as 100..140, not '%s'", flag, text);
}

bool cli_jobs(Cli *cli, unsigned *jobs)
{
    uint64_t value = core_count();
    bool ok = cli_number(cli, "jobs", 1, MOST_JOBS, &value);
    *jobs = (unsigned)value;
    return ok;
}

bool cli_pair(Cli *cli, const char *flag, const char *text, const char **name, const char **value)
{
    size_t length = strcspn(text, "=");
    *name = arena_strndup(cli->arena, text, length);
    *value = text + length + (text[length] == '=');
    if (length && **value)
        return true;
    const Flag *known = find_flag(cli->arena, cli->command, arena_printf(cli->arena, "--%s", flag));
    return cli_misuse(cli, "--%s takes %s, not '%s'", flag, known ? known->value : "NAME=VALUE",
                      text);
}

static bool set_limit(Cli *cli, const char *name, const char *value)
{
    const char *names[LIMIT_COUNT];
    for (unsigned i = 0; i < LIMIT_COUNT; i++) {
        names[i] = limit_info[i].name;
        if (strcmp(name, names[i]) == 0)
            return check_number(cli, "limit", value, 1, INT64_MAX, &cli->control.limits[i]);
    }
    cli_misuse(cli, "there is no limit called '%s'", name);
    return diag_suggest(cli->diags, name, names, LIMIT_COUNT);
}

bool cli_limits(Cli *cli)
{
    Strings limits = cli_values(cli, "limit");
    for (uint32_t i = 0; i < limits.count; i++) {
        const char *name, *value;
        if (!cli_pair(cli, "limit", limits.items[i], &name, &value) || !set_limit(cli, name, value))
            return false;
    }
    return true;
}
