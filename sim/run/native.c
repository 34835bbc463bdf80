/* A template JIT: each micro-operation loads its sources into vector registers 0 to 2, runs a fixed
 * sequence of instructions, and stores register 0.
 *
 *     add.8 dest, a, b   ->   vmovupd ymm0, [rsi + 4a];  vmovupd ymm1, [rsi + 4b]
 *                             vpaddd ymm0, ymm0, ymm1;   vmovupd [rsi + 4dest], ymm0
 *
 * The simplest scalar operations use eax instead.
 *
 * An encoding is optional: a group without one calls the runner of micro.c, which has every
 * operation. tests/unit/test_operations.c holds each encoding to the table of operations.
 *
 * The program's numbers appear only as checked displacements and as address offsets, and pages are
 * never both writable and executable.
 *
 * The code is a MicroRunner, so rsi holds the words, rdx memory, and rcx its size. */
#ifdef __linux__
#define _DEFAULT_SOURCE /* for MAP_ANONYMOUS; NOLINT(bugprone-reserved-identifier) */
#endif
#include "sim/run/native.h"

#include <assert.h>
#include <string.h>
#include <sys/mman.h>

#include "sim/support/array.h"
#include "sim/support/text.h"

/* AVX2 instructions: the opcode map, then the opcode. Without a flag, the prefix is 0x66. */
enum { NO_PREFIX = 0x400, PREFIX_F3 = 0xc00, HAS_BYTE = 0x1000 };
enum {
    VPADDD = 0x1fe,
    VPSUBD = 0x1fa,
    VPAND = 0x1db,
    VPANDN = 0x1df,
    VPOR = 0x1eb,
    VPXOR = 0x1ef,
    VPCMPEQD = 0x176,
    VPCMPGTD = 0x166,
    VMOVD_LOAD = 0x16e,
    VMOVD_STORE = 0x17e,
    VMOVUPD_LOAD = 0x110,
    VMOVUPD_STORE = 0x111,
    VPMULLD = 0x240,
    VPSLLVD = 0x247,
    VPSRLVD = 0x245,
    VPSRAVD = 0x246,
    VPMINUD = 0x23b,
    VPMAXUD = 0x23f,
    VPABSD = 0x21e,
    VPBROADCASTD = 0x258,
    VPMINSD = 0x239,
    VPMAXSD = 0x23d,
    VPMULUDQ = 0x1f4,
    VPMULDQ = 0x228,
    VPSHUFD = 0x170 | HAS_BYTE,
    VPBLENDD = 0x302 | HAS_BYTE,
    VPERMD = 0x236,
    VPERMILPS = 0x20c,
    VADDPS = 0x158 | NO_PREFIX,
    VSUBPS = 0x15c | NO_PREFIX,
    VMULPS = 0x159 | NO_PREFIX,
    VDIVPS = 0x15e | NO_PREFIX,
    VSQRTPS = 0x151 | NO_PREFIX,
    VMINPS = 0x15d | NO_PREFIX,
    VMAXPS = 0x15f | NO_PREFIX,
    VCMPPS = 0x1c2 | NO_PREFIX | HAS_BYTE,
    VCVTDQ2PS = 0x15b | NO_PREFIX,
    VCVTTPS2DQ = 0x15b | PREFIX_F3,
    VFMADD213PS = 0x2a8,
    VBLENDVPS = 0x34a | HAS_BYTE, /* the upper half of its byte is the mask's register */
};

/* The bytes of VCMPPS, VPSHUFD and VPBLENDD. */
enum { EQUAL = 0, LESS = 1, AT_MOST = 2, UNORDERED = 3, ORDERED = 7, AT_LEAST = 13 };
enum { FROM_ODD_LANES = 0xf5, ODD_LANES = 0xaa };

enum { CONSTANT = 4 }; /* the register that holds a sequence's constant in every lane */
enum { TWO_TO_THE_31 = 0x4f000000 }; /* as a float */

/* Registers are dest, left, right. An instruction with one source has 0 for `left`. */
typedef struct {
    uint16_t instruction;
    uint8_t dest, left, right, byte;
} HostInstruction;

enum { MOST_STEPS = 9 };

typedef struct {
    uint8_t sources; /* 0 if there is no encoding */
    HostInstruction steps[MOST_STEPS];
    uint32_t constant; /* 0 if it needs none */
} HostSequence;

/* A comparison leaves -1 or 0. Its absolute value is the truth, and 1 more is the opposite. */
// clang-format off
#define TRUTH {VPABSD, 0, 0, 0}
#define OPPOSITE {VPCMPEQD, 1, 1, 1}, {VPSUBD, 0, 0, 1}

