/* A sweep: a grid of settings, and what is known about each of its points.
 *
 * A point is its JSON. Its figures are always read back from that text, so a point that was just
 * run and one that comes from a file cannot be told apart. */
#pragma once

#include "sim/support/json_tree.h"

typedef struct {
    const char *name;
    Strings values;
} Axis;

typedef enum { POINT_PENDING, POINT_MEASURED, POINT_FAILED, POINT_SKIPPED } PointState;

typedef struct {
    PointState state;
    const char *json; /* one line */

    /* Summed over the inputs. A loop graph counts with its II. */
    uint64_t cycles, stall_cycles, lower_bound, model;
    bool optimal, has_model;
    bool is_assumed;        /* some dependences of a graph are */
    bool has_caveats;       /* under -O: a busy loop stayed scalar, or is held */
    bool forbids_overlap;   /* it has a loop, and ran with --no-pipeline */
    uint64_t bundles;       /* 0 if there is no program */
    uint64_t *input_cycles; /* with several inputs, each one's */

    const char *bottleneck; /* of the input that takes longest; or NULL */
    double utilization;     /* of that pool */
    uint64_t scratch_peak;
    bool has_cost;
    double cost;
    uint64_t screening_bound; /* with --best: the bound that was known before scheduling */
    const char *error;
    int status; /* of the error, as an exit status */
    bool pareto;
} Point;

/* What must be equal for two sets of points to be parts of one sweep. A file may lack the digest
 * of the machine's float operations: then its inputs use none. */
enum { DIGEST_INPUT, DIGEST_MACHINE, DIGEST_OPTIONS, DIGEST_FLOATS, DIGEST_COUNT };

typedef struct {
    Arena *arena;
    const char *tool; /* its version */
    Strings inputs;
    const char *machine;     /* as the user named it, or NULL */
    Strings machine_changes; /* those that every point has */
    ARRAY(Axis) axes;        /* the last one changes fastest */
    bool best_only;          /* points whose bound already loses are skipped */
    const char *digests[DIGEST_COUNT];

    uint32_t count;
    Point *points;

    /* Set by sweep_conclude(). */
    uint32_t best; /* the fewest cycles, then the lowest cost, then the first; or NONE */
    Words front;   /* the points that no other beats in both cost and cycles, cheapest first */
    uint32_t tally[POINT_SKIPPED + 1]; /* by state */
} Sweep;

/* Makes room for the points once the axes are known. False if there are more than `most`. */
bool sweep_make_points(Sweep *sweep, uint64_t most);

/* Which of the axis's values a point has. */
uint32_t sweep_position(const Sweep *sweep, uint32_t point, uint32_t axis);
const char *sweep_value(const Sweep *sweep, uint32_t point, uint32_t axis);

/* "cached=5 lanes=8". */
const char *sweep_settings(Arena *arena, const Sweep *sweep, uint32_t point);

/* "eytzinger on toy". */
const char *sweep_title(Arena *arena, const Sweep *sweep);

/* Opens a point's object with its "index" and "at". End it with point_end(). */
JsonWriter *point_begin(Text *text, const Sweep *sweep, uint32_t index);
const char *point_end(Text *text, JsonWriter *json);

/* The JSON of a point that --best leaves out. */
const char *point_skipped(Arena *arena, const Sweep *sweep, uint32_t index, const Point *screened);

/* A point's figures, or a pending point if `json` is not one. Its strings live in `arena`. */
Point point_read(Arena *arena, const Sweep *sweep, const Json *json);
Point point_parse(Arena *arena, const Sweep *sweep, const char *text);

/* Whether `measured` proves that a point with this screening bound and cost is neither the best
 * nor on the front. */
bool point_rules_out(const Point *measured, const Point *screened);

/* Finds the best point and the front. With `best_only`, it also marks as skipped every point that
 * could have been, so that the outcome does not depend on the order in which points finished. */
void sweep_conclude(Sweep *sweep);

/* Whether a concluded sweep has a front that is worth showing. */
bool sweep_costs_vary(const Sweep *sweep);
