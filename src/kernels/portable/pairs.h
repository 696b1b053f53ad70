/* Products and extremes of two int8. Operands: a, b, the output. A part is one element. `b` may be
 * shorter than `a`: it repeats every `period` elements. The output may be `a` itself. */
#ifndef TN_KERNELS_PAIRS_H
#define TN_KERNELS_PAIRS_H

#include "rescale.h"

/* TFLite's quantised MUL, and with `above` its PRELU. */
typedef struct tn_mul_s8_layer {
    int32_t period, a_zero_point, b_zero_point;
    int32_t multiplier, shift, round_twice, zero_point, min, max;
    const uint8_t *above; /* NULL, or by a's bits the result where a is not below its zero point */
} tn_mul_s8_layer;

typedef struct tn_pair_min_max_s8_layer {
    int32_t period, least; /* the smaller of each pair, or else the larger */
} tn_pair_min_max_s8_layer;

tn_kernel_function tn_mul_s8, tn_pair_min_max_s8;

#endif
