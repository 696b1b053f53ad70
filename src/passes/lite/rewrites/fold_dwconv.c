/* DEPTHWISE_CONV_2D(constants)  =>  a constant
 *
 * Applies where tn_rewrite_as_constant does. The constant is what the reference computes for the
 * node. */
#include "passes/lite/pass.h"

bool tn_pass_fold_dwconv(tn_rewriter *r, const tn_node *node)
{
    return tn_is_lite(node, TN_LITE_DEPTHWISE_CONV_2D) && tn_rewrite_as_constant(r, node);
}
