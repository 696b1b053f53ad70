#include "pool.h"

static void average_pixel_s8(const tn_pool_s8_layer *pool, const tn_patch *patch,
                             const int8_t *input, int8_t *output)
{
    const tn_window *window = &pool->window;
    int32_t size = tn_patch_size(patch), zero_point = pool->output_zero_point;
    int32_t multiplier = pool->multiplier, shift = pool->shift, round_twice = multiplier != 0;
    int32_t min = pool->min - zero_point, max = pool->max - zero_point;
    if (!multiplier) {
        int32_t bits = 0;
        while ((1 << bits) < size)
            bits++;
        multiplier = (int32_t)(((int64_t)((1 << 30) + 1) << bits) / size);
        shift = 30 + bits;
    }
    for (int32_t first = 0; first < window->out_channels; first += TN_CHANNEL_RUN) {
        int32_t count = tn_least(TN_CHANNEL_RUN, window->out_channels - first);
        int32_t sums[TN_CHANNEL_RUN] = {0}, offset = size * pool->input_zero_point;
        for (int32_t ky = patch->y.first; ky < patch->y.last; ky++) {
            for (int32_t kx = patch->x.first; kx < patch->x.last; kx++) {
                const int8_t *values = input + tn_tap_index(window, patch, ky, kx) + first;
                for (int32_t i = 0; i < count; i++)
                    sums[i] += values[i];
            }
        }
        for (int32_t i = 0; i < count; i++) {
            int32_t value = tn_rescale(sums[i] - offset, multiplier, shift, round_twice);
            output[first + i] = (int8_t)(tn_least(tn_most(value, min), max) + zero_point);
        }
    }
}

int tn_average_pool_s8(const void *layer, const tn_call *call)
{
    const tn_pool_s8_layer *pool = (const tn_pool_s8_layer *)layer;
    const tn_window *window = &pool->window;
    for (int32_t row = call->begin; row < call->end; row++) {
        for (int32_t column = 0; column < window->x.out; column++) {
            tn_patch patch = tn_patch_at(window, row, column);
            average_pixel_s8(pool, &patch, (const int8_t *)call->operands[0],
                             (int8_t *)call->operands[1] + tn_pixel_index(window, row, column));
        }
    }
    return 0;
}
