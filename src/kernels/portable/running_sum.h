/* Running sums along the middle axis of [outer][length][inner]. Operands: the input, the output.
 * A part is one index of the outer axis. */
#ifndef TN_KERNELS_RUNNING_SUM_H
#define TN_KERNELS_RUNNING_SUM_H

#include "kernel.h"

typedef struct tn_running_sum_layer {
    int32_t length, inner;
} tn_running_sum_layer;

tn_kernel_function tn_running_sum_f32;

#endif
