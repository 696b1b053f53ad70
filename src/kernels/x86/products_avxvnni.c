#include "kernels/x86/vectors_avx2.h"

typedef __m256i wide;

TEMPLATE wide load_wide(const void *at)
{
    return load(at);
}

TEMPLATE void store_wide(int halves, void *at, wide value)
{
    (void)halves;
    store(at, value);
}

TEMPLATE wide broadcast_wide(int32_t value)
{
    return _mm256_set1_epi32(value);
}

TEMPLATE wide add_wide(wide a, wide b)
{
    return _mm256_add_epi32(a, b);
}

TEMPLATE wide dot_product(step_form form, wide sum, wide input, wide weights)
{
    sum = form == FOUR_BYTES ? _mm256_dpbusd_avx_epi32(sum, input, weights)
                             : _mm256_dpwssd_avx_epi32(sum, input, weights);
    __asm__ volatile("" : "+x"(sum)); /* in this order, a tile fits the 16 registers */
    return sum;
}

#include "kernels/x86/vnni.h"

void tn_gemm_s8_6x16_avxvnni(const tn_gemm *g)
{
    gemm(TWO_INT16, g);
}

void tn_gemm_s8_6x16c4_avxvnni(const tn_gemm *g)
{
    gemm(FOUR_BYTES, g);
}

void tn_gemv_s8_avxvnni(const tn_gemv *g)
{
    gemv(g);
}

void tn_winograd_panel_s8_avxvnni(const tn_winograd *winograd)
{
    winograd_panel(winograd, tn_gemm_s8_6x16_avxvnni);
}

int64_t tn_peak_integers_avxvnni(int32_t repeats)
{
    return repeat_products(repeats);
}
