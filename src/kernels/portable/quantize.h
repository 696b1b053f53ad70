/* What a hybrid layer does to its input: each row of floats becomes int8, by a scale of its own.
 * Operands: the input, then the numbers, the scales and, if asymmetric, the zero points as floats.
 * A part is one row. */
#ifndef TN_KERNELS_QUANTIZE_H
#define TN_KERNELS_QUANTIZE_H

#include <math.h>
#include <string.h>

#include "kernel.h"

typedef struct tn_quantize_layer {
    int32_t length, asymmetric;
} tn_quantize_layer;

tn_kernel_function tn_quantize_rows;

/* Adds `half` to the magnitude and truncates. The bounds are within 2^20, and a NaN counts as 0.
 * Compilers make slower vectors of a clamp in floats. */
static inline int32_t tn_round_by(float half, float value, int32_t low, int32_t high)
{
    const int32_t infinity = 0x7f800000, two_to_the_20 = 0x49800000;
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    int32_t size = bits & INT32_MAX, held = tn_least(size, two_to_the_20) & -(size <= infinity);
    float magnitude;
    memcpy(&magnitude, &held, sizeof magnitude);
    return tn_least(tn_most((int32_t)copysignf(magnitude + half, value), low), high);
}

/* Rounds halves away from zero. A whole half would also carry the float just under it up to 1. */
static inline int32_t tn_round_within(float value, int32_t low, int32_t high)
{
    return tn_round_by(0.49999997F, value, low, high);
}

/* A row's numbers are its floats times `factor`, rounded by a whole half as in TFLite on x86, plus
 * `zero`. */
typedef struct tn_row_scale {
    float scale, factor, zero;
} tn_row_scale;

/* In float64 as in TFLite, since its rounding decides the tie of a symmetric range. */
static inline float tn_row_zero_point(float low, float high)
{
    const double step = (double)(high - low) / 255;
    const double below = (double)-low / step, above = (double)high / step;
    const double point = 128 + below < 127 + above ? below - 128 : 127 - above;
    if (!(point > -128 && point < 127))
        return point < 0 ? -128.0F : point > 0 ? 127.0F : 0;
    return (float)(int32_t)(point < 0 ? point - 0.5 : point + 0.5);
}

/* From the least and the greatest of the row and 0. */
static inline tn_row_scale tn_row_scale_of(float low, float high, int32_t asymmetric)
{
    tn_row_scale s = {0, 0, 0};
    if (asymmetric) {
        s.scale = (high - low == 0 ? 255 : high - low) / 255;
        s.factor = 1 / s.scale;
        s.zero = tn_row_zero_point(low, high);
    } else {
        float range = -low > high || low != low ? -low : high;
        range = range == 0 ? 127 : range;
        s.scale = range / 127;
        s.factor = 127 / range;
    }
    return s;
}

#ifdef TN_DESCRIBE
#define S tn_quantize_layer
DESCRIBE(NUMBER(length), NUMBER(asymmetric));
#undef S
#endif

#endif
