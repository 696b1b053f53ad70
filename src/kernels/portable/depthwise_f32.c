#include "conv.h"

static void depthwise_pixel_f32(const tn_conv_f32_layer *conv, const tn_patch *patch,
                                const float *input, float *sums)
{
    const tn_window *window = &conv->window;
    int32_t channels = window->out_channels, repeats = channels / window->in_channels;
    for (int32_t i = 0; i < channels; i++)
        sums[i] = 0;
    for (int32_t ky = patch->y.first; ky < patch->y.last; ky++) {
        for (int32_t kx = patch->x.first; kx < patch->x.last; kx++) {
            const float *values = input + tn_tap_index(window, patch, ky, kx);
            const float *weights = conv->weights + (ky * window->x.kernel + kx) * channels;
            for (int32_t i = 0; i < channels; i++)
                sums[i] += (repeats == 1 ? values[i] : values[i / repeats]) * weights[i];
        }
    }
}

int tn_depthwise_f32(const void *layer, const tn_call *call)
{
    const tn_conv_f32_layer *conv = (const tn_conv_f32_layer *)layer;
    const tn_window *window = &conv->window;
    for (int32_t row = call->begin; row < call->end; row++) {
        for (int32_t column = 0; column < window->x.out; column++) {
            tn_patch patch = tn_patch_at(window, row, column);
            int32_t index = tn_pixel_index(window, row, column);
            depthwise_pixel_f32(conv, &patch, (const float *)call->operands[0],
                                tn_float_output(conv, call) + index);
            tn_finish_floats(conv, call, index);
        }
    }
    return 0;
}
