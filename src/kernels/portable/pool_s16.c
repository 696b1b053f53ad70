#include "general.h"
#include "pool.h"

static void pool_run_s16(const tn_any_pool_layer *pool, const tn_patch *patch, const int16_t *input,
                         int32_t count, int32_t *TN_RESTRICT joined)
{
    for (int32_t i = 0; i < count; i++)
        joined[i] = pool->averages ? 0 : INT16_MIN;
    for (int32_t ky = patch->y.first; ky < patch->y.last; ky++) {
        for (int32_t kx = patch->x.first; kx < patch->x.last; kx++) {
            const int16_t *values = input + tn_tap_index(&pool->window, patch, ky, kx);
            if (pool->averages)
                for (int32_t i = 0; i < count; i++)
                    joined[i] += values[i];
            else
                for (int32_t i = 0; i < count; i++)
                    joined[i] = tn_most(joined[i], values[i]);
        }
    }
}

static void pool_pixel_s16(const tn_any_pool_layer *pool, const tn_call *call,
                           const tn_patch *patch, int16_t *output)
{
    const tn_averager averager = tn_averager_of(pool, call, tn_patch_size(patch));
    for (int32_t first = 0; first < pool->window.out_channels; first += TN_CHANNEL_RUN) {
        int32_t count = tn_least(TN_CHANNEL_RUN, pool->window.out_channels - first),
                joined[TN_CHANNEL_RUN];
        pool_run_s16(pool, patch, (const int16_t *)call->operands[0] + first, count, joined);
        for (int32_t i = 0; i < count; i++)
            output[first + i] =
                (int16_t)(pool->averages ? tn_average(pool, &averager, joined[i]) : joined[i]);
    }
}

int tn_pool_s16(const void *layer, const tn_call *call)
{
    const tn_any_pool_layer *pool = (const tn_any_pool_layer *)layer;
    int16_t *output = (int16_t *)call->operands[pool->averages ? 3 : 1];
    for (int32_t row = call->begin; row < call->end; row++) {
        for (int32_t column = 0; column < pool->window.x.out; column++) {
            tn_patch patch = tn_patch_at(&pool->window, row, column);
            pool_pixel_s16(pool, call, &patch, output + tn_pixel_index(&pool->window, row, column));
        }
    }
    return 0;
}
