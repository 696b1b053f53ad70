/* The operations of simd.h with AVX-512 F, BW, DQ and VL. */
#ifndef TN_KERNELS_SIMD_AVX512_H
#define TN_KERNELS_SIMD_AVX512_H

#include <immintrin.h>

typedef __mmask16 lane_mask;

TEMPLATE lane_mask first_lanes(int32_t count)
{
    return (lane_mask)_bzhi_u32(0xffff, (uint32_t)count);
}

TEMPLATE vector load_lanes(const void *at, lane_mask mask)
{
    return (vector)_mm512_maskz_loadu_epi32(mask, at);
}

TEMPLATE void store_lanes(void *at, vector value, lane_mask mask)
{
    _mm512_mask_storeu_epi32(at, mask, (__m512i)value);
}

TEMPLATE vector load_bytes(const void *at, ptrdiff_t count)
{
    return (vector)_mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, (uint32_t)count), at);
}

TEMPLATE void store_bytes(void *at, vector value, ptrdiff_t count)
{
    _mm512_mask_storeu_epi8(at, _bzhi_u64(UINT64_MAX, (uint32_t)count), (__m512i)value);
}

TEMPLATE vf32 multiply_add(vf32 a, vf32 b, vf32 c)
{
    return _mm512_fmadd_ps(a, b, c);
}

TEMPLATE vf32 clamp_floats(vf32 values, vf32 min, vf32 max)
{
    return _mm512_min_ps(max, _mm512_max_ps(min, values));
}

TEMPLATE vs32 lane_numbers(void)
{
    return (vs32){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
}

TEMPLATE vf32 where_less(vf32 x, vf32 y, vf32 a, vf32 b)
{
    return _mm512_mask_mov_ps(b, _mm512_cmp_ps_mask(x, y, _CMP_LT_OQ), a);
}

TEMPLATE vf32 larger(vf32 a, vf32 b)
{
    return _mm512_max_ps(a, b);
}

TEMPLATE vf32 smaller(vf32 a, vf32 b)
{
    return _mm512_min_ps(a, b);
}

TEMPLATE vf32 max_floats(vf32 a, vf32 b)
{
    return _mm512_mask_max_ps(b, _mm512_cmp_ps_mask(b, b, _CMP_ORD_Q), b, a);
}

TEMPLATE vf32 min_floats(vf32 a, vf32 b)
{
    return _mm512_mask_min_ps(b, _mm512_cmp_ps_mask(b, b, _CMP_ORD_Q), b, a);
}

TEMPLATE vs32 larger_signed(vs32 a, vs32 b)
{
    return (vs32)_mm512_max_epi32((__m512i)a, (__m512i)b);
}

TEMPLATE vector larger_unsigned(vector a, vector b)
{
    return (vector)_mm512_max_epu32((__m512i)a, (__m512i)b);
}

TEMPLATE uint32_t lanes_not_less(vf32 a, vf32 b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_NLT_UQ);
}

TEMPLATE vf32 square_root(vf32 x)
{
    return _mm512_sqrt_ps(x);
}

TEMPLATE vf32 rough_inverse_root(vf32 x)
{
    return _mm512_rsqrt14_ps(x);
}

TEMPLATE vf32 round_down(vf32 x)
{
    return _mm512_roundscale_ps(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

TEMPLATE vf32 round_to_even(vf32 x)
{
    return _mm512_roundscale_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

TEMPLATE vf32 even_floats(vf32 a, vf32 b)
{
    return _mm512_permutex2var_ps(a, (__m512i)(2 * lane_numbers()), b);
}

TEMPLATE vf32 odd_floats(vf32 a, vf32 b)
{
    return _mm512_permutex2var_ps(a, (__m512i)(2 * lane_numbers() + 1), b);
}

TEMPLATE vf32 pick_floats(vf32 values, vs32 lanes)
{
    return _mm512_permutexvar_ps((__m512i)lanes, values);
}

TEMPLATE vf32 where_negative(vf32 x, vf32 a, vf32 b)
{
    return _mm512_mask_mov_ps(b, _mm512_cmp_ps_mask(x, (vf32){0}, _CMP_LT_OQ), a);
}

TEMPLATE vs8 clamp_s8(vs8 values, vs8 min, vs8 max)
{
    return (vs8)_mm512_min_epi8(_mm512_max_epi8((__m512i)values, (__m512i)min), (__m512i)max);
}

TEMPLATE vs16 clamp_s16(vs16 values, vs16 min, vs16 max)
{
    return (vs16)_mm512_min_epi16(_mm512_max_epi16((__m512i)values, (__m512i)min), (__m512i)max);
}

TEMPLATE vs16 add_saturated(vs16 a, vs16 b)
{
    return (vs16)_mm512_adds_epi16((__m512i)a, (__m512i)b);
}

TEMPLATE vs16 load_as_s16(const void *at)
{
    return (vs16)_mm512_cvtepi8_epi16(_mm256_loadu_si256(at));
}

TEMPLATE vs32 load_as_s32(const void *at)
{
    return (vs32)_mm512_cvtepi8_epi32(_mm_loadu_si128(at));
}

TEMPLATE vs16 narrow_to_s16(vs32 a, vs32 b)
{
    return (vs16)_mm512_packs_epi32((__m512i)a, (__m512i)b);
}

TEMPLATE vs8 narrow_to_s8(vs16 a, vs16 b)
{
    return (vs8)_mm512_packs_epi16((__m512i)a, (__m512i)b);
}

TEMPLATE vs16 words_in_order(vs16 words)
{
    return (vs16)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7),
                                          (__m512i)words);
}

TEMPLATE vs8 bytes_in_order(vs8 bytes)
{
    const vector order = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    return (vs8)_mm512_permutexvar_epi32((__m512i)order, (__m512i)bytes);
}

#endif
