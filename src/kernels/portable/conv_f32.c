#include "conv.h"

/* Separate sums let a compiler use vectors without being allowed to reorder additions. */
enum {
    DOT_LANES = 8
};

static float sum_patch_f32(const tn_conv_f32_layer *conv, const tn_patch *patch, const float *input,
                           const float *filter, int32_t depth)
{
    const tn_window *window = &conv->window;
    int32_t run = conv->groups == 1 && window->x.dilation == 1 ? patch->x.last - patch->x.first : 1;
    float lanes[DOT_LANES] = {0}, sum = 0;
    for (int32_t ky = patch->y.first; ky < patch->y.last; ky++) {
        for (int32_t kx = patch->x.first; kx < patch->x.last; kx += run) {
            const float *values = input + tn_tap_index(window, patch, ky, kx);
            const float *weights = filter + (ky * window->x.kernel + kx) * depth;
            int32_t left = run * depth;
            for (; left >= DOT_LANES; left -= DOT_LANES, values += DOT_LANES, weights += DOT_LANES)
                for (int lane = 0; lane < DOT_LANES; lane++)
                    lanes[lane] += values[lane] * weights[lane];
            for (int32_t i = 0; i < left; i++)
                sum += values[i] * weights[i];
        }
    }
    for (int lane = 0; lane < DOT_LANES; lane++)
        sum += lanes[lane];
    return sum;
}

int tn_conv_f32(const void *layer, const tn_call *call)
{
    const tn_conv_f32_layer *conv = (const tn_conv_f32_layer *)layer;
    const tn_window *window = &conv->window;
    const float *input = (const float *)call->operands[0];
    int32_t depth = window->in_channels / conv->groups;
    int32_t per_group = window->out_channels / conv->groups;
    int32_t filter_size = window->y.kernel * window->x.kernel * depth;
    for (int32_t row = call->begin; row < call->end; row++) {
        for (int32_t column = 0; column < window->x.out; column++) {
            tn_patch patch = tn_patch_at(window, row, column);
            int32_t index = tn_pixel_index(window, row, column);
            float *sums = tn_float_output(conv, call) + index;
            for (int32_t channel = 0; channel < window->out_channels; channel++)
                sums[channel] = sum_patch_f32(conv, &patch, input + channel / per_group * depth,
                                              conv->weights + channel * filter_size, depth);
            tn_finish_floats(conv, call, index);
        }
    }
    return 0;
}
