/* DENSIFY(constants)  =>  a constant
 *
 * Applies where tn_rewrite_as_constant does. The same elements are stored, with the zeros among
 * them, so the file grows. */
#include "passes/lite/pass.h"

bool tn_pass_fold_densify(tn_rewriter *r, const tn_node *node)
{
    return tn_is_lite(node, TN_LITE_DENSIFY) && tn_rewrite_as_constant(r, node);
}
