#include <math.h>

#include "general.h"

static void keep_larger_numbers(float *TN_RESTRICT best, const float *values, int32_t count)
{
    for (int32_t c = 0; c < count; c++)
        best[c] = ((values[c] > best[c]) | (best[c] != best[c])) ? values[c] : best[c];
}

int tn_max_pool_numbers(const void *layer, const tn_call *call)
{
    const tn_window *window = &((const tn_any_pool_layer *)layer)->window;
    const float *input = (const float *)call->operands[0];
    for (int32_t row = call->begin; row < call->end; row++) {
        for (int32_t column = 0; column < window->x.out; column++) {
            tn_patch patch = tn_patch_at(window, row, column);
            float *best = (float *)call->operands[1] + tn_pixel_index(window, row, column);
            for (int32_t c = 0; c < window->out_channels; c++)
                best[c] = NAN;
            for (int32_t ky = patch.y.first; ky < patch.y.last; ky++)
                for (int32_t kx = patch.x.first; kx < patch.x.last; kx++)
                    keep_larger_numbers(best, input + tn_tap_index(window, &patch, ky, kx),
                                        window->out_channels);
        }
    }
    return 0;
}
