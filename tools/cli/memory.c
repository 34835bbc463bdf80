#ifdef __linux__
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for sbrk() and madvise() */
#endif
#include "tools/cli/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#include <vliw.h>

#if defined(__GLIBC__) && defined(MADV_HUGEPAGE)
#include <malloc.h>

enum { MEGABYTE = 1 << 20, HUGE_PAGE = 2 * MEGABYTE, AHEAD = 24 * MEGABYTE };

/* Grows the heap once, asks for huge pages there, and keeps all but the largest arrays in it. */
void heap_expect_large_job(void)
{
    mallopt(M_MMAP_THRESHOLD, 4 * MEGABYTE);
    mallopt(M_TRIM_THRESHOLD, 2 * AHEAD);
    mallopt(M_TOP_PAD, AHEAD);
    char *start = sbrk(0);
    void *volatile block = malloc(HUGE_PAGE);
    free(block);
    char *end = sbrk(0);
    mallopt(M_TOP_PAD, MEGABYTE);
    start += -(uintptr_t)start % HUGE_PAGE;
    if (start < end)
        madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
}
#else
void heap_expect_large_job(void)
{
}
#endif

void enlarge_main_stack(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < VLIW_STACK_BYTES) {
        limit.rlim_cur = limit.rlim_max < VLIW_STACK_BYTES ? limit.rlim_max : VLIW_STACK_BYTES;
        setrlimit(RLIMIT_STACK, &limit);
    }
}
