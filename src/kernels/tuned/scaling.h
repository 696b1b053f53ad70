/* RESCALE by one multiplier, exactly, in the form that vector/scaling.h computes:
 *
 *     (high32((v << left) * multiplier + addend) + (v < 0 ? below_zero : 0)) >> right
 *
 * It holds for |v| < 2^30 within RESCALE's own range, which is |v| < 2^(shift - 1). */
#ifndef TN_KERNELS_TUNED_SCALING_H
#define TN_KERNELS_TUNED_SCALING_H

#include <stdbool.h>

#include "kernels/portable/kernel.h"

typedef struct tn_scaling_form {
    int64_t addend;
    int32_t multiplier, left, right, below_zero;
} tn_scaling_form;

static inline tn_scaling_form tn_scaling_form_of(int32_t multiplier, int32_t shift, bool twice)
{
    int32_t left = tn_most(32 - shift, 1), nudges = twice && shift > 31;
    return (tn_scaling_form){(INT64_C(1) << (shift + left - 1)) + ((int64_t)nudges << 31),
                             multiplier, left, shift + left - 32, -nudges};
}

/* What then makes an int8 of it. */
typedef struct tn_byte_range {
    int32_t zero_point, min, max;
} tn_byte_range;

#endif
