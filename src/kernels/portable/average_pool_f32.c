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

TN_DEFINE_POOL(tn_average_pool_f32, tn_pool_f32_layer, float, average_channels_f32)
