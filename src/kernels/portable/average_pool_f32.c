#include "pool.h"

/* With a constant `count`, the results stay in registers. */
static inline void average_channels_f32(int32_t count, const tn_pool_f32_layer *pool,
                                        const tn_patch *patch, const float *input, float *output)
{
    const float min = pool->min, max = pool->max, size = (float)tn_patch_size(patch);
    float results[TN_CHANNEL_RUN];
    TN_KEEP_LOOP
    for (int32_t i = 0; i < count; i++)
        results[i] = 0;
    for (int32_t ky = patch->y.first; ky < patch->y.last; ky++) {
        for (int32_t kx = patch->x.first; kx < patch->x.last; kx++) {
            const float *values = input + tn_tap_index(&pool->window, patch, ky, kx);
            TN_KEEP_LOOP
            for (int32_t i = 0; i < count; i++)
                results[i] += values[i];
        }
    }
    TN_KEEP_LOOP
    for (int32_t i = 0; i < count; i++)
        output[i] = tn_clamp_f32(results[i] / size, min, max);
}

int tn_average_pool_f32(const void *layer, const tn_call *call)
{
    const tn_pool_f32_layer pool = *(const tn_pool_f32_layer *)layer;
    const float *input = (const float *)call->operands[0];
    const int32_t channels = pool.window.out_channels;
    for (int32_t row = call->begin; row < call->end; row++) {
        tn_patch patch = tn_patch_at(&pool.window, row, 0);
        float *output = (float *)call->operands[1] + tn_pixel_index(&pool.window, row, 0);
        for (int32_t column = 0; column < pool.window.x.out; column++, output += channels) {
            int32_t at = 0;
            patch.x = tn_taps_at(&pool.window.x, column);
            for (; at + TN_CHANNEL_RUN <= channels; at += TN_CHANNEL_RUN)
                average_channels_f32(TN_CHANNEL_RUN, &pool, &patch, input + at, output + at);
            for (; at + 8 <= channels; at += 8)
                average_channels_f32(8, &pool, &patch, input + at, output + at);
            for (; at < channels; at++)
                average_channels_f32(1, &pool, &patch, input + at, output + at);
        }
    }
    return 0;
}
