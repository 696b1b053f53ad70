#include "products.h"

int tn_general_conv_f32(const void *layer, const tn_call *call)
{
    const tn_general_conv_layer *conv = (const tn_general_conv_layer *)layer;
    const float *input = (const float *)call->operands[0];
    const float *weights = (const float *)call->operands[1];
    const int32_t channels = conv->out_channels, per_group = channels / conv->groups;
    const int32_t depth = conv->in_channels / conv->groups;
    for (int32_t pixel = call->begin; pixel < call->end; pixel++) {
        float *sums = (float *)call->operands[5] + pixel * channels;
        for (int32_t c = 0; c < channels; c++)
            sums[c] = 0;
        for (int32_t tap = 0; tap < conv->z.kernel * conv->y.kernel * conv->x.kernel; tap++) {
            int32_t under = tn_input_under(conv, pixel, tap);
            for (int32_t c = 0; under >= 0 && c < channels; c++) {
                int32_t from = under + c / per_group * depth;
                int32_t filter = c * conv->channel_stride + tap * conv->tap_stride;
                float sum = sums[c];
                for (int32_t i = 0; i < depth; i++)
                    sum += input[from + i] * weights[filter + i];
                sums[c] = sum;
            }
        }
        for (int32_t c = 0; c < channels; c++)
            sums[c] += ((const float *)call->operands[2])[c * conv->bias_stride];
    }
    return 0;
}
