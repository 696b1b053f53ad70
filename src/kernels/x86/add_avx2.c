#include "kernels/x86/vectors_avx2.h"

TEMPLATE __m256i raised(const int8_t *values, int32_t bits)
{
    return _mm256_sllv_epi32(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)values)),
                             _mm256_set1_epi32(bits));
}

TEMPLATE __m256i add_16(bool subtracts, const tn_quantized_add *add, const int8_t *coarse,
                        const int8_t *fine)
{
    sums total;
    UNROLLED (h, 2) {
        __m256i x = _mm256_shuffle_epi32(raised(coarse + 8 * h, add->left_shift - 1), 0xd8);
        __m256i y = _mm256_add_epi32(raised(fine + 8 * h, add->left_shift), load(add->fine.bias));
        y = rescale(true, &add->fine, 0, y);
        if (subtracts) {
            x = _mm256_sign_epi32(x, _mm256_set1_epi32(add->coarse_sign));
            y = _mm256_sign_epi32(y, _mm256_set1_epi32(add->fine_sign));
        }
        total.half[h] = _mm256_add_epi32(_mm256_add_epi32(x, y), load(add->sum.bias));
    }
    return rescale_to_int16(true, &add->sum, total);
}

TEMPLATE __m256i add_32(bool subtracts, const tn_quantized_add *add, const int8_t *coarse,
                        const int8_t *fine)
{
    /* Swapped twice, the middle lanes are back in their places. */
    __m128i order = _mm_setr_epi8(0, 1, 2, 3, 8, 9, 10, 11, 4, 5, 6, 7, 12, 13, 14, 15);
    return narrow(&add->sum, add_16(subtracts, add, coarse, fine),
                  add_16(subtracts, add, coarse + 16, fine + 16), order);
}

void tn_add_s8_32_avx2(const tn_quantized_add *restrict add, const int8_t *coarse,
                       const int8_t *fine, int8_t *out, int32_t count)
{
    int32_t at = 0;
    if (add->coarse_sign > 0 && add->fine_sign > 0)
        for (; at + 32 <= count; at += 32)
            store(out + at, add_32(false, add, coarse + at, fine + at));
    for (; at < count; at += 32) {
        size_t bytes = (size_t)tn_least(count - at, 32);
        int8_t x[32] = {0}, y[32] = {0};
        store(x, add_32(true, add, bytes < 32 ? memcpy(x, coarse + at, bytes) : coarse + at,
                        bytes < 32 ? memcpy(y, fine + at, bytes) : fine + at));
        memcpy(out + at, x, bytes);
    }
}
