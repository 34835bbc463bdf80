/* The partial evaluator that runs every block of a script. What it knows, it computes; what it does
 * not know becomes an instruction. On the host it knows everything, so the same steps and the same
 * rules for masks give the direct evaluation.
 *
 * An error ends the run at once, through vm_fail(). */
#pragma once

#include <setjmp.h>

#include "sched/ir/range.h"
#include "sched/lang/script.h"
#include "sim/program/typed_words.h"
#include "sim/support/map.h"
#include "sim/support/random.h"

typedef enum {
    VALUE_UNSET,
    VALUE_WORD,
    VALUE_VECTOR,
    VALUE_RUN_WORD, /* known only at run time */
    VALUE_RUN_VECTOR,
    VALUE_LIST,
    VALUE_BUFFER,
    VALUE_ROW, /* of a buffer; its parts are kept in a list */
} ValueKind;

enum { WHOLE = 255 };

/* A value that is passed around borrows its lanes, at most until the step ends. One that is kept,
 * in a register for example, owns room for them: only value_store() may change it. */
typedef struct {
    uint8_t kind;   /* a ValueKind */
    bool written;   /* set by every store, so that a branch can tell what its sides assigned */
    uint8_t lane;   /* of the instruction's vector that a run-time word is, or WHOLE */
    ValueType type; /* of a word or a vector. Only steps give types: value_operate() and the like
                       give none */
    uint32_t word;  /* a known word, or the index of an instruction, a list or a buffer */
    uint32_t *lanes;
} Value;

/* The lanes in which `value` is not 0, or is 0 if `negated`. A known mask is never negated, and
 * is a vector only if some lanes are on and some are off. */
typedef struct {
    Value value;
    bool negated;
} Mask;

/* Resident words that are stored as a vector are carried as one: the first has CARRY_VECTOR, and
 * the others, which directly follow it, CARRY_LANE. */
typedef enum { CARRY_NOTHING, CARRY_LANE, CARRY_WORD, CARRY_VECTOR } Carry;

/* A variable or a resident word that a scope may change. */
typedef struct {
    uint32_t index; /* among all registers, or in scratch */
    bool resident;
    bool was_written; /* before the current side or iteration */
    const char *name;
    Value before; /* the scope */
    Value other;  /* after the first side of a branch, or before the iteration of a while */
    Carry carry;
    uint32_t phi;
} Saved;

/* A loop that stays in the machine code. */
typedef struct {
    uint64_t key;   /* tells it from other loops, and stays when one around it is built again */
    uint32_t inner; /* the loops begun directly inside it */
    uint32_t opener, first_mask;
    Value enter;
    uint32_t iterations; /* or NONE */
    /* Its own variables: the index, what is left and perhaps whether to go on; or the mask. */
    Value first[3];
    uint32_t phi[3];
    Value unit;   /* by which an iteration lowers what is left */
    bool by_lane; /* a while whose lanes finish one by one */
} MachineLoop;

/* A way to the END of an IF or a BLOCK. */
typedef struct {
    uint32_t control; /* its ELSE, BREAK or END */
    uint32_t count;
    Value *values; /* of the scope's first `count` saved entries */
} Arrival;

/* Each but the first is a construct of the IR. */
typedef enum { SCOPE_MASK, SCOPE_IF, SCOPE_BLOCK, SCOPE_LOOP } ScopeKind;

/* A branch, a loop or a BLOCK under way, other than one that a known word steers. */
typedef struct {
    ScopeKind kind;
    const Step *head;
    uint32_t site, depth; /* `depth` counts the calls around it */
    bool binding;         /* lanes or run time decide what happens in it */
    bool uncertain;       /* whether its code runs at all is known only at run time */
    bool masked;          /* it, or one around it, has a mask that may be off */
    bool by_lane;         /* likewise, and the mask is a vector */
    bool has_mask, has_any;
    bool skipped_first, in_second_side;
    Value condition;     /* of a branch */
    Mask own;            /* its own part of the mask */
    Mask mask, any;      /* with the scopes around it, and that as a word; made when needed */
    uint32_t mask_entry; /* in the code's masks, or NONE */
    uint64_t first_list; /* older lists cannot change */
    ARRAY(Saved) saved;

    /* Of a construct. */
    uint32_t serial; /* rises with every construct that begins */
    uint32_t first_inst;
    uint64_t lists_before; /* the lists that were made before it */
    bool was_left;         /* by a BREAK */
    ARRAY(Arrival) arrivals;
    MachineLoop loop;
} ControlScope;

