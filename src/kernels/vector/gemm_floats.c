#include "kernels/vector/gemm.h"

static __attribute__((noinline)) void multiply_floats(const tn_gemm *g, const gemm_rows *r)
{
    multiply_rows(TN_ONE_FLOAT, g, r);
}

static __attribute__((noinline)) void multiply_bf16(const tn_gemm *g, const gemm_rows *r)
{
    multiply_rows(TN_TWO_BF16, g, r);
}

void LOOP(gemm_floats)(const tn_gemm *gemm)
{
    multiply(VECTOR_BYTES == 64 && gemm->form == TN_TWO_BF16 ? multiply_bf16 : multiply_floats,
             gemm);
}

int64_t LOOP(peak_floats)(int32_t repeats)
{
    return repeat_products(TN_ONE_FLOAT, repeats);
}
