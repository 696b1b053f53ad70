#include "matmul.h"

int tn_matmul_f32(const void *layer, const tn_call *call)
{
    const tn_matmul_layer *matmul = (const tn_matmul_layer *)layer;
    const int32_t columns = matmul->columns, stride = matmul->b.column_stride;
    for (int32_t row = call->begin; row < call->end; row++) {
        const float *a = (const float *)call->operands[0] + tn_row_start(matmul, &matmul->a, row);
        const float *b =
            (const float *)call->operands[1] + row / matmul->rows * matmul->b.batch_stride;
        float *TN_RESTRICT sums =
            (float *)call->operands[2] + tn_row_start(matmul, &matmul->out, row);
        for (int32_t i = 0; i < columns; i++)
            sums[i] = 0;
        for (int32_t k = 0; k < matmul->depth; k++) {
            const float *line = b + k * matmul->b.row_stride;
            float value = a[k];
            for (int32_t i = 0; i < columns; i++)
                sums[i] += value * line[i * stride];
        }
    }
    return 0;
}
