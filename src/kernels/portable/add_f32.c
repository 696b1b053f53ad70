#include "add.h"

int tn_add_f32(const void *layer, const tn_call *call)
{
    const tn_add_f32_layer add = *(const tn_add_f32_layer *)layer;
    for (int32_t at = call->begin, count; at < call->end; at += count) {
        const float *a = (const float *)call->operands[0] + at;
        const float *b = (const float *)call->operands[1] + at % add.period;
        float *output = (float *)call->operands[2] + at;
        count = tn_least(call->end - at, add.period - at % add.period);
        for (int32_t i = 0; i < count; i++)
            output[i] = tn_clamp_f32(a[i] + b[i], add.min, add.max);
    }
    return 0;
}
