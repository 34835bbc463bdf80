/* A log of what the `list` scheduler decides, for --steps. The schedulers write to it as they go,
 * and never read it. Every function here does nothing if its log or attempt is NULL. */
#pragma once

#include "sched/graph/scheduling.h"
#include "sched/heuristic/seating.h"

/* One placement gives these, in this order. */
typedef enum {
    DECISION_READY,      /* the node's inputs are there from `cycle` on. Not in a modulo schedule */
    DECISION_EVICT,      /* it gives up its slot to the node that is placed next */
    DECISION_PLACE,      /* it issues in `cycle`, and its inputs allow `earliest` */
    DECISION_MOVE,       /* it changes to `choice`, to make room for the node just placed */
    DECISION_EVICT_EARLY /* it now comes too soon after the node just placed */
} DecisionKind;

typedef struct {
    uint8_t kind; /* a DecisionKind */
    uint8_t choice;
    uint32_t node, cycle, earliest;
} Decision;

typedef enum {
    METHOD_LIST,          /* cycle by cycle, and by height */
    METHOD_GUARDED,       /* likewise, but a node also waits for free words */
    METHOD_FALLBACK,      /* one iteration of a loop by METHOD_LIST, in case no II is better */
    METHOD_MODULO,        /* iterative modulo scheduling by height */
    METHOD_MODULO_FRUGAL, /* likewise, in an order that keeps fewer values live */
} AttemptMethod;

typedef enum {
    OUTCOME_COMPLETE,
    OUTCOME_GAVE_UP,
    OUTCOME_TOO_MANY_WORDS,
    OUTCOME_TOO_MUCH_CODE
} LoggedOutcome;

/* One run of a scheduler over all the nodes of a graph. */
typedef struct {
    Arena *arena;
    Arena *growing; /* holds the decisions until log_outcome() */
    AttemptMethod method;
    LoggedOutcome outcome;
    uint32_t ii;            /* of a modulo schedule; otherwise 0 */
    uint32_t budget;        /* the words that were too few */
    const uint32_t *order;  /* the nodes, the most urgent first */
    const uint32_t *height; /* by node; NULL if the order does not come from heights */
    uint32_t placements;
    uint32_t length;           /* of its schedule, unless it gave up */
    ARRAY(Decision) decisions; /* of an attempt that gave up, only the first ones */
} LoggedAttempt;

struct Decisions {
    Arena *arena;
    Scheduler scheduler; /* if it is not `list`, it went on from the kept attempt */
    ARRAY(LoggedAttempt *) attempts;
    LoggedAttempt *kept; /* the one that the schedule comes from */
};

/* NULL unless the options ask for a log. */
Decisions *decisions_new(const ScheduleOptions *options);

/* Adds an attempt, with copies of the arrays, which have an entry for each of `nodes`. */
LoggedAttempt *decisions_begin(Decisions *log, AttemptMethod method, uint32_t nodes,
                               const uint32_t *order, const uint32_t *height);

/* The schedule now comes from this attempt. */
void decisions_keep(Decisions *log, LoggedAttempt *logged);

/* The schedule of the kept attempt has proved unusable. */
void decisions_reject(const Decisions *log, LoggedOutcome outcome, uint32_t budget);

/* The attempts of `earlier` and then those of `later`, whose kept attempt stays the kept one. */
const Decisions *decisions_continued(const Decisions *earlier, const Decisions *later);

void log_decision(LoggedAttempt *logged, Decision decision);

/* After seat(): the placement, and the moves that made room for it. */
void log_placement(LoggedAttempt *logged, const Seating *seating, uint32_t node, uint32_t cycle,
                   uint32_t earliest);

/* Ends an attempt with its schedule, or with NULL if it gave up. */
void log_outcome(LoggedAttempt *logged, const Graph *graph, const uint32_t *cycle);

/* As log_decision(), for the schedulers' inner loops. */
static inline void log_node(LoggedAttempt *logged, DecisionKind kind, uint32_t node, uint32_t cycle)
{
    if (logged)
        log_decision(logged, (Decision){.kind = (uint8_t)kind, .node = node, .cycle = cycle});
}
