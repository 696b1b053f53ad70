#include "general.h"

/* The number (high * 2^64 + low) * 2^exponent. */
typedef struct exact_real {
    uint64_t high, low;
    int32_t exponent;
} exact_real;

/* To 53 significant bits, ties to even, as float64 does. */
static exact_real as_float64(exact_real x)
{
    uint64_t half = 0, rest = 0;
    for (; x.high || x.low >> 53; x.exponent++) {
        rest |= half;
        half = x.low & 1;
        x.low = x.low >> 1 | x.high << 63;
        x.high >>= 1;
    }
    x.low += half & (rest | x.low);
    return x;
}

/* Both are at most 2^53. */
static exact_real exact_product(uint64_t a, uint64_t b, int32_t exponent)
{
    uint64_t a_low = (uint32_t)a, b_low = (uint32_t)b, lowest = a_low * b_low;
    uint64_t middle = a_low * (b >> 32) + (a >> 32) * b_low + (lowest >> 32);
    exact_real product = {(a >> 32) * (b >> 32) + (middle >> 32), middle << 32 | (uint32_t)lowest,
                          exponent};
    return product;
}

/* Results from 2^53 on are only known to be that large. */
static int64_t times_real(int64_t value, uint64_t factor)
{
    const uint64_t one = (uint64_t)1 << 52;
    int32_t field = (int32_t)(factor >> 52 & 0x7ff);
    exact_real x = {0, value < 0 ? 0 - (uint64_t)value : (uint64_t)value, 0};
    x = as_float64(x);
    /* With a subnormal factor, the leading one is wrong and the result still 0. */
    x = as_float64(exact_product(x.low, (factor & (one - 1)) | one, x.exponent + field - 1075));
    uint64_t magnitude = x.low;
    if (x.exponent < 0)
        magnitude = x.exponent < -60 ? 0 : ((x.low >> (-x.exponent - 1)) + 1) >> 1;
    return (value < 0) != (factor >> 63 != 0) ? -(int64_t)magnitude : (int64_t)magnitude;
}

int tn_rescale_real(const void *layer, const tn_call *call)
{
    const tn_rescale_real_layer *r = (const tn_rescale_real_layer *)layer;
    for (int32_t at = call->begin; at < call->end; at++) {
        int64_t scaled = times_real(tn_get_int(r->element, call->operands[0], at),
                                    ((const uint64_t *)call->operands[1])[at % r->channels]);
        tn_put_int(r->result, call->operands[2], at,
                   (uint64_t)tn_limit_int(scaled + r->zero_point, r->min, r->max));
    }
    return 0;
}
