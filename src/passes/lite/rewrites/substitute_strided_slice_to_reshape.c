/* STRIDED_SLICE(x)  =>  RESHAPE(x)
 *
 * Applies when x is static and the slice takes all of it, forwards, so the node only adds or drops
 * axes of size 1. */
#include "passes/lite/pass.h"

bool tn_pass_substitute_strided_slice_to_reshape(tn_rewriter *r, const tn_node *node)
{
    return tn_is_lite(node, TN_LITE_STRIDED_SLICE) && tn_slices_nothing_off(r, node) &&
           tn_replace_with_reshape(r, node->inputs[0]);
}
