/* What the keys of a machine file mean. The larger sections have files of their own. */
#include "sim/machine/spec.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "sim/machine/aliases.h"
#include "sim/machine/spec_parts.h"
#include "sim/support/text.h"

enum { FORMAT_VERSION = 1, LONGEST_NAME = 64, MAX_SECTOR = 1 << 16 };

MachineSpec *spec_new(Arena *arena, Diags *diags)
{
    MachineSpec *spec = NEW(arena, MachineSpec);
    *spec = (MachineSpec){.arena = arena, .diags = diags, .machine = NEW(arena, Machine)};
    *spec->machine = (Machine){
        .name = "", .lanes = 4, .scratch = 1024, .immediates = true, .address_offsets = true};
    return spec;
}

void spec_add_key(MachineSpec *spec, KeyKind kind, uint32_t subject, uint32_t value, Location at,
                  const char *path)
{
    PUSH(spec->arena, &spec->keys,
         (MachineKey){kind, subject, value, path, at, spec->layer, false});
}

Selector spec_selector(MachineSpec *spec, const char *name, uint32_t count, Location at)
{
    const char *names[SELECTOR_COUNT];
    size_t known = 0;
    for (Selector selector = 0; selector < count; selector++) {
        names[known] = selector_name(spec->machine, selector);
        if (names[known] && strcasecmp(name, names[known++]) == 0)
            return selector;
    }
    diag_unreadable(spec->diags, at, "unknown operation '%s'", name);
    diag_remedy(spec->diags, "operations have names such as add, vmul, load and select; define "
                             "one of your own under 'operations'");
    diag_suggest_near(spec->diags, name, names, known);
    return NONE;
}

/* Names reach every report, so they are short and hold no control characters. */
bool spec_check_name(MachineSpec *spec, const char *name, Location at)
{
    Text printable = {.arena = spec->arena};
    text_printable(&printable, name, strlen(name));
    if (*name && strlen(name) <= LONGEST_NAME && strcmp(text_string(&printable), name) == 0)
        return true;
    return diag_unreadable(spec->diags, at, "a name must be 1 to %d bytes of printable text",
                           LONGEST_NAME);
}

bool spec_each_entry(MachineSpec *spec, const YamlEntry *entry, const char *example,
                     bool (*apply)(MachineSpec *, const YamlEntry *))
{
    if (!yaml_expect_map(entry, example, spec->diags))
        return false;
    for (uint32_t i = 0; i < entry->value->entries.count; i++)
        if (!apply(spec, &entry->value->entries.items[i]))
            return false;
    return true;
}

/* One of the machine's own operations may have the name that otherwise stands for none. */
static bool names_no_operation(const Machine *machine, const char *name)
{
    for (Op op = OP_CUSTOM_A0; op_is(op, OPF_CUSTOM); op++)
        if (op_name(machine, op) && strcasecmp(op_name(machine, op), name) == 0)
            return false;
    return strcasecmp(name, NO_OPERATION) == 0;
}

static bool apply_alias(MachineSpec *spec, const YamlEntry *entry)
{
    const char *name = NULL;
    if (!yaml_text(entry, &name, spec->diags))
        return false;
    Selector op = names_no_operation(spec->machine, name)
                      ? OP_NONE
                      : spec_selector(spec, name, OP_COUNT, entry->value->at);
    if (op == NONE)
        return false;
    PUSH(spec->arena, &spec->machine->aliases, (Alias){entry->key, (Op)op});
    char *path = arena_printf(spec->arena, "aliases.%s", entry->key);
    for (char *c = path; *c; c++)
        *c = (char)tolower((uint8_t)*c);
    spec_add_key(spec, op == OP_NONE ? KEY_PLAIN : KEY_ALIAS, op, 0, entry->at, path);
    return true;
}

static bool apply_memory(MachineSpec *spec, const YamlEntry *entry)
{
    static const char *const keys[] = {"banks", "sector_words", "sectors_per_cycle"};
    static const uint32_t highest[] = {MAX_BANKS, MAX_SECTOR, MAX_SECTOR};
    static const KeyKind kinds[] = {KEY_BANKS, KEY_SECTOR_WORDS, KEY_SECTORS_PER_CYCLE};
    MemoryTiming *memory = &spec->machine->memory;
    uint32_t *fields[] = {&memory->banks, &memory->sector_words, &memory->sectors_per_cycle};
    uint32_t key = yaml_key(entry, keys, COUNT_OF(keys), spec->diags);
    if (key == NONE ||
        !yaml_uint(entry, kinds[key] == KEY_SECTOR_WORDS, highest[key], fields[key], spec->diags))
        return false;
    spec_add_key(spec, kinds[key], 0, *fields[key], entry->at,
                 arena_printf(spec->arena, "memory.%s", keys[key]));
    return true;
}

