#include <stdint.h>

#ifndef GAIN
#define GAIN 1
#endif

int64_t total;

int16_t scale(int n, const int8_t *x, uint16_t y[n])
{
    for (int i = 0; i < n; i++) {
        y[i] = (uint16_t)(x[i] * GAIN);
        total += x[i];
    }
    return (int16_t)((double)total * 1.5);
}
