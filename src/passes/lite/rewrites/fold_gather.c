/* GATHER(constants)  =>  a constant
 *
 * Applies where tn_rewrite_as_constant does. The constant is what the reference computes for the
 * node. An index out of range leaves the node in place. */
#include "passes/lite/pass.h"

bool tn_pass_fold_gather(tn_rewriter *r, const tn_node *node)
{
    return tn_is_lite(node, TN_LITE_GATHER) && tn_rewrite_as_constant(r, node);
}