static bool apply_price(MachineSpec *spec, const YamlEntry *entry)
{
    static const char *const keys[PRICE_COUNT] = {"slot", "lane", "scratch_word"};
    uint32_t key = yaml_key(entry, keys, PRICE_COUNT, spec->diags);
    spec->machine->has_cost = true;
    spec_add_key(spec, key == PRICE_SLOT ? KEY_SLOT_PRICE : KEY_PLAIN, 0, 0, entry->at,
                 arena_printf(spec->arena, "cost.%s", entry->key));
    return key != NONE && yaml_real(entry, HIGHEST_PRICE, &spec->prices[key], spec->diags);
}

static bool check_version(MachineSpec *spec, const YamlEntry *entry)
{
    uint32_t version = 0;
    if (!yaml_uint(entry, 1, UINT32_MAX, &version, spec->diags))
        return false;
    if (version == FORMAT_VERSION)
        return true;
    diag_unreadable(spec->diags, entry->value->at, "this machine file has version %u", version);
    return diag_remedy(spec->diags, "this vliwkit reads version %d: use a newer one",
                       FORMAT_VERSION);
}

/* Other tools' words for our keys. */
static bool suggest_key(MachineSpec *spec, const char *key)
{
    static const struct {
        const char *words, *remedy;
    } habits[] = {
        {"registers regs register_file gprs", "the register file is 'scratch', in 32-bit words"},
        {"issue_width width issue_slots", "'issue' limits the operations in a bundle"},
        {"units functional_units fus pipes", "functional units go under 'engines'"},
        {"ports buses", "ports and buses go under 'resources'"},
        {"latency latencies", "latencies go under 'timing', as in timing: { mul: 3 }"},
        {"branch_delay delay branch_latency", "'delay_slots' counts the bundles after a jump"},
        {"simd vlen vector_length vector_width simd_width", "'lanes' counts a vector's words"},
        {"ops instructions", "an engine lists its 'ops', and 'operations' defines new ones"},
        {"clusters register_files", "all engines share one register file, which is 'scratch'"},
    };
    if (machine_find_engine(spec->machine, key) != NONE)
        return diag_remedy(spec->diags, "an engine goes under 'engines', as in engines.%s.slots",
                           key);
    for (size_t i = 0; i < COUNT_OF(habits); i++) {
        Strings words = split_at(spec->arena, habits[i].words, " ");
        if (name_index(key, words.items, words.count) != NONE)
            return diag_remedy(spec->diags, "%s", habits[i].remedy);
    }
    return false;
}

typedef enum {
    TOP_NAME,
    TOP_LANES,
    TOP_SCRATCH,
    TOP_IMMEDIATES,
    TOP_OFFSETS,
    TOP_ISSUE,
    TOP_DELAY_SLOTS,
    TOP_ENGINES,
    TOP_RESOURCES,
    TOP_OPERATIONS,
    TOP_TIMING,
    TOP_ALIASES,
    TOP_MEMORY,
    TOP_COST,
    TOP_EXTENDS,
    TOP_VERSION,
} TopKey;

static bool apply_top_key(MachineSpec *spec, TopKey key, const YamlEntry *entry)
{
    Machine *machine = spec->machine;
    Diags *diags = spec->diags;
    switch (key) {
    case TOP_NAME:
        return yaml_text(entry, &machine->name, diags) &&
               spec_check_name(spec, machine->name, entry->value->at);
    case TOP_LANES:
        return yaml_uint(entry, 1, MAX_LANES, &machine->lanes, diags);
    case TOP_SCRATCH:
        return yaml_uint(entry, 1, MAX_SCRATCH, &machine->scratch, diags);
    case TOP_IMMEDIATES:
        return yaml_bool(entry, &machine->immediates, diags);
    case TOP_OFFSETS:
        return yaml_bool(entry, &machine->address_offsets, diags);
    case TOP_ISSUE:
        return yaml_uint(entry, 1, MAX_SLOTS, &machine->issue, diags);
    case TOP_DELAY_SLOTS:
        return yaml_uint(entry, 0, MAX_DELAY_SLOTS, &machine->delay_slots, diags);
    case TOP_ENGINES:
        return spec_each_entry(spec, entry, "{ alu: 4, load: 1, store: 1 }", spec_apply_engine);
    case TOP_RESOURCES:
        return spec_each_entry(spec, entry, "{ port: 2 }", spec_apply_resource);
    case TOP_TIMING:
        return spec_each_entry(spec, entry, "{ mul: { latency: 3 } }", spec_apply_timing);
    case TOP_ALIASES:
        return spec_each_entry(spec, entry, "{ LOD: load }", apply_alias);
    case TOP_MEMORY:
        return spec_each_entry(spec, entry, "{ banks: 8 }", apply_memory);
    case TOP_COST:
        return spec_each_entry(spec, entry, "{ slot: 10, lane: 2, scratch_word: 0.01 }",
                               apply_price);
    case TOP_OPERATIONS: /* these have been read */
    case TOP_EXTENDS:
    case TOP_VERSION:
        break;
    }
    return true;
}

