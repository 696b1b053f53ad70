#include "loops.h"

int tn_add_s8(const void *layer, const tn_call *call)
{
    const tn_add_s8_layer add = *(const tn_add_s8_layer *)layer;
    for (int32_t at = call->begin, count; at < call->end; at += count) {
        const int8_t *a = (const int8_t *)call->operands[0] + at;
        const int8_t *b = (const int8_t *)call->operands[1] + at % add.period;
        int8_t *output = (int8_t *)call->operands[2] + at;
        count = tn_least(call->end - at, add.period - at % add.period);
        for (int32_t i = tn_add_run(&add, a, b, output, count); i < count; i++)
            output[i] = tn_add_result(&add, tn_add_term_of(&add.a, add.left_shift, a[i]) +
                                                tn_add_term_of(&add.b, add.left_shift, b[i]));
    }
    return 0;
}
