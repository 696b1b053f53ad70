/* The custom operator MatMul(a, b)  =>  FULLY_CONNECTED(a, b transposed) or BATCH_MATMUL(a, b)
 *
 * Applies to float32 matrices. The first form is for a constant b and an a that is not transposed.
 * Both are the same matrix product. */
#include "passes/lite/pass.h"

bool tn_pass_resolve_customop_matmul(tn_rewriter *r, const tn_node *node)
{
    tn_match m = {0};
    if (!tn_matches(r, node->outputs[0], "MatMul(a, b)", &m))
        return false;
    tn_value *a = tn_bound(&m, 'a'), *b = tn_bound(&m, 'b');
    bool transpose_a = tn_attr_float(&node->attrs, "custom.transpose_a") != 0;
    bool transpose_b = tn_attr_float(&node->attrs, "custom.transpose_b") != 0;
    if (a->shape.rank != 2 || b->shape.rank != 2)
        return false;
    if (tn_is_float_constant(b) && !transpose_a) {
        tn_value *weights = transpose_b ? b : tn_transposed_constant(r, b, &TN_SHAPE_OF(1, 0));
        tn_rewrite_as(r, TN_LITE_FULLY_CONNECTED, TN_VALUES(a, weights, NULL));
        return true;
    }
    tn_node *product = tn_rewrite_as(r, TN_LITE_BATCH_MATMUL, TN_VALUES(a, b));
    tn_set_int(&r->b, &product->attrs, "adj_x", transpose_a);
    tn_set_int(&r->b, &product->attrs, "adj_y", transpose_b);
    return true;
}
