#include "narrow_sums.h"

int tn_narrow_sums(const void *layer, const tn_call *call)
{
    const tn_narrow_sums_layer by = *(const tn_narrow_sums_layer *)layer;
    const int32_t *sums = (const int32_t *)call->operands[0];
    int8_t *TN_RESTRICT output = (int8_t *)call->operands[1];
    for (int32_t i = call->begin, end = call->end; i < end; i++) {
        int32_t value =
            tn_rescale(sums[i], by.multiplier, by.shift, by.round_twice) + by.zero_point;
        output[i] = (int8_t)tn_least(tn_most(value, by.min), by.max);
    }
    return 0;
}
