#ifdef __linux__
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for sched_getaffinity() */
#endif
#include "sim/support/parallel.h"

#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "sim/support/array.h"

/* Room for a kernel that recurses to its limit. Untouched pages cost nothing. */
enum { STACK_BYTES = 64 << 20 };

typedef struct {
    const Tasks *tasks;
    Arena *caller_arena;
    locale_t locale;      /* the caller's, which decides how numbers are written */
    pthread_mutex_t lock; /* over the rest, `finish` and the caller's arena */
    uint64_t next;
    bool stopped, exhausted;
} ThreadPool;

typedef struct {
    ThreadPool *pool;
    Arena *arena;
    uint64_t index;
    void *result;
} PoolTask;

static void work(void *context)
{
    PoolTask *task = context;
    const Tasks *tasks = task->pool->tasks;
    task->result = tasks->work(tasks->context, task->arena, task->index);
}

static void finish(void *context)
{
    PoolTask *task = context;
    const Tasks *tasks = task->pool->tasks;
    if (!tasks->finish(tasks->context, task->index, task->result))
        task->pool->stopped = true;
}

static bool claim(ThreadPool *pool, uint64_t *index)
{
    pthread_mutex_lock(&pool->lock);
    bool more = !pool->stopped && !pool->exhausted && pool->next < pool->tasks->count;
    *index = pool->next;
    pool->next += more;
    pthread_mutex_unlock(&pool->lock);
    return more;
}

static void *serve(void *context)
{
    ThreadPool *pool = context;
    uselocale(pool->locale);
    for (uint64_t index; claim(pool, &index);) {
        PoolTask task = {pool, arena_new(), index, NULL};
        if (task.arena)
            arena_guard(task.arena, work, &task);
        pthread_mutex_lock(&pool->lock);
        if (!pool->exhausted && !arena_guard(pool->caller_arena, finish, &task))
            pool->exhausted = true;
        pthread_mutex_unlock(&pool->lock);
        arena_free(task.arena);
    }
    return NULL;
}

void parallel_for(Arena *arena, const Tasks *tasks)
{
    ThreadPool pool = {.tasks = tasks,
                       .caller_arena = arena,
                       .locale = uselocale((locale_t)0),
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    uint64_t wanted = MIN(tasks->jobs, tasks->count), started = 0;
    pthread_t *threads = NEW_ARRAY(arena, pthread_t, wanted);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    /* This thread works too, so the tasks get done even if no other can start. */
    while (started + 1 < wanted && !pthread_create(&threads[started], &attributes, serve, &pool))
        started++;
    serve(&pool);
    while (started)
        pthread_join(threads[--started], NULL);
    pthread_attr_destroy(&attributes);
    if (pool.exhausted)
        arena_alloc(arena, SIZE_MAX, 1); /* passes the failure on to the caller's guard */
}

unsigned core_count(void)
{
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (unsigned)CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}
