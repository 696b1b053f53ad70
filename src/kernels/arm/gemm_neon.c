#include "kernels/arm/gemm.h"

TEMPLATE void add_floats(vector *sum, vector w, vector input, int step){
#define ADD(lane) __asm__("fmla %0.4s, %1.4s, %2.s[" #lane "]" : "+w"(*sum) : "w"(w), "w"(input))
    WITH_STEP(step, ADD)
#undef ADD
}

/* Adds 8 channels' weights times one element of the input's pair number `step`. */
TEMPLATE void add_int16(vector *sum, int16x8_t w, vector input, int step, bool second)
{
#define ADD(lane)                                                                                  \
    __asm__("smlal %0.4s, %1.4h, %2.h[%3]" : "+w"(sum[0]) : "w"(w), "x"(input), "i"(lane));        \
    __asm__("smlal2 %0.4s, %1.8h, %2.h[%3]" : "+w"(sum[1]) : "w"(w), "x"(input), "i"(lane))
#define FIRST(pair) ADD(2 * (pair))
#define SECOND(pair) ADD(2 * (pair) + 1)
    if (second) {
        WITH_STEP(step, SECOND)
    } else {
        WITH_STEP(step, FIRST)
    }
#undef ADD
#undef FIRST
#undef SECOND
}

TEMPLATE void multiply_step(step_form form, int rows, int quarters, sums *tile,
                            const vector *inputs, int step, const char *weights)
{
    UNROLLED (half, quarters / 2) {
        const char *at = weights + 32 * half;
        if (form == ONE_FLOAT) {
            vector w[] = {load(at), load(at + 16)};
            UNROLLED (i, 2)
                UNROLLED (row, rows)
                    add_floats(&tile[row].quarter[2 * half + i], w[i], inputs[row], step);
        } else {
            int16x8x2_t w = vld2q_s16((const int16_t *)at); /* parts each channel's pair */
            UNROLLED (i, 2)
                UNROLLED (row, rows)
                    add_int16(&tile[row].quarter[2 * half], w.val[i], inputs[row], step, i);
        }
    }
}

void tn_gemm_s8_6x16_neon(const tn_gemm *g)
{
    gemm(TWO_INT16, g);
}

void tn_gemm_f32_6x16_neon(const tn_gemm *g)
{
    gemm(ONE_FLOAT, g);
}

int64_t tn_peak_floats_neon(int32_t repeats)
{
    return repeat_step(ONE_FLOAT, repeats);
}

int64_t tn_peak_integers_neon(int32_t repeats)
{
    return repeat_step(TWO_INT16, repeats);
}
