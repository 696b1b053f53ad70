/* RESCALE of int32 to int8 by one multiplier, and a clamp. The sums are under 2^30 in size, and
 * within RESCALE's range. Operands: the input, the output. A part is one element. */
#ifndef TN_KERNELS_NARROW_SUMS_H
#define TN_KERNELS_NARROW_SUMS_H

#include "rescale.h"

typedef struct tn_narrow_sums_layer {
    int32_t multiplier, shift, round_twice, zero_point, min, max;
} tn_narrow_sums_layer;

tn_kernel_function tn_narrow_sums;

#endif
