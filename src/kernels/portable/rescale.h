/* TOSA's RESCALE with a 32-bit multiplier. */
#ifndef TN_KERNELS_RESCALE_H
#define TN_KERNELS_RESCALE_H

#include "kernel.h"

/* multiplier >= 0, and 2 <= shift <= 62. Rounding twice is what TFLite's kernels do. */
static inline int32_t tn_rescale(int32_t value, int32_t multiplier, int32_t shift,
                                 int32_t round_twice)
{
    int64_t round = (int64_t)1 << (shift - 1);
    if (round_twice && shift > 31)
        round += value >= 0 ? 1 << 30 : -(1 << 30);
    return (int32_t)(((int64_t)value * multiplier + round) >> shift);
}

/* How an int32 sum becomes an int8 or int16 output. */
typedef struct tn_requant {
    const int32_t *multipliers;
    const int8_t *shifts;
    int32_t per_channel; /* 0 when all channels share the first multiplier and shift */
    int32_t round_twice, zero_point, min, max;
} tn_requant;

static inline int32_t tn_requantize(const tn_requant *requant, int32_t channel, int32_t sum)
{
    int32_t at = requant->per_channel ? channel : 0;
    int32_t value =
        tn_rescale(sum, requant->multipliers[at], requant->shifts[at], requant->round_twice);
    value = tn_most(value, requant->min - requant->zero_point);
    return tn_least(value, requant->max - requant->zero_point) + requant->zero_point;
}

#endif
