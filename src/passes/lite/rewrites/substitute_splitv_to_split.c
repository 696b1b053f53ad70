/* SPLIT_V(x, sizes, axis)  =>  SPLIT(axis, x)
 *
 * Applies when x is static, of a type that TFLite's SPLIT takes, and the parts are of one size. */
#include "passes/lite/pass.h"

bool tn_pass_substitute_splitv_to_split(tn_rewriter *r, const tn_node *node)
{
    if (!tn_is_lite(node, TN_LITE_SPLIT_V) || !tn_is_static(r, node->outputs[0]) ||
        node->inputs[0]->dtype == TN_INT64 || node->inputs[0]->dtype == TN_BOOL)
        return false;
    for (size_t i = 1; i < node->output_count; i++)
        if (!tn_shape_equal(&node->outputs[i]->shape, &node->outputs[0]->shape))
            return false;
    tn_node *split = tn_rewrite_as(r, TN_LITE_SPLIT, TN_VALUES(node->inputs[2], node->inputs[0]));
    tn_set_int(&r->b, &split->attrs, "num_splits", (int64_t)node->output_count);
    return true;
}
