/* The operations of simd.h with AVX2 and FMA. */
#ifndef TN_KERNELS_SIMD_AVX2_H
#define TN_KERNELS_SIMD_AVX2_H

#include <immintrin.h>

#include "kernels/simd/pieces.h"

typedef __m256i lane_mask;

TEMPLATE lane_mask first_lanes(int32_t count)
{
    return (lane_mask)((vs32){0, 1, 2, 3, 4, 5, 6, 7} < count);
}

TEMPLATE vector load_lanes(const void *at, lane_mask mask)
{
    return (vector)_mm256_maskload_ps(at, mask);
}

TEMPLATE void store_lanes(void *at, vector value, lane_mask mask)
{
    _mm256_maskstore_ps(at, mask, (vf32)value);
}

TEMPLATE vf32 multiply_add(vf32 a, vf32 b, vf32 c)
{
    return _mm256_fmadd_ps(a, b, c);
}

TEMPLATE vf32 clamp_floats(vf32 values, vf32 min, vf32 max)
{
    return _mm256_min_ps(max, _mm256_max_ps(min, values));
}

TEMPLATE vs32 lane_numbers(void)
{
    return (vs32){0, 1, 2, 3, 4, 5, 6, 7};
}

TEMPLATE vf32 where_less(vf32 x, vf32 y, vf32 a, vf32 b)
{
    return _mm256_blendv_ps(b, a, _mm256_cmp_ps(x, y, _CMP_LT_OQ));
}

TEMPLATE vf32 larger(vf32 a, vf32 b)
{
    return _mm256_max_ps(a, b);
}

TEMPLATE vf32 smaller(vf32 a, vf32 b)
{
    return _mm256_min_ps(a, b);
}

TEMPLATE vf32 max_floats(vf32 a, vf32 b)
{
    return _mm256_or_ps(_mm256_max_ps(b, a), _mm256_cmp_ps(b, b, _CMP_UNORD_Q));
}

TEMPLATE vf32 min_floats(vf32 a, vf32 b)
{
    return _mm256_or_ps(_mm256_min_ps(b, a), _mm256_cmp_ps(b, b, _CMP_UNORD_Q));
}

TEMPLATE vs32 larger_signed(vs32 a, vs32 b)
{
    return (vs32)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

TEMPLATE vector larger_unsigned(vector a, vector b)
{
    return (vector)_mm256_max_epu32((__m256i)a, (__m256i)b);
}

TEMPLATE uint32_t lanes_not_less(vf32 a, vf32 b)
{
    return (uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_NLT_UQ));
}

TEMPLATE vf32 square_root(vf32 x)
{
    return _mm256_sqrt_ps(x);
}

TEMPLATE vf32 rough_inverse_root(vf32 x)
{
    return _mm256_rsqrt_ps(x);
}

TEMPLATE vf32 round_down(vf32 x)
{
    return _mm256_round_ps(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

TEMPLATE vf32 round_to_even(vf32 x)
{
    return _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

TEMPLATE vf32 even_floats(vf32 a, vf32 b)
{
    return (vf32)_mm256_permute4x64_pd((__m256d)_mm256_shuffle_ps(a, b, 0x88), 0xd8);
}

TEMPLATE vf32 odd_floats(vf32 a, vf32 b)
{
    return (vf32)_mm256_permute4x64_pd((__m256d)_mm256_shuffle_ps(a, b, 0xdd), 0xd8);
}

TEMPLATE vf32 pick_floats(vf32 values, vs32 lanes)
{
    return _mm256_permutevar8x32_ps(values, (__m256i)lanes);
}

TEMPLATE vf32 where_negative(vf32 x, vf32 a, vf32 b)
{
    return _mm256_blendv_ps(b, a, _mm256_cmp_ps(x, (vf32){0}, _CMP_LT_OQ));
}

TEMPLATE vs8 clamp_s8(vs8 values, vs8 min, vs8 max)
{
    return (vs8)_mm256_min_epi8(_mm256_max_epi8((__m256i)values, (__m256i)min), (__m256i)max);
}

TEMPLATE vs16 clamp_s16(vs16 values, vs16 min, vs16 max)
{
    return (vs16)_mm256_min_epi16(_mm256_max_epi16((__m256i)values, (__m256i)min), (__m256i)max);
}

TEMPLATE vs16 add_saturated(vs16 a, vs16 b)
{
    return (vs16)_mm256_adds_epi16((__m256i)a, (__m256i)b);
}

TEMPLATE vs16 load_as_s16(const void *at)
{
    return (vs16)_mm256_cvtepi8_epi16(_mm_loadu_si128(at));
}

TEMPLATE vs32 load_as_s32(const void *at)
{
    return (vs32)_mm256_cvtepi8_epi32(_mm_loadl_epi64(at));
}

TEMPLATE vs16 narrow_to_s16(vs32 a, vs32 b)
{
    return (vs16)_mm256_packs_epi32((__m256i)a, (__m256i)b);
}

TEMPLATE vs8 narrow_to_s8(vs16 a, vs16 b)
{
    return (vs8)_mm256_packs_epi16((__m256i)a, (__m256i)b);
}

TEMPLATE vs16 words_in_order(vs16 words)
{
    return (vs16)_mm256_permute4x64_epi64((__m256i)words, 0xd8);
}

TEMPLATE vs8 bytes_in_order(vs8 bytes)
{
    const vector order = {0, 4, 1, 5, 2, 6, 3, 7};
    return (vs8)_mm256_permutevar8x32_epi32((__m256i)bytes, (__m256i)order);
}

#endif
