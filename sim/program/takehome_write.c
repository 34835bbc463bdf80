/* Writes a program in the takehome machine's JSON format. */
#include <string.h>

#include "sim/program/flight.h"
#include "sim/program/slot_text.h"
#include "sim/program/takehome.h"
#include "sim/program/vasm.h"
#include "sim/support/json_writer.h"

enum { FORMAT_LANES = 8 };

typedef struct {
    Arena *arena;
    const Program *program;
    JsonWriter *json;
    const Spelling *spelling[OP_COUNT];
} TakehomeWriter;

static bool same_engine(const TakehomeWriter *w, const Slot *a, const Slot *b)
{
    return strcmp(w->spelling[a->op]->engine, w->spelling[b->op]->engine) == 0;
}

/* Engines are written in the order of their first slots. */
static const Slot *first_on_engine(const TakehomeWriter *w, uint32_t bundle, const Slot *slot)
{
    const Slot *first = bundle_slots(w->program, bundle);
    while (!same_engine(w, first, slot))
        first++;
    return first;
}

/* Why the format cannot express the slot, or NULL. The earlier slots have passed. */
static const char *obstacle(const TakehomeWriter *w, uint32_t bundle, const Slot *slot)
{
    const Machine *machine = w->program->machine;
    if (!w->spelling[slot->op])
        return "it lacks that operation";
    if (op_is(slot->op, OPF_MEMORY) && (slot->literal || slot_is_constant(slot, 0)))
        return "it has no address offsets";
    if (slot->immediates)
        return "it has no immediates";
    if (machine->lanes != FORMAT_LANES && op_is_vector(slot->op))
        return "its vectors have 8 lanes";
    if (machine->ops[slot->op].latency != 1)
        return "all its latencies are 1";
    if (machine->delay_slots && op_is(slot->op, OPF_JUMPS) && slot->op != OP_HALT)
        return "its jumps have no delay slots";
    for (const Slot *other = bundle_slots(w->program, bundle); other != slot; other++)
        if (common_destination(w->program, other, slot) != NONE &&
            first_on_engine(w, bundle, other) > first_on_engine(w, bundle, slot))
            return "grouping slots by engine would change which of two writes wins";
    return NULL;
}

static bool check_expressible(const TakehomeWriter *w, Diags *diags)
{
    for (uint32_t bundle = 0; bundle < w->program->bundles.count; bundle++) {
        EACH_SLOT (slot, w->program, bundle) {
            const char *reason = obstacle(w, bundle, slot);
            if (!reason)
                continue;
            diag_invalid(diags, slot_location(w->program, slot),
                         "the takehome format cannot express %s: %s",
                         slot_place(w->arena, w->program, bundle, slot), reason);
            return diag_remedy(diags, "use -m takehome, or write a .vasm file");
        }
    }
    return true;
}

static void write_slot(const TakehomeWriter *w, uint32_t bundle, const Slot *slot)
{
    json_array(w->json, NULL);
    json_string(w->json, NULL, w->spelling[slot->op]->opcode);
    if (op_info[slot->op].result)
        json_uint(w->json, NULL, slot->dest);
    for (unsigned k = 0; k < op_info[slot->op].source_count; k++)
        json_uint(w->json, NULL, slot->source[k]);
    if (slot->op == OP_COND_JUMP_REL)
        json_int(w->json, NULL, (int64_t)slot->literal - bundle - 1);
    else if (op_is(slot->op, OPF_LITERAL) || slot->op == OP_LOAD_OFFSET)
        json_uint(w->json, NULL, slot->literal);
    json_end(w->json);
}

static void write_debug_slot(const TakehomeWriter *w, const char *kind, const char *text)
{
    json_array(w->json, NULL);
    json_string(w->json, NULL, kind);
    json_string(w->json, NULL, text);
    json_end(w->json);
}

static const char *value_name(const TakehomeWriter *w, const Slot *slot)
{
    return slot->origin == NONE ? NULL : w->program->origins.items[slot->origin].name;
}

static bool has_value_names(const TakehomeWriter *w, uint32_t bundle)
{
    EACH_SLOT (slot, w->program, bundle)
        if (value_name(w, slot))
            return true;
    return false;
}

/* In the order in which the slots are written. */
static void write_value_names(const TakehomeWriter *w, uint32_t bundle)
{
    json_array(w->json, NULL);
    json_string(w->json, NULL, TAKEHOME_NAMES);
    EACH_SLOT (first, w->program, bundle)
        EACH_SLOT (slot, w->program, bundle)
            if (first_on_engine(w, bundle, slot) == first)
                json_string(w->json, NULL, value_name(w, slot));
    json_end(w->json);
}

static void write_debug(const TakehomeWriter *w, uint32_t bundle, const char *directives)
{
    const Remarks *comments = &w->program->comments;
    bool named = !directives && has_value_names(w, bundle);
    if (!directives && !named && !remark_on(comments, bundle))
        return;
    json_array(w->json, "debug");
    for (uint32_t i = remarks_from(comments, bundle);
         i < comments->count && comments->items[i].bundle == bundle; i++)
        write_debug_slot(w, "comment", comments->items[i].text);
    if (named)
        write_value_names(w, bundle);
    if (directives)
        write_debug_slot(w, TAKEHOME_DIRECTIVES, directives);
    json_end(w->json);
}

static void write_bundle(const TakehomeWriter *w, uint32_t index)
{
    const Bundle *bundle = &w->program->bundles.items[index];
    if (bundle->missing) {
        json_string(w->json, NULL, NULL);
        return;
    }
    json_object(w->json, NULL);
    if (bundle->cost && bundle->slot_count == 0) {
        json_array(w->json, "alu"); /* naming an engine is what costs the cycle */
        json_end(w->json);
    }
    EACH_SLOT (first, w->program, index) {
        if (first_on_engine(w, index, first) != first)
            continue;
        json_array(w->json, w->spelling[first->op]->engine);
        EACH_SLOT (slot, w->program, index)
            if (same_engine(w, first, slot))
                write_slot(w, index, slot);
        json_end(w->json);
    }
    write_debug(w, index, NULL);
    json_end(w->json);
}

/* A free bundle after the last one changes no jump: reaching it ends the run all the same. */
static void write_directives(const TakehomeWriter *w, const State *inputs)
{
    Text text = {.arena = w->arena};
    if (has_named_buffers(&w->program->layout))
        vasm_write_buffers(&text, w->program, inputs);
    vasm_write_names(&text, w->program);
    json_object(w->json, NULL);
    write_debug(w, w->program->bundles.count, text_string(&text));
    json_end(w->json);
}

bool takehome_write(Text *out, const Program *program, const State *inputs, Diags *diags)
{
    TakehomeWriter w = {.arena = arena_child(out->arena), .program = program};
    for (const Spelling *s = takehome_spellings; s->engine; s++)
        w.spelling[s->op] = s;
    bool ok = check_expressible(&w, diags);
    if (ok) {
        w.json = json_writer(out, 1);
        json_array(w.json, NULL);
        for (uint32_t bundle = 0; bundle < program->bundles.count; bundle++)
            write_bundle(&w, bundle);
        if (has_named_buffers(&program->layout) || program->names.count)
            write_directives(&w, inputs);
        json_end(w.json);
    }
    arena_free(w.arena);
    return ok;
}
