/* Included before a vector body, so that it builds for AVX-512 or AVX-VNNI and runs on any CPU with
 * AVX2. SIMDe stands in for the instructions. Those that it lacks are written out here, from
 * Intel's descriptions. */
#ifndef TESTS_CROSS_EMULATED_X86_H
#define TESTS_CROSS_EMULATED_X86_H

#include <immintrin.h>
#include <stdint.h>
#include <string.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#define SIMDE_NO_INLINE
#include <simde/x86/avx512.h>

// NOLINTBEGIN(bugprone-reserved-identifier): these are the names that the bodies use
#define TN_EMULATED
#define TN_PLAIN_TEMPLATES
#if EMULATED_BYTES == 64
#define __AVX512F__ 1
#else
#define __AVXVNNI__ 1
#endif
#ifdef EMULATED_VBMI
#define __AVX512VBMI__ 1
#endif

#define EMULATE static inline __attribute__((unused))

/* The multiplies that the bodies write in assembly. */
#if EMULATED_BYTES == 64
#define SIMDE(name) simde_mm512_##name
#else
#define SIMDE(name) simde_mm256_##name
#endif
#define ADD_BY(name, text, sum, a, b) ((sum) = (vector)ADD_BY_##name(sum, a, b))
#define ADD_BY_fmadd(sum, a, b) SIMDE(fmadd_ps)((vf32)(a), (vf32)(b), (vf32)(sum))
#define ADD_BY_dpbf16(sum, a, b)                                                                   \
    SIMDE(dpbf16_ps)((vf32)(sum), (simde__m512bh)(a), (simde__m512bh)(b))
#define ADD_BY_dpbusd(sum, a, b) SIMDE(dpbusd_epi32)((native)(sum), (native)(a), (native)(b))
#define ADD_BY_dpwssd(sum, a, b) SIMDE(dpwssd_epi32)((native)(sum), (native)(a), (native)(b))

/* Touches only the elements whose bits are set. */
EMULATE void copy_masked(void *to, const void *from, uint64_t mask, size_t size)
{
    for (size_t at = 0; mask; mask >>= 1, at += size)
        if (mask & 1)
            memcpy((char *)to + at, (const char *)from + at, size);
}

EMULATE __m512i load_masked(uint64_t mask, const void *from, size_t size)
{
    __m512i value = {0};
    copy_masked(&value, from, mask, size);
    return value;
}

#define _mm512_maskz_loadu_epi8(mask, from) load_masked(mask, from, 1)
#define _mm512_maskz_loadu_epi32(mask, from) load_masked(mask, from, 4)
#define _mm512_mask_storeu_epi8(to, mask, value) copy_masked(to, (__m512i[]){value}, mask, 1)
#define _mm512_mask_storeu_epi32(to, mask, value) copy_masked(to, (__m512i[]){value}, mask, 4)
#define _mm_mask_storeu_epi8(to, mask, value) copy_masked(to, (__m128i[]){value}, mask, 1)

EMULATE uint64_t low_bits(uint64_t bits, uint32_t count)
{
    return (count & 255) < 64 ? bits & ((UINT64_C(1) << (count & 255)) - 1) : bits;
}

#define _bzhi_u32(bits, count) ((uint32_t)low_bits(bits, count))
#define _bzhi_u64 low_bits

typedef union halves {
    __m512i whole;
    __m512 floats;
    __m256i integer_half[2];
    __m256 half[2];
    uint32_t lane[16];
} halves;

EMULATE __m512i bytes_as_lanes(__m128i bytes)
{
    return (halves){.integer_half = {_mm256_cvtepi8_epi32(bytes),
                                     _mm256_cvtepi8_epi32(_mm_unpackhi_epi64(bytes, bytes))}}
        .whole;
}

#define _mm512_cvtepi8_epi32 bytes_as_lanes

EMULATE __m512i words_as_lanes(__m256i words)
{
    return (halves){.integer_half = {_mm256_cvtepi16_epi32(_mm256_castsi256_si128(words)),
                                     _mm256_cvtepi16_epi32(_mm256_extracti128_si256(words, 1))}}
        .whole;
}

#undef _mm512_cvtepi16_epi32
#define _mm512_cvtepi16_epi32 words_as_lanes

/* SIMDe's own name for it takes the arguments of the masked form. */
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16

EMULATE __m512i shuffle_lanes(__m512i kept, uint16_t mask, __m512i from, int order)
{
    halves result = {kept}, source = {from};
    for (int i = 0; i < 16; i++)
        if (mask >> i & 1)
            result.lane[i] = source.lane[i / 4 * 4 + (order >> i % 4 * 2 & 3)];
    return result.whole;
}

#undef _mm512_mask_shuffle_epi32
#define _mm512_mask_shuffle_epi32 shuffle_lanes

/* The real instructions, on each half, under the rounding that is named. */
EMULATE halves rounded(int multiplies, __m512 a, __m512 b, __m512 c, unsigned rounding)
{
    volatile halves x = {.floats = a}, y = {.floats = b}, z = {.floats = c};
    const unsigned control = _mm_getcsr();
    _mm_setcsr((control & ~_MM_ROUND_MASK) | (rounding & 3) << 13);
    for (int i = 0; i < 2; i++)
        x.half[i] = multiplies ? _mm256_fmadd_ps(x.half[i], y.half[i], z.half[i])
                               : (__m256)_mm256_cvtps_epi32(x.half[i]);
    _mm_setcsr(control);
    return x;
}

#undef _mm512_fmadd_round_ps
#undef _mm512_cvt_roundps_epi32
#define _mm512_fmadd_round_ps(a, b, c, rounding) rounded(1, a, b, c, rounding).floats
#define _mm512_cvt_roundps_epi32(a, rounding) rounded(0, a, a, a, rounding).whole

/* An approximation that is as coarse as it may be. */
EMULATE __m512 to_14_bits(__m512 exact)
{
    return _mm512_castsi512_ps(
        _mm512_and_si512(_mm512_castps_si512(exact), _mm512_set1_epi32(-512)));
}

#define _mm512_rsqrt14_ps(x) to_14_bits(_mm512_div_ps(_mm512_set1_ps(1), _mm512_sqrt_ps(x)))

/* Subnormals become zeros, and a NaN stays one. */
EMULATE __m256i narrow_to_bf16(__m512 values)
{
    const halves from = {.floats = values};
    uint16_t words[16];
    for (int i = 0; i < 16; i++) {
        const uint32_t bits = from.lane[i] & (from.lane[i] & 0x7f800000 ? ~0U : 0x80000000);
        words[i] = (uint16_t)((bits << 1 > 0xff000000 ? bits | 0x400000
                                                      : bits + 0x7fff + (bits >> 16 & 1)) >>
                              16);
    }
    return _mm256_loadu_si256((const __m256i *)words);
}

#define _mm512_cvtneps_pbh narrow_to_bf16

/* SIMDe takes the bit that hides exceptions for part of the scale. */
#undef _mm512_roundscale_ps
#define _mm512_roundscale_ps(a, rounding) simde_mm512_roundscale_ps(a, ((rounding)&3))
// NOLINTEND(bugprone-reserved-identifier)

#endif
