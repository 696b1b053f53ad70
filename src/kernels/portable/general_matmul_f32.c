#include "products.h"

int tn_general_matmul_f32(const void *layer, const tn_call *call)
{
    const tn_general_matmul_layer *product = (const tn_general_matmul_layer *)layer;
    const float *as = (const float *)call->operands[0], *bs = (const float *)call->operands[1];
    for (int32_t row = call->begin; row < call->end; row++) {
        int32_t a = tn_start_for_row(product, product->a_strides, row);
        int32_t b = tn_start_for_row(product, product->b_strides, row);
        for (int32_t column = 0; column < product->columns; column++) {
            float sum = 0;
            for (int32_t i = 0; i < product->depth; i++)
                sum +=
                    as[a + i] * bs[b + column * product->column_stride + i * product->depth_stride];
            ((float *)call->operands[4])[row * product->columns + column] = sum;
        }
    }
    return 0;
}
