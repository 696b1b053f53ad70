#include "matmul.h"

int tn_matmul_s8(const void *layer, const tn_call *call)
{
    const tn_matmul_layer *matmul = (const tn_matmul_layer *)layer;
    const int32_t columns = matmul->columns, stride = matmul->b.column_stride,
                  zero_point = matmul->b_zero_point;
    for (int32_t row = call->begin; row < call->end; row++) {
        const int8_t *a = (const int8_t *)call->operands[0] + tn_row_start(matmul, &matmul->a, row);
        const int8_t *b =
            (const int8_t *)call->operands[1] + row / matmul->rows * matmul->b.batch_stride;
        uint32_t *TN_RESTRICT sums =
            (uint32_t *)call->operands[2] + tn_row_start(matmul, &matmul->out, row);
        for (int32_t i = 0; i < columns; i++)
            sums[i] = 0;
        for (int32_t k = 0; k < matmul->depth; k++) {
            const int8_t *line = b + k * matmul->b.row_stride;
            int32_t value = a[k] - matmul->a_zero_point;
            for (int32_t i = 0; i < columns; i++)
                sums[i] += (uint32_t)(value * (line[i * stride] - zero_point));
        }
    }
    return 0;
}