typedef struct {
    ARRAY(Value) values;
    uint64_t serial;
    bool reached;
    bool changed; /* since the declarations */
} List;

/* The parts of a row. `start` is its number times the length of a row. */
enum { ROW_BUFFER, ROW_NUMBER, ROW_START, ROW_PARTS };

/* What the source says about the words of a buffer. */
typedef struct {
    ValueType type;
    Words words;    /* the defaults, or none */
    uint32_t table; /* the global whose list it holds, or NONE for a declared buffer */
} Contents;

typedef ARRAY(Contents) ContentsList;

typedef struct {
    ARRAY(List) all;
    Words unused;
    uint64_t made;         /* lists, ever */
    uint64_t words, limit; /* a measure of their memory, and where to look for dead lists */
} Lists;

/* What the evaluator knows of an instruction. */
typedef struct {
    Operand base; /* its value is base + offset */
    uint32_t offset;
    bool as_written;       /* the source asks for it, so it should be used */
    bool folded;           /* into an address */
    uint32_t moves_before; /* the instruction that it will precede, or NONE */
} Fact;

typedef struct {
    uint32_t index; /* of a saved variable, or of a word in scratch */
    bool resident;
    Carry carry;
} CarriedVariable;

/* What a machine loop turned out to need. */
typedef struct {
    ARRAY(CarriedVariable) carried;
    bool by_lane;
} LoopShape;

/* The code under construction. */
typedef struct {
    Code *code;
    ARRAY(Fact) facts;
    CodeRanges ranges;
    uint64_t limit;
    uint64_t free_controls; /* how many more IFs, YIELDs and the like do not count against it */
    bool has_moves;
    Map splats;
    Interner vectors; /* the known ones, */
    Words builds;     /* and the instruction that made each */
    Value *residents;
    /* By resident word: the constructs up to this serial have saved it, or seen a vstore to it. */
    uint32_t *saved_until, *vector_stored;
    uint32_t spare_words;
    uint32_t constructs, outer_loops;
    Map shape_index;
    ARRAY(LoopShape) shapes;

    bool reads_tables; /* at run time, so they need their place in memory */

    /* See mask_settle(). */
    bool settles, must_settle;
    uint32_t first_unsettled;
} CodeBuilder;

typedef struct {
    const Step *step;
    uint32_t base, iteration; /* of the caller */
} CallFrame;

typedef struct IndependenceCheck IndependenceCheck;

typedef struct {
    Arena *arena;
    const Script *script;
    const Machine *machine;
    const Control *control;
    Diags *diags;
    jmp_buf failed;
    uint32_t lanes;

    ScriptBlock block;
    Layout layout;         /* after the declarations, it also lists the tables */
    ContentsList contents; /* by buffer */
    CodeBuilder *builder;  /* when compiling */
    State *state;          /* on the host, where buffers have contents */
    const BufferPiece *const *given;
    Random random;
    const Noise *noise;              /* or NULL */
    IndependenceCheck *independence; /* or NULL */
    bool checks_accesses;            /* an independent loop may be under way */

    const Step *step, *next; /* `next` is NULL when the block has ended */
    int64_t steps_left;      /* until the next look at the control */
    int64_t steps_held;      /* the rest of the limit */
    Value *globals;
    ARRAY(Value) registers;
    uint32_t base; /* the running function's first register */
    ARRAY(CallFrame) calls;
    uint64_t most_calls;
    ARRAY(uint32_t *) spare_lanes; /* lent until the step ends */
    uint32_t lanes_lent;
    Lists lists;
    ARRAY(ControlScope *) scopes; /* the first stands for the whole block; closed ones are reused */
    uint32_t open_scopes;
    ControlScope *scope; /* the innermost */
} Vm;

static inline Value known_word(uint32_t word)
{
    return (Value){.kind = VALUE_WORD, .word = word};
}

static inline Value known_vector(uint32_t *lanes)
{
    return (Value){.kind = VALUE_VECTOR, .lanes = lanes};
}

static inline Value with_type(Value value, ValueType type)
{
    value.type = type;
    return value;
}

static inline bool is_kept_in_list(Value value)
{
    return value.kind == VALUE_LIST || value.kind == VALUE_ROW;
}

