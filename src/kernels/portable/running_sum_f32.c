#include <string.h>

#include "running_sum.h"

enum {
    FEW_RUNNING_SUMS = 8 /* fewer than this are kept in a register, one after another */
};

static void add_lines(float *TN_RESTRICT to, const float *a, const float *b, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        to[i] = a[i] + b[i];
}

int tn_running_sum_f32(const void *layer, const tn_call *call)
{
    const tn_running_sum_layer *sum = (const tn_running_sum_layer *)layer;
    const ptrdiff_t inner = sum->inner, count = sum->length * inner;
    for (int32_t outer = call->begin; outer < call->end; outer++) {
        const float *input = (const float *)call->operands[0] + outer * count;
        float *output = (float *)call->operands[1] + outer * count;
        if (inner >= FEW_RUNNING_SUMS) {
            memcpy(output, input, (size_t)inner * sizeof(float));
            for (ptrdiff_t at = inner; at < count; at += inner)
                add_lines(output + at, output + at - inner, input + at, sum->inner);
            continue;
        }
        for (ptrdiff_t first = 0; first < inner; first++) {
            float total = 0;
            for (ptrdiff_t at = first; at < count; at += inner)
                output[at] = total += input[at];
        }
    }
    return 0;
}