static bool apply_key(MachineSpec *spec, const YamlEntry *entry)
{
    static const char *const keys[] = {
        "name",        "lanes",   "scratch",   "immediates", "address_offsets", "issue",
        "delay_slots", "engines", "resources", "operations", "timing",          "aliases",
        "memory",      "cost",    "extends",   "version"};
    uint32_t key = yaml_key(entry, keys, COUNT_OF(keys), spec->diags);
    if (key == NONE)
        return suggest_key(spec, entry->key);
    bool section = key >= TOP_ENGINES && key <= TOP_COST;
    if (section && entry->value->kind == YAML_NOTHING)
        return true; /* its lines are all commented out */
    KeyKind kind = key == TOP_OFFSETS       ? KEY_OFFSETS
                   : key == TOP_ISSUE       ? KEY_ISSUE
                   : key == TOP_DELAY_SLOTS ? KEY_DELAY_SLOTS
                                            : KEY_PLAIN;
    if (!section)
        spec_add_key(spec, kind, 0, 0, entry->at, entry->key);
    return apply_top_key(spec, key, entry);
}

bool spec_apply(MachineSpec *spec, const YamlNode *layer)
{
    spec->layer++;
    /* The version comes first, since it would explain any unknown key. Operations come next, since
     * other sections name them. */
    YamlEntry version = {"version", layer->at, yaml_get(layer, "version")};
    YamlEntry operations = {"operations", layer->at, yaml_get(layer, "operations")};
    if (version.value && !check_version(spec, &version))
        return false;
    if (operations.value && operations.value->kind != YAML_NOTHING &&
        !spec_each_entry(spec, &operations, "{ addsh: \"x + (y << z)\" }", spec_apply_operation))
        return false;
    return spec_each_entry(spec, &(YamlEntry){"machine", layer->at, layer}, "", apply_key);
}

void spec_rename(MachineSpec *spec, const char *name)
{
    Text printable = {.arena = spec->arena};
    text_printable(&printable, name, strnlen(name, LONGEST_NAME));
    spec->machine->name = text_string(&printable);
}

static double total_cost(const MachineSpec *spec)
{
    const Machine *machine = spec->machine;
    double cost = spec->prices[PRICE_LANE] * machine->lanes +
                  spec->prices[PRICE_SCRATCH_WORD] * machine->scratch;
    for (uint32_t e = 0; e < machine->engine_count; e++) {
        const EngineSpec *engine = &spec->engines[e];
        cost += machine->engines[e].slots *
                (engine->has_price ? engine->price : spec->prices[PRICE_SLOT]);
    }
    return cost;
}

void spec_end_file(MachineSpec *spec)
{
    /* A later layer may still add a resource that is missing. */
    spec_place_operations(spec);
    if (spec_time_operations(spec, diags_new(spec->arena)))
        keys_excuse(spec->arena, spec->keys, spec->keys_of_files, spec->machine);
    spec->keys_of_files = spec->keys.count;
}

Machine *spec_finish(MachineSpec *spec, Location whole_file)
{
    Machine *machine = spec->machine;
    if (machine->engine_count == 0) {
        diag_unreadable(spec->diags, whole_file, "this machine has no 'engines'");
        diag_remedy(spec->diags, "add 'engines: { alu: 4, load: 1, store: 1 }' or 'extends: toy'");
        return NULL;
    }
    for (uint32_t e = 0; e < machine->engine_count; e++)
        if (!spec_check_engine(spec, e))
            return NULL;
    spec_place_operations(spec);
    if (!spec_time_operations(spec, spec->diags))
        return NULL;
    if (machine->memory.sectors_per_cycle && !machine->memory.sector_words)
        machine->memory.sector_words = STANDARD_SECTOR_WORDS;
    machine->cost = total_cost(spec);
    keys_warn(spec->arena, spec->keys, machine, spec->diags);
    return machine;
}
