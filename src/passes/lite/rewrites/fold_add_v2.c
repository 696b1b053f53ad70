/* The custom operator AddV2(constants)  =>  a constant
 *
 * Applies where tn_rewrite_as_constant does, without quantisation. TensorFlow's AddV2 is then ADD,
 * which the reference computes. */
#include "passes/lite/pass.h"

bool tn_pass_fold_add_v2(tn_rewriter *r, const tn_node *node)
{
    if (!tn_is_custom_call(node, "AddV2", 2, 1) || node->outputs[0]->quant.count)
        return false;
    tn_node add = *node;
    add.op = tn_lite_op(TN_LITE_ADD);
    add.attrs = (tn_attrs){0};
    return tn_rewrite_as_constant(r, &add);
}
