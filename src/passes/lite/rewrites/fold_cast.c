/* CAST(constants)  =>  a constant
 *
 * Applies under tn_fold's conditions. The constant is what the reference computes for the node. */
#include "passes/lite/pass.h"

bool tn_pass_fold_cast(tn_rewriter *r, const tn_node *node)
{
    return tn_is_lite(node, TN_LITE_CAST) && tn_fold(r, node);
}
