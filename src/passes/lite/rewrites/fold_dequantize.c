/* DEQUANTIZE(constants)  =>  a constant
 *
 * Applies where tn_rewrite_as_constant does. The constant is what the reference computes for the
 * node. Weights that were float16 or quantised become float32, so the file grows. */
#include "passes/lite/pass.h"

bool tn_pass_fold_dequantize(tn_rewriter *r, const tn_node *node)
{
    return tn_is_lite(node, TN_LITE_DEQUANTIZE) && tn_rewrite_as_constant(r, node);
}
