#include "products.h"

int tn_general_matmul_int(const void *layer, const tn_call *call)
{
    const tn_general_matmul_layer *product = (const tn_general_matmul_layer *)layer;
    const tn_factors factors = tn_factors_of(&product->types, call->operands, call->operands + 2);
    for (int32_t row = call->begin; row < call->end; row++) {
        int32_t a = tn_start_for_row(product, product->a_strides, row);
        int32_t b = tn_start_for_row(product, product->b_strides, row);
        for (int32_t column = 0; column < product->columns; column++)
            tn_put_int(product->types.sum, call->operands[4], row * product->columns + column,
                       tn_dot_ints(&factors, a, b + column * product->column_stride,
                                   product->depth_stride, product->depth));
    }
    return 0;
}
