/* The address analysis, for the IR and for raw programs alike. Each describes its code as a
 * ValueGraph: operations in SSA form, where a value is one word, so a vector is several values. */
#pragma once

#include "sched/ir/address.h"
#include "sched/ir/affine.h"

/* What a source reads: a value for each lane, one value for all lanes, or a constant. */
typedef struct {
    const uint32_t *values; /* NULL if nothing is known about them */
    uint32_t count;         /* 0 for a constant */
    uint32_t constant;
} SourceValues;

typedef struct {
    Op op;            /* OP_NONE if it is no machine operation */
    uint32_t literal; /* as in a Slot */
    uint32_t loop;    /* the innermost around it, as Affine.loop names loops; or NONE */
    bool opaque;      /* its results come from `opaque_result`, as all must but lane-wise ones */
    bool located;     /* it is an access whose Address is wanted; source 0 is the pointer */
    unsigned source_count;
    SourceValues sources[MAX_SOURCES];
} Definition;

typedef struct {
    const Machine *machine;
    bool by_bytes;    /* even the Addresses of word accesses are to count bytes */
    bool knows_loads; /* `opaque_result` may give a constant for a load */
    uint32_t op_count;
    /* Operation v makes the values first_value[v] .. first_value[v + 1]. It reads only those of
     * earlier operations, and the inputs, which are numbered after all of these. */
    const uint32_t *first_value;
    const Affine *inputs;
    uint32_t input_count;
    const uint32_t *outputs; /* values to evaluate even if they feed no address */
    uint32_t output_count;

    /* The last two are called in the order of the operations. */
    void *context;
    Definition (*define)(void *context, uint32_t op);
    /* `source` is source 0 in that lane; for a load, it is the address of the lane's word. */
    Affine (*opaque_result)(void *context, uint32_t op, uint32_t lane, Affine source);
    /* Takes the address of a located access. Its alias class is 0, and it is not masked. */
    void (*found)(void *context, uint32_t op, Address address);
} ValueGraph;

/* Finds the addresses of the located accesses, and fills in `outputs`, one for each of the graph's.
 */
void walk_addresses(Arena *arena, const ValueGraph *graph, Symbols *symbols, Affine *outputs);
