/* Saved sweeps hold these digests, so the text that is hashed must stay the same for every sweep
 * that could be run before. A new feature adds to that text only where it is used. */
#include "sched/sweep/digests.h"

#include <inttypes.h>
#include <string.h>

#include "sim/machine/aliases.h"
#include "sim/support/map.h"

/* The operations that every machine's text lists, in this order. */
// clang-format off
static const Op listed_ops[] = {
    OP_ADD, OP_VADD, OP_SUB, OP_VSUB, OP_MUL, OP_VMUL, OP_DIV, OP_VDIV, OP_REM, OP_VREM,
    OP_AND, OP_VAND, OP_OR, OP_VOR, OP_XOR, OP_VXOR, OP_SHL, OP_VSHL, OP_SHR, OP_VSHR,
    OP_SRA, OP_VSRA, OP_LT, OP_VLT, OP_LE, OP_VLE, OP_EQ, OP_VEQ, OP_NE, OP_VNE, OP_SLT, OP_VSLT,
    OP_MIN, OP_VMIN, OP_MAX, OP_VMAX, OP_CDIV, OP_VCDIV, OP_MADD, OP_VMADD, OP_SELECT, OP_VSELECT,
    OP_SPLAT, OP_CONST, OP_ADD_IMM, OP_COREID, OP_LOAD, OP_VLOAD, OP_GATHER, OP_LOAD_OFFSET,
    OP_STORE, OP_VSTORE, OP_SCATTER, OP_TRACE_WRITE, OP_PAUSE, OP_JUMP, OP_COND_JUMP,
    OP_COND_JUMP_REL, OP_JUMP_INDIRECT, OP_HALT,
};
// clang-format on

static uint32_t listed_index(Op op)
{
    for (uint32_t i = 0; i < COUNT_OF(listed_ops); i++)
        if (listed_ops[i] == op)
            return i;
    return NONE;
}

static void describe_op(Text *text, const Machine *m, Op op)
{
    const OpTiming *timing = &m->ops[op];
    if (listed_index(op) == NONE)
        text_printf(text, "%s ", op_name(m, op));
    if (op_is(op, OPF_CUSTOM))
        text_printf(text, "= %s; ", machine_custom(m, op)->text);
    text_printf(text, "%u %u %u", timing->engine, timing->latency, timing->hold);
    for (uint32_t i = 1; i < timing->engine_count; i++)
        text_printf(text, " or %u", timing->engines[i]);
    for (uint32_t i = 0; i < timing->use_count; i++)
        text_printf(text, " uses %u %u %u", timing->uses[i].resource, timing->uses[i].offset,
                    timing->uses[i].cycles);
    text_puts(text, "\n");
}

static void describe_alias(Text *text, const Machine *m, Alias alias)
{
    if (alias.op != OP_NONE && listed_index(alias.op) != NONE)
        text_printf(text, "%s %u\n", alias.name, listed_index(alias.op));
    else
        text_printf(text, "%s %s\n", alias.name, alias_target(m, alias.op));
}

/* By its meaning, so that a change to a file that it extends counts, and a comment does not. */
static void describe_machine(Text *text, Text *floats, const Machine *m)
{
    text_printf(text, "%s %u %u %d %d %u %u %u %a\n", m->name, m->lanes, m->scratch, m->immediates,
                m->address_offsets, m->memory.banks, m->memory.sector_words,
                m->memory.sectors_per_cycle, m->cost);
    for (uint32_t r = 0; r < resource_count(m); r++)
        text_printf(text, "%s%s %u\n", r < m->engine_count ? "" : "shared ", resource_name(m, r),
                    resource_units(m, r));
    if (m->delay_slots)
        text_printf(text, "delay_slots %u\n", m->delay_slots);
    for (uint32_t i = 0; i < COUNT_OF(listed_ops); i++)
        describe_op(text, m, listed_ops[i]);
    for (Op op = 0; op < OP_COUNT; op++) {
        bool known =
            op_is(op, OPF_CUSTOM) ? op_name(m, op) != NULL : m->ops[op].engine != NO_ENGINE;
        if (known && listed_index(op) == NONE)
            describe_op(op_is_float(op) ? floats : text, m, op);
    }
    for (uint32_t i = 0; i < m->aliases.count; i++) {
        Alias alias = m->aliases.items[i];
        describe_alias(alias.op != OP_NONE && op_is_float(alias.op) ? floats : text, m, alias);
    }
}

