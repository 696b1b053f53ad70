#include "kernels/vector/gemm.h"

const tn_traits *LOOP(traits)(void)
{
    static const tn_traits traits = {TILE_ROWS,   STRIP_PANELS,  BYTE_FORM,     BYTE_GAIN,
                                     BYTE_OFFSET, BYTE_TAP_FORM, WORD_TAP_FORM, FORMULA};
    return &traits;
}

void LOOP(gemm_integers)(const tn_gemm *gemm)
{
    if (BYTE_GAIN > 1 && gemm->form == BYTE_FORM)
        multiply(BYTE_FORM, gemm);
    else
        multiply(TN_TWO_INT16, gemm);
}

int64_t LOOP(peak_integers)(int32_t repeats)
{
    return repeat_products(BYTE_GAIN > 1 ? BYTE_FORM : WORD_TAP_FORM, repeats);
}
