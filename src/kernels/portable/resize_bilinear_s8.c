#include "resize.h"

int tn_resize_bilinear_s8(const void *layer, const tn_call *call)
{
    const tn_resize_layer *resize = (const tn_resize_layer *)layer;
    const int32_t channels = resize->channels, pitch = resize->x.in * channels;
    int32_t *TN_RESTRICT output =
        (int32_t *)call->operands[1] + call->begin * resize->x.out * channels;
    for (int32_t row = call->begin; row < call->end; row++) {
        tn_sample y = tn_row_sample(resize, row);
        const int8_t *upper = (const int8_t *)call->operands[0] + y.before * pitch;
        const int8_t *lower = (const int8_t *)call->operands[0] + y.after * pitch;
        int32_t below = y.part, above = resize->y.unit - below;
        for (int32_t column = 0; column < resize->x.out; column++, output += channels) {
            tn_sample x = tn_sample_at(&resize->x, column);
            int32_t first = x.before * channels, second = x.after * channels;
            int32_t right = x.part, left = resize->x.unit - right;
            for (int32_t i = 0; i < channels; i++)
                output[i] = upper[first + i] * (above * left) +
                            upper[second + i] * (above * right) +
                            lower[first + i] * (below * left) + lower[second + i] * (below * right);
        }
    }
    return 0;
}
