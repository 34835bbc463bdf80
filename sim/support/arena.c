/* Small allocations are cut from shared blocks. A large one has a block to itself, so that a
 * growing array can be reallocated without leaving its old copies behind. */
#include "sim/support/arena.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHARED_BYTES = 32 * 1024, ALIGNMENT = 8 };

/* AddressSanitizer sees an overrun only if every allocation has its own block. */
#ifdef VLIW_SEPARATE_BLOCKS
enum { LARGE_BYTES = 0 };
#else
enum { LARGE_BYTES = 4 * 1024 };
#endif

typedef struct ArenaChunk {
    struct ArenaChunk *next, **link;
} ArenaChunk;

struct Arena {
    ArenaChunk *blocks;
    char *free;
    size_t room;
    Arena *root, *children, *next, **link;
    jmp_buf *guard; /* only the root's is used */
};

static _Noreturn void exhausted(const Arena *arena)
{
    if (arena->root->guard)
        longjmp(*arena->root->guard, 1);
    abort(); /* every entry point sets a guard */
}

Arena *arena_new(void)
{
    Arena *arena = calloc(1, sizeof *arena);
    if (arena)
        arena->root = arena;
    return arena;
}

Arena *arena_child(Arena *parent)
{
    Arena *child = arena_new();
    if (!child)
        exhausted(parent);
    child->root = parent->root;
    child->next = parent->children;
    child->link = &parent->children;
    if (child->next)
        child->next->link = &child->next;
    parent->children = child;
    return child;
}

static void release(Arena *arena)
{
    for (Arena *child = arena->children, *next; child; child = next) {
        next = child->next;
        release(child);
    }
    for (ArenaChunk *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    free(arena);
}

void arena_free(Arena *arena)
{
    if (!arena)
        return;
    if (arena->link)
        *arena->link = arena->next;
    if (arena->next)
        arena->next->link = arena->link;
    release(arena);
}

bool arena_guard(Arena *arena, void (*work)(void *context), void *context)
{
    jmp_buf guard;
    Arena *volatile root = arena->root;
    jmp_buf *volatile outer = root->guard;
    root->guard = &guard;
    if (setjmp(guard)) {
        root->guard = outer;
        return false;
    }
    work(context);
    root->guard = outer;
    return true;
}

static size_t byte_count(const Arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4)
        exhausted(arena);
    return bytes;
}

static void *link_block(ArenaChunk *block)
{
    *block->link = block;
    if (block->next)
        block->next->link = &block->next;
    return block + 1;
}

static void *new_block(Arena *arena, size_t bytes, bool zeroed)
{
    ArenaChunk *block =
        zeroed ? calloc(1, sizeof(ArenaChunk) + bytes) : malloc(sizeof(ArenaChunk) + bytes);
    if (!block)
        exhausted(arena);
    *block = (ArenaChunk){arena->blocks, &arena->blocks};
    return link_block(block);
}

static void *allocate(Arena *arena, size_t bytes, bool zeroed)
{
    if (bytes >= LARGE_BYTES)
        return new_block(arena, bytes, zeroed);
    bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (bytes >= arena->room) {
        /* Most arenas use little of it, so it is zeroed piece by piece. */
        arena->free = new_block(arena, SHARED_BYTES, false);
        arena->room = SHARED_BYTES;
    }
    void *items = arena->free;
    arena->free += bytes;
    arena->room -= bytes;
    return memset(items, 0, bytes);
}

void *arena_alloc(Arena *arena, size_t count, size_t size)
{
    return allocate(arena, byte_count(arena, count, size), true);
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = allocate(arena, byte_count(arena, count, size), false);
    return count ? memcpy(copy, items, count * size) : copy;
}

void *arena_grow(Arena *arena, void *items, size_t old_count, size_t new_count, size_t size)
{
    if (items && old_count * size >= LARGE_BYTES) {
        ArenaChunk *block = realloc((ArenaChunk *)items - 1,
                                    sizeof(ArenaChunk) + byte_count(arena, new_count, size));
        if (!block)
            exhausted(arena);
        return link_block(block);
    }
    void *larger = allocate(arena, byte_count(arena, new_count, size), false);
    return items ? memcpy(larger, items, old_count * size) : larger;
}

void arena_keep(void *arena, void *items)
{
    (void)arena;
    (void)items;
}

char *arena_strdup(Arena *arena, const char *text)
{
    return arena_strndup(arena, text, strlen(text));
}

char *arena_strdup_or_null(Arena *arena, const char *text)
{
    return text ? arena_strdup(arena, text) : NULL;
}

char *arena_strndup(Arena *arena, const char *text, size_t length)
{
    char *copy = allocate(arena, byte_count(arena, length + 1, 1), false);
    copy[length] = '\0';
    return length ? memcpy(copy, text, length) : copy;
}

char *arena_vprintf(Arena *arena, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t size = length < 0 ? 1 : (size_t)length + 1;
    char *text = arena_alloc(arena, size, 1);
    vsnprintf(text, size, format, args);
    return text;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = arena_vprintf(arena, format, args);
    va_end(args);
    return text;
}
