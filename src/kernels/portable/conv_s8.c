#include "conv.h"

static uint32_t dot_s8(const tn_conv_s8_layer *conv, const int8_t *input, const int8_t *weights,
                       int32_t count)
{
    int16_t input_zero = (int16_t)conv->input_zero_point;
    int16_t weight_zero = (int16_t)conv->weight_zero_point;
    uint32_t sum = 0;
    if (conv->input_size == 2)
        for (int32_t i = 0; i < count; i++)
            sum += (uint32_t)(((const int16_t *)(const void *)input)[i] *
                              (int16_t)(weights[i] - weight_zero));
    else
        for (int32_t i = 0; i < count; i++)
            sum +=
                (uint32_t)((int16_t)(input[i] - input_zero) * (int16_t)(weights[i] - weight_zero));
    return sum;
}

static uint32_t sum_patch_s8(const tn_conv_s8_layer *conv, const tn_patch *patch,
                             const int8_t *input, const int8_t *filter, int32_t depth)
{
    const tn_window *window = &conv->window;
    /* Taps that are neighbours in memory make one longer dot product. */
    int32_t run = conv->groups == 1 && window->x.dilation == 1 ? patch->x.last - patch->x.first : 1;
    uint32_t sum = 0;
    for (int32_t ky = patch->y.first; ky < patch->y.last; ky++)
        for (int32_t kx = patch->x.first; kx < patch->x.last; kx += run)
            sum += dot_s8(conv, input + tn_tap_index(window, patch, ky, kx) * conv->input_size,
                          filter + (ky * window->x.kernel + kx) * depth, run * depth);
    return sum;
}

int tn_conv_s8(const void *layer, const tn_call *call)
{
    const tn_conv_s8_layer *conv = (const tn_conv_s8_layer *)layer;
    const tn_window *window = &conv->window;
    const int8_t *input = (const int8_t *)call->operands[0];
    int32_t depth = window->in_channels / conv->groups;
    int32_t per_group = window->out_channels / conv->groups;
    int32_t filter_size = window->y.kernel * window->x.kernel * depth;
    int32_t index = call->begin * window->x.out * window->out_channels;
    for (int32_t row = call->begin; row < call->end; row++) {
        for (int32_t column = 0; column < window->x.out; column++) {
            tn_patch patch = tn_patch_at(window, row, column);
            for (int32_t group = 0, channel = 0; group < conv->groups; group++)
                for (int32_t i = 0; i < per_group; i++, channel++)
                    tn_store_sum(conv, call->operands[1], index++, channel,
                                 sum_patch_s8(conv, &patch,
                                              input + group * depth * conv->input_size,
                                              conv->weights + channel * filter_size, depth));
        }
    }
    return 0;
}
