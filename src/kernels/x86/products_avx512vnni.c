#include "kernels/x86/vectors_avx2.h"

typedef __m512i wide;

TEMPLATE wide load_wide(const void *at)
{
    return _mm512_loadu_si512(at);
}

TEMPLATE void store_wide(int halves, void *at, wide value)
{
    if (halves == 2)
        _mm512_storeu_si512(at, value);
    else
        store(at, _mm512_castsi512_si256(value));
}

TEMPLATE wide broadcast_wide(int32_t value)
{
    return _mm512_set1_epi32(value);
}

TEMPLATE wide add_wide(wide a, wide b)
{
    return _mm512_add_epi32(a, b);
}

TEMPLATE wide dot_product(step_form form, wide sum, wide input, wide weights)
{
    sum = form == FOUR_BYTES ? _mm512_dpbusd_epi32(sum, input, weights)
                             : _mm512_dpwssd_epi32(sum, input, weights);
#ifdef __AVX512F__
    __asm__ volatile("" : "+v"(sum)); /* or GCC copies each sum between registers at every step */
#endif
    return sum;
}

#include "kernels/x86/vnni.h"

void tn_gemm_s8_6x16_avx512vnni(const tn_gemm *g)
{
    gemm(TWO_INT16, g);
}

void tn_gemm_s8_6x16c4_avx512vnni(const tn_gemm *g)
{
    gemm(FOUR_BYTES, g);
}

void tn_gemv_s8_avx512vnni(const tn_gemv *g)
{
    gemv(g);
}

void tn_winograd_panel_s8_avx512vnni(const tn_winograd *winograd)
{
    winograd_panel(winograd, tn_gemm_s8_6x16_avx512vnni);
}

int64_t tn_peak_integers_avx512vnni(int32_t repeats)
{
    return repeat_products(repeats);
}
