#include "sched/c/helper.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __linux__
/* The executable or shared library that holds this function, or NULL. Unlike dladdr(), the map of
 * the process gives a path that holds whatever the current folder is. */
static const char *own_file(Arena *arena)
{
    FILE *map = fopen("/proc/self/maps", "re");
    if (!map)
        return NULL;
    uintptr_t here = (uintptr_t)own_file;
    char line[PATH_MAX + 128], *end;
    const char *path = NULL;
    while (!path && fgets(line, sizeof line, map))
        if (strtoull(line, &end, 16) <= here && *end == '-' && here < strtoull(end + 1, NULL, 16))
            path = strchr(line, '/');
    fclose(map);
    return arena_strdup_or_null(arena, path);
}
#else
static const char *own_file(Arena *arena)
{
    static const char marker = 0;
    Dl_info found;
    char path[PATH_MAX];
    return dladdr(&marker, &found) ? arena_strdup_or_null(arena, realpath(found.dli_fname, path))
                                   : NULL;
}
#endif

static const char *own_folder(Arena *arena)
{
    const char *path = own_file(arena);
    return path ? arena_strndup(arena, path, (size_t)(strrchr(path, '/') - path)) : NULL;
}

const char *find_importer(Arena *arena, Location at, Diags *diags)
{
    /* The last is for a library in lib/ARCHITECTURE. */
    static const char *const places[] = {"", "/../libexec/vliwkit", "/../../libexec/vliwkit"};
    const char *chosen = getenv("VLIW_IMPORTER");
    if (chosen && *chosen) {
        if (access(chosen, X_OK) == 0)
            return arena_printf(arena, "%s%s", strchr(chosen, '/') ? "" : "./", chosen);
        diag_unreadable(diags, at, "cannot run '%s', which VLIW_IMPORTER names: %s", chosen,
                        strerror(errno));
        diag_remedy(diags, "unset it, or set it to the path of vliw-import");
        return NULL;
    }
    const char *folder = own_folder(arena);
    for (size_t i = 0; folder && i < COUNT_OF(places); i++) {
        const char *path = arena_printf(arena, "%s%s/vliw-import", folder, places[i]);
        if (access(path, X_OK) == 0)
            return path;
    }
    diag_unreadable(diags, at, "C needs the helper program vliw-import, which is not installed");
    diag_remedy(diags, "install Debian's packages clang, llvm-dev and libclang-dev, and build "
                       "vliwkit again; or set VLIW_IMPORTER to the helper's path");
    return NULL;
}
