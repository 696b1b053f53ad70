#include "kernels/vector/gemm.h"

const tn_traits *LOOP(traits)(void)
{
    static const tn_traits traits = {TILE_ROWS,   STRIP_PANELS,  BYTE_FORM,     BYTE_GAIN,
                                     BYTE_OFFSET, BYTE_TAP_FORM, WORD_TAP_FORM, FORMULA};
    return &traits;
}

static __attribute__((noinline)) void multiply_bytes(const tn_gemm *g, const gemm_rows *r)
{
    multiply_rows(BYTE_FORM, g, r);
}

static __attribute__((noinline)) void multiply_words(const tn_gemm *g, const gemm_rows *r)
{
    multiply_rows(TN_TWO_INT16, g, r);
}

void LOOP(gemm_integers)(const tn_gemm *gemm)
{
    multiply(BYTE_GAIN > 1 && gemm->form == BYTE_FORM ? multiply_bytes : multiply_words, gemm);
}

int64_t LOOP(peak_integers)(int32_t repeats)
{
    return repeat_products(BYTE_GAIN > 1 ? BYTE_FORM : WORD_TAP_FORM, repeats);
}