static void describe_strings(Text *text, Strings strings)
{
    for (uint32_t i = 0; i < strings.count; i++)
        text_append(text, strings.items[i], strlen(strings.items[i]) + 1);
    text_puts(text, "\n");
}

static bool describe_machines(Text *text, Text *floats, const Plan *plan, Sweep *sweep,
                              Diags *diags)
{
    Strings names = {0};
    bool swept = false, kernels = false;
    for (uint32_t i = 0; i < plan->inputs.count; i++)
        kernels |= input_kind(plan->inputs.items[i].source) == INPUT_KERNEL;
    if (plan->job.machine || kernels)
        PUSH(text->arena, &names, plan->job.machine ? plan->job.machine : DEFAULT_MACHINE);
    for (uint32_t a = 0; a < sweep->axes.count; a++) {
        swept |= plan->kinds[a] == AXIS_MACHINE;
        names = plan->kinds[a] == AXIS_MACHINE ? sweep->axes.items[a].values : names;
    }
    for (uint32_t i = 0; i < names.count; i++) {
        const Machine *machine = machine_load(text->arena, names.items[i], (Strings){0},
                                              plan->job.schedule.control, diags);
        if (!machine)
            return false;
        describe_machine(text, floats, machine);
        sweep->machine = swept ? NULL : arena_strdup(sweep->arena, machine->name);
    }
    describe_strings(text, plan->job.settings);
    return true;
}

static void describe_data(Text *text, BufferDataList list)
{
    for (uint32_t i = 0; i < list.count; i++) {
        text_printf(text, "%s=", list.items[i].buffer);
        for (uint32_t w = 0; w < list.items[i].words.count; w++)
            text_printf(text, "%u ", list.items[i].words.items[w]);
        const Source *unread = list.items[i].words.count ? NULL : list.items[i].source;
        if (unread)
            text_append(text, unread->text, unread->size);
    }
    text_puts(text, "\n");
}

static void describe_options(Text *text, const Plan *plan)
{
    const Job *job = &plan->job;
    text_printf(text, "%d %u %" PRIu64 " %" PRIu64 " %a\n", job->schedule.scheduler,
                job->schedule.effort, job->schedule.seed, job->data_seed, plan->seconds);
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        text_printf(text, "%" PRIu64 "\n", control_limit(job->schedule.control, limit));
    describe_strings(text, plan->switches);
    describe_strings(text, job->params);
    describe_strings(text, job->rewrites.disabled);
    describe_data(text, job->inputs);
    describe_data(text, job->expected);
    if (job->values)
        text_append(text, job->values->text, job->values->size);
    if (job->fixed.count || job->regions.count) {
        describe_strings(text, job->fixed);
        describe_strings(text, job->regions);
    }
    if (!job->c.entry && !job->c.defines.count && !job->c.sizes.count && !job->c.double_as_float)
        return;
    text_printf(text, "%s %d\n", job->c.entry ? job->c.entry : "", job->c.double_as_float);
    describe_strings(text, job->c.defines);
    describe_strings(text, job->c.sizes);
}

bool take_digests(const Plan *plan, Sweep *sweep, Diags *diags)
{
    Arena *tmp = arena_child(sweep->arena);
    Text texts[DIGEST_COUNT];
    for (unsigned d = 0; d < DIGEST_COUNT; d++)
        texts[d] = (Text){.arena = tmp};
    for (uint32_t i = 0; i < plan->inputs.count; i++) {
        const Source *source = plan->inputs.items[i].source;
        const Text *c = &plan->inputs.items[i].c_texts;
        text_printf(&texts[DIGEST_INPUT], "%" PRIx64 "\n",
                    c->size ? hash_bytes(c->bytes, c->size)
                            : hash_bytes(source->text, source->size));
    }
    bool ok = describe_machines(&texts[DIGEST_MACHINE], &texts[DIGEST_FLOATS], plan, sweep, diags);
    describe_options(&texts[DIGEST_OPTIONS], plan);
    for (unsigned d = 0; d < DIGEST_COUNT; d++)
        sweep->digests[d] = arena_printf(sweep->arena, "%016" PRIx64,
                                         hash_bytes(text_string(&texts[d]), texts[d].size));
    arena_free(tmp);
    return ok;
}
