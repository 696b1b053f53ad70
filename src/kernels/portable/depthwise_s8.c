#include "conv.h"

static void sum_channels_s8(const tn_conv_s8_layer *conv, const tn_patch *patch, const void *input,
                            int32_t first, int32_t count, uint32_t *sums)
{
    const tn_window *window = &conv->window;
    int32_t repeats = window->out_channels / window->in_channels;
    int16_t input_zero = (int16_t)conv->input_zero_point;
    int16_t weight_zero = (int16_t)conv->weight_zero_point;
    for (int32_t ky = patch->y.first; ky < patch->y.last; ky++) {
        for (int32_t kx = patch->x.first; kx < patch->x.last; kx++) {
            int32_t pixel = tn_tap_index(window, patch, ky, kx);
            const int8_t *weights =
                conv->weights + (ky * window->x.kernel + kx) * window->out_channels + first;
            for (int32_t i = 0; i < count; i++) {
                int32_t at = pixel + (repeats == 1 ? first + i : (first + i) / repeats);
                int16_t value = conv->input_size == 2
                                    ? ((const int16_t *)input)[at]
                                    : (int16_t)(((const int8_t *)input)[at] - input_zero);
                sums[i] += (uint32_t)(value * (int16_t)(weights[i] - weight_zero));
            }
        }
    }
}

int tn_depthwise_s8(const void *layer, const tn_call *call)
{
    const tn_conv_s8_layer *conv = (const tn_conv_s8_layer *)layer;
    const tn_window *window = &conv->window;
    int32_t index = call->begin * window->x.out * window->out_channels;
    for (int32_t row = call->begin; row < call->end; row++) {
        for (int32_t column = 0; column < window->x.out; column++) {
            tn_patch patch = tn_patch_at(window, row, column);
            for (int32_t first = 0; first < window->out_channels; first += TN_CHANNEL_RUN) {
                int32_t count = tn_least(TN_CHANNEL_RUN, window->out_channels - first);
                uint32_t sums[TN_CHANNEL_RUN] = {0};
                sum_channels_s8(conv, &patch, call->operands[0], first, count, sums);
                for (int32_t i = 0; i < count; i++)
                    tn_store_sum(conv, call->operands[1], index++, first + i, sums[i]);
            }
        }
    }
    return 0;
}
