/* From biased sums to outputs: the formula of kernels/tuned/finish.h. */
#ifndef TN_KERNELS_X86_FINISH_AVX2_H
#define TN_KERNELS_X86_FINISH_AVX2_H

#include "kernels/x86/vectors_avx2.h"

/* Which lanes of a row of sums hold which channels. */
typedef enum arrangement {
    FROM_GEMM,
    FROM_DEPTHWISE,
    FROM_HALF_PANEL /* 8 channels: a row of sums is 32 bytes */
} arrangement;

/* Finishes `count` rows of sums into as many pixels. It reads up to 3 rows past them.
 * Floats are clamped already. */
void tn_finish_rows_avx2(const tn_finish *finish, arrangement from, const void *rows, int32_t count,
                         char *out, ptrdiff_t stride);

enum {
    SPARE_ROWS = 3
};

typedef struct rescaler {
    __m256i left_shifts, even, odd, addends, thresholds, shifts;
} rescaler;

typedef struct narrower {
    __m256i zero_point, min, max, order;
} narrower;

TEMPLATE rescaler rescaler_of(const tn_finish *finish, int lane)
{
    return (rescaler){load(finish->left_shifts + lane),     load(finish->multipliers + lane),
                      load(finish->multipliers + lane + 1), load(finish->addends + lane),
                      load(finish->thresholds + lane),      load(finish->shifts + lane)};
}

/* `order` says where each channel lies in a pixel's packed bytes. */
TEMPLATE narrower narrower_of(const tn_finish *finish, __m128i order)
{
    return (narrower){_mm256_set1_epi16((int16_t)finish->zero_point),
                      _mm256_set1_epi8((char)finish->min), _mm256_set1_epi8((char)finish->max),
                      _mm256_set_m128i(order, order)};
}

#define GEMM_ORDER _mm_setr_epi8(0, 2, 1, 3, 8, 10, 9, 11, 4, 6, 5, 7, 12, 14, 13, 15)
#define DEPTHWISE_ORDER _mm_setr_epi8(0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15)

TEMPLATE __m256i rescale(bool full, const rescaler *r, __m256i sum)
{
    if (full)
        sum = _mm256_sllv_epi32(sum, r->left_shifts);
    __m256i even = _mm256_mul_epu32(sum, r->even);
    __m256i odd = _mm256_mul_epu32(_mm256_srli_epi64(sum, 32), r->odd);
    __m256i x =
        _mm256_add_epi32((__m256i)_mm256_shuffle_ps((__m256)even, (__m256)odd, 0xdd), r->addends);
    if (full)
        x = _mm256_add_epi32(x, _mm256_cmpgt_epi32(r->thresholds, x));
    return _mm256_srav_epi32(x, r->shifts);
}

TEMPLATE __m256i rescale_to_int16(bool full, const rescaler *low, const rescaler *high, sums pixel)
{
    return _mm256_packs_epi32(rescale(full, low, pixel.half[0]),
                              rescale(full, high, pixel.half[1]));
}

/* Two pixels of int16 become the 16 finished bytes of each half. */
TEMPLATE __m256i narrow(const narrower *n, __m256i first, __m256i second)
{
    __m256i bytes = _mm256_packs_epi16(_mm256_adds_epi16(first, n->zero_point),
                                       _mm256_adds_epi16(second, n->zero_point));
    bytes = _mm256_min_epi8(_mm256_max_epi8(bytes, n->min), n->max);
    return _mm256_shuffle_epi8(_mm256_permute4x64_epi64(bytes, 0xd8), n->order);
}

/* With the value second, a NaN passes through. */
TEMPLATE __m256i clamp_floats(__m256 min, __m256 max, __m256i values)
{
    return (__m256i)_mm256_min_ps(max, _mm256_max_ps(min, (__m256)values));
}

/* Stores a tile's sums, clamped if they are floats. */
TEMPLATE void store_tile(bool floats, int rows, int halves, const tn_finish *finish,
                         const sums *tile, char *to, ptrdiff_t stride)
{
    __m256 min = _mm256_set1_ps(finish->float_min), max = _mm256_set1_ps(finish->float_max);
    UNROLLED (row, rows) {
        UNROLLED (h, halves)
            store(to + 32 * h,
                  floats ? clamp_floats(min, max, tile[row].half[h]) : tile[row].half[h]);
        to += stride;
        OPAQUE(to);
    }
}

#endif
