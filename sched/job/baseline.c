#include "sched/job/baseline.h"

#include <string.h>

#include "sched/job/claims.h"
#include "sched/job/counterparts.h"
#include "sched/job/stages.h"
#include "sim/program/typed_words.h"

enum { MOST_SLOWDOWN = 100, LEAST_CYCLE_LIMIT = 1000000 };

/* A program that declares no output is judged by all of memory. */
static void compare_outputs(Arena *arena, Baseline *baseline)
{
    const Layout *layout = &baseline->result->program->layout;
    for (uint32_t i = 0; i < layout->buffers.count; i++) {
        const Buffer *buffer = &layout->buffers.items[i];
        bool fallback = buffer->whole && buffer->role == ROLE_TEMP && !baseline->compared.count;
        if (fallback || (is_interface(buffer) && buffer->role != ROLE_IN))
            PUSH(arena, &baseline->compared,
                 (BufferRange){buffer, buffer->name, .count = buffer_elements(buffer)});
    }
    baseline->compares_log = true;
}

const Baseline *baseline_load(Arena *arena, const Job *job, const Source *source, Strings compared,
                              Diags *diags)
{
    Job own = {source,
               job->machine,
               job->settings,
               .inputs = job->inputs,
               .schedule = job->schedule,
               .prepare_only = true};
    const Result *loaded = job_run(arena, &own, diags);
    Baseline *baseline = NEW(arena, Baseline);
    Diags *found = diags_new(arena); /* its notes on the inputs would be the same again */
    baseline->result = loaded ? job_execute(arena, &own, loaded->program, found) : NULL;
    if (!baseline->result) {
        diags_append(diags, found);
        return NULL;
    }
    for (uint32_t i = 0; i < compared.count; i++) {
        const char *name = compared.items[i];
        if (is_digit(*name) || *name == '.')
            name = arena_printf(arena, "memory[%s]", name);
        BufferRange range;
        if (!buffer_range_find(arena, &baseline->result->program->layout, name,
                               (Location){source, 0, 0}, &range, diags))
            return NULL;
        PUSH(arena, &baseline->compared, range);
    }
    if (compared.count == 0)
        compare_outputs(arena, baseline);
    return baseline;
}

bool baseline_suits(const Baseline *baseline, const Program *program, Diags *diags)
{
    const char *owner = baseline->result->source->name;
    bool suits = check_counterparts(program, &baseline->result->program->layout, owner, diags);
    for (uint32_t i = 0; suits && i < baseline->compared.count; i++)
        suits = check_counterpart(program, baseline->compared.items[i].buffer, owner, diags);
    return suits;
}

const State *baseline_run(Arena *arena, const Baseline *baseline, const State *input,
                          const Control *control, Diags *diags)
{
    Control limited = control ? *control : (Control){0};
    if (limited.limits[LIMIT_CYCLES] == 0)
        limited.limits[LIMIT_CYCLES] =
            MIN(MAX(MOST_SLOWDOWN * baseline->result->cycles, LEAST_CYCLE_LIMIT),
                control_limit(control, LIMIT_CYCLES));
    State *state = state_copy(arena, input, 0);
    return simulate(arena, baseline->result->program, state, NULL, &limited, &(RunStats){0}, diags)
               ? state
               : NULL;
}

/* The two runs, by side. */
typedef struct {
    Arena *arena;
    const Control *control;
    const State *before[2], *after[2];
    Difference *difference;
    Diags *diags;
} RunPair;

static void blame(const RunPair *pair, unsigned side, Space space, uint32_t address)
{
    const Program *program = pair->difference->sides[side].program;
    LastWrite write = find_last_write(pair->arena, program, pair->before[side],
                                      (WriteQuery){space, address, UINT64_MAX}, pair->control);
    pair->difference->sides[side].write = write;
    note_last_write(program, write, pair->difference->name, pair->diags);
}

