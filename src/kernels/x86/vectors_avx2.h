/* What the AVX2 microkernels share. Vectors of floats travel as __m256i too, which lets one
 * template serve both types. */
#ifndef TN_KERNELS_X86_VECTORS_AVX2_H
#define TN_KERNELS_X86_VECTORS_AVX2_H

#include <immintrin.h>
#include <string.h>

#include "kernels/tuned/templates.h"
#include "kernels/x86/avx2.h"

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

/* sum + a * b, on floats or on pairs of int16. A tile fills all 16 registers, and given intrinsics
 * compilers reorder its instructions until the sums spill to the stack. */
TEMPLATE __m256i multiply_add(bool floats, __m256i sum, __m256i a, __m256i b)
{
    __m256i product;
    if (floats)
        __asm__ volatile("vfmadd231ps %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
    else
        __asm__ volatile("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
                         : "+x"(sum), "=&x"(product)
                         : "x"(a), "x"(b));
    return sum;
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

#endif