/* Gives the lanes of `reg` that hold a NaN those of `other`. */
#define REPLACE_NAN(reg, other) {VCMPPS, 3, reg, reg, UNORDERED}, {VBLENDVPS, reg, reg, other, 3 << 4}
#define FLOAT_RESULT(...) {__VA_ARGS__, REPLACE_NAN(0, CONSTANT)}, CANONICAL_NAN

/* Of two zeros the host gives the second, so both orders are merged. */
#define FLOAT_EXTREME(pick, merge) \
    FLOAT_RESULT(REPLACE_NAN(0, 1), REPLACE_NAN(1, 0), {pick, 2, 0, 1}, {pick, 0, 1, 0}, {merge, 0, 0, 2})

/* The host multiplies the even lanes into 64 bits. */
#define UPPER_PRODUCT(multiply)                                                \
    {{VPSHUFD, 2, 0, 0, FROM_ODD_LANES}, {VPSHUFD, 3, 0, 1, FROM_ODD_LANES},   \
     {multiply, 0, 0, 1}, {multiply, 2, 2, 3},                                 \
     {VPSHUFD, 0, 0, 0, FROM_ODD_LANES}, {VPBLENDD, 0, 0, 2, ODD_LANES}}
// clang-format on

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers" /* few steps have a byte */
static const HostSequence encodings[MICRO_KIND_COUNT] = {
    [MICRO_ADD] = {2, {{VPADDD, 0, 0, 1}}},
    [MICRO_SUB] = {2, {{VPSUBD, 0, 0, 1}}},
    [MICRO_MUL] = {2, {{VPMULLD, 0, 0, 1}}},
    [MICRO_AND] = {2, {{VPAND, 0, 0, 1}}},
    [MICRO_OR] = {2, {{VPOR, 0, 0, 1}}},
    [MICRO_XOR] = {2, {{VPXOR, 0, 0, 1}}},
    [MICRO_SHL] = {2, {{VPSLLVD, 0, 0, 1}}},
    [MICRO_SHR] = {2, {{VPSRLVD, 0, 0, 1}}},
    [MICRO_SRA] = {2, {{VPSRAVD, 0, 0, 1}}},
    [MICRO_MIN] = {2, {{VPMINUD, 0, 0, 1}}},
    [MICRO_MAX] = {2, {{VPMAXUD, 0, 0, 1}}},
    [MICRO_EQ] = {2, {{VPCMPEQD, 0, 0, 1}, TRUTH}},
    [MICRO_NE] = {2, {{VPCMPEQD, 0, 0, 1}, OPPOSITE}},
    [MICRO_SLT] = {2, {{VPCMPGTD, 0, 1, 0}, TRUTH}},
    [MICRO_LE] = {2, {{VPMINUD, 1, 0, 1}, {VPCMPEQD, 0, 0, 1}, TRUTH}},
    [MICRO_LT] = {2, {{VPMAXUD, 1, 0, 1}, {VPCMPEQD, 0, 0, 1}, OPPOSITE}},
    [MICRO_MADD] = {3, {{VPMULLD, 0, 0, 1}, {VPADDD, 0, 0, 2}}},
    [MICRO_SELECT] = {3,
                      {{VPXOR, 3, 3, 3},
                       {VPCMPEQD, 0, 0, 3},
                       {VPAND, 2, 0, 2},
                       {VPANDN, 0, 0, 1},
                       {VPOR, 0, 0, 2}}},
    [MICRO_SPLAT] = {1, {{VPBROADCASTD, 0, 0, 0}}},
    [MICRO_COPY] = {1, {{0}}},
    [MICRO_SLE] = {2, {{VPCMPGTD, 0, 0, 1}, OPPOSITE}},
    [MICRO_SMIN] = {2, {{VPMINSD, 0, 0, 1}}},
    [MICRO_SMAX] = {2, {{VPMAXSD, 0, 0, 1}}},
    [MICRO_ABS] = {1, {{VPABSD, 0, 0, 0}}},
    [MICRO_MULHI] = {2, UPPER_PRODUCT(VPMULUDQ)},
    [MICRO_SMULHI] = {2, UPPER_PRODUCT(VPMULDQ)},
    [MICRO_ROTL] = {2,
                    {{VPAND, 1, 1, CONSTANT},
                     {VPSLLVD, 2, 0, 1},
                     {VPSUBD, 1, CONSTANT, 1},
                     {VPCMPEQD, 3, 3, 3},
                     {VPSUBD, 1, 1, 3},
                     {VPSRLVD, 0, 0, 1},
                     {VPOR, 0, 0, 2}},
                    31},
    [MICRO_FADD] = {2, FLOAT_RESULT({VADDPS, 0, 0, 1})},
    [MICRO_FSUB] = {2, FLOAT_RESULT({VSUBPS, 0, 0, 1})},
    [MICRO_FMUL] = {2, FLOAT_RESULT({VMULPS, 0, 0, 1})},
    [MICRO_FDIV] = {2, FLOAT_RESULT({VDIVPS, 0, 0, 1})},
    [MICRO_FSQRT] = {1, FLOAT_RESULT({VSQRTPS, 0, 0, 0})},
    [MICRO_FMADD] = {3, FLOAT_RESULT({VFMADD213PS, 0, 1, 2})},
    [MICRO_FMIN] = {2, FLOAT_EXTREME(VMINPS, VPOR)},
    [MICRO_FMAX] = {2, FLOAT_EXTREME(VMAXPS, VPAND)},
    [MICRO_FLT] = {2, {{VCMPPS, 0, 0, 1, LESS}, TRUTH}},
    [MICRO_FLE] = {2, {{VCMPPS, 0, 0, 1, AT_MOST}, TRUTH}},
    [MICRO_FEQ] = {2, {{VCMPPS, 0, 0, 1, EQUAL}, TRUTH}},
    [MICRO_ITOF] = {1, {{VCVTDQ2PS, 0, 0, 0}}},
    [MICRO_FTOI] = {1, /* the host gives -2^31 for all that is out of range */
                    {{VCMPPS, 1, 0, CONSTANT, AT_LEAST},
                     {VCMPPS, 2, 0, 0, ORDERED},
                     {VCVTTPS2DQ, 0, 0, 0},
                     {VPXOR, 0, 0, 1},
                     {VPAND, 0, 0, 2}},
                    TWO_TO_THE_31},
    /* These serve only where one piece is the whole vector. */
    [MICRO_SHUFFLE_4] = {2, {{VPERMILPS, 0, 0, 1}}},
    [MICRO_SHUFFLE_8] = {2, {{VPERMD, 0, 1, 0}}},
};
#pragma GCC diagnostic pop

