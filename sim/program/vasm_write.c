/* Writes a program as .vasm text. */
#include <string.h>

#include "sim/program/bundle_lines.h"
#include "sim/program/flight.h"
#include "sim/program/names.h"
#include "sim/program/slot_text.h"
#include "sim/program/vasm.h"
#include "sim/support/numbers.h"

enum { WORDS_PER_LINE = 8 };

/* The named buffers as a file declares them: back to back, with temps in any gaps. */
static Layout declared_layout(Arena *arena, const Program *program)
{
    Buffers named = program->layout.buffers;
    uint64_t *keys = NEW_ARRAY(arena, uint64_t, named.count), latest = 0;
    for (uint32_t i = 0; i < named.count; i++)
        keys[i] = latest = named.items[i].role == ROLE_RESIDENT ? latest : named.items[i].address;
    const uint32_t *order = sorted_indices(arena, keys, named.count);
    Interner taken = program_symbols(arena, program);
    Layout layout = {.memory_words = program->layout.memory_words};
    for (uint32_t i = 0, end = 0; i < named.count; i++) {
        Buffer buffer = named.items[order[i]];
        if (buffer.whole)
            continue;
        if (buffer.role != ROLE_RESIDENT && buffer.address > end)
            PUSH(arena, &layout.buffers,
                 (Buffer){fresh_symbol(arena, &taken, arena_printf(arena, "padding%u", end)),
                          ROLE_TEMP, end, .size = buffer.address - end});
        end = buffer.role == ROLE_RESIDENT ? end : buffer.address + buffer.size;
        PUSH(arena, &layout.buffers, buffer);
    }
    return layout;
}

static void write_declarations(Text *out, const Layout *layout)
{
    uint32_t end = 0;
    for (uint32_t i = 0; i < layout->buffers.count; i++) {
        const Buffer *buffer = &layout->buffers.items[i];
        uint32_t elements = buffer_elements(buffer);
        text_printf(out, ".%s ", vasm_roles[buffer->role]);
        if (buffer->type != TYPE_UINT)
            text_printf(out, "%s ", word_type_name(buffer->type));
        if (buffer->columns)
            text_printf(out, "%s[%u][%u]\n", buffer->name, elements / buffer->columns,
                        buffer->columns);
        else
            text_printf(out, "%s[%u]\n", buffer->name, elements);
        end += buffer->role == ROLE_RESIDENT ? 0 : buffer->size;
    }
    if (layout->memory_words > end)
        text_printf(out, ".memory %u\n", layout->memory_words);
}

/* Lines of zeros are left out. The place of word i is `before`, i, `after`. */
static void write_words(Text *out, const char *before, const char *after, WordType type,
                        const uint32_t *words, uint32_t from, uint32_t to)
{
    for (uint32_t start = from; start < to; start += WORDS_PER_LINE) {
        uint32_t end = MIN(to, start + WORDS_PER_LINE);
        while (end > start && words[end - 1] == 0)
            end--;
        if (end == start)
            continue;
        text_printf(out, ".data %s%u%s =", before, start, after);
        for (uint32_t i = start; i < end; i++)
            text_printf(out, i > start ? ", %s" : " %s", vasm_value_text(type, words[i]).text);
        text_puts(out, "\n");
    }
}

static void write_memory(Text *out, const Layout *layout, const State *inputs)
{
    uint32_t end = 0, words = MIN(layout->memory_words, inputs->memory_words);
    for (uint32_t i = 0; i < layout->buffers.count; i++) {
        const Buffer *buffer = &layout->buffers.items[i];
        if (buffer->role == ROLE_RESIDENT || buffer->address >= words)
            continue;
        write_words(out, arena_printf(out->arena, "[%s + ", buffer->name), "]", buffer->type,
                    state_buffer(inputs, buffer), 0, MIN(buffer->size, words - buffer->address));
        end = buffer->address + buffer->size;
    }
    write_words(out, "[", "]", TYPE_UINT, inputs->memory, end, words);
}

static void write_data(Text *out, const Layout *layout, const State *inputs)
{
    write_memory(out, layout, inputs);
    uint32_t end = 0;
    for (uint32_t i = 0; i < layout->buffers.count; i++) {
        const Buffer *buffer = &layout->buffers.items[i];
        if (buffer->role != ROLE_RESIDENT || buffer->type == TYPE_UINT)
            continue;
        write_words(out, "$", "", TYPE_UINT, inputs->scratch, end, buffer->address);
        end = buffer->address + buffer->size;
        write_words(out, "$", "", buffer->type, inputs->scratch, buffer->address, end);
    }
    write_words(out, "$", "", TYPE_UINT, inputs->scratch, end, inputs->scratch_words);
}

void vasm_write_buffers(Text *out, const Program *program, const State *inputs)
{
    text_printf(out, ".vasm %d\n", VASM_VERSION);
    Layout layout = declared_layout(out->arena, program);
    write_declarations(out, &layout);
    if (inputs)
        write_data(out, &layout, inputs);
}

void vasm_write_names(Text *out, const Program *program)
{
    for (uint32_t i = 0; i < program->names.count; i++) {
        const WordName *name = &program->names.items[i];
        const Buffer *buffer = layout_find(&program->layout, name->name);
        if (buffer && !buffer->whole)
            continue; /* a resident buffer, which is declared already */
        text_printf(out, ".name %s", name->name);
        if (name->size != 1)
            text_printf(out, "[%u]", name->size);
        text_printf(out, " = $%u\n", name->address);
    }
}

