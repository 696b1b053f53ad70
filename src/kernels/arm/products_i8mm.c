#include "kernels/arm/gemm.h"

/* 16 bytes of weights serve two channels, and `inputs[2 * pair + step]` has 8 bytes of two rows. Of
 * those rows, the first holds the sums for the first two channels of each quarter. */
TEMPLATE void multiply_step(step_form form, int rows, int quarters, sums *tile,
                            const vector *inputs, int step, const char *weights)
{
    (void)form;
    UNROLLED (q, quarters) {
        vector w[] = {load(weights + 32 * q), load(weights + 32 * q + 16)};
        UNROLLED (i, 2)
            UNROLLED (pair, rows / 2)
                __asm__("smmla %0.4s, %1.16b, %2.16b"
                        : "+w"(tile[2 * pair + i].quarter[q])
                        : "w"(inputs[2 * pair + step]), "w"(w[i]));
    }
}

void tn_gemm_s8_6x16c8_i8mm(const tn_gemm *g)
{
    gemm(EIGHT_BYTES, g);
}

int64_t tn_peak_integers_i8mm(int32_t repeats)
{
    return repeat_step(EIGHT_BYTES, repeats);
}
