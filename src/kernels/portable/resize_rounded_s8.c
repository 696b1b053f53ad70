#include "resize.h"

int tn_resize_rounded_s8(const void *layer, const tn_call *call)
{
    const tn_resize_rounded_layer rounded = *(const tn_resize_rounded_layer *)layer;
    const tn_resize_layer *resize = &rounded.resize;
    const int32_t channels = resize->channels, pitch = resize->x.in * channels;
    int8_t *output = (int8_t *)call->operands[1] + call->begin * resize->x.out * channels;
    for (int32_t row = call->begin; row < call->end; row++) {
        tn_sample y = tn_row_sample(resize, row);
        const int8_t *upper = (const int8_t *)call->operands[0] + y.before * pitch;
        const int8_t *lower = (const int8_t *)call->operands[0] + y.after * pitch;
        for (int32_t column = 0; column < resize->x.out; column++, output += channels) {
            tn_sample x = tn_sample_at(&resize->x, column);
            int32_t first = x.before * channels, second = x.after * channels;
            int32_t left = resize->x.unit - x.part, above = resize->y.unit - y.part;
            for (int32_t i = 0; i < channels; i++) {
                int32_t top = upper[first + i] * left + upper[second + i] * x.part;
                int32_t bottom = lower[first + i] * left + lower[second + i] * x.part;
                int32_t sum = rounded.factor * (top * above + bottom * y.part);
                sum += (1 << (rounded.shift - 1)) + (sum < 0 ? -rounded.nudge : rounded.nudge);
                output[i] = (int8_t)tn_least(tn_most(sum >> rounded.shift, INT8_MIN), INT8_MAX);
            }
        }
    }
    return 0;
}
