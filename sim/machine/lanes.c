#include "sim/machine/lanes.h"

#define AS_LANES_CASE(id, name, flags, value)  \
    case OP_##id:                              \
    case OP_V##id:                             \
        for (uint32_t k = 0; k < count; k++) { \
            uint32_t x = a[k], y = b[k];       \
            result[k] = value;                 \
        }                                      \
        break;

bool lanes_compute(Op op, const uint32_t *const *sources, uint32_t count, uint32_t *result)
{
    const uint32_t *a = sources[0], *b = sources[1];
    for (uint32_t k = 0; op_is(op, OPF_DIVIDES) && k < count; k++)
        if (b[k] == 0)
            return false;
    switch (op) {
        BINARY_OPS(AS_LANES_CASE)
    case OP_MADD:
    case OP_VMADD:
        for (uint32_t k = 0; k < count; k++)
            result[k] = a[k] * b[k] + sources[2][k];
        break;
    default:
        for (uint32_t k = 0; k < count; k++) {
            uint32_t on = -(uint32_t)(a[k] != 0); /* a branch would often be mispredicted */
            result[k] = (b[k] & on) | (sources[2][k] & ~on);
        }
    }
    return true;
}
