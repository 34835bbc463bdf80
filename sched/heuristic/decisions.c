#include "sched/heuristic/decisions.h"

/* A loop may give up on hundreds of IIs, each after several placements for every node. */
enum { MOST_FAILED_DECISIONS = 2000 };

Decisions *decisions_new(const ScheduleOptions *options)
{
    if (!options->decision_arena)
        return NULL;
    Decisions *log = NEW(options->decision_arena, Decisions);
    *log = (Decisions){.arena = options->decision_arena, .scheduler = options->scheduler};
    return log;
}

LoggedAttempt *decisions_begin(Decisions *log, AttemptMethod method, uint32_t nodes,
                               const uint32_t *order, const uint32_t *height)
{
    if (!log)
        return NULL;
    LoggedAttempt *logged = NEW(log->arena, LoggedAttempt);
    *logged = (LoggedAttempt){.arena = log->arena,
                              .growing = arena_child(log->arena),
                              .method = method,
                              .order = COPY_ARRAY(log->arena, order, nodes),
                              .height = height ? COPY_ARRAY(log->arena, height, nodes) : NULL};
    PUSH(log->arena, &log->attempts, logged);
    return logged;
}

void decisions_keep(Decisions *log, LoggedAttempt *logged)
{
    if (log && logged)
        log->kept = logged;
}

void decisions_reject(const Decisions *log, LoggedOutcome outcome, uint32_t budget)
{
    if (!log)
        return;
    log->kept->outcome = outcome;
    log->kept->budget = budget;
}

const Decisions *decisions_continued(const Decisions *earlier, const Decisions *later)
{
    if (!earlier || !later)
        return earlier ? earlier : later;
    Decisions *both = NEW(later->arena, Decisions);
    *both = (Decisions){.arena = later->arena, .scheduler = later->scheduler, .kept = later->kept};
    for (uint32_t i = 0; i < earlier->attempts.count; i++)
        PUSH(both->arena, &both->attempts, earlier->attempts.items[i]);
    /* Each has the same fallback. */
    for (uint32_t i = 0; i < later->attempts.count; i++)
        if (later->attempts.items[i]->method != METHOD_FALLBACK ||
            later->attempts.items[i] == later->kept)
            PUSH(both->arena, &both->attempts, later->attempts.items[i]);
    return both;
}

void log_decision(LoggedAttempt *logged, Decision decision)
{
    if (logged)
        PUSH(logged->growing, &logged->decisions, decision);
}

void log_placement(LoggedAttempt *logged, const Seating *seating, uint32_t node, uint32_t cycle,
                   uint32_t earliest)
{
    if (!logged)
        return;
    logged->placements++;
    log_decision(logged, (Decision){DECISION_PLACE, seating->choice[node], node, cycle, earliest});
    for (uint32_t i = 0, moved; (moved = seating_moved(seating, i)) != NONE; i++)
        log_decision(
            logged,
            (Decision){.kind = DECISION_MOVE, .choice = seating->choice[moved], .node = moved});
}

void log_outcome(LoggedAttempt *logged, const Graph *graph, const uint32_t *cycle)
{
    if (!logged)
        return;
    uint32_t count = logged->decisions.count;
    if (!cycle && count > MOST_FAILED_DECISIONS) {
        /* It is cut before a placement, so that the one before keeps all its consequences. */
        count = MOST_FAILED_DECISIONS;
        while (count > 0 && logged->decisions.items[count].kind != DECISION_PLACE)
            count--;
    }
    logged->decisions.items = COPY_ARRAY(logged->arena, logged->decisions.items, count);
    logged->decisions.count = logged->decisions.capacity = count;
    logged->outcome = cycle ? OUTCOME_COMPLETE : OUTCOME_GAVE_UP;
    logged->length = cycle ? graph_length(graph, cycle) : 0;
    arena_free(logged->growing);
    logged->growing = NULL;
}
