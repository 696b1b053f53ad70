#include "products.h"

static float mend_element(const tn_general_conv_layer *conv, void *const *operands, int32_t index)
{
    const int32_t pixel = index / conv->out_channels, channel = index % conv->out_channels;
    const float *input = (const float *)operands[1];
    const float *filter = (const float *)operands[2] + channel * conv->channel_stride;
    float sum = 0;
    for (int32_t tap = 0; tap < conv->z.kernel * conv->y.kernel * conv->x.kernel; tap++) {
        int32_t under = tn_input_under(conv, pixel, tap);
        for (int32_t i = 0; under >= 0 && i < conv->in_channels; i++)
            sum += input[under + i] * filter[tap * conv->tap_stride + i];
    }
    return sum + ((const float *)operands[3])[channel * conv->bias_stride];
}

int tn_mend_f32(const void *layer, const tn_call *call)
{
    const tn_mend_layer *mend = (const tn_mend_layer *)layer;
    const float *TN_RESTRICT draft = (const float *)call->operands[0];
    float *TN_RESTRICT output = (float *)call->operands[4];
    const float min = mend->min, max = mend->max;
    const int32_t begin = call->begin, end = call->end;
    int32_t has_nan = 0;
    for (int32_t i = begin; i < end; i++) {
        has_nan |= draft[i] != draft[i];
        output[i] = tn_clamp_f32(draft[i], min, max);
    }
    for (int32_t i = begin; has_nan && i < end; i++)
        if (draft[i] != draft[i])
            output[i] = tn_clamp_f32(mend_element(&mend->conv, call->operands, i), min, max);
    return 0;
}
