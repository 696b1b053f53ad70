#include "pairs.h"

int tn_pair_min_max_s8(const void *layer, const tn_call *call)
{
    const tn_pair_min_max_s8_layer extreme = *(const tn_pair_min_max_s8_layer *)layer;
    for (int32_t at = call->begin, count; at < call->end; at += count) {
        const int8_t *a = (const int8_t *)call->operands[0] + at;
        const int8_t *b = (const int8_t *)call->operands[1] + at % extreme.period;
        int8_t *output = (int8_t *)call->operands[2] + at;
        count = tn_least(call->end - at, extreme.period - at % extreme.period);
        for (int32_t i = 0; i < count; i++)
            output[i] = (int8_t)(extreme.least ? tn_least(a[i], b[i]) : tn_most(a[i], b[i]));
    }
    return 0;
}
