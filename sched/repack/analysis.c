#include "sched/repack/analysis.h"

#include "sched/repack/merge.h"

static Words *reachable_predecessors(Arena *arena, const RawCfg *raw)
{
    Words *predecessors = NEW_ARRAY(arena, Words, raw->cfg.count);
    for (uint32_t p = 0; p < raw->cfg.count; p++) {
        uint32_t next[2];
        unsigned count =
            raw->blocks[p].reachable ? terminator_successors(raw->cfg.items[p], next) : 0;
        for (unsigned k = 0; k < count; k++)
            if (k == 0 || next[k] != next[0])
                PUSH(arena, &predecessors[next[k]], p);
    }
    return predecessors;
}

bool analyze_raw(Arena *arena, RawCfg raw, const RepackOptions *options, RawAnalysis *analysis)
{
    RawAnalysis *a = analysis;
    assert(!raw.indirect);
    *a = (RawAnalysis){raw.program, raw, .ran = options->executions != NULL};
    a->flows = flows_of(arena, &a->raw);
    a->live =
        raw_liveness(arena, &a->raw, a->flows, options->kept_words, options->schedule.control);
    if (!a->live.exact)
        return false;
    a->addresses = address_analysis(arena, &a->raw, a->flows, options->claims);
    a->predecessors = reachable_predecessors(arena, &a->raw);
    a->executions = NEW_ARRAY(arena, uint64_t, raw.cfg.count);
    for (uint32_t p = 0; p < raw.cfg.count; p++) {
        const RawBlock *bb = &raw.blocks[p];
        a->executions[p] = options->executions && bb->first < bb->end
                               ? options->executions[bb->first]
                               : bb->reachable;
        for (uint32_t w = 0; w < a->flows[p].words.count; w++)
            a->words_used = MAX(a->words_used, a->flows[p].words.items[w].address + 1);
    }
    a->word_at =
        NEW_ARRAY(arena, uint32_t, spare_words(raw.program->machine, a->words_used) + SPARE_WORDS);
    return true;
}
