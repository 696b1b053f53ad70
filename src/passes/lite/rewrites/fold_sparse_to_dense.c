/* SPARSE_TO_DENSE(constants)  =>  a constant
 *
 * Applies under tn_fold's conditions. The constant is what the reference computes for the node. */
#include "passes/lite/pass.h"

bool tn_pass_fold_sparse_to_dense(tn_rewriter *r, const tn_node *node)
{
    return tn_is_lite(node, TN_LITE_SPARSE_TO_DENSE) && tn_fold(r, node);
}
