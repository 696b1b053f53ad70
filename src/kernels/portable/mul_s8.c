#include "pairs.h"

static inline int8_t product_s8(const tn_mul_s8_layer *mul, int32_t a, int32_t b)
{
    if (mul->above && a >= mul->a_zero_point)
        return (int8_t)mul->above[(uint8_t)a];
    int32_t value = tn_rescale((a - mul->a_zero_point) * (b - mul->b_zero_point), mul->multiplier,
                               mul->shift, mul->round_twice);
    return (int8_t)tn_least(tn_most(value + mul->zero_point, mul->min), mul->max);
}

int tn_mul_s8(const void *layer, const tn_call *call)
{
    const tn_mul_s8_layer mul = *(const tn_mul_s8_layer *)layer;
    for (int32_t at = call->begin, count; at < call->end; at += count) {
        const int8_t *a = (const int8_t *)call->operands[0] + at;
        const int8_t *b = (const int8_t *)call->operands[1] + at % mul.period;
        int8_t *output = (int8_t *)call->operands[2] + at;
        count = tn_least(call->end - at, mul.period - at % mul.period);
        for (int32_t i = 0; i < count; i++)
            output[i] = product_s8(&mul, a[i], b[i]);
    }
    return 0;
}
