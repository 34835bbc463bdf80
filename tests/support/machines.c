#include "tests/support/machines.h"

#include <string.h>

Strings test_words(Fixture *f, const char *settings)
{
    Strings list = {0};
    while (*(settings += strspn(settings, " "))) {
        PUSH(f->arena, &list, arena_strndup(f->arena, settings, strcspn(settings, " ")));
        settings += strlen(LAST(&list));
    }
    return list;
}

const Machine *try_machine(Fixture *f, const char *name_or_yaml, const char *settings)
{
    Strings list = test_words(f, settings);
    if (!strpbrk(name_or_yaml, ":\n"))
        return machine_load(f->arena, name_or_yaml, list, NULL, f->diags);
    return machine_parse(f->arena, test_source(f, "test.yaml", name_or_yaml), list, NULL, f->diags);
}

const Machine *test_machine_with(Fixture *f, const char *name_or_yaml, const char *settings)
{
    const Machine *machine = try_machine(f, name_or_yaml, settings);
    assert_ok(f, machine != NULL);
    return machine;
}

const Machine *test_machine(Fixture *f, const char *name_or_yaml)
{
    return test_machine_with(f, name_or_yaml, "");
}
