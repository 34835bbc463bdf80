/* One loop for each operation and width. The lane loops have fixed lengths, so the compiler turns
 * them into SIMD instructions. The whole runner is compiled once for each instruction set. */
#include "sim/run/micro.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))

#define AS_LANE_CASE(id, name, flags, value) \
    case OP_##id:                            \
        return value;

INLINE uint32_t lane_result(Op op, uint32_t x, uint32_t y, uint32_t z)
{
    switch (op) {
        BINARY_OPS(AS_LANE_CASE)
    case OP_MADD:
        return x * y + z;
    case OP_SELECT:
        return z ^ ((y ^ z) & -(uint32_t)(x != 0)); /* no branch: conditions are often random */
    default:
        return x;
    }
}

INLINE bool compute(Op op, unsigned flags, unsigned width, const MicroOp *m, const MicroOp *end,
                    uint32_t *words)
{
    bool zero = false;
    do {
        const uint32_t *x = words + m->a, *y = words + m->b, *z = words + m->c;
        uint32_t result[WIDEST_PIECE];
#pragma GCC unroll 1
        for (unsigned lane = 0; lane < width; lane++) {
            result[lane] = lane_result(op, x[op == OP_SPLAT ? 0 : lane], y[lane], z[lane]);
            if (flags & OPF_DIVIDES)
                zero |= y[lane] == 0;
        }
        memcpy(words + m->dest, result, width * sizeof *result);
    } while (++m != end);
    return !zero;
}

INLINE bool access(Op op, unsigned width, const MicroOp *m, const MicroOp *end, uint32_t *words,
                   uint32_t *memory, uint32_t memory_words)
{
    do {
        uint64_t address = (uint64_t)(uint32_t)(words[m->a] + m->b) + m->c;
        if (address + width > memory_words)
            return false;
        if (op == OP_LOAD)
            memcpy(words + m->dest, memory + address, width * sizeof *words);
        else
            memcpy(memory + address, words + m->dest, width * sizeof *words);
    } while (++m != end);
    return true;
}

#define COMPUTE_CASE(id, flags, width) \
    case MICRO_KIND(OP_##id, width):   \
        return compute(OP_##id, flags, width, m, end, words);
#define COMPUTE_CASES(id, name, flags, value) \
    COMPUTE_CASE(id, flags, 1) COMPUTE_CASE(id, flags, 4) COMPUTE_CASE(id, flags, 8)
#define ACCESS_CASE(id, width)       \
    case MICRO_KIND(OP_##id, width): \
        return access(OP_##id, width, m, end, words, memory, memory_words);
#define ACCESS_CASES(id) ACCESS_CASE(id, 1) ACCESS_CASE(id, 4) ACCESS_CASE(id, 8)

INLINE bool run_group(uint32_t kind, const MicroOp *m, const MicroOp *end, uint32_t *words,
                      uint32_t *memory, uint32_t memory_words)
{
    switch (kind) {
        BINARY_OPS(COMPUTE_CASES)
        COMPUTE_CASES(MADD, , 0, )
        COMPUTE_CASES(SELECT, , 0, )
        COMPUTE_CASES(SPLAT, , 0, )
        COMPUTE_CASES(CONST, , 0, )
        ACCESS_CASES(LOAD)
        ACCESS_CASES(STORE)
    default:
        return false;
    }
}

INLINE bool run(const MicroCode *code, uint32_t *words, uint32_t *memory, uint32_t memory_words)
{
    const MicroOp *m = code->ops;
    for (const MicroGroup *group = code->groups, *last = group + code->group_count; group != last;
         group++) {
        const MicroOp *end = m + group->count;
        if (!run_group(group->kind, m, end, words, memory, memory_words))
            return false;
        m = end;
    }
    return true;
}

static bool run_portable(const MicroCode *code, uint32_t *words, uint32_t *memory,
                         uint32_t memory_words)
{
    return run(code, words, memory, memory_words);
}

#if defined(__x86_64__) && defined(__LP64__)
__attribute__((target("avx2,bmi2"))) static bool run_avx2(const MicroCode *code, uint32_t *words,
                                                          uint32_t *memory, uint32_t memory_words)
{
    return run(code, words, memory, memory_words);
}

bool host_has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

MicroRunner *micro_runner(bool portable)
{
    return portable || !host_has_avx2() ? run_portable : run_avx2;
}
#else
bool host_has_avx2(void)
{
    return false;
}

MicroRunner *micro_runner(bool portable)
{
    (void)portable;
    return run_portable;
}
#endif
