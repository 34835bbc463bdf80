/* The bytes of a file that may be compressed with gzip or xz, which its first bytes tell. */
#pragma once

#include <stdio.h>

#include "sim/support/arena.h"

typedef struct Unpacker Unpacker;

/* It never closes `file`. */
Unpacker *unpacker_open(Arena *arena, FILE *file);
void unpacker_close(Unpacker *unpacker);

/* Fills `bytes`. Fewer than `size` means the end, or a problem. */
size_t unpacker_read(Unpacker *unpacker, char *bytes, size_t size);

/* Why the data could not be read, or NULL. */
const char *unpacker_problem(const Unpacker *unpacker);

/* Whether compressed data stopped before its end. */
bool unpacker_cut_off(const Unpacker *unpacker);