static bool same_range(const RunPair *pair, BufferRange range)
{
    Difference *d = pair->difference;
    const Buffer buffers[] = {counterpart(d->sides[TESTED_SIDE].program, range.buffer),
                              *range.buffer};
    Comparison how = {d->sides[BASELINE_SIDE].program->source->name,
                      slot_location(d->sides[TESTED_SIDE].program, NULL), .first = range.first};
    if (range.count == 0 ||
        compare_buffer(&buffers[TESTED_SIDE], pair->after[TESTED_SIDE],
                       buffer_range_words(pair->arena, pair->after[BASELINE_SIDE], range),
                       range.count, how, pair->diags))
        return true;
    if (range.buffer->whole && !range.indexed)
        diag_remedy(pair->diags, "if only some words matter, name them: --compare A..B");
    WordType type = range.buffer->type;
    const uint32_t *words[] = {state_buffer(pair->after[0], &buffers[0]),
                               state_buffer(pair->after[1], &buffers[1])};
    uint32_t index = range.first;
    while (element_get(type, words[0], index) == element_get(type, words[1], index))
        index++;
    d->name = element_name(pair->arena, range.buffer, index);
    for (unsigned side = 0; side < COUNT_OF(d->sides); side++) {
        d->sides[side].value = arena_strdup(
            pair->arena, typed_word_text(type, element_get(type, words[side], index)).text);
        blame(pair, side, range.buffer->role == ROLE_RESIDENT ? SPACE_SCRATCH : SPACE_MEMORY,
              buffers[side].address + (uint32_t)((uint64_t)index * element_bytes(type) / 4));
    }
    return false;
}

static bool same_log(const RunPair *pair)
{
    const Words logs[] = {pair->after[0]->log, pair->after[1]->log};
    uint32_t index = 0;
    while (index < MIN(logs[0].count, logs[1].count) &&
           logs[0].items[index] == logs[1].items[index])
        index++;
    if (index == MAX(logs[0].count, logs[1].count))
        return true;
    Difference *d = pair->difference;
    d->name = arena_printf(pair->arena, "log[%u]", index);
    for (unsigned side = 0; side < COUNT_OF(logs); side++)
        if (index < logs[side].count)
            d->sides[side].value = arena_printf(pair->arena, "%u", logs[side].items[index]);
    const char *is = d->sides[TESTED_SIDE].value, *should_be = d->sides[BASELINE_SIDE].value;
    diag_invalid(pair->diags, slot_location(d->sides[TESTED_SIDE].program, NULL),
                 "wrong result: %s is %s, but %s gives %s", d->name, is ? is : "missing",
                 d->sides[BASELINE_SIDE].program->source->name, should_be ? should_be : "none");
    for (unsigned side = 0; side < COUNT_OF(logs); side++)
        blame(pair, side, SPACE_LOG, index);
    return false;
}

/* Where the program keeps a word of the baseline's memory that is outside its interface, or NONE.
 */
static uint32_t private_address(const Program *program, const Layout *layout, uint32_t address)
{
    for (uint32_t i = 0; i < layout->buffers.count; i++) {
        const Buffer *buffer = &layout->buffers.items[i];
        uint32_t offset = address - buffer->address;
        if (buffer->role == ROLE_RESIDENT || offset >= buffer->size)
            continue;
        if (is_interface(buffer))
            return NONE;
        if (buffer->whole || !has_named_buffers(&program->layout))
            return address;
        const Buffer *found = layout_find(&program->layout, buffer->name);
        return found && found->role != ROLE_RESIDENT && offset < found->size
                   ? found->address + offset
                   : NONE;
    }
    return NONE;
}

/* The tested program's first state for `input`, which --randomize may have varied anywhere. */
static const State *tested_input(Arena *arena, const Baseline *baseline, const Result *tested,
                                 const State *input)
{
    const Program *program = tested->program;
    const Layout *layout = &baseline->result->program->layout;
    bool is_all_interface = !has_named_buffers(layout);
    const State *given = baseline->result->before;
    State *own = state_copy(arena, tested->before,
                            has_named_buffers(&program->layout) ? 0 : input->memory_words);
    for (uint32_t from = 0; !is_all_interface && from < input->memory_words; from++) {
        bool varied = input->memory[from] != given->memory[from];
        uint32_t to = varied ? private_address(program, layout, from) : NONE;
        if (to < own->memory_words)
            own->memory[to] = input->memory[from];
    }
    return counterpart_state(arena, program, own, layout, input);
}

const State *baseline_test(Arena *arena, const Baseline *baseline, const Result *tested,
                           const State *input, const State *want, const Control *control,
                           RunStats *stats, Difference *difference, Diags *diags)
{
    const Program *program = tested->program, *other = baseline->result->program;
    *difference = (Difference){.sides = {{.program = program}, {.program = other}}};
    const State *before = tested_input(arena, baseline, tested, input);
    State *after = state_copy(arena, before, 0);
    if (!claims_hold(arena, tested, before, control, diags) ||
        !simulate(arena, program, after, NULL, control, stats, diags))
        return NULL;
    RunPair pair = {arena,           control,
                    {before, input}, {state_copy(arena, after, want->memory_words), want},
                    difference,      diags};
    for (uint32_t i = 0; i < baseline->compared.count; i++)
        if (!same_range(&pair, baseline->compared.items[i]))
            return NULL;
    return !baseline->compares_log || same_log(&pair) ? after : NULL;
}
