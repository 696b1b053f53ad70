#include "kernels/arm/finish.h"

typedef struct adder {
    int32x4_t coarse_factor, fine_shift, fine_sign;
    vector fine_bias, sum_bias;
    rescaler fine, sum;
    narrower narrower;
} adder;

TEMPLATE int32x4_t quarter_of(int8x16_t bytes, int quarter)
{
    int16x8_t half = quarter < 2 ? vmovl_s8(vget_low_s8(bytes)) : vmovl_high_s8(bytes);
    return quarter % 2 ? vmovl_high_s16(half) : vmovl_s16(vget_low_s16(half));
}

TEMPLATE vector add_16(const adder *a, const int8_t *coarse, const int8_t *fine)
{
    int8x16_t coarse_bytes = vld1q_s8(coarse), fine_bytes = vld1q_s8(fine);
    int32x4_t results[4];
    UNROLLED (q, 4) {
        vector raised = (vector)vshlq_s32(quarter_of(fine_bytes, q), a->fine_shift) + a->fine_bias;
        vector sum =
            vmlaq_u32(a->sum_bias, (vector)quarter_of(coarse_bytes, q), (vector)a->coarse_factor);
        sum =
            vmlaq_u32(sum, (vector)rescale(TN_FINISH_FULL, &a->fine, raised), (vector)a->fine_sign);
        results[q] = rescale(TN_FINISH_FULL, &a->sum, sum);
    }
    return to_bytes(&a->narrower, to_int16(results[0], results[1]),
                    to_int16(results[2], results[3]));
}

void tn_add_s8_16_neon(const tn_quantized_add *add, const int8_t *coarse, const int8_t *fine,
                       int8_t *out, int32_t count)
{
    const adder a = {vdupq_n_s32(add->coarse_sign * (1 << (add->left_shift - 1))),
                     vdupq_n_s32(add->left_shift),
                     vdupq_n_s32(add->fine_sign),
                     load(add->fine.bias),
                     load(add->sum.bias),
                     rescaler_of(&add->fine, 0),
                     rescaler_of(&add->sum, 0),
                     narrower_of(&add->sum)};
    int32_t at = 0;
    for (; at + 16 <= count; at += 16)
        store(out + at, add_16(&a, coarse + at, fine + at));
    if (at < count) {
        size_t bytes = (size_t)(count - at);
        int8_t x[16] = {0}, y[16] = {0};
        store(x, add_16(&a, memcpy(x, coarse + at, bytes), memcpy(y, fine + at, bytes)));
        memcpy(out + at, x, bytes);
    }
}
