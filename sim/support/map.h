/* Hash maps to 32-bit indices, from integers or from byte strings. Set `arena` and zero the rest.
 */
#pragma once

#include "sim/support/array.h"

typedef struct MapEntry MapEntry;

typedef struct {
    Arena *arena;
    MapEntry *entries;
    uint32_t count, capacity;
} Map;

/* The key's value, or NONE. */
uint32_t map_get(const Map *map, uint64_t key);

/* Where the key's value is kept, until the next insertion. A new key holds NONE. */
uint32_t *map_at(Map *map, uint64_t key);

/* Counts one more of `key`, from 1, and returns the count. */
uint32_t map_tally(Map *map, uint64_t key);

typedef struct {
    const char *bytes; /* a copy, followed by a NUL */
    size_t size;
} Interned;

/* Numbers distinct byte strings 0, 1, 2, … in order of arrival. Set `map.arena`. */
typedef struct {
    Map map;
    ARRAY(Interned) keys;
} Interner;

uint32_t intern(Interner *interner, const void *bytes, size_t size);

/* The number that intern() gave, or NONE. */
uint32_t intern_find(const Interner *interner, const void *bytes, size_t size);

uint64_t hash_bytes(const void *bytes, size_t size);