static inline uint32_t buffer_rows(const Buffer *buffer)
{
    return buffer->size / buffer->columns;
}

static inline bool is_zero_word(Value value)
{
    return value.kind == VALUE_WORD && value.word == 0;
}

static inline bool is_known(Value value)
{
    return value.kind == VALUE_WORD || value.kind == VALUE_VECTOR;
}

static inline bool is_run_time(Value value)
{
    return value.kind == VALUE_RUN_WORD || value.kind == VALUE_RUN_VECTOR;
}

static inline bool is_vector(Value value)
{
    return value.kind == VALUE_VECTOR || value.kind == VALUE_RUN_VECTOR;
}

static inline bool is_number(Value value)
{
    return is_known(value) || is_run_time(value);
}

static inline uint32_t known_lane(Value value, uint32_t lane)
{
    return value.kind == VALUE_VECTOR ? value.lanes[lane] : value.word;
}

static inline bool mask_is_on(Mask mask)
{
    return mask.value.kind == VALUE_WORD && mask.value.word;
}

static inline bool mask_is_off(Mask mask)
{
    return mask.value.kind == VALUE_WORD && !mask.value.word;
}

static inline Value *vm_register(const Vm *vm, uint32_t index)
{
    return &vm->registers.items[vm->base + index];
}

static inline const Site *vm_site(const Vm *vm, const Step *step)
{
    return &vm->script->sites.items[step->site];
}

static inline const Step *vm_target(const Vm *vm, const Step *step)
{
    return &vm->script->steps.items[step->target];
}

static inline void vm_jump(Vm *vm)
{
    vm->next = vm_target(vm, vm->step);
}

/* The site of the innermost scope, if the running function opened it; otherwise NONE. */
static inline uint32_t vm_open_site(const Vm *vm)
{
    return vm->scope->depth == vm->calls.count ? vm->scope->site : NONE;
}

/* How many iterations of the innermost `for` came before this one. It may be a caller's. */
static inline uint32_t vm_iteration(const Vm *vm)
{
    if (vm->step->unrolled == NONE)
        return vm->calls.count ? LAST(&vm->calls).iteration : 0;
    const Value *loop = vm_register(vm, vm->step->unrolled);
    return loop[FOR_ITERATIONS].word - loop[FOR_LEFT].word;
}

/* Advances the registers of an unrolled loop. False after its last iteration. */
static inline bool next_iteration(Value *loop)
{
    loop[FOR_INDEX].word += loop[FOR_STRIDE].word;
    return --loop[FOR_LEFT].word;
}

static inline ControlScope *outer_scope(const Vm *vm)
{
    return vm->scopes.items[vm->open_scopes - 2];
}

/* vm.c */
Vm *vm_new(Arena *arena, const Script *script, const Machine *machine, const Control *control,
           Diags *diags);

/* BLOCK_DECLARATIONS comes first. False after an error. */
bool vm_run(Vm *vm, ScriptBlock block);
_Noreturn void vm_fail(Vm *vm, const char *remedy, const char *format, ...) PRINTF_LIKE(3);
_Noreturn void vm_refuse(Vm *vm, Limit limit);
void vm_poll(Vm *vm); /* ends the run if the control cancels it */

/* Warns at the current step, unless that place has a message already. */
void vm_warn(Vm *vm, const char *remedy, const char *message);

/* "`what` must be `wanted`, not a list". */
_Noreturn void vm_fail_kind(Vm *vm, const char *what, const char *wanted, Value value);
_Noreturn void vm_fail_no_value(Vm *vm); /* of the running function, at its call */
Value vm_read(Vm *vm, Ref ref);
Value vm_number(Vm *vm, Ref ref, const char *what);
Value vm_condition(Vm *vm, Ref ref, const char *what); /* not 0 where it holds */
void require_integer(Vm *vm, Value value, const char *what);
uint32_t vm_known_word(Vm *vm, Ref ref, const char *what, const char *remedy);

/* Gives the step its result. */
void vm_result(Vm *vm, Value value);

/* plain_steps.c: runs up to the first step that needs its handler. */
void run_plain_steps(Vm *vm);

/* arithmetic.c */
void step_arithmetic(Vm *vm);
void step_shuffle(Vm *vm);
void step_vsum(Vm *vm);

/* noise.c: value_operate() for a float operation on known values, with the run's noise. */
Value noisy_operate(Vm *vm, Op op, const Value *sources);

