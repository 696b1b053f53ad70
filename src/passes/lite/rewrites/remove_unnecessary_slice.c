/* SLICE(x)  =>  x
 *
 * Applies when x is static and the slice takes all of it, so the node only copies it. */
#include "passes/lite/pass.h"

bool tn_pass_remove_unnecessary_slice(tn_rewriter *r, const tn_node *node)
{
    return tn_is_lite(node, TN_LITE_SLICE) && tn_slices_nothing_off(r, node) &&
           tn_bypass(r, node->inputs[0]);
}
