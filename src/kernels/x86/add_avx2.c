#include "kernels/x86/finish_avx2.h"

typedef struct adder {
    __m256i coarse_shift, fine_shift, coarse_sign, fine_sign, fine_bias, sum_bias;
    rescaler fine, sum;
    narrower narrower;
} adder;

TEMPLATE __m256i raised(const int8_t *values, __m256i bits)
{
    return _mm256_sllv_epi32(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)values)), bits);
}

TEMPLATE __m256i add_32(bool subtracts, const adder *a, const int8_t *coarse, const int8_t *fine)
{
    sums totals[2];
    UNROLLED (i, 4) {
        __m256i x = _mm256_shuffle_epi32(raised(coarse + 8 * i, a->coarse_shift), 0xd8);
        __m256i y = rescale(true, &a->fine,
                            _mm256_add_epi32(raised(fine + 8 * i, a->fine_shift), a->fine_bias));
        if (subtracts) {
            x = _mm256_sign_epi32(x, a->coarse_sign);
            y = _mm256_sign_epi32(y, a->fine_sign);
        }
        totals[i / 2].half[i % 2] = _mm256_add_epi32(_mm256_add_epi32(x, y), a->sum_bias);
    }
    return narrow(&a->narrower, rescale_to_int16(true, &a->sum, &a->sum, totals[0]),
                  rescale_to_int16(true, &a->sum, &a->sum, totals[1]));
}

void tn_add_s8_32_avx2(const tn_quantized_add *add, const int8_t *coarse, const int8_t *fine,
                       int8_t *out, int32_t count)
{
    /* Swapped twice, the middle lanes are back in their places. */
    __m128i order = _mm_setr_epi8(0, 1, 2, 3, 8, 9, 10, 11, 4, 5, 6, 7, 12, 13, 14, 15);
    const adder a = {_mm256_set1_epi32(add->left_shift - 1),
                     _mm256_set1_epi32(add->left_shift),
                     _mm256_set1_epi32(add->coarse_sign),
                     _mm256_set1_epi32(add->fine_sign),
                     load(add->fine.bias),
                     load(add->sum.bias),
                     rescaler_of(&add->fine, 0),
                     rescaler_of(&add->sum, 0),
                     narrower_of(&add->sum, order)};
    int32_t at = 0;
    if (add->coarse_sign > 0 && add->fine_sign > 0)
        for (; at + 32 <= count; at += 32)
            store(out + at, add_32(false, &a, coarse + at, fine + at));
    for (; at < count; at += 32) {
        size_t bytes = (size_t)tn_least(count - at, 32);
        int8_t x[32] = {0}, y[32] = {0};
        store(x, add_32(true, &a, bytes < 32 ? memcpy(x, coarse + at, bytes) : coarse + at,
                        bytes < 32 ? memcpy(y, fine + at, bytes) : fine + at));
        memcpy(out + at, x, bytes);
    }
}
