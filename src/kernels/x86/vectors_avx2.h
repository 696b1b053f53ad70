/* What the AVX2 microkernels share. Functions marked TEMPLATE are always inlined, and their leading
 * arguments are constants, so each call becomes straight code with its arrays in registers.
 * Vectors of floats travel as __m256i too, which lets one template serve both types. */
#ifndef TN_KERNELS_X86_VECTORS_AVX2_H
#define TN_KERNELS_X86_VECTORS_AVX2_H

#include <immintrin.h>
#include <string.h>

#include "kernels/x86/avx2.h"

#define TEMPLATE static inline __attribute__((always_inline))
#define UNROLLED(index, count)                                                                     \
    _Pragma("GCC unroll 9") for (int index = 0; (index) < (count);                                 \
                                 (index)++) // NOLINT(bugprone-macro-parentheses)

/* The 16 sums of one pixel. */
typedef struct sums {
    __m256i half[2];
} sums;

TEMPLATE __m256i load(const void *at)
{
    return _mm256_loadu_si256((const __m256i *)at);
}

TEMPLATE __m128i load_16(const void *at)
{
    return _mm_loadu_si128((const __m128i *)at);
}

TEMPLATE void store(void *at, __m256i value)
{
    _mm256_storeu_si256((__m256i *)at, value);
}

TEMPLATE __m256i broadcast_4(const void *at)
{
    float bits;
    memcpy(&bits, at, sizeof bits);
    return (__m256i)_mm256_set1_ps(bits);
}

TEMPLATE sums bias_of(const tn_finish *finish)
{
    return (sums){{load(finish->bias), load(finish->bias + 8)}};
}

/* sum + a * b, on floats or on pairs of int16. The empty statement stops the compiler from
 * regrouping integer sums, which would need more registers than there are. */
TEMPLATE __m256i multiply_add(bool floats, __m256i sum, __m256i a, __m256i b)
{
    if (floats)
        return (__m256i)_mm256_fmadd_ps((__m256)a, (__m256)b, (__m256)sum);
    sum = _mm256_add_epi32(sum, _mm256_madd_epi16(a, b));
    __asm__("" : "+x"(sum));
    return sum;
}

/* The formula of kernels/tuned/finish.h, on the 8 lanes from `lane`. */
TEMPLATE __m256i rescale(bool full, const tn_finish *finish, int lane, __m256i sum)
{
    if (full)
        sum = _mm256_sllv_epi32(sum, load(finish->left_shifts + lane));
    __m256i even = _mm256_mul_epu32(sum, load(finish->multipliers + lane));
    __m256i odd =
        _mm256_mul_epu32(_mm256_srli_epi64(sum, 32), load(finish->multipliers + lane + 1));
    __m256i x = (__m256i)_mm256_shuffle_ps((__m256)even, (__m256)odd, 0xdd);
    x = _mm256_add_epi32(x, load(finish->addends + lane));
    if (full)
        x = _mm256_add_epi32(x, _mm256_cmpgt_epi32(load(finish->thresholds + lane), x));
    return _mm256_srav_epi32(x, load(finish->shifts + lane));
}

TEMPLATE __m256i rescale_to_int16(bool full, const tn_finish *finish, sums pixel)
{
    return _mm256_adds_epi16(_mm256_packs_epi32(rescale(full, finish, 0, pixel.half[0]),
                                                rescale(full, finish, 8, pixel.half[1])),
                             _mm256_set1_epi16((int16_t)finish->zero_point));
}

/* Two pixels of int16 become 16 clamped bytes in each half. `order` undoes the lanes' order. */
TEMPLATE __m256i narrow(const tn_finish *finish, __m256i first, __m256i second, __m128i order)
{
    __m256i bytes = _mm256_permute4x64_epi64(_mm256_packs_epi16(first, second), 0xd8);
    bytes = _mm256_max_epi8(bytes, _mm256_set1_epi8((char)finish->min));
    bytes = _mm256_min_epi8(bytes, _mm256_set1_epi8((char)finish->max));
    return _mm256_shuffle_epi8(bytes, _mm256_set_m128i(order, order));
}

#define GEMM_ORDER _mm_setr_epi8(0, 2, 1, 3, 8, 10, 9, 11, 4, 6, 5, 7, 12, 14, 13, 15)
#define DEPTHWISE_ORDER _mm_setr_epi8(0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15)

