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

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
/* Defines a kernel that calls `pool_channels` for each pixel's runs of channels, with a constant
 * count. */
#define TN_DEFINE_POOL(name, layer_type, type, pool_channels)                                      \
    int name(const void *layer, const tn_call *call)                                               \
    {                                                                                              \
        const layer_type pool = *(const layer_type *)layer;                                        \
        const type *input = (const type *)call->operands[0];                                       \
        const int32_t channels = pool.window.out_channels;                                         \
        for (int32_t row = call->begin; row < call->end; row++) {                                  \
            tn_patch patch = tn_patch_at(&pool.window, row, 0);                                    \
            type *output = (type *)call->operands[1] + tn_pixel_index(&pool.window, row, 0);       \
            for (int32_t column = 0; column < pool.window.x.out; column++, output += channels) {   \
                int32_t at = 0;                                                                    \
                patch.x = tn_taps_at(&pool.window.x, column);                                      \
                for (; at + TN_CHANNEL_RUN <= channels; at += TN_CHANNEL_RUN)                      \
                    pool_channels(TN_CHANNEL_RUN, &pool, &patch, input + at, output + at);         \
                for (; at + 8 <= channels; at += 8)                                                \
                    pool_channels(8, &pool, &patch, input + at, output + at);                      \
                for (; at < channels; at++)                                                        \
                    pool_channels(1, &pool, &patch, input + at, output + at);                      \
            }                                                                                      \
        }                                                                                          \
        return 0;                                                                                  \
    }
// NOLINTEND(bugprone-macro-parentheses)

#ifdef TN_DESCRIBE
#define S tn_pool_s8_layer
DESCRIBE(INNER(window, tn_window), NUMBER(input_zero_point), NUMBER(output_zero_point), NUMBER(min),
         NUMBER(max), NUMBER(multiplier), NUMBER(shift));
#undef S

#define S tn_pool_f32_layer
DESCRIBE(INNER(window, tn_window), NUMBER(min), NUMBER(max));
#undef S
#endif

#endif
