/* A takehome program's `compare` and `vcompare` debug slots, checked against a file of values:
 *
 *     ["compare", 12, [0, 3, "idx"]]      scratch word 12 holds the value of that key
 *     ["vcompare", 16, [KEY, ...]]        the words from 16 on hold those of these keys
 *
 * The file is a JSON list of [KEY, VALUE] pairs. A key is any JSON. */
#pragma once

#include "sim/program/program.h"

/* Runs the program from `before`, up to the first word that differs. A slot reads scratch from
 * before its bundle. It also fails if no such slot runs. `compared` gets the number of words. */
bool check_compare_slots(Arena *arena, const Program *program, const State *before,
                         const Source *values, const Control *control, uint64_t *compared,
                         Diags *diags);