/* The first `count` of 16 bytes. */
TEMPLATE void store_bytes(char *out, __m128i bytes, int32_t count)
{
    if (__builtin_expect(count == 16, 1)) {
        _mm_storeu_si128((__m128i *)out, bytes);
        return;
    }
    if (count & 8) {
        _mm_storel_epi64((__m128i *)out, bytes);
        bytes = _mm_unpackhi_epi64(bytes, bytes);
        out += 8;
    }
    uint64_t rest = (uint64_t)_mm_cvtsi128_si64(bytes);
    for (int32_t i = 0; i < (count & 7); i++, rest >>= 8)
        out[i] = (char)rest;
}

/* The first `count` of 8 words; `count` may be anything. */
TEMPLATE void store_words(char *out, __m256i words, int32_t count)
{
    if (__builtin_expect(count >= 8, 1)) {
        store(out, words);
    } else if (count > 0) {
        char all[32];
        store(all, words);
        for (int32_t i = 0; i < count; i++)
            memcpy(out + 4 * i, all + 4 * i, 4);
    }
}

TEMPLATE __m256i clamp_floats(const tn_finish *finish, __m256i values)
{
    /* With the value second, a NaN passes through. */
    __m256 raised = _mm256_max_ps(_mm256_set1_ps(finish->float_min), (__m256)values);
    return (__m256i)_mm256_min_ps(_mm256_set1_ps(finish->float_max), raised);
}

/* Finishes and stores `count` pixels of biased sums, of which the first `wanted` exist. */
TEMPLATE void finish_pixels(tn_finish_kind kind, bool depthwise, int count, int wanted,
                            const tn_finish *finish, const sums *pixels, char *out,
                            ptrdiff_t stride)
{
    int32_t channels = finish->channels;
    if (kind == TN_FINISH_FLOAT || kind == TN_FINISH_INT32) {
        UNROLLED (i, count) {
            __m256i low = pixels[i].half[0], high = pixels[i].half[1];
            if (kind == TN_FINISH_FLOAT) {
                low = clamp_floats(finish, low);
                high = clamp_floats(finish, high);
            } else if (depthwise) {
                low = _mm256_permute2x128_si256(low, high, 0x20);
                high = _mm256_permute2x128_si256(pixels[i].half[0], high, 0x31);
            }
            if (i < wanted) {
                store_words(out + i * stride, low, channels);
                if (channels > 8)
                    store_words(out + i * stride + 32, high, channels - 8);
            }
        }
        return;
    }
    bool full = kind == TN_FINISH_FULL;
    UNROLLED (pair, (count + 1) / 2) {
        int i = 2 * pair;
        __m256i first = rescale_to_int16(full, finish, pixels[i]);
        __m256i second = i + 1 < count ? rescale_to_int16(full, finish, pixels[i + 1]) : first;
        __m256i bytes = narrow(finish, first, second, depthwise ? DEPTHWISE_ORDER : GEMM_ORDER);
        if (i < wanted)
            store_bytes(out + i * stride, _mm256_castsi256_si128(bytes), channels);
        if (i + 1 < count && i + 1 < wanted)
            store_bytes(out + (i + 1) * stride, _mm256_extracti128_si256(bytes, 1), channels);
    }
}

/* As finish_pixels, for the kind that the panel has. */
TEMPLATE void finish_any(bool floats, bool depthwise, int count, int wanted,
                         const tn_finish *finish, const sums *pixels, char *out, ptrdiff_t stride)
{
    if (floats)
        finish_pixels(TN_FINISH_FLOAT, depthwise, count, wanted, finish, pixels, out, stride);
    else if (finish->kind == TN_FINISH_SHORT)
        finish_pixels(TN_FINISH_SHORT, depthwise, count, wanted, finish, pixels, out, stride);
    else if (finish->kind == TN_FINISH_FULL)
        finish_pixels(TN_FINISH_FULL, depthwise, count, wanted, finish, pixels, out, stride);
    else
        finish_pixels(TN_FINISH_INT32, depthwise, count, wanted, finish, pixels, out, stride);
}

/* One step of a tile of `rows` rows by 8 or 16 channels. */
TEMPLATE void multiply_step(bool floats, int rows, int halves, sums *tile, const char *const *a,
                            ptrdiff_t at, const char *weights)
{
    __m256i w[2] = {load(weights), load(weights + 32)};
    UNROLLED (row, rows) {
        __m256i value = broadcast_4(a[row] + at);
        UNROLLED (h, halves)
            tile[row].half[h] = multiply_add(floats, tile[row].half[h], value, w[h]);
    }
}

/* How many rows the next tile takes. Two middling tiles beat a full one and a tiny one. */
static inline int32_t tile_rows(int32_t left)
{
    return left > 8 || left == TN_TILE_ROWS ? TN_TILE_ROWS : left > TN_TILE_ROWS ? 4 : left;
}

#endif
