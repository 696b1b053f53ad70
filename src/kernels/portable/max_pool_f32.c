#include "pool.h"

static void max_pixel_f32(const tn_pool_f32_layer *pool, const tn_patch *patch, const float *input,
                          float *output)
{
    const tn_window *window = &pool->window;
    int32_t channels = window->out_channels;
    float min = pool->min, max = pool->max;
    for (int32_t i = 0; i < channels; i++)
        output[i] = min;
    for (int32_t ky = patch->y.first; ky < patch->y.last; ky++) {
        for (int32_t kx = patch->x.first; kx < patch->x.last; kx++) {
            const float *values = input + tn_tap_index(window, patch, ky, kx);
            for (int32_t i = 0; i < channels; i++)
                output[i] =
                    ((values[i] > output[i]) | (values[i] != values[i])) ? values[i] : output[i];
        }
    }
    for (int32_t i = 0; i < channels; i++)
        output[i] = output[i] > max ? max : output[i];
}

int tn_max_pool_f32(const void *layer, const tn_call *call)
{
    const tn_pool_f32_layer *pool = (const tn_pool_f32_layer *)layer;
    const tn_window *window = &pool->window;
    for (int32_t row = call->begin; row < call->end; row++) {
        for (int32_t column = 0; column < window->x.out; column++) {
            tn_patch patch = tn_patch_at(window, row, column);
            max_pixel_f32(pool, &patch, (const float *)call->operands[0],
                          (float *)call->operands[1] + tn_pixel_index(window, row, column));
        }
    }
    return 0;
}
