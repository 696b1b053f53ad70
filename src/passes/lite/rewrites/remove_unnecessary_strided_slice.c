/* STRIDED_SLICE(x)  =>  x
 *
 * Applies when x is static and the slice takes all of it, forwards, with no axis added or dropped,
 * so the node only copies it. */
#include "passes/lite/pass.h"

bool tn_pass_remove_unnecessary_strided_slice(tn_rewriter *r, const tn_node *node)
{
    return tn_is_lite(node, TN_LITE_STRIDED_SLICE) && tn_slices_nothing_off(r, node) &&
           tn_shape_equal(&node->inputs[0]->shape, &node->outputs[0]->shape) &&
           tn_bypass(r, node->inputs[0]);
}
