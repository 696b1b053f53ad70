#include "general.h"
#include "pool.h"

/* The largest of the patch's values of one channel, or their sum. */
static int64_t join_patch(const tn_any_pool_layer *pool, const tn_patch *patch, const void *input,
                          int32_t channel)
{
    int64_t joined = pool->averages ? 0 : INT64_MIN;
    for (int32_t ky = patch->y.first; ky < patch->y.last; ky++)
        for (int32_t kx = patch->x.first; kx < patch->x.last; kx++)
            joined = tn_join_ints(pool->averages ? TN_JOIN_ADD : TN_JOIN_MAX, joined,
                                  tn_get_int(pool->type.element, input,
                                             tn_tap_index(&pool->window, patch, ky, kx) + channel));
    return joined;
}

int tn_pool_int(const void *layer, const tn_call *call)
{
    const tn_any_pool_layer *pool = (const tn_any_pool_layer *)layer;
    const tn_window *window = &pool->window;
    void *output = call->operands[pool->averages ? 3 : 1];
    for (int32_t row = call->begin; row < call->end; row++) {
        for (int32_t column = 0; column < window->x.out; column++) {
            tn_patch patch = tn_patch_at(window, row, column);
            tn_averager averager = tn_averager_of(pool, call, tn_patch_size(&patch));
            for (int32_t c = 0; c < window->out_channels; c++) {
                int64_t value = join_patch(pool, &patch, call->operands[0], c);
                if (pool->averages)
                    value = tn_average(pool, &averager, value);
                tn_put_int(pool->type, output, tn_pixel_index(window, row, column) + c,
                           (uint64_t)value);
            }
        }
    }
    return 0;
}
