#include "kernels/peak.h"
#include "kernels/x86/vectors_avx2.h"

enum {
    ROWS = 6
};

/* A GEMM tile's arithmetic without its loads. multiply_add is volatile, so none is dropped. */
TEMPLATE int64_t repeat_tile(bool floats, int32_t repeats)
{
    __m256i ones = (__m256i)_mm256_set1_ps(1);
    sums tile[ROWS];
    UNROLLED (row, ROWS)
        tile[row] = (sums){{ones, ones}};
    for (int32_t repeat = 0; repeat < repeats; repeat++) {
        UNROLLED (row, ROWS) {
            UNROLLED (h, 2)
                tile[row].half[h] = multiply_add(floats, tile[row].half[h], ones, ones);
        }
    }
    return (int64_t)repeats * ROWS * 2 * (floats ? 8 : 16);
}

int64_t tn_peak_floats_avx2(int32_t repeats)
{
    return repeat_tile(true, repeats);
}

int64_t tn_peak_integers_avx2(int32_t repeats)
{
    return repeat_tile(false, repeats);
}
