/* vliw_option(): the command's own table and readers decide what is an option and a value. */
#include <string.h>

#include "sched/api/handles.h"
#include "sched/invoke/request.h"
#include "sim/support/numbers.h"

typedef struct {
    const char *name, *value;
} OptionCall;

static bool is_option(const Flag *flag)
{
    return strcmp(flag->name, "color") != 0 && strcmp(flag->name, "help") != 0;
}

static const Flag *find_option(const char *name, Diags *diags)
{
    Strings names = {0};
    FlagGroups groups = command_groups(diags->arena, &bare_job);
    for (uint32_t g = 0; g < groups.count; g++) {
        for (const Flag *flag = groups.items[g]->flags; flag->name; flag++) {
            if (!is_option(flag))
                continue;
            if (strcmp(flag->name, name) == 0)
                return flag;
            PUSH(diags->arena, &names, flag->name);
        }
    }
    diag_unreadable(diags, NOWHERE, "unknown option '%s'", name);
    diag_suggest(diags, name, names.items, names.count);
    return NULL;
}

/* The length of the "KEY=" that starts a value of `flag`, or 0 if it takes no pairs. */
static size_t key_length(const Flag *flag, const char *value)
{
    bool pairs = flag->value && strchr(flag->value, '=') && strchr(value, '=');
    return pairs ? strcspn(value, "=") + 1 : 0;
}

/* A later value replaces the earlier one, or for pairs and macros the earlier one with its key.
 * Folders of headers, and claims, add up. */
static bool replaces(const Flag *flag, const char *later, const char *earlier)
{
    size_t name = strcspn(later, "=");
    if (strcmp(flag->name, "define") == 0)
        return strcspn(earlier, "=") == name && strncmp(earlier, later, name) == 0;
    if (strcmp(flag->name, "include") == 0 || strcmp(flag->name, "fixed") == 0 ||
        strcmp(flag->name, "region") == 0)
        return strcmp(earlier, later) == 0;
    return strncmp(earlier, later, key_length(flag, later)) == 0;
}

static void forget(GivenFlags *flags, const Flag *flag, const char *value)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < flags->count; i++) {
        GivenFlag given = flags->items[i];
        if (given.flag != flag || !replaces(flag, value, given.value))
            flags->items[kept++] = given;
    }
    flags->count = kept;
}

void preset_flag(vliw_job *job, const Flag *flag, const char *value)
{
    forget(&job->presets.flags, flag, value);
    PUSH(job->arena, &job->presets.flags, (GivenFlag){flag, arena_strdup(job->arena, value)});
}

static bool is_number(const char *text, int64_t wanted)
{
    int64_t number;
    return parse_integer(text, strlen(text), &number) && number == wanted;
}

/* "0" takes back a switch, and "NAME=0" a limit. */
static bool takes_back(const Flag *flag, const char *value)
{
    size_t key = key_length(flag, value);
    for (Limit limit = 0; strcmp(flag->name, "limit") == 0 && limit < LIMIT_COUNT; limit++)
        if (strlen(limit_info[limit].name) + 1 == key &&
            !strncmp(limit_info[limit].name, value, key - 1))
            return is_number(value + key, 0);
    return !flag->value && is_number(value, 0);
}

/* Unlike the command line, an option may write a whole number with a plus sign. */
static const char *without_plus(Arena *arena, const Flag *flag, const char *value)
{
    size_t key = key_length(flag, value);
    bool whole = strcmp(flag->value, "N") == 0 || strcmp(flag->value, "NAME=N") == 0;
    return whole && value[key] == '+'
               ? arena_printf(arena, "%.*s%s", (int)key, value, value + key + 1)
               : value;
}

/* Returns NULL, or why the value is refused. */
static const char *apply_option(vliw_job *job, const Flag *flag, const char *value)
{
    if (takes_back(flag, value)) {
        forget(&job->presets.flags, flag, value);
        return NULL;
    }
    if (flag->value ? !*value : !is_number(value, 1))
        return arena_printf(job->latest, "it takes %s", flag->value ? flag->value : "0 or 1");
    value = flag->value ? without_plus(job->latest, flag, value) : "";
    Invocation *trial = job_invocation(job->latest, job);
    if (!flag_add(trial, flag, value) || !request_check_values(trial))
        return flag->choices ? arena_printf(job->latest, "it takes %s", flag->choices)
                             : trial->diags->list.items[0].message;
    preset_flag(job, flag, value);
    return NULL;
}

static void set_option(vliw_job *job, void *context)
{
    const OptionCall *call = context;
    Diags *diags = job->transcript.said;
    const Flag *flag =
        all_given(job, call->name, call->value) ? find_option(call->name, diags) : NULL;
    const char *refusal = flag ? apply_option(job, flag, call->value) : NULL;
    if (refusal) {
        diag_unreadable(diags, NOWHERE, "'%s' is not a value for option '%s'", call->value,
                        call->name);
        diag_remedy(diags, "%s", refusal);
    }
}

int vliw_option(vliw_job *job, const char *name, const char *value)
{
    return job_call(job, set_option, &(OptionCall){name, value});
}
