/* Convolutions, fully connected layers included. Operands: the input, any residual, the output.
 * Weights are [out channel][y][x][channel of its group], or [y][x][out channel] for depthwise,
 * where each input channel feeds out_channels / in_channels neighbouring outputs. */
#ifndef TN_KERNELS_CONV_H
#define TN_KERNELS_CONV_H

#include "rescale.h"
#include "window.h"

/* The weights are int8. Sums are int32, and wrap. */
typedef struct tn_conv_s8_layer {
    tn_window window;
    int32_t groups;
    const int8_t *weights;
    const int32_t *bias;
    int32_t input_zero_point, weight_zero_point;
    int32_t input_size;  /* 1 for int8, or 2 for int16, whose zero point is 0 */
    int32_t output_size; /* likewise, or 4 for the sum itself, which needs no `requant` */
    tn_requant requant;
    int32_t folded; /* a tn_folding */
} tn_conv_s8_layer;

/* In a folded layer the bias has absorbed the input's zero point: products use the input as it is,
 * and padding counts as that zero point. It has one group, int8 in and out, and a weight zero
 * point of 0. Only tn_conv_s8 takes one. */
typedef enum tn_folding {
    TN_NOT_FOLDED,
    TN_FOLDED_PATCHES, /* copies a few pixels' patches to tn_patch_scratch bytes of scratch */
    TN_FOLDED_DIRECT   /* a 1x1 layer without padding, read where it lies */
} tn_folding;

/* 3x3 over 64 channels. A deeper layer does without scratch, and is slower for it. */
enum {
    TN_DEEPEST_PATCH = 576
};

/* `depth` is the size of one filter. */
static inline int32_t tn_patch_pitch(int32_t depth)
{
    return (depth + 15) & ~15;
}

/* The same on every core. The scratch must be aligned to 4 bytes. */
static inline int32_t tn_patch_scratch(int32_t depth)
{
    return 4 * tn_patch_pitch(depth);
}

/* What follows a float layer's own clamp: adding the residual, a slope for negative results, and
 * another clamp. */
typedef struct tn_afterwards {
    int32_t wanted, has_residual;
    const float *slopes; /* for each channel, or NULL */
    float min, max;
} tn_afterwards;

typedef struct tn_conv_f32_layer {
    tn_window window;
    int32_t groups;
    const float *weights, *bias;
    const float *scales; /* what each channel's sum is multiplied by before the bias, or NULL */
    float min, max;
    tn_afterwards afterwards;
} tn_conv_f32_layer;

tn_kernel_function tn_conv_s8, tn_conv_f32, tn_depthwise_s8, tn_depthwise_f32;

/* Adds the bias to the sum of `channel`, and stores the result as element `index`. */
static inline void tn_store_sum(const tn_conv_s8_layer *conv, void *output, int32_t index,
                                int32_t channel, uint32_t sum)
{
    int32_t biased = (int32_t)(sum + (uint32_t)conv->bias[channel]);
    if (conv->output_size == 1)
        ((int8_t *)output)[index] = (int8_t)tn_requantize(&conv->requant, channel, biased);
    else if (conv->output_size == 2)
        ((int16_t *)output)[index] = (int16_t)tn_requantize(&conv->requant, channel, biased);
    else
        ((int32_t *)output)[index] = biased;
}

static inline float *tn_float_output(const tn_conv_f32_layer *conv, const tn_call *call)
{
    return (float *)call->operands[1 + conv->afterwards.has_residual];
}

/* Turns the sums of the output pixel that starts at element `index` into its results. */
static inline void tn_finish_floats(const tn_conv_f32_layer *conv, const tn_call *call,
                                    int32_t index)
{
    const tn_afterwards after = conv->afterwards;
    const float min = conv->min, max = conv->max;
    const int32_t channels = conv->window.out_channels;
    float *TN_RESTRICT pixel = tn_float_output(conv, call) + index;
    for (int32_t i = 0; conv->scales && i < channels; i++)
        pixel[i] *= conv->scales[i];
    for (int32_t i = 0; i < channels; i++)
        pixel[i] = tn_clamp_f32(pixel[i] + conv->bias[i], min, max);
    for (int32_t i = 0; after.has_residual && i < channels; i++)
        pixel[i] += ((const float *)call->operands[1])[index + i];
    for (int32_t i = 0; after.slopes && i < channels; i++)
        pixel[i] *= pixel[i] < 0 ? after.slopes[i] : 1;
    for (int32_t i = 0; after.wanted && i < channels; i++)
        pixel[i] = tn_clamp_f32(pixel[i], after.min, after.max);
}

#ifdef TN_DESCRIBE
#define FILTER_SIZE(l)                                                                             \
    ((int64_t)(l)->window.out_channels * (l)->window.y.kernel * (l)->window.x.kernel *             \
     ((l)->window.in_channels / (l)->groups))

#define S tn_requant
COUNTER(conv_s8_scales, tn_conv_s8_layer, l->requant.per_channel ? l->window.out_channels : 1)
DESCRIBE(TO_NUMBERS(multipliers, conv_s8_scales), TO_NUMBERS(shifts, conv_s8_scales),
         NUMBER(per_channel), NUMBER(round_twice), NUMBER(zero_point), NUMBER(min), NUMBER(max));
#undef S

#define S tn_conv_s8_layer
COUNTER(conv_s8_weights, S, FILTER_SIZE(l))
COUNTER(conv_s8_channels, S, l->window.out_channels)
DESCRIBE(INNER(window, tn_window), NUMBER(groups), TO_NUMBERS(weights, conv_s8_weights),
         TO_NUMBERS(bias, conv_s8_channels), NUMBER(input_zero_point), NUMBER(weight_zero_point),
         NUMBER(input_size), NUMBER(output_size), INNER(requant, tn_requant), NUMBER(folded));
#undef S

#define S tn_afterwards
COUNTER(conv_f32_channels, tn_conv_f32_layer, l->window.out_channels)
DESCRIBE(NUMBER(wanted), NUMBER(has_residual), TO_NUMBERS(slopes, conv_f32_channels), NUMBER(min),
         NUMBER(max));
#undef S

#define S tn_conv_f32_layer
COUNTER(conv_f32_weights, S, FILTER_SIZE(l))
DESCRIBE(INNER(window, tn_window), NUMBER(groups), TO_NUMBERS(weights, conv_f32_weights),
         TO_NUMBERS(bias, conv_f32_channels), TO_NUMBERS(scales, conv_f32_channels), NUMBER(min),
         NUMBER(max), INNER(afterwards, tn_afterwards));
#undef S
#endif

#endif
