#include "softmax.h"

#include <math.h>

int tn_softmax_f32(const void *layer, const tn_call *call)
{
    const tn_softmax_f32_layer softmax = *(const tn_softmax_f32_layer *)layer;
    for (int32_t row = call->begin; row < call->end; row++) {
        const float *input = (const float *)call->operands[0] + row * softmax.depth;
        float *output = (float *)call->operands[1] + row * softmax.depth;
        float largest = input[0], sum = 0;
        for (int32_t i = 1; i < softmax.depth; i++)
            largest = input[i] > largest ? input[i] : largest;
        for (int32_t i = 0; i < softmax.depth; i++)
            sum += output[i] = expf((input[i] - largest) * softmax.beta);
        for (int32_t i = 0; i < softmax.depth; i++)
            output[i] /= sum;
    }
    return 0;
}
