#include "reduce.h"

int tn_sum_s8(const void *layer, const tn_call *call)
{
    const tn_sum_s8_layer sum = *(const tn_sum_s8_layer *)layer;
    const int8_t *input = (const int8_t *)call->operands[0] + call->begin * sum.length * sum.inner;
    for (int32_t outer = call->begin; outer < call->end; outer++) {
        int32_t *TN_RESTRICT output = (int32_t *)call->operands[1] + outer * sum.inner;
        memset(output, 0, (size_t)sum.inner * sizeof *output);
        for (int32_t row = 0; row < sum.length; row++, input += sum.inner)
            for (int32_t i = 0; i < sum.inner; i++)
                output[i] += input[i] - sum.zero_point;
    }
    return 0;
}