/* conversions.c */
Value value_convert(Vm *vm, Value value, ValueType type);
Value value_assign(Vm *vm, Value value, ValueType type, const char *name); /* of what takes it */
Value value_adopt(Vm *vm, Value value, ValueType type); /* converts only what has no type */
Value value_as_condition(Vm *vm, Value value);

/* Converts operands to their common type, which it returns. */
ValueType values_unify(Vm *vm, Value *values, uint32_t count);

/* The type of a variable that run time chooses to have come from `a` or from `b`. */
ValueType merged_type(Vm *vm, const char *name, ValueType a, ValueType b);
void step_convert(Vm *vm);
void step_assign(Vm *vm);
void step_adopt(Vm *vm);
void step_reinterpret(Vm *vm);

/* tables.c */
void step_fill(Vm *vm);
void table_unify_types(Vm *vm, Value list); /* if it is a table */
void tables_declare(Vm *vm);                /* after the declarations */
Value table_as_buffer(Vm *vm, Value list);  /* or as a row; any other list is an error */

/* values.c */
uint32_t *lend_lanes(Vm *vm);
void value_store(Vm *vm, Value *place, Value value);
bool value_same(const Vm *vm, Value a, Value b);
Value value_spread(Vm *vm, Value value); /* as a vector */
Value value_lane(Vm *vm, Value value, uint32_t lane);
Value value_from_lanes(Vm *vm, const Value *words);
Value value_iota(Vm *vm);

/* `op` is the scalar form. A divisor must be safe already. */
Value value_operate(Vm *vm, Op op, const Value *sources);
Value value_binary(Vm *vm, Op op, Value a, Value b);
Value value_select(Vm *vm, Value condition, Value a, Value b);
bool value_is_boolean(const Vm *vm, Value value);
Value value_truth(Vm *vm, Value value); /* 0 or 1 */

/* builder.c */
void builder_begin(Vm *vm, bool settles);

/* The code as it was built: not tidy. */
Code *builder_end(Vm *vm);

/* An instruction at the current step, under the current mask. */
Inst build_inst(const Vm *vm, InstKind kind);
Value build_add(Vm *vm, Inst inst, const Operand *operands, uint32_t count);

/* `inst.op` with its sources, of which words become vectors where it takes those. */
Value build_op(Vm *vm, Inst inst, const Value *sources);
Value build_vector(Vm *vm, const Value *words);
Value build_splat(Vm *vm, Value word);
Operand build_operand(Vm *vm, Value value, bool vector);
Value value_of_operand(const Vm *vm, Operand operand);

/* In the finished code, instruction `id` will come before `other`, if it does not already. */
void build_move_before(Vm *vm, uint32_t id, uint32_t other);

/* Both return `value`. The first instruction to be named or marked keeps that. */
Value build_name(Vm *vm, Value value, const char *name);
Value build_as_written(Vm *vm, Value value);

/* unused.c */
void warn_of_unused(Arena *arena, const CodeBuilder *builder, Diags *diags);

/* lists.c */
Value list_new(Vm *vm);
void list_push(Vm *vm, Value list, Value value);
Value list_get(Vm *vm, Value list, Ref index);
void list_set(Vm *vm, Value list, Ref index, Value value);
List *list_to_change(Vm *vm, Value list);
Value row_new(Vm *vm, const Value parts[ROW_PARTS]);
Value row_part(const Vm *vm, Value row, uint32_t part);

/* masks.c */
Mask mask_of(Vm *vm, Value condition, bool negated);
Mask mask_not(Vm *vm, Mask mask);
Mask mask_both(Vm *vm, Mask outer, Mask inner);
Mask mask_any(Vm *vm, Mask mask);
Value mask_positive(Vm *vm, Mask mask); /* not 0 where it is on */
Value mask_pick(Vm *vm, Mask mask, Value on, Value off);
void mask_store(Vm *vm, Mask *place, Mask mask);

/* The mask on what happens now: lane by lane for a vector, or as one word. */
Mask mask_now(Vm *vm, bool vector);

/* The same, not negated. */
Value mask_now_positive(Vm *vm, bool vector);

/* A vector that was loaded, divided or chosen under a mask holds rubbish in the lanes that are
 * off. Only reading a lane under that mask can tell. This puts `off` there if that is free, or if
 * an earlier attempt at compiling met such a read, so the host and the machine always agree. */