/* The program's labels, and a new one for each jump target that has none. */
static Remarks complete_labels(Arena *arena, const Program *program)
{
    bool *is_target = NEW_ARRAY(arena, bool, (size_t)program->bundles.count + 1);
    for (uint32_t i = 0; i < program->slots.count; i++) {
        const Slot *slot = &program->slots.items[i];
        if (op_is(slot->op, OPF_JUMPS) && op_is(slot->op, OPF_LITERAL) &&
            slot->literal <= program->bundles.count)
            is_target[slot->literal] = true;
    }
    Interner taken = program_symbols(arena, program);
    Remarks labels = {0};
    for (uint32_t bundle = 0, i = 0; bundle <= program->bundles.count; bundle++) {
        if (is_target[bundle] && !remark_on(&program->labels, bundle))
            PUSH(arena, &labels,
                 (Remark){bundle, fresh_symbol(arena, &taken, arena_printf(arena, "L%u", bundle))});
        for (; i < program->labels.count && program->labels.items[i].bundle == bundle; i++)
            PUSH(arena, &labels, program->labels.items[i]);
    }
    return labels;
}

static void write_engine(Text *out, const Machine *machine, const Slot *slot)
{
    if (!slot->pinned || machine->ops[slot->op].engine_count < 2)
        return;
    const char *name = machine->engines[slot->engine].name;
    bool plain = !is_digit(name[0]);
    for (const char *c = name; *c; c++)
        plain &= is_name_character(*c);
    text_printf(out, plain ? " on %s" : " on \"%s\"", name);
}

static void write_notes(Text *out, const Origin *origin)
{
    if (origin->name) {
        text_puts(out, " \"");
        text_printable(out, origin->name, strcspn(origin->name, "\""));
        text_puts(out, "\"");
    }
    if (origin->purpose != PURPOSE_WORK)
        text_printf(out, " @%s", vasm_purposes[origin->purpose]);
}

static void write_bundle(Text *out, const Program *program, uint32_t index)
{
    const Bundle *bundle = &program->bundles.items[index];
    text_puts(out, "    ");
    if (bundle->slot_count == 0)
        text_puts(out, bundle->missing ? "missing" : bundle->cost ? "nop" : "free");
    EACH_SLOT (slot, program, index) {
        text_repeat(out, " | ", slot != bundle_slots(program, index));
        slot_text(out, program, slot);
        write_engine(out, program->machine, slot);
        if (slot->origin != NONE)
            write_notes(out, &program->origins.items[slot->origin]);
    }
    const Remarks *comments = &program->comments;
    for (uint32_t first = remarks_from(comments, index), i = first;
         i < comments->count && comments->items[i].bundle == index; i++)
        text_printf(out, "%s%s", i == first ? "  # " : "; ", comments->items[i].text);
    const char *lines = bundle_lines_text(out->arena, program, index);
    text_printf(out, "%s%s\n", *lines ? "  # " : "", lines);
}

static bool uses_words_in_flight(Arena *arena, const Program *program)
{
    FlightSearch *search = flight_search(arena, program);
    for (uint32_t bundle = 0; bundle < program->bundles.count; bundle++)
        EACH_SLOT (slot, program, bundle)
            if (flight_conflict(search, bundle, slot).kind != FLIGHT_CLEAR)
                return true;
    return false;
}

/* With other latencies such a program would still be valid, but compute something else.
 * Whether a slow store matters depends on addresses, so it is taken to. */
static void write_latencies(Text *out, Arena *tmp, const Program *program)
{
    bool used[OP_COUNT] = {0}, overlaps = uses_words_in_flight(tmp, program);
    for (uint32_t i = 0; i < program->slots.count; i++)
        used[program->slots.items[i].op] = true;
    for (Op op = 0; op < OP_COUNT; op++) {
        uint32_t latency = program->machine->ops[op].latency;
        if (used[op] && latency > 1 && (overlaps || op_is(op, OPF_STORES)))
            text_printf(out, ".latency %s %u\n", op_name(program->machine, op), latency);
    }
}

void vasm_write(Text *out, const Program *program, const State *inputs)
{
    text_printf(out, ".vasm %d\n", VASM_VERSION);
    vasm_write_machine(out, program->machine);
    if (program_uses(program, OPF_VECTOR))
        text_printf(out, ".lanes %u\n", program->machine->lanes);
    Arena *tmp = arena_child(out->arena);
    write_latencies(out, tmp, program);
    Layout layout = declared_layout(tmp, program);
    write_declarations(out, &layout);
    vasm_write_names(out, program);
    text_puts(out, "\n");

    Program labelled = *program;
    const Remarks labels = labelled.labels = complete_labels(tmp, program);
    for (uint32_t bundle = 0, i = 0; bundle <= program->bundles.count; bundle++) {
        for (; i < labels.count && labels.items[i].bundle == bundle; i++)
            text_printf(out, "%s:\n", labels.items[i].text);
        if (bundle < program->bundles.count)
            write_bundle(out, &labelled, bundle);
    }
    Text data = {.arena = tmp};
    if (inputs)
        write_data(&data, &layout, inputs);
    if (data.size)
        text_printf(out, "\n# The default inputs. --in overrides them.\n%s", data.bytes);
    arena_free(tmp);
}
