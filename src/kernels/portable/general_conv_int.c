#include "products.h"

int tn_general_conv_int(const void *layer, const tn_call *call)
{
    const tn_general_conv_layer *conv = (const tn_general_conv_layer *)layer;
    const tn_factors factors = tn_factors_of(&conv->types, call->operands, call->operands + 3);
    const tn_int_type sum = conv->types.sum;
    const int32_t channels = conv->out_channels, per_group = channels / conv->groups;
    const int32_t depth = conv->in_channels / conv->groups;
    void *output = call->operands[5];
    for (int32_t pixel = call->begin; pixel < call->end; pixel++) {
        int32_t first = pixel * channels;
        for (int32_t c = 0; c < channels; c++)
            tn_put_int(sum, output, first + c,
                       (uint64_t)tn_get_int(sum.element, call->operands[2], c * conv->bias_stride));
        for (int32_t tap = 0; tap < conv->z.kernel * conv->y.kernel * conv->x.kernel; tap++) {
            int32_t under = tn_input_under(conv, pixel, tap);
            for (int32_t c = 0; under >= 0 && c < channels; c++)
                tn_put_int(sum, output, first + c,
                           (uint64_t)tn_get_int(sum.element, output, first + c) +
                               tn_dot_ints(&factors, under + c / per_group * depth,
                                           c * conv->channel_stride + tap * conv->tap_stride, 1,
                                           depth));
        }
    }
    return 0;
}
