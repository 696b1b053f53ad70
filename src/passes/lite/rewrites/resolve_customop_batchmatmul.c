/* The custom operator BatchMatMulV2(a, b)  =>  BATCH_MATMUL(a, b)
 *
 * Applies to float32. The builtin is TensorFlow's operator, with the same adj_x and adj_y. */
#include "passes/lite/pass.h"

bool tn_pass_resolve_customop_batchmatmul(tn_rewriter *r, const tn_node *node)
{
    tn_match m = {0};
    if (!tn_matches(r, node->outputs[0], "BatchMatMulV2(_, _)", &m))
        return false;
    tn_node *product = tn_rewrite_as(r, TN_LITE_BATCH_MATMUL, node->inputs, 2);
    tn_set_int(&r->b, &product->attrs, "adj_x", tn_attr_float(&node->attrs, "custom.adj_x") != 0);
    tn_set_int(&r->b, &product->attrs, "adj_y", tn_attr_float(&node->attrs, "custom.adj_y") != 0);
    return true;
}
