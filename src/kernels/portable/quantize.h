/* What a hybrid layer does to its input: each row of floats becomes int8, by a scale of its own.
 * Operands: the input, then the numbers, the scales and, if asymmetric, the zero points as floats.
 * A part is one row. */
#ifndef TN_KERNELS_QUANTIZE_H
#define TN_KERNELS_QUANTIZE_H

#include <math.h>

#include "kernel.h"

typedef struct tn_quantize_layer {
    int32_t length, asymmetric;
} tn_quantize_layer;

tn_kernel_function tn_quantize_rows;

/* Rounds halves away from zero, by adding the float just under one half and truncating. The bounds
 * are whole numbers, and a NaN counts as 0. */
static inline int32_t tn_round_within(float value, float low, float high)
{
    return (int32_t)tn_clamp_f32(value == value ? value + copysignf(0.49999997F, value) : 0, low,
                                 high);
}

#endif
