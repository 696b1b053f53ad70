/* SQUEEZE(x)  =>  RESHAPE(x)
 *
 * Applies when x is static. Dropping axes of size 1 moves no element. */
#include "passes/lite/pass.h"

bool tn_pass_substitute_squeeze_to_reshape(tn_rewriter *r, const tn_node *node)
{
    return tn_is_lite(node, TN_LITE_SQUEEZE) && tn_replace_with_reshape(r, node->inputs[0]);
}
