/* RESHAPE(x)  =>  x
 *
 * Applies when x is static and has that shape already, so the node only copies it. */
#include "passes/lite/pass.h"

bool tn_pass_remove_unnecessary_reshape(tn_rewriter *r, const tn_node *node)
{
    return tn_is_lite(node, TN_LITE_RESHAPE) && tn_is_static(r, node->outputs[0]) &&
           tn_shape_equal(&node->inputs[0]->shape, &node->outputs[0]->shape) &&
           tn_bypass(r, node->inputs[0]);
}
