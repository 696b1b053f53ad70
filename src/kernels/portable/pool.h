/* Pooling. Operands: the input, the output. Every window holds at least one input pixel. */
#ifndef TN_KERNELS_POOL_H
#define TN_KERNELS_POOL_H

#include "rescale.h"
#include "window.h"

typedef struct tn_pool_s8_layer {
    tn_window window;
    int32_t input_zero_point, output_zero_point; /* of averages only */
    int32_t min, max;
    /* An average divides as TOSA's AVG_POOL2D does. With a multiplier it is a MEAN instead, and
     * rescales the sum, rounding twice. */
    int32_t multiplier, shift;
} tn_pool_s8_layer;

typedef struct tn_pool_f32_layer {
    tn_window window;
    float min, max;
} tn_pool_f32_layer;

tn_kernel_function tn_average_pool_s8, tn_max_pool_s8, tn_average_pool_f32;
tn_kernel_function tn_max_pool_f32; /* a NaN wins */

static inline int32_t tn_patch_size(const tn_patch *patch)
{
    return (patch->y.last - patch->y.first) * (patch->x.last - patch->x.first);
}

#endif