Value mask_settle(Vm *vm, Value value, Value off);
bool mask_settles(Vm *vm, bool known); /* whether it would, for values that are `known` or not */
void mask_note_unsettled(Vm *vm, Value value);
void mask_note_lane_read(Vm *vm, Value vector);

/* scopes.c. A scope is opened for the current step's site, and scope_set_mask() must follow. */
ControlScope *scope_open(Vm *vm);
void scope_begin_construct(Vm *vm, ControlScope *scope, ScopeKind kind);
void scope_set_mask(Vm *vm, Mask own);
void scope_assume_some_lane(Vm *vm); /* is on, so that a word's access needs no guard */
Value *saved_place(const Vm *vm, const Saved *saved);
void scope_close(Vm *vm);

/* Closes a scope that an exit leaves with all its lanes. */
void scope_abandon(Vm *vm);

/* To be called before a resident word changes. */
void scopes_save_resident(Vm *vm, uint32_t address);

/* The value of a variable that is `on` where the mask is on, and `off` elsewhere. */
Value scope_merge(Vm *vm, const char *name, Mask mask, Value on, Value off);
_Noreturn void fail_to_merge(Vm *vm, const char *name);

/* masked_if.c */
void step_if(Vm *vm);
void step_else(Vm *vm);
void step_end(Vm *vm);

/* Opens a branch with an empty first side, and begins the second. False if no lane runs that. */
bool branch_begin_unless(Vm *vm, Value condition);

/* control_flow.c */
void region_if(Vm *vm, Value condition);
void region_else(Vm *vm);
void region_end(Vm *vm);
void region_block(Vm *vm);
void region_end_block(Vm *vm);
bool scope_is_construct(const ControlScope *scope); /* a BLOCK is one from its first BREAK on */

/* Leaves the innermost scope, which is a construct, for the BLOCK of `site`. Returns true if it
 * built the BREAK and set the next step, and false if it only closed the scope. */
bool region_break(Vm *vm, uint32_t site);

/* To be called when the instructions from `first_inst` on are thrown away. */
void regions_forget(Vm *vm, uint32_t first_inst);

/* exits.c */
void step_block(Vm *vm);
void step_catch(Vm *vm);
void step_exit(Vm *vm);
void step_guard(Vm *vm);
bool is_exit_flag(const Vm *vm, const Site *site, const Saved *saved);
bool all_have_exited(Vm *vm, Value flag); /* as far as is known */

/* The exit flag after a branch, and after a GUARD. */
Value exit_flag_merge(Vm *vm, Mask mask, Value on, Value off);
Value exit_flag_join(Vm *vm, Value before, Value after);

/* independence.c: on the host, at the head of an independent loop, and if `checks_accesses` */
void independence_enter_loop(Vm *vm);
void independence_touch(Vm *vm, const Buffer *buffer, uint32_t index, bool stores);

/* loops.c */
void step_for(Vm *vm);
void step_next(Vm *vm);

/* For an access that is sure to run. If the loop's index is its column, the row bounds the loop. */
void loop_walks_row(Vm *vm, Value column, uint32_t columns);

void step_while(Vm *vm);
void step_again(Vm *vm);

/* loop_carried.c: makes the innermost scope a machine loop. Its `loop` has `enter`,
 * `iterations`, `first` and `by_lane` set. */
void carry_begin(Vm *vm);

/* Starts the body, again if need be. The loop's own `count` variables get PHIs too. */
void carry_start_body(Vm *vm, uint32_t count);

/* Throws the body away and returns true, if it changed something that it did not carry. */
bool carry_widen(Vm *vm, bool anyway);

/* Ends the loop and its scope. `next` is for the loop's own `count` variables. */
void carry_end(Vm *vm, Value again, const Value *next, uint32_t count);

/* access.c: with `neighbours`, LANES words from a word index; otherwise as the index says.
 * `buffer` may also be a row. */
Value buffer_load(Vm *vm, Value buffer, Value index, bool neighbours);
void buffer_store(Vm *vm, Value buffer, Value index, bool neighbours, Value value);
bool buffer_is_writable(const Vm *vm, const Buffer *buffer);
const Buffer *buffer_to_change(Vm *vm, Value value);
Value buffer_row(Vm *vm, Value buffer, Value number);
void step_buffer(Vm *vm);

/* operators.c: the steps that move a value, index one, or call a built-in function. */
void step_operator(Vm *vm);
