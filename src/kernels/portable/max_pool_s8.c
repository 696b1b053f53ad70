#include "loops.h"
#include "pool.h"

/* With a constant `count`, the results stay in registers. */
static inline void max_channels_s8(int32_t count, const tn_pool_s8_layer *pool,
                                   const tn_patch *patch, const int8_t *input, int8_t *output)
{
    const int8_t max = (int8_t)pool->max;
    int8_t results[TN_CHANNEL_RUN];
    TN_KEEP_LOOP
    for (int32_t i = 0; i < count; i++)
        results[i] = (int8_t)pool->min;
    for (int32_t ky = patch->y.first; ky < patch->y.last; ky++) {
        for (int32_t kx = patch->x.first; kx < patch->x.last; kx++) {
            const int8_t *values = input + tn_tap_index(&pool->window, patch, ky, kx);
            TN_KEEP_LOOP
            for (int32_t i = 0; i < count; i++)
                results[i] = values[i] > results[i] ? values[i] : results[i];
        }
    }
    TN_KEEP_LOOP
    for (int32_t i = 0; i < count; i++)
        output[i] = results[i] > max ? max : results[i];
}

TN_DEFINE_POOL(tn_max_pool_s8, tn_pool_s8_layer, int8_t, max_channels_s8)
