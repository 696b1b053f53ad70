/* Convolutions, fully connected layers included. Operands: the input, the output.
 * Weights are [out channel][y][x][channel of its group], or [y][x][out channel] for depthwise,
 * where each input channel feeds out_channels / in_channels neighbouring outputs. */
#ifndef TN_KERNELS_CONV_H
#define TN_KERNELS_CONV_H

#include "rescale.h"
#include "window.h"

typedef struct tn_conv_s8_layer {
    tn_window window;
    int32_t groups;
    const int8_t *weights;
    const int32_t *bias;
    int32_t input_zero_point, weight_zero_point;
    tn_requant requant; /* without multipliers, the output is the int32 sum, which wraps */
} tn_conv_s8_layer;

typedef struct tn_conv_f32_layer {
    tn_window window;
    int32_t groups;
    const float *weights, *bias;
    float min, max;
} tn_conv_f32_layer;

tn_kernel_function tn_conv_s8, tn_conv_f32, tn_depthwise_s8, tn_depthwise_f32;

/* Adds the bias to the sum of `channel`, and stores the result as element `index`. */
static inline void tn_store_sum(const tn_conv_s8_layer *conv, void *output, int32_t index,
                                int32_t channel, uint32_t sum)
{
    int32_t biased = (int32_t)(sum + (uint32_t)conv->bias[channel]);
    if (conv->requant.multipliers)
        ((int8_t *)output)[index] = (int8_t)tn_requantize(&conv->requant, channel, biased);
    else
        ((int32_t *)output)[index] = biased;
}

#endif
