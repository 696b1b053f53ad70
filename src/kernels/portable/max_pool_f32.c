#include "pool.h"

/* With a constant `count`, the results stay in registers. */
static inline void max_channels_f32(int32_t count, const tn_pool_f32_layer *pool,
                                    const tn_patch *patch, const float *input, float *output)
{
    const float max = pool->max;
    float results[TN_CHANNEL_RUN];
    TN_KEEP_LOOP
    for (int32_t i = 0; i < count; i++)
        results[i] = pool->min;
    for (int32_t ky = patch->y.first; ky < patch->y.last; ky++) {
        for (int32_t kx = patch->x.first; kx < patch->x.last; kx++) {
            const float *values = input + tn_tap_index(&pool->window, patch, ky, kx);
            TN_KEEP_LOOP
            for (int32_t i = 0; i < count; i++)
                results[i] =
                    ((values[i] > results[i]) | (values[i] != values[i])) ? values[i] : results[i];
        }
    }
    TN_KEEP_LOOP
    for (int32_t i = 0; i < count; i++)
        output[i] = results[i] > max ? max : results[i];
}

TN_DEFINE_POOL(tn_max_pool_f32, tn_pool_f32_layer, float, max_channels_f32)
