/* What the AVX2 microkernels share. Functions marked TEMPLATE are always inlined, and their leading
 * arguments are constants, so each call becomes straight code with its arrays in registers.
 * Vectors of floats travel as __m256i too, which lets one template serve both types. */
#ifndef TN_KERNELS_X86_VECTORS_AVX2_H
#define TN_KERNELS_X86_VECTORS_AVX2_H

#include <immintrin.h>
#include <string.h>

#include "kernels/x86/avx2.h"

#define TEMPLATE static inline __attribute__((always_inline))
// NOLINTBEGIN(bugprone-macro-parentheses): `index` is declared here
#define UNROLLED(index, count) _Pragma("GCC unroll 9") for (int index = 0; index < (count); index++)
// NOLINTEND(bugprone-macro-parentheses)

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

/* Hides a value's history, so that the compiler keeps it in one register and does not derive a
 * crowd of others from it. */
#define OPAQUE(variable) __asm__("" : "+r"(variable))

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
