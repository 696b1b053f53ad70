#include "kernels/vector/gemm.h"

void LOOP(gemm_floats)(const tn_gemm *gemm)
{
    if (VECTOR_BYTES == 64 && gemm->form == TN_TWO_BF16)
        multiply(TN_TWO_BF16, gemm);
    else
        multiply(TN_ONE_FLOAT, gemm);
}

int64_t LOOP(peak_floats)(int32_t repeats)
{
    return repeat_products(TN_ONE_FLOAT, repeats);
}