/* text_append() for a size that is a small constant. Machine code needs no NUL after it. */
static inline void emit_bytes(Text *out, const void *bytes, size_t size)
{
    if (out->capacity - out->size <= size) {
        text_append(out, bytes, size);
        return;
    }
    memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
}

#define EMIT(out, ...) \
    emit_bytes(out, (const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static void emit_word(Text *out, uint32_t word)
{
    emit_bytes(out, &word, sizeof word);
}

/* The VEX prefix and the opcode. */
static inline void emit_vex(Text *out, unsigned instruction, unsigned left, unsigned width)
{
    unsigned map = instruction >> 8 & 3, prefix = (instruction >> 10 & 3) ^ 1;
    uint8_t operands = (uint8_t)((15 - left) << 3 | (width == WIDEST_PIECE ? 4U : 0U) | prefix);
    if (map == 1)
        EMIT(out, 0xc5, 0x80 | operands, (uint8_t)instruction);
    else
        EMIT(out, 0xc4, (uint8_t)(0xe0 | map), operands, (uint8_t)instruction);
}

static void emit_move(Text *out, bool store, unsigned width)
{
    static const unsigned moves[2][2] = {{VMOVUPD_LOAD, VMOVD_LOAD}, {VMOVUPD_STORE, VMOVD_STORE}};
    emit_vex(out, moves[store][width == 1], 0, width);
}

/* A register, and [rsi + 4 * index]. */
static inline void emit_word_operand(Text *out, unsigned reg, uint32_t index)
{
    assert(reg < 8 && index <= INT32_MAX / 4); /* the displacement is signed */
    EMIT(out, (uint8_t)(0x86 | reg << 3));
    emit_word(out, index * 4);
}

/* The end of a conditional jump, to the code at offset 0 that returns false. */
static void emit_fault_target(Text *out)
{
    emit_word(out, -(uint32_t)(out->size + 4));
}

static void emit_step(Text *out, HostInstruction step, unsigned width)
{
    emit_vex(out, step.instruction, step.left, width);
    EMIT(out, (uint8_t)(0xc0 | step.dest << 3 | step.right));
    if (step.instruction & HAS_BYTE)
        EMIT(out, step.byte);
}

static void emit_constant(Text *out, uint32_t constant, unsigned width)
{
    EMIT(out, 0xb8); /* mov eax, constant */
    emit_word(out, constant);
    emit_step(out, (HostInstruction){VMOVD_LOAD, CONSTANT, 0, 0, 0}, 1);
    if (width > 1)
        emit_step(out, (HostInstruction){VPBROADCASTD, CONSTANT, 0, CONSTANT, 0}, width);
}

static void emit_encoding(Text *out, const HostSequence *encoding, unsigned width, const MicroOp *m)
{
    const uint32_t sources[MAX_SOURCES] = {m->a, m->b, m->c};
    for (unsigned k = 0; k < MIN(encoding->sources, MAX_SOURCES); k++) {
        emit_move(out, false, encoding == &encodings[MICRO_SPLAT] ? 1 : width);
        emit_word_operand(out, k, sources[k]);
    }
    for (const HostInstruction *s = encoding->steps;
         s < encoding->steps + MOST_STEPS && s->instruction; s++)
        emit_step(out, *s, width);
    emit_move(out, true, width);
    emit_word_operand(out, 0, m->dest);
}

/* A scalar needs a third less code in a general register, and a long block runs as fast as the host
 * can fetch it. These are the opcodes of "op eax, [memory]". */
static const uint16_t scalar_opcodes[MICRO_KIND_COUNT] = {
    [MICRO_ADD] = 0x03, [MICRO_SUB] = 0x2b, [MICRO_AND] = 0x23,
    [MICRO_OR] = 0x0b,  [MICRO_XOR] = 0x33, [MICRO_MUL] = 0x0faf};

static void emit_scalar(Text *out, uint16_t opcode, const MicroOp *m)
{
    EMIT(out, 0x8b); /* mov eax, words[a] */
    emit_word_operand(out, 0, m->a);
    if (opcode >> 8)
        EMIT(out, (uint8_t)(opcode >> 8));
    EMIT(out, (uint8_t)opcode);
    emit_word_operand(out, 0, m->b);
    EMIT(out, 0x89); /* mov words[dest], eax */
    emit_word_operand(out, 0, m->dest);
}

static void emit_address(Text *out, const MicroOp *m)
{
    EMIT(out, 0x8b); /* mov eax, words[a] */
    emit_word_operand(out, 0, m->a);
    if (m->b) {
        EMIT(out, 0x05); /* add eax, b */
        emit_word(out, m->b);
    }
}

static void emit_access(Text *out, bool store, unsigned width, const MicroOp *m)
{
    emit_address(out, m);
    EMIT(out, 0x48, 0x83, 0xc0, (uint8_t)(m->c + width)); /* add rax, c + width */
    EMIT(out, 0x48, 0x39, 0xc8, 0x0f, 0x87);              /* cmp rax, rcx; ja */
    emit_fault_target(out);
    if (store) {
        emit_move(out, false, width);
        emit_word_operand(out, 0, m->dest);
    }
    emit_move(out, store, width);
    EMIT(out, 0x44, 0x82, (uint8_t)(0 - 4 * width)); /* [rdx + 4 * (rax - width)] */
    if (!store) {
        emit_move(out, true, width);
        emit_word_operand(out, 0, m->dest);
    }
}

/* The host, too, has the lowest byte of a word first. */
static void emit_byte_access(Text *out, const MicroOp *m)
{
    static const char *const moves[OP_COUNT] = {
        /* between edi and [rdx + rax] */
        [OP_LOAD8] = "\x0f\xb6",   [OP_SLOAD8] = "\x0f\xbe", [OP_LOAD16] = "\x0f\xb7",
        [OP_SLOAD16] = "\x0f\xbf", [OP_LOAD32] = "\x8b",     [OP_STORE8] = "\x40\x88",
        [OP_STORE16] = "\x66\x89", [OP_STORE32] = "\x89"};
    Op op = m->c;
    emit_address(out, m);
    if (op_access_bytes(op) > 1) {
        EMIT(out, 0xa8, (uint8_t)(op_access_bytes(op) - 1), 0x0f, 0x85); /* test al; jnz */
        emit_fault_target(out);
    }
    EMIT(out, 0x89, 0xc7, 0xc1, 0xef, 2); /* mov edi, eax; shr edi, 2 */
    EMIT(out, 0x39, 0xcf, 0x0f, 0x83);    /* cmp edi, ecx; jae */
    emit_fault_target(out);
    if (op_is(op, OPF_STORES)) {
        EMIT(out, 0x8b); /* mov edi, words[dest] */
        emit_word_operand(out, 7, m->dest);
    }
    text_puts(out, moves[op]);
    EMIT(out, 0x3c, 0x02);
    if (op_is(op, OPF_LOADS)) {
        EMIT(out, 0x89); /* mov words[dest], edi */
        emit_word_operand(out, 7, m->dest);
    }
}

static void emit_sum(Text *out, const MicroOp *m)
{
    for (uint32_t lane = 0; lane < m->c; lane++) {
        EMIT(out, lane ? 0x03 : 0x8b); /* add or mov eax, words[a + lane] */
        emit_word_operand(out, 0, m->a + lane);
    }
    EMIT(out, 0x89); /* mov words[dest], eax */
    emit_word_operand(out, 0, m->dest);
}

static void emit_call(Text *out, const MicroCode *code)
{
    MicroRunner *runner = micro_runner(false);
    EMIT(out, 0xc5, 0xf8, 0x77, 0x56, 0x52, 0x51); /* vzeroupper; push rsi, rdx and rcx */
    EMIT(out, 0x48, 0xbf);                         /* mov rdi, code */
    emit_bytes(out, &code, sizeof code);
    EMIT(out, 0x48, 0xb8); /* mov rax, runner */
    emit_bytes(out, &runner, sizeof runner);
    EMIT(out, 0xff, 0xd0, 0x59, 0x5a, 0x5e); /* call rax; pop rcx, rdx and rsi */
    EMIT(out, 0x84, 0xc0, 0x0f, 0x84);       /* test al, al; jz */
    emit_fault_target(out);
}

static void emit_group(Arena *arena, Text *out, const MicroGroup *group, const MicroOp *ops)
{
    MicroKind opcode = micro_opcode(group->kind);
    unsigned width = micro_width(group->kind);
    bool whole_shuffle = opcode == MICRO_SHUFFLE && ops->c == width;
    const HostSequence *encoding = &encodings[whole_shuffle ? group->kind : opcode];
    if (opcode == MICRO_LOAD || opcode == MICRO_STORE) {
        for (uint32_t i = 0; i < group->count; i++)
            emit_access(out, opcode == MICRO_STORE, width, &ops[i]);
    } else if (opcode == MICRO_BYTES) {
        for (uint32_t i = 0; i < group->count; i++)
            emit_byte_access(out, &ops[i]);
    } else if (opcode == MICRO_SUM) {
        for (uint32_t i = 0; i < group->count; i++)
            emit_sum(out, &ops[i]);
    } else if (scalar_opcodes[group->kind]) {
        for (uint32_t i = 0; i < group->count; i++)
            emit_scalar(out, scalar_opcodes[group->kind], &ops[i]);
    } else if (encoding->sources) {
        if (encoding->constant)
            emit_constant(out, encoding->constant, width);
        for (uint32_t i = 0; i < group->count; i++)
            emit_encoding(out, encoding, width, &ops[i]);
    } else {
        MicroCode *alone = NEW(arena, MicroCode);
        *alone = (MicroCode){ops, group, group->count, 1};
        emit_call(out, alone);
    }
}

static void emit_return(Text *out, bool result)
{
    EMIT(out, 0xc5, 0xf8, 0x77, 0xb8, result, 0, 0, 0, 0xc3); /* vzeroupper; mov eax; ret */
}

static NativeCode load(const Text *bytes, size_t entry)
{
    char *pages =
        mmap(NULL, bytes->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) /* NOLINT(performance-no-int-to-ptr) */
        return (NativeCode){0};
    NativeCode native = {NULL, memcpy(pages, bytes->bytes, bytes->size), bytes->size};
    if (mprotect(pages, bytes->size, PROT_READ | PROT_EXEC) == 0)
        memcpy(&native.runner, &(char *){pages + entry}, sizeof native.runner);
    return native;
}

NativeCode native_compile(Arena *arena, const MicroCode *code)
{
    if (!host_has_avx2())
        return (NativeCode){0};
    Text out = {.arena = arena_child(arena)};
    emit_return(&out, false);
    size_t entry = out.size;
    EMIT(&out, 0xf3, 0x0f, 0x1e, 0xfa, 0x89, 0xc9); /* endbr64; mov ecx, ecx */
    const MicroOp *ops = code->ops;
    for (uint32_t g = 0; g < code->group_count; ops += code->groups[g++].count)
        emit_group(arena, &out, &code->groups[g], ops);
    emit_return(&out, true);
    NativeCode native = load(&out, entry);
    arena_free(out.arena);
    return native;
}

void native_free(NativeCode native)
{
    if (native.pages)
        munmap(native.pages, native.size);
}
