/* How to compute each lane-by-lane operation from those that a machine has. */
#pragma once

#include "sim/machine/machine.h"

enum { MAX_RECIPE_STEPS = 6 };

/* A constant, or else a source of the operation (0 to 2) or an earlier step's result (3 on). */
typedef struct {
    uint32_t value;
    bool constant;
} Ingredient;

/* In scalar operations. A vector operation uses their vector forms. */
typedef struct {
    uint32_t step_count;
    struct {
        Op op;
        Ingredient sources[MAX_SOURCES];
    } steps[MAX_RECIPE_STEPS];
} Recipe;

typedef enum { WAY_NONE, WAY_DIRECT, WAY_RECIPE, WAY_BY_LANE } WayKind;

typedef struct {
    WayKind kind;
    uint32_t cost; /* in operations */
    const Recipe *recipe;
} Way;

/* The cheapest way for each operation, indexed by Op. Following them always ends. */
const Way *recipes_choose(Arena *arena, const Machine *machine);
